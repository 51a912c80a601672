"""While a validation runs, its judges' verdicts on its items are sealed, however else they could be reached."""

from collections.abc import Iterable

from accounts.models import User
from blindcheck.errors import Refused
from judging.models import Judge
from labelling.exposure import Fingerprint, Fingerprints, batches
from labelling.models import Item
from validation.models import OPEN, Sampled, Validation


def require_open(user: User, judge: Judge, items: Iterable[Item]) -> None:
    """Refuses if any item, known by its content, is in a running validation of this judge that `user` has not unsealed.

    `items` is read only if there is such a validation.
    """
    same_judge = Validation.objects.filter(project_id=judge.project_id or 0, entrants__judge__hash=judge.hash)
    running = list(same_judge.filter(state__in=OPEN).exclude(unsealings__user_id=user.pk).distinct())
    fields = judge.settings.fields
    for batch in batches(items if running else ()):
        prints = [Fingerprint.of_item(item, fields) for item in batch]
        for validation in running:
            drawn = Sampled.objects.filter(validation=validation, candidates__in=[each.candidates for each in prints])
            sealed = Fingerprints(drawn.values_list("candidates", "context"))
            same_file = not {item.dataset_id for item in batch}.isdisjoint(validation.dataset_ids)
            if same_file or any(each in sealed for each in prints):
                raise Refused(f"This judge's verdicts on these items are sealed until “{validation.name}” has ended.")
