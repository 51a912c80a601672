from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connections
from django.db.migrations.loader import MigrationLoader

from judging import actions
from judging.models import Run
from tests.endpoint import serve
from tests.judging.runs import endpoint_at, items, longer, start, with_database


@with_database
def test_released_runs_get_their_dataset_and_largest_item_and_pass_on_no_failures():
    uploaded = actions.start_run(judge=start(None, 0).judge, key="imported judge 3 dataset 41")
    with serve(longer) as server:
        running = start(endpoint_at(server), [("large", items(1)[0][1] | {"old": "x" * 5000})])
    Run.objects.filter(pk=running.pk).update(largest_item=0, calls_failed=1)

    migration = import_module("judging.migrations.0002_endpoints_uploads_and_failures")
    migration.fill_runs(apps, SimpleNamespace(connection=connections["judge"]))
    uploaded, running = Run.objects.get(pk=uploaded.pk), Run.objects.get(pk=running.pk)
    assert (uploaded.dataset_id, uploaded.reuses_failures) == (41, True)
    assert (running.dataset_id, running.reuses_failures, running.largest_item > 5000) == (None, False, True)


@pytest.mark.django_db(databases=["judge"], transaction=True)
def test_no_migration_rewrites_the_released_calls():
    loader = MigrationLoader(connections["judge"])
    later = [key for key in sorted(loader.graph.nodes) if key[0] == "judging"][1:]
    statements = loader.collect_sql([(loader.graph.nodes[key], False) for key in later])
    on_calls = [statement for statement in statements if 'judging_call"' in statement]
    assert on_calls and all("ADD COLUMN" in statement for statement in on_calls)
