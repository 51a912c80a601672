"""An item as an annotator gets it: the judge's fields and nothing else, with letters for the candidates' names."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

from django.template.loader import render_to_string

from labelling import importing, rendering
from labelling.models import Assignment, Queue


class Choice(NamedTuple):
    key: str
    text: str


class Pane(NamedTuple):
    title: str
    text: str
    html: str


def choices(queue: Queue) -> list[Choice]:
    count = len(queue.candidates)
    texts = queue.classes
    if count > 1:
        wins = "is better" if count == 2 else "is best"
        texts = [*(f"{letter} {wins}" for letter in ascii_uppercase[:count]), *("Tie" for _ in queue.classes[count:])]
    if all(len(text) == 1 and text in "0123456789" for text in texts):
        return [Choice(text, text) for text in texts]  # On a 0 to 4 scale, the key 1 must not mean 0.
    keys = [*"123456789", *ascii_uppercase[9:]]
    return [Choice(keys[index] if index < len(keys) else "", text) for index, text in enumerate(texts)]


def item_html(queue: Queue, fields: Mapping[str, str], shown: Sequence[int], *, raw: bool = False) -> str:
    def pane(title: str, column: str) -> Pane:
        return Pane(title, fields[column], "" if raw else rendering.render(fields[column]))

    context = [pane(column.replace("_", " "), column) for column in queue.context if fields[column].strip()]
    if queue.reference:
        context.append(pane("Reference", queue.reference))
    titles = list(ascii_uppercase) if len(queue.candidates) > 1 else ["Response"]
    candidates = [pane(titles[at], queue.candidates[index]) for at, index in enumerate(shown[: len(queue.candidates)])]
    return render_to_string("labelling/item.html", {"context": context, "candidates": candidates, "raw": raw})


def card(queue: Queue, assignment: Assignment, *, raw: bool = False) -> dict[str, Any]:
    """All that the browser learns about one item."""
    return {
        "token": assignment.token,
        "html": item_html(queue, importing.fields(assignment.entry.item, queue.columns), assignment.shown, raw=raw),
        "choice": _choice(queue, assignment),
        "note": assignment.note,
        "skipped": assignment.skips > 0 and not assignment.value,
    }


def summary(queue: Queue, assignment: Assignment) -> dict[str, Any]:
    """One line in the annotator's list of their own labels."""
    fields = importing.fields(assignment.entry.item, queue.columns)
    first = queue.context[0] if queue.context else queue.candidates[assignment.shown[0]]
    choice = _choice(queue, assignment)
    answer = None if choice is None else choices(queue)[choice].text
    return {"token": assignment.token, "start": fields[first][:200], "answer": answer, "note": assignment.note}


def _choice(queue: Queue, assignment: Assignment) -> int | None:
    return assignment.shown.index(queue.classes.index(assignment.value)) if assignment.value else None
