"""Every figure of a record, computed from its rows alone. Building and verifying both come through here."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from blindcheck.records import raters
from blindcheck.records.rows import Calls, Flags, Rows
from blindcheck.stats import binary, criteria, length, paired
from blindcheck.stats.calibration import calibration
from blindcheck.stats.classes import per_class
from blindcheck.stats.intervals import Draws, Figure
from blindcheck.stats.raters import scale_agreement
from blindcheck.stats.rates import mean, rate

MOST_GROUPS = 50
LEAST_IN_GROUP = 10
DECIMALS = 12  # Few enough that every printed digit matters to the hash.


def measure(record: Mapping[str, Any], rows: Rows, asked: Draws) -> dict[str, Any]:
    names = [judge["name"] for judge in record["judges"]]
    judge, design = rows.judges[names.index(record["judge"])], rows.design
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
        "n_dropped": rows.total - rows.n,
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
        "ceiling": raters.ceiling(rows, judge, draws),
        "scale": scale_agreement(rows.gold, judge.value, len(rows.classes), design, draws) if rows.ordinal else None,
        "calibration": calibration(confidence, judge.value == rows.gold, design, draws) if calibrated else None,
        "length_bias": _length_bias(rows, judge, draws),
        "comparison": [_beside(rows, judge, each, name, asked) for name, each in zip(names, rows.judges, strict=True)],
        "groups": _groups(rows, judge, draws) if record["group_by"] else None,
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

    decision = criteria.decide(
        bounds,
        n=record["n"],
        kappa=figure(record["kappa"]),
        sensitivity=figure(record["sensitivity"]),
        specificity=figure(record["specificity"]),
        swap=figure(record["swap_inconsistency"]) if swap_checked(record) else None,
        ceiling=figure(record["ceiling"] and record["ceiling"]["difference"]),
    )
    return plain(decision)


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


def _main_figures(rows: Rows, judge: Calls, draws: Draws, among: Flags | None = None) -> dict[str, Any]:
    if among is None:
        table = binary.Posterior(rows.positive, judge.positive, rows.design, draws)
    else:
        table = binary.Posterior(rows.positive[among], judge.positive[among], rows.design_of(among), draws)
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
        "answered_only": _main_figures(rows, judge, draws, judge.answered),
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
        **_main_figures(rows, other, draws),
        "n_unresolved": _count(~other.answered),
        "swap_inconsistency": _swap(rows, other, draws),
        "against": against and {key: vars(against)[key] for key in ("difference", "fixed", "broken", "reading")},
    }


def _groups(rows: Rows, judge: Calls, draws: Draws) -> list[dict[str, Any]]:
    """The largest groups first. The rest are pooled under the name None, since a small group's figures are verdicts."""
    values = [value or "" for value in rows.column("group")]
    sizes = Counter(values)
    names = sorted((name for name in sizes if sizes[name] >= LEAST_IN_GROUP), key=lambda name: (-sizes[name], name))
    names = names[:MOST_GROUPS]
    places = {name: place for place, name in enumerate(names)}
    codes = np.array([places.get(value, len(names)) for value in values])
    return [
        {"name": name, **_main_figures(rows, judge, draws, codes == place)}
        for place, name in enumerate([*names, None] if len(sizes) > len(names) else names)
    ]
