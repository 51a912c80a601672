"""Values that would become classes by accident. Each kind is refused with its own cure."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from blindcheck.errors import BadInput
from blindcheck.files.values import structure
from blindcheck.judges import TIE
from blindcheck.tables.options import Unclear
from blindcheck.tables.spelling import PAIRS, WHOLE, as_number, shown, words_for_passing

# What people and scripts write where there is no label yet.
PLACEHOLDERS = {"none", "nil", "-", "--", "?", "skip", "skipped", "tbd", "todo", "missing", "<na>", "[]"}
PLACEHOLDERS |= {"unlabeled", "unlabelled", "undefined"}

_MARKUP = re.compile(r"</?\w+>|&\w+;|\[[\d;]*m")  # HTML, and what is left of a terminal's colour codes.


def refuse_other_kinds(by_people: set[str], by_judge: set[str], real: set[str]) -> None:
    """The judge's cells may be scores, whole replies or other words, and each has its own cure."""
    strangers = sorted(by_judge - by_people - real)
    numbers = [number for name in by_judge if (number := as_number(name)) is not None]
    scores = [name for name in strangers if as_number(name) is not None]
    # Whole numbers beside the people's own may be grades that no person happened to give.
    grades = [number for name in by_people | real if (number := as_number(name)) is not None]
    within = bool(grades and numbers) and min(grades) <= min(numbers) and max(numbers) <= max(grades)
    on_one_scale = within or len(grades) > 2 or (bool(grades) and len(scores) < 3)
    if len(scores) > 1 and not (on_one_scale and all(map(WHOLE.fullmatch, scores))):
        middle = (min(numbers) + max(numbers)) / 2
        raise Unclear(
            f"The judge gives numbers from {min(numbers):g} to {max(numbers):g}, and the people give "
            f"{shown(sorted(by_people), 'and')}. Say from which number up a verdict is positive: the one that you "
            "use, since one chosen on these labels flatters the judge.",
            ("threshold", f"{middle:.2g}"),
        )
    if len(replies := [name for name in strangers if len(name.split()) > 3]) > 2:
        raise BadInput(
            f"The judge's cells hold whole replies, such as {replies[0][:80]!r}, and not verdicts. Put each reply's "
            f"verdict in a column of its own, as {shown(sorted(by_people))}."
        )
    if several := [name for name in sorted((by_people | by_judge) - real - PLACEHOLDERS) if structure(name)]:
        raise BadInput(
            f"The value {several[0][:80]!r} holds several values, and a label or a verdict is one. Name each rater's "
            "or the judge's with a path, such as --column human=labels.0 --column human=labels.1."
        )
    if not by_people & by_judge and not (by_judge and any(by_people | by_judge <= set(pair) for pair in PAIRS)):
        theirs, ours = words_for_passing(by_judge), words_for_passing(by_people)
        plain = by_judge and by_judge <= set(theirs) and by_people <= set(ours)
        raise Unclear(
            f"The people's labels ({shown(sorted(by_people), 'and')}) and the judge's verdicts "
            f"({shown(sorted(by_judge), 'and') or 'all empty'}) share no value. Say which is which with --read-as.",
            *(("read_as", f"{old}={new}") for old, new in zip(theirs, ours, strict=True) if plain),
        )


def refuse_placeholders(by_people: set[str], by_judge: set[str], positive_given: bool) -> None:
    """What stands for no label would become a class of its own, and so count as negative."""
    seen = by_people | by_judge
    suspects = seen & PLACEHOLDERS
    numbers = {name: number for name in seen if (number := as_number(name)) is not None}
    for name in seen & {"-1", "-9", "-99", "-100", "-999", "99", "999"}:
        others = [number for other, number in numbers.items() if other != name]
        meant = positive_given and name in by_people and name in by_judge
        if all(0 <= number <= 10 for number in others) and not meant:
            suspects.add(name)
    if suspects:
        raise _undeclared(sorted(suspects), "may stand for no answer")


def refuse_third_class(by_people: set[str], by_judge: set[str]) -> None:
    """Beside pass and fail, it is not plain whether `unsure` is a fail or no label."""
    if any(by_judge == set(pair) for pair in PAIRS) and (others := sorted(by_people - by_judge)):
        raise _undeclared(others, "is given by the people alone")


def refuse_beside_a_pair(seen: set[str]) -> None:
    for pair in PAIRS:
        if seen > set(pair):
            raise _undeclared(sorted(seen - set(pair)), f"stands beside {shown(pair, 'and')}")


def refuse_words_among_numbers(by_people: set[str], by_judge: set[str]) -> None:
    """Beside the grades 1 to 5, a word that the judge never gives is no sixth grade."""
    words = {name for name in by_people if as_number(name) is None}
    if len(by_people - words) > 1 and (others := sorted(words - by_judge - {TIE})):
        raise _undeclared(others, "is a word among numbers")


def _undeclared(values: Sequence[str], doubt: str) -> Unclear:
    return Unclear(
        f"The value {shown(values)} {doubt}, and would count as negative. If it is a class, declare all the classes "
        "with --grades or --scale. If not, have it read as empty.",
        *(("read_as", f"{value}=") for value in values),
    )


def refuse_strays(by_people: set[str], by_judge: set[str]) -> None:
    """A slip such as `pass.` would become a class of its own, and so count as negative."""
    seen = by_people | by_judge
    for name in sorted(seen - {TIE}, key=lambda name: (name in by_people and name in by_judge, -len(name), name)):
        if WHOLE.fullmatch(name) or (as_number(name) is not None and name in by_people):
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
