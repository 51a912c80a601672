from dataclasses import dataclass


@dataclass
class Budget:
    """How many more characters of one item may be formatted. The rest is shown whole, as plain text."""

    markdown: int = 60_000
    code: int = 12_000
    structure: int = 1_000_000
