"""A reply's answers, by the reader that the judge calls for: ours for one question or several, or the team's rule."""

import re
from itertools import islice
from typing import Any

from blindcheck.judges import Answer, JudgeConfig, answer_in, folded
from blindcheck.judges.rules import compiled
from blindcheck.questions import Question
from judging import replies
from judging.prompts import Prompt
from judging.replies import Unreadable

MOST_MATCHES = 50  # Each search may read the whole reply.


def read(config: JudgeConfig, prompt: Prompt, reply: str) -> dict[str, Answer]:
    """By question. An answer that cannot be read fails alone."""
    questions = config.asked if config.asks_together else (config.asked[prompt.place],)
    by_name = replies.by_name(reply, prompt.user) if config.asks_together else {}
    answers = {}
    for question in questions:
        rule = config.rules[question.name]
        try:
            if rule.reply_path or rule.reply_pattern:
                answer = _by_the_rule(config, question, reply, prompt.user)
            elif config.asks_together:
                answer = _agreed(config, question, by_name.get(folded(question.name), []))
            elif config.template:
                answer = _with_no_rule(config, question, reply, prompt.user)
            else:
                answer = Answer(*replies.read(reply, config.choices_for[question.name], item=prompt.user))
        except Unreadable as why:
            answer = Answer(error=str(why))
        answers[question.name] = answer
    return answers


def _agreed(config: JudgeConfig, question: Question, values: list[Any]) -> Answer:
    answers = [answer_in(config, question, value) for value in values]
    if not answers:
        raise Unreadable(f"The reply has no answer under the name {question.name!r}.")
    if len({answer.verdict for answer in answers}) > 1 or any(map(replies.has_two_verdicts, values)):
        raise Unreadable(replies.TWO)
    return answers[-1]


def _with_no_rule(config: JudgeConfig, question: Question, reply: str, item: str) -> Answer:
    """An object with a `verdict`, or else the verdict and nothing more."""
    objects = [found for found in replies.objects_in(reply, item) if "verdict" in map(folded, found)]
    return _agreed(config, question, objects or [replies.without_thinking(reply)])


def _by_the_rule(config: JudgeConfig, question: Question, reply: str, item: str) -> Answer:
    rule = config.rules[question.name]
    values: list[Any] = [reply]
    if rule.reply_path:
        values = _at_path(replies.objects_in(reply, item), rule.reply_path)
    if rule.reply_pattern:
        values = [match for value in values for match in _matches(rule.reply_pattern, str(value))]
    if len({folded(str(value)) for value in values}) > 1:
        raise Unreadable(replies.TWO)
    answer = _agreed(config, question, values)
    return answer._replace(reason=answer.reason or reply) if answer.verdict else answer


def _at_path(values: list[Any], path: str) -> list[Any]:
    for step in re.findall(r"[^.\[\]]+", path.removeprefix("$.")):
        inside = []
        for value in values:
            if isinstance(value, replies.Object):
                inside += [each for name, each in value.pairs if name == step]
            elif isinstance(value, list) and step.isdecimal():
                inside += value[int(step) : int(step) + 1]
        values = inside
    if not values:
        raise Unreadable("The reply holds no JSON object with a value at `reply_path`.")
    return values


def _matches(pattern: str, text: str) -> list[str]:
    if len(text) > replies.MOST_CHARACTERS:
        raise Unreadable(f"The reply is longer than {replies.MOST_CHARACTERS:,} characters.")
    found = list(islice(compiled(pattern).finditer(text.encode(errors="replace").decode()), MOST_MATCHES + 1))
    if not found:
        raise Unreadable("Nothing in the reply matches `reply_pattern`.")
    if len(found) > MOST_MATCHES:
        raise Unreadable(f"`reply_pattern` matches the reply more than {MOST_MATCHES} times.")
    return [match.group(1) or "" for match in found]
