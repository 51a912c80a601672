"""A round ends, or its page says what it waits for and offers the cure."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError

from labelling import items as stored_items
from labelling.models import Queue
from tests.endpoint import error
from tests.scene import BOTH_DATABASES, CANDIDATES, fix_seed, ids, items, judge_who_errs, upload_verdicts
from tests.validation.faults.steps import EASY, UNDECIDED, export, fail_a_recheck, gate, new_judge, validate, words
from validation.models import Record, Round, Scoring
from validation.rounds import judge_supply, queue_sync

pytestmark = BOTH_DATABASES


def fails(problem):
    def fail(*args, **options):
        raise problem

    return fail


def progress(lead, round):
    return lead("get", f"validations/{round.pk}/progress")


def test_a_failure_between_the_databases_in_pause_mends_itself(scene, lead, monkeypatch):
    round = scene.start(**EASY)
    with monkeypatch.context() as patch:
        patch.setattr(queue_sync, "apply_events", fails(OperationalError()))
        lead("post", f"validations/{round.pk}/pause", status=503)
    assert scene.work(round).state == Queue.objects.get().state == "paused"
    lead("post", f"validations/{round.pk}/resume")
    assert scene.finish(round).state == "recorded"


def test_the_page_names_an_annotator_who_never_came_and_its_cure_works(scene, lead, pages):
    present, absent = scene.cast.annotators[:2]
    round = scene.finish(scene.start(people=[present, absent], labels_per_item=2, **EASY), [present])
    page = words(pages.get(round.get_absolute_url()))
    assert "Items are waiting for annotator2, who has never signed in" in page and "Get their link" in page
    lead("put", f"validations/{round.pk}/annotators", {"annotator_ids": [present.pk]})
    assert "Go on without one" in words(pages.get(round.get_absolute_url()))
    lead("post", f"validations/{round.pk}/carry-on")
    assert scene.finish(scene.work(round), [present]).state == "recorded"


def sometimes_differs(user, row):
    differs = user.username == "annotator2" and row["id"].endswith("3")
    return CANDIDATES[row["truth"] == CANDIDATES[0]] if differs else row["truth"]


def test_an_absent_annotator_is_not_blamed_while_a_colleague_can_take_their_items(scene, pages):
    present, absent = scene.cast.annotators[:2]
    round = scene.start(people=[present, absent], labels_per_item=1, **EASY)
    scene.label(round, present, 5)
    assert "never signed in" not in words(pages.get(round.get_absolute_url()))
    assert "held up" not in words(pages.get(f"/projects/{round.project_id}/validations/"))


def test_the_projects_page_names_whoever_holds_up_a_round(scene, pages):
    present, absent = scene.cast.annotators[:2]
    round = scene.start(people=[present, absent], labels_per_item=2, **EASY)
    scene.label(round, present, 5)
    page = words(pages.get(f"/projects/{round.project_id}/validations/"))
    assert "is held up. Items are waiting for annotator2, who has never signed in." in page


def test_a_lead_is_told_of_draws_before_and_after_removing_whoever_would_break_ties(scene, lead, pages):
    first, second, third = scene.cast.annotators
    round = scene.start(people=[first, second, third], labels_per_item=2, **EASY)
    for user in (first, second):
        scene.label(round, user, 40, sometimes_differs)
    assert "or a draw will settle the items" in words(pages.get(round.get_absolute_url()))
    waiting = progress(lead, round)["counts"]["tie_breaks_waiting"]

    lead("put", f"validations/{round.pk}/annotators", {"annotator_ids": [first.pk, second.pk]})
    assert progress(lead, round)["counts"]["drawn"] == waiting > 0
    assert "Nobody is left to break ties" in words(pages.get(round.get_absolute_url()))

    lead("put", f"validations/{round.pk}/annotators", {"annotator_ids": [first.pk, second.pk, third.pk]})
    assert "Nobody is left to break ties" not in words(pages.get(round.get_absolute_url()))


def test_likely_still_needed_counts_the_tie_breaks_that_wait(scene, lead):
    first, second, _ = people = scene.cast.annotators
    round = scene.start(people=people, labels_per_item=2, **EASY)
    counts = progress(lead, scene.finish(round, [first, second], sometimes_differs))["counts"]
    assert counts["tie_breaks_waiting"] >= 10
    assert counts["labels_likely_needed"] == pytest.approx(counts["tie_breaks_waiting"], abs=5)


@pytest.mark.parametrize("stratified", [False, True])
def test_likely_still_needed_starts_near_the_plan(scene, lead, stratified):
    round = scene.start(items(800, prevalence=0.15), guess={"prevalence": 0.15}, stratified=stratified, **EASY)
    planned = lead("get", f"validations/{round.pk}/plan")["stratified" if stratified else "random"]["labels"]
    assert progress(lead, round)["counts"]["labels_likely_needed"] == pytest.approx(planned, rel=0.2)


def test_judges_are_handed_large_items_in_chunks_of_bounded_size(scene, monkeypatch):
    add_items, sizes = judge_supply.judging.add_items, []

    def measured(*, run, items):
        sizes.append(sum(len(text) for _, fields in items for text in fields.values()))
        return add_items(run=run, items=items)

    monkeypatch.setattr(stored_items, "CHUNK_CHARACTERS", 20_000)
    monkeypatch.setattr(judge_supply.judging, "add_items", measured)
    scene.start([row | {"question": row["question"] + "x" * 2000} for row in items()], whole_dataset=True, **EASY)
    assert sum(sizes) > 400_000 and max(sizes) <= 20_000


@pytest.mark.parametrize(("problem", "said"), [(MemoryError(), "ran out of memory"), (KeyError("ITEM"), "KeyError")])
def test_an_error_that_stops_the_worker_shows_until_it_has_passed(scene, pages, monkeypatch, problem, said):
    scene.expects_problems = True
    with monkeypatch.context() as patch:
        patch.setattr(judge_supply, "give_sample", fails(problem))
        round = scene.start(**EASY)
    page = words(pages.get(round.get_absolute_url()))
    assert said in page and "ITEM" not in page
    assert said not in words(pages.get(scene.work(round).get_absolute_url()))


@pytest.mark.parametrize("why", ["not met", "moved"])
def test_extend_is_not_offered_for_a_record_that_can_no_longer_pass(scene, lead, pages, why):
    if why == "not met":
        scene.server.respond = judge_who_errs(every=3)
    record = scene.record(items(300), **UNDECIDED)
    if why == "moved":
        assert "Extend" in words(pages.get(record.get_absolute_url()))
        fail_a_recheck(scene, lead, record)
    for page in (record, record.entrant.round):
        assert "Extend" not in words(pages.get(page.get_absolute_url()))
    lead("post", f"validations/{record.entrant.round_id}/extend", status=409)


def test_score_data_on_a_report_selects_that_reports_record(scene, pages):
    record = scene.record(**EASY)
    scene.record(items(start=1000), judges=[scene.judge("Newer", model="newer")], **EASY)
    link = f"/projects/{scene.cast.project.pk}/scoring/?record={record.pk}"
    assert f'href="{link}"' in pages.get(record.get_absolute_url()).text
    assert f'value="{record.pk}" selected' in pages.get(link).text


def test_a_cancelled_scoring_makes_no_more_calls(scene, lead):
    record, dataset = scene.record(**EASY), scene.cast.dataset(items(start=1000))
    scoring = lead("post", "scorings", {"record_id": record.pk, "dataset_id": dataset.pk})
    lead("post", f"scorings/{scoring['id']}/cancel")
    calls = scene.server.calls
    scene.work()
    assert scene.server.calls == calls and not Scoring.objects.get().watched


def test_a_recheck_that_cannot_finish_can_be_cancelled_and_started_again(scene, lead):
    record = scene.record(**EASY)
    sound, scene.server.respond = scene.server.respond, lambda request: error(404)
    lead("post", f"records/{record.pk}/recheck")
    scene.work()
    lead("post", f"records/{record.pk}/recheck/cancel")
    scene.server.respond = sound
    lead("post", f"records/{record.pk}/recheck")
    scene.work()
    assert lead("get", f"records/{record.pk}")["recheck"]["moved"] is False


def test_uploaded_verdicts_that_run_out_take_more(scene, lead):
    rows, more = items(110, prevalence=0.8), items(start=1000)
    dataset, added = scene.cast.dataset(rows), scene.cast.dataset(more, "more.jsonl")
    judge = upload_verdicts(scene, dataset, rows)
    round = scene.finish(scene.start(dataset=dataset, judges=[judge], **EASY))
    assert "Upload them first" in lead("post", f"validations/{round.pk}/items", {"dataset_id": added.pk}, status=409)
    lines = ["item_id,order,verdict", *(f"{row['id']},{order},{row['truth']}" for row in more for order in (1, 2))]
    verdicts = SimpleUploadedFile("verdicts.csv", "\n".join(lines).encode())
    lead("post", f"datasets/{added.pk}/verdicts/{judge.pk}", verdicts=verdicts)
    lead("post", f"validations/{round.pk}/items", {"dataset_id": added.pk})
    scene.finish(scene.work(round))
    assert Record.objects.get().headline["kappa"]["estimate"] == 1 and gate(lead, judge) == "passed"


def test_a_judge_on_another_question_keeps_the_items_of_an_opened_one(scene, lead):
    first = scene.record(question_name="correct", **EASY)
    export(lead, first.entrant.round)
    polite = new_judge(scene, lead, rubric="Which is more polite?")
    later = validate(scene, lead, first.entrant.round.dataset, polite, question_name="polite")
    assert ids(later) == ids(first) and gate(lead, later.entrant.judge) == "passed"


def test_a_lone_lead_is_asked_before_seeing_scored_items_and_can_spot_check_after_a_few(scene, lead, pages, alone):
    record = scene.record(**EASY)
    rows = [row for row in items(700, start=1000) if int(row["id"][-4:]) % 50 != 7 or int(row["id"][-4:]) < 1200]
    lead("post", "scorings", {"record_id": record.pk, "dataset_id": scene.cast.dataset(rows).pk})
    scoring = scene.work(Scoring.objects.get())
    doubtful = f"{scoring.get_absolute_url()}items/"
    assert "Question 1007" not in (question := words(pages.get(doubtful))) and "unsure of 4 items" in question
    assert "Question 1007" in words(pages.get(doubtful, {"page": 1}))
    check = lead("post", f"scorings/{scoring.pk}/spot-check", {"size": 200, "annotator_ids": [scene.lead.pk]})
    fix_seed(check["id"])
    scene.finish(scene.work(Round.objects.get(pk=check["id"])), alone)
    assert scene.work(scoring).spot_result["n"] >= 200


def test_cancelling_a_paused_extension_does_not_hold_up_the_next(scene, lead):
    round = scene.record(items(400), **UNDECIDED).entrant.round
    for button in ("extend", "pause", "cancel", "extend"):
        lead("post", f"validations/{round.pk}/{button}")
    assert scene.finish(scene.work(round)).state == "recorded"


def test_a_design_is_refused_if_another_file_had_most_of_its_items_opened(scene, lead):
    first = scene.record(items(130), **EASY)
    export(lead, first.entrant.round)
    design = {"dataset_id": scene.cast.dataset(items(131)).pk, "judge_ids": [new_judge(scene, lead, rubric="Better?")]}
    assert "are fresh" in lead("post", "validations", design, status=400)
