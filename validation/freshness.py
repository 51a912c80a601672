"""Which earlier samples a new validation passes over, whole, because their items would flatter its judges."""

from collections.abc import Iterable, Iterator

from django.db.models import F, Q, QuerySet

from accounts.models import User
from judging.models import Judge
from labelling import exposure
from labelling.exposure import Fingerprint
from labelling.models import Exposure
from validation import versions
from validation.models import Record, Sampled, Validation


def to_avoid(draft: Validation, lead: User) -> list[int]:
    """A judge must not be measured on items that helped to choose it.

    Nor may it be measured by annotators who have all read some of a sample: what people read is the judge's mistakes.
    """
    judges = [entrant.judge for entrant in draft.entrants.select_related("judge")]
    found = set(draft.avoids)
    for earlier in Validation.objects.filter(project_id=draft.project_id, covered__gt=0, scoring=None):
        if any(_tuned_on(earlier, judge, lead) for judge in judges) or _all_have_read(earlier, draft.annotator_ids):
            found.add(earlier.pk)
    return sorted(found)


def spent(validation_ids: Iterable[int]) -> QuerySet[Sampled]:
    """What a stratified sample leaves of its pool is no fair sample, so all of the pool is spent."""
    used = Q(validation__stratified=True) | Q(rank__lt=F("validation__covered"))
    return Sampled.objects.filter(used, validation__in=validation_ids)


def fresh_count(draft: Validation, avoids: list[int]) -> int:
    """At most this many of the draft's items are fresh."""
    same_file = spent(avoids).filter(validation__dataset_id=draft.dataset_id, position__lt=draft.dataset.size)
    return max(draft.dataset.size - same_file.values("item_id").distinct().count(), 0)


def available(validation: Validation, lead: User) -> int:
    """The fresh items that it draws from or, as a draft, would if this lead registered it now."""
    return fresh_count(validation, validation.avoids if validation.registered_at else to_avoid(validation, lead))


def still_blind(draft: Validation) -> list[int]:
    """The annotators who have not seen the verdicts on nearly all of the dataset, going by its first items."""
    readers = set(Exposure.objects.filter(user__in=draft.annotator_ids).values_list("user", flat=True).distinct())
    if not readers:
        return draft.annotator_ids
    fields = draft.question.fields
    first = draft.dataset.items.filter(position__lt=100)
    prints = [Fingerprint.of_item(item, fields) for item in first]
    seen = {user_id: exposure.seen_by(user_id, prints) for user_id in readers}
    spoilt = {user_id for user_id, known in seen.items() if sum(each in known for each in prints) >= 0.9 * len(prints)}
    return [user_id for user_id in draft.annotator_ids if user_id not in spoilt]


def _tuned_on(earlier: Validation, judge: Judge, lead: User) -> bool:
    if entrant := earlier.entrants.filter(judge__hash=judge.hash).first():
        return entrant.tuned
    if not Record.objects.filter(entrant__validation=earlier, created_at__lt=judge.created_at).exists():
        return False
    return earlier.entrants.filter(judge__in=versions.family(judge)).exists() or _all_have_read(earlier, [lead.pk])


def _all_have_read(earlier: Validation, user_ids: list[int]) -> bool:
    rows = earlier.sample.filter(rank__lt=earlier.covered).values_list("candidates", "context")

    def prints() -> Iterator[Fingerprint]:  # Lazy, since most people have seen nothing at all.
        yield from map(Fingerprint._make, rows)

    return bool(user_ids) and all(exposure.has_seen_any(user_id, prints()) for user_id in user_ids)
