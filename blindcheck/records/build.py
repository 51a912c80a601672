"""From evidence to a signed record."""

from collections import Counter
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from blindcheck.errors import BadInput, Refused
from blindcheck.records import figures, signing
from blindcheck.records.evidence import Criteria, Evidence, Judge, Method
from blindcheck.records.rows import Rows, store
from blindcheck.stats.criteria import look_level
from blindcheck.stats.intervals import Draws
from blindcheck.stats.sampling import MIN_PER_CLASS

FORMAT = 1
METHOD_VERSION = 1


def build(evidence: Evidence, judge: str | None = None, method: Method | None = None) -> dict[str, Any]:
    """The record of the judge with that name, or of the first. Raises Refused if a class has too few labels."""
    if short := shortfall(evidence):
        raise Refused(short["message"])
    return signing.sealed(_body(evidence, judge, method or Method()))


def provisional(evidence: Evidence, judge: str | None = None, method: Method | None = None) -> dict[str, Any]:
    """The figures of too few labels, shaped like a record, but with no decision, hash or signature."""
    return _body(replace(evidence, criteria=Criteria()), judge, method or Method()) | {
        "provisional": shortfall(evidence)
    }


def among_people(evidence: Evidence, method: Method | None = None) -> dict[str, Any]:
    """How well the people agree, from their labels alone. It needs no judge, and is no record."""
    figures = provisional(replace(evidence, judges=[Judge(name="", judgements={})]), method=method)
    pairs = [pair for pair in figures["raters"]["pairs"] if pair["kind"] == "human-human"]
    kept = ("title", "classes", "positive", "ordinal", "conf", "n", "n_pos", "n_neg", "n_dropped", "provisional")
    return {key: figures[key] for key in kept} | {"raters": figures["raters"] | {"pairs": pairs, "with_judges": None}}


def _body(evidence: Evidence, judge: str | None, method: Method) -> dict[str, Any]:
    if not isinstance(evidence.group_by, str | None):
        items = [
            item._replace(group=item.groups[0] if item.groups else item.group, groups=()) for item in evidence.items
        ]
        evidence = replace(evidence, items=items, group_by=next(iter(evidence.group_by), None))
    chosen = {each.name: each for each in evidence.judges}[judge] if judge else evidence.judges[0]
    conf = _level(method.conf, evidence.criteria, evidence.history.look)

    about = {
        "format": FORMAT,
        "title": evidence.title,
        "validated_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "judge": chosen.name,
        "config_hash": chosen.config_hash,
        "config": chosen.config and dict(chosen.config),
        "served_models": sorted(chosen.served_models),
        "tuned": chosen.tuned,
        "classes": list(evidence.classes),
        "positive": list(evidence.positive),
        "ordinal": evidence.ordinal,
        "group_by": evidence.group_by,
        "conf": conf,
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

    measured = figures.measure(about | source, rows, Draws(method.draws, method.seed, conf))
    decided = _decided(about | source | measured, evidence.criteria)
    return about | measured | {"criteria": decided} | source


def _decided(record: dict[str, Any], criteria: Criteria) -> dict[str, Any] | None:
    if not criteria.bounds():
        return None
    bounds = asdict(criteria)
    registered = bounds.pop("registered")
    return {"bounds": bounds, "registered": registered, **figures.decide(record, criteria)}


def shortfall(evidence: Evidence) -> dict[str, Any] | None:
    """How many labels of each side are missing for a record, or None if there are enough."""
    least = max(evidence.sample.min_per_class, MIN_PER_CLASS)
    gold = Counter(item.gold for item in evidence.items)
    negative = [name for name in evidence.classes if name not in evidence.positive]
    counts = [sum(gold[name] for name in names) for names in (evidence.positive, negative)]
    short = [
        f"{least - count} more {kind}{'s' * (least - count > 1)} ({', '.join(names) or 'any other label'})"
        for kind, names, count in zip(("positive", "negative"), (evidence.positive, negative), counts, strict=True)
        if count < least
    ]
    if not short:
        return None
    message = (
        f"Too few labels for a record: it needs {least} gold positives and {least} gold negatives, and has "
        f"{counts[0]} and {counts[1]}. Keep labelling until you have {' and '.join(short)}."
    )
    missing_pos, missing_neg = (max(least - count, 0) for count in counts)
    return {"min_per_class": least, "missing_pos": missing_pos, "missing_neg": missing_neg, "message": message}


def _level(conf: float, criteria: Criteria, look: int) -> float:
    """One level holds for the whole record, so that the intervals it shows are the ones that decided."""
    if not criteria.bounds():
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
    labelled = Counter(item.stratum for item in evidence.items if item.gold is not None)
    dropped = Counter(item.dropped or "no human label" for item in evidence.items if item.gold is None)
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
