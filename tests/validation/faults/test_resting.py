"""A round that waits costs no writes, and wakes when there is something to do."""

from contextlib import ExitStack, contextmanager

import pytest
from django.db import connections

from tests.endpoint import error
from tests.scene import BOTH_DATABASES, items
from tests.validation.faults.steps import EASY
from validation import tasks, waking
from validation.rounds import jobs, reconciler

pytestmark = BOTH_DATABASES


@contextmanager
def writes():
    found = []

    def note(run, sql, *args):
        if sql.split()[0] in ("INSERT", "UPDATE", "DELETE"):
            found.append(sql)
        return run(sql, *args)

    with ExitStack() as stack:
        for connection in connections.all():
            stack.enter_context(connection.execute_wrapper(note))
        yield found


@pytest.fixture
def dispatch(monkeypatch):
    """The worker's own dispatcher, with no pause between its looks and no broker before its steps."""

    def step(arguments, **options):
        model, advance = tasks.STEPS[arguments[0]]
        jobs.take_step(model, arguments[1], advance)

    monkeypatch.setattr(tasks, "_waker", waking.Waker())
    monkeypatch.setattr(waking, "BUSY_SECONDS", 0)
    monkeypatch.setattr(tasks.advance, "apply_async", step)
    return tasks.dispatch


@pytest.fixture(params=["labels", "a paused judge", "items", "resuming", "nothing"])
def resting(request, scene, lead):
    """A round that waits for this."""
    if request.param == "a paused judge":
        scene.server.respond = lambda body: error(404)
    round = scene.start(items(110, prevalence=0.8) if request.param == "items" else items(), **EASY)
    if request.param == "resuming":
        lead("post", f"validations/{round.pk}/pause")
    elif request.param != "labels":
        scene.finish(round)
    return scene.work(round)


def test_neither_the_dispatcher_nor_a_needless_step_writes_for_a_round_at_rest(resting, dispatch):
    dispatch()  # A worker that has just started looks at each round once.
    with writes() as written:
        for _ in range(3):
            dispatch()
        assert isinstance(reconciler.advance(resting), jobs.Rest)
    assert written == []


def test_labels_alone_wake_a_round_at_rest(scene, dispatch):
    round = scene.start(whole_dataset=True, **EASY)
    dispatch()
    scene.label(round)
    dispatch()
    round.refresh_from_db()
    assert round.state == "recorded"
