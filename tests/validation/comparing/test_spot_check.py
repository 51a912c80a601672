"""The blind spot check: what it hides, when it stops, and what keeps its sample fair."""

import json
from itertools import pairwise

import pytest

from blindcheck.errors import BadInput, Refused
from labelling import exposure
from labelling.exposure import Fingerprint
from labelling.models import Dataset, Item, Queue
from tests.cast import client_of
from tests.scene import BOTH_DATABASES
from tests.validation.comparing.made import by_first_word, compare, finish, grades, label, outputs, share_right
from validation import deleting, waking
from validation.comparing import changes, comparisons, results, spot_checks
from validation.models import Comparison, Pair, Round
from validation.rules.comparing import Choices

pytestmark = BOTH_DATABASES


def test_it_overturns_a_judge_that_favours_the_worse_system_and_stops_at_the_first_clear_check(scene):
    old, new = outputs("oldish", 50, 0.85), outputs("newish", 50, 0.1)
    comparison = compare(scene, old, new, respond=grades(passes_all_of="newish"))
    figures = finish(scene, comparison)
    assert figures.raw.estimate > 0 and figures.answer == "worse" and figures.on(None).difference.labelled == 30
    assert figures.corrected.lower < share_right(new) - share_right(old) < figures.corrected.upper
    assert Queue.objects.values_list("state", "frozen").get() == ("closed", 60)


def test_the_desk_has_nothing_that_names_a_system(scene):
    old, new = outputs("oldish", 20, 0.5), outputs("newish", 20, 0.5)
    rows = [
        {"id": a["id"], "question": a["question"], "old_model": a["reply"], "new_model": b["reply"]}
        for a, b in zip(old, new, strict=True)
    ]
    comparison = compare(scene, rows, baseline_column="old_model", other_column="new_model")
    stored = json.dumps(list(Item.objects.exclude(dataset__made_for=None).values("key", "row")))
    stored += json.dumps(Queue.objects.values().get(), default=str)
    assert not [word for word in ("old_model", "new_model", "hidden-id", "against") if word in stored]
    assert Queue.objects.get().title == "Spot check"
    assert [dataset.name for dataset in scene.cast.project.datasets.all()] == ["before"]
    read = label(comparison, scene.cast.annotator)
    assert sorted(each["reply"] for each in read) == sorted(row["reply"] for row in old + new)
    assert all(one["question"] != after["question"] for one, after in pairwise(read))


def test_a_context_that_names_the_system_is_refused(scene):
    old, new = ([row | {"question": system} for row in outputs(system, 20, 0.5)] for system in ("oldish", "newish"))
    with pytest.raises(BadInput, match="would tell annotators who wrote each output"):
        compare(scene, old, new)


def test_a_pairwise_label_finds_its_system_though_the_columns_are_shuffled(scene):
    old, new = outputs("oldish", 24, 0.2), outputs("newish", 24, 0.9)
    comparison = compare(scene, old, new, judge=scene.judge())
    firsts = {
        json.loads(row)["alpha_model"].split()[-1]
        for row in Item.objects.filter(dataset__name="Spot check").values_list("row", flat=True)
    }
    assert firsts == {"oldish", "newish"}
    figures = finish(scene, comparison)
    assert figures.answer == "better" and figures.raw.estimate > 0.5
    assert figures.corrected.estimate == pytest.approx(share_right(new) - share_right(old))


def test_identical_outputs_take_no_reading_and_one_call(scene):
    old = outputs("oldish", 24, 0)
    comparison = compare(scene, old, outputs("newish", 4, 1) + old[4:])
    assert finish(scene, comparison).corrected.estimate == pytest.approx(4 / 24)
    assert (comparisons.view(comparison, scene.lead).readings, comparison.run.calls_total) == (8, 28)


def test_outputs_that_cannot_be_labelled_widen_the_interval_and_do_not_drop_out(scene):
    old, new = outputs("oldish", 20, 0.4), outputs("newish", 20, 0.4)

    def choose(fields):
        return None if fields["reply"].startswith("wrong") and "newish" in fields["reply"] else by_first_word(fields)

    figures = finish(scene, compare(scene, old, new), choose=choose)
    assert figures.answer == "unclear" and figures.on(None).difference.labelled == 20
    assert figures.corrected.lower < share_right(new) - share_right(old)
    assert any("A label is missing" in note for note in figures.notes)


def test_it_ends_at_its_budget_and_a_further_one_adds_to_its_labels(scene):
    old, new, person = outputs("oldish", 24, 0.5), outputs("newish", 24, 0.5), scene.cast.annotator
    comparison = compare(scene, old, new, readings=20)
    assert finish(scene, comparison).on(None).difference.labelled == 10
    comparisons.label_more(actor=scene.lead, comparison=comparison, annotator_ids=[person.pk], readings=400)
    comparison = scene.work(comparison)
    assert finish(scene, comparison).corrected.estimate == pytest.approx(share_right(new) - share_right(old))
    assert comparisons.view(comparison, scene.lead).readings == 48
    with pytest.raises(Refused, match="As many pairs are labelled as can be"):
        comparisons.label_more(actor=scene.lead, comparison=comparison, annotator_ids=[person.pk], readings=400)


def test_stopping_it_counts_only_the_pairs_that_have_both_labels(scene):
    comparison = compare(scene, outputs("oldish", 20, 0.5), outputs("newish", 20, 0.5))
    before = waking.read_signs()[Comparison, comparison.pk]
    label(comparison, scene.cast.annotator, 13)
    assert waking.read_signs()[Comparison, comparison.pk] != before
    comparisons.stop(actor=scene.lead, comparison=comparison)
    assert results.stored(scene.work(comparison)).on(None).difference.labelled == 3


def test_a_label_that_changes_as_it_ends_keeps_it_open(scene):
    comparison = compare(scene, outputs("oldish", 20, 1), outputs("newish", 20, 1))
    label(comparison, scene.cast.annotator, 1)
    assert not spot_checks.close(spot_checks.under_way(comparison), 1, [("fail",)])
    assert spot_checks.under_way(comparison)


def test_a_lead_who_labels_gets_no_figure_and_no_regression_until_it_ends(scene, alone):
    comparison = compare(
        scene, outputs("oldish", 20, 1), outputs("newish", 20, 0), annotator_ids=[scene.lead.pk], readings=20
    )
    lead, url = client_of(scene.lead), comparison.get_absolute_url()
    assert "Judge alone" not in lead.get(url).text and "Judge alone" in client_of(scene.cast.reviewer).get(url).text
    assert "newish" not in lead.get(f"{url}regressions/").text
    finish(scene, comparison, scene.lead)
    assert "Judge alone" in lead.get(url).text and "newish" in lead.get(f"{url}regressions/").text


def test_nobody_reads_a_pair_that_it_may_draw(scene):
    comparison = compare(scene, outputs("oldish", 20, 1), outputs("newish", 20, 0), readings=30)
    page = client_of(scene.cast.reviewer).get(f"{comparison.get_absolute_url()}regressions/").text
    assert {pair.rank for pair in Pair.objects.all() if f"{pair.key}<" in page} == set(range(15, 20))
    assert "may draw 15 more" in page


def test_an_output_whose_verdict_its_annotator_sees_meanwhile_holds_up_no_other(scene):
    old, person = outputs("oldish", 20, 0), scene.cast.annotator
    comparison = compare(scene, old, outputs("newish", 20, 1))
    exposure.expose(person, [Fingerprint.of([old[0]["question"]], [old[0]["reply"]])])
    assert finish(scene, comparison).corrected.estimate == pytest.approx(19.5 / 20)


def test_one_that_nobody_could_label_gives_no_corrected_figure_and_can_be_done_over(scene):
    old, new = outputs("oldish", 20, 0), outputs("newish", 20, 1)
    comparison = compare(scene, old, new)
    exposure.expose(scene.cast.annotator, [Fingerprint.of([row["question"]], [row["reply"]]) for row in old + new])
    assert not label(comparison, scene.cast.annotator)
    comparison = scene.work(comparison)
    assert results.stored(comparison).corrected is None
    assert "no labels" in comparison.error

    second = scene.cast.person("second", "annotator")
    comparisons.label_more(actor=scene.lead, comparison=comparison, annotator_ids=[second.pk], readings=40)
    assert finish(scene, scene.work(comparison), second).answer == "better"


@pytest.mark.parametrize(
    ("asked", "is_answered"),
    [
        ({}, True),
        ({"group_by": ["topic"], "annotator_ids": [1]}, True),
        ({"group_by": ["language"]}, False),
        ({"annotator_ids": [2]}, False),
        ({"annotator_ids": []}, False),
        ({"cluster": "topic"}, False),
    ],
)
def test_a_command_finds_the_comparison_that_was_started_in_the_pages(asked, is_answered):
    assert Choices(**asked).is_answered_by(Choices(group_by=["topic"], annotator_ids=[1])) == is_answered


def test_a_comparison_with_no_spot_check_does_not_answer_for_one_with():
    assert not Choices().is_answered_by(Choices(annotator_ids=[]))


def test_whoever_has_read_its_regressions_cannot_be_its_only_annotator(scene, alone):
    comparison = compare(scene, outputs("oldish", 20, 1), outputs("newish", 20, 0.5), annotator_ids=[])
    changes.read(scene.lead, comparison, 0, changes.listed(scene.lead, comparison, 0, "regressions").ranks)
    with pytest.raises(Refused, match="Choose someone who has not"):
        comparisons.label_more(actor=scene.lead, comparison=comparison, annotator_ids=[scene.lead.pk], readings=40)


def test_a_pair_that_its_annotator_has_read_is_passed_over_and_allowed_for(scene, alone):
    comparison = compare(scene, outputs("oldish", 20, 0), outputs("newish", 20, 1), annotator_ids=[])
    changes.read(scene.lead, comparison, 0, [3])
    comparisons.label_more(actor=scene.lead, comparison=comparison, annotator_ids=[scene.lead.pk], readings=40)
    figures = finish(scene, scene.work(comparison), scene.lead)
    assert figures.corrected.estimate == pytest.approx(19 / 20) and "A label is missing in 1 pair" in figures.notes[0]


def test_deleting_a_dataset_takes_the_comparison_and_its_spot_check(scene):
    comparison = compare(scene, outputs("oldish", 20, 0.5), outputs("newish", 20, 0.5))
    label(comparison, scene.cast.annotator, 2)
    deleting.delete_dataset(actor=scene.lead, dataset=comparison.datasets[1])
    assert not [model for model in (Comparison, Pair, Round, Queue) if model.objects.exists()]
    assert [dataset.name for dataset in Dataset.objects.all()] == ["before"] and Item.objects.count() == 20
