"""Made-up pairs, whose differences can be counted by hand."""

import csv
import json

from blindcheck.combine import Verdict, combine
from judging.lines import output_line


def table(pairs=400, labelled=100, names=("old", "new")):
    """Of every ten pairs, people see two gains and no regression. The judge also passes one more of the second's."""
    rows = []
    for n in range(pairs):
        for name, by_people, by_judge in zip(names, (5, 7), (5, 8), strict=True):
            human = word(n % 10 < by_people) if n < labelled else ""
            rows.append({"id": f"q{n}", "system": name, "judge": word(n % 10 < by_judge), "human": human})
    return rows


def preferences(pairs=400, labelled=100):
    """A pairwise judge's. People prefer "new" in six of ten pairs and "old" in two; the judge calls no tie."""
    people = ["new"] * 6 + ["tie"] * 2 + ["old"] * 2
    return [
        {"id": n, "judge": "new" if n % 10 < 8 else "old", "human": people[n % 10] if n < labelled else ""}
        for n in range(pairs)
    ]


def word(passed):
    return "pass" if passed else "fail"


def without(rows, *columns):
    return [{name: cell for name, cell in row.items() if name not in columns} for row in rows]


def save(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return str(path)


def scored(path, rows, system, positive=("pass",), config_hash="a" * 64):
    """One system's rows, as `blindcheck score` writes them."""
    lines = []
    for row in rows:
        if row["system"] == system:
            judgement = combine([Verdict(order=1, draw=0, value=row["judge"] or None)], 1)
            lines.append(output_line(row["id"], judgement, config_hash) | {"positive": row["judge"] in positive})
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return str(path)
