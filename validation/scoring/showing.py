"""The ways out for a scoring's rates and verdicts. Each notes what its reader has seen."""

import json
from collections.abc import Iterator
from typing import Any

from accounts import audit
from accounts.models import User
from blindcheck import passrate
from blindcheck.errors import Refused
from judging import queries
from labelling import exposure, importing, items
from labelling.exposure import Fingerprint
from validation.models import Scoring
from validation.rounds import disclosure, exports, judge_supply, secrecy
from validation.scoring import scorings

COLUMNS = ["id", "outcome", "value", "positive", "confidence", "doubtful", "self_judged", "config_hash"]
FEW = 20  # The rate of fewer items than this gives their verdicts away.


def tells_verdicts(rate: dict[str, Any]) -> bool:
    """The rate of a handful of items does, and so does that of items that all came out alike."""
    return bool(rate["n"] < FEW or rate["raw"]["estimate"] in (0, 1))


def show_rates(user: User, scoring: Scoring) -> None:
    """Call it before they are shown."""
    judge = scoring.run.judge
    secrecy.require_unsealed(user, judge, items.walk(scoring.dataset, stop=judge_supply.CHUNK))
    if any(map(tells_verdicts, scorings.by_question(scoring.result).values())):
        for chunk in items.at_positions(scoring.dataset_id, scorings.positions(scoring)[: judge_supply.CHUNK]):
            seen = (Fingerprint.of_item(item, judge.settings.fields) for item in chunk)
            exposure.expose(user, seen, _questions(scoring))


def cases(user: User, scoring: Scoring, ids: list[str]) -> list[disclosure.Case]:
    secrecy.require_unsealed(user, scoring.run.judge, items.with_keys(scoring.dataset_id, ids))
    stored = scoring.run.items.filter(name__in=ids).values_list("name", "texts")
    texts = {name: json.loads(text) for name, text in stored}
    (judged,) = disclosure.judgements(user, [scoring.run], texts, _questions(scoring))
    name = scoring.run.judge.name
    return [
        disclosure.Case(key, texts[key], {question if len(each) > 1 else name: each[question] for question in each})
        for key, each in judged.items()
    ]


def export(user: User, scoring: Scoring, form: str) -> Iterator[str]:
    """The lines that `blindcheck score` writes."""
    exports.require_form(form)
    secrecy.require_unsealed(user, scoring.run.judge, items.walk(scoring.dataset))
    if not scoring.result:
        raise Refused("The scores can be downloaded once every item is judged.")
    audit.log(user, scoring.dataset.project_id, "exported the scores of", scoring.dataset.name)
    judge, column = scoring.run.judge, scoring.model_column
    markers = [passrate.Marker(part) for part in scoring.record.parts().values()]

    def lines() -> Iterator[dict[str, Any]]:
        for chunk in items.at_positions(scoring.dataset_id, scorings.positions(scoring)):
            texts = {item.key: importing.fields(item, judge.settings.fields.columns) for item in chunk}
            (judged,) = disclosure.judgements(user, [scoring.run], texts, _questions(scoring))
            for item in chunk:
                line, model = (
                    queries.output_line(item.key, judged[item.key], judge.hash),
                    scorings.model_of(item, column),
                )
                for marker, (name, judgement) in zip(markers, judged[item.key].items(), strict=True):
                    (line["questions"][name] if "questions" in line else line).update(marker.marks(judgement, model))
                yield line

    if form == "csv" and len(markers) > 1:  # A row for each item and question.
        rows = (part | {"question": name} for line in lines() for name, part in line["questions"].items())
        return exports.lines([COLUMNS[0], "question", *COLUMNS[1:]], rows, form)
    return exports.lines(COLUMNS, lines(), form)


def _questions(scoring: Scoring) -> list[str]:
    return scoring.record.entrant.round.design.known_as
