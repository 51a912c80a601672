"""The report's first picture: each interval on a track, against its bound. CSS draws it, so it fits any screen."""

import math
from dataclasses import dataclass
from typing import Any

from blindcheck.records import words
from blindcheck.records.figures import swap_checked
from blindcheck.records.words import Record, counted
from blindcheck.report.parts import Cell, Figure, rate, score

AGAINST_USUAL_BAR = {"met": "clears", "not_met": "short", "inconclusive": "unclear"}
BESIDE_PEOPLE = {
    "better": "It agrees with people more than they do with each other.",
    "as_good": "It agrees with people about as well as they do with each other.",
    "worse": "It agrees with people less than they do with each other.",
    "unclear": "It may agree with people as well as they do with each other.",
}


@dataclass(frozen=True)
class Track:
    """Places are percentages of the track's width."""

    lower: str
    estimate: str
    upper: str
    ends: tuple[str, str]
    bound: str | None
    side: str | None
    people: str | None

    @property
    def style(self) -> str:
        """The places, as the variables that report.css draws from."""
        places = {"from": self.lower, "at": self.estimate, "to": self.upper, "bound": self.bound, "people": self.people}
        return "; ".join(f"--{name}: {place}" for name, place in places.items() if place)


@dataclass(frozen=True)
class Line:
    title: str
    meaning: str
    value: Cell
    track: Track | None = None
    bound: str = ""
    result: str = ""
    tone: str = "plain"


def checks_by_name(record: Record) -> dict[str, Any]:
    """Provisional figures are held against no bound."""
    return {} if record.get("provisional") else {check["name"]: check for check in words.decision(record)["checks"]}


def lines(record: Record) -> list[Line]:
    checks = checks_by_name(record)
    results = words.RESULTS if record["criteria"] else AGAINST_USUAL_BAR
    silent = record["unresolved"]["n_neg"]

    def line(name: str, meaning: str, figure: Figure | None, people: float | None = None) -> Line:
        check, is_rate = checks.get(name), name not in ("kappa", "ceiling")
        value = rate(figure) if is_rate else score(figure)
        drawn = None
        if figure and figure["lower"] is not None:
            bound = check and check["bound"] + (people or 0)
            drawn = track(figure, is_rate, bound, check and check["side"], people)
        if people is not None:
            value = Cell(value.text, f"people {words.number(people, 3)}")
        title = words.NAMES[name].capitalize()
        if name == "specificity" and silent:
            title += " or unanswered"
        return Line(
            title,
            meaning,
            value,
            drawn,
            "" if not check else f"within {-check['bound']:zg}" if name == "ceiling" else words.bound(check),
            results[check["result"]] if check else "",
            words.TONES[check["result"]] if check else "plain",
        )

    positive, negative = words.sides(record)
    rejects = f"When people said {negative}, the judge did not say {positive}."
    if silent:
        rejects += f" That includes {counted(silent, 'item')} with no answer."
    found = [
        line("specificity", rejects, record["specificity"]),
        line("sensitivity", f"When people said {positive}, so did the judge.", record["sensitivity"]),
        line("kappa", "Agreement beyond chance: 0 is no better than guessing, and 1 is perfect.", record["kappa"]),
        *_other_kappas(record),
        line(
            "swap",
            "Its verdict changed when it was asked in another order. Lower is better.",
            record["swap_inconsistency"] if swap_checked(record) else None,
        ),
    ]
    ceiling = record["ceiling"]
    if ceiling and ceiling["difference"]["lower"] is not None:
        # The paired difference is what decides, so its interval is the one drawn, measured from the people's kappa.
        people = ceiling["people"]["estimate"]
        shifted = {part: people + ceiling["difference"][part] for part in words.PARTS}
        exact = ceiling["cut"] == "all_classes" and len(record["classes"]) > 2
        stricter = " This kappa asks for the exact class, unlike the headline's." if exact else ""
        found.append(line("ceiling", BESIDE_PEOPLE[ceiling["reading"]] + stricter, shifted, people))
    elif "ceiling" in checks:
        found.append(line("ceiling", "This takes two labels on each item.", None))
    if check := checks.get("segments"):
        meaning = "Segments in which one of the two rates lies clearly below its bound."
        result, tone = results[check["result"]], words.TONES[check["result"]]
        count = Cell(words.failing_count(record))
        found.append(Line("Failing segments", meaning, count, None, "none allowed", result, tone))
    return found


def _other_kappas(record: Record) -> list[Line]:
    """The headline's kappa cuts the classes in two. These take them all, as papers do, and decide nothing."""
    found = []
    if exact := record["kappa_all_classes"]:
        meaning = f"Over all {len(record['classes'])} classes, where only the same class counts as agreeing."
        found.append(Line("All-class kappa", meaning, score(exact)))
    if record["scale"] and len(record["classes"]) > 2:
        meaning = "On the items that it answered, with partial credit for a near miss (quadratic)."
        found.append(Line("Weighted kappa", meaning, score(record["scale"]["kappa_quadratic"])))
    return found


def track(figure: Figure, is_rate: bool, bound: float | None, side: str | None, people: float | None = None) -> Track:
    start = min(0, math.floor(2 * figure["lower"]) / 2)

    def place(value: float) -> str:
        return f"{100 * min(max((value - start) / (1 - start), 0), 1):.1f}%"

    return Track(
        place(figure["lower"]),
        place(figure["estimate"]),
        place(figure["upper"]),
        ("0%", "100%") if is_rate else (f"{start:g}".replace("-", "−"), "1"),
        None if bound is None else place(bound),
        side,
        None if people is None else place(people),
    )
