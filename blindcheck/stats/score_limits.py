"""Score limits for the mean of values that are mostly alike, such as paired differences that are mostly 0.

The usual interval takes its variance from the sample, and so has no width when the sample shows no difference. A score
interval takes it from the likeliest population whose mean is the limit. For values of 0 and 1 that gives Wilson's
interval, and for -1, 0 and 1 it gives Tango's (1998).
"""

import numpy as np

from blindcheck.stats.intervals import Floats, z_score

TRACE = 1e-9  # The share of the sample that stands for the largest value that is possible.
# The likeliest populations with a higher mean weigh each value by 1 / (gap + its distance from the largest).
GAPS = np.geomspace(1e5, 1e-14, 96)
FINER = np.linspace(0, 1, 48)


def arms(
    values: Floats, n: float, conf: float, *, unseen: float = 1.0, other_variance: float = 0.0
) -> tuple[float, float]:
    """How far the limits lie below and above the mean of `values`, which count as `n` independent ones.

    The population may hold values as far out as ±`unseen`, though the sample does not. `other_variance` is that of
    whatever else is added to the mean.
    """
    distinct, counts = np.unique(values, return_counts=True)
    shares, z = counts / len(values), z_score(conf)
    below, above = (_arm(side * distinct, shares, n, z, unseen, other_variance) for side in (-1, 1))
    return below, above


def _arm(values: Floats, shares: Floats, n: float, z: float, unseen: float, other_variance: float) -> float:
    largest = max(float(values.max()), unseen)
    centred = np.append(values, largest) - (values * shares).sum()
    shares, distance = np.append(shares, TRACE), largest - np.append(values, largest)

    def shift_and_allowed(gaps: Floats) -> tuple[Floats, Floats]:
        weights = shares / (gaps[:, None] + distance)
        weights /= weights.sum(axis=1, keepdims=True)
        shift = (weights * centred).sum(axis=1)
        variance = np.maximum((weights * centred**2).sum(axis=1) - shift**2, 0)
        return shift, z * np.sqrt(variance / n + other_variance)

    gaps = GAPS
    for _ in range(2):  # Find the step in which the shift passes what its own variance allows, then look inside it.
        shift, allowed = shift_and_allowed(gaps)
        within = np.flatnonzero(shift <= allowed)
        last = int(within[-1]) if within.size else 0
        if last == len(gaps) - 1:
            return float(allowed[last])
        gaps = gaps[last] * (gaps[last + 1] / gaps[last]) ** FINER
    step = slice(last, last + 2)
    return float(np.interp(0, (shift - allowed)[step], allowed[step]))
