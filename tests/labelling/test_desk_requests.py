"""The desk's requests can be repeated, delayed or sent by a stale tab, and an idle desk costs little."""

import gzip
import re
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from labelling import keys
from labelling.models import Annotator, Assignment, Label, Queue
from tests.cast import Tab
from tests.labelling.test_desk import FAIL, PASS, make_queue, numbers, outcome


def later(seconds):
    return time_machine.travel(timezone.now() + timedelta(seconds=seconds))


@pytest.mark.parametrize("answer", [PASS, "cannot", "skip"])
def test_a_request_sent_twice_does_what_it_did_once(cast, answer):
    tab = Tab(cast.annotator, make_queue(cast, size=1).pk)
    fields = {"token": tab.hand[0]["token"], "version": tab.hand[0]["version"], "answer": answer, "note": "why"}
    outcomes = []
    for _ in range(2):
        tab.send(**fields)
        outcomes.append((tab.state, list(Assignment.objects.values()), Label.objects.count()))
    assert outcomes[0] == outcomes[1]


def test_a_request_that_arrives_late_does_not_undo_a_later_change(cast):
    queue = make_queue(cast)
    tab = Tab(cast.annotator, queue.pk)
    first = {"token": tab.hand[0]["token"], "version": tab.hand[0]["version"], "answer": PASS}
    tab.send(**first)
    tab.send(**first | {"version": tab.state["stored"][0]["version"], "answer": FAIL})
    assert tab.post(**first).status_code == 409
    assert outcome(queue) == ("agreed", "fail")


def test_a_skip_of_an_answered_item_is_refused(cast):
    tab = Tab(cast.annotator, make_queue(cast).pk)
    assert tab.post(token=tab.answer(PASS)["token"], answer="skip").status_code == 409


def test_a_skipped_last_item_comes_back_if_no_colleague_takes_it(cast):
    queue = make_queue(cast, size=1)
    skipper, _ = (Tab(user, queue.pk) for user in cast.annotators[:2])
    skipper.answer("skip")
    assert skipper.idle == "skipped"
    with later(16):
        skipper.send()
    assert numbers(skipper) == [0]


@pytest.mark.parametrize("state", ["open", "paused"])
def test_an_idle_desk_writes_twice_a_minute_and_its_lease_never_runs_out(cast, state):
    queue = make_queue(cast, size=1 if state == "open" else 3)
    tab = Tab(cast.annotator, queue.pk)
    tab.answer(PASS)
    Queue.objects.update(state=state)
    before, writes = Annotator.objects.get(user=cast.annotator), 0
    for seconds in range(2, 132, 2):
        with later(seconds), CaptureQueriesContext(connection) as captured:
            tab.send()
            assert Annotator.objects.get(pk=before.pk).lease_until > timezone.now() + timedelta(minutes=1)
        writes += sum(bool(re.match(r"\s*(UPDATE|INSERT|DELETE)", query["sql"])) for query in captured)
    assert writes == 4
    assert Annotator.objects.get(pk=before.pk).seconds == before.seconds  # Waiting is no part of anyone's pace.


@given(st.lists(st.integers(-20, 120).map(str) | st.sampled_from(["n/a", "1a", "1b", "2 stars"]), unique=True))
def test_keys_differ_and_a_number_is_only_ever_the_key_of_an_answer_that_starts_with_it(texts):
    given_keys = dict(zip(texts, keys.for_answers(texts), strict=True))
    used = [key for key in given_keys.values() if key]
    assert len(set(used)) == len(used)
    if texts != ["n/a"]:
        assert all(re.match(r"-?\d+", text)[0] == key for text, key in given_keys.items() if key[-1:].isdigit())


def test_no_answer_takes_the_key_of_a_command():
    assert set(keys.for_answers([f"topic {number}" for number in range(40)])).isdisjoint("NRSX")


def test_the_desks_scripts_are_compressed_and_not_sent_again_and_its_page_is_not_compressed(cast):
    tab, accepts = Tab(cast.annotator, make_queue(cast).pk), {"Accept-Encoding": "gzip"}
    script = tab.client.get("/static/js/desk/main.js", headers=accepts)
    assert b"import" in gzip.decompress(script.getvalue())
    again = tab.client.get("/static/js/desk/main.js", headers=accepts | {"If-Modified-Since": script["Last-Modified"]})
    assert (again.status_code, "ETag" in script) == (304, False)
    assert "Content-Encoding" not in tab.client.get(tab.url, headers=accepts)
