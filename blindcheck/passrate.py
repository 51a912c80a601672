"""A scored dataset's pass rate, raw and corrected for the judge's errors. Pure: pages and `score` share it.

`Marker` and `summary` are about one question, so of a record of several they take one of `records.whole.parts`.
The rate is a share of all the items: one to which the question does not apply is not a pass.
"""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from blindcheck.breakdown import Breakdown, Counts
from blindcheck.combine import FAILED, UNRESOLVED, Judgement
from blindcheck.questions import NOT_APPLICABLE
from blindcheck.records import whole, words
from blindcheck.records.figures import own_judge
from blindcheck.records.formats import current
from blindcheck.records.rows import Flags, Rows
from blindcheck.stats import correction, segment_correction
from blindcheck.stats.clusters import clustered
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import Figure, undefined
from blindcheck.stats.rates import counted_rate
from blindcheck.stats.segment_correction import SegmentRate

LOW_CONFIDENCE = 0.8
MOST_LISTED = 1000
MOST_SEGMENTS = 50
LEAST_IN_SEGMENT = 10
MODEL_COLUMNS = ("source_model", "model", "model_name", "generator")

METHODS = {
    "labels": "Corrected with the labels on this very data.",
    "transfer": "Corrected with the record's error rates. This assumes that the judge errs on these "
    "items as it did on the validated ones. A blind spot check needs no such assumption.",
    "spot check": "Corrected with a blind spot check on this very data.",
}
ASSUMES = {"transfer": "if the judge errs here as it did on the validated items"}  # It follows the rate itself.
LABELS_ALONE = (
    "From the labels on this very data. The record names no item, so they cannot be set beside this run's verdicts. "
    "Scoring on the record's server can do that, and may give a narrower interval."
)
PROVISIONAL = "this question has too few labels in the record; label a spot check instead"

Scored = Counts | tuple[int, int]  # The items that the judge counted, and all items: by cluster, or in all.
Corrected = tuple[Figure, dict[str, SegmentRate]]  # The whole, and the segments that are listed.


@dataclass
class Tally:
    """Counts that can be added to a chunk at a time."""

    n: int = 0
    positive: int = 0
    unresolved: int = 0
    failed: int = 0
    low_confidence: int = 0
    self_judged: int = 0
    not_applicable: int = 0
    labelled_positive: list[str] = field(default_factory=list)  # Ids of the positives that the record also has.
    doubtful: list[str] = field(default_factory=list)  # Ids of the first items that people should look at.


class Marker:
    """What scoring says of each item beyond its judgement."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self.positive = set(record["positive"])
        self.models = {_model(name) for name in (record["config"]["model"], *record["served_models"])}
        items = record["rows"]["items"] if "rows" in record else {}
        labels = zip(items["id"], items["gold"], strict=True) if "id" in items else ()
        self.labelled = {item_id for item_id, gold in labels if gold}

    def marks(self, judgement: Judgement, source_model: str) -> dict[str, bool]:
        unsure = judgement.confidence is not None and judgement.confidence < LOW_CONFIDENCE
        return {
            "positive": judgement.value in self.positive,
            "doubtful": judgement.value is None or unsure,
            "self_judged": not self.models.isdisjoint(map(_model, re.split(r"[,;|\s\"\[\]]+", source_model))),
        }

    def count(self, tally: Tally, item_id: str, judgement: Judgement, source_model: str) -> dict[str, bool]:
        marks = self.marks(judgement, source_model)
        tally.n += 1
        tally.positive += marks["positive"]
        tally.unresolved += judgement.outcome == UNRESOLVED
        tally.failed += judgement.outcome == FAILED
        tally.low_confidence += marks["doubtful"] and judgement.value is not None
        tally.self_judged += marks["self_judged"]
        tally.not_applicable += judgement.value == NOT_APPLICABLE
        if marks["positive"] and item_id in self.labelled:
            tally.labelled_positive.append(item_id)
        if marks["doubtful"] and len(tally.doubtful) < MOST_LISTED:
            tally.doubtful.append(item_id)
        return marks


def is_of_uploaded_verdicts(record: Mapping[str, Any]) -> bool:
    """Whether a server was given the verdicts. With `validate --judge`, the user names the judge that gave them."""
    imported = all(part["history"]["labels_imported"] for part in whole.parts(record).values())
    by_a_server = record.get("issuer") == "server" or not imported
    return bool(by_a_server and own_judge(record)["imported"])


def model_column(columns: Collection[str]) -> str:
    """The column that likely names the model that wrote each item, or an empty string."""
    by_name = {column.rpartition(".")[2].strip().casefold(): column for column in columns}
    return next((by_name[name] for name in MODEL_COLUMNS if name in by_name), "")


def is_validated_data(record: Mapping[str, Any], content_hash: str) -> bool:
    """Whether the record's items are a fair sample of the data with this hash.

    A sample that was also drawn from another file is not, and nor is one that passed over some of this file's items.
    """
    return all(
        [file["content_hash"] for file in part["sample"]["files"]] == [content_hash]
        and not part["sample"]["passed_over"]
        for part in whole.parts(record).values()
    )


def names_items(record: Mapping[str, Any]) -> bool:
    return all("id" in part["rows"]["items"] for part in whole.parts(record).values())


def mismatch(record: Mapping[str, Any], items: Iterable[tuple[str, Sequence[int]]]) -> str:
    """What shows that the record's items are not among these, or "". Each is an id and its candidates' lengths.

    Of a record that names no item, only the size can be compared.
    """
    parts = whole.parts(record).values()
    wanted: dict[str, tuple[int | None, ...] | None] = {}
    for stored in (part["rows"]["items"] for part in parts):
        ids = stored.get("id", [])
        wanted |= dict.fromkeys(ids) | dict(zip(ids, zip(*stored.get("lengths", ()), strict=True), strict=False))
    found, count = {}, 0
    for item_id, lengths in items:
        count += 1
        if item_id in wanted:
            found[item_id] = tuple(lengths)
    if missing := [item_id for item_id in wanted if item_id not in found]:
        return f"it lacks {len(missing):,} of the record's items, such as {missing[0]!r}"
    if sizes := {part["sample"]["dataset_size"] for part in parts} - {None, count}:
        return f"it has {count:,} items, and the validated data had {min(sizes):,}"
    if changed := [item_id for item_id, was in wanted.items() if was and None not in was and found[item_id] != was]:
        return f"{len(changed):,} of the record's items have other text, such as {changed[0]!r}"
    return ""


def summary(
    record: Mapping[str, Any], tally: Tally, *, validated_data: bool, breakdown: Breakdown | None = None
) -> dict[str, Any]:
    """Holds no item's id or verdict. `validated_data` says that the record's sample was drawn from these items.

    Without a `breakdown`, the scored items are taken as independent, and as one segment.
    """
    # Scored items include those to which the question does not apply, so here the record's do too.
    rows = Rows({**record, "classes": list(dict.fromkeys([*record["classes"], NOT_APPLICABLE]))})
    by_segments = not record.get("provisional") and rows.n == record["n"]  # The others need not name their segment.
    scored: Scored = (tally.positive, tally.n)
    clusters, column, segments = None, None, None
    if breakdown:
        scored = positives, _ = breakdown.whole()
        clusters = {"by": breakdown.cluster_by, "n": len(positives)} if len(positives) < tally.n else None
        if column := breakdown.segment_by if by_segments else None:
            segments = _Segments(values := rows.segment(column), breakdown.segments(values))
    by_segment: dict[str, SegmentRate] = {}
    if record.get("provisional"):
        corrected = undefined(PROVISIONAL, tally.n)
    elif validated_data:
        corrected, by_segment = _with_labels(rows, tally, scored, segments)
    else:
        corrected, by_segment = _with_error_rates(rows, scored, segments)

    pooled = not (validated_data or column or record.get("provisional"))
    method = "labels" if validated_data else "transfer"
    counted = ("n", "unresolved", "failed", "low_confidence", "self_judged", "not_applicable")
    counts = {name: getattr(tally, name) for name in counted}
    return counts | {
        "positive": record["positive"],
        "raw": asdict(counted_rate(*scored)),
        "corrected": asdict(corrected),
        "method": method,
        "assumes": ASSUMES.get(method, ""),
        "note": LABELS_ALONE if validated_data and "id" not in rows.stored["items"] else METHODS[method],
        "record": record.get("hash"),
        "tuned": record["tuned"],
        "clusters": clusters,
        "segment_by": column,
        "segments": [{"name": name, **asdict(rate)} for name, rate in by_segment.items()],
        "warning": _pooling_warning(record, by_segments) if pooled else "",
    }


class _Segments(NamedTuple):
    of_rows: np.ndarray  # The segment of each of the record's items.
    scored: Mapping[str, Counts]


def largest(segments: Mapping[str, Counts]) -> list[str]:
    """The segments to list, largest first. A very small one's rate would give its items' verdicts away."""
    sizes = Counter({name: sum(n) for name, (_, n) in segments.items()})
    return [name for name, size in sizes.most_common(MOST_SEGMENTS) if size >= LEAST_IN_SEGMENT]


def _with_labels(rows: Rows, tally: Tally, scored: Scored, segments: _Segments | None) -> Corrected:
    # This run's calls, not the record's: labelled and other items must have met the judge in the same state.
    # Rows without ids match none of them. Calls that never vary get no reliance, which leaves the labels alone.
    called = set(tally.labelled_positive)
    calls = np.array([item_id in called for item_id in rows.column("id")])
    by_segment = {}
    if segments:
        for name in largest(segments.scored):
            among, counts = segments.of_rows == name, segments.scored[name]
            if among.sum() >= LEAST_IN_SEGMENT:
                corrected = _powered(rows.positive[among], calls[among], rows.design_of(among), counts)
                by_segment[name] = SegmentRate(counted_rate(*counts), corrected, own_rates=True)
    return _powered(rows.positive, calls, rows.design, scored), by_segment


def _with_error_rates(rows: Rows, scored: Scored, segments: _Segments | None) -> Corrected:
    gold, calls = rows.positive, rows.own_judge.positive
    if not segments:
        x, n = scored
        return correction.rogan_gladen(gold, calls, x, n, rows.design).corrected, {}
    found = segment_correction.by_segment(gold, calls, segments.of_rows, segments.scored, rows.design)
    return found.corrected, {name: found.segments[name] for name in largest(segments.scored)}


def _pooling_warning(record: Mapping[str, Any], by_segments: bool) -> str:
    if not (failing := words.standing_out(current(record))):
        return ""
    why, cure = "these items do not say which they are", "Add that column, or label a spot check."
    if not by_segments:
        why, cure = "the question does not apply to every item", "Label a spot check."
    return (
        f"The judge errs far more where {words.segment(failing[0]['column'], failing[0]['name'])}, but {why}, so all "
        f"were corrected alike. If their mix differs from the record's, the corrected rate is wrong. {cure}"
    )


def spot_check(
    tally: Tally,
    gold: Sequence[bool],
    calls: Sequence[bool],
    *,
    breakdown: Breakdown | None = None,
    clusters: Sequence[Hashable] | None = None,
) -> dict[str, Any]:
    """`breakdown` is of all the scored items, and `clusters` has its `cluster_of` for each labelled one."""
    scored = breakdown.whole() if breakdown else (tally.positive, tally.n)
    design = clustered(None, clusters) if clusters else None
    corrected = _powered(np.array(gold, bool), np.array(calls, bool), design, scored)
    return {"n": len(gold), "corrected": asdict(corrected), "method": "spot check", "note": METHODS["spot check"]}


def spot_checked_segment(
    scored: Counts, gold: Sequence[bool], calls: Sequence[bool], clusters: Sequence[Hashable]
) -> dict[str, Any]:
    """One segment's `raw` rate, and its rate as `corrected` by those of a spot check's labels that fell in it."""
    corrected = undefined(f"it has fewer than {LEAST_IN_SEGMENT} labels", len(gold))
    if len(gold) >= LEAST_IN_SEGMENT:
        corrected = _powered(np.array(gold, bool), np.array(calls, bool), clustered(None, clusters), scored)
    return {"raw": asdict(counted_rate(*scored)), "corrected": asdict(corrected)}


def headline(rate: Mapping[str, Any], spot: Mapping[str, Any] | None) -> dict[str, Any]:
    """The rate to quote, from a `summary` and its `spot_check`. Labels on the data itself always come first."""
    method = "spot check" if spot else rate["method"]
    return {"corrected": (spot or rate)["corrected"], "method": method, "assumes": ASSUMES.get(method, "")}


def _powered(gold: Flags, calls: Flags, design: Design | None, scored: Scored) -> Figure:
    """PPI++, where `scored` counts all the items, the labelled ones among them."""
    positive, n = (int(np.sum(counts)) for counts in scored)
    others = _calls(positive - int(calls.sum()), n - len(calls))
    return correction.prediction_powered(gold, calls, others, design, by_cluster=scored).corrected


def _calls(positive: int, n: int) -> np.ndarray:
    return np.arange(n) < positive


def _model(name: str) -> str:
    """`openai/GPT-4o-2024-08-06` and `gpt-4o` are one model."""
    return re.sub(r"[-@:](\d{4}-?\d\d-?\d\d|latest)$", "", name.strip().casefold().rpartition("/")[2])
