"""A spot check ends, or is refused before its first label."""

import pytest

from blindcheck.errors import UserError
from labelling import desk
from tests.scene import BOTH_DATABASES, items, show_verdicts
from validation import deleting
from validation.models import Scoring
from validation.rounds import progress
from validation.scoring import scorings, spot_checks

pytestmark = BOTH_DATABASES


def scored(scene, count=30):
    dataset = scene.cast.dataset(items(count, start=1000))
    return scene.work(scorings.start(actor=scene.lead, record=scene.record(), dataset=dataset))


def test_a_spot_check_of_every_item_ends_though_one_cannot_be_labelled(scene):
    person = scene.cast.annotator
    check = spot_checks.start(actor=scene.lead, scoring=scored(scene), size=30, annotator_ids=[person.pk])
    with desk.visit(person, scene.work(check).queue_id) as visit:
        visit.cannot_label(visit.hand()[0].token, "cut off")
    check = scene.finish(check)
    assert check.state == "recorded", progress.of(check, scene.lead).short


def test_a_deleted_spot_check_takes_its_result_with_it(scene):
    people = [scene.cast.annotator.pk]
    check = spot_checks.start(actor=scene.lead, scoring=scored(scene), size=20, annotator_ids=people)
    deleting.delete_round(actor=scene.lead, round=scene.finish(scene.work(check)))
    assert Scoring.objects.get().spot_result is None


def test_it_is_refused_to_annotators_who_have_seen_a_part_of_the_file(scene):
    record, person = scene.record(), scene.cast.person("both", "annotator", "reviewer")
    scene.work(scorings.start(actor=scene.lead, record=record, dataset=scene.cast.dataset(items(160))))
    show_verdicts(person, record)
    start = {"actor": scene.lead, "scoring": Scoring.objects.get(), "size": 60}
    with pytest.raises(UserError, match="a spot check can do without 2% at most"):
        spot_checks.start(**start, annotator_ids=[person.pk])
    check = spot_checks.start(**start, annotator_ids=[person.pk, scene.cast.annotator.pk])
    assert scene.finish(scene.work(check), [person, scene.cast.annotator]).state == "recorded"
