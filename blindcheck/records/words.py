"""What a record says, in plain words. The page, the terminal, the notebook and the gate all speak from here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from blindcheck.records.evidence import CONTEXT
from blindcheck.records.figures import decide, own_judge, swap_checked
from blindcheck.records.model import has_several
from blindcheck.records.status import Status
from blindcheck.stats.criteria import LOOK_LEVELS, OFFERED

Record = Mapping[str, Any]

PARTS = ("estimate", "lower", "upper")
MOST_SEGMENTS_NAMED = 3
MOST_CLASSES_NAMED = 5
NOTABLE_DRAWN = 0.03  # Of the labelled items.
UNEVEN_FILES = 0.05  # How far a file's share of the sample may lie from its share of the data.
# Each figure's one name, from the plan to the gate.
NAMES = {
    "kappa": "kappa",
    "sensitivity": "passes passed",
    "specificity": "fails caught",
    "swap": "flips",
    "ceiling": "kappa beside people's",
    "segments": "failing segments",
}
OTHER_NAMES = "Statisticians call passes passed sensitivity, and fails caught specificity."
RESULTS = {"met": "met", "not_met": "not met", "inconclusive": "undecided"}
TONES = {"met": "good", "not_met": "bad", "inconclusive": "warn"}
CEILING = {
    "better": "The judge agrees with an annotator more than the annotators agree with each other.",
    "as_good": "The judge is about as good as one more annotator.",
    "worse": "The judge agrees with an annotator less than the annotators agree with each other.",
    "unclear": "It is not yet clear whether the judge is as good as one more annotator.",
}


class Answer(NamedTuple):
    tone: str  # "good", "bad", "warn" or "plain"
    headline: str
    detail: str


class Mark(NamedTuple):
    name: str
    text: str


def listed(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def percent(share: float, decimals: int = 0) -> str:
    """Never rounds to 0% or 100% what is not."""
    text = f"{share:.{decimals}%}"
    hides = float(text[:-1]) in (0, 100) and share not in (0, 1)
    return percent(share, decimals + 1) if hides and decimals < 3 else text


def number(value: float, decimals: int = 2, sign: str = "") -> str:
    return f"{value:{sign}z.{decimals}f}".replace("-", "−")


def quoted(names: Sequence[str]) -> str:
    return listed([f"“{name}”" for name in names], "or")


def sides(record: Record) -> tuple[str, str]:
    """The classes that count towards the rate, and the others, by their names."""
    classes = record["classes"]

    def named(names: list[str]) -> str:
        unbroken = bool(names) and classes.index(names[-1]) - classes.index(names[0]) == len(names) - 1
        if record["ordinal"] and len(names) > 2 and unbroken:
            return f"“{names[0]}” to “{names[-1]}”"
        if len(names) > MOST_CLASSES_NAMED:
            return f"“{names[0]}” or one of {len(names) - 1} more classes"
        return quoted(names) or "anything else"

    counts = [name for name in classes if name in record["positive"]]
    return named(counts), named([name for name in classes if name not in counts])


def right_on(record: Record, figure: str, share: str) -> str:
    """What one of the two rates says of the judge, to follow "it". Answers other than pass and fail are named."""
    passing, others = sides(record)
    is_plain = (passing.casefold(), others.casefold()) == ("“pass”", "“fail”")
    if figure == "sensitivity":
        return f"passes {share} of passes" if is_plain else f"is right on {share} of what people call {passing}"
    return f"catches {share} of fails" if is_plain else f"is right on {share} of what people call {others}"


def items_by_side(record: Record) -> str:
    positive, negative = sides(record)
    return f"{record['n_pos']:,} with {positive} and {record['n_neg']:,} with {negative}"


def missing_labels(figures: Record) -> str:
    """What provisional figures lack for a result."""
    short = figures["provisional"]
    missing = zip((short["missing_pos"], short["missing_neg"]), sides(figures), strict=True)
    return listed([f"{n:,} more {side}" for n, side in missing if n])


def not_applicable(record: Record) -> str:
    """How people and judge used "not applicable". Empty if neither did."""
    if not (used := record.get("not_applicable")):
        return ""
    sentences = []
    if used["n"]:
        sentences.append(
            f"People said that the question does not apply to {counted(used['n'], 'item')}, which no figure counts. "
            f"The judge said so of {used['n_judge_agreed']:,} of them."
        )
    if used["n_judge_wrongly"]:
        wrongly = counted(used["n_judge_wrongly"], "item")
        sentences.append(f"The judge said “not applicable” of {wrongly} that people answered. Each counts as an error.")
    return " ".join(sentences)


def errors(record: Record) -> str:
    """The judge's two kinds of error, counted."""
    table, (positive, negative) = record["agreement"]["counts"], sides(record)
    return (
        f"The judge missed {counted(table['fn'], 'item')} that people call {positive}, and said {positive} of "
        f"{table['fp']:,} that they call {negative}."
    )


def column_name(column: str) -> str:
    """A column of segments or clusters. Items with the same context are grouped under a name that is no column's."""
    return "the context" if column == CONTEXT else column


def segment(column: str, name: str | None) -> str:
    """A segment, to follow "where"."""
    value = "one of its rarer values" if name is None else f"“{name}”" if name else "empty"
    return f"{column_name(column)} is {value}"


def failing(record: Record) -> Sequence[Mapping[str, Any]]:
    """Each rate of a segment that lies clearly below its bound, worst first."""
    return record["segments"]["failing"] if record["segments"] else []


def standing_out(record: Record) -> list[Mapping[str, Any]]:
    """Those of the failing rates that say more than the whole does. A judge that fails everywhere has none."""
    return [
        each
        for each in failing(record)
        if not _whole_fails_too(record, each) or each["measured"]["upper"] < record[each["figure"]]["estimate"]
    ]


def _whole_fails_too(record: Record, rate: Mapping[str, Any]) -> bool:
    return bool(record[rate["figure"]]["upper"] < rate["bound"])


def segments_tested(record: Record) -> bool:
    """A record in format 1 has its segments' figures, but never asked whether one fails."""
    return bool(record["segments"] and record["segments"]["n_looked_at"])


def failing_count(record: Record) -> str:
    segments = record["segments"]
    if not segments:
        return "not measured"
    total = sum(len(column["groups"]) for column in segments["columns"])
    return f"{len({(each['column'], each['name']) for each in failing(record)})} of {total}"


def failures(record: Record) -> list[str]:
    """A sentence for each of the worst segments that stand out. Of several questions, the worst of each."""
    if has_several(record):
        return [f"On “{name}”: {worst}" for name, part in record["questions"].items() for worst in failures(part)[:1]]
    sentences = []
    for each in standing_out(record)[:MOST_SEGMENTS_NAMED]:
        where = segment(each["column"], each["name"])
        does = right_on(record, each["figure"], f"only {percent(each['measured']['estimate'])}")
        if _whole_fails_too(record, each):
            sentences.append(f"It is worse still where {where}: it {does}.")
        else:
            sentences.append(f"Where {where}, it {does}, clearly under {each['bound'] * 100:g}%.")
    if more := len(standing_out(record)) - len(sentences):
        sentences.append(f"The report's segments show {counted(more, 'more such rate')}.")
    return sentences


def clusters(record: Record) -> str:
    """Which items were taken to belong together. Empty if none do, or if the record does not say."""
    found = record["clusters"]
    if not found or found["treated_as"] == "items":
        return ""
    shared = f"Items that share {column_name(found['by'])} belong together, in {counted(found['n'], 'cluster')}"
    if found["treated_as"] == "draws":
        return f"{shared}, and every interval allows for that."
    return f"{shared}. That is too few to generalise from, so the figures speak for those contexts only."


def bound(check: Mapping[str, Any]) -> str:
    if check["name"] == "segments":
        return "none"
    rate = check["name"] in ("sensitivity", "specificity", "swap")
    value = f"{check['bound'] * 100:g}%" if rate else f"{check['bound']:g}".replace("-", "−")
    return f"at least {value}" if check["side"] == "min" else f"at most {value}"


def decision(record: Record) -> Mapping[str, Any]:
    """The decision on the record's criteria. Without any, the one on the usual bar, which is a guide and no more."""
    usual = OFFERED if swap_checked(record) else replace(OFFERED, max_swap=None)
    return record["criteria"] or decide(record, usual)


def with_result(decided: Mapping[str, Any], result: str) -> str:
    names = [
        NAMES[check["name"]] + (" (not measured)" if check["reason"] and result == "not_met" else "")
        for check in decided["checks"]
        if check["result"] == result
    ]
    return listed(names)


def what_would_settle(record: Record, decided: Mapping[str, Any]) -> str:
    if not decided["items_needed"]:
        return "The judge is so near the line that more labels are unlikely to settle it."
    more = decided["items_needed"] - record["n"]
    step = 10 ** max(len(str(more)) - 2, 1)
    total = -(-decided["items_needed"] // step) * step
    if record["history"].get("check"):
        return f"An even chance of settling it would take about {total:,} labelled items in all."
    if is_last_check(record):
        return (
            f"No extension is left. Improve the judge, or start a new validation: one of about {total:,} items has an "
            "even chance of settling it."
        )
    return f"About {-(-more // step) * step:,} more labelled items would give an even chance of settling it."


def is_last_check(record: Record) -> bool:
    """Whether labelling has stopped by its checks, or has had all its extensions."""
    return bool(record["history"].get("check")) or record["history"]["look"] == len(LOOK_LEVELS)


def flips(record: Record) -> str:
    """What is known of position bias."""
    if not (swap := record["swap_inconsistency"]):
        return "Flips were not measured: no item has verdicts from two orders."
    items = f"{swap['x']:,} of {swap['n']:,} items"
    if own_judge(record)["swap_assumed"]:
        return f"Empty verdicts are counted as flips: {items}."
    return f"Asked again in another order, the judge changed its verdict on {items}."


def why_not(record: Record, status: Status) -> str:
    """Why a record does not hold, and the cure. Empty if it holds."""
    if not status.intact:
        return " ".join(["The record cannot be relied on.", *status.problems])
    if status.changed and not record["config_hash"]:
        return "The record names no judge, so it cannot hold for one. Validate again with --judge."
    if status.changed:
        return f"The record does not hold for this judge: its {listed(status.changed)} changed. Validate it again."
    if status.moved:
        return f"The record no longer holds. {status.moved} Validate the judge again."
    return status.unconfirmed and f"The record may no longer hold. {status.unconfirmed}"


def notes(record: Record, status: Status | None = None) -> list[str]:
    """Failing segments, marks and who was asked about the record, as lines of text."""
    lines = [f"Failing segment: {sentence}" for sentence in failures(record)]
    lines += [f"{mark.name}: {mark.text}" for mark in marks(record)]
    if status and status.known_at:
        lines.append(f"Status: as of {status.known_at:%Y-%m-%d %H:%M} UTC, from {status.source}.")
    return lines + (_last_confirmed(status) if status else [])


def _last_confirmed(status: Status) -> list[str]:
    is_confirmed = status.confirmed_on and status.holds
    return [f"A watch last confirmed it on {status.confirmed_on:%Y-%m-%d}."] if is_confirmed else []


def holding(record: Record, status: Status) -> Answer:
    """Does the record still hold?"""
    if not status.intact:
        detail = "It does not match its hash, its signature or its own rows, so none of its figures can be relied on."
        return Answer("bad", "No. This record has been altered.", detail)
    if status.changed:
        detail = f"Changed since: {listed(status.changed)}. The figures describe the judge as it was."
        return Answer("bad", "No. The judge has changed.", detail)
    if status.moved:
        return Answer("bad", "No, not any longer.", f"{status.moved} Validate it again.")
    if status.unconfirmed:
        return Answer("bad", "There is no way to tell.", status.unconfirmed)
    if status.changed is not None or status.known_at:
        sentences = ["It is intact, and nothing shows that its judge has changed.", *_last_confirmed(status)]
        return Answer("good", "Yes.", " ".join(sentences))
    if not record["config_hash"]:
        return Answer(
            "plain", "There is no way to tell.", "It was made without a judge file, so a change would go unseen."
        )
    return Answer(
        "plain", "As long as the judge is unchanged.", "To check, run “blindcheck verify” on the signed JSON."
    )


def marks(record: Record) -> list[Mark]:
    """What a reader must know before relying on the figures."""
    if has_several(record):
        return _marks_of_several(record)
    history, found = record["history"], []
    if history["simulated"]:
        found.append(Mark("Simulated", "This is an example. Its judge and labels are simulated, and prove nothing."))
    if record["tuned"]:
        found.append(
            Mark("Not confirmed", "The judge was chosen with the help of these labels, so it may look too good.")
        )
    if (attempt := history.get("attempt", 1)) > 1:
        text = "Earlier versions of this judge were tried on these labels, and each try is a chance to pass by luck."
        found.append(Mark(f"Attempt {attempt}", text))
    if history.get("author_labelled"):
        found.append(Mark("Author labelled", "Whoever saved this judge also labelled some of these items."))
    if history["labels_imported"]:
        text = "That the labels were given blind is the importer's claim"
        late = record["criteria"] and not record["criteria"]["registered"]
        found.append(
            Mark("Imported", f"{text}, and the criteria were not registered beforehand." if late else f"{text}.")
        )
    elif record["criteria"] and not record["criteria"]["registered"]:
        found.append(Mark("Not registered", "The criteria were not registered before the first label."))
    if not history["labels_imported"] and own_judge(record)["imported"]:
        found.append(
            Mark("Imported verdicts", "The judge ran elsewhere. How it was configured is the importer's claim.")
        )
    if own_judge(record)["swap_assumed"]:
        text = "The table does not say which items flipped. Each is taken as asked in both orders, and empty as a flip."
        cure = " That meets no criterion on flips: add the column “consistent”, or give the judge file."
        found.append(Mark("Flips assumed", text + cure * (not swap_checked(record))))
    if history["unsealed"]:
        people = listed(list(dict.fromkeys(each["who"] for each in history["unsealed"])))
        found.append(Mark("Revealed early", f"{people} saw the verdicts before labelling ended, and labelled no more."))
    if history["printed"]:
        found.append(Mark("Printed", "The server's command line had printed verdicts on some of these items."))
    if (drawn := record["sample"]["n_drawn"]) > NOTABLE_DRAWN * record["n"]:
        text = "A draw chose between their labels, and a wrong draw counts against the judge."
        found.append(Mark("Unsettled splits", f"People stayed split on {counted(drawn, 'item')}. {text}"))
    if record["clusters"] and record["clusters"]["treated_as"] == "segments":
        found.append(Mark("Few contexts", clusters(record)))
    if _files_are_uneven(record["sample"]):
        text = "The sample did not take from its files by their size, so the figures do not speak for them as a whole."
        found.append(Mark("Uneven files", text))
    return found


def _marks_of_several(record: Record) -> list[Mark]:
    """Each mark once, naming its questions unless it is on all."""
    questions: dict[Mark, list[str]] = {}
    for name, part in record["questions"].items():
        # A provisional question has no criteria to say whether they were registered.
        for mark in marks({**part, "criteria": part["criteria"] or record["criteria"]}):
            questions.setdefault(mark, []).append(f"“{name}”")
    return [
        mark if len(names) == len(record["questions"]) else Mark(mark.name, f"On {listed(names)}: {mark.text}")
        for mark, names in questions.items()
    ]


def _files_are_uneven(sample: Record) -> bool:
    files = [each for each in sample["files"] if each["n"] and each["size"]]
    labelled, size = sum(each["n"] for each in files), sum(each["size"] for each in files)
    gaps = (abs(each["n"] / labelled - each["size"] / size) for each in files)
    return not sample["weighted"] and any(gap > UNEVEN_FILES for gap in gaps)
