"""The real job in Chromium, with a real server and worker, and an endpoint that replays a real judge's verdicts."""

import csv
import json

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score, recall_score
from statsmodels.stats.proportion import proportion_confint

from tests.endpoint import replay, serve
from tests.journeys import steps
from tests.journeys.steps import click


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def set_up_judge(lead, items, endpoint, rubric):
    lead.get_by_label("Upload the items to judge").set_input_files(items)
    lead.wait_for_url("**/setup/judge/")
    steps.add_endpoint(lead, endpoint.url)
    lead.get_by_label("Rubric").fill(rubric)
    lead.get_by_label("Model").fill("replayed")
    click(lead, "Try it")
    expect(lead.get_by_text("The prompt in order 2")).to_be_visible()
    click(lead, "Next: review")
    click(lead, "Change who labels")
    lead.get_by_label("lead", exact=True).uncheck()


def start(lead, sample="Random"):
    click(lead, "Next: review")
    click(lead, "Change the sample and the criteria")
    lead.get_by_text("The sample, and when to stop").click()
    lead.get_by_label("At each record").check()
    lead.get_by_role("radio", name=sample).check()
    lead.get_by_text("Caps and seed").click()
    lead.get_by_label("Seed of the sample").fill("1")
    click(lead, "Next: review")
    click(lead, "Register and start")


def exported(lead, what):
    """A server's record names no item, but its exports do."""
    lead.goto(lead.url.partition("/projects/")[0] + "/projects/1/validations/1/")
    return steps.lines(steps.export(lead, what))


def test_llmbar_from_a_file_to_a_report(data, server, browser, cli):
    """Items, gold labels and recorded verdicts: LLMBar (Zeng et al. 2024)."""
    folder = data / "llmbar"
    gold = {row["item_id"]: row["label"] for row in table(folder / "labels.csv")}
    better = {(row["prompt"], row[gold[row["id"]]]) for row in steps.lines(folder / "items.jsonl")}
    with serve(replay(folder, "GPT-4/Vanilla")) as endpoint:
        lead = steps.first_project(browser, server.start())
        set_up_judge(lead, folder / "items.jsonl", endpoint, "Which answer follows the instruction better?")
        annotator = steps.invite(browser, lead, "annotator")
        start(lead)
        steps.open_desk(annotator)
        expect(
            annotator.get_by_label("Instructions").get_by_text("Which answer follows the instruction better?")
        ).to_be_visible()
        steps.label_all(annotator, lambda item: "1" if (item["prompt"], item["A"]) in better else "2")
        expect(annotator.get_by_text("Labelling has closed.")).to_be_visible()
        expect(lead.get_by_role("link", name="Read the report")).to_be_visible()

    click(lead, "People")
    lead.get_by_label("Username or email address").fill("reviewer")
    lead.get_by_label("Annotator", exact=True).last.uncheck()
    lead.get_by_label("Reviewer", exact=True).check()
    click(lead, "Invite")
    reviewer = browser.open(lead.get_by_label("Send this link to reviewer").input_value())
    steps.choose_password(reviewer)
    for name in ("Project", "replayed"):
        click(reviewer, name)
    expect(reviewer.get_by_text("It is intact, and nothing shows that its judge has changed.")).to_be_visible()
    record_file = steps.download(reviewer, "Signed JSON")
    record = json.loads(record_file.read_text())

    ids, recorded = sorted({row["item_id"] for row in exported(lead, "Verdicts")}), {}
    for row in table(folder / "verdicts.csv"):
        if row["judge"] == "GPT-4/Vanilla":
            recorded.setdefault(row["item_id"], set()).add(row["verdict"])
    truth, said = np.array([gold[item] == "a" for item in ids]), np.array([recorded[item] == {"a"} for item in ids])
    assert (record["n_pos"], record["n_neg"]) == (truth.sum(), (~truth).sum())
    assert min(record["n_pos"], record["n_neg"]) >= 50
    assert record["kappa"]["estimate"] == pytest.approx(cohen_kappa_score(truth, said))
    flipped = np.array([len(recorded[item]) > 1 for item in ids])
    for name, hits in {"sensitivity": said[truth], "specificity": ~said[~truth], "swap_inconsistency": flipped}.items():
        expected = (hits.mean(), *proportion_confint(hits.sum(), len(hits), method="wilson"))
        assert [record[name][part] for part in ("estimate", "lower", "upper")] == pytest.approx(expected)
    expect(reviewer.get_by_text(f"{record['kappa']['estimate']:.3f}").first).to_be_visible()

    assert cli("verify", record_file, "--judge", steps.download(reviewer, "Judge file")).returncode == 0
    assert "SECRET-KEY" not in server.output
    assert '"level": "error"' not in server.output


def test_nq301_with_three_annotators_tie_breaks_and_a_stratified_sample(data, server, browser):
    """Items, labels and recorded verdicts: Kamalloo et al. 2023. Each browser repeats one annotator's labels."""
    folder = data / "nq301"
    gold = {row["item_id"]: row["label"] for row in table(folder / "gold.csv")}
    given = {(row["rater"], row["item_id"]): row["label"] for row in table(folder / "labels.csv")}
    ids = {(row["question"], row["response"]): row["id"] for row in steps.lines(folder / "items.jsonl")}

    def key_of(name):
        def key_for(item):
            item_id = ids[item["question"], item["Response"]]
            return "1" if given.get((name, item_id), gold[item_id]) == "pass" else "2"

        return key_for

    with serve(replay(folder, "gpt-4"), keep=False) as endpoint:
        lead = steps.first_project(browser, server.start())
        set_up_judge(lead, folder / "items.jsonl", endpoint, "Is the response correct?")
        pages = {name: steps.invite(browser, lead, name) for name in ("annotator1", "annotator2", "annotator3")}
        start(lead, "Stratified by")
        for page in pages.values():
            steps.open_desk(page)
        while not lead.get_by_role("link", name="Read the report").is_visible():
            # The third mostly breaks ties, as in the published data.
            turns = zip(pages.items(), (30, 30, 8), strict=True)
            if not sum(steps.label_all(page, key_of(name), most) for (name, page), most in turns):
                lead.wait_for_timeout(300)

    click(lead, "Read the report")
    record = json.loads(steps.download(lead, "Signed JSON").read_text())
    rows, sample = record["rows"], record["sample"]
    assert sample["weighted"]
    assert sample["n_tie_breaks"] > 0 == sample["n_drawn"] == record["n_dropped"]
    assert sample["n_labels"] == 2 * record["n"] + sample["n_tie_breaks"]
    truth, said = (np.array(column) == "pass" for column in (rows["items"]["gold"], rows["judgements"][0]["value"]))
    per_label = {stratum["name"]: stratum["pool"] / stratum["n"] for stratum in sample["strata"]}
    weights = [per_label[name] for name in rows["items"]["stratum"]]
    assert record["kappa"]["estimate"] == pytest.approx(cohen_kappa_score(truth, said, sample_weight=weights))
    assert record["sensitivity"]["estimate"] == pytest.approx(recall_score(truth, said, sample_weight=weights))
    settled = {row["item_id"]: row["gold"] for row in exported(lead, "Labels") if row["gold"]}
    assert len(settled) >= record["n"]
    assert np.mean([gold[item] == label for item, label in settled.items()]) > 0.95
