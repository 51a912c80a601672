"""What a watch's labels do to its record."""

import pytest

from blindcheck.design import BadChoice
from blindcheck.errors import Refused
from blindcheck.stats.alarm import Alarm
from tests.endpoint import completion
from tests.scene import BOTH_DATABASES, items, judge_who_errs, mostly_right
from tests.validation.watches.watching import check_of, labelled, push, start, traffic
from validation.models import Movement
from validation.rounds import movements, record_status
from validation.rules.watching import WatchSettings, alarm_reason

pytestmark = BOTH_DATABASES
slow = pytest.mark.slow
CRITERIA = {"min_sensitivity": 0.8, "min_specificity": 0.8}


def gate(scene, watch):
    return record_status.decide([scene.cast.project.pk], watch.judge.config)


def test_a_clean_period_confirms_the_record_and_an_alarm_ends_it(scene):
    watch = start(scene, scene.record(criteria=CRITERIA))
    clean = labelled(scene, watch, 1)
    assert record_status.check(watch.record).status.confirmed_on == clean.date
    assert gate(scene, watch).result == "passed"

    scene.server.respond = judge_who_errs(every=1)
    bad = labelled(scene, watch, 2)
    assert (watch.alarm["since"], watch.alarm["raised_in"], watch.confirmed_on) == (bad.pk, bad.pk, clean.date)
    assert gate(scene, watch).result == "stale"
    assert "A watch found the judge below its criteria: over 1 period it" in gate(scene, watch).reason
    assert record_status.check(watch.record).status.confirmed_on is None
    assert push(scene, watch, 2) == bad
    with pytest.raises(Refused, match="A watch found"):
        push(scene, watch, 3)
    assert Movement.objects.count() == 1


@slow
def test_late_labels_of_an_ended_record_do_not_end_the_judges_next_one(scene):
    watch = start(scene, scene.record(criteria=CRITERIA))
    scene.server.respond = judge_who_errs(every=1)
    period = scene.work(push(scene, watch, 1))
    movements.note(watch.judge, "It has moved.")
    scene.server.respond = mostly_right
    scene.record(items(start=3000), judges=[watch.judge], criteria=CRITERIA)
    scene.finish(check_of(period))
    assert scene.work(watch).alarm
    assert gate(scene, watch).result == "passed"


@slow
def test_another_served_model_ends_the_record_even_if_the_items_were_judged_before(scene):
    watch = start(scene, scene.record(criteria=CRITERIA))
    scene.server.respond = lambda request: completion(mostly_right(request), model="newer-model")
    scene.work(push(scene, watch, 1, items(200)[:199]))
    assert "now serves another model, newer-model" in gate(scene, watch).reason


@slow
def test_without_criteria_there_is_no_alarm_and_nothing_is_confirmed(scene):
    watch = start(scene, scene.record(criteria={}))
    scene.server.respond = judge_who_errs(every=1)
    labelled(scene, watch, 1, traffic(1))
    assert (watch.alarm, watch.confirmed_on, watch.levels) == (None, None, {})


def test_the_reason_names_the_figure_and_the_question():
    alarm = Alarm(period=34, since=29, question="polite", figure="specificity", bound=0.8, estimate=0.583)
    assert alarm_reason(alarm, name_question=True) == (
        "A watch found the judge below its criteria on “polite”: over 6 periods it caught 58% of fails, "
        "against a bound of 80%."
    )


@pytest.mark.parametrize("choices", [{"size": 19}, {"size": 50, "most_scored": 40}, {"name": "a\0"}, {"keep_days": 0}])
def test_settings_that_cannot_work_are_refused(choices):
    with pytest.raises(BadChoice, match=list(choices)[-1]):
        WatchSettings().changed(choices)
