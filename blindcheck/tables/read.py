"""Evidence from a table with a row per item, or from labels and verdicts in long form."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from blindcheck import gold
from blindcheck.combine import ANSWERED, FAILED, UNRESOLVED, Verdict, combine
from blindcheck.errors import BadInput
from blindcheck.files.values import storable
from blindcheck.judges import JudgeConfig
from blindcheck.records.evidence import Criteria, Evidence, History, Item, Judge, Judgement, Label, Sample
from blindcheck.records.judgements import summarise
from blindcheck.records.words import counted, listed
from blindcheck.tables import classes, details, verdicts
from blindcheck.tables.sheet import Sheet, flag, is_path, read_sheet, share, text

MOST_LABELS = 100  # On one item.
MOST_ABSENT = 0.05  # The share of labelled items that may lack a verdict before the files are taken not to match.


@dataclass(frozen=True, kw_only=True)
class Options:
    config: JudgeConfig | None = None
    judge_name: str | None = None
    positive: Any = None
    grades: Any = None
    scale: Any = None
    items: Any = None
    group_by: str | None = None
    title: str | None = None
    criteria: Criteria = field(default_factory=Criteria)
    seed: int = 1

    def classes(self, human: Sequence[str], judged: Sequence[str]) -> classes.Classes:
        declared = {"positive": self.positive, "grades": self.grades, "scale": self.scale}
        return classes.settle(set(human), set(judged), self.config, **declared)


class Reading(NamedTuple):
    evidence: Evidence
    judge: str  # The name of the one to build a record for.
    notes: list[str]  # What the user should know about how the input was read.


def from_table(source: Any, options: Options) -> Reading:
    optional = ["consistent", "outcome", "config_hash", "confidence", *details.columns(options.group_by)]
    sheet = read_sheet(source, "table", ["judge", "human"], optional)
    ids, known = sheet.ids(unique=True), options.classes(sheet.columns["human"], sheet.columns["judge"])
    read = classes.reader(known.names)
    labels = {name: (Label("Annotator 1", name),) for name in known.names}
    items = [
        Item(id, labels[value], value) if value else Item(id)
        for id, value in zip(ids, sheet.read("human", read), strict=True)
    ]
    values, one_order = sheet.read("judge", read), bool(options.config and options.config.orders == 1)
    assumed = "consistent" not in sheet and "outcome" not in sheet and not one_order

    @cache
    def judgement(value: str | None, outcome: str | None, consistent: bool | None, confidence: Any) -> Judgement | None:
        if outcome and (outcome == ANSWERED) != bool(value):
            return None
        outcome = outcome or (ANSWERED if value else UNRESOLVED)
        if "consistent" not in sheet:
            consistent = None if outcome == FAILED else outcome == ANSWERED
        return Judgement(outcome, value, confidence if value else None, None if one_order else consistent)

    cells = values, sheet.read("outcome", _outcome), sheet.read("consistent", flag), sheet.read("confidence", share)
    judgements: list[Any] = list(map(judgement, *cells))
    if None in judgements:
        where = sheet.where(judgements.index(None))
        raise BadInput(f"{where} contradicts itself: 'judge' must have a value just when 'outcome' is answered.")
    config_hash = verdicts.one_hash(sheet, sheet.read("config_hash", text))
    judge = Judge(
        name=storable(options.judge_name or (options.config.model if options.config else "The judge")),
        judgements=dict(zip(ids, judgements, strict=True)),
        imported=True,
        swap_assumed=assumed,
        **_identity(options.config, config_hash, sheet.name),
    )
    return _reading(source, sheet, ids, items, known, [judge], judge.name, options, [])


def from_long_form(labels: Any, verdict_sources: Sequence[Any], options: Options) -> Reading:
    sheet = read_sheet(labels, "labels", ["label"], ["rater", *details.columns(options.group_by)])
    files = [verdicts.open_verdicts(source) for source in verdict_sources]
    known = options.classes(sheet.columns["label"], [cell for file in files for cell in file.sheet.columns["verdict"]])
    runs: dict[str, verdicts.Run] = {}
    for file in files:
        for name, run in verdicts.runs(file, known.names, known.candidates).items():
            if runs.setdefault(name, run) is not run:
                raise BadInput(f"Two files hold verdicts of a judge named {name!r}. Rename one.")
    chosen, ids, notes = _choose(runs, options), sheet.ids(unique=False), list[str]()
    items = _labelled(sheet, ids, known, options.seed, notes)
    labelled = {item.id for item in items if item.gold}
    items += [Item(id) for id in sorted(chosen.calls.keys() - set(ids))]
    if options.config and "judge" not in files[0].sheet and len(runs) == 1:
        chosen.name = options.config.model

    judges = []
    for run in runs.values():
        absent = labelled - run.calls.keys()
        example = min(absent, default="")
        lacks = f"{run.name} has no verdict on {counted(len(absent), 'labelled item')}, such as {example!r}"
        if len(absent) <= MOST_ABSENT * len(labelled):
            judges.append(_judge(run, options.config if run is chosen else None))
            notes += [f"{lacks}. Such items count as failed."] if absent and run is chosen else []
        elif run is chosen:
            raise BadInput(
                f"{lacks}. Check that both files use the same ids. Give a failed call a row with an empty verdict, "
                "and remove the labels of items that the judge was never asked about."
            )
        else:
            notes.append(f"{lacks}, so it is left out of the comparison.")
    asked = labelled & chosen.calls.keys()
    if partial := [id for id in asked if len({call[0] for call in chosen.calls[id]}) < chosen.orders]:
        notes.append(
            f"{chosen.name} was asked in {chosen.orders} orders, but lacks one on "
            f"{counted(len(partial), 'labelled item')}, such as {min(partial)!r}. Such items count as failed."
        )
    if options.config and options.config.orders != chosen.orders:
        notes.append(
            f"The judge file sets {counted(options.config.orders, 'order')}, but the verdicts have {chosen.orders}."
        )
    return _reading(labels, sheet, ids, items, known, judges, chosen.name, options, notes)


def _reading(
    source: Any,
    sheet: Sheet,
    ids: Sequence[str],
    items: list[Item],
    known: classes.Classes,
    judges: list[Judge],
    judge: str,
    options: Options,
    notes: list[str],
) -> Reading:
    # A class's place says which text it picks, so the texts are measured only where the two line up.
    measured = known.candidates if tuple(known.names[: len(known.candidates)]) == tuple(known.candidates) else ()
    if options.config and not options.config.compares:
        measured = options.config.fields.candidates
    dataset = storable(Path(source).name) if is_path(source) else None
    if not known.ordinal and len(known.names) > 3 and all(name.isdecimal() for name in known.names):
        notes.append("The grades were read as unordered. If they are a scale, declare it with --scale or `ordinal`.")
    evidence = Evidence(
        title=storable(options.title or f"{judge} against human labels"),
        classes=known.names,
        positive=known.positive,
        ordinal=known.ordinal,
        items=details.added(items, sheet, ids, options.items, options.group_by, measured),
        judges=judges,
        group_by=options.group_by,
        criteria=options.criteria,
        sample=Sample(dataset=dataset),
        history=History(judges_measured=len(judges), labels_imported=True),
    )
    return Reading(evidence, judge, notes)


def _labelled(sheet: Sheet, ids: Sequence[str], known: classes.Classes, seed: int, notes: list[str]) -> list[Item]:
    raters = sheet.read("rater", str.strip)
    sheet.refuse_repeats(list(zip(ids, raters, strict=True)), lambda key: "the item {!r} and rater {!r}".format(*key))
    names = sorted(set(raters), key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    pseudonyms = {name: f"Annotator {place}" for place, name in enumerate(names, 1)}
    if len(names) > 1:
        key = [f"{pseudonyms[name]} is {name!r}" for name in names[:6]] + ["so on"] * (len(names) > 6)
        notes.append(f"The record uses pseudonyms: {listed(key)}.")

    label = cache(lambda rater, value: Label(pseudonyms[rater], value))
    given: dict[str, list[Label]] = defaultdict(list)
    for id, rater, value in zip(ids, raters, sheet.read("label", classes.reader(known.names)), strict=True):
        given[id] += [label(rater, value)] if value else []

    @cache
    def agreed(labels: tuple[Label, ...]) -> str | None:
        return gold.agreed([each.value for each in labels], known.names if known.ordinal else None)

    items = []
    for id, labels in zip(given, map(tuple, given.values()), strict=True):
        if len(labels) > MOST_LABELS:
            raise BadInput(f"{sheet.name} has {len(labels):,} labels on the item {id!r}. The limit is {MOST_LABELS}.")
        if (settled := agreed(labels)) or not labels:
            items.append(Item(id, labels, settled))
        else:
            items.append(Item(id, labels, gold.drawn([each.value for each in labels], seed=seed, item_id=id), True))
    return items


def _choose(runs: dict[str, verdicts.Run], options: Options) -> verdicts.Run:
    fitting = list(runs.values())
    if options.judge_name:
        wanted = options.judge_name.strip()
        fitting = [runs[wanted]] if wanted in runs else [run for run in fitting if run.name.lower() == wanted.lower()]
    elif len(runs) > 1 and (config := options.config):
        fitting = [run for run in fitting if run.config_hash == config.hash or run.name == config.model]
    if len(fitting) != 1:
        raise BadInput(
            f"Say whose record this is with --judge-name. The verdicts are by: {', '.join(map(repr, runs))}."
        )
    return fitting[0]


def _judge(run: verdicts.Run, config: JudgeConfig | None) -> Judge:
    @cache
    def judgement(calls: tuple[verdicts.Call, ...]) -> Judgement:
        return summarise(combine([Verdict(*call) for call in calls], run.orders))

    return Judge(
        name=run.name,
        judgements={id: judgement(tuple(calls)) for id, calls in run.calls.items()},
        served_models=run.served_models,
        cost=run.cost,
        imported=True,
        **_identity(config, run.config_hash, "The verdicts' file"),
    )


def _identity(config: JudgeConfig | None, config_hash: str | None, source: str) -> dict[str, Any]:
    if config is None:
        return {"config_hash": config_hash}
    if config_hash not in (None, config.hash):
        raise BadInput(
            f"{source} holds another judge's verdicts: its config_hash starts {str(config_hash)[:12]!r}, and the "
            f"judge file's {config.hash[:12]!r}. Use the judge file that made them, or judge the items again."
        )
    return {"config": config.canonical(), "config_hash": config.hash}


def _outcome(cell: str) -> str | None:
    outcome = text(cell.lower())
    if outcome not in (None, ANSWERED, UNRESOLVED, FAILED):
        raise ValueError(f"It must be {ANSWERED}, {UNRESOLVED} or {FAILED}.")
    return outcome
