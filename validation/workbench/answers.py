"""Asking a judge about open items, and what is kept of its answers."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from blindcheck.judges import JudgeConfig
from judging import actions as judging
from judging import queries
from judging.models import Judge, Run
from labelling import importing, items
from validation.workbench.matching import Label

ESTIMATED_FROM = 10  # Items.


@dataclass(frozen=True)
class Answers:
    """A judge's answers on some items. Each list has an entry for each item."""

    item_ids: list[int]
    clusters: list[str | None]  # None for an item that belongs with no other.
    values: list[list[str | None]]  # A list for each of the judge's questions. None where it gave no answer.
    # What judging these items takes, whether the replies were paid for now or reused.
    tokens: int
    usd: float | None

    def on(self, place: int) -> dict[int, str | None]:
        return dict(zip(self.item_ids, self.values[place], strict=True))

    @property
    def cluster_of(self) -> dict[int, str | None]:
        return dict(zip(self.item_ids, self.clusters, strict=True))

    @property
    def usd_per_thousand(self) -> float | None:
        return None if self.usd is None else 1000 * self.usd / max(len(self.item_ids), 1)

    @property
    def tokens_per_item(self) -> int:
        return round(self.tokens / max(len(self.item_ids), 1))


def gather(run: Run, labels: Mapping[int, Label]) -> Answers | None:
    """Hands the run any of these items that it lacks. None until it has judged them all. It can be repeated."""
    config, item_ids = run.judge.settings, list(labels)
    given = set(run.items.values_list("name", flat=True))
    lacking = [item_id for item_id in item_ids if str(item_id) not in given]
    judging.add_items(run=run, items=((str(pk), fields) for pk, fields in texts(lacking, config)))
    values = []
    for question in config.asked:
        if (found := queries.outcomes(run, list(map(str, item_ids)), question.name)) is None:
            return None
        values.append([found.judgements[str(item_id)].value for item_id in item_ids])
    assert found
    return Answers(item_ids, _clusters(labels), values, found.tokens_in + found.tokens_out, found.usd)


def texts(item_ids: list[int], config: JudgeConfig) -> Iterator[tuple[int, dict[str, str]]]:
    for chunk in items.with_ids(item_ids):
        yield from ((item.pk, importing.fields(item, config.fields.columns)) for item in chunk)


def estimate(judge: Judge, item_ids: list[int]) -> queries.Estimate:
    """If no reply could be reused."""
    sample = [fields for _, fields in texts(item_ids[:ESTIMATED_FROM], judge.settings)]
    return queries.estimate(judge.settings, sample, len(item_ids), judge.endpoint.provider if judge.endpoint else "")


def _clusters(labels: Mapping[int, Label]) -> list[str | None]:
    """By the rule of each item's own round."""
    found: dict[int, str | None] = {}
    for chunk in items.with_ids(labels):
        for item in chunk:
            columns = labels[item.pk].source.round.design.cluster_columns
            shared = [text.strip() for text in importing.fields(item, columns).values()]
            found[item.pk] = hashlib.sha256(json.dumps(shared).encode()).hexdigest()[:12] if any(shared) else None
    return [found.get(item_id) for item_id in labels]
