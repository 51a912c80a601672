"""What one design costs and how likely it is to answer, over all of its questions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from blindcheck.stats import sequential
from blindcheck.stats.criteria import Criteria
from blindcheck.stats.forecast import RUNS, Guess, Runs, Strata, expected_sample, simulate
from blindcheck.stats.intervals import Floats
from blindcheck.stats.sampling import items_for

# A budget is only a limit, so the default aims above the chance that it promises. That leaves room for a hopeful guess.
PROMISED_CHANCE, AIMED_CHANCE = 0.8, 0.9
LEAST_BUDGET, BUDGET_STEP = 100, 50
FALLBACK_TIMES = (
    4  # Where no budget gives the promised chance, the default is this many times the first record's items.
)


@dataclass(frozen=True)
class Costs:
    """Per item. The first judge would cut the strata; `other_` is for the rest. A price of None is unknown."""

    labels_per_item: float = 1
    seconds_per_label: float = 30  # For one reading, with all its questions.
    calls_per_item: int = 2
    usd_per_item: float | None = None
    other_calls_per_item: int = 0
    other_usd_per_item: float | None = 0
    judged_anyway: int = 0  # Items that every judge is asked about, whatever the sample.
    people_right: float = 0.97  # How often a person's answer is the true one. It sets the number of tie-breaks.

    def readings_per_item(self, questions: int) -> float:
        """An even number of people can split, and a split on any question has the whole item read once more."""
        half = self.labels_per_item / 2
        if not half.is_integer():
            return self.labels_per_item
        split = math.comb(int(2 * half), int(half)) * (self.people_right * (1 - self.people_right)) ** half
        return self.labels_per_item + 1 - (1 - split) ** questions


@dataclass(frozen=True)
class Option:
    """One design, with what it is expected to take. The chances are None when no criterion could be planned for.

    `pool` is the number of items that the first judge is asked about. `readings` are the labels and the tie-breaks.
    `chance_enough` is the chance that the dataset holds enough of both classes for every question. The half-widths are
    those of the question where they are widest. The last four are given only where labelling goes on until it is clear.
    """

    items: int
    pool: int
    labels: int
    readings: int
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
    budget: int | None = None
    most_readings: int | None = None
    most_hours: float | None = None
    budget_reason: str | None = None


@dataclass(frozen=True)
class Setting:
    """All that the designs of one plan share. `rarest` is the place of the question whose calls would cut strata."""

    guesses: Sequence[Guess]
    criteria: Sequence[Criteria]
    rarest: int
    dataset_size: int
    min_per_class: int
    size: int
    costs: Costs

    @property
    def has_criteria(self) -> bool:
        pairs = zip(self.guesses, self.criteria, strict=True)
        return any(name in guess.figures for guess, criteria in pairs for name, _, _ in criteria.bounds())

    def expected(self, stratified: bool) -> tuple[int, int]:
        """The items of the first record, as far as the rarest question decides them, and the pool of any strata."""
        guess, least = self.guesses[self.rarest], self.min_per_class
        if stratified:
            return expected_sample(guess, self.dataset_size, least, self.size)
        return items_for(least, least, guess.prevalence), 0

    def runs(self, stratified: bool, *, until_clear: bool) -> list[Runs]:
        """Each question's. For one record, the others are measured on all the items that the rarest one needs."""
        items, pool = self.expected(stratified)
        found = []
        for place, (guess, criteria) in enumerate(zip(self.guesses, self.criteria, strict=True)):
            own = place == self.rarest
            strata = Strata(self.guesses[self.rarest], pool, own) if stratified else None
            checks = self._checks_within_reach(guess) if until_clear else 1
            counts = tuple(sequential.per_class(check, self.min_per_class) for check in range(1, checks + 1))
            size = self.size if own or until_clear else max(self.size, min(items, self.dataset_size))
            found.append(simulate(guess, criteria, strata, counts, size, place + 1))
        return found

    def _checks_within_reach(self, guess: Guess) -> int:
        rare = 1.5 * self.dataset_size * min(guess.prevalence, 1 - guess.prevalence)
        checks = range(2, sequential.MOST_CHECKS + 1)
        return 1 + sum(sequential.per_class(check, self.min_per_class) <= rare for check in checks)


def one_record(setting: Setting, stratified: bool) -> Option:
    runs = setting.runs(stratified, until_clear=False)
    return _option(setting, stratified, runs, setting.dataset_size)


def until_clear(setting: Setting, stratified: bool, budget: int | None) -> Option:
    """With no budget, the default one."""
    runs = setting.runs(stratified, until_clear=True)
    default, reason = _default_budget(setting, runs)
    budget = budget or default
    most = min(budget, setting.dataset_size)
    readings = math.ceil(most * setting.costs.readings_per_item(len(runs)))
    return replace(
        _option(setting, stratified, runs, most, until_clear=True),
        budget=budget,
        most_readings=readings,
        most_hours=readings * setting.costs.seconds_per_label / 3600,
        budget_reason=reason,
    )


def ends(runs: Runs) -> tuple[Floats, Floats]:
    """The items at which each run is met, and at which it is not met. The one that never happens is infinite."""
    first = (runs.met | runs.not_met).argmax(axis=0), np.arange(RUNS)
    return np.where(runs.met[first], runs.items[first], np.inf), np.where(
        runs.not_met[first], runs.items[first], np.inf
    )


def _whole(runs: Sequence[Runs]) -> tuple[Floats, Floats]:
    """As `ends`: the whole is met with its last question, and not met with its first."""
    met, not_met = np.array([ends(each) for each in runs]).swapaxes(0, 1)
    return met.max(axis=0), not_met.min(axis=0)


def _default_budget(setting: Setting, runs: Sequence[Runs]) -> tuple[int, str]:
    clear_at, size = np.sort(np.minimum(*_whole(runs))), setting.dataset_size

    def rounded(items: float) -> int:
        return max(min(math.ceil(items / BUDGET_STEP) * BUDGET_STEP, size), LEAST_BUDGET)

    promised, aimed = (float(clear_at[round(chance * RUNS)]) for chance in (PROMISED_CHANCE, AIMED_CHANCE))
    if promised <= size:
        budget = rounded(aimed if aimed <= size else min(size, 2 * promised))
        aim = "a clear answer" if setting.has_criteria else "enough labels for a record"
        chance = min(float(np.mean(clear_at <= budget)), 0.99)
        return budget, f"Within {budget:,} items, the chance of {aim} is about {chance:.0%} if your guesses are right."
    first_record = max(float(each.items[0].mean()) for each in runs)
    if _chance_enough(setting, runs, size) < PROMISED_CHANCE:
        why = "the dataset probably holds too few items of one class. Add items"
    elif max(len(each.items) for each in runs) < sequential.MOST_CHECKS or math.isfinite(promised):
        why = f"the judge that you guess is too near a criterion for the dataset's {size:,} items to settle it"
    else:
        why = "the judge that you guess is so near a criterion that no practical number of labels would settle it"
    reason = f"No budget gives an {PROMISED_CHANCE:.0%} chance of a clear answer: {why}."
    return rounded(FALLBACK_TIMES * first_record), reason


def _chance_enough(setting: Setting, runs: Sequence[Runs], most: int) -> float:
    return float(np.mean(np.max([each.items[0] for each in runs], axis=0) <= most))


def _option(setting: Setting, stratified: bool, runs: Sequence[Runs], most: int, until_clear: bool = False) -> Option:
    met_at, not_met_at = _whole(runs)
    if until_clear:
        # A question that cannot reach its floor holds up no other.
        settled = [np.where(each.items[0] <= most, np.minimum(*ends(each)), 0) for each in runs]
        stops = np.minimum(np.max(settled, axis=0), not_met_at)
        stops = np.where(stops > 0, stops, most)
    else:
        stops = np.max([each.items[0] for each in runs], axis=0)
    items = round(float(np.minimum(stops, most).mean()))
    pool = items
    if stratified:
        one_pool = setting.expected(stratified)[1]
        pool = min(one_pool * math.ceil(items / one_pool), setting.dataset_size)

    halfwidths = np.max([_final_halfwidths(each, most) for each in runs], axis=0).tolist()
    met, not_met = float(np.mean(met_at <= most)), float(np.mean(not_met_at <= most))
    costs, planned = setting.costs, setting.has_criteria
    readings = math.ceil(items * costs.readings_per_item(len(runs)))
    first, rest = max(pool, costs.judged_anyway), max(items, costs.judged_anyway)
    usd = None
    if costs.usd_per_item is not None and costs.other_usd_per_item is not None:
        usd = first * costs.usd_per_item + rest * costs.other_usd_per_item
    return Option(
        items=items,
        pool=pool,
        labels=math.ceil(items * costs.labels_per_item),
        readings=readings,
        hours=readings * costs.seconds_per_label / 3600,
        calls=first * costs.calls_per_item + rest * costs.other_calls_per_item,
        usd=usd,
        kappa_halfwidth=halfwidths[0],
        sensitivity_halfwidth=halfwidths[1],
        specificity_halfwidth=halfwidths[2],
        chance_enough=_chance_enough(setting, runs, setting.dataset_size),
        chance_met=met if planned else None,
        chance_not_met=not_met if planned else None,
        chance_clear=met + not_met if planned else None,
    )


def _final_halfwidths(runs: Runs, most: int) -> list[float]:
    last = np.maximum((runs.items <= np.minimum(np.minimum(*ends(runs)), most)).sum(axis=0) - 1, 0), np.arange(RUNS)
    return [float(runs.halfwidths[name][last].mean()) for name in ("kappa", "sensitivity", "specificity")]
