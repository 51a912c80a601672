import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import User
from labelling import exposure, fingerprints
from labelling.exposure import Fingerprint, Fingerprints

pytestmark = pytest.mark.django_db


def drawn(rng, count, sizes):
    texts = [f"text {number}" for number in range(14)]
    return [Fingerprint.of(rng.sample(texts, rng.choice(sizes)), [rng.choice("yn")]) for _ in range(count)]


def by_the_rule(known, asked):
    parts = set(asked.context.split())
    contexts = [set(each.context.split()) for each in known if each.candidates == asked.candidates]
    return any(context <= parts or parts <= context for context in contexts)


def short_answers(numbers):
    return [Fingerprint.of(["Be brief.", f"Question {number}"], ["yes"]) for number in numbers]


def steps(statement):
    """The database's work: hundreds of instructions on SQLite, and pages read on PostgreSQL."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE labelling_exposure, labelling_exposurepart")
            cursor.execute(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {statement}")
            return cursor.fetchone()[0][0]["Plan"]["Shared Hit Blocks"]
        ticks = []
        connection.connection.set_progress_handler(lambda: ticks.append(1), 100)
        cursor.execute(statement).fetchall()
        connection.connection.set_progress_handler(None, 0)
        return len(ticks)


def test_fingerprints_keep_their_stored_values():
    assert Fingerprint.of(["b ", "a", " "], ["x  y"]) == (
        "82b741c34d97c58a0c9791af249bb75d",
        "3e23e8160039 ca978112ca1b",
    )


@pytest.mark.parametrize("seed", range(8))
def test_an_item_with_more_or_less_context_is_the_same_item(seed, monkeypatch):
    monkeypatch.setattr(exposure, "ROWS_PER_ITEM", 0)
    rng = random.Random(seed)
    known = drawn(rng, 30, [3, 4, 5]) + drawn(rng, seed % 4, [0, 1, 1, 2])
    asked = drawn(rng, 80, range(7))
    user = User.objects.create(username="reader") if seed % 2 else None
    exposure.expose(user, known)
    exposure.expose(User.objects.create(username="other"), asked)
    expected = [by_the_rule(known, each) for each in asked]
    for seen in (Fingerprints(known), exposure.seen_by(user and user.pk, asked)):
        assert [each in seen for each in asked] == expected


def test_items_that_share_their_candidates_are_not_all_compared(monkeypatch):
    compared = []
    monkeypatch.setattr(fingerprints, "same_item", lambda parts, context: compared.append(context))
    known = Fingerprints(short_answers(range(1000)))
    assert not any(each in known for each in short_answers(range(500, 1500)))
    assert len(compared) <= 2 * 1000


@pytest.mark.parametrize("rows_per_item", [0, 10])
def test_a_verdict_on_one_question_does_not_count_for_another(monkeypatch, rows_per_item):
    monkeypatch.setattr(exposure, "ROWS_PER_ITEM", rows_per_item)
    on_tone, on_all = short_answers([1]), short_answers([2])
    exposure.expose(None, on_tone, ["tone"])
    exposure.expose(None, on_all)
    asked = [["tone"], ["faithful"], None]
    assert [exposure.has_seen_any(None, on_tone, questions) for questions in asked] == [True, False, True]
    assert all(exposure.has_seen_any(None, on_all, questions) for questions in asked)


def test_the_database_works_no_harder_for_someone_who_has_seen_more():
    def steps_after(numbers):
        exposure.expose(None, short_answers(numbers))
        with CaptureQueriesContext(connection) as queries:
            assert not exposure.has_seen_any(None, short_answers([-1, -2]))
        return sum(steps(query["sql"]) for query in queries)

    few = steps_after(range(1500))
    assert steps_after(range(1500, 6000)) < 1.5 * few
