"""Verdicts from a judge that ran elsewhere."""

from collections.abc import Iterable

from django.db import connections, transaction

from blindcheck.errors import BadInput, Refused
from blindcheck.judges import folded
from judging import ledger
from judging.models import DATABASE, Call, Run, RunItem

MAX_ORDER, MAX_DRAW = 26, 100


def import_verdicts(*, run: Run, rows: Iterable[tuple[str, int, int, str | None]]) -> int:
    """Stores rows of (item id, order, draw, value), all or none, and says how many were new.

    A value is a grade or a candidate's column, never a position; None or "" is a failed call. Importing the same rows
    again does nothing, and an item's verdicts cannot be changed or added to afterwards.
    """
    if not run.judge.imported:
        raise Refused("This judge runs on an endpoint. Verdicts can be imported only for a judge that has none.")
    verdicts = _checked(run.judge.settings.classes, rows)
    with transaction.atomic(DATABASE):
        ledger.lock(run.pk)
        stored: dict[str, dict[tuple[int, int], str]] = {}
        for name, order, draw, value in run.calls.values_list("item__name", "order", "draw", "value"):
            stored.setdefault(name, {})[order, draw] = value
        if changed := [name for name in verdicts if stored.get(name, verdicts[name]) != verdicts[name]]:
            raise Refused(f"Item {changed[0]!r} already has other verdicts. Import these as a new judge.")
        ids = dict(run.items.values_list("name", "pk"))
        items = [RunItem(run_id=run.pk, name=name, texts="{}") for name in verdicts if name not in ids]
        ids |= {item.name: item.pk for item in RunItem.objects.bulk_create(items, batch_size=1000)}
        failure = ("unreadable", "The imported verdict is empty.")
        new = [
            (run.pk, ids[name], order, draw, Call.State.DONE.value, value, *(("", "") if value else failure))
            for name, values in verdicts.items()
            if name not in stored
            for (order, draw), value in values.items()
        ]
        with connections[DATABASE].cursor() as cursor:
            cursor.executemany(
                'INSERT INTO judging_call (run_id, item_id, "order", draw, state, value, failure, error) '
                "VALUES (%s, %s, %s, %s, %s, %s, %s, %s)",
                new,
            )
        calls = run.calls.count()
        Run.objects.filter(pk=run.pk).update(
            orders=run.calls.values("order").distinct().count(),
            items_total=len(ids),
            items_done=len(ids),
            calls_total=calls,
            calls_done=calls,
            calls_failed=run.calls.filter(value="").count(),
        )
    run.refresh_from_db()
    return len(new)


def _checked(
    classes: tuple[str, ...], rows: Iterable[tuple[str, int, int, str | None]]
) -> dict[str, dict[tuple[int, int], str]]:
    known = {folded(value): value for value in classes} | {"": ""}
    verdicts: dict[str, dict[tuple[int, int], str]] = {}
    for name, order, draw, given in rows:
        if not (1 <= order <= MAX_ORDER and 0 <= draw <= MAX_DRAW):
            raise BadInput(f"Item {name!r}: `order` must be 1 to {MAX_ORDER}, and `draw` 0 to {MAX_DRAW}.")
        value = given if given in classes else known.get(folded(given or ""))
        if value is None:
            raise BadInput(f"Item {name!r} has the verdict {given!r}, which is not one of: {', '.join(classes)}.")
        if (order, draw) in verdicts.setdefault(name, {}):
            raise BadInput(
                f"Item {name!r} has two verdicts for order {order}, draw {draw}. Import one judge at a time."
            )
        verdicts[name][order, draw] = value
    if not verdicts:
        raise BadInput("There are no verdicts to import.")
    return verdicts
