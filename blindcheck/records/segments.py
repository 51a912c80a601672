"""The record's figures for each segment, and the segments that clearly fail."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from blindcheck.records.rows import Flags, Rows
from blindcheck.stats.criteria import OFFERED, Criteria
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import Draws
from blindcheck.stats.segments import strict_level, strict_rate

MOST_GROUPS = 50
LEAST_IN_GROUP = 10
POOLED = "(small segments)"  # Stands for their names in rows that name no item.


def named(sizes: Counter[str]) -> list[str]:
    """The segments that have figures of their own, the largest first."""
    large = [name for name in sizes if sizes[name] >= LEAST_IN_GROUP and name != POOLED]
    return sorted(large, key=lambda name: (-sizes[name], name))[:MOST_GROUPS]


def groups(rows: Rows, column: str) -> Iterator[tuple[str | None, Flags, Design | None]]:
    """Each group's name, items and design, the largest first.

    The rest are pooled under the name None, since a small group's figures are verdicts.
    """
    values = rows.segment(column).tolist()
    sizes = Counter(values)
    names = named(sizes)
    places = {name: place for place, name in enumerate(names)}
    codes = np.array([places.get(value, len(names)) for value in values])
    for place, name in enumerate([*names, None] if len(sizes) > len(names) else names):
        inside = codes == place
        design = rows.design_of(inside)
        if design is not None and design.cluster is not None and np.ptp(design.cluster) == 0:
            design = replace(design, cluster=None)  # A group that is one cluster speaks for that cluster only.
        yield name, inside, design


def failing(columns: list[dict[str, Any]], rows: Rows, criteria: Criteria, draws: Draws) -> dict[str, Any]:
    """`columns` are the figures as written. A rate with no criterion is held to the one that is offered."""
    bounds = {
        "sensitivity": OFFERED.min_sensitivity if criteria.min_sensitivity is None else criteria.min_sensitivity,
        "specificity": OFFERED.min_specificity if criteria.min_specificity is None else criteria.min_specificity,
    }
    sides = {"sensitivity": rows.positive, "specificity": ~rows.positive}
    agrees = rows.own_judge.positive == rows.positive
    looked_at = sum(group[rate]["n"] > 0 for each in columns for group in each["groups"] for rate in bounds)
    strict = replace(draws, conf=strict_level(draws.conf, looked_at))

    found = []
    for each in columns:
        for written, (name, inside, design) in zip(each["groups"], groups(rows, each["column"]), strict=True):
            for rate, bound in bounds.items():
                if not written[rate]["n"] or written[rate]["upper"] >= bound:
                    continue
                measured = strict_rate(agrees[inside], sides[rate][inside], design, strict)
                if measured.upper is not None and bound is not None and measured.upper < bound:
                    segment = {"column": each["column"], "name": name, "figure": rate, "bound": bound}
                    found.append((measured.upper - bound, segment | {"measured": measured}))
    worst_first = [segment for _, segment in sorted(found, key=lambda pair: pair[0])]
    return {"n_looked_at": looked_at, "conf": strict.conf, "failing": worst_first}
