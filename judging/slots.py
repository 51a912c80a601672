"""Which question and draw a call is for.

A call is unique by item, order and `Call.draw`, which holds its slot: the first question's draws count from 0, the
second's from 1,000, and so on. A column for the question would mean a new unique constraint, for which SQLite rewrites
every stored call. A call that answers all questions has the first question's slots.
"""

PER_QUESTION = 1000


def slot(place: int, draw: int) -> int:
    return place * PER_QUESTION + draw


def place_and_draw(slot: int) -> tuple[int, int]:
    """The question's place among the judge's, and the draw. Both count from 0."""
    return divmod(slot, PER_QUESTION)
