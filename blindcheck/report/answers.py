"""The first screen's answers: can this judge be trusted, and how sure are we?"""

from blindcheck.records import words
from blindcheck.records.figures import swap_checked
from blindcheck.records.status import Status
from blindcheck.records.words import Answer, Record, counted, listed, percent

LOW_PPV = 0.7
NOTABLE_UNANSWERED = 0.03
MOST_FILES_NAMED = 4
FAULTS = {
    "kappa": "agrees with people too little",
    "sensitivity": "misses too much of what people call {positive}",
    "specificity": "says {positive} too often where people do not",
    "swap": "flips too often when the order is swapped",
    "ceiling": "falls too far below the annotators",
    "segments": "clearly fails on a segment",
}


def trust(record: Record, status: Status | None = None) -> Answer:
    """Can this judge be trusted for this task?"""
    return unless_lapsed(_trust_as_signed(record), status)


def unless_lapsed(then: Answer, status: Status | None) -> Answer:
    if status and not status.holds:
        detail = f"Validate the judge again. When the record was signed, the answer was: “{then.headline}”"
        return Answer("bad", "Unknown. This record no longer holds.", detail)
    return then


def certainty(record: Record) -> Answer:
    """How sure are we?"""
    decided, rates = words.decision(record), (record["sensitivity"], record["specificity"])
    reach = max(max(rate["estimate"] - rate["lower"], rate["upper"] - rate["estimate"]) for rate in rates)
    sentences = [
        f"From {counted(record['n'], 'labelled item')} ({words.items_by_side(record)}), both rates are known to "
        f"within {counted(max(round(100 * reach), 1), 'percentage point')}.",
        *scope(record),
        *filter(None, [words.not_applicable(record)]),
    ]
    if decided["result"] == "inconclusive":
        sentences.append(words.what_would_settle(record, decided))
        return Answer("plain", "Not sure enough to decide.", " ".join(sentences))
    return Answer("plain", "Sure enough to decide.", " ".join(sentences))


def scope(record: Record) -> list[str]:
    """Sentences on what the figures speak for. Too few clusters are left to the marks, where they stand out."""
    sentences = []
    if record["clusters"] and record["clusters"]["treated_as"] == "draws":
        sentences.append(words.clusters(record))
    files = record["sample"]["files"]
    if sampled := [f"{each['name']} ({counted(each['size'], 'item')})" for each in files if each["n"]]:
        sentences.append(f"The record speaks for {_some_files(sampled)}.")
    if unsampled := [each["name"] for each in files if not each["n"]]:
        sentences.append(f"It says nothing of {_some_files(unsampled)}, in which no item was labelled.")
    return sentences


def _some_files(names: list[str]) -> str:
    more = len(names) - MOST_FILES_NAMED
    return listed(names if more <= 0 else [*names[:MOST_FILES_NAMED], counted(more, "more file")])


def _trust_as_signed(record: Record) -> Answer:
    if short := record.get("provisional"):
        detail = (
            f"A result needs {short['min_per_class']:,} labelled items on each side, and it has "
            f"{words.items_by_side(record)}. That takes {words.missing_labels(record)}. These figures decide nothing."
        )
        return Answer("plain", "Provisional. There are too few labels.", detail)
    decided, own = words.decision(record), bool(record["criteria"])
    does = _how_often_right(record)
    guide = "" if own else " No criteria were set, so this is only a guide."
    worst = next((words.segment(each["column"], each["name"]) for each in words.standing_out(record)), None)
    if decided["result"] == "not_met":
        unmet = [check for check in decided["checks"] if check["result"] == "not_met"]
        headline = "No. It falls short of its criteria." if own else "Probably not. It falls short of the usual bar."
        if worst and [check["name"] for check in unmet] == ["segments"]:
            return Answer("bad", f"No. It fails where {worst}.", does)
        if not worst:  # Its segments fail only as the whole does.
            unmet = [check for check in unmet if check["name"] != "segments"] or unmet
        return Answer("bad", headline, f"{does} It {listed([_fault(record, check) for check in unmet])}.{guide}")

    if decided["result"] == "inconclusive":
        does += f" On {words.with_result(decided, 'inconclusive')}, it could be on either side of the line."
        tone, headline = "warn", "Too close to call." if words.is_last_check(record) else "Too early to tell."
    else:
        does += "" if swap_checked(record) else " Flips with the order were not measured."
        tone, headline = "good", "Yes. It meets its criteria." if own else "Probably. It clears the usual bar."
        if record["tuned"]:
            does += " That is good enough, but it was chosen with the help of these labels. Confirm it on fresh items."
            tone, headline = "warn", "Promising, but not confirmed."
        elif worst:
            does += f" Over all items together, it {'meets its criteria' if own else 'clears the usual bar'}."
    if worst:
        tone, headline = "warn", f"Not everywhere. It fails where {worst}."
    return Answer(tone, headline, does + guide)


def _how_often_right(record: Record) -> str:
    """Specificity takes no answer for a right one, so the first figure here is its strict form."""
    positive = words.sides(record)[0]
    finds, strict = record["right"]["positives"], record["right"]["negatives"]
    catches = words.right_on(record, "specificity", percent(strict["estimate"]))
    text = f"It {catches}, and {words.right_on(record, 'sensitivity', percent(finds['estimate']))}."
    share = record["unresolved"]["share"]
    unanswered = share["estimate"] if share else record["n_unresolved"] / record["n"]
    if unanswered > NOTABLE_UNANSWERED:
        text += f" It gave no answer on {percent(unanswered)} of the items, and none of those counts as right."
    ppv = record["agreement"]["ppv"]["estimate"]
    if ppv is not None and ppv < min(LOW_PPV, record["specificity"]["estimate"] - 0.1):
        text += f" But when it says {positive}, people agree only {percent(ppv)} of the time."
    return text


def _fault(record: Record, check: Record) -> str:
    if check["reason"]:
        return f"was not measured on {words.NAMES[check['name']]}"
    return FAULTS[check["name"]].format(positive=words.sides(record)[0])
