"""Tells the stars of bold and italic text from those of products, pointers, powers and file patterns."""

import re
from collections.abc import Sequence

from markdown_it.token import Token

MAX_TOKENS = 60

_BEFORE = re.compile(r"""[\s(\["']|[^\w\0-\xff]|$""")
_AFTER = re.compile(r"""[\s)\]"'.,:;!?-]|[^\w\0-\xff]|$""")
# Thai, Japanese, Chinese and Korean set bold text against the next word, with no space.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
_CUT_SHORT = re.compile(r"^(?:[\s,;:/=)\]]|\.[^.])|[\s/=(\[]$")
_NUMBERING = re.compile(r"^(?:\w+ )?\w{1,3}\)")
_OPERATOR = re.compile(r"[=+*/^<>|\\$_;{}]")
_LETTER = re.compile(r"[^\W\d]")
_DECLARATIONS = re.compile(r"[a-z_]\w*[,;]")  # As in `char **argv, char** envp`.


def emphasis_tags(tokens: Sequence[Token], start: int, end: int) -> tuple[str, str]:
    """What to show for a pair of marks that Markdown takes for emphasis: tags, or the marks themselves."""
    mark = tokens[start].markup
    if "*" not in mark or end - start > MAX_TOKENS:
        return mark, mark
    before = tokens[start - 1].content[-1:] if start else ""
    after = tokens[end + 1].content[:1] if end + 1 < len(tokens) else ""
    inside = "".join("code" if each.type == "code_inline" else each.content for each in tokens[start + 1 : end])
    if _CUT_SHORT.search(inside):
        return mark, mark
    if mark == "**":
        return _bold_tags(before, inside, after)
    is_bold_too = any(each.markup == "**" for each in tokens[start + 1 : min(start + 3, end)])
    return _italic_tags(before, inside, after, is_bold_too=is_bold_too)


def _bold_tags(before: str, inside: str, after: str) -> tuple[str, str]:
    starts_apart = _BEFORE.match(before) or _UNSPACED.match(before)
    ends_apart = _AFTER.match(after) or _UNSPACED.match(after)
    if not (starts_apart and ends_apart and _balanced(_NUMBERING.sub("", inside))):
        return "**", "**"
    return _with_marks("b", "**") if _DECLARATIONS.match(inside) else ("<strong>", "</strong>")


def _italic_tags(before: str, inside: str, after: str, *, is_bold_too: bool) -> tuple[str, str]:
    apart = _BEFORE.match(before) and _AFTER.match(after)
    if not (apart and _balanced(inside) and _LETTER.search(inside)) or _OPERATOR.search(inside):
        return "*", "*"
    # Nothing tells "is *not* so" from "rm *old*".
    in_doubt = " " not in inside or _has_starred_names(inside) or _DECLARATIONS.match(inside)
    return _with_marks("i", "*") if in_doubt and not is_bold_too else ("<em>", "</em>")


def _with_marks(tag: str, mark: str) -> tuple[str, str]:
    """Emphasis that keeps its stars, faintly, in case they meant something else."""
    faint = f'<span class="aside">{mark}</span>'
    return f"{faint}<{tag}>", f"</{tag}>{faint}"


def _has_starred_names(text: str) -> bool:
    """As in `*a and b*`, where the stars may belong to the two letters."""
    first, *_, last = text.split(" ")
    return len(last.rstrip(".")) == 1 or (len(first.rstrip(",")) == 1 and first not in "AIa")


def _balanced(text: str) -> bool:
    depth = 0
    for bracket in re.findall(r"[()\[\]（）]", text):
        depth += 1 if bracket in "([（" else -1
        if depth < 0:
            return False
    return depth == 0
