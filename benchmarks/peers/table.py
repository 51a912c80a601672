"""The targets, and the table that sets the figures against them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

SMALL, LARGE, HUGE = 1_000, 100_000, 1_000_000
NAMES = {
    "blindcheck": "Blindcheck",
    "release": "Release",
    "potato": "Potato",
    "label-studio": "Label Studio",
    "judgegate": "judgegate",
    "truescore": "truescore",
}
OURS, RELEASE, *PEERS = NAMES
OF_FIVE = " of five"  # Ends the name of a figure that was taken with five questions on each item.
MOST_FALL = 0.1  # How much worse than the release's a figure may be.
POTATO_IN_FLIGHT = 8

Figures = Mapping[tuple[str, int, str], float]  # By the figure's name, the size and the tool.


@dataclass(frozen=True)
class Line:
    """Its target is `times` as good as the best peer, a `bound`, or `within` a factor of our own figure at a size."""

    title: str
    figure: str
    size: int
    unit: str = ""
    times: float | None = None
    peer: str | None = None  # Compare with this one alone.
    bound: float | None = None
    within: tuple[float, int] | None = None
    peers_size: int | None = None

    @property
    def more_is_better(self) -> bool:
        return self.unit in ("/s", "%")

    def show(self, value: float) -> str:
        return f"{_rounded(value)}{'' if self.more_is_better else ' '}{self.unit}".strip()


LINES = [
    Line("Key press to next item painted, 1,000 items", "wait", SMALL, "ms", times=5, peer="potato"),
    Line("Key press to next item painted, 100,000 items", "wait", LARGE, "ms", times=10, peer="potato"),
    Line("Key press to next item painted, 1,000,000 items", "wait", HUGE, "ms", within=(1.2, SMALL)),
    Line("Keys per label", "keys", SMALL, bound=1),
    Line("Requests per label", "requests", SMALL, bound=1),
    Line("Download per label, beyond the item's text", "download", SMALL, "kB", bound=3),
    Line("Cold labelling page", "cold", SMALL, "kB", bound=150),
    Line("Labels, 20 annotators, 1,000 items", "labels", SMALL, "/s", times=5, peer="potato"),
    Line("Labels, 20 annotators, 100,000 items", "labels", LARGE, "/s", times=20, peer="potato"),
    Line("Labels, 20 annotators, 1,000,000 items", "labels", HUGE, "/s"),
    Line("Five questions: last key to next item painted, 1,000 items", "wait" + OF_FIVE, SMALL, "ms", times=10),
    Line("Five questions: last key to next item painted, 100,000 items", "wait" + OF_FIVE, LARGE, "ms", times=10),
    Line("Five questions: keys per item", "keys" + OF_FIVE, SMALL, bound=5),
    Line("Five questions: requests per item", "requests" + OF_FIVE, SMALL, bound=1),
    Line("Five questions: items labelled, 20 annotators, 1,000 items", "labels" + OF_FIVE, SMALL, "/s", times=8),
    Line("Five questions: items labelled, 20 annotators, 100,000 items", "labels" + OF_FIVE, LARGE, "/s", times=25),
    Line("Import, 100,000 items", "import", LARGE, "s", times=4),
    Line("Import, 1,000,000 items", "import", HUGE, "s"),
    Line("Peak memory after importing 100,000 items", "memory", LARGE, "MB", times=1),
    Line("Peak memory after importing 1,000,000 items", "memory", HUGE, "MB", within=(1.2, LARGE)),
    Line("Judge calls stored, 64 in flight (Potato: 8)", "calls", 64, "/s", bound=288, peers_size=POTATO_IN_FLIGHT),
    Line("Judge calls stored, 256 in flight (Potato: 8)", "calls", 256, "/s", bound=600, peers_size=POTATO_IN_FLIGHT),
    Line("Report from memory, 20,000 items, two people and a judge", "report", 20_000, "s", times=5),
    Line("The same, as a server builds it", "server's report", 20_000, "s", times=5),
    Line("Kappa interval, 200 items", "kappa", 200, "ms", times=2),
    Line("Kappa interval, 20,000 items", "kappa", 20_000, "ms", times=2),
    Line("Comparing two systems, 100,000 pairs in clusters, 500 labelled", "compare", LARGE, "ms", times=2),
    Line("Its 95% intervals that hold the truth", "coverage, usual", LARGE, "%", times=1),
    Line("Their mean width", "width, usual", LARGE, "points"),
    Line("Its 95% intervals that hold the truth, where few pairs differ", "coverage, rare", LARGE, "%", times=1),
    Line("Their mean width, where few pairs differ", "width, rare", LARGE, "points"),
]


def markdown(figures: Figures) -> Iterator[str]:
    """Leaves out the lines that have no figure."""
    yield f"| Measure | {' | '.join(NAMES.values())} | Ratio | Target | Result | Beside the release |"
    yield f"|---|{'--:|' * len(NAMES)}---|---|---|---|"
    for line in LINES:
        sizes = {tool: line.peers_size or line.size if tool in PEERS else line.size for tool in NAMES}
        keys = {tool: (line.figure, size, tool) for tool, size in sizes.items()}
        if found := {tool: figures[key] for tool, key in keys.items() if key in figures}:
            cells = [line.show(found[tool]) if tool in found else "" for tool in NAMES]
            ratio, met = _outcome(line, found, figures)
            result = {True: "met", False: "**missed**", None: ""}[met]
            yield f"| {' | '.join([line.title, *cells, ratio, _target(line), result, _beside_release(line, found)])} |"


def _outcome(line: Line, found: Mapping[str, float], figures: Figures) -> tuple[str, bool | None]:
    """The ratio in words, and whether the target is met. Either is blank if a figure that it needs is missing."""
    if (ours := found.get(OURS)) is None:
        return "", None
    if line.within:
        factor, size = line.within
        own = figures.get((line.figure, size, OURS))
        return (f"{ours / own:.2f} of ours at {size:,}", ours <= factor * own) if own else ("", None)
    peers = [peer for peer in PEERS if peer in found and line.peer in (None, peer)]
    leads = {peer: ours / found[peer] if line.more_is_better else found[peer] / ours for peer in peers}
    words, met = "", None
    if leads:
        best = min(leads, key=leads.__getitem__)
        words = f"{math.floor(10 * leads[best]) / 10:,.1f}× {NAMES[best]}"
        met = leads[best] >= line.times if line.times else None
    if line.bound:
        met = ours >= line.bound if line.more_is_better else ours <= line.bound
    return words, met


def _beside_release(line: Line, found: Mapping[str, float]) -> str:
    """Our figure as a share of the release's, marked if it is worse by more than is allowed."""
    if OURS not in found or not found.get(RELEASE):
        return ""
    share = found[OURS] / found[RELEASE]
    fell = share < 1 - MOST_FALL if line.more_is_better else share > 1 + MOST_FALL
    return f"**{share:.2f}, worse**" if fell else f"{share:.2f}"


def _target(line: Line) -> str:
    if line.within:
        return f"at most {line.within[0]}"
    if line.bound:
        return f"at {'least' if line.more_is_better else 'most'} {line.show(line.bound)}"
    return f"{line.times}×" if line.times else ""


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
