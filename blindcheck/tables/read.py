"""From files and options to Evidence."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from blindcheck.errors import BadInput
from blindcheck.files.values import storable
from blindcheck.records.evidence import DataFile, Evidence, History, Judge, Sample
from blindcheck.tables import classes, joining, judges, labels, roles, sheets, verdicts
from blindcheck.tables.details import Details
from blindcheck.tables.layout import Layout
from blindcheck.tables.options import Files, Options
from blindcheck.tables.sheet import Sheet
from blindcheck.tables.spelling import words_for_passing


class Reading(NamedTuple):
    evidence: Evidence
    judge: str | None  # The name of the one to build a record for. None for labels alone.
    notes: list[str]  # What the user should know about how the input was read.


def read_evidence(files: Files, options: Options) -> Reading:
    """Raises Unclear, with the options that would probably work, or another BadInput."""
    found = roles.layouts(files, options)
    joining.settle_ids(found, options)
    roles.refuse_doubts(found)
    notes = [note for layout in found for note in layout.notes]
    cluster = roles.cluster_column(found, options)
    extras = [*options.group_by, *filter(None, [cluster])]
    first = found[0]
    context = options.config.fields.context if options.config and not cluster and options.cluster is None else ()

    witnesses = [joining.witnesses(first, other, options) for other in found[1:]]
    own_texts = context if first.kind == "table" and files.items is None else ()
    main = sheets.read_sheet(first, options, [*extras, *own_texts, *(name for each in witnesses for name in each)])
    people = sheets.long_form(main, first, "human", options)
    calls = []
    for layout, columns in zip(found[1:], witnesses, strict=True):
        if layout.kind == "verdicts":
            file = verdicts.open_verdicts(layout, options, [*extras, *columns])
            file.sheet = _joined(file.sheet, main, columns)
            calls.append(file)
    if first.kind == "table":
        calls = [verdicts.VerdictFile(sheets.long_form(main, first, "judge", options))]

    people, known = _classes(people, calls, options, notes)
    if first.kind == "table" and len(first.roles["human"]) == 1 and not _has_raters(people):
        labelled = labels.one_each(people, known)
    else:
        labelled = labels.by_raters(people, known, options.method.seed, notes)
    measured, judge = _judges(first, calls, known, labelled, options, notes)

    read = [main] if first.kind == "table" else [main, *(file.sheet for file in calls)]
    texts = main if own_texts else None
    if found[-1].kind == "items":
        texts = sheets.read_sheet(found[-1], options, [*extras, *context, *_candidates(known, options), *witnesses[-1]])
        texts = _joined(texts, main, witnesses[-1])
        _require_every_item(texts, labelled)
        read.append(texts)
    details = Details(read, texts)
    details.add_sampling(labelled)
    details.add_segments(options.group_by)
    details.add_lengths(_candidates(known, options))
    cluster_by = details.add_clusters(cluster, options, notes)

    evidence = Evidence(
        title=storable(options.title or (f"{judge} against human labels" if judge else "Agreement between people")),
        classes=known.names,
        positive=known.positive,
        ordinal=known.ordinal,
        items=details.items(labelled),
        judges=judges.marked_tuned(measured, main),
        group_by=list(options.group_by),
        cluster_by=cluster_by,
        criteria=options.criteria,
        sample=Sample(dataset=first.source.file_name, files=_data_files(found, read, labelled)),
        history=History(judges_measured=len(measured), labels_imported=True),
    )
    return Reading(evidence, judge, notes)


def _joined(sheet: Sheet, main: Sheet, witnesses: Sequence[str]) -> Sheet:
    sheet = sheet.with_column("id", joining.matched(sheet.columns["id"], set(main.columns["id"])))
    joining.refuse_wrong_join(main, sheet, witnesses)
    return sheet


def _classes(
    people: Sheet, calls: Sequence[verdicts.VerdictFile], options: Options, notes: list[str]
) -> tuple[Sheet, classes.Classes]:
    """Also writes a tool's own pass and fail in the words that the rest of the input uses."""
    by_people = set(people.columns["human"])
    by_judges = set[str]().union(*(file.sheet.columns["judge"] for file in calls))
    if (by_people | by_judges) & (own := {sheets.PASSED, sheets.FAILED}):
        words = words_for_passing(classes.declared(options) or by_people - own or by_judges - own)
        if words != ("pass", "fail"):
            notes.append(f"The export's pass is read as {words[0]!r}, and its fail as {words[1]!r}.")
        people = sheets.in_words(people, "human", words)
        for file in calls:
            file.sheet = sheets.in_words(file.sheet, "judge", words)
        return _classes(people, calls, options, notes)
    return people, classes.settle(by_people, by_judges if calls else None, options, notes)


def _has_raters(table: Sheet) -> bool:
    """Whether a table has a row for each label, and not for each item."""
    return "rater" in table and len(set(table.columns["id"])) < table.size


def _judges(
    first: Layout,
    calls: Sequence[verdicts.VerdictFile],
    known: classes.Classes,
    labelled: dict[str, labels.Settled],
    options: Options,
    notes: list[str],
) -> tuple[list[Judge], str | None]:
    """Also adds the items that only the judge has seen to `labelled`."""
    if not calls:
        return [], None
    if first.kind == "table" and len(first.roles["judge"]) == 1:
        judge = judges.from_table(calls[0].sheet, known, options)
        return [judge], judge.name
    with_gold = {id for id, (_, gold, _) in labelled.items() if gold}
    measured, name = judges.from_calls(calls, known, with_gold, options, notes)
    chosen = next(judge for judge in measured if judge.name == name)
    labelled |= dict.fromkeys(sorted(chosen.judgements.keys() - labelled.keys()), labels.UNLABELLED)
    return measured, name


def _candidates(known: classes.Classes, options: Options) -> Sequence[str]:
    """The texts whose lengths are measured. A class's place says which text it picks, so the two must line up."""
    if options.config and not options.config.compares:
        return options.config.fields.candidates
    return known.candidates if tuple(known.names[: len(known.candidates)]) == tuple(known.candidates) else ()


def _require_every_item(items: Sheet, labelled: Mapping[str, labels.Settled]) -> None:
    items.refuse_repeats(items.columns["id"], lambda id: f"the id {id!r}")
    if absent := {id for id, (_, gold, _) in labelled.items() if gold}.difference(items.columns["id"]):
        raise BadInput(f"{items.name} has no item with the id {min(absent)!r}. Check that the files use the same ids.")


def _data_files(
    found: Sequence[Layout], read: Sequence[Sheet], labelled: Mapping[str, labels.Settled]
) -> list[DataFile]:
    """Each file once, by the SHA-256 of its bytes. A DataFrame is no file."""
    files = {}
    for layout, sheet in zip(found, read, strict=True):
        if (name := layout.source.file_name) and layout.source not in files:
            ids = labelled if layout.kind == "table" else set(sheet.columns["id"])
            with_gold = sum(1 for id, (_, gold, _) in labelled.items() if gold and (ids is labelled or id in ids))
            files[layout.source] = DataFile(name, layout.source.content_hash(), len(ids), with_gold)
    return list(files.values())
