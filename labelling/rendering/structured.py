"""Decides what a field is: prose, a chat, tool definitions or other JSON."""

from labelling.rendering import chats, prose, values
from labelling.rendering.budget import Budget


def any_text(text: str, budget: Budget) -> str:
    if not text.strip():
        return chats.EMPTY
    value = values.parsed(text, budget)
    if value is None:
        return prose.markdown(text, budget)
    if chats.turns(value):
        return chats.chat(value, budget)
    if chats.are_tools(value):
        return chats.tools(value, budget)
    if not values.is_laid_out(value):
        budget.missed.add("fields")  # If this candidate is shown as JSON, so are its rivals.
    return values.readable(value, budget)
