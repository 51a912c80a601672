"""Verdicts as calls: from a row for each, from another tool's export, or from what `blindcheck judge` writes."""

import os
import weakref
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from blindcheck.combine import Verdict
from blindcheck.errors import BadInput
from blindcheck.files import Table, dump, load
from blindcheck.files.values import storable
from blindcheck.judges import TIE, JudgeConfig
from blindcheck.records.evidence import Cost
from blindcheck.records.words import counted, listed
from blindcheck.tables import joining, judge_output, questions, roles, sheets
from blindcheck.tables.classes import Classes, reader
from blindcheck.tables.judge_output import VerdictFile
from blindcheck.tables.layout import Layout
from blindcheck.tables.options import Options, Unclear
from blindcheck.tables.sheet import Sheet, flag, text
from blindcheck.tables.spelling import spelling, words_for_passing

MOST_JUDGES = 50
MOST_CALLS = 1_000  # Of one judge on one item.
POSITIONS = (("a", "1", "first"), ("b", "2", "second"))

Call = tuple[int, int, str | None, tuple[str, ...]]  # Verdict's first four fields. Equal calls share one tuple.


class Reasons:
    """Each row's reason, in a temporary file, since they may be most of a large upload."""

    def __init__(self) -> None:
        self._file = TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, reason: str) -> None:
        self._file.write(dump(reason) + "\n")

    def __iter__(self) -> Iterator[str]:
        """One reading at a time. A file that gave no reasons has an empty one for every row."""
        self._file.seek(0)
        yield from map(load, self._file)
        yield from repeat("")


@dataclass
class Run:
    """One judge's verdicts."""

    name: str
    calls: dict[str, tuple[Call, ...]] = field(default_factory=dict)  # By item id.
    orders: int = 1
    config_hash: str | None = None
    tuned: bool = False
    served_models: Sequence[str] = ()
    cost: Cost | None = None
    # The id, judge and call of every row of the file, other judges' too, and the rows' reasons.
    file_rows: tuple[Sequence[str], Sequence[str], Sequence[Call]] = ((), (), ())
    reasons: Reasons | None = None
    # An upload for several questions has a run for each. Its own `calls` then only say which items it has.
    questions: dict[str, "Run"] = field(default_factory=dict)
    file_indexes: Sequence[int] | None = None  # Where in the file its question's rows are.

    def verdicts(self, item_id: str) -> list[Verdict]:
        """For `combine(verdicts, run.orders)`."""
        return [Verdict(*call) for call in self.calls.get(item_id, ())]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Each call's item id, order, draw, value and reason, in the file's order.

        With several questions, each one's rows come in turn, and end in its name.
        """
        for name, run in self.questions.items():
            yield from ((*row, name) for row in run.rows())
        reasons: Iterable[str] = self.reasons or repeat("")
        if self.file_indexes is not None:
            wanted = set(self.file_indexes)
            reasons = (reason for index, reason in enumerate(reasons) if index in wanted)
        for id, judge, call, reason in zip(*self.file_rows, reasons, strict=False):
            if judge == self.name:
                yield id, call[0], call[1], call[2], reason


def read_verdicts(
    source: Any,
    classes: Sequence[str] | JudgeConfig,
    *,
    candidates: Sequence[str] = (),
    name: str | None = None,
    known_ids: Collection[str] = (),
    options: Options | None = None,
) -> dict[str, Run]:
    """Each judge's verdicts with their reasons, by its name, for an upload.

    `classes` are those of one question, with its `candidates` in their first order, or else the whole judge. `name` is
    the file's own. Ids are spelt as in `known_ids`, a set. Of the `options`, those on columns and values apply. With a
    threshold, the first of two classes is the positive one.
    """
    options = options or Options()
    data = Table(source, name) if isinstance(source, str | os.PathLike) else source
    layout = roles.assign(*roles.opened("verdicts", data, options), options)
    joining.settle_ids([layout], options)
    roles.refuse_doubts([layout])
    reasons = Reasons()
    file = open_verdicts(layout, options, keep_reason=reasons.add)
    if known_ids:
        file.sheet = file.sheet.with_column("id", joining.matched(file.sheet.columns["id"], known_ids))
    _refuse_stated_flips(file.sheet)
    if not isinstance(classes, JudgeConfig):
        return _uploaded(file, Classes(classes, classes[:1], candidates=candidates), options, reasons)
    if not classes.several:
        return _uploaded(file, Classes.of_question(classes.asked[0], classes), options, reasons)

    questions.require_all(file.sheet, [question.name for question in classes.asked])
    found: dict[str, Run] = {}
    for question in classes.asked:
        rows = questions.rows_on(file.sheet, question.name)
        for judge, run in _uploaded(file.only(rows), Classes.of_question(question, classes), options, reasons).items():
            run.file_indexes = rows
            whole = found.setdefault(judge, Run(judge, orders=run.orders))
            whole.questions[question.name] = run
            whole.calls |= run.calls
    return found


def _uploaded(file: VerdictFile, known: Classes, options: Options, reasons: Reasons) -> dict[str, Run]:
    if options.threshold is not None and len(known.names) != 2:
        raise BadInput("A threshold makes a number one of two grades, and this judge has more.")
    file.sheet = sheets.in_words(file.sheet, "judge", words_for_passing(known.names))
    found = runs(file, replace(known, threshold=options.threshold), options)
    for run in found.values():
        run.reasons = reasons
    return found


def _refuse_stated_flips(sheet: Sheet) -> None:
    """Only calls are stored. To store a flip, two calls would have to be made up, and with them a favoured position."""
    if False not in sheet.distinct("consistent", flag) or len(set(sheet.columns.get("order", ()))) > 1:
        return
    raise BadInput(
        f"{sheet.where(sheet.read('consistent', flag).index(False))} says under {sheet.header('consistent')!r} that "
        "the judge flipped, but not what it said in each order. Give a row for each order, with a column 'order'. Or "
        "remove the column, and the record will say that flips were not measured."
    )


def open_verdicts(
    layout: Layout, options: Options, extras: Sequence[str] = (), keep_reason: Callable[[str], None] | None = None
) -> VerdictFile:
    if layout.is_our_output:
        file = judge_output.read(layout.source, keep_reason)
        file.sheet = sheets.respelt(file.sheet, "judge", options.read_as)
        return file
    sheet = sheets.read_sheet(layout, options, extras, keep_reason)
    return VerdictFile(sheets.long_form(sheet, layout, "judge", options))


def runs(file: VerdictFile, known: Classes, options: Options) -> dict[str, Run]:
    sheet = file.sheet
    ids, calls = sheet.columns["id"], _calls(file, known, options)
    if "judge_name" in sheet:
        judges = sheet.read("judge_name", _name)
    else:
        judges = [storable(Path(sheet.name).stem)] * sheet.size
    found = {name: Run(name, served_models=file.served_models, cost=file.cost) for name in dict.fromkeys(judges)}
    if len(found) > MOST_JUDGES:
        raise BadInput(f"{sheet.name} names {len(found):,} judges, and the limit is {MOST_JUDGES}. Split it.")

    @cache
    def followed(earlier: tuple[Call, ...], call: Call) -> tuple[Call, ...]:
        """Items with the same calls share one tuple. It is empty if the call repeats an order and draw."""
        if len(earlier) == MOST_CALLS:
            raise BadInput(f"{sheet.name} has over {MOST_CALLS:,} verdicts of a judge on one item, which is the limit.")
        return () if any(each[:2] == call[:2] for each in earlier) else (*earlier, call)

    by_judge = {name: run.calls for name, run in found.items()}
    for judge, id, call in zip(judges, ids, calls, strict=True):
        own = by_judge[judge]
        own[id] = so_far = followed(own.get(id, ()), call)
        if not so_far:
            keys = [(id, judge, *call[:2]) for id, judge, call in zip(ids, judges, calls, strict=True)]
            sheet.refuse_repeats(keys, lambda key: "the item {!r}, judge {!r}, order {} and draw {}".format(*key))

    hashes = set(zip(judges, sheet.read("config_hash", text), strict=True)) if "config_hash" in sheet else ()
    tuned = set(zip(judges, sheet.read("tuned", flag), strict=True)) if "tuned" in sheet else ()
    for run in found.values():
        patterns = Counter(run.calls.values())
        run.orders = len({call[0] for pattern in patterns for call in pattern})
        run.config_hash = one_hash(sheet, [each for judge, each in hashes if judge == run.name])
        run.tuned, run.file_rows = (run.name, True) in tuned, (ids, judges, calls)
        if not file.shown:
            _refuse_row_numbers(sheet, run, patterns)
            if run.orders == 2 and options.verdicts_by is None:
                _refuse_positions(sheet, run, patterns, known)
    return found


def one_hash(sheet: Sheet, hashes: Collection[str | None]) -> str | None:
    distinct = sorted({each.lower() for each in set(hashes) if each})
    if len(distinct) > 1:
        shown = listed([repr(each[:12]) for each in distinct[:3]])
        raise BadInput(f"{sheet.name} mixes rows of different judges (config_hash {shown}). Keep one judge's rows.")
    return distinct[0] if distinct else None


def _calls(file: VerdictFile, known: Classes, options: Options) -> list[Call]:
    sheet = file.sheet
    orders = sheet.read("order", _count) if "order" in sheet else [1] * sheet.size
    draws = sheet.read("draw", _count) if "draw" in sheet else [0] * sheet.size
    shift = 1 if min(orders) == 0 else 0
    last = max(orders) + shift
    by_position = options.verdicts_by == "position" and not file.shown
    pair = _pair(known)
    if by_position and (not pair or last > 2):
        raise BadInput("Verdicts by position need two candidates, in the orders 1 and 2. Declare them with --grades.")
    values = sheet.read("judge", _position_reader(known, pair) if by_position else known.verdict_reader())
    spelt = {spelling(name): name for name in known.names}

    @cache
    def call(order: int, draw: int, value: str | None, shown: tuple[str, ...] | None) -> Call:
        order += shift
        if by_position and order == 2 and value in pair:
            value = pair[1 - pair.index(value)]
        if shown is not None:
            return order, draw, value, tuple(spelt.get(spelling(name), name) for name in shown)
        # The second of two orders is the reverse of the first. What further orders showed, a file does not say.
        return order, draw, value, () if last > 2 else tuple(known.candidates)[:: 1 if order == 1 else -1]

    return list(map(call, orders, draws, values, file.shown or repeat(None)))


def _pair(known: Classes) -> Sequence[str]:
    """The two candidates, if the classes are those of a comparison."""
    names = known.candidates or [name for name in known.names if spelling(name) != TIE]
    return names if len(names) == 2 else ()


def _position_reader(known: Classes, pair: Sequence[str]) -> Callable[[str], str | None]:
    """Reads a position as the candidate that the first order shows there."""
    named = dict(zip(POSITIONS[0], repeat(pair[0]))) | dict(zip(POSITIONS[1], repeat(pair[1])))
    read = known.or_not_applicable(reader(known.names))
    own = set(map(spelling, known.names))
    return lambda cell: read(cell if spelling(cell) in own else named.get(spelling(cell), cell))


def _refuse_row_numbers(sheet: Sheet, run: Run, patterns: Counter[tuple[Call, ...]]) -> None:
    """An item that lacks an order counts as failed, so a column that only numbers the rows would fail them all."""
    lacking = sum(n for pattern, n in patterns.items() if len({call[0] for call in pattern}) < run.orders)
    if 2 * lacking > len(run.calls):
        raise Unclear(
            f"{sheet.name} has {run.orders:,} values under {sheet.header('order')!r}, but {counted(lacking, 'item')} "
            f"of {len(run.calls):,} lack some. That column should say in which order the judge saw the candidates or "
            "grades, with a row for each order of each item. If it means something else, have it passed over.",
            ("column", "order="),
        )


def _refuse_positions(sheet: Sheet, run: Run, patterns: Counter[tuple[Call, ...]], known: Classes) -> None:
    """A judge that favours a position flips one way. Flips both ways, and little else, mean verdicts by position."""
    if not (pair := _pair(known)):
        return
    seen: Counter[tuple[str | None, ...]] = Counter()
    for pattern, n in patterns.items():
        by_order = {call[0]: call[2] for call in pattern}
        seen[tuple(by_order[order] for order in sorted(by_order))] += n
    a, b = pair
    if min(seen[a, b], seen[b, a]) >= 5 and seen[a, b] * seen[b, a] > 4 * (seen[a, a] + 1) * (seen[b, b] + 1):
        raise Unclear(
            f"In {sheet.name}, {run.name} flips between its orders on {seen[a, b] + seen[b, a]:,} of "
            f"{counted(len(run.calls), 'item')}, in both directions. Its verdicts probably name the position that "
            "won, and not the candidate. If they do name the candidate, say --verdicts-by candidate.",
            ("verdicts_by", "position"),
        )


def _name(cell: str) -> str:
    if not cell.strip():
        raise ValueError("Give every row its judge's name.")
    return cell.strip()


def _count(cell: str) -> int:
    if not spelling(cell).isdecimal() or len(cell) > 9:
        raise ValueError("It must be a whole number.")
    return int(spelling(cell))
