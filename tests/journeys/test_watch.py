"""A year of weekly periods, on a real server, with a judge that decays in week 30. Items and labels are simulated."""

import json
import re
from datetime import date, timedelta

from playwright.sync_api import expect

import blindcheck
from blindcheck.judges import parse_config, to_toml
from tests.browser import PHONE, serious_faults
from tests.endpoint import parts, says, serve
from tests.journeys import steps
from tests.journeys.installed import install
from tests.scene import CANDIDATES, JUDGE, items
from tests.server import until

DECAY, UNLABELLED = 30, 12
LINKS = """
from accounts import links
from accounts.models import User
print(links.create_token(actor=User.objects.get(username="lead"), name="Weekly job"))
print(links.issue("demo", User.objects.get(username="admin"), "/admin/webhook/"))
"""


def week_of(week):
    """Forty items, of which the first eight fail."""
    rows = []
    for place in range(40):
        number = 1000 * week + place
        right, wrong = CANDIDATES[::-1] if place < 8 else CANDIDATES
        texts = {"question": f"Question {number}?", right: f"right {number}", wrong: f"wrong {number}"}
        rows.append({"id": f"item-{number}", **texts, "truth": right, "topic": ("orders", "returns")[place % 2]})
    return rows


def decaying(request):
    """It catches 90% of fails until week 30, and 60% from then on. The validation's items are in week 0."""
    shown = dict(parts(request))
    week, place = divmod(int(re.search(r"\d+", shown["A"])[0]), 1000)
    missed = 3 + (week % 5 == 0) if week >= DECAY else int(week % 5 > 0)
    errs = week > 0 and (place < missed or place == 8 + week % 64)
    return says("A" if shown["A"].startswith("right") != errs else "B", "A SECRET REASON")


def test_a_decaying_judge_raises_the_alarm_which_calls_the_webhook_and_closes_the_gate(
    server, browser, cli, environment, tmp_path
):
    def label(round_ids, count):
        script = f"from tests.validation.watches import watching; watching.label_beside_a_worker({round_ids}, {count})"
        assert (done := cli("shell", "--no-imports", "-c", script, timeout=900)).returncode == 0, done.stderr

    def push(week):
        (tmp_path / "traffic.jsonl").write_text("\n".join(map(json.dumps, week_of(week))))
        return cli("push", "traffic.jsonl", "--period", f"week {week}", "--record", "record.json")

    def gate(*source):
        return cli("gate", *source, "--judge", "judge.toml")

    with serve(decaying, keep=False) as endpoint, serve(lambda message: {}) as receiver:
        rows = [row | {"topic": ("orders", "returns")[n % 2]} for n, row in enumerate(items(200))]
        site = install(environment, endpoint.url, rows, group_by="topic")
        token, admin_link = cli("shell", "--no-imports", "-c", LINKS).stdout.split()
        environment |= {"BLINDCHECK_SERVER": server.start().url, "BLINDCHECK_TOKEN": token}
        (tmp_path / "judge.toml").write_text(to_toml(parse_config(JUDGE)))
        project = blindcheck.Client(server.url, token).project()
        validation = project.validations()[0]
        label([validation.id], 130)
        validation.wait(120)

        admin = browser.open(server.url + admin_link)
        admin.locator("[name=address]").fill(receiver.url)
        steps.click(admin, "Save webhook")
        expect(admin.get_by_text("The webhook is saved")).to_be_visible()

        # The first week goes through the pages and the desk.
        lead = browser.open(server.url + site.lead)
        lead.goto(f"{server.url}/projects/{project.id}/watches/")
        steps.click(lead, "Watch a judge")
        assert serious_faults(lead) == []
        steps.click(lead, "Start watching")
        first_day = date(2024, 1, 7)
        (tmp_path / "first.jsonl").write_text("\n".join(map(json.dumps, week_of(1))))
        lead.get_by_label("Its name").fill("week 1")
        lead.get_by_label("Its last day").fill(str(first_day))
        for name in ("judge.toml", "first.jsonl"):  # The name and the day outlast the wrong file.
            lead.get_by_label("Or upload the period's items").set_input_files(tmp_path / name)
            steps.click(lead, "Push it")
            expect(lead.get_by_role("alert")).to_have_count(int(name == "judge.toml"))
        expect(lead.get_by_role("link", name="progress")).to_be_visible(timeout=60_000)
        annotator = browser.open(server.url + site.annotators[0])
        annotator.goto(server.url)
        steps.click(annotator, "Label")
        expect(annotator.locator("article")).to_be_visible(timeout=60_000)
        assert steps.label_all(annotator, lambda item: "1" if item["A"].startswith("right") else "2") == 40
        watch = project.watch()
        watch.periods()[0].wait(120, until="labelled")
        lead.reload()
        expect(lead.get_by_text("It did on 7 Jan 2024.")).to_be_visible()

        # The rest of the year is scored at once, and labelled week by week.
        periods = {
            n: watch.push(week_of(n), f"week {n}", date=first_day + timedelta(weeks=n - 1)) for n in range(2, 52)
        }
        assert push(52).returncode == push(52).returncode == 0
        periods[52] = watch.periods()[-1]
        checks = {week: period.wait(600).spot_check_id for week, period in periods.items()}
        project.validation(checks.pop(UNLABELLED)).cancel()

        def label_weeks(weeks):
            label([checks[week] for week in weeks if week in checks], 40)
            for week in weeks:
                periods[week].wait(600, until="labelled")

        label_weeks(range(2, DECAY))
        assert (watch.refresh().alarm, receiver.requests) == (None, [])
        assert until(lambda: watch.refresh().standing["confirmed_on"] == periods[DECAY - 1].date)
        assert gate("--server", server.url).returncode == 0

        # An alarm keeps the weeks that it first found, so no stretch may overtake the one before it.
        label_weeks([DECAY])
        label_weeks(range(DECAY + 1, DECAY + 9))
        (message,) = until(lambda: receiver.requests)
        label_weeks(range(DECAY + 9, 53))
        assert len(receiver.requests) == 1

    week_by_id = {period.id: week for week, period in periods.items()}
    alarm = watch.refresh().alarm
    assert week_by_id[alarm["since"]] == DECAY < week_by_id[alarm["raised_in"]]
    assert message["data"]["reason"] == alarm["reason"]
    assert not re.search("Question|SECRET|item-|week", json.dumps(message))

    refused = push(53)
    assert (refused.returncode, alarm["reason"] in refused.stderr) == (1, True)
    for asked in (gate("--server", server.url), gate("record.json")):
        assert (asked.returncode, alarm["reason"] in asked.stdout) == (1, True)
    assert len(watch.figures().query("segment == ''")) == 52

    lead.reload()
    expect(lead.locator(".notice.bad")).to_contain_text(alarm["reason"])
    expect(lead.get_by_role("row", name=f"week {UNLABELLED} ")).to_contain_text("labels missing")
    pass_rate = lead.locator("figure").first
    # Shaded are the unlabelled week and the gap before the last one, which has today's date.
    assert [pass_rate.locator(marks).count() for marks in ("g.mark", "rect.missing", "rect.alarm")] == [51, 2, 1]
    assert serious_faults(lead) == []
    lead.set_viewport_size(PHONE["viewport"])
    assert serious_faults(lead) == []
    steps.click(lead, "topic: returns")
    expect(lead.get_by_role("heading", name="week 52, topic: returns")).to_be_visible()
    steps.click(lead, f"week {DECAY}")
    steps.click(lead, "Read the 5 disagreements")
    steps.click(lead, "Open it and show the items")
    expect(lead.locator(".case")).to_have_count(5)
