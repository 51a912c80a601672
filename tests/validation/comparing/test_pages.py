"""Starting a comparison in the pages, also carelessly."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile

from labelling import importing
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, items, upload_verdicts
from tests.validation.comparing.made import GRADING, compare, outputs
from validation.comparing import comparisons, results
from validation.models import Comparison

pytestmark = BOTH_DATABASES


def file(name, rows):
    return SimpleUploadedFile(name, "\n".join(map(json.dumps, rows)).encode())


def test_it_waits_for_a_large_file_and_keeps_what_was_typed_when_it_refuses(scene, monkeypatch):
    monkeypatch.setattr(importing, "SMALL_BYTES", 0)
    lead, url = client_of(scene.lead), f"/projects/{scene.cast.project.pk}/comparisons/new/"
    sent = {"judge": scene.judge(**GRADING).pk, "baseline_file": file("both.jsonl", outputs("oldish", 20, 0.5))}
    url = lead.post(url, sent).url
    assert "Reading both.jsonl" in lead.get(url).text
    importing.run_import(scene.cast.project.datasets.get().pk)
    refused = lead.post(url, {"do": "start", "baseline_column": "reply", "other_column": "reply", "readings": 77})
    assert "cannot hold both systems" in refused.text and 'value="77"' in refused.text
    assert not Comparison.objects.exists()


def test_verdicts_on_other_items_are_refused_and_the_right_ones_are_then_taken(scene):
    judge = upload_verdicts(scene, scene.cast.dataset(items(2, start=900)), items(2, start=900))
    comparison = compare(scene, outputs("oldish", 20, 0), outputs("newish", 20, 1), judge=judge)
    lead, url = client_of(scene.lead), comparison.get_absolute_url()
    assert "“alpha_model” is before, and “beta_model” is after" in lead.get(url).text

    def send(start):
        numbers = range(start, start + 20)
        rows = [
            {"item_id": f"hidden-id-{n}", "order": order, "verdict": "beta_model"} for n in numbers for order in (1, 2)
        ]
        return lead.post(f"{url}act/", {"do": "verdicts", "verdicts": file("verdicts.jsonl", rows)}, follow=True)

    assert "for only 10 of the 20 items" in send(10).text
    send(0)
    comparison = scene.work(comparison)
    assert comparison.state == "labelling" and results.stored(comparison).raw.estimate == 1


def test_names_ids_and_outputs_stay_text(scene):
    hostile = "<script>alert(1)</script>"
    old, new = (
        [row | {"id": row["id"] + hostile, "topic": hostile} for row in rows]
        for rows in (outputs(hostile, 21, 1), outputs("newish", 20, 0))
    )
    comparison = compare(scene, old, new, baseline_name=hostile, group_by=["topic"], annotator_ids=[])
    lead, url = client_of(scene.lead), comparison.get_absolute_url()
    for page in (url, f"{url}regressions/", f"{url}unmatched/", url.rsplit("/", 2)[0] + "/"):
        text = lead.get(page).text
        assert hostile not in text and "&lt;script&gt;" in text


def test_a_file_that_holds_no_verdicts_is_not_answered_with_the_options_of_a_command(scene):
    judge = upload_verdicts(scene, scene.cast.dataset(items(2, start=900)), items(2, start=900))
    url = compare(scene, outputs("oldish", 20, 0), outputs("newish", 20, 1), judge=judge).get_absolute_url()
    sent = {"do": "verdicts", "verdicts": file("prices.jsonl", [{"sku": n, "price": 3 * n} for n in range(20)])}
    page = client_of(scene.lead).post(f"{url}act/", sent, follow=True).text
    assert "the columns item_id and verdict" in page and "--column" not in page


def test_more_pairs_are_offered_to_those_who_labelled_the_last(scene):
    chosen = [scene.cast.annotator.pk]
    comparison = compare(scene, outputs("oldish", 40, 0.5), outputs("newish", 40, 0.5), annotator_ids=chosen)
    comparisons.stop(actor=scene.lead, comparison=comparison)
    page = client_of(scene.lead).get(scene.work(comparison).get_absolute_url())
    assert page.context["more_form"]["annotator_ids"].value() == chosen


def test_nobody_waits_for_the_lead_who_uploaded_the_verdicts(scene, alone):
    judge = upload_verdicts(scene, scene.cast.dataset(items(2, start=900)), items(2, start=900))
    colleague = scene.cast.annotator.pk
    systems = outputs("oldish", 20, 0), outputs("newish", 20, 1)
    comparison = compare(scene, *systems, judge=judge, annotator_ids=[*(each.pk for each in alone), colleague])
    rows = [{"item_id": f"hidden-id-{n}", "order": order, "verdict": "tie"} for n in range(20) for order in (1, 2)]
    lead, url = client_of(scene.lead), comparison.get_absolute_url()
    lead.post(f"{url}act/", {"do": "verdicts", "verdicts": file("verdicts.jsonl", rows)})
    scene.work(comparison)
    assert lead.get(url).context["annotators_form"]["annotator_ids"].value() == [colleague]
