"""Every figure of a record, computed from its rows alone. Building and verifying both come through here."""

from collections.abc import Collection, Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from blindcheck.records import raters, segments
from blindcheck.records.rows import Calls, Flags, Rows
from blindcheck.stats import binary, clusters, criteria, length, paired, sequential
from blindcheck.stats.calibration import calibration
from blindcheck.stats.classes import per_class
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import Draws, Figure
from blindcheck.stats.raters import pair_kappa, scale_agreement
from blindcheck.stats.rates import mean, rate

DECIMALS = 12  # Few enough that every printed digit matters to the hash.


def measure(record: Mapping[str, Any], rows: Rows, asked: Draws) -> dict[str, Any]:
    """The figures of today's format. What only the builder can know, such as which segments fail, is not among them."""
    judge, design = rows.own_judge, rows.design
    draws = binary.own_draws(rows.positive, judge.positive, asked)
    figures = first_figures(record, rows, asked)
    columns = [
        {"column": column, "groups": _groups(rows, column, draws) if place else figures["groups"]}
        for place, column in enumerate(rows.segment_by)
    ]
    several_classes = len(rows.classes) > 2
    added: dict[str, Any] = {
        "clusters": _clusters(rows),
        "kappa_all_classes": pair_kappa(rows.gold, judge.nominal, design, draws).kappa if several_classes else None,
        "right": {
            "positives": figures["sensitivity"],
            "negatives": figures["unresolved"]["specificity_if_wrong"],
            "all": rate(judge.answered & (judge.positive == rows.positive), None, design, draws),
        },
        "unresolved": figures["unresolved"] | {"share": rate(~judge.answered, None, design, draws)},
        "ceiling": raters.ceiling(rows, judge, draws),
        "alternative_annotator": raters.alternative_annotator(rows, judge),
        "segments": {"columns": columns} if columns else None,
    }
    if rows.not_applicable.any() or judge.not_applicable.any():
        added["not_applicable"] = {
            "n": _count(rows.not_applicable),
            "n_judge_agreed": _count(judge.not_applicable & rows.not_applicable),
            "n_judge_wrongly": _count(judge.not_applicable & rows.kept),
        }
    return figures | plain(added)


def deciding_figures(rows: Rows, asked: Draws, bounds: criteria.Criteria) -> dict[str, Any]:
    """Only those of `measure` that `decide` needs for these bounds."""
    judge = rows.own_judge
    draws = binary.own_draws(rows.positive, judge.positive, asked)
    segment_by = rows.segment_by if bounds.no_failing_segment else []
    columns = [{"column": column, "groups": _groups(rows, column, draws)} for column in segment_by]
    others = {
        "swap_inconsistency": None if bounds.max_swap is None else _swap(rows, judge, draws),
        "ceiling": None if bounds.ceiling_margin is None else raters.ceiling(rows, judge, draws),
        "segments": {"columns": columns} if columns else None,
    }
    return plain(_main_figures(rows, judge, slice(None), rows.design, draws) | others)


def first_figures(record: Mapping[str, Any], rows: Rows, asked: Draws) -> dict[str, Any]:
    """The figures that every format has had, with the same arithmetic."""
    names = [judge["name"] for judge in record["judges"]]
    judge, design = rows.own_judge, rows.design
    draws = binary.own_draws(rows.positive, judge.positive, asked)
    headline = binary.headline(rows.positive, judge.positive, design, draws)
    classes = per_class(rows.gold, judge.value, len(rows.classes), design, draws)
    confidence = np.where(judge.answered, rows.column("confidence", judge.columns, float), np.nan)
    calibrated = not np.isnan(confidence).all()
    sections = {
        "n": rows.n,
        "n_pos": headline.n_pos,
        "n_neg": headline.n_neg,
        "n_unresolved": _count(~judge.answered),
        "n_dropped": rows.total - rows.n - _count(rows.not_applicable),
        "kappa": vars(headline.kappa) | {"bootstrap": headline.kappa_bootstrap},
        "sensitivity": headline.sensitivity,
        "specificity": headline.specificity,
        "sens_halfwidth": headline.sens_halfwidth,
        "swap_inconsistency": _swap(rows, judge, draws),
        "agreement": vars(binary.agreement(rows.positive, judge.positive, design, draws))
        | {
            "confusion": {"counts": classes.counts, "shares": classes.shares},
            "accuracy": classes.accuracy,
            "classes": [{"name": name, **vars(each)} for name, each in zip(rows.classes, classes.classes, strict=True)],
        },
        "unresolved": _unresolved(rows, judge, draws),
        "position": _position(rows, judge, draws),
        "raters": raters.agreement(rows, names, draws),
        "scale": scale_agreement(rows.gold, judge.value, len(rows.classes), design, draws) if rows.ordinal else None,
        "calibration": calibration(confidence, judge.value == rows.gold, design, draws) if calibrated else None,
        "length_bias": _length_bias(rows, judge, draws),
        "comparison": [_beside(rows, judge, each, name, asked) for name, each in zip(names, rows.judges, strict=True)],
        "groups": _groups(rows, record["group_by"], draws) if record["group_by"] else None,
    }
    return plain(sections)


def own_judge(record: Mapping[str, Any]) -> Mapping[str, Any]:
    return next(judge for judge in record["judges"] if judge["name"] == record["judge"])


def swap_checked(record: Mapping[str, Any]) -> bool:
    """Whether the swap figure rests on a check that was run. An assumed one needs a judge file to show that."""
    return bool(record["swap_inconsistency"] and (record["config"] or not own_judge(record)["swap_assumed"]))


def decide(record: Mapping[str, Any], bounds: criteria.Criteria) -> dict[str, Any]:
    """The decision on a record's figures, as they are written in it."""

    def figure(written: Mapping[str, Any] | None) -> Figure | None:
        return Figure(written["estimate"], written["lower"], written["upper"], written["n"]) if written else None

    failing = record.get("segments") and {(each["column"], each["name"]) for each in record["segments"]["failing"]}
    decision = criteria.decide(
        bounds,
        n=record["n"],
        kappa=figure(record["kappa"]),
        sensitivity=figure(record["sensitivity"]),
        specificity=figure(record["specificity"]),
        swap=figure(record["swap_inconsistency"]) if swap_checked(record) else None,
        ceiling=figure(record["ceiling"] and record["ceiling"]["difference"]),
        failing_segments=None if failing is None else len(failing),
    )
    return plain(decision)


def decide_whole(questions: Collection[Mapping[str, Any]]) -> dict[str, Any] | None:
    """The decision on several questions. One that is provisional or has no criteria is not met, nor clearly unmet."""
    decided = [each["criteria"] for each in questions if each["criteria"]]
    if not decided:
        return None
    result = sequential.whole(each["criteria"] and each["criteria"]["result"] for each in questions)
    return {"result": result, "registered": all(each["registered"] for each in decided)}


def plain(value: Any) -> Any:
    """As JSON holds it."""
    if isinstance(value, float):
        return round(float(value), DECIMALS) + 0.0
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Figure):
        return {key: plain(each) for key, each in vars(value).items() if each is not None or key not in ("x", "reason")}
    if is_dataclass(value):
        return plain(vars(value))
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, list | tuple) else value


def _count(flags: Flags) -> int:
    return int(np.count_nonzero(flags))


def _clusters(rows: Rows) -> dict[str, Any] | None:
    if rows.cluster is None or not rows.n:
        return None
    sizes = np.bincount(rows.cluster)
    treated_as = "draws" if clusters.are_draws(rows.cluster) else "items" if len(sizes) == rows.n else "segments"
    return {"n": len(sizes), "largest": sizes.max(), "treated_as": treated_as}


def _main_figures(
    rows: Rows, judge: Calls, among: Flags | slice, design: Design | None, draws: Draws
) -> dict[str, Any]:
    table = binary.Posterior(rows.positive[among], judge.positive[among], design, draws)
    return {
        "n": table.n,
        "kappa": table.kappa(),
        "sensitivity": table.sensitivity(),
        "specificity": table.specificity(),
    }


def _swap(rows: Rows, judge: Calls, draws: Draws) -> Figure | None:
    return rate(judge.flipped, judge.checked, rows.design, draws) if judge.checked.any() else None


def _unresolved(rows: Rows, judge: Calls, draws: Draws) -> dict[str, Any]:
    return {
        "n_failed": _count(rows.column("outcome", judge.columns) == "failed"),
        "n_pos": _count(~judge.answered & rows.positive),
        "n_neg": _count(~judge.answered & ~rows.positive),
        "specificity_if_wrong": rate(judge.answered & ~judge.positive, ~rows.positive, rows.design, draws),
        "answered_only": _main_figures(rows, judge, judge.answered, rows.design_of(judge.answered), draws),
    }


def _position(rows: Rows, judge: Calls, draws: Draws) -> dict[str, Any]:
    favours = rows.column("favours", judge.columns)
    first, last = favours == "first", favours == "last"
    pairs, splits = (np.nan_to_num(rows.column(name, judge.columns, float)) for name in ("draw_pairs", "draw_splits"))
    redrawn = pairs > 0
    return {
        "n_first": _count(first),
        "n_last": _count(last),
        "favours_first": rate(first, first | last, rows.design, draws) if (first | last).any() else None,
        "draws_differ": (
            mean(splits[redrawn] / pairs[redrawn], rows.design_of(redrawn), draws, most=1) if redrawn.any() else None
        ),
    }


def _length_bias(rows: Rows, judge: Calls, draws: Draws) -> dict[str, Any] | None:
    if "lengths" not in rows.stored["items"]:
        return None
    lengths = np.array(rows.stored["items"]["lengths"], float).T[rows.kept]
    known = ~np.isnan(lengths).any(axis=1)
    lengths, design = lengths[known], rows.design_of(known)
    if lengths.shape[1] > 1:
        bias = length.choice_length_bias(lengths, rows.gold[known], judge.value[known], design, draws)
        return {"kind": "choice", **vars(bias)}
    bias = length.grade_length_bias(lengths[:, 0], rows.positive[known], judge.positive[known], design, draws)
    return {"kind": "grade", **vars(bias)}


def _beside(rows: Rows, judge: Calls, other: Calls, name: str, asked: Draws) -> dict[str, Any]:
    """`against` holds this judge's kappa minus that of the record's own, on the same items."""
    draws, against = binary.own_draws(rows.positive, other.positive, asked), None
    if other is not judge:
        against = paired.compare_judges(rows.positive, judge.positive, other.positive, rows.design, draws)
    return {
        "name": name,
        **_main_figures(rows, other, slice(None), rows.design, draws),
        "n_unresolved": _count(~other.answered),
        "swap_inconsistency": _swap(rows, other, draws),
        "against": against and {key: vars(against)[key] for key in ("difference", "fixed", "broken", "reading")},
    }


def _groups(rows: Rows, column: str, draws: Draws) -> list[dict[str, Any]]:
    return [
        {"name": name, **_main_figures(rows, rows.own_judge, inside, design, draws)}
        for name, inside, design in segments.groups(rows, column)
    ]
