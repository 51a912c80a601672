"""The policy at its real waits, on a made-up clock."""

from hypothesis import given
from hypothesis import strategies as st

from judging.policy import Health, Throttle, Tries
from judging.responses import Kind, Trouble


def test_the_window_halves_once_for_calls_in_flight_together_and_grows_back():
    throttle = Throttle(64, None)
    for _ in range(64):
        throttle.busy(2, sent_at=100, now=101)
    assert throttle.window == 32
    assert (throttle.allows(0, 102.9), throttle.allows(31, 103), throttle.allows(32, 103)) == (False, True, False)
    for _ in range(200):
        throttle.answered()
    assert throttle.window == 64


@given(st.integers(1, 3000), st.lists(st.floats(0.001, 2), min_size=1, max_size=5))
def test_no_minute_holds_more_calls_than_the_limit(per_minute, gaps):
    throttle, now, sent = Throttle(1000, per_minute), 1000.0, 0
    while now < 1060:
        while throttle.allows(0, now):
            throttle.sent(now)
            sent += 1
        now = max(now + gaps[sent % len(gaps)], throttle.not_before)
    assert 0 < sent <= per_minute + 2


@given(st.sampled_from([Kind.BUSY, Kind.BROKEN, Kind.TIMEOUT, Kind.UNREACHABLE]))
def test_an_outage_pauses_after_a_minute_or_two_and_blames_no_item(kind):
    health, tries, now = Health(ever_answered=True), Tries(), 1000
    while not health.failed(Trouble(kind, ""), tries, now - 0.5, now):
        now += 1
    assert (60 < now - 1000 < 125, tries.strikes) == (True, 0)


def test_rate_limits_never_make_an_item_stuck():
    health, tries = Health(ever_answered=True), Tries()
    for now in range(1000):
        assert not health.failed(Trouble(Kind.BUSY, "", rate_limit=True), tries, now, now)
        health.answered(probe=False)
    assert not tries.stuck
