"""A round's labels and verdicts as files, in the form that `blindcheck validate` reads. Taking one opens the round."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from accounts import audit
from accounts.models import User
from blindcheck import files
from blindcheck.errors import BadInput, Refused
from labelling import exposure, importing, items
from labelling import queries as labelling
from labelling.exposure import Fingerprint
from labelling.models import Assignment, Dataset
from validation.models import Entrant, Record, Round
from validation.rounds import actions, disclosure, judge_supply, openings, secrecy, versions
from validation.rules.history import State

LABEL_COLUMNS = ["item_id", "rater", "label", "note", "status", "at", "gold", "config_hash", "certifies"]
VERDICT_COLUMNS = ["item_id", "judge", "order", "draw", "verdict", "reason", "error", "outcome", "config_hash", "tuned"]
ANSWERS = (Assignment.State.LABELLED, Assignment.State.LATE, Assignment.State.CANNOT, Assignment.State.BARRED)

Row = dict[str, Any]


def export(user: User, round: Round, what: str, form: str) -> Iterator[str]:
    require_form(form)
    if what not in ("labels", "verdicts"):
        raise BadInput("A validation exports labels or verdicts.")
    everything, opened = _may_export(user, round, what)
    up_to = opened if everything else round.history.covered
    columns = LABEL_COLUMNS if what == "labels" else VERDICT_COLUMNS
    rows = _labels(user, round, up_to) if what == "labels" else _verdicts(user, round, up_to, everything)
    if len(round.design.questions) > 1:
        return lines([columns[0], "question", *columns[1:]], rows, form)
    return lines(columns, ({name: row[name] for name in columns} for row in rows), form)


def require_form(form: str) -> None:
    if form not in ("csv", "jsonl"):
        raise BadInput("The formats are csv and jsonl.")


def lines(columns: Sequence[str], rows: Iterable[Row], form: str) -> Iterator[str]:
    return files.csv_lines(columns, rows) if form == "csv" else files.jsonl_lines(rows)


def _may_export(user: User, round: Round, what: str) -> tuple[bool, int]:
    """Raises if nothing may leave. Otherwise it opens the round, and returns the rank below which it is open.

    Before that comes False if only the recorded items may leave, as the rest are or may yet be sealed.
    """
    if not round.registered_at:
        raise Refused(f"A draft has no {what}.")
    alone = what == "labels" and not round.queue.annotators.exclude(user=user).exists()
    if round.is_under_way and not alone and not actions.has_unsealed(user, round):
        raise Refused(f"The {what} are hidden until the record is built. A lead can reveal them early, on purpose.")
    everything = not actions.can_extend(round)
    try:
        for entrant in round.entrants.select_related("judge") if what == "verdicts" else ():
            for dataset in Dataset.objects.filter(pk__in=round.dataset_ids):
                secrecy.require_unsealed(user, entrant.judge, items.walk(dataset))
    except Refused:
        if not round.history.covered:
            raise
        everything = False
    disclosure.note_reading(user, *Record.objects.filter(entrant__round=round).only("pk"))
    # Judges run ahead of the labels. Whoever has read those verdicts must be able to pass the items over whole.
    ahead = what == "verdicts" and everything and round.state != State.RECORDED
    judged = max(round.entrants.values_list("sample_cursor", flat=True), default=0) if ahead else 0
    opened = openings.open_round(round, user, up_to=judged)
    audit.log(user, round.project_id, f"exported the {what} of", round.name)
    return everything, opened


def _labels(user: User, round: Round, up_to: int) -> Iterator[Row]:
    """Every answer, with `label` filled in only where it counts, so that `validate --labels` reads the file rightly."""
    queue, entrants = round.queue, _entrants(round)
    names = dict(queue.annotators.values_list("user", "user__username"))
    keys = dict(round.sample.values_list("rank", "key"))
    untuned = [entrant.judge.hash for entrant in entrants if not _is_tuned(round, entrant)]
    about = {"config_hash": entrants[0].judge.hash, "certifies": " ".join(untuned) or "none"}

    # The text is dropped as it goes by, since a batch of large items would fill the memory.
    entries = (
        each
        for each in labelling.labelled(queue, range(min(up_to, labelling.length(queue))), detailed=True)
        if each.answers
    )
    for batch in exposure.batches((Fingerprint.of_item(each, queue), each._replace(row="")) for each in entries):
        others = [seen for seen, each in batch if any(a.user_id != user.pk and a.values for a in each.answers)]
        exposure.expose(user, others, round.design.known_as)
        for _, entry in batch:
            answers = [given for given in entry.answers if given.state in ANSWERS or given.skips]
            for given, (number, question) in product(answers, enumerate(round.design.questions)):
                yield {
                    "item_id": keys[entry.rank],
                    "question": question.name,
                    "rater": names[given.user_id],
                    "label": given.values[number] if given in entry.counted(number) else "",
                    "note": given.note,
                    "status": _status(entry, given, number),
                    "at": given.at and given.at.isoformat(timespec="seconds"),
                    "gold": "" if entry.state == "open" else entry.golds[number],
                } | about


def _verdicts(user: User, round: Round, up_to: int, everything: bool) -> Iterator[Row]:
    titles, entrants = versions.titles(round.project_id), list(round.entrants.select_related("run__judge", "judge"))
    about = [{"config_hash": entrant.judge.hash, "tuned": _is_tuned(round, entrant)} for entrant in entrants]
    runs = [entrant.started_run for entrant in entrants]
    for texts in _judged_items(round, up_to, everything) if entrants else ():
        judged = disclosure.judgements(user, runs, texts, round.design.known_as)
        for entrant, judgements, of_judge in zip(entrants, judged, about, strict=True):
            for item_id, by_question in judgements.items():
                said = (
                    (name, each.outcome, verdict) for name, each in by_question.items() for verdict in each.verdicts
                )
                for question, outcome, verdict in said:
                    yield {
                        "item_id": item_id,
                        "question": question,
                        "judge": titles[entrant.judge_id],
                        "order": verdict.order,
                        "draw": verdict.draw,
                        "verdict": verdict.value,
                        "reason": verdict.reason,
                        "error": verdict.error,
                        "outcome": outcome,
                    } | of_judge


def _judged_items(round: Round, up_to: int, everything: bool) -> Iterator[dict[str, dict[str, str]]]:
    sample, columns, whole = round.sample.order_by("position"), round.fields.columns, round.design.whole_dataset
    # Judges run a little beyond a record. Seeing those few verdicts would bar a lone lead from a confirmation.
    if not (everything and whole):
        sample = sample.filter(rank__lt=up_to)
    yield from judge_supply.texts(sample, columns)
    if everything and whole:
        sampled = set(sample.values_list("item_id", flat=True))
        for chunk in items.walk(round.dataset):
            yield {item.key: importing.fields(item, columns) for item in chunk if item.pk not in sampled}


def _entrants(round: Round) -> list[Entrant]:
    """A spot check is of its scoring's judge."""
    return [round.scoring.record.entrant] if round.scoring else list(round.entrants.select_related("judge"))


def _is_tuned(round: Round, entrant: Entrant) -> bool:
    labelled = round.sample.filter(rank__lt=labelling.reached(round.queue)).values_list("candidates", "context")
    tuned_record = entrant.round_id == round.pk and entrant.records.filter(tuned=True).exists()
    return tuned_record or openings.is_tuned(round, entrant.judge, entrant.attempt, map(Fingerprint._make, labelled))


def _status(entry: labelling.Labelled, given: labelling.Given, question: int) -> str:
    if given in entry.counted(question):
        return "tie-break" if entry.counted(question).index(given) >= entry.queue.labels_per_item else "counted"
    if given.values:
        return f"not counted ({given.values[question]})"
    return {"cannot": "cannot be labelled", "barred": "had seen a verdict"}.get(given.state, "skipped")
