"""JSON of any size, a value at a time."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

from blindcheck.errors import BadInput
from blindcheck.files import limits
from blindcheck.files.source import Source
from blindcheck.files.values import DECODER

CHUNK = 1 << 18
_SPACE = re.compile(r"[ \t\r\n]*")


class Scanner:
    """Steps through a JSON document of any size, and hands one value at a time to the standard decoder.

    Streaming parsers retype numbers and refuse the NaN that Python's tools write; the standard decoder does neither.
    """

    def __init__(self, source: Source, text: TextIO) -> None:
        self.source, self.text = source, text
        self.buffer, self.at, self.lines_before = "", 0, 0
        text.seek(0)

    def lists(self, place: tuple[str, ...] = ()) -> Iterator[tuple[str, Iterator[Any]]]:
        """Each list that is not inside another, with its dotted place."""
        if len(place) > limits.NESTING:
            raise self.fault(limits.TOO_DEEP)
        if self.peek() == "[":
            values = (self._value() for _ in self._members("]"))
            yield ".".join(place), values
            deque(values, maxlen=0)
        elif self.peek() == "{":
            for key in self.keys():
                yield from self.lists((*place, key))
        else:
            self._value()

    def keys(self) -> Iterator[str]:
        """The keys of the object that comes next. The caller reads each one's value before asking for another."""
        self.peek()
        for _ in self._members("}"):
            key = self._value()
            self._take(":")
            yield str(key)

    def pairs(self) -> Iterator[tuple[str, Any]]:
        """The keys and values of the object that comes next."""
        return ((key, self._value()) for key in self.keys())

    def nested(self, names: Sequence[str]) -> Iterator[Any]:
        """The values in lists within lists: for ("a", "b"), those of every `b` in the objects of `a`."""
        if not names:
            yield self._value()
        elif self.peek() != "{":
            raise self.fault(f"should start an object that holds {names[0]!r}. Export the file again.")
        else:
            for key in self.keys():
                if key == names[0] and self.peek() == "[":
                    for _ in self._members("]"):
                        yield from self.nested(names[1:])
                else:
                    deque(self.lists(), maxlen=0)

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
