"""Every route that writes, sent twice. A new route fails until it is in READS, ANSWERS_AGAIN or `writes`."""

import json
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from types import SimpleNamespace

import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections
from django.test import Client

from accounts import actions
from blindcheck.judges import parse_config, to_toml
from tests.accounts.forms import hidden_fields
from tests.cast import PASSWORD, Tab, client_of
from tests.routes import Visitor, World, imported_labels, routes, undone
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, items, upload_verdicts
from tests.validation.comparing.made import judged_comparison
from tests.validation.pilots.writes import pilot_writes, stage_pilots
from validation.models import Round
from validation.pilots import practice

pytestmark = BOTH_DATABASES

# They take no write.
READS = """
    health home unsent-form people audit admin-audit label-item own-labels project-start project queue-outcome
    validation report cell changes judges judge judge-file scorings scoring doubtful
    api:get-measure api:get-suggestion
    api:openapi-json api:openapi-view api:api-root api:get-me api:list-projects api:list-members api:list-datasets
    api:get-dataset api:list-endpoints api:list-judges api:get-judge api:list-validations api:get-validation
    api:get-progress api:get-plan api:list-records api:get-record api:list-scorings api:get-scoring
    watches watch disagreements api:list-watches api:get-watch api:list-periods api:get-period
    comparisons comparison comparison-regressions comparison-gains comparison-unmatched
    api:list-comparisons api:get-comparison api:list-unmatched
    imported-record api:list-label-imports api:get-label-import
    pilots pilot pilot-splits pilot-notes api:list-pilots api:get-pilot api:get-agreement api:list-pilot-items
    api:list-notes api:get-tags
""".split()  # noqa: SIM905
# These take none from a person's token. tests/judging/code/test_relay.py repeats a runner's requests.
READS += ["api:connect-runner", "api:exchange-calls"]
READS += ["dataset", "dataset-item", "practice-item", "api:list-items", "api:list-practice"]

# Downloads and questions by POST, with what to send. Each time, they answer in full and note who has seen what.
ANSWERS_AGAIN = {
    "download-record": {"form": "csv"},
    "export": {"what": "labels.csv"},
    "api:download-record": {},
    "api:export-validation": {},
    "api:export-scores": {},
    "api:export-disagreements": {},
    "api:export-comparison": {},
    "api:read-changes": {},
    "api:gate": {"config": JUDGE},
    "api:get-status": {"record_hash": "0" * 64, "config_hash": "0" * 64, "validated_at": "2026-01-01T00:00:00Z"},
}


@dataclass
class Send:
    body: dict = field(default_factory=dict)
    on: dict = field(default_factory=dict)  # The ids in its address that are not the World's own.
    method: str = "POST"
    files: dict = field(default_factory=dict)
    as_stranger: bool = False


def writes(at):
    """For each route, requests that really write. `at` is a Stage's ids."""
    draft, paused, recorded = ({"validation_id": pk} for pk in (at.draft, at.paused, at.recorded))
    uploaded = {"file": ("more.jsonl", "\n".join(map(json.dumps, items(5, start=9000))))}
    calls = [f"{row['id']},{order},1,{row['truth']}\n" for row in items(start=7000) for order in (1, 2)]
    verdicts = "item_id,order,draw,verdict\n" + "".join(calls)
    judge_file = to_toml(parse_config(JUDGE))
    password = {"new_password1": PASSWORD * 2, "new_password2": PASSWORD * 2}
    endpoint = {"provider": "compatible", "base_url": at.endpoint_url, "name": "Another", "timeout": 300}
    judge = {"rubric": JUDGE["rubric"], "model": "another", "endpoint": at.endpoint_id, "positive": CANDIDATES[0]}
    new_judge = {"config": JUDGE | {"model": "another"}, "endpoint_id": at.endpoint_id}
    uses = {"use:question": "context"} | {f"use:{column}": "candidates" for column in CANDIDATES}
    plan = {"prevalence": 50, "sensitivity": 90, "specificity": 90, "seconds": 30}
    plan |= {"min_per_class": 50, "growth": 2, "seed": 2}
    spot_check = {"size": 20, "annotator_ids": at.people}
    checking, awaiting = {"comparison_id": at.checked_comparison}, {"comparison_id": at.awaiting_comparison}
    pair_verdicts = {"verdicts": ("verdicts.csv", "item_id,order,draw,verdict\n" + "".join(calls[:40]))}
    columns = {"baseline_column": CANDIDATES[0], "other_column": CANDIDATES[1], "readings": 20}
    watch = spot_check | {"name": "Another", "label_days": 7}
    traffic = {"file": ("traffic.jsonl", "\n".join(map(json.dumps, items(20, start=9100))))}
    return {
        "sign-in": [Send({"username": "lead", "password": PASSWORD}, as_stranger=True)],
        "sign-out": [Send()],
        "link": [Send(password, as_stranger=True)],
        "account": [Send({"name": "A token"}), Send(password | {"old_password": PASSWORD})],
        "revoke-token": [Send()],
        "create-project": [Send({"name": "Another"})],
        "rename-project": [Send({"name": "Another"})],
        "delete-project": [Send({"name": "Other project"}, {"project_id": at.other_project})],
        "members": [Send({"name": "someone", "roles": "annotator"})],
        "set-roles": [Send({f"roles-{at.user_id}": "reviewer"})],
        "change-person": [Send({"do": do}) for do in ("reset", "deactivate", "promote")],
        "endpoints": [Send(endpoint)],
        "endpoint": [Send(endpoint), Send({"do": "delete"}, {"endpoint_id": at.unused_endpoint})],
        "webhook": [Send({"address": at.endpoint_url})],
        "label": [Send({"token": at.held, "answer": 0})],
        "practice": [Send({"token": at.exercise, "answer": 0}, {"practice_id": at.own_practice})],
        "pilot-practice": [Send({"annotator_ids": at.people, "size": 2})],
        "pilot-practice-of": [Send()],
        "api:offer-practice": [Send({"annotator_ids": at.people})],
        "api:withdraw-practice": [Send(method="DELETE")],
        "datasets": [Send(files=uploaded)],
        "delete-dataset": [Send(on={"dataset_id": at.unused_dataset})],
        "new-validation": [Send({"dataset": at.fresh_dataset}), Send(files=uploaded)],
        "setup": [
            Send({"name": "Another", "mode": "pairwise"} | uses, draft | {"step": "items"}),
            Send(judge | {"do": "add"}, draft | {"step": "judge"}),
            Send({"do": "invite", "name": "someone"}, draft | {"step": "people"}),
            Send({"annotator_ids": at.people[:1], "guidelines": "Read."}, draft | {"step": "people"}),
            Send(plan, draft | {"step": "plan"}),
            Send({"do": "guess", "prevalence": 60}, draft | {"step": "start"}),
            Send({}, draft | {"step": "start"}),
            Send({"do": "discard"}, draft | {"step": "start"}),
        ],
        "validation-act": [
            *(Send({"do": do}) for do in ("pause", "cancel", "unseal", "copy", "delete")),
            Send({"do": "resume"}, paused),
            Send({"do": "extend"}, {"validation_id": at.undecided}),
            Send({"do": "annotators", "annotator_ids": at.people}),
            Send({"do": "add-items"}, files=uploaded),
        ],
        "add-items": [Send(on={"dataset_id": at.fresh_dataset})],
        "open-round": [Send(on={"validation_id": at.undecided})],
        "set-id-column": [Send({"id_column": ""}, {"dataset_id": at.unused_dataset})],
        "steer-run": [Send({"do": "pause"}, {"run_id": at.unstarted_run})],
        "record-act": [Send({"do": do}) for do in ("confirm", "recheck")],
        "edit-judge": [Send(judge | {"do": do}) for do in ("save", "measure")],
        "workbench": [Send({"endpoint": at.endpoint_id, "model": "another"})],
        "judge-workbench": [Send({"wording": "Which, then?", "model": "another"})],
        "workbench-act": [Send({"do": "measure"}), Send(judge | {"do": "suggest"}), Send({"do": "validate"})],
        "suggestion": [Send({"do": do}) for do in ("apply", "dismiss")],
        "api:start-measure": [Send()],
        "api:suggest-wording": [Send()],
        "api:steer-suggestion": [Send({"step": "apply"})],
        "new-scoring": [
            Send({"record": at.record_id}, files=uploaded),
            Send({"record": at.record_id, "dataset": at.fresh_dataset, "do": "start"}),
        ],
        "scoring-act": [Send(spot_check), Send({"do": "cancel"}, {"scoring_id": at.unfinished_scoring})],
        "new-comparison": [Send({"judge": at.judge_id, "baseline": at.fresh_dataset, "do": "start"} | columns)],
        "comparison-act": [
            Send({"do": "label-more", "readings": 20, "annotator_ids": at.people}),
            Send({"do": "verdicts"}, awaiting, files=pair_verdicts),
            *(Send({"do": do}, checking) for do in ("annotators", "stop", "delete")),
        ],
        "api:start-comparison": [Send({"judge_id": at.judge_id, "baseline_dataset_id": at.fresh_dataset})],
        "api:add-comparison-verdicts": [Send(on=awaiting, files=pair_verdicts)],
        "api:label-more-pairs": [Send({"annotator_ids": at.people})],
        "api:set-comparison-annotators": [Send({"annotator_ids": at.people}, checking, "PUT")],
        "api:stop-comparison": [Send(on=checking)],
        "api:delete-comparison": [Send(method="DELETE")],
        "runners": [Send({"do": "token"})],
        "api:create-runner-token": [Send()],
        "import-labels": [Send(files={"labels": ("labels.csv", "human,judge\n1,1\n")})],
        "label-import": [Send(on={"import_id": at.own_import})],
        "discard-import": [Send(on={"import_id": at.own_import})],
        "delete-imported-record": [Send()],
        "api:upload-labels": [Send(files={"labels": ("labels.csv", "human,judge\n1,1\n")})],
        "api:confirm-label-import": [Send(on={"import_id": at.own_import})],
        "api:discard-label-import": [Send(on={"import_id": at.own_import}, method="DELETE")],
        "api:delete-imported-record": [Send(method="DELETE")],
        "api:invite": [Send({"name": "someone", "roles": ["annotator"]})],
        "api:upload-dataset": [Send(files=uploaded)],
        "api:delete-dataset": [Send(on={"dataset_id": at.unused_dataset}, method="DELETE")],
        "api:set-id-column": [Send({"id_column": ""}, {"dataset_id": at.unused_dataset}, "PATCH")],
        "api:open-validation": [Send(on={"validation_id": at.undecided})],
        "api:cancel-recheck": [Send(on={"record_id": at.other_id})],
        "api:cancel-scoring": [Send(on={"scoring_id": at.unfinished_scoring})],
        "api:add-verdicts": [
            Send(
                on={"dataset_id": at.fresh_dataset, "judge_id": at.uploaded_judge},
                files={"verdicts": ("verdicts.csv", verdicts)},
            )
        ],
        "api:create-judge": [Send(new_judge)],
        "api:create-version": [Send(new_judge)],
        "api:import-judge": [
            Send(
                on={"dataset_id": at.fresh_dataset},
                files={"judge": ("judge.toml", judge_file), "verdicts": ("verdicts.csv", verdicts)},
            )
        ],
        "api:create-validation": [Send({"dataset_id": at.fresh_dataset, "judge_ids": [at.judge_id]})],
        "api:change-draft": [Send({"name": "Another"}, draft, "PATCH")],
        "api:register-validation": [Send(on=draft)],
        "api:delete-validation": [Send(method="DELETE")],
        "api:pause-validation": [Send()],
        "api:resume-validation": [Send(on=paused)],
        "api:cancel-validation": [Send()],
        "api:extend-validation": [Send(on={"validation_id": at.undecided})],
        "api:carry-on-validation": [Send()],
        "api:unseal-validation": [Send()],
        "api:copy-validation": [Send()],
        "api:add-items": [Send({"dataset_id": at.fresh_dataset})],
        "api:set-annotators": [Send({"annotator_ids": at.people}, method="PUT")],
        "api:measure-judge": [Send({"judge_id": at.spare_judge}, recorded)],
        "api:replace-judge": [
            Send({"old_judge_id": at.second_judge, "judge_id": at.spare_judge}, {"validation_id": at.unstarted})
        ],
        "api:leave-out-judge": [Send({"judge_id": at.second_judge}, {"validation_id": at.unstarted})],
        "api:steer-run": [Send({"step": "pause"}, {"run_id": at.unstarted_run})],
        "api:confirm-record": [Send()],
        "api:recheck-record": [Send()],
        "api:start-scoring": [Send({"record_id": at.record_id, "dataset_id": at.fresh_dataset})],
        "new-watch": [Send(watch | {"record": at.record_id})],
        "watch-settings": [Send(watch)],
        "watch-act": [Send(files=traffic), Send({"remove": at.period_id}), Send({"do": "delete"})],
        "api:start-watch": [Send({"record_id": at.record_id, "name": "Another"})],
        "api:change-watch": [Send({"size": 30}, method="PATCH")],
        "api:delete-watch": [Send(method="DELETE")],
        "api:push-period": [Send(files=traffic)],
        "api:remove-period": [Send(method="DELETE")],
        "api:start-spot-check": [Send(spot_check)],
        **pilot_writes(at, Send),
    }


class Stage:
    """A World, a person with every role in it, and a thing in the right state for each write."""

    def __init__(self, scene):
        cast, self.user = scene.cast, scene.cast.admin
        actions.set_roles(actor=self.user, project=cast.project, user=self.user, roles=["lead", "annotator"])
        self.world = World.build(scene, people=[self.user])
        self.visitor, self.patterns = Visitor(self.world, self.user), dict(routes())
        at = self.at = SimpleNamespace(**self.world.values, other_project=cast.other_project.pk)
        at.people, at.endpoint_url = [person.pk for person in cast.annotators], scene.server.url
        at.recorded = self.api("GET", f"records/{at.record_id}")["validation_id"]
        scene.record(items(400, start=8000), growth=1.2, criteria={"min_sensitivity": 0.96})
        at.undecided = self.api("GET", "validations")["items"][0]["id"]

        elsewhere = upload_verdicts(scene, cast.dataset(items(4, start=9700)), items(4, start=9700))
        at.awaiting_comparison = judged_comparison(scene, elsewhere, start=7000).pk
        at.checked_comparison = judged_comparison(
            scene, self.world.record.entrant.judge, 4100, annotator_ids=at.people
        ).pk
        at.running_pilot, at.noted_item = stage_pilots(scene, at.pilot_id)
        at.own_import = imported_labels(scene, self.user).pk

        first, at.second_judge, at.spare_judge = (scene.judge(name, model=name).pk for name in ("a", "b", "c"))
        at.fresh_dataset, at.unused_dataset = cast.dataset(items(start=7000)).pk, cast.dataset(items(2, start=1)).pk
        design = {"dataset_id": cast.dataset(items(start=6000)).pk, "judge_ids": [first], "guess": {"seconds": 20}}
        at.draft = self.api("POST", "validations", design | {"draft": True})["id"]
        at.paused = self.api("POST", "validations", design)["id"]
        self.api("POST", f"validations/{at.paused}/pause")
        at.unstarted = self.api("POST", "validations", design | {"judge_ids": [first, at.second_judge]})["id"]
        runs = self.api("GET", f"validations/{at.unstarted}/progress")["judges"]
        at.unstarted_run = runs[0]["run_id"]
        self.api("POST", f"runs/{runs[1]['run_id']}", {"step": "pause"})

        self.api("POST", f"records/{at.other_id}/recheck")
        scored = {"record_id": at.record_id, "dataset_id": cast.dataset(items(3, start=9500)).pk}
        at.unfinished_scoring = self.api("POST", "scorings", scored)["id"]
        at.uploaded_judge = upload_verdicts(scene, cast.dataset(items(5, start=9600)), items(5, start=9600)).pk

        unused = {"provider": "compatible", "base_url": at.endpoint_url, "name": "Unused", "timeout": 300}
        self.visitor.client.post("/admin/endpoints/", unused)
        at.unused_endpoint = max(each["id"] for each in self.api("GET", "endpoints")["items"])
        practice.offer(actor=scene.lead, pilot=Round.objects.get(pk=at.pilot_id), annotator_ids=[self.user.pk])
        at.own_practice, at.exercise = self.user.practices.values_list("pk", "exercises__token").first()
        at.held = Tab(self.user, at.queue_id).hand[0]["token"]

    def api(self, method, path, body=None):
        url, headers = f"/api/projects/{self.at.project_id}/{path}", self.visitor.headers
        response = Client().generic(method, url, json.dumps(body or {}), "application/json", headers=headers)
        assert response.status_code < 300, response.text
        return response.content and response.json()

    def sender(self, name, send, query=""):
        """A function that sends the same request each time, with the cookies that the browser had before the first."""
        url = self.world.url(self.patterns[name], **self.visitor.own | send.on) + query
        if name.startswith("api:"):
            client, hidden = Client(headers=self.visitor.headers | {"Idempotency-Key": "the same"}), {}
        else:
            client = (
                Client(enforce_csrf_checks=True) if send.as_stranger else client_of(self.user, enforce_csrf_checks=True)
            )
            hidden = hidden_fields(client.get("/sign-in/" if send.as_stranger else "/account/"))
        cookies = deepcopy(client.cookies)

        def click():
            client.cookies = deepcopy(cookies)
            if name.startswith("api:") and not send.files:
                return client.generic(send.method, url, json.dumps(send.body), "application/json")
            files = {box: SimpleUploadedFile(file, text.encode()) for box, (file, text) in send.files.items()}
            return client.post(url, hidden | send.body | files)

        return click


def contents():
    """Every row of both databases, but for the replies that are kept for a repeat."""
    found = {}
    for connection in connections.all():
        with connection.cursor() as cursor:
            for table in set(connection.introspection.table_names()) - {"accounts_submission"}:
                cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)} ORDER BY 1")
                found[connection.alias, table] = cursor.fetchall()
    return found


def seen(response):
    return response.status_code, response.get("Location"), response.getvalue()


def fault(click):
    before = contents()
    first, written = click(), contents()
    if first.status_code >= 400 or written == before:
        return f"the first wrote nothing, so this proves nothing: {first.status_code} {first.text[-400:]}"
    second = click()
    if again := [table for table, rows in contents().items() if rows != written[table]]:
        return f"the second wrote to {again}"
    if seen(second) != seen(first):
        return f"the second got another reply: {second.status_code}"
    return None


def test_every_route_is_classified():
    class AnyId:
        def __getattr__(self, name):
            return [1]

    classified = [*READS, *ANSWERS_AGAIN, *writes(AnyId())]
    assert sorted(classified) == sorted({name for name, _ in routes()})


def test_each_route_does_what_its_class_says(scene):
    stage, wrong = Stage(scene), {}
    for name, sends in writes(stage.at).items():
        for number, send in enumerate(sends):
            with undone():
                wrong[name, number] = fault(stage.sender(name, send))

    for name, body in ANSWERS_AGAIN.items():
        with undone(), time_machine.travel(datetime.now(UTC), tick=False):  # A record's status says when it was known.
            click = stage.sender(name, Send(body, {"validation_id": stage.at.recorded}), "?what=labels")
            first, second = seen(click()), seen(click())
            if first[0] != 200 or not first[2] or second != first:
                wrong[name] = f"it answered {first[0]} and then {second[0]}"

    # Several of the API's names share an address, so only a read that has its address to itself is tried.
    written_at = {stage.patterns[name] for name in (*writes(stage.at), *ANSWERS_AGAIN)}
    for name in READS:
        if stage.patterns[name] not in written_at:
            with undone():
                click = stage.sender(name, Send())
                before = contents()
                if click().status_code != 405 and contents() != before:
                    wrong[name] = "it is listed as a read, and a POST to it writes"
    assert {name: why for name, why in wrong.items() if why} == {}
