"""Where labels meet judgements: gathering a validation's evidence, and storing the records built from it."""

import json
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, Sum

from blindcheck.records import evidence, export
from blindcheck.records.build import build
from blindcheck.records.judgements import summarise
from blindcheck.report.plots import plots
from judging import queries as judging
from judging.models import DATABASE
from labelling import exposure, importing
from labelling import queries as labelling
from labelling.exposure import Fingerprint
from labelling.models import Assignment, Entry, Queue
from validation.models import Entrant, Reading, Record, Validation
from validation.rounds import freshness, record_status, versions
from validation.rounds.sample import drawn_from, pool_sizes

MAX_REASON = 200
State = Validation.State


class Drawn(NamedTuple):
    """What a record needs of a `Sampled` row."""

    key: str
    stratum: str
    candidates: str
    context: str


def issue(validation: Validation, covered: int) -> None:
    """Builds the records that this look still lacks, on the ranks below `covered`, for the judges that are ready."""
    rows = validation.sample.filter(rank__lt=covered).order_by("rank").values_list(*Drawn._fields)
    sample = list(map(Drawn._make, rows))
    titles = versions.titles(validation.project_id)
    entrants = list(validation.entrants.select_related("judge", "run"))
    judges = {entrant: judge for entrant in entrants if (judge := _judge(entrant, titles[entrant.judge_id], sample))}
    if any(entrant not in judges and not entrant.tuned for entrant in entrants):
        return
    recorded = set(Record.objects.filter(entrant__in=entrants, look=validation.look).values_list("entrant", flat=True))
    if not (wanted := [entrant for entrant in judges if entrant.pk not in recorded]):
        return
    gathered = evidence.Evidence(
        title=validation.name,
        classes=validation.question.classes,
        positive=validation.question.positive_classes,
        ordinal=validation.question.ordinal,
        items=_items(validation, sample),
        judges=list(judges.values()),
        group_by=validation.group_by or None,
        criteria=evidence.Criteria(**validation.criteria, registered=True),
        sample=_sample(validation, covered, stratified_by=titles[entrants[0].judge_id]),
        history=_history(validation, sample, judges_measured=len(entrants)),
    )
    records = [_stored(entrant, covered, build(gathered, judges[entrant].name)) for entrant in wanted]
    with transaction.atomic(DATABASE):
        # It may have been paused, cancelled or recorded by another worker while these were being built.
        unchanged = Q(state__in=[State.RUNNING, State.EXHAUSTED]) | Q(state=State.RECORDED, covered=covered)
        current = Validation.objects.filter(unchanged, pk=validation.pk, look=validation.look)
        if current.update(state=State.RECORDED, covered=covered):
            Record.objects.bulk_create(records, ignore_conflicts=True)
            freshness.spend(validation, covered)


def pseudonyms(queue: Queue) -> dict[int, str]:
    """By user id."""
    users = queue.annotators.order_by("pk").values_list("user", flat=True)
    return {user_id: f"Annotator {number}" for number, user_id in enumerate(users, 1)}


def _stored(entrant: Entrant, covered: int, record: dict[str, Any]) -> Record:
    summary = {name: value for name, value in record.items() if name != "rows"}
    headline = {name: record[name] for name in ("n", "kappa", "sensitivity", "specificity")}
    row = Record(
        entrant=entrant,
        look=record["history"]["look"],
        covered=covered,
        hash=record["hash"],
        headline=headline
        | {name: record["criteria"] and record["criteria"][name] for name in ("result", "items_needed")},
        page=json.dumps({"record": summary, "plots": plots(record)}),
        body=export.as_json(record),
    )
    row.stamp = record_status.stamp(row)
    return row


def _judge(entrant: Entrant, name: str, sample: list[Drawn]) -> evidence.Judge | None:
    """None until it has judged the whole sample."""
    found = judging.outcomes(entrant.run, [sampled.key for sampled in sample])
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
        tuned=entrant.tuned,
    )


def _items(validation: Validation, sample: list[Drawn]) -> list[evidence.Item]:
    queue, names = validation.queue, pseudonyms(validation.queue)
    columns = [*queue.candidates, *filter(None, [validation.group_by])]

    def item(sampled: Drawn, labelled: labelling.Labelled) -> evidence.Item:
        fields = importing.fields(labelled, columns)
        return evidence.Item(
            id=sampled.key,
            labels=[
                evidence.Label(names[given.user_id], given.value, tie_break=number >= queue.labels_per_item)
                for number, given in enumerate(labelled.counted)
            ],
            gold=labelled.gold or None,
            drawn=labelled.state == Entry.State.DRAWN,
            dropped=None if labelled.gold else _why_dropped(labelled),
            stratum=sampled.stratum or None,
            group=fields.get(validation.group_by, "")[:MAX_REASON] or None,
            lengths=[len(fields[column]) for column in queue.candidates],
        )

    return [item(*pair) for pair in zip(sample, labelling.labelled(queue, range(len(sample))), strict=True)]


def _why_dropped(labelled: labelling.Labelled) -> str:
    reasons = [given.note for given in labelled.answers if given.state == Assignment.State.CANNOT]
    return f"cannot be labelled: {reasons[0][:MAX_REASON]}"


def _sample(validation: Validation, covered: int, stratified_by: str) -> evidence.Sample:
    assignments = Assignment.objects.filter(entry__queue=validation.queue, entry__rank__lt=covered)
    datasets, passed_over = drawn_from(validation, covered)
    return evidence.Sample(
        dataset=", ".join(dataset.name for dataset in datasets),
        dataset_size=sum(dataset.size for dataset in datasets),
        seed=validation.seed,
        registered_at=_moment(validation.registered_at or validation.created_at),
        min_per_class=validation.target[0],
        stratified_by=stratified_by if validation.stratified else None,
        pool=pool_sizes(validation, covered) if validation.stratified else {},
        skips=assignments.aggregate(skips=Sum("skips", default=0))["skips"],
        passed_over=passed_over,
    )


def _history(validation: Validation, sample: list[Drawn], judges_measured: int) -> evidence.History:
    earlier = Record.objects.filter(entrant__validation=validation, look__lt=validation.look).order_by("pk")
    readers = set(Reading.objects.filter(record__in=earlier).values_list("user_id", flat=True))
    fingerprints = (Fingerprint(sampled.candidates, sampled.context) for sampled in sample)
    return evidence.History(
        look=validation.look,
        earlier_records=list(earlier.values_list("hash", flat=True)),
        read_by=[name for user_id, name in pseudonyms(validation.queue).items() if user_id in readers],
        unsealed=[evidence.Unsealing(each.name, _moment(each.at)) for each in validation.unsealings.order_by("pk")],
        printed=exposure.has_seen_any(None, fingerprints),
        judges_measured=judges_measured,
        simulated=validation.simulated,
    )


def _moment(at: datetime) -> str:
    return at.strftime("%Y-%m-%dT%H:%M:%SZ")
