"""Times one tool's comparison on simulated sets, and counts its coverage. It runs in that tool's environment."""

import json
import statistics
import sys
import time

import numpy as np

from benchmarks.comparing_world import World

LABELS = 500
SETS = 1000  # Of each world. The seed is fixed, so every tool gets the same ones.
WORLDS = {
    "usual": World("10 points better, and a judge that favours it", 0.15, 0.05, favour=0.2, size=5),
    "rare": World("Few pairs differ, and a good judge", 0.02, 0.005, errors=0.003, size=5),
}


def ours():
    from blindcheck.stats.comparison import difference

    def interval(judge, gold, labelled, cluster):
        people = np.full(len(cluster), np.nan)
        people[labelled] = gold[1] - gold[0]
        figure = difference(judge[1] - judge[0], people, cluster).corrected
        return figure.lower, figure.upper

    return interval


def truescore():
    from truescore.compare import ppi_compare

    def interval(judge, gold, labelled, cluster):
        found = ppi_compare(judge[1], judge[0], gold[1], gold[0], labelled, clusters=cluster)
        return found.low, found.high

    return interval


def main() -> None:
    interval, count = {"blindcheck": ours, "truescore": truescore}[sys.argv[1]](), int(sys.argv[2])
    figures, seconds = {}, []
    for name, world in WORLDS.items():
        rng, limits = np.random.default_rng(1), []
        for _ in range(SETS):
            # Whole clusters are labelled, since truescore refuses one that is labelled in part.
            pairs, labelled = world.draw(rng, count), np.sort(world.order(rng, count, LABELS))
            gold, began = pairs.gold[:, labelled], time.process_time()
            limits.append(interval(pairs.judge, gold, labelled, pairs.cluster))
            seconds.append(time.process_time() - began)
        lower, upper = np.transpose(limits)
        figures[f"coverage, {name}"] = 100 * np.mean((lower <= world.truth) & (world.truth <= upper))
        figures[f"width, {name}"] = 100 * np.mean(upper - lower)
    print(json.dumps(figures | {"compare": 1000 * statistics.median(seconds)}))


if __name__ == "__main__":
    main()
