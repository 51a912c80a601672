"""Small judges, items and runs for these tests."""

import itertools
import time

import pytest

from blindcheck.judges import parse_config
from judging import actions, batch, queries
from tests.endpoint import prefers

with_database = pytest.mark.django_db(databases=["judge"])
longer = prefers(lambda texts: max(texts, key=len))
PAIRWISE = {"model": "gpt-4o-mini", "mode": "pairwise", "rubric": "Which is better?"}
PAIRWISE["fields"] = {"context": ["question"], "candidates": ["old", "new"]}
GRADE = {"mode": "grade", "fields": {"context": ["question"], "candidates": ["new"], "reference": "old"}}
CLASSIFY = {"mode": "classify", "fields": {"context": ["question"], "candidates": ["new"]}}
_numbers = itertools.count()


def config(**settings):
    return parse_config(PAIRWISE | settings)


def items(count, start=0):
    """`longer` picks "new" on each."""
    return [
        (f"i{n}", {"question": f"Question {n}?", "old": f"Short {n}.", "new": f"A longer answer to {n}."})
        for n in range(start, start + count)
    ]


def endpoint_at(server, **settings):
    return actions.save_endpoint(name=f"endpoint {next(_numbers)}", base_url=server.url, **settings)


def start(endpoint, given, judge=None, project_id=1, **options):
    judge = actions.create_judge(project_id=project_id, name="judge", config=judge or config(), endpoint=endpoint)
    run = actions.start_run(judge=judge, key=f"run {next(_numbers)}", **options)
    actions.add_items(run=run, items=items(given) if isinstance(given, int) else given)
    return run


def work(run, wanted=None):
    """One batch on the run's endpoint, in this thread."""
    deadline = time.time() + 30
    batch.work(run.judge.endpoint_id, lambda: time.time() > deadline, wanted)
    assert time.time() < deadline
    return queries.progress(run)


def values(run):
    return [judgement.value for judgement in queries.judgements(run).values()]
