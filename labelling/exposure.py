"""Who has seen a verdict on which item. Items are known by content, so this holds across files and validations."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

from django.db import connection, transaction

from accounts.models import User
from labelling import importing
from labelling.models import Exposure

T = TypeVar("T")
BATCH = 2000


class Shown(Protocol):
    """A queue, or a judge's fields."""

    @property
    def columns(self) -> Sequence[str]: ...

    @property
    def candidates(self) -> Sequence[str]: ...


class Fingerprint(NamedTuple):
    """Independent of column names, of the candidates' order and of white space."""

    candidates: str
    context: str

    @classmethod
    def of(cls, context: Iterable[str], candidates: Iterable[str]) -> "Fingerprint":
        parts = {_digest(text)[:12] for text in context if text.strip()}
        return cls(_digest(" ".join(sorted(map(_digest, candidates)))), " ".join(sorted(parts)))

    @classmethod
    def of_fields(cls, fields: Mapping[str, str], candidates: Sequence[str]) -> "Fingerprint":
        context = (text for column, text in fields.items() if column not in candidates)
        return cls.of(context, (fields[column] for column in candidates))

    @classmethod
    def of_item(cls, item: importing.HasRow, shown: Shown) -> "Fingerprint":
        return cls.of_fields(importing.fields(item, shown.columns), shown.candidates)


class Fingerprints:
    """A set of items. It also holds an item that is shown with more, or less, of the same context."""

    def __init__(self, fingerprints: Iterable[tuple[str, str]] = ()) -> None:
        self.contexts: dict[str, list[set[str]]] = defaultdict(list)
        for candidates, context in fingerprints:
            self.contexts[candidates].append(set(context.split()))

    def __contains__(self, fingerprint: Fingerprint) -> bool:
        context = set(fingerprint.context.split())
        return any(known <= context or context <= known for known in self.contexts.get(fingerprint.candidates, ()))


def expose(user: User | None, fingerprints: Iterable[Fingerprint]) -> None:
    """Call this before the verdicts leave the server."""
    statement = (
        "INSERT INTO labelling_exposure (user_id, candidates, context) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"
    )
    for batch in batches(fingerprints):
        with transaction.atomic(), connection.cursor() as cursor:  # Sorted, so that two requests cannot deadlock.
            cursor.executemany(statement, [(user.pk if user else None, *fingerprint) for fingerprint in sorted(batch)])


def note_printed(texts: Iterable[tuple[Iterable[str], Iterable[str]]]) -> None:
    """The command line wrote verdicts on these items, each given as (context and reference, candidates)."""
    expose(None, (Fingerprint.of(context, candidates) for context, candidates in texts))


def seen_by(user_id: int | None, among: Iterable[Fingerprint]) -> Fingerprints:
    rows: list[tuple[str, str]] = []
    for batch in batches({fingerprint.candidates for fingerprint in among}):
        rows += Exposure.objects.filter(user=user_id, candidates__in=batch).values_list("candidates", "context")
    return Fingerprints(rows)


def has_seen_any(user_id: int | None, fingerprints: Iterable[Fingerprint]) -> bool:
    """`fingerprints` is read only as far as it must be."""
    for batch in batches(fingerprints if Exposure.objects.filter(user=user_id).exists() else ()):
        seen = seen_by(user_id, batch)
        if any(fingerprint in seen for fingerprint in batch):
            return True
    return False


def batches(values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:32]
