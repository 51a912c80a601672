import re

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from accounts import keys
from accounts.errors import BadInput
from blindcheck import store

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
