"""A state machine drives the pure life cycle through many histories.

Hypothesis takes a few milliseconds to choose a step, far longer than the rules take to follow it. So each run of the
machine drives many worlds: every world takes or leaves each step, and has its own luck in it.
BLINDCHECK_TEST_HISTORIES=10000 asks for that many.
"""

import os
import time
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from tests.rules import promises
from tests.rules.world import World
from validation.rules import certifying, checking, deciding, history, orders, piloting, stopping, waiting
from validation.rules.history import Act, State

HISTORIES = int(os.environ.get("BLINDCHECK_TEST_HISTORIES", 600))
WORLDS, STEPS = 100, 16
ON_A_ROUND = [
    *[World.label_and_work, World.open, World.measure_a_version] * 2,
    *(World.press, World.cancel, World.delete, World.add_a_file, World.set_the_roster, World.change_a_role),
    *(World.upset_a_judge, World.label, World.change_a_label, World.judge, World.begin_a_step),
    *(World.correct_a_gold, World.revise_the_questions, World.use_the_workbench, World.practise),
    *(World.improve_the_judge, World.race_the_worker),
]
IN_THE_PROJECT = [World.register, World.start_a_pilot, World.write_a_version, World.end_the_step, World.crash]


class Projects(RuleBasedStateMachine):
    reached = Counter()  # How often the histories came to each thing that a promise is about.

    @initialize(seed=st.integers(0, 2**32))
    def start(self, seed):
        self.worlds = [World(seed * WORLDS + number) for number in range(WORLDS)]

    @rule(steps=st.lists(st.sampled_from(ON_A_ROUND), min_size=3, max_size=3))
    def something_happens_to_a_round(self, steps):
        for world in self.worlds:
            world.on_any_round(getattr(world, world.rng.choice([*steps, World.label_and_work]).__name__))

    @rule(step=st.sampled_from(IN_THE_PROJECT))
    def something_happens_in_the_project(self, step):
        for world in self.worlds:
            if world.rng.random() < 0.4:
                step(world)
            else:
                world.on_any_round(getattr(world, world.rng.choice(ON_A_ROUND).__name__))

    @invariant()
    def the_promises_hold(self):
        for world in self.worlds:
            for promise in promises.AT_EVERY_STEP:
                promise(world)

    def teardown(self):
        for world in getattr(self, "worlds", ()):
            self.reached.update(
                histories=1,
                corrections=world.corrections,
                practised=bool(world.practised),
                workbench=bool(world.in_the_workbench),
            )
            promises.every_round_can_be_seen_out(world)
            promises.corrections_and_practice_change_no_record(world)
            for promise in promises.AT_EVERY_STEP:
                promise(world)
            self.reached.update(
                records=sum(len(each.records) for round in world.rounds for each in round.entrants),
                pilots=sum(round.history.state == State.FINISHED for round in world.rounds),
            )


@pytest.fixture(autouse=True)
def small(monkeypatch):
    """A round of a dozen items then meets every bound that a real one meets."""
    monkeypatch.setattr(deciding, "JUDGE_AHEAD", 2)
    monkeypatch.setattr(deciding, "QUEUE_AHEAD", 4)
    monkeypatch.setattr(deciding, "SPARE", 1)
    monkeypatch.setattr(stopping, "LEAST_FROM_A_FILE", 3)
    monkeypatch.setattr(certifying, "MOST_ATTEMPTS", 3)


def run(histories):
    Projects.reached.clear()
    options = {"stateful_step_count": STEPS, "phases": [Phase.generate], "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(Projects, settings=settings(max_examples=histories // WORLDS, **options))


def test_the_promises_hold_in_every_history():
    began = time.process_time()
    run(HISTORIES)
    reached = Projects.reached
    print(f"{dict(reached)} in {time.process_time() - began:.0f} s")
    assert reached["histories"] >= HISTORIES
    assert reached["records"] > HISTORIES / 2
    assert min(reached[each] for each in ("pilots", "corrections", "practised", "workbench")) > HISTORIES / 50


def record_without_freezing(up_to, close):
    return orders.BuildRecords(up_to, {1: (checking.Part(up_to),)})


def only_the_first_opening_counts(openings, questions, first_existed):
    return [each.id for each in list(openings)[:1] if each.question in questions and each.event < first_existed]


def a_record_counts_as_opening(past, event, after=history.after):
    return replace(after(past, event), opened=True) if event.act == Act.RECORDED else after(past, event)


def a_correction_is_another_look(past, event, after=history.after):
    return replace(after(past, event), look=past.look + 1) if event.act == Act.GOLD_DECIDED else after(past, event)


def a_pilot_ends_in_a_record(act):
    return orders.Note(Act.RECORDED)


def a_pilot_never_opens(now, queue, usual=piloting.orders):
    return [order for order in usual(now, queue) if not isinstance(order, orders.Open)]


def nobody_is_ever_barred(now, staffing, reason=waiting.reason):
    return reason(now, staffing._replace(stalled=0))


FAULTS = {
    "certifying": (certifying, "could_have_shaped", only_the_first_opening_counts, "certified on opened labels"),
    "labels": (deciding, "Freeze", record_without_freezing, "a label is lost"),
    "waiting": (stopping, "has_run_out", lambda sample, labels: False, "it is stuck"),
    "workbench": (history, "after", a_record_counts_as_opening, "a closed label reached the workbench"),
    "corrections": (history, "after", a_correction_is_another_look, "changed a round that had ended"),
    "pilot's record": (piloting, "Note", a_pilot_ends_in_a_record, "a pilot made a record"),
    "pilot's opening": (piloting, "orders", a_pilot_never_opens, "a pilot ended and did not open"),
    "practice": (waiting, "reason", nobody_is_ever_barred, "it never ends, waiting for labels"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("module", "name", "fault", "caught"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_is_caught(monkeypatch, module, name, fault, caught):
    monkeypatch.setattr(module, name, fault)
    with pytest.raises((AssertionError, BaseExceptionGroup)) as raised:
        run(3000)
    assert any(caught in str(error) for error in getattr(raised.value, "exceptions", [raised.value]))
