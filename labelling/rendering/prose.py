"""Markdown, less every rule that would hide something from the person who judges the text.

Links, images, reference definitions, HTML, entities, backslashes and underscores all stay as they were typed.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from labelling.rendering import code
from labelling.rendering.budget import Budget

MAX_TOKENS = 30_000
TABLE_COLUMNS = 40

_MARKUP = re.compile(r"[*`|]|^[ \t]*(?:[-+>#~]|\d+[.)])|^(?: {4}|\t)", re.MULTILINE)
_QUOTE = re.compile(r">(?: >)*(?:$| *[^\s\d=>.$-]| +- )")
_NOT_WORDS = re.compile(r"[\W_]+")
_BEFORE_EMPHASIS = re.compile(r"""[\s(\["']|[^\0-\xff]|$""")
_AFTER_EMPHASIS = re.compile(r"""[\s)\]"'.,:;!?-]|[^\0-\xff]|$""")
_BULLETS = {"-": ' class="dash"', "+": ' class="plus"'}


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`> 5` and `>>> print(x)` are not quotations."""
    return bool(_QUOTE.match(_line(state, start))) and rules_block.blockquote(state, start, end, silent)


def _rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`___` is a blank to fill in."""
    return not _line(state, start).startswith("_") and rules_block.hr(state, start, end, silent)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Short rows are padded, so a little text could otherwise ask for millions of cells."""
    modest = len(state.tokens) < MAX_TOKENS and _line(state, start).count("|") <= TABLE_COLUMNS
    return modest and rules_block.table(state, start, min(end, start + 500), silent)


_PARSER = MarkdownIt("zero").enable(
    ["backticks", "blockquote", "code", "emphasis", "fence", "heading", "hr", "list", "table"]
)
_PARSER.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
_PARSER.block.ruler.at("hr", _rule, {"alt": ["paragraph", "blockquote", "list"]})
_PARSER.block.ruler.at("table", _table, {"alt": ["paragraph"]})
_PARSER.parse("*Compile* the rules now, as doing so on first use is not safe among threads.")


def markdown(text: str, budget: Budget) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not _MARKUP.search(text) or not budget.spend("markdown", len(text)):
        return plain(text)
    lines = text.split("\n")
    html = []
    for tokens in _blocks(_PARSER.parse(text)):
        start, end = tokens[0].map or (0, 0)
        source = "\n".join(lines[start:end])
        # Markdown drops a row's surplus cells and whatever is nested too deeply. Such a block is shown as typed.
        kept = "".join(token.content + token.info for token in tokens)
        whole = len(_NOT_WORDS.sub("", kept)) == len(_NOT_WORDS.sub("", source))
        html.append("".join(_tag(token, budget) for token in tokens) if whole else plain(source))
    return "".join(html) or plain(text)


def plain(text: str) -> str:
    paragraphs = re.split(r"\n\n+", text.strip("\n"), maxsplit=2_000)
    return "".join(f'<p dir="auto">{_escaped(paragraph)}</p>' for paragraph in paragraphs)


def _escaped(text: str) -> str:
    return escape(text, False).replace("\n", "<br>")


def _blocks(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    start = 0
    for index, token in enumerate(tokens):
        if token.level == 0 and token.nesting <= 0:
            yield tokens[start : index + 1]
            start = index + 1


def _tag(token: Token, budget: Budget) -> str:
    match token.type:
        case "inline":
            return _inline(token.children or [])
        case "fence" | "code_block":
            info = token.info.strip()
            caption = f'<p class="language">{escape(info)}</p>' if info else ""
            return caption + code.block(token.content.removesuffix("\n"), info.partition(" ")[0], budget)
        # An item's headings stay out of the page's own outline. A lone # is kept, as it may start a comment in code.
        case "heading_open":
            mark = '<span class="aside"># </span>' if token.tag == "h1" else ""
            return f'<p class="heading" dir="auto">{mark}'
        case "heading_close":
            return "</p>"
        case "bullet_list_open":
            return f'<ul dir="auto"{_BULLETS.get(token.markup, "")}>'
        case "list_item_open":
            wide = ' class="wide"' if len(token.info) > 2 else ""
            return f'<li value="{int(token.info)}"{wide}>' if token.info else "<li>"
        case "table_open":
            return '<div class="scroll" tabindex="0"><table dir="auto">'
        case "table_close":
            return "</table></div>"
        case "th_open" | "td_open":
            return (
                f'<{token.tag} class="number">' if token.attrs.get("style") == "text-align:right" else f"<{token.tag}>"
            )
        case "paragraph_open" | "ordered_list_open" | "blockquote_open" if not token.hidden:
            # An element takes its direction from text that has no `dir` of its own, so only the outermost has one.
            return f"<{token.tag}>" if token.level else f'<{token.tag} dir="auto">'
    if token.hidden:
        return ""
    return f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"


def _inline(tokens: Sequence[Token]) -> str:
    html: list[str] = []
    opened = []
    for index, token in enumerate(tokens):
        if token.type == "code_inline":
            html.append(f"<code>{escape(token.content, False)}</code>")
        elif not token.nesting:
            html.append(_escaped(token.content))
        else:
            html.append(token.markup)
            if token.nesting > 0:
                opened.append(index)
            elif _is_emphasis(tokens, start := opened.pop(), index):
                html[start], html[index] = f"<{token.tag}>", f"</{token.tag}>"
    return "".join(html)


def _is_emphasis(tokens: Sequence[Token], start: int, end: int) -> bool:
    """Whether the marks stand around words, unlike those in 2*3*4, /*note*/ and __init__."""
    before = tokens[start - 1].content[-1:] if start else ""
    after = tokens[end + 1].content[:1] if end + 1 < len(tokens) else ""
    return "*" in tokens[end].markup and bool(_BEFORE_EMPHASIS.match(before) and _AFTER_EMPHASIS.match(after))
