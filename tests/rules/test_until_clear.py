"""Labelling that goes on by itself, on the pure rules. tests/validation plays it on the databases too."""

from tests.rules.round import Entrant, Round
from tests.rules.world import PEOPLE, QUESTIONS, World
from validation.rules import snapshot
from validation.rules.history import Act, State

BUDGET = 400


class KnownJudges(Round):
    """Each judge's checks all come out as `results` says."""

    def _MakeChecks(self, now, order):
        result, checks = self.results[order.judge_id - 1], self.entrants[order.judge_id - 1].checks
        due = order.due if result == "inconclusive" else order.due[:1]
        checks += [check._replace(result=result) for check in due]


def start(result, items=1000):
    world = World(seed=1)
    goal = snapshot.Goal(50, budget=BUDGET, until_clear=True)
    round = KnownJudges(world, world.write_a_version(), QUESTIONS[:1], goal, pool_size=0)
    world.rounds, round.results = [round], [result]
    round.add(Act.REGISTERED, dataset_id=world.upload(1000, items), people=frozenset(PEOPLE))
    return round


def label(round, until=lambda: False):
    """Goes on until the round takes no more labels. Says how many it then has."""
    round.world.work(round)
    while round.history.state == State.RUNNING and not until():
        golds = round.queue.golds
        waiting = [rank for rank in range(round.queue.horizon) if not golds[rank]]
        assert waiting, "it is running, but hands nothing out"
        for rank in waiting[:10]:  # At a person's pace, so that the worker keeps up.
            golds[rank] = (snapshot.PASS, snapshot.FAIL)[rank % 2]
        round.world.work(round)
    return sum(map(bool, round.queue.golds))


def measure(round, result):
    round.add(Act.JUDGE_ADDED)
    round.results.append(result)
    round.entrants.append(Entrant(len(round.entrants) + 1, round.world.write_a_version(), round.history.attempts))
    return round.entrants[-1]


def stopped_while_undecided():
    round = start("inconclusive")
    label(round, until=lambda: round.entrants[0].records)
    round.add(Act.EXTENSION_CANCELLED)
    return round


def covered(entrant):
    return len(entrant.records[-1].items)


def test_items_that_run_out_end_it_in_a_record_and_another_file_starts_it_again():
    round = start("inconclusive", items=200)
    assert (label(round), round.history.state, covered(round.entrants[0])) == (200, State.RECORDED, 200)
    round.add(Act.FILE_ADDED, dataset_id=round.world.upload(5000, 500))
    assert (label(round), round.history.state, covered(round.entrants[0])) == (BUDGET, State.RECORDED, BUDGET)


def test_a_lead_can_stop_it_and_start_it_again():
    round = stopped_while_undecided()
    assert label(round) < BUDGET and len(round.entrants[0].records) == 1
    round.add(Act.EXTENDED, actor_id=1)
    assert (label(round), covered(round.entrants[0])) == (BUDGET, BUDGET)


def test_a_version_that_was_stopped_does_not_prolong_the_labelling_for_a_later_one():
    round = stopped_while_undecided()
    later = measure(round, "inconclusive")
    label(round, until=lambda: later.records)
    assert round.history.state == State.RUNNING
    round.results[1] = "met"
    assert label(round) < BUDGET and [len(each.records) for each in round.entrants] == [1, 2]


def test_an_undecided_later_version_starts_the_labelling_again_and_the_first_gets_no_more_calls():
    round = start("not_met")
    labels, given = label(round), round.entrants[0].given
    later = measure(round, "inconclusive")
    assert labels < label(round) == covered(later) == BUDGET
    assert (len(round.entrants[0].records), round.entrants[0].given) == (1, given)


def test_a_sixth_later_version_is_not_certified():
    round = start("met")
    label(round)
    for _ in range(6):
        measure(round, "met")
        label(round)
    assert [each.records[-1].tuned for each in round.entrants[1:]] == [False] * 5 + [True]
