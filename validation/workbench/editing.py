"""A first judge from a pilot, and a judge's settings with other wording or examples."""

from collections.abc import Mapping, Sequence
from typing import Any

from accounts.models import User
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import Fields, JudgeConfig, parse_config
from blindcheck.questions import Question, settings_for
from judging.models import Endpoint, Judge
from validation.models import Round
from validation.pilots import versions as pilot_versions
from validation.rounds import versions
from validation.workbench.cases import Case


def first_judge(*, actor: User, round: Round, endpoint: Endpoint, model: str, name: str = "") -> Judge:
    """A judge that is asked a finished pilot's questions, as they were last edited."""
    if not (questions := questions_of(round)):
        raise Refused("This pilot has notes alone. Make a question of them, and label it in another pilot.")
    settings = {"model": model, "mode": round.design.mode or _mode(round.fields, questions), "fields": round.fields}
    config = parse_config(settings | settings_for(questions))
    name = name or config.model[:180]
    return versions.create(actor=actor, project_id=round.project_id, name=name, config=config, endpoint=endpoint)


def questions_of(pilot: Round) -> Sequence[Question]:
    return pilot_versions.current(pilot).questions


def next_version(*, actor: User, judge: Judge, config: JudgeConfig) -> Judge:
    """The judge itself if these are its settings."""
    if config.hash == judge.hash:
        return judge
    if judge.runs_code or not judge.endpoint:
        raise Refused("This judge runs elsewhere. Edit it there, and add its next version here.")
    assert judge.project_id
    name = config.model[:180] if judge.name == judge.settings.model[:180] else judge.name
    return versions.create(
        actor=actor, project_id=judge.project_id, name=name, config=config, endpoint=judge.endpoint, after=judge
    )


def wording(config: JudgeConfig, question: str) -> str:
    """The words that shape its answers to this question. A template is sent in place of any rubric."""
    return config.template or config.asked[config.place_of(question)].rubric


def reworded(config: JudgeConfig, question: str, words: str) -> JudgeConfig:
    if config.template:
        return changed(config, template=words)
    return with_rubrics(config, {question: words})


def with_rubrics(config: JudgeConfig, rubrics: Mapping[str, str]) -> JudgeConfig:
    """By question. Those that are left out stay as they are."""
    if not config.questions:
        return changed(config, rubric=rubrics.get(config.asked[0].name, config.rubric))
    tables = [table.model_dump() | {"rubric": rubrics.get(table.name, table.rubric)} for table in config.questions]
    return changed(config, questions=tables)


def takes_examples(config: JudgeConfig) -> bool:
    return not (config.template or config.code)


def with_example(config: JudgeConfig, question: Question, case: Case) -> JudgeConfig:
    if not takes_examples(config):
        raise Refused("This judge's prompt is your own, and nothing is added to it. Write the example into it.")
    example = {"verdict": case.label.gold, "reason": _reason(case)[:2000], "texts": case.fields}
    return changed(config, examples=[*config.examples, example | {"question": question.name if config.several else ""}])


def without_example(config: JudgeConfig, number: int) -> JudgeConfig:
    """`number` counts from 1."""
    if not 1 <= number <= len(config.examples):
        raise BadInput("This version has no such example.")
    return changed(config, examples=[*config.examples[: number - 1], *config.examples[number:]])


def changed(config: JudgeConfig, **changes: Any) -> JudgeConfig:
    return parse_config(config.model_dump(by_alias=True) | changes)


def _reason(case: Case) -> str:
    """Why people gave the gold label. Words about rivals may call them A and B, which the judge sees in both orders."""
    if case.label.source.question.compares:
        return ""
    if case.label.decision:
        return case.label.decision.reason
    return next((said.note for said in case.said if said.note and said.label == case.label.gold), "")


def _mode(fields: Fields, questions: Sequence[Question]) -> str:
    if len(fields.candidates) == 1:
        return "grade" if fields.reference else "classify"
    has_no_tie = any(question.compares and question.classes == fields.candidates for question in questions)
    return "select" if has_no_tie or len(fields.candidates) > 2 else "pairwise"
