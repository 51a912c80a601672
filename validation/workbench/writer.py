"""The model that suggests wording: what it is sent, and how its reply is read.

It is asked as a judge is, so that caps, limits, retries and prices hold for it too, and all that it reads is fenced.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from blindcheck.combine import Verdict
from blindcheck.errors import BadInput
from blindcheck.judges import JudgeConfig, parse_config
from blindcheck.questions import Question
from judging import replies
from judging.responses import storable
from validation.workbench import editing
from validation.workbench.cases import Case

MOST_MISTAKES = 20
MOST_CHARACTERS = 40_000  # Of all the mistakes together, unless the first alone has more.
MOST_OF_A_TEXT, MOST_OF_A_NOTE = 3_000, 600

INSTRUCTIONS = "You improve the wording that another model is given when it judges items."
TASK = """\
The context holds that model's wording, and the question that people were asked. The response holds items on which the \
model went wrong, one JSON object to a line, with the people's answer, their notes and the model's reasons.

Find what the mistakes have in common, and write new wording that would lead the model to the people's answers. State \
general rules, and do not quote or describe single items. Keep what the present wording says that is still right. Keep \
its answers, its form of reply, and any placeholder in double braces.

Say in `reason` what you changed and why, in two sentences at most. Give the whole new text in `wording`, with the \
verdict "reword". If no wording would help, the verdict is "keep"."""
SCHEMA = {
    "type": "object",
    "properties": {
        "reason": {"type": "string"},
        "wording": {"type": "string"},
        "verdict": {"type": "string", "enum": ["reword", "keep"]},
    },
    "required": ["reason", "wording", "verdict"],
    "additionalProperties": False,
}


class Brief(NamedTuple):
    texts: dict[str, str]  # By the writer's columns.
    item_ids: list[int]  # Of the mistakes that there was room for.


def config_for(model: str, judge: JudgeConfig) -> JudgeConfig:
    """The judge's own model keeps the settings that its endpoint needs."""
    needs = {"structured_output", "reasoning_effort", "extra"} if model == judge.model else set()
    return parse_config(
        {
            "model": model,
            "mode": "classify",
            "orders": 1,
            "prompt": INSTRUCTIONS,
            "rubric": TASK,
            "schema": SCHEMA,
            "fields": {"context": ["wording", "question"], "candidates": ["mistakes"]},
            **judge.model_dump(include=needs),
        }
    )


def brief(config: JudgeConfig, question: Question, mistakes: Sequence[Case]) -> Brief:
    lines: dict[int, str] = {}
    for case in mistakes:
        line = json.dumps(_described(config, case), ensure_ascii=False)
        if lines and sum(map(len, lines.values())) + len(line) > MOST_CHARACTERS:
            break
        lines[case.label.item_id] = line
    source = mistakes[0].label.source
    asked = source.question.model_dump(include={"rubric", "classes", "descriptions"})
    asked["guidelines"] = source.round.design.guidelines
    texts = {
        "wording": editing.wording(config, question.name),
        "question": json.dumps(asked, ensure_ascii=False),
        "mistakes": "\n".join(lines.values()),
    }
    return Brief(texts, list(lines))


def wording_in(verdict: Verdict, sent: str) -> str:
    """Raises BadInput, with the cause, if the reply holds none. An object that it only quotes from `sent` is none."""
    if not verdict.ok:
        raise BadInput(f"The model's reply could not be used. {verdict.error}")
    if verdict.value == "keep":
        raise BadInput("The model found nothing to change in the wording.")
    found = [
        each["wording"] for each in replies.objects_in(verdict.reply, sent) if isinstance(each.get("wording"), str)
    ]
    if len(set(found)) != 1:
        raise BadInput("The model's reply could not be used. It does not hold exactly one `wording`.")
    return storable(found[0])


def _described(config: JudgeConfig, case: Case) -> dict[str, Any]:
    """With nobody's name. Whoever saw rivals saw them as A, B and so on, in the order of `saw`."""
    (judgement,) = case.judgements
    assert judgement
    notes = [_remark(said.label, said.note, said.shown) for said in case.said if said.note]
    if case.label.decision:
        notes.append(_remark(case.label.decision.value, case.label.decision.reason, ()))
    first_draws = (verdict for verdict in judgement.verdicts if not verdict.draw)
    return {
        "item": {column: _cut(text, MOST_OF_A_TEXT) for column, text in case.fields.items()},
        "people": case.label.gold,
        "notes": notes,
        "model": [
            _remark(each.value, each.error or each.reason, each.shown if config.compares else ())
            for each in first_draws
        ],
    }


def _remark(answer: str | None, why: str, shown: Sequence[str]) -> dict[str, Any]:
    return {"answer": answer, "why": _cut(why, MOST_OF_A_NOTE)} | ({"saw": list(shown)} if shown else {})


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} […] {text[-most // 2 :]}"
