"""What a lead can do to a registered validation. The judge database is always locked before the main one."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from blindcheck.errors import BadInput, Refused
from blindcheck.stats.criteria import LOOK_LEVELS
from judging import actions as judging
from judging.caps import Caps
from judging.models import DATABASE, Judge, Run
from labelling import queues
from labelling.models import Dataset, Queue
from validation.models import OPEN, Entrant, Record, Unsealing, Validation
from validation.rounds import drafts, freshness, jobs, record_status

State = Validation.State


class Extension(NamedTuple):
    items: int  # In all, with those already labelled.
    available: int
    may_settle: bool  # Some record needs at most twice as many for an even chance of a clear answer.


def pause(*, actor: User, validation: Validation) -> None:
    with _acting(actor, validation, "paused", OPEN):
        _move(validation, State.PAUSED, Queue.State.PAUSED)
        for run in _runs(validation):
            judging.pause_run(run)


def resume(*, actor: User, validation: Validation) -> None:
    with _acting(actor, validation, "resumed", [State.PAUSED]):
        _move(validation, State.RUNNING, Queue.State.OPEN)
        for run in _runs(validation):
            judging.resume_run(run)


def cancel(*, actor: User, validation: Validation) -> None:
    """For good. Cancelling an extension goes back to the records that the validation already has."""
    with _acting(actor, validation, "cancelled", OPEN):
        extended = validation.look > 1
        validation.look -= extended
        validation.save(update_fields=["look"])
        _move(validation, State.RECORDED if extended else State.CANCELLED, Queue.State.CLOSED)
        for run in [] if extended else _runs(validation):
            judging.cancel_run(run)


def set_annotators(*, actor: User, validation: Validation, user_ids: Collection[int]) -> None:
    if not validation.is_open:
        raise Refused("The annotators can be changed only while the validation is under way.")
    queues.set_annotators(actor=actor, queue_id=validation.queue_id, user_ids=user_ids)
    jobs.wake(validation)


def carry_on(*, actor: User, validation: Validation) -> None:
    """Goes on without the further annotator that some items wait for."""
    with _acting(actor, validation, "went on without another annotator in", OPEN):
        queues.carry_on(validation.queue_id, drop_at_most=validation.may_drop)


def replace_judge(*, actor: User, validation: Validation, old: Judge, new: Judge) -> None:
    """Mends a judge that has never answered, such as one with a mistyped model, so that the labels are not wasted."""
    with _acting(actor, validation, "replaced a judge that had never answered in", OPEN):
        entrant = validation.entrants.filter(judge=old, run__calls_done=0).first()
        if entrant is None or new.config["rubric"] != old.config["rubric"]:
            raise Refused("Only a judge that has given no verdict can be replaced, and its rubric must stay the same.")
        reworded = new.config["instructions"] != old.config["instructions"]
        if not freshness.is_fresh_for(validation, new, actor if reworded else None):
            raise Refused("This judge was tuned on some of these items. A new validation would pass them over.")
        others = [each.judge for each in validation.entrants.exclude(pk=entrant.pk)]
        if new != old:
            unused = entrant.run
            run = drafts.run_for(validation, new, others)
            Entrant.objects.filter(pk=entrant.pk).update(judge=new, run=run, fed=0, swept=0)
            judging.delete_runs([unused])


def leave_out(*, actor: User, validation: Validation, judge: Judge) -> None:
    """Goes on without a judge that cannot finish, such as one whose model has been withdrawn."""
    with _acting(actor, validation, f"left {judge.name} out of", [*OPEN, State.RECORDED]):
        entrant = removable(validation).filter(judge=judge).first()
        if entrant is None:
            raise Refused(
                "Only a paused judge with no record can be left out, and not the first, whose rubric people were given."
            )
        entrant.delete()
        judging.delete_runs([entrant.run])


def removable(validation: Validation) -> QuerySet[Entrant]:
    stopped = validation.entrants.filter(run__state=Run.State.PAUSED, records=None)
    return stopped.exclude(pk__in=list(validation.entrants.values_list("pk", flat=True)[:1]))


def extend(*, actor: User, validation: Validation) -> None:
    """One more look, at the size that registration fixed."""
    with _acting(actor, validation, "extended", [State.RECORDED]):
        if not can_extend(validation):
            raise Refused("Only an inconclusive validation that is not stale can be extended, and only twice.")
        outlook = extension(validation)
        if outlook and outlook.items > outlook.available and not validation.takes_more_items:
            raise Refused(
                f"The next look takes about {outlook.items:,} items, and the imported verdicts cover too few."
            )
        validation.look += 1
        validation.save(update_fields=["look"])
        _move(validation, State.RUNNING, Queue.State.OPEN)


def can_extend(validation: Validation) -> bool:
    return (
        validation.state == State.RECORDED and validation.look < len(LOOK_LEVELS) and any(_open_questions(validation))
    )


def extension(validation: Validation) -> Extension | None:
    """What the next look would take, if there can be one."""
    if not can_extend(validation):
        return None
    sizes = Dataset.objects.filter(pk__in=validation.more_dataset_ids).values_list("size", flat=True)
    available = freshness.fresh_count(validation, validation.avoids) + sum(sizes)
    items = round(validation.covered * validation.growth)
    needs = [record.headline.get("items_needed") for record in _open_questions(validation)]
    return Extension(items, available, any(need and need <= 2 * items for need in needs))


def add_items(*, actor: User, validation: Validation, dataset: Dataset) -> None:
    """They follow the items before them. Any that the sample already has are passed over."""
    with _acting(actor, validation, "added items to", OPEN):
        if dataset.pk in validation.dataset_ids:
            raise BadInput(f"This validation already draws from {dataset.name}.")
        if not validation.takes_more_items:
            raise Refused("Its verdicts cover the first dataset only. Start a validation on a file with all the items.")
        drafts.require_columns(dataset, validation.question.fields.columns)
        validation.more_dataset_ids.append(dataset.pk)
        if validation.state == State.EXHAUSTED:
            validation.state = State.RUNNING
        validation.save(update_fields=["more_dataset_ids", "state"])


def unseal(*, actor: User, validation: Validation) -> None:
    with _acting(actor, validation, "unsealed", OPEN):
        Unsealing.objects.get_or_create(validation=validation, user_id=actor.pk, defaults={"name": actor.username})
        queues.bar_unsealer(validation.queue_id, actor)


def measure(*, actor: User, validation: Validation, judge: Judge) -> Entrant:
    """Measures another judge on the same labels. They may have helped to choose it, so its record is marked tuned."""
    with _acting(actor, validation, "measured another judge in", [State.RECORDED]):
        if validation.scoring_id:
            raise Refused("A spot check has too few labels to measure a judge.")
        entrant = drafts.enter(validation, judge, tuned=True)
        freshness.spend(validation, validation.covered)
        return entrant


def steer_run(*, actor: User, project_id: int, run: Run, step: str, caps: Caps | None = None) -> None:
    """For one judge's calls, in a validation, a scoring or a re-check. Resuming also retries stuck items."""
    if step == "resume":
        judging.resume_run(run, caps)
    elif step == "pause":
        judging.pause_run(run)
    elif step == "fail-stuck":
        judging.fail_stuck(run)
    else:
        raise BadInput("A judge's run takes one of: pause, resume, fail-stuck.")
    did = {"resume": "resumed", "pause": "paused", "fail-stuck": "failed the stuck items in"}[step]
    audit.log(actor, project_id, f"{did} the run of", run.judge.name)


@contextmanager
def _acting(actor: User, validation: Validation, did: str, states: Collection[str]) -> Iterator[None]:
    with transaction.atomic(DATABASE):
        validation.refresh_from_db(from_queryset=Validation.objects.select_for_update())
        if validation.state not in states:
            raise Refused(f"This validation is {validation.get_state_display().lower()}, so that cannot be done now.")
        yield
        jobs.wake(validation)
        audit.log(actor, validation.project_id, did, validation.name)


def _open_questions(validation: Validation) -> list[Record]:
    """Not the stale records, as more labels would set a judge's old verdicts beside its new ones."""
    latest = Record.objects.filter(entrant__validation=validation, entrant__tuned=False, look=validation.look)
    inconclusive = latest.filter(headline__result="inconclusive").defer("page", "body")
    return [record for record in inconclusive if not record_status.is_stale(record)]


def _move(validation: Validation, state: str, queue_state: str) -> None:
    validation.state = state
    validation.save(update_fields=["state"])
    Queue.objects.filter(pk=validation.queue_id).update(state=queue_state)


def _runs(validation: Validation) -> list[Run]:
    """A run of imported verdicts makes no calls, and may serve other validations too."""
    return [entrant.run for entrant in validation.entrants.exclude(judge__endpoint=None).select_related("run")]
