"""The picture of each segment's two rates, against the bounds that the whole is held to."""

from dataclasses import dataclass

from blindcheck.records import words
from blindcheck.records.words import Record, counted, listed
from blindcheck.report.parts import Cell, level, rate, score
from blindcheck.report.picture import track
from blindcheck.stats.criteria import OFFERED

RATES = {"sensitivity": OFFERED.min_sensitivity, "specificity": OFFERED.min_specificity}


@dataclass(frozen=True)
class Rate:
    name: str
    text: str
    interval: str
    style: str  # Where its track is drawn. Empty if it has no interval.
    fails: bool


@dataclass(frozen=True)
class Segment:
    name: Cell
    rates: list[Rate]
    kappa: Cell


@dataclass(frozen=True)
class Segments:
    title: str
    lead: str
    any_stands_out: bool
    rate_names: list[str]
    columns: list[tuple[str, list[Segment]]]
    note: str


def segments(record: Record) -> Segments | None:
    if not (found := record["segments"]):
        return None
    failing = {(each["column"], each["name"], each["figure"]) for each in words.failing(record)}
    bounds = RATES | {check["name"]: check["bound"] for check in words.decision(record)["checks"]}
    names = [words.NAMES[figure].capitalize() for figure in RATES]

    def segment(column: str, group: Record) -> Segment:
        rates = []
        for figure, name in zip(RATES, names, strict=True):
            value = rate(group[figure])
            style = "" if group[figure]["lower"] is None else track(group[figure], True, bounds[figure], "min").style
            rates.append(Rate(name, value.text, value.detail, style, (column, group["name"], figure) in failing))
        title = "All others" if group["name"] is None else group["name"] or "(empty)"
        return Segment(Cell(title, counted(group["n"], "item")), rates, score(group["kappa"]))

    shown = [
        (words.column_name(each["column"]), [segment(each["column"], group) for group in each["groups"]])
        for each in found["columns"]
    ]
    lead = "The same figures for each segment. A small one has wide intervals, so read those before its estimates."
    note = f"A bar is a {level(record)} interval, and the shaded part is what the bound accepts."
    if words.segments_tested(record):
        lead = f"Segments that clearly fail: {words.failing_count(record)}." if failing else "No segment clearly fails."
        if failing and not words.standing_out(record):
            lead += " So does the judge as a whole, and no segment is clearly worse than the whole."
        note += (
            f" Among many segments one may look bad by chance, so one fails only if its {found['conf'] * 100:.4g}% "
            "interval lies wholly below the bound. A small segment can be bad without clearly failing."
        )
    stands_out = bool(words.standing_out(record))
    return Segments(f"By {listed([name for name, _ in shown])}", lead, stands_out, names, shown, note)
