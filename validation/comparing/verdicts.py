"""Handing the pairs to the judge, and keeping what it said of each system on each question."""

from collections.abc import Iterator, Sequence

import numpy as np
from django.db import transaction

from blindcheck.questions import NOT_APPLICABLE, Question
from judging import actions as judging
from judging import queries
from judging.models import DATABASE
from validation.comparing import outputs
from validation.models import Comparison, PairVerdicts
from validation.rules.comparing import BASELINE, OTHER

# A pair has two letters, the baseline's and the other's. With a pairwise judge, the output that it prefers passes.
PASS, FAIL, NEITHER, UNANSWERED = "P", "F", "-", "?"
# As numbers, for the judge's verdicts and the people's labels alike. NEITHER is "not applicable".
CODES = {PASS: 1.0, FAIL: 0.0, NEITHER: -1.0, UNANSWERED: np.nan}


def give(comparison: Comparison) -> bool:
    """Keeps the run supplied, a chunk at a time. True if it was handed more."""
    run = comparison.run
    run.refresh_from_db(fields=["items_total", "items_done"])
    pairs = next(outputs.chunks(comparison, comparison.given), [])
    if not pairs or run.items_total - run.items_done > 2 * outputs.CHUNK:
        return False

    def named() -> Iterator[tuple[str, outputs.Fields]]:
        for pair, sides in zip(pairs, outputs.read(comparison, pairs), strict=True):
            yield from zip(outputs.names(comparison, pair), sides, strict=True)

    judging.add_items(run=run, items=named())
    Comparison.objects.filter(pk=comparison.pk).update(given=comparison.given + len(pairs))
    return True


def keep(comparison: Comparison) -> bool:
    """Stores the verdicts as letters. False, with nothing stored, until every pair is judged."""
    progress = queries.progress(comparison.run)
    if comparison.given < comparison.matching["pairs"] or not progress.finished:
        return False
    questions, asked = comparison.questions, comparison.judge.settings.asked
    spelt: dict[int, list[str]] = {place: [] for place in questions}
    for pairs in outputs.chunks(comparison):
        names = [name for pair in pairs for name in outputs.names(comparison, pair)]
        for place, question in questions.items():
            if (found := queries.outcomes(comparison.run, list(dict.fromkeys(names)), asked[place].name)) is None:
                return False
            values = [found.judgements[name].value for name in names]
            letters = {value: letters_for(comparison, question, value) for value in set(values)}
            spelt[place].append("".join(letters[value] for value in values))
    with transaction.atomic(DATABASE):
        comparison.verdicts.all().delete()
        for place, parts in spelt.items():
            PairVerdicts.objects.create(comparison=comparison, question=place, letters="".join(parts))
    return True


def codes(comparison: Comparison, place: int) -> np.ndarray:
    """On one question, a row for each pair and a column for each system."""
    letters = np.frombuffer(comparison.verdicts.get(question=place).letters.encode(), dtype=np.uint8)
    table = np.zeros(128)
    table[list(map(ord, CODES))] = list(CODES.values())
    return table[letters].reshape(-1, 2)


def differences(codes: np.ndarray) -> np.ndarray:
    """The other's pass less the baseline's. No answer is no pass, and "not applicable" makes the pair a tie."""
    passed = codes == CODES[PASS]
    return np.where(are_ties(codes), 0.0, passed[:, OTHER].astype(float) - passed[:, BASELINE])


def are_ties(codes: np.ndarray) -> np.ndarray:
    return (codes[:, BASELINE] == CODES[NEITHER]) | (codes[:, OTHER] == CODES[NEITHER])


def letters_for(
    comparison: Comparison, question: Question, value: str | None, candidates: Sequence[str] | None = None
) -> str:
    """One letter for a grade. A choice between `candidates`, by default the two systems, has one for each."""
    if not comparison.pairwise:
        neither = NEITHER if value == NOT_APPLICABLE else FAIL
        return UNANSWERED if value is None else PASS if value in question.positive else neither
    if value is None:
        return UNANSWERED * 2
    return "".join(PASS if value == name else FAIL for name in candidates or outputs.candidates(comparison))
