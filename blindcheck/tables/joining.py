"""Whether two files' ids mean the same items."""

import re
from collections.abc import Collection, Sequence

from blindcheck.files import pick
from blindcheck.files.writing import unescaped
from blindcheck.tables import names
from blindcheck.tables.layout import Doubt, Layout
from blindcheck.tables.options import Options, Unclear
from blindcheck.tables.sheet import Sheet, extra

MOST_WITNESSES = 3
_FLOAT = re.compile(r"(-?\d+)\.0+")


def settle_ids(found: Sequence[Layout], options: Options) -> None:
    """Gives a file that has no id column the one that it shares with the others, or else a doubt."""
    for layout in found:
        lone_labels = len(found) == 1 and layout.kind == "labels" and "rater" not in layout.roles
        if "id" in layout.roles or layout.kind == "table" or lone_labels:
            continue
        others = [other for other in found if other is not layout]
        shared = [column for column in _keys(layout) if all(other.source.find(column) for other in others)]
        ids = [column for column in shared if names.is_id(column)]
        # Where another file has an id of its own, the user must say which of its two columns joins them.
        is_plain = len(ids) == 1 and all(other.roles.get("id", ids) == ids for other in others)
        if is_plain and not options.paths(layout.kind, "id"):
            layout.take("id", ids, "the items' ids")
            continue
        cause = f"{layout.source.name} has no column 'item_id', so its rows cannot be matched to items."
        if shared:
            layout.doubts.append(Doubt("id", cause, (ids or shared)[:1]))
        else:
            own = [column for column in _keys(layout) if names.is_id(column)]
            layout.doubts.append(Doubt(f"{layout.kind}.id", cause, own[:1]))


def witnesses(one: Layout, other: Layout, options: Options) -> list[str]:
    """Columns of both files that could show their ids to be wrong. Ids that the user chose are not doubted."""
    if one.source is other.source or other.is_our_output or any("id" not in each.roles for each in (one, other)):
        return []
    if options.paths(one.kind, "id") or options.paths(other.kind, "id"):
        return []
    numbered = all(value.isdecimal() for value in one.source.sample(one.roles["id"][0]))
    shared = [
        column
        for column in _keys(one)
        if column in other.free() and (names.is_id(column) or numbered) and not _counts(one, other, column)
    ]
    return sorted(shared, key=lambda column: not names.is_id(column))[:MOST_WITNESSES]


def refuse_wrong_join(one: Sheet, other: Sheet, columns: Sequence[str]) -> None:
    """If a column names the same things in both files, but under other ids, then the ids do not name items."""
    for column in columns:
        here, there = (dict(zip(each.columns["id"], each.columns[extra(column)], strict=True)) for each in (one, other))
        shared = set(here.values()).intersection(there.values()) - {""}
        comparable = [id for id, value in here.items() if value in shared]
        moved = [id for id in comparable if there.get(id, here[id]) != here[id]]
        disagree = 20 * len(moved) > len(comparable) or not here.keys() & there.keys()
        if disagree and 2 * len(shared) > min(len(here), len(there)):
            raise Unclear(
                f"{one.name} and {other.name} share the values of {column!r}, but give them different ids under "
                f"{one.header('id')!r}, which may only count each file's rows.",
                ("column", f"id={column}"),
            )


def matched(ids: list[str], known: Collection[str]) -> list[str]:
    """Spells each id as `known` does. pandas saves 1 as 1.0, and our CSV export saves +abc as '+abc."""
    strangers = [id for id in ids if id not in known]
    if not strangers or not any("." in text or "'" in text for text in ("".join(strangers), "".join(known))):
        return ids
    spelt = {_plain(id): id for id in known}
    respelt = {id: spelt.get(_plain(id), id) for id in strangers}
    return [respelt.get(id, id) for id in ids]


def _plain(id: str) -> str:
    whole = _FLOAT.fullmatch(id)
    return whole[1] if whole else unescaped(id)


def _keys(layout: Layout) -> list[str]:
    """The columns that differ from item to item in the first rows, as an id does."""
    head = layout.source.head
    own = {pick(row, layout.roles["id"][0]) for row in head} if "id" in layout.roles else ()
    least = 0.9 * len(own) if own else len(head) / 10
    columns = [column for column in layout.free() if column in layout.source.top]
    samples = {column: layout.source.sample(column) for column in columns}
    return [
        column
        for column, values in samples.items()
        if len(set(values)) >= max(least, 1) and not names.could_be_answers(column, values)
    ]


def _counts(one: Layout, other: Layout, column: str) -> bool:
    """Whether the column counts the rows of both files, in their order, and so says nothing about items."""
    samples = [layout.source.sample(column) for layout in (one, other)]
    if all(each.roles["id"] != ["id"] for each in (one, other)) and column == "id":
        return True
    return all(names.counts_rows(values) and values == sorted(values, key=int) for values in samples)
