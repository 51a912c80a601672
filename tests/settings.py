"""The real settings, on a throwaway data folder, and on SQLite or on the servers that tests/services.py describes."""

import atexit
import os
import shutil
import tempfile

from tests import services

# Whatever installation the shell points at, the tests must not touch it.
for name in [name for name in os.environ if name.startswith("BLINDCHECK_") and "_TEST_" not in name]:
    del os.environ[name]
os.environ["BLINDCHECK_DATA_DIR"] = tempfile.mkdtemp(prefix="blindcheck-tests-")
atexit.register(shutil.rmtree, os.environ["BLINDCHECK_DATA_DIR"], ignore_errors=True)
if services.POSTGRES_URL:
    for which, variable in services.URLS.items():
        os.environ[variable] = services.database_url(services.POSTGRES_URL, f"blindcheck_{os.getpid()}_{which}")
    os.environ["BLINDCHECK_REDIS_URL"] = services.REDIS_URL or ""

from blindcheck_server.settings import *  # noqa: E402, F403
from blindcheck_server.settings import DATA_DIR, DATABASES  # noqa: E402

for alias, database in DATABASES.items():
    # Files, not memory, so that threads lock and wait as they do in production.
    on_file = {"NAME": str(DATA_DIR / f"test-{alias}.sqlite3")} if "sqlite" in database["ENGINE"] else {}
    database["TEST"] = {"DEPENDENCIES": [], **on_file}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
