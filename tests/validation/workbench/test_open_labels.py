"""Which labels reach the workbench."""

import pytest

from blindcheck.errors import Refused
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, CANDIDATES, body, items, judge_who_errs
from tests.validation.pilots.piloting import WHICH, finished_pilot, start_pilot
from tests.validation.workbench.bench import measured, url
from validation.models import Record, Round
from validation.rounds import actions, decisions, record_status
from validation.workbench import measures
from validation.workbench.labels import open_labels
from validation.workbench.matching import JudgeLabels

pytestmark = BOTH_DATABASES


def golds(scene):
    return [gold for each in open_labels(scene.cast.project.pk) for item in each.items for gold in item.golds if gold]


def test_a_pilot_that_is_still_running_gives_none(scene):
    scene.label(start_pilot(scene), count=3)
    assert golds(scene) == []
    with pytest.raises(Refused, match="no open label"):
        measures.measure(actor=scene.lead, judge=scene.judge())


def test_a_split_counts_only_once_it_is_settled(scene):
    people = scene.cast.annotators[:2]
    pilot = finished_pilot(scene, people, choose=lambda user, row: CANDIDATES[people.index(user)], size=2)
    assert (golds(scene), open_labels(pilot.project_id)[0].unsettled) == ([], 2)
    for value in CANDIDATES:
        decisions.decide(actor=scene.lead, round=pilot, rank=1, question="main", value=value, reason="Talked over.")
        assert golds(scene) == [value]


def test_a_judge_gets_the_labels_of_its_own_question_however_it_is_worded(scene):
    for name, start in (("right", 100), ("polite", 200)):
        question = WHICH.model_copy(update={"name": name, "rubric": f"Which is {name}?"})
        finished_pilot(scene, dataset=scene.cast.dataset(items(2, start=start)), questions=[question], size=2)
    labels = JudgeLabels(scene.judge(after=scene.judge(rubric="Which is polite?"), rubric="Pick the kind one."))
    assert [source.question.name for source in labels.sources(labels.config.asked[0])] == ["polite"]


@pytest.mark.slow
def test_a_validation_gives_none_until_it_is_opened_and_then_those_of_its_record(scene):
    record = scene.record()
    assert golds(scene) == []
    page = client_of(scene.lead).get(url(record.entrant.judge)).text
    assert "SEALED-REASON" not in page and "hidden-id" not in page
    assert not Round.objects.get().history.opened
    actions.open_round(actor=scene.lead, round=record.entrant.round)
    assert len(golds(scene)) == record.covered


@pytest.mark.slow
def test_an_open_item_is_withheld_while_a_closed_round_has_the_same_content(scene):
    rows, judge = items(), scene.judge()
    first = scene.record(rows, judges=[judge])
    actions.open_round(actor=scene.lead, round=first.entrant.round)
    measured(scene, judge)
    lead = client_of(scene.lead)
    again = [row | {"id": f"other-{row['id']}"} for row in rows]
    second = scene.start(again, judges=[judge], people=scene.cast.annotators[1:2])
    drawn = set(second.sample.values_list("candidates", "context"))
    (opened,) = open_labels(second.project_id)
    assert opened.withheld > 50
    assert [item for item in opened.items if item.golds[0] and item.fingerprint in drawn] == []
    shown = lead.get(url(judge, "?show=all")).context.get("cases", [])
    assert [card for card in shown if card.case.label.item.fingerprint in drawn] == []

    second = scene.finish(second, scene.cast.annotators[1:2])
    assert open_labels(second.project_id)[0].withheld > 50
    assert lead.get(url(judge)).context["closed"] == [(second, False)]  # It could not certify a new version.
    actions.open_round(actor=scene.lead, round=second)
    assert [each.withheld for each in open_labels(second.project_id)] == [0, 0]


@pytest.mark.slow
def test_a_closed_validation_withholds_none_of_the_items_that_it_only_drew_ahead(scene):
    validation = scene.record(items(300)).entrant.round
    pilot = finished_pilot(scene, dataset=validation.dataset)
    assert validation.sample.filter(item_id__in=pilot.sample.values("item_id")).exists()
    assert len(golds(scene)) == 4


@pytest.mark.slow
def test_a_correction_counts_at_the_workbench_and_leaves_the_record_as_it_was(scene):
    record, lead = scene.record(), client_of(scene.lead)
    judge, calls = record.entrant.judge, scene.server.calls
    lead.post(url(judge, "act/"), {"do": "open", "round": record.entrant.round_id})
    scene.work()
    assert scene.server.calls == calls  # The validation has paid for these replies.
    before = lead.get(url(judge)).context
    case = next(card.case for card in before["cases"] if card.case.judgements[0].value)
    correction = {"item": case.label.item_id, "value": case.judgements[0].value, "reason": "A slip."}
    lead.post(url(judge, "act/"), {"do": "correct"} | correction)
    lead.post(url(judge, "act/"), {"do": "correct"} | correction | {"reason": "From a page that did not show that."})
    scene.work()
    after = lead.get(url(judge, "?show=settled"))
    assert after.context["score"].mistakes == before["score"].mistakes - 1
    assert "A slip." in after.text
    assert Record.objects.get().body == record.body
    assert record_status.check(Record.objects.get()).status.holds


@pytest.mark.slow
def test_an_edit_can_be_measured_on_a_closed_validation_which_stays_closed(scene):
    record, lead = scene.record(criteria={"min_kappa": 0.999}), client_of(scene.lead)
    round, judge = record.entrant.round, record.entrant.judge
    assert lead.get(url(judge)).context["closed"] == [(round, True)]
    edit = {"wording": "Pick the right one.", "model": "some-model", "round": round.pk}
    assert lead.post(url(judge), edit).url == round.get_absolute_url()
    assert not scene.work(round).history.opened
    assert not Record.objects.exclude(pk=record.pk).get().tuned


@pytest.mark.slow
def test_a_validation_that_was_not_met_offers_the_workbench(scene):
    record = scene.finish(scene.start(), choose=lambda user, row: CANDIDATES[int(row["id"][-1]) % 2])
    assert Record.objects.get().headline["result"] == "not_met"
    assert url(record.entrants.get().judge) in client_of(scene.lead).get(record.get_absolute_url()).text


@pytest.mark.slow
def test_a_stratified_sample_gives_the_figures_of_its_record(scene):
    scene.server.respond = judge_who_errs(every=12)
    record = scene.record(items(700, prevalence=0.15), stratified=True, guess={"prevalence": 0.15})
    actions.open_round(actor=scene.lead, round=record.entrant.round)
    page = client_of(scene.lead).get(url(measured(scene, record.entrant.judge)))
    score, recorded = page.context["score"], body(record)
    assert recorded["sample"]["weighted"] and "are weighted" in page.text
    for figure, name in (
        (score.kappa, "kappa"),
        (score.fails_caught, "specificity"),
        (score.passes_passed, "sensitivity"),
    ):
        assert figure.estimate == pytest.approx(recorded[name]["estimate"], abs=1e-4)
