"""The confusion matrix, and the figures that are read from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from blindcheck.records.words import Record, errors, percent, sides
from blindcheck.report.parts import Cell, Grid, Row, Stat, gap, rate, score
from blindcheck.stats.binary import FLAGS


@dataclass(frozen=True)
class Square:
    count: str
    share: str  # Of its row, weighted.
    depth: str  # How strongly it is shaded.
    kind: str  # "same", "differs", "unanswered" or "empty"
    url: str | None
    label: str


@dataclass(frozen=True)
class Matrix:
    lead: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Square]]]
    note: str
    stats: Sequence[Stat]
    flags: Sequence[str]
    classes: Grid
    context: Sequence[Stat]


def matrix(record: Record, cell_url: str | None, question: str | None = None) -> Matrix:
    """A cell links to `cell_url` with `gold`, `judge` and any `question`. `judge` is empty if it gave no class."""
    agreement, classes = record["agreement"], record["classes"]
    counts, shares = agreement["confusion"]["counts"], agreement["confusion"]["shares"]
    wrongly = record.get("not_applicable", {}).get("n_judge_wrongly")
    no_class = " or ".join(["no answer"] * bool(record["n_unresolved"]) + ["n/a"] * bool(wrongly))
    columns = [*classes, ""] if no_class else classes

    def square(row: int, column: int) -> Square:
        n, gold, said = counts[row][column], classes[row], columns[column]
        share = shares[row][column] / (sum(shares[row]) or 1)
        kind = "empty" if not n else "unanswered" if not said else "same" if row == column else "differs"
        query = {"gold": gold, "judge": said} | ({"question": question} if question else {})
        url = f"{cell_url}?{urlencode(query)}" if cell_url and n else None
        label = f"people said {gold}, the judge {f'said {said}' if said else f'gave {no_class}'}"
        return Square(f"{n:,}", percent(share) if n else "", f"{8 + 26 * share:.0f}%", kind, url, label)

    positive = sides(record)[0]
    lead = errors(record)
    if record["sample"]["weighted"]:
        lead += " Some kinds of item were sampled more often, so percentages are weighted and differ from the counts."
    weighted = "weighted " if record["sample"]["weighted"] else ""
    return Matrix(
        lead,
        [name or no_class for name in columns],
        [(name, [square(row, column) for column in range(len(columns))]) for row, name in enumerate(classes)],
        f"Items, and their {weighted}share of the row.{' Open a cell to read them.' if cell_url else ''}",
        [
            Stat("Agreement", rate(agreement["observed"]), f"Items on which both said {positive}, or neither did."),
            Stat(
                f"Its {positive} calls hold",
                rate(agreement["ppv"]),
                f"When the judge says {positive}, people agree (PPV).",
            ),
            Stat("Its other calls hold", rate(agreement["npv"]), "When it does not, people agree (NPV)."),
            Stat(
                "Prevalence",
                rate(agreement["prevalence"]),
                f"Items that people called {positive}. Kappa moves with it.",
            ),
        ],
        [FLAGS[flag] for flag in agreement["flags"]],
        Grid(
            "Class",
            ["Precision", "Recall", "F1"],
            [
                Row(Cell(each["name"]), [rate(each["precision"]), rate(each["recall"]), score(each["f1"])])
                for each in agreement["classes"]
            ],
            "Precision: how often the judge is right when it gives this class. Recall: how much of this class it "
            "finds. F1 balances the two.",
        ),
        _context(record),
    )


def _context(record: Record) -> list[Stat]:
    of, (positive, negative) = record["agreement"], sides(record)
    return [
        Stat("Kappa, by bootstrap", score(record["kappa"]["bootstrap"]), "The interval that other work usually gives."),
        Stat("Kappa's standard error", score(of["kappa_se"]), "How far kappa typically moves from sample to sample."),
        Stat("PABAK", score(of["pabak"]), "Kappa as it would be if both classes were equally common."),
        Stat("Gwet's AC1", score(of["ac1"]), "Agreement beyond chance that stays steady when one class is rare."),
        Stat("Prevalence index", gap(of["prevalence_index"]), "How lopsided the classes are. At 0 they are balanced."),
        Stat("Bias index", gap(of["bias_index"]), f"Above 0, the judge says {positive} more often than people do."),
        Stat(f"Agreement on {positive}", rate(of["positive_agreement"]), "When either says it, so does the other."),
        Stat(f"Agreement on {negative}", rate(of["negative_agreement"]), "When either says it, so does the other."),
    ]
