"""The report's sections between the confusion matrix and the sample. One with nothing to say is left out."""

from blindcheck.records import words
from blindcheck.records.figures import own_judge
from blindcheck.records.words import Record, counted, percent
from blindcheck.report import people
from blindcheck.report.parts import Cell, Grid, Row, Section, Stat, gap, points, rate, score

PLACES = {"better": "ahead", "worse": "behind", "as_good": "no clear gap", "unclear": "no clear gap"}
NOTABLE_GAP = 0.05
MAIN_COLUMNS = ["Kappa", "Passes passed", "Fails caught"]


def sections(record: Record) -> list[Section]:
    makers = [_scale, _unanswered, _position, _confidence, _length, people.raters, people.in_place_of_a_person, _judges]
    return [section for make in makers if (section := make(record))]


def findings(record: Record) -> list[str]:
    """What the sections found that the first screen does not already say."""
    makers = [_scale, _confidence, _length, people.in_place_of_a_person, _judges]
    return [section.lead for make in makers if (section := make(record))]


def _main(figures: Record) -> list[Cell]:
    return [score(figures["kappa"]), rate(figures["sensitivity"]), rate(figures["specificity"])]


def _scale(record: Record) -> Section | None:
    if not (scale := record["scale"]) or not scale["n"]:
        return None
    lead = (
        f"On the {counted(scale['n'], 'item')} that it answered, the judge's grade is on average "
        f"{words.number(scale['mae']['estimate'])} steps from the people's."
    )
    stats = [
        Stat("Mean absolute error", score(scale["mae"]), "The usual distance between the two grades, in steps."),
        Stat("Linear weighted kappa", score(scale["kappa_linear"]), "Kappa that gives a near miss partial credit."),
        Stat("Quadratic weighted kappa", score(scale["kappa_quadratic"]), "The same, but harder on far misses."),
    ]
    return Section("scale", "How close the grades are", lead, stats)


def _unanswered(record: Record) -> Section | None:
    if not record["n_unresolved"]:
        return None
    of = record["unresolved"]
    answered = of["answered_only"]
    causes = {"its verdicts disagreed": record["n_unresolved"] - of["n_failed"], "its calls failed": of["n_failed"]}
    why = [cause if n == record["n_unresolved"] else f"{cause} on {n:,}" for cause, n in causes.items() if n]
    because = "" if own_judge(record)["swap_assumed"] else f", because {words.listed(why)}"
    positive, negative = words.sides(record)
    lead = (
        f"The judge gave no answer on {counted(record['n_unresolved'], 'item')} ({of['n_pos']:,} with {positive} "
        f"and {of['n_neg']:,} with {negative}){because}. Such items count as not {positive}, here as in use, "
        "which flatters its share of fails caught."
    )
    stats = [
        Stat("Fails caught, strictly", rate(of["specificity_if_wrong"]), "With every missing answer counted wrong."),
        *(
            Stat(
                f"{name}, answered items",
                cell,
                f"On the {answered['n']:,} items that it answered, which tend to be the easier.",
            )
            for name, cell in zip(MAIN_COLUMNS, _main(answered), strict=True)
        ),
    ]
    return Section("unanswered", "Items with no answer", lead, stats)


def _position(record: Record) -> Section:
    swap, position, stats = record["swap_inconsistency"], record["position"], []
    lead = words.flips(record)
    if swap:
        weighted = ", weighted" if record["sample"]["weighted"] else ""
        stats.append(Stat("Flips", rate(swap), f"Items whose verdict depends on the order{weighted} (position bias)."))
    if first := position["favours_first"]:
        side = "first" if first["lower"] > 0.5 else "last" if first["upper"] < 0.5 else None
        lead += f" The flips favour what is shown {side}." if side else " The flips favour no position clearly."
        meaning = f"{position['n_first']:,} went to the first and {position['n_last']:,} to the last. 50% is even."
        stats.append(Stat("Flips towards the first", rate(first), meaning))
    if differ := position["draws_differ"]:
        stats.append(Stat("Draws that differ", rate(differ), "Two tries in the same order disagree: noise, not bias."))
    return Section("position", "Flips", lead, stats)


def _length(record: Record) -> Section | None:
    if not (bias := record["length_bias"]) or bias["difference"]["lower"] is None:
        return None
    difference, side = bias["difference"], words.sides(record)[0]
    more = difference["lower"] > 0
    if bias["kind"] == "choice":
        show, how, did = rate, "often", f"picked the longest candidate, on {counted(bias['n'], 'item')}"
        lead = f"The judge favours longer text {'more' if more else 'less'} than people do."
    else:  # Positive may be the bad grade, so this names it and does not speak of favour.
        show, how, did = points, "much more often", f"called a long text {side} than a short one"
        lead = f"Compared with people, the judge is {'more' if more else 'less'} ready to call a long text {side}."
    if difference["lower"] <= 0 <= difference["upper"]:
        lead = "There is no clear sign that length sways the judge differently from people."
    stats = [
        Stat("The judge", show(bias["judge"]), f"How {how} it {did}."),
        Stat("The people", show(bias["people"]), f"How {how} they {did}."),
        Stat("Difference", points(difference), "The judge's figure minus the people's. At 0, length sways both alike."),
    ]
    return Section("length", "Length bias", lead, stats)


def _confidence(record: Record) -> Section | None:
    if not (calibration := record["calibration"]):
        return None
    claimed, right = calibration["mean_confidence"]["estimate"], calibration["accuracy"]
    lead = f"On average the judge is {percent(claimed)} confident, and right {percent(right['estimate'])} of the time."
    if not right["lower"] <= claimed <= right["upper"] and abs(claimed - right["estimate"]) >= NOTABLE_GAP:
        lead += f" It is {'over' if claimed > right['upper'] else 'under'}confident."
    stats = [
        Stat("Calibration error (ECE)", score(calibration["ece"]), "The usual gap between confidence and being right."),
        Stat(
            "Brier score", score(calibration["brier"]), "0 is sure and right every time. Always saying 50% scores 0.25."
        ),
    ]
    rows = [
        Row(Cell(percent(each["confidence"])), [rate(each["kept"]), rate(each["error"])])
        for each in calibration["thresholds"]
    ]
    note = "If you accept only answers this confident, and send the rest to people."
    return Section(
        "confidence",
        "Confidence",
        lead,
        stats,
        Grid("Confidence from", ["Answers kept", "Wrong among them"], rows, note),
    )


def _judges(record: Record) -> Section | None:
    if len(record["judges"]) < 2:
        return None
    both = sorted(
        zip(record["judges"], record["comparison"], strict=True), key=lambda each: -each[1]["kappa"]["estimate"]
    )
    flips, priced = any(each["swap_inconsistency"] for _, each in both), any(judge["cost"] for judge, _ in both)
    rows = []
    for judge, figures in both:
        against = figures["against"]
        tags = [PLACES[against["reading"]] if against else "this record", *["not confirmed"] * judge["tuned"]]
        kappa, *rates = _main(figures)
        cells = [kappa, gap(against["difference"]) if against else Cell("–"), *rates]
        cells += [rate(figures["swap_inconsistency"])] * flips + [cost(judge["cost"])] * priced
        rows.append(Row(Cell(judge["name"], ", ".join(tags)), cells, own=not against))
    readings = [each["against"]["reading"] for each in record["comparison"] if each["against"]]
    ahead, behind = readings.count("worse"), readings.count("better")
    standing = [f"{side} {n}" for side, n in (("ahead of", ahead), ("behind", behind)) if n]
    others = "the other judge" if len(readings) == 1 else f"the {len(readings)} other judges"
    lead = f"On the same items, {record['judge']} cannot be told apart from {others}."
    if standing:
        place = words.listed(standing) + " of" if 0 < ahead < len(readings) or 0 < behind < len(readings) else None
        lead = (
            f"On the same items, {record['judge']} is clearly {place or ('ahead of' if ahead else 'behind')} {others}."
        )
    columns = ["Kappa", "Gap", *MAIN_COLUMNS[1:], *["Flips"] * flips, *["Cost"] * priced]
    note = "The gap is each judge's kappa minus that of this record's judge."
    return Section("judges", "The judges side by side", lead, grid=Grid("Judge", columns, rows, note))


def cost(spent: Record | None) -> Cell:
    if spent is None:
        return Cell("–")
    usd = spent["usd"]
    price = "price unknown" if usd is None else f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}"
    return Cell(price, counted(spent["calls"], "call"))
