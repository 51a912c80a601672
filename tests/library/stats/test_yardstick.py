"""Short runs of the simulations of stopping when clear."""

import numpy as np
import pytest

from benchmarks import yardstick, yardstick_bound, yardstick_tuning, yardstick_world
from blindcheck.stats.intervals import Draws


def test_the_yardsticks_truth_is_what_its_world_gives():
    gold, _, calls = yardstick_world.draw(np.random.default_rng(1), 200_000)
    measured = calls[1][0][gold[0]].mean(), 1 - calls[1][0][~gold[0]].mean()
    assert measured == pytest.approx(yardstick_world.truth(1, 0), abs=0.008)


@pytest.mark.parametrize("stratified", [False, True])
def test_the_plan_foretells_labelling_until_clear(stratified, monkeypatch):
    monkeypatch.setattr(yardstick_world, "PEOPLE_RIGHT", 1)  # The plan's guess is of the judge against gold.
    monkeypatch.setattr(yardstick, "Draws", lambda: Draws(count=500))
    option, rng = yardstick.planned(stratified), np.random.default_rng(1)
    rounds = (yardstick_world.Round(yardstick.STATS, rng, range(3), (2, 0) if stratified else None) for _ in range(80))
    outcomes = [yardstick.until_clear(each, 2, option.budget) for each in rounds]
    assert np.mean([each.items for each in outcomes]) == pytest.approx(option.items, rel=0.15)
    assert np.mean([each.result == "met" for each in outcomes]) == pytest.approx(option.chance_met, abs=0.1)


def test_a_judge_on_the_bound_is_seldom_met_over_every_check():
    met, _ = yardstick_bound.shares(*yardstick_bound.independent(0.5, "stratified"), runs=60, seed=1)
    assert met.mean() <= 0.1


def test_editing_the_luckiest_version_passes_no_more_often_than_fresh_samples():
    tuned = yardstick_tuning.passes(yardstick_tuning.edits_the_best(0.7), fresh=False, runs=10_000)
    assert tuned <= yardstick_tuning.passes(yardstick_tuning.rewrites, fresh=True, runs=10_000)
