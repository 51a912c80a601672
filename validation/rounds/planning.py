"""What a draft would cost, and its chance of a clear answer."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from blindcheck.design import Design, Guess
from blindcheck.questions import UNNAMED
from blindcheck.records import whole
from blindcheck.stats import planner
from blindcheck.stats.criteria import Criteria
from judging import queries as judging
from judging.models import Judge
from labelling import importing, items
from labelling.models import Dataset
from validation.models import Record, Round

SAMPLE_ITEMS = 20


class Expected(NamedTuple):
    items: int
    pool: int


def guess(round: Round) -> Guess:
    """For the question by which a stratified sample is cut."""
    design = round.design
    return design.guess_for(design.questions[stratifying_question(round)].name if design.questions else UNNAMED)


def stratifying_question(round: Round) -> int:
    """The place of the question whose rare class is expected to be the rarest."""
    guesses = _guesses(round.design)
    return list(guesses).index(planner.rarest(guesses))


def default_budget(round: Round, design: Design, fresh: int) -> int:
    """The most items to label, for a design that is written out but for its budget."""
    until_clear = design.model_copy(update={"stop": "when clear", "budget": None})
    budget = plan(round, until_clear, fresh).option(design.stratified, "when clear").budget
    return max(budget or 0, round.goal.least_items)


def guesses_from(record: Record) -> dict[str, Any]:
    """The changes to its design that make a guess of all that the record measured."""
    design, guesses = record.entrant.round.design, {}
    parts = whole.parts(json.loads(record.page)["record"]).values()
    for question, part in zip(design.questions, parts, strict=True):
        guess = design.guess_for(question.name).model_dump()
        figures = part | {"prevalence": (part["agreement"] or {}).get("prevalence")}
        for name, least in {"prevalence": 0.001, "sensitivity": 0.01, "specificity": 0.01}.items():
            if (estimate := (figures[name] or {}).get("estimate")) is not None:
                guess[name] = min(max(round(estimate, 3), least), 0.999)
        guesses[question.name] = guess
    if len(guesses) == 1:
        return {"guess": guess}
    own = {name: plan.criteria for name, plan in design.by_question.items()}
    return {"by_question": {name: {"guess": guess, "criteria": own.get(name)} for name, guess in guesses.items()}}


def expected_sample(round: Round) -> Expected:
    """The expected size of a stratified sample, and its pool's."""
    return _expected(guess(round), max(round.dataset.size, 1), round.design.min_per_class, round.design.size)


def served_share(round: Round) -> float:
    """The share of passes that people are expected to meet. A stratified sample serves the rare class more often."""
    prevalence = guess(round).prevalence
    if not round.design.stratified:
        return prevalence
    rare = min(round.design.min_per_class / expected_sample(round).items, 0.5)
    return max(rare, prevalence) if prevalence < 0.5 else min(1 - rare, prevalence)


def plan(round: Round, design: Design, fresh: int) -> planner.Plan:
    """For a design that is written out, and a sample from the `fresh` items of the round's dataset."""
    assert design.guess and design.criteria
    first, *others = _per_item(round)
    prices = [each.usd for each in others]
    costs = planner.Costs(
        labels_per_item=design.labels,
        seconds_per_label=design.guess.seconds,
        calls_per_item=first.calls,
        usd_per_item=first.usd,
        other_calls_per_item=sum(each.calls for each in others),
        other_usd_per_item=None if None in prices else sum(filter(None, prices)),
        judged_anyway=round.dataset.size if design.whole_dataset else 0,
    )
    return planner.plan(
        _guesses(design),
        max(fresh, 1),
        criteria={name: _criteria(design, name) for name in _guesses(design)},
        min_per_class=design.min_per_class,
        size=design.size,
        costs=costs,
        stop=design.stop,
        budget=design.budget,
    )


def spend(round: Round, option: planner.Option) -> judging.Estimate:
    """All judges together, over the whole round."""
    first, rest = (round.dataset.size,) * 2 if round.design.whole_dataset else (option.pool, option.items)
    parts = [(each, rest if number else first) for number, each in enumerate(_per_item(round))]
    priced = all(each.usd is not None for each, _ in parts)
    return judging.Estimate(
        calls=sum(each.calls * count for each, count in parts),
        tokens_in=sum(each.tokens_in * count for each, count in parts),
        tokens_out=sum(each.tokens_out * count for each, count in parts),
        usd=sum((each.usd or 0) * count for each, count in parts) if priced else None,
    )


def estimates(judges: Sequence[Judge], dataset: Dataset, count: int = 1) -> list[judging.Estimate]:
    """For so many items like the dataset's first. The judges share their fields. Uploaded verdicts cost nothing."""
    columns = judges[0].settings.fields.columns
    sample = [importing.fields(item, columns) for item in next(items.walk(dataset, stop=SAMPLE_ITEMS))]
    return [
        judging.estimate(judge.settings, sample, count, judge.endpoint.provider)
        if judge.endpoint
        else judging.Estimate(0, 0, 0, 0.0)
        for judge in judges
    ]


def _per_item(round: Round) -> list[judging.Estimate]:
    return estimates([each.judge for each in round.entrants.select_related("judge__endpoint")], round.dataset)


def _guesses(design: Design) -> dict[str, planner.Guess]:
    return {question.name: _table(design.guess_for(question.name)) for question in design.questions}


def _criteria(design: Design, question_name: str) -> Criteria:
    chosen = design.criteria_for(question_name)
    return Criteria(**chosen.model_dump()) if chosen else Criteria()


def _table(guessed: Guess) -> planner.Guess:
    return planner.Guess(guessed.prevalence, guessed.sensitivity, guessed.specificity)


@lru_cache(maxsize=256)  # Every snapshot of a stratified round asks.
def _expected(guessed: Guess, dataset_size: int, min_per_class: int, size: int | None) -> Expected:
    return Expected(*planner.expected_sample(_table(guessed), dataset_size, min_per_class, size))
