"""The yardstick under the released commit's rules. `benchmarks.yardstick` runs this with that commit on the path."""

import json
import sys

import numpy as np

from benchmarks import yardstick_world as world

if __name__ == "__main__":
    stats, runs, stratified = world.statistics("validation.stats"), int(sys.argv[1]), sys.argv[2] == "True"
    rng, apart = np.random.default_rng([0, stratified]), [[question] for question in world.QUESTIONS]
    print(json.dumps(world.summary([world.by_hand(stats, rng, stratified, apart) for _ in range(runs)])))
