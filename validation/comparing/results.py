"""A comparison's figures, from its stored verdicts and its labels. The statistics and the words are the library's."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from blindcheck.comparing import result, summary
from blindcheck.records.words import counted
from blindcheck.stats import comparison as stats
from validation.comparing import labels, matching, outputs, verdicts
from validation.models import Comparison
from validation.rules.comparing import BASELINE, OTHER

SMALL = f"values with under {matching.LEAST_PAIRS} pairs"


class Outcome(NamedTuple):
    figures: result.Comparison
    next_check: int | None  # The labelled pairs that the next check needs. None if labelling is to stop.


def stored(comparison: Comparison) -> result.Comparison | None:
    return result.Comparison.from_dict(json.loads(comparison.result)) if comparison.result else None


def work_out(comparison: Comparison, snapshots: Sequence[labels.CheckSnapshot], count: int, *, last: bool) -> Outcome:
    """With labels on the first `count` pairs. If there will be no more, it is the `last` check."""
    clusters, segments = _grouping(comparison)
    pairs, parts, next_checks, in_doubt = comparison.matching["pairs"], {}, [], 0
    for place, question in comparison.questions.items():
        said = verdicts.codes(comparison, place)
        judge, passed = verdicts.differences(said), said == verdicts.CODES[verdicts.PASS]
        people, doubt = np.full(pairs, np.nan), np.zeros(pairs)
        people[:count], doubt[:count] = labels.differences(comparison, snapshots, place, count)
        budget = count if last else stats.MOST_LABELLED
        checked = stats.checked(judge, people, np.arange(count), clusters, budget=budget, doubt=doubt)
        used = checked.difference.labelled
        people[used:], in_doubt = np.nan, max(in_doubt, int(np.count_nonzero(doubt[:used])))
        parts[question.name] = summary.summarise(
            judge,
            people,
            clusters,
            passed=(passed[:, BASELINE], passed[:, OTHER]) if _may_show_rates(comparison, passed) else None,
            segments=segments,
            difference=checked.difference,
            unanswered=int(np.isnan(said).any(axis=1).sum()),
            doubt=doubt,
        )
        next_checks += [checked.next_check] if checked.next_check else []
    figures = result.Comparison(
        baseline=comparison.systems[BASELINE],
        other=comparison.systems[OTHER],
        questions=parts,
        pairwise=comparison.pairwise,
        only_in_baseline=comparison.matching["only_in_baseline"],
        only_in_other=comparison.matching["only_in_other"],
        cluster_column=comparison.matching["cluster_by"],
        clusters=None if clusters is None else int(clusters.max()) + 1,
        notes=_notes(comparison, in_doubt),
    )
    # One question that is worse settles the whole.
    return Outcome(figures, None if figures.answer == "worse" else min(next_checks, default=None))


def more_readings(comparison: Comparison, figures: result.Comparison, question: str | None = None) -> int | None:
    """About how many more would settle one question or, with None, all. None if it is clear, or if none would."""
    parts = figures.questions.values() if question is None else [figures.questions[question]]
    needed = [part.difference.more_labelled for part in parts if part.difference.answer == "unclear"]
    if not needed or None in needed or (question is None and figures.answer != "unclear"):
        return None
    differing = 1 - comparison.matching["identical"] / comparison.matching["pairs"]
    return math.ceil(max(filter(None, needed)) * differing) * (1 if comparison.pairwise else 2)


def _may_show_rates(comparison: Comparison, passed: np.ndarray) -> bool:
    """A rate of 0% or 100% is a verdict on every item, after which its reader could label none of them."""
    counts = passed.sum(axis=0)
    return not comparison.pairwise and bool(np.minimum(counts, len(passed) - counts).min() > 1)


def _grouping(comparison: Comparison) -> tuple[np.ndarray | None, dict[str, list[str]]]:
    """Each pair's cluster, and its value in each column of `group_by`."""
    group_by, pairs = comparison.choices.group_by, comparison.matching["pairs"]
    digests, parse = np.empty(pairs, dtype=np.int64), lru_cache(4096)(json.loads)
    segments: dict[str, list[str]] = {column: [] for column in group_by}
    rows = comparison.pairs.order_by("rank").values_list("rank", "cluster", "segments")
    for rank, cluster, values in rows.iterator(outputs.CHUNK):
        digests[rank] = rank if cluster is None else cluster
        for column, value in zip(group_by, parse(values), strict=True):
            segments[column].append(value)
    clusters = np.unique(digests, return_inverse=True)[1] if comparison.matching["cluster_by"] else None
    return clusters, {column: _small_ones_pooled(values) for column, values in segments.items()}


def _small_ones_pooled(values: list[str]) -> list[str]:
    sizes = Counter(values)
    return [value if sizes[value] >= matching.LEAST_PAIRS else SMALL for value in values]


def _notes(comparison: Comparison, in_doubt: int) -> tuple[str, ...]:
    counts = comparison.matching | {"in_doubt": in_doubt}
    sentences = {
        "in_doubt": "A label is missing in {pairs}. The interval allows for whatever it might have been.",
        "no_output": "Left out, since neither system has an output: {items}.",
        "other_context": "Left out, since the two files give them different contexts: {items}.",
        "context_differs": "The systems' contexts differ in {pairs}. Each output is read with its own, which may "
        "hint at who wrote it.",
        "empty": "An output is empty in {pairs}, and was judged like any other.",
        "identical": "The two outputs are identical in {pairs}. Those are ties, and take no reading.",
    }
    notes = [
        sentence.format(pairs=counted(counts[name], "pair"), items=counted(counts[name], "item"))
        for name, sentence in sentences.items()
        if counts[name]
    ]
    return (*notes, *["This comparison is simulated."] * comparison.simulated)
