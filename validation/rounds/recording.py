"""Where labels meet judgements: gathering a round's evidence, and storing the records built from it."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Sum

from blindcheck.design import NO_CLUSTERS
from blindcheck.records import evidence, export
from blindcheck.records.build import build
from blindcheck.records.judgements import summarise
from blindcheck.report.plots import plots
from judging import queries as judging
from labelling import exposure, importing
from labelling import queries as labelling
from labelling.exposure import Fingerprint
from labelling.models import Assignment, Queue
from validation.models import Entrant, Reading, Record, Round
from validation.rounds import events, jobs, openings, record_status, sample, versions
from validation.rules.history import Act, State

MAX_REASON = 200


class Drawn(NamedTuple):
    """What a record needs of a `Sampled` row."""

    key: str
    candidates: str
    context: str

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(self.candidates, self.context)


def issue(round: Round, covered: int) -> bool:
    """Ends the look on the ranks below `covered`, with a record for each judge that is ready and has none."""
    before = round.history
    records = [] if round.kind == Round.Kind.SPOT_CHECK else _built(round, covered)
    if records is None:
        return False
    with events.locked(round):
        if round.history != before:
            return True  # Someone acted while the records were being built, so they may be out of date.
        Record.objects.bulk_create(records, ignore_conflicts=True)
        if before.state != State.RECORDED:
            events.add(round, Act.RECORDED, covered=covered)
        if before.opened:
            openings.add_items(round, covered)
        if round.scoring:
            jobs.wake(round.scoring)
    return True


def pseudonyms(queue: Queue) -> dict[int, str]:
    """By user id."""
    users = queue.annotators.order_by("pk").values_list("user", flat=True)
    return {user_id: f"Annotator {number}" for number, user_id in enumerate(users, 1)}


def cluster_by(round: Round) -> str | None:
    if round.design.cluster == NO_CLUSTERS:
        return None
    return round.design.cluster or (evidence.CONTEXT if round.fields.context else None)


def cluster_columns(round: Round) -> tuple[str, ...]:
    """Items belong together if they are the same in all of these."""
    if round.design.cluster == NO_CLUSTERS:
        return ()
    return (round.design.cluster,) if round.design.cluster else round.fields.context


def cluster_of(fields: dict[str, str], columns: tuple[str, ...]) -> str | None:
    texts = [" ".join(fields[column].split()) for column in columns]
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16] if any(texts) else None


def _built(round: Round, covered: int) -> list[Record] | None:
    """None if no judge that lacks a record is ready, or if one of the registered judges is not."""
    drawn = list(map(Drawn._make, round.sample.filter(rank__lt=covered).order_by("rank").values_list(*Drawn._fields)))
    titles = versions.titles(round.project_id)
    entrants = list(round.entrants.select_related("judge", "run"))
    judges = {each: judge for each in entrants if (judge := _judge(round, each, titles[each.judge_id], drawn))}
    if any(entrant not in judges and entrant.attempt == 1 for entrant in entrants):
        return None
    records = Record.objects.filter(entrant__in=entrants, look=round.history.look)
    recorded = set(records.values_list("entrant", flat=True))
    if not (wanted := [entrant for entrant in judges if entrant.pk not in recorded]):
        return None

    question, weighting = round.question, sample.weighting(round, covered)
    items = _items(round, drawn, weighting.strata)
    assert round.design.criteria
    gathered = evidence.Evidence(
        title=round.name,
        question=evidence.Question(question.name, question.rubric),
        classes=question.classes,
        positive=question.positive,
        ordinal=question.ordinal,
        items=items,
        judges=list(judges.values()),
        group_by=round.design.group_by,
        cluster_by=cluster_by(round),
        criteria=evidence.Criteria(**round.design.criteria.model_dump(), registered=True),
        sample=_sample(round, items, weighting, stratified_by=titles[entrants[0].judge_id]),
        history=_history(round, drawn, judges_measured=len(entrants)),
        issuer="server",
    )
    return [stored(entrant, covered, build(gathered, judges[entrant].name)) for entrant in wanted]


def stored(entrant: Entrant, covered: int, record: Mapping[str, Any]) -> Record:
    summary = {name: value for name, value in record.items() if name != "rows"}
    headline = {name: record[name] for name in ("n", "kappa", "sensitivity", "specificity")}
    headline |= {name: record["criteria"] and record["criteria"][name] for name in ("result", "items_needed")}
    row = Record(
        entrant=entrant,
        look=record["history"]["look"],
        covered=covered,
        tuned=record["tuned"],
        hash=record["hash"],
        headline=headline,
        page=json.dumps({"record": summary, "plots": plots(record)}),
        body=export.as_json(record),
    )
    row.stamp = record_status.stamp(row)
    return row


def _judge(round: Round, entrant: Entrant, name: str, drawn: list[Drawn]) -> evidence.Judge | None:
    """None until it has judged the whole sample."""
    found = judging.outcomes(entrant.started_run, [sampled.key for sampled in drawn])
    if found is None:
        return None
    distinct = {id(judgement): judgement for judgement in found.judgements.values()}
    summaries = {key: summarise(judgement) for key, judgement in distinct.items()}
    cost = evidence.Cost(found.usd, found.tokens_in, found.tokens_out, found.calls)
    return evidence.Judge(
        name=name,
        judgements={key: summaries[id(judgement)] for key, judgement in found.judgements.items()},
        config=entrant.judge.config,
        config_hash=entrant.judge.hash,
        served_models=sorted(found.served_models),
        cost=None if entrant.judge.imported else cost,
        imported=entrant.judge.imported,
        tuned=openings.is_tuned(round, entrant.judge, entrant.attempt, (each.fingerprint for each in drawn)),
    )


def _items(round: Round, drawn: list[Drawn], strata: Sequence[str | None]) -> list[evidence.Item]:
    queue, names, groups, together = round.queue, pseudonyms(round.queue), round.design.group_by, cluster_columns(round)
    columns = [*queue.candidates, *groups, *together]

    def item(sampled: Drawn, stratum: str | None, labelled: labelling.Labelled) -> evidence.Item:
        fields = importing.fields(labelled, columns)
        return evidence.Item(
            id=sampled.key,
            labels=[
                evidence.Label(names[given.user_id], given.values[0], tie_break=number >= queue.labels_per_item)
                for number, given in enumerate(labelled.counted(0))
            ],
            gold=labelled.golds[0] or None,
            drawn=labelled.drawn[0],
            dropped=None if labelled.golds[0] else _why_dropped(labelled),
            stratum=stratum,
            groups=[fields[column][:MAX_REASON] or None for column in groups],
            cluster=cluster_of(fields, together),
            lengths=[len(fields[column]) for column in queue.candidates],
        )

    return [item(*parts) for parts in zip(drawn, strata, labelling.labelled(queue, range(len(drawn))), strict=True)]


def _why_dropped(labelled: labelling.Labelled) -> str:
    reasons = [given.note for given in labelled.answers if given.state == Assignment.State.CANNOT]
    return f"cannot be labelled: {reasons[0][:MAX_REASON]}"


def _sample(
    round: Round, items: list[evidence.Item], weighting: sample.Weighting, stratified_by: str
) -> evidence.Sample:
    assignments = Assignment.objects.filter(entry__queue=round.queue, entry__rank__lt=len(items))
    datasets = [file.dataset for file in weighting.files]
    labelled = Counter(
        file.dataset.pk
        for file in weighting.files
        for item in items[file.positions.start : file.positions.stop]
        if item.gold
    )
    return evidence.Sample(
        dataset=", ".join(dataset.name for dataset in datasets),
        dataset_size=sum(dataset.size for dataset in datasets),
        files=[evidence.DataFile(each.name, each.content_hash, each.size, labelled[each.pk]) for each in datasets],
        seed=round.design.seed,
        registered_at=_moment(round.registered_at or round.created_at),
        min_per_class=round.goal.per_class,
        stratified_by=stratified_by if round.design.stratified else None,
        pool=weighting.sizes,
        skips=assignments.aggregate(skips=Sum("skips", default=0))["skips"],
        passed_over=weighting.passed_over,
    )


def _history(round: Round, drawn: list[Drawn], judges_measured: int) -> evidence.History:
    earlier = Record.objects.filter(entrant__round=round, look__lt=round.history.look).order_by("pk")
    readers = set(Reading.objects.filter(record__in=earlier).values_list("user_id", flat=True))
    unsealed = round.events.filter(act=Act.UNSEALED).order_by("pk")
    return evidence.History(
        look=round.history.look,
        earlier_records=list(earlier.values_list("hash", flat=True)),
        read_by=[name for user_id, name in pseudonyms(round.queue).items() if user_id in readers],
        unsealed=[evidence.Unsealing(event.actor_name, _moment(event.at)) for event in unsealed],
        printed=exposure.has_seen_any(None, (each.fingerprint for each in drawn)),
        judges_measured=judges_measured,
        simulated=round.simulated,
    )


def _moment(at: datetime) -> str:
    return at.strftime("%Y-%m-%dT%H:%M:%SZ")
