"""One line of plain text by which a person can tell an item from the others in a list."""

from typing import Any

from labelling.rendering import structured
from labelling.rendering.budget import Budget


def summary(text: str, length: int = 140) -> str:
    """For a chat, the last thing that the user said. For other JSON, its values. Otherwise, how the text starts."""
    value = structured._parsed(text, Budget())
    if value is not None:
        turns = value if isinstance(value, list) else [value]
        text = " · ".join(_strings(value))
        for turn in turns:
            keys = structured._turn_keys(turn)
            if keys and structured._SIDES.get(turn[keys[0]].lower()) == "user":
                text = " ".join(_strings(turn.get(keys[1]))) or text
    line = " ".join(text.split(maxsplit=length)[:length])
    return line if len(line) <= length else line[: length - 1] + "…"


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key != "type"]
    if isinstance(value, list):
        return [text for each in value for text in _strings(each)]
    return [value] if isinstance(value, str) else []
