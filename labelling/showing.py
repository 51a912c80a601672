"""An item as an annotator gets it: the judge's fields and nothing else, with letters for the candidates' names."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

from django.template.loader import render_to_string

from labelling import desk, importing, rendering, steps
from labelling.models import Assignment, Queue


class Pane(NamedTuple):
    title: str
    text: str
    html: str


def item_html(
    queue: Queue, fields: Mapping[str, str], shown: Sequence[int], *, raw: bool = False, named: bool = False
) -> str:
    """The candidates keep their columns' names only if `named`, which is for items that are open."""
    sources = [(column.replace("_", " "), fields[column]) for column in queue.context if fields[column].strip()]
    if queue.reference:
        sources.append(("Reference", fields[queue.reference]))
    context = [Pane(title, text, "" if raw else rendering.render_context(title, text)) for title, text in sources]

    titles: Sequence[str] = ascii_uppercase if len(queue.candidates) > 1 else ["Response"]
    if named and len(queue.candidates) > 1:
        titles = [f"{letter}: {queue.candidates[index]}" for letter, index in zip(titles, shown, strict=False)]
    texts = [fields[queue.candidates[index]] for index in shown[: len(queue.candidates)]]
    # Rivals are formatted together, since one that looked tidier than another would sway the choice.
    formatted = [""] * len(texts) if raw else rendering.render_alike(texts)
    candidates = list(map(Pane, titles, texts, formatted))
    return render_to_string("labelling/item.html", {"context": context, "candidates": candidates, "raw": raw})


def card(queue: Queue, assignment: Assignment, *, raw: bool = False) -> dict[str, Any]:
    """All that the browser learns about one item. What is as yet unset is left out, as it is on nearly every card."""
    fields = importing.fields(assignment.entry.item, queue.columns)
    saved = {name: value for name, value in stored(queue, assignment).items() if value or name == "version"}
    return saved | {"html": item_html(queue, fields, assignment.shown, raw=raw)}


def stored(queue: Queue, assignment: Assignment) -> dict[str, Any]:
    """The part of a card that can change: what this annotator has saved on the item."""
    return {
        "token": assignment.token,
        "version": assignment.version,
        "answer": _answer(queue, assignment),
        "note": assignment.note,
        "skipped": assignment.skips > 0,
        "locked": assignment.is_answered and desk.is_locked(queue, assignment),
    }


def summary(queue: Queue, assignment: Assignment) -> dict[str, Any]:
    """One line in the annotator's list of their own labels."""
    fields = importing.fields(assignment.entry.item, queue.columns)
    columns = [*queue.context, queue.candidates[assignment.shown[0]]]
    start = next(filter(None, (rendering.summary(fields[column]) for column in columns)), "")
    answers = [
        (steps.title(question), steps.choices(queue, question)[place].text)
        for question, place in zip(queue.asked, _places(queue, assignment), strict=False)
    ]
    return {"token": assignment.token, "start": start, "answers": answers, "note": assignment.note}


def _answer(queue: Queue, assignment: Assignment) -> str | None:
    """As the desk posts it: the place of a button for each question, as in "0,2,1", or "cannot"."""
    if not assignment.is_answered:
        return None
    return ",".join(map(str, _places(queue, assignment))) or "cannot"


def _places(queue: Queue, assignment: Assignment) -> list[int]:
    return queue.choices_for(assignment.shown, assignment.values) if assignment.values else []
