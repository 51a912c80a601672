"""When a run has so many failed calls that the endpoint, and not the judge, is the likelier cause. Pure."""

import math
from collections.abc import Sequence

USUAL = 0.05  # The share of failed calls that is expected of a judge with no record.
LEAST_USUAL = 0.01  # A record with no failures does not show that its judge never fails.

# How unlikely the failures must be at the usual share, as minus the logarithm of the chance. A run is tested after
# every failure, so it takes one in a thousand to stop it midway. At its end, one item that failed alone is enough.
EVIDENCE_MIDWAY, EVIDENCE_AT_THE_END = math.log(1000), math.log(12)

_CAUSES = {
    "unreadable": "the reply holds no verdict that can be read",
    "cut_off": "the reply was cut off at the token limit",
    "too_long": "the item is too long for the model's context window",
    "filtered": "the provider's content filter blocked them",
    "refused": "the model refused",
    "stuck": "the endpoint kept failing on them",
}


def are_too_many(*, failed: int, done: int, calls_per_item: int, usual: float, at_the_end: bool) -> bool:
    """Whether `failed` of `done` calls is far above the usual share, and by more than chance."""
    usual = max(usual, LEAST_USUAL)
    margin = min(max(usual, 0.03), 0.1)
    if failed <= (usual + margin) * done:
        return False
    # Chernoff's bound on a binomial tail. It counts items, since an item's calls tend to fail together.
    share = failed / done
    divergence = share * math.log(share / usual)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - usual))
    return divergence * done / calls_per_item > (EVIDENCE_AT_THE_END if at_the_end else EVIDENCE_MIDWAY)


def reason(commonest_failure: str, questions: Sequence[str] = ()) -> str:
    """It has no item and no count, so that people who are still labelling may read it."""
    on = f" on {' and '.join(map(repr, questions))}" if questions else ""
    return (
        f"Far more calls have failed{on} than is usual, most often because {_CAUSES[commonest_failure]}. "
        "If the endpoint is at fault, put it right and retry them. If you go on, they count as the judge's failures."
    )
