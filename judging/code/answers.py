"""What the team's code returned, as a reply or as trouble, and the same on its way from a runner to the server."""

import json
from collections.abc import Mapping
from typing import Any

from blindcheck.judges import JudgeConfig, answers_in
from judging.answers import fill
from judging.policy import CodeTrouble
from judging.responses import MAX_KEPT_CHARACTERS, Kind, Reply

NO_VERDICT = "The judge's code returned something that is not a verdict."


def read(config: JudgeConfig, returned: Any) -> Reply | CodeTrouble:
    """A model's unreadable reply is the judge's failure. From code it is a mistake, so nothing is stored."""
    answers = answers_in(config, returned)
    if errors := [answer.error for answer in answers.values() if answer.error]:
        return CodeTrouble(Kind.REJECTED, f"{NO_VERDICT} {errors[0]}")
    return fill(Reply(reply=json.dumps(returned)[:MAX_KEPT_CHARACTERS]), answers)


def for_server(trouble: CodeTrouble) -> dict[str, str]:
    """Without its detail, which may show a verdict."""
    return {"trouble": trouble.kind, "message": trouble.message[:2000]}


def from_runner(config: JudgeConfig, answer: Mapping[str, Any]) -> Reply | CodeTrouble:
    if answer["returned"] is None:
        kind, message = Kind(answer["trouble"]), "".join(c if c.isprintable() else " " for c in answer["message"])
        return CodeTrouble(kind, message, billed=Reply() if kind == Kind.TIMEOUT else None)
    try:
        return read(config, json.loads(answer["returned"]))
    except (ValueError, RecursionError):
        return CodeTrouble(Kind.REJECTED, f"{NO_VERDICT} It is not JSON.")
