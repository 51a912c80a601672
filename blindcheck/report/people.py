"""The report's sections on how the people agree with each other, and how the judge compares with them."""

from blindcheck.records import words
from blindcheck.records.words import Record, counted, percent
from blindcheck.report.parts import Cell, Grid, Row, Section, Stat, count, gap, rate, score

LEAST_SHARED_ITEMS = 20
MOST_PAIRS = 10
PAIR_KINDS = ["human-human", "judge-human", "judge-judge"]
TOGETHER = {
    "fleiss": ("Fleiss' kappa", "Agreement beyond chance among the people, over all classes."),
    "alpha": ("Krippendorff's alpha", "Much the same, and made for missing labels."),
    "alpha_ordinal": ("Ordinal alpha", "Alpha that goes by the order of the grades."),
    "alpha_interval": ("Interval alpha", "Alpha that takes the grades as equal steps."),
}
FURTHER_CEILINGS = {"all_classes": "Difference, all classes", "weighted": "Difference, weighted"}


def raters(record: Record) -> Section:
    title, ceiling = "Agreement between annotators", record["ceiling"]
    if not ceiling:
        lead = (
            "Each item has one label, so how well people agree with each other is unknown. A hard task caps any judge."
        )
        return Section("raters", title, lead)
    cut = f"{words.sides(record)[0]} against the rest" if ceiling["cut"] == "headline" else "all classes"
    stats = [
        Stat(
            "Annotator with annotator",
            score(ceiling["people"]),
            f"People's own kappa, or human ceiling: of each item's first two labels, whoever gave them, on {cut}.",
        ),
        Stat(
            "Judge with annotator",
            score(ceiling["judge"]),
            f"Its kappa with those labels, on {counted(ceiling['n'], 'item')}.",
        ),
        Stat("Difference", gap(ceiling["difference"]), "At 0, the judge is as good as one more annotator."),
    ]
    for key, name in FURTHER_CEILINGS.items():
        if row := ceiling[key]:
            kappas = f"The judge's kappa is {score(row['judge']).text}, and the people's {score(row['people']).text}."
            stats.append(Stat(name, gap(row["difference"]), f"{kappas} It decides nothing."))
    judges = "the judge" if len(record["judges"]) == 1 else "the judges"
    for key, (name, meaning) in TOGETHER.items():
        if figure := record["raters"]["people"][key]:
            joined = score(record["raters"]["with_judges"][key]).text
            stats.append(Stat(name, score(figure), f"{meaning} With {judges}, it is {joined}."))
    return Section("raters", title, words.CEILING[ceiling["reading"]], stats, pairs(record))


def pairs(record: Record) -> Grid | None:
    """The pairs that share the most items. The others, and those of other judges, stay in the JSON."""
    found = record["raters"]
    candidates = [pair for pair in found["pairs"] if pair["kind"] == "human-human" or _holds_own(record, pair)]
    telling = [pair for pair in candidates if pair["n"] >= LEAST_SHARED_ITEMS]
    shown = sorted(telling, key=lambda pair: -pair["n"])[:MOST_PAIRS]
    if not shown:
        return None
    rows = []
    for pair in sorted(shown, key=lambda pair: PAIR_KINDS.index(pair["kind"])):
        cells = [rate(pair["agreement"]), score(pair["kappa"])]
        if pair["scale"]:
            cells.append(score(pair["scale"]["kappa_quadratic"]))
        rows.append(Row(Cell(f"{pair['a']} and {pair['b']}", counted(pair["n"], "item")), cells))
    note = "Over all classes, with no answer as a class of its own. Tie-break labels are left out."
    if len(shown) < len(candidates):
        note += f" Of {len(candidates):,} pairs, these share the most items. The signed JSON has the rest."
    return Grid("Pair", ["Same answer", "Kappa", *["Quadratic kappa"] * record["ordinal"]], rows, note)


def in_place_of_a_person(record: Record) -> Section | None:
    """The alternative-annotator test (Calderon, Reichart and Dror, 2025)."""
    if not (test := record["alternative_annotator"]):
        return None
    people = test["people"]
    lead = (
        f"The judge {'passes' if test['passed'] else 'fails'} the alternative-annotator test: it could stand in "
        f"for {sum(person['beaten'] for person in people)} of the {len(people)} people, and needs half."
    )
    stats = [
        Stat(
            "Winning rate",
            Cell(percent(test["winning_rate"])),
            f"People whose lead over the judge is clearly under {100 * test['epsilon']:g} points.",
        ),
        Stat(
            "Advantage probability",
            Cell(percent(test["advantage_probability"], 1)),
            "How often the judge is at least as close to the other people as the one left out.",
        ),
    ]
    rows = []
    for person in sorted(people, key=lambda person: -person["n"])[:MOST_PAIRS]:
        shares = [Cell(percent(person[key], 1)) for key in ("judge_advantage", "person_advantage")]
        rows.append(Row(Cell(person["name"]), [count(person["n"]), *shares, Cell("yes" if person["beaten"] else "no")]))
    note = "Each person is left out in turn. A tie counts for both, and no answer counts against the judge."
    if len(rows) < len(people):
        note += f" These are the {len(rows)} busiest people."
    grid = Grid("Left out", ["Items", "Judge as close", "Person as close", "Could stand in"], rows, note)
    return Section("alternative", "Could it stand in for a person?", lead, stats, grid)


def _holds_own(record: Record, pair: Record) -> bool:
    return record["judge"] == pair["a"] or (pair["kind"] == "judge-judge" and record["judge"] == pair["b"])
