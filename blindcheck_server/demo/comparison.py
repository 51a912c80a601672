"""A finished comparison. The assistant's next version is more polite, as often right, and fonder of adverts."""

import random
from collections.abc import Sequence

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from accounts.models import Project, User
from blindcheck import files
from blindcheck_server.demo import items
from judging import batch
from judging.models import Judge
from labelling import desk, importing
from labelling.models import Dataset
from validation.comparing import spot_checks, starting, steps
from validation.models import Comparison
from validation.rounds import jobs, reconciler
from validation.rules.comparing import Choices

PAIRS, READINGS = 120, 120
SEED = 7

Rows = Sequence[dict[str, str]]


def create(lead: User, project: Project, judge: Judge, rows: Rows, person: User) -> Comparison:
    rng, before = random.Random(SEED), rows[:PAIRS]
    after = [row | {"reply": _next_version(row["reply"], rng)} for row in before[2:]]  # It gave no reply to two.
    comparison = starting.start(
        actor=lead,
        judge=judge,
        baseline=_upload(lead, project, "Current prompt", before),
        other=_upload(lead, project, "Friendlier prompt", after),
        choices=Choices(group_by=("topic",), annotator_ids=(person.pk,), readings=READINGS),
    )
    while (comparison := Comparison.objects.get(pk=comparison.pk)).state in ("matching", "judging"):
        if steps.advance(comparison) == jobs.Rest.WATCHING:
            batch.work(judge.endpoint_id or 0)
    round = spot_checks.require_under_way(comparison)
    reconciler.advance(round)
    by_question = {row["question"]: row for row in before}
    with transaction.atomic(), desk.visit(person, round.queue_id) as visit:
        while hand := visit.hand():
            shown = importing.fields(hand[0].entry.item, ["question", "reply"])
            truth = items.truth(by_question[shown["question"]], shown["reply"])
            visit.label(hand[0].token, visit.queue.choices_for(hand[0].shown, list(truth.values())))
    spot_checks.close(round)
    steps.advance(comparison)
    return comparison


def _next_version(reply: str, rng: random.Random) -> str:
    for rude in items.RUDE if rng.random() < 0.9 else ():
        reply = reply.replace(rude, rng.choice(items.POLITE))
    if rng.random() < 0.15 and not reply.endswith(items.ADVERTS):
        reply += rng.choice(items.ADVERTS)
    return reply


def _upload(lead: User, project: Project, name: str, rows: Rows) -> Dataset:
    kept = [{column: row[column] for column in ("id", "question", "reply", "topic")} for row in rows]
    upload = SimpleUploadedFile(f"{name}.jsonl", "".join(files.jsonl_lines(kept)).encode())
    return importing.start_import(actor=lead, project=project, upload=upload)
