"""A scored dataset's pass rate, raw and corrected for the judge's errors. Pure: pages and `score` share it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from blindcheck.combine import FAILED, UNRESOLVED, Judgement
from blindcheck.records.figures import own_judge
from blindcheck.records.rows import Rows
from blindcheck.stats import correction, sampling
from blindcheck.stats.intervals import wilson

LOW_CONFIDENCE = 0.8
MOST_LISTED = 1000
TELLING_ITEMS = 20  # Lengths identify a sample only if this many of its items differ from the commonest length.
MODEL_COLUMNS = ("source_model", "model", "model_name", "generator")

METHODS = {
    "labels": "Corrected with the labels on this very data (prediction-powered inference, PPI++).",
    "transfer": "Corrected with the record's error rates (Rogan–Gladen). This assumes that the judge errs on these "
    "items as it did on the validated ones. A blind spot check needs no such assumption.",
    "spot check": "Corrected with a blind spot check on this very data (prediction-powered inference, PPI++).",
}


@dataclass
class Tally:
    """Counts that can be added to a chunk at a time."""

    n: int = 0
    positive: int = 0
    unresolved: int = 0
    failed: int = 0
    low_confidence: int = 0
    self_judged: int = 0
    labelled_positive: list[str] = field(default_factory=list)  # Ids of the positives that the record also has.
    doubtful: list[str] = field(default_factory=list)  # Ids of the first items that people should look at.


class Marker:
    """What scoring says of each item beyond its judgement."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self.positive = set(record["positive"])
        self.models = {_model(name) for name in (record["config"]["model"], *record["served_models"])}
        items = record["rows"]["items"] if "rows" in record else {"id": [], "gold": []}
        self.labelled = {item_id for item_id, gold in zip(items["id"], items["gold"], strict=True) if gold}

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
        if marks["positive"] and item_id in self.labelled:
            tally.labelled_positive.append(item_id)
        if marks["doubtful"] and len(tally.doubtful) < MOST_LISTED:
            tally.doubtful.append(item_id)
        return marks


def is_of_uploaded_verdicts(record: Mapping[str, Any]) -> bool:
    """Whether a server was given the verdicts. With `validate --judge`, the user names the judge that gave them."""
    by_a_server = record.get("issuer") == "server" or not record["history"]["labels_imported"]
    return bool(by_a_server and own_judge(record)["imported"])


def model_column(columns: Collection[str]) -> str:
    """The column that likely names the model that wrote each item, or an empty string."""
    by_name = {column.rpartition(".")[2].strip().casefold(): column for column in columns}
    return next((by_name[name] for name in MODEL_COLUMNS if name in by_name), "")


@dataclass(frozen=True)
class Likeness:
    """How a file compares with the data that a record's sample was drawn from."""

    mismatch: str  # How it is known to differ, if it is.
    proven: bool


def likeness(record: Mapping[str, Any], items: Iterable[tuple[str, Sequence[int]]]) -> Likeness:
    """`items` are the file's ids in order, each with its candidates' lengths. Ids alone are often row numbers."""
    sample, stored = record["sample"], record["rows"]["items"]
    ids, wanted, count = stored["id"], set(stored["id"]), 0
    found: dict[str, tuple[int, tuple[int, ...]]] = {}
    for count, (item_id, lengths) in enumerate(items, 1):
        if item_id in wanted:
            found[item_id] = (count - 1, tuple(lengths))
    if missing := [item_id for item_id in ids if item_id not in found]:
        return Likeness(f"it lacks {len(missing):,} of the record's items, such as {missing[0]!r}", False)
    if sample["dataset_size"] not in (None, count):
        return Likeness(f"it has {count:,} items, and the validated data had {sample['dataset_size']:,}", False)
    known = zip(ids, zip(*stored.get("lengths", ()), strict=True), strict=False)
    measured = {item_id: lengths for item_id, lengths in known if None not in lengths}
    if changed := [item_id for item_id, lengths in measured.items() if found[item_id][1] != lengths]:
        return Likeness(f"{len(changed):,} of the record's items have other text, such as {changed[0]!r}", False)

    telling = len(measured) - max(Counter(measured.values()).values(), default=0) >= TELLING_ITEMS
    if sample["seed"] is None or sample["dataset_size"] is None or not telling:
        return Likeness("", False)
    # A sample that ran on from one file into another is no fair sample of the two together.
    turns = np.argsort(sampling.random_order(count, sample["seed"]))[[found[item_id][0] for item_id in ids]]
    return Likeness("", bool(sample["stratified_by"] or (np.diff(turns) > 0).all()))


def summary(record: Mapping[str, Any], tally: Tally, *, validated_data: bool) -> dict[str, Any]:
    """Holds no item's id or verdict. `validated_data` says that the record's sample was drawn from these items."""
    rows = Rows(record)
    if validated_data:
        # This run's calls, not the record's: labelled and other items must have met the judge in the same state.
        called = set(tally.labelled_positive)
        calls = np.array([item_id in called for item_id in rows.column("id")])
        others = _calls(tally.positive - len(called), tally.n - rows.n)
        corrected = correction.prediction_powered(rows.positive, calls, others, rows.design).corrected
    else:
        calls = rows.judges[[judge["name"] for judge in record["judges"]].index(record["judge"])].positive
        corrected = correction.rogan_gladen(rows.positive, calls, tally.positive, tally.n, rows.design).corrected
    method = "labels" if validated_data else "transfer"
    counts = {name: getattr(tally, name) for name in ("n", "unresolved", "failed", "low_confidence", "self_judged")}
    return counts | {
        "positive": record["positive"],
        "raw": asdict(wilson(tally.positive, tally.n)),
        "corrected": asdict(corrected),
        "method": method,
        "note": METHODS[method],
        "record": record["hash"],
        "tuned": record["tuned"],
    }


def spot_check(tally: Tally, gold: Sequence[bool], calls: Sequence[bool]) -> dict[str, Any]:
    others = _calls(tally.positive - sum(calls), tally.n - len(calls))
    corrected = correction.prediction_powered(gold, calls, others).corrected
    return {"n": len(gold), "corrected": asdict(corrected), "method": "spot check", "note": METHODS["spot check"]}


def _calls(positive: int, n: int) -> np.ndarray:
    return np.arange(n) < positive


def _model(name: str) -> str:
    """`openai/GPT-4o-2024-08-06` and `gpt-4o` are one model."""
    return re.sub(r"[-@:](\d{4}-?\d\d-?\d\d|latest)$", "", name.strip().casefold().rpartition("/")[2])
