"""What must hold after the drill, worked out from the databases' rows with none of the product's code."""

import json
import math
from collections import Counter, defaultdict

from sklearn.metrics import cohen_kappa_score, recall_score

from benchmarks.drill_lead import PERIOD_ITEMS, PERIOD_LABELS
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
CODE_CALLS = """
    judging_call given JOIN judging_run run ON run.id = given.run_id JOIN judging_judge judge ON judge.id = run.judge_id
    WHERE judge.name = 'Code'
"""
PERIODS = """
    SELECT period.name, period.state, period.scored, period.labelled, spot.id, spot.queue_id, run_id, figures
    FROM validation_period period
    JOIN validation_scoring scoring ON scoring.id = period.scoring_id
    JOIN validation_round spot ON spot.scoring_id = scoring.id
    JOIN validation_point point ON point.period_id = period.id AND segment = ''
"""


def everything(site, web, acknowledged, validations):
    labels = stored_labels(site)
    assert labels == acknowledged, f"labels differ: {sorted(labels.items() ^ acknowledged.items())[:10]}"
    calls = site.count("judge", "judging_call")
    assert calls == 2 * site.count("judge", "(SELECT DISTINCT run_id, name FROM judging_runitem) AS items")
    assert not (runs := site.sql("judge", MISCOUNTED_RUNS)), f"counters differ from the calls: {runs}"
    assert not site.count("main", "labelling_dataset WHERE state <> 'ready'")
    assert site.sql("main", "SELECT SUM(size) FROM labelling_dataset")[0][0] == site.count("main", "labelling_item")

    records = site.sql("judge", RECORDS)
    assert len({record[1] for record in records}) == len(records) == validations, "not one record each"
    votes, lead = _votes(site), site.visitor("lead")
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
    return {
        "labels": len(labels),
        "calls": calls,
        "records": len(records),
        "code calls": site.count("judge", CODE_CALLS),
    }


def pilot_opened_once(site, items, annotators):
    ((pilot_id, queue_id),) = site.sql("judge", "SELECT id, queue_id FROM validation_round WHERE kind = 'pilot'")
    acts = [act for (act,) in site.sql("judge", f"SELECT act FROM validation_event WHERE round_id = {pilot_id}")]
    assert sorted(acts) == ["finished", "opened", "registered"], f"the pilot's events: {acts}"
    assert site.count("judge", "validation_opening") == 1
    assert site.count("judge", "validation_openeditem") == items
    assert _answered(site, queue_id) == items * annotators, "the pilot ended without everyone's labels"


def periods_counted_once(site, pushed):
    """`pushed` has the id that the server gave for each period's name."""
    assert pushed and dict(site.sql("judge", "SELECT name, id FROM validation_period")) == pushed
    assert site.count("judge", "validation_scoring") == len(pushed), "not one scoring each"
    assert site.count("main", f"labelling_dataset WHERE size = {PERIOD_ITEMS}") == len(pushed), "not one file each"
    periods, votes = site.sql("judge", PERIODS), _votes(site)
    assert sorted(period[0] for period in periods) == sorted(pushed), "not one spot check and one point each"
    for name, state, scored, labelled, round_id, queue_id, run_id, stored in periods:
        assert (state, scored, labelled) == ("closed", PERIOD_ITEMS, PERIOD_LABELS), (name, state, scored, labelled)
        assert _answered(site, queue_id) >= PERIOD_LABELS
        point = json.loads(stored) if isinstance(stored, str) else stored
        for kind, figure in _figures(site, round_id, run_id, PERIOD_LABELS, votes).items():
            assert math.isclose(point[kind]["estimate"], figure, abs_tol=1e-9), (name, kind, point[kind], figure)


def stored_labels(site):
    """By annotator and item number, whether the label is right."""
    rows = [(name, json.loads(row), value) for name, row, value in site.sql("main", LABELS)]
    labels = {(name, int(row["id"].rpartition("-")[2])): value == row["truth"] for name, row, value in rows}
    assert len(labels) == site.count("main", "labelling_label"), "a label is stored twice"
    assert len(labels) == site.sql("main", "SELECT SUM(answered) FROM labelling_annotator")[0][0]
    return labels


def _answered(site, queue_id):
    return site.sql("main", f"SELECT SUM(answered) FROM labelling_annotator WHERE queue_id = '{queue_id}'")[0][0]


def _votes(site):
    votes = defaultdict(Counter)
    for _, row, value in site.sql("main", LABELS):
        votes[json.loads(row)["id"]][value] += 1
    return votes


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
