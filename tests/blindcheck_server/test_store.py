import re

import pytest
from django.db import OperationalError, connection, connections
from django.db.migrations.recorder import MigrationRecorder

from accounts.models import KeyCheck
from blindcheck import keys
from blindcheck.errors import BadInput
from blindcheck_server import store

pytestmark = pytest.mark.django_db(databases="__all__", transaction=True)


@pytest.mark.parametrize("name", keys.NAMES)
def test_a_machine_with_another_key_is_refused_until_the_key_is_changed_on_purpose(name, monkeypatch):
    store.migrate()
    monkeypatch.setenv(keys.variable(name), "k" * 50)
    with pytest.raises(BadInput, match=f"another {name} key") as refusal:
        store.migrate()
    monkeypatch.setenv("BLINDCHECK_ACCEPT_KEY", re.search(r"ACCEPT_KEY=(\w+)", str(refusal.value))[1])
    store.migrate()
    monkeypatch.delenv(keys.variable(name))
    with pytest.raises(BadInput, match=f"another {name} key"):
        store.migrate()


def test_an_older_release_refuses_a_newer_database():
    recorder = MigrationRecorder(connection)
    recorder.record_applied("labelling", "9999_from_the_future")
    try:
        with pytest.raises(BadInput, match="newer release"):
            store.migrate()
    finally:
        recorder.record_unapplied("labelling", "9999_from_the_future")


def test_nothing_starts_on_a_restore_that_was_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "UNFINISHED_RESTORE", tmp_path)
    with pytest.raises(BadInput, match="cut short"):
        store.migrate()


@pytest.mark.parametrize("alias", store.NAMES)
@pytest.mark.parametrize("same_folder", [True, False])
def test_an_emptied_database_is_refused_even_from_another_data_folder(alias, same_folder):
    store.migrate()
    if not same_folder:
        keys.installed_mark().unlink()
    with connections[alias].cursor() as cursor:
        cursor.execute("ALTER TABLE django_migrations RENAME TO put_aside")
    try:
        with pytest.raises(BadInput, match=f"The {store.NAMES[alias]} database .* is missing or empty"):
            store.migrate(judge_may_be_down=True)
    finally:
        with connections[alias].cursor() as cursor:
            cursor.execute("ALTER TABLE put_aside RENAME TO django_migrations")


def test_a_start_without_the_judge_database_does_not_note_it_as_set_up():
    def down(*args):
        raise OperationalError("It cannot be reached.")

    keys.installed_mark().unlink(missing_ok=True)
    with connections["judge"].execute_wrapper(down):
        store.migrate(judge_may_be_down=True)
    assert (keys.installed_mark().exists(), [*KeyCheck.objects.values_list("name", flat=True)]) == (False, ["secret"])


def test_a_lost_or_emptied_key_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("BLINDCHECK_DATA_DIR", str(tmp_path))
    store.migrate()
    keys.path("master").unlink()
    with pytest.raises(BadInput, match="master key is missing"):
        keys.signing_key()
    assert not keys.path("master").exists()
    keys.path("master").touch()
    with pytest.raises(BadInput, match=r"master\.key must be at least 50"):
        keys.signing_key()
    keys.path("secret").unlink()
    with pytest.raises(BadInput, match=r"secret\.key was deleted"):
        store.migrate()
