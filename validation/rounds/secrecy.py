"""While a round runs, its judges' verdicts on its items are sealed, however else they could be reached."""

from collections.abc import Iterable, Sequence

from accounts.models import User
from blindcheck.errors import Refused
from judging.models import Judge
from labelling import exposure
from labelling.exposure import Fingerprint, Fingerprints
from labelling.items import StoredItem
from validation.models import Event, Round
from validation.rules.history import UNDER_WAY, Act


def require_unsealed(user: User, judge: Judge, chunks: Iterable[list[StoredItem]]) -> None:
    """Refuses if any item, known by its content, is in a running round of this judge that `user` has not unsealed.

    The items are read only if there is such a round.
    """
    unsealed = Event.objects.filter(act=Act.UNSEALED, actor_id=user.pk, round__isnull=False).values("round")
    same_judge = Round.objects.filter(project_id=judge.project_id or 0, entrants__judge__hash=judge.hash)
    running = list(same_judge.filter(state__in=UNDER_WAY).exclude(pk__in=unsealed).distinct())
    for chunk in chunks if running else ():
        fingerprints = [Fingerprint.of_item(item, judge.settings.fields) for item in chunk]
        for round in running:
            drawn = round.sample.filter(candidates__in={each.candidates for each in fingerprints})
            sealed = Fingerprints(drawn.values_list("candidates", "context"))
            if chunk[0].dataset_id in round.dataset_ids or any(each in sealed for each in fingerprints):
                raise Refused(f"This judge's verdicts on these items are hidden until “{round.name}” has ended.")


def seen_by_all(
    user_ids: Iterable[int], fingerprints: Sequence[Fingerprint], questions: exposure.Questions
) -> list[bool]:
    """For each item, whether every one of these people has seen a verdict on it, so that none may label it."""
    left = list(fingerprints)
    for user_id in user_ids:
        seen = exposure.seen_by(user_id, left, questions)
        left = [each for each in left if each in seen]
    barred = set(left)
    return [each in barred for each in fingerprints]
