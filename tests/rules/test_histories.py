"""A state machine drives the pure life cycle through many histories.

Hypothesis takes a few milliseconds to choose a step, far longer than the rules take to follow it. So each run of the
machine drives many worlds: every world takes or leaves each step, and has its own luck in it.
BLINDCHECK_TEST_HISTORIES=10000 asks for that many.
"""

import os
import time

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from tests.rules.world import World
from validation.rules import certifying, checking, deciding, orders, stopping

HISTORIES = int(os.environ.get("BLINDCHECK_TEST_HISTORIES", 600))
WORLDS, STEPS = 100, 16
ON_A_ROUND = [
    *[World.label_and_work, World.open, World.measure_a_version] * 2,
    *(World.press, World.cancel, World.delete, World.add_a_file, World.set_the_roster, World.change_a_role),
    *(World.upset_a_judge, World.label, World.change_a_label, World.judge, World.begin_a_step),
]


class Projects(RuleBasedStateMachine):
    histories = records = 0

    @initialize(seed=st.integers(0, 2**32))
    def start(self, seed):
        self.worlds = [World(seed * WORLDS + number) for number in range(WORLDS)]

    @rule(steps=st.lists(st.sampled_from(ON_A_ROUND), min_size=3, max_size=3))
    def something_happens_to_a_round(self, steps):
        for world in self.worlds:
            world.on_any_round(getattr(world, world.rng.choice([*steps, World.label_and_work]).__name__))

    @rule(step=st.sampled_from([World.register, World.write_a_version, World.end_the_step, World.crash]))
    def something_happens_in_the_project(self, step):
        for world in self.worlds:
            if world.rng.random() < 0.4:
                step(world)
            else:
                world.on_any_round(getattr(world, world.rng.choice(ON_A_ROUND).__name__))

    @invariant()
    def no_label_is_lost_or_counted_twice(self):
        for world in self.worlds:
            world.check_labels()

    @invariant()
    def no_judge_is_certified_on_labels_opened_before_it_existed(self):
        for world in self.worlds:
            world.check_certified()

    def teardown(self):
        for world in getattr(self, "worlds", ()):
            world.see_every_round_out()
            world.check_labels()
            world.check_certified()
            Projects.histories += 1
            Projects.records += sum(len(each.records) for round in world.rounds for each in round.entrants)


@pytest.fixture(autouse=True)
def small(monkeypatch):
    """A round of a dozen items then meets every bound that a real one meets."""
    monkeypatch.setattr(deciding, "JUDGE_AHEAD", 2)
    monkeypatch.setattr(deciding, "QUEUE_AHEAD", 4)
    monkeypatch.setattr(deciding, "SPARE", 1)
    monkeypatch.setattr(stopping, "LEAST_FROM_A_FILE", 3)
    monkeypatch.setattr(certifying, "MOST_ATTEMPTS", 3)


def run(histories):
    Projects.histories = Projects.records = 0
    options = {"stateful_step_count": STEPS, "phases": [Phase.generate], "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(Projects, settings=settings(max_examples=histories // WORLDS, **options))


def test_the_promises_hold_in_every_history():
    began = time.process_time()
    run(HISTORIES)
    print(f"{Projects.histories:,} histories with {Projects.records:,} records in {time.process_time() - began:.0f} s")
    assert Projects.histories >= HISTORIES
    assert Projects.records > HISTORIES / 2


def record_without_freezing(up_to, close):
    return orders.BuildRecords(up_to, {1: (checking.Part(up_to),)})


def only_the_first_opening_counts(openings, questions, first_existed):
    return [each.id for each in list(openings)[:1] if each.question in questions and each.event < first_existed]


@pytest.mark.parametrize(
    ("module", "name", "fault", "caught"),
    [
        (certifying, "could_have_shaped", only_the_first_opening_counts, "certified on opened labels"),
        (deciding, "Freeze", record_without_freezing, "a label is lost"),
        (stopping, "has_run_out", lambda sample, labels: False, "it is stuck"),
    ],
    ids=["certifying", "labels", "waiting"],
)
def test_a_planted_fault_is_caught(monkeypatch, module, name, fault, caught):
    monkeypatch.setattr(module, name, fault)
    with pytest.raises((AssertionError, BaseExceptionGroup)) as raised:
        run(2000)
    assert any(caught in str(error) for error in getattr(raised.value, "exceptions", [raised.value]))
