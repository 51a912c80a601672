"""Which way a paragraph runs."""

import re

_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]+")
_LEFT_TO_RIGHT = re.compile(rf"[^\W\d_{_LETTERS}]\S*")
_CODE = re.compile(r"`[^`\n]*`")
SAMPLE_CHARACTERS = 20_000


def direction(text: str) -> str:
    """The `dir` of most of the words. A browser goes by the first letter, which is often that of a Latin name."""
    if text.isascii() or not _RIGHT_TO_LEFT.search(text, 0, SAMPLE_CHARACTERS):
        return "ltr"
    words = _CODE.sub("", text[:SAMPLE_CHARACTERS])
    return "rtl" if len(_RIGHT_TO_LEFT.findall(words)) >= len(_LEFT_TO_RIGHT.findall(words)) else "ltr"
