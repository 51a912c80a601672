"""An item's text as HTML for the labelling desk. Put it inside an element of class `text`; see static/css/text.css.

Everything is escaped. The HTML holds no link, image, style or script, and the same text always gives the same bytes.
"""

import re

from django.utils.safestring import SafeString

from labelling.rendering.budget import Budget
from labelling.rendering.structured import any_text

# Characters that would show as nothing, or make the text after them read backwards.
_STAND_INS = {
    **{code: chr(0x2400 + code) for code in range(0x20) if chr(code) not in "\t\n\r"},
    **{code: f"⟨U+{code:04X}⟩" for code in (*range(0x7F, 0xA0), 0x202D, 0x202E)},
    **dict.fromkeys(range(0xD800, 0xE000), "\ufffd"),
}
_HIDDEN = re.compile(f"[{''.join(map(chr, _STAND_INS))}]")


def render(text: str) -> SafeString:
    """Markdown, a chat transcript, a list of answers or other JSON, whichever the text is."""
    html = any_text(text, Budget())
    return SafeString(html.translate(_STAND_INS) if _HIDDEN.search(html) else html)
