"""What a lead can do to a comparison once it has started, and how far it has come, as one person may know it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from django.db.models import QuerySet, Sum

from accounts import audit
from accounts.models import User
from blindcheck.comparing import result
from blindcheck.errors import Refused
from blindcheck.stats.comparison import MOST_LABELLED
from judging import actions as judging
from labelling import queries
from labelling.models import Annotator
from validation.comparing import purging, results, spot_checks, uploaded
from validation.models import Comparison, Round
from validation.rounds import actions, jobs, movements, progress, versions
from validation.rounds.waiting import Waiting
from validation.rules.waiting import Reason

State = Comparison.State


@dataclass(frozen=True)
class View:
    run: progress.Judging
    calls: int  # In all, at most.
    awaits_verdicts: bool
    readings: int  # Given so far, in all of its spot checks.
    round: Round | None  # The spot check that is under way.
    you_label: bool
    waiting_for: Waiting | None  # Only a lead is told.
    problem: str  # What stopped the last step of a worker.
    most_readings: int  # With those that this spot check may yet take.
    figures: result.Comparison | None  # None for someone who is labelling, as it would sway them.


def of_project(project_id: int) -> QuerySet[Comparison]:
    found = Comparison.objects.filter(project_id=project_id).exclude(state=State.DELETING)
    return found.select_related("judge", "run__judge").order_by("-pk")


def view(comparison: Comparison, user: User) -> View:
    checks = list(comparison.spot_checks.select_related("round"))
    places = Annotator.objects.filter(queue__in=[check.round.queue_id for check in checks if check.round])
    round = checks[-1].round if comparison.state == State.LABELLING else None
    earlier = places.exclude(queue=round.queue_id) if round else places
    figures, items = figures_for(comparison, user), comparison.matching.get("pairs", 0)
    if not comparison.pairwise and items:
        items += items - comparison.matching["identical"]
    labelling = progress.of(round, user) if round else None
    title = versions.titles(comparison.project_id)[comparison.judge_id]
    return View(
        run=progress.of_run(comparison.run, title, blind=bool(comparison.result) and not figures),
        calls=items * comparison.judge.settings.calls_per_item,
        awaits_verdicts=uploaded.are_awaited(comparison) and not comparison.due_at,
        readings=_answered(places),
        round=round,
        you_label=bool(labelling and labelling.you_label),
        waiting_for=_waiting_for(round, labelling.waiting_for) if round and labelling else None,
        problem=comparison.problem or (round.problem if round else ""),
        most_readings=_answered(earlier) + (len(checks[-1].turns) if round else 0),
        figures=figures,
    )


def figures_for(comparison: Comparison, user: User) -> result.Comparison | None:
    """Those of the latest check. Anyone who has had a place on a spot check gets none until it has ended."""
    if comparison.state not in (State.LABELLING, State.DONE) or spot_checks.is_labelled_by(comparison, user):
        return None
    return results.stored(comparison)


def why_no_more_labels(comparison: Comparison) -> str:
    """Empty if a further spot check can be started."""
    figures = results.stored(comparison)
    if comparison.state != State.DONE or not figures:
        return "More labels can be asked for once the judge has finished, and any spot check has ended."
    if figures.answer != "unclear":
        return "The answer is clear, so it takes no more labels."
    if _labelled(figures) >= min(comparison.matching["pairs"], MOST_LABELLED):
        return "As many pairs are labelled as can be."
    if comparison.spot_checks.count() >= spot_checks.MOST_CHECKS:
        return f"A comparison takes at most {spot_checks.MOST_CHECKS} spot checks."
    return ""


def label_more(*, actor: User, comparison: Comparison, annotator_ids: Sequence[int], readings: int) -> None:
    """A spot check that goes on from where the last one ended. The labels add up."""
    if reason := why_no_more_labels(comparison):
        raise Refused(reason)
    figures = results.stored(comparison)
    assert figures
    first = _labelled(figures)
    spot_checks.start(actor=actor, comparison=comparison, first=first, annotator_ids=annotator_ids, readings=readings)


def set_annotators(*, actor: User, comparison: Comparison, user_ids: Collection[int]) -> None:
    actions.set_annotators(actor=actor, round=spot_checks.require_under_way(comparison), user_ids=user_ids)


def stop(*, actor: User, comparison: Comparison) -> None:
    """Before the judge has finished, this cancels it. During a spot check, the labels so far give the answer."""
    early = Comparison.objects.filter(pk=comparison.pk, state__in=[State.MATCHING, State.JUDGING])
    if early.update(state=State.CANCELLED):
        movements.note_other_model(comparison.run)  # Before the pause that shows it is gone.
        judging.cancel_run(comparison.run)
        audit.log(actor, comparison.project_id, "cancelled the comparison", comparison.name)
    elif round := spot_checks.under_way(comparison):
        spot_checks.close(round)
        audit.log(actor, comparison.project_id, "stopped the spot check of", comparison.name)
    else:
        raise Refused("This comparison has ended, so there is nothing to stop.")
    jobs.wake(comparison)


def delete(*, actor: User, comparison: Comparison) -> None:
    audit.log(actor, comparison.project_id, "deleted the comparison", comparison.name)
    purging.delete(comparison)


def _waiting_for(round: Round, waiting: Waiting | None) -> Waiting | None:
    """Unlike a validation, it goes on without the items that nobody may label."""
    if not waiting or waiting.reason == Reason.LABELS:
        return waiting
    if not queries.roster(round.queue):
        return replace(waiting, cure="Add an annotator, or stop the spot check.")
    cure = "Unless you add an annotator, it goes on without them, and its interval is wider."
    return replace(waiting, cure=cure, stuck=False) if waiting.reason == Reason.ANNOTATOR else None


def _labelled(figures: result.Comparison) -> int:
    return max(part.difference.labelled for part in figures.questions.values())


def _answered(places: QuerySet[Annotator]) -> int:
    return places.aggregate(total=Sum("answered", default=0))["total"]
