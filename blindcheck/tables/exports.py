"""The labels and verdicts inside the exports of Label Studio, Langfuse, promptfoo, Inspect and DeepEval."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from blindcheck.errors import BadInput
from blindcheck.files import Row, pick
from blindcheck.files.values import fold
from blindcheck.tables.inputs import Input
from blindcheck.tables.spelling import spelling

# promptfoo's other assertions are plain code, such as `contains`, and are read only when they are named.
MODEL_GRADED = (
    *("llm-rubric", "g-eval", "factuality", "model-graded-", "answer-relevance", "context-"),
    *("agent-rubric", "search-rubric", "conversation-relevance", "trajectory:goal-success"),
)


class Score(NamedTuple):
    side: str | None  # "human" or "judge". None if the export does not say, so that the user must name it.
    name: str  # The question, metric or scorer.
    by: str  # The rater, or the judge.
    value: str  # Empty if the call failed.
    passed: bool | None = None  # The tool's own pass or fail, which is read in place of `value` if there is one.
    reason: str = ""


class Export(NamedTuple):
    tool: str
    scores: Callable[[Row], Iterator[Score]]
    id: str | None = None  # Where the item's id is, if not in the usual place.


def recognise(source: Input) -> Export | None:
    columns = set(map(fold, source.top))

    def has(names: set[str]) -> bool:
        return columns.issuperset(map(fold, names))

    if has({"data"}) and {"annotations.0.result", "predictions.0.result"} & set(source.columns):
        return Export("Label Studio", _label_studio)
    if has({"traceId", "source", "name", "value"}):
        return Export("Langfuse", _langfuse, "traceId")
    if has({"gradingResult", "testIdx"}):
        return Export("promptfoo", _promptfoo)
    if has({"epoch", "scores"}):
        return Export("Inspect", _inspect)
    if has({"metricsData"}) or has({"metricsMetadata"}):
        return Export("DeepEval", _deepeval)
    return None


def scored(source: Input, export: Export) -> Iterator[tuple[int, Row, Score]]:
    for number, row in source.rows():
        try:
            scores = list(export.scores(row))
        except (AttributeError, KeyError, TypeError):
            raise BadInput(f"{source.where(number)} is not as {export.tool} writes it. Export it again.") from None
        for score in scores:
            yield number, row, score


def _text(row: Row, *paths: str) -> str:
    return next(filter(None, (pick(row, path) for path in paths)), "")


def _flag(row: Row, path: str) -> bool | None:
    """None for anything but a plain true or false, so that an odd cell is never taken for a fail."""
    return {"true": True, "1": True, "false": False, "0": False}.get(spelling(_text(row, path)))


def _label_studio(task: Row) -> Iterator[Score]:
    made: list[tuple[str, str, Any]] = [
        ("human", _text(each, "completed_by.id", "completed_by.email", "completed_by"), each)
        for each in task.get("annotations") or ()
        if not _flag(each, "was_cancelled")
    ]
    # An export may list predictions by their ids alone.
    predictions = [each for each in task.get("predictions") or () if isinstance(each, dict)]
    made += [("judge", _text(each, "model_version"), each) for each in predictions]
    for side, by, each in made:
        for result in each.get("result") or ():
            if value := _text(result, "value.choices", "value.rating", "value.number", "value.selected"):
                yield Score(side, result["from_name"], by or result["from_name"], value)


def _langfuse(row: Row) -> Iterator[Score]:
    side = {"ANNOTATION": "human", "EVAL": "judge"}.get(_text(row, "source"))
    name, kind = _text(row, "name"), _text(row, "dataType")
    by = _text(row, "authorUserName", "authorUserId") if side == "human" else name
    value = _text(row, "stringValue") if kind == "CATEGORICAL" else _text(row, "value")
    passed = _flag(row, "value") if kind == "BOOLEAN" else None
    yield Score(side, name, by, value, passed, _text(row, "comment"))


def _promptfoo(row: Row) -> Iterator[Score]:
    seen: list[str] = []
    for result in (row.get("gradingResult") or {}).get("componentResults") or ():
        kind = _text(result, "assertion.type")
        if not kind:
            continue
        seen.append(name := _text(result, "assertion.metric") or kind)
        name += f" {seen.count(name)}" if seen.count(name) > 1 else ""
        graded = kind.removeprefix("not-").startswith(MODEL_GRADED)
        side = "human" if kind == "human" else "judge" if graded else None
        if _flag(result, "metadata.graderError"):  # promptfoo counts this as a fail, but it is no verdict.
            yield Score(side, name, name, "", None, _text(result, "reason"))
        else:
            yield Score(side, name, name, _text(result, "score"), _flag(result, "pass"), _text(result, "reason"))


def _inspect(sample: Row) -> Iterator[Score]:
    for scorer, score in (sample.get("scores") or {}).items():
        several = isinstance(score["value"], dict)
        for key in score["value"] if several else ["value"]:
            name, value = f"{scorer}.{key}" if several else scorer, _text(score["value"] if several else score, key)
            passed = {"C": True, "I": False}.get(value)
            yield Score("judge", name, name, value, passed, _text(score, "explanation"))


def _deepeval(case: Row) -> Iterator[Score]:
    for metric in case.get("metricsData") or case.get("metricsMetadata") or ():
        name = _text(metric, "name", "metric")
        if error := _text(metric, "error"):  # DeepEval counts this as a fail, but it is no verdict.
            yield Score("judge", name, name, "", None, error)
        else:
            passed = _flag(metric, "success")
            yield Score("judge", name, name, _text(metric, "score"), passed, _text(metric, "reason"))
