"""From files and options to Evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from blindcheck.errors import BadInput
from blindcheck.files.values import storable
from blindcheck.questions import NOT_APPLICABLE, UNNAMED, Question
from blindcheck.records.evidence import DataFile, Evidence, History, Judge, Sample
from blindcheck.records.evidence import Question as Asked
from blindcheck.tables import classes, joining, judges, labels, questions, roles, sheets, verdicts
from blindcheck.tables.details import Details
from blindcheck.tables.layout import Layout
from blindcheck.tables.options import Files, Options
from blindcheck.tables.sheet import Sheet
from blindcheck.tables.spelling import words_for_passing


class Reading(NamedTuple):
    evidence: dict[str, Evidence]  # By the question's name.
    judge: str | None  # The name of the one to build a record for. None for labels alone.
    notes: list[str]  # What the user should know about how the input was read.


class Sheets(NamedTuple):
    """The files as they were read."""

    layouts: Sequence[Layout]
    main: Sheet  # The table or the labels.
    people: Sheet  # The same, with a row for each label.
    calls: Sequence[verdicts.VerdictFile]
    items: Sheet | None
    cluster: str | None

    def on(self, question: str) -> "Sheets":
        main, people = (sheet.only(questions.rows_on(sheet, question)) for sheet in (self.main, self.people))
        calls = [file.only(questions.rows_on(file.sheet, question)) for file in self.calls]
        return self._replace(main=main, people=people, calls=calls)

    def answers(self) -> set[str]:
        return set(self.people.columns["human"]).union(*(file.sheet.columns["judge"] for file in self.calls))


def read_evidence(files: Files, options: Options) -> Reading:
    """Raises Unclear, with the options that would probably work, or another BadInput."""
    read = _read_sheets(files, options)
    notes = [note for layout in read.layouts for note in layout.notes]
    only = options.config.asked[0] if options.config else None
    if not (names := questions.chosen(read.people, [file.sheet for file in read.calls], options)):
        evidence, judge = _evidence(read, options, only, notes)
        return Reading({UNNAMED: evidence}, judge, notes)

    # Where nothing declares the answers, --positive lists the passes of all the questions together.
    shared = len(names) > 1 and not classes.declared(options, only)
    if shared:
        classes.require_positive_used(read.answers(), options)
    found: dict[str, Evidence] = {}
    measured: dict[str | None, str] = {}
    for name in names:
        part, question = read.on(name), questions.of_judge(options).get(name, only)
        own = replace(options, positive=classes.positive_among(part.answers(), options) or None) if shared else options
        try:
            evidence, judge = _evidence(part, own, question, notes)
        except BadInput as error:
            raise questions.on_question(name, error, options if shared else None) from None
        found[name] = replace(evidence, question=Asked(name, question.rubric if question else ""))
        measured[judge] = name
    if len(measured) > 1:
        who = " and ".join(f"{judge!r} answered {name!r}" for judge, name in measured.items())
        raise BadInput(f"A record is of one judge, but {who}. Give them one name, or use --question.")
    return Reading(found, judge, list(dict.fromkeys(notes)))


def _read_sheets(files: Files, options: Options) -> Sheets:
    found = roles.layouts(files, options)
    joining.settle_ids(found, options)
    roles.refuse_doubts(found)
    cluster = roles.cluster_column(found, options)
    extras = [*options.group_by, *filter(None, [cluster])]
    first, config = found[0], options.config
    context = config.fields.context if config and not cluster and options.cluster is None else ()

    witnesses = [joining.witnesses(first, other, options) for other in found[1:]]
    own_texts = context if first.kind == "table" and files.items is None else ()
    main = sheets.read_sheet(first, options, [*extras, *own_texts, *(name for each in witnesses for name in each)])
    calls, items = [], None
    for layout, columns in zip(found[1:], witnesses, strict=True):
        if layout.kind == "verdicts":
            file = verdicts.open_verdicts(layout, options, [*extras, *columns])
            file.sheet = _joined(file.sheet, main, columns)
            calls.append(file)
        else:
            candidates = config.fields.candidates if config else classes.PAIRWISE
            items = _joined(
                sheets.read_sheet(layout, options, [*extras, *context, *candidates, *columns]), main, columns
            )
    if first.kind == "table":
        calls = [verdicts.VerdictFile(sheets.long_form(main, first, "judge", options))]
    return Sheets(found, main, sheets.long_form(main, first, "human", options), calls, items, cluster)


def _evidence(
    read: Sheets, options: Options, question: Question | None, notes: list[str]
) -> tuple[Evidence, str | None]:
    """For one question, with the name of the judge whose record it is. `question` is the judge file's."""
    first, main = read.layouts[0], read.main
    calls = [file for file in read.calls if file.sheet.size]
    people, known = _classes(read.people, calls, options, question, notes)
    if first.kind == "table" and len(first.roles["human"]) == 1 and not _has_raters(people):
        labelled = labels.one_each(people, known)
    else:
        labelled = labels.by_raters(people, known, options.method.seed, notes)
    measured, judge = _judges(first, calls, known, labelled, options, notes)

    used = [main] if first.kind == "table" else [main, *(file.sheet for file in read.calls)]
    if read.items:
        _require_every_item(read.items, labelled)
        used.append(read.items)
    details = Details(used, read.items or main)
    details.add_sampling(labelled)
    details.add_segments(options.group_by)
    details.add_lengths(_candidates(known, options, question) if read.items else ())
    cluster_by = details.add_clusters(read.cluster, options, notes)

    evidence = Evidence(
        title=storable(options.title or (f"{judge} against human labels" if judge else "Agreement between people")),
        classes=known.names,
        positive=known.positive,
        ordinal=known.ordinal,
        items=details.items(labelled),
        judges=judges.marked_tuned([replace(each, threshold=known.threshold) for each in measured], main),
        group_by=list(options.group_by),
        cluster_by=cluster_by,
        criteria=options.criteria,
        sample=Sample(
            dataset=first.source.file_name,
            files=_data_files(read.layouts, used, labelled),
            judged=details.judged_by_stratum(labelled),
        ),
        history=History(judges_measured=len(measured), labels_imported=True),
    )
    return evidence, judge


def _joined(sheet: Sheet, main: Sheet, witnesses: Sequence[str]) -> Sheet:
    sheet = sheet.with_column("id", joining.matched(sheet.columns["id"], set(main.columns["id"])))
    joining.refuse_wrong_join(main, sheet, witnesses)
    return sheet


def _classes(
    people: Sheet, calls: Sequence[verdicts.VerdictFile], options: Options, question: Question | None, notes: list[str]
) -> tuple[Sheet, classes.Classes]:
    """Also writes a tool's own pass and fail in the words that the rest of the input uses."""
    by_people = set(people.columns["human"])
    by_judges = set[str]().union(*(file.sheet.columns["judge"] for file in calls))
    if (by_people | by_judges) & (own := {sheets.PASSED, sheets.FAILED}):
        words = words_for_passing(classes.declared(options, question) or by_people - own or by_judges - own)
        if words != ("pass", "fail"):
            notes.append(f"The export's pass is read as {words[0]!r}, and its fail as {words[1]!r}.")
        people = sheets.in_words(people, "human", words)
        for file in calls:
            file.sheet = sheets.in_words(file.sheet, "judge", words)
        return _classes(people, calls, options, question, notes)
    return people, classes.settle(by_people, by_judges if calls else None, options, question, notes)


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
    with_gold = {id for id, (_, gold, _) in labelled.items() if gold and gold != NOT_APPLICABLE}
    measured, name = judges.from_calls(calls, known, with_gold, options, notes)
    chosen = next(judge for judge in measured if judge.name == name)
    labelled |= dict.fromkeys(sorted(chosen.judgements.keys() - labelled.keys()), labels.UNLABELLED)
    return measured, name


def _candidates(known: classes.Classes, options: Options, question: Question | None) -> Sequence[str]:
    """The texts whose lengths are measured. A class's place says which text it picks, so the two must line up."""
    if options.config and question and not question.compares:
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
