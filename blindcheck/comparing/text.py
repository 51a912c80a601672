"""A comparison's words, laid out for a terminal and as Markdown."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

from blindcheck.comparing import words
from blindcheck.records import markdown
from blindcheck.report.terminal import printable

if TYPE_CHECKING:
    from blindcheck.comparing.result import Comparison

Table = Callable[[Sequence[str], Sequence[words.Row]], str]


def for_terminal(comparison: "Comparison") -> str:
    def lines(sentences: Sequence[str]) -> str:
        return "\n".join(map(printable, sentences))

    return "\n\n".join(_blocks(comparison, lambda name: printable(f"Question “{name}”"), printable, _columns, lines))


def as_markdown(comparison: "Comparison") -> str:
    blocks = _blocks(
        comparison, lambda name: f"#### {markdown.text(name)}", markdown.text, markdown.table, markdown.bullets
    )
    return "\n\n".join([f"### Blindcheck comparison: {comparison.answer}", *blocks]) + "\n"


def _blocks(
    comparison: "Comparison",
    heading: Callable[[str], str],
    sentence: Callable[[str], str],
    table: Table,
    sentences: Callable[[Sequence[str]], str],
) -> Iterator[str]:
    if comparison.several:
        yield sentence(words.headline(comparison))
        if shared := words.notes(comparison):
            yield sentences(shared)
    for name in comparison.questions:
        if comparison.several:
            yield heading(name)
        yield sentence(words.headline(comparison, name))
        yield table(words.COLUMNS, words.rows(comparison, name))
        yield sentences(words.notes(comparison, name))
        if segments := words.segment_rows(comparison, name):
            yield table(words.SEGMENT_COLUMNS, segments)


def _columns(header: Sequence[str], rows: Sequence[words.Row]) -> str:
    lines = [list(map(printable, row)) for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(set_cell_size, line, widths)).rstrip() for line in lines)
