"""A report's plots, as SVG that takes its colours from the page."""

import io
import re
import threading
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from blindcheck.records.model import has_several
from blindcheck.records.words import Record

# matplotlib knows no CSS variables, so it draws in these stand-ins, which are then swapped for them.
ACCENT, MUTED, LINE = "#000001", "#000002", "#000003"
COLOURS = {ACCENT: "var(--accent)", MUTED: "var(--muted)", LINE: "var(--line)"}
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "report",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": LINE,
    "axes.labelcolor": MUTED,
    "grid.color": LINE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}
_drawing = threading.Lock()  # matplotlib's settings are global.


def plots(record: Record) -> dict[str, str]:
    """By the id of the section that shows each, after "NAME/" in a record of several questions.

    They hold no text of a user's, so they are safe to show as they are.
    """
    if has_several(record):
        measured = {name: part for name, part in record["questions"].items() if "provisional" not in part}
        return {f"{name}/{id}": svg for name, part in measured.items() for id, svg in plots(part).items()}
    return {"confidence": _reliability(record["calibration"]["bins"])} if record["calibration"] else {}


def _reliability(bins: Sequence[Mapping[str, Any]]) -> str:
    # Imported here, because it takes longer than building a record, and most reports have no plot.
    matplotlib, figures = import_module("matplotlib"), import_module("matplotlib.figure")
    claimed = [each["confidence"] for each in bins]
    right, lower, upper = ([each["accuracy"][part] for each in bins] for part in ("estimate", "lower", "upper"))
    ticks, svg = [0, 0.25, 0.5, 0.75, 1], io.StringIO()
    with _drawing, matplotlib.rc_context(STYLE):
        figure = figures.Figure(figsize=(3.5, 3.2))
        axes = figure.add_axes((0.17, 0.14, 0.77, 0.82))
        axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))
        axes.vlines(claimed, lower, upper, color=ACCENT, linewidth=1.4, clip_on=False, zorder=3)
        sizes = [14 + 110 * each["share"] for each in bins]
        axes.scatter(claimed, right, s=sizes, color=ACCENT, linewidths=0, clip_on=False, zorder=4)
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="How confident it was", ylabel="How often it was right")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(ticks, [f"{tick:.0%}" for tick in ticks])
        axes.tick_params(length=0, pad=5)
        axes.grid(linewidth=0.6)
        figure.savefig(
            svg, format="svg", transparent=True, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    drawing = svg.getvalue()
    drawing = re.sub(r"<style.*?</style>|font-family:[^;]*;", "", drawing[drawing.index("<svg") :], flags=re.DOTALL)
    return re.sub("|".join(COLOURS), lambda found: COLOURS[found[0]], drawing)
