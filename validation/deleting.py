"""Deleting for good. The judge database goes first, so a crash half way leaves something that can be deleted again."""

from django.db import connection, transaction
from django.db.models import Q

from accounts import audit
from accounts.models import Project, User
from judging import actions as judging
from judging.models import DATABASE, Judge, Run
from labelling import importing
from labelling.models import Dataset, Queue
from validation.models import Drift, Entrant, Recheck, Scoring, SpentSample, Validation


def delete_validation(*, actor: User, validation: Validation) -> None:
    _delete([validation.pk], [])
    if validation.registered_at:
        audit.log(actor, validation.project_id, "deleted the validation", validation.name)


def delete_dataset(*, actor: User, dataset: Dataset) -> None:
    """With every validation, record and scoring that rests on it."""
    scorings = Scoring.objects.filter(dataset_id=dataset.pk).values_list("pk", flat=True)
    _delete([validation.pk for validation in using(dataset)], list(scorings))
    judging.delete_runs(Run.objects.filter(key__startswith="imported ", key__endswith=f" dataset {dataset.pk}"))
    Queue.objects.filter(entries__item__dataset=dataset).delete()
    audit.log(actor, dataset.project_id, "deleted the dataset", dataset.name)
    importing.delete(dataset)
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")  # The log would still hold the text.


def delete_project(*, actor: User, project: Project) -> None:
    for dataset in project.datasets.all():
        delete_dataset(actor=actor, dataset=dataset)
    judging.delete_runs(Run.objects.filter(judge__project_id=project.pk))
    Judge.objects.filter(project_id=project.pk).delete()
    for model in (SpentSample, Drift):
        model.objects.filter(project_id=project.pk).delete()
    with transaction.atomic():
        audit.log(actor, None, "deleted the project", project.name)
        project.delete()


def using(dataset: Dataset) -> list[Validation]:
    return [each for each in Validation.objects.filter(project_id=dataset.project_id) if dataset.pk in each.dataset_ids]


def _delete(validation_ids: list[int], scoring_ids: list[int]) -> None:
    with transaction.atomic(DATABASE):
        scorings = Scoring.objects.filter(Q(pk__in=scoring_ids) | Q(record__entrant__validation__in=validation_ids))
        validations = Validation.objects.filter(Q(pk__in=validation_ids) | Q(scoring__in=scorings))
        queue_ids = list(validations.values_list("queue_id", flat=True))
        run_ids = {
            *Entrant.objects.filter(validation__in=validations).values_list("run", flat=True),
            *Recheck.objects.filter(record__entrant__validation__in=validations).values_list("runs", flat=True),
            *scorings.values_list("run", flat=True),
        }
        judge_ids = list(Entrant.objects.filter(validation__in=validations).values_list("judge", flat=True))
        Scoring.objects.filter(spot_checks__in=validations.filter(state="recorded")).update(spot_result=None)
        scoring_ids = list(scorings.values_list("pk", flat=True))
        validations.delete()
        Scoring.objects.filter(pk__in=scoring_ids).delete()
        judging.delete_runs(Run.objects.filter(pk__in=run_ids).exclude(pk__in=Entrant.objects.values("run")))
        # A judge that ran elsewhere is nothing without its verdicts.
        Judge.objects.filter(pk__in=judge_ids, endpoint=None, runs=None, parent=None, children=None).delete()
    Queue.objects.filter(pk__in=queue_ids).delete()
