"""The record's sections on agreement between people and judges."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from blindcheck.records.rows import Calls, Rows
from blindcheck.stats import alternative, paired, raters
from blindcheck.stats.intervals import MISSING, Codes, Draws

MOST_PEOPLE_PAIRED = 16  # A crowd has too many pairs to list. Everyone still counts in Fleiss' kappa and in alpha.


class Rater(NamedTuple):
    kind: str
    name: str
    nominal: Codes
    graded: Codes


def agreement(rows: Rows, judge_names: Sequence[str], draws: Draws) -> dict[str, Any]:
    """Over all the classes, not the headline's cut."""
    people = rows.people
    active = np.flatnonzero(people.counts)
    busiest = np.sort(active[np.argsort(-people.counts[active], kind="stable")[:MOST_PEOPLE_PAIRED]])
    judges = [
        Rater("judge", name, each.nominal, each.value) for name, each in zip(judge_names, rows.judges, strict=True)
    ]
    humans = [Rater("human", people.names[rater], *[people.of(rater)] * 2) for rater in busiest]
    pairs = [pair for a, b in combinations(judges + humans, 2) if (pair := _pair(rows, a, b, draws))]
    classes = len(rows.classes) + 1  # The last is for no answer.
    by_people = people.tally(classes)
    by_all = by_people + raters.tally(np.column_stack([judge.nominal for judge in judges]), classes)
    return {
        "n_people": len(active),
        "n_people_paired": len(humans),
        "pairs": pairs,
        "people": _among(rows, by_people, draws) if _labelled_twice(rows) else None,
        "with_judges": _among(rows, by_all, draws),
    }


def ceiling(rows: Rows, judge: Calls, draws: Draws) -> dict[str, Any] | None:
    """On the headline's cut, with further rows over all classes and on the scale, where those are other figures."""
    if not _labelled_twice(rows):
        return None
    labels = rows.people.first_two
    # The first class's side is coded 0, so that with two classes these are the classes' own codes.
    side = (rows.is_positive != rows.is_positive[0]).astype(np.intp)
    first, second = np.where(labels == MISSING, MISSING, side[labels])
    calls = (judge.positive != rows.is_positive[0]).astype(np.intp)
    on_cut = paired.human_ceiling(calls, first, second, rows.design, draws)
    differs = len(rows.classes) > 2 or (judge.value == MISSING).any()
    weighted = None
    if rows.ordinal and len(rows.classes) > 2:
        weighted = paired.human_ceiling(judge.value, labels[0], labels[1], rows.design, draws, quadratic=True)
    all_classes = all_class_ceiling(rows, judge, draws) if differs else None
    return vars(on_cut) | {"cut": "headline", "all_classes": all_classes, "weighted": weighted}


def all_class_ceiling(rows: Rows, judge: Calls, draws: Draws) -> paired.Ceiling | None:
    if not _labelled_twice(rows):
        return None
    first, second = rows.people.first_two
    return paired.human_ceiling(judge.nominal, first, second, rows.design, draws)


def alternative_annotator(rows: Rows, judge: Calls) -> dict[str, Any] | None:
    people = rows.people
    test = alternative.alternative_annotator(
        people.item, people.rater, people.value, judge.value, len(rows.classes), rows.ordinal, rows.design
    )
    if test is None:
        return None
    left_out = [dict(vars(person)) for person in test.people]
    return vars(test) | {"people": [{"name": people.names[each.pop("rater")], **each} for each in left_out]}


def _labelled_twice(rows: Rows) -> bool:
    return bool((rows.people.first_two[1] != MISSING).any())


def _pair(rows: Rows, a: Rater, b: Rater, draws: Draws) -> dict[str, Any] | None:
    if not ((a.nominal != MISSING) & (b.nominal != MISSING)).any():
        return None
    scale = raters.scale_agreement(a.graded, b.graded, len(rows.classes), rows.design, draws) if rows.ordinal else None
    pair = raters.pair_kappa(a.nominal, b.nominal, rows.design, draws)
    return {"kind": f"{a.kind}-{b.kind}", "a": a.name, "b": b.name, **vars(pair), "scale": scale}


def _among(rows: Rows, nominal: Codes, draws: Draws) -> dict[str, Any]:
    graded = nominal[:, :-1]  # No answer has no place on a scale.
    return {
        "fleiss": raters.fleiss(nominal, rows.design, draws),
        "alpha": raters.alpha(nominal, "nominal", rows.design, draws),
        "alpha_ordinal": raters.alpha(graded, "ordinal", rows.design, draws) if rows.ordinal else None,
        "alpha_interval": raters.alpha(graded, "interval", rows.design, draws) if rows.ordinal else None,
    }
