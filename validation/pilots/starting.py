"""Starting a pilot, and ending it before everyone has finished."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from accounts.models import User
from blindcheck.errors import BadInput
from blindcheck.judges import Fields
from blindcheck.questions import Question
from judging.models import DATABASE
from labelling.models import Dataset
from validation.models import Pilot, Round
from validation.rounds import drafts, events, openings, queue_sync, registration
from validation.rounds import questions as wordings
from validation.rules.history import Act, State

DEFAULT_SIZE = 30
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
    **choices: Any,
) -> Round:
    """With no questions, people write notes alone. `choices` are a design's, such as `name` and `guidelines`."""
    if not annotator_ids:
        raise BadInput("Choose at least one annotator.")
    drafts.require_annotators(dataset.project_id, annotator_ids)
    drafts.require_columns(dataset, fields.columns)
    choices |= {"fields": fields, "questions": questions or [NOTES], "annotator_ids": annotator_ids, "size": size}
    with transaction.atomic(DATABASE):
        round = drafts.create(dataset=dataset, simulated=simulated, **choices)
        drafts.require_blind(dataset, round.design)
        Round.objects.filter(pk=round.pk).update(kind=Round.Kind.PILOT)
        Pilot.objects.create(round=round)
        with drafts.editing(round):
            drafts.store(round, wordings.identified(round))
            wordings.remember(round, round.design.questions if questions else ())
            registration.start(actor=actor, round=round)
    queue_sync.apply_events(round)
    return round


def end(*, actor: User, round: Round) -> None:
    """Ends it with the labels that it has, and opens it. A pilot that has just ended by itself is only opened."""
    with events.locked(round):
        if round.state != State.FINISHED:
            events.add(round, Act.FINISHED, actor)
    openings.open_finished(round, actor)


def takes_notes_only(round: Round) -> bool:
    return round.question.classes == NOTES.classes
