"""Improving a judge, the gate, scoring, spot checks and re-checks."""

import csv
import json
import random
import re

import numpy as np
import pytest
from ppi_py import ppi_mean_pointestimate

from blindcheck.errors import Refused
from blindcheck.judges import parse_config
from labelling.models import Label
from tests.cast import client_of
from tests.endpoint import completion, replay, says
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, fix_seed, ids, items, judge_who_errs, mostly_right, rows_of
from validation import deleting
from validation.models import Recheck, Record, Round, Scoring
from validation.rounds import drafts, record_status, registration
from validation.scoring import rechecks, scorings

pytestmark = BOTH_DATABASES


def gate(scene, judge):
    return record_status.decide([scene.cast.project.pk], judge.config).result


def test_on_llmbar_a_better_judge_is_tuned_until_it_is_confirmed_on_fresh_items(scene, data):
    """Items, gold labels and recorded verdicts: LLMBar (Zeng et al. 2024)."""
    folder, lead = data / "llmbar", client_of(scene.lead)
    replays = {name: replay(folder, name) for name in ("ChatGPT/Vanilla", "GPT-4/Vanilla")}
    scene.server.respond = lambda body: replays[body["model"]](body)
    with (folder / "labels.csv").open() as file:
        gold = {row["item_id"]: row["label"] for row in csv.DictReader(file)}
    with (folder / "items.jsonl").open() as file:
        rows = [row | {"truth": gold[row["id"]]} for row in map(json.loads, file)]
    poor = scene.judge(model="ChatGPT/Vanilla", fields={"context": ["prompt"], "candidates": ["a", "b"]})
    criteria = {"min_kappa": 0.3, "min_sensitivity": 0.6, "min_specificity": 0.6}
    first = scene.record(rows, judges=[poor], criteria=criteria)
    assert (first.headline["result"], gate(scene, poor)) == ("not_met", "not_met")

    labels, project = Label.objects.count(), f"/projects/{scene.cast.project.pk}"
    lead.post(f"{first.entrant.round.get_absolute_url()}open/")
    form = {"do": "measure", "rubric": JUDGE["rubric"], "model": "GPT-4/Vanilla", "endpoint": scene.endpoint.pk}
    lead.post(f"{project}/judges/{poor.pk}/edit/", form)
    scene.work()
    tuned = Record.objects.latest("pk")
    better = tuned.entrant.judge
    assert (tuned.headline["result"], gate(scene, better), Label.objects.count()) == ("met", "tuned", labels)
    assert json.loads(tuned.body)["history"]["judges_measured"] == 2

    page = lead.get(f"{project}/judges/{better.pk}/").text
    assert "<del>ChatGPT/Vanilla</del> <ins>GPT-4/Vanilla</ins>" in " ".join(page.split())
    gain = tuned.headline["kappa"]["estimate"] - first.headline["kappa"]["estimate"]
    assert f"kappa {gain:+.2f} (+" in page
    for kind in ("fixed", "broken"):
        link, count = re.search(rf'href="([^"]+)">(\d+) {kind}', page).groups()
        assert f"{count} item" in lead.get(link).text

    lead.post(f"{tuned.get_absolute_url()}act/", {"do": "confirm"})
    draft = Round.objects.latest("pk")
    drafts.change(draft, seed=1)  # Even the very same order must give other items.
    registration.register(actor=scene.lead, draft=draft)
    scene.finish(scene.work(draft))
    assert ids(tuned).isdisjoint(ids(Record.objects.latest("pk")))
    assert gate(scene, better) == "passed"


def test_the_gate_needs_a_record_with_criteria_for_this_very_judge(scene):
    record = scene.record(criteria={})
    assert gate(scene, record.entrant.judge) == "no_criteria"
    assert (
        record_status.decide([scene.cast.project.pk], parse_config(JUDGE | {"rubric": "Other?"}).canonical()).result
        == "no_record"
    )
    assert record_status.decide([scene.cast.other_project.pk], record.entrant.judge.config).result == "no_record"


def score(scene, record, dataset):
    form = {"record": record.pk, "dataset": dataset.pk}
    lead, url, calls = client_of(scene.lead), f"/projects/{scene.cast.project.pk}/scoring/new/", scene.server.calls
    assert f"<dd>{2 * dataset.size}</dd>" in lead.post(url, form, follow=True).text
    assert scene.server.calls == calls
    lead.post(url, form | {"do": "start"})
    return scene.work(Scoring.objects.latest("pk"))


def test_scoring_the_validated_data_is_corrected_as_ppi_python_does(scene, monkeypatch):
    monkeypatch.setattr("validation.rounds.judge_supply.CHUNK", 130)
    scene.server.respond = judge_who_errs(every=6)
    rows = [row | {"model": ("openai/Some-Model", "other")[n % 4 > 0]} for n, row in enumerate(items(300))]
    record = scene.record(rows)
    scored = score(scene, record, record.entrant.round.dataset)
    download = client_of(scene.lead).post(f"{scored.get_absolute_url()}act/", {"form": "jsonl"}).getvalue()
    calls = {line["id"]: float(line["positive"]) for line in map(json.loads, download.splitlines())}
    labelled = rows_of(record)["items"]
    gold = np.array(labelled["gold"]) == CANDIDATES[0]
    on_sample = np.array([calls.pop(item_id) for item_id in labelled["id"]])
    expected = ppi_mean_pointestimate(gold.astype(float), on_sample, np.array(list(calls.values())))[0]
    assert scored.result["corrected"]["estimate"] == pytest.approx(expected)
    assert [scored.result[name] for name in ("method", "n", "self_judged", "unresolved")] == ["labels", 300, 75, 6]


def test_scoring_new_data_and_a_blind_spot_check_on_it(scene):
    scene.server.respond = judge_who_errs(every=6)
    rows = items(300, prevalence=0.2, start=1000)
    true_rate = np.mean([row["truth"] == CANDIDATES[0] for row in rows])
    scored, lead = score(scene, scene.record(), scene.cast.dataset(rows)), client_of(scene.lead)
    assert scored.result["raw"]["lower"] > true_rate
    assert scored.result["corrected"]["lower"] < true_rate < scored.result["corrected"]["upper"]
    assert "assumes that the judge errs" in lead.get(scored.get_absolute_url()).text

    lead.post(f"{scored.get_absolute_url()}act/", {"size": 56, "annotator_ids": scene.cast.annotator.pk})
    fix_seed(scored.spot_checks.get().pk)
    check = scene.finish(scene.work(scored.spot_checks.get()))
    spot = scene.work(scored).spot_result
    assert (check.state, spot["n"]) == ("recorded", 56)
    assert spot["corrected"]["lower"] < true_rate < spot["corrected"]["upper"]
    assert "Corrected by the spot check" in lead.get(scored.get_absolute_url()).text
    assert lead.get(check.get_absolute_url()).status_code == 200


def test_scoring_is_refused_before_any_call_on_sealed_items_and_stops_on_another_model(scene):
    record, dataset = scene.record(), scene.cast.dataset(items(150, start=1000))
    judge, calls = record.entrant.judge, scene.server.calls
    running = scene.start(dataset=dataset, judges=[judge], caps={"calls": 0})
    with pytest.raises(Refused, match="hidden until"):
        scorings.start(actor=scene.lead, record=record, dataset=dataset)
    assert (scene.server.calls, Scoring.objects.count()) == (calls, 0)

    deleting.delete_round(actor=scene.lead, round=running)
    scene.server.respond = lambda body: completion(says("A"), model="a-newer-model")
    scored = scene.work(scorings.start(actor=scene.lead, record=record, dataset=dataset))
    assert scored.result is None
    assert "a-newer-model" in client_of(scene.lead).get(scored.get_absolute_url()).text


def noisy(seed):
    rng = random.Random(seed)
    return lambda body: says(rng.choice("AB")) if rng.random() < 0.03 else mostly_right(body)


@pytest.mark.parametrize(
    ("later", "moved"),
    [
        (noisy(2), False),
        (judge_who_errs(every=3), True),
        (lambda body: completion(mostly_right(body), model="new"), True),
    ],
    ids=["noise", "verdicts", "model"],
)
def test_a_recheck_tells_drift_from_noise_and_a_stale_record_is_refused(scene, later, moved):
    scene.server.respond = noisy(1)
    record = scene.record(criteria={"min_kappa": 0.3})
    scene.server.respond, calls = later, scene.server.calls
    rechecks.start(actor=scene.lead, record=record)
    scene.work()
    assert scene.server.calls - calls >= 4 * record.covered
    assert Recheck.objects.get().moved is moved
    assert gate(scene, record.entrant.judge) == ("stale" if moved else "passed")
    assert ("No, not any longer" in client_of(scene.cast.reviewer).get(record.get_absolute_url()).text) is moved
    assert ("no longer holds" in client_of(scene.lead).get(f"/projects/{scene.cast.project.pk}/judges/").text) is moved
    assert scene.start(judges=[record.entrant.judge]).entrants.get().run.fresh is moved
