"""Nothing that a lead types into the set-up is lost, and Start registers what it shows. In Chromium."""

# ruff: noqa: F811

from playwright.sync_api import expect

from tests.accounts.site import web  # noqa: F401
from tests.journeys.setting_up import endpoint, file_of, fill_judge, page, second_tab, step, submit, to_plan  # noqa: F401

OTHER_COLUMNS = """
model = "from-a-file"
mode = "classify"
rubric = "Is it kind?"

[fields]
context = ["notes"]
candidates = ["response"]
"""


def judges(page):
    return page.locator("section", has_text="In this validation").locator("strong")


def with_two_judges(page):
    fill_judge(page)
    submit(page, "Save, and add another judge")
    page.get_by_label("Model").fill("second-model")
    submit(page, "Next: review")
    step(page, "Judge")


def test_a_changed_column_keeps_every_judge(page):
    with_two_judges(page)
    step(page, "Items")
    page.get_by_label("Use of notes").select_option("context")
    submit(page, "Next: review")
    step(page, "Judge")
    expect(judges(page)).to_have_text(["first-model", "second-model"])
    expect(page.get_by_label("Rubric")).to_have_value("Is it right?")


def test_a_judge_file_with_other_columns_keeps_every_judge_and_the_question(page):
    with_two_judges(page)
    with page.expect_navigation():
        page.get_by_label("a judge file").set_input_files(file_of("judge.toml", OTHER_COLUMNS))
    expect(judges(page)).to_have_text(["first-model", "second-model", "from-a-file"])
    expect(page.get_by_label("Rubric")).to_have_value("Is it right?")
    expect(page.get_by_label("Its own wording")).to_have_value("Is it kind?")


def test_a_changed_judge_keeps_its_place(page):
    with_two_judges(page)
    page.get_by_role("button", name="Change").last.click()
    expect(judges(page)).to_have_text(["first-model", "second-model"])
    expect(page.get_by_label("Model")).to_have_value("second-model")
    submit(page, "Change")
    page.get_by_label("Model").fill("mended-model")
    submit(page, "Next: review")
    step(page, "Judge")
    expect(judges(page)).to_have_text(["mended-model", "second-model"])


def test_the_question_outlives_its_last_judge(page):
    fill_judge(page)
    submit(page, "Save, and add another judge")
    submit(page, "Remove")
    expect(page.get_by_label("Rubric")).to_have_value("Is it right?")


def test_a_step_link_saves_the_step(page):
    to_plan(page)
    page.get_by_label("Kappa, at least").fill("0.45")
    step(page, "People")
    other = second_tab(page)
    step(other, "Plan")
    expect(other.get_by_label("Kappa, at least")).to_have_value("0.45")


def test_a_step_link_keeps_a_judge_that_is_half_typed(page):
    fill_judge(page, model="")
    step(page, "Items")
    submit(page, "Next: the judge")
    expect(page.get_by_label("Rubric")).to_have_value("Is it right?")


def test_a_reload_keeps_what_was_typed(page):
    fill_judge(page)
    page.reload()
    expect(page.get_by_label("Rubric")).to_have_value("Is it right?")
    expect(page.get_by_label("Model")).to_have_value("first-model")


def test_back_keeps_what_was_typed(page):
    step(page, "Items")
    submit(page, "Next: the judge")
    fill_judge(page)
    page.go_back()
    page.get_by_label("Name of this validation").fill("Renamed after Back")
    submit(page, "Next: the judge")
    expect(page.locator("h1")).to_contain_text("Renamed after Back")
    expect(page.get_by_label("Model")).to_have_value("first-model")


def test_a_judge_file_that_is_refused_keeps_what_was_typed(page):
    fill_judge(page)
    with page.expect_navigation():
        page.get_by_label("a judge file").set_input_files(file_of("judge.toml", "not = [toml"))
    expect(page.get_by_role("alert")).to_contain_text("must be TOML")
    expect(page.get_by_label("Model")).to_have_value("first-model")


def test_a_stale_tab_overwrites_only_when_told_to(page):
    to_plan(page)
    stale = second_tab(page)
    page.get_by_label("Kappa, at least").fill("0.45")
    submit(page, "Next: review")
    stale.get_by_label("Kappa, at least").fill("0.3")
    submit(stale, "Next: review")
    page.reload()
    expect(page.get_by_text("Kappa at least 0.45")).to_be_visible()
    expect(stale.get_by_role("alert")).to_contain_text("changed in another tab")
    expect(stale.get_by_label("Kappa, at least")).to_have_value("0.3")
    submit(stale, "Next: review")
    expect(stale.get_by_text("Kappa at least 0.3")).to_be_visible()


def test_start_refuses_a_design_that_it_did_not_show(page):
    to_plan(page)
    submit(page, "Next: review")
    other = second_tab(page)
    step(other, "Plan")
    other.get_by_label("Kappa, at least").fill("0.1")
    submit(other, "Next: review")
    submit(page, "Register and start")
    expect(page.get_by_role("alert")).to_contain_text("nothing was started")
    expect(page.get_by_text("Kappa at least 0.1")).to_be_visible()


def test_start_shows_segments_clusters_caps_and_endpoints(page, endpoint):
    to_plan(page)
    page.get_by_text("Segments and items that belong together").click()
    page.get_by_role("checkbox", name="topic").check()
    expect(page.get_by_label("No segment clearly fails")).to_be_checked()
    page.get_by_role("checkbox", name="region").check()
    page.get_by_label("Items belong together if").select_option("notes")
    page.get_by_text("Caps and seed").click()
    page.get_by_label("Cap on calls").fill("5000")
    submit(page, "Next: review")
    for text in ("topic, region", "no segment clearly fails", "same notes", "5,000 calls", endpoint.url.split("/")[2]):
        expect(page.locator(".terms")).to_contain_text(text)


def test_a_column_of_verdicts_reaches_the_desk_only_if_the_lead_says_so(page):
    submit(page, "Change the columns or the file")
    page.get_by_label("Use of verdict").select_option("context")
    submit(page, "Next: the judge")
    expect(page.get_by_role("alert")).to_contain_text("“verdict” looks like")
    page.get_by_label("Show verdict all the same").check()
    submit(page, "Next: the judge")
    expect(page.get_by_label("Rubric")).to_be_visible()


def test_the_id_column_is_chosen_in_the_first_step(page):
    step(page, "Items")
    page.get_by_label("Id column").select_option("ticket")
    submit(page, "Next: the judge")
    step(page, "Items")
    expect(page.get_by_label("Id column")).to_have_value("ticket")


def test_a_refused_improvement_saves_no_version(page, web):
    round_id = page.url.split("/")[-4]
    fill_judge(page, model="mistyped-model")
    for button in ("Next: review", "Register and start"):
        submit(page, button)
    page.goto(f"{web.url}/projects/1/judges/")
    submit(page, "mistyped-model")
    history = page.url
    page.goto(f"{history}edit/?validation={round_id}")
    page.get_by_text("The answers: pass, fail").click()
    page.get_by_label("Answers", exact=True).fill("good, bad")
    submit(page, "Save")
    expect(page.get_by_role("alert")).to_be_visible()
    page.goto(history)
    expect(page.get_by_role("heading", name="Version")).to_have_count(1)
