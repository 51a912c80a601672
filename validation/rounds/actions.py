"""What a lead can do to a registered round. Each writes its intent in one transaction, and the queue then follows."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from django.db.models import Q, QuerySet

from accounts import audit
from accounts.models import User
from blindcheck.errors import BadInput, Refused
from blindcheck.stats.criteria import LOOK_LEVELS
from judging import actions as judging
from judging.caps import Caps
from judging.models import Judge, Run
from labelling import queries as labelling
from labelling.exposure import Fingerprint
from labelling.models import Dataset
from validation.models import Entrant, Record, Round
from validation.rounds import (
    drafts,
    events,
    movements,
    openings,
    queue_sync,
    record_status,
    registration,
    sample,
    uploads,
)
from validation.rules.history import Act, State


class Extension(NamedTuple):
    items: int  # In all, with those already labelled.
    available: int
    may_settle: bool  # Some record needs at most twice as many for an even chance of a clear answer.


def pause(*, actor: User, round: Round) -> None:
    with _acting(round):
        if round.state != State.PAUSED:
            events.add(round, Act.PAUSED, actor)
        for run in _runs(round):
            judging.pause_run(run)


def resume(*, actor: User, round: Round) -> None:
    with _acting(round):
        events.add(round, Act.RESUMED, actor)
        for run in _runs(round):
            judging.resume_run(run)


def cancel(*, actor: User, round: Round) -> None:
    """For good. Cancelling an extension goes back to the records that the round already has."""
    with _acting(round):
        if round.history.look > 1:
            for run in _runs(round) if round.state == State.PAUSED else ():
                judging.resume_run(run)  # A round that has a record has no Resume.
            events.add(round, Act.EXTENSION_CANCELLED, actor)
            return
        events.add(round, Act.CANCELLED, actor)
        for run in _runs(round):
            judging.cancel_run(run)


def set_annotators(*, actor: User, round: Round, user_ids: Collection[int]) -> None:
    drafts.require_annotators(round.project_id, user_ids)
    with _acting(round):
        events.add(round, Act.ROSTER_SET, actor, user_ids=sorted(set(user_ids)))


def carry_on(*, actor: User, round: Round) -> None:
    """Goes on without the further annotator that some items wait for."""
    with _acting(round):
        events.add(round, Act.CARRIED_ON, actor)
        if (lost := labelling.would_drop(round.queue)) > round.may_drop:
            raise Refused(f"Dropping {lost:,} items would bias the result. Add an annotator, or start afresh.")


def unseal(*, actor: User, round: Round) -> None:
    with _acting(round):
        if not has_unsealed(actor, round):
            events.add(round, Act.UNSEALED, actor)


def open_round(*, actor: User, round: Round) -> None:
    """Anyone who may read its report may choose to see its items."""
    if not round.history.covered:
        raise Refused("A validation can be opened once it has a record.")
    openings.open_round(round, actor)


def has_unsealed(user: User, round: Round) -> bool:
    return round.events.filter(act=Act.UNSEALED, actor_id=user.pk).exists()


def add_items(*, actor: User, round: Round, dataset: Dataset) -> None:
    """They follow the items before them. Any that the sample already has are passed over."""
    require_takes_items(round, dataset)
    with _acting(round):
        _require_other_file(round, dataset)
        events.add(round, Act.FILE_ADDED, actor, dataset_id=dataset.pk)
        if lacking := lack_verdicts(round, dataset):
            raise Refused(f"{lacking[0].name} has no verdicts on {dataset.file_name}. Upload them first.")


def takes_items(round: Round) -> bool:
    """Labelling that goes on by itself ends when the items run out, and starts again with more if budget is left."""
    if round.state != State.RECORDED:
        return round.is_under_way
    return round.goal.until_clear and round.history.covered < (round.goal.budget or 0) and any(_undecided(round))


def require_takes_items(round: Round, dataset: Dataset) -> None:
    _require_other_file(round, dataset)
    if not sample.has_new_items(round, dataset):
        raise BadInput(f"{dataset.name} has no new item: each is in the sample already, or was opened earlier.")


def lack_verdicts(round: Round, dataset: Dataset) -> list[Judge]:
    """The round's uploaded judges that have no verdicts on this file."""
    judges = [entrant.judge for entrant in round.entrants.filter(judge__endpoint=None).select_related("judge")]
    return [judge for judge in judges if not uploads.run_of(judge, dataset.pk)]


def _require_other_file(round: Round, dataset: Dataset) -> None:
    if not takes_items(round):
        raise Refused(f"This validation is {round.state_label}, so it takes no more items.")
    if not Dataset.objects.filter(pk=dataset.pk).exists():
        raise Refused(f"{dataset.name} has been deleted.")
    dataset.refresh_from_db()
    if round.kind == Round.Kind.SPOT_CHECK:
        raise Refused("A spot check draws from its scored file alone.")
    if dataset.pk in round.dataset_ids:
        raise BadInput(f"This validation already draws from {dataset.name}.")
    drafts.require_columns(dataset, [*round.fields.columns, *round.design.columns])
    drafts.require_blind(dataset, round.design)


def extend(*, actor: User, round: Round) -> None:
    """One more look, at the size that registration fixed. Labelling that went on by itself starts again."""
    with _acting(round):
        if round.state == State.RECORDED and not can_extend(round):
            raise Refused("Only an undecided record that holds and could still pass can be extended, and only twice.")
        events.add(round, Act.EXTENDED, actor)


def can_extend(round: Round) -> bool:
    may_go_on = round.history.halted_at > 0 if round.goal.until_clear else round.history.look < len(LOOK_LEVELS)
    return round.state == State.RECORDED and may_go_on and any(_undecided(round))


def extension(round: Round) -> Extension | None:
    """What the next look would take, if there can be one."""
    if not can_extend(round):
        return None
    added = Dataset.objects.filter(pk__in=round.dataset_ids[1:]).values_list("size", flat=True)
    items = round.goal.budget if round.goal.until_clear else None
    items = items or int(round.history.covered * round.design.growth + 0.5)
    needs = [record.headline.get("items_needed") for record in _undecided(round)]
    available = registration.fresh_count(round) + sum(added)
    return Extension(items, available, any(need and need <= 2 * items for need in needs))


def measure(*, actor: User, round: Round, judge: Judge) -> Entrant:
    """Measures another judge on the same labels. They certify it unless they were opened before it existed."""
    with _acting(round):
        if round.kind == Round.Kind.SPOT_CHECK:
            raise Refused("A spot check has too few labels to measure a judge.")
        event = events.add(round, Act.JUDGE_ADDED, actor, **events.about_judge(judge))
        drafts.require_fits(round, judge, [entrant.judge for entrant in round.entrants.select_related("judge")])
        run = registration.run_for(round, judge)
        return Entrant.objects.create(round=round, judge=judge, joined=event, run=run, attempt=round.history.attempts)


def replace_judge(*, actor: User, round: Round, old: Judge, new: Judge) -> None:
    """Mends a judge that cannot finish, such as one with a mistyped model or a bug, so that no label is wasted."""
    with _acting(round):
        event = events.add(round, Act.JUDGE_REPLACED, actor, **events.about_judge(old))
        if not round.entrants.filter(judge=old).exists():
            raise Refused("That judge is not in this validation. It may have been replaced already.")
        entrant = replaceable(round).filter(judge=old).first()
        if entrant is None:
            raise Refused(
                "A judge cannot be replaced once its verdicts are in a record, have been uploaded or revealed, "
                "or have stratified the sample."
            )
        new_rubrics, old_rubrics = ([question.rubric for question in each.settings.asked] for each in (new, old))
        if new_rubrics != old_rubrics:
            raise Refused("People are labelling by this judge's rubric, so its rubric must stay the same.")
        if new == old:
            return
        drawn = map(Fingerprint._make, round.sample.values_list("candidates", "context"))
        if openings.is_tuned(round, new, entrant.attempt, drawn):
            raise Refused(
                "Some of these items were opened before this judge existed. A new validation passes them over."
            )
        drafts.require_fits(round, new, [each.judge for each in round.entrants.exclude(pk=entrant.pk)])
        fresh_start = {
            "joined": event,
            "run": registration.run_for(round, new),
            "sample_cursor": 0,
            "dataset_cursor": 0,
        }
        Entrant.objects.filter(pk=entrant.pk).update(judge=new, **fresh_start)
        entrant.checks.all().delete()
        judging.delete_runs([entrant.started_run])


def replaceable(round: Round) -> QuerySet[Entrant]:
    """Those whose verdicts nobody can have learnt from, so that changing the judge gives it no second chance."""
    if not round.is_under_way:
        return round.entrants.none()
    if round.history.covered or round.events.filter(act=Act.UNSEALED).exists() or round.strata.exists():
        return round.entrants.filter(run__calls_done=0)
    return round.entrants.filter(Q(run__calls_done=0) | Q(judge__endpoint__isnull=False))  # An uploader saw them all.


def leave_out(*, actor: User, round: Round, judge: Judge) -> None:
    """Goes on without a judge that cannot finish, such as one whose model has been withdrawn."""
    with _acting(round):
        events.add(round, Act.JUDGE_LEFT_OUT, actor, **events.about_judge(judge))
        entrant = removable(round).filter(judge=judge).first()
        if entrant is None:
            raise Refused(
                "Only a paused judge with no record can be left out, and not the first, whose rubric people were given."
            )
        entrant.delete()
        judging.delete_runs([entrant.started_run])


def removable(round: Round) -> QuerySet[Entrant]:
    stopped = round.entrants.filter(run__state=Run.State.PAUSED, records=None)
    return stopped.exclude(pk__in=list(round.entrants.values_list("pk", flat=True)[:1]))


def steer_run(*, actor: User, project_id: int, run: Run, step: str, caps: Caps | None = None) -> None:
    """For one judge's calls, in a round, a scoring or a re-check. Resuming also retries stuck items."""
    steps: dict[str, tuple[Callable[[Run], None], str]] = {
        "pause": (judging.pause_run, "paused"),
        "resume": (partial(judging.resume_run, caps=caps), "resumed"),
        "fail-stuck": (judging.fail_stuck, "failed the stuck items in"),
        "retry-failed": (judging.retry_failed, "retried the failed calls in"),
        "accept-failures": (judging.accept_failures, "accepted the failed calls in"),
    }
    if step not in steps:
        raise BadInput(f"A judge's run takes one of: {', '.join(steps)}.")
    movements.note_other_model(run)  # Before the pause that shows it is gone.
    take, did = steps[step]
    take(run)
    audit.log(actor, project_id, f"{did} the run of", run.judge.name)


@contextmanager
def _acting(round: Round) -> Iterator[None]:
    """If the process dies before the queue has followed, the reconciler does the same."""
    with events.locked(round):
        yield
    queue_sync.apply_events(round)


def _undecided(round: Round) -> list[Record]:
    """The latest records that more labels could still bring to pass the gate."""
    records = record_status.records([round.project_id]).filter(entrant__round=round)
    latest = {record.entrant_id: record for record in records.reverse()}.values()
    undecided = [record for record in latest if not record.tuned and record.headline["result"] == "inconclusive"]
    moved = movements.reasons(undecided)
    return [record for record in undecided if record.pk not in moved]


def _runs(round: Round) -> list[Run]:
    """A run of uploaded verdicts makes no calls."""
    return [entrant.started_run for entrant in round.entrants.exclude(judge__endpoint=None).select_related("run")]
