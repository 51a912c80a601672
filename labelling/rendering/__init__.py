"""An item's text as HTML for the labelling desk. Put it inside an element of class `text`; see static/css/text.css.

Everything is escaped. The HTML holds no link, image, style or script, and the same text always gives the same bytes.
"""

import re

from django.utils.safestring import SafeString

from labelling.rendering.budget import Budget
from labelling.rendering.structured import any_text

# Characters that would show as nothing, or make the text after them read backwards.
_HIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]")


def render(text: str) -> SafeString:
    """Markdown, a chat transcript, a list of answers or other JSON, whichever the text is."""
    return SafeString(
        _HIDDEN.sub(lambda found: f'<span class="aside">U+{ord(found[0]):04X}</span>', any_text(text, Budget()))
    )
