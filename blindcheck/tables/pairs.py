"""Two systems' outputs, matched by id, as the differences that `stats.comparison` takes."""

import math
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from blindcheck.errors import BadInput
from blindcheck.files.values import fold
from blindcheck.files.writing import unescaped
from blindcheck.questions import NOT_APPLICABLE, UNNAMED
from blindcheck.records.words import counted
from blindcheck.tables import classes, joining, labels, pair_answers, questions, systems
from blindcheck.tables.details import Details
from blindcheck.tables.options import Data, Options, Unclear
from blindcheck.tables.sheet import Sheet
from blindcheck.tables.spelling import shown
from blindcheck.tables.systems import SYSTEM, Rows

Answers = Mapping[str, str | None]  # By id. None is no answer.


@dataclass(frozen=True)
class Pairs:
    """One question. Each list has an entry for each pair, and `people` is NaN where the pair has no label."""

    ids: list[str]
    judge: list[float]
    people: list[float]
    passed: tuple[list[bool], list[bool]] | None
    unanswered: int


@dataclass(frozen=True)
class Paired:
    """`cluster` and `segments` give an id's cluster, and its value in each column of `group_by`."""

    baseline: str
    other: str
    pairwise: bool
    questions: dict[str, Pairs]
    only_in_baseline: int
    only_in_other: int
    cluster_column: str | None
    cluster: Callable[[str], str | None] | None
    segments: Callable[[str], tuple[str | None, ...]] | None
    notes: list[str]


def read_pairs(
    files: Sequence[Data],
    options: Options,
    *,
    baseline: str | None,
    other: str | None = None,
    labels: "Data | None" = None,
    items: "Data | None" = None,
    system: Sequence[str] | None = None,
) -> Paired:
    """Raises Unclear, with the options that would probably work, or another BadInput."""
    rows = systems.read_rows(files, labels, items, options, system)
    _respell_ids(rows)
    by_name = SYSTEM in rows.judged[0] and _systems(rows.judged)
    pairwise = not by_name or pair_answers.names_systems(rows.judged, by_name)
    known = by_name or pair_answers.candidates([*rows.judged, *rows.labelled])
    if len(files) == 2:
        baseline, other = (_file_system(name, files, known) for name in (baseline or known[0], other))
    names = _choose(known, baseline, other)
    if not pairwise:
        _keep_to(rows, names, known)

    asked = _questions(rows, options)
    found: dict[str, Pairs] = {}
    alone: tuple[set[str], set[str]] = (set(), set())
    # Where nothing declares the answers, --positive lists the passes of all the questions together.
    shared = len(asked) > 1 and options.positive is not None and not classes.declared(options, None)
    if shared:
        classes.require_positive_used(_cells(rows), options)
    for name in asked:
        part = _on(rows, name)
        own = replace(options, positive=classes.positive_among(_cells(part), options) or None) if shared else options
        try:
            found[name] = _preferences(part, names, own) if pairwise else _grades(part, names, own, alone)
        except BadInput as error:
            raise questions.on_question(name, error, options if shared else None) if len(asked) > 1 else error from None

    details = Details([*rows.judged, *rows.labelled, *rows.items], None, "Both outputs of a pair need the same.")
    details.add_segments(options.group_by)
    cluster_column = details.add_clusters(rows.cluster, options, rows.notes)
    cluster, segments, notes = details.fields.get("cluster"), details.fields.get("groups"), rows.notes
    counts = len(alone[0]), len(alone[1])
    return Paired(*names, pairwise, found, *counts, cluster_column, cluster, segments, list(dict.fromkeys(notes)))


def _respell_ids(rows: Rows) -> None:
    known = set(rows.judged[0].columns["id"])
    for group in (rows.judged, rows.labelled, rows.items):
        group[:] = [sheet.with_column("id", joining.matched(sheet.columns["id"], known)) for sheet in group]


def _system(cell: str) -> str:
    if not cell.strip():
        raise ValueError("Give every row its system's name.")
    return cell.strip()


def _systems(sheets: Sequence[Sheet]) -> list[str]:
    """Their names, each as it is first spelt."""
    names: dict[str, str] = {}
    for sheet in sheets:
        for name in dict.fromkeys(sheet.read(SYSTEM, _system)):
            names.setdefault(fold(name), name)
    return list(names.values())


def _file_system(given: str | None, files: Sequence[Data], known: Sequence[str]) -> str | None:
    """A file's system may also be named by the file's path or name."""
    for data, name in zip(files, known, strict=True):
        if isinstance(data, str | os.PathLike) and given in (os.fspath(data), os.path.split(data)[1]):
            return name if given not in known else given
    return given


def _choose(known: Sequence[str], baseline: str | None, other: str | None) -> tuple[str, str]:
    def named(given: str, option: str) -> str:
        found = [name for name in known if fold(name) == fold(unescaped(given))]
        if not found:
            raise BadInput(f"{option} names {given!r}, but the systems are {shown(known, 'and')}.")
        return found[0]

    if len(known) < 2:
        raise BadInput(f"A comparison needs two systems, and the rows name {shown(known) or 'none'} alone.")
    if baseline is None:
        raise Unclear(f"Say which of {shown(known, 'and')} is the baseline.", ("baseline", known[0]))
    first = named(baseline, "--baseline")
    others = [name for name in known if name != first]
    if other is None and len(others) > 1:
        cause = f"There are {len(known):,} systems. Say which of {shown(others, 'and')} to compare with the baseline."
        raise Unclear(cause, ("other", others[0]))
    second = others[0] if other is None else named(other, "--other")
    if second == first:
        raise BadInput("--baseline and --other name the same system.")
    return first, second


def _keep_to(rows: Rows, names: tuple[str, str], known: Sequence[str]) -> None:
    """Drops the rows of any further systems."""
    for sheet in rows.labelled:
        if SYSTEM not in sheet:
            raise BadInput(f"{sheet.name} needs a column 'system' that says whose output each label is on.")
        if unknown := [name for name in _systems([sheet]) if fold(name) not in map(fold, known)]:
            raise BadInput(f"{sheet.name} names the system {unknown[0]!r}, but the systems are {shown(known, 'and')}.")
    rows.judged, rows.labelled = ([_of(sheet, *names) for sheet in group] for group in (rows.judged, rows.labelled))


def _of(sheet: Sheet, *names: str) -> Sheet:
    wanted = set(map(fold, names))
    kept = sheet.read(SYSTEM, lambda cell: fold(cell.strip()) in wanted)
    return sheet.only([index for index, keep in enumerate(kept) if keep])


def _questions(rows: Rows, options: Options) -> list[str]:
    """The judge's, since people may not have labelled them all."""
    judged, labelled = rows.judged, rows.labelled
    asked = questions.chosen(judged[0], judged, options)
    if len(asked) > 1 and (unnamed := [sheet for sheet in labelled if "question" not in sheet]):
        cause = f"{unnamed[0].name} does not say which question each label is on. Give it a column 'question'."
        raise BadInput(f"{cause} Or name the one that it answers with --question.")
    for sheet in labelled if asked else ():
        questions.refuse_unknown(sheet, questions.names(judged[0]))
    if not asked:
        # The column holds each item's own text, or one name throughout.
        for group in (judged, labelled):
            group[:] = [sheet.without("question") for sheet in group]
    return asked or [UNNAMED]


def _on(rows: Rows, question: str) -> Rows:
    judged, labelled = (
        [sheet.only(questions.rows_on(sheet, question)) for sheet in group] for group in (rows.judged, rows.labelled)
    )
    return replace(rows, judged=judged, labelled=labelled)


def _cells(rows: Rows) -> set[str]:
    return pair_answers.cells(rows.judged, "judge") | pair_answers.cells(rows.labelled, "human")


def _grades(rows: Rows, names: tuple[str, str], options: Options, alone: tuple[set[str], set[str]]) -> Pairs:
    """For a judge that grades each output. Adds the ids that have no partner to `alone`."""
    known = pair_answers.settle(rows.judged, rows.labelled, options, rows.notes)
    sides = [_side(rows.judged, name) for name in names]
    before, after = (_verdicts(side, known.verdicts(side), repeats="rater" in side) for side in sides)
    ids = [id for id in before if id in after]
    systems.refuse_wrong_ids(sides, rows.other_ids, len(ids))
    if not ids:
        raise BadInput(
            f"No id is in both systems' rows: {names[0]!r} has {shown(list(before)[:2], 'and')}, and {names[1]!r} has "
            f"{shown(list(after)[:2], 'and')}. Give both outputs for one input the same id."
        )
    alone[0].update(before.keys() - after.keys())
    alone[1].update(after.keys() - before.keys())

    gold = [_gold(_side(rows.labelled, name), known.people, options) if rows.labelled else {} for name in names]
    _require_judged(gold, [before, after], rows)
    if halves := sum((id in gold[0]) != (id in gold[1]) for id in ids):
        rows.notes.append(f"Only one output has a label in {counted(halves, 'pair')}, which count as unlabelled.")

    def passes(first: str | None, second: str | None, positive: Sequence[str]) -> tuple[bool, bool]:
        """A question that does not apply to one of the outputs tells the two apart in no way."""
        return (False, False) if NOT_APPLICABLE in (first, second) else (first in positive, second in positive)

    by_judge = [passes(before[id], after[id], known.passing) for id in ids]
    people = dict.fromkeys(ids, math.nan)
    for id in people.keys() & gold[0].keys() & gold[1].keys():
        first, second = passes(gold[0][id], gold[1][id], known.people.positive)
        people[id] = second - first
    return Pairs(
        ids=ids,
        judge=[second - first for first, second in by_judge],
        people=list(people.values()),
        passed=([first for first, _ in by_judge], [second for _, second in by_judge]),
        unanswered=sum(before[id] is None or after[id] is None for id in ids),
    )


def _preferences(rows: Rows, names: tuple[str, str], options: Options) -> Pairs:
    """For a judge that names the better of the two outputs."""
    known, (sheet,) = pair_answers.preferring(names, options), rows.judged
    verdicts = _verdicts(sheet, sheet.read("judge", known.verdict_reader()), repeats=True)
    if "rater" not in sheet and SYSTEM not in sheet:
        sheet.refuse_repeats(sheet.columns["id"], lambda id: f"the id {id!r}")
    gold = _gold(_once(rows.labelled[0]), known, options) if rows.labelled else {}
    _require_judged([gold], [verdicts], rows)
    worth: dict[str | None, float] = {names[0]: -1.0, names[1]: 1.0}
    return Pairs(
        ids=list(verdicts),
        judge=[worth.get(verdict, 0.0) for verdict in verdicts.values()],
        people=[worth.get(gold[id], 0.0) if id in gold else math.nan for id in verdicts],
        passed=None,
        unanswered=Counter(verdicts.values())[None],
    )


def _side(sheets: Sequence[Sheet], name: str) -> Sheet:
    """One system's rows, which are all in one of the sheets."""
    return max((_of(sheet, name) for sheet in sheets), key=lambda sheet: sheet.size)


def _once(sheet: Sheet) -> Sheet:
    """A pair's label may stand in both of its systems' rows, or in one of them."""
    if SYSTEM not in sheet:
        return sheet
    keys = zip(sheet.columns["id"], sheet.read("rater", str.strip), sheet.read("human", fold), strict=True)
    return sheet.only(sorted({key: index for index, key in enumerate(keys) if key[2]}.values()))


def _verdicts(sheet: Sheet, values: Sequence[str | None], *, repeats: bool) -> Answers:
    """With `repeats`, an id may have a row for each rater, and each must give the same verdict."""
    ids = sheet.columns["id"]
    found = dict(zip(ids, values, strict=True))
    if len(found) < len(ids):
        if not repeats:
            sheet.refuse_repeats(ids, lambda id: f"the system and the id {id!r}")
        for index, id in enumerate(ids):
            if found[id] != values[index]:
                raise BadInput(f"{sheet.where(index)} and a later row give the item {id!r} different verdicts.")
    return found


def _gold(sheet: Sheet, known: classes.Classes, options: Options) -> dict[str, str]:
    given = [index for index, label in enumerate(sheet.read("human", known.label_reader())) if label]
    settled = labels.by_raters(sheet.only(given), known, options.method.seed, [])
    return {id: gold for id, (_, gold, _) in settled.items() if gold}


def _require_judged(gold: Sequence[Answers], verdicts: Sequence[Answers], rows: Rows) -> None:
    for labelled, judged in zip(gold, verdicts, strict=True):
        if strangers := labelled.keys() - judged.keys():
            raise BadInput(
                f"{rows.labelled[0].name} has labels on {counted(len(strangers), 'output')} that the judge did not "
                f"see, such as {min(strangers)!r}. Check that the files use the same ids."
            )
