"""The beta distribution, on which Student's t and Clopper and Pearson's limits rest.

SciPy has it, but would add 140 MB to an installation for these two functions. The tests compare them with SciPy's.
"""

import math

PRECISION = 1e-15
MOST_STEPS = 100_000
TINY = 1e-300


def below(x: float, a: float, b: float) -> float:
    """The chance of a value below `x`, which is the regularised incomplete beta function."""
    if not 0 < x < 1:
        return float(x >= 1)
    weight = _density(x, a, b) * x * (1 - x)
    # The fraction settles quickly only on the left of the peak. The right side is the left of the mirrored curve.
    if x < (a + 1) / (a + b + 2):
        return weight / a / _fraction(x, a, b)
    return 1 - weight / b / _fraction(1 - x, b, a)


def quantile(chance: float, a: float, b: float) -> float:
    """The value below which this share of the distribution lies."""
    if not 0 < chance < 1:
        return float(chance >= 1)
    if chance > 0.5:
        return 1 - quantile(1 - chance, b, a)  # A small tail keeps more digits than a share near 1.
    low, high, x = 0.0, 1.0, a / (a + b)
    while low < x < high:
        excess, slope = below(x, a, b) - chance, _density(x, a, b)
        low, high = (low, x) if excess > 0 else (x, high)
        step = excess / slope if slope else math.inf
        if abs(step) <= 1e-12 * x:
            return x - step
        # Newton's step, unless it leaves the range that is known to hold the answer.
        x = x - step if low < x - step < high else (low + high) / 2
    return x


def _density(x: float, a: float, b: float) -> float:
    scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    return math.exp(min(scale + (a - 1) * math.log(x) + (b - 1) * math.log1p(-x), -math.log(TINY)))


def _fraction(x: float, a: float, b: float) -> float:
    """The continued fraction 1 + d1 / (1 + d2 / (1 + ...)) of the incomplete beta function, by Lentz's method."""
    value, numerators, denominators = 1.0, 1.0, 0.0
    for step in range(1, MOST_STEPS):
        m = step // 2
        factor = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = factor * x / ((a + step - 1) * (a + step))
        numerators = 1 + term / numerators or TINY
        denominators = 1 / (1 + term * denominators or TINY)
        value *= numerators * denominators
        if step % 2 and abs(numerators * denominators - 1) < PRECISION:
            break
    return value
