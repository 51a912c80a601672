"""What rests on a dataset."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q, Sum

from accounts.models import User
from blindcheck.errors import Refused
from blindcheck.records.words import counted
from judging.models import Judge
from labelling import ids
from labelling.models import Annotator, Assignment, Dataset
from validation.comparing import comparisons, purging
from validation.models import Comparison, Record, Round, Scoring, Watch
from validation.rules.history import State
from validation.scoring import scorings


@dataclass(frozen=True)
class Loss:
    """A round that would go with a dataset."""

    round: Round
    labels: int
    records: int
    labels_elsewhere: int  # Those of its labels that are on other data.

    def __str__(self) -> str:
        kind = "draft" if self.round.state == State.DRAFT else self.round.kind
        parts = [counted(count, noun) for count, noun in ((self.labels, "label"), (self.records, "record")) if count]
        return f"the {kind} “{self.round.name}”" + (f" with {' and '.join(parts)}" if parts else "")


@dataclass(frozen=True)
class Uses:
    """All that rests on a dataset."""

    rounds: list[Loss]
    scorings: list[Scoring]
    uploaded_judges: list[Judge]
    comparisons: list[Comparison]
    watches: list[Watch]

    def described(self) -> list[str]:
        scored = [f"the scoring of {each.dataset.name} by {each.run.judge.name}" for each in self.scorings]
        uploads = [f"the uploaded verdicts of {judge.name}" for judge in self.uploaded_judges]
        compared = [f"the comparison “{each.name}”, with any labels of its spot checks" for each in self.comparisons]
        watches = [f"the watch “{watch.name}”, with its figures" for watch in self.watches]
        return [*map(str, self.rounds), *scored, *uploads, *compared, *watches]

    @property
    def digest(self) -> str:
        return hashlib.sha256("\n".join(self.described()).encode()).hexdigest() if self.described() else ""

    @property
    def obstacle(self) -> str:
        for loss in self.rounds:
            if loss.labels_elsewhere:
                return (
                    f"“{loss.round.name}” rests on this dataset, and has {counted(loss.labels_elsewhere, 'label')} on "
                    f"other data. To lose those too, delete that {loss.round.kind} first."
                )
        return ""


def rounds_on(dataset: Dataset) -> list[Round]:
    drawing = Round.objects.filter(Q(dataset_id=dataset.pk) | Q(events__dataset_id=dataset.pk))
    return list(drawing.filter(project_id=dataset.project_id).distinct().order_by("pk"))


def users_by_dataset(project_id: int) -> dict[int, list[Round | Scoring | Comparison]]:
    """The rounds, the scorings and the comparisons that draw on each of a project's datasets."""
    users: dict[int, list[Round | Scoring | Comparison]] = defaultdict(list)
    rounds = Round.objects.of_every_kind(project_id).select_related("pair_check")  # Their addresses depend on it.
    for round in rounds.order_by("pk").with_events():
        for dataset_id in round.dataset_ids:
            users[dataset_id].append(round)
    for scoring in scorings.of_project(project_id).order_by("pk"):
        users[scoring.dataset_id].append(scoring)
    for comparison in comparisons.of_project(project_id).reverse():
        for dataset_id in {comparison.baseline_dataset_id, comparison.other_dataset_id}:
            users[dataset_id].append(comparison)
    return dict(users)


def uses_of(dataset: Dataset) -> Uses:
    rounds = rounds_on(dataset)
    scored = Scoring.objects.filter(Q(dataset_id=dataset.pk) | Q(record__entrant__round__in=rounds)).order_by("pk")
    rounds += Round.objects.filter(scoring__in=scored).exclude(pk__in=[each.pk for each in rounds])
    uploaded = Judge.objects.filter(project_id=dataset.project_id, runs__dataset_id=dataset.pk).distinct()
    losses = [_loss(round, dataset) for round in rounds if round.state != State.DELETING]
    watches = list(Watch.objects.filter(record__entrant__round__in=rounds).order_by("pk"))
    compared = list(purging.on_dataset(dataset))
    return Uses(losses, list(scored.select_related("run__judge")), list(uploaded), compared, watches)


def set_id_column(*, actor: User, dataset: Dataset, column: str) -> None:
    uses = uses_of(dataset)
    compared = any(each.state != Comparison.State.FAILED for each in uses.comparisons)  # Wrong ids make one fail.
    if column != dataset.id_column and (
        compared or uses.scorings or uses.uploaded_judges or any(each.round.registered_at for each in uses.rounds)
    ):
        raise Refused(f"{dataset.name} is in use, so its ids can no longer be changed.")
    ids.set_id_column(actor=actor, dataset=dataset, column=column)


def _loss(round: Round, dataset: Dataset) -> Loss:
    labels = Annotator.objects.filter(queue=round.queue_id).aggregate(total=Sum("answered", default=0))["total"]
    elsewhere = 0
    if round.dataset_ids != (dataset.pk,):
        labelled = Assignment.objects.filter(entry__queue=round.queue_id, state=Assignment.State.LABELLED)
        elsewhere = labelled.exclude(entry__item__dataset=dataset).count()
    return Loss(round, labels, Record.objects.filter(entrant__round=round).count(), elsewhere)
