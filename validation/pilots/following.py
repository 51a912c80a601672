"""What follows a pilot: another pilot, or a validation. Both take its columns and its latest questions."""

from collections.abc import Sequence
from typing import Any

from accounts.models import User
from blindcheck.errors import BadInput, Refused
from blindcheck.questions import UNNAMED, Question
from labelling import queries as labelling
from labelling.models import Assignment, Dataset
from validation.models import Round
from validation.pilots import results, starting, versions
from validation.rounds import drafts
from validation.rules.history import State


def another_pilot(
    *,
    actor: User,
    round: Round,
    dataset: Dataset | None = None,
    annotator_ids: Sequence[int] | None = None,
    size: int | None = None,
    **choices: Any,
) -> Round:
    """On other items, so that agreement cannot rise just because people remember what was settled."""
    version = versions.current(_finished(round))
    return starting.start(
        actor=actor,
        dataset=dataset or round.dataset,
        fields=round.fields,
        annotator_ids=people(round) if annotator_ids is None else annotator_ids,
        questions=versions.anonymous(version.questions),
        guidelines=version.guidelines,
        size=round.goal.least_items if size is None else size,
        show_anyway=round.design.show_anyway,
        simulated=round.simulated,
        follows=round,
        version=version.number,
        **choices,
    )


def validation_draft(round: Round, dataset: Dataset | None = None) -> Round:
    """It has no judge yet. Like every validation, it will draw neither the pilot's items nor their clusters."""
    version = versions.current(_finished(round))
    if not version.questions:
        raise BadInput("A validation needs a question, and this pilot has only notes. Add a question first.")
    drafts.require_columns(dataset or round.dataset, round.fields.columns)
    return drafts.create(
        dataset=dataset or round.dataset,
        simulated=round.simulated,
        questions=versions.anonymous(version.questions),
        guidelines=version.guidelines,
        annotator_ids=people(round),
        stop="when clear",
        **round.design.model_dump(include={"mode", "fields", "show_anyway"}),
    )


def guided_draft(pilot: Round) -> Round:
    """For the pages: a draft that expects as many passes as the pilot found, and whose plan follows from that."""
    draft, items, guesses = validation_draft(pilot), pilot.queue.frozen, {}
    for name, rate in _pass_rates(pilot, draft.design.questions).items():
        # One more pass and one more fail keep a small pilot, or one that met no fail, from giving an extreme guess.
        percent = round(100 * (rate * items + 1) / (items + 2))
        guesses[name] = {"guess": {"prevalence": min(max(percent, 1), 99) / 100}}
    first, *others = draft.design.questions
    changes = {"by_question": guesses} if others else guesses.get(first.name, {})
    drafts.change(draft, **changes, follows_plan=["min_kappa", "stratified"])
    return draft


def pass_rates(draft: Round) -> dict[str, float]:
    """For a draft's guesses: how often each of its questions passed in the latest pilot on its dataset."""
    pilots = Round.objects.pilots(draft.project_id).filter(dataset_id=draft.dataset_id, state=State.FINISHED)
    pilot = pilots.order_by("pk").last()
    return _pass_rates(pilot, draft.design.questions) if pilot else {}


def people(round: Round) -> list[int]:
    """Those of its annotators who turned up and may still label. If nobody turned up, all of them."""
    eligible = drafts.annotators(round.project_id).filter(pk__in=labelling.kept_on(round.queue))
    answers = Assignment.objects.filter(entry__queue=round.queue_id, state__in=Assignment.ANSWERED)
    turned_up = eligible.filter(pk__in=answers.values("annotator__user"))
    return [user.pk for user in turned_up or eligible]


def _pass_rates(pilot: Round, questions: Sequence[Question]) -> dict[str, float]:
    labels, rates = results.labels(pilot), {}
    for question in questions:
        for number, piloted in enumerate(labels.questions):
            is_same = question.rubric == piloted.rubric or question.name == piloted.name != UNNAMED
            if is_same and question.positive == piloted.positive and (rate := labels.pass_rate(number)) is not None:
                rates[question.name] = rate
    return rates


def _finished(round: Round) -> Round:
    if round.state != State.FINISHED:
        raise Refused("This pilot is still running. End it first.")
    return round
