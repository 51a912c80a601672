"""What a record is built from. The server and the table readers fill the same plain classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from blindcheck.errors import BadInput
from blindcheck.stats import criteria
from blindcheck.stats.intervals import Draws
from blindcheck.stats.sampling import MIN_PER_CLASS

# As `Evidence.cluster_by`, it says that items belong together if they share their context. That text is never stored.
CONTEXT = "context"


class Label(NamedTuple):
    rater: str  # A pseudonym: it is printed in the record.
    value: str
    tie_break: bool = False


class Item(NamedTuple):
    id: str  # The user's own id.
    labels: Sequence[Label] = ()  # In order of arrival.
    gold: str | None = None  # None for a dropped item. "n/a" leaves the item out of this question.
    drawn: bool = False  # The people were split, so a seeded draw chose the gold.
    dropped: str | None = None  # Why the item has no gold.
    stratum: str | None = None
    inclusion_prob: float | None = None  # Tables only. The server gives `Sample.pool` instead.
    lengths: Sequence[int] = ()  # Characters in each candidate, in the order of `Evidence.classes`; one for a grade.
    groups: Sequence[str | None] = ()  # Its value in each column of `Evidence.group_by`.
    cluster: str | None = None  # Items with the same value belong together. One with None stands alone.


class ItemColumns(Sequence[Item]):
    """Many items, as a list for each field. A million tuples would keep the garbage collector busy."""

    def __init__(self, **columns: list[Any]) -> None:
        """Takes `id` and any other fields of Item. The rest have their defaults."""
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns["id"])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        return Item(**{name: cells[index] for name, cells in self.columns.items()})


def item_column(items: Sequence[Item], name: str) -> list[Any]:
    """One field of every item."""
    if isinstance(items, ItemColumns):
        return items.columns[name] if name in items.columns else [Item._field_defaults[name]] * len(items)
    return list(map(attrgetter(name), items))


class Judgement(NamedTuple):
    outcome: str  # "answered", "unresolved" or "failed"
    value: str | None = None  # None unless answered. "n/a" is an error wherever the gold is a class.
    confidence: float | None = None
    consistent: bool | None = None  # Did the orders agree? None when there was no swap check.
    favours: str | None = None  # "first" or "last", if the verdict flipped by following that position.
    draw_pairs: int = 0  # Pairs of readable draws within one order,
    draw_splits: int = 0  # and how many of those pairs differ.


class Cost(NamedTuple):
    usd: float | None  # None when the price is unknown.
    tokens_in: int
    tokens_out: int
    calls: int


@dataclass(frozen=True, kw_only=True)
class Judge:
    name: str  # Unique among the judges of one Evidence.
    judgements: Mapping[str, Judgement]  # By item id. An item that is missing counts as failed.
    config: Mapping[str, Any] | None = None  # The canonical configuration, if known.
    config_hash: str | None = None
    served_models: Sequence[str] = ()
    cost: Cost | None = None
    imported: bool = False  # Its verdicts came from a file.
    tuned: bool = False  # It was added after a record on these labels had been issued.
    swap_assumed: bool = False  # A table did not say which items flipped, so every empty verdict was taken for one.
    threshold: float | None = None  # Its verdicts were numbers, and those from here up were read as positive.


@dataclass(frozen=True, kw_only=True)
class Criteria(criteria.Criteria):
    registered: bool = False  # Locked before the first label.

    def __post_init__(self) -> None:
        for name, bound in vars(self).items():
            if bound is not None and not 0 <= bound <= 1:
                raise BadInput(f"The criterion {name} must lie between 0 and 1, such as 0.8, not {bound:g}.")


class Question(NamedTuple):
    name: str
    wording: str  # What the people were asked.


class DataFile(NamedTuple):
    """A file that the sample was drawn from, or that its labels or verdicts were read from."""

    name: str
    content_hash: str | None = None
    size: int | None = None  # Items in the file.
    n: int | None = None  # Those of them that have a gold label in this sample.


@dataclass(frozen=True, kw_only=True)
class Sample:
    dataset: str | None = None
    dataset_size: int | None = None
    files: Sequence[DataFile] = ()
    seed: int | None = None  # Of the sample's order.
    registered_at: str | None = None  # ISO 8601, UTC.
    min_per_class: int = MIN_PER_CLASS
    stratified_by: str | None = None  # The name of the judge whose calls made the strata.
    pool: Mapping[str, int] = field(default_factory=dict)  # Items of the judged pool in each stratum.
    judged: Mapping[str, int] = field(default_factory=dict)  # The true counts, where `pool` has been scaled up.
    skips: int = 0
    passed_over: int = 0  # Drawn items that an earlier validation had used, or that an added file repeated.


class Unsealing(NamedTuple):
    who: str
    at: str  # ISO 8601, UTC.


@dataclass(frozen=True, kw_only=True)
class History:
    look: int = 1  # 1, 2 or 3, where labelling is extended by hand.
    check: int | None = None  # From 1, where it goes on by itself. See `stats.sequential`.
    attempt: int = 1  # 1 for a judge that was registered with the round, and 2 or more for those that came later.
    author_labelled: bool = False  # Whoever saved this judge also labelled some of these items.
    earlier_records: Sequence[str] = ()  # Their hashes.
    read_by: Sequence[str] = ()  # Pseudonyms of the annotators who had read one of them.
    unsealed: Sequence[Unsealing] = ()
    printed: bool = False  # The command line had printed verdicts on some of these items.
    judges_measured: int = 1  # How many judges these labels have measured.
    labels_imported: bool = False
    simulated: bool = False


@dataclass(frozen=True, kw_only=True)
class Evidence:
    title: str
    classes: Sequence[str]  # Grades in the order of their scale, or candidates and then "tie".
    positive: Sequence[str]
    ordinal: bool = False
    items: Sequence[Item]  # In the sample's order, dropped ones included.
    judges: Sequence[Judge]
    question: Question | None = None
    group_by: Sequence[str] | None = ()  # The columns whose values are segments.
    cluster_by: str | None = None  # What `Item.cluster` holds: a column's name, or CONTEXT.
    names_items: bool = True  # If not, no item can be recognised from the record. See `unnamed`.
    is_arranged: bool = False  # Only `build.arranged` sets it.
    criteria: Criteria = field(default_factory=Criteria)
    sample: Sample = field(default_factory=Sample)
    history: History = History()
    issuer: Literal["server", "library"] = "library"  # Only a server knows later whether its record still holds.


@dataclass(frozen=True, kw_only=True)
class Method:
    conf: float = Draws.conf
    draws: int = Draws.count
    seed: int = Draws.seed

    def __post_init__(self) -> None:
        if not 0.5 <= self.conf <= 0.999:
            raise BadInput(f"The confidence level must lie between 0.5 and 0.999, such as 0.95, not {self.conf:g}.")
        if not 200 <= self.draws <= 100_000:
            raise BadInput(f"An interval takes 200 to 100,000 draws, not {self.draws:,}.")
        if not 0 <= self.seed < 2**53:
            raise BadInput(f"The seed must be a whole number from 0 to 2**53, not {self.seed}.")
