"""Markdown, less every rule that would hide something from the person who judges the text.

Links, images, reference definitions, HTML, entities, backslashes and underscores all stay as they were typed.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape
from textwrap import indent

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from labelling.rendering import code, images
from labelling.rendering.budget import Budget
from labelling.rendering.direction import direction
from labelling.rendering.emphasis import emphasis_tags
from labelling.rendering.maths import Formulas
from labelling.rendering.proof import shows_all_of

MAX_TOKENS = 30_000
TABLE_COLUMNS = 40

_MARKUP = re.compile(r"[*`|$\\]|^[ \t]*(?:[-+>#~]|\d+[.)])|^(?: {4}|\t)", re.MULTILINE)
_QUOTE = re.compile(r">(?: >)*(?:$| *[^\s\d=>.$-]| +- )")
_RULE = re.compile(r"(?:-{3,}|\*{3,})\s*")
_ONLY_STARS = re.compile(r"\*(?:\s*$|\s+\*(?:[\s/]|$))")
_ENDS_IN_OPERAND = re.compile(r"(?:[\d)]|/\*+|(?<![\w'’])[A-Za-z])\s*$")
_MARGIN = re.compile(" +")
_BULLETS = {"-": ' class="dash"', "+": ' class="plus"'}


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`> 5` and `>>> print(x)` are not quotations."""
    return bool(_QUOTE.match(_line(state, start))) and rules_block.blockquote(state, start, end, silent)


def _rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`___` is a blank to fill in, and `* * * * *` is a schedule."""
    return bool(_RULE.fullmatch(_line(state, start))) and rules_block.hr(state, start, end, silent)


def _list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A star is no bullet in `* * * * 1`, or where it carries on the product or the comment of the line above."""
    line = _line(state, start)
    if line.startswith("*"):
        interrupts = silent and state.parentType == "paragraph" and state.listIndent < 0
        above = _line(state, start - 1) if interrupts else ""
        if _ONLY_STARS.match(line) or above.startswith("* ") or _ENDS_IN_OPERAND.search(above[-20:]):
            return False
    return rules_block.list_block(state, start, end, silent)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Short rows are padded, so a little text could otherwise ask for millions of cells."""
    modest = len(state.tokens) < MAX_TOKENS and _line(state, start).count("|") <= TABLE_COLUMNS
    return modest and rules_block.table(state, start, min(end, start + 500), silent)


_PARSER = MarkdownIt("zero").enable(
    ["backticks", "blockquote", "code", "emphasis", "fence", "heading", "hr", "list", "table"]
)
_PARSER.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
_PARSER.block.ruler.at("hr", _rule, {"alt": ["paragraph", "blockquote", "list"]})
_PARSER.block.ruler.at("list", _list, {"alt": ["paragraph", "blockquote"]})
_PARSER.block.ruler.at("table", _table, {"alt": ["paragraph"]})
_PARSER.parse("*Compile* the rules now, as doing so on first use is not safe among threads.")


def markdown(text: str, budget: Budget) -> str:
    text, pictures = images.taken_from(text)
    if not text:
        return pictures
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not _MARKUP.search(text) or not budget.spend("markdown", len(text)):
        return plain(text) + pictures
    formulas = Formulas(budget)
    text = formulas.set_aside(text)
    lines = text.split("\n")
    html = []
    done = 0
    blocks = list(_blocks(_PARSER.parse(text)))
    for tokens in blocks:
        # Every line belongs to some block, so a line that the parser passed over is checked too.
        end = len(lines) if tokens is blocks[-1] else (tokens[0].map or (0, 0))[1]
        html.append(_checked_block(tokens, "\n".join(lines[done:end]), formulas, budget))
        done = end
    return ("".join(html) or plain(formulas.as_typed(text))) + pictures


def _checked_block(tokens: Sequence[Token], source: str, formulas: Formulas, budget: Budget) -> str:
    """One paragraph, list, table or the like: formatted if that shows all of its source, and otherwise as typed."""
    side = direction(source)
    if tokens[0].type == "paragraph_open" and (margin := _MARGIN.match(source.lstrip("\n"))):
        text = Token("text", "", 0, content=margin.group())  # Markdown drops the first line's indentation.
        tokens[1].children = [text, *(tokens[1].children or [])]
    html = "".join(_tag(token, side, formulas, budget) for token in tokens)
    source = formulas.as_typed(source)
    if shows_all_of(source, html):
        return html
    budget.missed.add("markdown")
    return plain(source)


def plain(text: str) -> str:
    paragraphs = re.split(r"\n\n+", text.strip("\n"), maxsplit=2_000)
    return "".join(f'<p dir="{direction(paragraph)}">{_escaped(paragraph)}</p>' for paragraph in paragraphs)


def _escaped(text: str) -> str:
    return escape(text, False).replace("\n", "<br>")


def _blocks(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    start = 0
    for index, token in enumerate(tokens):
        if token.level == 0 and token.nesting <= 0:
            yield tokens[start : index + 1]
            start = index + 1


def _tag(token: Token, side: str, formulas: Formulas, budget: Budget) -> str:
    match token.type:
        case "inline":
            return _inline(token.children or [], formulas)
        case "fence" | "code_block":
            info, content = formulas.as_typed(token.info.strip()), formulas.as_typed(token.content)
            if token.type == "code_block":  # It may be the body of a function whose first line was not indented.
                content = indent(content, "    ")
            caption = f'<p class="language">{escape(info)}</p>' if info else ""
            return caption + code.block(content.removesuffix("\n"), info.partition(" ")[0], budget)
        # An item's headings stay out of the page's own outline. A lone # is kept, as it may start a comment in code.
        case "heading_open":
            mark = '<span class="aside"># </span>' if token.tag == "h1" else ""
            return f'<p class="heading" dir="{side}">{mark}'
        case "heading_close":
            return "</p>"
        case "bullet_list_open":
            return f'<ul dir="{side}"{_BULLETS.get(token.markup, "")}>'
        case "ordered_list_open":
            return f'<ol dir="{side}" class="bracket">' if token.markup == ")" else f'<ol dir="{side}">'
        case "list_item_open":
            wide = ' class="wide"' if len(token.info) > 2 else ""
            return f'<li value="{int(token.info)}"{wide}>' if token.info else "<li>"
        case "table_open":
            return f'<div class="scroll" tabindex="0"><table dir="{side}">'
        case "table_close":
            return "</table></div>"
        case "th_open" | "td_open":
            return (
                f'<{token.tag} class="number">' if token.attrs.get("style") == "text-align:right" else f"<{token.tag}>"
            )
        case "paragraph_open" | "blockquote_open" if not token.hidden:
            return f"<{token.tag}>" if token.level else f'<{token.tag} dir="{side}">'
    if token.hidden:
        return ""
    return f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"


def _inline(tokens: Sequence[Token], formulas: Formulas) -> str:
    html: list[str] = []
    opened = []
    for index, token in enumerate(tokens):
        if token.type == "code_inline":
            html.append(f"<code>{escape(formulas.as_typed(token.content), False)}</code>")
        elif not token.nesting:
            html.append(formulas.typeset(_escaped(token.content)))
        else:
            html.append("")
            if token.nesting > 0:
                opened.append(index)
            else:
                start = opened.pop()
                html[start], html[index] = emphasis_tags(tokens, start, index)
    return "".join(html)
