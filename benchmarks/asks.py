"""The requests that benchmarks.pages times: every GET by itself, and each write with a body that it accepts."""

from typing import Any, NamedTuple

from tests.routes import routes
from tests.scene import JUDGE


class Ask(NamedTuple):
    title: str
    route: str
    method: str = "GET"
    body: dict[str, Any] | None = None
    ids: dict[str, Any] | None = None  # In place of the recorded validation's.
    bulk: bool = False  # It sends or deletes every row of something, so it takes as long as that is large.


def reads(ids: dict[str, Any]) -> list[Ask]:
    table = {name: pattern for name, pattern in routes() if name not in ("setup", "health")}
    asks = [Ask(name, name) for name in table]
    running = {"validation_id": ids["running"]}
    asks += [Ask(f"{name}, running", name, ids=running) for name in table if "validation_id" in table[name]]
    for step in ("items", "judge", "people", "plan", "start"):
        asks.append(Ask(f"setup, {step}", "setup", ids={"validation_id": ids["draft"], "step": step}))
    return asks


def writes(ids: dict[str, Any]) -> list[Ask]:
    running, draft, people = {"validation_id": ids["running"]}, {"validation_id": ids["draft"]}, ids["people"]
    judge = {
        "rubric": "Which is better?",
        "model": "another",
        "endpoint": ids["endpoint_id"],
        "positive": "alpha_model",
    }
    new_judge = {"config": JUDGE | {"model": "another"}, "endpoint_id": ids["endpoint_id"]}
    uses = {"use:question": "context", "use:alpha_model": "candidates", "use:beta_model": "candidates"}
    plan = {"prevalence": 10, "sensitivity": 90, "specificity": 90, "seconds": 30, "min_kappa": 0.6}
    plan |= {"min_per_class": 50, "growth": 2, "seed": 1}
    score = {"record": ids["record_id"], "dataset": ids["dataset_id"]}
    spot_check = {"size": 100, "annotator_ids": people}

    def post(route: str, body: dict[str, Any] | None = None, on: dict[str, Any] | None = None, **more: Any) -> Ask:
        detail = [str(value) for name, value in (body or {} | (on or {})).items() if name in ("do", "what", "form")]
        title = ", ".join([route, *detail, *filter(None, [(on or {}).get("step")])])
        return Ask(title, route, more.pop("method", "POST"), body or {}, on, **more)

    return [
        post("create-project", {"name": "Another"}),
        post("members", {"name": "someone", "roles": ["annotator"]}),
        post("set-roles", {f"roles-{ids['user_id']}": ["reviewer"]}),
        post("change-person", {"do": "deactivate"}),
        post("endpoints", {"provider": "compatible", "base_url": "http://127.0.0.1:9/v1", "timeout": 300}),
        post("account", {"name": "A token"}),
        post("revoke-token"),
        post("new-validation", {"dataset": ids["dataset_id"]}),
        post("setup", {"name": "Name", "mode": "pairwise"} | uses, draft | {"step": "items"}),
        post("setup", judge | {"do": "add"}, draft | {"step": "judge"}),
        post("setup", {"annotator_ids": people}, draft | {"step": "people"}),
        post("setup", plan, draft | {"step": "plan"}),
        post("setup", {}, draft | {"step": "start"}),
        *(post("validation-act", {"do": do}, running) for do in ("pause", "cancel", "unseal", "carry-on", "copy")),
        post("validation-act", {"do": "annotators", "annotator_ids": people[1:]}, running),
        post("validation-act", {"do": "add-items", "dataset": ids["new_items"]}, running),
        post("steer-run", {"do": "pause"}),
        *(post("record-act", {"do": do}) for do in ("confirm", "recheck")),
        post("edit-judge", judge | {"do": "measure"}),
        post("new-scoring", score),
        post("new-scoring", score | {"do": "start"}),
        post("scoring-act", spot_check),
        post("download-record", {"form": "html"}),
        post("api:invite", {"name": "someone", "roles": ["annotator"]}),
        post("api:create-judge", new_judge),
        post("api:create-version", new_judge),
        post("api:create-validation", {"dataset_id": ids["dataset_id"], "judge_ids": [ids["judge_id"]]}),
        post("api:change-draft", {"size": 500}, draft, method="PATCH"),
        post("api:register-validation", {}, draft),
        *(post(f"api:{do}-validation", {}, running) for do in ("pause", "cancel", "unseal", "carry-on", "copy")),
        post("api:set-annotators", {"annotator_ids": people[1:]}, running, method="PUT"),
        post("api:add-items", {"dataset_id": ids["new_items"]}, running),
        post("api:steer-run", {"step": "pause"}),
        post("api:confirm-record"),
        post("api:recheck-record"),
        post("api:gate", {"config": JUDGE | {"model": "model-1"}}),
        post("api:start-scoring", {"record_id": ids["record_id"], "dataset_id": ids["dataset_id"]}),
        post("api:start-spot-check", spot_check),
        *(post("download-record", {"form": form}, bulk=True) for form in ("json", "csv")),
        *(post("export", {"what": f"{what}.csv"}, bulk=True) for what in ("labels", "verdicts")),
        post("scoring-act", {"form": "csv"}, bulk=True),
        post("validation-act", {"do": "delete"}, bulk=True),
        post("delete-dataset", bulk=True),
    ]
