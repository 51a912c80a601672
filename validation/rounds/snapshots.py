"""Reading a round out of both databases, for the rules to decide on."""

from collections.abc import Iterable
from datetime import timedelta
from typing import cast

from django.utils import timezone

from blindcheck.questions import Question
from blindcheck.stats.criteria import Result
from judging import queries as judging
from judging.models import Run
from labelling import queries as labelling
from labelling.models import Queue
from validation.models import Check, Round
from validation.rounds import movements, record_status, sample
from validation.rules import snapshot
from validation.rules.history import State

GRACE = timedelta(seconds=4)  # To change the last label.


def take(round: Round) -> snapshot.Snapshot:
    round.reload()
    if round.history.state in (State.DRAFT, State.DELETING):
        return snapshot.Snapshot(round.history, snapshot.Goal(0), snapshot.Sample(0, 0, False), None, [])
    drawn, queue = sample.summary(round), Queue.objects.filter(pk=round.queue_id).first()
    return snapshot.Snapshot(round.history, round.goal, drawn, _queue(round, queue) if queue else None, _judges(round))


def labels(round: Round, queue: Queue) -> snapshot.Labels:
    settled, golds = labelling.settled_run(queue), dict(labelling.golds(queue))
    reached = max(max(golds, default=-1) + 1, settled)
    none = ("",) * len(round.design.questions)
    by_question = list(zip(*(golds.get(rank, none) for rank in range(reached)), strict=True)) or [()] * len(none)
    # A spot check's rate is of all the items, so there "n/a" counts like any other answer that is no pass.
    all_count = round.kind == Round.Kind.SPOT_CHECK
    spelt = [
        letters(question, each, all_count=all_count)
        for question, each in zip(round.design.questions, by_question, strict=True)
    ]
    return snapshot.Labels(labelling.length(queue), settled, reached, spelt)


def letters(question: Question, golds: Iterable[str], *, all_count: bool = False) -> str:
    counted = question.answers if all_count else question.classes
    letter = dict.fromkeys(counted, snapshot.FAIL) | dict.fromkeys(question.positive, snapshot.PASS)
    return "".join([letter.get(gold, snapshot.NEITHER) for gold in golds])


def _queue(round: Round, queue: Queue) -> snapshot.Queue:
    since = timezone.now() - GRACE
    return snapshot.Queue(
        applied=queue.applied,
        state=snapshot.QueueState(queue.state),
        horizon=queue.horizon,
        frozen=queue.frozen,
        labels=labels(round, queue),
        has_departed=labelling.departed(queue).exists(),
        just_labelled=[(rank, (at - since).total_seconds()) for rank, at in labelling.labelled_since(queue, since)],
    )


def _judges(round: Round) -> list[snapshot.Judge]:
    records = record_status.records([round.project_id]).filter(entrant__round=round)
    latest = {record.entrant_id: record for record in records.reverse()}
    until_clear = round.goal.until_clear
    moved = movements.reasons(latest.values()) if until_clear else {}
    judges = []
    for entrant in round.entrants.select_related("run", "judge"):
        run, record = entrant.started_run, latest.get(entrant.pk)
        checks = list(entrant.checks.order_by("pk")) if until_clear else []
        halted = entrant.attempt <= round.history.halted_at
        retired = bool(until_clear and record and (record.tuned or record.pk in moved or halted))
        no_news = bool(checks and record and record.last_check == checks[-1].pk)
        sweeps = round.design.whole_dataset and entrant.attempt == 1 and not entrant.judge.imported
        judge = snapshot.Judge(
            id=entrant.pk,
            given=entrant.sample_cursor,
            judged=judging.progress(run).items_done,
            paused=run.state == Run.State.PAUSED,
            late=entrant.attempt > 1 and not (until_clear and record),
            recorded=retired or no_news or bool(record and record.look == round.history.look),
            retired=retired,
            checks=[_check(check) for check in checks],
            sweeping=sweeps and entrant.dataset_cursor < round.dataset.size,
        )
        judges.append(judge)
    return judges


def _check(row: Check) -> snapshot.Check:
    return snapshot.Check(row.question, row.number, row.covered, row.digest, cast(Result, row.result) or None)
