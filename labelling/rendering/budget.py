from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["markdown", "maths", "code", "structure", "fields"]

LIMITS: dict[Kind, int] = {
    "markdown": 60_000,  # characters
    "maths": 12_000,  # characters
    "code": 12_000,  # characters that are coloured
    "structure": 100_000,  # commas and opening brackets in JSON, so that a long image costs next to nothing
    "fields": 10_000,  # JSON values that are laid out as turns, passages or named fields
}


@dataclass
class Budget:
    """How much more of one field may get each kind of formatting. The rest is shown whole, as typed."""

    left: dict[Kind, int] = field(default_factory=LIMITS.copy)
    # The kinds that some part of the field went without, whether for its length or because it would lose something.
    missed: set[Kind] = field(default_factory=set)

    @classmethod
    def without(cls, kinds: set[Kind]) -> "Budget":
        return cls({kind: 0 if kind in kinds else limit for kind, limit in LIMITS.items()})

    def spend(self, kind: Kind, amount: int) -> bool:
        if amount > self.left[kind]:
            self.missed.add(kind)
            return False
        self.left[kind] -= amount
        return True
