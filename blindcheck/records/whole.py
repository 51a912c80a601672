"""A record's questions, one by one and taken together."""

from collections.abc import Iterable, Mapping
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.questions import UNNAMED
from blindcheck.records import words
from blindcheck.records.formats import current
from blindcheck.records.model import has_several
from blindcheck.records.words import Record

Parts = Mapping[str, Record]  # By the question's name.

MOST_NAMED = 2


def parts(record: Record, names: Iterable[str] | None = None) -> dict[str, Any]:
    """Each question, or each that is named, in the shape of a one-question record. They keep the record's order."""
    if has_several(record):
        signed = {key: record[key] for key in ("hash", "signature") if key in record}
        found = {name: {**part, **signed} for name, part in record["questions"].items()}
    else:
        only = current(record)
        question = only.get("question")
        found = {question["name"] if question else UNNAMED: dict(only)}
    wanted = list(names or found)
    if unknown := [name for name in dict.fromkeys(wanted) if name not in found]:
        known = words.listed([f"“{name}”" for name in found])
        raise BadInput(f"The record has no question {words.quoted(unknown)}. It has {known}.")
    return {name: part for name, part in found.items() if name in wanted}


def unmeasured(record: Record) -> list[str]:
    """Of a judge that answers several questions, those that the record does not have."""
    asked = [question["name"] for question in (record["config"] or {}).get("questions", ())]
    measured = parts(record)
    return [name for name in asked if name not in measured] if len(asked) > 1 else []


def outcome(part: Record) -> str:
    """A question's result: met, not_met, inconclusive, provisional or no_criteria."""
    if part.get("provisional"):
        return "provisional"
    return str(part["criteria"]["result"]) if part["criteria"] else "no_criteria"


def having(questions: Parts, wanted: str) -> dict[str, Record]:
    return {name: part for name, part in questions.items() if outcome(part) == wanted}


def named(names: Iterable[str]) -> str:
    """The first few of these questions, and how many more there are."""
    shown = [f"“{name}”" for name in names]
    if len(shown) > MOST_NAMED + 1:
        shown[MOST_NAMED:] = [f"{len(shown) - MOST_NAMED} more"]
    return words.listed(shown)


def still_open(questions: Parts) -> list[str]:
    """Sentences on the questions that are neither met nor clearly not met."""
    sentences = []
    if undecided := having(questions, "inconclusive"):
        sentences.append(f"The labels do not settle {named(undecided)}.")
    if thin := having(questions, "provisional"):
        sentences.append(f"There are too few labels for a result on {named(thin)}.")
    if unset := having(questions, "no_criteria"):
        sentences.append(f"No criteria were set for {named(unset)}.")
    return sentences


def what_would_settle(questions: Parts) -> str:
    """The advice for the undecided question that needs the most labels, or "" if none is undecided."""
    undecided = having(questions, "inconclusive")
    if not undecided:
        return ""
    name = max(undecided, key=lambda name: undecided[name]["criteria"]["items_needed"] or float("inf"))
    return f"On “{name}”: {words.what_would_settle(undecided[name], undecided[name]['criteria'])}"
