"""JSON Lines, and JSON: a list of rows, or another tool's export with such a list inside."""

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Any, TextIO

from blindcheck.errors import BadInput
from blindcheck.files import limits
from blindcheck.files.source import Rows, Source
from blindcheck.files.values import DECODER, Row, load, structure

# Inspect, promptfoo, and the names that people give the list themselves.
KNOWN_PLACES = ("samples", "results.results", "data", "rows", "items", "examples", "records", "instances")
CHUNK = 1 << 18
_SPACE = re.compile(r"[ \t\r\n]*")


def read(source: Source) -> Rows:
    with source.text() as text:
        opening = Scanner(source, text).peek()
        text.seek(0)
        lines = opening != "[" and _has_a_row_per_line(source, text)
        text.seek(0)
        if opening:
            yield from _lines(source, text) if lines else _document(source, text)


def _has_a_row_per_line(source: Source, text: TextIO) -> bool:
    first, _, rest = text.read(limits.ROW_CHARACTERS + CHUNK).strip().partition("\n")
    if source.name.lower().endswith((".jsonl", ".ndjson")):
        return first.strip() != "{"
    return bool(rest) and structure(first) is not None


def _lines(source: Source, text: TextIO) -> Rows:
    number = 0
    while line := text.readline(limits.ROW_CHARACTERS + 1):
        number += 1
        if len(line) > limits.ROW_CHARACTERS:
            raise source.fault(number, limits.TOO_LONG)
        if number > 3 * limits.ROWS:
            raise BadInput(f"{source.name} {limits.TOO_MANY}")
        if line.isspace():
            continue
        try:
            value = load(line.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            problem = f"is not valid JSON ({error.msg}: character {error.pos + 1:,}). Each line must be one object."
            raise source.fault(number, problem) from None
        except RecursionError:
            raise source.fault(number, limits.TOO_DEEP) from None
        yield number, _row(source, number, value)


def _document(source: Source, text: TextIO) -> Rows:
    source.unit = "row"
    place = _place_of_rows(Scanner(source, text))
    text.seek(0)
    scanner = Scanner(source, text)
    number = 0
    for found, values in scanner.lists():
        if found == place:
            for value in values:
                number += 1
                row = _row(source, number, value)
                yield number, _inspect_sample(row) if place == "samples" and "epoch" in row else row
    if scanner.peek():
        raise scanner.fault("goes on after the end of the JSON. Save one list of rows, or one row on each line.")


def _place_of_rows(scanner: "Scanner") -> str:
    places = []
    for place, values in scanner.lists():
        if not place:
            return place
        if isinstance(next(values, None), dict):
            places.append(place)
    name = scanner.source.name
    choices = [place for place in places if place in KNOWN_PLACES] or places
    if not choices:
        raise BadInput(
            f'{name} holds no list of rows. Save it as [{{"id": ...}}, ...] or as JSON Lines; '
            'with pandas, that is to_json(orient="records").'
        )
    if len(choices) > 1:
        listed = ", ".join(repr(place[:80]) for place in choices[:8])
        raise BadInput(f"{name} holds several lists that could be its rows: {listed}. Save the one you mean by itself.")
    return choices[0]


def _row(source: Source, number: int, value: Any) -> Row:
    if not isinstance(value, dict):
        raise source.fault(number, 'is not an object with named fields, such as {"id": "q1", "answer": "..."}.')
    return value


def _inspect_sample(sample: Row) -> Row:
    """Each epoch is a new answer, and so an item of its own. The run's event log is no part of it."""
    row = {key: value for key, value in sample.items() if key not in ("events", "events_data", "attachments")}
    if row["epoch"] != "1" and "id" in row:
        row["id"] = f"{row['id']}_epoch_{row['epoch']}"
    return row


class Scanner:
    """Steps through a JSON document of any size, and hands one value at a time to the standard decoder.

    Streaming parsers retype numbers and refuse the NaN that Python's tools write; the standard decoder does neither.
    """

    def __init__(self, source: Source, text: TextIO) -> None:
        self.source, self.text = source, text
        self.buffer, self.at, self.lines_before = "", 0, 0

    def lists(self, place: tuple[str, ...] = ()) -> Iterator[tuple[str, Iterator[Any]]]:
        """Each list that is not inside another, with its dotted place."""
        if len(place) > limits.NESTING:
            raise self.fault(limits.TOO_DEEP)
        if self.peek() == "[":
            values = (self._value() for _ in self._members("]"))
            yield ".".join(place), values
            deque(values, maxlen=0)
        elif self.peek() == "{":
            for _ in self._members("}"):
                key = self._value()
                self._take(":")
                yield from self.lists((*place, str(key)))
        else:
            self._value()

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            self.at = _SPACE.match(self.buffer, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.buffer) or not self._refill():
                return self.buffer[self.at : self.at + 1]

    def fault(self, problem: str, at: int | None = None) -> BadInput:
        line = self.lines_before + self.buffer.count("\n", 0, self.at if at is None else at) + 1
        return BadInput(f"{self.source.name}, line {line:,} {problem}")

    def _members(self, closer: str) -> Iterator[None]:
        self.at += 1
        count = 0
        while self.peek() != closer:
            count += 1
            if count > limits.ROWS:
                raise BadInput(f"{self.source.name} {limits.TOO_MANY}")
            yield
            if self.peek() != closer:
                self._take(",")
        self.at += 1

    def _take(self, character: str) -> None:
        if self.peek() != character:
            problem = f"expected {character!r}" if self.peek() else "the file ends too early"
            raise self.fault(f"is not valid JSON ({problem}). Correct it, or export the file again.")
        self.at += 1

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self.buffer, self.at)
            except RecursionError:
                raise self.fault(limits.TOO_DEEP) from None
            except json.JSONDecodeError as error:
                cut_short = error.pos > len(self.buffer) - 16 or error.msg.startswith("Unterminated")
                if cut_short and len(self.buffer) - self.at > limits.ROW_CHARACTERS:
                    raise self.fault(f"starts a row that {limits.TOO_LONG}") from None
                if not cut_short or not self._refill():
                    problem = f"is not valid JSON ({error.msg}). Correct it, or export the file again."
                    raise self.fault(problem, error.pos) from None
            else:
                # A number near the buffer's end may go on in the next chunk.
                if end < len(self.buffer) - 2 or end - self.at > limits.ROW_CHARACTERS or not self._refill():
                    self.at = end
                    return value

    def _refill(self) -> bool:
        more = self.text.read(max(CHUNK, len(self.buffer) - self.at))
        if more:
            self.lines_before += self.buffer.count("\n", 0, self.at)
            self.buffer, self.at = self.buffer[self.at :] + more, 0
        return bool(more)
