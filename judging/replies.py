"""Reading a verdict out of a reply: strictly first, and leniently only where that finds none.

A change that gives a readable reply another verdict, or none, is a new reader version, and changes every hash.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import json_repair

from blindcheck.judges import folded

# The lenient reader gives up beyond these, so that no reply can keep it busy.
MOST_CHARACTERS, MOST_REPAIRED_CHARACTERS, MOST_OBJECTS = 100_000, 20_000, 50

_THINKING_ENDS = re.compile(r"</think>|</thinking>|</thought>|\[/THINK\]", re.IGNORECASE)
_THINKING_STARTS = re.compile(r"<think>|<thinking>|<thought>|\[THINK\]", re.IGNORECASE)
_NAMES_A_VERDICT = re.compile(r"verdict[\"'*\s]{0,9}[:=][\s*]{0,9}[^\s*]", re.IGNORECASE)
_BEFORE_A_VERDICT = re.compile(r"""verdict[\\"'*\s]{0,9}[:=][\\"'“*\s]{0,9}""", re.IGNORECASE)
_OBJECT_STARTS = re.compile(r"""\{\s{0,99}(?:"[^"\n]{1,99}"|'[^'\n]{1,99}'|\w{1,99})\s{0,9}:""")
TWO = "The reply holds more than one verdict."


class Unreadable(Exception):
    """The message says why."""


class Found(NamedTuple):
    """An object in the midst of a reply."""

    start: int
    end: int
    fields: dict[str, Any]
    repaired: bool


class Object(dict[str, Any]):
    """A JSON object that also keeps its `pairs`, so that a name that it gives twice can be seen."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def read(reply: str, choices: Sequence[str], item: str = "") -> tuple[str, str]:
    """The choice that the reply's `verdict` field names, and its reason. `item` is the text that was judged."""
    try:
        fields = _object(reply)
        return _verdict(_after_thinking(reply) if fields is None else fields, choices)
    except Unreadable:
        if len(reply) <= MOST_CHARACTERS and (lenient := _read_leniently(reply, choices, item)):
            return lenient
        raise


def by_name(reply: str, item: str) -> dict[str, list[Any]]:
    """All that the reply's objects give under each name, which is folded."""
    values: dict[str, list[Any]] = {}
    for found in objects_in(reply, item):
        for name, value in found.pairs:
            values.setdefault(folded(name), []).append(value)
    return values


def has_two_verdicts(value: Any) -> bool:
    return isinstance(value, Object) and sum(folded(name) == "verdict" for name, _ in value.pairs) > 1


def without_thinking(reply: str) -> str:
    """Empty if the thinking never ends."""
    answer = _THINKING_ENDS.split(reply, maxsplit=1)[-1]
    return "" if _THINKING_STARTS.search(answer) else answer


def objects_in(reply: str, item: str) -> list[Object]:
    """The reply itself if it is one object. Otherwise its outermost objects, but for those that it quotes."""
    with suppress(ValueError, RecursionError):
        if isinstance(whole := json.loads(reply, object_pairs_hook=Object, strict=False), Object):
            return [whole]
    if len(reply) > MOST_CHARACTERS:
        return []
    found: list[Object] = []
    text, position = without_thinking(reply), 0
    decoder, quoted = json.JSONDecoder(object_pairs_hook=Object, strict=False), _letters(item)
    for _ in range(MOST_OBJECTS):
        opening = _OBJECT_STARTS.search(text, position)
        if opening is None:
            return found
        try:
            fields, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            fields, position = _mended(text, opening.start())
        if fields and _letters(text[opening.start() : position]) not in quoted:
            found.append(fields)
    return []


def _mended(text: str, start: int) -> tuple[Object | None, int]:
    """The object that starts here and where it ends. None unless it closes, and mending keeps all its verdicts."""
    depth = 0
    for brace in re.compile("[{}]").finditer(text, start, start + MOST_REPAIRED_CHARACTERS):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            written = text[start : brace.end()]
            with suppress(ValueError, RecursionError):
                mended = json_repair.repair_json(written, skip_json_loads=True)
                fields = json.loads(mended, object_pairs_hook=Object)
                # Mending keeps only the last value of a name that is given twice, which leaves fewer colons.
                if isinstance(fields, Object) and mended.count(":") == written.count(":"):
                    return fields, brace.end()
            return None, brace.end()
    return None, len(text)


def _verdict(fields: dict[str, Any], choices: Sequence[str]) -> tuple[str, str]:
    if "verdict" not in fields:
        raise Unreadable("The reply has no `verdict` field.")
    verdict, reason = fields["verdict"], fields.get("reason")
    if isinstance(verdict, int):  # With no structured output, a grade such as 4 often comes without its quotes.
        verdict = json.dumps(verdict)
    wanted = folded(verdict) if isinstance(verdict, str) else None
    for choice in choices:
        if folded(choice) == wanted:
            return choice, reason if isinstance(reason, str) else ""
    raise Unreadable(f"The verdict is not one of: {', '.join(choices)}.")


def _after_thinking(reply: str) -> dict[str, Any]:
    # Some chat templates open the thinking block themselves, so only its end shows in the reply.
    answer = _THINKING_ENDS.split(reply, maxsplit=1)[-1]
    if not answer.strip():
        raise Unreadable("The reply is empty.")
    if (fields := _object(answer)) is not None:
        return fields
    before, _, rest = answer.partition("```")
    inside, closed, after = rest.rpartition("```")
    fields = _object(inside[4:] if inside[:4].lower() == "json" else inside) if closed else None
    if fields is None or _THINKING_STARTS.search(before):
        raise Unreadable("The reply is not one JSON object.")
    if _NAMES_A_VERDICT.search(before) or _NAMES_A_VERDICT.search(after):
        raise Unreadable(TWO)
    return fields


def _object(text: str) -> dict[str, Any] | None:
    try:
        parsed = json.loads(text.strip().strip("\ufeff\u200b"), object_pairs_hook=_one_verdict, strict=False)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _one_verdict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if sum(name.strip().lower() == "verdict" for name, _ in pairs) > 1:
        raise Unreadable(TWO)
    return dict(pairs)


def _read_leniently(reply: str, choices: Sequence[str], item: str) -> tuple[str, str] | None:
    """Takes objects from among prose, and mends their syntax. Whatever in the reply names a verdict must agree."""
    objects = list(_objects(reply))
    prose = _blanked(reply, objects)
    thinking = _THINKING_ENDS.search(prose)
    start = thinking.end() if thinking else 0
    if _THINKING_STARTS.search(prose, start):
        return None
    objects = [found for found in objects if found.start >= start]
    answers = [_verdict(found.fields, choices) for found in objects if "verdict" in found.fields]
    if not answers:
        return None

    # Mending keeps only the last of two verdicts in one object, so a mended object's text is searched like prose.
    unsure = _blanked(reply, [found for found in objects if not found.repaired])[start:]
    if len({choice for choice, _ in answers} | set(_named_in(unsure, choices))) > 1:
        raise Unreadable(TWO)
    letters = _letters(item)
    for choice, reason in reversed(answers):
        if not (f"verdict{_letters(choice)}" in letters and _letters(reason) in letters):
            return choice, reason
    raise Unreadable("The reply only quotes a verdict from the item.")


def _objects(reply: str) -> Iterator[Found]:
    """The outermost objects, with their keys in lower case."""
    decoder, position = json.JSONDecoder(object_pairs_hook=_one_verdict, strict=False), 0
    for _ in range(MOST_OBJECTS):
        opening = _OBJECT_STARTS.search(reply, position)
        if opening is None:
            return
        start, repaired = opening.start(), False
        try:
            fields, end = decoder.raw_decode(reply, start)
        except (ValueError, RecursionError):
            (fields, end), repaired = _repaired(reply, start), True
        if fields:
            yield Found(start, end, {name.strip().lower(): value for name, value in fields.items()}, repaired)
        position = end
    raise Unreadable("The reply is not one JSON object.")


def _repaired(reply: str, start: int) -> tuple[dict[str, Any], int]:
    """The object that starts here and where it ends. It is empty unless it closes and has a verdict of its own."""
    depth, own_text, position = 0, [], start
    for brace in re.compile("[{}]").finditer(reply, start, start + MOST_REPAIRED_CHARACTERS):
        if depth == 1:
            own_text.append(reply[position : brace.start()])
        depth, position = depth + (1 if brace[0] == "{" else -1), brace.end()
        if depth == 0:
            break
    if depth:
        return {}, start + 1
    if _BEFORE_A_VERDICT.search("".join(own_text)):
        with suppress(ValueError, RecursionError):
            fields = json_repair.loads(reply[start:position], skip_json_loads=True)
            if isinstance(fields, dict):
                return fields, position
    return {}, position


def _blanked(reply: str, objects: Sequence[Found]) -> str:
    """The reply with braces in place of these objects' text."""
    for found in objects:
        reply = reply[: found.start] + "{" * (found.end - found.start) + reply[found.end :]
    return reply


def _named_in(text: str, choices: Sequence[str]) -> Iterator[str | None]:
    """The choice after each "verdict:" in the text, or None where something else follows."""
    longest_first = sorted(choices, key=len, reverse=True)
    for mention in _BEFORE_A_VERDICT.finditer(text):
        rest = folded(text[mention.end() : mention.end() + 250].partition("\n")[0])
        if not rest.startswith(("{", "```")):  # As in "Here is my verdict:", before the object.
            named = (choice for choice in longest_first if re.match(rf"{re.escape(folded(choice))}(?!\w)", rest))
            yield next(named, None)


def _letters(text: str) -> str:
    """What is left of a text however it is quoted, escaped or spaced."""
    return re.sub(r"\\+[nrt]|[\W_]", "", text.casefold())
