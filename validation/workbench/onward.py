"""From the workbench to a record: on a validation that is still closed, or on a new one."""

from django.db import transaction

from blindcheck.errors import Refused
from judging.models import DATABASE, Judge
from labelling.exposure import Fingerprint
from validation.models import Opening, Round
from validation.pilots import following
from validation.rounds import drafts, fitting, movements, openings
from validation.rules.certifying import MOST_ATTEMPTS
from validation.rules.history import Act, State
from validation.scoring import spot_checks
from validation.workbench.matching import JudgeLabels


def closed_validations(labels: JudgeLabels) -> list[Round]:
    """Those of the judge's versions whose labels nobody has seen, newest first."""
    rounds = Round.objects.of_project(labels.judge.project_id or 0).filter(state=State.RECORDED)
    entered = rounds.filter(entrants__judge__in=labels.family).distinct().order_by("-pk").with_events()
    return [each for each in entered if not each.history.opened and not fitting.problem(each.design, labels.config)]


def closed_spot_check(labels: JudgeLabels) -> Round | None:
    """The newest one of the judge's versions whose labels nobody has seen. After an alarm, the mistakes are there."""
    checks = spot_checks.labelled(labels.judge.project_id or 0).exclude(events__act=Act.OPENED)
    newest = checks.filter(scoring__record__entrant__judge__in=labels.family).order_by("-pk").first()
    return newest if newest and not fitting.problem(newest.design, labels.config) else None


def would_certify(round: Round) -> bool:
    """Whether a closed round could certify a version that is written now. Another round may have opened its items."""
    shaping = Opening.objects.filter(event__project_id=round.project_id, question__in=round.design.known_as)
    opening_ids = list(shaping.values_list("pk", flat=True))
    alike = round.sample.filter(
        rank__lt=round.history.covered, candidates__in=openings.items(opening_ids).values("candidates")
    )
    fingerprints = list(map(Fingerprint._make, alike.values_list("candidates", "context")))
    opened = openings.opened_among(opening_ids, fingerprints)
    return round.history.attempts < MOST_ATTEMPTS and not any(each in opened for each in fingerprints)


def predates_alarm(round: Round, judge: Judge) -> bool:
    """Its items may then be unlike the traffic, so neither its labels nor its file should certify a version."""
    return movements.alarms_since(round, judge).exists()


def model_round(labels: JudgeLabels) -> Round | None:
    """The newest round whose questions and people a new validation of this judge can take over."""
    sources = [source.round for source in labels.sources(labels.config.asked[0]) if not source.round.scoring_id]
    for round in sorted({*labels.entered, *sources}, key=lambda each: each.pk, reverse=True):
        if round.is_pilot or not fitting.problem(round.design, labels.config):
            return round
    return None


def validation_draft(judge: Judge) -> Round:
    """People are asked their own question, however the judge now words it."""
    if not (round := model_round(JudgeLabels(judge))):
        raise Refused("No round asks this judge's questions yet. Set up a validation, and choose this judge in it.")
    if not round.is_pilot:
        return drafts.copy(round, only=judge)
    with transaction.atomic(DATABASE):
        draft = following.guided_draft(round)
        drafts.add_judge(draft, judge)
    return draft
