"""Label Studio, as `label-studio start` runs it."""

import io
import json
import sqlite3
import time
from contextlib import closing
from typing import Any

import aiohttp

from benchmarks.installation import GRADES, QUESTION, csrf, items, read
from benchmarks.peers.environments import environment, program
from benchmarks.peers.tool import Annotator, Desk, Tool
from tests.server import Server

NO_TELEMETRY = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}
CHOICES = "".join(f'<Choice value="{grade}"/>' for grade in GRADES)
LAYOUT = f"""<View><Text name="text" value="$text"/><Header value="{QUESTION}"/>
<Choices name="ok" toName="text">{CHOICES}</Choices></View>"""


class LabelStudio(Tool):
    name = "label-studio"

    async def start(self) -> None:
        settings = environment(self.folder, LABEL_STUDIO_BASE_DATA_DIR=str(self.folder), **NO_TELEMETRY)
        self.server = self.stack.enter_context(Server(settings, self.folder))
        address = ["--internal-host", "127.0.0.1", "-p", str(self.server.port)]
        await self.launch([program(self.name, "label-studio"), "start", "--no-browser", *address], "/user/signup/")
        self.lead = await self._sign_up("lead")
        project = await _post(self.lead, "/api/projects/", json={"title": "Benchmark", "label_config": LAYOUT})
        self.project = project["id"]
        self.desk = Desk(f"/projects/{self.project}/data?labeling=1", ".lsf-htx-richtext", ("1", "Control+Enter"))

    async def load(self, count: int) -> float:
        tasks = json.dumps([{"data": item} for item in items(count)]).encode()
        body = aiohttp.BytesIOPayload(io.BytesIO(tasks), content_type="application/json")
        began = time.perf_counter()
        await _post(self.lead, f"/api/projects/{self.project}/import", data=body)
        return time.perf_counter() - began

    async def items_stored(self) -> int:
        return self._count("task")

    async def sign_in(self, number: int) -> Annotator:
        session = await self._sign_up(f"person{number}")
        next_task = f"/api/dm/actions?id=next_task&project={self.project}"
        task = await _post(session, next_task, json={})

        async def label(grades: list[str]) -> None:
            nonlocal task
            result = {"from_name": "ok", "to_name": "text", "type": "choices", "value": {"choices": grades}}
            path = f"/api/tasks/{task['id']}/annotations?project={self.project}"
            await _post(session, path, json={"result": [result]})
            task = await _post(session, next_task, json={})

        return Annotator(session, label)

    async def labels_stored(self) -> int:
        return self._count("task_completion WHERE result LIKE '%choices%'")

    async def _sign_up(self, name: str) -> aiohttp.ClientSession:
        # Its server answers sooner on a new connection than on a kept one.
        session = await self.session(connector=aiohttp.TCPConnector(force_close=True))
        await read(session.get("/user/signup/"))
        account = {"email": f"{name}@example.com", "password": "benchmark-password"}
        form = account | {"how_find_us": "Other", "elaborate": "benchmark"}
        await read(session.post("/user/signup/", data=form, headers=csrf(session), allow_redirects=False))
        return session

    def _count(self, rows: str) -> int:
        with closing(sqlite3.connect(f"file:{self.folder}/label_studio.sqlite3?mode=ro", 60, uri=True)) as database:
            return database.execute(f"SELECT COUNT(*) FROM {rows}").fetchone()[0]


async def _post(session: aiohttp.ClientSession, path: str, **options: Any) -> Any:
    return json.loads(await read(session.post(path, headers=csrf(session), **options)))
