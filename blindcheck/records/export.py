"""A record as files."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from blindcheck.files import csv_lines
from blindcheck.records.model import has_several
from blindcheck.records.rows import Rows
from blindcheck.records.words import Record


def as_json(record: Record) -> str:
    return _indented(record, "") + "\n"


def _indented(part: Mapping[str, Any], margin: str) -> str:
    """Indented for people to read, but for the rows, which come last and on one line."""
    lines = []
    for key in sorted(part, key=lambda key: key == "rows"):
        if key == "rows":
            text = json.dumps(part[key], ensure_ascii=False, separators=(",", ":"))
        elif key == "questions":
            inner = margin + "    "
            each = (f"{inner}{_json(name)}: {_indented(one, inner)}" for name, one in part[key].items())
            text = "{\n" + ",\n".join(each) + f"\n{margin}  }}"
        else:
            text = _json(part[key]).replace("\n", f"\n{margin}  ")
        lines.append(f"{margin}  {_json(key)}: {text}")
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def csv_rows(record: Record) -> Iterator[str]:
    """Lines of CSV that `blindcheck validate` can read as a table: a row for each item, or each item and question."""
    if has_several(record):
        tables = [
            {"question": [name] * len(each["rows"]["items"]["gold"])} | _columns(each)
            for name, each in record["questions"].items()
        ]
    else:
        tables = [_columns(record)]
    names = list(dict.fromkeys(name for table in tables for name in table))
    rows = (dict(zip(table, row, strict=True)) for table in tables for row in zip(*table.values(), strict=True))
    return csv_lines(names, (dict.fromkeys(names) | row for row in rows))


def _columns(record: Record) -> dict[str, list[Any]]:
    items, labels = record["rows"]["items"], record["rows"]["labels"]
    names = [judge["name"] for judge in record["judges"]]
    judged = record["rows"]["judgements"][names.index(record["judge"])]
    total = len(items["gold"])

    given: list[list[str]] = [[] for _ in range(total)]
    for place, item in enumerate(labels["item"]):
        tie_break = " (tie-break)" if "tie_break" in labels and labels["tie_break"][place] else ""
        given[item].append(f"{labels['rater'][place]}{tie_break}: {labels['value'][place]}")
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
        **(_sampling(Rows(record)) if "weight" in items else {}),
    }
    return {name: column for name, column in columns.items() if column}


def _sampling(rows: Rows) -> dict[str, Any]:
    """The columns from which the same weights and intervals follow again. A dropped item's cells are empty."""

    def column(of_labelled: list[Any]) -> list[Any]:
        cells = iter(of_labelled)
        return [next(cells) if is_labelled else None for is_labelled in rows.labelled]

    design = rows.design_of_labelled()
    assert design
    return {
        "stratum": rows.stored["items"].get("stratum"),
        "inclusion_prob": column((1 / design.weights).tolist()),
        "stratum_judged": rows.judged and column(design.support[design.stratum].round().astype(int).tolist()),
    }
