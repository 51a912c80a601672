"""Turning what a team's judge returned, from its code or out of a reply, into verdicts."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from blindcheck.judges.judge import JudgeConfig
from blindcheck.judges.question import Question
from blindcheck.judges.sections import folded

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?")
_YES_AND_NO = [("true", "false"), ("yes", "no"), ("pass", "fail"), ("1", "0")]


class Answer(NamedTuple):
    """To one question in one call. It has a verdict or an error, and an error never quotes what was returned."""

    verdict: str = ""  # A grade, a letter, "tie" or "n/a".
    reason: str = ""
    error: str = ""


def answers_in(config: JudgeConfig, returned: Any) -> dict[str, Answer]:
    """By question. `returned` is what `answer_in` takes, or a dict of those by question, as several need."""
    given = {folded(str(name)): value for name, value in returned.items()} if isinstance(returned, Mapping) else {}
    answers = {}
    for question in config.asked:
        if folded(question.name) in given and (config.several or "verdict" not in given):
            answers[question.name] = answer_in(config, question, given[folded(question.name)])
        elif config.several:
            answers[question.name] = Answer(error=f"There is no answer under the name {question.name!r}.")
        else:
            answers[question.name] = answer_in(config, question, returned)
    return answers


def answer_in(config: JudgeConfig, question: Question, returned: Any) -> Answer:
    """`returned` is a verdict, a bool, a number, or one of those as {"verdict": ..., "reason": ...}."""
    reason = ""
    if isinstance(returned, Mapping):
        fields = {folded(str(name)): value for name, value in returned.items()}
        if "verdict" not in fields:
            return Answer(error="The answer has no `verdict` field.")
        returned = fields["verdict"]
        reason = fields["reason"] if isinstance(fields.get("reason"), str) else ""
    if verdict := _verdict(config, question, returned):
        return Answer(verdict, reason)
    wanted = "one of" if config.rules[question.name].threshold is None else "a number, or one of"
    return Answer(error=f"The verdict is not {wanted}: {', '.join(config.choices_for[question.name])}.")


def _verdict(config: JudgeConfig, question: Question, value: Any) -> str | None:
    if not isinstance(value, str | int | float):
        return None
    rule = config.rules[question.name]
    choices = {folded(choice): choice for choice in config.choices_for[question.name]}
    word = folded(value if isinstance(value, str) else json.dumps(value))
    for theirs, ours in rule.reply_values.items():
        if folded(theirs) == word:
            return choices[folded(ours)]
    if isinstance(value, bool):
        return choices.get(word) or _yes_or_no(question, value)
    number = float(word) if _NUMBER.fullmatch(word) else math.nan
    if rule.threshold is not None and math.isfinite(number):
        return question.classes[0 if number >= rule.threshold else 1]
    if word in choices:
        return choices[word]
    return next((choice for name, choice in choices.items() if _NUMBER.fullmatch(name) and float(name) == number), None)


def _yes_or_no(question: Question, value: bool) -> str | None:
    """True is the first of two grades, unless their own words say otherwise, as ["fail", "pass"] do."""
    if question.compares or len(question.classes) != 2:
        return None
    yes, no = question.classes
    if (folded(no), folded(yes)) in _YES_AND_NO:
        yes, no = no, yes
    return yes if value else no
