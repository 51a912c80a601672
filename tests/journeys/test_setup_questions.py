"""Several questions, the plan, and a team's own prompt, set up in Chromium.

To keep a picture of each page, set BLINDCHECK_TEST_SCREENSHOTS to a folder.
"""

# ruff: noqa: F811

from playwright.sync_api import expect

from tests.accounts.site import web  # noqa: F401
from tests.endpoint import says_each
from tests.journeys.setting_up import check, endpoint, fill_judge, go_on, page, step, submit, to_plan  # noqa: F401
from tests.journeys.steps import click


def add_question(page, name, wording):
    click(page, "Add a question")
    block = page.locator(".asked").last
    block.get_by_label("Short name").fill(name)
    block.get_by_label("Rubric").fill(wording)
    return block


def test_several_questions_go_from_the_form_to_the_start(page, endpoint):
    fill_judge(page)
    tone = add_question(page, "tone", "How well does the tone suit?")
    page.get_by_label("Short name").first.fill("right")
    tone.get_by_text("The answers: pass, fail").click()
    tone.get_by_label("Answers", exact=True).fill("1, 2, 3")
    tone.get_by_label("Which count as a pass").fill("2, 3")
    tone.get_by_label("They are a scale").check()
    tone.get_by_label("Offer “not applicable”").check()
    tone.get_by_label("What each one means").fill("1: rude")
    page.reload()
    endpoint.respond = lambda request: says_each({"right": "pass", "tone": "2"})
    click(page, "Try it")
    expect(page.locator("#trial")).to_contain_text("tone: It answered 2.")
    check(page, "questions")
    go_on(page)
    page.get_by_text("Where “tone” differs").click()
    page.locator("[name=q1-prevalence]").fill("85")
    page.locator("[name=q1-min_specificity]").fill("70")
    expect(page.locator("#planner")).to_contain_text("“tone” is the hardest question")
    check(page, "plan of several")
    submit(page, "Next: review")
    expect(page.locator(".terms")).to_contain_text("Answers: 1, 2, 3, n/a (a scale). A pass is 2 or 3")
    expect(page.locator(".terms")).to_contain_text("fails caught at least 70%")
    check(page, "start")


def test_a_repeated_name_is_named_and_its_question_can_be_removed(page):
    step(page, "Items")
    check(page, "items")
    go_on(page)
    fill_judge(page)
    check(page, "one question")
    second = add_question(page, "tone", "Is it kind?")
    page.get_by_label("Short name").first.fill("Tone")
    go_on(page)
    expect(second.get_by_role("alert")).to_contain_text("Two questions are named “tone”")
    second.get_by_label("Remove this question").check()
    go_on(page)
    step(page, "Judge")
    expect(page.locator(".asked")).to_have_count(1)


def test_the_plan_follows_the_guesses_and_offers_a_kappa_that_fits_them(page):
    to_plan(page)
    check(page, "plan")
    expect(page.locator("#planner")).to_contain_text("10% would be false alarms")
    page.get_by_label("Items that pass").fill("90")
    expect(page.locator("#planner")).to_contain_text("Its kappa would be 0.59")
    expect(page.locator("#planner")).to_contain_text("50% would be false alarms")
    check(page, "plan with few fails")
    click(page, "Ask for 0.35, which matches your other bounds")
    expect(page.get_by_label("Kappa, at least")).to_have_value("0.35")
    expect(page.locator("#planner")).not_to_contain_text("Its kappa would be")


def test_a_template_is_tried_byte_for_byte_and_read_by_its_own_rule(page, endpoint):
    fill_judge(page, model="templated")
    page.get_by_text("Use a prompt of your own").click()
    page.get_by_label("Template").fill("\n  Rate {{response}}\nfrom 1 to 10. \n")
    page.get_by_label("System message").fill("Be fair.")
    page.get_by_label("Reply pattern").fill(r"\[\[(\d+)\]\]")
    page.get_by_label("Threshold").fill("6")
    go_on(page)
    step(page, "Judge")
    endpoint.respond = lambda request: "Rating: [[4]]"
    page.get_by_text("Type an item of your own").click()
    page.locator("[name='try:response']").fill("my answer")
    click(page, "Try it")
    expect(page.locator("#trial")).to_contain_text("It answered fail.")
    sent = [message["content"] for message in endpoint.requests[-1]["messages"]]
    assert sent == ["Be fair.", "\n  Rate my answer\nfrom 1 to 10. \n"]
    check(page, "template")
    submit(page, "Judges")
    submit(page, "templated")
    expect(page.locator(".terms")).to_contain_text("threshold 6")
    check(page, "judge with a template")
