"""Which column holds what: as the user said, by its documented name, or where its name and values make it plain."""

from collections.abc import Sequence
from typing import Any

from blindcheck.breakdown import CLUSTER_COLUMNS
from blindcheck.errors import BadInput
from blindcheck.files import pick
from blindcheck.questions import MOST_QUESTIONS
from blindcheck.records.words import listed
from blindcheck.tables import exports, guessing, names
from blindcheck.tables.inputs import Input, open_input
from blindcheck.tables.layout import DOCUMENTED, HOLDS, WIDEST_SUGGESTION, Doubt, Layout
from blindcheck.tables.options import NO_CLUSTERS, ROLES, SEVERAL, Files, Kind, Options, Unclear


def layouts(files: Files, options: Options) -> list[Layout]:
    """The table or the labels, then any verdicts, then any items."""
    if (files.table is None and files.labels is None) or (files.table is not None and files.verdicts):
        raise BadInput("Give either a table with the columns 'judge' and 'human', or both --labels and --verdicts.")
    if files.labels is not None:
        verdicts = files.verdicts if files.table is None else [files.table]
        sources = [opened("labels", files.labels, options), *(opened("verdicts", each, options) for each in verdicts)]
    else:
        sources = [opened("table", files.table, options)]
        table = sources[0][1]
        if exports.recognise(table) and not (table.find("human") and table.find("judge")):
            sources = [("labels", table), ("verdicts", table)]
    sources += [opened("items", files.items, options)] if files.items is not None else []
    found = [assign(kind, source, options) for kind, source in sources]
    require_use(found, options)
    refuse_both_sides(found)
    return found


def opened(kind: Kind, data: Any, options: Options) -> tuple[Kind, Input]:
    expected = ["item_id", *(DOCUMENTED.get((kind, role)) or role for role in ROLES[kind]), *options.group_by]
    expected += [path for paths in options.column.values() for path in paths]
    expected += options.config.fields.candidates if options.config and kind == "items" else ()
    return kind, open_input(data, kind, expected)


def assign(kind: Kind, source: Input, options: Options) -> Layout:
    """Each step gives roles only to the columns that the steps before it left free."""
    layout = Layout(kind, source)
    if layout.is_our_output:
        layout.roles = {"id": ["id"], "judge": ["questions" if "questions" in source.top else "verdicts"]}
        return layout
    given = {role: options.paths(kind, role) for role in ROLES[kind]}
    sides = [role for role in SEVERAL if role in given]
    export = exports.recognise(source) if len(sides) == 1 else None
    if export and (given[sides[0]] or not source.find(DOCUMENTED[kind, sides[0]] or "")):
        _take_scores(layout, export, sides[0], given[sides[0]])
    for role, paths in given.items():
        if paths and role not in layout.roles and all(found := [source.find(path) for path in paths]):
            layout.roles[role] = list(filter(None, found))
    if "id" not in layout.roles:
        _take_id(layout, export, given["id"])
    if layout.export:
        return layout

    unsaid = [role for role, paths in given.items() if paths is None and role != "id"]
    if "question" in unsaid and not _could_name_questions(layout, options):
        unsaid.remove("question")
    for role in unsaid:
        name = DOCUMENTED.get((kind, role), role)
        if name and (column := source.find(name)) and column in layout.free():
            layout.roles[role] = [column]
    if "rater" in unsaid:
        guessing.take_rater(layout)
    if "reason" in unsaid and "reason" not in layout.roles and (reason := layout.named(names.REASON_COLUMNS)):
        layout.roles["reason"] = [reason]
    for role in sides:
        if role in unsaid and role not in layout.roles:
            guessing.take_answers(layout, role)
    for role in sides:
        if role not in layout.roles:
            layout.doubts.append(guessing.doubt(layout, role, given[role]))
    return layout


def cluster_column(found: Sequence[Layout], options: Options) -> str | None:
    """The column that says which items belong together: the user's, or else the first with a usual name."""
    if options.cluster is not None:
        return None if options.cluster.lower() == NO_CLUSTERS else options.cluster
    for name in map(names.squashed, CLUSTER_COLUMNS):
        for layout in found:
            # promptfoo's `promptId` names the template that every item shares.
            if (column := layout.named([name])) and not (name == "promptid" and "testIdx" in layout.source.top):
                return column
    return None


def refuse_doubts(found: Sequence[Layout]) -> None:
    doubts = [doubt for layout in found for doubt in layout.doubts]
    if doubts:
        likely = [("column", f"{doubt.role}={path}") for doubt in doubts for path in doubt.likely]
        cause = " ".join(dict.fromkeys(doubt.cause for doubt in doubts))
        if not all(doubt.likely for doubt in doubts):
            raise Unclear(f"{cause} Say which with {' '.join(f'--column {doubt.role}=NAME' for doubt in doubts)}.")
        raise Unclear(cause, *dict.fromkeys(likely))


def _could_name_questions(layout: Layout, options: Options) -> bool:
    """A column `question` that has a new value for each item holds the items' own text."""
    if "id" not in layout.roles or not (column := layout.source.find("question")):
        return False
    pairs = {(pick(row, layout.roles["id"][0]), pick(row, column)) for row in layout.source.head}
    ids, questions = (len(set(values)) for values in zip(*pairs, strict=True))
    expected = bool(options.question or (options.config and options.config.several))
    return len(pairs) > ids or (questions <= MOST_QUESTIONS and (expected or 2 * questions <= ids))


def _take_scores(layout: Layout, export: exports.Export, role: str, given: Sequence[str] | None) -> None:
    found = dict.fromkeys((score.side, score.name) for _, _, score in exports.scored(layout.source, export))
    layout.scores = list(dict.fromkeys(name for side, name in found if side in (role, None)))
    own = [name for side, name in found if side == role]
    if given:
        if set(given) <= set(layout.scores):
            layout.export, layout.roles[role] = export, list(given)
        return
    if not layout.scores or (not own and export.tool != "Langfuse"):
        return
    layout.export = export
    on_both_sides = [name for name in own if ("human", name) in found and ("judge", name) in found]
    if len(plain := on_both_sides or own) == 1:
        layout.take(role, plain, f"{HOLDS[role]}, from {export.tool}'s export")
    else:
        shown = listed([repr(name) for name in layout.scores[:WIDEST_SUGGESTION]])
        cause = f"{layout.source.name} is {export.tool}'s export, with the scores {shown}. Which holds {HOLDS[role]}?"
        layout.doubts.append(Doubt(role, cause, (plain or layout.scores)[:1]))


def _take_id(layout: Layout, export: exports.Export | None, given: Sequence[str] | None) -> None:
    source = layout.source
    if given is not None and (not given or layout.kind == "table"):
        return
    usual = ["item_id", "id"] if layout.kind in ("labels", "verdicts") else ["id", "item_id"]
    if given and layout.kind != "items" and not export:
        usual = ["item_id"]  # The user named another file's column, and a plain `id` here may only count the rows.
    column = (export.id or source.usual_id()) if export else None
    column = column or next(filter(None, map(source.find, usual)), None)
    if not column and not given:
        column = source.usual_id()
    if column:
        layout.roles["id"] = [column]


def require_use(found: Sequence[Layout], options: Options) -> None:
    """A column that the user named and that no file has is a slip, which must not be passed over."""
    for key, paths in options.column.items():
        scope, _, role = key.rpartition(".")
        fitting = [layout for layout in found if role in ROLES[layout.kind] and scope in ("", layout.kind)]
        if not fitting:
            raise BadInput(f"--column gives {key!r}, but none of these files can have that role.")
        if paths and role not in SEVERAL and not any(layout.source.find(paths[0]) for layout in fitting):
            where = listed(list(dict.fromkeys(layout.source.name for layout in fitting)), "or")
            fitting[0].doubts.append(Doubt(key, f"There is no column {paths[0]!r} in {where}."))


def refuse_both_sides(found: Sequence[Layout]) -> None:
    """A judge that is measured against its own verdicts would be perfect."""

    def places(role: str) -> set[tuple[str, str]]:
        return {(each.source.name, path) for each in found if not each.export for path in each.roles.get(role, ())}

    if both := places("human") & places("judge"):
        name, path = min(both)
        raise BadInput(f"{path!r} in {name} cannot hold both the people's labels and the judge's verdicts.")
