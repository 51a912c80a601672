"""The pages of the manual, and the examples in them."""

import re
import textwrap
from typing import NamedTuple

from tests.needs import ROOT

README = ROOT / "README.md"
DOCS = ROOT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]


class Example(NamedTuple):
    language: str
    text: str


def examples(page, *languages):
    """In the page's order. A block inside a list is indented."""
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [Example(language, textwrap.dedent(text)) for language, text in found if language in languages]


def blocks(page, language):
    return [each.text for each in examples(page, language)]
