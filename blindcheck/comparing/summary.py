"""One question's part of a comparison, from its pairs."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.comparing.result import Compared, Segment
from blindcheck.stats import comparison

MOST_SEGMENTS = 20  # Of one column. The rarer values then make one segment more.


def summarise(
    judge: ArrayLike,
    people: ArrayLike,
    cluster: ArrayLike | None = None,
    *,
    passed: tuple[ArrayLike, ArrayLike] | None = None,
    segments: Mapping[str, Sequence[str | None]] | None = None,
    difference: comparison.Difference | None = None,
    unanswered: int | None = None,
    doubt: ArrayLike | None = None,
) -> Compared:
    """The first three arrays and `doubt` are those of `stats.comparison.difference`.

    `passed` says for each pair whether a grading judge passed the baseline's output, and the other's. `segments` has
    each pair's value in each column. A spot check that stops when it is clear gives its latest check as `difference`,
    and in `people` only the labels that this check used. `unanswered` is by default the number of the judge's NaNs.
    """
    calls = np.asarray(judge, dtype=float)
    columns = {column: _segments(values) for column, values in (segments or {}).items()}
    looked_at = sum(len(names) for names, _ in columns.values())
    found = [
        Segment(column, name, each)
        for column, (names, codes) in columns.items()
        for name, each in zip(
            names, comparison.by_segment(calls, people, codes, cluster, looked_at=looked_at, doubt=doubt), strict=True
        )
    ]
    rates = None
    if passed is not None and calls.size:
        rates = np.count_nonzero(passed[0]) / calls.size, np.count_nonzero(passed[1]) / calls.size
    return Compared(
        difference=difference or comparison.difference(calls, people, cluster, doubt=doubt),
        gains=int((calls > 0).sum()),
        regressions=int((calls < 0).sum()),
        rates=rates and (float(rates[0]), float(rates[1])),
        unanswered=int(np.isnan(calls).sum()) if unanswered is None else unanswered,
        segments=tuple(found),
    )


def _segments(values: Sequence[str | None]) -> tuple[list[str | None], list[int]]:
    """The segments' names, largest first, and each pair's place among them."""
    counts = Counter(value or "" for value in values)
    kept = sorted(counts, key=lambda name: (-counts[name], name))[:MOST_SEGMENTS]
    places = {name: place for place, name in enumerate(kept)}
    names: list[str | None] = [*kept, None] if len(counts) > len(kept) else [*kept]
    return names, [places.get(value or "", len(kept)) for value in values]
