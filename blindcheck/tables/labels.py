"""The people's side: items with their labels and gold."""

import re
from collections.abc import Callable
from functools import cache

from blindcheck import gold
from blindcheck.errors import BadInput
from blindcheck.records.evidence import Label
from blindcheck.records.words import listed
from blindcheck.tables.classes import Classes
from blindcheck.tables.sheet import Sheet

MOST_LABELS = 100  # On one item.

Settled = tuple[tuple[Label, ...], str | None, bool]  # An item's labels, its gold, and whether a draw chose that.
UNLABELLED: Settled = ((), None, False)


def one_each(sheet: Sheet, known: Classes) -> dict[str, Settled]:
    """From a table with a row and a label for each item."""
    read = known.label_reader()

    def settled(cell: str) -> Settled:
        value = read(cell)
        return ((Label("Annotator 1", value),), value, False) if value else UNLABELLED

    found = dict(zip(sheet.columns["id"], sheet.read("human", settled), strict=True))
    if len(found) < sheet.size:
        sheet.refuse_repeats(sheet.columns["id"], lambda id: f"the id {id!r}")
    return found


def by_raters(sheet: Sheet, known: Classes, seed: int, notes: list[str]) -> dict[str, Settled]:
    """From a row for each label."""
    ids, raters = sheet.columns["id"], sheet.read("rater", str.strip)
    sheet.refuse_repeats(list(zip(ids, raters, strict=True)), lambda key: "the item {!r} and rater {!r}".format(*key))
    label = _pseudonymous(set(raters), notes)
    given: dict[str, tuple[Label, ...]] = dict.fromkeys(ids, ())
    for id, rater, value in zip(ids, raters, sheet.read("human", known.label_reader()), strict=True):
        if value:
            given[id] += (label(rater, value),)
            if len(given[id]) > MOST_LABELS:
                raise BadInput(f"{sheet.name} has over {MOST_LABELS} labels on the item {id!r}, which is the limit.")

    @cache
    def agreed(labels: tuple[Label, ...]) -> Settled:
        return labels, gold.agreed([each.value for each in labels], known.names if known.ordinal else None), False

    found = dict(zip(given, map(agreed, given.values()), strict=True))
    for id, (labels, value, _) in found.items():
        if labels and not value:
            found[id] = labels, gold.drawn([each.value for each in labels], seed=seed, item_id=id), True
    return found


def _pseudonymous(raters: set[str], notes: list[str]) -> Callable[[str, str], Label]:
    names = sorted(raters, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    pseudonyms = {name: f"Annotator {place}" for place, name in enumerate(names, 1)}
    if len(names) > 1:
        key = [f"{pseudonyms[name]} is {name!r}" for name in names[:6]] + ["so on"] * (len(names) > 6)
        notes.append(f"The record uses pseudonyms: {listed(key)}.")
    return cache(lambda rater, value: Label(pseudonyms[rater], value))
