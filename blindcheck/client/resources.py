"""What the things on a server share: fields as attributes, lists of them, and downloads."""

import json
import operator
import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from blindcheck.client.connection import Connection
from blindcheck.errors import BadInput

if TYPE_CHECKING:
    from pandas import DataFrame

FilePath = str | os.PathLike[str]


class Resource:
    """The server's last answer about one thing. Each field of it is an attribute, and the main ones are declared."""

    collection: ClassVar[str]  # Its part of the address.
    id: int

    def __init__(self, connection: Connection, parent: str, fields: Mapping[str, Any]) -> None:
        self._connection, self._parent, self._fields = connection, parent, dict(fields)
        self._path = f"{parent}{self.collection}/{fields['id']}"

    if not TYPE_CHECKING:  # A type checker then still reports a misspelt name.

        def __getattr__(self, name: str) -> Any:
            if not name.startswith("_"):
                if name not in self._fields:
                    self._complete()
                if name in self._fields:
                    return self._fields[name]
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields})

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Resource) and self._path == other._path and self._connection.url == other._connection.url
        )

    def __hash__(self) -> int:
        return hash(self._path)

    def __repr__(self) -> str:
        shown = [
            f"{name}={self._fields[name]!r}" for name in ("id", "name", "username", "state") if name in self._fields
        ]
        return f"{type(self).__name__}({', '.join(shown)})"

    def to_dict(self) -> dict[str, Any]:
        return dict(self._fields)

    def _complete(self) -> None:
        """Fetches the fields that a list leaves out."""


class Addressed(Resource):
    """A thing with an address of its own, at which it can be read again."""

    _is_complete = False

    def refresh(self) -> Self:
        """Asks the server how it is now."""
        self._fields |= self._connection.get(self._path)
        self._is_complete = True
        return self

    def _complete(self) -> None:
        if not self._is_complete:
            self.refresh()

    def _change(self, method: str, step: str, body: Any = None) -> Self:
        """For a write whose answer is this same thing."""
        self._fields |= self._connection.write(method, self._path + step, body)
        return self


R = TypeVar("R", bound=Resource)


class Listing(list[R]):
    """All the pages of a list."""

    def to_frame(self) -> "DataFrame":
        """A row each. Nested fields become columns such as `headline.kappa.estimate`."""
        return import_module("pandas").json_normalize([each.to_dict() for each in self])


def listing(kind: type[R], connection: Connection, parent: str) -> Listing[R]:
    return Listing(kind(connection, parent, fields) for fields in connection.pages(parent + kind.collection))


def id_of(given: R | int, kind: type[R]) -> int:
    """Ids of different kinds overlap, so a judge given in place of a dataset must not pass for one."""
    if isinstance(given, kind):
        return given.id
    try:
        return operator.index(given)  # type: ignore[arg-type]
    except TypeError:
        raise BadInput(f"Give a {kind.__name__} or its id, not {given!r}.") from None


def download_frame(connection: Connection, path: str, **query: str) -> "DataFrame":
    """By way of JSON Lines, in which an id such as 007 and the label n/a stay as they are."""
    lines = connection.download(path, format="jsonl", **query).splitlines()
    return import_module("pandas").DataFrame([json.loads(line) for line in lines])


def download_file(connection: Connection, path: str, to: FilePath, **query: str) -> Path:
    """The file's ending is its format. A refusal leaves a file that is there already as it was."""
    file = Path(to)
    if not file.parent.is_dir():  # Checked first, since a download can open a round for good.
        raise BadInput(f"Cannot write {file}: there is no folder {file.parent}.")
    file.write_bytes(connection.download(path, format=file.suffix.removeprefix(".").lower(), **query))
    return file
