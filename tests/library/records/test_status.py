"""What `gate` and `verify` make of a file's signed status, and of what a server knows."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from blindcheck.errors import BadInput
from blindcheck.records import signing
from blindcheck.records.build import build
from blindcheck.records.status import with_status
from blindcheck.records.verify import verify
from blindcheck_server.cli import run
from tests.library.records import simulated

GOOD = simulated.evidence(400, (0.98,))
MOVED = "A re-check on 2 March found that its verdicts have moved."
FILE = ("record.json", "--judge", "judge.toml")


@pytest.fixture
def record(tmp_path, monkeypatch):
    """As a server signs it."""
    monkeypatch.chdir(tmp_path)
    Path("judge.toml").write_text(simulated.JUDGE_FILE)
    return signed_again(build(GOOD) | {"issuer": "server"})


@pytest.fixture
def gate(capsys):
    def decide(record, *options):
        Path("record.json").write_text(json.dumps(record))
        exit_code = run(["gate", *FILE, "--json", *options])
        decision = json.loads(capsys.readouterr().out)
        assert decision["exit_code"] == exit_code
        return decision

    return decide


def signed_again(record):
    return signing.sealed({key: value for key, value in record.items() if key not in ("hash", "signature")})


def days_old(record, days):
    return with_status(record, "", datetime.now(UTC) - timedelta(days=days))


def test_a_status_leaves_a_released_record_intact_under_the_same_hash():
    saved = json.loads((Path(__file__).parent / "saved" / "format-1.json").read_text())
    download = with_status(saved, "")
    assert verify(download).intact and signing.hash_of(download) == saved["hash"]


def test_a_bad_status_is_refused_with_its_reason(record, gate, capsys):
    decision = gate(with_status(record, MOVED))
    assert (decision["result"], decision["exit_code"]) == ("stale", 1) and MOVED in decision["reason"]
    for arguments in (FILE, FILE[:1]):
        assert run(["verify", *arguments]) == 1
        assert MOVED in capsys.readouterr().out


@pytest.mark.parametrize(
    ("days", "options", "result"),
    [(89, [], "passed"), (91, [], "stale"), (91, ["--max-age", "365"], "passed"), (8, ["--max-age", "7"], "stale")],
)
def test_a_good_status_lasts_90_days_by_default(record, gate, days, options, result):
    assert gate(days_old(record, days), *options)["result"] == result


def test_an_old_file_is_still_genuine_but_holds_for_no_judge(record, gate):
    gate(days_old(record, 400))
    assert (run(["verify", "record.json"]), run(["verify", *FILE])) == (0, 1)


@pytest.mark.parametrize("age", ["-1", "nan"])
def test_an_age_that_is_no_number_of_days_is_refused(record, gate, age):
    with pytest.raises(BadInput, match="--max-age"):
        gate(days_old(record, 1), f"--max-age={age}")


def test_cutting_the_status_out_does_not_help(record, gate):
    assert "its status is missing" in gate(record)["reason"]
    assert gate(record | {"issuer": "library"})["result"] == "altered"


@pytest.mark.parametrize(
    "edit", [{"moved": ""}, {"known_at": "2099-01-01T00:00:00Z"}, {"value": "zz"}, {"moved": None}]
)
def test_an_edited_status_is_an_altered_record(record, gate, edit):
    download = with_status(record, MOVED)
    download["signature"]["status"] |= edit
    assert gate(download)["result"] == "altered"


def test_a_status_cannot_be_borrowed_from_another_record(record, gate):
    other = with_status(signed_again(record | {"title": "Another"}), "")
    record["signature"]["status"] = other["signature"]["status"]
    assert gate(record)["result"] == "altered"


def test_a_status_from_another_key_is_refused(record, gate, monkeypatch):
    monkeypatch.setenv("BLINDCHECK_MASTER_KEY", "x" * 50)
    assert gate(with_status(record, ""))["result"] == "altered"


def test_a_record_that_no_server_made_needs_no_status(record, gate):
    assert gate(build(GOOD))["result"] == "passed"


def test_the_named_server_is_asked_and_its_bad_news_counts(record, gate, stub_server, monkeypatch):
    monkeypatch.setenv("BLINDCHECK_SERVER", stub_server.url)
    stub_server.answer = 200, {"moved": MOVED}
    assert MOVED in gate(days_old(record, 1))["reason"]
    body = {"record_hash": record["hash"], "config_hash": record["config_hash"], "validated_at": record["validated_at"]}
    assert stub_server.requests == [("/api/status", "Bearer token", body)]


def test_only_the_server_that_made_a_record_can_vouch_for_it(record, gate, stub_server, monkeypatch):
    monkeypatch.setenv("BLINDCHECK_SERVER", stub_server.url)
    for signer, result in ((record["signature"]["signer"], "passed"), ("00", "stale")):
        stub_server.answer = 200, {"moved": "", "signer": signer}
        assert gate(days_old(record, 400))["result"] == result


@pytest.mark.parametrize("answer", [(500, {}), (200, {"moved": None}), (200, [])])
def test_a_named_server_that_gives_no_answer_is_no_pass(record, gate, stub_server, monkeypatch, answer):
    monkeypatch.setenv("BLINDCHECK_SERVER", stub_server.url)
    stub_server.answer = answer
    with pytest.raises(BadInput, match="Check BLINDCHECK_SERVER"):
        gate(days_old(record, 1))


def test_with_no_installation_none_is_made_and_django_stays_unloaded(record, tmp_path):
    Path("record.json").write_text(json.dumps(days_old(record, 1)))
    script = f"import sys; from blindcheck_server.cli import run; assert run(['gate', *{FILE}]) == 0; "
    variables = {"BLINDCHECK_DATA_DIR": str(tmp_path / "none")}
    subprocess.run([sys.executable, "-c", script + "assert 'django' not in sys.modules"], env=variables, check=True)
    assert not (tmp_path / "none").exists()
