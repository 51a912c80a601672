"""`blindcheck.validate`, and the record that it returns."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from blindcheck.errors import Refused
from blindcheck.judges import JudgeConfig, load_judge_file, parse_config
from blindcheck.records import export
from blindcheck.records.build import among_people, build_several, provisional, shortfall
from blindcheck.records.evidence import Criteria, Evidence, Method
from blindcheck.tables.options import Data, Files, Options, Values, as_list, columns_by_role, values_by_value
from blindcheck.tables.read import read_evidence


class Record(Mapping[str, Any]):
    """A signed record, read like its JSON: `record["kappa"]["estimate"]`. `notes` say how the input was read.

    With several questions, each one's figures are under `record["questions"][name]`.
    """

    def __init__(self, record: Mapping[str, Any], notes: Sequence[str] = ()) -> None:
        self._record, self.notes = record, tuple(notes)

    def __getitem__(self, key: str) -> Any:
        return self._record[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._record)

    def __len__(self) -> int:
        return len(self._record)

    def __repr__(self) -> str:
        from blindcheck.report import terminal  # It loads rich, which the server's processes never need.

        return "\n".join([terminal.summary(self), *self.notes])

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


class NoRecord(Refused):
    """There are too few labels for a record, or no verdicts. `figures` are what can be said so far, unsigned."""

    def __init__(self, reason: str, figures: dict[str, Any], notes: Sequence[str]) -> None:
        super().__init__(reason)
        self.figures, self.notes = figures, tuple(notes)


def validate(
    table: "Data | None" = None,
    judge: str | os.PathLike[str] | Mapping[str, Any] | JudgeConfig | None = None,
    positive: Values | None = None,
    *,
    labels: "Data | None" = None,
    verdicts: "Data | Sequence[Data] | None" = None,
    items: "Data | None" = None,
    column: Mapping[str, str | Sequence[str] | None] | Iterable[str] | None = None,
    judge_name: str | None = None,
    question: str | Sequence[str] | None = None,
    grades: Values | None = None,
    scale: Values | None = None,
    threshold: float | None = None,
    read_as: Mapping[Any, Any] | Iterable[str] | None = None,
    verdicts_by: Literal["candidate", "position"] | None = None,
    group_by: str | Sequence[str] | None = None,
    cluster: str | None = None,
    title: str | None = None,
    min_kappa: float | None = None,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    max_swap: float | None = None,
    ceiling_margin: float | None = None,
    no_failing_segment: bool = False,
    conf: float = Method.conf,
    draws: int = Method.draws,
    seed: int = Method.seed,
) -> Record:
    """Measures a judge against labels that already exist, and signs the result.

    Give `table`, or `labels` and `verdicts`. Each of those, and `items`, is a DataFrame, a list of dicts or the path of
    a file. Every other argument is the option of `blindcheck validate` that has its name.

    Parameters
    ----------
    table
        A row per item, with the columns `human` and `judge`, or another tool's export that holds both.
    judge
        The judge that gave the verdicts: a judge file's path, or its settings. The record then holds for it alone.
    positive
        The class or classes that count as a pass: "pass", [4, 5] or "3-5".
    labels
        A row per label (item_id, rater, label), a column for each rater, or another tool's export.
    verdicts
        A row per call (item_id, judge, order, draw, verdict), what `blindcheck judge` wrote, or another tool's
        export. A list of them is read as one.
    items
        The items, for length bias, segments and clusters.
    column
        Where each role is, if that is not plain: {"id": "trace_id", "human": ["kim", "lee"], "judge": "eval.verdict"}.
        None as a path passes over a column that only has a role's name.
    judge_name
        Whose record this is, if the verdicts are by several judges.
    question
        One or more questions to measure, where labels and verdicts have a column `question`. By default, all.
    grades, scale
        All the classes, in no order or from lowest to highest.
    threshold
        A judge's number of this or more is the positive class.
    read_as
        Values that stand for others, or for no answer: {"C": "pass", -1: None}.
    verdicts_by
        "position" if a verdict of A means whichever candidate that order showed first.
    group_by
        One or more columns, whose values are the segments.
    cluster
        The column that says which items belong together, or "none". By default, `question_id` or the like.
    title
        The report's title.
    min_kappa, min_sensitivity, min_specificity, max_swap
        Criteria, from 0 to 1. The whole interval must clear its bound.
    ceiling_margin
        A criterion: how far the judge's kappa may lie below the annotators' own.
    no_failing_segment
        A criterion: no segment's sensitivity or specificity lies clearly below its bound.
    conf, draws, seed
        The intervals' level, the number of draws for each, and the seed of those draws and of split items.

    Returns
    -------
    Record
        Read it like its JSON. Its `notes` say how the input was read.

    Raises
    ------
    BadInput
        If the input cannot be read, or not in one way only. The message names the cause and the cure.
    NoRecord
        A `Refused`, under 50 gold positives or 50 gold negatives, or with labels alone. It has provisional `figures`.

    Examples
    --------
    >>> rows = [{"human": human, "judge": human if n % 10 else not human} for human in (True, False) for n in range(60)]
    >>> round(validate(rows)["kappa"]["estimate"], 3)
    0.8

    The figures are defined in docs/method.md. Kappa is that of Cohen (1960).
    """
    several = isinstance(verdicts, list | tuple) and not any(isinstance(each, Mapping) for each in verdicts)
    given: Any = verdicts if several else [] if verdicts is None else [verdicts]
    options = Options(
        config=_config(judge),
        judge_name=judge_name,
        question=as_list(question),
        column=columns_by_role(column),
        positive=positive,
        grades=grades,
        scale=scale,
        threshold=threshold,
        read_as=values_by_value(read_as),
        verdicts_by=verdicts_by,
        group_by=list(dict.fromkeys(filter(None, as_list(group_by)))),
        cluster=cluster,
        title=title,
        criteria=Criteria(
            min_kappa=min_kappa,
            min_sensitivity=min_sensitivity,
            min_specificity=min_specificity,
            max_swap=max_swap,
            ceiling_margin=ceiling_margin,
            no_failing_segment=no_failing_segment,
        ),
        method=Method(conf=conf, draws=draws, seed=seed),
    )
    return make_record(Files(table=table, labels=labels, verdicts=given, items=items), options)


def make_record(files: Files, options: Options, issuer: Literal["server", "library"] = "library") -> Record:
    """`validate`, for a caller that has filled in the options."""
    found, judge, notes = read_evidence(files, options)
    evidence = {name: replace(each, issuer=issuer) for name, each in found.items()}
    if judge is None:
        reason = "These are labels alone, so there is no record. Give a judge's verdicts with --verdicts."
        raise NoRecord(reason, _figures(evidence, lambda each: among_people(each, options.method)), notes)
    try:
        return Record(build_several(evidence, judge, options.method), notes)
    except Refused as refusal:
        if not all(map(shortfall, evidence.values())):
            raise
        figures = _figures(evidence, lambda each: provisional(each, judge, options.method))
        raise NoRecord(str(refusal), figures, notes) from None


def _figures(evidence: Mapping[str, Evidence], measure: Callable[[Evidence], dict[str, Any]]) -> dict[str, Any]:
    """Those of the only question, or each one's under `questions`."""
    found = {name: measure(each) for name, each in evidence.items()}
    first = next(iter(found.values()))
    return first if len(found) == 1 else {"title": first["title"], "questions": found}


def _config(judge: str | os.PathLike[str] | Mapping[str, Any] | JudgeConfig | None) -> JudgeConfig | None:
    if judge is None or isinstance(judge, JudgeConfig):
        return judge
    if isinstance(judge, str | os.PathLike):
        return load_judge_file(Path(judge), imported=True).config
    return parse_config(judge, imported=True)


def _page() -> Any:
    """Loaded on first use, since Django is slow to import and most records are never shown as HTML."""
    return import_module("blindcheck.report.page")
