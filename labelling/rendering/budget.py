from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["markdown", "maths", "code", "structure"]

# Characters of one field. JSON is cheap to read, and a chat with inline images is long.
LIMITS: dict[Kind, int] = {"markdown": 60_000, "maths": 12_000, "code": 12_000, "structure": 20_000_000}


@dataclass
class Budget:
    """How many more characters of one field may get each kind of formatting. The rest is shown whole, as typed."""

    left: dict[Kind, int] = field(default_factory=LIMITS.copy)
    # The kinds that some part of the field went without, whether for its length or because it would lose something.
    missed: set[Kind] = field(default_factory=set)

    @classmethod
    def without(cls, kinds: set[Kind]) -> "Budget":
        return cls({kind: 0 if kind in kinds else limit for kind, limit in LIMITS.items()})

    def spend(self, kind: Kind, characters: int) -> bool:
        if characters > self.left[kind]:
            self.missed.add(kind)
            return False
        self.left[kind] -= characters
        return True
