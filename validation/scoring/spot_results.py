"""What a spot check's labels show: the corrected rate, how far the judge agrees, and on which items it does not."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from blindcheck import passrate
from blindcheck.breakdown import Breakdown
from blindcheck.files.values import storable
from blindcheck.questions import NOT_APPLICABLE
from blindcheck.stats import alarm, binary, clusters, rates
from judging import queries
from labelling import importing
from labelling import queries as labelling
from labelling.models import Entry
from validation.models import Round
from validation.rounds import sample


class Pair(NamedTuple):
    """One labelled item, on one question."""

    key: str
    gold: bool
    called: bool  # The judge passed it.
    applies: bool  # The people did not answer "n/a". As in a record, only such items count for agreement.
    agrees: bool
    fields: Mapping[str, str]


def pairs(check: Round, question: int, columns: Sequence[str] = ()) -> list[Pair]:
    """As in a record, giving no answer is not a pass, and wrongly answering "n/a" is an error on either side."""
    assert check.scoring
    covered, passes = check.history.covered, check.design.questions[question].positive
    keys = dict(check.sample.filter(rank__lt=covered).values_list("rank", "key"))
    judgements = queries.judgements(check.scoring.run, keys.values(), check.judge_questions[question])
    found = []
    for entry in labelling.labelled(check.queue, range(covered)):
        key, gold = keys[entry.rank], entry.golds[question]
        if gold and entry.state != Entry.State.OPEN and key in judgements:  # The last few may lie past a scored sample.
            said = judgements[key].value
            agrees = said != NOT_APPLICABLE and (said in passes) == (gold in passes)
            fields = importing.fields(entry, columns)
            found.append(Pair(key, gold in passes, said in passes, gold != NOT_APPLICABLE, agrees, fields))
    return found


def disagreements(check: Round, question: int) -> list[str]:
    return [pair.key for pair in pairs(check, question) if pair.applies and not pair.agrees]


def result(
    check: Round, question: int, tally: passrate.Tally, breakdown: Breakdown, swaps: alarm.Rate
) -> dict[str, Any]:
    labelled = pairs(check, question, breakdown.columns)
    gold, calls = [pair.gold for pair in labelled], [pair.called for pair in labelled]
    found = passrate.spot_check(tally, gold, calls, breakdown=breakdown, clusters=_clusters(labelled, breakdown))

    # The judge may be wrong on every item that was passed over, either way, so the interval grows by their share.
    # The same goes for those that were drawn, and that nobody was left to label when the spot check was ended.
    (file,), covered = sample.files(check), check.history.covered
    unlabelled = check.queue.entries.filter(rank__lt=covered, state=Entry.State.OPEN).count()
    left_out = 1 - len(file.positions) / file.turns * (1 - unlabelled / covered)
    return found | {
        "corrected": _widened(found["corrected"], left_out),
        "dropped": covered - len(labelled) - unlabelled,
        "left_out": left_out,
        "agreement": _agreement(labelled, breakdown),
        "disagreements": sum(pair.applies and not pair.agrees for pair in labelled),
        "segment_by": breakdown.segment_by,
        "segments": _segments(labelled, breakdown, left_out),
        "counts": asdict(_counts(labelled, breakdown, swaps)),
    }


def numbered(keys: Sequence[Hashable | None], breakdown: Breakdown) -> np.ndarray | None:
    """Each item's cluster, unless the scored items have so few that those are segments and not a sample."""
    _, sizes = breakdown.whole()
    return clusters.numbered(keys) if clusters.are_draws(np.repeat(np.arange(len(sizes)), sizes)) else None


def _segments(labelled: list[Pair], breakdown: Breakdown, left_out: float) -> list[dict[str, Any]]:
    if not (column := breakdown.segment_by):
        return []
    scored, found = breakdown.segments(()), []
    for name in passrate.largest(scored):
        own = [pair for pair in labelled if pair.fields[column].strip() == name]
        gold, calls = [pair.gold for pair in own], [pair.called for pair in own]
        both = passrate.spot_checked_segment(scored[name], gold, calls, _clusters(own, breakdown))
        both["corrected"] = _widened(both["corrected"], left_out)
        found.append({"name": storable(name), "n": len(own), "agreement": _agreement(own, breakdown), **both})
    return found


def _agreement(labelled: list[Pair], breakdown: Breakdown) -> dict[str, Any]:
    counted = [pair for pair in labelled if pair.applies]
    gold, agrees = np.array([pair.gold for pair in counted], bool), np.array([pair.agrees for pair in counted], bool)
    design = clusters.clustered(None, _clusters(counted, breakdown))
    figures = {
        "agrees": rates.rate(agrees, None, design),
        "sensitivity": rates.rate(agrees, gold, design),
        "specificity": rates.rate(agrees, ~gold, design),
        "kappa": binary.kappa(gold, gold == agrees, design),
    }
    return {name: asdict(figure) for name, figure in figures.items()}


def _counts(labelled: list[Pair], breakdown: Breakdown, swaps: alarm.Rate) -> alarm.Period:
    counted = [pair for pair in labelled if pair.applies]
    gold, calls = [pair.gold for pair in counted], [pair.gold == pair.agrees for pair in counted]
    return alarm.period(gold, calls, numbered(_clusters(counted, breakdown), breakdown), swaps)


def _clusters(labelled: list[Pair], breakdown: Breakdown) -> list[Hashable | None]:
    return [breakdown.cluster_of(pair.fields) for pair in labelled]


def _widened(rate: dict[str, Any], by: float) -> dict[str, Any]:
    if rate["lower"] is None:
        return rate
    return rate | {"lower": max(rate["lower"] - by, 0), "upper": min(rate["upper"] + by, 1)}
