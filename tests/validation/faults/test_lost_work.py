"""Nothing goes unless the lead was told, and the user's files and ids come through whole."""

import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import AuditEvent
from labelling import importing
from labelling.models import Assignment, Dataset
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, ids, items
from tests.validation.faults.steps import EASY, export, words
from validation.models import Round

pytestmark = BOTH_DATABASES


def as_file(rows, name="more.jsonl"):
    return SimpleUploadedFile(name, "\n".join(map(json.dumps, rows)).encode())


def delete_page(dataset):
    return f"/projects/{dataset.project_id}/datasets/{dataset.pk}/delete/"


@pytest.fixture
def running(scene):
    round = scene.start(name="Tickets", **EASY)
    scene.label(round, count=62)
    return scene.work(round)


def test_deleting_a_dataset_first_names_and_counts_what_would_go(running, pages):
    assert "the validation “Tickets” with 62 labels" in words(pages.get(delete_page(running.dataset)))


def test_it_deletes_nothing_if_more_would_go_than_was_shown(scene, running, pages):
    shown = pages.get(delete_page(running.dataset)).context["uses"].digest
    scene.label(running, count=1)
    pages.post(delete_page(running.dataset), {"shown": shown})
    assert Assignment.objects.filter(state="labelled").count() == 63


def test_it_is_refused_while_a_validation_on_it_has_labels_on_other_data(scene, running, lead):
    added = scene.cast.dataset(items(start=1000), "more.jsonl")
    lead("post", f"validations/{running.pk}/items", {"dataset_id": added.pk})
    assert "62 labels on other data" in lead("delete", f"datasets/{added.pk}", status=409)
    assert scene.finish(running).state == "recorded"


def test_the_datasets_page_shows_what_uses_each(scene, running, pages):
    scene.cast.dataset(items(start=1000), "spare.jsonl")
    page = words(pages.get(f"/projects/{running.project_id}/datasets/"))
    assert page.index("spare") < page.index("Not used yet") < page.index("Used by Tickets")


def test_the_audit_log_names_all_that_went_and_outlives_the_project(scene, running):
    client_of(scene.cast.admin).post(f"/projects/{running.project_id}/delete/", {"name": "Project"})
    assert not Round.objects.exists()
    logged = dict(AuditEvent.objects.filter(project_name="Project").values_list("action", "subject"))
    assert logged["deleted the dataset"] == "items, with the validation “Tickets” with 62 labels"


def test_add_items_takes_a_large_file_and_keeps_one_copy_of_it(scene, running, pages):
    rows = [row | {"padding": "x" * 11_000} for row in items(start=1000)]
    for _ in range(2):
        waiting = pages.post(f"{running.get_absolute_url()}act/", {"do": "add-items", "file": as_file(rows)}).url
    added = Dataset.objects.get(name="more")
    assert "Reading more.jsonl" in words(pages.get(waiting))
    importing.run_import(added.pk)
    assert "more is added" in words(pages.post(waiting, follow=True))
    assert scene.work(running).dataset_ids == (running.dataset_id, added.pk)


def test_a_file_with_no_new_item_is_not_added(scene, running, lead):
    again = scene.cast.dataset(items(150)[::-1], "again.jsonl")
    assert "no new item" in lead("post", f"validations/{running.pk}/items", {"dataset_id": again.pk}, status=400)
    assert scene.work(running).dataset_ids == (running.dataset_id,)


@pytest.fixture
def tickets():
    """Their `id` repeats, and their own ids start as a spreadsheet's formula would."""
    return [row | {"id": "same", "ticket_id": f"-abc{number}"} for number, row in enumerate(items())]


def test_rows_are_numbered_when_the_id_repeats_and_the_page_says_so(scene, pages):
    dataset = scene.cast.dataset([row | {"id": "same"} for row in items()])
    assert dataset.items.values("key").distinct().count() == 200
    assert dataset.id_note and dataset.id_note in words(pages.get(f"/projects/{dataset.project_id}/datasets/"))


def test_the_chosen_ids_are_in_the_record_the_exports_and_the_scores(scene, lead, tickets):
    dataset = scene.cast.dataset(tickets)
    assert lead("patch", f"datasets/{dataset.pk}", {"id_column": "ticket_id"})["id_column"] == "ticket_id"
    record, own = scene.record(dataset=dataset, **EASY), {row["ticket_id"] for row in tickets}
    scoring = lead("post", "scorings", {"record_id": record.pk, "dataset_id": dataset.pk})
    scene.work()
    scores = csv.DictReader(io.StringIO(lead("post", f"scorings/{scoring['id']}/export?format=csv").lstrip("\ufeff")))
    assert {row["id"] for row in scores} == own
    assert {row["item_id"] for row in export(lead, record.entrant.round)} == ids(record) <= own
