"""Measuring one version of a judge on its project's open labels."""

import uuid
from collections.abc import Sequence
from dataclasses import asdict

from django.db import transaction

from accounts import audit
from accounts.models import User
from blindcheck.errors import Refused
from judging import actions as judging
from judging import queries
from judging.caps import Caps
from judging.models import DATABASE, Judge, Run
from validation.models import Measure
from validation.rounds import jobs, movements, questions
from validation.workbench import answers, matching
from validation.workbench.answers import Answers
from validation.workbench.matching import JudgeLabels


def measure(*, actor: User, judge: Judge, caps: Caps | None = None) -> Measure:
    """Asks it about the open items that it has not been asked about. Without `caps`, the usual ones hold."""
    if judge.imported:
        raise Refused("This judge's verdicts were uploaded, so it cannot be asked about the open items.")
    labels = JudgeLabels(judge)
    if not (found := labels.by_item()):
        raise Refused(_why_none(labels))
    moved, first_caps = movements.of_judge(judge).count(), caps or usual_caps(labels)
    outdated = Measure.objects.filter(judge=judge, movements__lt=moved)
    judging.delete_runs(Run.objects.filter(pk__in=outdated.values("run")))
    with transaction.atomic(DATABASE):
        Judge.objects.select_for_update(no_key=True).only("pk").get(pk=judge.pk)
        if measure := of(judge):
            judging.resume_run(measure.run, caps)
        else:
            run = judging.start_run(judge=judge, key=f"measure {uuid.uuid4()}", caps=first_caps, fresh=moved > 0)
            measure = Measure.objects.create(judge=judge, run=run, movements=moved)
        rounds = matching.rounds_of(found.values())
        sources = [source for question in judge.settings.asked for source in labels.sources(question)]
        for round in rounds - set(measure.rounds.all()):  # Its later versions may rename and reword the question.
            questions.remember(round, [each.question for each in sources if each.round == round], judge)
        measure.rounds.add(*rounds)
        jobs.wake(measure)
    audit.log(actor, judge.project_id, "measured on the open labels", judge.name)
    measure.refresh_from_db()
    return measure


def measure_if_needed(*, actor: User, judge: Judge, caps: Caps | None = None) -> None:
    """Does nothing if there is no open item that it has yet to judge."""
    found = answers_of(of(judge))
    if JudgeLabels(judge).by_item().keys() - (found.item_ids if found else ()):
        measure(actor=actor, judge=judge, caps=caps)


def paused(judges: Sequence[Judge]) -> set[int]:
    """The ids of those whose measure waits for someone to resume it."""
    return set(Measure.objects.filter(judge__in=judges, run__state=Run.State.PAUSED).values_list("judge", flat=True))


def of(judge: Judge) -> Measure | None:
    """None if the judge has moved since. What the new model does would be put down to the next edit."""
    current = Measure.objects.filter(judge=judge, run__deleting=False, movements=movements.of_judge(judge).count())
    return current.select_related("run__judge").first()


def answers_of(measure: Measure | None) -> Answers | None:
    return Answers(**measure.answers) if measure and measure.answers else None


def usual_caps(labels: JudgeLabels) -> Caps:
    """Those of the judge's last measure or, before its first, of the newest validation that its labels are from."""
    last = (
        Run.objects.filter(pk__in=Measure.objects.filter(judge__in=labels.family).values("run")).order_by("pk").last()
    )
    rounds = [source.round for source in labels.sources(labels.config.asked[0]) if not source.round.is_pilot]
    caps = last.caps if last else Caps.of(rounds[0].design.caps) if rounds else Caps()
    return Caps(calls=caps.calls) if labels.judge.runs_code else caps


def advance(measure: Measure) -> jobs.Next:
    if not queries.progress(measure.run).finished:
        return jobs.Rest.WATCHING
    # A round that was opened since the lead asked would cost calls that they did not ask for.
    asked_for = set(measure.rounds.all())
    labels = {
        pk: label for pk, label in JudgeLabels(measure.judge).by_item().items() if label.source.round in asked_for
    }
    if (found := answers.gather(measure.run, labels)) is None:
        return jobs.Rest.WATCHING
    Measure.objects.filter(pk=measure.pk).update(answers=asdict(found))
    return jobs.Rest.FINISHED


def _why_none(labels: JudgeLabels) -> str:
    opened = [source.opened for question in labels.config.asked for source in labels.sources(question)]
    if any(each.withheld for each in opened):
        return "The open items are also in a round that is running or closed. Wait for it to end, or open it."
    if any(each.unsettled for each in opened):
        return "People split on every open item. Settle some gold labels in the pilot first."
    return "This project has no open label on this judge's questions. Run a pilot, or open a validation."
