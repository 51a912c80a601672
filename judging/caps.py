"""Limits on what a run may spend."""

import math
from dataclasses import astuple, dataclass
from typing import Self

from blindcheck import design
from blindcheck.errors import BadInput


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    tokens: int = 0
    usd: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.calls + other.calls, self.tokens + other.tokens, self.usd + other.usd)


@dataclass(frozen=True)
class Caps:
    """Each is for the run's whole life, and None means no cap. Reused replies are free."""

    calls: int | None = None
    tokens: int | None = None
    usd: float | None = None

    def __post_init__(self) -> None:
        for name, cap in (("calls", self.calls), ("tokens", self.tokens), ("money", self.usd)):
            if cap is not None and not 0 <= cap <= 10**15:
                raise BadInput(f"The cap on {name} must be a number from 0 to 10^15. Leave it out for no cap.")

    @classmethod
    def of(cls, chosen: design.Caps) -> Self:
        return cls(**chosen.model_dump())

    @property
    def depend_on_replies(self) -> bool:
        return self.tokens is not None or self.usd is not None

    def room_for(self, each: Usage, beside: Usage) -> float:
        """How many times `each` fits under the caps, beside what is already used."""
        parts = zip((self.calls, self.tokens, self.usd), astuple(beside), astuple(each), strict=True)
        fits = ((cap - used) // size for cap, used, size in parts if cap is not None and size)
        return max(0, min(fits, default=math.inf))

    def broken_by(self, usage: Usage) -> str:
        """The cap that this usage would pass, in words; empty if none."""
        if self.calls is not None and usage.calls > self.calls:
            return f"{self.calls:,} calls"
        if self.tokens is not None and usage.tokens > self.tokens:
            return f"{self.tokens:,} tokens"
        if self.usd is not None and usage.usd > self.usd:
            return f"${self.usd:,g}"
        return ""


def dollars(usd: float) -> str:
    return "under $0.01" if 0 < usd < 0.01 else f"${usd:,.2f}"
