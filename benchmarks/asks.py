"""The requests that benchmarks.pages times. The writes are those of tests/test_writes_twice.py, which has every one."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tests.cast import client_of
from tests.test_writes_twice import ANSWERS_AGAIN, READS, Send, Stage, writes

# Each sends or deletes every row of something, so it takes as long as that is large.
BULK = ("export", "download", "delete", "discard")
STEPS = ("items", "judge", "people", "plan", "start")


class Ask(NamedTuple):
    title: str
    route: str
    send: Callable[[], Any]
    must_succeed: bool = True  # A page that takes a write need not answer a GET.

    @property
    def is_bulk(self) -> bool:
        return not self.title.startswith("GET") and any(word in self.title for word in BULK)


def every_read(stage: Stage) -> list[Ask]:
    at, client = stage.at, client_of(stage.user)

    def get(route: str, detail: str = "", query: str = "", **ids: Any) -> Ask:
        url = stage.world.url(stage.patterns[route], **stage.visitor.own | ids) + query
        title = ", ".join(filter(None, [f"GET {route}", detail]))
        return Ask(title, route, lambda: client.get(url, headers=stage.visitor.headers), route in READS)

    special = [
        *(get("setup", step, validation_id=at.draft, step=step) for step in STEPS),
        get("label-item", query=f"?token={at.held}"),
        get("practice", practice_id=at.own_practice),
        get("practice-item", query=f"?token={at.exercise}", practice_id=at.own_practice),
        get("label-import", import_id=at.own_import),
        get("api:get-label-import", import_id=at.own_import),
        get("api:get-plan", validation_id=at.draft),
    ]
    # Several of the API's names share an address, and only one of them is its GET.
    plain = [name for name in stage.patterns if name in READS or not name.startswith("api:")]
    plain = [name for name in plain if name not in {ask.route for ask in special}]
    of_a_round = [name for name in plain if "validation_id" in stage.patterns[name]]
    return [
        *map(get, plain),
        *special,
        *(get(name, "recorded", validation_id=at.recorded) for name in of_a_round),
        get("dataset", "a search", "?q=right+1000999"),
        get("api:list-items", "a search", "?q=right+1000999"),
        get("pilot", "with each pair of people", "?pairs"),
        get("pilot", "running", pilot_id=at.running_pilot),
        get("pilot-splits", "all", "?show=all"),
        get("pilot-notes", "a search", "?q=curt"),
        get("comparison", "at the desks", comparison_id=at.checked_comparison),
    ]


def every_write(stage: Stage) -> list[Ask]:
    at, asks = stage.at, []
    recorded = {"validation_id": at.recorded}

    def add(route: str, send: Send, detail: str = "", query: str = "") -> None:
        details = [send.on.get("step"), *(send.body.get(name) for name in ("do", "what", "form")), detail]
        title = ", ".join([f"{send.method} {route}", *filter(None, details)])
        repeats = sum(ask.title.partition(" #")[0] == title for ask in asks)
        asks.append(Ask(f"{title} #{repeats + 1}" if repeats else title, route, stage.sender(route, send, query)))

    for route, sends in writes(at).items():
        for send in sends:
            add(route, send)
    for route, body in ANSWERS_AGAIN.items():
        add(route, Send(body, recorded), query="?what=labels")
    add("download-record", Send({"form": "json"}))
    add("download-record", Send({"form": "html"}))
    add("export", Send({"what": "verdicts.csv"}, recorded))
    add("scoring-act", Send({"form": "csv"}), "an export")
    add("validation-act", Send({"do": "delete"}, recorded), "recorded")
    add("new-validation", Send({"dataset": at.dataset_id}), "on the large dataset")
    add("api:start-scoring", Send({"record_id": at.record_id, "dataset_id": at.dataset_id}), "on the large dataset")
    return asks
