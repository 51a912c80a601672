"""One positive class against the rest: the headline figures, and the context that kappa needs."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats.design import Design, fixed_by_stratum, resample_cells, unequal
from blindcheck.stats.intervals import (
    DEFAULT,
    NO_ITEMS,
    ONE_CLASS,
    Codes,
    Draws,
    Figure,
    Floats,
    drawn,
    ratio,
    undefined,
    wilson,
)
from blindcheck.stats.means import Means

# A table is four cells in this order: both positive, the judge alone, the people alone, neither.
TP, FP, FN, TN = range(4)
NO_POSITIVES, NO_NEGATIVES = "no gold label is positive", "no gold label is negative"
# Strata cut by another judge leave this one's errors few and heavy. With plain tails, a judge on a criterion's bound
# met it 5.3% of the time in simulation, so the tails are cut to this share.
OTHER_JUDGE_TAILS = 0.75
FLAGS = {
    "extreme_prevalence": "One class is so rare that a few items move kappa a long way.",
    "kappa_paradox": "Agreement is high but kappa is low: most of that agreement could have come by chance.",
}


@dataclass(frozen=True)
class Table:
    tp: float
    fp: float
    fn: float
    tn: float


@dataclass(frozen=True)
class Headline:
    n: int
    n_pos: int
    n_neg: int
    kappa: Figure
    kappa_bootstrap: Figure
    sensitivity: Figure
    specificity: Figure
    sens_halfwidth: float | None


@dataclass(frozen=True)
class Agreement:
    """`counts` are labelled items, and `shares` the weighted table. `flags` are keys of FLAGS."""

    counts: Table
    shares: Table | None
    observed: Figure
    kappa_se: Figure
    pabak: Figure
    ac1: Figure
    prevalence: Figure
    prevalence_index: Figure
    bias_index: Figure
    positive_agreement: Figure
    negative_agreement: Figure
    ppv: Figure
    npv: Figure
    flags: tuple[str, ...]


def kappa_of(table: Floats) -> Floats:
    """Cohen's (1960) kappa of a table, or of many along the further axes. NaN where it is undefined."""
    tp, fp, fn, tn = table
    return ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))


def _cells(gold: ArrayLike, judge: ArrayLike) -> Codes:
    return (3 - np.asarray(gold, dtype=bool) - 2 * np.asarray(judge, dtype=bool)).astype(np.intp)


class Posterior:
    """A sample's table: its counts, its weighted shares, and draws of the shares from Dirichlet(counts + ½)."""

    def __init__(self, gold: ArrayLike, judge: ArrayLike, design: Design | None, draws: Draws) -> None:
        self.cell = _cells(gold, judge)
        self.counts = np.bincount(self.cell, minlength=4)
        self.n, self.weighted = len(self.cell), unequal(design) is not None
        possible = None
        if design and self.weighted:
            calls = design.tally(self.cell // 2, 2) > 0
            if fixed_by_stratum(calls):
                # The judge that cut the strata has one call in each, so only the people's label is open there.
                possible = calls.repeat(2, axis=1)
            else:
                draws = replace(draws, conf=1 - OTHER_JUDGE_TAILS * (1 - draws.conf))
        self.means = Means(self.cell, np.eye(4), np.full(4, 0.5), design, draws, possible)
        self.shares = self.means.estimate

    def kappa(self) -> Figure:
        return self.means.figure(kappa_of, self.n, why=ONE_CLASS if self.n else NO_ITEMS)

    def rate(self, hits: list[int], misses: list[int], why: str) -> Figure:
        """The share of some cells among those and some others."""
        cells, conf = hits + misses, self.means.draws.conf
        x, n = int(self.counts[hits].sum()), int(self.counts[cells].sum())
        if n == 0:
            return undefined(why, x=0)

        def share(table: Floats) -> Floats:
            return ratio(table[hits].sum(axis=0), table[cells].sum(axis=0))

        if self.weighted:
            return self.means.figure(share, n, x=x, uses=cells)
        return wilson(x, n, conf, self.means.effect(share, cells).at(conf))

    def sensitivity(self) -> Figure:
        return self.rate([TP], [FN], NO_POSITIVES)

    def specificity(self) -> Figure:
        return self.rate([TN], [FP], NO_NEGATIVES)


def own_draws(gold: ArrayLike, judge: ArrayLike, draws: Draws) -> Draws:
    """The same draws, from a seed that also depends on the table's counts.

    One stream errs the same way on every like table. With seed 1 for all, a stratified judge on its bound for
    sensitivity met it 5.2% of the time in simulation, against 3.8% with a stream for each.
    """
    counts = np.bincount(_cells(gold, judge), minlength=4).tolist()
    return replace(draws, seed=int(np.random.SeedSequence([draws.seed, *counts]).generate_state(1)[0]))


def kappa(gold: ArrayLike, judge: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT) -> Figure:
    """Cohen's kappa with the headline interval."""
    return Posterior(gold, judge, design, draws).kappa()


def headline(gold: ArrayLike, judge: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT) -> Headline:
    """`gold` and `judge` are true where positive. An item that the judge did not answer is not positive."""
    table = Posterior(gold, judge, design, draws)
    figure, sensitivity, specificity = table.kappa(), table.sensitivity(), table.specificity()
    bootstrap = figure
    if figure.estimate is not None:
        values = kappa_of(resample_cells(table.cell, 4, design, draws))
        if (stretch := _clustered_error_ratio(table)) > 1:
            values = np.clip(figure.estimate + (values - figure.estimate) * stretch, -1, 1)
        bootstrap = drawn(figure.estimate, values, table.n, draws.conf)
    return Headline(
        table.n, sensitivity.n, specificity.n, figure, bootstrap, sensitivity, specificity, sensitivity.halfwidth
    )


def agreement(gold: ArrayLike, judge: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT) -> Agreement:
    """PABAK and the two indices follow Byrt, Bishop and Carlin (1993), and AC1 follows Gwet (2008)."""
    table = Posterior(gold, judge, design, draws)
    estimates = _context(table.shares)
    reasons = {"positive_agreement": "no label or verdict is positive", "negative_agreement": "none is negative"}
    context = {
        name: table.means.figure(partial(_context_figure, name), table.n, why=reasons.get(name, NO_ITEMS))
        for name in estimates
    }
    observed = table.rate([TP, TN], [FP, FN], NO_ITEMS)
    # Rounded, so that a table exactly on a flag's bound is not decided by floating-point error.
    index, agreed, chance_corrected = np.round(
        [estimates["prevalence_index"], table.shares[TP] + table.shares[TN], kappa_of(table.shares)], 12
    )
    raised = {"extreme_prevalence": abs(index) > 0.8, "kappa_paradox": agreed >= 0.8 and chance_corrected <= 0.4}
    return Agreement(
        counts=Table(*table.counts.tolist()),
        shares=Table(*table.shares.tolist()) if table.n else None,
        observed=observed,
        kappa_se=_kappa_se(table),
        pabak=_doubled(observed),
        prevalence=table.rate([TP, FN], [FP, TN], NO_ITEMS),
        ppv=table.rate([TP], [FP], "the judge called no item positive"),
        npv=table.rate([TN], [FN], "the judge called every item positive"),
        flags=tuple(name for name in FLAGS if raised[name]),
        **context,
    )


def _context(table: Floats) -> dict[str, Floats]:
    tp, fp, fn, tn = table
    positive = tp + (fp + fn) / 2
    chance = 2 * positive * (1 - positive)
    return {
        "ac1": (tp + tn - chance) / (1 - chance),
        "prevalence_index": tp - tn,
        "bias_index": fp - fn,
        "positive_agreement": ratio(2 * tp, 2 * tp + fp + fn),
        "negative_agreement": ratio(2 * tn, 2 * tn + fp + fn),
    }


def _context_figure(name: str, table: Floats) -> Floats:
    return _context(table)[name]


def _clustered_error_ratio(table: Posterior) -> float:
    """How many times larger the clusters make kappa's standard error."""
    return math.sqrt(max(table.means.effect(kappa_of).measured, 1))


def _doubled(observed: Figure) -> Figure:
    if observed.estimate is None or observed.lower is None or observed.upper is None:
        return undefined(NO_ITEMS)
    return Figure(2 * observed.estimate - 1, 2 * observed.lower - 1, 2 * observed.upper - 1, observed.n)


def _kappa_se(table: Posterior) -> Figure:
    """The large-sample error of Fleiss, Cohen and Everitt (1969); under weights, the spread of the draws."""
    k = float(kappa_of(table.shares))
    if math.isnan(k):
        return undefined(ONE_CLASS if table.n else NO_ITEMS, table.n)
    stretch = _clustered_error_ratio(table)
    if table.weighted:
        return Figure(float(np.nanstd(kappa_of(table.means.values))) * stretch, n=table.n)
    tp, fp, fn, _ = table.shares
    judge, gold = tp + fp, tp + fn
    chance = judge * gold + (1 - judge) * (1 - gold)
    margins = np.array([judge + gold, gold + 1 - judge, judge + 1 - gold, 2 - judge - gold])
    influence = np.array([1, 0, 0, 1]) - margins * (1 - k)
    variance = table.shares @ (influence - table.shares @ influence) ** 2
    return Figure(float(math.sqrt(variance / table.n) / (1 - chance)) * stretch, n=table.n)
