"""A throwaway `blindcheck serve`, driven through its API, and what Linux reports about its processes."""

import json
import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import requests

from tests.blindcheck_server.installation import Installation
from tests.endpoint import says, serve
from tests.server import until

JUDGE = {"mode": "classify", "rubric": "Is it good?", "orders": 1, "fields": {"candidates": ["text"]}}
# The API has no route for the first account, a token or an endpoint.
SET_UP = """
from accounts import links
from judging import actions
from tests.cast import Cast
lead = Cast().lead
actions.save_endpoint(name="Simulated", base_url={url!r}, concurrency=8, simulated=True)
print(links.create_token(actor=lead, name="Benchmark"))
"""


class Served:
    def __init__(self, site: Installation, endpoint_url: str) -> None:
        self.site = site
        site.run("migrate")
        self.token = site.run("shell", "--no-imports", "-c", SET_UP.format(url=endpoint_url)).strip()
        site.sign_in()
        self.server = site.start("serve").ready()

    def call(self, method: str, path: str, **options: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.token}"}
        url = f"{self.server.url}/api/projects/1/{path}"
        response = requests.request(method, url, headers=headers, timeout=1800, **options)
        if not response.ok:
            raise RuntimeError(f"{method} {path}: {response.text}\n{self.site.logs()[-2000:]}")
        return response.json() if response.content else None

    def upload(self, rows: Iterable[dict[str, str]]) -> int:
        """Waits until the dataset is ready, and gives its id."""
        path = self.site.folder / "items.jsonl"
        with path.open("w") as lines:
            lines.writelines(json.dumps(row) + "\n" for row in rows)
        with path.open("rb") as file:
            dataset = f"datasets/{self.call('POST', 'datasets', files={'file': file})['id']}"
        until(lambda: self.call("GET", dataset)["state"] != "importing", 1800)
        if (found := self.call("GET", dataset))["state"] != "ready":
            raise RuntimeError(found["error"])
        return found["id"]

    def register(self, dataset_id: int, model: str, **design: Any) -> int:
        judge = self.call("POST", "judges", json={"config": JUDGE | {"model": model}, "endpoint_id": 1})
        people = [each["id"] for each in self.call("GET", "members")["items"] if each["username"] == "annotator1"]
        design |= {"dataset_id": dataset_id, "judge_ids": [judge["id"]], "annotator_ids": people}
        return self.call("POST", "validations", json=design)["id"]

    def peak_megabytes(self) -> dict[str, float]:
        """The most that each process has held in memory."""
        peaks = {}
        for pid, line in sorted(self.server.family().items()):
            command = line.partition("-m blindcheck ")[2].partition(" ")[0] or "helper"
            peaks[f"{command} ({pid})"] = _figure(pid, "status", "VmHWM") * 1024 / 1e6
        return peaks

    def cpu_seconds(self) -> float:
        stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in self.server.family()]
        return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")

    def bytes_written(self) -> int:
        """To storage. It stays 0 if the temporary folder is in memory."""
        return sum(_figure(pid, "io", "write_bytes") for pid in self.server.family())

    @contextmanager
    def waits_to_write(self) -> Iterator[list[float]]:
        """Takes each database's write lock twenty times a second, as annotators and workers would."""
        waits, done = [0.0], threading.Event()

        def probe(name: str) -> None:
            path = self.site.data / f"{name}.sqlite3"
            with closing(sqlite3.connect(path, timeout=600, isolation_level=None)) as database:
                while not done.wait(0.05):
                    started = time.perf_counter()
                    database.executescript("BEGIN IMMEDIATE; COMMIT")
                    waits.append(time.perf_counter() - started)

        probes = [threading.Thread(target=probe, args=(name,)) for name in ("main", "judge")]
        for thread in probes:
            thread.start()
        try:
            yield waits
        finally:
            done.set()
            for thread in probes:
                thread.join()


@contextmanager
def served() -> Iterator[Served]:
    """On SQLite, with a simulated judge that passes the items which say "GOOD"."""
    with (
        TemporaryDirectory(prefix="blindcheck-bench-") as folder,
        serve(_judge, keep=False) as endpoint,
        Installation(Path(folder)) as site,
    ):
        yield Served(site, endpoint.url)


def items(count: int, characters: int, start: int = 0) -> Iterator[dict[str, str]]:
    """Made up. Every second one is good."""
    for number in range(start, start + count):
        filler = f"Sentence of item {number}. " * (characters // 19)
        yield {"id": f"item-{number}", "text": f"{'POOR' if number % 2 else 'GOOD'} {filler}"[:characters]}


def _judge(request: dict[str, Any]) -> str:
    return says("pass" if "GOOD" in request["messages"][-1]["content"] else "fail")


def _figure(pid: int, file: str, name: str) -> int:
    found = re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)
    return int(found[1]) if found else 0
