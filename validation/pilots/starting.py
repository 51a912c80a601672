"""Starting a pilot, and ending it before everyone has finished."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction

from accounts.models import User
from blindcheck.errors import BadInput
from blindcheck.judges import Fields
from blindcheck.questions import Question
from judging.models import DATABASE
from judging.question_forms import question_of
from labelling.models import Dataset
from validation.models import Pilot, Round
from validation.rounds import actions, drafts, events, openings, queue_sync, registration
from validation.rounds import questions as wordings
from validation.rules.history import Act, State

DEFAULT_SIZE = 30
MOST_ITEMS = 5000  # Everyone reads every item, and then the team talks them over.
# What a pilot of notes alone asks. Having no name, it is held against every question that the project has had.
NOTES = Question(rubric="What do you notice? Write down what is good, wrong or odd.", classes=("noted",), positive=())


def start(
    *,
    actor: User,
    dataset: Dataset,
    fields: Fields,
    annotator_ids: Sequence[int],
    questions: Sequence[Question] = (),
    size: int = DEFAULT_SIZE,
    simulated: bool = False,
    follows: Round | None = None,
    version: int = 1,
    **choices: Any,
) -> Round:
    """With no questions, people write notes alone. `choices` are a design's, such as `name` and `guidelines`.

    A file with fewer than `size` fresh items gives all that it has.
    """
    if not annotator_ids:
        raise BadInput("Choose at least one annotator.")
    if not 1 <= size <= MOST_ITEMS:
        raise BadInput(f"`size`: A pilot takes 1 to {MOST_ITEMS:,} items.")
    drafts.require_annotators(dataset.project_id, annotator_ids)
    drafts.require_columns(dataset, fields.columns)
    question_from({}, fields)  # Raises if no judge could ever be asked about these columns.
    choices |= {"mode": mode_of(fields.candidates, fields.reference), "fields": fields, "size": size}
    choices |= {"questions": questions or [NOTES], "annotator_ids": annotator_ids}
    with transaction.atomic(DATABASE):
        round = drafts.create(dataset=dataset, simulated=simulated, **choices)
        drafts.require_blind(dataset, round.design)
        name = round.design.name or f"Pilot {Round.objects.pilots(dataset.project_id).count() + 1}"
        Round.objects.filter(pk=round.pk).update(kind=Round.Kind.PILOT, name=name)
        Pilot.objects.create(round=round, follows=follows, version=version)
        with drafts.editing(round):
            drafts.store(round, wordings.identified(round))
            _require_fresh_items(round)
            wordings.remember(round, asked(round))
            registration.start(actor=actor, round=round)
    queue_sync.apply_events(round)
    return round


def set_annotators(*, actor: User, round: Round, user_ids: Sequence[int]) -> None:
    """Someone who is added labels every item. What someone labelled before they were removed still counts."""
    if not user_ids:
        raise BadInput("Choose at least one annotator. To stop waiting for everyone, end the pilot.")
    actions.set_annotators(actor=actor, round=round, user_ids=user_ids)


def end(*, actor: User, round: Round) -> None:
    """Ends it with the labels that it has, and opens it. A pilot that has just ended by itself is only opened."""
    with events.locked(round):
        if round.state != State.FINISHED:
            events.add(round, Act.FINISHED, actor)
    openings.open_finished(round, actor)


def takes_notes_only(round: Round) -> bool:
    return round.question.classes == NOTES.classes


def asked(round: Round) -> tuple[Question, ...]:
    """The questions that its people were given. A pilot of notes alone has none."""
    return () if takes_notes_only(round) else round.design.questions


def mode_of(candidates: Sequence[str], reference: str | None) -> str:
    """A pilot has no judge to say what it does, and the columns leave one sensible choice."""
    if len(candidates) > 1:
        return "pairwise" if len(candidates) == 2 else "select"
    return "grade" if reference else "classify"


def question_from(table: Mapping[str, Any], fields: Fields) -> Question:
    """The question that a judge file's [[questions]] table states about these columns."""
    question = question_of(mode_of(fields.candidates, fields.reference), fields.model_dump(), **table)
    if "\0" in "".join([question.rubric, question.group, *question.classes, *question.descriptions.values()]):
        raise BadInput("A question cannot hold a NUL character.")
    return question


def _require_fresh_items(round: Round) -> None:
    if not openings.count_fresh(round, [], up_to=1):
        raise BadInput(
            f"{round.dataset.name} has no item left for a pilot. Each was in an earlier pilot, belongs with one that "
            "was, or is labelled in a validation that is still closed. Choose another file, or open that validation."
        )
