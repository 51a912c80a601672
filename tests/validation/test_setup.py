"""The guided set-up and the admin's endpoints, through their forms."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts import actions as accounts
from blindcheck.errors import BadInput
from blindcheck.judges import parse_config, read_judge_file, to_toml
from judging.models import Endpoint, Judge
from labelling import importing
from labelling.models import Dataset
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, items
from validation.models import Record, Round
from validation.rounds import actions, drafts, registration

pytestmark = BOTH_DATABASES
COLUMNS = {"name": "Named", "mode": "pairwise", "use:question": "context"} | {
    f"use:{c}": "candidates" for c in CANDIDATES
}


class Lead:
    def __init__(self, scene):
        self.client, self.project = client_of(scene.lead), f"/projects/{scene.cast.project.pk}"

    def upload(self, content=None, name="items.jsonl"):
        content = content or "\n".join(map(json.dumps, items())).encode()
        return self.client.post(
            f"{self.project}/validations/new/", {"file": SimpleUploadedFile(name, content)}, follow=True
        )

    def step(self, step, form=None, query="", **options):
        url = f"{self.project}/validations/{Round.objects.latest('pk').pk}/setup/{step}/{query}"
        return (self.client.get if form is None else self.client.post)(url, form, follow=True, **options)


@pytest.fixture
def lead(scene):
    return Lead(scene)


def at(response):
    return response.request["PATH_INFO"].split("/")[-2]


def as_shown(response):
    """What a browser would send if nothing were changed."""
    context = response.context
    forms = [context["form"], *(context["questions"].forms if "questions" in context else ())]
    forms += getattr(context["form"], "by_question", {}).values()
    return {
        field.html_name: field.value()
        for form in forms
        for field in form
        if field.value() is not None and field.value() is not False
    }


def test_a_broken_file_is_named_and_leaves_nothing(lead):
    response = lead.upload(b'{"id": 1, "text": "a"}\n{"id": 2, "text": ')
    assert (response.status_code, "line 2" in response.text) == (400, True)
    assert (Dataset.objects.count(), Round.objects.count()) == (0, 0)


@pytest.mark.parametrize("padding", ["", ";;"])
def test_a_comma_in_the_title_and_in_every_row_does_not_hide_the_semicolons(lead, padding):
    rows = "".join(f"{n};What is {n} + 1?;It is {n + 1}, I think.\n" for n in range(150))
    lead.upload(f"Sums, January{padding}\nNr;Question;Answer\n{rows}".encode(), "sums.csv")
    assert Dataset.objects.values_list("size", "columns").get() == (150, ["Nr", "Question", "Answer"])


@pytest.mark.parametrize(("prevalence", "stratified"), [(50, False), (4, True)])
def test_the_planners_advice_is_taken_unless_the_lead_chooses(lead, scene, prevalence, stratified):
    scene.draft(items(3000), mode="pairwise")
    lead.step("plan", as_shown(lead.step("plan")) | {"prevalence": prevalence})
    assert registration.planned(Round.objects.get()).stratified is stratified


def test_a_large_file_shows_its_progress_and_then_its_columns(lead, monkeypatch):
    monkeypatch.setattr(importing, "SMALL_BYTES", 10)
    page = lead.upload().text
    assert ("<progress" in page, "No worker is running" in page) == (True, True)
    importing.run_import(Dataset.objects.get().pk)
    assert lead.step("items", {"do": "wait"}, headers={"HX-Request": "true"})["HX-Redirect"].endswith("/setup/judge/")
    assert "has 200 items" in lead.step("items").text


def test_columns_that_do_not_fit_the_mode_are_named_and_a_draft_resumes_where_it_was_left(lead):
    lead.upload()
    assert "takes exactly 1 column(s) to be judged, not 2" in lead.step("items", COLUMNS | {"mode": "classify"}).text
    assert at(lead.step("plan")) == "judge"
    lead.step("items", COLUMNS)
    assert at(lead.client.get(Round.objects.get().get_absolute_url(), follow=True)) == "judge"


def test_the_form_makes_the_same_judge_as_its_file_and_can_change_it(lead, scene):
    config = parse_config(JUDGE | {"draws": 3, "temperature": 0.7, "prompt": "Be\nfair.", "extra": {"top_k": 4}})
    lead.upload()
    lead.step("items", COLUMNS)
    typed = as_shown(lead.step("judge", {"file": SimpleUploadedFile("j.toml", to_toml(config).encode())}))
    assert at(lead.step("judge", typed)) == "people"
    judge = Judge.objects.get()
    assert judge.hash == config.hash
    assert (
        read_judge_file(lead.client.get(f"{lead.project}/judges/{judge.pk}/judge.toml").content)[0].hash == judge.hash
    )

    page = lead.step("judge", typed | {"temperature": ""}).text
    assert ("needs a “Temperature” above 0" in page, Judge.objects.get()) == (True, judge)


def test_uploaded_verdicts_in_one_order_go_to_the_start_with_no_swap_criterion(lead, scene):
    lead.upload()
    lead.step("items", COLUMNS | {"use:truth": "context", "show:truth": "on"})
    lines = "".join(f"{row['id']};{name};1;0;{row['truth'].upper()}\r\n" for row in items() for name in ("x", "y"))

    def send(model):
        verdicts = SimpleUploadedFile("v.csv", f"Item_ID;judge;order;draw;verdict\r\n{lines}".encode())
        return lead.step("judge", {"rubric": "Which?", "model": model, "verdicts": verdicts}, "?judge=uploaded")

    assert "Give one of them as the model: x, y" in send("z").text
    assert at(send("y")) == "people"
    accounts.set_roles(actor=scene.lead, project=scene.cast.project, user=scene.lead, roles=["lead", "annotator"])
    uploader = Round.objects.get()
    uploader.design = uploader.design.changed({"annotator_ids": [scene.lead.pk]})
    with pytest.raises(BadInput, match="Only 0 of the annotators can label"):
        registration.check(uploader)
    people = lead.step("people")
    assert (
        "lead has seen verdicts" in people.text,
        scene.lead.pk in people.context["form"]["annotator_ids"].value(),
    ) == (True, False)
    lead.step("people", {"annotator_ids": scene.cast.annotator.pk})
    typed = as_shown(lead.step("plan"))
    assert "max_swap" not in typed
    rare = lead.step("plan", typed | {"prevalence": "3"}, headers={"HX-Request": "true"}).text
    assert ("The items may run out" in rare, Round.objects.get().design.guess) == (True, None)
    assert "greater than or equal to 50" in lead.step("plan", typed | {"min_per_class": 49}).text
    assert re.search(r'notice warn">[^<]*truth', lead.step("plan", typed).text)
    lead.step("start", {})
    assert Round.objects.values_list("state", "settings__criteria__min_sensitivity").get() == ("running", 0.8)


@pytest.mark.parametrize(
    "name",
    [
        "inspect-log.json",
        "label-studio.json",
        "langfuse-traces.csv",
        "langfuse-traces.json",
        "openai-chat.jsonl",
        "openai-batch-output.jsonl",
        "promptfoo-results.json",
    ],
)
def test_other_tools_exports_pass_the_first_step_as_guessed(lead, data, name):
    lead.upload((data / "formats" / name).read_bytes(), name)
    form = lead.step("items").context["form"]
    response = lead.step("items", {field.name: field.value() for field in form if field.value()})
    assert at(response) == "judge", response.context["form"].errors


def test_an_endpoints_key_is_encrypted_never_shown_and_never_sent_to_a_new_address(scene):
    admin, url = client_of(scene.cast.admin), f"/admin/endpoints/{scene.endpoint.pk}/"
    form = {"provider": "compatible", "base_url": scene.endpoint.base_url, "timeout": 60, "name": "Renamed"}
    assert "SECRET-KEY" not in admin.post(url, form, follow=True).text + str(Endpoint.objects.values().get())
    assert Endpoint.objects.get().read_key() == "sk-SECRET-KEY"
    assert "Enter the key again" in admin.post(url, form | {"base_url": "http://127.0.0.1:9/v1"}).text
    assert "NEW-KEY" not in admin.post(url, form | {"key": "sk-NEW-KEY", "base_url": "nowhere"}).text
    admin.post(url, form | {"do": "forget-key"})
    assert Endpoint.objects.get().read_key() == ""


def test_one_upload_takes_every_judge_and_a_later_one_measures_the_next_version(lead, scene):
    def verdicts(start=0, **right):
        lines = [
            f"{row['id']},{name},1,0,{row['truth'] if is_right else 'tie'}"
            for row in items(start=start)
            for name, is_right in right.items()
        ]
        return SimpleUploadedFile("v.csv", "\n".join(["item_id,judge,order,draw,verdict", *lines]).encode())

    lead.upload()
    lead.step("items", COLUMNS)
    lead.step("judge", {"rubric": "Which?", "verdicts": verdicts(good=True, poor=False)}, "?judge=uploaded")
    assert list(Judge.objects.order_by("pk").values_list("name", "config__model")) == [("good",) * 2, ("poor",) * 2]
    validation = Round.objects.get()
    drafts.change(validation, annotator_ids=[scene.cast.annotator.pk], criteria={})
    registration.register(actor=scene.lead, draft=validation)
    scene.finish(scene.work(validation))

    poor = Judge.objects.get(name="poor")
    url = f"{lead.project}/judges/{poor.pk}/edit/?validation={validation.pk}"
    assert "endpoint" in lead.client.get(f"{url}&endpoint").context["form"].fields
    lead.client.post(url, {"do": "measure", "rubric": "Which is right?", "model": "poor", "verdicts": verdicts(x=True)})
    scene.work()
    records = Record.objects.order_by("pk")
    assert [record.headline["kappa"]["estimate"] for record in records] == [1, 0, 1]
    assert (records[2].tuned, records[2].entrant.judge.parent) == (False, poor)

    improved, fresh = records[2].entrant.judge, scene.cast.dataset(items(start=500))
    confirmation = drafts.copy(validation, only=improved)
    lead.step("items", {"do": "dataset", "dataset": fresh.pk})
    assert "Upload its verdicts on the items of" in lead.step("start").text
    typed = as_shown(lead.step("judge"))
    assert "for only 0 of" in lead.step("judge", typed | {"verdicts": verdicts(x=True)}).text
    lead.step("judge", typed | {"verdicts": verdicts(500, x=True)})
    lead.step("start", {})
    scene.finish(scene.work(confirmation))
    assert Record.objects.get(entrant__round=confirmation, tuned=False).headline["kappa"]["estimate"] == 1


def test_going_on_keeps_a_judge_that_was_typed_and_adds_none_that_was_not(lead, scene):
    scene.draft(mode="pairwise")
    form, new = {"rubric": JUDGE["rubric"], "endpoint": scene.endpoint.pk}, "?judge=new"
    assert (at(lead.step("judge", form, new)), Judge.objects.count()) == ("start", 1)
    assert (at(lead.step("judge", form | {"name": "No model yet"}, new)), Judge.objects.count()) == ("judge", 1)
    assert (at(lead.step("judge", form | {"model": "second"}, new)), Judge.objects.count()) == ("start", 2)


def test_a_confirmation_is_planned_on_its_fresh_items(lead, scene):
    record = scene.record(items(300))
    actions.open_round(actor=scene.lead, round=record.entrant.round)
    improved = scene.judge(after=record.entrant.judge, rubric="Better?")
    actions.measure(actor=scene.lead, round=record.entrant.round, judge=improved)
    draft = drafts.copy(scene.work(record.entrant.round), only=improved)
    assert draft.design.guess.sensitivity == pytest.approx(record.headline["sensitivity"]["estimate"], abs=0.002)
    drafts.change(draft, guess={"prevalence": 0.25})
    for step in ("plan", "start"):
        page = lead.step(step).text
        assert (f"{300 - record.covered} of the 300 items are fresh" in page, "may run out" in page) == (True, True)
