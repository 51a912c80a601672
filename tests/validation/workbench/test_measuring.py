"""Editing a judge beside its mistakes."""

import re

import pytest

from judging.models import Call, Judge, Run, RunItem
from labelling import exposure
from labelling.exposure import Fingerprint
from tests.cast import client_of
from tests.endpoint import answering, error
from tests.scene import BOTH_DATABASES
from tests.validation.workbench.bench import (
    ASKED,
    BETTER,
    QUESTION,
    WORSE,
    first_judge,
    model,
    piloted,
    replies,
    url,
)
from validation import deleting
from validation.models import Measure, Round, Suggestion
from validation.rounds import registration, versions
from validation.workbench import suggestions

pytestmark = BOTH_DATABASES


@pytest.fixture
def lead(scene):
    return client_of(scene.lead)


@pytest.fixture
def judge(scene):
    return first_judge(scene, piloted(scene, replies(8)))


def edit(scene, lead, judge, wording, **more):
    """The page that follows, once the worker is done."""
    response = lead.post(url(judge), {"wording": wording, "model": "some-model"} | more)
    scene.work()
    return lead.get(response.url)


def test_one_step_makes_a_first_judge_from_a_pilot_and_shows_its_mistakes(scene, lead):
    pilot = piloted(scene, replies(8))
    made = lead.post(f"/projects/{pilot.project_id}/workbench/", {"endpoint": scene.endpoint.pk, "model": "m"})
    scene.work()
    page = lead.get(made.url)
    assert page.context["judge"].settings.rubric == ASKED
    assert {card.case.key for card in page.context["cases"]} == {"item-3", "item-7"}
    assert "JUDGES-REASON" in page.text


def test_only_the_items_that_are_shown_are_noted_as_seen(scene, lead, judge):
    prints = [Fingerprint.of([row["question"]], [row["response"]]) for row in replies(8)]
    lead.get(url(judge))
    seen = exposure.seen_by(scene.lead.pk, prints, ["main"])
    assert [number for number, each in enumerate(prints) if each in seen] == [3, 7]


def test_an_edit_shows_what_it_fixed_and_broke_against_any_earlier_version(scene, lead, judge):
    better = edit(scene, lead, judge, BETTER).context
    assert (better["change"].fixed, better["change"].broken, better["spent"].calls_paid) == (2, 0, 16)
    worse = edit(scene, lead, better["judge"], WORSE).context
    assert (worse["change"].fixed, worse["change"].broken) == (0, 4)
    against_first = lead.get(url(worse["judge"], f"?against={judge.pk}&show=broken")).context
    assert {card.case.key for card in against_first["cases"]} == {"item-2", "item-6"}


def test_a_refused_edit_keeps_what_was_typed_and_leaves_no_version(scene, lead, judge):
    page = lead.post(url(judge), {"wording": BETTER, "model": "some-model", "usd": 1, "calls": ""})
    assert "price of" in page.text and BETTER in page.text
    assert Judge.objects.count() == 1


def test_a_measure_stops_at_its_cap(scene, lead, judge):
    calls = scene.server.calls
    assert "is paused" in edit(scene, lead, judge, BETTER, calls=5).text
    assert scene.server.calls - calls == 5


@pytest.mark.slow
def test_an_edit_that_mends_a_paused_version_leaves_that_one_behind(scene, lead):
    pilot = piloted(scene, replies(4))
    scene.server.respond = lambda request: model()(request) if request["model"] == "real" else error(401)
    page = edit(scene, lead, first_judge(scene, pilot), ASKED, model="real")
    assert "is paused" not in page.text and page.context["score"].n == 4


def test_a_pinned_item_enters_the_prompt_and_leaves_the_measure(scene, lead, judge):
    case = lead.get(url(judge)).context["cases"][0].case
    scene.server.requests.clear()
    pinned = lead.post(url(judge, "act/"), {"do": "pin", "item": case.label.item_id}).url
    scene.work()
    page = lead.get(pinned).context
    assert (page["score"].n, page["change"].n, page["change"].fixed) == (7, 7, 0)
    system, user = zip(*([each["content"] for each in one["messages"]] for one in scene.server.requests), strict=True)
    assert all(case.fields["response"] in each for each in system)
    assert not any(case.fields["response"] in each for each in user)
    unpinned = lead.post(url(page["judge"], "act/"), {"do": "unpin", "example": 1}).url
    assert lead.get(unpinned).context["judge"].hash == judge.hash


@pytest.mark.slow
def test_a_new_validation_asks_people_their_own_question_and_the_judge_its_own(scene, lead):
    pilot = piloted(scene, replies(130), size=4)
    lead.post(url(first_judge(scene, pilot)), {"wording": BETTER, "model": "some-model", "do": "validate"})
    draft = Round.objects.get(state="draft")
    registration.check(draft)
    assert (draft.question.rubric, draft.entrants.get().judge.settings.rubric) == (ASKED, BETTER)


@pytest.mark.slow
def test_each_of_several_questions_has_its_own_wording_and_mistakes(scene, lead):
    questions = [QUESTION.model_copy(update={"name": name, "rubric": f"Is it {name}?"}) for name in ("right", "kind")]
    pilot = piloted(scene, replies(4), questions=questions, choose=lambda user, row: [row["truth"], "pass"])
    scene.server.respond = answering(lambda name, verdicts, texts: "pass")
    judge = first_judge(scene, pilot)
    assert [lead.get(url(judge, f"?question={name}")).context["score"].mistakes for name in ("right", "kind")] == [2, 0]
    lead.post(url(judge, "?question=kind"), {"wording": "Warm?", "model": "some-model"})
    assert [each.rubric for each in versions.family(judge)[-1].settings.asked] == ["Is it right?", "Warm?"]


@pytest.mark.slow
def test_deleting_a_round_leaves_no_copy_of_its_items(scene):
    pilot = piloted(scene)
    judge = first_judge(scene, pilot)
    scene.work(suggestions.suggest(actor=scene.lead, judge=judge))
    deleting.delete_round(actor=scene.lead, round=pilot)
    assert [model.objects.count() for model in (Measure, Suggestion, Run, RunItem, Call)] == [0] * 5
    assert list(Judge.objects.all()) == [judge]
    deleting.delete_project(actor=scene.lead, project=scene.cast.project)
    assert not Judge.objects.exists()


@pytest.mark.slow
def test_with_no_labels_yet_every_link_leads_to_a_page(scene, lead):
    pages = [lead.get(f"/projects/{scene.cast.project.pk}/workbench/"), lead.get(url(scene.judge()))]
    links = {link for page in pages for link in re.findall(r'<a [^>]*href="(/projects/[^"]*)"', page.text)}
    assert {link: lead.get(link, follow=True).status_code for link in links} == dict.fromkeys(links, 200)
