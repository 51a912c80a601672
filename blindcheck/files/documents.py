"""JSON Lines, and JSON: a list of rows, another tool's export with such a list inside, or an object keyed by id."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from blindcheck.errors import BadInput
from blindcheck.files import keyed, limits, traces
from blindcheck.files.scanner import CHUNK, Scanner
from blindcheck.files.source import Rows, Source
from blindcheck.files.values import Row, load, structure

DEEPEVAL = ("testCases", "conversationalTestCases", "testRunData.testCases", "testRunData.conversationalTestCases")
# Inspect, promptfoo, DeepEval, and the names that people give the list themselves.
KNOWN_PLACES = ("samples", "results.results", *DEEPEVAL, "data", "rows", "items", "examples", "records", "instances")


def read(source: Source) -> Rows:
    with source.text() as text:
        opening = Scanner(source, text).peek()
        text.seek(0)
        if traces.START.match(text.read(200)):
            yield from traces.read(source, Scanner(source, text))
            return
        text.seek(0)
        lines = opening != "[" and _has_a_row_per_line(source, text)
        text.seek(0)
        if opening:
            yield from _lines(source, text) if lines else _document(source, text)


def _has_a_row_per_line(source: Source, text: TextIO) -> bool:
    lines = islice(iter(lambda: text.readline(limits.ROW_CHARACTERS + CHUNK), ""), limits.ROWS)
    filled = filter(None, map(str.strip, lines))
    first = next(filled, "")
    if source.name.lower().endswith((".jsonl", ".ndjson")):
        return first != "{"
    return any(filled) and structure(first) is not None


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
    places = _places_of_rows(Scanner(source, text))
    known = [place for place in places if not place or place in KNOWN_PLACES]
    shape = None if known else keyed.shape(Scanner(source, text), holds_lists=bool(places))
    scanner = Scanner(source, text)
    values = shape(scanner) if shape else _listed(scanner, _only(source.name, known or places))
    for number, value in enumerate(values, 1):
        yield number, _row(source, number, value)
    if scanner.peek():
        raise scanner.fault("goes on after the end of the JSON. Save one list of rows, or one row on each line.")


def _places_of_rows(scanner: Scanner) -> list[str]:
    """Where the document has lists of objects. The place is "" if the whole of it is a list."""
    places = []
    for place, values in scanner.lists():
        if not place:
            return [place]
        if isinstance(next(values, None), dict):
            places.append(place)
    return places


def _only(name: str, places: list[str]) -> str:
    if not places:
        raise BadInput(
            f'{name} holds no list of rows. Save it as [{{"id": ...}}, ...] or as JSON Lines; '
            'with pandas, that is to_json(orient="records").'
        )
    if len(places) > 1:
        listed = ", ".join(repr(place[:80]) for place in places[:8])
        raise BadInput(f"{name} holds several lists that could be its rows: {listed}. Save the one you mean by itself.")
    return places[0]


def _listed(scanner: Scanner, place: str) -> Iterator[Any]:
    for found, values in scanner.lists():
        for value in values if found == place else ():
            if place == "samples" and isinstance(value, dict) and "epoch" in value:
                yield _inspect_sample(value)
            elif place in DEEPEVAL and isinstance(value, dict) and "name" in value:
                yield {"id": value["name"], **value}  # Cases run at once, so their order is no id.
            else:
                yield value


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
