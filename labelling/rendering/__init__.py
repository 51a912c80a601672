"""An item's text as HTML for the labelling desk. Put it inside an element of class `text`; see static/css/text.css.

Everything is escaped. The HTML holds no link, style or script and fetches nothing, and the same text always gives the
same bytes. docs/formatting.md gives the rules.
"""

import re
from collections.abc import Sequence

from django.utils.safestring import SafeString

from labelling.rendering import chats
from labelling.rendering.budget import Budget
from labelling.rendering.structured import any_text
from labelling.rendering.summaries import summary

__all__ = ["render", "render_alike", "render_context", "summary"]

# Characters that would show as nothing, or make the text after them read backwards.
_STAND_INS = {
    **{code: chr(0x2400 + code) for code in range(0x20) if chr(code) not in "\t\n\r"},
    **{code: f"⟨U+{code:04X}⟩" for code in (*range(0x7F, 0xA0), 0x202D, 0x202E)},
    **dict.fromkeys(range(0xD800, 0xE000), "\ufffd"),
}
_HIDDEN = re.compile(f"[{''.join(map(chr, _STAND_INS))}]")
_INSTRUCTIONS = re.compile(r"(system|developer)([ _-]?(prompt|message|instructions?))?", re.IGNORECASE)


def render(text: str) -> SafeString:
    """Markdown, a chat transcript, a list of answers or other JSON, whichever the text is."""
    return _visible(any_text(text, Budget()))


def render_context(column: str, text: str) -> SafeString:
    """A field that the candidates answer. A system prompt in a column of its own is folded, as it is in a chat."""
    html = any_text(text, Budget())
    return _visible(chats.instructions("", text, html) if _INSTRUCTIONS.fullmatch(column) else html)


def render_alike(texts: Sequence[str]) -> list[SafeString]:
    """An item's rival candidates. Formatting that one must go without, all go without, so it cannot sway a choice."""
    budgets = [Budget() for _ in texts]
    pages = [any_text(text, budget) for text, budget in zip(texts, budgets, strict=True)]
    missed = {kind for budget in budgets for kind in budget.missed}
    if missed and len(texts) > 1:
        pages = [any_text(text, Budget.without(missed)) for text in texts]
    return [_visible(html) for html in pages]


def _visible(html: str) -> SafeString:
    return SafeString(html.translate(_STAND_INS) if _HIDDEN.search(html) else html)
