"""Which classes a table's labels and verdicts fall in, and which of them are positive."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.judges import TIE, JudgeConfig
from blindcheck.questions import NOT_APPLICABLE, Question
from blindcheck.tables import strays
from blindcheck.tables.options import Options, Unclear
from blindcheck.tables.sheet import EMPTY
from blindcheck.tables.spelling import BITS, BOOLEAN, PAIRS, as_number, shown, spelling, words_for_passing

MOST_CLASSES = 101
PAIRWISE = ("a", "b")  # With no judge file, these classes name candidates, and so columns of the items.
DOES_NOT_APPLY = ("not applicable", "not_applicable")  # In any file.
SHORT_FOR_IT = (NOT_APPLICABLE, "na")  # Only where the question allows that answer. Elsewhere they are empty.
_RANGE = re.compile(r"(-?\d{1,3})\s*(?:-|–|\.\.|to)\s*(-?\d{1,3})")

Reader = Callable[[str], str | None]


@dataclass(frozen=True)
class Classes:
    names: Sequence[str]
    positive: Sequence[str]
    ordinal: bool = False
    candidates: Sequence[str] = ()  # As the first order showed them, if the classes name candidates.
    threshold: float | None = None  # The judge gives numbers, and those from here up are the positive class.
    finer: "Classes | None" = None  # The people's own grades, if these classes are only the cut through them.
    short_not_applicable: bool = False  # Whether "n/a" is an answer.

    @classmethod
    def of_question(cls, question: Question, config: JudgeConfig) -> "Classes":
        candidates = config.fields.candidates if question.compares else ()
        allows = question.not_applicable
        return cls(question.classes, question.positive, question.ordinal, candidates, short_not_applicable=allows)

    def label_reader(self) -> Reader:
        return self.or_not_applicable(self._label_reader())

    def verdict_reader(self) -> Reader:
        return self.or_not_applicable(self._verdict_reader())

    def or_not_applicable(self, read: Reader) -> Reader:
        spellings = {*DOES_NOT_APPLY, *(SHORT_FOR_IT if self.short_not_applicable else ())}
        spellings -= set(map(spelling, (self.finer or self).names))
        return lambda cell: NOT_APPLICABLE if spelling(cell) in spellings else read(cell)

    def _label_reader(self) -> Reader:
        if (finer := self.finer) is None:
            return reader(self.names)
        read = reader(finer.names)
        return lambda cell: (grade := read(cell)) and BOOLEAN[grade not in finer.positive]

    def _verdict_reader(self) -> Reader:
        if (threshold := self.threshold) is None:
            return reader(self.names)
        negative = next(name for name in self.names if name not in self.positive)

        def read(cell: str) -> str | None:
            if spelling(cell) in EMPTY:
                return None
            if (number := as_number(spelling(cell))) is None:
                raise ValueError("With --threshold it must be a number, or empty.")
            return self.positive[0] if number >= threshold else negative

        return read


def reader(classes: Sequence[str]) -> Reader:
    """Reads a cell as one of the classes, or as None if it is empty."""
    known: dict[str, str | None] = dict.fromkeys(EMPTY) | {spelling(name): name for name in classes}
    for one, other in ((BOOLEAN, BITS), (BITS, BOOLEAN)):
        if set(map(spelling, classes)) == set(one):
            known |= {alias: known[name] for name, alias in zip(one, other, strict=True)}

    def read(cell: str) -> str | None:
        try:
            return known[spelling(cell)]
        except KeyError:
            raise ValueError(f"It must be {shown(classes)}, or empty. --read-as gives it a meaning.") from None

    return read


def declared(options: Options, question: Question | None) -> Sequence[str]:
    """The classes that the options or the judge file name, if any."""
    return values(options.scale or options.grades) or (question.classes if question else ())


def positive_among(cells: Collection[str], options: Options) -> list[str]:
    """Those of the --positive values that occur, for one of several questions whose answers were not declared."""
    seen = set(map(spelling, cells))
    return [value for value in values(options.positive) if spelling(value) in seen]


def require_positive_used(cells: Collection[str], options: Options) -> None:
    used = positive_among(cells, options)
    if unused := [value for value in values(options.positive) if value not in used]:
        raise BadInput(f"--positive names {unused[0]!r}, which no question has as an answer. Declare it with --scale.")


def settle(
    human: Collection[str],
    judged: Collection[str] | None,
    options: Options,
    question: Question | None,
    notes: list[str],
) -> Classes:
    """From the distinct cells on both sides, and whatever the user declared. `judged` is None for labels alone.

    `question` is the judge file's, if there is one.
    """
    no_class = set(DOES_NOT_APPLY) - set(map(spelling, declared(options, question)))
    if any(spelling(cell) in no_class for cell in human):
        notes.append("An item whose label is “not applicable” is left out of that question's figures.")
    human = [cell for cell in human if spelling(cell) not in no_class]
    judged = judged and [cell for cell in judged if spelling(cell) not in no_class]
    if options.threshold is None or judged is None:
        known = _settle(human, judged, options, question)
        if not known.ordinal and len(known.names) > 3 and all(name.isdecimal() for name in known.names):
            notes.append(
                "The grades were read as unordered. If they are a scale, declare it with --scale or `ordinal`."
            )
        return known
    own = options.config.rules[question.name].threshold if options.config and question else None
    if own not in (None, options.threshold):
        raise Unclear(f"The judge file's threshold is {own:g}, so --threshold must be too.", ("threshold", str(own)))
    known = of_one_side(human, options, question)
    notes.append(f"A judge's number of {options.threshold:g} or more is read as {shown(known.positive)}.")
    if len(known.names) == 2:
        return replace(known, threshold=options.threshold)
    notes.append("A threshold gives two classes, so the labels are cut in two as well: true is positive.")
    cut = Classes(BOOLEAN, BOOLEAN[:1], threshold=options.threshold, finer=known)
    return replace(cut, short_not_applicable=known.short_not_applicable)


def of_one_side(cells: Collection[str], options: Options, question: Question | None = None) -> Classes:
    """Where the other side gives only numbers, or nothing, it cannot show that an odd value here is a slip."""
    known = _settle(cells, cells, options, question)
    if options.positive is None and not declared(options, question):
        strays.refuse_beside_a_pair(set(map(spelling, known.names)))
    return known


def _settle(
    human: Collection[str], judged: Collection[str] | None, options: Options, question: Question | None
) -> Classes:
    config, positive, grades, scale = options.config, options.positive, options.grades, options.scale
    given = values(scale or grades)
    if (grades and scale) or (given and config):
        raise BadInput("Declare the classes once: in the judge file, with --grades or with --scale.")
    real = set(map(spelling, declared(options, question)))
    by_people = set(map(spelling, human)) - (EMPTY - real)
    by_judge = by_people if judged is None else set(map(spelling, judged)) - (EMPTY - real)
    if not by_people:
        raise BadInput("No row has a human label.")
    seen = by_people | by_judge
    if seen & set(BOOLEAN) and seen & set(BITS) and not real.issuperset(seen):
        as_words = dict(zip(BITS, BOOLEAN, strict=True))
        by_people, by_judge = ({as_words.get(name, name) for name in side} for side in (by_people, by_judge))
        seen = by_people | by_judge
    strays.refuse_other_kinds(by_people, by_judge, real)

    # With a judge file, a table may still hold the cut alone: true and false, or two values and --positive.
    already_cut = not seen <= real and (
        seen <= set(BOOLEAN) or (positive is not None and len(seen) == 2 and not seen & real)
    )
    if config and question and not already_cut:
        if positive is not None and set(_positive(positive, question.classes)) != set(question.positive):
            raise BadInput(
                f"The judge file's positive class is {shown(question.positive, 'and')}. It is part of the "
                "judge, so set `positive` in that file and leave out --positive."
            )
        return Classes.of_question(question, config)

    # If one of a usual pair never occurs, the trouble to report is that it has too few labels.
    names = given or sorted(next((pair for pair in PAIRS if seen <= set(pair)), seen), key=_natural)
    if len(names) > MOST_CLASSES:
        raise BadInput(f"There are {len(names):,} different values, and the limit is {MOST_CLASSES}. Use fewer grades.")
    if not given and len(names) > 2:
        strays.refuse_placeholders(by_people, by_judge, positive is not None)
        strays.refuse_strays(by_people, by_judge)
        strays.refuse_words_among_numbers(by_people, by_judge)
        if positive is None and judged is not None:
            strays.refuse_third_class(by_people, by_judge)
    if len({spelling(name) for name in names}) < len(names):
        raise BadInput(f"The grades ({shown(names, 'and')}) must differ by more than letter case.")
    if positive is not None:
        chosen = _positive(positive, names)
    elif grades and seen != set(BOOLEAN):
        chosen = names[:1]
    else:
        chosen = _usual_positive(names, needed=judged is not None)
    if len(chosen) == len(names) > 1:
        raise BadInput("Every class is positive. Leave at least one negative.")
    pairwise = set(names) - {TIE} == set(PAIRWISE)
    if pairwise and not scale:
        names = sorted(names)
    elif not given and any(as_number(name) is None for name in names):
        names = sorted(names, key=lambda name: name not in chosen)
    return Classes(names, chosen, bool(scale), PAIRWISE if pairwise else ())


def values(given: Any) -> list[str]:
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
    if known == set(BOOLEAN) and spelling(given) in BITS:
        given = BOOLEAN[BITS.index(spelling(given))]
    # 4,5 is two grades, even on a scale that has 4.5.
    is_one = spelling(given) in known and (as_number(spelling(given)) is None or "," not in str(given))
    wanted = {spelling(given)} if is_one else set(map(spelling, values(given)))
    if not wanted or wanted - known:
        which = repr(min(wanted - known, default=""))
        raise BadInput(
            f"--positive names {which}, but the classes are {shown(names, 'and')}. "
            "If a grade was never used, declare them all with --grades or --scale."
        )
    return [name for name in names if spelling(name) in wanted]


def _usual_positive(names: Sequence[str], *, needed: bool) -> list[str]:
    spelled = [spelling(name) for name in names]
    # On a scale, 1 is one grade among others and seldom the good one.
    usual = {"true", "yes", "pass"} | ({"1"} if set(spelled) <= {"-1", "0", "1"} else set())
    chosen = [name for name, spelt in zip(names, spelled, strict=True) if spelt in usual]
    if len(chosen) > 1:
        raise BadInput(f"Both {shown(chosen, 'and')} occur. Write each class one way, or name them with --positive.")
    graded = [name for name in names if as_number(spelling(name)) is not None]
    likely = graded[-1] if graded else words_for_passing(names)[0]
    likely = likely if spelling(likely) in spelled else names[0]
    if not chosen and needed:
        cause = f"Which of {shown(names, 'and')} is positive? Say so with --positive, or give --judge."
        raise Unclear(cause, ("positive", likely))
    return chosen or [name for name in names if spelling(name) == spelling(likely)]


def _natural(name: str) -> tuple[bool, float, str]:
    number = as_number(name)
    return (number is None, number or 0, name)
