"""A pair's outputs as the judge and the people get them: under the judge's column names, whatever the files' were."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from blindcheck import files
from labelling import importing, items
from labelling.exposure import Fingerprint
from labelling.items import StoredItem
from validation.models import Comparison, Pair
from validation.rules.comparing import BASELINE, OTHER

CHUNK = 2000

Fields = dict[str, str]


def chunks(comparison: Comparison, start: int = 0) -> Iterator[list[Pair]]:
    """Its pairs in the order of their ranks."""
    for first in range(start, comparison.matching["pairs"], CHUNK):
        yield list(comparison.pairs.filter(rank__gte=first, rank__lt=first + CHUNK).order_by("rank"))


def with_ranks(comparison: Comparison, ranks: Sequence[int]) -> list[Pair]:
    """In the order given."""
    found = {pair.rank: pair for pair in comparison.pairs.filter(rank__in=set(ranks))}
    return [found[rank] for rank in ranks]


def context_columns(comparison: Comparison) -> list[str]:
    fields = comparison.fields
    return [column for column in fields.columns if column not in fields.candidates]


def candidates(comparison: Comparison) -> tuple[str, str]:
    """What the judge calls the baseline's output, and the other's."""
    names = comparison.fields.candidates
    if not comparison.pairwise:
        return names[0], names[0]
    return comparison.columns if set(comparison.columns) == set(names) else (names[0], names[1])


def systems_by_verdict(comparison: Comparison) -> dict[str, str]:
    """A pairwise judge's verdicts name its own columns, and people know the systems by other names."""
    return dict(zip(candidates(comparison), comparison.systems, strict=True)) if comparison.pairwise else {}


def names(comparison: Comparison, pair: Pair) -> tuple[str, ...]:
    """What the judge's run calls each of `read`'s items. Two outputs that are the same are judged once."""
    if comparison.pairwise:
        return (pair.key,)
    baseline, other = graded_name(pair.key, BASELINE), graded_name(pair.key, OTHER)
    return (baseline, baseline if pair.identical and not comparison.judge.imported else other)


def graded_name(key: str, system: int) -> str:
    return f"{key} ({'baseline' if system == BASELINE else 'other'})"


def read(comparison: Comparison, pairs: Sequence[Pair]) -> Iterator[list[Fields]]:
    """For each pair, its items: one with both outputs for a pairwise judge, and else the baseline's and the other's."""
    context, called, columns = context_columns(comparison), candidates(comparison), comparison.columns
    positions = [(pair.baseline_position, pair.other_position) for pair in pairs]
    for both in stored(comparison, positions):
        sides = []
        for item, column, name in zip(both, columns, called, strict=True):
            texts = importing.fields(item, [*context, column])
            sides.append({each: texts[each] for each in context} | {name: texts[column]})
        yield [sides[OTHER] | sides[BASELINE]] if comparison.pairwise else sides


def stored(comparison: Comparison, positions: Sequence[tuple[int, int]]) -> Iterator[tuple[StoredItem, StoredItem]]:
    """The two rows at each pair of positions, a bounded amount of text at a time."""

    def rows(dataset_id: int, system: int) -> Iterable[StoredItem]:
        return chain.from_iterable(items.at_positions(dataset_id, [each[system] for each in positions]))

    baseline = rows(comparison.baseline_dataset_id, BASELINE)
    if comparison.baseline_dataset_id == comparison.other_dataset_id:
        return ((item, item) for item in baseline)
    return zip(baseline, rows(comparison.other_dataset_id, OTHER), strict=True)


def fingerprint(comparison: Comparison, fields: Fields) -> Fingerprint:
    return Fingerprint.of_fields(fields, comparison.fields.candidates)


def as_items(comparison: Comparison, pairs: Sequence[Pair]) -> Iterator[list[StoredItem]]:
    """In the form in which `rounds.secrecy` looks for sealed items."""
    for pair, sides in zip(pairs, read(comparison, pairs), strict=True):
        # A running round may draw any item of its own files, but only the judge's own columns are that item.
        own = [column in comparison.fields.candidates for column in comparison.columns]
        homes = [dataset.pk if is_own else 0 for dataset, is_own in zip(comparison.datasets, own, strict=True)]
        for home, fields in zip(homes, sides, strict=False):
            yield [StoredItem(0, home, pair.rank, pair.key, files.dump(fields))]
