"""The one thing that a project's page suggests doing next."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from django.urls import reverse

from accounts.access import Request
from accounts.models import Role
from judging.models import Run
from labelling.models import Annotator, Queue
from validation.comparing import comparisons
from validation.models import Record, Round
from validation.rounds import waiting
from validation.rules.history import State
from validation.watches import actions as watches


class NextStep(NamedTuple):
    title: str
    why: str
    button: str
    url: str


def of(request: Request, rounds: Sequence[Round], records: Sequence[Record], moved: Container[int]) -> NextStep | None:
    """Rounds and records come newest first. None if there is nothing to go on from, and the page asks for a file."""
    if under_way := [round for round in rounds if round.is_under_way]:
        return _go_on_with(request, under_way)
    if Role.LEAD not in request.roles:
        return _read(records[0], "Read the latest report", "") if records else None
    for round in rounds:
        if round.state == State.DRAFT:
            why = f"“{round.name}” is a draft, and nothing is labelled or paid for until you start it."
            return NextStep("Finish setting up", why, "Carry on", round.get_absolute_url())
        if round.state == State.FINISHED:
            why = f"The pilot “{round.name}” has ended. Settle where people differed, and start a validation from it."
            return NextStep("Talk the pilot over", why, "Open the pilot", round.get_absolute_url())
        if record := next((each for each in records if each.entrant.round_id == round.pk), None):
            return _after(record, has_moved=record.pk in moved)
    return None


def _go_on_with(request: Request, rounds: Sequence[Round]) -> NextStep:
    """What is held up comes first, and then what this person can label."""
    paused = Run.objects.filter(state=Run.State.PAUSED)
    with_paused_judge = set(Round.objects.filter(project_id=request.project.pk, entrants__run__in=paused))
    for round in rounds:
        if round.state != State.RUNNING or round in with_paused_judge:
            why = f"“{round.name}” is {round.state_label}"
            why += ", but its judge is paused." if round.state == State.RUNNING else "."
            return NextStep("See what is held up", why, "See why", round.get_absolute_url())
    mine = request.user.places.filter(state=Annotator.State.ACTIVE, queue__state=Queue.State.OPEN)
    open_to_me = set(mine.values_list("queue", flat=True))
    for round in rounds if Role.LEAD in request.roles else ():
        absent = waiting.for_absent(round)
        if absent and (absent.stuck or round.queue_id not in open_to_me):
            why = f"“{round.name}” is held up. {absent.text}"
            return NextStep("See what is held up", why, "See why", round.get_absolute_url())
    for round in rounds:
        if round.queue_id in open_to_me:
            why = f"You are one of the annotators of “{round.name}”."
            return NextStep("Label", why, "Label", reverse("label", args=[round.queue_id]))
    why = f"“{rounds[0].name}” is under way."
    return NextStep("Follow the labelling", why, "See the progress", rounds[0].get_absolute_url())


def _after(record: Record, *, has_moved: bool) -> NextStep:
    judge, round, result = record.entrant.judge, record.entrant.round, record.headline["result"]
    if has_moved:
        why = f"The record of {judge.name} no longer holds, and its report says why."
        return NextStep("Validate the judge again", why, "Read the report", record.get_absolute_url())
    if round.is_imported:
        return _read(record, "Read the report", "It rests on imported labels.")
    if result == "not_met":
        url = reverse("judge-workbench", args=[round.project_id, judge.pk]) + f"?validation={round.pk}"
        why = f"{judge.name} did not meet its criteria. Its next version can be measured on the same labels."
        return NextStep("Improve the judge", why, "Improve the judge", url)
    if result != "met":
        why = "It is undecided, and the report says what would settle it." if result else "It has no criteria."
        return _read(record, "Read the report", why)
    if record.tuned:
        return _read(record, "Confirm on fresh items", "It met its criteria, but on labels that may have shaped it.")
    if judge.imported:  # It cannot be asked about other items.
        return _read(record, "Read the report", "It met its criteria.")
    return _put_to_work(record)


def _put_to_work(record: Record) -> NextStep:
    project_id, met = record.entrant.round.project_id, f"{record.entrant.judge.name} met its criteria."
    if watch := watches.of_project(project_id).filter(record=record).first():
        why = f"“{watch.name}” shows whether the judge still holds. Send it each week's items, and label a few."
        return NextStep("Keep watching", why, "Open the watch", watch.get_absolute_url())
    if comparisons.of_project(project_id).exists():
        url = reverse("new-watch", args=[project_id]) + f"?record={record.pk}"
        return NextStep("Watch the judge", f"{met} A few labels a week show if that changes.", "Set up a watch", url)
    why = f"{met} It can now say which of two versions of your product is better, or be watched week by week."
    return NextStep("Put the judge to work", why, "Compare two versions", reverse("comparisons", args=[project_id]))


def _read(record: Record, title: str, why: str) -> NextStep:
    why = f"{record.entrant.judge.name} has a record. {why}"
    return NextStep(title, why.strip(), "Read the report", record.get_absolute_url())
