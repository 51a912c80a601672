"""Judge calls a second, from the first call that the endpoint receives until the last result is stored."""

import asyncio
import time

from benchmarks.peers.tool import ENDPOINT_DELAY, JudgingTool, NotDone, expect
from tests.endpoint import serve

CALLS_PER_SLOT = 60  # Twelve seconds at the endpoint's limit.


async def measure(tool: JudgingTool, in_flight: int) -> dict[str, float]:
    calls, arrivals = CALLS_PER_SLOT * in_flight, []

    def respond(body: object) -> str:
        arrivals.append(time.perf_counter())
        return tool.reply

    with serve(respond, delay=ENDPOINT_DELAY, keep=False) as endpoint:
        async with asyncio.timeout(120):
            await tool.judge(endpoint.url, calls, in_flight)
        ended = time.perf_counter()
    expect("Verdicts stored", tool.verdicts_stored(), calls)
    if endpoint.calls < calls or endpoint.most_in_flight > in_flight:
        raise NotDone(f"The endpoint had {endpoint.calls} of {calls} calls, up to {endpoint.most_in_flight} at once.")
    return {"calls": calls / (ended - arrivals[0])}
