"""How a judge follows a design's columns and questions, and why one does not fit them. Nothing here is stored."""

from collections.abc import Sequence

from blindcheck.design import Design
from blindcheck.errors import BadInput
from blindcheck.judges import Fields, JudgeConfig, parse_config
from blindcheck.questions import Question
from blindcheck.records.words import listed
from judging.judge_form import counterparts, settings_asking
from judging.question_forms import question_of

WORDING = ("name", "rubric", "descriptions", "group")  # A judge may have its own. It shares the rest of a question.


def problem(design: Design, config: JudgeConfig) -> str:
    """Why people's labels under this design could not measure the judge, to follow its name. Empty if they could."""
    assert design.fields
    if config.mode != design.mode:
        return f"is a {config.mode} judge, and this validation is {design.mode}"
    if config.fields != design.fields:
        return f"reads other columns ({listed(config.fields.columns)}) than this validation's, or uses them otherwise"
    if max(len(design.questions), len(config.asked)) > 1:
        wanted, given = [each.name for each in design.questions], [each.name for each in config.asked]
        if lacking := [f"“{name}”" for name in wanted if name not in given]:
            return f"lacks the question{'s' * (len(lacking) > 1)} {listed(lacking)}"
        if extra := [f"“{name}”" for name in given if name not in wanted]:
            return f"also answers {listed(extra)}, which people are not asked here"
        if wanted != given:
            return f"must have its questions in this order: {listed(wanted)}"
    for question, asked in zip(design.questions, config.asked, strict=True):
        which = f"“{question.name}”" if len(design.questions) > 1 else "the question"
        if (asked.answers, asked.ordinal) != (question.answers, question.ordinal):
            scale = ", as a scale" * question.ordinal
            return f"must have the same answers to {which} as the people: {listed(question.answers)}{scale}"
        if asked.positive != question.positive:
            return f"must count the same answers to {which} as a pass: {listed(question.positive)}"
    return ""


def as_asked_of(config: JudgeConfig, before: Sequence[Question], after: Sequence[Question]) -> list[Question]:
    """The new questions as this judge is to get them. Wherever it had wording of its own, it keeps that."""
    old, its = {each.name: each for each in before}, counterparts(config, before)
    asked = []
    for question in after:
        own = {}
        # When a lone question gets company, it also gets a name.
        name = before[0].name if len(before) == 1 and question is after[0] else question.name
        if name in old and name in its:
            own = {part: getattr(its[name], part) for part in WORDING}
            own = {part: value for part, value in own.items() if value != getattr(old[name], part)}
            if question.classes != its[name].classes:
                own.pop("descriptions", None)
            if len(after) > 1:
                own.pop("name", None)
        asked.append(question.model_copy(update=own))
    return asked


def following(config: JudgeConfig, before: Design, after: Design, *, imported: bool) -> JudgeConfig:
    """The judge on the new columns and questions. One whose other settings cannot follow comes back as it was."""
    assert after.fields
    if config.code:  # The team's own file says what it is.
        return config
    settings = settings_asking(config, as_asked_of(config, before.questions, after.questions))
    if set(after.fields.columns) != set(config.fields.columns):
        settings.pop("examples", None)  # They have the old columns.
    try:
        return parse_config(settings | {"mode": after.mode, "fields": after.fields}, imported=imported)
    except BadInput:
        return config


def on_other_columns(questions: Sequence[Question], mode: str, fields: Fields) -> list[Question]:
    """A choice between candidates follows the candidates. Grades stay, unless the judge only now comes to compare."""
    usual = question_of(mode, fields.model_dump())
    comes_to_compare = usual.compares and not any(question.compares for question in questions)
    return [
        _with_answers_of(usual, each) if each.compares or (comes_to_compare and not each.group) else each
        for each in questions
    ]


def _with_answers_of(usual: Question, question: Question) -> Question:
    same = dict(zip(question.classes, usual.classes, strict=False)) if usual.compares == question.compares else {}
    same |= {answer: answer for answer in question.classes if answer in usual.classes}
    positive = tuple(answer for answer in usual.classes if answer in {same.get(each) for each in question.positive})
    changes = usual.model_dump(include={"classes", "compares", "ordinal"})
    changes["positive"] = positive if 0 < len(positive) < len(usual.classes) else usual.positive
    changes["descriptions"] = {same[answer]: text for answer, text in question.descriptions.items() if answer in same}
    return question.model_copy(update=changes)
