"""What must hold after the drill, worked out from the databases' rows with none of the product's code."""

import json
import math
from collections import Counter, defaultdict

from sklearn.metrics import cohen_kappa_score, recall_score

from tests.scene import CANDIDATES

LABELS = """
    SELECT person.username, item."row", given."values" ->> 0 FROM labelling_label given
    JOIN labelling_assignment held ON held.id = given.assignment_id AND held."values" = given."values"
    JOIN labelling_annotator place ON place.id = held.annotator_id
    JOIN accounts_user person ON person.id = place.user_id
    JOIN labelling_entry entry ON entry.id = held.entry_id
    JOIN labelling_item item ON item.id = entry.item_id
"""
RECORDS = """
    SELECT record.id, round_id, run_id, covered FROM validation_record record
    JOIN validation_entrant entrant ON entrant.id = record.entrant_id
"""
# A run may have paid for more than it stores: while its endpoint fails, it probes it with a made-up item.
MISCOUNTED_RUNS = """
    SELECT id, items_total, items_done, calls_total, calls_done, calls_paid, calls_failed
    FROM judging_run run WHERE calls_total <> 2 * items_total OR calls_failed > 0 OR calls_paid < calls_done
    OR items_done <> (SELECT COUNT(*) FROM judging_runitem WHERE run_id = run.id)
    OR calls_done <> (SELECT COUNT(*) FROM judging_call WHERE run_id = run.id AND value <> '')
    OR tokens_in < (SELECT SUM(tokens_in) FROM judging_call WHERE run_id = run.id)
"""


def everything(site, web, acknowledged):
    labels = stored_labels(site)
    assert labels == acknowledged, f"labels differ: {sorted(labels.items() ^ acknowledged.items())[:10]}"
    calls = site.count("judge", "judging_call")
    assert calls == 2 * site.count("judge", "(SELECT DISTINCT run_id, name FROM judging_runitem) AS items")
    assert not (runs := site.sql("judge", MISCOUNTED_RUNS)), f"counters differ from the calls: {runs}"
    assert not site.count("main", "labelling_dataset WHERE state <> 'ready'")
    assert site.sql("main", "SELECT SUM(size) FROM labelling_dataset")[0][0] == site.count("main", "labelling_item")

    records = site.sql("judge", RECORDS)
    assert sorted(record[1] for record in records) == list(range(1, len(site.queues) + 1)), "not one record each"
    votes, lead = defaultdict(Counter), site.visitor("lead")
    for _, row, value in site.sql("main", LABELS):
        votes[json.loads(row)["id"]][value] += 1
    for record_id, validation_id, run_id, covered in records:
        assert "It is intact" in lead.get(web, f"/projects/1/records/{record_id}/").text
        path = site.folder / "record.json"
        path.write_bytes(lead.post(web, f"/projects/1/records/{record_id}/download/", form="json").content)
        site.run("verify", path)
        record = json.loads(path.read_text())
        assert record["n"] == covered and min(record["n_pos"], record["n_neg"]) >= 50
        for name, figure in _figures(site, validation_id, run_id, covered, votes).items():
            assert math.isclose(record[name]["estimate"], figure, abs_tol=1e-9), (name, record[name], figure)
    for secret in ("sk-SECRET-KEY", "SEALED-REASON", "Question ", *CANDIDATES):
        assert secret not in site.logs(), f"the logs hold {secret}"
    return {"labels": len(labels), "calls": calls, "records": len(records)}


def stored_labels(site):
    """By annotator and item number, whether the label is right."""
    rows = [(name, json.loads(row), value) for name, row, value in site.sql("main", LABELS)]
    labels = {(name, int(row["id"].rpartition("-")[2])): value == row["truth"] for name, row, value in rows}
    assert len(labels) == site.count("main", "labelling_label"), "a label is stored twice"
    assert len(labels) == site.sql("main", "SELECT SUM(answered) FROM labelling_annotator")[0][0]
    return labels


def _figures(site, validation_id, run_id, covered, votes):
    verdicts = defaultdict(set)
    calls = "SELECT name, value FROM judging_call JOIN judging_runitem item ON item.id = item_id"
    for name, value in site.sql("judge", f"{calls} WHERE item.run_id = {run_id}"):
        verdicts[name].add(value)
    pool = site.sql("judge", f"SELECT key, stratum_id, rank FROM validation_sampled WHERE round_id = {validation_id}")
    sample = [(key, stratum) for key, stratum, rank in pool if rank is not None and rank < covered]
    in_pool, in_sample = Counter(row[1] for row in pool), Counter(stratum for _, stratum in sample)
    weights = {"sample_weight": [in_pool[stratum] / in_sample[stratum] for _, stratum in sample]}
    gold = [votes[key].most_common(1)[0][0] == CANDIDATES[0] for key, _ in sample]
    judged = [verdicts[key] == {CANDIDATES[0]} for key, _ in sample]
    return {
        "kappa": cohen_kappa_score(gold, judged, **weights),
        "sensitivity": recall_score(gold, judged, **weights),
        "specificity": recall_score(gold, judged, pos_label=False, **weights),
    }
