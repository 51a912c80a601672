"""Open items with all that was said about them. The verdicts come through `disclosure`, which notes who saw them."""

from collections.abc import Sequence
from dataclasses import dataclass

from accounts.models import User
from blindcheck.combine import Judgement
from blindcheck.questions import Question
from judging.models import Run
from labelling import importing, items
from labelling import queries as labelling
from labelling.models import Assignment
from validation.rounds import disclosure, gathering
from validation.rounds.disclosure import Said
from validation.workbench import matching
from validation.workbench.matching import JudgeLabels, Label


@dataclass(frozen=True)
class Case:
    label: Label
    key: str  # The item's own id.
    fields: dict[str, str]
    said: list[Said]  # With names in a pilot, and with pseudonyms in a validation.
    judgements: list[Judgement | None]  # One for each run that was asked for. None if that has not judged it.


def read(
    user: User, labels: JudgeLabels, question: Question, chosen: Sequence[Label], runs: Sequence[Run]
) -> list[Case]:
    """Each run's judge must have the question."""
    if not chosen:
        return []
    stored = {item.pk: item for chunk in items.with_ids(each.item_id for each in chosen) for item in chunk}
    chosen = [each for each in chosen if each.item_id in stored]  # A dataset may have been deleted just now.
    texts = {str(pk): importing.fields(item, labels.config.fields.columns) for pk, item in stored.items()}
    judged = disclosure.judgements(user, runs, texts, labels.known_as()) if runs else []
    asked = [matching.counterpart(run.judge.settings, labels.config, question) or question for run in runs]
    said = _said(chosen)
    return [
        Case(
            label=each,
            key=stored[each.item_id].key,
            fields=texts[str(each.item_id)],
            said=said[each.item_id],
            judgements=[
                by_item.get(str(each.item_id), {}).get(own.name) for by_item, own in zip(judged, asked, strict=True)
            ],
        )
        for each in chosen
    ]


def _said(chosen: Sequence[Label]) -> dict[int, list[Said]]:
    """People's own labels and notes, by item."""
    found = {}
    for round in matching.rounds_of(chosen):
        queue, by_rank = round.queue, {each.item.rank: each for each in chosen if each.source.round == round}
        names = gathering.pseudonyms(queue)
        if round.is_pilot:
            names = dict(queue.annotators.values_list("user", "user__username"))
        for entry in labelling.labelled(queue, sorted(by_rank), detailed=True):
            label = by_rank[entry.rank]
            found[label.item_id] = [
                Said(names[each.user_id], each.values[label.source.place], each.note, disclosure.as_shown(queue, each))
                for each in entry.answers
                if each.state == Assignment.State.LABELLED
            ]
    return found
