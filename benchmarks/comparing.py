"""How often a comparison's interval holds the truth, and how often it names a wrong winner.

About five minutes: `python -m benchmarks.comparing [RUNS]`. With BLINDCHECK_TEST_DATA, it also replays nq301.
"""

import csv
import itertools
import os
import sys
from pathlib import Path

import numpy as np

from benchmarks.comparing_world import EQUAL, UNEQUAL
from benchmarks.coverage_world import covers, percent, print_table
from blindcheck.stats import comparison

RUNS = 2000
PAIRS = 2000
BUDGET = 800
LABELS = (30, 100, 500)


def once(world, labels, runs):
    """With a fixed number of labels: the share of intervals that hold the truth, and of answers that are "better"."""
    rng, found = np.random.default_rng(1), []
    for _ in range(runs):
        pairs = world.draw(rng, PAIRS)
        result = comparison.difference(*pairs.differences(world.order(rng, PAIRS, labels)), pairs.cluster)
        found.append((covers(result.corrected, world.truth), result.answer == "better"))
    return np.mean(found, axis=0)


def stopping(world, runs, budget=BUDGET):
    """Stopping when it is clear: coverage, the shares of "better" and of "worse", and the median of labelled pairs."""
    rng, found, labelled = np.random.default_rng(1), [], []
    for _ in range(runs):
        pairs, order = world.draw(rng, PAIRS), world.order(rng, PAIRS, budget)
        result = comparison.checked(*pairs.differences(order), order, pairs.cluster, budget=budget).difference
        found.append((covers(result.corrected, world.truth), result.answer == "better", result.answer == "worse"))
        labelled.append(result.labelled)
    return *np.mean(found, axis=0), np.median(labelled)


def nq301(folder, judge="gpt-4"):
    """For each system, by question: whether people passed its answer, and whether the judge did."""

    def rows(name):
        with (folder / "nq301" / name).open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    gold = {row["item_id"]: row["label"] == "pass" for row in rows("gold.csv")}
    passed = {row["item_id"] for row in rows("verdicts.csv") if (row["judge"], row["verdict"]) == (judge, "pass")}
    systems = {}
    for row in rows("systems.csv"):
        systems.setdefault(row["system"], {})[row["question_id"]] = gold[row["item_id"]], row["item_id"] in passed
    return systems


def differences(baseline, other):
    """The people's and the judge's, on the questions that both systems answered."""
    return np.array([np.subtract(other[id], baseline[id], dtype=float) for id in baseline if id in other]).T


def replayed(systems, runs, labels=100):
    """For each pair of systems: coverage of the people's difference, and the half-width with a judge and without."""
    rng, found = np.random.default_rng(1), []
    for baseline, other in itertools.combinations(systems.values(), 2):
        people, judge = differences(baseline, other)
        each = []
        for _ in range(runs):
            known = np.where(rng.permutation(len(people)) < labels, people, np.nan)
            with_judge, alone = (comparison.difference(calls, known).corrected for calls in (judge, 0 * judge))
            each.append((covers(with_judge, people.mean()), with_judge.halfwidth, alone.halfwidth))
        found.append(np.mean(each, axis=0))
    return np.array(found)


def row(world, runs):
    *shares, labelled = stopping(world, runs)
    return world.name, *(percent(*once(world, labels, runs)) for labels in LABELS), percent(*shares), f"{labelled:.0f}"


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else RUNS
    header = ["Systems and judge", *(f"{labels} labels: covered / better" for labels in LABELS)]
    header += ["Stopping: covered / better / worse", "Median labels"]
    print_table(header, (row(world, runs) for world in (*EQUAL, *UNEQUAL)))
    if folder := os.environ.get("BLINDCHECK_TEST_DATA"):
        found = replayed(nq301(Path(folder)), runs // 10)
        covered, with_judge, alone = found.mean(axis=0)
        print(
            f"nq301, {len(found)} pairs of systems, 100 pairs labelled: {percent(covered)}% covered, and "
            f"{percent(found[:, 0].min())}% for the worst. ±{percent(with_judge)} points, against ±{percent(alone)} "
            "from the labels alone."
        )
