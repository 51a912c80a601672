"""`gate` and `verify` ask the installation on their machine, and never write to it."""

import hashlib
import json
from types import SimpleNamespace

import pytest

from blindcheck.judges import from_canonical, to_toml
from tests import services
from tests.upgrade.test_upgrade import as_released


@pytest.fixture
def state(released, environment, tmp_path):
    """The data folder of an installation that the first release left."""
    as_released(SimpleNamespace(environment=environment, data=tmp_path / "state"), released)
    return tmp_path / "state"


@pytest.fixture
def gate(released, cli, tmp_path):
    """Runs the gate on a file of the record for which the release's server gave that result."""

    def run(result):
        judge, decision = next(each for each in released.seen["gates"].items() if each[1]["result"] == result)
        record = next(each for each in released.seen["records"].values() if each["hash"] == decision["record_hash"])
        (tmp_path / "record.json").write_text(json.dumps(record["file"]))
        (tmp_path / "judge.toml").write_text(to_toml(from_canonical(released.seen["judges"][judge]["config"])))
        return cli("gate", "record.json", "--judge", "judge.toml")

    return run


def files_in(folder):
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.rglob("*") if path.is_file()}


def test_an_older_installation_is_asked_and_left_as_it_was(state, gate, cli):
    migrations = cli("showmigrations", "--database", "judge").stdout
    (state / "secret.key").unlink()
    before = files_in(state)
    passed, stale = gate("passed"), gate("stale")
    assert passed.returncode == 0 and "from this installation" in passed.stdout, passed.stderr
    assert stale.returncode == 1 and "A re-check found that the judge has moved." in stale.stdout
    assert cli("verify", "record.json").returncode == 1
    assert files_in(state) == before
    assert "[ ] 0002" in migrations and cli("showmigrations", "--database", "judge").stdout == migrations


def test_an_upgraded_installation_gives_the_same_answers(state, gate, cli):
    assert cli("migrate").returncode == 0
    before = files_in(state)
    assert (gate("passed").returncode, gate("stale").returncode) == (0, 1)
    assert files_in(state) == before


def test_an_installation_in_the_middle_of_an_upgrade_is_no_pass(state, gate, cli):
    assert cli("migrate", "judging", "--database", "judge").returncode == 0
    done = gate("passed")
    assert done.returncode == 2 and "could not be asked" in done.stderr and "not fully upgraded" in done.stderr


@pytest.mark.skipif(bool(services.POSTGRES_URL), reason="Only SQLite has a file to lose.")
def test_a_lost_database_is_no_pass_and_is_not_made_anew(state, gate):
    (state / "judge.sqlite3").unlink()
    done = gate("passed")
    assert done.returncode == 2 and "judge database is missing" in done.stderr
    assert not (state / "judge.sqlite3").exists()
