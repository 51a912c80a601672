from dataclasses import replace

import pytest

from blindcheck.errors import BadInput
from blindcheck.records.build import build
from blindcheck.records.evidence import Criteria
from blindcheck.records.gate import NO_RECORD, gate
from blindcheck.records.status import Status
from tests.library.records import simulated

HOLDS = Status(changed=[])
GOOD = simulated.evidence(400, (0.98,))


@pytest.mark.parametrize(
    ("criteria", "tuned", "status", "result", "exit_code"),
    [
        (simulated.USUAL, False, HOLDS, "passed", 0),
        (simulated.USUAL, False, Status(intact=False), "altered", 1),
        (simulated.USUAL, False, Status(changed=["model"]), "void", 1),
        (simulated.USUAL, False, Status(changed=[], moved="A re-check failed."), "stale", 1),
        (simulated.USUAL, True, HOLDS, "tuned", 1),
        (Criteria(), False, HOLDS, "no_criteria", 1),
        (Criteria(min_kappa=0.99), False, HOLDS, "not_met", 1),
        (Criteria(min_kappa=0.9), False, HOLDS, "inconclusive", 3),
        (Criteria(min_kappa=0.9), True, HOLDS, "tuned", 1),
    ],
)
def test_the_decision(criteria, tuned, status, result, exit_code):
    decision = gate(build(replace(GOOD, criteria=criteria, judges=[replace(GOOD.judges[0], tuned=tuned)])), status)
    assert (decision.result, decision.exit_code) == (result, exit_code)


def test_a_caller_that_did_not_compare_the_judge_gets_no_pass():
    with pytest.raises(ValueError, match="must be told"):
        gate(build(GOOD), Status())


def test_a_server_decides(stub_server, capsys):
    stub_server.answer = 200, gate(build(GOOD), HOLDS).to_dict()
    assert stub_server.ask("--project", "7") == 0
    assert stub_server.requests == [
        ("/api/gate", "Bearer token", {"config": simulated.CONFIG.canonical(), "project_id": 7})
    ]
    assert capsys.readouterr().out.startswith("Passed. The record holds")
    stub_server.answer = 200, NO_RECORD.to_dict()
    assert stub_server.ask() == 1


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [(401, {}, "Check BLINDCHECK_TOKEN"), (302, {}, "status 302"), (200, {"passed": True}, "did not answer as")],
)
def test_any_other_answer_is_no_pass_and_the_token_follows_no_redirect(stub_server, status, body, message):
    stub_server.answer = status, body
    with pytest.raises(BadInput, match=message):
        stub_server.ask()
    assert len(stub_server.requests) == 1
