"""How several people's labels on one item settle on its gold answer."""

import hashlib
from collections import Counter
from collections.abc import Sequence


def agreed(labels: Sequence[str], scale: Sequence[str] | None = None) -> str | None:
    """The strict majority or, on an ordered `scale`, the middle label. None when people are split.

    Two middle labels that differ are a split, however far apart they are: gold is always a label that someone gave.
    A label that is off the scale, as "not applicable" is, needs a majority.
    If most labels are on the scale, the middle is taken of those alone.
    """
    if not labels:
        return None
    if len(set(labels)) == 1:
        return labels[0]
    ordered = sorted((label for label in labels if label in scale), key=scale.index) if scale else []
    if 2 * len(ordered) > len(labels):
        lower, upper = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
        return lower if lower == upper else None
    label, count = Counter(labels).most_common(1)[0]
    return label if 2 * count > len(labels) else None


def drawn(labels: Sequence[str], *, seed: int, item_id: str) -> str:
    """One of a split item's labels. The draw depends on the seed and the item, never on who answered first."""
    number = int.from_bytes(hashlib.sha256(f"{seed}:{item_id}".encode()).digest())
    return sorted(labels)[number % len(labels)]
