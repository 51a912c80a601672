"""Creating and migrating the two databases."""

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connections
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from accounts.errors import BadInput


def migrate() -> None:
    settings.DATA_DIR.chmod(0o700)
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        for alias in settings.DATABASES:
            try:
                executor = MigrationExecutor(connections[alias])
            except OperationalError as error:
                name = "main" if alias == "default" else alias
                raise BadInput(f"Cannot open the {name} database: {error}") from error
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", database=alias, verbosity=0, skip_checks=True)
