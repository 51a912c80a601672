"""A few blind labels on a random sample of scored items, which correct the pass rate with no assumption."""

from typing import Any

from django.db import transaction

from accounts.models import User
from blindcheck import passrate
from blindcheck.breakdown import Breakdown
from blindcheck.errors import BadInput, Refused
from blindcheck.stats import sampling
from judging import queries
from judging.models import DATABASE
from labelling import importing, items
from labelling import queries as labelling
from labelling.exposure import Fingerprint
from validation.models import Round, Scoring
from validation.models.rounds import MOST_DROPPED
from validation.rounds import drafts, events, queue_sync, registration, sample, secrecy
from validation.rules.history import State

SIZES = range(20, 5001)
LOOKED_AT = 2000  # Items by which to tell how much of the file the annotators have seen.


def current(scoring: Scoring) -> Round | None:
    return scoring.spot_checks.exclude(state__in=[State.CANCELLED, State.DELETING]).first()


def start(*, actor: User, scoring: Scoring, size: int, annotator_ids: list[int]) -> Round:
    """It goes to the same desk as any other round."""
    if size not in SIZES or size > scoring.dataset.size:
        most = min(SIZES[-1], scoring.dataset.size)
        raise BadInput(f"A spot check takes at least {SIZES[0]} items, and here at most {most:,}.")
    if not annotator_ids:
        raise BadInput("Choose at least one annotator.")
    drafts.require_annotators(scoring.dataset.project_id, annotator_ids)
    validated = scoring.record.entrant.round
    # The seed is fixed, so that starting again cannot choose the items.
    seed = (int(scoring.record.hash[:7], 16) + scoring.dataset_id) % 2**31
    _require_mostly_unseen(scoring, seed, annotator_ids)
    asked = validated.design.model_dump(include={"mode", "fields", "questions", "guidelines", "show_anyway"})
    drafts.require_blind(scoring.dataset, validated.design)
    with transaction.atomic(DATABASE):
        scoring.refresh_from_db(from_queryset=Scoring.objects.select_for_update())
        if not scoring.result or current(scoring):
            raise Refused("A scoring takes one spot check, once all of its items are judged.")
        check = drafts.create(
            dataset=scoring.dataset,
            simulated=validated.simulated,
            name=validated.design.name and f"{validated.design.name[:180]} (spot check)",
            criteria={},
            size=size,
            seed=seed,
            annotator_ids=annotator_ids,
            labels_per_item=1,
            **asked,
        )
        about = {"kind": Round.Kind.SPOT_CHECK, "scoring": scoring, "name": f"{validated.name[:180]} (spot check)"}
        Round.objects.filter(pk=check.pk).update(**about)
        with events.locked(check):
            registration.start(actor=actor, round=check)
    queue_sync.apply_events(check)
    return check


def result(check: Round, question: int, tally: passrate.Tally, breakdown: Breakdown) -> dict[str, Any]:
    assert check.scoring
    covered = check.history.covered
    keys = dict(check.sample.filter(rank__lt=covered).values_list("rank", "key"))
    asked = check.design.questions[question]
    judgements, passes = (
        queries.judgements(check.scoring.run, keys.values(), check.judge_questions[question]),
        asked.positive,
    )
    gold, calls, clusters = [], [], []
    for entry in labelling.labelled(check.queue, range(covered)):
        if entry.golds[question]:
            gold.append(entry.golds[question] in passes)
            calls.append(judgements[keys[entry.rank]].value in passes)
            clusters.append(breakdown.cluster_of(importing.fields(entry, breakdown.columns)))
    found = passrate.spot_check(tally, gold, calls, breakdown=breakdown, clusters=clusters)

    # The judge may be wrong on every item that was passed over, either way, so the interval grows by their share.
    (file,) = sample.files(check)
    left_out, rate = 1 - len(file.positions) / file.turns, found["corrected"]
    if rate["lower"] is not None:
        rate |= {"lower": max(rate["lower"] - left_out, 0), "upper": min(rate["upper"] + left_out, 1)}
    return found | {"dropped": covered - len(gold), "left_out": left_out}


def _require_mostly_unseen(scoring: Scoring, seed: int, user_ids: list[int]) -> None:
    validated = scoring.record.entrant.round
    positions = sampling.random_order(scoring.dataset.size, seed)[:LOOKED_AT].tolist()
    chunks = items.at_positions(scoring.dataset_id, positions)
    prints = [Fingerprint.of_item(item, validated.fields) for chunk in chunks for item in chunk]
    if (seen := sum(secrecy.seen_by_all(user_ids, prints, validated.design.known_as))) > MOST_DROPPED * len(prints):
        raise Refused(
            f"These annotators have seen verdicts on {seen / len(prints):.0%} of these items, and a spot check can do "
            f"without {MOST_DROPPED:.0%} at most. Choose someone who has not, or score a file of new items."
        )
