"""The record, format 2, as types. docs/records.md says what each part means.

The format grows without a new number. A part that is added later is NotRequired here, so older records stay whole,
and a checker passes over parts that it does not know, which the signature still covers. A new number is needed only
when an existing part changes its meaning or its arithmetic.

`Findings` is all that is said about one question, and `Shared` is about the judge. A `Record` of one question has
both at its top level. `Several` has `Shared` there, and both again under each question's name.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Literal, NotRequired, TypedDict, get_args, get_origin, get_type_hints, is_typeddict

FORMAT = 2
SAME_IN_ALL = ("format", "issuer", "judge", "config_hash", "config")  # In every question of a record, and above them.

Result = Literal["met", "not_met", "inconclusive"]
Reading = Literal["better", "as_good", "worse", "unclear"]
# These mirror a result class in `blindcheck.stats`, field for field.
Section = dict[str, Any]


class Figure(TypedDict):
    estimate: float | None
    lower: float | None
    upper: float | None
    n: int
    x: NotRequired[int | None]
    reason: NotRequired[str | None]


class Kappa(Figure):
    bootstrap: Figure


class MainFigures(TypedDict):
    n: int
    kappa: Figure
    sensitivity: Figure
    specificity: Figure


class Right(TypedDict):
    """How often the judge is right, where an item that it did not answer is never right."""

    positives: Figure
    negatives: Figure
    all: Figure | None


class Unresolved(TypedDict):
    n_failed: int
    n_pos: int
    n_neg: int
    share: Figure | None
    specificity_if_wrong: Figure
    answered_only: MainFigures


class Position(TypedDict):
    n_first: int
    n_last: int
    favours_first: Figure | None
    draws_differ: Figure | None


class Pair(TypedDict):
    kind: str
    a: str
    b: str
    n: int
    agreement: Figure
    kappa: Figure
    scale: Section | None


class Among(TypedDict):
    fleiss: Figure
    alpha: Figure
    alpha_ordinal: Figure | None
    alpha_interval: Figure | None


class Raters(TypedDict):
    n_people: int
    n_people_paired: int
    pairs: list[Pair]
    people: Among | None
    with_judges: Among


class CeilingRow(TypedDict):
    n: int
    judge: Figure
    people: Figure
    difference: Figure
    reading: Reading


class Ceiling(CeilingRow):
    cut: Literal["headline", "all_classes"]
    all_classes: CeilingRow | None
    weighted: CeilingRow | None


class LeftOut(TypedDict):
    name: str
    n: int
    judge_advantage: float
    person_advantage: float
    p_value: float
    beaten: bool


class AlternativeAnnotator(TypedDict):
    epsilon: float
    scoring: Literal["accuracy", "rmse"]
    winning_rate: float
    advantage_probability: float
    passed: bool
    people: list[LeftOut]


class Against(TypedDict):
    difference: Figure
    fixed: int
    broken: int
    reading: Reading


class Compared(MainFigures):
    name: str
    n_unresolved: int
    swap_inconsistency: Figure | None
    against: Against | None


class Group(MainFigures):
    name: str | None  # None for the small groups, pooled.


class SegmentColumn(TypedDict):
    column: str
    groups: list[Group]


class FailingSegment(TypedDict):
    column: str
    name: str | None
    figure: Literal["sensitivity", "specificity"]
    bound: float
    measured: Figure


class Segments(TypedDict):
    columns: list[SegmentColumn]
    n_looked_at: int
    conf: float  # The level of the failing segments' intervals.
    failing: list[FailingSegment]


class Clusters(TypedDict):
    by: str
    n: int
    largest: int
    treated_as: Literal["draws", "segments", "items"]


class Check(TypedDict):
    name: str
    side: Literal["min", "max"]
    bound: float
    figure: Figure | None
    result: Result
    items_needed: int | None
    reason: str | None


class Criteria(TypedDict):
    bounds: Section
    registered: bool
    result: Result
    checks: list[Check]
    items_needed: int | None


class Question(TypedDict):
    name: str
    wording: str


class Judge(TypedDict):
    name: str
    config_hash: str | None
    served_models: list[str]
    cost: Section | None
    imported: bool
    tuned: bool
    swap_assumed: bool
    threshold: NotRequired[float]


class DataFile(TypedDict):
    name: str
    content_hash: str | None
    size: int | None
    n: int | None


class Stratum(TypedDict):
    name: str
    pool: int | None
    judged: NotRequired[int]  # Where `pool` is scaled up to the size of a file: the count that it was scaled from.
    n: int


class Dropped(TypedDict):
    reason: str
    n: int


class Sample(TypedDict):
    dataset: str | None
    dataset_size: int | None
    files: list[DataFile]
    seed: int | None
    registered_at: str | None
    min_per_class: int
    stratified_by: str | None
    skips: int
    passed_over: int
    strata: list[Stratum]
    weighted: bool
    effective_n: float
    n_annotators: int
    n_labels: int
    n_tie_breaks: int
    n_drawn: int
    dropped: list[Dropped]


class Unsealing(TypedDict):
    who: str
    at: str


class History(TypedDict):
    look: int
    check: NotRequired[int | None]
    attempt: NotRequired[int]
    author_labelled: NotRequired[bool]
    earlier_records: list[str]
    read_by: list[str]
    unsealed: list[Unsealing]
    printed: bool
    judges_measured: int
    labels_imported: bool
    simulated: bool


class Rows(TypedDict):
    """Tables, each a list per column. A column that would be empty is left out, and no figure needs `items.id`."""

    items: dict[str, list[Any]]
    labels: dict[str, list[Any]]
    judgements: list[dict[str, list[Any]]]


class Method(TypedDict):
    version: int
    draws: int
    seed: int


class Signature(TypedDict):
    algorithm: str
    signer: str
    value: str
    status: NotRequired[Section]  # A server adds it to a download. The hash does not cover it.


class NotApplicable(TypedDict):
    n: int  # Items whose gold is "n/a". They are in no other figure.
    n_judge_agreed: int
    n_judge_wrongly: int  # Items whose gold is a class, and of which the judge said "n/a".


class Shortfall(TypedDict):
    min_per_class: int
    missing_pos: int
    missing_neg: int
    message: str


class Findings(TypedDict):
    question: Question | None
    classes: list[str]
    positive: list[str]
    ordinal: bool
    group_by: str | None  # The first of `segment_by`, whose figures are also in `groups`.
    segment_by: list[str]
    conf: float
    n: int
    n_pos: int
    n_neg: int
    n_unresolved: int
    n_dropped: int
    not_applicable: NotRequired[NotApplicable]
    clusters: Clusters | None
    kappa: Kappa
    kappa_all_classes: Figure | None
    sensitivity: Figure
    specificity: Figure
    sens_halfwidth: float | None
    right: Right
    swap_inconsistency: Figure | None
    agreement: Section
    unresolved: Unresolved
    position: Position
    raters: Raters
    ceiling: Ceiling | None
    alternative_annotator: AlternativeAnnotator | None
    scale: Section | None
    calibration: Section | None
    length_bias: Section | None
    comparison: list[Compared]
    groups: list[Group] | None
    segments: Segments | None
    criteria: Criteria | None
    sample: Sample
    history: History
    rows: Rows  # Pages keep a copy of the record without them.


class Shared(TypedDict):
    format: int
    issuer: Literal["server", "library"] | None  # Format 1 does not say.
    title: str
    validated_at: str
    judge: str
    config_hash: str | None
    config: Section | None
    served_models: list[str]
    tuned: bool
    method: Method
    judges: list[Judge]


class Signed(TypedDict):
    hash: str
    signature: Signature


class Record(Findings, Shared, Signed):
    pass


class OneOfSeveral(Findings, Shared):
    provisional: NotRequired[Shortfall]  # It has too few labels, so its `criteria` are None.


class Whole(TypedDict):
    result: Result
    registered: bool


class Several(Shared, Signed):
    criteria: Whole | None
    questions: dict[str, OneOfSeveral]


def has_several(record: Mapping[str, Any]) -> bool:
    return "questions" in record and "kappa" not in record


_parts = cache(get_type_hints)


def missing_parts(value: Any, kind: Any = Record, path: str = "") -> Iterator[str]:
    """The paths of the parts that the model requires and the value lacks."""
    if is_typeddict(kind):
        if not isinstance(value, Mapping):
            yield path.rstrip(".")
            return
        for key, part in _parts(kind).items():
            if key in value:
                yield from missing_parts(value[key], part, f"{path}{key}.")
            elif key in kind.__required_keys__:
                yield path + key
    elif get_origin(kind) is list and is_typeddict(get_args(kind)[0]):
        for each in value:
            yield from missing_parts(each, get_args(kind)[0], path)
    elif get_origin(kind) is dict and is_typeddict(get_args(kind)[1]):
        for key, each in value.items():
            yield from missing_parts(each, get_args(kind)[1], f"{path}{key}.")
    elif type(None) in get_args(kind) and value is not None:
        yield from missing_parts(value, get_args(kind)[0], path)
