"""The demo's two pilots. Simulated people split on what is polite, get a guideline, and then agree."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import Project, User
from blindcheck import files
from blindcheck.judges import parse_config
from labelling import desk, importing
from validation.models import Round
from validation.pilots import answers, following, notes, results, starting, versions
from validation.rounds import decisions, reconciler

SEED = 4
SLIPS = 0.02  # How often a simulated annotator presses the wrong key.
SETTLED = 4  # The other splits are left for the visitor.
GUIDELINE = "A short, plain reply is polite. Fail only one that mocks or blames the customer."


def create(
    lead: User, project: Project, people: list[User], rows: Sequence[dict[str, str]], judge: Mapping[str, Any]
) -> None:
    config = parse_config(dict(judge))
    upload = SimpleUploadedFile("Early replies.jsonl", "".join(files.jsonl_lines(rows)).encode())
    first = starting.start(
        actor=lead,
        dataset=importing.start_import(actor=lead, project=project, upload=upload),
        fields=config.fields,
        questions=config.asked,
        annotator_ids=[user.pk for user in people],
        name="First pilot",
        seed=SEED,
        simulated=True,
    )
    _play(lead, first, people, strict=people[:1])
    for words, tag in (("curt", "blunt"), ("advert", "advert")):
        notes.tag_all(actor=lead, round=first, notes=notes.search(first, words), tags=[tag])
    blunt = {row["id"] for row in rows if row["manner"] == "blunt"}
    for item in [each for each in answers.of(first, results.worst_first(first, "polite")) if each.key in blunt][
        -SETTLED:
    ]:
        reason = "It is short, but it neither mocks nor blames the customer."
        decisions.decide(actor=lead, round=first, rank=item.rank, question="polite", value="pass", reason=reason)
    versions.revise(actor=lead, round=first, guidelines=GUIDELINE)
    _play(lead, following.another_pilot(actor=lead, round=first, name="Second pilot", seed=SEED), people, strict=[])


def _play(lead: User, round: Round, people: list[User], strict: list[User]) -> None:
    """Those who are `strict` take a blunt reply for a rude one."""
    reconciler.advance(round)
    rng, names = random.Random(SEED), [question.name for question in round.design.questions]
    for user in people:
        with desk.visit(user, round.queue_id) as visit:
            while hand := visit.hand():
                for held in hand:
                    row, note = importing.fields(held.entry.item, [*names, "manner"]), ""
                    if row["manner"] == "blunt" and user in strict:
                        row["polite"], note = "fail", "Curt. It does not even say hello."
                    elif row["focused"] == "fail" and rng.random() < 0.4:
                        note = "It ends in an advert that nobody asked for."
                    choices = visit.queue.choices_for(held.shown, [row[name] for name in names])
                    visit.label(
                        held.token, [1 - choice if rng.random() < SLIPS else choice for choice in choices], note
                    )
    starting.end(actor=lead, round=round)
