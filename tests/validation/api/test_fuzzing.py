"""schemathesis, on a project in which every id names something, so that requests get past the look-ups.

FUZZ_EXAMPLES=300 makes it a long run.
"""

import os

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from judging.models import DATABASE
from tests.routes import World, imported_labels
from tests.scene import BOTH_DATABASES, JUDGE, items
from tests.validation.pilots.piloting import finished_pilot, start_pilot
from validation.scoring import scorings

pytestmark = BOTH_DATABASES
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))


@pytest.fixture
def application():
    """As Django's test client does, keep the test's connections open between requests."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


@pytest.mark.slow
def test_no_request_gives_a_server_error_or_an_answer_outside_the_schema(scene, lead, application):
    world = World.build(scene, people=[scene.cast.annotator]).values
    record = scene.record(items(start=20000), judges=[scene.judge("Fuzzed", model="fuzzed")])
    recorded, judge = record.entrant.round, record.entrant.judge
    scored = scene.work(scorings.start(actor=scene.lead, record=record, dataset=recorded.dataset))
    running, draft = (
        scene.start(items(start=500), judges=[judge]),
        scene.draft(dataset=recorded.dataset, judges=[judge]),
    )
    confirmed, unconfirmed = (imported_labels(scene, scene.lead, confirmed) for confirmed in (True, False))
    unused = scene.cast.dataset(items(5, start=900))
    unfinished = scorings.start(actor=scene.lead, record=record, dataset=scene.cast.dataset(items(5, start=950)))
    real = {name: [value] for name, value in world.items() if name.endswith("_id")} | {
        "project_id": [recorded.project_id],
        "dataset_id": [recorded.dataset_id, unused.pk],
        "validation_id": [draft.pk, running.pk, recorded.pk],
        "pilot_id": [finished_pilot(scene).pk, start_pilot(scene, size=2).pk],
        "record_id": [record.pk],
        "scoring_id": [scored.pk, unfinished.pk],
        "import_id": [unconfirmed.pk],
        "imported_id": [confirmed.round.entrants.get().records.get().pk],
        "run_id": [running.entrants.get().run_id],
        "judge_id": [judge.pk],
        "old_judge_id": [judge.pk],
        "judge_ids": [[judge.pk]],
        "endpoint_id": [scene.endpoint.pk],
        "annotator_ids": [[scene.cast.annotator.pk]],
        "config": [JUDGE, judge.config],
    }
    schema = schemathesis.openapi.from_wsgi("/api/openapi.json", application)
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    answered, operations = set(), [result.ok() for result in schema.get_all_operations()]

    def fuzz(operation):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(
            st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode), st.data()
        )
        def send(case, data):
            for part in (case.path_parameters, case.body):
                for name in sorted(real.keys() & part.keys()) if isinstance(part, dict) else ():
                    part[name] = data.draw(st.sampled_from([*real[name] * 8, part[name]]))
            with transaction.atomic(DATABASE), transaction.atomic():
                response = case.call_and_validate(headers={"Authorization": f"Bearer {lead.token}"}, checks=checks)
                for alias in ("default", DATABASE):
                    transaction.set_rollback(True, alias)
            if response.status_code < 300:
                answered.add(operation.label)

        send()

    for operation in operations:
        fuzz(operation)
    for_people = {each.label for each in operations if "/runner/" not in each.label}
    assert len(answered) > 0.7 * len(for_people), "\n".join(sorted(for_people - answered))
