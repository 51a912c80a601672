"""How a draft's questions, columns and judges follow each other."""

import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from blindcheck.errors import BadInput
from blindcheck.judges import parse_config, to_toml
from judging.models import Judge
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, items, upload_verdicts, with_verdicts_as_questions
from tests.validation import several
from tests.validation.test_setup import COLUMNS, Lead, as_shown, at
from validation.models import Record, Round
from validation.rounds import actions, drafts, registration, versions

pytestmark = BOTH_DATABASES

GRADED = {"model": "m", "mode": "classify", "fields": {"context": ["question"], "candidates": CANDIDATES[:1]}}
FAITHFUL = {"name": "faithful", "rubric": "Is it supported?"}
TONE = {"name": "tone", "rubric": "Is it kind?", "grades": [1, 2, 3], "ordinal": True, "positive": [2, 3]}
TEMPLATE = {"template": " Rate {{alpha_model}}\r\nfor {{question}}\n"}
FILES = {
    "awkward grades": GRADED | {"rubric": "Well?", "grades": ["good, mostly", '"bad"'], "positive": '"bad"'},
    "one named question": GRADED | {"questions": [TONE | {"not_applicable": True, "descriptions": {"1": "Ru\nde"}}]},
    "a call a question": GRADED | {"questions": [FAITHFUL, TONE], "call_per_question": True},
    "boxes to tick": GRADED | {"questions": [{"name": name, "rubric": name, "group": "Faults"} for name in "ab"]},
    "a choice and a grade": {"model": "m", "mode": "pairwise", "fields": JUDGE["fields"]}
    | {"questions": [FAITHFUL | {"positive": "tie"}, TONE]},
    "a template": GRADED
    | TEMPLATE
    | {"rubric": "Well?", "system": "Be fair. ", "reply_pattern": r"\[(\w+)\]", "reply_values": {"Y": "pass"}},
    "a rule for each question": GRADED
    | TEMPLATE
    | {"questions": [FAITHFUL | {"reply_path": "a.b", "threshold": 0}, TONE | {"reply_pattern": r"T(\d)"}]},
}


@pytest.fixture
def lead(scene):
    return Lead(scene)


def load(lead, settings, **more):
    file = SimpleUploadedFile("judge.toml", to_toml(parse_config(settings)).encode())
    return lead.step("judge", as_shown(lead.step("judge")) | {"file": file} | more)


def begin(lead, settings):
    lead.upload()
    lead.step("items", COLUMNS)
    return load(lead, settings)


def judges():
    return [entrant.judge for entrant in Round.objects.latest("pk").entrants.all()]


def text(response):
    return html.unescape(response.text)


@pytest.mark.parametrize("kind", FILES)
def test_a_judge_file_keeps_its_hash_through_the_form(lead, kind):
    assert at(lead.step("judge", as_shown(begin(lead, FILES[kind])))) == "people"
    assert Judge.objects.get().hash == parse_config(FILES[kind]).hash


def test_a_files_lone_question_keeps_its_own_name_and_words_beside_the_drafts(lead):
    begin(lead, GRADED | {"rubric": "Well?"})
    theirs = GRADED | {"model": "other", "questions": [FAITHFUL]}
    page = load(lead, theirs)
    lead.step("judge", as_shown(page), f"?judge={page.context['which']}")
    lead.step("judge", as_shown(lead.step("judge")) | {"rubric": "Better?"})
    assert judges()[1].hash == parse_config(theirs).hash


def test_a_judge_that_lacks_a_question_is_refused_by_its_name(lead):
    begin(lead, GRADED | {"questions": [FAITHFUL, TONE]})
    assert "lacks the question “tone”" in text(load(lead, GRADED | {"model": "other", "questions": [FAITHFUL]}))
    assert len(judges()) == Judge.objects.count() == 1


def test_a_files_questions_replace_the_drafts_when_the_lead_says_so(lead):
    begin(lead, GRADED | {"questions": [FAITHFUL]})
    load(lead, GRADED | {"model": "other", "questions": [FAITHFUL, TONE]}, take_questions="on")
    assert [len(judge.settings.asked) for judge in judges()] == [2, 2]


def test_new_words_reach_every_judge_but_one_with_its_own(lead, scene):
    scene.draft(judges=[scene.judge(), scene.judge(model="b"), scene.judge(model="c", rubric="Its own?")])
    lead.step("judge", as_shown(lead.step("judge")) | {"rubric": "Which is better?"})
    assert [judge.settings.rubric for judge in judges()] == ["Which is better?", "Which is better?", "Its own?"]
    assert Judge.objects.count() == 3


def test_editing_a_judge_that_another_round_has_makes_its_next_version(lead, scene):
    first = scene.draft()
    original = first.entrants.get().judge
    drafts.copy(first)
    lead.step("judge", as_shown(lead.step("judge")) | {"model": "newer"})
    assert versions.family(original) == [first.entrants.get().judge, *judges()]


def test_naming_a_lone_question_leaves_the_judges_hash_alone(lead, scene):
    before = scene.draft().entrants.get().judge
    lead.step("judge", as_shown(lead.step("judge")) | {"question_name": "accuracy"})
    assert (Round.objects.get().design.question_name, judges()) == ("accuracy", [before])


def test_a_judge_that_cannot_follow_a_column_stays_and_holds_up_the_start(lead, scene):
    begin(lead, GRADED | TEMPLATE | {"rubric": "Well?"})
    page = lead.step("items", {"mode": "classify", "use:alpha_model": "candidates"})
    assert "It reads other columns" in text(page)
    with pytest.raises(BadInput, match="reads other columns"):
        registration.check(Round.objects.get())


@pytest.mark.parametrize(
    ("step", "change", "kept"), [("judge", {"rubric": "New?"}, True), ("items", {"use:topic": "context"}, False)]
)
def test_uploaded_verdicts_outlive_new_words_but_not_new_columns(lead, scene, step, change, kept):
    dataset = scene.cast.dataset(items())
    draft = scene.draft(dataset=dataset, judges=[upload_verdicts(scene, dataset, items())])
    before = judges()
    lead.step(step, as_shown(lead.step(step)) | change)
    assert (len(judges()), judges() != before, not drafts.awaiting_verdicts(draft)) == (1, True, kept)


def test_items_that_were_opened_are_fresh_again_for_a_question_with_its_own_name(lead, scene):
    record = scene.record(items(300))
    actions.open_round(actor=scene.lead, round=record.entrant.round)
    scene.draft(dataset=record.entrant.round.dataset, judges=[scene.judge(rubric="Which is kinder?")])
    page = lead.step("plan")
    assert ("were opened in an earlier validation" in page.text, "give it a name" in page.text) == (True, True)
    assert "were opened" not in lead.step("plan", as_shown(page) | {"question_name": "kindness"}).text


def record_of_several(scene):
    scene.server.respond = several.judge_who_errs(poor={"polite": 0.4})
    round = scene.start(several.items(300), judges=[scene.judge(model="poor", **several.JUDGE)])
    scene.finish(round, choose=several.truth)
    return Record.objects.get()


def test_a_version_with_several_questions_is_compared_on_each(lead, scene):
    page = f"{lead.project}/judges/{record_of_several(scene).entrant.judge_id}/"
    lead.client.post(f"{page}edit/", as_shown(lead.client.get(f"{page}edit/")) | {"model": "good", "do": "measure"})
    scene.work()
    assert re.findall(r"Against version 1, on (\w+)", lead.client.get(page).text) == list(several.FAILS)


def test_a_reworded_question_is_shown_by_its_name(lead, scene):
    first = scene.judge(**GRADED, rubric=None, questions=[FAITHFUL, TONE])
    scene.judge(after=first, **GRADED, rubric=None, questions=[FAITHFUL, TONE | {"rubric": "Is it warm?"}])
    page = lead.client.get(f"{lead.project}/judges/{first.pk}/").text
    assert ("<dt>tone: rubric</dt>" in page, "<ins>warm?</ins>" in page) == (True, True)


def test_confirming_a_record_of_several_questions_starts_from_what_each_measured(lead, scene):
    record = record_of_several(scene)
    draft = drafts.copy(record.entrant.round, only=record.entrant.judge)
    for name, figures in record.headline["questions"].items():
        assert draft.design.guess_for(name).specificity == pytest.approx(figures["specificity"]["estimate"], abs=0.002)
    assert at(lead.step("plan", as_shown(lead.step("plan")))) == "start"


def test_a_judge_that_is_code_brings_its_columns_and_is_never_changed_by_the_draft(lead):
    code = {"function": "evals:judge", "digests": {"evals.py": "0" * 64}}
    config = parse_config({"mode": "classify", "fields": GRADED["fields"], "rubric": "Well?", "code": code})
    described = SimpleUploadedFile("described.toml", to_toml(config).encode())
    lead.client.post(reverse("runners", args=[lead.project.rpartition("/")[2]]), {"do": "add", "judge": described})
    lead.upload()
    page = lead.step("items", COLUMNS)
    page = lead.step("judge", as_shown(page) | {"do": "reuse", "reused": page.context["reusable"][0].pk})
    assert "evals.py" in page.text
    assert at(lead.step("judge", as_shown(page) | {"rubric": "Other words for people"})) == "people"
    assert ([judge.hash for judge in judges()], Round.objects.get().fields) == ([config.hash], config.fields)
    assert "from your own code" in lead.client.get(f"{lead.project}/judges/").text


def test_registering_refuses_a_column_of_verdicts_unless_told(scene):
    draft = scene.draft(judges=[scene.judge(fields={"context": ["truth"], "candidates": CANDIDATES})])
    with pytest.raises(BadInput, match="“truth” looks like a verdict"):
        registration.register(actor=scene.lead, draft=draft)
    drafts.change(draft, show_anyway=["truth"])
    registration.register(actor=scene.lead, draft=draft)
    assert Round.objects.get().registered_at


def test_the_recommended_sample_follows_a_guess_that_is_changed_later(lead, scene):
    scene.draft(items(3000))
    lead.step("plan", as_shown(lead.step("plan")))
    assert not registration.planned(Round.objects.get()).stratified
    lead.step("plan", as_shown(lead.step("plan")) | {"prevalence": 4})
    assert registration.planned(Round.objects.get()).stratified


@pytest.mark.parametrize(("changes", "stratified"), [({}, True), ({"stratified": False}, False)])
def test_the_plans_sample_is_registered_unless_another_is_chosen_later(lead, scene, changes, stratified):
    scene.draft(items(3000))
    lead.step("plan", as_shown(lead.step("plan")) | {"prevalence": 4})
    drafts.change(draft := Round.objects.get(), **changes)
    registration.register(actor=scene.lead, draft=draft)
    assert Round.objects.get().design.stratified is stratified


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"grades": "a, b", "positive": "c"}, "“Which count as a pass” names 'c'"),
        ({"descriptions": "maybe: unsure"}, "Start with one of the answers (pass, fail)"),
        ({"reply_path": "score"}, "“Reply path” needs a “Template”"),
        ({"template": "{{alpha_model}} {{nowhere}}"}, "{{nowhere}} names no field"),
        ({"template": "{{alpha_model}}", "threshold": 3, "grades": "1, 2, 3"}, "needs exactly two “Answers”"),
    ],
)
def test_errors_use_the_pages_labels(lead, typed, message):
    page = text(lead.step("judge", as_shown(begin(lead, GRADED | {"rubric": "Well?"})) | typed))
    assert (message in page, "`" in page) == (True, False)


def test_an_added_file_is_refused_if_a_shown_column_holds_verdicts(scene):
    round = scene.start()
    with pytest.raises(BadInput, match="“question” looks like a verdict"):
        actions.add_items(actor=scene.lead, round=round, dataset=scene.cast.dataset(with_verdicts_as_questions(20)))
    assert len(Round.objects.get().dataset_ids) == 1
