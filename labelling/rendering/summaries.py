"""One line of plain text by which a person can tell an item from the others in a list."""

from blindcheck.files.values import strings
from labelling.rendering import chats, values
from labelling.rendering.budget import Budget


def summary(text: str, length: int = 140) -> str:
    """For a chat, the last thing that the user said. For other JSON, its values. Otherwise, how the text starts."""
    value = values.parsed(text, Budget())
    if turns := chats.turns(value):
        # The sort is stable, so the last is the user's latest turn if there is one, and a system prompt only if alone.
        spoken = [turn for turn in turns if chats.words(turn).strip()]
        spoken.sort(key=lambda turn: {"user": 3, "model": 2, "tool": 1, "system": 0}[chats.side(turn)])
        text = chats.words(spoken[-1]) if spoken else "(a chat with no text)"
    elif value is not None:
        text = " · ".join(strings(value)) or text
    return chats.one_line(text, length)
