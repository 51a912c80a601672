"""Records from which no item can be recognised."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest

from blindcheck.records.build import arranged, build
from blindcheck.records.evidence import Item
from blindcheck.records.export import as_json
from blindcheck.records.verify import verify
from tests.library.records import simulated


def unnamed(evidence, **changes):
    return build(replace(evidence, names_items=False, **changes))


def rounded(part):
    """Sums in another order differ in their last digits."""
    return json.loads(json.dumps(part), parse_float=lambda text: round(float(text), 7))


def with_pairs():
    evidence = simulated.evidence(150, classes=("a", "b"), positive=("a",))
    return replace(evidence, items=[item._replace(lengths=(*item.lengths, 400)) for item in evidence.items])


@pytest.mark.parametrize("make", [simulated.with_every_part, with_pairs])
def test_the_figures_are_the_same_and_can_be_verified(make):
    named, record = build(make()), unnamed(make())
    for part in ("kappa", "sensitivity", "specificity", "clusters", "segments", "length_bias", "criteria"):
        assert rounded(record[part]) == rounded(named[part])
    assert verify(record).intact


def test_the_rows_do_not_depend_on_ids_order_exact_lengths_or_the_clusters_names():
    evidence = simulated.with_every_part()
    items = [
        item._replace(id=item.id[::-1], lengths=(3 * item.lengths[0] + 1,), cluster=item.cluster[::-1])
        for item in random.Random(1).sample(evidence.items, len(evidence.items))
    ]
    judges = [
        replace(judge, judgements={id[::-1]: each for id, each in judge.judgements.items()})
        for judge in evidence.judges
    ]
    assert unnamed(evidence, items=items, judges=judges)["rows"] == unnamed(evidence)["rows"]


def test_the_rows_do_not_say_which_segments_go_together():
    evidence = simulated.evidence(200, group_by=["topic", "tone"])
    items = [item._replace(groups=(*item.groups, "ab"[n % 2])) for n, item in enumerate(evidence.items)]
    calls = evidence.judges[0].judgements
    right = [n for n, item in enumerate(items) if item.gold == calls[item.id].value == "pass"]
    tones = [items[n].groups[1] for n in reversed(right)]
    swapped = list(items)
    for n, tone in zip(right, tones, strict=True):
        swapped[n] = items[n]._replace(groups=(items[n].groups[0], tone))
    assert Counter(item.groups for item in swapped) != Counter(item.groups for item in items)
    assert unnamed(evidence, items=swapped)["rows"] == unnamed(evidence, items=items)["rows"]


def test_no_seed_small_segment_or_reason_for_dropping_is_given():
    evidence = simulated.evidence(200)
    lone = evidence.items[0]._replace(groups=("secret topic",))
    dropped = Item("x", dropped="it quotes a secret", groups=("another secret",), lengths=(12345,))
    record = unnamed(evidence, items=[lone, *evidence.items[1:], dropped])
    assert not any(text in as_json(record) for text in ("secret", "item-"))
    assert (record["sample"]["seed"], record["n_dropped"]) == (None, 1)
    assert set(record["rows"]["items"]["lengths"][0]) == {0, 1, None}
    assert min(group["n"] for group in record["groups"]) >= 10
    assert verify(record).intact


def test_the_caller_is_told_which_item_each_row_is():
    evidence = replace(simulated.with_every_part(), names_items=False)
    ids, rows = [item.id for item in arranged(evidence).items], build(evidence)["rows"]
    gold = {item.id: item.gold for item in evidence.items}
    assert sorted(ids) == sorted(gold) and [gold[id] for id in ids] == rows["items"]["gold"]
    assert [evidence.judges[1].judgements[id].value for id in ids] == rows["judgements"][1]["value"]
