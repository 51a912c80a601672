"""Seeded random walks over all that people can do in a project, with the promises checked after every step.

Now and then a process dies between two writes. Odd seeds ask one question, and even ones two. `walks/books.py` has the
promises. BLINDCHECK_TEST_WALKS=100-200 takes those seeds, and longer walks.
"""

import os
import random
import secrets

import pytest

from tests.validation.walks.tasks import Task
from tests.validation.walks.walk import Walk
from validation.models import Scoring

pytestmark = pytest.mark.django_db(databases="__all__", transaction=True)  # So that a crash keeps what it would.
MORE = os.environ.get("BLINDCHECK_TEST_WALKS")
SEEDS, DECKS = (range(*map(int, MORE.split("-"))), 3) if MORE else ([1, 2], 1)


@pytest.fixture(autouse=True)
def repeatable(monkeypatch):
    """The seeds that the product draws for itself."""
    rng = random.Random(1)
    monkeypatch.setattr(secrets, "randbelow", rng.randrange)
    monkeypatch.setattr(secrets, "randbits", rng.getrandbits)
    monkeypatch.setattr(Scoring, "seed", 1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_whatever_people_do_the_promises_hold_and_the_work_ends(scene, seed):
    walk = Walk(scene, seed, Task(several=seed % 2 == 0))
    walk.wander(DECKS)
    print(dict(walk.books.reached))
    assert walk.books.reached["records"] and walk.books.reached["pilots"]


def test_the_promises_hold_from_a_pilot_to_a_suggestion(scene):
    walk = Walk(scene, 1, Task(several=True))
    walk.take("pilot_plainly", "practise_plainly", "correct", "suggest", "use_workbench")
    wanted = ("pilots", "practice", "corrections", "notes at the workbench", "notes at the endpoint")
    assert [each for each in wanted if not walk.books.reached[each]] == []
