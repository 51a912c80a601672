"""Which classes a table's labels and verdicts fall in, and which of them are positive."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.judges import TIE, JudgeConfig, folded
from blindcheck.records.words import listed
from blindcheck.tables.sheet import EMPTY

MOST_CLASSES = 101
BOOLEAN = ("true", "false")
PAIRS = (BOOLEAN, ("yes", "no"), ("pass", "fail"), ("1", "0"))

_MARKUP = re.compile(r"</?\w+>|&\w+;|\[[\d;]*m")  # HTML, and what is left of a terminal's colour codes.
_WHOLE = re.compile(r"\+?(-?\d+)(?:\.0*|,00?)?")
_RANGE = re.compile(r"(-?\d{1,3})\s*(?:-|–|\.\.|to)\s*(-?\d{1,3})")


@dataclass(frozen=True)
class Classes:
    names: Sequence[str]
    positive: Sequence[str]
    ordinal: bool = False
    candidates: Sequence[str] = ()  # As the first order showed them, if the classes name candidates.


def spelling(value: Any) -> str:
    """The form in which values are compared: `Pass ` is `pass`, `TRUE` is `true` and `1.0` is `1`."""
    text = folded(unicodedata.normalize("NFKC", str(value)))
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def reader(classes: Sequence[str]) -> Callable[[str], str | None]:
    """Reads a cell as one of the classes, or as None if it is empty."""
    known: dict[str, str | None] = dict.fromkeys(EMPTY) | {spelling(name): name for name in classes}

    def read(cell: str) -> str | None:
        try:
            return known[spelling(cell)]
        except KeyError:
            raise ValueError(f"It must be {_shown(classes)}, or empty.") from None

    return read


def settle(
    human: Iterable[str], judged: Iterable[str], config: JudgeConfig | None, *, positive: Any, grades: Any, scale: Any
) -> Classes:
    """From the distinct cells on both sides, and whatever the user declared."""
    declared = _values(scale or grades)
    if (grades and scale) or (declared and config):
        raise BadInput("Declare the classes once: in the judge file, with --grades or with --scale.")
    real = {spelling(name) for name in declared or (config.classes if config else ())}
    by_people, by_judge = ({spelling(cell) for cell in cells} - (EMPTY - real) for cells in (human, judged))
    seen = by_people | by_judge
    if not by_people:
        raise BadInput("No row has a human label.")
    if not by_people & by_judge:
        raise BadInput(
            f"The people's labels ({_shown(sorted(by_people), 'and')}) and the judge's verdicts "
            f"({_shown(sorted(by_judge), 'and') or 'all empty'}) share no value. Write both in the same words."
        )

    # With a judge file, a table may still hold the cut alone: true and false, or two values and --positive.
    already_cut = not seen <= real and (
        seen <= set(BOOLEAN) or (positive is not None and len(seen) == 2 and not seen & real)
    )
    if config and not already_cut:
        if positive is not None and set(_positive(positive, config.classes)) != set(config.positive_classes):
            raise BadInput(
                f"The judge file's positive class is {_shown(config.positive_classes, 'and')}. It is part of the "
                "judge, so set `positive` in that file and leave out --positive."
            )
        candidates = config.fields.candidates if config.compares else ()
        return Classes(config.classes, config.positive_classes, config.ordinal, candidates)

    # If one of a usual pair never occurs, the trouble to report is that it has too few labels.
    names = declared or sorted(next((pair for pair in PAIRS if seen <= set(pair)), seen), key=_natural)
    if len(names) > MOST_CLASSES:
        raise BadInput(f"There are {len(names):,} different values, and the limit is {MOST_CLASSES}. Use fewer grades.")
    if not declared and len(names) > 2:
        _refuse_strays(by_people, by_judge)
    if len({spelling(name) for name in names}) < len(names):
        raise BadInput(f"The grades ({_shown(names, 'and')}) must differ by more than letter case.")
    if positive is not None:
        chosen = _positive(positive, names)
    else:
        chosen = names[:1] if grades and seen != set(BOOLEAN) else _usual_positive(names)
    if len(chosen) == len(names) > 1:
        raise BadInput("Every class is positive. Leave at least one negative.")
    pairwise = set(names) - {TIE} == {"a", "b"}
    if pairwise and not scale:
        names = sorted(names)
    elif not declared and not all(map(_WHOLE.fullmatch, names)):
        names = sorted(names, key=lambda name: name not in chosen)
    return Classes(names, chosen, bool(scale), ("a", "b") if pairwise else ())


def _refuse_strays(by_people: set[str], by_judge: set[str]) -> None:
    """A slip such as `pass.` would become a class of its own, and so count as negative."""
    seen = by_people | by_judge
    for name in sorted(seen - {TIE}, key=lambda name: (name in by_people and name in by_judge, -len(name), name)):
        if _WHOLE.fullmatch(name):
            continue
        alike = [other for other in sorted(seen - {name}) if other == _MARKUP.sub("", name).strip(".,;!*_`'\" ")]
        if name not in by_judge:
            alike += get_close_matches(name, sorted(by_people & by_judge), cutoff=0.7)
        if alike or name not in by_people:
            doubt = f"looks like {alike[0][:40]!r}" if alike else "is given by the judge but by no person"
            raise BadInput(
                f"The value {name[:80]!r} {doubt}. If it is a slip, correct it, and leave a failed verdict empty. "
                "If it is a class of its own, declare all the classes with --grades."
            )


def _values(given: Any) -> list[str]:
    """A list, one value, `1,2,3` or `1-3`."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [str(each).strip() for each in given]
    if span := _RANGE.fullmatch(str(given).strip()):
        lowest, highest = sorted(map(int, span.groups()))
        return [str(grade) for grade in range(lowest, highest + 1)]
    return [part.strip() for part in str(given).split(",") if part.strip()]


def _positive(given: Any, names: Sequence[str]) -> list[str]:
    known = {spelling(name) for name in names}
    wanted = {spelling(given)} if spelling(given) in known else set(map(spelling, _values(given)))
    if not wanted or wanted - known:
        which = repr(min(wanted - known, default=""))
        raise BadInput(
            f"--positive names {which}, but the classes are {_shown(names, 'and')}. "
            "If a grade was never used, declare them all with --grades or --scale."
        )
    return [name for name in names if spelling(name) in wanted]


def _usual_positive(names: Sequence[str]) -> list[str]:
    spelled = [spelling(name) for name in names]
    # On a scale, 1 is one grade among others and seldom the good one.
    usual = {"true", "yes", "pass"} | ({"1"} if set(spelled) <= {"-1", "0", "1"} else set())
    chosen = [name for name, spelt in zip(names, spelled, strict=True) if spelt in usual]
    if len(chosen) > 1:
        raise BadInput(f"Both {_shown(chosen, 'and')} occur. Write each class one way, or name them with --positive.")
    if not chosen:
        raise BadInput(f"Which of {_shown(names, 'and')} is positive? Say so with --positive, or give --judge.")
    return chosen


def _natural(name: str) -> tuple[bool, int, str]:
    whole = len(name) < 20 and _WHOLE.fullmatch(name)
    return (not whole, int(name) if whole else 0, name)


def _shown(names: Sequence[str], last: str = "or") -> str:
    shown = [repr(name[:40]) for name in names[:12]]
    return listed(shown + ["more"] * (len(names) > 12), last)
