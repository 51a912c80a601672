"""What a validation will cost and how likely it is to answer, from guesses at the data and the judge, with advice."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from blindcheck.stats import options
from blindcheck.stats.criteria import OFFERED, Criteria
from blindcheck.stats.forecast import Guess as Guess
from blindcheck.stats.forecast import Runs
from blindcheck.stats.forecast import expected_sample as expected_sample
from blindcheck.stats.options import Costs as Costs
from blindcheck.stats.options import Option as Option
from blindcheck.stats.sampling import MIN_PER_CLASS

WORTHWHILE = 0.75
NOTABLE_CHANCE = 0.05
# A margin under this share of the first check's half-width is still inside the interval at the last check.
LEAST_MARGIN = 0.2
TOO_FEW = "The dataset probably holds too few items of one class for either sample. Add items first."

Sample = Literal["random", "stratified"]
Stop = Literal["when clear", "at each record"]


@dataclass(frozen=True)
class QuestionPlan:
    """What one question's guess implies."""

    name: str
    kappa: float
    rare_class: Literal["pass", "fail"]
    precision: float  # The share of the judge's calls of the rare class that are right.
    false_alarms: float  # The share of its fails that people would pass.
    hardest: str | None  # The criterion that takes the most labels to meet.
    unreachable: tuple[str, ...]  # Criteria that the guessed judge misses, or clears too narrowly ever to show it.
    agreeing: Criteria  # The same, but that kappa asks for no more than the bounds on the two rates imply.


@dataclass(frozen=True)
class Plan:
    """`random` and `stratified` stop at the first record. `recommended` is for the `stop` that was given.

    `kappa` is what the first question's guess implies. `unplanned` names the criteria that the chances leave out.
    """

    kappa: float
    random: Option
    stratified: Option
    recommended: Sample
    reason: str
    unplanned: tuple[str, ...]
    random_until_clear: Option
    stratified_until_clear: Option
    recommended_stop: Stop
    stratified_by: str
    hardest_question: str
    questions: tuple[QuestionPlan, ...]

    def option(self, stratified: bool, stop: Stop) -> Option:
        if stop == "when clear":
            return self.stratified_until_clear if stratified else self.random_until_clear
        return self.stratified if stratified else self.random


def plan(
    guess: Guess | Mapping[str, Guess],
    dataset_size: int,
    *,
    criteria: Criteria | Mapping[str, Criteria] | None = None,
    min_per_class: int = MIN_PER_CLASS,
    size: int | None = None,
    costs: Costs | None = None,
    stop: Stop = "at each record",
    budget: int | None = None,
) -> Plan:
    """Guesses and criteria are one for all, or by question. `size` is a fixed sample size on top of the minimum."""
    guesses = guess if isinstance(guess, Mapping) else {"main": guess}
    if dataset_size < 1 or min_per_class < 1 or not guesses:
        raise ValueError("A plan needs a question, a dataset with items, and at least one label per class.")
    names, cut_by = list(guesses), rarest(guesses)
    bounds = [criteria[name] if isinstance(criteria, Mapping) else criteria or Criteria() for name in names]
    setting = options.Setting(
        list(guesses.values()), bounds, names.index(cut_by), dataset_size, min_per_class, size or 0, costs or Costs()
    )
    random, stratified = (options.one_record(setting, kind) for kind in (False, True))
    going_on = [options.until_clear(setting, kind, budget) for kind in (False, True)]
    advice = _until_clear_advice(*going_on) if stop == "when clear" else _one_record_advice(setting, random, stratified)

    runs = setting.runs(stratified=False, until_clear=True)
    questions = tuple(map(_question, names, setting.guesses, bounds, runs))
    slowest = np.argmax([np.minimum(options.ends(each)[0], 1e12).mean() for each in runs])
    unplanned = [
        name
        for each, known in zip(bounds, setting.guesses, strict=True)
        for name, _, _ in each.bounds()
        if name not in known.figures
    ]
    return Plan(
        questions[0].kappa,
        random,
        stratified,
        *advice,
        unplanned=tuple(dict.fromkeys(unplanned)),
        random_until_clear=going_on[0],
        stratified_until_clear=going_on[1],
        recommended_stop="when clear" if any(each.any_set for each in bounds) else "at each record",
        stratified_by=cut_by,
        hardest_question=names[slowest],
        questions=questions,
    )


def rarest(guesses: Mapping[str, Guess]) -> str:
    """The question whose calls cut the strata: the first of those whose rare class is rarest."""
    return min(guesses, key=lambda name: round(min(guesses[name].prevalence, 1 - guesses[name].prevalence), 9))


def agreeing(criteria: Criteria, prevalence: float) -> Criteria:
    """Kappa falls as a class gets rare. This lowers its bound to about that of a judge on both rates' bounds."""
    rates = criteria.min_sensitivity or OFFERED.min_sensitivity, criteria.min_specificity or OFFERED.min_specificity
    if criteria.min_kappa is None or rates[0] is None or rates[1] is None:
        return criteria
    implied = round(Guess(prevalence, rates[0], rates[1]).figures["kappa"], 2)  # Or 0.599 would cost a whole step.
    return replace(criteria, min_kappa=min(criteria.min_kappa, max(math.floor(20 * implied + 1e-9) / 20, 0.0)))


def _question(name: str, guess: Guess, criteria: Criteria, runs: Runs) -> QuestionPlan:
    figures, (tp, fp, fn, tn) = guess.figures, guess.table().tolist()
    margins = {
        figure: (figures[figure] - bound) * (1 if side == "min" else -1) / float(runs.halfwidths[figure][0].mean())
        for figure, side, bound in criteria.bounds()
        if figure in figures
    }
    passes_are_rare = guess.prevalence < 0.5
    return QuestionPlan(
        name=name,
        kappa=figures["kappa"],
        rare_class="pass" if passes_are_rare else "fail",
        precision=tp / (tp + fp) if passes_are_rare else tn / (tn + fn),
        false_alarms=fn / (tn + fn),
        hardest=min(margins, key=margins.__getitem__, default=None),
        unreachable=tuple(figure for figure, margin in margins.items() if margin < LEAST_MARGIN),
        agreeing=agreeing(criteria, guess.prevalence),
    )


def _until_clear_advice(random: Option, stratified: Option) -> tuple[Sample, str]:
    """A random sample is simpler and need not wait for the judge, so a stratified one must save a quarter."""
    if random.chance_enough < 0.5:
        return "random", TOO_FEW
    lead, saving = (stratified.chance_clear or 0) - (random.chance_clear or 0), 1 - stratified.items / random.items
    if saving >= 1 - WORTHWHILE and lead > -NOTABLE_CHANCE:
        calls = ", and more calls" * (stratified.calls > random.calls)
        return "stratified", f"A stratified sample takes about {saving:.0%} fewer readings{calls}."
    if lead <= -NOTABLE_CHANCE:
        return "random", "A random sample has the better chance of a clear answer."
    if lead >= NOTABLE_CHANCE and (random.chance_clear or 0) < options.PROMISED_CHANCE <= (
        stratified.chance_clear or 0
    ):
        return "stratified", "A stratified sample has the better chance of a clear answer."
    saved = f"only about {saving:.0%} of the readings" if saving > 0.03 else "no readings"
    return "random", (
        f"A stratified sample would save {saved}. A random one is simpler, and labelling need not wait for the judge."
    )


def _one_record_advice(setting: options.Setting, random: Option, stratified: Option) -> tuple[Sample, str]:
    advice = _recommend(random, stratified)
    lead = (stratified.chance_clear or 0) - (random.chance_clear or 0)
    if advice[0] == "random" and random.chance_enough >= 0.5 and lead >= NOTABLE_CHANCE:
        doubled = replace(setting, size=min(2 * random.items, setting.dataset_size))
        return _catching_up(random, options.one_record(doubled, stratified=False), stratified)
    return advice


def _recommend(random: Option, stratified: Option) -> tuple[Sample, str]:
    """A random sample is simpler and need not wait for the judge, so a stratified one must save a quarter."""
    if random.chance_enough < 0.5:
        return "random", TOO_FEW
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
