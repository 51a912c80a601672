import pytest

from labelling.rendering import render
from tests.labelling.reading import Reader, seen


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("$(f *g)$ and $(g* f)$", "(f*g) and (g*f)"),
        (r"For $5, \(x^2\) or $\frac{a}{b}$", "For $5, x2 or ab"),
        ("So $$\na\n+ b\n- c\n$$", "So a+b−c"),
        ("\\[\ny = a\n- b\n\\]", "y=a−b"),
        (r"\begin{align} a &= 1 \\ b &< 2 \end{align}", "a=1b<2"),
        (r"**$\boxed{50\%}$**", "50%"),
        (r"$\sqrt[3]{x} \in \mathbb{R}$", "x3∈ℝ"),
        (r"$\text{<img src=x>}$", "<img\xa0src=x>"),
    ],
)
def test_formulas_are_typeset(text, shown):
    reader = Reader(render(text))
    assert reader.tags["math"]
    assert not reader.tags["li"]
    assert reader.text == shown


@pytest.mark.parametrize(
    "text",
    [
        "$x = 50% + y$",
        r"$\phantom{-}1$",
        r"$\color{white}{x}$",
        r"$\href{javascript:x}{y}$",
        r"$\style{position:fixed}{y}$",
        r"$\newcommand{\a}{\a\a}\a$",
        r"$\unknown{x}$",
        r"$\frac{1}$",
        r"$\sqrt{x$",
        "$$\nTotal cost = a\n- b\n* c\n$$",
        "$$x^" + "{" * 900 + "}" * 900 + "=1$$",
    ],
)
def test_a_formula_that_would_not_show_whole_stays_as_typed(text):
    assert seen(text) == text


@pytest.mark.parametrize("text", ["`$x^2$`", "```\n$x^2$\n```", "~~~\n$x^2$\n~~~", "    $x^2$"])
def test_code_is_not_typeset(text):
    assert seen(text).strip() == "$x^2$"
