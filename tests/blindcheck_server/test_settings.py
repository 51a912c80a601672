import runpy

import pytest
from celery import Celery
from redis import Redis

from blindcheck.errors import BadInput
from tests.needs import ROOT
from tests.server import free_port, until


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


WHERE_IT_CONNECTS = """
import django; django.setup()
from django.db import connection
from blindcheck_server.celery import app
print(app.connection_for_read().as_uri(), app.connection_for_write().as_uri(), type(app.backend), type(app.loader))
connection.ensure_connection()
"""


def test_no_variable_of_another_program_changes_where_it_connects(site):
    usual = site.python("-c", WHERE_IT_CONNECTS)
    port = free_port()
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        site.environment[f"CELERY_{name}"] = f"redis://127.0.0.1:{port}/0"
    site.environment |= {"CELERY_LOADER": "default", "CELERY_CONFIG_MODULE": "theirs", "PGSERVICE": "theirs"}
    beside_another = site.python("-c", WHERE_IT_CONNECTS)
    assert (beside_another.returncode, beside_another.stdout) == (0, usual.stdout), beside_another.stderr


@pytest.mark.slow
def test_serve_leaves_another_programs_jobs_alone(install, redis):
    theirs = Celery("theirs", broker=redis.url, fixups=[], set_as_current=False)
    theirs.send_task("their.job")
    site = install("site")
    site.environment["CELERY_BROKER_URL"] = redis.url
    server = site.start("serve")
    until(lambda: server.health().get("worker") == "ok", 120)
    with theirs, Redis.from_url(redis.url) as broker:
        assert broker.llen("celery") == 1
