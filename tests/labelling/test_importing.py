import os
import threading
import time
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.utils import timezone

from accounts.models import AuditEvent, Project, User
from blindcheck.errors import BadInput
from labelling import importing, tasks
from labelling.models import Dataset, Item

pytestmark = pytest.mark.django_db

LARGE = "id,text\n" + "".join(f"q{number},text {number}\n" for number in range(25))
KEYS = [f"q{number}" for number in range(25)]


@pytest.fixture
def upload(settings, tmp_path, monkeypatch):
    """Uploads a file. With batches of ten rows, LARGE has to wait for a worker."""
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(importing, "BATCH_ROWS", 10)
    monkeypatch.setattr(importing, "CLEARED_ROWS", 10)
    actor, project = User.objects.create(username="importer"), Project.objects.create(name="Ferries")

    def start(content, name="items.csv"):
        return importing.start_import(actor=actor, project=project, upload=SimpleUploadedFile(name, content.encode()))

    return start


def stored(dataset):
    dataset.refresh_from_db()
    return dataset.state, list(dataset.items.order_by("position").values_list("key", flat=True))


def waiting_files():
    return list(importing.uploads_folder().iterdir())


def between_batches(monkeypatch, action):
    """Runs the action once, after the worker has stored its first batch."""
    batches = importing._batches

    def interrupted(table):
        monkeypatch.setattr(importing, "_batches", batches)
        remaining = batches(table)
        yield next(remaining)
        action()
        yield from remaining

    monkeypatch.setattr(importing, "_batches", interrupted)


def end_lease():
    Dataset.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def test_a_small_file_is_ready_at_once(upload):
    dataset = upload(r'{"id": "a\u0000", "n": 1.50, "in": {"q": "\ud83d\\é\t", "k": [0.10]}}', "March.jsonl")
    assert stored(dataset) == ("ready", ["a\ufffd"])
    assert (dataset.name, dataset.size, dataset.columns[:4]) == ("March", 1, ["id", "n", "in", "in.q"])
    assert importing.fields(dataset.items.get(), ["n", "in.q", "in.k", "absent"]) == {
        "n": "1.50",
        "in.q": "\ufffd\\é\t",
        "in.k": "[\n  0.10\n]",
        "absent": "",
    }
    assert AuditEvent.objects.get().subject == "March.jsonl"
    assert not waiting_files()


def test_a_bad_small_file_leaves_nothing(upload):
    with pytest.raises(BadInput, match=r"^items\.csv, line 3 repeats the id"):
        upload("id,text\n1,a\n1,b\n")
    assert not Dataset.objects.exists() and not Item.objects.exists() and not waiting_files()


def test_a_large_file_is_imported_once_however_many_messages_come(upload, monkeypatch):
    dataset = upload(LARGE)
    assert stored(dataset) == ("importing", [])

    def repeat():
        importing.run_import(dataset.pk)
        assert stored(dataset) == ("importing", KEYS[:10])
        assert 0 < dataset.percent < 100

    between_batches(monkeypatch, repeat)
    tasks.import_dataset(dataset.pk)
    tasks.import_dataset(dataset.pk)
    assert stored(dataset) == ("ready", KEYS)
    assert (dataset.size, dataset.percent, dataset.columns) == (25, 100, ["id", "text"])
    assert importing.first_rows(dataset, 1) == [{"id": "q0", "text": "text 0"}]
    assert not waiting_files()


def test_a_late_fault_leaves_no_item(upload):
    dataset = upload(LARGE + "q3,again\n")
    importing.run_import(dataset.pk)
    assert stored(dataset) == ("failed", [])
    assert dataset.error.startswith("items.csv, line 27 repeats the id 'q3' of line 5")
    assert not waiting_files()


@pytest.mark.parametrize("death", [SystemExit, OperationalError])
def test_an_interrupted_import_starts_again_when_its_lease_ends(upload, monkeypatch, death):
    def die():
        raise death

    dataset = upload(LARGE)
    between_batches(monkeypatch, die)
    with pytest.raises(death):
        importing.run_import(dataset.pk)
    assert stored(dataset) == ("importing", KEYS[:10])
    assert not importing.due()
    end_lease()
    importing.run_import(dataset.pk)
    assert stored(dataset) == ("ready", KEYS)


def test_a_stalled_worker_writes_nothing_once_another_has_taken_over(upload, monkeypatch):
    dataset = upload(LARGE)
    between_batches(monkeypatch, lambda: (end_lease(), importing.run_import(dataset.pk)))
    importing.run_import(dataset.pk)
    assert stored(dataset) == ("ready", KEYS)


def test_deleting_a_dataset_stops_its_import(upload, monkeypatch):
    dataset = upload(LARGE)
    between_batches(monkeypatch, lambda: (Item.objects.all().delete(), Dataset.objects.all().delete()))
    importing.run_import(dataset.pk)
    assert not Item.objects.exists() and not waiting_files()


@pytest.mark.django_db(transaction=True)
def test_the_lease_is_renewed_while_reading_is_slow(upload, monkeypatch):
    dataset = upload(LARGE)
    monkeypatch.setattr(importing, "LEASE", timedelta(seconds=0.1))
    leases = set()

    def watch():
        deadline = time.monotonic() + 20
        while len(leases) < 3 and time.monotonic() < deadline:
            leases.add(Dataset.objects.get().lease_until)
            time.sleep(0.01)

    between_batches(monkeypatch, watch)
    worker = threading.Thread(target=lambda: (importing.run_import(dataset.pk), connection.close()))
    worker.start()
    worker.join()
    assert len(leases) == 3
    assert stored(dataset) == ("ready", KEYS)


def test_a_worker_without_the_file_says_why(upload):
    dataset = upload(LARGE)
    waiting_files()[0].unlink()
    importing.run_import(dataset.pk)
    assert stored(dataset) == ("failed", [])
    assert "share one data folder" in dataset.error


def test_the_dispatcher_sends_once_and_again_if_the_message_is_lost(upload, monkeypatch):
    sent = []
    monkeypatch.setattr(tasks.import_dataset, "delay", sent.append)
    monkeypatch.setattr(tasks, "_sent_at", {})
    dataset = upload(LARGE)
    upload("text\nsmall\n")
    tasks.dispatch()
    tasks.dispatch()
    assert sent == [dataset.pk]
    monkeypatch.setattr(tasks, "RESEND_SECONDS", 0)
    tasks.dispatch()
    assert sent == [dataset.pk] * 2


def test_only_files_that_nothing_waits_for_are_swept(upload):
    kept = upload(LARGE)
    upload(LARGE).delete()
    for path in waiting_files():
        os.utime(path, (0, 0))
    (importing.uploads_folder() / "arriving").touch()
    importing.remove_stray_uploads()
    assert {path.name for path in waiting_files()} == {kept.upload, "arriving"}
