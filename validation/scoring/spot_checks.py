"""A few blind labels on a random sample of scored items, which correct the pass rate with no assumption."""

from collections.abc import Iterator, Sequence

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from blindcheck.errors import BadInput, Refused
from blindcheck.stats import sampling
from judging.models import DATABASE
from labelling import items, queues
from labelling.exposure import Fingerprint
from labelling.models import Entry
from validation.models import Period, Round, Scoring
from validation.models.rounds import MOST_DROPPED
from validation.rounds import disclosure, drafts, events, exports, jobs, queue_sync, registration, secrecy, waiting
from validation.rules.history import Act, State
from validation.scoring import spot_results

SIZES = range(20, 5001)
LOOKED_AT = 2000  # Items by which to tell how much of the file the annotators have seen.


def current(scoring: Scoring) -> Round | None:
    return scoring.spot_checks.exclude(state__in=[State.CANCELLED, State.DELETING]).first()


def start(*, actor: User, scoring: Scoring, size: int, annotator_ids: list[int]) -> Round:
    """It goes to the same desk as any other round. Leads know it by its file, whose name annotators never see."""
    if size not in SIZES or size > scoring.size:
        most = min(SIZES[-1], scoring.size)
        raise BadInput(f"A spot check takes at least {SIZES[0]} items, and here at most {most:,}.")
    if not annotator_ids:
        raise BadInput("Choose at least one annotator.")
    drafts.require_annotators(scoring.dataset.project_id, annotator_ids)
    validated = scoring.record.entrant.round
    _require_mostly_unseen(scoring, annotator_ids)
    asked = validated.design.model_dump(include={"mode", "fields", "questions", "guidelines", "show_anyway"})
    drafts.require_blind(scoring.dataset, validated.design)
    desk_name, labels = validated.design.name and f"{validated.design.name[:180]} (spot check)", 1
    if period := Period.objects.filter(scoring=scoring).first():
        desk_name = f"{validated.design.name[:90] or 'Spot check'}: {period.name}"
        labels = min(period.watch.labels_per_item, len(set(annotator_ids)))
    with transaction.atomic(DATABASE):
        scoring.refresh_from_db(from_queryset=Scoring.objects.select_for_update(no_key=True))
        if not scoring.result or current(scoring):
            raise Refused("A scoring takes one spot check, once all of its items are judged.")
        check = drafts.create(
            dataset=scoring.dataset,
            simulated=validated.simulated,
            name=desk_name,
            criteria={},
            size=size,
            seed=scoring.seed,
            annotator_ids=annotator_ids,
            labels_per_item=labels,
            **asked,
        )
        name = f"{scoring.dataset.name[:180]} (spot check)"
        Round.objects.filter(pk=check.pk).update(kind=Round.Kind.SPOT_CHECK, scoring=scoring, name=name)
        with events.locked(check):
            registration.start(actor=actor, round=check)
    queue_sync.apply_events(check)
    return check


def end_early(check: Round) -> bool:
    """Takes it off the desks, and lets the labels that it has count. False if it has none."""
    with events.locked(check):
        if check.is_under_way:
            queues.draw_ties(check.queue_id)
        covered = waiting.entries_over(check.queue)
        settled = check.queue.entries.filter(rank__lt=covered).exclude(state=Entry.State.OPEN)
        if check.is_under_way and not settled.exists():
            events.add(check, Act.CANCELLED)
        elif check.is_under_way:
            if check.state == State.PAUSED:
                events.add(check, Act.RESUMED)
            events.add(check, Act.RECORDED, covered=covered)
            assert check.scoring
            jobs.wake(check.scoring)
    queue_sync.apply_events(check)
    return check.state == State.RECORDED


def labelled(project_id: int) -> QuerySet[Round]:
    return Round.objects.of_project(project_id).filter(state=State.RECORDED).exclude(scoring=None)


def cases(user: User, check: Round, ids: Sequence[str], question: int) -> list[disclosure.Case]:
    """Items beside their labels and verdicts, which opens the spot check."""
    assert check.scoring
    run = check.scoring.run
    item_ids = check.sample.filter(key__in=ids).values_list("item_id", flat=True)
    secrecy.require_unsealed(user, run.judge, items.with_ids(item_ids))
    return disclosure.cases_of(user, check, {run.judge.name: run}, ids, question, check.history.covered)


def export_disagreements(user: User, check: Round, form: str) -> Iterator[str]:
    """A row for each item and question on which the judge and the people differ."""
    exports.require_form(form)
    if not labelled(check.project_id).filter(pk=check.pk).exists():
        raise Refused("Disagreements can be read once a spot check is labelled.")
    rows = [
        {"id": case.id, "question": asked.name, "gold": case.gold, "judge": said.value, "fields": dict(case.fields)}
        for number, asked in enumerate(check.design.questions)
        for case in cases(user, check, spot_results.disagreements(check, number), number)
        for said in case.judgements.values()
    ]
    return exports.lines(["id", "question", "gold", "judge"], rows, form)


def _require_mostly_unseen(scoring: Scoring, user_ids: list[int]) -> None:
    validated = scoring.record.entrant.round
    positions = sampling.random_order(scoring.dataset.size, scoring.seed)[:LOOKED_AT].tolist()
    chunks = items.at_positions(scoring.dataset_id, positions)
    fingerprints = [Fingerprint.of_item(item, validated.fields) for chunk in chunks for item in chunk]
    seen = sum(secrecy.seen_by_all(user_ids, fingerprints, validated.design.known_as)) / len(fingerprints)
    if seen > MOST_DROPPED:
        raise Refused(
            f"These annotators have seen verdicts on {seen:.0%} of these items, and a spot check can do "
            f"without {MOST_DROPPED:.0%} at most. Choose someone who has not, or score a file of new items."
        )
