"""Potato, as `potato start` runs it. It reads its items when it starts, so an import is a restart."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

import pandas as pd

from benchmarks.installation import GRADES, QUESTION, items, read, write_items
from benchmarks.peers.environments import environment, program
from benchmarks.peers.tool import Annotator, Desk, JudgingTool, NotDone
from tests.server import Server

ADMIN = {"X-API-Key": "benchmark"}
DRAWS = 4
SCHEME = {"annotation_type": "radio", "description": QUESTION, "labels": GRADES, "sequential_key_binding": True}
CONFIG = {
    "annotation_task_name": "benchmark",
    "task_dir": ".",
    "output_annotation_dir": "labels",
    "data_files": ["items.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "admin_api_key": ADMIN["X-API-Key"],
    "user_config": {"allow_all_users": True, "users": []},
}
LABELS = "instance_id_to_label_to_value"


class Potato(JudgingTool):
    name = "potato"
    reply = json.dumps({"label": GRADES[0]})

    async def start(self) -> None:
        self.schemes = ["ok", *(f"ok{number}" for number in range(1, self.questions))]
        # Potato hands out the keys itself. These are those of the first grade in each scheme.
        self.desk = Desk("/annotate", "#text-content", (*"1qa35"[: self.questions], "ArrowRight"))
        self.server = self.stack.enter_context(Server(environment(self.folder), self.folder))
        self.results = self.folder / "state" / "llm_results.json"
        write_items(self.folder / "items.jsonl", 1)
        self.idle_start = await self._restart()

    async def load(self, count: int) -> float:
        write_items(self.folder / "items.jsonl", count)
        # With no cap, each sign-in takes minutes on a large file.
        cap = {"max_annotations_per_user": 500} if count > 1000 else {}
        return await self._restart(**cap) - self.idle_start

    async def items_stored(self) -> int:
        return (await self._admin("GET", "/admin/api/overview"))["overview"]["total_items"]

    async def sign_in(self, number: int) -> Annotator:
        session, item = await self.session(), ""

        async def fetch() -> None:
            nonlocal item
            found = re.search(rb'id="instance_id"[^>]* value="([^"]+)"', await read(session.get("/annotate")))
            if not found:
                raise NotDone("The page holds no item.")
            item = found[1].decode()

        async def label(grades: list[str]) -> None:
            chosen = {f"{scheme}:{grade}": grade for scheme, grade in zip(self.schemes, grades, strict=True)}
            answer = {"annotations": chosen, "cleared_schemas": [], "span_annotations": []}
            await read(session.post("/updateinstance", json={"instance_id": item, **answer}))
            onwards = {"action": "next_instance", "instance_id": item}
            await read(session.post("/annotate", json=onwards, headers={"X-Potato-Navigation": "1"}))
            await fetch()

        await read(session.post("/register", data={"email": f"person{number}", "pass": "benchmark-password"}))
        await fetch()
        return Annotator(session, label)

    async def labels_stored(self) -> int:
        states = [json.loads(path.read_text()) for path in self.folder.glob("labels/*/user_state.json")]
        return sum(len(labels) == self.questions for state in states for labels in state[LABELS].values())

    async def judge(self, url: str, calls: int, in_flight: int) -> None:
        """Potato has no setting for `in_flight`."""
        write_items(self.folder / "items.jsonl", calls // DRAWS)
        await self._restart(judge_calibration=_calibration(url, calls // DRAWS, DRAWS))
        await self._admin("POST", "/judge_calibration/run", json={"force_restart": True})
        while (await self._admin("GET", "/judge_calibration/progress"))["generating"]:
            await asyncio.sleep(0.05)

    def verdicts_stored(self) -> int:
        return sum(result["samples"].count(GRADES[0]) for result in json.loads(self.results.read_text()))

    async def reporter(self, labels: pd.DataFrame, verdicts: pd.DataFrame) -> Callable[[], Awaitable[int]]:
        """Each person gives one label through the server, and the rest are added to the file that it saved."""
        ids = list(labels.item_id.unique())
        rows = (item | {"id": key} for key, item in zip(ids, items(len(ids)), strict=True))
        people = [given for _, given in labels.groupby("rater")]
        for number in range(len(people)):
            session = (await self.sign_in(number)).session
            answer = {"instance_id": next(items(1))["id"], "annotations": {f"ok:{GRADES[0]}": GRADES[0]}}
            await read(session.post("/updateinstance", json=answer))
        self.server.kill()
        (self.folder / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        for path, given in zip(self.folder.glob("labels/*/user_state.json"), people, strict=True):
            saved = {row.item_id: [[{"schema": "ok", "name": row.label}, row.label]] for row in given.itertuples()}
            changes = {LABELS: saved, "instance_id_ordering": ids, "max_assignments": len(ids)}
            path.write_text(json.dumps(json.loads(path.read_text()) | changes))
        samples = verdicts.groupby("item_id").verdict.agg(list)
        self.results.parent.mkdir()
        self.results.write_text(json.dumps([_result(str(key), drawn) for key, drawn in samples.items()]))
        # The report calls no model, so the address is Potato's own.
        await self._restart(judge_calibration=_calibration(self.server.url, len(ids), len(samples.iloc[0])))

        async def report() -> int:
            built = await self._admin("POST", "/judge_calibration/report")
            return built["report"]["schemas"]["ok"]["per_model"]["judge"]["n"]

        return report

    async def _restart(self, **settings: object) -> float:
        self.server.kill()
        schemes = {"annotation_schemes": [SCHEME | {"name": name} for name in self.schemes]}
        (self.folder / "config.yaml").write_text(json.dumps(CONFIG | schemes | settings))
        address = ["--host", "127.0.0.1", "-p", str(self.server.port)]
        seconds = await self.launch([program(self.name, "potato"), "start", "config.yaml", *address], "/")
        self.admin = await self.session(headers=ADMIN)
        return seconds

    async def _admin(self, method: str, path: str, **options: Any) -> Any:
        return json.loads(await read(self.admin.request(method, path, **options)))


def _calibration(url: str, size: int, draws: int) -> dict[str, object]:
    return {
        "enabled": True,
        "prompt": QUESTION,
        "models": [{"endpoint_type": "openai", "model": "judge", "base_url": url, "api_key": "x", "temperature": 1.0}],
        "k_samples": draws,
        "sampling": {"strategy": "random", "sample_size": size, "seed": 1},
        "human": {"num_raters": 2, "gold": "majority"},
        "schemas": ["ok"],
        "output": {"dir": "report"},
        "state_dir": "state",
    }


def _result(key: str, samples: list[str]) -> dict[str, object]:
    label = max(samples, key=samples.count)
    about = {"model": "judge", "instance_id": key, "schema_name": "ok", "annotation_type": "radio"}
    votes = {"confidence": samples.count(label) / len(samples), "k": len(samples), "samples": samples}
    return {**about, "modal_label": label, **votes}
