"""What a comparison says, in plain words. The page, the terminal and the Markdown summary all speak from here.

`question` is a question's name. With None, a function speaks of the only question, or of all of them together.
"""

from typing import TYPE_CHECKING

from blindcheck.records.words import column_name, counted, listed, number, percent, segment
from blindcheck.stats.clusters import LEAST_CLUSTERS
from blindcheck.stats.comparison import LEAST_LABELLED, Difference
from blindcheck.stats.intervals import Figure

if TYPE_CHECKING:
    from blindcheck.comparing.result import Comparison

TONES = {"better": "good", "worse": "bad", "unclear": "warn"}
COLUMNS = ("", "Difference, in points", "Interval", "Pairs")
SEGMENT_COLUMNS = ("Segment", "Pairs", "Labelled", "Judge alone", "Corrected", "Answer")
MOST_NAMED = 3

Row = tuple[str, ...]


def headline(comparison: "Comparison", question: str | None = None) -> str:
    """The answer, and by how much."""
    other, baseline = _names(comparison)
    if question is None and comparison.several:
        return _headline_of_several(comparison)
    found = comparison.on(question).difference
    figure = found.corrected
    if figure is None:
        return f"Without people's labels, it is unclear whether {other} is better than {baseline}."
    if found.answer == "unclear":
        return f"It is unclear whether {other} is better than {baseline}: the difference is {_in_points(figure)}."
    size, lower, upper = (abs(each or 0) for each in (figure.estimate, figure.lower, figure.upper))
    by = f"{_points(size, '')} points ({_points(min(lower, upper), '')} to {_points(max(lower, upper), '')})"
    return f"{other} is {found.answer} than {baseline}, by {by}."


def what_would_settle(comparison: "Comparison", question: str | None = None) -> str:
    """Empty if the answer is clear."""
    found = comparison.on(question).difference
    if found.answer != "unclear":
        return ""
    if found.corrected is None:
        guess = found.more_labelled
        enough = f" If it is right, about {guess:,} labelled pairs would settle it." if guess else ""
        return f"A judge can favour one system, so it names no winner by itself.{enough}"
    if found.labelled < LEAST_LABELLED <= found.pairs:
        return f"No winner is named on fewer than {LEAST_LABELLED} labelled pairs."
    if found.more_labelled:
        return f"About {counted(found.more_labelled, 'more labelled pair')} would settle it, if the estimate stays put."
    if found.labelled == found.pairs:
        return "Every pair is labelled, so only more items could settle it."
    return "If the estimate stays put, even labelling every pair would not settle it."


def rows(comparison: "Comparison", question: str | None = None) -> list[Row]:
    """Under COLUMNS: the corrected difference if there is one, and the judge's own."""
    found = comparison.on(question).difference
    lines: list[Row] = [("Judge alone", _points(found.raw.estimate), _interval(found.raw, 0.95), f"{found.pairs:,}")]
    if figure := found.corrected:
        labelled = f"{found.labelled:,} labelled"
        lines.insert(0, ("Corrected by people", _points(figure.estimate), _interval(figure, found.conf), labelled))
    return lines


def segment_rows(comparison: "Comparison", question: str | None = None) -> list[Row]:
    """Under SEGMENT_COLUMNS."""
    lines: list[Row] = []
    for each in comparison.on(question).segments:
        found = each.difference
        name = f"{column_name(each.column)}: {'rarer values' if each.name is None else each.name or 'empty'}"
        corrected = _in_points(found.corrected, unit="") if found.corrected else "no labels"
        counts = f"{found.pairs:,}", f"{found.labelled:,}"
        lines.append((name, *counts, _points(found.raw.estimate), corrected, found.answer))
    return lines


def notes(comparison: "Comparison", question: str | None = None) -> list[str]:
    """Sentences to follow the headline. With several questions, None gives those that all of them share."""
    if question is None and comparison.several:
        return _shared(comparison)
    found = [what_would_settle(comparison, question), *_worse_segments(comparison, question)]
    found += _by_the_judge(comparison, question)
    if comparison.on(question).segments and comparison.on(question).difference.corrected:
        found.append("The segments' intervals are wider, to allow for how many were looked at.")
    return [*filter(None, found), *([] if comparison.several else _shared(comparison))]


def _headline_of_several(comparison: "Comparison") -> str:
    other, baseline = _names(comparison)
    by_answer: dict[str, list[str]] = {"worse": [], "better": [], "unclear": []}
    for name, each in comparison.questions.items():
        by_answer[each.difference.answer].append(f"“{name}”")
    if comparison.answer == "better":
        return f"{other} is better than {baseline} on all {len(comparison.questions)} questions."
    clear = [
        f"{other} is {answer} than {baseline} on {listed(by_answer[answer])}."
        for answer in ("worse", "better")
        if by_answer[answer]
    ]
    if not clear:
        return f"It is unclear whether {other} is better than {baseline}, on every question."
    return " ".join([*clear, f"It is unclear on {listed(by_answer['unclear'])}."] if by_answer["unclear"] else clear)


def _worse_segments(comparison: "Comparison", question: str | None) -> list[str]:
    worse = [each for each in comparison.on(question).segments if each.difference.answer == "worse"]
    worse.sort(key=lambda each: _corrected(each.difference))
    return [
        f"Where {segment(each.column, each.name)}, {_names(comparison)[0]} is clearly worse, "
        f"by {_points(-_corrected(each.difference), '')} points."
        for each in worse[:MOST_NAMED]
    ]


def _by_the_judge(comparison: "Comparison", question: str | None) -> list[str]:
    (other, baseline), part = _names(comparison), comparison.on(question)
    if comparison.pairwise:
        found = [
            f"The judge prefers {other} on {counted(part.gains, 'pair')}, and {baseline} on {part.regressions:,}. "
            f"The difference is the share that {other} wins, less the share that it loses."
        ]
    else:
        changes = f"{counted(part.gains, 'gain')} and {counted(part.regressions, 'regression')}"
        found = [f"The judge sees {changes}."]
        if part.rates:
            before, after = (percent(rate, 1) for rate in part.rates)
            found = [f"The judge passes {after} of {other} and {before} of {baseline}, with {changes}."]
    if part.unanswered:
        counts_as = "a tie" if comparison.pairwise else "no pass"
        found.append(f"It left a verdict unanswered in {counted(part.unanswered, 'pair')}. That counts as {counts_as}.")
    return found


def _shared(comparison: "Comparison") -> list[str]:
    (other, baseline), found = _names(comparison), []
    alone = {baseline: comparison.only_in_baseline, other: comparison.only_in_other}
    if unmatched := [f"{counted(n, 'item')} that only {name} has" for name, n in alone.items() if n]:
        found.append(f"Left out for want of a partner: {listed(unmatched)}.")
    pairs = max(each.difference.pairs for each in comparison.questions.values())
    if comparison.cluster_column and (n := comparison.clusters) and n < pairs:
        shared = (
            f"Pairs that share {column_name(comparison.cluster_column)} belong together, in {counted(n, 'cluster')}"
        )
        too_few = f"{shared}. That is too few to generalise from, so the figures speak for those contexts only."
        found.append(too_few if n < LEAST_CLUSTERS else f"{shared}, and every interval allows for that.")
    return [*found, *comparison.notes]


def _names(comparison: "Comparison") -> tuple[str, str]:
    return f"“{comparison.other}”", f"“{comparison.baseline}”"


def _corrected(found: Difference) -> float:
    return (found.corrected and found.corrected.estimate) or 0.0


def _points(share: float | None, sign: str = "+") -> str:
    """Never rounds to 0 what is not, since the side of 0 on which a limit lies is the answer."""
    if share is None:
        return "unknown"
    if abs(share) < 5e-6:
        return "0.0"
    return number(100 * share, 1 if abs(share) >= 5e-4 else 3, sign)


def _in_points(figure: Figure, unit: str = " points") -> str:
    return f"{_points(figure.estimate)}{unit} ({_points(figure.lower)} to {_points(figure.upper)})"


def _interval(figure: Figure, conf: float) -> str:
    return f"{_points(figure.lower)} to {_points(figure.upper)} ({100 * conf:g}%)"
