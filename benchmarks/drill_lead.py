"""What a lead runs beside the drill's server: a runner for a judge in their own code, and a job that pushes traffic."""

import json
from concurrent.futures import ThreadPoolExecutor

import requests

from tests.scene import CANDIDATES, JUDGE, items
from tests.server import until

IN_FLIGHT = 8
CODE_JUDGE = f"""
mode = "pairwise"
rubric = "{JUDGE["rubric"]}"
fields = {{context = ["question"], candidates = {CANDIDATES}}}
code = {{function = "own:judge"}}
endpoint = {{concurrency = {IN_FLIGHT}}}
"""
# It is slow until a file tells it to hurry, so that every fault meets calls in flight.
FUNCTION = f"""
import os, time

def judge(item):
    with open("begun", "a") as tally:
        tally.write(".")
    if not os.path.exists("hurry"):
        time.sleep(3)
    word, number = item["{CANDIDATES[0]}"].split()
    return {{"verdict": "A" if (word == "right") == (int(number) % 40 != 0) else "B", "reason": "SEALED-REASON"}}
"""
PERIOD_ITEMS, PERIOD_LABELS = 40, 20


class OwnCode:
    """The folder that holds a code judge."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.file = folder, folder / "judge.toml"
        self.file.write_text(CODE_JUDGE)
        (folder / "own.py").write_text(FUNCTION)
        (folder / "begun").touch()

    @property
    def calls(self):
        """All that the function has begun, in any runner."""
        return (self.folder / "begun").stat().st_size

    def hurry(self):
        (self.folder / "hurry").touch()

    def serve(self, site, web, token):
        return site.start("run", str(self.file), "--server", web.url, RUNNER_TOKEN=token)


class Traffic:
    """`periods` has the id that the server gave for each name. Like a scheduled job, it sends until it is heard."""

    def __init__(self, web, token):
        self.web, self.token, self.watch_id, self.periods = web, token, None, {}
        self.pool = ThreadPoolExecutor(1)

    def start_watch(self, record_id):
        settings = {"record_id": record_id, "size": PERIOD_LABELS, "labels_per_item": 1}
        self.watch_id = self._post("watches", json=settings)["id"]

    def push_during(self, fault):
        """Pushes a new period as the fault strikes, and pushes it again afterwards."""
        name = f"week {len(self.periods) + 1}"
        rows = items(PERIOD_ITEMS, start=100_000 + PERIOD_ITEMS * len(self.periods))
        form = {"data": {"name": name}, "files": {"file": ("traffic.jsonl", "\n".join(map(json.dumps, rows)))}}
        path = f"watches/{self.watch_id}/periods"
        first = self.pool.submit(self._post, path, **form)
        fault()
        self.periods[name] = first.result()["id"]
        assert self._post(path, **form)["id"] == self.periods[name], "a repeated push made another period"

    def _post(self, path, **body):
        def send():
            url, headers = f"{self.web.url}/api/projects/1/{path}", {"Authorization": f"Bearer {self.token}"}
            try:
                response = requests.post(url, headers=headers, timeout=60, **body)
            except requests.RequestException:
                return None
            assert response.status_code in (201, 503), f"{response.status_code}: {response.text}"
            return response.ok and response.json()

        return until(send, 120)
