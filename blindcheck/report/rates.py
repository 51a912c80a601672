"""The result of `blindcheck score`, as lines of text."""

import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from blindcheck.records import whole, words

MOST_PRINTED = 20


def _corrected(figure: Mapping[str, Any]) -> str:
    if figure["lower"] is None:
        return f"none: {figure['reason']}"
    estimate, lower, upper = (words.percent(figure[part], 1) for part in words.PARTS)
    return f"{estimate} (95% interval {lower} to {upper})"


def one(result: Mapping[str, Any], output: Path) -> Iterator[str]:
    positive = words.quoted(result["positive"])
    yield f"Share of {words.counted(result['n'], 'item')} that are {positive}"
    yield from _rates(result)
    if result["corrected"]["lower"] is not None:
        yield from textwrap.wrap(result["note"], 100)
    yield from _clusters(result)
    yield from textwrap.wrap(result["warning"], 100)
    yield from result["notes"]
    yield ""
    yield f"Unresolved: {result['unresolved']:,}. Failed: {result['failed']:,}. Both count as not {positive}."
    yield f"Low confidence: {result['low_confidence']:,}."
    if result["not_applicable"]:
        yield f"Not applicable: {result['not_applicable']:,}. These too count as not {positive}."
    yield _self_judged(result)
    if total := result["unresolved"] + result["failed"] + result["low_confidence"]:
        yield from ("", "For people to look at:")
        yield from (f"  {each['id']}: {each['why']}" for each in result["doubtful"][:MOST_PRINTED])
        if total > MOST_PRINTED:
            yield f'  and {total - MOST_PRINTED:,} more, marked "doubtful" in {output}'


def several(result: Mapping[str, Any], parts: whole.Parts, output: Path) -> Iterator[str]:
    """Each question's rates, and then once what is true of them all."""
    results = result["questions"].values()
    for name, each in result["questions"].items():
        yield f"{name}: share of {words.counted(each['n'], 'item')} that are {words.quoted(each['positive'])}"
        yield from _rates(each)
        yield from textwrap.wrap(each["warning"], 100)
        counts = {"unresolved": "Unresolved", "failed": "Failed", "low_confidence": "Low confidence"}
        counts["not_applicable"] = "Not applicable"
        if told := [f"{title}: {each[key]:,}." for key, title in counts.items() if each[key]]:
            yield f"  {' '.join(told)}"
        yield ""
    for note in dict.fromkeys(each["note"] for each in results if each["corrected"]["lower"] is not None):
        yield from textwrap.wrap(note, 100)
    yield from dict.fromkeys(line for each in results for line in _clusters(each))
    yield from result["notes"]
    for outcome in ("not_met", "inconclusive"):
        if names := whole.having(parts, outcome):
            yield f"Criteria: {words.RESULTS[outcome]} on {whole.named(names)}. The gate would not pass this judge."
    yield "An item that is unresolved, failed or not applicable does not count as a pass."
    yield _self_judged(next(iter(results)))
    if any(each["doubtful"] for each in results):
        yield f'The items for people to look at are marked "doubtful" in {output}.'


def _rates(result: Mapping[str, Any]) -> Iterator[str]:
    yield f"  Raw        {words.percent(result['raw']['estimate'], 1)}, by the judge alone"
    assumes = f", {result['assumes']}" if result["assumes"] and result["corrected"]["lower"] is not None else ""
    yield f"  Corrected  {_corrected(result['corrected'])}{assumes}"
    if result["segments"]:
        yield f"By {result['segment_by']}"
    for each in result["segments"]:
        raw = f"{words.counted(each['raw']['n'], 'item')}, raw {words.percent(each['raw']['estimate'], 1)}"
        pooled = "" if each["own_rates"] else ", with the pooled error rates"
        yield f"  {each['name'] or '(empty)'}: {raw}, corrected {_corrected(each['corrected'])}{pooled}"


def _clusters(result: Mapping[str, Any]) -> Iterator[str]:
    if clusters := result["clusters"]:
        yield f"These items form {words.counted(clusters['n'], 'cluster')}, by {words.column_name(clusters['by'])}."


def _self_judged(result: Mapping[str, Any]) -> str:
    if result["model_column"]:
        return f"Self-judged: {result['self_judged']:,}, by the column {result['model_column']}."
    return "Self-judged: unknown, since no column names a model. Name one with --model-column."
