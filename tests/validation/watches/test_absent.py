"""An annotator who does not turn up must not keep a watch from seeing that its judge has fallen."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from labelling import queries as labelling
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, CANDIDATES
from tests.validation.watches.watching import check_of, push, start
from validation.rounds import actions as rounds
from validation.watches import actions

pytestmark = BOTH_DATABASES


@pytest.fixture
def period(scene):
    """Two people have labelled all of it, and split on its third item. The one who would break the tie never came."""
    first, second, _ = people = scene.cast.annotators
    watch = start(scene, annotator_ids=[user.pk for user in people], labels_per_item=2)
    period = scene.work(push(scene, watch, 1))
    split = check_of(period).sample.get(rank=2).key

    def choose(user, row):
        return CANDIDATES[row["truth"] == CANDIDATES[0]] if user == second and row["id"] == split else row["truth"]

    scene.finish(check_of(period), [first, second], choose)
    return period


def test_the_watchs_page_tells_a_lead_who_holds_a_period_up(scene, period):
    page = client_of(scene.lead).get(period.watch.get_absolute_url()).text
    assert "Items are waiting for annotator3, who has never signed in." in page


def test_the_labels_behind_a_tie_break_count_when_time_is_up(scene, period):
    with time_machine.travel(timezone.now() + timedelta(15)):
        assert scene.work(period).labelled == 20


def test_taking_someone_off_the_watch_takes_them_off_the_periods_at_the_desks(scene, period):
    actions.change(actor=scene.lead, watch=period.watch, annotator_ids=[u.pk for u in scene.cast.annotators[:2]])
    assert scene.work(period).labelled == 20


def test_other_changes_leave_a_periods_own_annotators_alone(scene, period):
    first, _, third = scene.cast.annotators
    rounds.set_annotators(actor=scene.lead, round=check_of(period), user_ids=[first.pk, third.pk])
    actions.change(actor=scene.lead, watch=period.watch, size=30)
    assert set(labelling.kept_on(check_of(period).queue)) == {first.pk, third.pk}


def test_the_watchs_page_says_when_too_few_annotators_are_left(scene):
    first, second, _ = scene.cast.annotators
    watch = start(scene, annotator_ids=[first.pk, second.pk], labels_per_item=2)

    def page():
        return client_of(scene.lead).get(watch.get_absolute_url()).text

    assert "Each new item gets" not in page()
    second.memberships.all().delete()
    assert "Each new item gets 1 label, not 2," in page()
    assert check_of(scene.work(push(scene, watch, 1))).design.labels == 1
    first.memberships.all().delete()
    assert "Nobody is left to label" in page()
