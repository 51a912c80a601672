"""Several processes on PostgreSQL and Redis, set up as deploy/postgres-init.sh does."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psycopg
import pytest

from tests import services
from tests.blindcheck_server.installation import Installation
from tests.needs import ROOT
from tests.server import until

KEYS = {"BLINDCHECK_SECRET_KEY": "s" * 50, "BLINDCHECK_MASTER_KEY": "m" * 50}
HEALTHY = dict.fromkeys(["main_database", "judge_database", "broker", "worker"], "ok")


def url(postgres, role, database):
    return f"postgresql://{role}:it%27s-{role}@127.0.0.1:{postgres.port}/blindcheck_{database}"


@pytest.fixture
def team(postgres, redis, tmp_path):
    variables = {
        "PGHOST": "127.0.0.1",
        "PGPORT": str(postgres.port),
        "PGPASSWORD": urlsplit(postgres.url).password,
        "BLINDCHECK_DATABASE_PASSWORD": "it's-blindcheck",
        "BLINDCHECK_ANNOTATORS_DATABASE_PASSWORD": "it's-blindcheck_annotators",
    }
    subprocess.run(["sh", ROOT / "deploy" / "postgres-init.sh"], env=os.environ | variables, check=True)
    urls = {variable: url(postgres, "blindcheck", which) for which, variable in services.URLS.items()}
    with Installation(tmp_path, KEYS | urls | {"BLINDCHECK_REDIS_URL": redis.url}) as installation:
        yield installation
    dropping = [f"DROP DATABASE blindcheck_{which} WITH (FORCE)" for which in services.URLS]
    services.administer(postgres.url, *dropping, "DROP ROLE blindcheck, blindcheck_annotators")


@pytest.mark.slow
def test_machines_that_start_at_once_migrate_once(install, postgres, tmp_path):
    site = install("site", postgres)
    site.environment |= KEYS

    def start(machine):
        return site.run("reset-password", "nobody", code=2, DATA_DIR=tmp_path / machine)

    with ThreadPoolExecutor() as pool:
        assert all("Nobody is called" in printed for printed in pool.map(start, "abc"))
    assert site.count("judge", "django_migrations WHERE app = 'judging' AND name = '0001_initial'") == 1
    assert site.count("main", "django_migrations WHERE app = 'labelling' AND name = '0001_initial'") == 1


@pytest.mark.slow
def test_a_team_works_through_the_loss_of_each_server(team, postgres, redis, endpoint, tmp_path):
    team.seed(endpoints={endpoint.url: 8}, validations=[{}])
    annotator, lead, (queue,) = team.visitor("annotator1"), team.visitor("lead"), team.queues

    # Everything starts while something that it needs is down.
    redis.stop()
    services.administer(postgres.url, "ALTER DATABASE blindcheck_judge ALLOW_CONNECTIONS false")
    blind = {"ANNOTATORS_ONLY": 1, "JUDGE_DATABASE_URL": "", "MASTER_KEY": "", "DATA_DIR": tmp_path / "blind"}
    desk = team.start("web", DATABASE_URL=url(postgres, "blindcheck_annotators", "main"), **blind)
    web = team.start("web").ready()
    assert web.health() == dict.fromkeys(HEALTHY, "down") | {"main_database": "ok"}
    assert desk.ready().health() == {"main_database": "ok"}
    assert annotator.label(web, queue, 5) == annotator.label(desk, queue, 5) == 5
    assert lead.get(web, "/projects/1/validations/1/").status_code == 503

    services.administer(postgres.url, "ALTER DATABASE blindcheck_judge ALLOW_CONNECTIONS true")
    team.start("worker")
    assert "No worker is running" in lead.get(web, "/projects/1/validations/1/").text
    assert lead.get(desk, "/projects/1/validations/1/").status_code == 404
    with pytest.raises(psycopg.OperationalError, match="permission denied"):
        psycopg.connect(url(postgres, "blindcheck_annotators", "judge"))
    assert not list((tmp_path / "blind").glob("*.key"))

    until(lambda: "Cannot connect to redis" in team.logs())
    redis.start()
    until(lambda: team.count("judge", "judging_run WHERE items_done >= 100"))
    until(lambda: web.health() == HEALTHY)

    postgres.stop()
    redis.stop()  # It comes back empty, as after a flush.
    refused = annotator.post(web, f"/label/{queue}/")
    postgres.start()
    redis.start()
    assert refused.status_code == 503
    team.sql("judge", "UPDATE judging_endpoint SET held_until = 0")  # Instead of waiting out a lease that was cut off.
    # No thread may trip over a connection from before the restart.
    until(lambda: not annotator.label(desk, queue, 200) and team.count("main", "labelling_queue WHERE state <> 'open'"))
    team.await_records(1)
    assert "It is intact" in lead.get(web, "/projects/1/records/1/").text
    for secret in ("sk-SECRET-KEY", "SEALED-REASON", "Question ", "alpha_model", "it's", "it%27s", "m" * 50):
        assert secret not in team.logs()
