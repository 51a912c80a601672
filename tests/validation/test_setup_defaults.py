"""What the set-up decides by itself, what it leaves to the lead, and what a wrong upload leaves behind."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts import actions as accounts
from accounts import links
from accounts.models import Project
from judging.models import Endpoint
from labelling import importing
from labelling.models import Dataset
from tests.cast import PASSWORD
from tests.scene import BOTH_DATABASES, items
from tests.validation.pilots.piloting import WHICH, finished_pilot
from tests.validation.test_setup import Lead, as_shown, at
from validation.models import Round
from validation.pilots import following
from validation.rounds import registration
from validation.workbench import onward

pytestmark = BOTH_DATABASES
ENDPOINT = {"endpoint-provider": "compatible", "endpoint-base_url": "http://127.0.0.1:9/v1", "endpoint-timeout": 300}
JUDGE = {"rubric": "Which?", "model": "m"}


@pytest.fixture
def lead(scene):
    return Lead(scene)


@pytest.fixture
def admin(scene):
    accounts.set_admin(actor=scene.cast.admin, user=scene.lead, admin=True)
    return Lead(scene)


def lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()


@pytest.mark.parametrize(("name", "projects"), [("Support", ["Support"]), ("", [])])
def test_the_first_admin_gets_the_project_that_they_name(client, name, projects):
    form = {"username": "kim", "password1": PASSWORD, "password2": PASSWORD, "project": name}
    client.post(links.first_admin_link(), form)
    assert list(Project.objects.filter(memberships__role="lead").values_list("name", flat=True)) == projects


@pytest.mark.parametrize(
    ("rows", "step"),
    [
        ([{"id": n, "question": f"Why {n}?", "response": "So it is."} for n in range(3)], "judge"),
        ([{"id": 1, "question": f"Why {n}?", "response": "So it is."} for n in range(3)], "items"),
        ([{"score": n} for n in range(3)], "items"),
    ],
)
def test_the_columns_are_asked_for_only_if_there_is_something_to_decide(lead, rows, step):
    assert at(lead.upload(lines(rows))) == step


def test_a_lead_who_is_no_admin_cannot_enter_an_endpoint(lead):
    lead.upload(lines(items(3)))
    lead.step("judge", JUDGE | ENDPOINT)
    assert Endpoint.objects.count() == 1


def test_a_provider_that_needs_a_key_is_not_saved_without_one(admin):
    admin.upload(lines(items(3)))
    page = admin.step("judge", JUDGE | {"endpoint-provider": "openai", "endpoint-timeout": 300})
    assert ("This provider needs a key" in page.text, Endpoint.objects.count()) == (True, 1)


def test_an_endpoint_is_kept_and_chosen_when_its_judge_has_an_error(admin):
    admin.upload(lines(items(3)))
    page = admin.step("judge", ENDPOINT | {"rubric": "Which?"})
    assert page.context["form"]["endpoint"].value() == Endpoint.objects.get(name="127.0.0.1:9").pk


def test_a_changed_guess_starts_nothing_until_its_plan_has_been_shown(lead, scene):
    scene.draft()
    lead.step("start", {"prevalence": 60})
    assert Round.objects.values_list("state", "settings__guess__prevalence").get() == ("draft", 0.6)


def test_an_old_tab_does_not_undo_a_guess(lead, scene):
    scene.draft()
    old = {name: lead.step("start").context[name] for name in ("shown", "planned")} | {"prevalence": 50}
    lead.step("start", {"do": "guess", "prevalence": 60})
    lead.step("start", old)
    assert Round.objects.values_list("state", "settings__guess__prevalence").get() == ("draft", 0.6)


def test_strata_that_would_save_a_little_are_offered_and_not_assumed(lead, scene):
    scene.draft(items(1500), criteria=None, stop="when clear")
    page = lead.step("plan")
    assert "Use a stratified sample" in page.text
    lead.step("plan", as_shown(page))
    assert not registration.planned(Round.objects.get()).stratified


def test_a_draft_from_a_pilot_asks_only_for_its_judge(lead, scene):
    named = WHICH.model_copy(update={"name": "better"})
    pilot = finished_pilot(scene, dataset=scene.cast.dataset(items(120)), questions=[named], guidelines="Be brief.")
    page = lead.client.get(following.guided_draft(pilot).get_absolute_url(), follow=True)
    review = lead.step(at(page), as_shown(page) | {"model": "m", "endpoint": scene.endpoint.pk})
    assert (at(page), at(review), "Be brief." in review.text) == ("judge", "start", True)
    lead.step("start", {"shown": review.context["shown"]})
    round = Round.objects.latest("pk")
    assert (round.state, round.question.name, round.design.known_as) == ("running", "better", pilot.design.known_as)


def test_a_draft_from_the_workbench_opens_at_the_review_and_keeps_the_judges_wording(lead, scene):
    finished_pilot(scene, dataset=scene.cast.dataset(items(120)))
    own = scene.judge(after=scene.judge(), rubric="Its own?")
    draft = onward.validation_draft(own)
    review = lead.client.get(draft.get_absolute_url(), follow=True)
    assert (at(review), "in words of its own: Its own?" in review.text) == ("start", True)
    lead.step("judge", as_shown(lead.step("judge")))
    lead.step("start", {"shown": review.context["shown"]})
    draft.reload()
    assert (draft.state, draft.entrants.get().judge, draft.question.rubric) == ("running", own, WHICH.rubric)


@pytest.mark.parametrize("name", ["judge.toml", "judge.py", "README.md", "promptfoo.yaml"])
def test_a_file_that_is_no_table_is_refused(lead, name):
    response = lead.upload(b'model = "m"\nmode = "classify"\n', name)
    assert ("not a table" in response.text, Dataset.objects.count()) == (True, 0)


def test_discarding_a_draft_takes_the_file_that_came_with_it(lead):
    assert "Discard this draft and its file?" in lead.upload(lines(items(3))).text
    lead.step("judge", {"do": "discard"})
    assert (Round.objects.count(), Dataset.objects.count()) == (0, 0)


def test_discarding_a_draft_leaves_a_dataset_that_was_here_before(lead):
    lead.client.post(f"{lead.project}/datasets/", {"file": SimpleUploadedFile("items.jsonl", lines(items(3)))})
    assert "The dataset stays" in lead.upload(lines(items(3))).text
    lead.step("judge", {"do": "discard"})
    assert (Round.objects.count(), Dataset.objects.count()) == (0, 1)


def test_discarding_a_draft_leaves_a_file_that_another_draft_uses(lead):
    first = lead.upload(lines(items(3))).request["PATH_INFO"]
    lead.upload(lines(items(3)))
    lead.client.post(first, {"do": "discard"})
    assert (Round.objects.count(), Dataset.objects.count()) == (1, 1)


def test_another_file_takes_the_place_of_the_one_that_came_with_the_draft(lead):
    lead.upload(lines(items(3)), "wrong.jsonl")
    lead.step("items", {"do": "dataset", "file": SimpleUploadedFile("right.jsonl", lines(items(4)))})
    assert Dataset.objects.get().name == "right"


def test_a_large_file_that_the_draft_never_took_goes_with_it(lead, monkeypatch):
    lead.upload(lines(items(3)))
    monkeypatch.setattr(importing, "SMALL_BYTES", 10)
    lead.step("items", {"do": "dataset", "file": SimpleUploadedFile("large.jsonl", lines(items(4)))})
    assert Dataset.objects.count() == 2
    lead.step("items", {"do": "discard"})
    assert Dataset.objects.count() == 0


def test_a_file_that_is_refused_for_its_columns_leaves_no_dataset(lead, scene):
    scene.draft()
    page = lead.step("items", {"do": "dataset", "file": SimpleUploadedFile("wrong.csv", b"a,b\n1,2\n")})
    assert ("wrong.csv has no column" in page.text, Dataset.objects.count()) == (True, 1)


def test_the_offered_bound_on_kappa_follows_a_guess_that_fails_are_rare(lead, scene):
    scene.draft(items(1500))
    lead.step("start", {"do": "guess", "prevalence": 90})
    criteria = lead.step("start").context["design"].criteria
    assert (criteria.min_kappa, criteria.min_sensitivity, criteria.min_specificity) == (0.35, 0.8, 0.8)


def test_a_guess_leaves_the_leads_own_bound_on_kappa(lead, scene):
    scene.draft(items(1500), criteria={"min_kappa": 0.6})
    lead.step("start", {"do": "guess", "prevalence": 90})
    assert lead.step("start").context["design"].criteria.min_kappa == 0.6
