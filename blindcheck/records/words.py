"""What a record says, in plain words. The page, the terminal, the notebook and the gate all speak from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from blindcheck.records.figures import decide, own_judge, swap_checked
from blindcheck.records.status import Status
from blindcheck.stats.criteria import LOOK_LEVELS, OFFERED

Record = Mapping[str, Any]

PARTS = ("estimate", "lower", "upper")
LOW_PPV = 0.7
NAMES = {
    "kappa": "kappa",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "swap": "swap inconsistency",
    "ceiling": "the gap to the human ceiling",
}
FAULTS = {
    "kappa": "agrees with people too little",
    "sensitivity": "misses too many positives",
    "specificity": "calls too many negatives positive",
    "swap": "flips too often when the order is swapped",
    "ceiling": "falls too far below the annotators",
}
RESULTS = {"met": "met", "not_met": "not met", "inconclusive": "inconclusive"}
TONES = {"met": "good", "not_met": "bad", "inconclusive": "warn"}
CEILING = {
    "better": "The judge agrees with an annotator more than the annotators agree with each other.",
    "as_good": "The judge is about as good as one more annotator.",
    "worse": "The judge agrees with an annotator less than the annotators agree with each other.",
    "unclear": "It is not yet clear whether the judge is as good as one more annotator.",
}


@dataclass(frozen=True, kw_only=True)
class Standing(Status):
    stale: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "moved", "A re-check found that the judge has moved." if self.stale else "")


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


def _quoted(names: Sequence[str]) -> str:
    return listed([f"“{name}”" for name in names], "or") if len(names) <= 5 else f"one of {len(names)} classes"


def sides(record: Record) -> tuple[str, str]:
    """The positive and the negative classes, in words."""
    return _quoted(record["positive"]), _quoted([name for name in record["classes"] if name not in record["positive"]])


def bound(check: Mapping[str, Any]) -> str:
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
    if is_last_look(record):
        total = -(-decided["items_needed"] // step) * step
        return (
            f"No extension is left. Improve the judge, or start a new validation: one of about {total:,} items has an "
            "even chance of settling it."
        )
    return f"About {-(-more // step) * step:,} more labelled items would give an even chance of settling it."


def is_last_look(record: Record) -> bool:
    return record["history"]["look"] == len(LOOK_LEVELS)


def trust(record: Record, status: Status | None = None) -> Answer:
    """Can this judge be trusted for this task?"""
    then = _trust_as_signed(record)
    if status and not status.holds:
        detail = f"Validate the judge again. When the record was signed, the answer was: “{then.headline}”"
        return Answer("bad", "Unknown. This record no longer holds.", detail)
    return then


def _trust_as_signed(record: Record) -> Answer:
    decided, own = decision(record), bool(record["criteria"])
    finds, rest = (percent(record[name]["estimate"]) for name in ("sensitivity", "specificity"))
    does = f"It is right on {finds} of what people call {sides(record)[0]}, and on {rest} of the rest."
    if (ppv := record["agreement"]["ppv"]["estimate"]) is not None and ppv < min(
        LOW_PPV, record["specificity"]["estimate"] - 0.1
    ):
        does += f" But only {percent(ppv)} of its own positive calls are right."
    guide = "" if own else " No criteria were set, so this is only a guide."
    if decided["result"] == "not_met":
        faults = [
            f"was not measured on {NAMES[check['name']]}" if check["reason"] else FAULTS[check["name"]]
            for check in decided["checks"]
            if check["result"] == "not_met"
        ]
        headline = "No. It falls short of its criteria." if own else "Probably not. It falls short of the usual bar."
        return Answer("bad", headline, f"{does} It {listed(faults)}.{guide}")
    if decided["result"] == "inconclusive":
        doubt = f"On {with_result(decided, 'inconclusive')}, it could be on either side of the line."
        return Answer(
            "warn", "Too close to call." if is_last_look(record) else "Too early to tell.", f"{does} {doubt}{guide}"
        )
    does += "" if swap_checked(record) else " Its position bias was not measured."
    if record["tuned"]:
        doubt = "That is good enough, but it was chosen with the help of these labels. Confirm it on fresh items."
        return Answer("warn", "Promising, but not confirmed.", f"{does} {doubt}{guide}")
    return Answer("good", "Yes. It meets its criteria." if own else "Probably. It clears the usual bar.", does + guide)


def certainty(record: Record) -> Answer:
    """How sure are we?"""
    decided, rates = decision(record), (record["sensitivity"], record["specificity"])
    reach = max(max(rate["estimate"] - rate["lower"], rate["upper"] - rate["estimate"]) for rate in rates)
    detail = (
        f"From {counted(record['n'], 'labelled item')} ({record['n_pos']:,} positive, {record['n_neg']:,} negative), "
        f"both rates are known to within {counted(max(round(100 * reach), 1), 'percentage point')}."
    )
    if decided["result"] == "inconclusive":
        return Answer("plain", "Not sure enough to decide.", f"{detail} {what_would_settle(record, decided)}")
    return Answer("plain", "Sure enough to decide.", detail)


def flips(record: Record) -> str:
    """What is known of position bias."""
    if not (swap := record["swap_inconsistency"]):
        return "Position bias is unmeasured: no item has verdicts from two orders."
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


def notes(record: Record, status: Status) -> list[str]:
    """The marks as lines of text, and who was asked about the record."""
    lines = [f"{mark.name}: {mark.text}" for mark in marks(record)]
    if status.known_at:
        lines.append(f"Status: as of {status.known_at:%Y-%m-%d %H:%M} UTC, from {status.source}.")
    return lines


def holding(record: Record, status: Status) -> Answer:
    """Does the record still hold?"""
    if not status.intact:
        detail = "It does not match its hash, its signature or its own rows, so none of its figures can be relied on."
        return Answer("bad", "No. This record has been altered.", detail)
    if status.changed:
        detail = f"Changed since: {listed(status.changed)}. The figures describe the judge as it was."
        return Answer("bad", "No. The judge has changed.", detail)
    if status.moved:
        return Answer("bad", "No. The judge has moved.", f"{status.moved} Validate it again.")
    if status.unconfirmed:
        return Answer("bad", "There is no way to tell.", status.unconfirmed)
    if status.changed is not None or status.known_at:
        return Answer("good", "Yes.", "It is intact, and nothing shows that its judge has changed.")
    if not record["config_hash"]:
        return Answer(
            "plain", "There is no way to tell.", "It was made without a judge file, so a change would go unseen."
        )
    return Answer(
        "plain", "As long as the judge is unchanged.", "To check, run “blindcheck verify” on the signed JSON."
    )


def marks(record: Record) -> list[Mark]:
    """What a reader must know before relying on the figures."""
    history, found = record["history"], []
    if history["simulated"]:
        found.append(Mark("Simulated", "This is an example. Its judge and labels are simulated, and prove nothing."))
    if record["tuned"]:
        found.append(Mark("Tuned", "The judge was chosen after a record on these labels, so it may look too good."))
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
        cure = " That meets no swap criterion: add the column “consistent”, or give the judge file."
        found.append(Mark("Swap assumed", text + cure * (not swap_checked(record))))
    if history["unsealed"]:
        people = listed(list(dict.fromkeys(each["who"] for each in history["unsealed"])))
        found.append(Mark("Unsealed", f"{people} saw the verdicts before labelling ended, and labelled no more."))
    if history["printed"]:
        found.append(Mark("Printed", "The server's command line had printed verdicts on some of these items."))
    return found
