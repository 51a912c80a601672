"""A spot check ends, or is refused before its first label."""

import re

import pytest
from django.urls import reverse

from blindcheck import passrate
from blindcheck.errors import UserError
from labelling import desk
from labelling.models import Dataset, Exposure
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, items, judge_who_errs, show_verdicts, with_verdicts_as_questions
from validation import deleting
from validation.models import OpenedItem, Opening, Scoring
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


def test_it_takes_exactly_its_size_and_is_named_after_its_file(scene):
    person, scoring = scene.cast.annotator, scored(scene, 60)
    Dataset.objects.filter(pk=scoring.dataset_id).update(name="March")
    check = spot_checks.start(actor=scene.lead, scoring=scene.work(scoring), size=20, annotator_ids=[person.pk])
    with desk.visit(person, scene.work(check).queue_id) as visit:
        visit.cannot_label(visit.hand()[0].token, "cut off")
    check = scene.finish(check)
    spot = scene.work(scoring).spot_result
    assert (spot["n"], spot["dropped"], check.queue.annotators.get().answered) == (20, 1, 21)
    assert check.name == "March (spot check)"
    assert "March" not in check.queue.title


@pytest.mark.slow
def test_it_becomes_the_headline_and_its_disagreements_are_read_by_opening_it(scene):
    record, lead = scene.record(), client_of(scene.lead)
    scene.server.respond = judge_who_errs(every=10)
    scoring = scene.work(
        scorings.start(actor=scene.lead, record=record, dataset=scene.cast.dataset(items(40, start=1008)))
    )
    assert scorings.headline(scoring)["assumes"] == passrate.ASSUMES["transfer"]
    assert f"Corrected by the record, {passrate.ASSUMES['transfer']}" in lead.get(scoring.get_absolute_url()).text

    check = spot_checks.start(actor=scene.lead, scoring=scoring, size=40, annotator_ids=[scene.cast.annotator.pk])
    check, scoring = scene.finish(scene.work(check)), scene.work(scoring)
    spot = scoring.spot_result
    assert scorings.headline(scoring) == {"corrected": spot["corrected"], "method": "spot check", "assumes": ""}
    assert (spot["agreement"]["agrees"]["x"], spot["disagreements"]) == (36, 4)
    assert "Corrected by the record" not in lead.get(scoring.get_absolute_url()).text

    url = reverse("disagreements", args=[check.project_id, check.pk])
    assert "hidden-id-" not in lead.get(url).text
    assert not Opening.objects.exists()
    shown = lead.post(reverse("open-round", args=[check.project_id, check.pk]), {"next": url}, follow=True).text
    assert set(re.findall(r"hidden-id-(\d+)", shown)) == {"1010", "1020", "1030", "1040"}
    assert (OpenedItem.objects.count(), Exposure.objects.filter(user=scene.lead).count()) == (40, 4)


def test_it_is_refused_if_a_shown_column_of_the_scored_file_holds_verdicts(scene):
    dataset = scene.cast.dataset(with_verdicts_as_questions(30))
    scoring = scene.work(scorings.start(actor=scene.lead, record=scene.record(), dataset=dataset))
    with pytest.raises(UserError, match="“question” looks like a verdict"):
        spot_checks.start(actor=scene.lead, scoring=scoring, size=20, annotator_ids=[scene.cast.annotator.pk])
    assert spot_checks.current(scoring) is None
