"""A watch's forms, as a careless lead fills them in, and what its page costs."""

from datetime import date

import pytest
import time_machine
from django.db import connections
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests.cast import client_of
from tests.scene import BOTH_DATABASES
from tests.validation.watches.watching import check_of, file_of, labelled, push, start, traffic
from validation.models import Period, Record, Watch
from validation.rounds import actions, movements

pytestmark = [BOTH_DATABASES, pytest.mark.slow]


def test_a_setting_that_cannot_work_is_shown_at_its_box_and_nothing_is_started(scene):
    record, url = scene.record(), reverse("new-watch", args=[scene.cast.project.pk])
    typed = {
        "record": record.pk,
        "name": "Mine",
        "size": 40,
        "label_days": 14,
        "annotator_ids": scene.cast.annotator.pk,
    }
    wrong = {"calls": 79, "most_scored": 39, "labels_per_item": 2, "annotator_ids": [], "name": "a\tb"}
    for box, value in wrong.items():
        page = client_of(scene.lead).post(url, typed | {box: value})
        assert list(page.context["form"].errors) == [box]
    assert "a cap on money could not hold" in client_of(scene.lead).post(url, typed | {"usd": 1}).text
    movements.note(record.entrant.judge, "It has moved.")
    assert "It has moved." in client_of(scene.lead).post(url, typed).text
    assert not Watch.objects.exists()


def test_another_record_is_chosen_by_a_link_so_that_no_choice_is_left_unsent(scene):
    first, url = scene.record(), reverse("new-watch", args=[scene.cast.project.pk])
    other = scene.judge(model="another")
    scene.work(actions.measure(actor=scene.lead, round=first.entrant.round, judge=other).round)
    page = client_of(scene.lead).get(url, {"record": first.pk}).text
    assert f'href="?record={Record.objects.get(entrant__judge=other).pk}"' in page and "<select" not in page


def test_uploading_the_same_file_again_says_so(scene):
    watch, lead = start(scene), client_of(scene.lead)
    url = reverse("watch-act", args=[watch.project_id, watch.pk])
    first, second = (lead.post(url, {"file": file_of(traffic(1))}, follow=True).text for _ in range(2))
    assert ("nothing was added" in first, "nothing was added" in second) == (False, True)
    assert Period.objects.count() == 1


def test_a_periods_progress_page_is_a_spot_checks_and_leads_to_the_watchs_annotators(scene):
    watch = start(scene)
    period = push(scene, watch, 1)
    scene.work()
    page = client_of(scene.lead).get(check_of(period).get_absolute_url()).text
    assert reverse("watch-settings", args=[watch.project_id, watch.pk]) in page
    assert "Cancel spot check" in page and "this validation" not in page


def test_the_page_reads_no_item_and_asks_no_more_with_more_periods(scene):
    watch, lead = start(scene), client_of(scene.lead)

    def queries():
        with (
            CaptureQueriesContext(connections["default"]) as main,
            CaptureQueriesContext(connections["judge"]) as judge,
        ):
            assert lead.get(watch.get_absolute_url()).status_code == 200
        return [query["sql"] for query in (*main, *judge)]

    labelled(scene, watch, 1)
    with_one = queries()
    for week in (2, 3):
        labelled(scene, watch, week)
    assert len(queries()) == len(with_one)
    assert not [sql for sql in with_one if "labelling_item" in sql or "judging_call" in sql]


def test_periods_that_were_never_pushed_leave_a_gap_and_no_plain_yes(scene):
    watch = start(scene)
    for week in (1, 2, 6):
        labelled(scene, watch, week)

    def page(today):
        with time_machine.travel(today):
            return client_of(scene.lead).get(watch.get_absolute_url())

    on_time, late = page(date(2024, 2, 26)), page(date(2024, 3, 4))
    assert "No alarm, and the latest clean period" in on_time.text and "overdue" not in on_time.text
    assert "No alarm, and the latest clean period" not in late.text and "overdue" in late.text
    frame = late.context["frame"]
    assert frame.missing == [("50.00%", "25.00%", "No period between 2024-01-21 and 2024-02-18")]
    assert frame.middles == ["12.50%", "37.50%", "87.50%"]
