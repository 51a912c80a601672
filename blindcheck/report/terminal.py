"""The report as text."""

import io
from typing import TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from blindcheck.records import words
from blindcheck.records.words import Record
from blindcheck.report import picture
from blindcheck.report.parts import level
from blindcheck.report.sections import sections
from blindcheck.stats.binary import FLAGS

STYLES = {"good": "green", "bad": "red", "warn": "yellow", "plain": ""}
MOST_COLUMNS = 100


def printable(text: str) -> str:
    """One line in which nothing can move the cursor, retitle the window or turn the text around."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def summary(record: Record, to: TextIO | None = None) -> str:
    """Coloured and wrapped for the stream `to`, if that is a terminal."""
    console = Console(file=to or io.StringIO(), force_jupyter=False)
    console.width = min(console.width, MOST_COLUMNS) if console.is_terminal else MOST_COLUMNS
    trust, table = words.trust(record), record["agreement"]["counts"]
    positive, negative = words.sides(record)

    figures = Table(box=None, pad_edge=False, header_style="dim")
    for name in ("", "Estimate", f"{level(record)} interval", "Criterion" if record["criteria"] else "Usual bar", ""):
        figures.add_column(name, justify="right" if name == "Estimate" else "left")
    for line in picture.lines(record):
        cells = line.term.capitalize(), line.value.text, line.value.detail, line.bound
        figures.add_row(*map(Text, cells), Text(line.result, STYLES[line.tone]))

    facts = [
        f"{words.counted(record['n'], 'item')}: {record['n_pos']:,} positive ({positive}) and {record['n_neg']:,} "
        f"negative ({negative})." + " Every figure is weighted." * record["sample"]["weighted"],
        f"The judge missed {words.counted(table['fn'], 'positive')} and wrongly called "
        f"{words.counted(table['fp'], 'negative')} positive.",
    ]
    if (decided := words.decision(record))["result"] == "inconclusive":
        facts[0] += f" {words.what_would_settle(record, decided)}"
    if record["n_dropped"]:
        facts.append(f"Left out for want of a label: {words.counted(record['n_dropped'], 'item')}.")
    if record["n_unresolved"]:
        facts.append(f"It gave no answer on {words.counted(record['n_unresolved'], 'item')}, counted as not positive.")
    if record["swap_inconsistency"]:
        facts.append(words.flips(record))
    facts += [section.lead for section in sections(record) if section.id in ("scale", "length", "confidence", "judges")]
    facts += [words.CEILING[record["ceiling"]["reading"]]] if record["ceiling"] else []
    facts += [FLAGS[flag] for flag in record["agreement"]["flags"]]

    with console.capture() as captured:
        console.print(_text(record["title"], "bold"), end="\n\n")
        console.print(Text("Can this judge be trusted? ") + _text(trust.headline, f"bold {STYLES[trust.tone]}"))
        console.print(_text(trust.detail), end="\n\n")
        console.print(figures, "")
        for fact in facts:
            console.print(_text(fact))
        console.print()
        for mark in words.marks(record):
            console.print(_text(f"{mark.name}: {mark.text}", "yellow"))
        named = f"judge {record['config_hash'][:12]}" if record["config_hash"] else "tied to no judge file"
        console.print(_text(f"Record {record['hash'][:12]}, {named}.", "dim"))
    text = "\n".join(line.rstrip() for line in captured.get().splitlines())
    text = text if console.encoding.startswith("utf") else text.translate(str.maketrans("“”−–", '""--'))
    return text.encode(console.encoding, "replace").decode(console.encoding)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style.strip())
