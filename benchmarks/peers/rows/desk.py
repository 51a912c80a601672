"""One annotator in Chromium: the cold page, the wait for the next item, and what each label costs in traffic."""

import asyncio
import json
import random
import statistics
from pathlib import Path

from playwright.async_api import Page, async_playwright

from benchmarks.importing import CHARACTERS
from benchmarks.peers.tool import Tool, expect
from tests.browser import CHROMIUM, QUIET

WARM_UP, LABELS = 3, 30
READING = 0.5  # Seconds from an item's appearing to the first key, and up to a tenth more.
BETWEEN_KEYS = 0.15
SETTLING = 2  # Seconds for traffic that follows the paint.
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
WATCH = Path(__file__).with_name("watch.js").read_text().rstrip(";\n")


class Watcher:
    """What the page's watch.js reports, in milliseconds, and the size of each response that crossed the network."""

    def __init__(self) -> None:
        self.key_at = 0.0
        self.paints = asyncio.Queue[float]()
        self.downloads: list[float] = []

    async def attach(self, page: Page, selector: str) -> None:
        await page.add_init_script(f"({WATCH})({json.dumps(selector)})")
        page.on("console", lambda line: self._hear(line.text))
        network = await page.context.new_cdp_session(page)
        network.on("Network.loadingFinished", lambda event: self._receive(event["encodedDataLength"]))
        await network.send("Network.enable")

    async def painted(self) -> float:
        return await asyncio.wait_for(self.paints.get(), 90)

    async def traffic(self) -> list[float]:
        """Since this was last called."""
        await asyncio.sleep(SETTLING)
        downloads, self.downloads = self.downloads, []
        return downloads

    def _hear(self, line: str) -> None:
        match line.split():
            case ["benchmark", "key", at]:
                self.key_at = float(at)
            case ["benchmark", "painted", at]:
                self.paints.put_nowait(float(at))

    def _receive(self, size: float) -> None:
        if size:  # Or it came from the cache.
            self.downloads.append(size)


async def measure(tool: Tool) -> dict[str, float]:
    session, before = (await tool.sign_in(0)).session, await tool.labels_stored()
    cookies = {cookie.key: cookie.value for cookie in session.cookie_jar}
    chance, watcher = random.Random(1), Watcher()

    async def label(page: Page) -> float:
        await asyncio.sleep(READING + chance.random() / 10)
        await page.evaluate("benchmarkLastKey = false")
        *choosing, advancing = tool.desk.keys
        for key in choosing:
            await page.keyboard.press(key)
            await asyncio.sleep(BETWEEN_KEYS)
        await page.evaluate("benchmarkLastKey = true")
        await page.keyboard.press(advancing)
        return await watcher.painted() - watcher.key_at

    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, OFFLINE]) as browser,
    ):
        page = await browser.new_page()
        await page.context.add_cookies([{"name": k, "value": v, "url": tool.server.url} for k, v in cookies.items()])
        await watcher.attach(page, tool.desk.text)
        await page.goto(tool.server.url + tool.desk.path, timeout=90_000)
        await watcher.painted()
        cold = await watcher.traffic()
        for _ in range(WARM_UP):
            await label(page)
        await watcher.traffic()
        waits = [await label(page) for _ in range(LABELS)]
        downloads = await watcher.traffic()
    expect("Labels stored", await tool.labels_stored() - before, WARM_UP + LABELS)
    return {
        "wait": statistics.median(waits),
        "keys": len(tool.desk.keys),
        "requests": len(downloads) / LABELS,
        "download": (sum(downloads) / LABELS - CHARACTERS) / 1000,
        "cold": sum(cold) / 1000,
    }
