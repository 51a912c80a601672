"""Setting a validation up. Until it is registered, all of it can change."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import Role, User
from blindcheck import files
from blindcheck.design import Design, random_seed
from blindcheck.errors import BadInput, Refused
from blindcheck.questions import Question
from judging.models import DATABASE, Judge
from labelling import importing
from labelling import queries as labelling
from labelling.models import Dataset
from validation.models import Entrant, Record, Round
from validation.rounds import events, planning, uploads
from validation.rules.history import State

MAX_JUDGES = 20


def create(*, dataset: Dataset, simulated: bool = False, **choices: Any) -> Round:
    if dataset.state == Dataset.State.FAILED:
        raise BadInput(dataset.error)
    design = Design().changed(choices)
    return Round.objects.create(
        project_id=dataset.project_id,
        dataset_id=dataset.pk,
        name=design.name or dataset.name[:200],
        settings=design.model_dump(mode="json"),
        simulated=simulated,
    )


def copy(round: Round, *, only: Judge | None = None) -> Round:
    """A new draft with the same design and a new seed. With `only`, it is to confirm that one judge."""
    if round.kind == Round.Kind.SPOT_CHECK:
        raise Refused("A spot check cannot be copied. Start another from its scoring.")
    if round.is_imported:
        raise Refused("This record is imported, so it has no design to copy. Set up a validation.")
    people = labelling.kept_on(round.queue) if round.registered_at else round.design.annotator_ids
    eligible = set(annotators(round.project_id).values_list("pk", flat=True))
    suffix = " (confirmation)" if only else " (copy)"
    choices = round.design.model_dump() | {"seed": random_seed(), "questions": ()}
    choices |= {"name": round.design.name and round.design.name[:180] + suffix}
    choices |= {"annotator_ids": [pk for pk in people if pk in eligible]}
    if record := Record.objects.filter(entrant__round=round, entrant__judge=only).order_by("pk").last():
        choices["guess"] = planning.guess_from(record) | {"seconds": planning.guess(round).seconds}
    with transaction.atomic(DATABASE):
        draft = create(dataset=round.dataset, simulated=round.simulated, **choices)
        draft.name = round.name[:180] + suffix
        draft.save(update_fields=["name"])
        for judge in [only] if only else [entrant.judge for entrant in round.entrants.all()]:
            add_judge(draft, judge)
    return draft


def annotators(project_id: int) -> QuerySet[User]:
    people = User.objects.filter(memberships__project=project_id, memberships__role=Role.ANNOTATOR, is_active=True)
    return people.order_by("username")


def require_annotators(project_id: int, user_ids: Iterable[int]) -> None:
    if not set(user_ids) <= set(annotators(project_id).values_list("pk", flat=True)):
        raise BadInput("`annotator_ids`: Only active people with the annotator role in this project can label.")


@contextmanager
def editing(draft: Round) -> Iterator[None]:
    with events.locked(draft):
        if draft.state != State.DRAFT:
            raise Refused("This validation is registered, so its design is locked. Copy it to change something.")
        yield


def change(draft: Round, **changes: Any) -> None:
    with editing(draft):
        store(draft, draft.design.changed(changes))


def store(draft: Round, design: Design) -> None:
    """Call it while editing."""
    if design.name != draft.design.name:
        draft.name = design.name or draft.dataset.name[:200]
    draft.design, draft.settings = design, design.model_dump(mode="json")
    draft.save(update_fields=["name", "settings"])


def set_dataset(draft: Round, dataset: Dataset) -> None:
    """The same design on other items. A judge that ran elsewhere then needs its verdicts on those."""
    with editing(draft):
        has_judges = draft.entrants.exists()
        require_columns(dataset, draft.fields.columns if has_judges else ())
        Round.objects.filter(pk=draft.pk).update(dataset_id=dataset.pk, name=draft.design.name or dataset.name[:200])
        changes: dict[str, Any] = {"group_by": [each for each in draft.design.group_by if each in dataset.columns]}
        change(draft, **changes, **{} if has_judges else {"mode": None, "fields": None})


def set_fields(draft: Round, *, name: str, mode: str, fields: Mapping[str, Any]) -> None:
    """Judges are bound to their fields, so those that no longer fit leave the draft."""
    with editing(draft):
        for entrant in draft.entrants.select_related("judge"):
            if (entrant.judge.config["mode"], entrant.judge.config["fields"]) != (mode, fields):
                remove_judge(draft, entrant)
        change(draft, name=name, mode=mode, fields=fields)


def add_judge(draft: Round, judge: Judge) -> Entrant:
    with editing(draft):
        require_fits(draft, judge, [entrant.judge for entrant in draft.entrants.select_related("judge")])
        entrant = Entrant.objects.create(round=draft, judge=judge)
        _follow_first_judge(draft)
        return entrant


def remove_judge(draft: Round, entrant: Entrant) -> None:
    judge = entrant.judge
    with editing(draft):
        entrant.delete()
        # A judge that was only ever in this draft would clutter the project.
        Judge.objects.filter(pk=judge.pk, runs=None, entrants=None, parent=None, children=None).delete()
        _follow_first_judge(draft)
    uploads.discard_if_unused(judge)


def require_fits(round: Round, judge: Judge, others: list[Judge]) -> None:
    """The judges of a round share its labels, so they must give the same answers about the same columns."""
    if len(others) >= MAX_JUDGES:
        raise Refused(f"A validation takes at most {MAX_JUDGES} judges.")
    if judge in others:
        raise BadInput(f"{judge.name} is already in this validation.")
    if same := [other for other in others if other.hash == judge.hash and other.imported == judge.imported]:
        raise BadInput(f"{same[0].name} has exactly these settings, and is already in this validation.")
    first = round.entrants.select_related("judge").first()
    for part in ("mode", "fields", "grades", "ordinal", "positive"):
        if first and first.judge.config[part] != judge.config[part]:
            raise BadInput(f"The judges of one validation share its labels, so they must have the same {part}.")
    require_columns(round.dataset, judge.settings.fields.columns)


def awaiting_verdicts(draft: Round) -> list[Entrant]:
    uploaded = draft.entrants.filter(judge__endpoint=None).select_related("judge")
    return [entrant for entrant in uploaded if not uploads.run_of(entrant.judge, draft.dataset_id)]


def require_columns(dataset: Dataset, columns: Iterable[str]) -> None:
    if dataset.state != Dataset.State.READY:
        raise Refused(dataset.error or f"{dataset.name} is still being imported. Wait for it to finish.")
    unlisted = [column for column in columns if column not in dataset.columns]
    rows = importing.first_rows(dataset) if unlisted else []
    for column in unlisted:
        if all(files.pick(row, column) is None for row in rows):
            raise BadInput(f"{dataset.name} has no column {column!r}. It has: {', '.join(dataset.columns[:30])}.")


def _follow_first_judge(draft: Round) -> None:
    """People are asked what the first judge is asked."""
    if first := draft.entrants.select_related("judge").first():
        config = first.judge.settings
        change(draft, mode=config.mode, fields=config.fields, questions=[Question.of_judge(config)])
