"""Labels a second from many annotators who never pause, over HTTP."""

import asyncio
import random
import time

from benchmarks.installation import GRADES
from benchmarks.peers.tool import Annotator, Tool, expect

ANNOTATORS = 20
SECONDS = 15
SHARE = 0.8  # Of the sample. The run ends there if not before, so that nobody runs out of items.


async def measure(tool: Tool, sample: int) -> dict[str, float]:
    chance, labels = random.Random(1), 0
    before, people = await tool.labels_stored(), []
    for number in range(1, ANNOTATORS + 1):
        people.append(await tool.sign_in(number))
        await people[-1].label(chance.choices(GRADES, k=tool.questions))  # Not timed, as a first label may load code.

    async def work(person: Annotator) -> None:
        nonlocal labels
        while time.perf_counter() - began < SECONDS and labels < SHARE * sample:
            await person.label(chance.choices(GRADES, k=tool.questions))
            labels += 1

    began = time.perf_counter()
    async with asyncio.timeout(300), asyncio.TaskGroup() as group:
        for person in people:
            group.create_task(work(person))
    seconds = time.perf_counter() - began
    expect("Labels stored", await tool.labels_stored() - before, ANNOTATORS + labels)
    return {"labels": labels / seconds}
