"""Who has seen a verdict on which item. Items are known by content, so this holds across files and validations."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection, transaction

from accounts.models import User
from labelling import bulk
from labelling.fingerprints import Fingerprint, Fingerprints, same_item
from labelling.models import Exposure, ExposurePart

__all__ = ["Fingerprint", "Fingerprints", "batches", "expose", "has_seen_any", "note_printed", "seen_by"]

T = TypeVar("T")
Questions = Sequence[str] | None  # None asks about a verdict on any question.

EVERY_QUESTION = ""
BATCH = 2000
ROWS_PER_ITEM = 10  # Past this, reading all exposures that share an item's candidates is slower than searching them.

# These are SQL because they run for each item, and the ORM takes ten times longer to build them than they take to run.
INSERT = """
    INSERT INTO labelling_exposure (user_id, candidates, context, question) VALUES {}
    ON CONFLICT DO NOTHING RETURNING id, candidates, context
"""
WITH_CANDIDATES = "SELECT context FROM labelling_exposure WHERE {} AND candidates = %s"
# CROSS JOIN makes SQLite start from the part, where it might otherwise go through all of a person's exposures.
WITH_PART = """
    SELECT context FROM labelling_exposurepart part CROSS JOIN labelling_exposure seen
    WHERE seen.id = part.exposure_id AND {} AND part.digest
"""
COUNT_PART = "SELECT COUNT(*) FROM (SELECT 1 FROM labelling_exposurepart WHERE digest = %s LIMIT 1000) AS some_rows"


def expose(
    user: User | None, fingerprints: Iterable[Fingerprint], questions: Sequence[str] = (EVERY_QUESTION,)
) -> None:
    """Call this before the verdicts leave the server."""
    user_id = user.pk if user else None
    for batch in batches((*fingerprint, question) for fingerprint in fingerprints for question in questions):
        # Sorted, so that two requests cannot deadlock.
        values = list(chain.from_iterable((user_id, *row) for row in sorted(batch)))
        started = time.monotonic()
        with transaction.atomic():
            added = _query(INSERT.format(", ".join(["(%s, %s, %s, %s)"] * len(batch))), values)
            if parts := _part_rows(user_id, added):
                bulk.insert("default", ExposurePart._meta.db_table, ["exposure_id", "digest", "rarest"], parts)
        if len(batch) == BATCH and connection.vendor == "sqlite":
            time.sleep((time.monotonic() - started) / 3)  # SQLite keeps no queue of writers, so leave them a gap.


def note_printed(texts: Iterable[tuple[Iterable[str], Iterable[str]]]) -> None:
    """The command line wrote verdicts on these items, each given as (context and reference, candidates)."""
    expose(None, (Fingerprint.of(context, candidates) for context, candidates in texts))


def seen_by(user_id: int | None, among: Iterable[Fingerprint], questions: Questions = None) -> Fingerprints:
    """A set that holds those of `among` that this person has seen. Ask it about no others."""
    counted = [] if questions is None else [EVERY_QUESTION, *questions]
    found: list[tuple[str, str]] = []
    for batch in batches(set(among)):
        most = ROWS_PER_ITEM * len(batch)
        sharing = Exposure.objects.filter(user=user_id, candidates__in={each.candidates for each in batch})
        rows = list(sharing.values_list("candidates", "context", "question")[: most + 1])
        if len(rows) <= most:
            found += [(candidates, context) for candidates, context, on in rows if not counted or on in counted]
            continue
        for each in batch:
            found += [(each.candidates, context) for context in islice(_search(user_id, each, counted), 1)]
    return Fingerprints(found)


def has_seen_any(user_id: int | None, fingerprints: Iterable[Fingerprint], questions: Questions = None) -> bool:
    """`fingerprints` is read only as far as it must be."""
    for batch in batches(fingerprints if Exposure.objects.filter(user=user_id).exists() else ()):
        seen = seen_by(user_id, batch, questions)
        if any(fingerprint in seen for fingerprint in batch):
            return True
    return False


def batches(values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch


def _search(user_id: int | None, fingerprint: Fingerprint, questions: list[str]) -> Iterator[str]:
    """Contexts with which this person has seen the item, found without reading all that share its candidates."""
    theirs = "user_id IS NULL" if user_id is None else f"user_id = {user_id:d}"
    if questions:
        theirs += f" AND question IN ({_marks(questions)})"

    def contexts(statement: str, *values: object) -> list[str]:
        return [context for (context,) in _query(statement.format(theirs), [*questions, *values])]

    parts = fingerprint.context.split()
    if not parts:
        yield from contexts(f"{WITH_CANDIDATES} LIMIT 1", fingerprint.candidates)
        return
    # The same context, none, or one part of it alone.
    simple = [fingerprint.context, "", *parts]
    yield from contexts(f"{WITH_CANDIDATES} AND context IN ({_marks(simple)})", fingerprint.candidates, *simple)
    # A smaller context of several parts is marked under one of these.
    digests = [_part_digest(user_id, fingerprint.candidates, part) for part in parts]
    smaller = contexts(f"{WITH_PART} IN ({_marks(digests)}) AND part.rarest = %s", *digests, True)
    yield from (context for context in smaller if same_item(set(parts), context))
    # A larger context has all of these parts, so it is enough to look under the one that the fewest have.
    rarest = min(digests, key=lambda digest: _query(COUNT_PART, [digest])[0][0])
    has_all = " AND context LIKE %s" * len(parts)
    yield from contexts(f"{WITH_PART} = %s {has_all} LIMIT 1", rarest, *(f"%{part}%" for part in parts))


def _part_rows(user_id: int | None, exposures: list[tuple[int, str, str]]) -> list[tuple[int, int, bool]]:
    several = [(pk, candidates, context.split()) for pk, candidates, context in exposures if " " in context]
    counts = Counter(part for _, _, parts in several for part in parts)
    rows = []
    for pk, candidates, parts in several:
        rarest = min(parts, key=counts.__getitem__)
        rows += [(pk, _part_digest(user_id, candidates, part), part == rarest) for part in parts]
    return rows


def _part_digest(user_id: int | None, candidates: str, part: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{user_id} {candidates} {part}".encode()).digest()[:8], signed=True)


def _query(statement: str, values: list[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall()


def _marks(values: list[Any]) -> str:
    return ", ".join(["%s"] * len(values))
