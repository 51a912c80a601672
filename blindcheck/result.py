"""`blindcheck.validate`, and the record that it returns."""

import gc
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.judges import JudgeConfig, load_judge_file, parse_config
from blindcheck.records import export
from blindcheck.records.build import build
from blindcheck.records.evidence import Criteria, Method
from blindcheck.report.terminal import summary
from blindcheck.tables.read import Options, from_long_form, from_table
from blindcheck.tables.sheet import is_path


class Record(Mapping[str, Any]):
    """A signed record, read like its JSON: `record["kappa"]["estimate"]`. `notes` say how the input was read."""

    def __init__(self, record: Mapping[str, Any], notes: Sequence[str] = ()) -> None:
        self._record, self.notes = record, tuple(notes)

    def __getitem__(self, key: str) -> Any:
        return self._record[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._record)

    def __len__(self) -> int:
        return len(self._record)

    def __repr__(self) -> str:
        return "\n".join([summary(self), *self.notes])

    def to_dict(self) -> dict[str, Any]:
        """A copy, in the JSON form."""
        return json.loads(json.dumps(self._record))

    def to_json(self) -> str:
        return export.as_json(self)

    def to_html(self) -> str:
        """The report, as one self-contained file."""
        return _page().standalone(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the signed JSON."""
        Path(path).write_text(self.to_json(), encoding="utf-8")

    def _repr_html_(self) -> str:
        return _page().notebook(self, self.notes)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows make no cycles, and searching them for one takes a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def validate(
    table: Any = None,
    judge: Any = None,
    positive: Any = None,
    *,
    labels: Any = None,
    verdicts: Any = None,
    judge_name: str | None = None,
    grades: Any = None,
    scale: Any = None,
    items: Any = None,
    group_by: str | None = None,
    title: str | None = None,
    min_kappa: float | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    max_swap: float | None = None,
    ceiling_margin: float | None = None,
    conf: float = Method.conf,
    draws: int = Method.draws,
    seed: int = Method.seed,
) -> Record:
    """A signed record from labels and verdicts that already exist.

    Give `table`, with a row per item and the columns `judge` and `human`, or give `labels` (item_id, rater, label) and
    `verdicts` (item_id, judge, order, draw, verdict). Each is a DataFrame or a path, as is `items`. `judge` is a judge
    file's path, or its settings as a dict. The other arguments are the options of `blindcheck validate`.

    Raises `blindcheck.BadInput`, or `blindcheck.Refused` if a class has too few labels. Both are ValueErrors.
    """
    method = Method(conf=conf, draws=draws, seed=seed)
    criteria = Criteria(
        min_kappa=min_kappa,
        min_sensitivity=min_sensitivity,
        min_specificity=min_specificity,
        max_swap=max_swap,
        ceiling_margin=ceiling_margin,
    )
    options = Options(
        config=_config(judge),
        judge_name=judge_name,
        positive=positive,
        grades=grades,
        scale=scale,
        items=items,
        group_by=group_by,
        title=title,
        criteria=criteria,
        seed=seed,
    )
    if labels is None and verdicts is None and table is not None:
        reading = from_table(table, options)
    elif labels is not None and (table is None) != (verdicts is None):
        given = verdicts if table is None else table
        several = isinstance(given, list | tuple) and not any(isinstance(each, Mapping) for each in given)
        reading = from_long_form(labels, given if several else [given], options)
    else:
        raise BadInput("Give either a table with the columns 'judge' and 'human', or both --labels and --verdicts.")
    return Record(build(reading.evidence, reading.judge, method), reading.notes)


def _config(judge: Any) -> JudgeConfig | None:
    if judge is None or isinstance(judge, JudgeConfig):
        return judge
    return load_judge_file(judge, imported=True).config if is_path(judge) else parse_config(judge, imported=True)


def _page() -> Any:
    """Loaded on first use, since Django is slow to import and most records are never shown as HTML."""
    return import_module("blindcheck.report.page")
