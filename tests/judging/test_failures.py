"""A broken endpoint must not pass as a judge that fails."""

import random

import pytest

from judging import actions, failures, queries
from judging.caps import Caps
from tests.endpoint import completion, error, message, serve
from tests.judging.runs import endpoint_at, items, longer, start, values, with_database, work

pytestmark = [with_database, pytest.mark.usefixtures("quick")]


def garbles(*numbers):
    """It gives no verdict on the items with these numbers."""

    def respond(body):
        text = body["messages"][-1]["content"]
        return "Hm." if any(f"Question {number}?" in text for number in numbers) else longer(body)

    return respond


@pytest.fixture
def server():
    with serve(lambda body: "Hm.") as running:
        yield running


def test_empty_replies_are_an_outage_and_fail_nothing(server):
    server.respond = lambda body: completion("") if server.calls % 3 == 0 else longer(body)
    progress = work(run := start(endpoint_at(server), 15))
    assert (progress.failed_calls, values(run)) == (0, ["new"] * 15)


def test_a_run_of_unreadable_replies_pauses_early_and_names_no_item(server):
    progress = work(start(endpoint_at(server, concurrency=4), 200))
    assert (progress.state, progress.pause_kind, server.calls < 20) == ("paused", "failures", True)
    assert "no verdict that can be read" in progress.pause_reason
    assert not any(character.isdigit() for character in progress.pause_reason)


@pytest.mark.parametrize(("count", "garbled"), [(1, [0]), (10, [7, 8, 9])], ids=["small", "its last calls"])
def test_a_run_does_not_look_finished_until_a_person_has_chosen(server, count, garbled):
    server.respond = garbles(*garbled)
    progress = work(run := start(endpoint_at(server, concurrency=1), count))
    assert progress.calls_done == progress.calls_total
    assert (progress.finished, progress.items_done) == (False, count - len(garbled))
    assert queries.outcomes(run, ["i0"]) is None

    actions.accept_failures(run)
    progress = queries.progress(run)
    assert (progress.state, progress.finished, progress.items_done) == ("running", True, count)
    assert queries.outcomes(run, [f"i{count - 1}"]).judgements[f"i{count - 1}"].outcome == "failed"


def test_pausing_and_resuming_is_no_choice(server):
    asked = work(run := start(endpoint_at(server), 1))
    actions.pause_run(run)
    assert not queries.progress(run).finished
    actions.resume_run(run)
    assert queries.progress(run) == asked


def test_a_retry_asks_the_endpoint_again_and_only_about_the_failures(server):
    server.respond = garbles(7, 8, 9)
    work(run := start(endpoint_at(server), 10))
    server.respond = longer
    actions.retry_failed(run)
    actions.retry_failed(run)
    progress = work(run)
    assert (progress.finished, progress.failed_calls, server.calls, values(run)) == (True, 0, 26, ["new"] * 10)


def test_a_retry_that_fails_again_pauses_again(server):
    work(run := start(endpoint_at(server), 2))
    actions.retry_failed(run)
    assert (work(run).pause_kind, server.calls) == ("failures", 8)


def test_going_on_lets_the_run_finish_with_as_many_failures(server):
    work(run := start(endpoint_at(server, concurrency=2), 30))
    actions.accept_failures(run)
    progress = work(run)
    assert (progress.finished, progress.failed_calls) == (True, 60)


def test_failures_that_paused_a_run_are_not_replayed_to_another(server):
    work(first := start(endpoint := endpoint_at(server), 2))
    actions.accept_failures(first)
    server.respond = longer
    work(second := start(endpoint, 2))
    assert values(second) == ["new"] * 2


def test_a_judges_usual_failures_are_reused_so_that_asking_twice_cannot_hide_them(server):
    server.respond = garbles(15)
    work(start(endpoint := endpoint_at(server), 20))
    server.respond = longer
    progress = work(start(endpoint, 20))
    assert (progress.finished, progress.failed_calls, progress.calls_paid) == (True, 2, 0)


def test_a_retry_does_not_take_the_failures_of_a_run_that_found_them_usual(server):
    work(start(endpoint := endpoint_at(server), 2, usual_failures=1))
    run = start(endpoint, 2)
    assert work(run).pause_kind == "failures"
    server.respond = longer
    actions.retry_failed(run)
    work(run)
    assert values(run) == ["new"] * 2


@pytest.mark.parametrize(("usual", "finished"), [(None, True), (0, False), (0.1, True)])
def test_the_records_share_decides_what_is_too_many(server, usual, finished):
    server.respond = garbles(10, 20, 30, 39)
    assert work(start(endpoint_at(server), 40, usual_failures=usual)).finished == finished


def test_stuck_items_that_a_person_failed_raise_no_second_question(server):
    server.respond = lambda body: error(400) if "Question 0?" in body["messages"][-1]["content"] else longer(body)
    work(run := start(endpoint_at(server), [*items(1), *((f"copy {n}", items(1)[0][1]) for n in range(3))]))
    actions.fail_stuck(run)
    actions.add_items(run=run, items=items(2))
    assert work(run).finished


@pytest.mark.parametrize("stop", ["schema_enforcement_failed", "pause_turn", "end_turn"])
def test_every_request_that_the_model_worked_on_counts_against_a_cap(server, stop):
    server.respond = lambda body: message("", stop=stop)
    progress = work(start(endpoint_at(server, provider="anthropic"), 20, caps=Caps(calls=8), usual_failures=1))
    assert (progress.pause_kind, server.calls <= 8, progress.calls_paid) == ("cap", True, server.calls)


def runs_paused(share, usual, runs=200, size=500):
    """Of simulated runs in which both calls of an item fail together."""
    chance, paused = random.Random(1), 0
    for _ in range(runs):
        failed = 0
        for done in range(2, 2 * size + 1, 2):
            failed += 2 * (chance.random() < share)
            if failures.are_too_many(
                failed=failed, done=done, calls_per_item=2, usual=usual, at_the_end=done == 2 * size
            ):
                paused += 1
                break
    return paused / runs


@pytest.mark.parametrize("usual", [0, 0.01, 0.05, 0.3, 0.95, 1])
def test_chance_alone_seldom_pauses_a_run(usual):
    assert runs_paused(usual, usual) <= 0.02


@pytest.mark.parametrize(("share", "usual"), [(0.08, 0), (0.17, 0.05), (0.5, 0.3)])
def test_a_share_far_above_the_usual_pauses_it(share, usual):
    assert runs_paused(share, usual) >= 0.99
