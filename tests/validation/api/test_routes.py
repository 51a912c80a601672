import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts.models import AuditEvent, Token
from blindcheck.judges import parse_config, to_toml
from blindcheck.records.verify import verify
from judging.models import Judge, Run
from labelling import importing
from labelling.models import Dataset, Queue
from tests.cast import client_of
from tests.endpoint import completion, says
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, items, judge_who_errs, mostly_right
from validation.models import Record, Round
from validation.rounds import drafts

pytestmark = BOTH_DATABASES


def upload(name, text):
    return SimpleUploadedFile(name, text.encode())


def finished(scene, answer, people=None):
    scene.finish(scene.work(Round.objects.get(pk=answer["id"])), people)
    return f"validations/{answer['id']}"


def test_only_a_live_token_opens_a_route_and_the_role_comes_before_the_body(scene, caller, lead):
    cast, url = scene.cast, f"{lead.prefix}validations"
    for client in (Client(), client_of(cast.lead), Client(headers={"Authorization": "Bearer bc_wrong"})):
        response = client.get(url)
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert "lead role" in caller(cast.reviewer)("post", "validations", "{not json", status=403)
    assert "lead or reviewer" in caller(cast.annotator)("post", "/api/gate", "{not json", status=403)
    outsider = caller(cast.outsider)
    unknown = [outsider("get", f"/api/projects/{number}/validations", status=404) for number in (999, 10**30)]
    assert unknown == [outsider("post", "validations", "{not json", status=404)] * 2
    assert lead("get", "/api/me")["username"] == "lead"
    Token.objects.filter(user=cast.lead).delete()
    lead("get", "/api/me", status=401)


def test_a_token_is_not_lifted_by_the_cookie_beside_it(scene, caller):
    annotator = caller(scene.cast.annotator)
    annotator.client.force_login(scene.lead, backend="accounts.backends.Password")
    annotator("get", "datasets", status=403)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{", 400, "not valid JSON"),
        ('{"name": "\\ud800"}', 400, "not valid JSON"),
        ("[" * 5000, 400, "not valid JSON"),
        ("[]", 400, "must be a JSON object"),
        ({"name": "x", "role": ["lead"]}, 400, "`roles`: Field required. `role`: Extra"),
        ({"name": "two words", "roles": ["lead"]}, 400, "`name`: Enter a valid username"),
        ({"name": "x" * 3_000_000}, 413, "too large"),
    ],
    ids=range(7),
)
def test_a_bad_body_gets_its_cause_as_one_message(lead, body, status, cause):
    assert cause in lead("post", "invitations", body, status=status)


def test_a_wrong_method_or_address_is_answered_in_json(lead):
    assert "GET" in lead("put", "datasets", status=405)
    assert "does not exist" in lead("get", "nothing", status=404)
    assert "no dataset with that id" in lead("get", "datasets/99", status=404)


def test_people_and_endpoints(scene, lead):
    assert lead("get", "/api/projects")["items"] == [
        {"id": scene.cast.project.pk, "name": "Project", "roles": ["lead"]}
    ]
    invited = lead("post", "invitations", {"name": "newcomer", "roles": ["annotator"]})
    assert Client().get(invited["link"]).status_code == 200
    again = lead("post", "invitations", {"name": "Outsider", "roles": ["reviewer"]})
    assert (again["link"], again["roles"]) == (None, ["reviewer"])
    page = lead("get", "members?limit=2&offset=4")
    assert page["count"] == 7
    assert [(each["username"], each["roles"]) for each in page["items"]] == [
        ("newcomer", ["annotator"]),
        ("outsider", ["reviewer"]),
    ]
    lead("get", "members?limit=1001", status=400)
    assert lead("get", "endpoints")["items"] == [{"id": scene.endpoint.pk, "name": "Loopback"}]


def test_datasets(lead):
    repeated = upload("bad.csv", "id,text\n1,a\n1,b\n")
    assert "repeats the id" in lead("post", "datasets", file=repeated, id_column="id", status=400)
    dataset = lead("post", "datasets", file=upload("good.csv", "id,text\n1,a\n2,b\n"))
    assert (dataset["state"], dataset["size"], dataset["columns"]) == ("ready", 2, ["id", "text"])
    assert lead("get", "datasets")["items"] == [lead("get", f"datasets/{dataset['id']}")] == [dataset]
    lead("delete", f"datasets/{dataset['id']}")
    assert lead("get", "datasets")["count"] == 0


def test_judges_and_their_versions(scene, lead):
    elsewhere = JUDGE | {"endpoint": {"base_url": "http://127.0.0.1:1/v1"}}
    first = lead("post", "judges", {"config": elsewhere, "endpoint_id": scene.endpoint.pk})
    assert (first["name"], first["hash"]) == ("some-model", parse_config(JUDGE).hash)
    assert Judge.objects.get().endpoint == scene.endpoint
    versions = f"judges/{first['id']}/versions"
    assert lead("post", versions, {"config": JUDGE}) == first
    assert "Did you mean `rubric`" in lead("post", versions, {"config": JUDGE | {"rubrik": "?"}}, status=400)
    second = lead("post", versions, {"config": JUDGE | {"rubric": "Which is kinder?"}})
    assert (second["parent_id"], second["endpoint_id"]) == (first["id"], scene.endpoint.pk)
    assert lead("get", "judges")["items"] == [second, lead("get", f"judges/{first['id']}")]


def test_the_defaults_are_those_of_the_pages(scene, lead, design):
    made = lead("post", "validations", {"dataset_id": design["dataset_id"], "judge_ids": design["judge_ids"]})
    assert (made["state"], made["name"], made["labels_per_item"], made["min_per_class"]) == ("running", "items", 2, 50)
    assert made["annotator_ids"] == [user.pk for user in scene.cast.annotators]
    bounds = {name: bound for name, bound in made["criteria"].items() if bound}
    assert bounds == {"min_kappa": 0.6, "min_sensitivity": 0.8, "min_specificity": 0.8, "max_swap": 0.1}


def test_a_design_is_kept_as_given_and_a_draft_changes_only_where_asked(scene, caller, lead, design):
    given = {"name": "Mine", "guidelines": "Be *fair*.", "min_per_class": 60, "size": 150, "stratified": True}
    given |= {"group_by": "topic", "growth": 1.5, "seed": 0, "whole_dataset": True}
    more = {"criteria": {"min_sensitivity": 0.8765, "max_swap": 0}, "caps": {"calls": 0}, "guess": {"prevalence": 0.07}}
    draft = lead("post", "validations", design | given | more | {"draft": True})
    path = f"validations/{draft['id']}"
    assert draft | given == draft
    assert draft["criteria"] == dict.fromkeys(draft["criteria"]) | more["criteria"] | {"no_failing_segment": False}
    assert (draft["caps"]["calls"], Round.objects.get().design.guess.prevalence) == (0, 0.07)
    reviewer = caller(scene.cast.reviewer)
    reviewer("get", path, status=404)
    assert reviewer("get", "validations")["count"] == 0
    lead("get", f"{path}/progress", status=409)
    lead("patch", path, {"name": "Lost", "size": 5000}, status=400)
    assert lead("patch", path, {"seed": 5}) == draft | {"seed": 5}
    assert lead("post", f"{path}/register")["state"] == reviewer("get", path)["state"] == "running"
    assert "locked" in lead("patch", path, {"criteria": {}}, status=409)
    copy = lead("post", f"{path}/copy")
    assert (copy["state"], copy["criteria"]) == ("draft", draft["criteria"])
    lead("delete", f"validations/{copy['id']}")
    assert lead("get", "validations")["count"] == 1


def test_a_design_that_is_refused_leaves_nothing(scene, lead, design):
    events = AuditEvent.objects.count()
    other = scene.judge(fields={"candidates": CANDIDATES})
    for change, cause in [
        ({"min_per_class": 49}, "`min_per_class`: Input should be greater than or equal to 50"),
        ({"min_per_class": 151}, "at least 302 items"),
        ({"criteria": {"min_sensitivity": 80}}, "`criteria.min_sensitivity`: Input should be less than or equal to 1"),
        ({"criteria": {"ceiling_margin": 0.1}}, "two labels per item"),
        ({"criteria": {"kappa": 0.6}}, "`criteria.kappa`"),
        ({"annotator_ids": [scene.cast.outsider.pk]}, "`annotator_ids`"),
        ({"annotator_ids": design["annotator_ids"] * 2, "labels_per_item": 2}, "need as many annotators"),
        ({"annotator_ids": []}, "at least one annotator"),
        ({"judge_ids": []}, "at least one judge"),
        ({"judge_ids": [*design["judge_ids"], other.pk]}, "reads other columns"),
        ({"group_by": "nothing"}, "no column 'nothing'"),
        ({"name": "a\0b"}, "`name`"),
        ({"seed": 2**32}, "`seed`"),
        ({"caps": {"usd": 5}}, "price of 'some-model' is unknown"),
    ]:
        assert cause in lead("post", "validations", design | change, status=400)
    assert [model.objects.count() for model in (Round, Run, Queue, AuditEvent)] == [0, 0, 0, events + 1]


def test_ids_in_a_body_do_not_reach_into_another_project(scene, caller, lead, design):
    outsider, home = caller(scene.cast.outsider), f"/api/projects/{scene.cast.other_project.pk}"
    own = outsider("post", f"{home}/datasets", file=upload("own.jsonl", "\n".join(map(json.dumps, items()))))
    assert "no dataset" in outsider("post", f"{home}/validations", design, status=404)
    assert "no judge" in outsider("post", f"{home}/validations", design | {"dataset_id": own["id"]}, status=404)
    finished(scene, lead("post", "validations", design))
    scoring = {"record_id": Record.objects.get().pk, "dataset_id": own["id"]}
    assert "no record" in outsider("post", f"{home}/scorings", scoring, status=404)
    assert outsider("post", "/api/gate", {"config": JUDGE})["result"] == "no_record"
    outsider("post", "/api/gate", {"config": JUDGE, "project_id": scene.cast.project.pk}, status=404)
    scene.cast.outsider.memberships.create(project=scene.cast.project, role="annotator")
    assert outsider("post", "/api/gate", {"config": JUDGE})["result"] == "no_record"


def test_steering(scene, lead, design):
    path = f"validations/{lead('post', 'validations', design | {'caps': {'calls': 10}})['id']}"
    scene.work()
    (judge,) = lead("get", f"{path}/progress")["judges"]
    assert (judge["capped"], scene.server.calls) == (True, 10)
    lead("post", f"runs/{judge['run_id']}", {"step": "resume", "caps": {"calls": -1}}, status=400)
    lead("post", f"runs/{judge['run_id']}", {"step": "resume", "caps": {"calls": 20}})
    scene.work()
    assert scene.server.calls == 20
    people = [user.pk for user in scene.cast.annotators[1:]]
    assert lead("put", f"{path}/annotators", {"annotator_ids": people})["annotator_ids"] == people
    more = scene.cast.dataset(items(10, start=900)).pk
    assert lead("post", f"{path}/items", {"dataset_id": more})["dataset_ids"] == [design["dataset_id"], more]
    states = [lead("post", f"{path}/{step}")["state"] for step in ("pause", "resume", "cancel")]
    assert states == ["paused", "running", "cancelled"]
    assert "cancelled" in lead("post", f"{path}/resume", status=409)
    lead("put", f"{path}/annotators", {"annotator_ids": people}, status=409)


def test_the_seal_holds_and_a_lead_who_labels_gets_no_counts(scene, caller, lead, design):
    both = scene.cast.person("both", "lead", "annotator")
    labeller = caller(both)
    made = lead("post", "validations", design | {"annotator_ids": [both.pk, scene.cast.annotator.pk]})
    path, validation = f"validations/{made['id']}", scene.work(Round.objects.get())
    for user in (both, scene.cast.annotator):
        scene.label(validation, user, count=10)
    assert lead("get", f"{path}/progress")["counts"]["settled"] == 10
    for blind in (labeller, caller(scene.cast.reviewer)):
        now = blind("get", f"{path}/progress")
        assert (now["labels"], now["counts"], now["judges"][0]["detail"]) == (20, None, None)
    for what in ("labels", "verdicts"):
        assert "hidden until" in labeller("post", f"{path}/export?what={what}", status=409)
    assert labeller("post", f"{path}/unseal")["annotator_ids"] == [scene.cast.annotator.pk]
    assert "SEALED-REASON" in labeller("post", f"{path}/export?what=verdicts&format=csv")
    lead("post", f"{path}/export?what=verdicts", status=409)


@pytest.mark.parametrize(
    "own",
    [
        {"template": "{{question}} A: {{alpha_model}} B: {{beta_model}}"},
        {"code": {"function": "judge:decide", "digests": {"judge.py": "0" * 64}}},
    ],
)
def test_the_gate_takes_the_whole_form_of_a_judge_that_has_no_instructions_of_ours(lead, own):
    config = parse_config(JUDGE | own).canonical()
    assert lead("post", "/api/gate", {"config": config})["result"] == "no_record"


def test_improving_a_judge_and_the_gate(scene, caller, lead, design):
    scene.server.respond = judge_who_errs(every=2)
    path = finished(scene, lead("post", "validations", design | {"criteria": {"min_kappa": 0.6}}))
    reviewer, better = caller(scene.cast.reviewer), JUDGE | {"rubric": "Which is really right?"}
    assert reviewer("post", "/api/gate", {"config": JUDGE})["result"] == "not_met"
    lead("post", f"{path}/extend", status=409)

    scene.server.respond = mostly_right
    assert reviewer("post", f"{path}/open")["opened"]
    version = lead("post", f"judges/{design['judge_ids'][0]}/versions", {"config": better})
    lead("post", f"{path}/measure", {"judge_id": version["id"]})
    scene.work()
    new, old = reviewer("get", "records")["items"]
    assert (new["tuned"], new["headline"]["result"], new["judge_id"]) == (True, "met", version["id"])
    assert reviewer("get", f"records/{old['id']}")["standing"]["holds"]
    assert reviewer("post", "/api/gate", {"config": version["config"]})["result"] == "tuned"

    draft = lead("post", f"records/{new['id']}/confirm")
    finished(scene, lead("post", f"validations/{draft['id']}/register"))
    decision = reviewer("post", "/api/gate", {"config": better, "project_id": scene.cast.project.pk})
    assert (decision["passed"], decision["exit_code"], decision["checks"][0]["name"]) == (True, 0, "Kappa")
    unhashable = version["config"] | {"seed": 2**70}
    assert "cannot be hashed" in reviewer("post", "/api/gate", {"config": unhashable}, status=400)


def test_a_record_its_recheck_and_its_scoring(scene, lead, design):
    (record_id,) = lead("get", finished(scene, lead("post", "validations", design)))["record_ids"]
    path = f"records/{record_id}"
    record, signed = lead("get", path), json.loads(lead("post", f"{path}/download"))
    assert verify(signed, parse_config(JUDGE).canonical()).holds
    assert record["standing"]["holds"]
    assert signed["signature"].pop("status")["moved"] == ""
    assert record["summary"] == {name: value for name, value in signed.items() if name != "rows"}
    assert "hidden-id" not in json.dumps(record)

    rows = items(60, prevalence=0.7, start=1000)
    start = {"record_id": record_id, "dataset_id": scene.cast.dataset(rows).pk}
    scoring = f"scorings/{lead('post', 'scorings', start)['id']}"
    lead("post", f"{scoring}/export", status=409)
    scene.work()
    lines = [json.loads(line) for line in lead("post", f"{scoring}/export").splitlines()]
    result = lead("get", scoring)["result"]
    assert (result["method"], result["raw"]["estimate"]) == ("transfer", sum(line["positive"] for line in lines) / 60)
    check = lead("post", f"{scoring}/spot-check", {"size": 30, "annotator_ids": design["annotator_ids"]})
    finished(scene, check)
    after = lead("get", scoring)
    assert (after["spot_check_id"], after["spot_result"]["n"] >= 30) == (check["id"], True)
    assert "hidden-id" not in json.dumps([after, lead("get", "scorings")])

    scene.server.respond = lambda request: completion(says("A"), model="another-model")
    assert lead("post", f"{path}/recheck")["moved"] is None
    scene.work()
    assert (lead("get", path)["recheck"]["moved"], lead("get", scoring)["standing"]["stale"]) == (True, True)
    assert lead("post", "/api/gate", {"config": JUDGE})["result"] == "stale"
    calls = scene.server.calls
    assert "does not hold" in lead("post", "scorings", start, status=409)
    scene.work()
    assert scene.server.calls == calls

    Record.objects.update(body="{}")
    altered = lead("get", path)
    assert (altered["summary"], altered["standing"]["intact"]) == (None, False)


def test_whoever_takes_verdicts_through_the_api_is_never_asked_to_label_those_items(scene, caller, lead):
    rows = [row for name in CANDIDATES for row in [row for row in items() if row["truth"] == name][:50]]
    record = scene.record(rows)
    validation = record.entrant.round
    scoring = lead("post", "scorings", {"record_id": record.pk, "dataset_id": validation.dataset_id})
    scene.work()
    verdicts = "\n".join(["item_id,order,draw,verdict", *(f"{row['id']},1,0,{row['truth']}" for row in rows)])
    files = {"judge": upload("judge.toml", to_toml(parse_config(JUDGE))), "verdicts": upload("v.csv", verdicts)}
    ways = [
        (f"validations/{validation.pk}/export?what=verdicts", {}),
        (f"validations/{validation.pk}/export?what=labels&format=csv", {}),
        (f"scorings/{scoring['id']}/export", {}),
        (f"datasets/{validation.dataset_id}/verdicts", files),
    ]
    reader, *takers = (scene.cast.person(f"person{number}", "lead", "annotator") for number in range(len(ways) + 1))
    for path in ("records", f"records/{record.pk}", f"scorings/{scoring['id']}", f"validations/{validation.pk}"):
        caller(reader)("get", path)
    for form in ("json", "csv"):
        caller(reader)("post", f"records/{record.pk}/download?format={form}")
    for user, (path, sent) in zip(takers, ways, strict=True):
        caller(user)("post", path, **sent)

    renamed = [row | {"id": f"again-{number}"} for number, row in enumerate(rows)]
    again = scene.start(items(20, start=500) + renamed, people=[reader, *takers], labels_per_item=len(ways) + 1)
    assert [scene.label(again, user) for user in takers] == [20] * len(ways)
    assert scene.label(again, reader) == 120


def test_a_plan_follows_the_guess(lead, design):
    path = f"validations/{lead('post', 'validations', design | {'draft': True})['id']}"
    even = lead("get", f"{path}/plan")
    lead("patch", path, {"guess": {"prevalence": 0.25}})
    rarer = lead("get", f"{path}/plan")
    assert 100 <= even["random"]["labels"] < 120 < 190 < rarer["random"]["labels"] < 210
    assert (even["recommended"], even["random"]["calls"] >= 200) == ("random", True)


def test_a_dataset_that_is_deleted_during_a_request_is_named_as_the_cause(lead, design, monkeypatch):
    def deleted_meanwhile(draft, judge, add_judge=drafts.add_judge):
        add_judge(draft, judge)
        importing.delete(Dataset.objects.get(pk=draft.dataset_id))

    monkeypatch.setattr(drafts, "add_judge", deleted_meanwhile)
    assert "dataset has been deleted" in lead("post", "validations", design, status=409)
    assert not Round.objects.exists()


def test_a_judge_can_be_replaced_until_it_has_a_record(scene, lead, design):
    path, (old,) = f"validations/{lead('post', 'validations', design)['id']}", design["judge_ids"]
    new = lead("post", f"judges/{old}/versions", {"config": JUDGE | {"model": "mended"}})["id"]
    assert lead("post", f"{path}/replace", {"old_judge_id": old, "judge_id": new})["judge_ids"] == [new]
    scene.finish(scene.work(Round.objects.get()))
    assert "recorded" in lead("post", f"{path}/replace", {"old_judge_id": new, "judge_id": old}, status=409)
