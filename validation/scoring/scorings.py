"""Judging a whole dataset with a judge whose record holds, and checking the result with a few blind labels."""

import json
import uuid
from dataclasses import asdict

from django.db import transaction

from accounts import audit
from accounts.models import User
from blindcheck import passrate
from blindcheck.errors import BadInput, Refused
from blindcheck.stats import sampling
from judging import actions as judging
from judging import queries
from judging.caps import Caps
from judging.models import DATABASE
from labelling import exposure, importing
from labelling.exposure import Fingerprint
from labelling.models import Dataset
from validation.models import MOST_DROPPED, OPEN, Record, Scoring, Validation
from validation.rounds import drafts, jobs, judge_supply, record_status, secrecy, versions

SPOT_CHECK_SIZES = range(20, 5001)


def start(
    *, actor: User, record: Record, dataset: Dataset, model_column: str = "", caps: Caps | None = None
) -> Scoring:
    judge = record.entrant.judge
    page = record_status.require_holds(record)
    if judge.imported:
        raise Refused("This judge's verdicts were imported, so there is no endpoint to score with.")
    drafts.require_columns(dataset, [*judge.settings.fields.columns, *filter(None, [model_column])])
    secrecy.require_open(actor, judge, dataset.items.filter(position__lt=judge_supply.CHUNK))
    with transaction.atomic(DATABASE):
        run = judging.start_run(
            judge=judge,
            key=f"scoring {uuid.uuid4()}",
            caps=caps,
            fresh=versions.has_drifted(judge),
            served_models=page["served_models"],
        )
        scoring = Scoring.objects.create(
            record=record,
            dataset_id=dataset.pk,
            model_column=model_column or passrate.model_column(dataset.columns),
            run=run,
        )
        jobs.wake(scoring)
        audit.log(actor, dataset.project_id, "started scoring", f"{dataset.name} with {judge.name}")
    return scoring


def advance(scoring: Scoring) -> float | None:
    if scoring.result:
        return None
    swept = judge_supply.give_dataset(scoring.run, scoring.dataset, scoring.swept)
    Scoring.objects.filter(pk=scoring.pk).update(swept=swept)
    tally = passrate.Tally(**scoring.tally)
    end = min(tally.n + judge_supply.CHUNK, scoring.dataset.size)
    if queries.progress(scoring.run).items_done < end:
        return jobs.SOON if scoring.run.state == "running" else jobs.LATER
    items = list(scoring.dataset.items.filter(position__gte=tally.n, position__lt=end).order_by("position"))
    found = queries.outcomes(scoring.run, [item.key for item in items])
    if found is None:
        return jobs.LATER

    record = json.loads(scoring.record.body)
    marker, column = passrate.Marker(record), scoring.model_column
    for item in items:
        marker.count(tally, item.key, found.judgements[item.key], column and importing.fields(item, [column])[column])
    result = None
    if tally.n == scoring.dataset.size:
        drawn_from = scoring.record.entrant.validation.dataset_id, record["sample"]["dataset_size"]
        validated = drawn_from == (scoring.dataset_id, scoring.dataset.size)
        result = passrate.summary(record, tally, validated_data=validated)
    Scoring.objects.filter(pk=scoring.pk).update(tally=asdict(tally), result=result)
    return None if result else jobs.NOW


def start_spot_check(*, actor: User, scoring: Scoring, size: int, annotator_ids: list[int]) -> Validation:
    """A random sample of the scored items goes to the same desk as any other."""
    if size not in SPOT_CHECK_SIZES or size > scoring.dataset.size:
        most = min(SPOT_CHECK_SIZES[-1], scoring.dataset.size)
        raise BadInput(f"A spot check takes at least {SPOT_CHECK_SIZES[0]} items, and here at most {most:,}.")
    if not annotator_ids:
        raise BadInput("Choose at least one annotator.")
    fields, listed = scoring.run.judge.settings.fields, scoring.tally.get("doubtful", [])
    texts = scoring.run.items.filter(name__in=listed).values_list("texts", flat=True)
    doubtful = [Fingerprint.of_fields(json.loads(text), fields.candidates) for text in texts]
    if all(exposure.has_seen_any(user_id, doubtful) for user_id in annotator_ids):
        raise Refused("These annotators have seen verdicts on the doubtful items. Choose someone who has not.")
    # The seed is fixed, so that starting again cannot choose the items.
    seed = (int(scoring.record.hash[:7], 16) + scoring.dataset_id) % 2**31
    drawn = scoring.dataset.items.filter(position__in=sampling.random_order(scoring.dataset.size, seed)[:size].tolist())
    blocked = [Fingerprint.of_item(item, fields) for item in drawn]
    for user_id in annotator_ids:
        seen = exposure.seen_by(user_id, blocked)
        blocked = [each for each in blocked if each in seen]
    if len(blocked) > int(MOST_DROPPED * size):
        raise Refused(
            f"These annotators have seen verdicts on {len(blocked):,} of the {size:,} items that would be drawn, in a "
            "record, an export or a list of disagreements. Choose someone who has not, or score a file of new items."
        )
    validated = scoring.record.entrant.validation
    with transaction.atomic(DATABASE):
        scoring.refresh_from_db(from_queryset=Scoring.objects.select_for_update())
        if not scoring.result or scoring.spot_checks.exclude(state=Validation.State.CANCELLED).exists():
            raise Refused("A scoring takes one spot check, once all of its items are judged.")
        check = drafts.create(
            dataset=scoring.dataset,
            name=f"{validated.name[:180]} (spot check)",
            scoring=scoring,
            criteria={},
            min_per_class=0,
            size=size,
            seed=seed,
            annotator_ids=annotator_ids,
            guidelines=validated.guidelines,
            simulated=validated.simulated,
        )
        drafts.start(actor=actor, validation=check)
    return check


def finish_spot_check(check: Validation, covered: int) -> None:
    assert check.scoring
    golds = dict(check.queue.entries.filter(rank__lt=covered).exclude(gold="").values_list("rank", "gold"))
    keys = {
        rank: key for rank, key in check.sample.filter(rank__lt=covered).values_list("rank", "key") if rank in golds
    }
    judgements, positive = queries.judgements(check.scoring.run, keys.values()), check.question.positive_classes
    result = passrate.spot_check(
        passrate.Tally(**check.scoring.tally),
        gold=[golds[rank] in positive for rank in keys],
        calls=[judgements[key].value in positive for key in keys.values()],
    )
    with transaction.atomic(DATABASE):
        if Validation.objects.filter(pk=check.pk, state__in=OPEN).update(
            state=Validation.State.RECORDED, covered=covered
        ):
            Scoring.objects.filter(pk=check.scoring.pk).update(spot_result=result | {"dropped": covered - len(golds)})
