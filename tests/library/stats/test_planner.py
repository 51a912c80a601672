import json
import re
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from benchmarks.coverage_world import World
from blindcheck.stats.binary import Posterior
from blindcheck.stats.criteria import OFFERED, Criteria, decide
from blindcheck.stats.intervals import Draws
from blindcheck.stats.planner import Costs, Guess, plan


@pytest.mark.parametrize("sample", ["random", "stratified"])
def test_the_plan_foretells_what_the_product_does(sample):
    world, criteria = World(0.1, 0.85, 0.97), Criteria(min_kappa=0.65, min_sensitivity=0.7)
    rng, runs = world.generator(), []
    for seed in range(300):
        items, design = world.run(rng, sample == "stratified", confidence=False).look()
        table = Posterior(items.gold, items.judge, design, Draws(500, seed))
        result = decide(criteria, n=table.n, kappa=table.kappa(), sensitivity=table.sensitivity()).result
        runs.append((table.n, table.kappa().halfwidth, table.sensitivity().halfwidth, result == "met"))
    *sizes, met = np.mean(runs, axis=0)
    option = getattr(plan(world.guess, 10**6, criteria=criteria), sample)
    assert [option.items, option.kappa_halfwidth, option.sensitivity_halfwidth] == approx(sizes, rel=0.1)
    assert option.chance_met == approx(met, abs=0.09)


def test_strata_are_recommended_for_a_rare_class_only():
    assert plan(Guess(0.03, 0.7, 0.95), 10**5).recommended == "stratified"
    assert plan(Guess(0.5, 0.9, 0.9), 10**5).recommended == "random"
    assert plan(Guess(0.5, 0.9, 0.9), 250, criteria=Criteria(0.6, 0.8, 0.8)).recommended == "random"


def test_where_strata_answer_more_often_the_advice_says_what_a_random_sample_needs():
    guess = Guess(0.5, 0.9, 0.9)
    result = plan(guess, 10**5, criteria=OFFERED)
    assert result.recommended == "random" and result.stratified.chance_clear > result.random.chance_clear + 0.15
    size = int(re.search(r"about (\d+) items", result.reason)[1])
    larger = plan(guess, 10**5, criteria=OFFERED, size=size).random
    assert larger.chance_clear == approx(result.stratified.chance_clear, abs=0.07)


def test_costs_follow_the_items_and_the_pool():
    costs = Costs(2, 36, calls_per_item=10, usd_per_item=0.01, other_calls_per_item=2, other_usd_per_item=0.1)
    result = plan(Guess(0.2, 0.9, 0.9), 4000, size=1000, costs=costs)
    assert (result.random.labels, result.random.readings, result.random.calls) == (2000, 2059, 12_000)
    assert result.random.hours == approx(20.59)
    assert (result.stratified.pool, result.stratified.calls, result.stratified.usd) == (4000, 42_000, approx(140))
    assert plan(Guess(0.2, 0.9, 0.9), 4000).random.usd is None
    whole = plan(Guess(0.2, 0.9, 0.9), 9000, costs=replace(costs, judged_anyway=9000))
    assert {(option.calls, round(option.usd)) for option in (whole.random, whole.stratified)} == {(108_000, 990)}


def test_a_dataset_that_is_too_small_is_called_so():
    result = plan(Guess(0.01, 0.99, 0.99), 1000, criteria=OFFERED)
    assert result.random.chance_clear == result.stratified.chance_clear == 0
    assert "too few" in result.reason and result.unplanned == ("swap",)


@settings(max_examples=20)
@given(st.floats(0.0001, 0.9999), st.floats(0.01, 1), st.floats(0.01, 1), st.integers(1, 10**6))
def test_any_guess_gives_a_plan_within_the_dataset(prevalence, sensitivity, specificity, dataset):
    result = plan(Guess(prevalence, sensitivity, specificity, 0.05), dataset, criteria=OFFERED)
    json.dumps(asdict(result), allow_nan=False)
    assert result.stratified.items <= result.stratified.pool <= dataset


RATES = Criteria(min_sensitivity=0.8, min_specificity=0.8)
THREE = {"safe": Guess(0.7, 0.92, 0.92), "faithful": Guess(0.9, 0.92, 0.92), "tone": Guess(0.8, 0.92, 0.92)}


@pytest.mark.parametrize("guess", [Guess(0.5, 0.9, 0.9), THREE])
def test_the_default_budget_gives_a_clear_answer_four_times_in_five(guess):
    result = plan(guess, 10**5, criteria=RATES)
    for option in (result.random_until_clear, result.stratified_until_clear):
        assert option.chance_clear >= 0.8 and option.items < option.budget
        assert option.readings < option.most_readings
    assert result.random.chance_clear < 0.8


@pytest.mark.parametrize(
    ("guess", "dataset", "why"),
    [
        (Guess(0.9, 0.9, 0.9), 10**6, "no practical number"),
        (Guess(0.5, 0.83, 0.83), 600, "dataset's 600 items"),
        (Guess(0.99, 0.99, 0.99), 1000, "too few items"),
    ],
)
def test_the_plan_says_why_no_budget_is_enough(guess, dataset, why):
    option = plan(guess, dataset, criteria=OFFERED).random_until_clear
    assert why in option.budget_reason and option.chance_clear < 0.8 and option.budget <= dataset


def test_a_smaller_budget_is_kept_and_lowers_the_chance():
    usual, small = (plan(THREE, 10**5, criteria=RATES, budget=each).random_until_clear for each in (None, 550))
    assert small.items <= small.budget == 550 and small.chance_clear < usual.chance_clear - 0.2


def test_the_rarest_question_cuts_the_strata_and_is_the_hardest():
    result = plan(THREE, 10**5, criteria=RATES)
    assert result.stratified_by == result.hardest_question == "faithful"
    assert result.questions[1].hardest == "specificity"


def test_a_rare_class_gives_false_alarms_and_puts_kappa_out_of_reach():
    (question,) = plan(Guess(0.9, 0.9, 0.9), 10**5, criteria=OFFERED).questions
    assert (question.rare_class, question.precision, question.false_alarms) == ("fail", approx(0.5), approx(0.5))
    assert (question.hardest, question.unreachable) == ("kappa", ("kappa",))
    assert question.agreeing == replace(OFFERED, min_kappa=0.35)
    assert plan(Guess(0.9, 0.9, 0.9), 10**5, criteria=question.agreeing).random_until_clear.chance_met >= 0.8


@pytest.mark.parametrize("prevalence", [0.45, 0.5, 0.52])
def test_the_offered_criteria_agree_when_the_classes_are_about_even(prevalence):
    assert plan(Guess(prevalence, 0.9, 0.9), 10**5, criteria=OFFERED).questions[0].agreeing == OFFERED
