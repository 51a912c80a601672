"""Short runs of the simulations. Each bound leaves about three standard errors of room for so few runs."""

from functools import partial

import pytest

from benchmarks import coverage, coverage_corrections, coverage_drift, coverage_looks, coverage_raters, coverage_savings
from benchmarks.coverage_world import World
from blindcheck.stats import drift
from blindcheck.stats.intervals import Draws


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    """A fifth of the usual draws. That only makes the limits noisier, which no bound here gains from."""
    for module in (coverage, coverage_corrections, coverage_looks, coverage_raters, coverage_savings):
        monkeypatch.setattr(module, "Draws", partial(Draws, count=Draws.count // 5))
    monkeypatch.setattr(drift, "DRAWS", drift.DRAWS // 5)


@pytest.mark.parametrize("world", [World(0.03, 0.7, 0.95), World(0.5, 0.85, 0.85)], ids=["rare", "even"])
@pytest.mark.parametrize("stratified", [False, True])
def test_headline_intervals_cover(world, stratified):
    covered = coverage.coverage(world, stratified, 250)[1][:2]
    assert covered.min() >= 0.9 and 0.925 <= covered.mean() <= 0.985


def test_the_simulation_shows_what_happens_without_weights():
    assert coverage.coverage(World(0.03, 0.7, 0.95), True, 40)[1][2, 1] < 0.8


def test_a_judge_on_the_bound_is_seldom_met():
    assert 0 < coverage_looks.wrongly_met(World(0.1, 0.8, 0.8), True, 150).mean() <= 0.065


def test_strata_halve_the_labels_for_a_good_judge():
    random, stratified = (coverage_savings.precision(World(0.1, 0.9, 0.95), kind, 100) for kind in (False, True))
    assert coverage_savings.saving(random, stratified) >= 2


def test_intervals_between_raters_cover_in_strata():
    assert min(coverage_raters.coverage(World(0.1, 0.9, 0.9), True, 60, population=100_000).values()) >= 0.86


@pytest.mark.parametrize("stratified", [False, True])
def test_corrected_rates_cover(stratified):
    covered = coverage_corrections.coverage(World(0.1, 0.85, 0.85), stratified, 200)
    assert min(covered["ppi"], covered["rogan_gladen"], covered.get("spot", 1)) >= 0.9


def test_items_chosen_for_their_old_verdicts_raise_no_false_alarm():
    assert coverage_drift.alarms(World(0.1, 0.9, 0.9), 1, True, coverage_drift.CHANGES["None"], 40) <= 0.05
