"""A server's batch and its runners. The test plays the runners, over the API, each time that the batch looks."""

import json
import time
import uuid

import pytest
from django.test import Client

from accounts import links
from blindcheck.judges import parse_config
from judging import actions, batch, queries, tasks
from judging.caps import Caps
from judging.code import offers, relay
from judging.models import Offer, Run, Runner

pytestmark = pytest.mark.django_db(databases="__all__")
CODE = {"function": "own:judge", "digests": {"own.py": "0" * 64}}
JUDGE = {"mode": "classify", "rubric": "Is it good?", "fields": {"candidates": ["text"]}, "code": CODE}


class Played:
    """A runner that holds its calls until it is told to answer."""

    def __init__(self, cast, run):
        token = links.create_runner_token(actor=cast.lead, project=cast.project)
        self.client, self.held, self.made = Client(headers={"Authorization": f"Bearer {token}"}), {}, []
        self.identity = {"runner": uuid.uuid4().hex, "hash": run.judge.hash, "concurrency": 2}
        self.exchange(wanted=0)

    def exchange(self, answers=None, wanted=4):
        body = self.identity | {"answers": answers or {}, "holding": list(self.held), "wanted": wanted}
        response = self.client.post("/api/runner/exchange", body, "application/json")
        assert response.status_code == 200, response.content
        self.held |= response.json()["calls"]
        return response.json()

    def answer(self, answer=None, wanted=4):
        held, self.held = self.held, {}
        self.made += [json.loads(item)["text"] for item in held.values()]
        return self.exchange(dict.fromkeys(held, answer or {"returned": '"pass"'}), wanted)

    def fall_silent(self):
        Runner.objects.filter(name=self.identity["runner"]).update(seen_until=0)


@pytest.fixture
def run(cast, quick, monkeypatch):
    monkeypatch.setattr(relay, "POLL_SECONDS", 0)
    config = parse_config(JUDGE)
    endpoint = offers.endpoint_for(cast.project.pk, config)
    judge = actions.create_judge(project_id=cast.project.pk, name="Ours", config=config, endpoint=endpoint)
    started = actions.start_run(judge=judge, key="run")
    actions.add_items(run=started, items=[(f"i{n}", {"text": f"text {n}"}) for n in range(20)])
    return started


def work(run, turn):
    deadline = time.monotonic() + 60

    def wanted():
        assert time.monotonic() < deadline
        turn()
        return True

    batch.work(run.judge.endpoint_id, wanted=wanted)
    return queries.progress(run)


def work_until_it_holds_several(run, runner, then):
    def turn():
        if len(runner.held) > 1 and runner.made:
            return then()
        runner.exchange() if runner.made else runner.answer()

    return work(run, turn)


def test_nothing_is_dispatched_until_a_runner_connects(cast, run, monkeypatch):
    sent = []
    monkeypatch.setattr(tasks.call_endpoint, "apply_async", lambda ids, **_: sent.extend(ids))
    monkeypatch.setattr(tasks, "_sent_at", {})
    tasks.dispatch()
    assert (sent, offers.lacks_runner(run)) == ([], True)
    Played(cast, run)
    tasks.dispatch()
    assert (sent, offers.lacks_runner(run)) == ([run.judge.endpoint_id], False)


def test_two_runners_share_the_calls_and_no_text_is_left_behind(cast, run):
    one, two = Played(cast, run), Played(cast, run)
    assert work(run, lambda: (one.answer(wanted=1), two.answer(wanted=1))).finished
    assert one.made and two.made
    assert sorted(one.made + two.made) == sorted(f"text {n}" for n in range(20))
    assert not Offer.objects.exists()


def test_a_silent_runners_calls_go_to_another(cast, run):
    dead = Played(cast, run)
    left = work_until_it_holds_several(run, dead, dead.fall_silent)
    assert (left.state, left.failed_calls) == (Run.State.RUNNING, 0)
    other = Played(cast, run)
    assert work(run, other.answer).finished
    assert len(dead.made + other.made) == 20


def test_a_late_answer_is_kept_though_no_batch_is_running(cast, run):
    late = Played(cast, run)
    work_until_it_holds_several(run, late, late.fall_silent)
    late.answer()
    assert work(run, late.answer).finished
    assert len(late.made) == 20


def test_the_last_answers_of_a_runner_that_leaves_are_stored(cast, run):
    runner = Played(cast, run)

    def leave():
        runner.identity["leaving"] = True
        runner.answer(wanted=0)

    def turn():
        if "leaving" not in runner.identity:
            leave() if runner.made and runner.held else runner.answer()

    assert work(run, turn).calls_done == len(runner.made) > 1


def test_answers_outlive_a_batch_that_dies(cast, run):
    runner = Played(cast, run)

    def die():
        runner.answer(wanted=0)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        work_until_it_holds_several(run, runner, die)
    assert work(run, runner.answer).finished
    assert len(runner.made) == 20


def test_calls_in_a_lost_response_are_offered_again(cast, run):
    runner, lost = Played(cast, run), []

    def turn():
        runner.answer()
        if runner.held and len(lost) < 3:
            lost.append(runner.held.popitem())

    assert (work(run, turn).finished, len(lost), len(runner.made)) == (True, 3, 20)


def test_an_answer_that_is_sent_twice_counts_once(cast, run):
    runner = Played(cast, run)

    def turn():
        keys = list(runner.held)
        runner.answer()
        runner.exchange({key: {"returned": '"fail"'} for key in keys})

    assert work(run, turn).calls_paid == 20
    assert {judgement.value for judgement in queries.judgements(run).values()} == {"pass"}


def test_a_cap_on_calls_holds(cast, run):
    actions.resume_run(run, Caps(calls=7))
    runner = Played(cast, run)
    assert (work(run, runner.answer).pause_kind, len(runner.made)) == (Run.Pause.CAP, 7)


def test_pausing_withdraws_what_a_runner_has_not_begun(cast, run):
    runner = Played(cast, run)

    def pause():
        actions.pause_run(run)
        assert sorted(runner.exchange()["withdrawn"]) == sorted(runner.held)
        runner.held = {}

    work_until_it_holds_several(run, runner, pause)
    run.refresh_from_db()
    assert (len(runner.made), run.calls_done, run.held_calls) == (1, 1, 0)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"message": "The judge's code raised KeyError."}, "raised KeyError"),
        ({"returned": '"SECRET"'}, "not a verdict"),
        ({"returned": "{SECRET"}, "not JSON"),
    ],
)
def test_trouble_pauses_and_is_no_verdict(cast, run, answer, cause):
    runner = Played(cast, run)
    progress = work(run, lambda: runner.answer(answer))
    assert (progress.calls_done, cause in progress.pause_reason, "SECRET" in progress.pause_reason) == (0, True, False)


def test_another_projects_runner_can_neither_take_nor_answer_a_call(cast, run):
    ours = Played(cast, run)
    work_until_it_holds_several(run, ours, ours.fall_silent)
    offers.endpoint_for(cast.other_project.pk, run.judge.settings)
    Offer.objects.update(open=True)
    theirs = Played(type("Others", (), {"lead": cast.outsider, "project": cast.other_project}), run)
    assert theirs.exchange({key: {"returned": '"fail"'} for key in ours.held})["calls"] == {}
    assert not Offer.objects.exclude(answer="").exists()
