"""From two people's labels and a judge's verdicts, in memory or in a server's storage, to a report."""

import statistics
import time

from benchmarks.peers.tool import JudgingTool, NotDone
from benchmarks.record import simulate

RUNS = 9


async def measure(tool: JudgingTool, count: int) -> dict[str, float]:
    labels, verdicts = simulate(count)
    agreed = (labels.groupby("item_id").label.nunique() == 1).sum()
    report, seconds = await tool.reporter(labels, verdicts), []
    for _ in range(1 + RUNS):
        began = time.perf_counter()
        measured = await report()
        seconds.append(time.perf_counter() - began)
        # Tools differ on the items where the two people split.
        if not agreed <= measured <= count:
            raise NotDone(f"The report is on {measured:,} items, and the people agree on {agreed:,} of {count:,}.")
    from_memory = statistics.median(seconds[1:])
    return {"report": from_memory, "server's report": await tool.stored_report(count, RUNS) or from_memory}
