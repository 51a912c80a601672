"""`saved/format-1.zip` must restore in every later release. Its data is simulated, and its keys guard nothing.

The first release wrote it, so it is never made anew.
"""

import json
import os
import shutil
import threading
import uuid
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
from django.db import connections, transaction

from accounts.models import Project
from blindcheck.errors import BadInput
from blindcheck_server.backups import loading, writing
from judging.models import Endpoint
from tests.needs import ROOT
from tests.server import until

SAVED = Path(__file__).parent / "saved" / "format-1.zip"
LATER_MIGRATION = """
from django.db import migrations

class Migration(migrations.Migration):
    dependencies = [("labelling", "{last}")]
    operations = [
        migrations.RunSQL("ALTER TABLE labelling_label RENAME COLUMN note TO remark"),
        migrations.RunSQL("UPDATE labelling_label SET remark = 'migrated'"),
    ]
"""


def members(path):
    """Its contents, but for the manifest. JSON is parsed, since PostgreSQL orders an object's keys its own way."""
    with ZipFile(path) as archive:
        return {
            name: [*map(json.loads, archive.open(name))] if name.startswith(("main", "judge")) else archive.read(name)
            for name in archive.namelist()
            if name != "manifest.json"
        }


def altered(folder, change):
    path = folder / "altered.zip"
    with ZipFile(SAVED) as saved, ZipFile(path, "w") as copy:
        for name in saved.namelist():
            if (content := change(name, saved.read(name))) is not None:
                copy.writestr(name, content)
    return path


@pytest.mark.slow
def test_the_saved_backup_restores_to_a_record_that_verifies_and_a_run_that_resumes(site, endpoint):
    site.run("restore", SAVED)
    site.sql("judge", f"UPDATE judging_endpoint SET base_url = '{endpoint.url}'")
    site.sign_in()
    server, lead = site.start("serve").ready(), site.visitor("lead")

    assert "It is intact" in lead.get(server, "/projects/1/records/1/").text
    (site.folder / "record.json").write_bytes(lead.post(server, "/projects/1/records/1/download/", form="json").content)
    assert "Intact" in site.run("verify", "record.json")
    until(lambda: site.count("main", "labelling_dataset WHERE state = 'ready' AND size = 6000"))
    assert site.visitor("annotator1").label(server, site.queues[1], 200)
    site.await_records(2)
    assert endpoint.headers[0]["Authorization"] == "Bearer sk-SECRET-KEY"

    assert "records: 2" in site.run("backup", "running.zip")
    assert (site.folder / "running.zip").stat().st_mode & 0o777 == 0o600
    assert "is in use" in site.run("restore", SAVED, "--replace", code=1)


@pytest.mark.slow
def test_from_sqlite_to_postgresql_and_back_after_a_loss_changes_nothing(install, postgres):
    def round_trip(site, source, name):
        site.run("restore", source)
        site.run("backup", name)
        return site.folder / name

    site = install("site")
    site.run("restore", SAVED)
    site.sql("judge", "UPDATE sqlite_sequence SET seq = 40 WHERE name = 'validation_record'")  # Since deleted.
    site.run("backup", first := site.folder / "first.zip")
    second = round_trip(install("team", postgres), first, "second.zip")

    (site.data / "judge.sqlite3").unlink()
    assert "judge.sqlite3) is missing" in site.run("web", "--port", 0, code=2)
    assert "/link/" in site.run("reset-password", "lead", ANNOTATORS_ONLY=1)
    for name in ("main.sqlite3", "master.key", "secret.key"):
        (site.data / name).unlink()
    assert "main.sqlite3) is missing" in site.run("backup", "lost.zip", code=2)
    assert not list(site.data.glob("*.sqlite3"))

    assert members(first) == members(second) == members(round_trip(site, second, "third.zip"))
    assert site.count("judge", "sqlite_sequence WHERE name = 'validation_record' AND seq = 40") == 1
    assert len(members(first)["main/labelling_label"]) == len(members(SAVED)["main/labelling_label"]) > 100


def test_restore_overwrites_nothing_unasked_and_nothing_if_it_fails(site, tmp_path):
    assert "nothing to back up" in site.run("backup", "empty.zip", code=2)
    site.run("reset-password", "nobody", code=2)
    site.sql("main", "INSERT INTO accounts_project (name, created_at) VALUES ('Precious', '2026-01-01')")
    master = (site.data / "master.key").read_text()

    assert "--replace" in site.run("restore", SAVED, code=1)
    # Sound as a file, but its last table names a record that is not there.
    orphans = altered(tmp_path, lambda name, rows: b"[9" + rows[1:] if name.endswith("validation_entrant") else rows)
    assert "judge database" in site.run("restore", orphans, "--replace", code=2)
    assert site.sql("main", "SELECT name FROM accounts_project") == [("Precious",)]
    assert (site.data / "master.key").read_text() == master

    site.run("restore", SAVED, "--replace")
    assert site.count("main", "accounts_project WHERE name = 'Precious'") == 0
    assert [path.read_text() for path in site.data.glob("master.key.until-*")] == [master]


@pytest.mark.slow
def test_a_later_release_migrates_what_it_restores(site, tmp_path):
    later = shutil.copytree(ROOT / "labelling", tmp_path / "labelling") / "migrations"
    (later / "9999_later.py").write_text(LATER_MIGRATION.format(last=max(later.glob("0*.py")).stem))
    command = "from blindcheck_server.cli import main; main()"  # Python then looks in the test's folder first.
    assert site.python("-c", command, "restore", SAVED).returncode == 0
    assert site.count("main", "labelling_label WHERE remark = 'migrated'") > 100


def manifest_with(old, new):
    return lambda name, content: content.replace(old, new) if name == "manifest.json" else content


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda name, content: None if name == "keys/master" else content, "damaged"),
        (lambda name, content: None if name.startswith("uploads") else content, "damaged"),
        (lambda name, content: content.partition(b"\n")[2] if name.endswith("_label") else content, "damaged"),
        (manifest_with(b'"uploads": [', b'"uploads": ["../master.key",'), "damaged"),
        (manifest_with(b'"format": 1', b'"format": 2'), "newer release"),
        (manifest_with(b"0001_initial", b"9999_later"), "newer release"),
        (manifest_with(b'"note"', b'"remark"'), "not those of any release"),
    ],
)
def test_an_unusable_backup_is_refused_before_a_database_is_opened(change, message, tmp_path):
    with pytest.raises(BadInput, match=message):  # This test has no database, so opening one would fail it.
        loading.load(altered(tmp_path, change), replace=True)


def test_a_backup_is_refused_under_another_key_from_the_environment(monkeypatch):
    monkeypatch.setenv("BLINDCHECK_MASTER_KEY", "k" * 50)
    with pytest.raises(BadInput, match="unzip -p"):
        loading.load(SAVED, replace=True)


def test_a_cut_or_corrupted_file_is_refused(tmp_path):
    whole, path = SAVED.read_bytes(), tmp_path / "damaged.zip"
    with ZipFile(SAVED) as saved:
        middles = [each.header_offset + 100 for each in saved.infolist() if each.compress_size > 1000]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in middles[::4]]
    for content in (b"", b"id,text\n", whole[:-100], *flipped):
        path.write_bytes(content)
        with pytest.raises(BadInput, match="damaged"):
            loading.load(path, replace=True)


@pytest.mark.django_db(databases="__all__", transaction=True)
def test_a_snapshot_never_catches_an_action_half_way():
    stopping = threading.Event()

    def act():
        while not stopping.wait(0.005):
            with transaction.atomic("judge"):
                Endpoint.objects.create(name=uuid.uuid4().hex)
                Project.objects.create()
                stopping.wait(0.02)
        connections.close_all()

    actor = threading.Thread(target=act)
    actor.start()
    try:
        for least in range(1, 10, 2):
            until(lambda least=least: Endpoint.objects.count() >= least)
            with writing.snapshot():
                projects = Project.objects.count()
                stopping.wait(0.05)
                assert Endpoint.objects.count() == Project.objects.count() == projects
    finally:
        stopping.set()
        actor.join()


@pytest.mark.django_db(databases="__all__", transaction=True)
def test_a_failed_backup_leaves_the_older_file_and_nothing_else(tmp_path, monkeypatch):
    def disk_full(*args):
        raise OSError("No space left on device")

    path = shutil.copy(SAVED, tmp_path / "backup.zip")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        writing.write(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [SAVED.read_bytes()]


def test_a_backup_replaces_no_other_kind_of_file(tmp_path):
    (tmp_path / "judge.sqlite3").write_text("Precious")
    os.mkfifo(tmp_path / "pipe")
    openpyxl.Workbook().save(tmp_path / "budget.xlsx")
    for path in tmp_path.iterdir():
        with pytest.raises(BadInput, match="is not a backup"):
            writing.write(path)
    assert ((tmp_path / "judge.sqlite3").read_text(), (tmp_path / "pipe").is_fifo()) == ("Precious", True)
