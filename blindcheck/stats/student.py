"""Student's t distribution.

SciPy takes longer to import than a record of 20,000 items takes to build, so it serves only few degrees of freedom.
With many, √((degrees − ½) log(1 + t² / degrees)) is a standard normal score to about four decimals.
"""

import math
from statistics import NormalDist

MANY = 100


def below(t: float, degrees: float) -> float:
    """The chance of a value below `t`."""
    if degrees >= MANY:
        return NormalDist().cdf(math.copysign(math.sqrt((degrees - 0.5) * math.log1p(t * t / degrees)), t))
    from scipy.special import stdtr

    return float(stdtr(degrees, t))


def t_score(conf: float, degrees: float) -> float:
    """The half-width, in standard errors, of a two-sided interval."""
    if degrees >= MANY:
        return math.sqrt(degrees * math.expm1(NormalDist().inv_cdf((1 + conf) / 2) ** 2 / (degrees - 0.5)))
    from scipy.special import stdtrit

    return float(stdtrit(degrees, (1 + conf) / 2))
