"""How far a round has come, as one person may know it. Never a verdict, and less for a lead who also labels."""

import math
from dataclasses import dataclass

from django.db.models import Count, Q

from accounts.models import Role, User
from blindcheck.stats import sampling
from judging import queries as judging
from judging.caps import Caps
from judging.code import offers
from judging.models import Run
from labelling.models import Annotator, Assignment, Entry
from validation.models import Round
from validation.rounds import actions, planning, snapshots, versions, waiting
from validation.rules import checking, stopping
from validation.rules.snapshot import FAIL, PASS, Snapshot
from validation.rules.waiting import Reason

STUCK = "The endpoint keeps breaking on part of the sample. Try again, or record that part as failed."


@dataclass(frozen=True)
class Person:
    name: str
    state: str
    labels: int
    seconds_per_label: float | None


@dataclass(frozen=True)
class Classes:
    """One question's gold labels, and how many of each class its next record or check needs."""

    name: str
    passes: int
    fails: int
    needed: int


@dataclass(frozen=True)
class Counts:
    """Gold labels in the unbroken settled run, and what holds it up. The first two are the first question's."""

    positives: int
    negatives: int
    settled: int
    min_per_class: int
    size: int | None
    budget: int | None
    questions: list[Classes]
    labels_likely_needed: int  # Until the next record or check.
    will_run_out: bool  # Likely, unless items are added.
    tie_breaks_waiting: int
    drawn: int  # Items on which people stayed split, so that a draw settled them.
    skipped: int
    dropped: int
    annotators: list[Person]

    @property
    def active(self) -> int:
        return sum(person.state == Annotator.State.ACTIVE for person in self.annotators)


@dataclass(frozen=True)
class Judging:
    """`detail` counts failures, tokens and money, so a lead who labels does not get it."""

    name: str
    judge_id: int
    run_id: int
    state: str
    calls_done: int
    calls_total: int
    pause_reason: str
    waiting: str
    needs_runner: bool  # It is the team's own code, and has calls to make, and no `blindcheck run` is connected.
    stuck: bool
    failing: bool  # Far more of its calls failed than usual, and a lead must retry them or go on.
    capped: bool
    caps: Caps
    detail: judging.Progress | None


@dataclass(frozen=True)
class Progress:
    state: str
    look: int
    labels: int
    you_label: bool
    alone: bool  # Nobody else has ever been on the roster.
    unsealed: bool  # By the person who asks.
    counts: Counts | None
    judges: list[Judging]
    waiting_for: waiting.Waiting | None  # For a lead, until it has ended.
    short: str  # What is lacking, once the items have run out.
    unstaffed: str  # Why items wait for an annotator who is not there.
    can_carry_on: bool  # Without that annotator.
    problem: str  # What stopped its worker.


def of(round: Round, user: User) -> Progress:
    now = snapshots.take(round)
    places = list(Annotator.objects.filter(queue=round.queue_id).select_related("user").order_by("pk"))
    # Leaving the roster for a moment must not lift the blindfold. Unsealing does, because it is for good.
    labels_here = any(place.user_id == user.pk and place.state != Annotator.State.UNSEALED for place in places)
    leads = user.memberships.filter(project=round.project_id, role=Role.LEAD).exists()
    blind = not leads or (labels_here and round.is_under_way)
    wait = waiting.of(round, now) if leads else None
    titles = versions.titles(round.project_id)
    return Progress(
        state=round.state,
        look=round.history.look,
        labels=sum(place.answered for place in places),
        you_label=any(place.user_id == user.pk and place.state == Annotator.State.ACTIVE for place in places),
        alone=all(place.user_id == user.pk for place in places),
        unsealed=actions.has_unsealed(user, round),
        counts=None if blind or not now.queue else _counts(round, now, places),
        judges=[
            of_run(entrant.started_run, titles[entrant.judge_id], blind=blind)
            for entrant in round.entrants.exclude(judge__endpoint=None).select_related("run__judge")
        ],
        waiting_for=wait,
        short=wait.text if wait and wait.reason == Reason.ITEMS else "",
        unstaffed=wait.text if wait and wait.reason == Reason.ANNOTATOR else "",
        can_carry_on=bool(wait and wait.can_carry_on),
        problem=round.problem,
    )


def of_run(run: Run, name: str, *, blind: bool = False) -> Judging:
    detail = judging.progress(run)
    needs_runner = run.judge.runs_code and offers.lacks_runner(run)
    stuck = detail.pause_kind == Run.Pause.STUCK
    return Judging(
        name=name,
        judge_id=run.judge_id,
        run_id=run.pk,
        state=detail.state,
        calls_done=detail.calls_done,
        calls_total=detail.calls_total,
        pause_reason=STUCK if stuck and blind else detail.pause_reason,
        waiting=offers.NO_RUNNER if needs_runner else detail.waiting,
        needs_runner=needs_runner,
        stuck=stuck,
        failing=detail.pause_kind == Run.Pause.FAILURES,
        capped=detail.pause_kind == Run.Pause.CAP,
        caps=detail.caps,
        detail=None if blind else detail,
    )


def _counts(round: Round, now: Snapshot, places: list[Annotator]) -> Counts:
    assert now.queue
    queue, labels = round.queue, now.queue.labels
    questions = [
        Classes(question.name, golds.count(PASS), golds.count(FAIL), checking.next_count(now.goal, golds) or 0)
        for question, golds in zip(round.design.questions, labels.settled_golds, strict=True)
    ]
    dropped = queue.entries.filter(rank__lt=labels.settled, state=Entry.State.DROPPED).count()
    end = _likely_end(round, now, questions)
    return Counts(
        positives=questions[0].passes,
        negatives=questions[0].fails,
        settled=labels.settled - dropped,
        min_per_class=questions[0].needed,
        size=now.goal.size,
        budget=now.goal.budget,
        questions=questions,
        labels_likely_needed=_labels_up_to(round, end, labels.reached),
        will_run_out=now.sample.all_drawn and end > now.sample.drawn and not round.history.covered,
        tie_breaks_waiting=queue.entries.filter(state=Entry.State.OPEN, wanted__gt=queue.labels_per_item).count(),
        drawn=queue.entries.filter(state=Entry.State.DRAWN).count(),
        skipped=Assignment.objects.filter(annotator__queue=queue, state=Assignment.State.SKIPPED).count(),
        dropped=dropped,
        annotators=[
            Person(
                place.user.username,
                place.state,
                place.answered,
                place.seconds / place.answered if place.answered else None,
            )
            for place in places
            if place.answered or place.state == Annotator.State.ACTIVE
        ],
    )


def _likely_end(round: Round, now: Snapshot, questions: list[Classes]) -> int:
    """The items in all at which every question has what it needs, taking an entry's first label for its gold."""
    assert now.queue
    ends, cut_by = [], questions[planning.stratifying_question(round)].name
    for question, golds in zip(questions, now.queue.labels.golds, strict=True):
        share = (
            planning.served_share(round)
            if question.name == cut_by
            else round.design.guess_for(question.name).prevalence
        )
        lack = sampling.shortfall(golds.count(PASS), golds.count(FAIL), question.needed, now.goal.size, share)
        ends.append(stopping.end_of(golds, question.needed, now.goal.size, now.sample) or len(golds) + lack.items)
    if not now.goal.budget:
        return max(ends)
    return min(max(ends), now.goal.budget if round.history.covered else max(now.goal.budget, min(ends)))


def _labels_up_to(round: Round, end: int, reached: int) -> int:
    """Those that the begun entries still want, and the rest with tie-breaks at the rate so far."""
    queue = round.queue
    given = Count("assignments", filter=Q(assignments__state=Assignment.State.LABELLED))
    begun = queue.entries.filter(state=Entry.State.OPEN, rank__lt=min(end, reached)).annotate(given=given)
    wanted = sum(max(wanted - count, 1) for wanted, count in begun.values_list("wanted", "given"))
    tie_breaks = queue.entries.filter(wanted__gt=queue.labels_per_item).count() / max(reached, 1)
    return wanted + math.ceil(max(end - reached, 0) * (queue.labels_per_item + tie_breaks))
