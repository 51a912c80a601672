"""From evidence to a signed record, or to provisional figures where there are too few labels for one."""

from collections import Counter
from dataclasses import asdict, replace
from datetime import UTC, datetime
from itertools import compress
from typing import Any, cast

import numpy as np

from blindcheck.errors import BadInput, Refused
from blindcheck.records import figures, segments, signing
from blindcheck.records.evidence import CONTEXT, Criteria, Evidence, Judge, Method, item_column
from blindcheck.records.model import FORMAT, Record
from blindcheck.records.rows import Rows, store
from blindcheck.stats import clusters
from blindcheck.stats.criteria import look_level
from blindcheck.stats.intervals import Draws
from blindcheck.stats.sampling import MIN_PER_CLASS

METHOD_VERSION = 2
LONGEST_CLUSTER_NAME = 40  # A longer value is likely an item's text, which stays out of a record.


def build(evidence: Evidence, judge: str | None = None, method: Method | None = None) -> Record:
    """The record of the judge with that name, or of the first. Raises Refused if a class has too few labels."""
    if short := shortfall(evidence):
        raise Refused(short["message"])
    return cast(Record, signing.sealed(_body(evidence, judge, method or Method())))


def provisional(evidence: Evidence, judge: str | None = None, method: Method | None = None) -> dict[str, Any]:
    """The figures of too few labels, shaped like a record, but with no decision, hash or signature."""
    short = shortfall(evidence)
    if short and not any(item_column(evidence.items, "gold")):
        raise Refused(short["message"])
    return _body(evidence, judge, method or Method()) | {"criteria": None, "provisional": short}


def among_people(evidence: Evidence, method: Method | None = None) -> dict[str, Any]:
    """How well the people agree, from their labels alone. It needs no judge, and is no record."""
    nobody = Judge(name="", judgements={})
    found = provisional(replace(evidence, judges=[nobody], criteria=Criteria()), method=method)
    pairs = [pair for pair in found["raters"]["pairs"] if pair["kind"] == "human-human"]
    kept = ("title", "classes", "positive", "ordinal", "conf", "n", "n_pos", "n_neg", "n_dropped", "clusters")
    raters = found["raters"] | {"pairs": pairs, "with_judges": None}
    return {key: found[key] for key in kept} | {"raters": raters, "provisional": found["provisional"]}


def shortfall(evidence: Evidence) -> dict[str, Any] | None:
    """How many labels of each side are missing for a record, or None if there are enough."""
    least = max(evidence.sample.min_per_class, MIN_PER_CLASS)
    gold = Counter(item_column(evidence.items, "gold"))
    sides = evidence.positive, [name for name in evidence.classes if name not in evidence.positive]
    counts = [sum(gold[name] for name in names) for names in sides]
    missing = [max(least - count, 0) for count in counts]
    if not any(missing):
        return None
    wanted = [
        f"{more} more {kind}{'s' * (more > 1)} ({', '.join(names) or 'any other label'})"
        for kind, names, more in zip(("positive", "negative"), sides, missing, strict=True)
        if more
    ]
    message = (
        f"Too few labels for a record: it needs {least} gold positives and {least} gold negatives, and has "
        f"{counts[0]} and {counts[1]}. Keep labelling until you have {' and '.join(wanted)}."
    )
    return {"min_per_class": least, "missing_pos": missing[0], "missing_neg": missing[1], "message": message}


def _body(evidence: Evidence, judge: str | None, method: Method) -> dict[str, Any]:
    if isinstance(evidence.group_by, str):
        items = [item._replace(groups=(item.group,), group=None) for item in evidence.items]
        evidence = replace(evidence, items=items, group_by=[evidence.group_by])
    evidence = _few_clusters_as_segments(evidence)
    chosen = {each.name: each for each in evidence.judges}[judge] if judge else evidence.judges[0]
    draws = Draws(method.draws, method.seed, _level(method.conf, evidence.criteria, evidence.history.look))
    segment_by = list(evidence.group_by or ())

    about = {
        "format": FORMAT,
        "issuer": evidence.issuer,
        "title": evidence.title,
        "validated_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "judge": chosen.name,
        "config_hash": chosen.config_hash,
        "config": chosen.config and dict(chosen.config),
        "served_models": sorted(chosen.served_models),
        "tuned": chosen.tuned,
        "question": evidence.question and evidence.question._asdict(),
        "classes": list(evidence.classes),
        "positive": list(evidence.positive),
        "ordinal": evidence.ordinal,
        "group_by": segment_by[0] if segment_by else None,
        "segment_by": segment_by,
        "conf": draws.conf,
        "method": {"version": METHOD_VERSION, "draws": method.draws, "seed": method.seed},
    }
    stored = store(evidence)
    source: dict[str, Any] = {
        "judges": [_described(each) for each in evidence.judges],
        "sample": _sample(evidence, stored),
        "history": figures.plain(evidence.history) | {"unsealed": [u._asdict() for u in evidence.history.unsealed]},
        "rows": stored,
    }
    rows = Rows(about | source)
    if rows.design is not None and not rows.design.equal:
        weights = np.full(rows.total, None)
        weights[rows.kept] = rows.design.weights.round(figures.DECIMALS)
        stored["items"]["weight"] = weights.tolist()
        source["sample"] |= {"weighted": True, "effective_n": figures.plain(rows.design.effective_n)}

    measured = figures.measure(about | source, rows, draws)
    if measured["clusters"]:
        measured["clusters"] = {"by": evidence.cluster_by} | measured["clusters"]
    if measured["segments"]:
        failing = segments.failing(measured["segments"]["columns"], rows, evidence.criteria, draws)
        measured["segments"] |= figures.plain(failing)
    return about | measured | {"criteria": _decided(about | source | measured, evidence.criteria)} | source


def _few_clusters_as_segments(evidence: Evidence) -> Evidence:
    """With too few clusters to stand for all others, each is reported as a segment."""
    column, columns = evidence.cluster_by, list(evidence.group_by or ())
    if column is None or column in columns:
        return evidence
    keys = list(compress(item_column(evidence.items, "cluster"), item_column(evidence.items, "gold")))
    distinct = [key for key in dict.fromkeys(keys) if key is not None]
    if not 1 < len(distinct) + keys.count(None) < min(clusters.LEAST_CLUSTERS, len(keys)):
        return evidence
    unnamed = column == CONTEXT or max(map(len, distinct)) > LONGEST_CLUSTER_NAME
    names: dict[str | None, str] = {
        key: f"{column} {number}" if unnamed else key for number, key in enumerate(distinct, 1)
    }
    blank = (None,) * len(columns)
    items = [item._replace(groups=(*(item.groups or blank), names.get(item.cluster))) for item in evidence.items]
    return replace(evidence, items=items, group_by=[*columns, column])


def _decided(record: dict[str, Any], criteria: Criteria) -> dict[str, Any] | None:
    if not criteria.any_set:
        return None
    bounds = asdict(criteria)
    registered = bounds.pop("registered")
    return {"bounds": bounds, "registered": registered, **figures.decide(record, criteria)}


def _level(conf: float, criteria: Criteria, look: int) -> float:
    """One level holds for the whole record, so that the intervals it shows are the ones that decided."""
    if not criteria.any_set:
        return conf
    if conf < look_level(1):
        raise BadInput(f"Criteria are decided on intervals of at least {look_level(1):.0%}, not {conf:.0%}.")
    return max(conf, look_level(look))


def _described(judge: Judge) -> dict[str, Any]:
    return {
        "name": judge.name,
        "config_hash": judge.config_hash,
        "served_models": sorted(judge.served_models),
        "cost": judge.cost and figures.plain(judge.cost._asdict()),
        "imported": judge.imported,
        "tuned": judge.tuned,
        "swap_assumed": judge.swap_assumed,
    }


def _sample(evidence: Evidence, stored: dict[str, Any]) -> dict[str, Any]:
    sample = asdict(evidence.sample)
    pool = sample.pop("pool")
    sample["files"] = [each._asdict() for each in evidence.sample.files]
    gold, strata, reasons = (item_column(evidence.items, name) for name in ("gold", "stratum", "dropped"))
    labelled = Counter(compress(strata, gold))
    dropped = Counter(why or "no human label" for why, label in zip(reasons, gold, strict=True) if label is None)
    return sample | {
        "min_per_class": max(evidence.sample.min_per_class, MIN_PER_CLASS),
        "strata": [
            {"name": name, "pool": pool.get(name), "n": labelled[name]}
            for name in pool or sorted(filter(None, labelled))
        ],
        "weighted": False,
        "effective_n": labelled.total(),
        "n_annotators": len(set(stored["labels"].get("rater", []))),
        "n_labels": len(stored["labels"]["item"]),
        "n_tie_breaks": sum(stored["labels"].get("tie_break", [])),
        "n_drawn": sum(stored["items"].get("drawn", [])),
        "dropped": [{"reason": reason, "n": n} for reason, n in dropped.most_common()],
    }
