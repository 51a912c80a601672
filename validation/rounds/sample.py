"""Drawing a round's items in their seeded order, and giving each its rank in the queue."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import Count, Max, Sum

from blindcheck.stats import sampling
from judging import queries as judging
from judging.models import DATABASE, Run
from labelling import items
from labelling.exposure import Fingerprint, Fingerprints
from labelling.models import Dataset, Item
from validation.models import Round, Sampled, Segment, Stratum
from validation.rounds import openings, piloted, planning, secrecy
from validation.rules.snapshot import Sample


class File(NamedTuple):
    dataset: Dataset
    turns: int  # How far into its seeded order the sample has come.
    positions: range  # Of its items in the sample. No pool spans two files, so these are also their ranks.

    @property
    def is_drawn(self) -> bool:
        return self.turns >= self.dataset.size

    @property
    def fresh_size(self) -> int:
        """Its items that could have been drawn, going by the share that was passed over so far."""
        return math.ceil(self.dataset.size * len(self.positions) / self.turns)


def files(round: Round) -> list[File]:
    datasets = Dataset.objects.only("name", "size", "content_hash").in_bulk(round.dataset_ids)
    segments = round.segments.values_list("dataset_id").annotate(Max("end"), Sum("taken"))
    drawn = {dataset_id: (turns, taken) for dataset_id, turns, taken in segments}
    found, start = [], 0
    for dataset_id in round.dataset_ids:
        turns, taken = drawn.get(dataset_id, (0, 0))
        found.append(File(datasets[dataset_id], turns, range(start, start + taken)))
        start += taken
    return found


def summary(round: Round) -> Sample:
    found = files(round)
    sampled = [file for file in found if file.positions]
    drawn = found[-1].positions.stop
    whole = Sample(drawn, drawn, all(file.is_drawn for file in found), [file.positions for file in sampled])
    if not round.design.stratified:
        return whole
    ranked = round.sample.aggregate(count=Max("rank", default=-1) + 1)["count"]
    pool_size = planning.expected_sample(round).pool
    pool_is_drawn = drawn > ranked and (drawn >= ranked + pool_size or sampled[-1].is_drawn)
    return whole._replace(ranked=ranked, pool_size=pool_size, pool_is_drawn=pool_is_drawn)


def draw(round: Round, up_to: int) -> bool:
    """Draws one chunk of one file, towards `up_to` items in all."""
    found = files(round)
    number = next((number for number, file in enumerate(found) if not file.is_drawn), None)
    if number is None or (wanted := up_to - found[-1].positions.stop) <= 0:
        return False
    file = found[number]
    order = sampling.random_order(file.dataset.size, round.design.seed + number)
    chunk = next(items.at_positions(file.dataset.pk, order[file.turns : file.turns + wanted].tolist()))
    fingerprints = [Fingerprint.of_item(item, round.fields) for item in chunk]
    fresh = _fresh(round, chunk, fingerprints, added=number > 0)
    earlier = Item.objects.filter(dataset__in=round.dataset_ids[:number], key__in=[item.key for item in chunk])
    repeated_ids = set(earlier.values_list("key", flat=True))
    turns_before = sum(each.turns for each in found)

    rows: list[Sampled] = []
    for turn, (item, fingerprint, is_fresh) in enumerate(zip(chunk, fingerprints, fresh, strict=True), turns_before):
        if is_fresh:
            position = file.positions.stop + len(rows)
            sampled = Sampled(round=round, position=position, passed_over=turn - position, **fingerprint._asdict())
            sampled.rank = None if round.design.stratified else position
            sampled.item_id = item.pk
            # Files that number their rows repeat each other's ids.
            sampled.key = f"{item.key} (file {number + 1})" if item.key in repeated_ids else item.key
            rows.append(sampled)
    stretch = {"start": file.turns, "end": file.turns + len(chunk), "taken": len(rows)}
    try:
        with transaction.atomic(DATABASE):
            Segment.objects.create(round=round, dataset_id=file.dataset.pk, **stretch)
            Sampled.objects.bulk_create(rows, batch_size=500)
    except IntegrityError:
        return False  # A worker that had been taken for dead drew the same stretch.
    return True


def has_new_items(round: Round, dataset: Dataset) -> bool:
    """Whether the file has any item that the sample could take."""
    return any(
        any(_fresh(round, chunk, [Fingerprint.of_item(item, round.fields) for item in chunk], added=True))
        for chunk in items.walk(dataset)
    )


def stratify(round: Round, run: Run) -> bool:
    """Ranks the pool that has no ranks yet. A later pool from the same file joins the first one's strata."""
    unranked = round.sample.filter(rank=None).order_by("position")
    if not (first := unranked.first()):
        return False
    dataset, _, positions = next(file for file in files(round) if first.position in file.positions)
    by = planning.stratifying_question(round)
    pool = list(unranked.filter(position__lt=positions.stop))
    if (found := judging.outcomes(run, [sampled.key for sampled in pool], round.judge_questions[by])) is None:
        return False
    ordered = [found.judgements[sampled.key] for sampled in pool]
    calls = [
        sampling.NO_CALL if each.value is None else int(each.value in round.design.questions[by].positive)
        for each in ordered
    ]
    unanimous = [each.confidence in (None, 1) for each in ordered]
    with transaction.atomic(DATABASE):
        if not round.sample.select_for_update(no_key=True).filter(pk=pool[0].pk, rank=None).values_list("pk"):
            return False
        strata = list(round.strata.filter(dataset_id=dataset.pk).order_by("pk")) or _cut(
            round, dataset, calls, unanimous
        )
        place_of = {kind: place for place, stratum in enumerate(strata) for kind in stratum.kinds}
        places = [place_of[kind] for kind in sampling.kinds(calls, unanimous)]
        for rank, index in enumerate(sampling.serving_order(places, round.design.seed).tolist(), pool[0].position):
            pool[index].rank, pool[index].stratum = rank, strata[places[index]]
        Sampled.objects.bulk_create(
            pool, 500, update_conflicts=True, update_fields=["rank", "stratum"], unique_fields=["id"]
        )
    return True


class Weighting(NamedTuple):
    """What a record on the first ranks of a sample speaks for."""

    files: list[File]
    sizes: dict[str, int]  # By stratum, with neighbours side by side. Empty if all items weigh the same.
    strata: Sequence[str | None]  # Of each item, by rank.
    passed_over: int
    judged: Mapping[str, int] = {}  # The pool's true counts, where `sizes` are scaled up to several files' sizes.


def weighting(round: Round, covered: int) -> Weighting:
    """Each file that the ranks below `covered` reach weighs as much as its size."""
    return _by_strata(round, covered) if round.design.stratified else _by_files(round, covered)


def _by_files(round: Round, covered: int) -> Weighting:
    reached = [file for file in files(round) if file.positions and file.positions.start < covered]
    passed_over = round.sample.get(rank=covered - 1).passed_over
    if len(reached) == 1:
        return Weighting(reached, {}, [None] * covered, passed_over)
    named = {f"{file.dataset.name} (file {number})": file for number, file in enumerate(reached, 1)}
    strata = [name for name, file in named.items() for _ in file.positions]
    return Weighting(reached, {name: file.fresh_size for name, file in named.items()}, strata[:covered], passed_over)


def _by_strata(round: Round, covered: int) -> Weighting:
    labelled = list(round.sample.filter(rank__lt=covered).order_by("rank").values_list("stratum", flat=True))
    dataset_ids = set(round.strata.filter(pk__in=set(labelled)).values_list("dataset_id", flat=True))
    reached = [file for file in files(round) if file.dataset.pk in dataset_ids]
    pooled = round.sample.filter(stratum__dataset_id__in=dataset_ids)
    counts = dict(pooled.values_list("stratum").annotate(Count("pk")))
    names, sizes = {}, {}
    for number, file in enumerate(reached, 1):
        own = round.strata.filter(dataset_id=file.dataset.pk, pk__in=counts).order_by("pk")
        scale = file.fresh_size / sum(counts[stratum.pk] for stratum in own) if len(reached) > 1 else 1
        for stratum in own:
            names[stratum.pk] = f"{stratum.name} (file {number})" if len(reached) > 1 else stratum.name
            sizes[names[stratum.pk]] = math.ceil(counts[stratum.pk] * scale)
    judged = {name: counts[pk] for pk, name in names.items()} if len(reached) > 1 else {}
    return Weighting(reached, sizes, [names[pk] for pk in labelled], pooled.latest("position").passed_over, judged)


def _cut(round: Round, dataset: Dataset, calls: Sequence[int], unanimous: Sequence[bool]) -> list[Stratum]:
    cut = sampling.stratify(calls, unanimous, planning.expected_sample(round).items)
    return [
        Stratum.objects.create(
            round=round,
            dataset_id=dataset.pk,
            name=name,
            kinds=[kind for kind, stratum in enumerate(cut.of_kind) if stratum == number],
        )
        for number, name in enumerate(cut.names)
    ]


def _fresh(round: Round, chunk: list[items.StoredItem], fingerprints: list[Fingerprint], *, added: bool) -> list[bool]:
    """An item is not fresh if its labels were opened, if it is reserved, or if an added file repeats it."""
    used = [openings.opened_among(round.passes_over.values_list("pk", flat=True), fingerprints)]
    if added:
        earlier = round.sample.filter(candidates__in={each.candidates for each in fingerprints})
        used.append(Fingerprints(earlier.values_list("candidates", "context")))
    seen = [False] * len(fingerprints)
    if round.kind == Round.Kind.SPOT_CHECK:  # Its result allows for the few that nobody may label.
        seen = secrecy.seen_by_all(round.design.annotator_ids, fingerprints, round.design.known_as)
    reserved = piloted.Reserved(round)
    return [
        not is_seen and not any(each in known for known in used) and not reserved.has(item, each)
        for item, each, is_seen in zip(chunk, fingerprints, seen, strict=True)
    ]
