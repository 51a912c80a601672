"""The one rule for what may certify a judge.

A round's labels on a question cannot certify a judge that first existed after that round was opened. Both moments are
places in the one sequence of events. The rule follows the items' content, so it also holds for those items in any other
round, and after the opened round has been deleted.
"""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

MOST_ATTEMPTS = 6  # The registered judges, and five later ones. With more, one would pass by luck.


class Opening(NamedTuple):
    id: int
    event: int
    question: str


def could_have_shaped(openings: Iterable[Opening], questions: Collection[str], first_existed: int) -> list[int]:
    """The openings whose items the judge's author may have seen beside their labels."""
    return [opening.id for opening in openings if opening.question in questions and opening.event < first_existed]


def is_tuned(
    openings: Iterable[Opening],
    *,
    questions: Collection[str],
    first_existed: int,
    attempt: int,
    shares_items: Callable[[list[int]], bool],
) -> bool:
    """A tuned record is still built, but the gate refuses it. `shares_items` holds openings against its items."""
    shaping = could_have_shaped(openings, questions, first_existed)
    return attempt > MOST_ATTEMPTS or bool(shaping and shares_items(shaping))
