"""No character is lost unless it is formatting. These tests know that from how they built the text."""

import time
from collections import Counter
from random import Random

import pytest

from labelling.rendering import render
from tests.labelling.reading import Reader, seen

OPERATORS = [
    "SELECT COUNT(*), SUM(x) / COUNT(*) FROM t",
    "SELECT a.*, b.* FROM a, b",
    "体积是长*宽*高",
    "面积 = 长**2 + 宽**2",
    "объём равен а*б*в",
    "الحجم طول*عرض*ارتفاع",
    "부피는 가로*세로*높이",
    "(f *g) and (g* f)",
    "def f(*args, **kwargs): return g(*args, **kwargs)",
    "int *a, b* c; char **argv, char** envp",
    "swap(*p, q*) and (*p)*(*q)",
    "2 *3* 4 = 24",
    "x *y* z",
    "rm *backup* and find . -name '*test*'",
    "cp *.txt notes.* and src/**/*.py or **/test/**",
    "the pattern (a|b)*c(d)* or [a-z]*[0-9]*",
    "p < .05*, p < .01**, p < .001***",
    "A* beats B*, and f**k or s**t is masked",
    "card **** **** **** 1234",
    "5 * 3 * 2",
    "It costs $5 and $10",
    "from $5-$10, or 5$ to 10$, or $5 or 10$",
    "价格是$5和10$",
    "US$3/$4 each, $1,000 ($900 net)",
    "echo $HOME/$USER ${a}${b} $1 $2 $$",
    "rated $$ to $$$",
    r"sed 's/\(foo\)\(.*\)/\2/' and \[1\]",
    "I don`t and can`t",
]
LINES = ["* * * * *", "*/5 * * * * run", "* * * * 1 backup", "12\n* 3\n= 36", "/**\n* Adds.\n* Twice.\n*/", "007. Bond"]
LINES += ["## C #", "##", "| a |\n|---|\n| x | ✅ |", "| a |\n|---|\n| x | - |", "| a |\n|---|\n| x \\| y |"]


@pytest.mark.parametrize("text", OPERATORS + LINES)
def test_operators_are_never_taken_for_formatting(text):
    assert seen(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "1. **Step (one):** go\n   - *very* far\n   - `a|b`\n2. Stop\n\n   ```py\n   x = 1\n   ```\n",
        "> **Note**\n> on two lines\n>\n> - and a list\n>\n> > within\n\nAfter",
        "Options:\n* **1) First**\n* Plan B\n* 3\n\n---\n\n# Title\n\n***Both at once***",
        "a | b\n:-|-:\n1 | $|x|$\n2\n\n1) **중요**합니다\n2) ``a`b``",
        "```\nnever closed $x$",
    ],
)
def test_ordinary_markdown_stays_formatted(text):
    assert not any(mark in seen(text) for mark in ("**", "```", ">", "- ", "-|", "1."))


WORDS = [
    "plain words",
    "слова тут",
    "كلمات هنا",
    "מילים כאן",
    "两个 词",
    "दो शब्द",
    "✅ ok",
    "a_b <i> &amp;",
    "\U000f0000 x",
]
FORMULAS = {"$a*b*c$": "a*b*c", r"\(x_1 + y_2\)": "x1+y2", r"$\frac{p}{q}$": "pq", "$x = 5% y$": "x=5%y"}


def phrase(random):
    """Some source, and the characters in it that are not formatting."""
    words, operators = random.choice(WORDS), random.choice(OPERATORS)
    choices = [(words, words), (f"**{words}**", words), (f"*{words}*", words), (f"`{words}`", words)]
    return random.choice([*choices, (operators, operators), (operators, operators), random.choice([*FORMULAS.items()])])


def block(random):
    (one, first), (two, second), (three, third) = (phrase(random) for _ in range(3))
    shape = random.choice(
        [
            "{} and {} and {}",
            "## {}\n{}\n{}",
            "- {}\n  - {}\n- {}",
            "1. {}\n2. {}\n\n   {}",
            "> {}\n> {}\n{}",
            "| {} | h |\n|---|---|\n| {} | {} |",
            "| {} |\n|---|\n| {} | {} |",
            "```python\n{}\n{}\n```\n{}",
        ]
    )
    return shape.format(one, two, three), first + second + third


def test_what_is_not_formatting_is_shown_in_order():
    formatted = 0
    for seed in range(600):
        random = Random(seed)
        sources, meant = zip(*(block(random) for _ in range(3)), strict=True)
        reader = Reader(render("\n\n".join(sources)))
        shown = iter(reader.text)
        # A bar between a table's cells is formatting, wherever its writer meant it to be.
        assert all(each in shown for each in "".join(meant) if each not in " |"), sources
        formatted += bool(reader.tags.keys() - {"p", "br"})
    assert formatted > 500


PIECES = [
    *"ab7 \n\n*_`|>#-+<&[]():\t✅长ب",
    "**",
    "```",
    "1. ",
    "- ",
    "> ",
    "\n|-|\n",
    "    ",
    " *",
    "* ",
    "~~~",
    "## ",
]


def test_in_any_jumble_only_marks_go_and_only_where_an_element_stands_for_them():
    marks = {"*": "strong em li hr", "`": "code", "~": "pre", "|": "table", ":": "table", "-": "li hr table"}
    marks |= {">": "blockquote", "+": "li", ".": "ol", ")": "ol", "#": "p"}
    for seed in range(3_000):
        text = "".join(Random(seed).choices(PIECES, k=seed % 30)) + "z"
        reader = Reader(render(text))
        lost = Counter("".join(text.split())) - Counter(reader.text)
        assert all(reader.tags.keys() & marks.get(mark, "").split() for mark in lost), text
        if not reader.tags["hr"]:
            assert lost["*"] <= 4 * reader.tags["strong"] + 2 * reader.tags["em"] + reader.tags["li"], text


UNITS = [
    "*a ",
    "$a$ ",
    "$a ",
    "\\[",
    "\\(a",
    "\\begin{cases}",
    "$$\\frac{a}{",
    "> ",
    "`",
    "ب a\n\n",
    "data:image/",
    " \n",
]


@pytest.mark.parametrize("unit", UNITS)
def test_odd_text_takes_bounded_time(unit):
    started = time.process_time()
    for length in (59_000, 3_000_000):
        assert "end" in render(unit * (length // len(unit)) + "end")[-100:]
    assert time.process_time() - started < 5


def test_one_slanted_word_keeps_its_stars():
    assert "<i>not</i>" in render("It is *not* so")
    assert seen("It is *not* **so**") == "It is *not* so"


def test_a_private_use_character_is_not_taken_for_a_formula():
    assert seen("$x$ `\U000f0001`") == "$x$ \U000f0001"


@pytest.mark.parametrize("margin", ["  ", "    "])
def test_unfenced_code_keeps_its_indentation(margin):
    assert seen(f"def f():\n{margin}a = 2 * 3\n\n{margin}return a").endswith(f"3{margin}return a")
