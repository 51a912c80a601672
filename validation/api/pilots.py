"""Pilots: starting one, talking it over, and what follows it."""

from typing import Any

from django.db import transaction
from django.http import Http404

from accounts.access import LEADS, READERS, Request
from blindcheck.errors import BadInput
from blindcheck.judges import Fields
from blindcheck.judges.question import table_for
from blindcheck.questions import Question
from judging.models import DATABASE
from labelling.models import Dataset
from validation import deleting
from validation.api import answers, bodies
from validation.api import pilot_schemas as schemas
from validation.api.judges import find_judge
from validation.api.projects import find_dataset
from validation.api.routes import PROJECT, Routes
from validation.models import Round
from validation.pilots import answers as said
from validation.pilots import following, notes, progress, results, starting, versions
from validation.rounds import decisions, drafts, queue_sync, registration

routes = Routes(tags=["Pilots"])
PILOT = f"{PROJECT}/pilots/{{int:pilot_id}}"
Described = dict[str, Any]


@routes.route("POST", f"{PROJECT}/pilots", LEADS, schemas.Pilot, 201)
def start_pilot(request: Request, project_id: int, body: schemas.NewPilot) -> Described:
    """Have everyone label the same few items, with no judge

    It ends by itself once everyone has finished, and then it opens. No validation draws its items or their clusters.
    """
    choices = body.model_dump(exclude={"dataset_id", "fields", "questions"}, exclude_none=True)
    choices.setdefault("annotator_ids", list(drafts.annotators(project_id).values_list("pk", flat=True)))
    dataset, questions = find_dataset(request, body.dataset_id), _questions(body.questions, body.fields)
    return _described(
        starting.start(actor=request.user, dataset=dataset, fields=body.fields, questions=questions, **choices)
    )


@routes.route("GET", f"{PROJECT}/pilots", READERS, list[schemas.ListedPilot])
def list_pilots(request: Request, project_id: int) -> list[Described]:
    """The pilots, newest first"""
    return [_listed(round) for round in Round.objects.pilots(project_id).select_related("pilot").order_by("-pk")]


@routes.route("GET", PILOT, READERS, schemas.Pilot)
def get_pilot(request: Request, project_id: int, pilot_id: int) -> Described:
    """A pilot's progress, and the latest version of its questions"""
    return _described(_find(request, pilot_id))


@routes.route("DELETE", PILOT, LEADS)
def delete_pilot(request: Request, project_id: int, pilot_id: int) -> None:
    """Delete a pilot for good, with its labels, notes and settled answers"""
    deleting.delete_round(actor=request.user, round=_find(request, pilot_id))


@routes.route("PUT", f"{PILOT}/annotators", LEADS, schemas.Pilot)
def set_pilot_annotators(request: Request, project_id: int, pilot_id: int, body: bodies.Annotators) -> Described:
    """Change who labels in a running pilot"""
    starting.set_annotators(actor=request.user, round=(round := _find(request, pilot_id)), user_ids=body.annotator_ids)
    return _described(round)


@routes.route("POST", f"{PILOT}/end", LEADS, schemas.Pilot)
def end_pilot(request: Request, project_id: int, pilot_id: int) -> Described:
    """End a pilot with the labels that it has, and open it"""
    starting.end(actor=request.user, round=(round := _find(request, pilot_id)))
    return _described(round)


@routes.route("GET", f"{PILOT}/agreement", READERS, schemas.Agreements)
def get_agreement(request: Request, project_id: int, pilot_id: int) -> Described:
    """How far the people of a finished pilot agree on each question"""
    labels, questions = results.labels(round := _find(request, pilot_id)), []
    for number, (question, found, unsettled, change) in enumerate(results.of(round)):
        described = vars(found) | {"question": question.name, "reading": found.reading, "advice": found.advice}
        questions.append(described | {"unsettled": unsettled, "change": change, "pairs": labels.pairs(number)})
    return {"questions": questions}


@routes.route("GET", f"{PILOT}/items", READERS, list[schemas.PilotItem])
def list_pilot_items(
    request: Request, project_id: int, pilot_id: int, show: results.Shown = "splits", question: str = ""
) -> list[Described]:
    """A finished pilot's items with each person's labels, the worst split first"""
    round = _find(request, pilot_id)
    ranks = results.worst_first(round, question, show)
    return [_item(round, item) for item in said.show(request.user, round, ranks)]


@routes.route("POST", f"{PILOT}/golds", LEADS, schemas.PilotItem)
def settle_gold(request: Request, project_id: int, pilot_id: int, body: schemas.Settlement) -> Described:
    """Settle the gold label of one item on one question

    A later decision takes the place of an earlier one. The people's labels, and their agreement, stay as they are.
    """
    round = _find(request, pilot_id)
    item = _answered(round, body.item_id)
    if not body.question and len(round.design.questions) > 1:
        raise BadInput("`question`: This pilot has several questions. Name one.")
    question = body.question or round.question.name
    decisions.decide(
        actor=request.user, round=round, rank=item.rank, question=question, value=body.value, reason=body.reason
    )
    return _item(round, said.show(request.user, round, [item.rank])[0])


@routes.route("GET", f"{PILOT}/notes", READERS, list[schemas.Note])
def list_notes(request: Request, project_id: int, pilot_id: int, words: str = "", tag: str = "") -> list[Described]:
    """A finished pilot's notes: all, or those that hold every one of the words and have the tag"""
    found = notes.search(round := _find(request, pilot_id), words, tag)
    keys = {item.rank: item.key for item in said.show(request.user, round, sorted({note.rank for note in found}))}
    return [note._asdict() | {"id": f"{note.rank}:{note.author_id}", "item_id": keys[note.rank]} for note in found]


@routes.route("GET", f"{PILOT}/tags", READERS, schemas.Tags)
def get_tags(request: Request, project_id: int, pilot_id: int) -> Described:
    """On how many notes and items each tag is"""
    return {"tags": notes.counts(_find(request, pilot_id))}


@routes.route("PUT", f"{PILOT}/tags", LEADS, schemas.Tags)
def tag_note(request: Request, project_id: int, pilot_id: int, body: schemas.Tagging) -> Described:
    """Replace the tags of one note"""
    round = _find(request, pilot_id)
    key = _answered(round, body.item_id).rank, body.author_id
    notes.set_tags(actor=request.user, round=round, key=key, tags=body.tags)
    return {"tags": notes.counts(round)}


@routes.route("POST", f"{PILOT}/versions", LEADS, schemas.Pilot)
def revise_pilot(request: Request, project_id: int, pilot_id: int, body: schemas.NextQuestions) -> Described:
    """Save a new version of a finished pilot's questions and guidelines, for the rounds that follow it"""
    round = _find(request, pilot_id)
    questions = None if body.questions is None else _questions(body.questions, round.fields)
    versions.revise(actor=request.user, round=round, questions=questions, guidelines=body.guidelines, after=body.after)
    return _described(round)


@routes.route("POST", f"{PILOT}/questions", LEADS, schemas.Pilot)
def ask_about_tag(request: Request, project_id: int, pilot_id: int, body: schemas.TagQuestion) -> Described:
    """Save a new version with one more question, which is named after a tag"""
    round = _find(request, pilot_id)
    versions.ask_about(actor=request.user, round=round, tag=notes.tidy(body.tag), rubric=body.rubric)
    return _described(round)


@routes.route("POST", f"{PILOT}/again", LEADS, schemas.Pilot, 201)
def repeat_pilot(request: Request, project_id: int, pilot_id: int, body: schemas.AnotherPilot) -> Described:
    """Start another pilot, with the latest version and new items

    Its agreement then comes with the `change` since this one.
    """
    round, choices = _find(request, pilot_id), body.model_dump(exclude={"dataset_id"}, exclude_none=True)
    return _described(
        following.another_pilot(actor=request.user, round=round, dataset=_dataset(request, body.dataset_id), **choices)
    )


@routes.route("POST", f"{PILOT}/validation", LEADS, answers.Validation, 201)
def validate_after_pilot(request: Request, project_id: int, pilot_id: int, body: schemas.ValidationAfter) -> Described:
    """Draft a validation with a finished pilot's columns, people and latest questions"""
    round = _find(request, pilot_id)
    with transaction.atomic(DATABASE):
        draft = following.validation_draft(round, _dataset(request, body.dataset_id))
        for judge_id in dict.fromkeys(body.judge_ids):
            drafts.add_judge(draft, find_judge(request, judge_id))
        drafts.change(draft, **body.changes(draft.design))
        if not body.draft:
            registration.lock_in(actor=request.user, draft=draft)
    queue_sync.apply_events(draft)
    return answers.validation(draft)


def _find(request: Request, pilot_id: int) -> Round:
    if not (round := Round.objects.pilots(request.project.pk).filter(pk=pilot_id).first()):
        raise Http404("No Pilot matches.")  # Django's own words would call it a round, and the API a validation.
    return round


def _dataset(request: Request, dataset_id: int | None) -> Dataset | None:
    return None if dataset_id is None else find_dataset(request, dataset_id)


def _questions(tables: list[dict[str, Any]], fields: Fields) -> list[Question]:
    return [starting.question_from(table, fields) for table in tables]


def _answered(round: Round, item_id: str) -> said.Answered:
    ranks = [rank for rank, key in round.sample.values_list("rank", "key") if key == item_id and rank is not None]
    for item in said.of(round, ranks):
        return item
    raise BadInput(f"`item_id`: Nobody answered an item with the id {item_id!r} in this pilot.")


def _listed(round: Round) -> Described:
    return vars(round) | {"follows_id": round.pilot.follows_id, "asked_version": round.pilot.version}


def _described(round: Round) -> Described:
    latest, now = versions.current(round), progress.of(round)
    return _listed(round) | {
        "fields": round.fields,
        "size": now.items or round.design.size,
        "annotators": now.people,
        "version": latest.number,
        "questions": [table_for(question) for question in latest.questions],
        "guidelines": latest.guidelines,
    }


def _item(round: Round, item: said.Answered) -> Described:
    questions = []
    for number, question in enumerate(starting.asked(round)):
        gold = item.golds[question.name]
        labels = {each.name: each.values[number] for each in item.said if each.values}
        decided = {"reason": gold.reason, "settled_by": gold.decision and gold.decision.who}
        questions.append(
            {"question": question.name, "labels": labels, "split": gold.is_split, "gold": gold.value} | decided
        )
    return {"id": item.key, "questions": questions, "notes": {each.name: each.note for each in item.said if each.note}}
