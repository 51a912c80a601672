"""One LaTeX formula as MathML that is safe in a page and shows every symbol of its source.

latex2mathml does the typesetting. It also passes HTML, links and styles through, expands macros without limit and
drops what it does not understand. So it gets only known commands, and its tree is checked and written out here.
"""

import re
import unicodedata
from collections import Counter
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml import commands
from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

MAX_DEPTH = 40

# Besides these, every command that stands for one symbol or names a function is allowed.
_COMMANDS = re.compile(
    r"[dt]?frac|[dt]?binom|sqrt|left|right|[bB]igg?[lr]?|begin|end|boxed|q?quad|displaystyle|limits|operatorname"
    r"|text(?:bf|it|rm)?|math(?:bb|bf|cal|it|rm)|boldsymbol|(?:over|under)(?:line|brace|set)|overrightarrow"
    r"|(?:wide)?(?:hat|tilde)|bar|vec|d?dot|lim|sup|inf|max|min|det|gcd|Pr|[bp]?mod"
)
_ENVIRONMENTS = re.compile(r"align\*|cases|[pbBvV]?matrix|array")
_TAGS = re.compile(
    r"m(?:ath|row|i|n|o|text|space|frac|sqrt|root|sub|sup|subsup|under|over|underover|style|t[rd]|table)"
)
_ARITY = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "munder": 2, "mover": 2, "msubsup": 3, "munderover": 3}
_LINES = {"mover": "top", "munder": "bottom"}
_ATTRIBUTES = {
    name: re.compile(values)
    for name, values in {
        "display": "block|inline",
        "mathvariant": "normal|bold|italic|bold-italic",
        "columnalign": "left|right|center",
        "form": "prefix|postfix",
        "linethickness": "0",
        "notation": "box",
        **dict.fromkeys(("stretchy", "fence", "accent", "displaystyle", "movablelimits"), "true|false"),
        **dict.fromkeys(("width", "minsize", "maxsize"), r"\d(?:\.\d+)?em"),
    }.items()
}
# What only lays a formula out, and so is not looked for in the result.
_LAYOUT = re.compile(
    r"\\begin\{array\}\{[lcr]+\}|\\(?:begin|end)\{[^}]*\}|\\(?:left|right)\s*\.|\\[a-zA-Z]+|\\[\\,;:! ]|[{}^_&~\s]"
    r"|\\(?=.)"
)
_SAME_SIGN = str.maketrans({"−": "-", "∗": "*", "′": "'", "∣": "|", "‖": "|", "∥": "|"})


class _Unfaithful(Exception):
    """The formula would not look as its writer meant."""


def mathml(latex: str, *, is_display: bool) -> str | None:
    """None if the formula is better shown as typed."""
    latex = _in_known_environments(latex)
    if not _is_understood(latex):
        return None
    try:
        tree = convert_to_element(latex, display="block" if is_display else "inline")
        html = _written(tree, 0)
    except Exception:  # The library's errors have no common base, and bad input also raises built-in ones.
        return None
    return html if _has_every_symbol(latex, unescape("".join(tree.itertext()))) else None


def _in_known_environments(latex: str) -> str:
    """The library numbers the lines of `align` by itself, and a browser breaks lines only in a table."""
    latex = re.sub(r"\\(?:begin|end)\{equation\*?\}", "", latex)
    latex = re.sub(r"(\\(?:begin|end))\{(?:align|aligned|split|gather\*?|gathered)\}", r"\1{align*}", latex)
    if "\\\\" in latex and "\\begin" not in latex:
        return rf"\begin{{align*}}{latex}\end{{align*}}"
    return latex


def _is_understood(latex: str) -> bool:
    for name in re.findall(r"\\([a-zA-Z]+|.)", latex):
        is_symbol = name != "not" and (convert_symbol(f"\\{name}") or f"\\{name}" in commands.FUNCTIONS)
        if name.isalpha() and not is_symbol and not _COMMANDS.fullmatch(name):
            return False
    unescaped = re.sub(r"\\.", "", latex)
    outside_text = re.sub(r"\\text\w*\{[^{}]*\}|\\[a-zA-Z]+", "#", latex)
    return (
        all(_ENVIRONMENTS.fullmatch(name) for name in re.findall(r"\\begin\s*\{([^}]*)", latex))
        and unescaped.count("{") == unescaped.count("}")
        and ("&" not in unescaped or "\\begin" in latex)
        and not re.search(r"[^\W\d_]{3}\s+[^\W\d_]{2}|\d\s+\d", outside_text)  # Typesetting would run these together.
    )


def _written(element: Element, depth: int) -> str:
    tag, attributes = element.tag, element.attrib
    if tag == "menclose" and attributes.get("notation") == "box":
        tag = "mrow"  # Chromium has no menclose, so the style sheet draws the box.
    if tag in _LINES and len(element) == 2 and unescape(element[1].text or "") == "―":
        # Nor does it stretch this bar over the whole of what is overlined.
        return f'<mrow notation="{_LINES[tag]}">{_written(element[0], depth + 1)}</mrow>'
    text = unescape(element.text or "")
    if not _TAGS.fullmatch(tag) or depth > MAX_DEPTH or len(element) != _ARITY.get(tag, len(element)):
        raise _Unfaithful
    if "\\" in text or "linebreak" in attributes or not _ATTRIBUTES["mathvariant"].fullmatch(_font(element)):
        raise _Unfaithful
    kept = "".join(
        f' {name}="{value}"'
        for name, value in attributes.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    )
    children = "".join(_written(child, depth + 1) for child in element)
    if tag == "mi" and len(text) > 1 and text.isalpha():  # A browser leaves no gap after the name in "sin x".
        children += "\u2009"
    return f"<{tag}{kept}>{escape(text, False)}{children}</{tag}>"


def _font(element: Element) -> str:
    return element.get("mathvariant", "normal")


def _has_every_symbol(latex: str, shown: str) -> bool:
    def symbols(text: str) -> Counter[str]:
        return Counter(unicodedata.normalize("NFKC", text).translate(_SAME_SIGN))

    without_root_brackets = re.sub(r"\\sqrt\[([^\[\]]*)\]", r" \1", latex)
    return not symbols(_LAYOUT.sub("", without_root_brackets)) - symbols(shown)
