"""What this machine's installation knows of a record's judge. It is only read: a server may be running on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db import DatabaseError, connections
from django.db.migrations.executor import MigrationExecutor

from blindcheck import keys
from blindcheck.errors import BadInput
from blindcheck.records.words import Record
from blindcheck_server import store
from judging.models import DATABASE
from validation.rounds import record_status

FIRST_RELEASE = [("judging", "0001_initial"), ("validation", "0001_initial")]
READ_ONLY = {
    "sqlite": ("PRAGMA query_only = ON", "PRAGMA query_only = OFF"),
    "postgresql": ("SET default_transaction_read_only = on", "RESET default_transaction_read_only"),
}


def moved(record: Record) -> str | None:
    """Why the judge has moved, or "". None if the database that the variables name was never set up."""
    store.check_restored()
    with _reading():
        executor = MigrationExecutor(connections[DATABASE])
        applied = store.applied_migrations(executor.loader)
        if not applied and keys.is_installed():
            raise _cannot_ask("its judge database is empty")
        if not applied:
            return None
        ours = [key for key in executor.loader.graph.leaf_nodes() if key[0] in dict(FIRST_RELEASE)]
        if set(ours) <= set(applied):
            return record_status.moved(record["hash"], record["config_hash"], record["validated_at"])
        if [key for key in applied if key[0] in dict(FIRST_RELEASE)] == FIRST_RELEASE:
            return _moved_in_first_release(executor.loader.project_state(FIRST_RELEASE).apps, record)
    raise _cannot_ask("it is not fully upgraded. Run `blindcheck migrate` once its server has stopped")


def _moved_in_first_release(apps: Any, record: Record) -> str:
    """There, a failed re-check ends the judge's records in its project, but for those that later asked it afresh."""
    failed = apps.get_model("validation", "Drift").objects.using(DATABASE).filter(judge_hash=record["config_hash"])
    entrants = apps.get_model("validation", "Entrant").objects.using(DATABASE)
    if entrant := entrants.filter(records__hash=record["hash"]).first():
        failed = failed.filter(project_id=entrant.judge.project_id or 0)
        if entrant.run.fresh or entrant.judge.endpoint_id is None:
            failed = failed.filter(at__gt=entrant.run.created_at)
    else:
        failed = failed.filter(at__gte=record["validated_at"])
    return "A re-check found that the judge has moved." if failed.exists() else ""


@contextmanager
def _reading() -> Iterator[None]:
    """The database itself refuses any write meanwhile."""
    connection = connections[DATABASE]
    on_disk = connection.vendor == "sqlite" and not connection.is_in_memory_db()  # type: ignore[attr-defined]
    if on_disk and not Path(connection.settings_dict["NAME"]).exists():
        raise _cannot_ask("its judge database is missing")  # Opening it would make an empty one.
    begin, end = READ_ONLY[connection.vendor]
    try:
        with connection.cursor() as cursor:
            cursor.execute(begin)
            try:
                yield
            finally:
                cursor.execute(end)
    except DatabaseError as error:
        raise _cannot_ask(str(error).splitlines()[0]) from error


def _cannot_ask(why: str) -> BadInput:
    return BadInput(
        f"The installation in {keys.data_dir()} could not be asked whether the judge has moved: {why}. "
        "To check the file without it, set BLINDCHECK_DATA_DIR to another folder and unset the database variables."
    )
