"""Coverage on real labels, drawing whole questions: `python -m benchmarks.coverage_questions FOLDER --by COLUMN ...`.

The folder has labels.csv, verdicts.csv and items.jsonl. Its items are the population, and their figures the truth.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.coverage_clusters import FIGURES, both_ways
from benchmarks.coverage_world import covers, percent, print_table
from blindcheck import validate
from blindcheck.records.rows import Rows
from blindcheck.stats.clusters import numbered
from blindcheck.stats.sampling import MIN_PER_CLASS


def read(folder, by, judge, positive):
    """Each item's question, gold and call."""
    files = {"labels": folder / "labels.csv", "verdicts": folder / "verdicts.csv"}
    rows = Rows(validate(**files, judge_name=judge, positive=positive, draws=200))
    items = map(json.loads, (folder / "items.jsonl").read_text(encoding="utf-8").splitlines())
    question = {item["id"]: tuple(item[column] for column in by) for item in items}
    return numbered(question[id] for id in rows.column("id")), rows.positive, rows.own_judge.positive


def coverage(cluster, gold, judge, questions, runs):
    """Coverage of each figure, as if the items were independent and with clusters."""
    rng, covered = np.random.default_rng(questions), []
    members = [np.flatnonzero(cluster == each) for each in range(cluster.max() + 1)]
    truth = {name: figure.estimate for name, figure in both_ways(cluster, gold, judge)[0].items()}
    while len(covered) < runs:
        drawn = [members[each] for each in rng.integers(len(members), size=questions)]
        items, which = np.concatenate(drawn), np.repeat(np.arange(questions), list(map(len, drawn)))
        if min(gold[items].sum(), (~gold[items]).sum()) >= MIN_PER_CLASS:
            figures = both_ways(which, gold[items], judge[items])
            covered.append([[covers(each[name], truth[name]) for name in FIGURES] for each in figures])
    return np.mean(covered, axis=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--by", nargs="+", required=True, help="the columns that a question's items share")
    parser.add_argument("--judge", required=True)
    parser.add_argument("--positive", required=True)
    parser.add_argument("--runs", type=int, default=2000)
    options = parser.parse_args()
    data = read(options.folder, options.by, options.judge, options.positive)
    sizes = (30, 60, int(data[0].max()) + 1)
    rows = ((size, *(percent(*each) for each in coverage(*data, size, options.runs))) for size in sizes)
    print_table(["Questions", "As independent", "With clusters"], rows)
