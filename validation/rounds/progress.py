"""How far a validation has come, as one person may know it. Never a verdict, and less for a lead who also labels."""

from dataclasses import dataclass

from django.db.models import Count, Q, Sum

from accounts.models import Role, User
from blindcheck.records.words import counted
from blindcheck.stats import sampling
from judging import queries as judging
from judging.caps import Caps
from judging.models import Run
from labelling import queries as labelling
from labelling.models import Annotator, Assignment, Entry
from validation.models import Validation
from validation.rounds import planning, sample, versions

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
    short: str  # What is lacking, once the items have run out.
    unstaffed: str  # Why items wait for an annotator who is not there.
    can_carry_on: bool  # Without that annotator.
    problem: str


def of(validation: Validation, user: User) -> Progress:
    queue = validation.queue
    places = list(queue.annotators.select_related("user").order_by("pk"))
    # Leaving the roster for a moment must not lift the blindfold. Unsealing does, because it is for good.
    labels_here = any(place.user_id == user.pk and place.state != Annotator.State.UNSEALED for place in places)
    leads = user.memberships.filter(project=validation.project_id, role=Role.LEAD).exists()
    blind = not leads or (labels_here and validation.is_open)
    exhausted = validation.state == Validation.State.EXHAUSTED
    counts = _counts(validation, places) if exhausted or not blind else None
    unstaffed, can_carry_on = _unstaffed(validation) if leads and validation.is_open else ("", False)
    titles = versions.titles(validation.project_id)
    return Progress(
        state=validation.state,
        look=validation.look,
        labels=queue.annotators.aggregate(total=Sum("answered", default=0))["total"],
        you_label=any(place.user_id == user.pk and place.state == Annotator.State.ACTIVE for place in places),
        alone=all(place.user_id == user.pk for place in places),
        unsealed=validation.unsealings.filter(user_id=user.pk).exists(),
        counts=None if blind else counts,
        judges=[
            of_run(entrant.run, titles[entrant.judge_id], blind=blind)
            for entrant in validation.entrants.select_related("run__judge")
            if not entrant.run.judge.imported
        ],
        short=_short(validation, counts) if counts and exhausted and leads else "",
        unstaffed=unstaffed,
        can_carry_on=can_carry_on,
        problem=validation.problem,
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
        capped=detail.pause_kind == Run.Pause.CAP,
        caps=detail.caps,
        detail=None if blind else detail,
    )


def _counts(validation: Validation, places: list[Annotator]) -> Counts:
    queue, positive = validation.queue, validation.question.positive_classes
    run = labelling.settled_run(queue)
    settled = queue.entries.filter(rank__lt=run).aggregate(
        positives=Count("pk", filter=Q(gold__in=positive)), dropped=Count("pk", filter=Q(gold=""))
    )
    positives, negatives = settled["positives"], run - settled["positives"] - settled["dropped"]
    minimum, size = validation.target
    lack = sampling.shortfall(positives, negatives, minimum, size, planning.guess(validation).prevalence)
    begun = queue.entries.filter(rank__gte=run).exclude(gold="").values_list("state", "wanted")
    ahead = sum(max(wanted - 1, 1) if state == Entry.State.OPEN else wanted for state, wanted in begun)
    return Counts(
        positives=positives,
        negatives=negatives,
        settled=positives + negatives,
        min_per_class=minimum,
        size=size,
        labels_likely_needed=max(lack.items * queue.labels_per_item - ahead, int(lack.items > 0)),
        will_run_out=sample.all_drawn(validation) and run + lack.items > sample.drawn_count(validation),
        tie_breaks_waiting=queue.entries.filter(state=Entry.State.OPEN, wanted__gt=queue.labels_per_item).count(),
        skipped=Assignment.objects.filter(annotator__queue=queue, state=Assignment.State.SKIPPED).count(),
        dropped=settled["dropped"],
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


def _unstaffed(validation: Validation) -> tuple[str, bool]:
    """Why items wait, and whether the lead may go on without the annotator whom they wait for."""
    queue = validation.queue
    people, stalled = len(labelling.roster(queue)), labelling.stalled(queue)
    if not people:
        return "Nobody is labelling.", False
    if blocked := stalled.filter(gold="").count():
        why = f"Every annotator has seen a verdict on {counted(blocked, 'sampled item')}, which they may not label."
        return why, labelling.lost_to_exposure(queue) <= validation.may_drop
    if people < queue.labels_per_item and not queue.short_handed:
        return f"Each item waits for {queue.labels_per_item} labels, and there are too few annotators for that.", True
    if stalled.exists():
        return "Some items wait for another label, and whoever could give it has seen a verdict on them.", True
    return "", False


def _short(validation: Validation, counts: Counts) -> str:
    question = validation.question
    negative = [name for name in question.classes if name not in question.positive_classes]
    lack = sampling.shortfall(counts.positives, counts.negatives, counts.min_per_class, counts.size)
    parts = [
        f"{count:,} more {kind}{'s' * (count > 1)}{names}"
        for count, kind, names in (
            (lack.positives, "positive", f" ({', '.join(question.positive_classes)})"),
            (lack.negatives, "negative", f" ({', '.join(negative)})"),
            (lack.size, "labelled item", ""),
        )
        if count
    ]
    return f"The items have run out, and it still needs {' and '.join(parts)}."
