"""A practice item as the desk gets it. The agreed answer is in it only once the annotator has given their own."""

from typing import Any, NamedTuple

from django.template.loader import render_to_string

from labelling import importing, showing, steps
from labelling.models import Exercise, Queue

HINT = "Compare your answer with the agreed one, then carry on."


class Comparison(NamedTuple):
    """One question on one item, in the words of the desk's buttons."""

    question: str
    given: str
    agreed: str
    reason: str
    matches: bool


def card(queue: Queue, exercise: Exercise, *, raw: bool = False) -> dict[str, Any]:
    fields = importing.fields(exercise.entry.item, queue.columns)
    html = showing.item_html(queue, fields, exercise.shown, raw=raw)
    if not exercise.is_answered:
        return stored(queue, exercise) | {"html": html}
    context = {"comparisons": comparisons(queue, exercise), "exercise": exercise}
    feedback = render_to_string("practice/feedback.html", context)
    # The page may still hold this item's raw text from before the answer.
    return stored(queue, exercise) | {"html": feedback + html, "rawHtml": None, "hint": HINT}


def stored(queue: Queue, exercise: Exercise) -> dict[str, Any]:
    """In the form of `showing.stored`."""
    answer = ",".join(map(str, _places(queue, exercise))) or "cannot"
    return {
        "token": exercise.token,
        "version": "answered" if exercise.is_answered else str(exercise.skips),
        "answer": answer if exercise.is_answered else None,
        "note": exercise.note,
        "skipped": exercise.skips > 0,
        "locked": exercise.is_answered,
    }


def comparisons(queue: Queue, exercise: Exercise) -> list[Comparison]:
    given, agreed = _places(queue, exercise), queue.choices_for(exercise.shown, exercise.agreed)
    found = []
    for index, question in enumerate(queue.asked):
        texts = [choice.text for choice in steps.choices(queue, question)]
        comparison = Comparison(
            question=steps.title(question) if len(queue.asked) > 1 else "",
            given=texts[given[index]] if given else "cannot be labelled",
            agreed=texts[agreed[index]],
            reason=exercise.reasons[index],
            matches=exercise.matches[index],
        )
        found.append(comparison)
    return found


def _places(queue: Queue, exercise: Exercise) -> list[int]:
    return queue.choices_for(exercise.shown, exercise.values) if exercise.values else []
