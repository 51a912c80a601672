"""Times one tool's kappa interval. It runs in that tool's environment, and imports nothing of the other's."""

import json
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

DRAWS = 2000
RUNS = 200
Interval = Callable[[list[str], list[str], list[str]], tuple[float | None, float | None]]


def ours() -> Interval:
    from blindcheck.stats.binary import kappa
    from blindcheck.stats.intervals import Draws

    def interval(human: list[str], judge: list[str], grades: list[str]) -> tuple[float | None, float | None]:
        gold, calls = (np.array(column, dtype=object) == grades[0] for column in (human, judge))
        figure = kappa(gold, calls, draws=Draws(DRAWS))
        return figure.lower, figure.upper

    return interval


def judgegate() -> Interval:
    from judgegate.stats.bootstrap import kappa_interval
    from judgegate.stats.kappa import confusion_matrix

    def interval(human: list[str], judge: list[str], grades: list[str]) -> tuple[float | None, float | None]:
        found = kappa_interval(confusion_matrix(human, judge, grades), resamples=DRAWS, seed=1)
        return found.low, found.high

    return interval


def main() -> None:
    interval = {"blindcheck": ours, "judgegate": judgegate}[sys.argv[1]]()
    given, seconds = json.load(sys.stdin), []
    for _ in range(RUNS):
        began = time.perf_counter()
        bounds = interval(*given)
        seconds.append(time.perf_counter() - began)
    print(json.dumps([statistics.median(seconds), *bounds]))


if __name__ == "__main__":
    main()
