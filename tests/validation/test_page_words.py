"""Sentences on the lead's pages that depend on the plan."""

from tests.cast import client_of
from tests.scene import BOTH_DATABASES
from tests.validation import several
from tests.validation.test_until_clear import start

pytestmark = BOTH_DATABASES


def test_improving_says_that_labelling_may_start_again(scene, alone):
    round = start(scene, "poor", people=alone)
    scene.label(round, scene.lead, count=140, choose=several.truth)
    judge = scene.work(round).entrants.get().judge
    page = client_of(scene.lead).get(f"/projects/{round.project_id}/judges/{judge.pk}/edit/?validation={round.pk}")
    assert "If it is undecided on them, labelling starts again" in page.text
