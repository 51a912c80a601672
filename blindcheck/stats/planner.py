"""What a validation will cost and how likely it is to answer, from a guess at the data and the judge.

Each design is simulated on its table's cells. Strata are taken to be the judge's two calls; strata that also use its
confidence do somewhat better than planned.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from blindcheck.stats.binary import kappa_of
from blindcheck.stats.criteria import Criteria, look_level
from blindcheck.stats.intervals import Floats, ratio, score_interval
from blindcheck.stats.sampling import MIN_PER_CLASS, items_for, pool_size

RUNS, DRAWS = 600, 200
WORTHWHILE = 0.75
NOTABLE_CHANCE = 0.05

Sample = Literal["random", "stratified"]


@dataclass(frozen=True)
class Guess:
    """`swap` is the judge's swap inconsistency, if there is a guess at it."""

    prevalence: float
    sensitivity: float
    specificity: float
    swap: float | None = None

    def __post_init__(self) -> None:
        if not 0.0001 <= self.prevalence <= 0.9999:
            raise ValueError("The share of positive items must lie between 0.01% and 99.99%.")
        if not (0 < self.sensitivity <= 1 and 0 < self.specificity <= 1 and 0 <= (self.swap or 0) <= 1):
            raise ValueError("The judge's rates must be above 0% and at most 100%.")

    def table(self) -> Floats:
        p, sensitivity, specificity = self.prevalence, self.sensitivity, self.specificity
        return np.array([p * sensitivity, (1 - p) * (1 - specificity), p * (1 - sensitivity), (1 - p) * specificity])


@dataclass(frozen=True)
class Costs:
    """Per item. The first judge would cut the strata; `other_` is for the rest. A price of None is unknown."""

    labels_per_item: float = 1
    seconds_per_label: float = 30
    calls_per_item: int = 2
    usd_per_item: float | None = None
    other_calls_per_item: int = 0
    other_usd_per_item: float | None = 0
    judged_anyway: int = 0  # Items that every judge is asked about, whatever the sample.


@dataclass(frozen=True)
class Option:
    """One design. The chances are for the first look, and are None when no criterion could be planned for.

    `pool` is the number of items that the first judge is asked about. `chance_enough` is the chance that the dataset
    holds enough of both classes. The other chances allow for it, while the half-widths assume that it does.
    """

    items: int
    pool: int
    labels: int
    hours: float
    calls: int
    usd: float | None
    kappa_halfwidth: float
    sensitivity_halfwidth: float
    specificity_halfwidth: float
    chance_enough: float
    chance_met: float | None
    chance_not_met: float | None
    chance_clear: float | None


@dataclass(frozen=True)
class Plan:
    """`kappa` is what the guess implies. `unplanned` names the criteria that the chances leave out."""

    kappa: float
    random: Option
    stratified: Option
    recommended: Sample
    reason: str
    unplanned: tuple[str, ...]


def plan(
    guess: Guess,
    dataset_size: int,
    *,
    criteria: Criteria | None = None,
    min_per_class: int = MIN_PER_CLASS,
    size: int | None = None,
    costs: Costs | None = None,
) -> Plan:
    """`size` is a fixed sample size on top of the minimum per class."""
    if dataset_size < 1 or min_per_class < 1:
        raise ValueError("A plan needs a dataset with items, and a minimum of at least one label per class.")
    criteria, costs = criteria or Criteria(), costs or Costs()

    def option(sample: Sample, at_least: int) -> Option:
        return _option(sample, guess, dataset_size, criteria, min_per_class, at_least, costs)

    random, stratified = option("random", size or 0), option("stratified", size or 0)
    advice = _recommend(random, stratified)
    lead = (stratified.chance_clear or 0) - (random.chance_clear or 0)
    if advice[0] == "random" and random.chance_enough >= 0.5 and lead >= NOTABLE_CHANCE:
        advice = _catching_up(random, option("random", min(2 * random.items, dataset_size)), stratified)
    planned = {"kappa", "sensitivity", "specificity"} | (set() if guess.swap is None else {"swap"})
    unplanned = tuple(name for name, _, _ in criteria.bounds() if name not in planned)
    return Plan(float(kappa_of(guess.table())), random, stratified, *advice, unplanned)


def expected_sample(
    guess: Guess, dataset_size: int, min_per_class: int = MIN_PER_CLASS, size: int | None = None
) -> tuple[int, int]:
    """A stratified sample's expected size, and its pool's. The pool should hold each class's minimum twice over."""
    served = _served(guess.table(), math.inf, 0)
    items = max(items_for(min_per_class, min_per_class, served[0] + served[2]), size or 0)
    ample = items_for(2 * min_per_class, 2 * min_per_class, guess.prevalence)
    pool = max(pool_size(items, dataset_size), min(ample, dataset_size))
    # Where a stratum runs out, the rest of the rare class comes more slowly.
    sizes = np.unique(np.geomspace(min(items, pool), pool, 200).round())
    for items in sizes.astype(int).tolist():
        served = _served(guess.table(), pool, items) * items
        if min(served[0] + served[2], served[1] + served[3]) >= min_per_class - 1e-6:
            break
    return items, pool


def _served(table: Floats, pool: float, items: int) -> Floats:
    """The table of the first `items` served from a stratified pool, as shares."""
    calls = np.maximum(table.reshape(2, 2).sum(axis=1), 1e-12)
    positive = math.sqrt(calls[0]) / np.sqrt(calls).sum()
    if items:
        positive = min(max(positive, 1 - calls[1] * pool / items), calls[0] * pool / items)
    return table * (np.array([positive, 1 - positive]) / calls).repeat(2)


def _option(
    sample: Sample, guess: Guess, dataset_size: int, criteria: Criteria, minimum: int, size: int, costs: Costs
) -> Option:
    rng, table = np.random.default_rng(1), guess.table()
    served, available = table, dataset_size
    if sample == "stratified":
        expected, available = expected_sample(guess, dataset_size, minimum, size)
        served = _served(table, available, expected)
    counts = _stopped_tables(rng, served, minimum, size)
    items = min(round(float(counts.sum(axis=0).mean())), available)
    pool = available if sample == "stratified" else items

    intervals = _intervals(rng, counts, rng.binomial(pool, min(table[:2].sum(), 1), RUNS), pool, sample)
    if guess.swap is not None:
        n = counts.sum(axis=0)
        intervals["swap"] = np.array(score_interval(rng.binomial(n, guess.swap), n, look_level(1)))
    met, not_met, bounds = np.ones(RUNS, dtype=bool), np.zeros(RUNS, dtype=bool), 0
    for name, side, bound in criteria.bounds():
        if name in intervals:
            lower, upper = intervals[name]
            met &= lower >= bound if side == "min" else upper <= bound
            not_met |= upper < bound if side == "min" else lower > bound
            bounds += 1

    positives = rng.binomial(available, guess.prevalence, 4 * RUNS)
    enough = float((np.minimum(positives, available - positives) >= minimum).mean()) if available >= size else 0.0
    halfwidth = {name: float((upper - lower).mean() / 2) for name, (lower, upper) in intervals.items()}
    labels = math.ceil(items * costs.labels_per_item)
    first, rest = max(pool, costs.judged_anyway), max(items, costs.judged_anyway)
    usd = None
    if costs.usd_per_item is not None and costs.other_usd_per_item is not None:
        usd = first * costs.usd_per_item + rest * costs.other_usd_per_item
    return Option(
        items=items,
        pool=pool,
        labels=labels,
        hours=labels * costs.seconds_per_label / 3600,
        calls=first * costs.calls_per_item + rest * costs.other_calls_per_item,
        usd=usd,
        kappa_halfwidth=halfwidth["kappa"],
        sensitivity_halfwidth=halfwidth["sensitivity"],
        specificity_halfwidth=halfwidth["specificity"],
        chance_enough=enough,
        chance_met=enough * float(met.mean()) if bounds else None,
        chance_not_met=enough * float(not_met.mean()) if bounds else None,
        chance_clear=enough * float((met | not_met).mean()) if bounds else None,
    )


def _stopped_tables(rng: np.random.Generator, served: Floats, minimum: int, size: int) -> np.ndarray:
    """The cells (4 × RUNS) of runs that stop as `stop_at` does."""
    share = served[0] + served[2]
    negatives = rng.negative_binomial(minimum, share, RUNS)
    lacking = np.maximum(minimum - negatives, 0)
    positives = minimum + np.where(lacking, rng.negative_binomial(np.maximum(lacking, 1), 1 - share), 0)
    negatives += lacking
    further = np.maximum(size - positives - negatives, 0)
    more_positives = rng.binomial(further, share)
    positives, negatives = positives + more_positives, negatives + further - more_positives
    tp = rng.binomial(positives, served[0] / share)
    fp = rng.binomial(negatives, served[1] / (served[1] + served[3]))
    return np.array([tp, fp, positives - tp, negatives - fp])


def _intervals(
    rng: np.random.Generator, counts: np.ndarray, called: np.ndarray, pool: int, sample: Sample
) -> dict[str, Floats]:
    """Each figure's lower and upper limits in every run. `called` is the number of positive calls in each pool."""
    conf = look_level(1)
    cells = rng.standard_gamma(counts[..., None] + 0.5, (4, RUNS, DRAWS))

    def limits(values: Floats) -> Floats:
        return np.quantile(np.sort(values), [(1 - conf) / 2, (1 + conf) / 2], axis=1, method="weibull")

    if sample == "random":
        tp, fp, fn, tn = counts
        rates = np.array(score_interval(tp, tp + fn, conf)), np.array(score_interval(tn, tn + fp, conf))
    else:
        share = rng.beta(called[:, None] + 0.5, pool - called[:, None] + 0.5, (RUNS, DRAWS))
        cells[:2] *= share / cells[:2].sum(axis=0)
        cells[2:] *= (1 - share) / cells[2:].sum(axis=0)
        rates = limits(ratio(cells[0], cells[0] + cells[2])), limits(ratio(cells[3], cells[3] + cells[1]))
    return {"kappa": limits(kappa_of(cells)), "sensitivity": rates[0], "specificity": rates[1]}


def _recommend(random: Option, stratified: Option) -> tuple[Sample, str]:
    """A random sample is simpler and need not wait for the judge, so a stratified one must save a quarter."""
    if random.chance_enough < 0.5:
        return "random", "The dataset probably holds too few items of one class for either sample. Add items first."
    aim, cost = "the same precision on kappa", (stratified.kappa_halfwidth / random.kappa_halfwidth) ** 2
    if (
        random.chance_clear is not None
        and stratified.chance_clear is not None
        and random.chance_clear >= NOTABLE_CHANCE
    ):
        # A ratio of two small chances overstates a saving, so it only ever counts against strata.
        per_answer = random.chance_clear / max(stratified.chance_clear, 1e-9)
        aim, cost = ("a clear answer", per_answer) if per_answer > cost else (aim, cost)
    cost *= stratified.items / random.items
    if cost <= WORTHWHILE:
        calls = ", and more calls" * (stratified.calls > random.calls)
        return "stratified", f"For {aim}, a stratified sample takes about {1 - cost:.0%} fewer labels{calls}."
    sooner = stratified.items < 0.95 * random.items and cost > stratified.items / random.items
    saving = f"save only about {1 - cost:.0%} of the labels" if cost < 0.97 else "save no labels"
    return "random", (
        f"A stratified sample {'stops sooner, but tells you less: it ' * sooner}would {saving} for {aim}. A random one "
        "is simpler, and labelling need not wait for the judge."
    )


def _catching_up(random: Option, doubled: Option, stratified: Option) -> tuple[Sample, str]:
    """Strata can answer more often with no fewer labels, since the judge's calls on the pool are evidence too."""
    now, later, wanted = (option.chance_clear or 0 for option in (random, doubled, stratified))
    if later < wanted:
        return "stratified", f"Its chance of a clear answer beats that of a random sample of {doubled.items:,} items."
    cost = "it takes more calls, and labelling must wait for them" if stratified.calls else "it uses up its whole pool"
    items = random.items + (doubled.items - random.items) * (wanted - now) / (later - now)
    return "random", (
        "A stratified sample has the better chance at this size, because the judge's calls on its pool are evidence "
        f"too. But {cost}. A random sample "
        f"has the same chance with about {min(math.ceil(items / 10) * 10, doubled.items):,} items in all."
    )
