"""The report as text."""

import io
from collections.abc import Sequence
from typing import TextIO

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from blindcheck.records import whole, words
from blindcheck.records.formats import current
from blindcheck.records.model import has_several
from blindcheck.records.words import Record, counted
from blindcheck.report import answers, overview, people, picture
from blindcheck.report.parts import Cell, level, score
from blindcheck.report.sections import findings
from blindcheck.stats.binary import FLAGS

STYLES = {"good": "green", "bad": "red", "warn": "yellow", "plain": ""}
MOST_COLUMNS = 100


def printable(text: str) -> str:
    """One line in which nothing can move the cursor, retitle the window or turn the text around."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def summary(record: Record, to: TextIO | None = None) -> str:
    """Coloured and wrapped for the stream `to`, if that is a terminal."""
    record = current(record)
    if has_several(record):
        parts = whole.parts(record)
        trust, figures = overview.trust(parts), _questions(parts)
        facts = [overview.KEY, f"In brackets: {level(record)} intervals. {overview.certainty(parts).detail}"]
    else:
        trust, figures, facts = answers.trust(record), _figures(record), _facts(record)
    named = f"judge {record['config_hash'][:12]}" if record["config_hash"] else "tied to no judge file"
    blocks: list[RenderableType] = [
        _text(record["title"], "bold"),
        Text(),
        Text("Can this judge be trusted? ") + _text(trust.headline, f"bold {STYLES[trust.tone]}"),
        _text(trust.detail),
        *(_text(sentence, "red") for sentence in words.failures(record)),
        Text(),
        figures,
        Text(),
        *map(_text, [*facts, words.OTHER_NAMES]),
        Text(),
        *(_text(f"{mark.name}: {mark.text}", "yellow") for mark in words.marks(record)),
        _text(f"Record {record['hash'][:12]}, {named}.", "dim"),
    ]
    return _printed(blocks, to)


def _figures(record: Record) -> Table:
    table = _table("", "Estimate", f"{level(record)} interval", "Criterion" if record["criteria"] else "Usual bar", "")
    for line in picture.lines(record):
        cells = line.title, line.value.text, line.value.detail, line.bound
        table.add_row(*map(Text, cells), Text(line.result, STYLES[line.tone]))
    return table


def _questions(parts: whole.Parts) -> Table:
    """A question takes two lines, so that intervals and remarks fit beside each other in a terminal."""
    table = _table("Question", *overview.COLUMNS.values(), "Result")
    for column in table.columns[1:-1]:
        column.no_wrap = True
    table.columns[0].overflow = "fold"
    for row in overview.rows(parts):
        cells = [Text(each.text) + Text(each.interval and f"\n({each.interval})", "dim") for each in row.measures]
        remarks = Text("\n") + _text(" ".join(row.remarks)) if row.remarks else Text()
        table.add_row(_text(row.name), *cells, Text.assemble((row.result, STYLES[row.tone]), remarks))
    return table


def provisional(figures: Record, to: TextIO | None = None) -> str:
    """What can be said without a record: `figures` is from `build.provisional`, or from `build.among_people`."""
    has_judge = "kappa" in figures
    table = _table("", "Estimate", f"{level(figures)} interval")
    for name, cell in _judge_rows(figures) if has_judge else _people_rows(figures):
        table.add_row(*map(_text, (name, cell.text, cell.detail)))
    heading = "Provisional figures. This is no record, and decides nothing."
    if not has_judge:
        heading = "Agreement between the people. With no verdicts, there is no record."
    facts = [f"{counted(figures['n'], 'item')}: {words.items_by_side(figures)}.", words.clusters(figures)]
    if not table.rows:
        facts.append("Each item has one label, so how well people agree with each other is unknown.")
    if has_judge and figures["n_unresolved"]:
        facts.append(_unanswered(figures))
    if short := figures["provisional"]:
        more = words.missing_labels(figures)
        facts.append(f"A record needs {short['min_per_class']:,} labelled items on each side: {more}.")
    blocks: list[RenderableType] = [_text(figures["title"], "bold"), Text(), _text(heading, "bold yellow"), Text()]
    if table.rows:
        blocks += [table, Text()]
    return _printed([*blocks, *(_text(fact) for fact in facts if fact)], to)


def _judge_rows(figures: Record) -> list[tuple[str, Cell]]:
    return [(line.title, line.value) for line in picture.lines(figures)]


def _people_rows(figures: Record) -> list[tuple[str, Cell]]:
    if not (together := figures["raters"]["people"]):
        return []
    rows = [(name, score(together[key])) for key, (name, _) in people.TOGETHER.items() if together[key]]
    if pairs := people.pairs(figures):
        rows += [(f"Kappa of {row.name.text} ({row.name.detail})", row.cells[1]) for row in pairs.rows]
    return rows


def _facts(record: Record) -> list[str]:
    facts = [f"{counted(record['n'], 'item')}: {words.items_by_side(record)}."]
    if record["sample"]["weighted"]:
        facts[0] += " Every figure is weighted."
    if (decided := words.decision(record))["result"] == "inconclusive":
        facts[0] += f" {words.what_would_settle(record, decided)}"
    facts += [*answers.scope(record), words.errors(record), *filter(None, [words.not_applicable(record)])]
    if record["n_dropped"]:
        facts.append(f"Left out for want of a label: {counted(record['n_dropped'], 'item')}.")
    if record["n_unresolved"]:
        facts.append(_unanswered(record))
    if record["swap_inconsistency"]:
        facts.append(words.flips(record))
    if words.segments_tested(record) and not words.failing(record):
        facts.append("No segment clearly fails.")
    facts += findings(record)
    if record["ceiling"]:
        facts.append(words.CEILING[record["ceiling"]["reading"]])
    return facts + [FLAGS[flag] for flag in record["agreement"]["flags"]]


def _unanswered(record: Record) -> str:
    return (
        f"It gave no answer on {counted(record['n_unresolved'], 'item')}. "
        f"The two rates and kappa count those as not {words.sides(record)[0]}."
    )


def _table(*columns: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for name in columns:
        table.add_column(name, justify="right" if name == "Estimate" else "left")
    return table


def _printed(blocks: Sequence[RenderableType], to: TextIO | None) -> str:
    console = Console(file=to or io.StringIO(), force_jupyter=False)
    console.width = min(console.width, MOST_COLUMNS) if console.is_terminal else MOST_COLUMNS
    with console.capture() as captured:
        console.print(*blocks, sep="\n")
    text = "\n".join(line.rstrip() for line in captured.get().splitlines())
    text = text if console.encoding.startswith("utf") else text.translate(str.maketrans("“”−–", '""--'))
    return text.encode(console.encoding, "replace").decode(console.encoding)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style.strip())
