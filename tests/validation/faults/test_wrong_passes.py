"""The gate passes no judge on labels that shaped it, and none whose model has moved."""

import json
from argparse import Namespace

import pytest

from accounts.models import Membership
from blindcheck.judges import to_toml
from blindcheck.records.rows import Rows
from blindcheck_server import record_check
from judging import actions as judging
from tests.endpoint import completion
from tests.scene import (
    BOTH_DATABASES,
    CANDIDATES,
    body,
    ids,
    items,
    judge_who_errs,
    mostly_right,
    rows_of,
    upload_verdicts,
)
from tests.validation.api.conftest import Caller
from tests.validation.faults.steps import EASY, export, fail_a_recheck, gate, new_judge, validate, words
from validation import deleting
from validation.models import Record

pytestmark = BOTH_DATABASES


@pytest.fixture
def record(scene):
    return scene.record(items(300), **EASY)


@pytest.fixture
def status_of(tmp_path):
    """What `gate`, `verify` and `score` find out about a record file."""

    def status(text, *, on_the_installation):
        (tmp_path / "record.json").write_text(text)
        arguments = Namespace(record=tmp_path / "record.json", signer=None, max_age=None)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(record_check, "_open_installation", lambda: on_the_installation)
            return record_check.check(arguments, json.loads(text)["config"])[1]

    return status


def test_a_judge_written_from_one_leads_export_gets_fresh_items_from_another_lead(scene, record, lead, second_lead):
    export(lead, record.entrant.round)
    fitted = new_judge(scene, lead, rubric="Fitted to those labels.")
    later = validate(scene, second_lead, record.entrant.round.dataset, fitted)
    assert ids(later).isdisjoint(ids(record))


def test_it_is_marked_tuned_if_another_lead_measures_it_on_those_labels(scene, record, lead, second_lead):
    export(lead, record.entrant.round)
    fitted = scene.judge(rubric="Fitted to those labels.")
    second_lead("post", f"validations/{record.entrant.round_id}/measure", {"judge_id": fitted.pk})
    scene.work()
    assert gate(second_lead, fitted) == "tuned"


def test_a_judge_that_existed_before_the_opening_is_certified_on_the_same_labels(scene, record, lead, second_lead):
    earlier = scene.judge(rubric="Written with the round closed.")
    export(lead, record.entrant.round)
    second_lead("post", f"validations/{record.entrant.round_id}/measure", {"judge_id": earlier.pk})
    scene.work()
    assert gate(second_lead, earlier) == "passed"


def test_a_reworded_question_passes_over_the_opened_items(scene, lead):
    first = scene.record(items(300), question_name="correct", **EASY)
    export(lead, first.entrant.round)
    reworded = new_judge(scene, lead, rubric="Which of the two is right?")
    later = validate(scene, lead, first.entrant.round.dataset, reworded, question_name="correct")
    assert ids(later).isdisjoint(ids(first))


def test_a_new_name_for_the_same_words_passes_over_them_too(scene, lead):
    first = scene.record(items(300), question_name="correct", **EASY)
    export(lead, first.entrant.round)
    another_model = new_judge(scene, lead, model="another-model")
    later = validate(scene, lead, first.entrant.round.dataset, another_model, question_name="right")
    assert ids(later).isdisjoint(ids(first))


def test_an_earlier_download_is_refused_on_the_installation_that_knows_of_a_failed_recheck(
    scene, record, lead, status_of
):
    downloaded = lead("post", f"records/{record.pk}/download")
    assert status_of(downloaded, on_the_installation=True).holds
    fail_a_recheck(scene, lead, record)
    assert "re-check" in status_of(downloaded, on_the_installation=True).moved


def test_the_server_tells_a_pipeline_of_a_failed_recheck(scene, record, lead):
    about = {name: body(record)[name] for name in ("config_hash", "validated_at")} | {"record_hash": record.hash}
    assert lead("post", "/api/status", about)["moved"] == ""
    fail_a_recheck(scene, lead, record)
    assert "re-check" in lead("post", "/api/status", about)["moved"]


def test_a_download_after_a_failed_recheck_is_refused_anywhere(scene, record, lead, status_of):
    fail_a_recheck(scene, lead, record)
    status = status_of(lead("post", f"records/{record.pk}/download"), on_the_installation=False)
    assert status.intact and not status.holds


def test_a_newer_record_in_another_project_does_not_hide_a_failed_recheck(scene, record, lead):
    cast = scene.cast
    cast.project = cast.other_project
    for user, role in ((scene.lead, "lead"), (cast.annotator, "annotator")):
        Membership.objects.create(project=cast.project, user=user, role=role)
    newer = scene.record(**EASY)
    assert gate(lead, record.entrant.judge) == "passed"
    fail_a_recheck(scene, lead, record)
    assert gate(lead, record.entrant.judge) == "stale"
    assert not Caller(scene.lead, cast.project)("get", f"records/{newer.pk}")["standing"]["holds"]


@pytest.mark.parametrize("then", ["nothing", "cancel"])
def test_a_scoring_that_meets_another_model_closes_the_gate(scene, record, lead, then):
    scene.server.respond = lambda request: completion(mostly_right(request), model="a-newer-model")
    dataset = scene.cast.dataset(items(30, start=1000))
    scoring = lead("post", "scorings", {"record_id": record.pk, "dataset_id": dataset.pk})
    scene.work()
    if then == "cancel":
        lead("post", f"scorings/{scoring['id']}/cancel")
    assert gate(lead, record.entrant.judge) == "stale"


def test_a_report_never_says_has_not_moved_once_the_judge_has(scene, record, lead, pages):
    other = scene.record(items(start=1000), judges=[record.entrant.judge], **EASY)
    lead("post", f"records/{record.pk}/recheck")
    scene.work()
    assert "has not moved" in words(pages.get(record.get_absolute_url()))
    fail_a_recheck(scene, lead, other)
    assert "has not moved" not in words(pages.get(record.get_absolute_url()))
    assert "does not hold" in lead("post", f"records/{record.pk}/recheck", status=409)


def test_a_record_of_uploaded_verdicts_scores_nothing(scene, lead):
    dataset = scene.cast.dataset(items())
    record = scene.record(dataset=dataset, judges=[upload_verdicts(scene, dataset, items())], **EASY)
    assert "uploaded" in lead("post", "scorings", {"record_id": record.pk, "dataset_id": dataset.pk}, status=409)
    assert scene.server.calls == 0


def test_exported_labels_keep_a_judge_tuned_in_validate(scene, record, lead, cli, tmp_path):
    round = record.entrant.round
    lead("post", f"validations/{round.pk}/open")
    fitted = scene.judge(rubric="Fitted to those labels.")
    lead("post", f"validations/{round.pk}/measure", {"judge_id": fitted.pk})
    scene.work()
    (tmp_path / "labels.csv").write_text(lead("post", f"validations/{round.pk}/export?what=labels&format=csv"))
    (tmp_path / "judge.toml").write_text(to_toml(fitted.settings))
    # Without the verdicts' own mark, as they would be if the judge were run again elsewhere.
    own = [row for row in export(lead, round, "verdicts") if row["config_hash"] == fitted.hash]
    rows = [{name: row[name] for name in ("item_id", "order", "draw", "verdict")} for row in own]
    (tmp_path / "verdicts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    files = ["--labels", "labels.csv", "--verdicts", "verdicts.jsonl", "--judge", "judge.toml", "-o", "record.json"]
    done = cli("validate", *files)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "record.json").read_text())["tuned"]


def test_an_added_file_weighs_as_much_as_its_size(scene, lead):
    """The judge is right on nearly all of 110 items, and then on two in three of 1,200."""
    round = scene.finish(scene.start(items(110, prevalence=0.8), **EASY))
    assert round.state == "exhausted"
    scene.server.respond = judge_who_errs(every=3)
    added = scene.cast.dataset(items(1200, start=1000), "more.jsonl")
    lead("post", f"validations/{round.pk}/items", {"dataset_id": added.pk})
    scene.finish(scene.work(round))
    record = body(Record.objects.get())
    assert [file["size"] for file in record["sample"]["files"]] == [110, 1200]

    rows, caught, positives = rows_of(Record.objects.get()), 0, 0
    labelled = zip(rows["items"]["id"], rows["items"]["gold"], rows["judgements"][0]["value"], strict=True)
    for item_id, gold, said in labelled:
        weight = 1200 / (record["n"] - 110) if int(item_id.rpartition("-")[2]) >= 1000 else 1
        positives += weight * (gold == CANDIDATES[0])
        caught += weight * (gold == said == CANDIDATES[0])
    assert record["sensitivity"]["estimate"] == pytest.approx(caught / positives, abs=0.005)
    assert record["sensitivity"]["estimate"] < 0.85


@pytest.mark.parametrize(("before", "after"), [("", "correct"), ("tone", "Tone")])
def test_naming_the_question_anew_does_not_make_opened_items_fresh_for_the_next_version(scene, lead, before, after):
    first = scene.record(items(300), question_name=before, **EASY)
    export(lead, first.entrant.round)
    fitted = scene.judge(after=None if before else first.entrant.judge, rubric="Fitted to those labels.")
    later = validate(scene, lead, first.entrant.round.dataset, fitted.pk, question_name=after)
    assert ids(later).isdisjoint(ids(first))


def test_a_new_address_for_the_endpoint_clears_no_failed_recheck(scene, record, lead):
    fail_a_recheck(scene, lead, record)
    assert gate(lead, record.entrant.judge) == "stale"
    judging.save_endpoint(endpoint=scene.endpoint, name="Loopback", base_url=f"{scene.server.url}/moved", key="sk-KEY")
    assert gate(lead, record.entrant.judge) == "stale"


def test_a_slow_download_holds_no_label_that_was_given_after_it_opened_the_round(scene, lead):
    round = scene.start(**EASY)
    scene.label(round, count=1)
    lead("post", f"validations/{round.pk}/unseal")
    download = lead.send("post", f"validations/{round.pk}/export?what=labels")
    scene.label(round, count=60)
    assert len(download.getvalue().splitlines()) == 1


def test_an_added_files_strata_are_only_as_certain_as_its_judged_pool(scene, lead):
    round = scene.finish(scene.start(items(110, prevalence=0.8), stratified=True, **EASY))
    added = scene.cast.dataset(items(1500, start=1000), "more.jsonl")
    lead("post", f"validations/{round.pk}/items", {"dataset_id": added.pk})
    scene.finish(scene.work(round))
    design = Rows(body(Record.objects.get())).design
    assert design.support.sum() == round.sample.exclude(stratum=None).count() < 1000
    assert design.mass.sum() == pytest.approx(1610, abs=3)


def test_deleting_a_validation_that_was_not_met_brings_no_earlier_pass_back(scene, record, lead):
    judge, strict = record.entrant.judge, {"criteria": {"min_kappa": 0.999}}
    failed = validate(scene, lead, scene.cast.dataset(items(start=1000)), judge.pk, **strict)
    assert gate(lead, judge) == "not_met"
    deleting.delete_round(actor=scene.lead, round=failed.entrant.round)
    assert gate(lead, judge) == "no_record"

    validate(scene, lead, scene.cast.dataset(items(start=2000)), judge.pk)
    assert gate(lead, judge) == "passed"
