"""Rendered items in Chromium, under the desk's style sheets and the server's content policy."""

import json
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders

from blindcheck_server.middleware import CONTENT_POLICY
from labelling.rendering import render
from tests.browser import PHONE, Browser, serious_faults
from tests.labelling.reading import png

TOOLS = [
    {"type": "function", "function": {"name": f"tool_{number}", "description": "Looks it up.", "parameters": {}}}
    for number in range(30)
]


@pytest.fixture(scope="module")
def show(chromium):
    styles = "".join(Path(finders.find(f"css/{name}.css")).read_text() for name in ("base", "site", "text", "desk"))
    with Browser(chromium) as browser:
        page = browser.open("about:blank", **PHONE)

        def show(*fields):
            texts = [field if isinstance(field, str) else json.dumps(field) for field in fields]
            panes = "".join(f'<section class="pane"><div class="text">{render(text)}</div></section>' for text in texts)
            page.set_content(
                '<!doctype html><html lang="en"><title>Item</title><meta name="viewport" content="width=device-width">'
                f'<meta http-equiv="Content-Security-Policy" content="{CONTENT_POLICY.split("; frame-")[0]}">'
                f"<style>{styles}</style><main>{panes}</main>"
            )
            return page

        yield show


def test_a_fraction_is_stacked(show):
    page = show(r"It is $$\frac{a}{b}$$")
    assert page.locator("mi").count() == 2
    above, below = (each.bounding_box() for each in page.locator("mi").all())
    assert above["y"] + above["height"] <= below["y"]


def test_a_wide_formula_does_not_widen_the_page(show):
    page = show("$$y = " + " + ".join(["x^2"] * 60) + "$$")
    assert page.locator("math").count() == 1
    assert not serious_faults(page)


@pytest.mark.parametrize(
    ("text", "direction"),
    [("Python هي لغة برمجة سهلة", "rtl"), ("- API היא דרך לדבר\n- עוד שורה", "rtl"), ("مرحبا means hello here", "ltr")],
)
def test_a_paragraph_runs_the_way_that_most_of_it_does(show, text, direction):
    assert show(text).locator(".text > *").evaluate("block => getComputedStyle(block).direction") == direction


def test_the_answer_is_on_the_screen_below_a_system_prompt_and_tools(show):
    messages = [{"role": "system", "content": "Be kind.\n" * 200 + "Last rule."}, {"role": "user", "content": "Hi"}]
    page = show({"messages": messages, "tools": TOOLS}, TOOLS, "The answer")
    assert page.get_by_text("The answer").bounding_box()["y"] < 500
    page.locator(".system summary").click()
    assert page.get_by_text("Last rule.").is_visible()
    assert not serious_faults(page)


def test_a_chat_with_a_large_image_stays_a_chat(show):
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png(520)}"}}
    page = show([{"role": "user", "content": [image]}, {"role": "assistant", "content": "Noise"}])
    assert page.locator(".turn").count() == 2
    assert page.locator(".user img").evaluate("image => image.naturalWidth") == 520
    assert not serious_faults(page)


def test_a_passage_has_its_number_beside_it(show):
    page = show([{"text": f'Passage "{name}"\nin two lines'} for name in "abc"])
    assert page.get_by_text("[3]").count() == 1
    assert abs(page.get_by_text("[3]").bounding_box()["y"] - page.get_by_text('Passage "c"').bounding_box()["y"]) < 8


def test_an_overline_covers_all_of_its_letters(show):
    page = show(r"$\overline{ABCD}$")
    line = page.locator("[notation=top]")
    assert line.text_content() == "ABCD"
    assert line.evaluate("line => getComputedStyle(line).borderTopWidth") == "1px"
