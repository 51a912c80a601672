"""One reading of an item serves all of its questions."""

import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from blindcheck.errors import BadInput, Refused
from blindcheck.records.verify import verify
from labelling.models import Label
from tests.cast import client_of
from tests.endpoint import says
from tests.scene import BOTH_DATABASES, body
from tests.validation import several
from tests.validation.api.conftest import Caller
from validation.models import Recheck, Record
from validation.rounds import actions, exports, registration, uploads
from validation.scoring import rechecks, scorings, spot_checks

pytestmark = BOTH_DATABASES


def recorded(scene, fails=several.FAILS, count=260, **wrong):
    scene.server.respond = several.judge_who_errs(fails, v1=wrong)
    judge = scene.judge(model="v1", **several.JUDGE)
    round = scene.start(several.items(count, fails=fails), judges=[judge], criteria=several.RATES, budget=200)
    scene.finish(round, choose=several.truth)
    return Record.objects.get()


@pytest.fixture
def lead(scene):
    return Caller(scene.lead, scene.cast.project)


def test_each_item_is_read_once_and_judged_in_one_call_an_order(scene):
    record = recorded(scene)
    assert (list(body(record)["questions"]), verify(body(record)).holds) == (list(several.FAILS), True)
    assert Label.objects.count() < record.covered + 15
    assert scene.server.calls <= 2 * (record.covered + 30)


def test_the_whole_is_not_met_if_one_question_is_not_and_the_gate_can_be_narrowed(scene, lead):
    asked = {"config": recorded(scene, polite=0.45).entrant.judge.config}
    (listed,) = lead("get", "records")["items"]
    results = {name: each["result"] for name, each in listed["headline"]["questions"].items()}
    assert results == {"faithful": "met", "polite": "not_met", "brief": "met"}
    assert lead("post", "/api/gate", asked)["result"] == "not_met"
    assert lead("post", "/api/gate", asked | {"questions": ["faithful", "brief"]})["passed"]
    assert "kind" in lead("post", "/api/gate", asked | {"questions": ["kind"]}, status=400)


def test_a_question_that_stays_under_the_floor_is_provisional_and_holds_up_no_other(scene):
    record = recorded(scene, several.FAILS | {"brief": 0.02}, count=900)
    questions = record.headline["questions"]
    assert [questions[name]["provisional"] for name in several.FAILS] == [False, False, True]
    assert (questions["faithful"]["result"], record.headline["result"]) == ("met", "inconclusive")
    assert 200 <= record.covered < 230


def test_the_exports_have_a_row_for_each_question(scene):
    record = recorded(scene, polite=0.45)
    for what, column in (("labels", "label"), ("verdicts", "verdict")):
        text = "".join(exports.export(scene.lead, record.entrant.round, what, "csv")).lstrip("\ufeff")
        rows = list(csv.DictReader(io.StringIO(text)))
        wrong = {row["question"] for row in rows if row[column] != several.truths(row["item_id"][10:])[row["question"]]}
        assert ({row["question"] for row in rows}, wrong) == (
            set(several.FAILS),
            {"polite"} if what == "verdicts" else set(),
        )


def test_the_disagreements_are_those_of_the_chosen_question(scene, lead):
    record = recorded(scene, polite=0.45)
    lead("post", f"validations/{record.entrant.round_id}/open")
    page, url = client_of(scene.lead), f"{record.get_absolute_url()}items/"
    counts = [page.get(url, {"question": name}).context["page"].paginator.count for name in several.FAILS]
    assert counts[0] == counts[2] == 0 < counts[1]
    for case, _, _ in page.get(url, {"question": "polite"}).context["cases"]:
        assert case.gold == several.truths(case.id[10:])["polite"] != case.judgements["Judge"].value
    assert page.get(url, {"question": "kind"}).status_code == 404


def test_a_scoring_and_its_spot_check_give_each_questions_rate(scene, lead):
    record, fails = recorded(scene), several.FAILS
    scored = scene.work(
        scorings.start(actor=scene.lead, record=record, dataset=scene.cast.dataset(several.items(120, 5000)))
    )
    check = spot_checks.start(actor=scene.lead, scoring=scored, size=30, annotator_ids=[scene.cast.annotator.pk])
    scene.finish(scene.work(check), choose=several.truth)
    answer = lead("get", f"scorings/{scored.pk}")
    for name in fails:
        rate = sum(several.truths(number)[name] == "pass" for number in range(5000, 5120)) / 120
        spot = answer["spot_result"]["questions"][name]["corrected"]
        assert answer["result"]["questions"][name]["raw"]["estimate"] == pytest.approx(rate)
        assert spot["lower"] <= rate <= spot["upper"]
    line = json.loads(lead("post", f"scorings/{scored.pk}/export").splitlines()[0])
    assert {name: each["positive"] for name, each in line["questions"].items()} == {
        name: value == "pass" for name, value in several.truths(5000).items()
    }
    assert len(lead("post", f"scorings/{scored.pk}/export?format=csv").splitlines()) == 1 + 3 * 120
    assert client_of(scene.lead).get(scored.get_absolute_url()).text.count("Corrected by the spot check") == 3


def test_a_spot_check_counts_the_items_to_which_the_question_does_not_apply(scene):
    scene.server.respond = lambda request: says("pass")
    judge = scene.judge(**several.JUDGE | {"questions": [several.JUDGE["questions"][0] | {"not_applicable": True}]})
    round = scene.finish(scene.start(several.items(160), judges=[judge]), choose=lambda *of: several.truth(*of)[0])
    dataset = scene.cast.dataset(several.items(120, 5000))
    scored = scene.work(scorings.start(actor=scene.lead, record=round.entrants.get().records.get(), dataset=dataset))
    check = spot_checks.start(actor=scene.lead, scoring=scored, size=30, annotator_ids=[scene.cast.annotator.pk])
    scene.label(scene.work(check), count=30, choose=lambda user, row: "n/a")
    assert (scene.work(check).state, scene.work(scored).spot_result["n"]) == ("recorded", 30)


def test_a_judge_that_replaces_another_must_keep_each_questions_rubric(scene):
    old, (first, *others) = scene.judge(**several.JUDGE), several.JUDGE["questions"]
    registration.register(actor=scene.lead, draft=(round := scene.draft(several.items(200), judges=[old])))
    new = scene.judge(**several.JUDGE | {"questions": [first | {"rubric": "Is it long?"}, *others]})
    with pytest.raises(Refused, match="rubric must stay the same"):
        actions.replace_judge(actor=scene.lead, round=round, old=old, new=new)


def test_uploaded_verdicts_must_cover_the_items_on_each_question(scene):
    rows, config = several.items(40), scene.judge(**several.JUDGE).settings
    asked = {"faithful": rows, "polite": rows, "brief": rows[:10]}
    lines = [f"{row['id']},{name},pass" for name, judged in asked.items() for row in judged]
    upload = SimpleUploadedFile("verdicts.csv", "\n".join(["item_id,question,verdict", *lines]).encode())
    with pytest.raises(BadInput, match="on “brief” for only 10 of the 40 items"):
        uploads.import_judge(actor=scene.lead, dataset=scene.cast.dataset(rows), name="X", config=config, upload=upload)


def test_a_recheck_names_the_question_that_moved(scene):
    record = recorded(scene)
    scene.server.respond = several.judge_who_errs(v1={"brief": 0.4})
    scene.work(rechecks.start(actor=scene.lead, record=record))
    assert Recheck.objects.get().moved
    assert "the judge has moved on brief" in client_of(scene.lead).get(record.get_absolute_url()).text
