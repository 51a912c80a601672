"""A judge's settings, their rules and their hash."""

import json
from collections.abc import Mapping
from functools import cached_property
from string import ascii_uppercase
from typing import Any, Literal, Self

import rfc8785
from pydantic import Field, ValidationInfo, field_validator, model_validator

from blindcheck.errors import BadInput
from blindcheck.judges import checks
from blindcheck.judges.code import Code
from blindcheck.judges.examples import MOST_EXAMPLES, Example, check_examples
from blindcheck.judges.hashes import hash_of
from blindcheck.judges.question import MOST_QUESTIONS, NOT_APPLICABLE, UNNAMED, Question, QuestionTable, table_for
from blindcheck.judges.rules import ReplyRule
from blindcheck.judges.sections import Fields, Name, Names, Prose, Section, Verbatim, folded

TIE = "tie"

# Everything here is hashed, so any edit voids every user's records: it is a breaking change.
INSTRUCTIONS = {
    "grade": "You are an impartial judge. Grade the response by the rubric, using the reference as the standard of "
    "a correct answer. If several references are given, any one of them is enough.",
    "classify": "You are an impartial judge. Grade the response by the rubric.",
    "pairwise": "You are an impartial judge. Decide which of the two candidates is better by the rubric. Their order "
    "is arbitrary and must not sway you. Call a tie only if neither is better.",
    "select": "You are an impartial judge. Pick the best candidate by the rubric. Their order is arbitrary and must "
    "not sway you.",
}
VERSIONS = {"layout": 1, "reader": 1, "combine": 1}  # Of prompts.py, replies.py and combine.py.

# The settings that every hash covers, with their defaults written out. These lists are closed: a setting that is
# added later is hashed only where a judge gives it another value than its default, so it changes no existing hash.
ALWAYS_HASHED = {"model", "mode", "rubric", "grades", "ordinal", "positive", "orders", "draws", "temperature", "top_p"}
ALWAYS_HASHED |= {"seed", "max_tokens", "reasoning_effort", "structured_output", "extra", "fields"}
ALWAYS_HASHED_FIELDS = {"context", "candidates", "reference"}

MAX_JSON_BYTES = 100_000  # For each of `schema` and `extra`.

# The request fields that we set ourselves, or that would break one reply to one call.
RESERVED = {"model", "messages", "system", "n", "stream", "response_format", "output_config", "temperature", "top_p"}
RESERVED |= {"seed", "max_tokens", "max_completion_tokens", "reasoning_effort"}


class JudgeConfig(ReplyRule):
    """Build one with `parse_config`, `load_judge_file` or `from_canonical`."""

    model: Name
    mode: Literal["grade", "classify", "pairwise", "select"]
    rubric: Prose = ""  # Empty with [[questions]]. `asked` has every judge's questions.
    prompt: Prose | None = None
    template: Verbatim | None = None
    system: Verbatim | None = None
    reply_schema: dict[str, Any] | None = Field(default=None, alias="schema")
    grades: Names = ()
    ordinal: bool = False
    positive: Names = ()
    orders: int = Field(default=2, ge=1, le=26, strict=True)
    draws: int = Field(default=1, ge=1, le=100, strict=True)
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    seed: int | None = Field(default=None, ge=0, lt=2**31)
    max_tokens: int | None = Field(default=None, ge=1, le=1_000_000)
    reasoning_effort: Name | None = None
    structured_output: bool = True
    extra: dict[str, Any] = {}
    call_per_question: bool = False
    fields: Fields
    questions: tuple[QuestionTable, ...] = Field(default=(), max_length=MOST_QUESTIONS)
    examples: tuple[Example, ...] = Field(default=(), max_length=MOST_EXAMPLES)
    code: Code | None = None

    @property
    def compares(self) -> bool:
        """True when there are several candidates, which change places between orders."""
        return self.mode in ("pairwise", "select")

    @cached_property
    def asked(self) -> tuple[Question, ...]:
        """Its questions, whether it has [[questions]] or a top-level rubric."""
        candidates = (*self.fields.candidates, *([TIE] if self.mode == "pairwise" else [])) if self.compares else ()
        if not self.questions:
            grades = () if self.compares else self.grades or self._schema_enum
            stated = self.model_dump(include={"rubric", "ordinal", "positive"})
            return (QuestionTable.model_construct(name=UNNAMED, grades=grades, **stated).question(candidates),)
        asked = []
        for table in self.questions:
            try:
                asked.append(table.question(candidates))
            except ValueError as error:
                raise ValueError(f"in the question {table.name!r}, {error}") from None
        return tuple(asked)

    @property
    def several(self) -> bool:
        return len(self.questions) > 1

    @property
    def asks_together(self) -> bool:
        """Whether one call answers several questions."""
        return self.several and not self.call_per_question

    def place_of(self, question: str | None) -> int:
        """Where the question of this name is in `asked`. None is the first."""
        names = [one.name for one in self.asked]
        if question is not None and question not in names:
            raise BadInput(f"The judge has no question named {question!r}. It has: {', '.join(names)}.")
        return 0 if question is None else names.index(question)

    def examples_for(self, question: Question) -> list[Example]:
        return [example for example in self.examples if example.question in ("", question.name)]

    @cached_property
    def choices_for(self) -> dict[str, tuple[str, ...]]:
        """By question, every verdict that the judge may give: grades, or letters in place of the candidates' names."""
        letters = (*ascii_uppercase[: len(self.fields.candidates)], *([TIE] if self.mode == "pairwise" else []))
        return {
            one.name: (*(letters if one.compares else one.classes), *([NOT_APPLICABLE] if one.not_applicable else []))
            for one in self.asked
        }

    @cached_property
    def rules(self) -> dict[str, ReplyRule]:
        """By question: its own settings, over those at the top of the file."""
        own = {table.name: table.rule_settings for table in self.questions}
        return {one.name: ReplyRule(**self.rule_settings | own.get(one.name, {})) for one in self.asked}

    @property
    def classes(self) -> tuple[str, ...]:
        """Of the first question, as are `choices` and `positive_classes`."""
        return self.asked[0].classes

    @property
    def choices(self) -> tuple[str, ...]:
        return self.choices_for[self.asked[0].name]

    @property
    def positive_classes(self) -> tuple[str, ...]:
        return self.asked[0].positive

    @property
    def calls_per_draw(self) -> int:
        return len(self.asked) if self.call_per_question else 1

    @property
    def calls_per_item(self) -> int:
        return self.orders * self.draws * self.calls_per_draw

    @property
    def instructions(self) -> str:
        return self.prompt or INSTRUCTIONS[self.mode]

    @property
    def effective_schema(self) -> dict[str, Any]:
        return self.reply_schema or built_in_schema(self.choices)

    @property
    def _schema_enum(self) -> tuple[str, ...]:
        return tuple(self.reply_schema["properties"]["verdict"].get("enum", ())) if self.reply_schema else ()

    def canonical(self) -> dict[str, Any]:
        """All that shapes an answer. It is hashed, and embedded in records."""
        settings = _hashed(self, ALWAYS_HASHED)
        settings.pop("prompt", None)  # These two are written out below, as the judge gets them.
        settings.pop("reply_schema", None)
        settings |= {"fields": _hashed(self.fields, ALWAYS_HASHED_FIELDS), **VERSIONS}
        if self.examples:
            settings["examples"] = [_hashed(example, set()) for example in self.examples]
        if self.code:
            settings["code"] = _hashed(self.code, set())
        elif not self.template:
            settings["instructions"] = self.instructions
        if self.questions:
            pairs = zip(self.asked, self.questions, strict=True)
            return settings | {"questions": [table_for(question) | table.rule_settings for question, table in pairs]}
        if "instructions" in settings:
            settings["schema"] = self.effective_schema
            settings["reply_order"] = list(self.effective_schema["properties"])  # Canonical JSON sorts keys.
        grades = [] if self.compares else list(self.classes)
        return settings | {"grades": grades, "positive": list(self.positive_classes)}

    @property
    def hash(self) -> str:
        return hash_of(self.canonical())

    def check_size(self) -> None:
        """For a judge that is about to be stored. One in a record or a database must open whatever its size."""
        if self.code and not self.code.digests:
            raise BadInput(
                "This [code] judge has no `digests` of its files. "
                "`blindcheck run JUDGE.toml --describe` prints the file with them."
            )
        for name, value in (("schema", self.reply_schema), ("extra", self.extra)):
            if (size := len(rfc8785.dumps(value))) > MAX_JSON_BYTES:
                raise BadInput(f"`{name}`: it may be at most {MAX_JSON_BYTES:,} bytes, and this one has {size:,}.")

    @model_validator(mode="before")
    @classmethod
    def _defaults_for_a_teams_own(cls, settings: Any) -> Any:
        if not isinstance(settings, Mapping) or not (settings.get("code") or settings.get("template")):
            return settings
        defaults: dict[str, Any] = {"orders": 1} if settings.get("mode") in ("grade", "classify") else {}
        if settings.get("code"):
            defaults["model"] = _name_of(settings["code"])
        return defaults | dict(settings)

    @field_validator("reply_schema", mode="before")
    @classmethod
    def _read_schema(cls, schema: Any) -> Any:
        try:
            schema = json.loads(schema) if isinstance(schema, str) else schema
        except (ValueError, RecursionError) as error:
            raise ValueError(f"not valid JSON ({error}).") from error
        match schema:
            case None:
                return None
            case {"type": "object", "properties": {"verdict": {"type": "string"} as verdict} as properties}:
                enum = verdict.get("enum", [])
                if not isinstance(enum, list) or not all(isinstance(value, str) for value in enum):
                    raise ValueError("the enum of `verdict` must be a list of strings.")
                tidy = json.loads(rfc8785.dumps(schema))
                return tidy | {"properties": {name: tidy["properties"][name] for name in properties}}
        raise ValueError('it must have type "object" and a property `verdict` of type "string".')

    @field_validator("extra")
    @classmethod
    def _check_extra(cls, extra: dict[str, Any]) -> dict[str, Any]:
        if taken := sorted(RESERVED & set(extra)):
            raise ValueError(f"`{taken[0]}` cannot be set here. Use the judge's own setting, where there is one.")
        return json.loads(rfc8785.dumps(extra))

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        count = len(self.fields.candidates)
        least, most = {"pairwise": (2, 2), "select": (2, 26)}.get(self.mode, (1, 1))
        if not least <= count <= most:
            wanted = f"exactly {least}" if least == most else f"{least} to {most}"
            raise ValueError(f"{self.mode} mode takes {wanted} of fields.candidates, not {count}.")
        if self.mode == "grade" and not self.fields.reference:
            raise ValueError("grade mode needs fields.reference. To grade with no reference, use classify mode.")
        if self.mode == "classify" and self.fields.reference:
            raise ValueError("classify mode shows no reference. Use grade mode, or remove fields.reference.")
        return self

    @model_validator(mode="after")
    def _check_classes(self) -> Self:
        if self.compares and (self.grades or self.ordinal):
            raise ValueError(f"{self.mode} mode picks a candidate, so it takes neither `grades` nor `ordinal`.")
        checks.check_questions(self)
        checks.check_kind(self)
        checks.check_reply_rules(self)
        check_examples(self)
        if self._schema_enum and set(map(folded, self._schema_enum)) != set(map(folded, self.choices)):
            raise ValueError(f"the enum of `verdict` in `schema` must hold exactly: {', '.join(self.choices)}.")
        return self

    @model_validator(mode="after")
    def _check_calls(self, info: ValidationInfo) -> Self:
        most = len(self.fields.candidates) if self.mode == "select" else 2
        if self.orders > most:
            raise ValueError(f"`orders` is {self.orders}, but this judge has at most {most} different orders.")
        if info.context and info.context.get("imported"):
            return self
        if self.orders == 1 and self.compares:
            raise ValueError(f"{self.mode} mode needs at least 2 `orders`, or position bias would go unseen.")
        if self.orders > 1 and not self.compares and (self.template or self.code):
            raise ValueError("`orders` must be 1: with one candidate, your own prompt or code has nothing to swap.")
        if self.draws > 1 and not (self.temperature or self.code):
            raise ValueError("`draws` above 1 needs a `temperature` above 0, or every draw would be the same.")
        return self


def _name_of(code: Any) -> str:
    try:
        return Code.model_validate(code).name
    except ValueError:
        return "code"  # The table's own check will say what is wrong with it.


def _hashed(section: Section, always: set[str]) -> dict[str, Any]:
    chosen = section.model_dump(mode="json", exclude_defaults=True)
    return {name: value for name, value in section.model_dump(mode="json").items() if name in always or name in chosen}


def built_in_schema(choices: tuple[str, ...]) -> dict[str, Any]:
    properties = {"reason": {"type": "string"}, "verdict": {"enum": list(choices), "type": "string"}}
    return {"additionalProperties": False, "properties": properties, "required": list(properties), "type": "object"}
