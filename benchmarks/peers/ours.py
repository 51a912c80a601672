"""Blindcheck, as `blindcheck serve` runs it."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable

import pandas as pd

import blindcheck
from benchmarks.installation import GRADES, Installation, csrf, read, write_items
from benchmarks.peers import recording
from benchmarks.peers.tool import ENDPOINT_DELAY, Annotator, Desk, JudgingTool, expect
from blindcheck.records import export
from blindcheck.report.page import standalone
from tests.endpoint import says, says_each, serve

ORDERS = 2  # The judge's default.


class Blindcheck(JudgingTool):
    name = "blindcheck"
    reply = says(GRADES[0])

    async def start(self) -> None:
        self.site = self.stack.enter_context(Installation(self.folder))
        self.server = self.site.server

    async def load(self, count: int) -> float:
        path = write_items(self.folder / "items.jsonl", count)
        began = time.perf_counter()
        self.dataset_id = await self.site.upload(path)
        return time.perf_counter() - began

    async def items_stored(self) -> int:
        return self.site.value("SELECT COUNT(*) FROM labelling_item")

    async def open(self, annotators: int, sample: int) -> None:
        answers = {f"ok{number}": GRADES[0] for number in range(self.questions)}
        reply = self.reply if self.questions == 1 else says_each(answers)
        endpoint = self.stack.enter_context(serve(lambda body: reply, delay=ENDPOINT_DELAY, keep=False))
        self.stack.callback(self.server.kill)  # Before the endpoint closes under its calls.
        self.running = self.site.register(
            self.dataset_id, endpoint.url, annotators=annotators, questions=self.questions, size=sample
        )
        self.desk = Desk(self.running.desk, "article .text", ("1",) * self.questions)

    async def sign_in(self, number: int) -> Annotator:
        session = await self.session()
        await read(session.get(self.running.links[number]))
        headers = {"Accept": "application/json", **csrf(session)}
        hand: list[str] = []

        async def exchange(**answer: str) -> None:
            fields = [*answer.items(), *(("have", token) for token in hand)]
            state = json.loads(await read(session.post(self.desk.path, data=fields, headers=headers)))
            hand[:] = [card["token"] for card in state["hand"]]

        async def label(grades: list[str]) -> None:
            answer = ",".join(str(GRADES.index(grade)) for grade in grades)
            await exchange(token=hand.pop(0), answer=answer, note="", version="")
            while not hand:
                await asyncio.sleep(0.1)
                await exchange()

        await exchange()
        return Annotator(session, label)

    async def labels_stored(self) -> int:
        return self.site.value("SELECT COUNT(*) FROM labelling_assignment WHERE state = 'labelled'")

    async def judge(self, url: str, calls: int, in_flight: int) -> None:
        await self.load(calls // ORDERS)
        self.site.register(self.dataset_id, url, concurrency=in_flight, whole_dataset=True)
        while self.site.value("SELECT calls_done FROM judging_run", "judge") < calls:
            await asyncio.sleep(0.05)

    def verdicts_stored(self) -> int:
        return self.site.value(f"SELECT COUNT(*) FROM judging_call WHERE value = '{GRADES[0]}'", "judge")

    async def reporter(self, labels: pd.DataFrame, verdicts: pd.DataFrame) -> Callable[[], Awaitable[int]]:
        async def report() -> int:
            record = blindcheck.validate(labels=labels, verdicts=verdicts).to_dict()
            (self.folder / "record.json").write_text(export.as_json(record))
            (self.folder / "report.html").write_text(standalone(record))
            return record["n"]

        return report

    async def stored_report(self, count: int, runs: int) -> float:
        await self.load(count)
        with serve(lambda body: says(GRADES[str(body).count("e") % 2]), keep=False) as endpoint:
            design = {"annotators": 2, "labels_per_item": 2, "size": count, "concurrency": 64}
            validation_id = self.site.register(self.dataset_id, endpoint.url, **design).validation_id
            self.site.call(recording.label_all, validation_id)
            self.server.kill()
        seconds, measured = self.site.call(recording.seconds_to_record, validation_id, runs)
        expect("Items in the record", measured, count)
        return seconds
