"""Finds the formulas in a text, and keeps them out of Markdown's way, which would take their signs for its marks."""

import re
from html import escape

from labelling.rendering.budget import Budget
from labelling.rendering.mathml import mathml

# While Markdown is parsed, one private-use character stands for each formula.
_FIRST_STAND_IN = 0xF0000
_STAND_IN = re.compile("[\U000f0000-\U000fffff]")

_CANDIDATES = re.compile(
    r"""
    (?P<code>```.*?(?:```|\Z) | `[^`\n]*` | \\[$\\])
    | \$\$(?P<dollars>(?:[^$\\]|\\.){1,2000}+)\$\$(?!\$)
    | \\\[(?P<brackets>(?:[^\\]|\\[^\[\]]){1,2000}+)\\\]
    | \\\((?P<parentheses>(?:[^\\]|\\[^()]){1,2000}+)\\\)
    | (?P<environment>\\begin\{(?P<name>[a-zA-Z]{1,12}\*?)\}(?:(?!\\begin\{(?P=name)).){1,2000}?\\end\{(?P=name)\})
    | \$(?<![A-Za-z0-9$]\$)(?P<dollar>(?:[^$\\\n]|\\[^\n]){1,500}+)\$(?![A-Za-z0-9${(_])
    """,
    re.VERBOSE | re.DOTALL,
)
_ENVIRONMENT = re.compile(r"align|equation|gather|cases|matrix")
_COMMAND = re.compile(r"\\[a-zA-Z]{2}")
_WORDS = re.compile(
    r"[A-Za-z]{3}|\w\s+[A-Za-z]{2}\b|\b[A-Za-z]{2}\s+\w|[^\W\0-\u03ff]|[\"@#]|\d[,.;]\s+\d+$|\\[\dwds|.]"
)
_UNFINISHED = re.compile(r"(?<![\^_])[-+*/=,.:;(\[~–—]$")


class Formulas:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.found: list[re.Match[str]] = []

    def set_aside(self, text: str) -> str:
        if "$" not in text and "\\" not in text:
            return text
        if _STAND_IN.search(text):  # The text's own would be taken for formulas.
            self.budget.missed.add("maths")
            return text
        parts = []
        copied = at = 0
        while match := _CANDIDATES.search(text, at):
            if match["code"]:
                at = match.end()
            elif not _is_maths(match):
                at = match.start() + 1  # The sign that closed a price may open a formula.
            else:
                parts += [text[copied : match.start()], chr(_FIRST_STAND_IN + len(self.found))]
                self.found.append(match)
                copied = at = match.end()
        return "".join(parts) + text[copied:]

    def as_typed(self, text: str) -> str:
        return _STAND_IN.sub(lambda stand_in: self._match(stand_in).group(), text) if self.found else text

    def typeset(self, html: str) -> str:
        return _STAND_IN.sub(lambda stand_in: self._html(self._match(stand_in)), html) if self.found else html

    def _match(self, stand_in: re.Match[str]) -> re.Match[str]:
        return self.found[ord(stand_in.group()) - _FIRST_STAND_IN]

    def _html(self, match: re.Match[str]) -> str:
        typed, kind = match.group(), match.lastgroup or ""
        is_display = kind not in ("dollar", "parentheses")
        # In a quotation, the > that starts each line would be typeset as "greater than".
        may_typeset = not re.search(r"\n *>", typed) and self.budget.spend("maths", len(typed))
        if may_typeset and (formula := mathml(match[kind], is_display=is_display)):
            style = "maths display" if is_display else "maths"
            focus = ' tabindex="0"' if len(typed) > 40 else ""  # A long one may need scrolling, by keyboard too.
            return f'<span class="{style}" dir="ltr"{focus} title="{escape(typed)}">{formula}</span>'
        self.budget.missed.add("maths")
        return escape(typed, False).replace("\n", "<br>")


def _is_maths(match: re.Match[str]) -> bool:
    """Prices, shell variables and regular expressions use the same signs as formulas do."""
    kind = match.lastgroup or ""
    typed = match[kind]
    latex = typed.strip()
    if kind == "environment":
        return bool(_ENVIRONMENT.search(match["name"]))
    if kind == "dollar" and typed[-1].isspace() and not typed[0].isspace():
        return False
    if _COMMAND.search(latex):
        return True
    has_relation = bool(re.search(r"\w.*[=^].*\w", latex[:200], re.DOTALL))
    if kind in ("dollars", "brackets"):
        return has_relation or (bool(re.search(r"\w\s*[-+*/<>_]\s*\w", latex)) and not _WORDS.search(latex))
    if kind == "dollar" and typed != latex and not has_relation:
        return False
    return bool(re.search(r"\w", latex)) and not _WORDS.search(latex) and not _UNFINISHED.search(latex)
