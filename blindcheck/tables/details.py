"""What else is known of items: their stratum, chance of being sampled, group and lengths."""

from collections.abc import Callable, Sequence
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.records.evidence import Item
from blindcheck.tables.sheet import Sheet, read_sheet, share, text

LEAST_CHANCE = 1e-9


def columns(group_by: str | None) -> list[str]:
    return ["stratum", "inclusion_prob", *([group_by] if group_by else [])]


def added(
    items: list[Item], sheet: Sheet, ids: Sequence[str], source: Any, group_by: str | None, measured: Sequence[str]
) -> list[Item]:
    """Takes each from the labels' own sheet or else from `source`, the items' file. `measured` are its texts."""
    sheets, lengths = [(sheet, ids)], {}
    if source is not None:
        extra = read_sheet(source, "items", [], [*columns(group_by), *measured])
        if not extra.columns:
            raise BadInput(f"{extra.name} has no column 'id', so its rows cannot be matched to the labels.")
        sheets.append((extra, own_ids := extra.ids(unique=True)))
        if absent := {item.id for item in items if item.gold} - set(own_ids):
            raise BadInput(
                f"{extra.name} has no item with the id {min(absent)!r}. Check that the files use the same ids."
            )
        if measured and all(column in extra for column in measured):
            sizes = zip(*(map(len, extra.columns[column]) for column in measured), strict=True)
            lengths = dict(zip(own_ids, sizes, strict=True))

    def by_id(column: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for each, keys in sheets:
            for index, value in enumerate(each.read(column, parse) if column in each else ()):
                if value is not None and found.setdefault(keys[index], value) != value:
                    raise BadInput(f"{each.where(index)} gives the item {keys[index]!r} a second {column!r}. Keep one.")
        return found

    if group_by and not any(group_by in each for each, _ in sheets):
        raise BadInput(f"There is no column {group_by!r} to group by. Add it, or give a file that has it with --items.")
    strata, chances = by_id("stratum", text), by_id("inclusion_prob", _chance)
    groups = by_id(group_by, lambda cell: cell.strip()[:200] or None) if group_by else {}
    if strata and not chances:
        raise BadInput(
            "The items have a 'stratum' but no 'inclusion_prob'. Unweighted figures from a stratified sample are "
            "wrong: add each item's chance of being sampled, or remove 'stratum' if the sample was random."
        )
    for column, found in (("stratum", strata), ("inclusion_prob", chances)):
        if found and (lacking := next((item for item in items if item.gold and item.id not in found), None)):
            raise BadInput(f"The item {lacking.id!r} has no {column!r}, though others do. Give every item one.")
    if not (chances or groups or lengths):
        return items
    return [
        Item(*item[:5], strata.get(item.id), chances.get(item.id), groups.get(item.id), lengths.get(item.id, ()))
        for item in items
    ]


def _chance(cell: str) -> float | None:
    chance = share(cell)
    if chance is not None and chance < LEAST_CHANCE:
        raise ValueError("An item that was sampled had a chance above 0.")
    return chance
