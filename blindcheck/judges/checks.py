"""Which settings go together in a judge with [[questions]], a template or code. Each check raises ValueError."""

from typing import TYPE_CHECKING

from blindcheck.judges.rules import placeholders
from blindcheck.judges.sections import folded

if TYPE_CHECKING:
    from blindcheck.judges.judge import JudgeConfig

_FOR_OUR_PROMPT = ("prompt", "reply_schema", "call_per_question", "examples")
_FOR_A_MODEL = ("template", "system", "temperature", "top_p", "seed", "max_tokens", "reasoning_effort", "extra")
_FOR_A_REPLY = ("reply_pattern", "reply_path")


def check_questions(config: "JudgeConfig") -> None:
    if not config.questions:
        if not config.rubric:
            raise ValueError("`rubric` is missing.")
        return
    if setting := _first_set(config, "rubric", "grades", "ordinal", "positive"):
        raise ValueError(f"it has both a top-level `{setting}` and [[questions]]. Move `{setting}` into a question.")
    if config.reply_schema:
        raise ValueError("`schema` cannot go with [[questions]], which decide the reply's form.")
    names = [folded(table.name) for table in config.questions]
    if twice := [table.name for table in config.questions if names.count(folded(table.name)) > 1]:
        raise ValueError(f"two questions are named {twice[0]!r}. Give each a name of its own.")
    if config.several and (setting := _first_set(config, *_FOR_A_REPLY)):
        raise ValueError(f"one `{setting}` would give every question the same verdict. Put one in each question.")


def check_kind(config: "JudgeConfig") -> None:
    if config.code and (setting := _first_set(config, *_FOR_OUR_PROMPT, *_FOR_A_MODEL)):
        raise ValueError(f"`{setting}` would do nothing, since a [code] judge makes its own requests. Remove it.")
    if config.template and (setting := _first_set(config, *_FOR_OUR_PROMPT)):
        raise ValueError(f"`{setting}` would do nothing, since a `template` is sent with nothing added. Remove it.")
    if config.system and not config.template:
        raise ValueError("`system` goes with a `template`. To replace only our instructions, use `prompt`.")
    if not config.template:
        return
    columns = config.fields.columns
    named = placeholders(config.template, columns) + placeholders(config.system or "", columns)
    if unknown := [name for name in named if name not in columns]:
        raise ValueError(f"the placeholder {{{{{unknown[0]}}}}} names no field. The fields are: {', '.join(columns)}.")
    if unseen := [name for name in config.fields.candidates if name not in named]:
        raise ValueError(f"`template` has no {{{{{unseen[0]}}}}}, so the judge would not see what it is to judge.")


def check_reply_rules(config: "JudgeConfig") -> None:
    for question in config.asked:
        rule, choices = config.rules[question.name], config.choices_for[question.name]
        where = f" of the question {question.name!r}" if config.questions else ""
        for setting in rule.rule_settings:
            if not config.template and (setting in _FOR_A_REPLY or not config.code):
                needs = "a `template`" if setting in _FOR_A_REPLY else "a `template` or [code]"
                raise ValueError(f"`{setting}`{where} needs {needs}.")
        if rule.threshold is not None and (question.compares or len(question.classes) != 2):
            raise ValueError(f"`threshold`{where} needs exactly two `grades`: the first for a number that reaches it.")
        if unknown := [word for word in rule.reply_values.values() if folded(word) not in map(folded, choices)]:
            raise ValueError(f"`reply_values`{where} gives {unknown[0]!r}, which is not one of: {', '.join(choices)}.")


def _first_set(config: "JudgeConfig", *settings: str) -> str | None:
    """Its name in a file."""
    for name in settings:
        field = type(config).model_fields[name]
        if getattr(config, name) != field.default:
            return field.alias or name
    return None
