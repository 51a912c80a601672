"""How a call's answers are stored.

A call that answers one question has its own `verdict`, `reason`, `error` and `value`. One that answers several has
`answers`, a JSON list of each question's verdict, reason and error, and its `value` is a JSON list too. It has a
`failure` if any question failed, and an empty `value` only if all did.
"""

import json
from collections.abc import Mapping

from blindcheck.combine import Verdict
from blindcheck.judges import Answer, JudgeConfig
from judging.prompts import value_of
from judging.responses import Reply, storable


def fill(reply: Reply, answers: Mapping[str, Answer]) -> Reply:
    """Puts in the answers to the questions that the call asked, in the judge's order."""
    listed = [answer._replace(reason=storable(answer.reason)) for answer in answers.values()]
    if len(listed) == 1:
        reply.verdict, reply.reason, _ = listed[0]
    else:
        reply.answers = json.dumps(listed, ensure_ascii=False)
    if errors := [answer.error for answer in listed if answer.error]:
        reply.failed("unreadable", errors[0])
    return reply


def stored_value(config: JudgeConfig, order: int, place: int, reply: Reply) -> str:
    """The call's `value`. `place` is that of its question, if it has only one."""
    if not reply.answers:
        return value_of(config, order, reply.verdict, place)
    verdicts = [verdict for verdict, _, _ in json.loads(reply.answers)]
    values = [value_of(config, order, verdict, each) for each, verdict in enumerate(verdicts)]
    return json.dumps(values, ensure_ascii=False) if any(values) else ""


def split_value(value: str, count: int) -> list[str]:
    """Each question's value, from a call that answers `count` of them."""
    return json.loads(value) if value and count > 1 else [value] * count


def verdicts(order: int, draw: int, value: str, reply: Reply, count: int) -> list[Verdict]:
    """Each question's verdict, from a call that answers `count` of them."""
    answers = json.loads(reply.answers) if reply.answers else [(reply.verdict, reply.reason, reply.error)] * count
    return [
        Verdict(
            order,
            draw,
            own_value or None,
            verdict=verdict or None,
            reason=reason,
            failure=None if own_value else reply.failure or None,
            error=error or None,
            reply=reply.reply,
            served_model=reply.served_model,
            tokens_in=reply.tokens_in,
            tokens_out=reply.tokens_out,
            usd=reply.usd,
            shared=count > 1,
        )
        for own_value, (verdict, reason, error) in zip(split_value(value, count), answers, strict=True)
    ]
