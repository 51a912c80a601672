"""The judges' side: each judge's judgement on each item."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from blindcheck.combine import ANSWERED, FAILED, UNRESOLVED, Verdict, combine
from blindcheck.errors import BadInput
from blindcheck.files.values import storable
from blindcheck.judges import JudgeConfig
from blindcheck.records.evidence import Judge, Judgement
from blindcheck.records.judgements import summarise
from blindcheck.records.words import counted
from blindcheck.tables import verdicts
from blindcheck.tables.classes import Classes
from blindcheck.tables.options import Options, Unclear
from blindcheck.tables.sheet import Sheet, flag, share, text

MOST_ABSENT = 0.05  # The share of labelled items that may lack a verdict before the files are taken not to match.
OF_AN_ITEM = ("consistent", "outcome", "confidence")


def from_table(sheet: Sheet, known: Classes, options: Options) -> Judge:
    """From one column of judgements. Where an item has a row for each rater, each must give the same judgement."""
    config = options.config
    one_order = bool(config and config.orders == 1)
    ids, judgements = sheet.columns["id"], _judgements(sheet, known, one_order=one_order)
    by_id = dict(zip(ids, judgements, strict=True))
    if len(by_id) < sheet.size:
        for index, id in enumerate(ids):
            if by_id[id] != judgements[index]:
                raise BadInput(f"{sheet.where(index)} and a later row give the item {id!r} different verdicts.")
    assumed = "consistent" not in sheet and "outcome" not in sheet and not one_order
    return Judge(
        name=storable(options.judge_name or (config.model if config else "The judge")),
        judgements=by_id,
        imported=True,
        tuned=True in sheet.distinct("tuned", flag),
        swap_assumed=assumed,
        **_identity(config, verdicts.one_hash(sheet, sheet.distinct("config_hash", text)), sheet.name),
    )


def from_calls(
    files: Sequence[verdicts.VerdictFile], known: Classes, labelled: set[str], options: Options, notes: list[str]
) -> tuple[list[Judge], str]:
    """The judges that have verdicts on the labelled items, and the name of the one whose record this is."""
    runs: dict[str, verdicts.Run] = {}
    stated: dict[str, dict[str, Judgement]] = {}
    for file in files:
        for name, run in verdicts.runs(file, known, options).items():
            if runs.setdefault(name, run) is not run:
                raise BadInput(f"Two files hold verdicts of a judge named {name!r}. Rename one.")
            if any(role in file.sheet for role in OF_AN_ITEM) and max(map(len, run.calls.values())) == 1:
                unchecked = "consistent" not in file.sheet
                rows = zip(*run.file_rows[:2], _judgements(file.sheet, known, one_order=unchecked), strict=True)
                stated[name] = {id: judgement for id, judge, judgement in rows if judge == name}
    chosen = _choose(runs, options)
    if options.config and "judge_name" not in files[0].sheet and len(runs) == 1:
        chosen.name = options.config.model

    judges = []
    for name, run in runs.items():
        absent = labelled - run.calls.keys()
        example = min(absent, default="")
        lacks = f"{run.name} has no verdict on {counted(len(absent), 'labelled item')}, such as {example!r}"
        if len(absent) <= MOST_ABSENT * len(labelled):
            judge = _judge(run, options.config if run is chosen else None)
            judges.append(replace(judge, judgements=stated[name]) if name in stated else judge)
            notes += [f"{lacks}. Such items count as failed."] if absent and run is chosen else []
        elif run is chosen:
            raise BadInput(
                f"{lacks}. Check that both files use the same ids, or name their columns with --column id=NAME. Give "
                "a failed call a row with an empty verdict, and remove the labels of items that the judge was never "
                "asked about."
            )
        else:
            notes.append(f"{lacks}, so it is left out of the comparison.")
    notes += _on_orders(chosen, labelled, options.config) if not stated else []
    return judges, chosen.name


def marked_tuned(judges: Sequence[Judge], labels: Sheet) -> list[Judge]:
    """Exported labels list the judges that they can certify. Any other judge may have been written to fit them."""
    if "certifies" not in labels:
        return list(judges)
    lists = [cell.lower().split() for cell in set(labels.columns["certifies"]) if cell.strip()]
    return [
        judge if all(judge.config_hash in hashes for hashes in lists) else replace(judge, tuned=True)
        for judge in judges
    ]


def _judgements(sheet: Sheet, known: Classes, *, one_order: bool) -> list[Judgement]:
    @cache
    def judgement(value: str | None, outcome: str | None, consistent: bool | None, confidence: Any) -> Any:
        """None if the cells contradict each other."""
        if outcome and (outcome == ANSWERED) != bool(value):
            return None
        outcome = outcome or (ANSWERED if value else UNRESOLVED)
        if "consistent" not in sheet:
            consistent = None if outcome == FAILED else outcome == ANSWERED
        return Judgement(outcome, value, confidence if value else None, None if one_order else consistent)

    read = known.verdict_reader()
    if not any(role in sheet for role in OF_AN_ITEM):
        return sheet.read("judge", lambda cell: judgement(read(cell), None, None, None))
    values = sheet.read("judge", read)
    cells = values, sheet.read("outcome", _outcome), sheet.read("consistent", flag), sheet.read("confidence", share)
    judgements: list[Any] = list(map(judgement, *cells))
    if not all(judgements):
        where, column = sheet.where(judgements.index(None)), sheet.header("judge")
        raise BadInput(f"{where} contradicts itself: {column!r} must have a value just when 'outcome' is answered.")
    return judgements


def _on_orders(run: verdicts.Run, labelled: Collection[str], config: JudgeConfig | None) -> list[str]:
    notes = []
    short = {calls for calls in set(run.calls.values()) if len({call[0] for call in calls}) < run.orders}
    if short and (partial := [id for id in labelled if run.calls.get(id) in short]):
        notes.append(
            f"{run.name} was asked in {run.orders} orders, but lacks one on "
            f"{counted(len(partial), 'labelled item')}, such as {min(partial)!r}. Such items count as failed."
        )
    if config and config.orders != run.orders:
        notes.append(f"The judge file sets {counted(config.orders, 'order')}, but the verdicts have {run.orders}.")
    return notes


def _choose(runs: dict[str, verdicts.Run], options: Options) -> verdicts.Run:
    fitting = list(runs.values())
    if options.judge_name:
        wanted = options.judge_name.strip()
        fitting = [runs[wanted]] if wanted in runs else [run for run in fitting if run.name.lower() == wanted.lower()]
    elif len(runs) > 1 and (config := options.config):
        fitting = [run for run in fitting if run.config_hash == config.hash or run.name == config.model]
    if len(fitting) != 1:
        cause = f"Say whose record this is with --judge-name. The verdicts are by: {', '.join(map(repr, runs))}."
        raise Unclear(cause, ("judge_name", next(iter(runs))))
    return fitting[0]


def _judge(run: verdicts.Run, config: JudgeConfig | None) -> Judge:
    @cache
    def judgement(calls: tuple[verdicts.Call, ...]) -> Judgement:
        return summarise(combine([Verdict(*call) for call in calls], run.orders))

    return Judge(
        name=run.name,
        judgements=dict(zip(run.calls, map(judgement, run.calls.values()), strict=True)),
        served_models=run.served_models,
        cost=run.cost,
        imported=True,
        tuned=run.tuned,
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
