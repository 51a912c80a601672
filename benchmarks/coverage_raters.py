"""How often the 95% intervals on people and scales hold the truth. About two minutes:
`python -m benchmarks.coverage_raters`.
"""

import numpy as np

from benchmarks.coverage_world import EASE, World, covers, percent, print_table
from blindcheck.stats import paired, raters
from blindcheck.stats.intervals import Draws
from blindcheck.stats.rates import rate
from blindcheck.stats.sampling import NO_CALL

RUNS = 1500
POPULATION = 2_000_000
GRADES = 5


def figures(world, rng, items, design, draws):
    """Two annotators who are right 95% of the time, who also grade on a scale, and a second judge."""
    people = World(world.prevalence, 0.95, 0.95)
    first, second = people.judge_again(rng, items), people.judge_again(rng, items)
    quality = 2 + (2 * items.gold - 1) * (1 + EASE[items.ease] / 2)
    grades = np.clip(np.round(quality[:, None] + rng.normal(0, 0.5, (len(quality), 2))), 0, GRADES - 1).astype(int)
    other = world.judge_again(rng, items)
    return {
        "Kappa, two people": raters.pair_kappa(first, second, design, draws).kappa,
        "Kappa, judge and person": raters.pair_kappa(items.judge, first, design, draws).kappa,
        "Fleiss' kappa": raters.fleiss(raters.tally(np.column_stack([first, second, items.judge])), design, draws),
        "Human ceiling": paired.human_ceiling(items.judge, first, second, design, draws).difference,
        "Two judges compared": paired.compare_judges(items.gold, items.judge, other, design, draws).difference,
        "Swap inconsistency": rate(items.call == NO_CALL, None, design, draws),
        "Kappa, five grades": raters.pair_kappa(*grades.T, design, draws).kappa,
        "Quadratic kappa": raters.scale_agreement(*grades.T, GRADES, design, draws).kappa_quadratic,
        "Ordinal alpha": raters.alpha(raters.tally(grades), "ordinal", design, draws),
    }


def coverage(world, stratified, runs, population=POPULATION):
    """The truth is each figure's value on a very large random sample."""
    rng = world.generator()
    truth = figures(world, rng, world.draw(rng, population), None, Draws(count=1))
    samples = [figures(world, rng, *world.run(rng, stratified).look(), Draws(seed=seed)) for seed in range(runs)]
    return {name: np.mean([covers(each[name], truth[name].estimate) for each in samples]) for name in truth}


if __name__ == "__main__":
    cases = [(prevalence, kind) for prevalence in (0.1, 0.5) for kind in ("random", "stratified")]
    columns = [coverage(World(prevalence, 0.9, 0.9), kind == "stratified", RUNS) for prevalence, kind in cases]
    header = ["Figure", *(f"{prevalence:.0%}, {kind}" for prevalence, kind in cases)]
    print_table(header, ((name, *(percent(column[name]) for column in columns)) for name in columns[0]))
