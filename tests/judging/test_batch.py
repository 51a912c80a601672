"""The run loop against a real endpoint on loopback."""

import json
import random
import time

import pytest

from accounts.leases import Lease
from blindcheck.errors import BadInput
from judging import actions, batch, policy, queries
from judging.caps import Caps, Usage
from judging.models import Call, Endpoint, Run, RunItem
from tests.endpoint import DROP, Raw, completion, error, message, says, serve
from tests.judging.runs import config, endpoint_at, items, longer, start, values, with_database, work

pytestmark = [with_database, pytest.mark.usefixtures("quick")]


def about(body, text):
    return text in body["messages"][-1]["content"]


def distinct(requests):
    return len({json.dumps(request) for request in requests})


def test_every_item_is_asked_once_in_each_order_and_counted():
    with serve(longer) as server:
        run = start(endpoint_at(server), 30)
        progress = work(run)
    assert values(run) == ["new"] * 30
    assert server.calls == distinct(server.requests) == 60
    assert (progress.items_done, progress.calls_done, progress.calls_paid, progress.finished) == (30, 60, 60, True)
    costs = [judgement.cost for judgement in queries.judgements(run).values()]
    assert progress.tokens_in == sum(cost["tokens_in"] for cost in costs) > 0
    assert progress.usd == pytest.approx((progress.tokens_in * 0.15 + progress.tokens_out * 0.6) / 1e6)
    assert Run.objects.get().held_calls == Run.objects.get().held_tokens == 0


def test_a_judge_that_always_says_a_is_inconsistent_on_every_item():
    with serve(lambda body: says("A")) as server:
        work(run := start(endpoint_at(server), 5))
    assert [(j.outcome, j.value, j.consistent) for j in queries.judgements(run).values()] == [
        ("unresolved", None, False)
    ] * 5


def test_items_are_judged_in_the_order_given_and_more_can_follow():
    with serve(longer) as server:
        run = start(endpoint_at(server, concurrency=1), items(3)[::-1])
        work(run)
        assert actions.add_items(run=run, items=items(5)) == 2
        work(run)
    assert list(queries.judgements(run)) == ["i2", "i1", "i0", "i3", "i4"]
    assert all(about(body, f"Question {n}?") for body, n in zip(server.requests[::2], [2, 1, 0, 3, 4], strict=True))


def test_each_draw_is_its_own_request_and_gives_confidence():
    def respond(body):
        return says("tie") if body["seed"] == 7 else longer(body)

    with serve(respond) as server:
        work(run := start(endpoint_at(server), 1, config(draws=4, temperature=1, seed=7)))
    assert sorted(body["seed"] for body in server.requests) == [7, 7, 8, 8, 9, 9, 10, 10]
    assert not any("n" in body for body in server.requests)
    assert queries.judgements(run)["i0"].confidence == 0.75


@pytest.mark.parametrize(
    "outage",
    [
        error(429, "Rate limit reached", {"retry-after-ms": "20"}),
        error(429, "Rate limit reached"),
        error(500),
        error(503),
        Raw(502, "<html>Bad gateway</html>"),
        Raw(200, "<html>Sign in to the network</html>"),
        DROP,
    ],
)
def test_an_outage_in_mid_run_loses_nothing_and_is_no_verdict(outage):
    with serve(lambda body: outage if 10 < server.calls <= 22 else longer(body)) as server:
        progress = work(run := start(endpoint_at(server, concurrency=8), 20))
    assert values(run) == ["new"] * 20
    assert (progress.state, progress.failed_calls) == ("running", 0)
    answered = [body for body in server.requests[:10] + server.requests[22:] if not about(body, "spider")]
    assert len(answered) == distinct(answered) == 40


def test_a_flaky_endpoint_sets_no_item_aside():
    chance = random.Random(1)
    with serve(lambda body: error(500) if chance.random() < 0.1 else longer(body)) as server:
        work(run := start(endpoint_at(server), 60))
    assert values(run) == ["new"] * 60


@pytest.mark.parametrize(
    ("trouble", "kind", "advice", "most_calls"),
    [
        (error(401, "Incorrect API key provided"), "key", "Correct the endpoint's key", 1),
        (error(429, "You exceeded your current quota", type="insufficient_quota"), "money", "Add credit", 1),
        (error(400, "Unsupported value: 'temperature'"), "rejected", "'temperature'", 2),
        (error(404, "The model does not exist"), "rejected", "the model's name", 2),
        (error(429, "Try tomorrow", {"retry-after": "86400"}), "outage", "Try tomorrow", 1),
        (error(500), "outage", "The endpoint is failing", 20),
    ],
)
def test_lasting_trouble_pauses_the_run_at_once_and_resuming_finishes_it(
    trouble, kind, advice, most_calls, monkeypatch
):
    monkeypatch.setattr(policy, "PATIENCE", 0.3)
    with serve(lambda body: trouble) as server:
        progress = work(run := start(endpoint_at(server), 20, config(temperature=0)))
        assert (progress.state, progress.pause_kind, progress.calls_done) == ("paused", kind, 0)
        assert advice in progress.pause_reason
        assert server.calls <= most_calls
        server.respond = longer
        Endpoint.objects.update(not_before=0)
        actions.resume_run(run)
        work(run)
    assert values(run) == ["new"] * 20
    assert all(body["temperature"] == 0 for body in server.requests)  # A rejected setting is never dropped.


def test_an_account_that_runs_empty_keeps_what_was_judged():
    empty = error(429, "Out of credit", code="credit_balance_exhausted")
    with serve(lambda body: longer(body) if server.calls <= 15 else empty) as server:
        progress = work(run := start(endpoint_at(server, concurrency=4), 20))
        assert (progress.pause_kind, progress.calls_done, progress.failed_calls) == ("money", 15, 0)
        server.respond, server.calls = longer, 0
        actions.resume_run(run)
        work(run)
    assert (server.calls, values(run)) == (25, ["new"] * 20)


def test_a_dead_endpoint_pauses_the_run():
    with serve(longer) as server:
        run = start(endpoint_at(server), 3)
    progress = work(run)
    assert (progress.pause_kind, progress.calls_done) == ("outage", 0)
    assert "cannot be reached" in progress.pause_reason


@pytest.mark.parametrize("poison", [error(500), error(503), error(400, "Bad input"), DROP, Raw(200, delay=5)])
@pytest.mark.parametrize("item", [0, 7])
def test_an_item_that_breaks_the_endpoint_is_set_aside_while_the_rest_finish(poison, item):
    with serve(lambda body: poison if about(body, f"Question {item}?") else longer(body)) as server:
        timeout = 0.3 if getattr(poison, "delay", 0) else 30
        progress = work(run := start(endpoint_at(server, timeout=timeout), 8))
    assert (progress.pause_kind, progress.stuck_items, progress.items_done) == ("stuck", 1, 7)
    assert (progress.failed_calls, list(queries.stuck_items(run))) == (0, [f"i{item}"])
    assert values(run) == ["new"] * 7


def test_stuck_items_hold_up_no_others_and_can_be_failed_or_retried():
    with serve(lambda body: error(400, "Bad input") if about(body, "Question 1?") else longer(body)) as server:
        work(run := start(endpoint_at(server), 3))
        actions.add_items(run=run, items=items(4))
        assert work(run).items_done == 3
        actions.retry_stuck(run)
        assert work(run).pause_kind == "stuck"

        actions.fail_stuck(run)
        progress, failed = queries.progress(run), queries.judgements(run)["i1"]
        assert (progress.state, progress.items_done, progress.failed_calls) == ("running", 4, 2)
        assert (failed.outcome, failed.verdicts[0].failure) == ("failed", "stuck")
        assert "Bad input" in failed.verdicts[0].error

        server.respond = longer
        actions.retry_failed(run)
        assert queries.progress(run).items_done == 3
        progress = work(run)
    assert (progress.items_done, progress.failed_calls, values(run)) == (4, 0, ["new"] * 4)


@pytest.mark.parametrize("caps", [Caps(calls=25), Caps(tokens=30_000), Caps(usd=0.006)])
def test_a_cap_pauses_the_run_just_short_of_it(caps):
    with serve(lambda body: completion(longer(body), model="gpt-4o-mini", usage=(1000, 200))) as server:
        progress = work(run := start(endpoint_at(server, concurrency=64), 40, caps=caps))
        used = {"calls": server.calls, "tokens": server.calls * 1200, "usd": server.calls * 0.00027}
        ((name, cap),) = ((name, cap) for name, cap in vars(caps).items() if cap)
        assert 0.9 * cap < used[name] <= cap
        assert (progress.pause_kind, progress.calls_done) == ("cap", server.calls)
        actions.resume_run(run)
        assert work(run).calls_done == progress.calls_done
        actions.resume_run(run, Caps())
        work(run)
    assert (server.calls, values(run)) == (80, ["new"] * 40)


@pytest.mark.parametrize(
    ("caps", "at_once"), [(Caps(tokens=20_000), 1), (Caps(tokens=150_000), 5), (Caps(usd=0.1), 5)], ids=str
)
def test_replies_that_run_away_pass_a_cap_by_one_reply_at_most_and_fail_nothing(caps, at_once):
    def respond(body):
        return completion(longer(body), model="gpt-4o-mini", usage=(100, 20 if server.calls <= 2 else 32_000))

    with serve(respond, delay=0.05) as server:
        progress = work(start(endpoint_at(server, concurrency=32), 40, caps=caps))
    assert (progress.pause_kind, progress.calls_done, progress.failed_calls) == ("cap", server.calls, 0)
    assert not caps.broken_by(Usage(0, progress.tokens - 32_000, progress.usd - 32_000 * 0.6e-6))
    assert min(2, at_once) <= server.most_in_flight <= at_once
    assert not any("max_tokens" in body for body in server.requests)


@pytest.mark.parametrize(("provider", "settings"), [("anthropic", {}), ("compatible", {"max_tokens": 4096})])
def test_with_a_limit_on_replies_a_cap_is_exact_and_slows_nothing(provider, settings):
    def respond(body):
        wrap = message if provider == "anthropic" else completion
        return wrap(longer(body), usage=(100, 20 if server.calls == 1 else body["max_tokens"]))

    with serve(respond, delay=0.05) as server:
        endpoint = endpoint_at(server, provider=provider, concurrency=4)
        progress = work(start(endpoint, 40, config(**settings), caps=Caps(tokens=20_000)))
    assert (progress.pause_kind, progress.tokens <= 20_000, server.most_in_flight > 1) == ("cap", True, True)


def test_calls_that_time_out_count_against_a_cap():
    with serve(longer, delay=5) as server:
        progress = work(start(endpoint_at(server, timeout=0.05), 1, caps=Caps(calls=3)))
    assert (progress.pause_kind, server.calls <= 3) == ("cap", True)


def test_a_cap_of_exactly_the_calls_needed_does_not_pause():
    with serve(longer) as server:
        progress = work(start(endpoint_at(server), 5, caps=Caps(calls=10)))
    assert (progress.state, progress.finished) == ("running", True)


def test_a_token_cap_holds_when_the_endpoint_states_no_usage():
    with serve(lambda body: completion(longer(body), usage=None)) as server:
        progress = work(start(endpoint_at(server), 40, caps=Caps(tokens=5000)))
    assert (progress.pause_kind, progress.usd) == ("cap", None)
    assert 0 < sum(len(json.dumps(body["messages"])) / 4 for body in server.requests) < 5000


def test_a_money_cap_is_refused_when_the_price_is_unknown():
    with serve(longer) as server, pytest.raises(BadInput, match="price of 'my-model' is unknown"):
        start(endpoint_at(server), 1, config(model="my-model"), caps=Caps(usd=1))


def test_runs_on_one_endpoint_share_its_limit_and_a_large_one_starves_no_other():
    with serve(longer, delay=0.02) as server:
        endpoint = endpoint_at(server, concurrency=4)
        large, small = start(endpoint, 500), start(endpoint, items(10, start=1000), project_id=2)
        work(small, wanted=lambda: not queries.progress(small).finished)
    assert server.most_in_flight <= 4
    assert queries.progress(small).finished
    assert 0 < queries.progress(large).calls_done < 60


def test_the_limit_per_minute_spaces_calls_and_outlives_a_batch():
    with serve(longer) as server:
        began = time.time()
        work(start(endpoint := endpoint_at(server, per_minute=3000), 10))
    endpoint.refresh_from_db()
    assert endpoint.not_before >= began + 19 * 0.02
    assert time.time() >= began + 18 * 0.02


def test_the_same_request_is_paid_for_once_within_a_project():
    with serve(longer, delay=0.01) as server:
        endpoint = endpoint_at(server)
        first = start(endpoint, [*items(3), ("copy", items(1)[0][1])])
        second = start(endpoint, 3, config(positive="new"))
        work(first)
        assert server.calls == 6
        third = start(endpoint_at(server), 4)
        assert work(third).calls_paid == 2
        assert (values(first), values(second), values(third)) == (["new"] * 4, ["new"] * 3, ["new"] * 4)

        for other in ({"project_id": 2}, {"fresh": True}, {"judge": config(rubric="Which is kinder?")}):
            assert work(start(endpoint, 3, **other)).calls_paid == 6
    with serve(longer) as elsewhere:
        assert work(start(endpoint_at(elsewhere), 3)).calls_paid == 6


def test_finding_a_reply_to_reuse_reads_one_row_however_often_its_item_repeats():
    with serve(longer) as server:
        work(run := start(endpoint_at(server), [(str(n), items(1)[0][1]) for n in range(50)]))
    assert (values(run), server.calls, Call.objects.exclude(request_hash="").count()) == (["new"] * 50, 2, 2)


def test_a_reused_reply_is_mapped_back_by_the_run_that_reuses_it():
    with serve(longer) as server:
        work(start(endpoint := endpoint_at(server), 1))
        texts = items(1)[0][1]
        work(run := start(endpoint, [("swapped", texts | {"old": texts["new"], "new": texts["old"]})]))
    assert (server.calls, values(run)) == (2, ["old"])


def test_deleting_a_run_removes_its_text_and_replies_and_no_other_runs():
    with serve(longer) as server:
        work(first := start(endpoint := endpoint_at(server), 3))
        work(second := start(endpoint, 3))
        actions.delete_runs([first])
        assert values(second) == ["new"] * 3
        actions.delete_runs([second])
        assert not (Call.objects.exists() or RunItem.objects.exists() or Run.objects.exists())
        assert work(start(endpoint, 3)).calls_paid == 6


@pytest.mark.parametrize("action", [actions.pause_run, actions.cancel_run, lambda run: actions.delete_runs([run])])
def test_a_run_can_be_stopped_with_calls_in_flight(action):
    with serve(longer, delay=0.03) as server:
        run = start(endpoint_at(server, concurrency=4), 200)
        batch.work(run.judge.endpoint_id, wanted=lambda: server.calls < 6 or action(run) or True)
    assert 6 <= server.calls < 40
    assert not Call.objects.filter(state=Call.State.LEASED).exists()
    assert Call.objects.filter(state=Call.State.DONE).count() == (server.calls if Run.objects.exists() else 0)


def test_another_served_model_pauses_the_run_and_its_reply_is_not_kept():
    with serve(lambda body: completion(longer(body), model="v1" if server.calls <= 4 else "v2")) as server:
        endpoint = endpoint_at(server, concurrency=1)
        progress = work(run := start(endpoint, 5, served_models=["v1"]))
        assert (progress.pause_kind, progress.calls_done, server.calls) == ("model", 4, 5)
        assert "'v2'" in progress.pause_reason
        work(start(endpoint, 5))  # Stores replies from v2, which the first run must not reuse.
        actions.resume_run(run)
        assert work(run).calls_done == 4


def test_a_slow_database_leaves_time_for_the_calls(monkeypatch):
    monkeypatch.setattr(batch, "LOOK_SECONDS", 0.1)
    looks = []

    def slow():
        looks.append(time.sleep(batch.LOOK_SECONDS))
        return True

    with serve(longer) as server:
        work(run := start(endpoint_at(server, concurrency=1), 5), wanted=slow)
    assert (values(run), len(looks) < 20) == (["new"] * 5, True)


def test_a_second_batch_leaves_a_held_endpoint_alone():
    with serve(longer) as server:
        run = start(endpoint := endpoint_at(server), 3)
        assert Lease.take(Endpoint.objects.all(), endpoint.pk)
        assert not batch.work(endpoint.pk)
        assert server.calls == 0
        run.calls.update(state=Call.State.LEASED)
        Endpoint.objects.update(held_until=time.time() - 1)  # That worker died.
        work(run)
    assert (server.calls, values(run)) == (6, ["new"] * 3)


def test_a_batch_that_lost_its_lease_writes_nothing_more():
    done_then = []

    def take_over():
        if server.calls > 4 and not done_then:
            Endpoint.objects.update(holder="another worker")
            done_then.append(queries.progress(run).calls_done)
        return True

    with serve(longer, delay=0.03) as server:
        progress = work(run := start(endpoint_at(server, concurrency=4), 50), wanted=take_over)
    assert [progress.calls_done] == done_then
    assert Endpoint.objects.get().holder == "another worker"


def test_a_judge_stored_under_another_prompt_layout_is_not_asked(monkeypatch):
    with serve(longer) as server:
        run = start(endpoint_at(server), 1)
        monkeypatch.setattr("blindcheck.judges.judge.VERSIONS", {"layout": 2, "reader": 1, "combine": 1})
        assert (work(run).pause_kind, server.calls) == ("version", 0)
