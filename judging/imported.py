"""Verdicts from a judge that ran elsewhere.

An upload is checked in a temporary file, and then written in short transactions. Its rows carry the upload's number,
and nobody reads them until a last, small transaction raises `Run.uploads` to that number.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import Any

import django.db
from django.db.models import F

from accounts.leases import Lease, LeaseLost
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import JudgeConfig, folded
from judging import deleting, ledger, sizes, slots
from judging.models import Call, Run, RunItem
from judging.responses import storable

MAX_ORDER, MAX_DRAW = 26, 100
ITEMS_AT_ONCE = 4000

Row = (
    tuple[str, int, int, str | None]
    | tuple[str, int, int, str | None, str | None]
    | tuple[str, int, int, str | None, str | None, str | None]
)
Verdicts = dict[str, list[list[Any]]]  # By item id: the order, slot, value and reason of each call.


def import_verdicts(*, run: Run, rows: Iterable[Row]) -> int:
    """Stores rows of (item id, order, draw, value), all or none, and says how many were new.

    A reason may follow, and after it the question's name, which a judge of several questions needs.
    A value is a grade or a candidate's column, never a position; None or "" is a failed call. Further items may follow
    in a later upload, and the same rows again do nothing. An item's verdicts cannot be changed or added to afterwards.
    """
    if not run.judge.imported:
        raise Refused("This judge runs on an endpoint. Verdicts can be imported only for a judge that has none.")
    # A database with no name lives in a temporary file. It groups rows by item and finds repeats in flat memory.
    with closing(sqlite3.connect("")) as checked:
        orders = _check(run.judge.settings, rows, checked)
        chunks = _by_item(checked)
        lease = Lease.take(Run.objects.filter(deleting=False), run.pk)
        if lease is None:
            raise Refused("Other verdicts are being uploaded for this judge and dataset. Try again in a minute.")
        try:
            added = _upload(Run.objects.get(pk=run.pk), lease, chunks, orders)
        except LeaseLost:
            raise Refused("The upload was interrupted, or its dataset was deleted. None of it was kept.") from None
        finally:
            lease.end()
    run.refresh_from_db()
    return added


def _check(config: JudgeConfig, rows: Iterable[Row], checked: sqlite3.Connection) -> int:
    """Puts the rows in `checked`, and says how many different orders they have."""
    known = [{folded(value): value for value in question.answers} | {"": ""} for question in config.asked]
    orders: list[set[int]] = [set() for _ in config.asked]
    checked.execute("CREATE TABLE verdict (item, ord, draw, value, reason, UNIQUE (item, ord, draw))")
    for name, order, draw, given, *more in rows:
        if not (1 <= order <= MAX_ORDER and 0 <= draw <= MAX_DRAW):
            raise BadInput(f"Item {name!r}: `order` must be 1 to {MAX_ORDER}, and `draw` 0 to {MAX_DRAW}.")
        asked = more[1] if len(more) > 1 else None
        if config.several and not asked:
            raise BadInput(f"Item {name!r} has a verdict that names no question. Add a `question` column.")
        place = config.place_of(asked) if asked else 0
        answers, on = config.asked[place].answers, f" on {asked!r}" if config.several else ""
        value = given if given in answers else known[place].get(folded(given or ""))
        if value is None:
            raise BadInput(f"Item {name!r} has the verdict {given!r}{on}, which is not one of: {', '.join(answers)}.")
        reason, slot = storable(more[0]) if more and more[0] else "", slots.slot(place, int(draw))
        try:
            checked.execute("INSERT INTO verdict VALUES (?, ?, ?, ?, ?)", (name, int(order), slot, value, reason))
        except sqlite3.IntegrityError:
            twice = f"Item {name!r} has two verdicts{on} for order {order}, draw {draw}."
            raise BadInput(f"{twice} Import one judge at a time.") from None
        orders[place].add(order)
    most = max(map(len, orders))
    if not most:
        raise BadInput("There are no verdicts to import.")
    for question, own in zip(config.asked, orders, strict=True):
        if len(own) < most:  # Every item would fail on that question.
            lack = "verdicts in fewer orders than another has" if own else "no verdicts"
            raise BadInput(f"The question {question.name!r} has {lack}. Upload all questions together.")
    return most


def _by_item(checked: sqlite3.Connection) -> Iterator[Verdicts]:
    """In chunks, with the items in the order in which they first came."""
    calls = "json_group_array(json_array(ord, draw, value, reason))"
    items = checked.execute(f"SELECT item, {calls}, COUNT(*) FROM verdict GROUP BY item ORDER BY MIN(rowid)")
    chunks = sizes.chunks(items, lambda row: len(row[0]) + len(row[1]) + row[2] * sizes.PER_ROW, ITEMS_AT_ONCE)
    return ({name: json.loads(listed) for name, listed, _ in chunk} for chunk in chunks)


def _upload(run: Run, lease: Lease, chunks: Iterable[Verdicts], orders: int) -> int:
    row, number = Run.objects.filter(pk=run.pk), run.uploads + 1
    if run.calls_total and orders > run.orders:  # Every earlier item would then lack an order, and fail.
        raise Refused(f"These verdicts have {orders} orders, and the earlier ones {run.orders}. Import a new judge.")
    if run.uploading:  # The last upload was killed halfway.
        deleting.delete_rows(lease, upload=number)
    with lease.writing():
        row.update(uploading=True)
    calls = failed = 0
    try:
        for verdicts in chunks:
            new = _new_among(run, verdicts)
            with sizes.taking_turns(), lease.writing():
                _insert(run, new, number)
            calls += sum(map(len, new.values()))
            failed += sum(not value for listed in new.values() for _, _, value, _ in listed)
    except Exception:
        with suppress(LeaseLost, django.db.Error):  # Whatever stays is hidden, and the next upload removes it.
            deleting.delete_rows(lease, upload=number)
        raise
    with lease.writing():
        items = run.items.count()
        row.update(
            uploads=number,
            uploading=False,
            orders=run.orders if run.calls_total else orders,
            items_total=items,
            items_done=items,
            calls_total=F("calls_total") + calls,
            calls_done=F("calls_done") + calls,
            calls_failed=F("calls_failed") + failed,
        )
    return calls


def _new_among(run: Run, verdicts: Verdicts) -> Verdicts:
    stored: dict[str, list[list[Any]]] = {}
    if run.calls_total:
        items = RunItem.objects.filter(run=run, name__in=list(verdicts))
        for name, *call in items.values_list("name", "calls__order", "calls__draw", "calls__value"):
            if call[0] is not None:  # An item that earlier uploads left out has no calls.
                stored.setdefault(name, []).append(call)
    for name, calls in stored.items():
        if sorted(calls) != sorted(call[:3] for call in verdicts[name]):
            raise Refused(f"Item {name!r} already has other verdicts. Import these as a new judge.")
    return {name: calls for name, calls in verdicts.items() if name not in stored}


def _insert(run: Run, verdicts: Verdicts, upload: int) -> None:
    """Plain SQL, which is ten times as fast as building a model for each row."""
    ledger.execute_many(
        "INSERT INTO judging_runitem (run_id, name, texts, upload) VALUES (%s, %s, '{}', %s) ON CONFLICT DO NOTHING",
        [(run.pk, name, upload) for name in verdicts],
    )
    ids = dict(RunItem.objects.filter(run=run, name__in=list(verdicts)).values_list("name", "pk"))
    done, empty = Call.State.DONE.value, ("unreadable", "The imported verdict is empty.")
    ledger.execute_many(
        'INSERT INTO judging_call (run_id, item_id, upload, state, "order", draw, value, reason, failure, error) '
        "VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
        [
            (run.pk, ids[name], upload, done, order, draw, value, reason, *(("", "") if value else empty))
            for name, calls in verdicts.items()
            for order, draw, value, reason in calls
        ],
    )
