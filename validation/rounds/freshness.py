"""Which earlier samples a new validation passes over, whole, because their items would flatter its judges."""

from collections.abc import Iterable, Iterator

from django.db import connections, transaction
from django.db.models import F, Q, QuerySet

from accounts.models import User
from judging.models import DATABASE, Judge
from labelling import exposure
from labelling.exposure import Fingerprint
from labelling.models import Exposure
from validation.models import Entrant, SpentItem, SpentSample, Validation
from validation.rounds import versions

# What a stratified sample leaves of its pool is no fair sample, so all of the pool is spent.
SPEND = """
    INSERT INTO validation_spentitem (sample_id, position, item_id, candidates, context)
    SELECT validation_id, position, item_id, candidates, context FROM validation_sampled
    WHERE validation_id = %s AND (%s OR rank < %s) ON CONFLICT DO NOTHING
"""


def spend(validation: Validation, up_to: int) -> None:
    """The labels on the ranks below `up_to` are coming out, so they may shape any judge that is written from now on."""
    if not up_to:
        return
    entrants = validation.entrants.all()
    if validation.scoring:
        entrants = Entrant.objects.filter(pk=validation.scoring.record.entrant_id)
    judges = list(entrants.values("judge", "tuned", hash=F("judge__hash")))
    about = {"project_id": validation.project_id, "dataset_id": validation.dataset_id, "judges": judges}
    with transaction.atomic(DATABASE), connections[DATABASE].cursor() as cursor:
        SpentSample.objects.update_or_create(pk=validation.pk, defaults=about)
        cursor.execute(SPEND, [validation.pk, validation.stratified, up_to])


def to_avoid(draft: Validation, lead: User) -> list[int]:
    """A judge must not be measured on items that helped to choose it.

    Nor may it be measured by annotators who have all read some of a sample: what people read is the judge's mistakes.
    """
    judges = [entrant.judge for entrant in draft.entrants.select_related("judge")]
    found = set(draft.avoids)
    for earlier in SpentSample.objects.filter(project_id=draft.project_id):
        if any(_tuned_on(earlier, judge, lead) for judge in judges) or _all_have_read(earlier, draft.annotator_ids):
            found.add(earlier.pk)
    return sorted(found)


def is_fresh_for(validation: Validation, judge: Judge, author: User | None) -> bool:
    """Whether a judge that joins late was tuned on nothing that this validation has drawn, or may yet from its file.

    `author` is whoever has given it new words, if anyone has.
    """
    others = SpentSample.objects.filter(project_id=validation.project_id)
    others = others.exclude(pk__in=[validation.pk, *validation.avoids])
    tuned_on = spent([each.pk for each in others if _tuned_on(each, judge, author)])
    drawn = Q(candidates__in=validation.sample.values("candidates"))
    return not tuned_on.filter(drawn | Q(sample__dataset_id__in=validation.dataset_ids)).exists()


def spent(validation_ids: Iterable[int]) -> QuerySet[SpentItem]:
    return SpentItem.objects.filter(sample__in=validation_ids)


def fresh_count(draft: Validation, avoids: list[int]) -> int:
    """At most this many of the draft's items are fresh."""
    same_file = spent(avoids).filter(sample__dataset_id=draft.dataset_id, position__lt=draft.dataset.size)
    return max(draft.dataset.size - same_file.values("item_id").distinct().count(), 0)


def available(validation: Validation, lead: User) -> int:
    """The fresh items that it draws from or, as a draft, would if this lead registered it now."""
    return fresh_count(validation, validation.avoids if validation.registered_at else to_avoid(validation, lead))


def still_blind(draft: Validation, user_ids: list[int]) -> list[int]:
    """Those who have not seen the verdicts on nearly all of the dataset, going by its first items."""
    readers = set(Exposure.objects.filter(user__in=user_ids).values_list("user", flat=True).distinct())
    if not readers:
        return user_ids
    prints = [Fingerprint.of_item(item, draft.question.fields) for item in draft.dataset.items.filter(position__lt=100)]
    seen = {user_id: exposure.seen_by(user_id, prints) for user_id in readers}
    spoilt = {user_id for user_id, known in seen.items() if sum(each in known for each in prints) >= 0.9 * len(prints)}
    return [user_id for user_id in user_ids if user_id not in spoilt]


def _tuned_on(earlier: SpentSample, judge: Judge, author: User | None) -> bool:
    # Other uploaded verdicts may come with the same settings.
    part, value = ("judge", judge.pk) if judge.imported else ("hash", judge.hash)
    if same := [each["tuned"] for each in earlier.judges if each[part] == value]:
        return same[0]
    if judge.created_at <= earlier.since:
        return False
    family = {version.pk for version in versions.family(judge)}
    return any(each["judge"] in family for each in earlier.judges) or _all_have_read(
        earlier, [author.pk] if author else []
    )


def _all_have_read(earlier: SpentSample, user_ids: list[int]) -> bool:
    rows = earlier.items.values_list("candidates", "context")

    def prints() -> Iterator[Fingerprint]:  # Lazy, since most people have seen nothing at all.
        yield from map(Fingerprint._make, rows)

    return bool(user_ids) and all(exposure.has_seen_any(user_id, prints()) for user_id in user_ids)
