"""A judge's settings, their rules and their hash."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from string import ascii_uppercase
from typing import Annotated, Any, Literal, Self

import rfc8785
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from blindcheck.errors import BadInput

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


def folded(text: str) -> str:
    """The form in which verdicts are compared: no case, outer spaces or invisible characters."""
    if not text.isascii():
        text = re.sub("[\ufe00-\ufe0f\u034f]", "", unicodedata.normalize("NFC", text))
    return "".join(c for c in text if unicodedata.category(c) not in ("Cf", "Cc")).strip().casefold()


def _listed(value: Any) -> Any:
    """Lets a file say `positive = "pass"` or `grades = [1, 2, 3]`."""
    values = value if isinstance(value, list | tuple) else [value]
    return [json.dumps(one) if isinstance(one, int | float) else one for one in values]


Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed), Field(max_length=101)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)


class Fields(Section):
    """The columns that the judge and the annotators see."""

    context: Names = ()
    candidates: Names
    reference: Name | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.context, *([self.reference] if self.reference else []), *self.candidates)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if twice := [column for column in self.columns if self.columns.count(column) > 1]:
            raise ValueError(f"the column {twice[0]!r} is named twice. Give each column one part.")
        return self


class JudgeConfig(Section):
    """Build one with `parse_config`, `load_judge_file` or `from_canonical`."""

    model: Name
    mode: Literal["grade", "classify", "pairwise", "select"]
    rubric: str = Field(min_length=1, max_length=100_000)
    prompt: str | None = Field(default=None, min_length=1, max_length=100_000)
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
    fields: Fields

    @property
    def compares(self) -> bool:
        """True when verdicts name candidates, False when they are grades."""
        return self.mode in ("pairwise", "select")

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Every value that a judgement or a label can have."""
        if self.compares:
            return (*self.fields.candidates, *([TIE] if self.mode == "pairwise" else []))
        return self.grades or self._schema_enum or ("pass", "fail")

    @cached_property
    def choices(self) -> tuple[str, ...]:
        """Every verdict that the judge may give: grades, or letters in place of the candidates' names."""
        if not self.compares:
            return self.classes
        return (*ascii_uppercase[: len(self.fields.candidates)], *([TIE] if self.mode == "pairwise" else []))

    @cached_property
    def positive_classes(self) -> tuple[str, ...]:
        wanted = {folded(value) for value in self.positive}
        return tuple(value for value in self.classes if folded(value) in wanted) or self.classes[:1]

    @property
    def calls_per_item(self) -> int:
        return self.orders * self.draws

    @property
    def instructions(self) -> str:
        return self.prompt or INSTRUCTIONS[self.mode]

    @property
    def effective_schema(self) -> dict[str, Any]:
        return self.reply_schema or _built_in_schema(self.choices)

    @property
    def _schema_enum(self) -> tuple[str, ...]:
        return tuple(self.reply_schema["properties"]["verdict"].get("enum", ())) if self.reply_schema else ()

    def canonical(self) -> dict[str, Any]:
        """All that shapes an answer. It is hashed, and embedded in records."""
        settings = _hashed(self, ALWAYS_HASHED)
        settings.pop("prompt", None)  # These two are written out below, as the judge gets them.
        settings.pop("reply_schema", None)
        return settings | {
            "fields": _hashed(self.fields, ALWAYS_HASHED_FIELDS),
            "instructions": self.instructions,
            "schema": self.effective_schema,
            "reply_order": list(self.effective_schema["properties"]),  # Canonical JSON sorts keys; a model does not.
            "grades": [] if self.compares else list(self.classes),
            "positive": list(self.positive_classes),
            **VERSIONS,
        }

    @property
    def hash(self) -> str:
        return hash_of(self.canonical())

    def check_size(self) -> None:
        """For a judge that is about to be stored. One in a record or a database must open whatever its size."""
        for name, value in (("schema", self.reply_schema), ("extra", self.extra)):
            if (size := len(rfc8785.dumps(value))) > MAX_JSON_BYTES:
                raise BadInput(f"`{name}`: it may be at most {MAX_JSON_BYTES:,} bytes, and this one has {size:,}.")

    @field_validator("rubric", "prompt")
    @classmethod
    def _one_line_ending(cls, text: str | None) -> str | None:
        return text and re.sub("\r\n?", "\n", text)  # A form sends CRLF where the same judge's file has LF.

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
        known = {folded(value) for value in self.classes}
        listing = ", ".join(self.classes)
        if len(known - {""}) != len(self.classes) or len(known) < 2:
            raise ValueError(f"the possible answers ({listing}) must be at least two, and differ by more than case.")
        if self._schema_enum and set(map(folded, self._schema_enum)) != set(map(folded, self.choices)):
            raise ValueError(f"the enum of `verdict` in `schema` must hold exactly: {', '.join(self.choices)}.")
        if unknown := [value for value in self.positive if folded(value) not in known]:
            raise ValueError(f"`positive` names {unknown[0]!r}, which is not one of: {listing}.")
        if len(self.positive_classes) == len(self.classes):
            raise ValueError("`positive` names every possible answer. Leave at least one negative.")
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
        if self.draws > 1 and not self.temperature:
            raise ValueError("`draws` above 1 needs a `temperature` above 0, or every draw would be the same.")
        return self


def hash_of(canonical: Mapping[str, Any]) -> str:
    return hashlib.sha256(rfc8785.dumps(dict(canonical))).hexdigest()


def changed_parts(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The names of the settings in which two canonical forms differ, such as ["rubric"]."""
    return [name for name in {**new, **old} if rfc8785.dumps(old.get(name)) != rfc8785.dumps(new.get(name))]


def _hashed(section: Section, always: set[str]) -> dict[str, Any]:
    chosen = section.model_dump(mode="json", exclude_defaults=True)
    return {name: value for name, value in section.model_dump(mode="json").items() if name in always or name in chosen}


def _built_in_schema(choices: tuple[str, ...]) -> dict[str, Any]:
    properties = {"reason": {"type": "string"}, "verdict": {"enum": list(choices), "type": "string"}}
    return {"additionalProperties": False, "properties": properties, "required": list(properties), "type": "object"}
