import runpy

import pytest

from blindcheck.errors import BadInput
from tests.needs import ROOT


def test_django_finds_nothing_to_warn_of_behind_tls(install):
    output = install("site").run("check", "--deploy", "--fail-level", "WARNING", URL="https://blindcheck.example.com")
    assert "no issues (0 silenced)" in output


def test_a_process_for_annotators_runs_no_worker(install):
    assert "needs the judge database" in install("site").run("worker", code=2, ANNOTATORS_ONLY=1)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"DATABASE_URL": "postgresql://db/main", "JUDGE_DATABASE_URL": ""}, "Set both"),
        ({"DATABASE_URL": "postgresql://a@db/one", "JUDGE_DATABASE_URL": "postgres://b@db/one"}, "of its own"),
        ({"DATABASE_URL": "mysql://db/main"}, "must start with postgresql"),
        ({"DATABASE_URL": "postgresql://me:SE/CRET@db/main"}, "Percent-encode"),
        ({"REDIS_URL": "amqp://broker"}, "must start with redis"),
        ({"URL": "blindcheck.example.com"}, "must look like"),
        ({"PROXIES": "yes"}, "number of proxies"),
        ({"SECRET_KEY": "short"}, "at least 50"),
        ({"OIDC_CLIENT_ID": "blindcheck"}, "also needs BLINDCHECK_OIDC_CLIENT_SECRET"),
    ],
)
def test_a_bad_setting_is_named(variables, message, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(f"BLINDCHECK_{name}", value)
    with pytest.raises(BadInput, match=message) as refusal:
        runpy.run_path(ROOT / "blindcheck_server" / "settings.py")
    assert "CRET@" not in str(refusal.value)
