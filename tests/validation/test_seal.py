"""Promise 2: whoever has been shown, has downloaded or has uploaded a verdict on an item is never asked to label it."""

import csv
import io
import json
import re

import pytest

from accounts import actions as accounts
from labelling import exposure
from labelling.models import Assignment, Exposure
from tests.cast import Tab, client_of
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, ids, items, upload_verdicts
from validation.models import Record
from validation.rounds import drafts, progress, registration
from validation.scoring import scorings

pytestmark = BOTH_DATABASES


@pytest.fixture
def lead(scene):
    accounts.set_roles(actor=scene.lead, project=scene.cast.project, user=scene.lead, roles=["lead", "annotator"])
    return client_of(scene.lead)


def numbers(text, before="hidden-id-"):
    return set(map(int, re.findall(rf"{before}(\d+)", text)))


def other_judge(scene):
    return scene.judge("Other", fields={"context": ["q"], "candidates": ["x", "y"]})


def asked_of_the_lead(scene):
    """The same items in another file, with other ids and column names and the candidates swapped."""
    rows = [
        {"q": row["question"], "x": row["beta_model"], "y": row["alpha_model"], "id": -n}
        for n, row in enumerate(items())
    ]
    validation = scene.draft(rows, judges=[other_judge(scene)], people=[scene.lead, scene.cast.annotators[1]])
    registration.register(actor=scene.cast.person("second", "lead"), draft=validation)
    scene.work()
    scene.label(validation, scene.lead, choose=lambda user, row: "x")
    asked = Assignment.objects.filter(entry__queue=validation.queue_id, state="labelled")
    return numbers(" ".join(asked.values_list("entry__item__row", flat=True)), "Question ")


def test_each_way_of_seeing_verdicts_bars_exactly_the_items_that_it_showed(scene, lead):
    record = scene.record()
    report, validation = record.get_absolute_url(), record.entrant.round
    scored = scene.work(scorings.start(actor=scene.lead, record=record, dataset=validation.dataset)).get_absolute_url()
    other_judge(scene)  # It exists before the round is opened, so its sample need not pass these items over.
    lead.post(f"{validation.get_absolute_url()}open/")
    ways = {
        "cell": lambda: lead.get(f"{report}items/", {"gold": CANDIDATES[0], "judge": CANDIDATES[0], "page": 2}),
        "disagreements": lambda: lead.get(f"{report}items/"),
        "verdicts": lambda: lead.post(f"{validation.get_absolute_url()}export/", {"what": "verdicts.jsonl"}),
        "labels": lambda: lead.post(f"{validation.get_absolute_url()}export/", {"what": "labels.csv"}),
        "doubtful": lambda: lead.get(f"{scored}items/", {"page": 1}),
        "scores": lambda: lead.post(f"{scored}act/", {"form": "csv"}),
    }
    prints = [exposure.Fingerprint.of([row["question"]], [row[name] for name in CANDIDATES]) for row in items()]
    for way, ask in ways.items():
        Exposure.objects.all().delete()
        shown = numbers(ask().getvalue().decode())
        barred = exposure.seen_by(scene.lead.pk, prints)
        assert shown, way
        assert {number for number, fingerprint in enumerate(prints) if fingerprint in barred} == shown, way

    Exposure.objects.all().delete()
    downloads = [lead.post(f"{report}download/", {"form": form}) for form in ("html", "json", "csv")]
    for response in (lead.get(report), lead.get(scored), *downloads):
        assert not numbers(response.getvalue().decode())
    shown = numbers(ways["cell"]().text)
    assert asked_of_the_lead(scene) == set(range(200)) - shown


def test_whoever_uploads_verdicts_is_not_asked(scene, lead):
    upload_verdicts(scene, scene.cast.dataset(items()), items()[:195])
    assert asked_of_the_lead(scene) == set(range(195, 200))


def test_a_lone_lead_who_has_read_the_mistakes_gets_a_wholly_fresh_sample_and_drops_nothing(scene, lead):
    first = scene.record(items(300), people=[scene.lead])
    lead.post(f"{first.entrant.round.get_absolute_url()}open/")
    lead.get(f"{first.get_absolute_url()}items/")
    copy = drafts.copy(first.entrant.round)
    registration.register(actor=scene.lead, draft=copy)
    scene.finish(scene.work(copy), [scene.lead])
    second = Record.objects.get(entrant__round=copy)
    assert json.loads(second.body)["n_dropped"] == 0
    assert ids(second).isdisjoint(ids(first))


def test_unsealing_is_logged_printed_in_the_record_and_ends_the_leads_labelling(scene, lead):
    validation = scene.start(people=[scene.lead, scene.cast.annotator])
    url = validation.get_absolute_url()
    scene.label(validation, count=5)
    tab = Tab(scene.lead, validation.queue_id)
    assert progress.of(validation, scene.lead).counts is None
    for what in ("labels.csv", "verdicts.csv"):
        assert lead.post(f"{url}export/", {"what": what}).status_code == 409

    lead.post(f"{url}act/", {"do": "unseal"})
    lead.post(f"{url}act/", {"do": "annotators", "annotator_ids": [scene.lead.pk, scene.cast.annotator.pk]})
    assert tab.post(token=tab.hand[0]["token"], answer=0).status_code == 403
    assert b"SEALED-REASON" in lead.post(f"{url}export/", {"what": "verdicts.csv"}).getvalue()
    second_lead = client_of(scene.cast.person("second", "lead"))
    assert second_lead.post(f"{url}export/", {"what": "verdicts.csv"}).status_code == 409
    assert (
        "<strong>lead</strong> revealed the verdicts of"
        in client_of(scene.cast.reviewer).get(f"/projects/{validation.project_id}/audit/").text
    )
    scene.finish(validation)
    assert [each["who"] for each in json.loads(Record.objects.get().body)["history"]["unsealed"]] == ["lead"]


def test_leaving_the_roster_does_not_show_a_lead_the_counts(scene, lead):
    validation = scene.start(people=[scene.lead, scene.cast.annotator])
    lead.post(f"{validation.get_absolute_url()}act/", {"do": "annotators", "annotator_ids": [scene.cast.annotator.pk]})
    now = progress.of(validation, scene.lead)
    assert (now.you_label, now.counts, now.judges[0].detail) == (False, None, None)


def test_try_it_never_judges_a_sampled_item_and_bars_a_typed_one(scene, lead):
    validation, calls = scene.start(), scene.server.calls
    form = {"do": "try", "rubric": JUDGE["rubric"], "model": "some-model", "endpoint": scene.endpoint.pk}
    url = f"/projects/{validation.project_id}/judges/{validation.entrants.get().judge_id}/edit/"
    pasted = {"try:question": "", "try:alpha_model": "wrong  3", "try:beta_model": "right 3\r\n"}
    assert "in a validation&#x27;s sample" in lead.post(url, form | pasted).text
    assert (scene.server.calls, Exposure.objects.count()) == (calls, 0)
    page = lead.post(url, form | pasted | {"try:alpha_model": "wrong 9999"}).text
    assert ("It answered B" in page, "The prompt in order 2" in page, Exposure.objects.count()) == (True, True, 1)


def test_the_record_says_if_the_command_line_has_printed_verdicts(scene):
    exposure.note_printed(([row["question"]], [row[name] for name in CANDIDATES]) for row in items())
    assert json.loads(scene.record().body)["history"]["printed"]


def test_exports_give_the_same_figures_through_validate_and_are_safe_in_a_spreadsheet(scene, lead, cli, tmp_path):
    record = scene.record([row | {"id": f"=名前{n}"} for n, row in enumerate(items())])
    url = f"{record.entrant.round.get_absolute_url()}export/"
    for what in ("labels.csv", "verdicts.csv", "labels.jsonl", "verdicts.jsonl"):
        (tmp_path / what).write_bytes(lead.post(url, {"what": what}).getvalue())
    for name in ("labels.csv", "verdicts.csv"):
        row = next(csv.DictReader(io.StringIO((tmp_path / name).read_text("utf-8-sig"))))
        assert (row["item_id"][:4], row["config_hash"]) == ("'=名前", record.entrant.judge.hash)
    result = cli(
        "validate", "--labels", "labels.csv", "--verdicts", "verdicts.csv", "--positive", CANDIDATES[0], "--json"
    )
    assert json.loads(result.stdout)["kappa"]["estimate"] == json.loads(record.body)["kappa"]["estimate"], result.stderr
