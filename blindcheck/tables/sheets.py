"""Reads a file's columns under their roles, with a row for each label or verdict however the file holds them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from blindcheck.errors import BadInput
from blindcheck.files import Row, pick
from blindcheck.tables import exports
from blindcheck.tables.layout import Layout
from blindcheck.tables.options import SEVERAL, Options
from blindcheck.tables.sheet import Sheet, extra
from blindcheck.tables.spelling import spelling

NAMED_IN = {"human": "rater", "judge": "judge_name"}
# A tool's own pass and fail, until it is known which words the people use for them. No file can hold these.
PASSED, FAILED = "\ud800 pass", "\ud800 fail"
_OWN = {PASSED: "pass", FAILED: "fail"}


def read_sheet(
    layout: Layout, options: Options, extras: Sequence[str] = (), keep_reason: Callable[[str], None] | None = None
) -> Sheet:
    """Has an `id` column in any case. `extras` are read where the file has them. Reasons go to `keep_reason`."""
    source = layout.source
    paths = {role: found[0] for role, found in layout.roles.items() if len(found) == 1 and role != "reason"}
    paths |= {extra(name): path for name in extras if (path := source.find(name))}
    if layout.export:
        sheet = _scores(layout, layout.export, paths, options, keep_reason)
        return sheet.with_column("id", sheet.checked_ids())
    several = {role: found for role, found in layout.roles.items() if len(found) > 1}
    paths |= {extra(path): path for found in several.values() for path in found}
    rows = None
    if keep_reason and "reason" in layout.roles and not several:
        rows = _keeping(source.rows(), layout.roles["reason"][0], keep_reason)
    sheet = source.sheet(paths, rows)
    return sheet.with_column("id", sheet.checked_ids())


def long_form(sheet: Sheet, layout: Layout, role: str, options: Options) -> Sheet:
    """One column of labels or of verdicts, in which --read-as has been applied."""
    if len(layout.roles[role]) > 1 and not layout.export:
        sheet = sheet.stacked(role, layout.roles[role], NAMED_IN[role])
    return respelt(sheet, role, options.read_as)


def respelt(sheet: Sheet, role: str, read_as: Mapping[str, str]) -> Sheet:
    if not read_as:
        return sheet
    new = {spelling(old): value for old, value in read_as.items()}
    return sheet.with_column(role, sheet.read(role, lambda cell: new.get(spelling(_OWN.get(cell, cell)), cell)))


def _keeping(rows: Iterator[tuple[int, Row]], path: str, keep: Callable[[str], None]) -> Iterator[tuple[int, Row]]:
    for number, row in rows:
        keep(pick(row, path) or "")
        yield number, row


def _scores(
    layout: Layout,
    export: exports.Export,
    paths: dict[str, str],
    options: Options,
    keep_reason: Callable[[str], None] | None,
) -> Sheet:
    (role,) = (role for role in SEVERAL if role in layout.roles)
    wanted = layout.roles[role]
    by_number = role == "judge" and options.threshold is not None
    passes: list[bool | None] = []

    def rows() -> Iterator[tuple[int, Row]]:
        for number, row, score in exports.scored(layout.source, export):
            if score.name in wanted and score.side in (role, None):
                if keep_reason:
                    keep_reason(score.reason)
                passes.append(None if by_number else score.passed)
                yield number, row | {"\0value": score.value, "\0by": score.by}

    sheet = layout.source.sheet({NAMED_IN[role]: "\0by"} | paths | {role: "\0value"}, rows())
    if not sheet.size:
        raise BadInput(f"{sheet.name} has no score named {wanted[0]!r}.")
    cells = [
        cell if passed is None else PASSED if passed else FAILED
        for cell, passed in zip(sheet.columns[role], passes, strict=True)
    ]
    headers = {**sheet.headers, role: ", ".join(wanted), NAMED_IN[role]: NAMED_IN[role]}
    return replace(sheet.with_column(role, cells), headers=headers)


def in_words(sheet: Sheet, role: str, words: tuple[str, str]) -> Sheet:
    """Writes a tool's own pass and fail as these two words."""
    new = {PASSED: words[0], FAILED: words[1]}
    cells = sheet.columns[role]
    return sheet.with_column(role, [new.get(cell, cell) for cell in cells]) if new.keys() & set(cells) else sheet
