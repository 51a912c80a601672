"""Judging a whole dataset with a judge whose record holds, and correcting its pass rate."""

import uuid
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from blindcheck import passrate
from blindcheck.breakdown import Breakdown
from blindcheck.errors import BadInput, Refused
from blindcheck.questions import UNNAMED
from blindcheck.stats import alarm, sampling
from judging import actions as judging
from judging import queries
from judging.caps import Caps
from judging.models import DATABASE, Run
from labelling import importing, items
from labelling.models import Dataset
from validation.models import Record, Scoring, Watch
from validation.rounds import drafts, jobs, judge_supply, movements, record_status, secrecy
from validation.rules.history import State
from validation.scoring import rechecks, spot_results


class Count(NamedTuple):
    """The scored items, on one question."""

    name: str
    part: dict[str, Any]  # Of the record.
    tally: passrate.Tally
    breakdown: Breakdown
    swaps: list[tuple[bool, Hashable]]  # For each item that was judged in two orders: whether they agreed; its cluster.

    def swap_rate(self) -> alarm.Rate:
        clusters = spot_results.numbered([cluster for _, cluster in self.swaps], self.breakdown)
        return alarm.rate([agreed for agreed, _ in self.swaps], clusters)


def of_project(project_id: int) -> QuerySet[Scoring]:
    found = Scoring.objects.filter(record__entrant__round__project_id=project_id)
    found = found.exclude(record__entrant__round__state=State.DELETING)
    return found.select_related("run__judge", "record__entrant__round").defer(
        "record__page", "record__body", "record__row_ids"
    )


def require_can_score(record: Record) -> dict[str, Any]:
    if record.entrant.judge.imported:
        raise Refused("This judge's verdicts were uploaded, so there is no endpoint to score with.")
    return record_status.require_holds(record)


def start(
    *, actor: User, record: Record, dataset: Dataset, model_column: str = "", caps: Caps | None = None
) -> Scoring:
    require_can_score(record)
    fresh = movements.of_judge(record.entrant.judge).exists()
    return _start(actor, Scoring(record=record, model_column=model_column), dataset, caps, fresh=fresh)


def start_on_traffic(*, actor: User, record: Record, dataset: Dataset, caps: Caps, sample_size: int) -> Scoring:
    """For a watch. It asks how the judge answers now, so it reuses no reply. Uploaded verdicts must be there."""
    scoring = Scoring(record=record, sample_size=sample_size if sample_size < dataset.size else None)
    return _start(actor, scoring, dataset, caps, fresh=True)


def _start(actor: User, scoring: Scoring, dataset: Dataset, caps: Caps | None, *, fresh: bool) -> Scoring:
    record, judge = scoring.record, scoring.record.entrant.judge
    summary = record_status.require_holds(record)
    drafts.require_columns(dataset, [*judge.settings.fields.columns, *filter(None, [scoring.model_column])])
    secrecy.require_unsealed(actor, judge, items.walk(dataset, stop=judge_supply.CHUNK))
    with transaction.atomic(DATABASE):
        scoring.run = judging.start_run(
            judge=judge,
            key=f"scoring {uuid.uuid4()}",
            caps=caps,
            fresh=fresh,
            served_models=summary["served_models"],
            usual_failures=None if judge.imported else rechecks.usual_failures(record),
        )
        scoring.dataset_id = dataset.pk
        scoring.model_column = scoring.model_column or passrate.model_column(dataset.columns)
        scoring.save()
        jobs.wake(scoring)
    audit.log(actor, dataset.project_id, "started scoring", f"{dataset.name} with {judge.name}")
    return scoring


def cancel(*, actor: User, scoring: Scoring) -> None:
    if scoring.result:
        raise Refused("This scoring has ended, so there is nothing to cancel.")
    movements.note_other_model(scoring.run)  # Before the pause that shows it is gone.
    judging.cancel_run(scoring.run)
    audit.log(actor, scoring.dataset.project_id, "cancelled the scoring of", scoring.dataset.name)


def advance(scoring: Scoring) -> jobs.Next:
    following = _add_spot_result(scoring) if scoring.result else _score(scoring)
    if following == jobs.Rest.FINISHED:
        for watch in Watch.objects.filter(periods__scoring=scoring).only("pk"):
            jobs.wake(watch)
    return following


def _score(scoring: Scoring) -> jobs.Next:
    if scoring.run.state == Run.State.CANCELLED:
        return jobs.Rest.FINISHED
    movements.note_other_model(scoring.run)
    cursor = judge_supply.give_dataset(scoring.run, scoring.dataset, scoring.dataset_cursor, positions(scoring))
    if cursor > scoring.dataset_cursor:
        Scoring.objects.filter(pk=scoring.pk).update(dataset_cursor=cursor)
        return jobs.NOW
    if queries.progress(scoring.run).items_done < scoring.size:
        return jobs.Rest.WATCHING

    counts, results = _counted(scoring), {}
    for each in counts:
        validated = _is_validated_data(scoring, each.part)
        results[each.name] = passrate.summary(each.part, each.tally, validated_data=validated, breakdown=each.breakdown)
    doubtful = list(dict.fromkeys(item_id for each in counts for item_id in each.tally.doubtful))
    Scoring.objects.filter(pk=scoring.pk).update(tally={"doubtful": doubtful}, result=_joined(results))
    return jobs.Rest.FINISHED


def _add_spot_result(scoring: Scoring) -> jobs.Next:
    if not scoring.spot_result and (check := scoring.spot_checks.filter(state=State.RECORDED).first()):
        found = {
            each.name: spot_results.result(check, number, each.tally, each.breakdown, each.swap_rate())
            for number, each in enumerate(_counted(scoring))
        }
        Scoring.objects.filter(pk=scoring.pk, spot_checks__state=State.RECORDED).update(spot_result=_joined(found))
    return jobs.Rest.FINISHED


def by_question(result: dict[str, Any] | None) -> dict[str, dict[str, Any]]:
    """A scoring's `result` or `spot_result`, which has `questions` only if there are several."""
    return result.get("questions") or {UNNAMED: result} if result else {}


def in_order(result: dict[str, Any] | None, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The same, under the design's own names and in their order, which PostgreSQL does not keep."""
    return {name: result["questions"][name] if len(names) > 1 else result for name in names} if result else {}


def headline(scoring: Scoring) -> dict[str, Any] | None:
    """The rate to quote, in the shape of its `result`."""
    spots = by_question(scoring.spot_result)
    found = {name: passrate.headline(rate, spots.get(name)) for name, rate in by_question(scoring.result).items()}
    return _joined(found) if found else None


def _counted(scoring: Scoring) -> list[Count]:
    columns, parts = scoring.dataset.columns, scoring.record.parts()
    counts = [Count(name, part, passrate.Tally(), Breakdown(part, columns), []) for name, part in parts.items()]
    markers, asked = [passrate.Marker(part) for part in parts.values()], scoring.record.entrant.round.judge_questions
    for chunk in items.at_positions(scoring.dataset_id, positions(scoring)):
        fields = [
            importing.fields(item, [name for each in counts for name in each.breakdown.columns]) for item in chunk
        ]
        models = [model_of(item, scoring.model_column) for item in chunk]
        for count, marker, question in zip(counts, markers, asked, strict=True):
            if (found := queries.outcomes(scoring.run, [item.key for item in chunk], question)) is None:
                raise BadInput("Some items are being judged again. The rate follows once they are done.")
            for item, texts, model in zip(chunk, fields, models, strict=True):
                marks = marker.count(count.tally, item.key, found.judgements[item.key], model)
                count.breakdown.add(texts, marks["positive"])
                if (agreed := found.judgements[item.key].consistent) is not None:
                    count.swaps.append((agreed, count.breakdown.cluster_of(texts)))
    return counts


def positions(scoring: Scoring) -> Sequence[int]:
    """Of the items to score. A sample is the start of the order that a spot check draws from, so it holds those too."""
    if scoring.sample_size is None:
        return range(scoring.dataset.size)
    return sorted(sampling.random_order(scoring.dataset.size, scoring.seed)[: scoring.sample_size].tolist())


def model_of(item: items.StoredItem, column: str) -> str:
    return column and importing.fields(item, [column])[column]


def _joined(results: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {"questions": results} if len(results) > 1 else next(iter(results.values()))


def _is_validated_data(scoring: Scoring, record: dict[str, Any]) -> bool:
    """Whether the record's items are a fair sample of exactly these."""
    if scoring.sample_size:
        return False
    if record["format"] == 1:  # It names no file.
        validated, sample = scoring.record.entrant.round.dataset, record["sample"]
        return validated.pk == scoring.dataset_id and sample["dataset_size"] == validated.size
    return passrate.is_validated_data(record, scoring.dataset.content_hash)
