"""The real settings, on a throwaway data folder."""

import atexit
import os
import shutil
import tempfile

os.environ["BLINDCHECK_DATA_DIR"] = tempfile.mkdtemp(prefix="blindcheck-tests-")
atexit.register(shutil.rmtree, os.environ["BLINDCHECK_DATA_DIR"], ignore_errors=True)

from blindcheck.settings import *  # noqa: E402, F403
from blindcheck.settings import DATA_DIR, DATABASES  # noqa: E402

for alias, database in DATABASES.items():
    # Files, not memory, so that threads lock and wait as they do in production.
    on_file = {"NAME": str(DATA_DIR / f"test-{alias}.sqlite3")} if "sqlite" in database["ENGINE"] else {}
    database["TEST"] = {"DEPENDENCIES": [], **on_file}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
