"""Sets the example up through the same actions as the pages: one validation labelled to its end, and one nearly."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import reverse

from accounts import actions as accounts
from accounts import links
from accounts.models import Link, Project, Role, User
from blindcheck import files
from blindcheck.judges import parse_config
from blindcheck.stats import sampling
from blindcheck_server.demo import comparison, pilot_items, pilots
from judging import actions as judging
from judging.models import Judge
from labelling import desk, importing
from labelling.models import Queue
from validation.models import Round
from validation.rounds import actions, drafts, reconciler, registration, versions

JUDGE = {
    "model": "simulated-judge",
    "mode": "classify",
    "fields": {"context": ["question"], "candidates": ["reply"]},
    "questions": [
        {"name": "right", "rubric": "Does the reply give the right answer?"},
        {"name": "polite", "rubric": "Is it polite?"},
        {"name": "focused", "rubric": "Does it keep to the customer's question?"},
    ],
}
GUIDELINES = "Answer each question by itself. A rude reply can still be right."
SEED = 4
SLIPS = 0.03  # How often a simulated annotator presses the wrong key.
LEFT_TO_LABEL = 12

Rows = Sequence[dict[str, str]]


@dataclass(frozen=True)
class Example:
    finished: Round
    links: dict[str, str]  # By role.
    next_report_link: str  # Signs the reviewer in on the record that the newcomer's labels complete.


def create(rows: Rows, endpoint_url: str) -> Example:
    lead = User.objects.create_user("demo-lead", is_admin=True)
    project = accounts.create_project(actor=lead, name="Shop assistant (simulated)")
    newcomer = _person(lead, project, "demo-annotator", Role.ANNOTATOR)
    reviewer = _person(lead, project, "demo-reviewer", Role.REVIEWER)
    simulated = [_person(lead, project, f"simulated-{number}", Role.ANNOTATOR) for number in (1, 2, 3)]
    endpoint = judging.save_endpoint(name="Simulated endpoint", base_url=endpoint_url, concurrency=4, simulated=True)
    judge = versions.create(
        actor=lead, project_id=project.pk, name="Simulated judge", config=parse_config(JUDGE), endpoint=endpoint
    )
    half = len(rows) // 2
    comparison.create(lead, project, judge, rows, simulated[0])

    finished = _start(
        lead, project, judge, "Last month's replies", rows[:half], simulated, stop="when clear", budget=half
    )
    label(finished, simulated, half, SLIPS)

    ongoing = _start(lead, project, judge, "This month's replies", rows[half:], simulated[:1], stop="at each record")
    label(ongoing, simulated[:1], _enough(ongoing, rows[half:]) - LEFT_TO_LABEL, slips=0)
    actions.set_annotators(actor=lead, round=ongoing, user_ids=[newcomer.pk])
    pilots.create(lead, project, simulated, pilot_items.generate(rows), JUDGE)

    def link(user: User, view: str, *args: object) -> str:
        return links.issue(Link.Purpose.DEMO, user, reverse(view, args=args))

    by_role = {
        "annotator": link(newcomer, "label", ongoing.queue_id),
        "lead": link(lead, "validation", project.pk, ongoing.pk),
        "reviewer": link(reviewer, "queue-outcome", project.pk, finished.queue_id),
    }
    return Example(finished, by_role, link(reviewer, "queue-outcome", project.pk, ongoing.queue_id))


def _person(lead: User, project: Project, name: str, role: str) -> User:
    user = User.objects.create_user(name)
    accounts.set_roles(actor=lead, project=project, user=user, roles=[role])
    return user


def _start(
    lead: User, project: Project, judge: Judge, name: str, rows: Rows, people: list[User], **design: Any
) -> Round:
    upload = SimpleUploadedFile(f"{name}.jsonl", "".join(files.jsonl_lines(rows)).encode())
    draft = drafts.create(
        dataset=importing.start_import(actor=lead, project=project, upload=upload),
        name=name,
        seed=SEED,
        guidelines=GUIDELINES,
        group_by="topic",
        annotator_ids=[user.pk for user in people],
        **design,
    )
    drafts.add_judge(draft, judge)
    registration.register(actor=lead, draft=draft)
    reconciler.advance(draft)
    return draft


def _enough(round: Round, rows: Rows) -> int:
    """How many items of the sample it takes, if they are labelled rightly."""
    by_id = {row["id"]: row for row in rows}
    drawn = [by_id[key] for key in round.sample.order_by("rank").values_list("key", flat=True)]
    ends = [sampling.stop_at([row[question.name] == "pass" for row in drawn]) for question in round.design.questions]
    return max(end or len(rows) for end in ends)


@transaction.atomic
def label(round: Round, people: list[User], items: int, slips: float) -> None:
    rng, busy = random.Random(SEED), True
    Queue.objects.filter(pk=round.queue_id).update(horizon=items)
    while busy:
        busy = False
        for user in people:
            with desk.visit(user, round.queue_id) as visit:
                for held in visit.hand():
                    truth = importing.fields(held.entry.item, [each.name for each in round.design.questions])
                    choices = visit.queue.choices_for(held.shown, list(truth.values()))
                    visit.label(held.token, [1 - choice if rng.random() < slips else choice for choice in choices])
                    visit.place.seconds += rng.uniform(5, 15)
                    busy = True
