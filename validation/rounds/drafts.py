"""Setting a validation up. Until it is registered, all of it can change."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import Role, User
from blindcheck import files
from blindcheck.design import NO_CLUSTERS, Design, random_seed
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import Fields, JudgeConfig
from judging import actions as judging
from judging.models import DATABASE, Endpoint, Judge
from labelling import columns, importing
from labelling import queries as labelling
from labelling.models import Dataset
from validation.models import Entrant, Record, Round
from validation.rounds import events, fitting, planning, uploads, versions
from validation.rules.history import Act, State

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
    judges = [only] if only else [entrant.judge for entrant in round.entrants.all()]
    questions = [question.model_copy(update={"known_as": ()}) for question in round.design.questions]
    if len(questions) == 1 and judges:  # Registration wrote `question_name` into it.
        questions[0] = questions[0].model_copy(update={"name": judges[0].settings.asked[0].name})
    choices = round.design.model_dump() | {"seed": random_seed(), "questions": questions}
    choices |= {"name": round.design.name and round.design.name[:180] + suffix}
    choices |= {"annotator_ids": [pk for pk in people if pk in eligible]}
    if record := Record.objects.filter(entrant__round=round, entrant__judge=only).order_by("pk").last():
        choices |= planning.guesses_from(record)
    with transaction.atomic(DATABASE):
        draft = create(dataset=round.dataset, simulated=round.simulated, **choices)
        draft.name = round.name[:180] + suffix
        draft.save(update_fields=["name"])
        for judge in judges:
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
        design, has_judges = draft.design, draft.entrants.exists()
        require_columns(dataset, draft.fields.columns if has_judges else ())
        Round.objects.filter(pk=draft.pk).update(dataset_id=dataset.pk, name=design.name or dataset.name[:200])
        changes: dict[str, Any] = {"group_by": [each for each in design.group_by if each in dataset.columns]}
        if design.criteria and not changes["group_by"]:
            changes["criteria"] = design.criteria.model_dump() | {"no_failing_segment": False}
        if design.cluster not in (NO_CLUSTERS, *dataset.columns):
            changes["cluster"] = ""
        change(draft, **changes, **{} if has_judges else {"mode": None, "fields": None})


def set_fields(*, actor: User, draft: Round, mode: str, fields: Fields) -> None:
    """The questions and the judges follow."""
    with editing(draft):
        if (mode, fields) == (draft.design.mode, draft.design.fields):
            return
        questions = fitting.on_other_columns(draft.design.questions, mode, fields)
        revise(actor=actor, draft=draft, mode=mode, fields=fields, questions=questions)


def revise(*, actor: User, draft: Round, but: Entrant | None = None, **changes: Any) -> None:
    """Changes the columns or the questions, and every judge with them, `but` one that the caller replaces itself."""
    with editing(draft):
        before = draft.design
        after = before.changed(changes)
        names = {question.name for question in after.questions if len(after.questions) > 1}
        after = after.changed({"by_question": {name: own for name, own in after.by_question.items() if name in names}})
        store(draft, after)
        for entrant in draft.entrants.select_related("judge__endpoint"):
            old = entrant.judge
            config = fitting.following(old.settings, before, after, imported=old.imported)
            if entrant != but and config.hash != old.hash:
                edit_judge(actor=actor, entrant=entrant, name=old.name, config=config, endpoint=old.endpoint)


def add_judge(draft: Round, judge: Judge) -> Entrant:
    """A draft with no question yet takes the judge's questions and columns."""
    with editing(draft):
        if not draft.design.questions:
            config = judge.settings
            change(draft, mode=config.mode, fields=config.fields, questions=config.asked)
        require_fits(draft, judge, [entrant.judge for entrant in draft.entrants.select_related("judge")])
        return Entrant.objects.create(round=draft, judge=judge)


def edit_judge(*, actor: User, entrant: Entrant, name: str, config: JudgeConfig, endpoint: Endpoint | None) -> None:
    """Call it while editing. The judge keeps its place. If it has a past, this makes its next version."""
    old = entrant.judge
    if (old.name, old.hash, old.endpoint) == (name, config.hash, endpoint):
        return
    past = past_of(entrant)
    if endpoint:
        new = versions.create(
            actor=actor, project_id=entrant.round.project_id, name=name, config=config, endpoint=endpoint, after=past
        )
    else:
        parent = versions.family(past)[-1] if past else None
        new = judging.create_judge(project_id=old.project_id, name=name, config=config, endpoint=None, parent=parent)
        # Having uploaded verdicts bars someone from items as those columns showed them, so other columns need an
        # upload of their own.
        if not past and _same_verdicts(old.settings, config):
            for run in old.runs.all():
                events.add_for_judge(new, Act.VERDICTS_UPLOADED, actor, dataset_id=run.dataset_id)
            old.runs.update(judge=new)
    replace_judge(entrant, new)


def replace_judge(entrant: Entrant, new: Judge) -> None:
    """Call it while editing."""
    old, others = entrant.judge, entrant.round.entrants.exclude(pk=entrant.pk).select_related("judge")
    _require_another(new, [each.judge for each in others])
    entrant.judge = new
    entrant.save(update_fields=["judge"])
    _discard(old)


def remove_judge(draft: Round, entrant: Entrant) -> None:
    with editing(draft):
        entrant.delete()
        _discard(entrant.judge)


def past_of(entrant: Entrant) -> Judge | None:
    """The judge itself, unless it has only ever been in this draft."""
    judge = entrant.judge
    elsewhere = judge.entrants.exclude(pk=entrant.pk).exists() or judge.runs.filter(dataset_id=None).exists()
    return judge if elsewhere or judge.parent_id or judge.children.exists() else None


def require_fits(round: Round, judge: Judge, others: list[Judge]) -> None:
    """The judges of a round share its labels, so they must give the same answers about the same columns."""
    if len(others) >= MAX_JUDGES:
        raise Refused(f"A validation takes at most {MAX_JUDGES} judges.")
    _require_another(judge, others)
    require_answers(round, judge.name, judge.settings)
    require_columns(round.dataset, judge.settings.fields.columns)


def require_answers(round: Round, name: str, config: JudgeConfig) -> None:
    if problem := fitting.problem(round.design, config):
        raise BadInput(f"The judges of one validation share its labels, and {name} {problem}.")


def require_ready(draft: Round) -> None:
    """What editing leaves open, and registering must not."""
    for entrant in draft.entrants.select_related("judge"):
        require_answers(draft, entrant.judge.name, entrant.judge.settings)
    names = [question.name for question in draft.design.questions]
    for name in draft.design.by_question:
        if name not in names:
            raise BadInput(f"`by_question`: There is no question “{name}”. There is: {', '.join(names)}.")
    require_blind(draft.dataset, draft.design)


def require_blind(dataset: Dataset, design: Design) -> None:
    """Verdicts inside a file of items do not reach the desk, unless the lead has said that they are none."""
    assert design.fields
    shown = [column for column in design.fields.columns if column not in design.show_anyway]
    if suspects := columns.verdicts(shown, importing.first_rows(dataset)):
        raise BadInput(
            f"In {dataset.name}, “{suspects[0]}” looks like a verdict, a label or a score, and annotators would see "
            "it. Hide it. If it is none, say so in the Items step, or list it in `show_anyway`."
        )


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


def _require_another(judge: Judge, others: list[Judge]) -> None:
    if judge in others:
        raise BadInput(f"{judge.name} is already in this validation.")
    if same := [other for other in others if other.hash == judge.hash and other.imported == judge.imported]:
        raise BadInput(f"{same[0].name} has exactly these settings, and is already in this validation.")


def _same_verdicts(old: JudgeConfig, new: JudgeConfig) -> bool:
    def shape(config: JudgeConfig) -> list[object]:
        return [config.fields, config.orders, config.draws, *((each.name, each.answers) for each in config.asked)]

    return shape(old) == shape(new)


def _discard(judge: Judge) -> None:
    """A judge that was only ever in a draft would clutter the project."""
    Judge.objects.filter(pk=judge.pk, runs=None, entrants=None, parent=None, children=None).delete()
    if judge.imported:  # Many verdicts take long to delete, so not while the draft is locked.
        transaction.on_commit(partial(uploads.discard_if_unused, judge), using=DATABASE)
