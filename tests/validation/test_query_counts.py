"""A watch adds a spot check every week, and a team adds people. Neither may add queries to a page."""

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from tests.cast import client_of
from tests.scene import BOTH_DATABASES, items
from tests.validation.watches import watching
from validation.rounds import actions, registration
from validation.workbench.labels import open_labels

pytestmark = BOTH_DATABASES


def queries(call):
    with CaptureQueriesContext(connections["default"]) as main, CaptureQueriesContext(connections["judge"]) as judge:
        call()
    return len(main) + len(judge)


def test_more_annotators_take_no_more_queries_to_check(scene):
    draft, people = scene.draft(items(4)), [user.pk for user in scene.cast.annotators]
    of_one = queries(lambda: registration.still_blind(draft, people[:1]))
    assert queries(lambda: registration.still_blind(draft, people)) == of_one


@pytest.mark.slow
@pytest.mark.parametrize("reader", ["workbench", "datasets"])
def test_another_period_takes_no_more_queries(scene, reader):
    watch, project_id, client = watching.start(scene), scene.cast.project.pk, client_of(scene.lead)
    actions.open_round(actor=scene.lead, round=watch.record.entrant.round)
    read = {
        "workbench": lambda: open_labels(project_id),
        "datasets": lambda: client.get(f"/projects/{project_id}/datasets/"),
    }[reader]
    watching.labelled(scene, watch, 1)
    read()  # The first reading fills caches.
    before = queries(read)
    watching.labelled(scene, watch, 2)
    assert queries(read) == before
