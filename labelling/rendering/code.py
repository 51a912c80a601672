"""Blocks of code."""

from functools import cache
from html import escape
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Name, Number, String, _TokenType

from labelling.rendering.budget import Budget

# Lexers are regular expressions, and some take very long on odd text. So: common languages, and modest blocks.
LANGUAGES = frozenset(
    {"bash", "c", "c#", "c++", "cpp", "cs", "csharp", "css", "diff", "go", "html", "java", "javascript", "js", "json"}
    | {"kotlin", "php", "py", "python", "r", "ruby", "rust", "sh", "shell", "sql", "swift", "toml", "ts", "typescript"}
    | {"xml", "yaml"}
)
BLOCK_CHARACTERS = 6_000
LINE_CHARACTERS = 300

_CLASSES = (
    (Comment.Preproc, "k"),
    (Comment, "c"),
    (Keyword, "k"),
    (Name.Tag, "k"),
    (String, "s"),
    (Generic.Inserted, "s"),
    (Generic.Deleted, "d"),
    (Number, "n"),
    (Name.Function, "f"),
    (Name.Class, "f"),
)


def block(code: str, language: str, budget: Budget) -> str:
    language = language.lower()
    if language in LANGUAGES and _may_colour(code, language, budget):
        tokens = [(_class(kind), text) for _, kind, text in _lexer(language).get_tokens_unprocessed(code + "\n")]
        if "".join(text for _, text in tokens) == code + "\n":
            runs = [(name, "".join(text for _, text in run)) for name, run in groupby(tokens, lambda token: token[0])]
            runs[-1] = (runs[-1][0], runs[-1][1].removesuffix("\n"))
            html = "".join(
                f'<b class="{name}">{escape(text, False)}</b>' if name else escape(text, False) for name, text in runs
            )
            return f'<pre dir="ltr"><code>{html}</code></pre>'
    return f'<pre dir="ltr"><code>{escape(code, False)}</code></pre>'


def _may_colour(code: str, language: str, budget: Budget) -> bool:
    if len(code) <= BLOCK_CHARACTERS and (language == "json" or _has_ordinary_lines(code)):
        return budget.spend("code", len(code))
    budget.missed.add("code")
    return False


def _has_ordinary_lines(code: str) -> bool:
    lines = code.split("\n")
    blank = sum(len(line) + 1 for line in lines if not line.strip())
    return max(map(len, lines)) <= LINE_CHARACTERS and blank <= LINE_CHARACTERS


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, startinline=True)


@cache
def _class(kind: _TokenType) -> str:
    return next((name for family, name in _CLASSES if kind in family), "")
