"""Made-up items, and a throwaway Blindcheck with a running validation, for benchmarks that drive it from outside.

with Installation(folder) as site, serve(lambda body: says("pass")) as endpoint:
    dataset_id = asyncio.run(site.upload(write_items(folder / "items.jsonl", 1000)))
    running = site.register(dataset_id, endpoint.url, annotators=20, size=1000)
"""

import asyncio
import json
import multiprocessing
import os
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import aiohttp

from benchmarks import importing, judge_rate
from tests.server import Server, until

QUESTION = "Good enough?"
GRADES = ("pass", "fail")
T = TypeVar("T")


class Running(NamedTuple):
    validation_id: int
    desk: str  # The path of the labelling page.
    links: list[str]  # The path that signs each annotator in.


def items(count: int) -> Iterator[dict[str, str]]:
    """The same on every call: an `id`, and a `text` of 490 characters. No two are alike, so no cache helps."""
    for item in importing.items(count):
        text = f"{item['id']} {item['question']}{item['answer']}"
        yield {"id": item["id"], "text": text[: importing.CHARACTERS]}


def write_items(path: Path, count: int) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(item) + "\n" for item in items(count))
    return path


def client(url: str, **options: Any) -> aiohttp.ClientSession:
    """One person's cookies and connection. An error status raises."""
    cookies = aiohttp.CookieJar(unsafe=True)  # Or it keeps none for an IP address.
    timeout = aiohttp.ClientTimeout(total=300)
    return aiohttp.ClientSession(url, cookie_jar=cookies, timeout=timeout, raise_for_status=True, **options)


async def read(request: Any) -> bytes:
    async with request as response:
        return await response.read()


def csrf(session: aiohttp.ClientSession) -> dict[str, str]:
    return {"X-CSRFToken": next(cookie.value for cookie in session.cookie_jar if cookie.key == "csrftoken")}


class Installation:
    """`blindcheck serve` with default settings, one project and its lead."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        environment = judge_rate.environment_in(folder)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.server = Server(environment, folder)
        # A process can set Django up for one data folder only, so each installation has a process of its own.
        self._django = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_django_up, (environment,))

    def __enter__(self) -> Self:
        try:
            self.server.start()
            self.project_id, self.lead_link = self.call(_create_project)
            until(lambda: self.call(_has_worker))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self.server.kill()
        self._django.shutdown()

    def call(self, function: Callable[..., T], *args: Any, **options: Any) -> T:
        """Runs a module-level function with Django set up on this installation. It imports the models itself."""
        return self._django.submit(function, *args, **options).result()

    def value(self, statement: str, database: str = "main") -> Any:
        """The first value that a query gives, read straight from the file."""
        with closing(sqlite3.connect(f"file:{self.folder}/state/{database}.sqlite3?mode=ro", uri=True)) as connection:
            return connection.execute(statement).fetchone()[0]

    async def upload(self, path: Path) -> int:
        """Sends the file as the lead's browser does, waits until its dataset is ready, and returns the dataset's id."""
        page = f"/projects/{self.project_id}/datasets/"
        async with client(self.server.url) as lead:
            await read(lead.get(self.lead_link))
            with path.open("rb") as file:
                await read(lead.post(page, data={"file": file}, headers=csrf(lead), allow_redirects=False))
        newest = "SELECT {} FROM labelling_dataset ORDER BY id DESC"
        async with asyncio.timeout(600):
            while self.value(newest.format("state")) == "importing":
                await asyncio.sleep(0.02)
        if error := self.value(newest.format("error")):
            raise RuntimeError(error)
        return self.value(newest.format("id"))

    def register(
        self,
        dataset_id: int,
        endpoint_url: str,
        *,
        annotators: int = 1,
        questions: int = 1,
        concurrency: int | None = None,
        **design: Any,
    ) -> Running:
        """Starts a validation with one judge that grades `text`, and waits until its queue is open."""
        running = self.call(_register, dataset_id, endpoint_url, annotators, questions, concurrency, design)
        until(lambda: self.value("SELECT horizon FROM labelling_queue ORDER BY created_at DESC"))
        return running


def _set_django_up(environment: dict[str, str]) -> None:
    import django

    os.environ.clear()
    os.environ.update(environment)
    django.setup()


def _has_worker() -> bool:
    from accounts.models import Heartbeat

    return Heartbeat.is_alive()


def _create_project() -> tuple[int, str]:
    from accounts import actions, links
    from accounts.models import Link, User

    lead = User.objects.create_user("lead", is_admin=True)
    return actions.create_project(actor=lead, name="Benchmark").pk, links.issue(Link.Purpose.DEMO, lead)


def _register(
    dataset_id: int, url: str, annotators: int, questions: int, concurrency: int | None, design: dict[str, Any]
) -> Running:
    from django.urls import reverse

    from accounts import actions as accounts
    from accounts import links
    from accounts.models import Link, Role, User
    from blindcheck.judges import parse_config
    from judging import actions as judging
    from labelling.models import Dataset
    from validation.rounds import drafts, registration, versions

    lead, dataset = User.objects.get(username="lead"), Dataset.objects.get(pk=dataset_id)
    draft = drafts.create(dataset=dataset, **{"seed": 1, "simulated": True, "labels_per_item": 1} | design)
    name = f"simulated-{draft.pk}"
    people = [User.objects.create_user(f"{name}-{number}") for number in range(annotators)]
    for user in people:
        accounts.set_roles(actor=lead, project=dataset.project, user=user, roles=[Role.ANNOTATOR])
    endpoint = judging.save_endpoint(name=name, base_url=url, concurrency=concurrency, simulated=True)
    settings = {"model": name, "mode": "classify", "fields": {"candidates": ["text"]}}
    question = {"rubric": QUESTION, "grades": GRADES, "positive": GRADES[0]}
    several = {"questions": [question | {"name": f"ok{number}"} for number in range(questions)]}
    config = parse_config(settings | (question if questions == 1 else several))
    judge = versions.create(actor=lead, project_id=dataset.project_id, name=name, config=config, endpoint=endpoint)
    drafts.change(draft, annotator_ids=[user.pk for user in people])
    drafts.add_judge(draft, judge)
    registration.register(actor=lead, draft=draft)
    desk = reverse("label", args=[draft.queue_id])
    return Running(draft.pk, desk, [links.issue(Link.Purpose.DEMO, user, desk) for user in people])
