"""Deleting for good. A round is first marked, so whatever a crash leaves of it, the reconciler removes."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from accounts import audit
from accounts.models import Project, User
from blindcheck.errors import Refused
from blindcheck.records.words import listed
from judging import actions as judging
from judging.models import DATABASE, Judge, Run
from labelling import importing, queues, search
from labelling.models import Dataset, Queue
from validation.comparing import purging as comparisons
from validation.dataset_uses import rounds_on, uses_of
from validation.imported import storage
from validation.models import Delivery, Event, LabelImport, Period, Round, Scoring, Wording
from validation.rounds import purging
from validation.rules.history import Act


def delete_round(*, actor: User, round: Round) -> None:
    with transaction.atomic(DATABASE):
        for each in [round, *Round.objects.filter(scoring__record__entrant__round=round)]:
            purging.mark(each, actor)
    purging.purge(round)


def delete_dataset(*, actor: User, dataset: Dataset, shown: str | None = None) -> None:
    """With all that rests on it. `shown` is the digest of what the lead was told would go."""
    with _holding_rounds(dataset):
        uses = uses_of(dataset)
        if uses.obstacle:
            raise Refused(uses.obstacle)
        if shown is not None and shown != uses.digest:
            raise Refused("What rests on this dataset has changed since the page was shown, so nothing was deleted.")
        _withdraw(actor, dataset)
    _remove(actor, dataset)


def delete_project(*, actor: User, project: Project) -> None:
    for dataset in project.datasets.all():
        with _holding_rounds(dataset):
            _withdraw(actor, dataset)
        _remove(actor, dataset)
    for round in Round.objects.filter(project_id=project.pk, kind=Round.Kind.IMPORTED):
        delete_round(actor=actor, round=round)
    for each in LabelImport.objects.filter(project_id=project.pk):
        storage.discard(each)
    judging.delete_runs(Run.objects.filter(judge__project_id=project.pk))
    with transaction.atomic(DATABASE):
        Judge.objects.filter(project_id=project.pk).delete()
        Wording.objects.filter(project_id=project.pk).delete()
        Delivery.objects.filter(project_id=project.pk).delete()
        # That a model has moved is no matter of one project's.
        Event.objects.filter(project_id=project.pk).exclude(act=Act.MODEL_MOVED).delete()
    with transaction.atomic():
        audit.log(actor, project.pk, "deleted the project", project.name)
        project.delete()


@contextmanager
def _holding_rounds(dataset: Dataset) -> Iterator[None]:
    """So that starting on the dataset, or adding it, is either seen here or comes after it is withdrawn."""
    with transaction.atomic(DATABASE):
        held = Round.objects.select_for_update(no_key=True).filter(project_id=dataset.project_id)
        list(held.order_by("pk").values_list("pk"))
        yield


def _withdraw(actor: User, dataset: Dataset) -> None:
    going = uses_of(dataset).described()
    with transaction.atomic():
        importing.withdraw(dataset)  # From here on, nothing new can come to rest on it.
        subject = f"{dataset.name}, with {listed(going)}" if going else dataset.name
        audit.log(actor, dataset.project_id, "deleted the dataset", subject)


def _remove(actor: User, dataset: Dataset) -> None:
    search.forget(dataset.pk)
    for comparison in comparisons.on_dataset(dataset):
        comparisons.delete(comparison)
    for round in rounds_on(dataset):
        delete_round(actor=actor, round=round)
    purging.purge_scorings(Scoring.objects.filter(dataset_id=dataset.pk))
    judging.delete_runs(Run.objects.filter(dataset_id=dataset.pk))
    # The release could leave a queue behind whose validation had gone.
    for queue_id in set(Queue.objects.filter(entries__item__dataset=dataset).values_list("pk", flat=True)):
        queues.delete(queue_id)
    Period.objects.filter(dataset_id=dataset.pk).update(dataset_id=None)
    importing.delete(dataset)
