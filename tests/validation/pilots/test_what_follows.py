"""What a pilot does to later samples and judges, and what they take from it."""

import pytest

from accounts import links
from blindcheck.errors import BadInput, Refused
from labelling import exposure, queues
from labelling.exposure import Fingerprint
from labelling.models import Assignment, Queue
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, items
from tests.validation.pilots.piloting import WHICH, advanced, finished_pilot, start_pilot
from validation.pilots import following, starting, versions
from validation.rounds import drafts, openings, reconciler, registration, sample
from validation.templatetags.numbers import criteria_lines

pytestmark = BOTH_DATABASES


def keys(round):
    return set(round.sample.values_list("key", flat=True))


def drawn(scene, draft):
    """Registers it and draws all that it may, with no judge at work."""
    registration.register(actor=scene.lead, draft=draft)
    sample.draw(draft, 10**6)
    return keys(draft)


def handed_out(scene, dataset):
    round = scene.draft(dataset=dataset)
    drawn(scene, round)
    queues.add_entries(round.queue_id, round.sample.values_list("rank", "item_id"))
    Queue.objects.filter(pk=round.queue_id).update(state="open", horizon=dataset.size)
    return round


@pytest.mark.parametrize("by", ["question", "topic"])
def test_a_validation_takes_the_latest_questions_and_draws_other_items_and_other_clusters(scene, by):
    judge = scene.judge()  # It is older than the pilot, so the pilot's opening alone would pass nothing over.
    rows = [row | {by: f"Cluster {number // 2}"} for number, row in enumerate(items(112))]
    pilot = finished_pilot(scene, dataset=scene.cast.dataset(rows))
    versions.revise(actor=scene.lead, round=pilot, guidelines="Read both.")
    draft = following.validation_draft(pilot)
    drafts.change(draft, cluster="topic" if by == "topic" else "", stop="at each record")
    drafts.add_judge(draft, judge)
    used = {row[by] for row in rows if row["id"] in keys(pilot)}
    assert drawn(scene, draft) == {row["id"] for row in rows if row[by] not in used}
    assert (draft.design.guidelines, draft.design.known_as) == ("Read both.", pilot.design.known_as)


def test_one_context_for_all_items_is_no_cluster_to_leave_out(scene):
    rows = [row | {"question": "The same for all."} for row in items(8)]
    first = finished_pilot(scene, dataset=scene.cast.dataset(rows))
    second = advanced(following.another_pilot(actor=scene.lead, round=first))
    assert keys(second) == {row["id"] for row in rows} - keys(first)
    with pytest.raises(BadInput, match="no item left for a pilot"):
        following.another_pilot(actor=scene.lead, round=first)


def test_a_pilot_that_was_ended_early_gives_back_the_items_that_nobody_came_to(scene):
    first = start_pilot(scene, size=12)
    scene.label(first, count=3)
    starting.end(actor=scene.lead, round=first)
    assert len(keys(advanced(following.another_pilot(actor=scene.lead, round=first)))) == 9


def test_a_pilot_leaves_the_labelled_items_of_a_closed_validation_alone(scene):
    dataset = scene.cast.dataset(items(100))
    closed = handed_out(scene, dataset)
    scene.label(closed, count=5)
    pilot = starting.start(
        actor=scene.lead, dataset=dataset, fields=closed.fields, annotator_ids=[scene.cast.annotator.pk], size=100
    )
    sample.draw(pilot, 100)
    assert keys(closed) - keys(pilot) == set(closed.sample.filter(rank__lt=5).values_list("key", flat=True))


@pytest.mark.parametrize("questions", [[WHICH.model_copy(update={"rubric": "In other words?"})], []])
def test_items_that_a_validation_shares_with_a_pilot_certify_no_judge_from_after_the_pilot(scene, questions):
    dataset = scene.cast.dataset(items(100))
    closed = scene.draft(dataset=dataset)
    drawn(scene, closed)
    pilot = starting.start(
        actor=scene.lead,
        dataset=dataset,
        fields=closed.fields,
        annotator_ids=[scene.cast.annotator.pk],
        questions=questions,
        size=2,
    )
    reconciler.advance(pilot)
    scene.label(pilot, choose=lambda user, row: row["truth"] if questions else "noted")
    before = scene.judge(model="before")
    starting.end(actor=scene.lead, round=pilot)
    its_items = list(map(Fingerprint._make, closed.sample.values_list("candidates", "context")))
    assert [openings.is_tuned(closed, judge, 2, its_items) for judge in (before, scene.judge(model="after"))] == [
        False,
        True,
    ]


def test_a_question_stays_the_same_one_when_both_its_name_and_its_words_change(scene):
    first = finished_pilot(scene, questions=[WHICH.model_copy(update={"name": "right"})])
    versions.revise(
        actor=scene.lead, round=first, questions=[WHICH.model_copy(update={"name": "better", "rubric": "Better?"})]
    )
    second = following.another_pilot(actor=scene.lead, round=first)
    assert (second.design.known_as, second.pilot.version) == (["better", "right"], 2)
    assert first.question.rubric == first.queue.asked[0].rubric == WHICH.rubric


def test_a_version_is_not_saved_over_one_that_its_author_has_not_seen_nor_twice(scene):
    pilot = finished_pilot(scene)
    for _ in range(2):
        assert versions.revise(actor=scene.lead, round=pilot, guidelines="One.", after=1).number == 2
    with pytest.raises(Refused, match="Version 2 was saved meanwhile"):
        versions.revise(actor=scene.lead, round=pilot, guidelines="Another.", after=1)


@pytest.mark.parametrize(
    "address", ["{page}splits/?show=all", "{page}notes/", "/api{page}items?show=all", "/api{page}notes"]
)
def test_whoever_reads_what_others_said_of_an_item_may_no_longer_label_it(scene, address):
    pilot = finished_pilot(scene, size=1)
    Assignment.objects.update(note="Curt.")
    token = links.create_token(actor=scene.lead, name="test")
    client_of(scene.lead).get(
        address.format(page=pilot.get_absolute_url()), headers={"Authorization": f"Bearer {token}"}
    )
    its_items = map(Fingerprint._make, pilot.sample.values_list("candidates", "context"))
    assert exposure.has_seen_any(scene.lead.pk, its_items, pilot.design.known_as)


def test_the_set_up_shows_the_pilots_pass_rate_beside_the_guess(scene):
    answers = iter([WHICH.classes[0]] * 3 + [WHICH.classes[1]])
    draft = following.validation_draft(finished_pilot(scene, choose=lambda user, row: next(answers)))
    drafts.add_judge(draft, scene.judge())
    for step in ("plan", "start"):
        page = client_of(scene.lead).get(f"/projects/{draft.project_id}/validations/{draft.pk}/setup/{step}/")
        assert "In the latest pilot, people passed 75%." in " ".join(page.text.split())


def test_a_draft_made_on_a_page_plans_for_as_many_passes_as_the_pilot_found(scene):
    dataset = scene.cast.dataset(items(3000))
    pilot = finished_pilot(scene, dataset=dataset, size=8, choose=lambda user, row: WHICH.classes[0])
    guided, plain = following.guided_draft(pilot), following.validation_draft(pilot)
    for draft in (guided, plain):
        drafts.add_judge(draft, scene.judge())
    rare, even = registration.planned(guided), registration.planned(plain)
    assert (rare.guess.prevalence, rare.criteria.min_kappa) == (0.9, 0.35)
    assert (even.guess.prevalence, even.criteria.min_kappa) == (0.5, 0.6)
    assert rare.budget > 2 * even.budget


def test_each_of_a_pilots_questions_gets_its_own_guess_and_its_own_bound_on_kappa(scene):
    questions = [WHICH.model_copy(update={"name": name, "rubric": f"{name}?"}) for name in ("rare", "even")]
    first, second = WHICH.classes[:2]
    answers = iter([[first, first]] * 4 + [[first, second]] * 4)
    pilot = finished_pilot(scene, questions=questions, size=8, choose=lambda user, row: next(answers))
    design = registration.written_out(following.guided_draft(pilot))
    found = [(design.guess_for(name).prevalence, design.criteria_for(name).min_kappa) for name in ("rare", "even")]
    assert found == [(0.9, 0.35), (0.5, 0.6)]
    rare, even = criteria_lines(design)
    assert rare.startswith("For “rare”: kappa at least 0.35;") and even.startswith("For “even”: kappa at least 0.6;")
