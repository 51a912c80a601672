"""From evidence to a signed record, or to provisional figures where there are too few labels for one."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import UTC, datetime
from itertools import compress
from typing import Any, cast

import numpy as np

from blindcheck.errors import BadInput, Refused
from blindcheck.records import figures, segments, signing
from blindcheck.records.evidence import CONTEXT, Criteria, Evidence, Judge, Method, item_column
from blindcheck.records.model import FORMAT, SAME_IN_ALL, Record, Result, Shared
from blindcheck.records.rows import Rows, store
from blindcheck.records.unnamed import without_names
from blindcheck.stats import clusters, sequential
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


def build_several(evidence: Mapping[str, Evidence], judge: str | None = None, method: Method | None = None) -> Any:
    """One record for all the questions, by name. With one question, it is that of `build`.

    A question with too few labels is provisional in it. Raises Refused if every question has too few.
    """
    if len(evidence) == 1:
        return build(next(iter(evidence.values())), judge, method)
    short = {name: found for name, each in evidence.items() if (found := shortfall(each))}
    if len(short) == len(evidence):
        raise Refused(" ".join(f"Question {name}: {found['message']}" for name, found in short.items()))
    judge = judge or next(iter(evidence.values())).judges[0].name
    questions = {name: _body(each, judge, method or Method()) for name, each in evidence.items()}
    for name, found in short.items():
        questions[name] |= {"criteria": None, "provisional": found}
    first = next(iter(questions.values()))
    for part in SAME_IN_ALL:
        if any(each[part] != first[part] for each in questions.values()):
            raise BadInput(f"The questions of one record must have the same {part}.")
    shared = {part: first[part] for part in Shared.__annotations__} | {
        "served_models": sorted({model for each in questions.values() for model in each["served_models"]}),
        "tuned": any(each["tuned"] for each in questions.values()),
    }
    return signing.sealed(shared | {"criteria": figures.decide_whole(questions.values()), "questions": questions})


def check(evidence: Evidence, judge: str | None = None, method: Method | None = None) -> Result | None:
    """The result that `build` would give, without the figures that do not decide it. None if there are no criteria."""
    if short := shortfall(evidence):
        raise Refused(short["message"])
    if not evidence.criteria.any_set:
        return None
    evidence, draws = arranged(evidence), _draws(evidence, method or Method())
    source = _source(evidence, judge)
    rows = Rows(source)
    measured = figures.deciding_figures(rows, draws, evidence.criteria)
    _add_failing_segments(measured, rows, evidence.criteria, draws)
    return cast(Result, figures.decide(source | measured, evidence.criteria)["result"])


def arranged(evidence: Evidence) -> Evidence:
    """With its items as its record has them, row for row. They keep their ids, which the record may not say."""
    if evidence.is_arranged:
        return evidence
    evidence = replace(_few_clusters_as_segments(evidence), is_arranged=True)
    return evidence if evidence.names_items else without_names(evidence, Rows(_source(evidence, None)))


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
    evidence, draws = arranged(evidence), _draws(evidence, method)
    source = _source(evidence, judge)
    rows = Rows(source)
    source["sample"]["effective_n"] = rows.n
    if rows.design is not None and not rows.design.equal:
        weights = np.full(rows.total, None)
        weights[rows.kept] = rows.design.weights.round(figures.DECIMALS)
        source["rows"]["items"]["weight"] = weights.tolist()
        source["sample"] |= {"weighted": True, "effective_n": figures.plain(rows.design.effective_n)}

    measured = figures.measure(source, rows, draws)
    if measured["clusters"]:
        measured["clusters"] = {"by": evidence.cluster_by} | measured["clusters"]
    _add_failing_segments(measured, rows, evidence.criteria, draws)
    made = {
        "format": FORMAT,
        "validated_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "conf": draws.conf,
        "method": {"version": METHOD_VERSION, "draws": draws.count, "seed": draws.seed},
    }
    decided = _decided(source | measured, evidence.criteria)
    # The long parts come last, for someone who reads the file.
    long_parts = {part: source.pop(part) for part in ("judges", "sample", "history", "rows")}
    return made | source | measured | {"criteria": decided} | long_parts


def _source(evidence: Evidence, judge: str | None) -> dict[str, Any]:
    """The parts of a record that are given, not measured."""
    chosen = {each.name: each for each in evidence.judges}[judge] if judge else evidence.judges[0]
    segment_by, stored = list(evidence.group_by or ()), store(evidence)
    return {
        "issuer": evidence.issuer,
        "title": evidence.title,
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
        "judges": [_described(each) for each in evidence.judges],
        "sample": _sample(evidence, stored),
        "history": figures.plain(evidence.history) | {"unsealed": [u._asdict() for u in evidence.history.unsealed]},
        "rows": stored,
    }


def _add_failing_segments(measured: dict[str, Any], rows: Rows, criteria: Criteria, draws: Draws) -> None:
    if measured["segments"]:
        measured["segments"] |= figures.plain(segments.failing(measured["segments"]["columns"], rows, criteria, draws))


def _few_clusters_as_segments(evidence: Evidence) -> Evidence:
    """With too few clusters to stand for all others, each is reported as a segment."""
    column, columns = evidence.cluster_by, list(evidence.group_by or ())
    if column is None or column in columns:
        return evidence
    measured = map(set(evidence.classes).__contains__, item_column(evidence.items, "gold"))
    keys = list(compress(item_column(evidence.items, "cluster"), measured))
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


def _draws(evidence: Evidence, method: Method) -> Draws:
    """One level holds for the whole record, so that the intervals it shows are the ones that decided."""
    draws, history = Draws(method.draws, method.seed, method.conf), evidence.history
    if not evidence.criteria.any_set:
        return draws
    if method.conf < look_level(1):
        raise BadInput(f"Criteria are decided on intervals of at least {look_level(1):.0%}, not {method.conf:.0%}.")
    if history.check is not None:
        return sequential.draws_at(history.check, draws, history.attempt)
    return replace(draws, conf=max(method.conf, look_level(history.look), sequential.level(1, history.attempt)))


def _described(judge: Judge) -> dict[str, Any]:
    return {
        "name": judge.name,
        "config_hash": judge.config_hash,
        "served_models": sorted(judge.served_models),
        "cost": judge.cost and figures.plain(judge.cost._asdict()),
        "imported": judge.imported,
        "tuned": judge.tuned,
        "swap_assumed": judge.swap_assumed,
    } | ({} if judge.threshold is None else {"threshold": judge.threshold})


def _sample(evidence: Evidence, stored: dict[str, Any]) -> dict[str, Any]:
    sample = asdict(evidence.sample)
    pool, judged = sample.pop("pool"), sample.pop("judged")
    sample["files"] = [each._asdict() for each in evidence.sample.files]
    gold, strata, reasons = (item_column(evidence.items, name) for name in ("gold", "stratum", "dropped"))
    labelled = Counter(compress(strata, gold))
    dropped = Counter(why or "no human label" for why, label in zip(reasons, gold, strict=True) if label is None)
    return sample | {
        "min_per_class": max(evidence.sample.min_per_class, MIN_PER_CLASS),
        "strata": [
            {"name": name, "pool": pool.get(name), "n": labelled[name]} | ({"judged": judged[name]} if judged else {})
            for name in pool or sorted(filter(None, labelled))
        ],
        "weighted": False,
        "n_annotators": len(set(stored["labels"].get("rater", []))),
        "n_labels": len(stored["labels"]["item"]),
        "n_tie_breaks": sum(stored["labels"].get("tie_break", [])),
        "n_drawn": sum(stored["items"].get("drawn", [])),
        "dropped": [{"reason": reason, "n": n} for reason, n in dropped.most_common()],
    }
