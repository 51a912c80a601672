import hashlib
import os
import threading
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection

from accounts import leases
from accounts.models import AuditEvent, Project, User
from blindcheck.errors import BadInput
from labelling import ids, importing, items, tasks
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

    def start(content, name="items.csv", project=project, **options):
        file = SimpleUploadedFile(name, content.encode())
        return importing.start_import(actor=actor, project=project, upload=file, **options)

    return start


def stored(dataset):
    dataset.refresh_from_db()
    return dataset.state, list(dataset.items.order_by("position").values_list("key", flat=True))


def waiting_files():
    return list(importing.uploads_folder().iterdir())


def between_batches(monkeypatch, action):
    """Runs the action once, after the worker has stored its first batch."""
    batches = importing._batches

    def interrupted(table, id_column):
        monkeypatch.setattr(importing, "_batches", batches)
        remaining = batches(table, id_column)
        yield next(remaining)
        action()
        yield from remaining

    monkeypatch.setattr(importing, "_batches", interrupted)


def end_lease():
    Dataset.objects.update(held_until=0)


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
        upload("id,text\n1,a\n1,b\n", id_column="id")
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
    dataset = upload(LARGE + "q3,again\n", id_column="id")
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
    monkeypatch.setattr(leases, "SECONDS", 0.1)
    ends = set()

    def watch():
        deadline = time.monotonic() + 20
        while len(ends) < 3 and time.monotonic() < deadline:
            ends.add(Dataset.objects.get().held_until)
            time.sleep(0.01)

    between_batches(monkeypatch, watch)
    worker = threading.Thread(target=lambda: (importing.run_import(dataset.pk), connection.close()))
    worker.start()
    worker.join()
    assert len(ends) == 3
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
    monkeypatch.setattr(tasks.disk, "unfinished", list)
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
    upload(LARGE + "q99,more\n").delete()
    for path in waiting_files():
        os.utime(path, (0, 0))
    (importing.uploads_folder() / "arriving").touch()
    importing.remove_stray_uploads()
    assert {path.name for path in waiting_files()} == {kept.upload, "arriving"}


def imported(dataset):
    importing.run_import(dataset.pk)
    dataset.refresh_from_db()
    return dataset


def tickets(count):
    return "ticket_id,text\n" + "".join(f"T{number},text {number % 2}\n" for number in range(count))


def choose(dataset, column):
    ids.set_id_column(actor=User.objects.get(), dataset=dataset, column=column)


@pytest.mark.parametrize("count", [3, 25])
def test_the_content_hash_is_of_the_rows(upload, count):
    rows = "".join(f'{{"ticket_id":"T{number}","text":"text {number % 2}"}}\n' for number in range(count))
    assert imported(upload(tickets(count))).content_hash == hashlib.sha256(rows.encode()).hexdigest()


@pytest.mark.parametrize("count", [3, 25])
def test_a_plain_id_column_is_found(upload, count):
    dataset = imported(upload(tickets(count)))
    assert (dataset.id_column, stored(dataset)[1]) == ("ticket_id", [f"T{number}" for number in range(count)])


@pytest.mark.parametrize("count", [3, 25])
def test_rows_are_numbered_with_a_note_when_the_id_repeats(upload, count):
    dataset = imported(upload(tickets(count).replace("ticket_id", "id") + "T1,again\n"))
    assert stored(dataset) == ("ready", [str(number + 1) for number in range(count + 1)])
    assert dataset.id_column == "" and "repeats the id 'T1' of line 3" in dataset.id_note
    choose(dataset, "")
    assert Dataset.objects.get().id_note == ""


def test_a_likely_id_that_repeats_late_gives_way_to_numbers(upload, monkeypatch):
    monkeypatch.setattr(importing, "BATCH_ROWS", 100)
    dataset = imported(upload(tickets(250) + "T1,again\n"))
    assert (dataset.id_column, dataset.id_note, dataset.items.count(), stored(dataset)[1][-1]) == ("", "", 251, "251")


@pytest.mark.parametrize("count", [3, 25])
def test_the_id_column_can_be_changed(upload, monkeypatch, count):
    monkeypatch.setattr(items, "CHUNK_ROWS", 10)
    dataset = imported(upload(tickets(count), id_column=""))
    assert stored(dataset)[1][:2] == ["1", "2"]
    choose(dataset, "ticket_id")
    assert dataset.state == ("ready" if count == 3 else "importing")
    assert stored(imported(dataset)) == ("ready", [f"T{number}" for number in range(count)])


def test_a_column_that_repeats_is_refused_as_the_id_and_changes_nothing(upload):
    dataset = upload(tickets(3))
    with pytest.raises(BadInput, match="row 3 repeats the id 'text 0' of row 1"):
        choose(dataset, "text")
    assert (stored(dataset), dataset.id_column) == (("ready", ["T0", "T1", "T2"]), "ticket_id")


@pytest.mark.parametrize("count", [3, 25])
def test_the_same_file_again_gives_the_same_dataset(upload, count):
    dataset = upload(tickets(count))
    assert upload(tickets(count)) == dataset
    assert upload(tickets(count), "copy.csv") == imported(dataset)
    assert not waiting_files()


def test_another_project_gets_a_dataset_of_its_own(upload):
    assert upload(tickets(3)) != upload(tickets(3), project=Project.objects.create(name="Buses"))


def test_a_file_that_failed_is_tried_again(upload):
    failed = imported(upload(LARGE + "q3,again\n", id_column="id"))
    assert failed.state == "failed" and upload(LARGE + "q3,again\n", id_column="id") != failed


def test_chunks_are_bounded_by_text_and_keep_the_order_asked_for(upload, monkeypatch):
    monkeypatch.setattr(items, "CHUNK_CHARACTERS", 1000)
    monkeypatch.setattr(items, "CHUNK_ROWS", 3)
    dataset = upload("text\n" + "".join(f"{'x' * length}\n" for length in (5000, 600, 600, 1, 1, 1, 1)))
    chunks = items.at_positions(dataset.pk, [6, 5, 4, 3, 99, 2, 1, 0])
    assert [[item.position for item in chunk] for chunk in chunks] == [[6, 5, 4], [3, 2], [1], [0]]
    assert [item.key for chunk in items.with_keys(dataset.pk, ["7", "2"]) for item in chunk] == ["2", "7"]
    last, first = dataset.items.get(position=6).pk, dataset.items.get(position=0).pk
    assert [item.position for chunk in items.with_ids([last, first]) for item in chunk] == [6, 0]
