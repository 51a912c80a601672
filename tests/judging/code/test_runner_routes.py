"""What a runner's token opens, which code is admitted, and what the routes give away."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts import actions as accounts
from accounts import links
from accounts.models import Token
from blindcheck.judges import parse_config, to_toml
from judging import actions
from judging.models import Judge
from tests.cast import client_of
from tests.judging.code.test_relay import CODE, JUDGE, Played, run, work  # noqa: F401
from tests.routes import Visitor, World, routes, undone
from tests.scene import BOTH_DATABASES
from tests.test_roles import ANYONE, TABLE, let_in

pytestmark = BOTH_DATABASES
EDITED = JUDGE | {"code": CODE | {"digests": {"own.py": "1" * 64}}}


def post(token, path, body=None):
    return Client().post(f"/api/{path}", body or {}, "application/json", headers={"Authorization": f"Bearer {token}"})


def connect(token, judge=JUDGE):
    return post(token, "runner/connect", {"config": parse_config(judge).canonical()})


@pytest.fixture
def as_lead(cast):
    token = links.create_token(actor=cast.lead, name="test")
    return lambda path, body=None: post(token, f"projects/{cast.project.pk}/{path}", body)


@pytest.fixture
def token(as_lead):
    return as_lead("runner-tokens").json()["token"]


def test_a_runners_token_opens_its_two_routes_and_no_other(scene, token):
    runner = Visitor(World.build(scene, people=[scene.cast.annotator]), None)
    runner.headers = {"Authorization": f"Bearer {token}"}
    opened = {
        name
        for name, pattern in routes()
        if TABLE[name][0] != ANYONE and any(let_in(runner.ask(method, pattern)) for method in TABLE[name][1])
    }
    assert opened == {"api:connect-runner", "api:exchange-calls"}


def test_the_token_ends_with_its_makers_role(cast, as_lead, token):
    as_lead("judges", {"config": JUDGE})
    assert connect(token).status_code == 200
    accounts.set_roles(actor=cast.lead, project=cast.project, user=cast.reviewer, roles=["lead"])
    accounts.set_roles(actor=cast.reviewer, project=cast.project, user=cast.lead, roles=["reviewer"])
    assert connect(token).status_code == 403


def test_a_revoked_token_is_refused(cast, token):
    links.revoke_token(actor=cast.lead, token=Token.objects.get(project=cast.project))
    assert connect(token).status_code == 401


def test_other_code_is_refused_with_the_file_named(as_lead, token):
    assert "no judge that runs own:judge" in connect(token).json()["detail"]
    as_lead("judges", {"config": JUDGE})
    refusal = connect(token, EDITED)
    assert (refusal.status_code, "It differs in: own.py." in refusal.json()["detail"]) == (409, True)


def test_a_runner_is_warned_when_another_version_waits(as_lead, token):
    first = as_lead("judges", {"config": JUDGE}).json()
    second = Judge.objects.get(pk=as_lead(f"judges/{first['id']}/versions", {"config": EDITED}).json()["id"])
    assert connect(token).json()["warning"] == ""
    actions.add_items(run=actions.start_run(judge=second, key="run"), items=[("one", {"text": "One"})])
    assert ("own.py" in connect(token).json()["warning"], connect(token, EDITED).json()["warning"]) == (True, "")


def test_a_judge_without_digests_is_refused(as_lead):
    refusal = as_lead("judges", {"config": JUDGE | {"code": {"function": "own:judge"}}})
    assert (refusal.status_code, "digests" in refusal.json()["detail"]) == (400, True)


def test_uploading_edited_code_makes_the_next_version_once(cast):
    for judge in (JUDGE, EDITED, EDITED):
        upload = SimpleUploadedFile("described.toml", to_toml(parse_config(judge)).encode())
        client_of(cast.lead).post(f"/projects/{cast.project.pk}/runners/", {"do": "add", "judge": upload})
    first, second = Judge.objects.order_by("pk")
    assert (second.parent, second.hash) == (first, parse_config(EDITED).hash)


def test_what_a_runner_is_told_does_not_depend_on_any_verdict(cast, run):  # noqa: F811
    def told(verdict):
        with undone():
            runner, replies = Played(cast, run), []
            answer = {"returned": json.dumps({"verdict": verdict, "reason": "SEALED-REASON"})}
            assert work(run, lambda: replies.append(runner.answer(answer))).finished
            hello = {"config": run.judge.config}
            admitted = runner.client.post("/api/runner/connect", hello, "application/json").json()
        assert all(reply == {"calls": reply["calls"], "withdrawn": []} for reply in replies)
        return admitted, [call for reply in replies for call in reply["calls"].items()]

    assert told("pass") == told("fail")
