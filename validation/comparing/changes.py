"""The pairs behind the figures: regressions and gains to read, and a file of them all. The only ways out for verdicts.

While a spot check runs, its pairs are held back from everyone. Whoever read them could not label them, and a sample
without its regressions would flatter the other system.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from accounts import audit
from accounts.models import User
from blindcheck.combine import Judgement
from blindcheck.errors import BadInput, Refused
from labelling import exposure
from labelling.exposure import Fingerprints
from validation.comparing import labels, outputs, results, spot_checks, verdicts
from validation.models import Comparison, Pair
from validation.rounds import disclosure, exports, openings, secrecy
from validation.rules.comparing import BASELINE, OTHER

Kind = Literal["regressions", "gains"]
COLUMNS = ["id", "system", "question", "judge", "human", "verdict", "reason"]
WORDS = dict(zip(verdicts.CODES.values(), ["pass", "fail", "not applicable", None], strict=True))


class Listed(NamedTuple):
    ranks: list[int]
    held_back: int


class Change(NamedTuple):
    """`sides` and `judgements` are the baseline's and the other's or, with a pairwise judge, one of both."""

    id: str
    sides: Sequence[outputs.Fields]
    judgements: Sequence[Judgement]


def place_of(comparison: Comparison, question: str | None) -> int:
    """With None, the first."""
    places = {each.name: place for place, each in comparison.questions.items()}
    if question and question not in places:
        raise BadInput(f"This comparison has no question named “{question}”. It has: {', '.join(places)}.")
    return places[question] if question else min(places.values())


def listed(user: User, comparison: Comparison, place: int, kind: Kind) -> Listed:
    """Those that a further spot check would reach last come first, so that reading a few spoils none of it."""
    if comparison.state not in (Comparison.State.LABELLING, Comparison.State.DONE):
        raise Refused("The regressions and gains can be read once every pair is judged.")
    if spot_checks.is_labelled_by(comparison, user):
        raise Refused("These would show you how each system writes, so they wait until you have finished labelling.")
    differences = verdicts.differences(verdicts.codes(comparison, place))
    ranks = np.flatnonzero(differences > 0 if kind == "gains" else differences < 0)[::-1]
    check = spot_checks.latest(comparison) if comparison.state == Comparison.State.LABELLING else None
    free = ranks[(ranks < check.start) | (ranks >= check.stop)] if check else ranks
    return Listed(free.tolist(), len(ranks) - len(free))


def read(user: User, comparison: Comparison, place: int, ranks: Sequence[int]) -> list[Change]:
    """A pair that repeats the text of an item in the running spot check is left out."""
    pairs = outputs.with_ranks(comparison, ranks)
    secrecy.require_unsealed(user, comparison.judge, outputs.as_items(comparison, pairs))
    name, found = comparison.judge.settings.asked[place].name, []
    round = spot_checks.under_way(comparison)
    for pair, sides in zip(pairs, outputs.read(comparison, pairs), strict=True):
        fingerprints = [outputs.fingerprint(comparison, fields) for fields in sides]
        alike = round.sample.filter(candidates__in=[each.candidates for each in fingerprints]) if round else None
        sampled = Fingerprints(() if alike is None else alike.values_list("candidates", "context"))
        if not any(each in sampled for each in fingerprints):
            found.append((pair, sides))
    judged = _disclosed(user, comparison, found)
    return [
        Change(pair.key, sides, [judged[item][name] for item in outputs.names(comparison, pair)])
        for pair, sides in found
    ]


def export(user: User, comparison: Comparison, form: str) -> Iterator[str]:
    """A row for each pair, system and question, as `blindcheck compare` reads them. It opens the spot checks."""
    exports.require_form(form)
    figures = results.stored(comparison)
    if comparison.state != Comparison.State.DONE or not figures:
        raise Refused("The verdicts and labels can be downloaded once the judge and any spot check have finished.")
    every_item = (each for pairs in outputs.chunks(comparison) for each in outputs.as_items(comparison, pairs))
    secrecy.require_unsealed(user, comparison.judge, every_item)
    checks = list(comparison.spot_checks.select_related("round"))
    for round in (check.round for check in checks if check.round):
        openings.open_round(round, user)
    audit.log(user, comparison.project_id, "exported the verdicts and labels of", comparison.name)
    snapshots = [labels.CheckSnapshot(check) for check in checks]
    count = snapshots[-1].pairs_done if snapshots else 0
    people = {place: labels.codes(comparison, snapshots, place, count) for place in comparison.questions}
    return exports.lines(COLUMNS, _rows(user, comparison, people), form)


def _rows(user: User, comparison: Comparison, people: Mapping[int, np.ndarray]) -> Iterator[dict[str, Any]]:
    asked = comparison.judge.settings.asked
    said = {place: verdicts.codes(comparison, place) for place in people}
    for chunk in outputs.chunks(comparison):
        for batch in exposure.batches(zip(chunk, outputs.read(comparison, chunk), strict=True), 50):
            judged = _disclosed(user, comparison, batch)
            for pair, _ in batch:
                names = outputs.names(comparison, pair)
                for place, question in comparison.questions.items():
                    for system, item in ((BASELINE, names[0]), (OTHER, names[-1])):
                        judgement = judged[item][asked[place].name]
                        label = people[place][pair.rank, system] if pair.rank < len(people[place]) else np.nan
                        yield {
                            "id": pair.key,
                            "system": comparison.systems[system],
                            "question": question.name,
                            "judge": WORDS.get(said[place][pair.rank, system]),
                            "human": WORDS.get(label),
                            "verdict": judgement.value,
                            "reason": next((each.reason for each in judgement.verdicts), ""),
                        }


def _disclosed(
    user: User, comparison: Comparison, pairs: Sequence[tuple[Pair, Sequence[outputs.Fields]]]
) -> dict[str, dict[str, Judgement]]:
    texts = {
        name: fields
        for pair, sides in pairs
        for name, fields in zip(outputs.names(comparison, pair), sides, strict=True)
    }
    questions = comparison.design.known_as or [exposure.EVERY_QUESTION]
    return disclosure.judgements(user, [comparison.run], texts, questions)[0]
