"""Knowing an item by its content, so that it is the same item in any file and under any id."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from labelling import importing

FEW = 8  # Up to this many contexts are quicker to compare one by one than to index.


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
        self._contexts: dict[str, list[str]] = defaultdict(list)
        self._indexes: dict[str, _ContextIndex] = {}
        for candidates, context in fingerprints:
            self._contexts[candidates].append(context)

    def __contains__(self, fingerprint: tuple[str, str]) -> bool:
        candidates, context = fingerprint
        parts = set(context.split())
        known = self._contexts.get(candidates, [])
        if len(known) <= FEW or not parts:
            return any(same_item(parts, other) for other in known)
        if candidates not in self._indexes:
            self._indexes[candidates] = _ContextIndex(known)
        return any(same_item(parts, other) for other in self._indexes[candidates].worth_comparing(parts))


def same_item(parts: set[str], context: str) -> bool:
    """For equal candidates: whether one context is all or some of the other."""
    other = set(context.split())
    return other <= parts or parts <= other


class _ContextIndex:
    """The contexts of many items that share their candidates, as items with short answers do."""

    def __init__(self, contexts: list[str]) -> None:
        self.having: dict[str, list[str]] = defaultdict(list)
        self.by_rarest_part: dict[str, list[str]] = defaultdict(list)
        distinct = set(contexts)
        for context in distinct:
            for part in context.split():
                self.having[part].append(context)
        for context in distinct:
            rarest = min(context.split(), key=lambda part: len(self.having[part]), default="")
            self.by_rarest_part[rarest].append(context)

    def worth_comparing(self, parts: set[str]) -> Iterator[str]:
        # A smaller context has its own rarest part among these. A larger one has all of these, so also the rarest.
        for part in ("", *parts):
            yield from self.by_rarest_part.get(part, [])
        yield from min((self.having.get(part, []) for part in parts), key=len)


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:32]
