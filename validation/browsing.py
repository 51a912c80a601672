"""Reading and searching a dataset's items. A lead may label them later, so this shows no more than a desk would.

Leaving out the columns that look like verdicts would not be enough, since a column of labels can have any name. So
only the columns that annotators get are shown, and rival candidates have letters and a shuffled order, as at the desk.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q
from django.utils.crypto import salted_hmac

from accounts.models import User
from blindcheck.errors import Refused
from blindcheck.files import Row, pick
from blindcheck.files.paths import first_step
from labelling import columns, importing, items, search, showing
from labelling.models import Dataset, Queue
from validation.comparing import comparisons, spot_checks
from validation.dataset_uses import rounds_on
from validation.models import Comparison
from validation.rounds import drafts


@dataclass(frozen=True)
class BlindItem:
    number: int  # Its row in the file, from 1.
    id: str
    context: dict[str, str]
    reference: str | None
    candidates: list[str]
    segments: dict[str, str]

    @property
    def texts(self) -> list[str]:
        return [*self.context.values(), *self.candidates, self.reference or "", *self.segments.values()]


class BlindDataset:
    """A dataset with the columns of the newest round that draws on it or, with none, those that a round would guess."""

    def __init__(self, dataset: Dataset, reader: User) -> None:
        drafts.require_columns(dataset, ())
        _require_systems_hidden(dataset, reader)
        self.dataset, rows = dataset, importing.first_rows(dataset)
        self.round = next((each for each in reversed(rounds_on(dataset)) if each.design.fields), None)
        if self.round:
            design = self.round.design
            chosen = self.round.fields
            context, candidates, reference = list(chosen.context), list(chosen.candidates), chosen.reference or ""
            hidden = set(columns.verdicts(chosen.columns, rows)) - set(design.show_anyway)
            self.segments = [column for column in design.group_by if not columns.warning(column, rows)]
        else:
            guess = columns.guess(dataset.columns, rows)
            context, candidates, reference = guess.context, guess.candidates, guess.reference
            hidden = set(columns.verdicts([*context, *candidates, reference], rows))
            hidden |= {column for column in (reference, *candidates) if _holds_verdicts(column, rows)}
            self.segments = []
        self.context = [column for column in context if column not in hidden]
        self.candidates = [column for column in candidates if column not in hidden]
        self.reference = "" if reference in hidden else reference
        self.columns = [*self.context, *filter(None, [self.reference]), *self.candidates, *self.segments]
        self._top_level = list(dict.fromkeys(column for row in rows for column in row))

    @property
    def hidden_columns(self) -> list[str]:
        used = {self.dataset.id_column, *self.columns, *map(first_step, self.columns)}
        return [column for column in self._top_level if column not in used]

    @cached_property
    def index(self) -> search.Index:
        return search.Index(self.dataset, self.columns)

    def positions(self, terms: Sequence[str]) -> Sequence[int]:
        """Those of the items that hold every term."""
        return self.index.find(terms) if terms else range(self.dataset.size)

    def read(self, positions: Sequence[int]) -> Iterator[BlindItem]:
        for chunk in items.at_positions(self.dataset.pk, positions):
            yield from map(self._blind, chunk)

    def html(self, item: BlindItem, *, raw: bool = False) -> str:
        """As the desk renders it."""
        queue = Queue(context=self.context, reference=self.reference, candidates=self.candidates)
        fields = item.context | dict(zip(self.candidates, item.candidates, strict=True))
        fields[self.reference] = item.reference or ""
        return showing.item_html(queue, fields, range(len(self.candidates)), raw=raw)

    def _blind(self, item: items.StoredItem) -> BlindItem:
        fields = importing.fields(item, self.columns)
        candidates = [fields[column] for column in self.candidates]
        if len(candidates) > 1:  # A column may always hold the better answer, or one model's.
            secret = salted_hmac("browsing", f"{self.dataset.content_hash}:{item.position}", algorithm="sha256")
            random.Random(secret.hexdigest()).shuffle(candidates)
        return BlindItem(
            number=item.position + 1,
            id=item.key,
            context={column: fields[column] for column in self.context},
            reference=fields[self.reference] if self.reference else None,
            candidates=candidates,
            segments={column: fields[column] for column in self.segments},
        )


def _require_systems_hidden(dataset: Dataset, reader: User) -> None:
    """Finding an output in one system's file would tell an annotator of a comparison who wrote it."""
    on_it = Q(baseline_dataset_id=dataset.pk) | Q(other_dataset_id=dataset.pk)
    for comparison in comparisons.of_project(dataset.project_id).filter(on_it, state=Comparison.State.LABELLING):
        if spot_checks.is_labelled_by(comparison, reader):
            raise Refused(
                f"You label the spot check of “{comparison.name}”, and {dataset.name} would tell you which system "
                "wrote what. You can browse it once that spot check has ended."
            )


def _holds_verdicts(column: str, rows: Sequence[Row]) -> bool:
    """By its values alone. A guess takes a column named "expected" for a reference, even if it holds "pass"."""
    return bool(columns.verdicts(["values"], [{"values": pick(row, column)} for row in rows]))
