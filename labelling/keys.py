"""Which key gives which answer. A digit never stands for an answer that reads as another number."""

import re
from collections import Counter
from collections.abc import Sequence

DIGITS = "123456789"
LETTERS = "JKLMOPQTUVWYZABCDEFGHI"  # N, R, S and X have other work at the desk.
IN_TURN = DIGITS + LETTERS
# The number that an answer starts with, less a plus sign and noughts after the point: "4", "-1", "0.5", "5 (best)".
_NUMBER = re.compile(r"\s*\+?(-?[0-9]+(?:\.[0-9]*[1-9])?)")


def for_answers(texts: Sequence[str], *, last_is_none: bool = False) -> list[str]:
    """What to type for each answer: its own number, or else one character. Empty when the keys have run out.

    A last answer that stands for none of the others gets 0 on every question, unless a grade starts with it.
    """
    found = [_NUMBER.match(text.replace("\N{MINUS SIGN}", "-")) for text in texts]
    numbers = [match[1] if match else "" for match in found]
    uses = Counter(numbers)
    spare = iter(LETTERS if any(numbers) else IN_TURN)
    keys = [number if number and uses[number] == 1 else next(spare, "") for number in numbers]
    if last_is_none and not any(number.startswith("0") for number in numbers):
        keys[-1] = "0"
    return keys
