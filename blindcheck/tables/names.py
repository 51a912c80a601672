"""What a column's name and first values say about its role."""

import re
from collections.abc import Sequence

from blindcheck.files.values import words

MOST_GRADES = 12
PEOPLE = {"human", "humans", "gold", "expert", "annotator", "rater", "labeler", "labeller", "reviewer", "manual"}
JUDGES = {"judge", "llm", "grader", "evaluator", "autorater", "gpt", "claude", "gemini", "llama", "qwen", "mistral"}
ANSWERS = {"label", "verdict", "grade", "rating", "score", "judgement", "judgment", "choice", "decision", "annotation"}
# These lean one way, and are enough for a suggestion only.
MAYBE_PEOPLE = PEOPLE | {"my", "our", "truth", "true", "expected", "label", "annotation", "worker", "sme"}
MAYBE_JUDGES = JUDGES | {"model", "ai", "auto", "pred", "predicted", "prediction", "verdict", "score", "eval"}
# A column with one of these words is about a label or a verdict, and is not one itself.
ABOUT = {
    *("id", "idx", "index", "name", "email", "version", "hash", "time", "at", "date", "timestamp", "latency", "cost"),
    *("tokens", "count", "reason", "reasoning", "explanation", "rationale", "comment", "comments", "note", "notes"),
    *("confidence", "agreement", "order", "draw", "error", "prompt", "temperature", "length", "type"),
}
# Beside these, "human" and "gpt" say who wrote a text, and not who judged it.
TEXTS = {"answer", "response", "output", "reply", "text", "completion", "input", "question"}

RATER_COLUMNS = ("annotator", "annotatorid", "raterid", "labeler", "labeller", "reviewer", "workerid", "completedby")
REASON_COLUMNS = ("reason", "reasoning", "explanation", "rationale")

_NUMBER = re.compile(r"\[?\s*[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?\s*\]?", re.IGNORECASE)


def squashed(name: str) -> str:
    """`sessionId`, `session_id` and `Session ID` are one name."""
    return "".join(words(name))


def is_id(name: str) -> bool:
    return words(name)[-1:] in (["id"], ["uuid"], ["key"], ["idx"])


def counts_rows(values: Sequence[str]) -> bool:
    """Whether the values are 1, 2, 3 and so on, from any start. A value may repeat."""
    if not all(value.isdecimal() and len(value) < 10 for value in values):
        return False
    numbers = sorted(set(map(int, values)))
    return len(numbers) > MOST_GRADES and numbers[-1] - numbers[0] == len(numbers) - 1


def could_be_answers(name: str, values: Sequence[str]) -> bool:
    """Whether a column holds a few short values, or numbers, under a name that does not speak against it."""
    if not values or ABOUT.intersection(words(name.rpartition(".")[2])) or counts_rows(values):
        return False
    distinct = set(values)
    if all(map(_NUMBER.fullmatch, distinct)):
        return True
    return len(distinct) <= MOST_GRADES and all(len(value) <= 40 and value[0] != "{" for value in distinct)


def side(name: str) -> str | None:
    """The role "human" or "judge", if the name plainly says whose answers the column holds."""
    found = set(words(name))
    if found & TEXTS and not found & ANSWERS:
        return None
    people, judges = bool(found & PEOPLE), bool(found & JUDGES)
    return None if people == judges else "human" if people else "judge"


def is_answer(name: str, role: str) -> bool:
    """Whether the name is no more than "rating" or the like, which is plain in a file that holds one side only.

    The other side's usual words are not, since the user may have given each file in the other's place.
    """
    others = {"verdict", "score"} if role == "human" else {"label", "annotation"}
    return squashed(name).removesuffix("s") in (ANSWERS | {"value"}) - others


def is_series(names: Sequence[str]) -> bool:
    """Whether the names differ only in a number or a letter that follows a person: annotator1, rater_b, humans.2."""
    pattern = re.compile(rf"\b({'|'.join(PEOPLE)})s? (\d+|[a-z])\b")
    stems = [pattern.subn(r"\1 #", " ".join(words(name)), count=1) for name in names]
    return len(set(stems)) == 1 and stems[0][1] == 1
