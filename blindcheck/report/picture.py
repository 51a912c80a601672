"""The report's first picture: each interval on a track, against its bound. CSS draws it, so it fits any screen."""

import math
from dataclasses import dataclass

from blindcheck.records import words
from blindcheck.records.figures import swap_checked
from blindcheck.records.words import Record
from blindcheck.report.parts import Cell, Figure, rate, score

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


@dataclass(frozen=True)
class Line:
    title: str
    term: str
    meaning: str
    value: Cell
    track: Track | None
    bound: str
    result: str
    tone: str


def lines(record: Record) -> list[Line]:
    checks = {check["name"]: check for check in words.decision(record)["checks"]}
    results = words.RESULTS if record["criteria"] else {"met": "clears", "not_met": "short", "inconclusive": "unclear"}

    def line(name: str, title: str, meaning: str, figure: Figure | None, people: float | None = None) -> Line:
        check, is_rate = checks.get(name), name not in ("kappa", "ceiling")
        value = rate(figure) if is_rate else score(figure)
        track = None
        if figure and figure["lower"] is not None:
            bound = check and check["bound"] + (people or 0)
            track = _track(figure, is_rate, bound, check and check["side"], people)
        if people is not None:
            value = Cell(value.text, f"people {words.number(people, 3)}")
        return Line(
            title,
            "human ceiling" if name == "ceiling" else words.NAMES[name],
            meaning,
            value,
            track,
            "" if not check else f"within {-check['bound']:zg}" if name == "ceiling" else words.bound(check),
            results[check["result"]] if check else "",
            words.TONES[check["result"]] if check else "plain",
        )

    positive, negative = words.sides(record)
    found = [
        line(
            "sensitivity",
            "Right on positives",
            f"When people said {positive}, so did the judge.",
            record["sensitivity"],
        ),
        line(
            "specificity",
            "Right on negatives",
            f"When people said {negative}, the judge did not call it positive.",
            record["specificity"],
        ),
        line("kappa", "Agrees beyond chance", "0 is no better than guessing, and 1 is perfect.", record["kappa"]),
        line(
            "swap",
            "Flips with the order",
            "Its verdict changed when the order was swapped. Lower is better.",
            record["swap_inconsistency"] if swap_checked(record) else None,
        ),
    ]
    ceiling = record["ceiling"]
    title = "Matches an annotator"
    if ceiling and ceiling["difference"]["lower"] is not None:
        # The paired difference is what decides, so its interval is the one drawn, measured from the people's kappa.
        people = ceiling["people"]["estimate"]
        shifted = {part: people + ceiling["difference"][part] for part in words.PARTS}
        stricter = " This kappa asks for the exact grade, so it runs lower." if record["ordinal"] else ""
        found.append(line("ceiling", title, BESIDE_PEOPLE[ceiling["reading"]] + stricter, shifted, people))
    elif "ceiling" in checks:
        found.append(line("ceiling", title, "This takes two labels on each item.", None))
    return found


def _track(figure: Figure, is_rate: bool, bound: float | None, side: str | None, people: float | None) -> Track:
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
