"""How several people's labels on one item settle on its gold answer."""

import hashlib
from collections import Counter
from collections.abc import Sequence


def agreed(labels: Sequence[str], scale: Sequence[str] | None = None) -> str | None:
    """The strict majority or, on an ordered `scale`, the median if that is a grade. None when people are split."""
    if not labels:
        return None
    if scale:
        ranks = sorted(scale.index(label) for label in labels)
        median, between_grades = divmod(ranks[(len(ranks) - 1) // 2] + ranks[len(ranks) // 2], 2)
        return None if between_grades else scale[median]
    label, count = Counter(labels).most_common(1)[0]
    return label if 2 * count > len(labels) else None


def drawn(labels: Sequence[str], *, seed: int, item_id: str) -> str:
    """One of a split item's labels. The draw depends on the seed and the item, never on who answered first."""
    number = int.from_bytes(hashlib.sha256(f"{seed}:{item_id}".encode()).digest())
    return sorted(labels)[number % len(labels)]
