"""One reading serves every question, and closed labels serve the next version. In Chromium, with a real worker."""

import csv
import json

import pytest
from playwright.sync_api import expect

from blindcheck.judges import parse_config, to_toml
from tests.endpoint import parts, says, says_each, serve
from tests.journeys import steps
from tests.journeys.setting_up import file_of, second_tab, submit

NINE = [f"Q{number}" for number in range(9)]


def by_item(path, column):
    found = {}
    for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines()):
        found.setdefault(row["item_id"], {})[row["question"]] = row[column]
    return found


def label_alone(lead, key_for, round_id=1):
    """From the desk of a validation that has just started, to its report."""
    desk = second_tab(lead)
    lead.goto(lead.url.partition("/label/")[0] + f"/projects/1/validations/{round_id}/")
    count = 0
    while not lead.get_by_role("link", name="Read the report").is_visible():
        count += steps.label_all(desk, key_for)
        lead.wait_for_timeout(200)
    submit(lead, "Read the report")
    return count


def test_llm_rubrics_nine_questions_from_a_file_to_a_record(data, server, browser):
    """Items, labels and recorded verdicts: LLM-Rubric (Hashemi et al. 2024). The browser repeats their labels."""
    folder = data / "llm-rubric"
    labels = by_item(folder / "labels_by_question.csv", "label")
    verdicts = by_item(folder / "verdicts_by_question.csv", "verdict")
    scale = {"grades": [1, 2, 3, 4], "ordinal": True, "positive": [3, 4], "not_applicable": True}
    judge = {"model": "replayed", "mode": "classify", "orders": 1}
    judge |= {"fields": {"context": ["id"], "candidates": ["messages"]}}
    judge |= {"questions": [{"name": name, "rubric": f"The paper's {name}."} | scale for name in NINE]}

    with serve(lambda request: says_each(verdicts[dict(parts(request))["id"]]), keep=False) as endpoint:
        lead = steps.first_project(browser, server.start())
        lead.get_by_label("Upload the items to judge").set_input_files(folder / "items.jsonl")
        steps.add_endpoint(lead, endpoint.url)
        lead.get_by_label("a judge file").set_input_files(file_of("judge.toml", to_toml(parse_config(judge))))
        expect(lead.locator(".asked")).to_have_count(9)
        submit(lead, "Next: the plan")
        lead.get_by_text("The sample, and when to stop").click()
        lead.get_by_label("At each record").check()
        lead.get_by_role("radio", name="Random").check()
        lead.get_by_label("Items in all").fill("223")
        submit(lead, "Next: review")
        submit(lead, "Register and start")
        readings = label_alone(
            lead, lambda item: [labels[item["id"]][name].replace("not applicable", "0") for name in NINE]
        )
        assert (readings, endpoint.calls) == (223, 223)

    found = json.loads(steps.download(lead, "Signed JSON").read_text())["questions"]
    assert [found[name]["n_pos"] for name in NINE] == [150, 113, 185, 97, 103, 95, 204, 199, 38]
    assert [found[name]["n_neg"] for name in NINE] == [73, 33, 38, 51, 43, 51, 19, 24, 185]
    kappas = [0.0666, 0.0287, -0.0463, 0.0046, 0.0086, 0.1070, 0.0117, 0.0707, -0.0482]
    assert [found[name]["kappa"]["estimate"] for name in NINE] == pytest.approx(kappas, abs=5e-5)
    assert [name for name in NINE if "provisional" not in found[name]] == ["Q0", "Q3", "Q5"]
    submit(lead, "Judge")
    expect(lead.get_by_text("Q1: provisional")).to_be_visible()
    assert '"level": "error"' not in server.output


def test_closed_labels_certify_a_second_version_and_opened_ones_do_not(server, browser, cli):
    """The items are made up, and the labels are simulated."""
    rows = [{"question": f"Is {n} even?", "response": f"{n} is {'odd' if n % 2 else 'even'}."} for n in range(400)]

    def respond(request):
        is_right = "even" in dict(parts(request))["response"] or request["model"] == "lenient"
        return says("pass" if is_right else "fail")

    def improve(model, version, is_open=False):
        submit(lead, "Improve the judge")
        if is_open:  # The workbench offers only labels that could certify it.
            submit(lead, "All settings")
        lead.get_by_label("Model").fill(model)
        submit(lead, "Save and measure" if is_open else "Measure on the closed labels")
        expect(lead.get_by_role("link", name="Read the report")).to_have_count(version)
        lead.goto(f"{server.url}/projects/1/records/{version}/")

    def gate():
        record = steps.download(lead, "Signed JSON")
        lead.reload()  # To close the menu.
        return cli("gate", record, "--judge", steps.download(lead, "Judge file"))

    with serve(respond, keep=False) as endpoint:
        lead = steps.first_project(browser, server.start())
        items = file_of("items.jsonl", "\n".join(map(json.dumps, rows)))
        lead.get_by_label("Upload the items to judge").set_input_files(items)
        steps.add_endpoint(lead, endpoint.url)
        lead.get_by_label("Rubric").fill("Does it say even?")
        lead.get_by_label("Model").fill("lenient")
        for button in ("Next: review", "Register and start"):
            submit(lead, button)
        label_alone(lead, lambda item: "1" if "even" in item["Response"] else "2")
        first = json.loads(steps.download(lead, "Signed JSON").read_text())
        assert first["criteria"]["result"] == "not_met"

        improve("careful", version=2)
        assert (result := gate()).returncode == 0, result.stdout + result.stderr
        lead.reload()
        second = json.loads(steps.download(lead, "Signed JSON").read_text())
        assert second["sample"]["n_labels"] == first["sample"]["n_labels"]

        submit(lead, "Disagreements")
        submit(lead, "Open it and show the items")
        lead.goto(f"{server.url}/projects/1/records/2/")
        improve("as careful, but written after the opening", version=3, is_open=True)
        assert (result := gate()).returncode != 0
        assert "chosen with the help of these labels" in result.stdout + result.stderr
        submit(lead, "Confirm on fresh items")
        fresh = int(lead.get_by_text("of the 400 items are fresh").inner_text().split()[0])
        assert 0 < fresh <= 400 - second["n"]
    assert '"level": "error"' not in server.output
