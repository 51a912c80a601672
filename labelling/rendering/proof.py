"""The check that formatted text lost nothing.

It reads the finished HTML and the source side by side. Each character of the source, white space aside, must either
be the next one shown or be the very mark that the next tag stands for. Nothing may be left over on either side.
"""

import re
from html import unescape

_PIECES = re.compile(r'<span class="maths[^>]* title="([^"]*)">.*?</math></span>|<(/?\w+)([^>]*)>|([^<]+)', re.DOTALL)
_VALUE = re.compile(r'value="(\d+)"')

_FENCE = r"(?:`{3,}|~{3,})"
_MARKS = {
    name: re.compile(pattern)
    for name, pattern in {
        "strong": r"\*\*",
        "/strong": r"\*\*",
        "em": r"\*",
        "/em": r"\*",
        "code": r"(?<![A-Za-z])`+",  # The accent in don`t opens no code.
        "/code": r"`+",
        "language": _FENCE,
        "pre": f"{_FENCE}?",
        "/pre": f"{_FENCE}?",
        "heading": r"#{2,6}(?=[ \t]+\S)|(?=#[ \t]+\S)",
        "hr": r"-{3,}|\*{3,}",
        "li": r"[-+*]",
        "number": r"[.)]",
        "tr": r"\|?",
        "/th": r"\|?",
        "/td": r"\|?",
        "/thead": r"[-:| \t]+",
        "blockquote": r">",
    }.items()
}
_SPACE = re.compile(r"\s*")


class _Source:
    """A place in the source, which moves on only over what has been accounted for."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.quotes = 0  # How many quotations are open: each may put a > at the start of a line.

    def skip_space(self) -> None:
        while (space := _SPACE.match(self.text, self.at)) and space.group():
            self.at = space.end()
            if "\n" not in space.group():
                return
            for _ in range(self.quotes):
                self.at += self.text.startswith(" >", self.at)
                self.at += self.text.startswith(">", self.at)

    def take_mark(self, name: str) -> bool:
        if name not in _MARKS:
            return True
        self.skip_space()
        found = _MARKS[name].match(self.text, self.at)
        if found:
            self.at = found.end()
        return bool(found)

    def take_text(self, text: str) -> bool:
        for line in text.split("\n"):
            if shown := line.strip():
                self.skip_space()
                if not self.text.startswith(shown, self.at):
                    return False
                self.at += len(shown)
        return True


def shows_all_of(source: str, html: str) -> bool:
    place = _Source(source)
    in_code_block = False
    for formula, tag, attributes, text in _PIECES.findall(html):
        if not tag:
            # A formula carries its source, which maths.py has checked against what it typeset.
            matches = place.take_text(unescape(formula or text))
        elif tag == "li" and (number := _VALUE.search(attributes)):
            matches = place.take_text(number[1]) and place.take_mark("number")
        elif tag == "p":
            matches = all(place.take_mark(name) for name in ("heading", "language") if name in attributes)
        elif in_code_block and tag != "/pre":
            matches = True
        else:
            matches = place.take_mark(tag)
            in_code_block = tag == "pre"
            if tag == "/blockquote":
                place.skip_space()
            place.quotes += {"blockquote": 1, "/blockquote": -1}.get(tag, 0)
        if not matches:
            return False
    return not source[place.at :].strip()
