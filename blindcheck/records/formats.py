"""Every format of record that was ever issued: how each is checked, and how it looks in today's shape."""

import math
from collections.abc import Callable, Mapping
from typing import Any, cast

from blindcheck.records import figures, model, raters
from blindcheck.records.rows import Rows
from blindcheck.stats.criteria import Criteria
from blindcheck.stats.intervals import Draws

# Random streams differ between NumPy versions, so what rests on them is held by the signature alone.
DRAWN = {"lower", "upper", "sens_halfwidth", "kappa_se", "reading"}
ADVICE = {"reason", "items_needed"}  # A later version may word or estimate these better.
FEW_DRAWS = Draws(count=2)


def current(record: Mapping[str, Any]) -> model.Record:
    """A record of any format in today's shape, for reading. It needs no rows.

    Parts that its format lacks are empty, and `format` and `hash` stay as they are. So verify and hand out the
    record itself, never this view of it.
    """
    if record["format"] != 1 or "segment_by" in record:
        return cast(model.Record, record)
    column, ceiling, criteria = record["group_by"], record["ceiling"], record["criteria"]
    segments = {"columns": [{"column": column, "groups": record["groups"]}], "conf": record["conf"]}
    unresolved = record["unresolved"]
    added = {
        "issuer": None,
        "question": None,
        "clusters": None,
        "kappa_all_classes": None,
        "alternative_annotator": None,
        "segment_by": [column] if column else [],
        "segments": segments | {"n_looked_at": 0, "failing": []} if column else None,
        "right": {"positives": record["sensitivity"], "negatives": unresolved["specificity_if_wrong"], "all": None},
        "unresolved": unresolved | {"share": None},
        "ceiling": ceiling and ceiling | {"cut": "all_classes", "all_classes": None, "weighted": None},
        "criteria": criteria and criteria | {"bounds": criteria["bounds"] | {"no_failing_segment": False}},
        "sample": {"passed_over": 0, **record["sample"], "files": []},
    }
    return cast(model.Record, {**record, **added})


def wrong_figures(record: Mapping[str, Any]) -> list[str]:
    """The parts of a record that its rows do not give. Raises ValueError if a part is missing."""
    several = model.has_several(record)
    if missing := next(model.missing_parts(current(record), model.Several if several else model.Record), None):
        raise ValueError(f"The record lacks {missing}.")
    return _wrong_in_several(record) if several else _wrong_in_one(record)


def _wrong_in_several(record: Mapping[str, Any]) -> list[str]:
    questions = record["questions"]
    if not questions:
        raise ValueError("The record has no question.")
    wrong = [f"questions.{name}.{part}" for name, each in questions.items() for part in _wrong_in_one(each)]
    wrong += [part for part in model.SAME_IN_ALL if any(each[part] != record[part] for each in questions.values())]
    if not _same(record["criteria"], figures.decide_whole(questions.values()), "criteria"):
        wrong.append("criteria")
    return wrong


def _wrong_in_one(record: Mapping[str, Any]) -> list[str]:
    recomputed = CHECKERS[record["format"]](record)
    if record["criteria"]:
        recomputed["criteria"] = figures.decide(current(record), Criteria(**record["criteria"]["bounds"]))
    return [name for name, value in recomputed.items() if name in record and not _same(record[name], value, name)]


def _format_1(record: Mapping[str, Any]) -> dict[str, Any]:
    """Its ceiling is over all classes, whatever the headline's cut."""
    if "segment_by" in record:
        raise ValueError("Format 1 has no such part.")
    rows = Rows(record)
    ceiling = raters.all_class_ceiling(rows, rows.own_judge, FEW_DRAWS)
    return figures.first_figures(record, rows, FEW_DRAWS) | {"ceiling": figures.plain(ceiling)}


def _format_2(record: Mapping[str, Any]) -> dict[str, Any]:
    return figures.measure(record, Rows(record), FEW_DRAWS)


CHECKERS: dict[int, Callable[[Mapping[str, Any]], dict[str, Any]]] = {1: _format_1, 2: _format_2}


def _same(written: Any, recomputed: Any, key: str) -> bool:
    """A part that only one of them has was added to the format between the two versions, and is passed over."""
    if key in DRAWN or key in ADVICE:
        return True
    if isinstance(recomputed, dict):
        return isinstance(written, dict) and all(_same(written[k], v, k) for k, v in recomputed.items() if k in written)
    if isinstance(recomputed, list):
        alike = isinstance(written, list) and len(written) == len(recomputed)
        return alike and all(_same(a, b, key) for a, b in zip(written, recomputed, strict=True))
    if isinstance(recomputed, float) and isinstance(written, int | float):
        return math.isclose(written, recomputed, abs_tol=1e-9)
    return bool(written == recomputed)
