"""The readings that it takes to certify a judge's second version on three questions: `python -m benchmarks.yardstick`.

The rows add the savings one by one. The first runs the released commit's own code, from `git archive`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import yardstick_world as world
from benchmarks.coverage_world import percent, print_table
from blindcheck.stats import planner, sequential
from blindcheck.stats.criteria import Criteria
from blindcheck.stats.intervals import Draws

RELEASE = "75c3f17"
ROOT = Path(__file__).parent.parent
STATS = world.statistics("blindcheck.stats")
LATE_ITEMS = 2  # Labelled past the stop. The judge runs ahead and the queue stops at once, so a hand of two is lost.
LARGE_BUDGET = 2000  # About as far as three looks by hand go.


def released(runs, stratified):
    archive = subprocess.run(["git", "archive", RELEASE, "validation"], cwd=ROOT, capture_output=True, check=True)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        command = [sys.executable, "-P", "-m", "benchmarks.yardstick_released", str(runs), str(stratified)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([folder, str(ROOT)])}
        return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def planned(stratified):
    """The plan of a lead who guesses version 2's rates."""
    guesses = {str(question): world.guess(STATS, question) for question in world.QUESTIONS}
    criteria = Criteria(min_sensitivity=world.BOUND, min_specificity=world.BOUND)
    return planner.plan(guesses, world.DATASET, criteria=criteria).option(stratified, "when clear")


def until_clear(round, version, budget):
    """Labels until `sequential.next_step` says to stop, making each check as it falls due."""
    progress, covered = [sequential.Progress(0, 0)] * 3, [[True, True]] * 3
    due = [round.end(question, sequential.per_class(1)) for question in world.QUESTIONS]
    while True:
        items = min(budget, *(at for at, each in zip(due, progress, strict=True) if each.is_open))
        for question, before in enumerate(progress):
            passes = int(round.gold[question, :items].sum())
            now = before._replace(passes=passes, fails=items - passes)
            if sequential.is_due(now, last=items == budget):
                check = now.checks + 1
                draws = sequential.draws_at(check, Draws())
                result, covered[question] = round.decide(version, question, items, draws)
                now = now._replace(checks=check, result=result)
                due[question] = round.end(question, sequential.per_class(check + 1))
            progress[question] = now
        if not sequential.next_step(progress, items, budget).goes_on:
            result = sequential.whole(each.result for each in progress)
            return world.Outcome(result, items, [flag for each in covered for flag in each])


def by_itself(rng, stratified, budget, same_round=True, cut_by=1, sparing=False):
    """Readings, and version 2's outcome. On the same round, it needs new labels only beyond those of version 1."""
    total = world.pilot(rng, world.QUESTIONS)
    first = world.Round(STATS, rng, world.QUESTIONS, (cut_by, 0) if stratified else None, sparing)
    labelled = until_clear(first, 1, budget).items + LATE_ITEMS
    if same_round:
        outcome = until_clear(first, 2, budget)
        return total + first.readings(max(labelled, outcome.items + LATE_ITEMS)), outcome
    second = world.Round(STATS, rng, world.QUESTIONS, (2, 0) if stratified else None)
    outcome = until_clear(second, 2, budget)
    return total + first.readings(labelled) + second.readings(outcome.items + LATE_ITEMS), outcome


def steps(runs, stratified):
    """Each step's name and summary."""
    budget = planned(stratified).budget
    ways = {
        "One reading for all questions": lambda rng: world.by_hand(STATS, rng, stratified, [world.QUESTIONS]),
        f"Stop when clear, within the default {budget:,} items": lambda rng: by_itself(
            rng, stratified, budget, same_round=False
        ),
        "Version 2 on the same round": lambda rng: by_itself(rng, stratified, budget),
        f"The same, within {LARGE_BUDGET:,} items": lambda rng: by_itself(rng, stratified, LARGE_BUDGET),
    }
    # Tried here, and not in the product.
    ways["Tried: second readings only of fails"] = lambda rng: by_itself(rng, stratified, budget, sparing=True)
    if stratified:
        ways["Tried: strata cut by version 2"] = lambda rng: by_itself(rng, stratified, budget, cut_by=2)
    yield "Released", released(runs, stratified)
    for number, (name, way) in enumerate(ways.items(), 1):
        rng = np.random.default_rng([number, stratified])
        yield name, world.summary([way(rng) for _ in range(runs)])


def rows(runs):
    for stratified in (False, True):
        start = None
        for name, found in steps(runs, stratified):
            start = start or found["readings"]
            sample, readings = (
                "stratified" if stratified else "random",
                f"{found['readings']:,.0f} ± {found['error']:.0f}",
            )
            shares = [percent(found[share]) for share in ("clear", "met", "coverage")]
            yield sample, name, readings, f"{start / found['readings']:.2f}", *shares


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    header = ["Sample", "Step", "Readings", "Times fewer", "Clear", "Met", "Lowest coverage"]
    print_table(header, rows(parser.parse_args().runs))
