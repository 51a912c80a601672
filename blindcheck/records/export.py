"""A record as files."""

import json
from collections.abc import Iterator
from typing import Any

from blindcheck.files import csv_lines
from blindcheck.records.words import Record


def as_json(record: Record) -> str:
    """Indented for people to read, but for the rows, which come last and on one line."""
    head = json.dumps({key: value for key, value in record.items() if key != "rows"}, indent=2, ensure_ascii=False)
    rows = json.dumps(record["rows"], ensure_ascii=False, separators=(",", ":"))
    return f'{head[:-2]},\n  "rows": {rows}\n}}\n'


def csv_rows(record: Record) -> Iterator[str]:
    """Lines of CSV, an item to a row, that `blindcheck validate` can read as a table."""
    items, labels = record["rows"]["items"], record["rows"]["labels"]
    names = [judge["name"] for judge in record["judges"]]
    judged = record["rows"]["judgements"][names.index(record["judge"])]
    total = len(items["gold"])

    given: list[list[str]] = [[] for _ in range(total)]
    for place, item in enumerate(labels["item"]):
        tie_break = " (tie-break)" if "tie_break" in labels and labels["tie_break"][place] else ""
        given[item].append(f"{labels['rater'][place]}{tie_break}: {labels['value'][place]}")
    weights = items.get("weight")
    columns: dict[str, Any] = {
        "id": items.get("id"),
        "human": items["gold"],
        "judge": judged.get("value", [None] * total),
        "outcome": judged["outcome"],
        "consistent": judged.get("consistent", [None] * total),
        "confidence": judged.get("confidence"),
        "config_hash": [record["config_hash"]] * total,
        "labels": [" | ".join(each) for each in given],
        "gold_drawn": items.get("drawn"),
        "dropped": items.get("dropped"),
        "tuned": [record["tuned"]] * total,
        "cluster": items.get("cluster"),
        "group": items.get("group"),
        **{f"group_{number}": values for number, values in enumerate(items.get("groups", []), 2)},
        "stratum": weights and items.get("stratum"),
        "inclusion_prob": weights and [weight and 1 / weight for weight in weights],
    }
    columns = {name: column for name, column in columns.items() if column}
    return csv_lines(
        list(columns), (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    )
