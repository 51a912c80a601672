"""The first screen of a record of several questions: the answer for the whole, and a row for each question."""

from dataclasses import dataclass

from blindcheck.records import whole, words
from blindcheck.records.status import Status
from blindcheck.records.whole import Parts
from blindcheck.records.words import Answer, Record, counted, percent
from blindcheck.report import answers, picture
from blindcheck.report.parts import rate, score

COLUMNS = {name: words.NAMES[name].capitalize() for name in ("specificity", "sensitivity", "kappa")}
KEY = (
    "Fails caught: of the items that people fail, the share that the judge does not pass. "
    "Passes passed: of those that people pass, the share that it passes too. "
    "Kappa: agreement beyond chance, from 0 to 1."
)


@dataclass(frozen=True)
class Measure:
    column: str
    text: str
    interval: str
    of: str  # The classes that it is a share of.
    style: str  # Where its track is drawn. Empty if it has no interval.
    has_bound: bool
    tone: str


@dataclass(frozen=True)
class QuestionRow:
    name: str
    anchor: str
    wording: str
    measures: list[Measure]
    result: str
    tone: str
    remarks: list[str]  # Why it has this result, and what else a reader must know of it.


def rows(questions: Parts) -> list[QuestionRow]:
    return [_row(name, part, f"question-{place}") for place, (name, part) in enumerate(questions.items(), 1)]


def trust(questions: Parts, status: Status | None = None) -> Answer:
    """Can this judge be trusted on all its questions?"""
    return answers.unless_lapsed(_trust_as_signed(questions), status)


def certainty(questions: Parts) -> Answer:
    """How sure are we?"""
    largest = max(questions.values(), key=lambda part: part["n"])
    alike = all(part["n"] == largest["n"] for part in questions.values())
    sentences = [f"Each question rests on {'' if alike else 'up to '}{counted(largest['n'], 'labelled item')}."]
    sentences += answers.scope(largest)
    results = {whole.outcome(part) for part in questions.values()}
    if "not_met" in results:
        return Answer("plain", "Sure enough to decide.", " ".join(sentences))
    sentences += filter(None, [whole.what_would_settle(questions)])
    guides = {words.decision(part)["result"] for part in whole.having(questions, "no_criteria").values()}
    unsure = {"provisional", "inconclusive"} & (results | guides) and "not_met" not in guides
    return Answer("plain", "Not sure enough to decide." if unsure else "Sure enough to decide.", " ".join(sentences))


def _trust_as_signed(questions: Parts) -> Answer:
    if not any(part["criteria"] for part in questions.values()):
        return _against_the_usual_bar(questions)
    total, met, unmet = len(questions), whole.having(questions, "met"), whole.having(questions, "not_met")
    tally = f"It meets its criteria on {len(met) or 'none'} of the {total} questions."
    still_open = whole.still_open(questions)
    # "None" would read as a failure on the questions that have no result yet.
    detail = " ".join([tally, *still_open] if met or not still_open else still_open)
    if unmet:
        return Answer("bad", f"No. It falls short on {whole.named(unmet)}.", detail)
    if len(met) < total:
        return Answer("warn", "Not on every question yet." if met else "There is no clear answer yet.", detail)
    if failing := [name for name, part in questions.items() if words.standing_out(part)]:
        detail = f"Over all items together, it meets its criteria on all {total} questions."
        return Answer("warn", f"Not everywhere. A segment fails on {whole.named(failing)}.", detail)
    if any(part["tuned"] for part in questions.values()):
        detail = f"{tally} But it was chosen with the help of these labels. Confirm it on fresh items."
        return Answer("warn", "Promising, but not confirmed.", detail)
    return Answer("good", f"Yes. It meets its criteria on all {total} questions.", _weakest(questions))


def _against_the_usual_bar(questions: Parts) -> Answer:
    measured = whole.having(questions, "no_criteria")
    results = {name: words.decision(part)["result"] for name, part in measured.items()}
    short = [name for name, result in results.items() if result == "not_met"]
    cleared = list(results.values()).count("met")
    sentences = [f"It clears the usual bar on {cleared or 'none'} of the {len(questions)} questions."]
    sentences += whole.still_open(whole.having(questions, "provisional"))
    detail = " ".join([*sentences, "No criteria were set, so this is only a guide."])
    if short:
        return Answer("bad", f"Probably not. It falls short of the usual bar on {whole.named(short)}.", detail)
    if cleared < len(questions):
        return Answer("warn", "There is no clear answer yet.", detail)
    if failing := [name for name, part in questions.items() if words.standing_out(part)]:
        return Answer("warn", f"Not everywhere. A segment fails on {whole.named(failing)}.", detail)
    if any(part["tuned"] for part in questions.values()):
        return Answer("warn", "Promising, but not confirmed.", detail)
    return Answer("good", "Probably. It clears the usual bar.", detail)


def _weakest(questions: Parts) -> str:
    catches, passes = (
        percent(min(part["right"][side]["estimate"] for part in questions.values()))
        for side in ("negatives", "positives")
    )
    return f"Taking the lowest figure of any question, it catches {catches} of fails, and passes {passes} of passes."


def _row(name: str, part: Record, anchor: str) -> QuestionRow:
    checks = picture.checks_by_name(part)
    of = dict(zip(("sensitivity", "specificity"), words.sides(part), strict=True))
    measures = []
    for key, column in COLUMNS.items():
        figure, check, is_rate = part[key], checks.get(key), key != "kappa"
        cell = rate(figure) if is_rate else score(figure)
        style = ""
        if figure["lower"] is not None:
            style = picture.track(figure, is_rate, check and check["bound"], "min").style
        tone = words.TONES[check["result"]] if check else "plain"
        interval = cell.detail if style else ""
        measures.append(Measure(column, cell.text, interval, of.get(key, ""), style, bool(check), tone))
    result, tone, remarks = _result(part)
    if part["n"] and part["n_unresolved"] / part["n"] > answers.NOTABLE_UNANSWERED:
        remarks.append(f"No answer on {part['n_unresolved']:,} of {part['n']:,} items.")
    if worst := words.standing_out(part):
        remarks.append(f"Does worst where {words.segment(worst[0]['column'], worst[0]['name'])}.")
    wording = part["question"]["wording"] if part["question"] else ""
    return QuestionRow(name, anchor, wording, measures, result, tone, remarks)


def _result(part: Record) -> tuple[str, str, list[str]]:
    if part.get("provisional"):
        return "provisional", "plain", [f"Needs {words.missing_labels(part)}."]
    decided = words.decision(part)
    result = decided["result"]
    remarks = [] if result == "met" else [f"On {words.with_result(decided, result)}."]
    if not part["criteria"]:
        return picture.AGAINST_USUAL_BAR[result], words.TONES[result], [*remarks, "Against the usual bar."]
    return words.RESULTS[result], words.TONES[result], remarks
