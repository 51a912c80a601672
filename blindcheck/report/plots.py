"""A report's plots, as SVG that takes its colours from the page."""

from collections.abc import Mapping, Sequence
from typing import Any

from blindcheck.records.model import has_several
from blindcheck.records.words import Record

LEFT, TOP, SIDE = 42, 9, 192  # Of the square in which the points lie.
TICKS = (0, 0.25, 0.5, 0.75, 1)
GRID = 'stroke="var(--line)" stroke-width="0.6"'
DIAGONAL = 'stroke="var(--muted)" stroke-width="0.8" stroke-dasharray="3 2.5"'
INTERVAL = 'stroke="var(--accent)" stroke-width="1.4"'


def plots(record: Record) -> dict[str, str]:
    """By the id of the section that shows each, after "NAME/" in a record of several questions.

    They hold no text of a user's, so they are safe to show as they are.
    """
    if has_several(record):
        measured = {name: part for name, part in record["questions"].items() if "provisional" not in part}
        return {f"{name}/{id}": svg for name, part in measured.items() for id, svg in plots(part).items()}
    return {"confidence": _reliability(record["calibration"]["bins"])} if record["calibration"] else {}


def _reliability(bins: Sequence[Mapping[str, Any]]) -> str:
    """A point for each level of confidence, sized by its share of the items. An honest judge's lie on the diagonal."""
    shapes = []
    for tick in TICKS:
        shapes += [_line(tick, 0, tick, 1, GRID), _line(0, tick, 1, tick, GRID)]
        shapes.append(f'<text x="{_x(tick)}" y="{_y(0) + 14}">{tick:.0%}</text>')
        shapes.append(f'<text x="{LEFT - 5}" y="{_y(tick) + 3}" text-anchor="end">{tick:.0%}</text>')
    shapes.append(f'<text x="{_x(0.5)}" y="{_y(0) + 27}">How confident it was</text>')
    shapes.append(f'<text transform="translate(9 {_y(0.5)}) rotate(-90)">How often it was right</text>')
    shapes.append(_line(0, 0, 1, 1, DIAGONAL))
    for each in bins:
        claimed, right = each["confidence"], each["accuracy"]
        x, y, radius = _x(claimed), _y(right["estimate"]), (14 + 110 * each["share"]) ** 0.5 / 2
        shapes.append(_line(claimed, right["lower"], claimed, right["upper"], INTERVAL))
        shapes.append(f'<circle cx="{x}" cy="{y}" r="{radius:.1f}" fill="var(--accent)"/>')
    return f'<svg viewBox="0 0 252 232" font-size="9" text-anchor="middle" fill="var(--muted)">{"".join(shapes)}</svg>'


def _line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<line x1="{_x(x1)}" y1="{_y(y1)}" x2="{_x(x2)}" y2="{_y(y2)}" {style}/>'


def _x(share: float) -> float:
    return round(LEFT + SIDE * share, 1)


def _y(share: float) -> float:
    return round(TOP + SIDE * (1 - share), 1)
