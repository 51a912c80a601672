"""What must hold in a world, whatever has happened in it."""

from copy import deepcopy
from dataclasses import replace

from validation.rules import deciding, waiting
from validation.rules.history import UNDER_WAY, Act, State
from validation.rules.waiting import Reason


def no_judge_is_certified_on_labels_opened_before_it_existed(world):
    for round in world.rounds:
        for entrant in round.entrants:
            for record in entrant.records:
                used = {(question, item) for question in round.questions for item in record.items}
                assert record.tuned or not used & entrant.judge.could_have_seen, "certified on opened labels"


def no_label_is_lost_or_counted_twice(world):
    for round in world.rounds:
        assert len(set(round.sample)) == len(round.sample), "an item is counted twice"
        for entrant in round.entrants:
            for record in entrant.records:
                given = [round.acknowledged.get(rank) for rank in range(len(record.items))]
                assert None not in given and record.golds == given, "a label is lost"


def the_workbench_has_only_open_and_final_labels(world):
    for (round, rank), gold in world.in_the_workbench.items():
        assert rank < round.opened, "a closed label reached the workbench"
        assert gold == round.acknowledged.get(rank), "a label changed after the workbench had it"


def a_pilot_makes_no_record_and_stays_closed_until_it_ends(world):
    for round in world.rounds:
        if round.is_pilot:
            assert Act.RECORDED not in [event.act for event in round.events], "a pilot made a record"
            assert not (round.opened and round.history.state in UNDER_WAY), "a pilot opened before it ended"


AT_EVERY_STEP = [
    no_judge_is_certified_on_labels_opened_before_it_existed,
    no_label_is_lost_or_counted_twice,
    the_workbench_has_only_open_and_final_labels,
    a_pilot_makes_no_record_and_stays_closed_until_it_ends,
]


def every_round_can_be_seen_out(world):
    """Each round must say what it waits for, and that cure alone must move it on."""
    for round in list(world.rounds):
        for _ in range(60):
            if not (now := world.work(round)):
                break
            assert round.queue.logged == [event.id for event in round.events], "an event was applied twice or never"
            if (reason := waiting.reason(now, _staffing(round))) is None:
                _has_ended_whole(round)
                break
            _cure(world, round, reason)
        else:
            raise AssertionError(f"it never ends, waiting for {reason}")


def corrections_and_practice_change_no_record(world):
    """Call it once every round has been seen out, so that nothing else is left to change them."""

    def outcome(round):
        records = [entrant.records for entrant in round.entrants]
        return deepcopy([replace(round.history, last_event=0), records, round.queue.golds, round.queue.state])

    for round in world.rounds:
        before = outcome(round)
        world.correct_a_gold(round)
        world.practise(round)
        world.work(round)
        assert outcome(round) == before, "a correction or practice changed a round that had ended"


def _has_ended_whole(round):
    state = round.history.state
    assert state not in UNDER_WAY
    assert round.queue.state == deciding.QUEUE_STATES[state]
    assert state == State.CANCELLED or all(each.records for each in round.entrants)
    if state == State.FINISHED:
        assert round.opened == round.queue.labels(1).reached, "a pilot ended and did not open"


def _staffing(round):
    unlabelled = [rank for rank in range(round.queue.horizon) if not round.queue.golds[rank]]
    stalled = sum(not round.may_label(rank) for rank in unlabelled)
    return waiting.Staffing(can_label=len(round.queue.roster), stalled=stalled)


def _cure(world, round, reason):
    match reason:
        case Reason.RESUMING:
            world.act(round, Act.RESUMED)
        case Reason.ITEMS:
            world.act(round, Act.FILE_ADDED, dataset_id=world.upload(start=100 * len(world.files), size=14))
        case Reason.ANNOTATOR:
            world.members.add("a newcomer")
            world.act(round, Act.ROSTER_SET, people=frozenset(["a newcomer"]))
        case Reason.LABELS:
            world.label(round, careful=True)
        case Reason.PAUSED_JUDGE:
            for entrant in round.entrants:
                entrant.paused = False
        case _:
            raise AssertionError(f"it is stuck, and says only that it waits for the {reason}")
