"""A project in memory, moved on by the real rules. Each order and each action is one write, as it is in the product.

Items are numbers, and stand for their content. The world keeps books of its own, against which the rules are held.
"""

import random
from collections import namedtuple
from dataclasses import dataclass, field
from itertools import count

from blindcheck.errors import Refused
from validation.rules import certifying, deciding, history, orders, snapshot, waiting
from validation.rules.history import UNDER_WAY, Act, State
from validation.rules.snapshot import FAIL, NEITHER, PASS, QueueState
from validation.rules.waiting import Reason

Event = namedtuple("Event", "id act dataset_id covered people actor_id")
Record = namedtuple("Record", "look items golds tuned last_check")
PEOPLE, LEADS, QUESTIONS = ("ann", "ben", "cy"), ("first lead", "second lead"), ("tone", "facts")


@dataclass
class Judge:
    first_existed: int
    could_have_seen: set  # (question, item) for all that anyone had opened when it was written.


@dataclass
class Entrant:
    id: int
    judge: Judge
    attempt: int = 1
    given: int = 0
    judged: int = 0
    paused: bool = False
    checks: list = field(default_factory=list)
    records: list = field(default_factory=list)


@dataclass
class Queue:
    applied: int = 0
    state: QueueState = QueueState.WAITING
    horizon: int = 0
    frozen: int = 0
    roster: frozenset = frozenset()
    golds: list = field(default_factory=list)  # For each entry, a letter for each question, or None.
    logged: list = field(default_factory=list)

    def labels(self, questions):
        given = [rank for rank, gold in enumerate(self.golds) if gold]
        reached = given[-1] + 1 if given else 0
        settled = next((rank for rank, gold in enumerate(self.golds) if not gold), len(self.golds))
        golds = ["".join(gold[n] if gold else NEITHER for gold in self.golds[:reached]) for n in range(questions)]
        return snapshot.Labels(len(self.golds), settled, reached, golds)


class Round:
    def __init__(self, world, judge, questions, goal, pool_size):
        self.world, self.questions, self.first_goal, self.pool_size = world, questions, goal, pool_size
        self.history, self.events, self.queue = history.History(), [], None
        self.entrants = [Entrant(1, judge)]
        self.passes_over = certifying.could_have_shaped(world.openings, questions, judge.first_existed)
        self.sample, self.ranked, self.turns, self.taken, self.opened = [], 0, {}, {}, 0
        self.acknowledged = {}  # By rank, the last answer that the desk took.

    def add(self, act, dataset_id=None, covered=None, people=None, actor_id=None):
        event = Event(next(self.world.sequence), act, dataset_id, covered, people, actor_id)
        self.history = history.after(self.history, event)
        self.events.append(event)
        return event

    def open(self, up_to):
        if up_to > self.opened:
            event, items, self.opened = self.add(Act.OPENED), set(self.sample[self.opened : up_to]), up_to
            for question in self.questions:
                self.world.openings.append(certifying.Opening(len(self.world.opened_items), event.id, question))
                self.world.opened_items.append(items)
                self.world.seen |= {(question, item) for item in items}

    def snapshot(self):
        past, files, start = self.history, [], 0
        for dataset_id in past.dataset_ids:
            if taken := self.taken.get(dataset_id):
                files.append(range(start, start + taken))
                start += taken
        ended = [self.turns.get(each, 0) >= len(self.world.files[each]) for each in past.dataset_ids]
        last_ended = not self.taken or ended[past.dataset_ids.index([*self.taken][-1])]
        pool_is_drawn = start > self.ranked and (start >= self.ranked + self.pool_size or last_ended)
        sample = snapshot.Sample(start, self.ranked, all(ended), files, self.pool_size, pool_is_drawn)
        goal = self.first_goal
        if not goal.until_clear:
            goal = goal._replace(per_class=goal.per_class * past.look)
        queue = self.queue and snapshot.Queue(
            self.queue.applied,
            self.queue.state,
            self.queue.horizon,
            self.queue.frozen,
            self.queue.labels(len(self.questions)),
            has_departed=not self.queue.roster <= self.world.members,
        )
        return snapshot.Snapshot(past, goal, sample, queue, [self._judge(each, goal) for each in self.entrants])

    def _judge(self, entrant, goal):
        record = entrant.records[-1] if entrant.records else None
        retired = bool(goal.until_clear and record and (record.tuned or entrant.attempt <= self.history.halted_at))
        no_news = bool(entrant.checks and record and record.last_check == len(entrant.checks))
        recorded = retired or no_news or bool(record and record.look == self.history.look)
        late = entrant.attempt > 1 and not (goal.until_clear and record)
        state = entrant.given, entrant.judged, entrant.paused, late, recorded, retired, tuple(entrant.checks)
        return snapshot.Judge(entrant.id, *state)

    def carry_out(self, now, order):
        """With the same guards against an old snapshot as the reconciler has."""
        getattr(self, f"_{type(order).__name__}")(now, order)

    def _ApplyEvents(self, now, order):
        if self.history.state == State.DELETING:
            return
        queue = self.queue = self.queue or Queue()
        waiting_events = [event for event in self.events if event.id > queue.applied]
        for event in waiting_events:
            queue.logged.append(event.id)
            if event.people is not None:
                queue.roster = event.people & self.world.members
        queue.state = deciding.queue_state_after([event.act for event in waiting_events], self.history) or queue.state
        queue.applied = self.history.last_event

    def _RemoveDeparted(self, now, order):
        self.queue.roster &= self.world.members

    def _Draw(self, now, order):
        for dataset_id in self.history.dataset_ids:
            file, turn = self.world.files[dataset_id], self.turns.get(dataset_id, 0)
            if turn < len(file):
                stretch = file[turn : turn + max(order.up_to - len(self.sample), 0)]
                used = set(self.sample).union(*(self.world.opened_items[each] for each in self.passes_over))
                fresh = [item for item in stretch if item not in used]
                self.turns[dataset_id] = turn + len(stretch)
                if fresh:
                    self.taken[dataset_id] = self.taken.get(dataset_id, 0) + len(fresh)
                self.sample += fresh
                self.ranked = self.ranked if self.pool_size else len(self.sample)
                return

    def _Stratify(self, now, order):
        self.ranked = now.sample.drawn

    def _Enqueue(self, now, order):
        self.queue.golds += [None] * (order.up_to - len(self.queue.golds))

    def _Feed(self, now, order):
        entrant = self.entrants[order.judge_id - 1]
        assert order.up_to <= len(self.sample)
        entrant.given = max(entrant.given, order.up_to)

    def _SetQueue(self, now, order):
        if self.queue.applied == now.history.last_event:
            self.queue.state, self.queue.horizon = order.state, order.horizon

    def _MakeChecks(self, now, order):
        entrant, clear = self.entrants[order.judge_id - 1], set()
        for check in order.due:
            assert check.covered <= entrant.judged
            if check.question not in clear:
                result = self.world.rng.choice(
                    ["met", "met", "inconclusive", "inconclusive", "inconclusive", "not_met"]
                )
                entrant.checks.append(check._replace(result=result))
                clear |= {check.question} if result != "inconclusive" else set()

    def _Freeze(self, now, order):
        then, present = (each.below(order.up_to) for each in (now.queue.labels, self.queue.labels(len(self.questions))))
        if then.settled_golds == present.settled_golds and self.queue.applied == now.history.last_event:
            self.queue.frozen = max(self.queue.frozen, order.up_to)
            self.queue.state = QueueState.CLOSED if order.close else self.queue.state

    def _BuildRecords(self, now, order):
        ends = {judge_id: max(part.covered for part in parts) for judge_id, parts in order.parts.items()}
        if self.history != now.history or any(self.entrants[each - 1].judged < end for each, end in ends.items()):
            return
        for judge_id, end in ends.items():
            entrant, items = self.entrants[judge_id - 1], self.sample[:end]
            tuned = certifying.is_tuned(
                self.world.openings,
                questions=self.questions,
                first_existed=entrant.judge.first_existed,
                attempt=entrant.attempt,
                shares_items=lambda ids, items=items: any(self.world.opened_items[each] & set(items) for each in ids),
            )
            record = Record(self.history.look, items, self.queue.golds[:end], tuned, len(entrant.checks))
            assert record.look not in [each.look for each in entrant.records], "two records at one look"
            entrant.records.append(record)
        if self.history.state != State.RECORDED:
            self.add(Act.RECORDED, covered=order.covered)
        if now.history.opened:
            self.open(order.covered)
        if order.go_on:
            self.add(Act.EXTENDED)

    def _Note(self, now, order):
        if self.history == now.history:
            self.add(order.act)

    def _Purge(self, now, order):
        self.queue = None
        self.world.rounds.remove(self)


class World:
    def __init__(self, seed):
        self.rng, self.sequence, self.members = random.Random(seed), count(1), set(PEOPLE)
        self.files, self.rounds, self.openings, self.opened_items, self.seen = {}, [], [], [], set()
        self.judges, self.in_hand, self.records_checked = [], None, 0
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
        round = Round(self, judge, questions, goal, pool_size=rng.choice([0, 0, 6]))
        self.rounds.append(round)
        self.act(round, Act.REGISTERED, dataset_id=self.upload(), people=frozenset(rng.sample(PEOPLE, 2)))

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
        self.act(round, Act.FILE_ADDED, dataset_id=self.upload())

    def set_the_roster(self, round):
        self.act(round, Act.ROSTER_SET, people=frozenset(self.rng.sample(PEOPLE, self.rng.randrange(3))))

    def change_a_role(self, round):
        self.members ^= {self.rng.choice(PEOPLE)}

    def open(self, round):
        if round.queue and round.history.state != State.DELETING:
            round.open(max(round.history.covered, round.queue.labels(1).reached))

    def measure_a_version(self, round):
        judge = self.write_a_version() if self.rng.random() < 0.7 else self.rng.choice(self.judges)
        if self.act(round, Act.JUDGE_ADDED):
            round.entrants.append(Entrant(len(round.entrants) + 1, judge, round.history.attempts))

    def upset_a_judge(self, round):
        entrant = self.rng.choice(round.entrants)
        entrant.paused = not entrant.paused

    # What people at the desk, the judges and the workers do.

    def label(self, round, *, careful=False):
        queue = round.queue
        if not queue or queue.state != QueueState.OPEN or not queue.roster & self.members:
            return
        for rank in range(queue.horizon):
            if not queue.golds[rank] and (careful or self.rng.random() < 0.9):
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
        self.label(round)
        self.work(round)

    # What must hold.

    def check_certified(self):
        for round in self.rounds:
            for entrant in round.entrants:
                for record in entrant.records:
                    used = {(question, item) for question in round.questions for item in record.items}
                    assert record.tuned or not used & entrant.judge.could_have_seen, "certified on opened labels"

    def check_labels(self):
        for round in self.rounds:
            assert len(set(round.sample)) == len(round.sample), "an item is counted twice"
            for entrant in round.entrants:
                for record in entrant.records:
                    self.records_checked += 1
                    given = [round.acknowledged.get(rank) for rank in range(len(record.items))]
                    assert None not in given and record.golds == given, "a label is lost"

    def see_every_round_out(self):
        """Each round must say what it waits for, and that cure alone must move it on."""
        for round in list(self.rounds):
            for _ in range(60):
                if not (now := self.work(round)):
                    break
                assert round.queue.logged == [event.id for event in round.events], "an event was applied twice or never"
                people = len(round.queue.roster)
                reason = waiting.reason(now, waiting.Staffing(can_label=people, stalled=0))
                if reason is None:
                    assert now.history.state not in UNDER_WAY
                    assert round.queue.state == deciding.QUEUE_STATES[now.history.state]
                    assert now.history.state == State.CANCELLED or all(each.records for each in round.entrants)
                    break
                self._cure(round, reason)
            else:
                raise AssertionError(f"it never ends, waiting for {reason}")

    def _cure(self, round, reason):
        match reason:
            case Reason.RESUMING:
                self.act(round, Act.RESUMED)
            case Reason.ITEMS:
                self.act(round, Act.FILE_ADDED, dataset_id=self.upload(start=100 * len(self.files), size=14))
            case Reason.ANNOTATOR:
                self.members.add(PEOPLE[0])
                self.act(round, Act.ROSTER_SET, people=frozenset(PEOPLE[:1]))
            case Reason.LABELS:
                self.label(round, careful=True)
            case Reason.PAUSED_JUDGE:
                for entrant in round.entrants:
                    entrant.paused = False
            case _:
                raise AssertionError(f"it is stuck, and says only that it waits for the {reason}")
