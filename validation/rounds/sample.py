"""Drawing a validation's items in their seeded order, and giving each its rank in the queue."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Count, Max

from blindcheck.stats import sampling
from judging import queries as judging
from judging.models import DATABASE, Run
from labelling.exposure import Fingerprint, Fingerprints
from labelling.models import Dataset, Item
from validation.models import Sampled, Validation
from validation.rounds import freshness, planning
from validation.rounds.judge_supply import CHUNK

LATER = ", from item "


def drawn_count(validation: Validation) -> int:
    return validation.sample.aggregate(count=Max("position", default=-1) + 1)["count"]


def ranked_count(validation: Validation) -> int:
    return validation.sample.aggregate(count=Max("rank", default=-1) + 1)["count"]


def all_drawn(validation: Validation) -> bool:
    return validation.drawn >= sum(dataset.size for dataset in _datasets(validation))


def draw(validation: Validation, up_to: int) -> None:
    """Draws towards `up_to` items in all, at most a chunk at a time."""
    have = drawn_count(validation)
    start, wanted = validation.drawn, min(up_to - have, CHUNK)
    if wanted <= 0 or not (items := list(_next_items(validation, wanted))):
        return
    fields = validation.question.fields
    prints = [Fingerprint.of_item(item, fields) for item in items]
    used = _used(validation, prints, added=items[0].dataset_id != validation.dataset_id)
    earlier_files = validation.dataset_ids[: _file_number(validation, items[0]) - 1]
    same_key = Item.objects.filter(dataset__in=earlier_files, key__in=[item.key for item in items])
    taken = set(same_key.values_list("key", flat=True))
    fresh = [(turn, *pair) for turn, pair in enumerate(zip(items, prints, strict=True), start) if pair[1] not in used]
    rows = [
        Sampled(
            validation=validation,
            position=position,
            passed_over=turn - position,
            rank=None if validation.stratified else position,
            item_id=item.pk,
            # Files that number their rows repeat each other's ids.
            key=f"{item.key} (file {_file_number(validation, item)})" if item.key in taken else item.key,
            **fingerprint._asdict(),
        )
        for position, (turn, item, fingerprint) in enumerate(fresh, have)
    ]
    with transaction.atomic(DATABASE):
        if Validation.objects.filter(pk=validation.pk, drawn=start).update(drawn=start + len(items)):
            Sampled.objects.bulk_create(rows, batch_size=500)
    validation.refresh_from_db(fields=["drawn"])


def stratify(validation: Validation, run: Run) -> None:
    """Ranks the judged part of the pool that has no ranks yet.

    A later part of the same file joins the first one's strata. Another file may differ, so it gets strata of its own.
    """
    pool = list(validation.sample.filter(rank=None).order_by("position"))
    found = judging.outcomes(run, [sampled.key for sampled in pool])
    if not pool or found is None:
        return
    positive = validation.question.positive_classes
    ordered = [found.judgements[sampled.key] for sampled in pool]
    calls = [sampling.NO_CALL if each.value is None else int(each.value in positive) for each in ordered]
    unanimous = [each.confidence in (None, 1) for each in ordered]
    names = validation.strata
    if not names:
        strata = sampling.stratify(calls, unanimous, planning.expected_sample(validation)[0])
        names = [strata.names[stratum] for stratum in strata.of_kind]
    stratum_of = [names[kind] for kind in sampling.kinds(calls, unanimous)]
    order = sampling.serving_order([names.index(name) for name in stratum_of], validation.seed)
    start, own = pool[0].position, ""
    if start and validation.drawn > validation.dataset.size:
        own, validation.least_run = f"{LATER}{start + 1}", start + min(len(pool), sampling.BLOCK)
    for rank, place in enumerate(order.tolist(), start):
        pool[place].rank, pool[place].stratum = rank, stratum_of[place] + own
    with transaction.atomic(DATABASE):
        Validation.objects.filter(pk=validation.pk).update(strata=names, least_run=validation.least_run)
        Sampled.objects.bulk_create(
            pool, 500, update_conflicts=True, update_fields=["rank", "stratum"], unique_fields=["id"]
        )
    validation.strata = names


def pool_sizes(validation: Validation, covered: int) -> dict[str, int]:
    """By stratum, with neighbours side by side. A file that the ranks below `covered` never reach is left out."""

    def place(stratum: str) -> tuple[int, int]:
        name, _, start = stratum.partition(LATER)
        return int(start or 0), validation.strata.index(name)

    sizes = dict(validation.sample.exclude(rank=None).values_list("stratum").annotate(Count("pk")))
    return {stratum: sizes[stratum] for stratum in sorted(sizes, key=place) if place(stratum)[0] <= covered}


def drawn_from(validation: Validation, covered: int) -> tuple[list[Dataset], int]:
    """The datasets that the ranks below `covered` speak for, and how many of their items were passed over."""
    ranked = validation.sample.exclude(rank=None)
    if validation.stratified:
        last = ranked.filter(stratum__in=pool_sizes(validation, covered)).latest("position")
    else:
        last = ranked.get(rank=covered - 1)
    return _datasets(validation)[: _file_number(validation, Item.objects.get(pk=last.item_id))], last.passed_over


def _datasets(validation: Validation) -> list[Dataset]:
    found = Dataset.objects.only("name", "size").in_bulk(validation.dataset_ids)
    return [found[pk] for pk in validation.dataset_ids]


def _file_number(validation: Validation, item: Item) -> int:
    return validation.dataset_ids.index(item.dataset_id) + 1


def _next_items(validation: Validation, count: int) -> Iterator[Item]:
    """From one dataset. Each that was added follows the ones before it, in an order of its own."""
    start = validation.drawn
    for number, dataset in enumerate(_datasets(validation)):
        if start < dataset.size:
            positions = sampling.random_order(dataset.size, validation.seed + number)[start : start + count].tolist()
            items = {item.position: item for item in Item.objects.filter(dataset=dataset, position__in=positions)}
            yield from (items[position] for position in positions)
            return
        start -= dataset.size


def _used(validation: Validation, among: list[Fingerprint], *, added: bool) -> Fingerprints:
    """Items that are not fresh: an avoided validation had them, or an added file repeats them."""
    wanted = {fingerprint.candidates for fingerprint in among}
    rows = list(freshness.spent(validation.avoids).filter(candidates__in=wanted).values_list("candidates", "context"))
    if added:
        rows += validation.sample.filter(candidates__in=wanted).values_list("candidates", "context")
    return Fingerprints(rows)
