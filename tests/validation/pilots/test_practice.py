"""Practice on a pilot's settled items. The pilot's labels are simulated, and its first item is split."""

import re

import pytest

from accounts import actions as accounts
from accounts.models import AuditEvent
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import Fields
from blindcheck.questions import Question
from labelling import desk, importing
from labelling.models import Assignment, Exercise, Exposure, Label
from tests.cast import Tab, client_of
from tests.scene import BOTH_DATABASES, CANDIDATES, items
from tests.validation import several
from tests.validation.pilots.piloting import WHICH, finished_pilot, start_pilot
from validation import deleting
from validation.pilots import practice, starting, versions
from validation.rounds import decisions

pytestmark = BOTH_DATABASES


class PracticeTab(Tab):
    def __init__(self, user):
        self.client, self.url = client_of(user), f"/practice/{user.practices.get().pk}/"
        self.send()

    def answer_rightly(self, rightly=True):
        """The words of the agreed answer that comes back."""
        right_is_first = self.hand[0]["html"].index("right") < self.hand[0]["html"].index("wrong")
        self.answer(int(right_is_first != rightly))
        return " ".join(re.sub(r"<.*?>", "", self.state["revisit"]["html"]).split())


@pytest.fixture
def pilot(scene):
    people = scene.cast.annotators[:2]
    pilot = start_pilot(scene, people)
    scene.label(pilot, people[0], count=1, choose=lambda user, row: [next(iter({*CANDIDATES} - {row["truth"]}))])
    for user in people:
        scene.label(pilot, user)
    starting.end(actor=scene.lead, round=pilot)
    return pilot


@pytest.fixture
def newcomer(scene):
    return scene.cast.annotators[2]


def offer(scene, pilot, user, **options):
    practice.offer(actor=scene.lead, pilot=pilot, annotator_ids=[user.pk], **options)
    return PracticeTab(user)


def settle(scene, pilot, rank=0, reason="Only one of them is right."):
    value = importing.fields(pilot.queue.entries.get(rank=rank).item, ["truth"])["truth"]
    decisions.decide(actor=scene.lead, round=pilot, rank=rank, question=pilot.question.name, value=value, reason=reason)


def ranks(user):
    return sorted(Exercise.objects.filter(practice__user=user).values_list("entry__rank", flat=True))


def test_a_split_is_left_out_until_it_is_settled(scene, pilot, newcomer):
    offer(scene, pilot, newcomer)
    assert ranks(newcomer) == [1, 2, 3]
    settle(scene, pilot)
    offer(scene, pilot, newcomer)
    assert ranks(newcomer) == [0, 1, 2, 3]


def test_a_short_practice_mixes_items_that_were_talked_over_with_plain_ones(scene, pilot, newcomer):
    for rank in (2, 3):
        settle(scene, pilot, rank)
    offer(scene, pilot, newcomer, size=2)
    assert ranks(newcomer) == [1, 2]


def test_a_large_pilot_gives_its_first_items_and_those_that_were_talked_over(scene, pilot, monkeypatch):
    monkeypatch.setattr(practice, "LOOKED_AT", 2)
    settle(scene, pilot, rank=3)
    assert [each.rank for each in practice.settled(pilot)] == [3, 1]


def test_the_agreed_answer_and_its_reason_come_only_after_ones_own(scene, pilot, newcomer):
    settle(scene, pilot, reason="<b>Because</b>")
    tab = offer(scene, pilot, newcomer)
    before = [tab.client.get(tab.url + path).text for path in ("", f"item/?raw={tab.hand[0]['token']}")]
    assert not re.search("Because|agreed answer is|_model", "".join(before))
    assert tab.client.get(f"{tab.url}?item={tab.hand[0]['token']}").status_code == 404
    assert re.match(r"The agreed answer is (A|B) is better. Yours was .* &lt;b&gt;Because", tab.answer_rightly(False))


def test_the_agreed_answer_follows_the_order_in_which_the_candidates_are_shown(scene, pilot, newcomer):
    offer(scene, pilot, newcomer)
    Exercise.objects.update(shown=[1, 0])
    assert "You gave the agreed answer" in PracticeTab(newcomer).answer_rightly()


def test_an_answer_can_be_repeated_and_not_changed(scene, pilot, newcomer):
    tab = offer(scene, pilot, newcomer)
    card = tab.answer(0)
    tab.answer(0, card=card)
    assert (tab.state["answered"], tab.post(token=card["token"], answer=1).status_code) == (1, 409)


def test_a_skipped_item_comes_last_and_shows_nothing(scene, pilot, newcomer):
    tab = offer(scene, pilot, newcomer, size=2)
    skipped = tab.answer("skip")
    assert "revisit" not in tab.state and not Exposure.objects.filter(user=newcomer).exists()
    tab.answer(0)
    assert tab.hand[0]["token"] == skipped["token"]


def test_practice_makes_no_label(scene, pilot, newcomer):
    tab, before = offer(scene, pilot, newcomer), (Assignment.objects.count(), Label.objects.count())
    while tab.hand:
        tab.answer(0)
    assert (Assignment.objects.count(), Label.objects.count()) == before


def test_whoever_saw_an_agreed_answer_is_never_handed_that_content_on_any_question(scene, newcomer):
    rows = items(100)
    people, judge = [newcomer, scene.cast.annotator], scene.judge(rubric="Which is more polite?")
    validation = scene.start(rows, people=people, judges=[judge], question_name="polite")
    renamed = scene.cast.dataset([row | {"id": f"other-{row['id']}"} for row in rows])
    pilot = finished_pilot(scene, dataset=renamed, questions=[WHICH.model_copy(update={"name": "right"})])
    seen = re.search(r"Question (\d+)", offer(scene, pilot, newcomer).answer(0)["html"])[1]
    practice.withdraw(actor=scene.lead, pilot=pilot, annotator_id=newcomer.pk)
    handed = []
    scene.label(validation, newcomer, choose=lambda user, row: handed.append(row["id"]) or row["truth"])
    assert len(handed) == 99 and f"hidden-id-{seen}" not in handed


@pytest.mark.slow
def test_an_item_in_hand_elsewhere_no_longer_counts_once_practice_has_shown_it(scene, newcomer):
    validation = scene.start(items(100), people=[newcomer])
    with desk.visit(newcomer, validation.queue_id) as visit:
        held = visit.hand()[0]
    same = scene.cast.dataset([importing.fields(held.entry.item, ["id", "truth", *validation.fields.columns])])
    offer(scene, finished_pilot(scene, dataset=same), newcomer).answer(0)
    with desk.visit(newcomer, validation.queue_id) as visit:
        assert visit.label(held.token, [0]).state == "barred"


def test_a_later_decision_reaches_only_what_is_yet_to_be_answered(scene, pilot, newcomer):
    offer(scene, pilot, newcomer).answer(0)
    for rank in (1, 2):
        settle(scene, pilot, rank, reason="On second thoughts.")
    reasons = Exercise.objects.order_by("entry__rank").values_list("reasons", flat=True)
    assert list(reasons) == [[""], ["On second thoughts."], [""]]


def test_new_guidelines_reach_a_practice_that_is_under_way(scene, pilot, newcomer):
    tab = offer(scene, pilot, newcomer)
    versions.revise(actor=scene.lead, round=pilot, guidelines="Check the number.")
    assert "Check the number." in tab.client.get(tab.url).text


def test_practice_is_on_the_start_page(scene, pilot, newcomer):
    tab = offer(scene, pilot, newcomer)
    assert f'href="{tab.url}"' in tab.client.get("/").text


def test_the_lead_sees_how_each_did_by_question(scene, newcomer):
    questions = [
        Question(name=name, rubric=f"{name}?", classes=("pass", "fail"), positive=()) for name in several.FAILS
    ]
    fields = Fields(**several.JUDGE["fields"])
    choices = {"questions": questions, "fields": fields, "dataset": scene.cast.dataset(several.items(2))}
    pilot = finished_pilot(scene, choose=lambda user, row: ["pass", "fail", "pass"], **choices)
    tab = offer(scene, pilot, newcomer)
    tab.answer("0,0,0", note="Seems polite.")
    tab.answer("0,1,0")
    assert "5 of your 6" in " ".join(tab.state["idle"]["html"].split())
    assert practice.results_of(pilot)[0].matched == [("faithful", 2), ("polite", 1), ("brief", 2)]
    page = client_of(scene.lead).get(f"{pilot.get_absolute_url()}practice/{newcomer.pk}/").text
    assert "Seems polite." in page and page.count("The agreed answer is") == 1
    assert Exposure.objects.filter(user=scene.lead).count() == 1


def test_a_pilot_that_is_still_running_gives_no_practice(scene, newcomer):
    with pytest.raises(Refused, match="until the pilot has ended"):
        offer(scene, start_pilot(scene), newcomer)


def test_a_pilot_of_notes_gives_no_practice(scene, newcomer):
    pilot = start_pilot(scene, questions=(), size=1)
    Tab(scene.cast.annotator, pilot.queue_id).answer(0, note="Odd.")
    with pytest.raises(Refused, match="none to practise"):
        offer(scene, scene.work(pilot), newcomer)


def test_only_annotators_are_offered_practice(scene, pilot):
    with pytest.raises(BadInput, match="annotator role"):
        offer(scene, pilot, scene.cast.outsider)


def test_practice_is_only_for_its_owner_while_they_are_an_annotator(scene, pilot, newcomer):
    tab = offer(scene, pilot, newcomer)
    assert client_of(scene.cast.annotator).get(tab.url).status_code == 404
    accounts.set_roles(actor=scene.lead, project=scene.cast.project, user=newcomer, roles=["reviewer"])
    assert tab.post().status_code == 403


def test_an_offer_is_logged_once(scene, pilot, newcomer):
    for _ in range(2):
        offer(scene, pilot, newcomer)
    assert AuditEvent.objects.get(action="offered practice on").subject == f"{pilot.name}: annotator3"


def test_practice_goes_with_its_dataset(scene, pilot, newcomer):
    offer(scene, pilot, newcomer).answer(0)
    deleting.delete_dataset(actor=scene.lead, dataset=pilot.dataset)
    assert not Exercise.objects.exists() and not newcomer.practices.exists()
