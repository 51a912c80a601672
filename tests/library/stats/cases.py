"""Ways to make labels for the statistics' tests."""

import numpy as np
from hypothesis import strategies as st


def from_table(tp, fp, fn, tn):
    """Gold labels and a judge's calls."""
    counts = [tp, fp, fn, tn]
    return np.repeat([True, False, True, False], counts), np.repeat([True, True, False, False], counts)


def limits(figure):
    return figure.estimate, figure.lower, figure.upper


def matrices(raters, classes, lowest=0, min_size=2):
    """Items × raters. With `lowest` at -1, some labels are missing."""
    row = st.lists(st.integers(lowest, classes - 1), min_size=raters, max_size=raters)
    return st.lists(row, min_size=min_size, max_size=40).map(np.array)
