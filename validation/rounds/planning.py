"""What a draft would cost, and its chance of a clear answer."""

import json
from collections.abc import Sequence

from blindcheck.stats import planner, sampling
from blindcheck.stats.criteria import Criteria
from judging import queries as judging
from judging.models import Judge
from labelling import importing
from labelling.models import Dataset
from validation.models import Record, Validation

GUESS = {"prevalence": 0.5, "sensitivity": 0.9, "specificity": 0.9, "seconds": 30}
SAMPLE_ITEMS = 20


def guess(validation: Validation) -> planner.Guess:
    given = GUESS | validation.guess
    return planner.Guess(given["prevalence"], given["sensitivity"], given["specificity"])


def guess_from(record: Record) -> dict[str, float]:
    """What it measured, within the bounds of a guess."""
    figures = record.headline | {"prevalence": json.loads(record.page)["record"]["agreement"]["prevalence"]}
    least = {"prevalence": 0.001, "sensitivity": 0.01, "specificity": 0.01}
    return {name: min(max(round(figures[name]["estimate"], 3), least[name]), 0.999) for name in least}


def expected_sample(validation: Validation) -> tuple[int, int]:
    """The expected size of a stratified sample, and its pool's."""
    size = max(validation.dataset.size, 1)
    return planner.expected_sample(guess(validation), size, validation.min_per_class, validation.size)


def plan(validation: Validation, fresh: int) -> planner.Plan:
    """For a sample from the `fresh` items of its dataset."""
    first, *others = _per_item(validation)
    prices = [each.usd for each in others]
    costs = planner.Costs(
        labels_per_item=validation.labels_per_item,
        seconds_per_label=(GUESS | validation.guess)["seconds"],
        calls_per_item=first.calls,
        usd_per_item=first.usd,
        other_calls_per_item=sum(each.calls for each in others),
        other_usd_per_item=None if None in prices else sum(filter(None, prices)),
        judged_anyway=validation.dataset.size if validation.whole_dataset else 0,
    )
    return planner.plan(
        guess(validation),
        max(fresh, 1),
        criteria=Criteria(**validation.criteria),
        min_per_class=max(validation.min_per_class, sampling.MIN_PER_CLASS),
        size=validation.size,
        costs=costs,
    )


def spend(validation: Validation, option: planner.Option) -> judging.Estimate:
    """All judges together, over the whole validation."""
    first, rest = (validation.dataset.size,) * 2 if validation.whole_dataset else (option.pool, option.items)
    parts = [(each, rest if number else first) for number, each in enumerate(_per_item(validation))]
    priced = all(each.usd is not None for each, _ in parts)
    return judging.Estimate(
        calls=sum(each.calls * items for each, items in parts),
        tokens_in=sum(each.tokens_in * items for each, items in parts),
        tokens_out=sum(each.tokens_out * items for each, items in parts),
        usd=sum((each.usd or 0) * items for each, items in parts) if priced else None,
    )


def estimates(judges: Sequence[Judge], dataset: Dataset, items: int = 1) -> list[judging.Estimate]:
    """For so many items like the dataset's first. The judges share their fields. Imported verdicts cost nothing."""
    columns = judges[0].settings.fields.columns
    sample = [importing.fields(item, columns) for item in dataset.items.filter(position__lt=SAMPLE_ITEMS)]
    return [
        judging.estimate(judge.settings, sample, items, judge.endpoint.provider)
        if judge.endpoint
        else judging.Estimate(0, 0, 0, 0.0)
        for judge in judges
    ]


def _per_item(validation: Validation) -> list[judging.Estimate]:
    return estimates([each.judge for each in validation.entrants.select_related("judge__endpoint")], validation.dataset)
