"""How far a round has come, as one person may know it. Never a verdict, and less for a lead who also labels."""

import math
from dataclasses import dataclass

from django.db.models import Count, Q

from accounts.models import Role, User
from blindcheck.stats import sampling
from judging import queries as judging
from judging.caps import Caps
from judging.models import Run
from labelling.models import Annotator, Assignment, Entry
from validation.models import Round
from validation.rounds import actions, planning, snapshots, versions, waiting
from validation.rules.snapshot import Snapshot
from validation.rules.waiting import Reason

STUCK = "The endpoint keeps breaking on part of the sample. Try again, or record that part as failed."


@dataclass(frozen=True)
class Person:
    name: str
    state: str
    labels: int
    seconds_per_label: float | None


@dataclass(frozen=True)
class Counts:
    """Gold labels in the unbroken settled run, and what holds it up."""

    positives: int
    negatives: int
    settled: int
    min_per_class: int
    size: int | None
    labels_likely_needed: int
    will_run_out: bool  # Likely, unless items are added.
    tie_breaks_waiting: int
    skipped: int
    dropped: int
    annotators: list[Person]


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
    stuck = detail.pause_kind == Run.Pause.STUCK
    return Judging(
        name=name,
        judge_id=run.judge_id,
        run_id=run.pk,
        state=detail.state,
        calls_done=detail.calls_done,
        calls_total=detail.calls_total,
        pause_reason=STUCK if stuck and blind else detail.pause_reason,
        waiting=detail.waiting,
        stuck=stuck,
        failing=detail.pause_kind == Run.Pause.FAILURES,
        capped=detail.pause_kind == Run.Pause.CAP,
        caps=detail.caps,
        detail=None if blind else detail,
    )


def _counts(round: Round, now: Snapshot, places: list[Annotator]) -> Counts:
    assert now.queue
    queue, run = round.queue, now.queue.labels.settled
    golds = [found[0] for found in queue.entries.filter(rank__lt=run).values_list("golds", flat=True) if found]
    positives = sum(gold in round.question.positive for gold in golds)
    negatives = len(golds) - positives
    labels, items = _still_needed(round, now, positives, negatives)
    return Counts(
        positives=positives,
        negatives=negatives,
        settled=positives + negatives,
        min_per_class=now.goal.per_class,
        size=now.goal.size,
        labels_likely_needed=labels,
        will_run_out=now.sample.all_drawn and items > now.sample.drawn,
        tie_breaks_waiting=queue.entries.filter(state=Entry.State.OPEN, wanted__gt=queue.labels_per_item).count(),
        skipped=Assignment.objects.filter(annotator__queue=queue, state=Assignment.State.SKIPPED).count(),
        dropped=run - len(golds),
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


def _still_needed(round: Round, now: Snapshot, positives: int, negatives: int) -> tuple[int, int]:
    """The labels that are likely still needed, and the items in all.

    It walks on from the settled run until the goal is met, taking an entry's first label for its gold.
    """
    assert now.queue
    queue, goal, labels, items = round.queue, now.goal, 0, now.queue.labels.settled
    given = Count("assignments", filter=Q(assignments__state=Assignment.State.LABELLED))
    ahead = queue.entries.filter(rank__gte=items, rank__lt=now.queue.labels.reached).order_by("rank")
    share, unlabelled = planning.served_share(round), 0
    for state, wanted, golds, count in ahead.annotate(given=given).values_list("state", "wanted", "golds", "given"):
        gold = golds[0] if golds else ""
        if not sampling.shortfall(positives, negatives, goal.per_class, goal.size).items:
            break
        labels += max(wanted - count, 1) if state == Entry.State.OPEN else 0
        positives += gold in round.question.positive
        negatives += gold in round.question.negative
        unlabelled += state == Entry.State.OPEN and not gold
        items += 1
    further = max(sampling.shortfall(positives, negatives, goal.per_class, goal.size, share).items - unlabelled, 0)
    tie_breaks = queue.entries.filter(wanted__gt=queue.labels_per_item).count() / max(items, 1)
    return labels + math.ceil(further * (queue.labels_per_item + tie_breaks)), items + further
