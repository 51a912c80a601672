"""Where a plot's marks go. Places are percentages of its box, so marks and text keep their size at any width."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from blindcheck.records import words
from validation.watches.timeline import Shown

Figures = Mapping[str, Mapping[str, Any]]


class Mark(NamedTuple):
    x: str
    y: str
    lower: str
    upper: str
    title: str


class Band(NamedTuple):
    x: str
    width: str
    title: str


class Plot(NamedTuple):
    title: str
    marks: list[Mark]
    raw: list[tuple[str, str]]
    bound: tuple[str, str] | None  # Its height, and its words.


class Frame(NamedTuple):
    """What all plots of the same periods share."""

    middles: list[str]  # Of each period.
    missing: list[Band]
    alarm: Band | None
    first: str
    last: str


def frame(rows: Sequence[Shown], alarm: Mapping[str, Any] | None, longest_step: timedelta) -> Frame:
    """Each period has a place, and so has each stretch of time for which none was pushed."""
    places = {rows[0].period.pk: 0}
    gaps: dict[int, str] = {}
    for earlier, later in pairwise(row.period for row in rows):
        if later.date - earlier.date > longest_step:
            gaps[len(places) + len(gaps)] = f"No period between {earlier.date} and {later.date}"
        places[later.pk] = len(places) + len(gaps)
    width = 1 / (len(places) + len(gaps))
    unlabelled = {places[row.period.pk]: f"{row.period.name}: {row.state}" for row in rows if not row.period.labelled}
    missing = [Band(_percent(place * width), _percent(width), title) for place, title in (gaps | unlabelled).items()]
    band = None
    if alarm and (end := places.get(alarm["raised_in"])) is not None:
        start = places.get(alarm["since"], 0)
        band = Band(_percent(start * width), _percent((end - start + 1) * width), alarm["reason"])
    middles = [_percent((place + 0.5) * width) for place in places.values()]
    return Frame(middles, missing, band, rows[0].period.name, rows[-1].period.name if len(rows) > 1 else "")


def plot(title: str, name: str, periods: Sequence[tuple[str, Shown, Figures]], bound: float | None = None) -> Plot:
    """Of the figure called `name`. Each period comes with its middle. The corrected rate has the raw one beside it."""
    marks, raw = [], []
    for x, row, found in periods:
        figure = found.get(name)
        if figure and figure["lower"] is not None:
            heights = (_percent(1 - figure[part]) for part in words.PARTS)
            marks.append(Mark(x, *heights, f"{row.period.name}: {interval(figure)}"))  # type: ignore[call-arg]
        if name == "corrected" and "raw" in found:
            raw.append((x, _percent(1 - found["raw"]["estimate"])))
    return Plot(title, marks, raw, (_percent(1 - bound), words.percent(bound)) if bound else None)


def interval(figure: Mapping[str, Any] | None) -> str:
    if not figure or figure["lower"] is None:
        return "–"
    return "{} ({} to {})".format(*(words.percent(figure[part]) for part in words.PARTS))


def _percent(share: float) -> str:
    return f"{share:.2%}"
