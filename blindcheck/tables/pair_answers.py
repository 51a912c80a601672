"""What the cells of a comparison mean: passes and fails, or the name of the better system."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from blindcheck.errors import BadInput
from blindcheck.judges import TIE
from blindcheck.questions import NOT_APPLICABLE
from blindcheck.tables import classes
from blindcheck.tables.classes import DOES_NOT_APPLY, Classes
from blindcheck.tables.options import Options, Unclear
from blindcheck.tables.sheet import EMPTY, Sheet, flag
from blindcheck.tables.spelling import BOOLEAN, PAIRS, as_number, shown, spelling


@dataclass(frozen=True)
class Grading:
    """The classes of the people's labels, and of the verdicts. `judge` is None where `score` has marked the passes."""

    people: Classes
    judge: Classes | None

    @property
    def passing(self) -> Sequence[str]:
        return self.judge.positive if self.judge else BOOLEAN[:1]

    def verdicts(self, sheet: Sheet) -> list[str | None]:
        if self.judge:
            return sheet.read("judge", self.judge.verdict_reader())
        values, marks = sheet.columns["judge"], sheet.read("positive", flag)
        return [
            value or None if value in ("", NOT_APPLICABLE) else BOOLEAN[not passed]
            for value, passed in zip(values, marks, strict=True)
        ]


def cells(sheets: Sequence[Sheet], role: str) -> set[str]:
    return set[str]().union(*(sheet.columns[role] for sheet in sheets if role in sheet))


def settle(judged: Sequence[Sheet], labelled: Sequence[Sheet], options: Options, notes: list[str]) -> Grading:
    by_people, by_judge = cells(labelled, "human"), cells(judged, "judge")
    if not _answers(by_judge):
        raise BadInput(f"{judged[0].name} has no verdict under {judged[0].header('judge')!r}.")
    if any(spelling(cell) in DOES_NOT_APPLY for cell in by_people | by_judge):
        notes.append("A pair counts as a tie where the question is “not applicable” to either output.")
    if (marked := _marked(judged)) is not None:
        if options.threshold is not None:
            raise BadInput("`blindcheck score` has already marked the passes, so leave out --threshold.")
        return Grading(_beside_marks(by_people, marked, options), None)

    if _answers(by_people):
        known = classes.settle(by_people, by_judge, options, None, [])
    elif options.threshold is not None:
        known = Classes(BOOLEAN, BOOLEAN[:1], threshold=options.threshold)
    else:
        _refuse_scores(by_judge, options)
        known = classes.of_one_side(_applying(by_judge), options)
    return Grading(known, known)


def names_systems(judged: Sequence[Sheet], systems: Sequence[str]) -> bool:
    """Whether the verdicts name the better system, in a table that has a row for each system's output."""
    answers, names = _answers(cells(judged, "judge")), set(map(spelling, systems))
    could_be_grades = any(names <= set(pair) for pair in PAIRS) or all(as_number(name) is not None for name in names)
    return len(judged) == 1 and bool(answers & names) and answers <= {*names, TIE} and not could_be_grades


def candidates(sheets: Sequence[Sheet]) -> list[str]:
    """The two systems that a pairwise judge and the people choose between."""
    found = {spelling(cell): cell.strip() for cell in sorted(cells(sheets, "human") | cells(sheets, "judge"))}
    names = [name for spelt, name in found.items() if spelt not in {*EMPTY, *DOES_NOT_APPLY, TIE}]
    if len(names) != 2 or any(set(map(spelling, names)) == set(pair) for pair in PAIRS):
        raise BadInput(
            f"{sheets[0].name} has no column 'system', and its verdicts ({shown(names, 'and') or 'none'}) do not "
            "choose between two systems. Give a row for each id and system, or a file for each system. For a pairwise "
            f"judge, each verdict and label is the better system's name, or {TIE!r}; --read-as gives another a meaning."
        )
    return names


def preferring(systems: Sequence[str], options: Options) -> Classes:
    if any(each is not None for each in (options.threshold, options.positive, options.grades, options.scale)):
        raise BadInput("A pairwise judge names the better system, so it takes no --threshold, --positive or grades.")
    return Classes([*systems, TIE], systems[1:])


def _answers(found: set[str]) -> set[str]:
    return set(map(spelling, _applying(found))) - EMPTY


def _applying(found: set[str]) -> set[str]:
    return {cell for cell in found if spelling(cell) not in DOES_NOT_APPLY}


def _marked(judged: Sequence[Sheet]) -> dict[str, bool] | None:
    """Whether each of the judge's answers is a pass, if `score` wrote every file."""
    found: dict[str, bool] = {}
    for sheet in judged:
        if None in (marks := sheet.read("positive", flag)):
            return None
        for value, passed in set(zip(sheet.columns["judge"], marks, strict=True)):
            if found.setdefault(value, bool(passed)) != passed:
                raise BadInput(f"The files differ on whether {value!r} is a pass. Score both with one record.")
    return {value: passed for value, passed in found.items() if value not in ("", NOT_APPLICABLE)}


def _beside_marks(by_people: set[str], marked: dict[str, bool], options: Options) -> Classes:
    """The people's classes. They are the judge's, unless a label is an answer that the judge never gave."""
    if options.positive is None and _answers(by_people) <= set(map(spelling, marked)):
        known = Classes(sorted(marked), [value for value, passed in marked.items() if passed])
        return replace(known, ordinal=bool(options.scale), short_not_applicable=True)
    same_words = _answers(by_people) & set(map(spelling, marked)) or not _answers(by_people)
    given = by_people | set(marked) if same_words else by_people
    known = classes.of_one_side(_applying(given), options)
    passes = set(map(spelling, known.positive))
    if same_words and (odd := [value for value, passed in marked.items() if passed != (spelling(value) in passes)]):
        raise BadInput(f"--positive and `blindcheck score` differ on whether {odd[0]!r} is a pass. Use the record's.")
    return replace(known, short_not_applicable=True)


def _refuse_scores(by_judge: set[str], options: Options) -> None:
    """With no labels beside them, a judge's scores would each become a class."""
    numbers = [number for name in _answers(by_judge) if (number := as_number(name)) is not None]
    if options.positive is None and not classes.declared(options, None) and not set(numbers) <= {-1, 0, 1}:
        raise Unclear(
            f"The judge gives numbers from {min(numbers):g} to {max(numbers):g}. Say from which number up an output "
            "passes.",
            ("threshold", f"{(min(numbers) + max(numbers)) / 2:.2g}"),
        )
