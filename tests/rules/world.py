"""A project in memory, moved on by the real rules. Each action is one write, as it is in the product.

Items are numbers, and stand for their content. The world keeps books of its own, which `promises` checks.
"""

import random
from itertools import count

from blindcheck.errors import Refused
from tests.rules.round import Entrant, Judge, Round
from validation.rules import deciding, orders, snapshot
from validation.rules.history import Act, State
from validation.rules.snapshot import FAIL, NEITHER, PASS, QueueState

PEOPLE, QUESTIONS = ("ann", "ben", "cy"), ("tone", "facts")


class World:
    def __init__(self, seed):
        self.rng, self.sequence, self.members = random.Random(seed), count(1), set(PEOPLE)
        self.files, self.rounds, self.openings, self.opened_items, self.seen = {}, [], [], [], set()
        self.judges, self.in_hand = [], None
        self.practised = set()  # (person, item) for each agreed answer that practice has shown.
        self.in_the_workbench = {}  # By round and rank, each label that the workbench has read.
        self.corrections = 0
        if self.rng.random() < 0.3:
            self.start_a_pilot()
            self.label_and_work(self.rounds[0])
        self.register()

    # What the leads do. Which of them does it changes nothing, and that is the point of the rule.

    def write_a_version(self):
        self.judges.append(Judge(next(self.sequence), set(self.seen)))
        return self.judges[-1]

    def register(self):
        rng = self.rng
        judge = rng.choice(self.judges) if self.judges and rng.random() < 0.4 else self.write_a_version()
        questions = rng.choice([QUESTIONS[:1], QUESTIONS[:1], QUESTIONS[1:], QUESTIONS])
        until_clear = rng.random() < 0.5
        goal = snapshot.Goal(2, budget=10 if until_clear or len(questions) > 1 else None, until_clear=until_clear)
        self._start(Round(self, judge, questions, goal, pool_size=rng.choice([0, 0, 6])))

    def start_a_pilot(self):
        questions = self.rng.choice([QUESTIONS[:1], QUESTIONS[1:], QUESTIONS])
        self._start(Round(self, None, questions, snapshot.Goal(0, size=5, is_pilot=True), pool_size=0))

    def _start(self, round):
        self.rounds.append(round)
        self.act(round, Act.REGISTERED, dataset_id=self.upload(), people=frozenset(self.rng.sample(PEOPLE, 2)))

    def upload(self, start=None, size=None):
        """Files overlap, and some are too small."""
        start = self.rng.randrange(8) if start is None else start
        items = list(range(start, start + (size or self.rng.choice([3, 8, 14]))))
        self.rng.shuffle(items)
        self.files[len(self.files) + 1] = items
        return len(self.files)

    def act(self, round, act, **about):
        """The intent is one write, and the queue's following it another. The process may die between the two."""
        try:
            round.add(act, actor_id=1, **about)
        except Refused:
            return False
        if self.rng.random() < 0.7:
            round.carry_out(None, orders.ApplyEvents())
        return True

    def on_any_round(self, step):
        if self.rounds:
            step(self.rng.choice(self.rounds))

    def press(self, round):
        act = self.rng.choice([Act.PAUSED, Act.RESUMED, Act.RESUMED, Act.EXTENDED])
        may_extend = round.history.halted_at if round.first_goal.until_clear else round.history.look < 3
        if act != Act.EXTENDED or may_extend:
            self.act(round, act)

    def cancel(self, round):
        self.act(round, Act.EXTENSION_CANCELLED if round.history.look > 1 else Act.CANCELLED)

    def delete(self, round):
        self.act(round, Act.DELETED)

    def add_a_file(self, round):
        if not round.is_pilot:
            self.act(round, Act.FILE_ADDED, dataset_id=self.upload())

    def set_the_roster(self, round):
        self.act(round, Act.ROSTER_SET, people=frozenset(self.rng.sample(PEOPLE, self.rng.randrange(3))))

    def change_a_role(self, round):
        self.members ^= {self.rng.choice(PEOPLE)}

    def open(self, round):
        if round.is_pilot:
            self.act(round, Act.FINISHED)  # The process dies here, and leaves the opening to the reconciler.
        elif round.queue and round.history.state != State.DELETING:
            round.open(max(round.history.covered, round.queue.labels(1).reached))

    def correct_a_gold(self, round):
        if round.opened:
            self.corrections += self.act(round, Act.GOLD_DECIDED)

    def revise_the_questions(self, round):
        self.act(round, Act.REVISED)

    def use_the_workbench(self, round):
        """It reads what the history calls open and final, and the lead writes a version beside those labels."""
        if round.history.opened and round.history.state != State.DELETING:
            final = round.queue.frozen if round.is_pilot else round.history.covered
            self.in_the_workbench |= {(round, rank): round.queue.golds[rank] for rank in range(final)}
            read = {(question, item) for question in round.questions for item in round.sample[:final]}
            self.write_a_version().could_have_seen |= read

    def improve_the_judge(self, round):
        """The usual way round the loop, which chance seldom lines up."""
        steps = (self.label_and_work, self.open, self.work, self.correct_a_gold, self.practise, self.use_the_workbench)
        for step in steps:
            step(round)

    def measure_a_version(self, round):
        judge = self.write_a_version() if self.rng.random() < 0.7 else self.rng.choice(self.judges)
        if self.act(round, Act.JUDGE_ADDED):
            round.entrants.append(Entrant(len(round.entrants) + 1, judge, round.history.attempts))

    def upset_a_judge(self, round):
        if round.entrants:
            entrant = self.rng.choice(round.entrants)
            entrant.paused = not entrant.paused

    # What people at the desk, the judges and the workers do.

    def practise(self, round):
        """On any finished pilot. It adds no event, and only bars people from items."""
        for pilot in self.rounds:
            if pilot.history.state == State.FINISHED:
                for person in self.rng.sample(PEOPLE, 2):
                    self.practised |= {(person, item) for item in pilot.sample[: pilot.opened]}

    def label(self, round, *, careful=False):
        queue = round.queue
        if not queue or queue.state != QueueState.OPEN:
            return
        for rank in range(queue.horizon):
            if not queue.golds[rank] and round.may_label(rank) and (careful or self.rng.random() < 0.9):
                self._answer(round, rank)

    def change_a_label(self, round):
        queue = round.queue
        if queue and queue.state not in (QueueState.CLOSED, QueueState.CANCELLED) and queue.frozen < len(queue.golds):
            rank = self.rng.randrange(queue.frozen, len(queue.golds))
            if queue.golds[rank] and self.rng.random() < 0.3:  # It makes a split, which waits for a tie-break.
                queue.golds[rank] = round.acknowledged[rank] = None
            elif queue.golds[rank]:
                self._answer(round, rank)

    def _answer(self, round, rank):
        letters = "".join(self.rng.choices((PASS, FAIL, NEITHER), (5, 4, 1), k=len(round.questions)))
        round.queue.golds[rank] = round.acknowledged[rank] = letters

    def judge(self, round):
        for entrant in round.entrants:
            entrant.judged = entrant.judged if entrant.paused else entrant.given

    def begin_a_step(self, round):
        """The worker makes some of its writes. Anything may happen before the rest, or it may die."""
        now = round.snapshot()
        ordered = deciding.decide(now)
        done = self.rng.randint(0, len(ordered))
        self.in_hand = round, now, ordered[done:]
        for order in ordered[:done]:
            round.carry_out(now, order)

    def end_the_step(self):
        (round, now, rest), self.in_hand = self.in_hand or (None, None, []), None
        for order in rest:
            if round in self.rounds and round.history.state != State.DELETING:
                round.carry_out(now, order)

    def race_the_worker(self, round):
        """People label and change their minds between the worker's look at the round and its writes."""
        self.end_the_step()
        for _ in range(8):
            for step in (self.label, self.judge, self.begin_a_step, self.change_a_label):
                if round in self.rounds:
                    step(round)
            self.end_the_step()

    def crash(self):
        self.in_hand = None

    def work(self, round):
        """Until nothing more can be done without a person. Returns the last snapshot, or None if the round is gone."""
        self.end_the_step()
        for _ in range(60):
            if round not in self.rounds:
                return None
            self.judge(round)
            now = round.snapshot()
            ordered, before = deciding.decide(now), round.history
            for order in ordered:
                round.carry_out(now, order)
            if not ordered or (isinstance(ordered[0], orders.BuildRecords) and round.snapshot() == now):
                return now
            assert before.state != State.CANCELLED or round.history.state == State.CANCELLED
        raise AssertionError(f"the reconciler goes round in circles: {ordered}")

    def label_and_work(self, round):
        if round.is_pilot:  # It has no judge to wait for, and no items until the worker has drawn them.
            self.work(round)
        self.label(round)
        self.work(round)
