"""What the tables of a judge file are made of."""

import json
import re
import unicodedata
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator


def folded(text: str) -> str:
    """The form in which verdicts are compared: no case, outer spaces or invisible characters."""
    if not text.isascii():
        text = re.sub("[\ufe00-\ufe0f\u034f]", "", unicodedata.normalize("NFC", text))
    return "".join(c for c in text if unicodedata.category(c) not in ("Cf", "Cc")).strip().casefold()


def _listed(value: Any) -> Any:
    """Lets a file say `positive = "pass"` or `grades = [1, 2, 3]`."""
    values = value if isinstance(value, list | tuple) else [value]
    return [json.dumps(one) if isinstance(one, int | float) else one for one in values]


def _one_line_ending(text: str) -> str:
    return re.sub("\r\n?", "\n", text)  # A form sends CRLF where the same judge's file has LF.


Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed), Field(max_length=101)]
Prose = Annotated[str, Field(min_length=1, max_length=100_000), AfterValidator(_one_line_ending)]
Verbatim = Annotated[str, StringConstraints(strip_whitespace=False, min_length=1, max_length=100_000)]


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
