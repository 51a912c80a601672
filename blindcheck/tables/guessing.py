"""Columns that lack their documented names: taken where name and values are plain, and otherwise only suggested."""

from collections.abc import Sequence
from difflib import get_close_matches

from blindcheck.files.values import words
from blindcheck.records.words import listed
from blindcheck.tables import exports, names
from blindcheck.tables.layout import DOCUMENTED, HOLDS, WIDEST_SUGGESTION, Doubt, Layout
from blindcheck.tables.spelling import spelling


def take_rater(layout: Layout) -> None:
    """Only beside one column of labels, since `annotator` by itself may hold the labels."""
    ids = [id for path in layout.roles.get("id", ()) for id in layout.source.sample(path)]
    if layout.kind == "table" and len(set(ids)) == len(ids):
        return  # With a row for each item, the labels are gold, whoever gave them.
    if "rater" not in layout.roles and len(layout.roles.get("human", ())) <= 1:
        column = layout.named(names.RATER_COLUMNS)
        others = [each for each in layout.free() if each != column and names.is_answer(each, "human")]
        if column and ("human" in layout.roles or others or names.is_id(column)):
            layout.take("rater", [column], "who gave each label")


def _candidates(layout: Layout) -> list[str]:
    """The columns that could hold labels or verdicts. A list of one value is that value, so its element is left out."""
    found = [column for column in layout.free() if names.could_be_answers(column, layout.source.sample(column))]
    lists = {column for column in found if f"{column}.1" in found}
    return [
        column
        for column in found
        if column not in lists and column.removesuffix(".0") not in set(found) - lists - {column}
    ]


def take_answers(layout: Layout, role: str) -> None:
    candidates = _candidates(layout)
    plain = [column for column in candidates if names.side(column) == role]
    if not plain and layout.kind != "table" and not exports.recognise(layout.source):
        plain = [column for column in candidates if names.is_answer(column, role)]
    # A rater may have no label in the first rows, so the others of a series are found by their names alone.
    series = [column for column in layout.free() if plain and names.is_series([plain[0], column])]
    if role == "human" and len(series) > 1 and set(plain) <= set(series):
        layout.roles.pop("rater", None)
        layout.take(role, series, "a column for each rater")
    elif len(plain) == 1:
        layout.take(role, plain, HOLDS[role])


def doubt(layout: Layout, role: str, given: Sequence[str] | None) -> Doubt:
    source = layout.source
    choices = layout.scores + source.columns
    has = ", ".join(repr(name[:80]) for name in choices[:WIDEST_SUGGESTION])
    has += " and more" * (len(choices) > WIDEST_SUGGESTION)
    if given:
        absent = next((path for path in given if not source.find(path) and path not in layout.scores), given[0])
        close = get_close_matches(absent, choices, 1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        return Doubt(role, f"{source.name} has no column {absent!r}.{hint} It has {has}.")
    if layout.kind != "table" and (export := exports.recognise(source)):
        cure = f"Give them in a file of their own, with --{layout.kind}."
        cure += f" Its other scores are {listed([repr(name) for name in layout.scores])}." if layout.scores else ""
        return Doubt(role, f"{source.name} is {export.tool}'s export, and {HOLDS[role]} were not found in it. {cure}")
    name = DOCUMENTED.get((layout.kind, role), role)
    cause = f"{source.name} has no column {name!r}, and it is not plain which holds {HOLDS[role]}. It has {has}."
    if layout.kind == "table" and role == "judge" and not _candidates(layout):
        cause += " If it holds labels alone, give it as --labels."
    return Doubt(role, cause, _likely(layout, role))


def _likely(layout: Layout, role: str) -> list[str]:
    suggested = {path for doubt in layout.doubts for path in doubt.likely}
    candidates = [column for column in _candidates(layout) if column not in suggested]
    if layout.kind == "verdicts" and not candidates:
        return layout.roles.get("judge_name", [])
    values = {column: set(map(spelling, set(layout.source.sample(column)))) for column in candidates}
    hints = {"human": names.MAYBE_PEOPLE, "judge": names.MAYBE_JUDGES}
    other = "judge" if role == "human" else "human"
    opposite = {spelling(value) for path in layout.roles.get(other, ()) for value in layout.source.sample(path)}

    def merit(column: str) -> tuple[int, ...]:
        found = set(words(column))
        lean = len(found & hints[role]) - len(found & hints[other])
        return (names.side(column) == role, bool(values[column] & opposite), len(values[column]) > 1, lean)

    best = max(candidates, key=merit, default=None)
    if best is None or max(merit(best)) < 1:
        return []
    # Columns that are alike in every way are probably one for each rater.
    alike = [each for each in candidates if merit(each) == merit(best) and values[each] & values[best]]
    several = role == "human" and "rater" not in layout.roles and (layout.kind == "labels" or other in layout.roles)
    return alike[:WIDEST_SUGGESTION] if several else [best]
