"""Where a plot's marks go. Places are percentages of its box, so marks and text keep their size at any width."""

from collections.abc import Mapping, Sequence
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

    missing: list[Band]
    alarm: Band | None
    first: str
    last: str


def frame(rows: Sequence[Shown], alarm: Mapping[str, Any] | None) -> Frame:
    width = 1 / len(rows)
    missing = [
        Band(_percent(place * width), _percent(width), f"{row.period.name}: {row.state}")
        for place, row in enumerate(rows)
        if not row.period.labelled
    ]
    places = {row.period.pk: place for place, row in enumerate(rows)}
    band = None
    if alarm and (end := places.get(alarm["raised_in"])) is not None:
        start = places.get(alarm["since"], 0)
        band = Band(_percent(start * width), _percent((end - start + 1) * width), alarm["reason"])
    return Frame(missing, band, rows[0].period.name, rows[-1].period.name if len(rows) > 1 else "")


def plot(title: str, name: str, rows: Sequence[Shown], figures: Sequence[Figures], bound: float | None = None) -> Plot:
    """Of the figure called `name`. The corrected rate has the raw one beside it."""
    marks, raw = [], []
    for place, (row, found) in enumerate(zip(rows, figures, strict=True)):
        x, figure = _percent((place + 0.5) / len(rows)), found.get(name)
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
