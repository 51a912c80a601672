"""Finding a dataset's items by their words, in any letter case and any script.

Neither database can do that quickly: SQLite knows the case of ASCII letters only, and PostgreSQL's depends on its
locale. So the first search writes the items' text, in one case, to files in the data folder, and searches scan those.
They hold only the columns that were asked for, so no match can tell of a hidden one. They can be deleted at any time.
"""

import hashlib
import mmap
import re
import shutil
import time
import unicodedata
from array import array
from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

from blindcheck.atomic_write import replacing
from blindcheck.errors import BadInput, Refused
from blindcheck.files.values import storable, strings, structure
from labelling import importing, items
from labelling.models import Dataset

FORMAT = 1  # Raise it with any change to the files, or to `fold`.
PART_ITEMS = 5_000  # To a file. A file holds its items' texts, and then the offset of each and of their end.
OFFSET_BYTES = array("Q").itemsize
MAX_TERMS = 10
MAX_QUERY = 500

_TERM = re.compile(r'["“”„]([^"“”„]*)["“”„]|([^\s"“”„]+)')


def fold(text: str) -> str:
    """The form in which texts are compared: "Straße" is "STRASSE", and any run of white space is one space."""
    if text.isascii():
        return " ".join(text.lower().split())
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", storable(text)).casefold())
    # Turkish pairs I with a dotless small letter, and i with a dotted capital. All four count as one letter.
    return " ".join(folded.replace("i\u0307", "i").replace("\u0131", "i").split())


def terms_of(query: str) -> list[str]:
    """Its words and its phrases in quotation marks, folded."""
    if len(query) > MAX_QUERY:
        raise BadInput(f"A search can hold {MAX_QUERY} characters, and this one has {len(query):,}.")
    folded = (fold(phrase or word) for phrase, word in _TERM.findall(query))
    terms = list(dict.fromkeys(filter(None, folded)))
    if len(terms) > MAX_TERMS:
        raise BadInput(f"Search for at most {MAX_TERMS} words. Put a longer passage in quotation marks.")
    return terms


def readable(text: str) -> str:
    """A field's words as a reader sees them. For a chat or other JSON, that is its values with no escapes."""
    value = structure(text)
    return text if value is None else " ".join(strings(value))


class Index:
    """The ids of a ready dataset's items, and their text in some columns."""

    def __init__(self, dataset: Dataset, columns: Sequence[str]) -> None:
        self.dataset, self.columns = dataset, columns
        about = repr((FORMAT, PART_ITEMS, dataset.content_hash, dataset.id_column, sorted(columns)))
        self.name = hashlib.sha256(about.encode()).hexdigest()[:32]
        self.starts = range(0, dataset.size, PART_ITEMS)

    def prepare(self, seconds: float) -> int:
        """Writes missing files until about this long has passed. Returns the percentage that is then written."""
        deadline = time.monotonic() + seconds
        missing = [start for start in self.starts if not self._path(start).exists()]
        while missing and time.monotonic() < deadline:
            self._write(missing.pop(0))
        return 100 * (len(self.starts) - len(missing)) // len(self.starts) if missing else 100

    def find(self, terms: Sequence[str]) -> list[int]:
        """The positions of the items that hold every term, in the file's order."""
        needles = sorted((term.encode() for term in terms), key=len, reverse=True)  # The longest is likely the rarest.
        found = []
        for start in self.starts:
            try:
                found += self._scan(start, needles)
            except FileNotFoundError:
                self._write(start)
                found += self._scan(start, needles)
        return found

    def _path(self, start: int) -> Path:
        return _folder(self.dataset.pk) / f"{self.name}-{start}"

    def _scan(self, start: int, needles: Sequence[bytes]) -> list[int]:
        count = min(PART_ITEMS, self.dataset.size - start)
        with self._path(start).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            offsets = array("Q", text[-OFFSET_BYTES * (count + 1) :]).tolist()
            places: Sequence[int] = range(count)
            for needle in needles:
                places = [place for place in places if text.find(needle, offsets[place], offsets[place + 1]) >= 0]
        return [start + place for place in places]

    def _write(self, start: int) -> None:
        folder = _folder(self.dataset.pk)
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(exist_ok=True)
        try:
            with replacing(self._path(start)) as file:
                offsets = array("Q", [0])
                for chunk in items.walk(self.dataset, start, start + PART_ITEMS):
                    for item in chunk:
                        offsets.append(offsets[-1] + file.write(self._text_of(item)))
                file.write(offsets.tobytes())
        finally:
            self._require_unchanged()
        for path in folder.glob("[0-9a-f]*"):
            if not path.name.startswith(self.name):  # It was written for other columns.
                path.unlink(missing_ok=True)

    def _text_of(self, item: items.StoredItem) -> bytes:
        """A line to a field. No term holds a line break, so none matches across two fields."""
        texts = [item.key, *map(readable, importing.fields(item, self.columns).values())]
        return "\n".join(map(fold, texts)).encode()

    def _require_unchanged(self) -> None:
        """Someone may have deleted the dataset, or changed its ids, while it was read. Its text must not stay."""
        same = Dataset.objects.filter(pk=self.dataset.pk, state=Dataset.State.READY, id_column=self.dataset.id_column)
        if not same.exists():
            forget(self.dataset.pk)
            raise Refused(f"{self.dataset.name} was changed or deleted while it was being searched.")


def forget(dataset_id: int) -> None:
    """Call it whenever a dataset's text is deleted, once the dataset is no longer ready."""
    shutil.rmtree(_folder(dataset_id), ignore_errors=True)


def forget_all() -> None:
    shutil.rmtree(settings.DATA_DIR / "search", ignore_errors=True)


def _folder(dataset_id: int) -> Path:
    return settings.DATA_DIR / "search" / str(dataset_id)
