"""Setting a validation up, and registering it. Until then, all of it can change."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import Role, User
from blindcheck import files
from blindcheck.errors import BadInput, Refused
from blindcheck.records.evidence import Criteria
from blindcheck.stats.criteria import OFFERED
from judging import actions as judging
from judging.caps import Caps
from judging.models import DATABASE, Judge, Run
from labelling import importing, queues
from labelling.models import Dataset, Queue
from validation.models import Entrant, Record, Validation
from validation.rounds import freshness, jobs, planning, uploads, versions

MAX_JUDGES = 20
COPIED = ["mode", "fields", "guidelines", "labels_per_item", "min_per_class", "size", "growth", "stratified"]
COPIED += ["whole_dataset", "group_by", "guess", "criteria", "caps", "simulated"]


def create(*, dataset: Dataset, **design: Any) -> Validation:
    if dataset.state == Dataset.State.FAILED:
        raise BadInput(dataset.error)
    design = {"name": dataset.name[:200], "criteria": asdict(OFFERED)} | design
    return Validation.objects.create(project_id=dataset.project_id, dataset_id=dataset.pk, **design)


def copy(validation: Validation, *, only: Judge | None = None) -> Validation:
    """A new draft with the same design and a new seed. With `only`, it is to confirm that one judge."""
    if validation.scoring_id:
        raise Refused("A spot check cannot be copied. Start another from its scoring.")
    people = validation.annotator_ids
    if validation.registered_at:
        people = list(validation.queue.annotators.exclude(state="removed").values_list("user", flat=True))
    eligible = set(annotators(validation.project_id).values_list("pk", flat=True))
    design = {name: getattr(validation, name) for name in COPIED}
    design["name"] = f"{validation.name[:180]} ({'confirmation' if only else 'copy'})"
    tuned = validation.entrants.filter(tuned=True, **{"judge": only} if only else {}).exists()
    design["avoids"] = [*validation.avoids, *([validation.pk] if tuned else [])]
    design["annotator_ids"] = [pk for pk in people if pk in eligible]
    if record := Record.objects.filter(entrant__validation=validation, entrant__judge=only).order_by("pk").last():
        design["guess"] = planning.guess_from(record) | {"seconds": (planning.GUESS | validation.guess)["seconds"]}
    with transaction.atomic(DATABASE):
        draft = create(dataset=validation.dataset, **design)
        for judge in [only] if only else [entrant.judge for entrant in validation.entrants.all()]:
            enter(draft, judge)
    return draft


def annotators(project_id: int) -> QuerySet[User]:
    people = User.objects.filter(memberships__project=project_id, memberships__role=Role.ANNOTATOR, is_active=True)
    return people.order_by("username")


@contextmanager
def editing(draft: Validation) -> Iterator[None]:
    with transaction.atomic(DATABASE):
        if not Validation.objects.select_for_update().filter(pk=draft.pk, state=Validation.State.DRAFT).first():
            raise Refused("This validation is registered, so its design is locked. Copy it to change something.")
        yield


def change(draft: Validation, **design: Any) -> None:
    with editing(draft):
        Validation.objects.filter(pk=draft.pk).update(**design)
    draft.refresh_from_db()


def set_dataset(draft: Validation, dataset: Dataset) -> None:
    """The same design on other items. A judge that ran elsewhere then needs its verdicts on those."""
    with editing(draft):
        require_columns(dataset, draft.question.fields.columns if draft.entrants.exists() else ())
        for entrant in draft.entrants.filter(judge__endpoint=None):
            old, entrant.run = entrant.run, uploads.run_on(entrant.judge, dataset)
            entrant.save(update_fields=["run"])
            _discard(old)
        kept = {} if draft.entrants.exists() else {"mode": "", "fields": {}}
        change(
            draft, dataset_id=dataset.pk, group_by=draft.group_by if draft.group_by in dataset.columns else "", **kept
        )


def set_fields(draft: Validation, *, name: str, mode: str, fields: Mapping[str, Any]) -> None:
    """Judges are bound to their fields, so those that no longer fit leave the draft."""
    with editing(draft):
        for entrant in draft.entrants.select_related("judge"):
            if (entrant.judge.config["mode"], entrant.judge.config["fields"]) != (mode, fields):
                remove_judge(draft, entrant)
        change(draft, name=name, mode=mode, fields=fields)


def add_judge(draft: Validation, judge: Judge) -> Entrant:
    with editing(draft):
        entrant = enter(draft, judge)
        change(draft, mode=judge.config["mode"], fields=judge.config["fields"])
        return entrant


def remove_judge(draft: Validation, entrant: Entrant) -> None:
    with editing(draft):
        entrant.delete()
        _discard(entrant.run)
        # A judge that was only ever in this draft would clutter the project.
        Judge.objects.filter(pk=entrant.judge_id, runs=None, parent=None, children=None).delete()


def enter(validation: Validation, judge: Judge, *, tuned: bool = False) -> Entrant:
    others = [entrant.judge for entrant in validation.entrants.select_related("judge")]
    if len(others) >= MAX_JUDGES:
        raise Refused(f"A validation takes at most {MAX_JUDGES} judges.")
    run = run_for(validation, judge, others)
    return Entrant.objects.create(validation=validation, judge=judge, run=run, tuned=tuned)


def run_for(validation: Validation, judge: Judge, others: list[Judge]) -> Run:
    """The run of a judge that answers the same question as the `others`."""
    if same := [other for other in others if other.hash == judge.hash and other.imported == judge.imported]:
        raise BadInput(f"{same[0].name} has exactly these settings, and is already in this validation.")
    if judge in others:
        raise BadInput(f"{judge.name} is already in this validation.")
    first = validation.entrants.select_related("judge").first()
    for part in ("mode", "fields", "grades", "ordinal", "positive"):
        if first and first.judge.config[part] != judge.config[part]:
            raise BadInput(f"The judges of one validation share its labels, so they must have the same {part}.")
    require_columns(validation.dataset, judge.settings.fields.columns)
    if not judge.imported:
        key = f"validation {validation.queue_id} judge {judge.pk}"
        return judging.start_run(judge=judge, key=key, caps=Caps(**validation.caps), fresh=versions.has_drifted(judge))
    if validation.more_dataset_ids:
        raise BadInput("Uploaded verdicts cover one dataset, and this validation has drawn from several.")
    run = uploads.run_on(judge, validation.dataset)
    if validation.registered_at and not run.calls_total:
        raise BadInput(f"{judge.name} has no endpoint, and no verdicts were uploaded for this dataset.")
    return run


def awaiting_verdicts(draft: Validation) -> QuerySet[Entrant]:
    return draft.entrants.filter(judge__endpoint=None, run__calls_total=0).select_related("judge")


def require_columns(dataset: Dataset, columns: Iterable[str]) -> None:
    if dataset.state != Dataset.State.READY:
        raise Refused(dataset.error or f"{dataset.name} is still being imported. Wait for it to finish.")
    rows = importing.first_rows(dataset)
    for column in columns:
        if column not in dataset.columns and all(files.pick(row, column) is None for row in rows):
            raise BadInput(f"{dataset.name} has no column {column!r}. It has: {', '.join(dataset.columns[:30])}.")


def check(draft: Validation, lead: User) -> None:
    """Raises BadInput with the first thing that stands in the way of registering."""
    if not draft.entrants.exists():
        raise BadInput("Add a judge first.")
    if waiting := awaiting_verdicts(draft).first():
        raise BadInput(
            f"{waiting.judge.name} has no verdicts on {draft.dataset.file_name}. Upload them in the Judge step."
        )
    if not draft.annotator_ids:
        raise BadInput("Choose at least one annotator.")
    if draft.labels_per_item > len(draft.annotator_ids):
        raise BadInput(
            f"{draft.labels_per_item} labels per item need as many annotators. Add people, or ask for fewer."
        )
    if draft.dataset.size < (least := draft.least_items):
        raise BadInput(f"This design needs at least {least:,} items, and the dataset has {draft.dataset.size:,}.")
    if (fresh := freshness.available(draft, lead)) < least:
        raise BadInput(
            f"Only {fresh:,} of these items are fresh, and this design needs {least:,}. An earlier validation used the "
            "rest, and they shaped this judge or were seen with verdicts. Choose another file in the first step."
        )
    require_columns(draft.dataset, [*draft.question.fields.columns, *filter(None, [draft.group_by])])
    if len(blind := freshness.still_blind(draft, draft.annotator_ids)) < draft.labels_per_item:
        raise BadInput(
            f"Only {len(blind)} of the annotators can label these items. Whoever has uploaded or downloaded their "
            "verdicts cannot. Add someone else in the People step."
        )
    criteria = Criteria(**draft.criteria)
    if criteria.ceiling_margin is not None and draft.labels_per_item < 2:
        raise BadInput("The human ceiling needs two labels per item. Ask for two, or clear that criterion.")
    if criteria.max_swap is not None and not can_check_swaps(draft):
        raise BadInput("A judge that is asked in one order only cannot meet a swap criterion. Clear that criterion.")


def can_check_swaps(draft: Validation) -> bool:
    return not draft.entrants.filter(run__orders__lt=2).exists()


def register(*, actor: User, draft: Validation) -> None:
    """Locks the judges, the sample, the seed and the criteria, and starts."""
    with editing(draft):
        draft.refresh_from_db()
        check(draft, actor)
        entrants = list(draft.entrants.select_related("judge__endpoint", "run"))
        for entrant in entrants:
            if entrant.judge.endpoint:
                judging.resume_run(entrant.run, Caps(**draft.caps))
                begins = {"created_at": timezone.now(), "fresh": versions.has_drifted(entrant.judge)}
                Run.objects.filter(pk=entrant.run_id).update(**begins)
                draft.simulated |= entrant.judge.endpoint.simulated
        draft.avoids = freshness.to_avoid(draft, actor)
        start(actor=actor, validation=draft)


def start(*, actor: User, validation: Validation) -> None:
    validation.state, validation.registered_at = Validation.State.RUNNING, timezone.now()
    validation.save()
    jobs.wake(validation)
    with transaction.atomic():
        queue_for(validation).save()
        queues.set_annotators(actor=actor, queue_id=validation.queue_id, user_ids=validation.annotator_ids)
        audit.log(actor, validation.project_id, "registered", validation.name)


def queue_for(validation: Validation) -> Queue:
    """Unsaved. It holds all that the labelling side ever learns about the validation."""
    question = validation.question
    return Queue(
        id=validation.queue_id,
        created_at=timezone.now(),
        project_id=validation.project_id,
        name=validation.name,
        rubric=question.rubric,
        guidelines=validation.guidelines,
        context=list(question.fields.context),
        reference=question.fields.reference or "",
        candidates=list(question.fields.candidates),
        classes=list(question.classes),
        ordinal=question.ordinal,
        labels_per_item=validation.labels_per_item,
        seed=validation.seed,
        simulated=validation.simulated,
    )


def _discard(run: Run) -> None:
    if not Entrant.objects.filter(run=run).exists():
        judging.delete_runs([run])
