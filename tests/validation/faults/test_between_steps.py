"""What one step of the loop must not do to another."""

import pytest
from django.apps import apps

from labelling import exposure
from labelling.models import Dataset
from tests.cast import client_of
from tests.endpoint import says
from tests.routes import World
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, ids, items, judge_who_errs, mostly_right
from tests.validation.comparing import made
from tests.validation.faults.steps import EASY
from tests.validation.watches import watching
from tests.validation.workbench import bench
from validation import deleting
from validation.comparing import changes, spot_checks
from validation.models import Record
from validation.rounds import actions, movements, record_status, registration
from validation.scoring.spot_checks import end_early
from validation.watches import dropping
from validation.workbench import editing, measures, onward
from validation.workbench.matching import JudgeLabels

pytestmark = [BOTH_DATABASES, pytest.mark.slow]
CRITERIA = {"min_sensitivity": 0.8, "min_specificity": 0.8}


def gate(scene, judge):
    return record_status.decide([scene.cast.project.pk], judge.config).result


def examples_from(rows):
    return [{"verdict": row["truth"], "texts": {name: row[name] for name in ["question", *CANDIDATES]}} for row in rows]


def test_a_validation_draws_no_item_that_its_judge_has_as_an_example(scene):
    rows = items(200)
    record = scene.record(rows, judges=[scene.judge(examples=examples_from(rows[:20]))], **EASY)
    assert ids(record).isdisjoint(row["id"] for row in rows[:20])


def test_labels_cannot_certify_a_later_judge_that_has_their_items_as_examples(scene):
    rows = items(200)
    first = scene.record(rows, **EASY)
    judge = scene.judge(examples=examples_from([row for row in rows if row["id"] in ids(first)][:3]))
    actions.measure(actor=scene.lead, round=first.entrant.round, judge=judge)
    scene.work()
    assert gate(scene, judge) == "tuned"


def test_labels_from_before_an_alarm_cannot_bring_its_judge_back(scene):
    """The traffic has changed and the model has not, so on the old items the judge is as good as ever."""
    other = scene.record(items(start=3000), judges=[scene.judge(model="other")], criteria=CRITERIA)
    watch = watching.start(scene, scene.record(criteria=CRITERIA))
    scene.server.respond = judge_who_errs(every=1)
    watching.labelled(scene, watch, 1)
    scene.server.respond = mostly_right

    actions.measure(actor=scene.lead, round=other.entrant.round, judge=watch.judge)
    scene.work()
    assert Record.objects.filter(entrant__judge=watch.judge).count() == 2
    assert gate(scene, watch.judge) == "stale"
    scene.record(items(start=6000), judges=[watch.judge], criteria=CRITERIA)
    assert gate(scene, watch.judge) == "passed"


@pytest.mark.parametrize("is_version", [True, False])
def test_labels_from_before_an_alarm_cannot_certify_the_judge_once_it_is_edited(scene, is_version):
    first = scene.record(criteria=CRITERIA)
    old, round = first.entrant.judge, first.entrant.round
    movements.note(old, "It fell.", is_alarm=True)
    edited = scene.judge(after=old if is_version else None, model="edited")
    actions.measure(actor=scene.lead, round=round, judge=edited)
    scene.work()
    assert gate(scene, edited) == "stale"
    scene.record(items(start=6000), judges=[edited], criteria=CRITERIA)
    assert gate(scene, edited) == "passed"


def test_an_alarm_leaves_alone_the_record_that_another_version_already_had(scene):
    first = scene.record(criteria=CRITERIA)
    edited = scene.judge(after=first.entrant.judge, model="edited")
    actions.measure(actor=scene.lead, round=first.entrant.round, judge=edited)
    scene.work()
    movements.note(first.entrant.judge, "It fell.", is_alarm=True)
    assert gate(scene, edited) == "passed"


def test_after_an_alarm_the_workbench_offers_no_record_on_the_earlier_items(scene):
    judge = scene.record(criteria=CRITERIA).entrant.judge
    movements.note(judge, "It fell.", is_alarm=True)
    page = client_of(scene.lead).get(f"/projects/{judge.project_id}/workbench/{judge.pk}/").text
    assert "Validate on recent items" in page
    assert "Measure on the closed labels" not in page
    assert "Validate on fresh items" not in page
    assert client_of(scene.lead).get(f"/projects/{judge.project_id}/judges/{judge.pk}/edit/").context["round"] is None


def test_the_workbench_takes_a_periods_labels_once_they_are_opened(scene):
    watch = watching.start(scene, scene.record(criteria=CRITERIA, caps={"calls": 5000}))
    period = watching.labelled(scene, watch, 1)
    check, question = watching.check_of(period), watch.judge.settings.asked[0]
    assert (onward.closed_spot_check(JudgeLabels(watch.judge)), JudgeLabels(watch.judge).on(question)) == (check, [])

    actions.open_round(actor=scene.lead, round=check)
    actions.open_round(actor=scene.lead, round=watch.record.entrant.round)
    assert measures.usual_caps(JudgeLabels(watch.judge)).calls == 5000
    labels = JudgeLabels(bench.measured(scene, watch.judge))
    assert onward.closed_spot_check(labels) is None
    assert sum(label.source.round == check for label in labels.on(question)) == 20
    assert onward.model_round(labels) == watch.record.entrant.round

    dropping.drop_text(scene.lead, period)
    assert measures.of(watch.judge) is None


def test_the_opened_labels_of_a_comparison_follow_their_question_under_a_new_name(scene):
    rows = made.outputs("old", 200, 0.5)
    comparison = made.compare(scene, rows, made.outputs("new", 200, 0.5), readings=40)
    made.finish(scene, comparison)
    list(changes.export(scene.lead, comparison, "csv"))
    fitted = scene.judge(**made.GRADING, model="fitted")
    second = scene.cast.person("second", "annotator")
    draft = scene.draft(dataset=comparison.datasets[0], judges=[fitted], people=[second], question_name="helpful")
    assert registration.to_pass_over(draft)


def test_a_comparison_asks_people_their_own_question_after_the_judge_was_reworded(scene):
    first = bench.first_judge(scene, bench.piloted(scene, guidelines="Check each number."))
    config = editing.reworded(first.settings, first.settings.asked[0].name, bench.BETTER)
    judge = editing.next_version(actor=scene.lead, judge=first, config=config)
    before = bench.replies(start=100)
    comparison = made.compare(scene, before, [row | {"response": "No."} for row in before], judge=judge)
    design = spot_checks.under_way(comparison).design
    assert (design.questions[0].rubric, design.guidelines) == (bench.ASKED, "Check each number.")


def test_a_comparison_asks_the_question_of_an_earlier_versions_validation(scene):
    first = scene.start(guidelines="Read both.").entrants.get().judge
    judge = scene.judge(after=first, rubric="Prefer the one that begins with right.")
    design = made.judged_comparison(scene, judge, start=4000).design
    assert (design.questions[0].rubric, design.guidelines) == (JUDGE["rubric"], "Read both.")


def test_the_workbench_keeps_no_answer_of_a_model_that_has_moved(scene):
    judge = bench.first_judge(scene, bench.piloted(scene))
    scene.server.respond = lambda request: says("fail")
    movements.note(judge, "It has moved.")
    assert measures.of(judge) is None
    assert set(measures.answers_of(measures.of(bench.measured(scene, judge))).values[0]) == {"fail"}


def test_labels_that_a_judge_was_edited_beside_follow_it_through_a_new_name_and_new_words(scene):
    first = scene.record(items(300), question_name="right", **EASY).entrant.round
    actions.open_round(actor=scene.lead, round=first)
    other = scene.judge(model="other")
    measures.measure(actor=scene.lead, judge=other)
    fitted = scene.judge(model="other", after=other, rubric="Fitted to those labels.")
    assert registration.to_pass_over(scene.draft(dataset=first.dataset, judges=[fitted], question_name="correct"))


def test_an_item_whose_verdict_was_seen_meanwhile_costs_a_period_no_other_label(scene):
    watch = watching.start(scene, scene.record(criteria=CRITERIA))
    period = scene.work(watching.push(scene, watch, 1))
    check = watching.check_of(period)
    third = check.sample.get(rank=2)
    exposure.expose(scene.cast.annotator, [exposure.Fingerprint(third.candidates, third.context)])
    assert end_early(scene.finish(check))
    period = scene.work(period)
    assert (period.labelled, period.wanted, period.watch.confirmed_on) == (19, 20, None)
    assert period.scoring.spot_result["left_out"] == pytest.approx(1 / 20)


def test_a_period_whose_dataset_is_deleted_no_longer_claims_its_text(scene):
    period = watching.labelled(scene, watching.start(scene), 1)
    deleting.delete_dataset(actor=scene.lead, dataset=Dataset.objects.get(pk=period.dataset_id))
    assert scene.work(period).dataset_id is None


def test_deleting_a_project_with_one_of_everything_leaves_no_row(scene):
    world = World.build(scene, [scene.cast.annotator])
    made.judged_comparison(scene, world.record.entrant.judge, start=9000, annotator_ids=[scene.cast.annotator.pk])
    deleting.delete_project(actor=scene.lead, project=scene.cast.project)
    scene.work()
    own = [model for model in apps.get_models() if model._meta.app_label in ("validation", "judging", "labelling")]
    assert {model.__name__ for model in own if model._base_manager.exists()} <= {"Endpoint", "Exposure", "ExposurePart"}
