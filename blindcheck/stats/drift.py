"""Whether a judge's verdicts on the same items have moved by more than its own sampling noise.

An unchanged judge's old and new draws are exchangeable, so three differences are zero on average: old and new draws
disagree no more than draws of one run do, and they are as often positive, and as often right. The first sees verdicts
move in any direction. The others see what it cannot when the old run has one draw, such as a judge that has begun to
guess.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats.design import Design
from blindcheck.stats.intervals import NO_ITEMS, Codes, Draws, Figure, Floats, undefined
from blindcheck.stats.means import Means
from blindcheck.stats.rates import mean

FALSE_ALARMS = 0.01
DRAWS = 10_000
NOISE_UNKNOWN = "each run has one draw, so the judge's own noise is unknown"


@dataclass(frozen=True)
class Drift:
    """`changed` is how often an old and a new draw differ, and `noise` how often two draws of one run do.

    `excess` is the first minus the second, and the shifts are new minus old. Those three have intervals at the level
    `conf`, and `moved_in` names the ones that leave out zero.
    """

    n: int
    moved: bool
    moved_in: tuple[str, ...]
    conf: float
    changed: Figure
    noise: Figure
    excess: Figure
    positive_shift: Figure
    accuracy_shift: Figure


def recheck_draws(draws: int) -> int:
    """How many draws a re-check should ask for in each order.

    One old draw against one new cannot tell noise from change, and a judge at an unset temperature, or even at 0, is
    noisy. A second new draw measures that noise.
    """
    return max(draws, 2)


def drift(
    old: ArrayLike,
    new: ArrayLike,
    positive: Sequence[int],
    gold: ArrayLike | None = None,
    design: Design | None = None,
    seed: int = 1,
    questions: int = 1,
) -> Drift:
    """`old` and `new` are class codes as items × orders × draws, and may differ in their number of draws.

    An unreadable reply is MISSING, and counts as a verdict of its own. `positive` lists the positive classes' codes.
    Pass a stratified record's design: its items were chosen for their old verdicts, so without weights the next
    verdicts would seem to move when they only return to the mean. The design also carries the items' clusters.
    A judge of several `questions` is tested on each, so they share the chance of a false alarm.
    """
    before, after = np.asarray(old, dtype=np.intp), np.asarray(new, dtype=np.intp)
    if before.ndim != 3 or after.ndim != 3 or before.shape[:2] != after.shape[:2]:
        raise ValueError("Old and new verdicts must cover the same items and orders.")
    if not before.size or not after.size:
        raise ValueError(f"Drift cannot be tested: {NO_ITEMS}.")
    changed = _differing(before, after)
    within = [_differing(run, run) * k / (k - 1) for run in (before, after) if (k := run.shape[2]) > 1]
    noise = np.mean(within, axis=0) if within else None

    def shift(then: np.ndarray, now: np.ndarray) -> Floats:
        return now.mean(axis=(1, 2)) - then.mean(axis=(1, 2))

    differences = {"positive_shift": shift(np.isin(before, positive), np.isin(after, positive))}
    if noise is not None:
        differences["excess"] = changed - noise
    if gold is not None:
        truth = np.asarray(gold, dtype=np.intp)[:, None, None]
        differences["accuracy_shift"] = shift(before == truth, after == truth)

    draws = Draws(DRAWS, seed, 1 - FALSE_ALARMS / len(differences) / questions)
    figures = {name: _mean_difference(values, design, draws) for name, values in differences.items()}
    moved_in = tuple(name for name, each in figures.items() if (each.lower or 0) > 0 or (each.upper or 0) < 0)
    return Drift(
        n=len(before),
        moved=bool(moved_in),
        moved_in=moved_in,
        conf=draws.conf,
        changed=mean(changed, design, most=1),
        noise=undefined(NOISE_UNKNOWN) if noise is None else mean(noise, design, most=1),
        excess=figures.get("excess", undefined(NOISE_UNKNOWN)),
        positive_shift=figures["positive_shift"],
        accuracy_shift=figures.get("accuracy_shift", undefined("no gold labels were given")),
    )


def _differing(a: Codes, b: Codes) -> Floats:
    """For each item, the share of pairs of draws in the same order, one from each run, that differ."""
    return (a[..., :, None] != b[..., None, :]).mean(axis=(1, 2, 3))


def _mean_difference(values: Floats, design: Design | None, draws: Draws) -> Figure:
    """With half an imagined item at each extreme, so that a few changed verdicts prove nothing."""
    distinct, pattern = np.unique(values.round(9), return_inverse=True)
    means = Means.with_imagined(pattern, distinct[:, None], np.array([[-1.0], [1.0]]), 0.5, design, draws)
    return means.figure(lambda mean: mean[0], len(values))
