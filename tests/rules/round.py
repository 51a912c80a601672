"""One round in memory, and the orders that the real rules give for it. Each order is one write, as in the product."""

from collections import namedtuple
from dataclasses import dataclass, field

from validation.rules import certifying, deciding, history, snapshot
from validation.rules.history import Act, State
from validation.rules.snapshot import NEITHER, QueueState

Event = namedtuple("Event", "id act dataset_id covered people actor_id")
Record = namedtuple("Record", "look items golds tuned last_check")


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
        self.is_pilot = goal.is_pilot
        self.entrants = [Entrant(1, judge)] if judge else []
        self.passes_over = certifying.could_have_shaped(world.openings, questions, judge.first_existed if judge else 0)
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

    def may_label(self, rank):
        """Those on its roster whom practice has not shown this item."""
        people = self.queue.roster & self.world.members
        return [person for person in people if (person, self.sample[rank]) not in self.world.practised]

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
            if event.act == Act.FINISHED:
                queue.frozen = queue.labels(1).reached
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

    def _Open(self, now, order):
        self._ApplyEvents(now, order)
        self.open(self.queue.frozen)

    def _Note(self, now, order):
        if self.history == now.history:
            self.add(order.act)

    def _Purge(self, now, order):
        self.queue = None
        self.world.rounds.remove(self)
