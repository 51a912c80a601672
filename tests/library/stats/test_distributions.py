"""The beta distribution and Student's t, beside SciPy's."""

from itertools import product

import pytest
from scipy import special

from blindcheck.stats import beta, student

SHAPES = list(product([0.02, 0.5, 1, 2.7, 49.5, 1_000, 200_000], repeat=2))
DEGREES = [0.5, 1, 2, 3.7, 9, 30, 99.9]


def test_beta_chances_are_scipys():
    for (a, b), x in product(SHAPES, [0, 1e-9, 0.003, 0.3, 0.5, 0.501, 0.97, 1 - 1e-9, 1]):
        assert beta.below(x, a, b) == pytest.approx(special.betainc(a, b, x), rel=1e-8), (a, b, x)


def test_beta_quantiles_are_scipys():
    for (a, b), chance in product(SHAPES, [0, 1e-7, 0.025, 0.5, 0.975, 1 - 1e-7, 1]):
        assert beta.quantile(chance, a, b) == pytest.approx(special.betaincinv(a, b, chance), abs=1e-10), (a, b, chance)


def test_students_chances_are_scipys():
    for degrees, t in product(DEGREES, [-float("inf"), -40, -2, -1, -1e-4, 0, 0.3, 1.7, 12, float("inf")]):
        assert student.below(t, degrees) == pytest.approx(special.stdtr(degrees, t), rel=1e-11), (degrees, t)


def test_students_scores_are_scipys():
    for degrees, conf in product(DEGREES, [0.2, 0.8, 0.95, 0.985, 0.999, 0.99999]):
        expected = special.stdtrit(degrees, (1 + conf) / 2)
        assert student.t_score(conf, degrees) == pytest.approx(expected, rel=1e-10), (degrees, conf)
