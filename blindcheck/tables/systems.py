"""The rows of two systems' outputs, from one table or from a file for each, with any labels and items beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from blindcheck.errors import BadInput
from blindcheck.files import Row
from blindcheck.files.values import fold
from blindcheck.tables import names, roles, sheets
from blindcheck.tables.inputs import Input, is_path
from blindcheck.tables.layout import Layout
from blindcheck.tables.options import Data, Kind, Options, Unclear
from blindcheck.tables.sheet import Sheet, extra, share, text

SYSTEM = "system"
ROLES = ("id", SYSTEM, "judge", "human", "rater", "question", "inclusion_prob")
# Other names for the column of systems, and for a column that may say which outputs answer the same input.
LIKE_SYSTEM = ("variant", "version", "model", "modelname", "arm", "run", "experiment", "provider")
LIKE_ID = ("prompt", "input", "question", "query")
MOST_OTHER_IDS = 4


@dataclass
class Rows:
    """`judged` have the column `judge`, and `labelled` the column `human` with a row for each label.

    A sheet without the column SYSTEM is a pairwise judge's. `other_ids` are columns that might pair outputs better.
    """

    judged: list[Sheet] = field(default_factory=list)
    labelled: list[Sheet] = field(default_factory=list)
    items: list[Sheet] = field(default_factory=list)
    cluster: str | None = None
    other_ids: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def file_names(files: Sequence[Data]) -> list[str]:
    """What each of two files' systems is called: the file's name without its ending, if that tells them apart."""
    paths = [Path(each) for each in files if isinstance(each, str | Path)]
    if len(paths) < 2:
        return ["baseline", "other"]
    if paths[0].resolve() == paths[1].resolve():
        raise BadInput(f"{paths[0]} is given twice. Give a file for each system.")
    short = [[path.stem for path in paths], [path.name for path in paths], [path.parent.name for path in paths]]
    return next((each for each in short if all(each) and fold(each[0]) != fold(each[1])), list(map(str, paths)))


def read_rows(
    files: Sequence[Data], labels: "Data | None", items: "Data | None", options: Options, system: Sequence[str] | None
) -> Rows:
    """`system` is the path that the user gave for that role, which `Options` does not know."""
    layouts = [_layout("table", each, options, labels is None) for each in files]
    layouts += [_layout("labels", labels, options)] if labels is not None else []
    layouts += [_layout("items", items, options)] if items is not None else []
    roles.require_use(layouts, options)
    roles.refuse_both_sides(layouts)
    roles.refuse_doubts(layouts)

    found = Rows(cluster=roles.cluster_column(layouts, options))
    if not options.paths("table", "id"):
        found.other_ids = _other_ids(layouts[: len(files)])
    extras = [*options.group_by, *filter(None, [found.cluster]), *found.other_ids]
    for place, layout in enumerate(layouts):
        is_own_file = len(files) == 2 and layout.kind == "table"
        if layout.kind != "items" and not is_own_file:
            _take_system(layout, system)
        if "id" not in layout.roles and (len(layouts) > 1 or SYSTEM in layout.roles):
            cause = f"{layout.source.name} has no column 'id', so its rows cannot be matched. Name one with --column."
            raise Unclear(cause, *(("column", f"id={name}") for name in found.other_ids[:1]))
        sheet = _scored(layout.source) if _is_scored(layout) else sheets.read_sheet(layout, options, extras)
        if is_own_file:
            sheet = sheet.with_column(SYSTEM, [file_names(files)[place]] * sheet.size)
        if "judge" in layout.roles:
            found.judged.append(sheets.respelt(sheet, "judge", options.read_as))
        if "human" in layout.roles:
            found.labelled.append(sheets.long_form(sheet, layout, "human", options))
        if layout.kind == "items":
            found.items.append(sheet)
        found.notes += layout.notes
    _require_one_judge(found.judged)
    _require_equal_chances([*found.labelled, *found.items])
    return found


def _layout(kind: Kind, data: Data, options: Options, may_have_labels: bool = True) -> Layout:
    source = roles.opened(kind, data, replace(options, group_by=[SYSTEM, *options.group_by]))[1]
    if kind == "table" and is_path(data) and Layout("verdicts", source).is_our_output:
        return Layout(kind, source, {"id": ["id"], "judge": ["verdicts"]})
    if kind == "labels" and options.paths(kind, "human") is None and source.find("human"):
        options = replace(options, column={**options.column, "human": ["human"]})  # `validate` calls it `label`.
    layout = roles.assign(kind, source, options)
    if layout.export:
        raise BadInput(f"{source.name} is {layout.export.tool}'s export. Give a table with id, system and human.")
    if len(layout.roles.get("judge", ())) > 1:
        raise BadInput("A comparison has one column of verdicts. Give each system's verdicts in rows of their own.")
    layout.roles = {role: paths for role, paths in layout.roles.items() if role in (*ROLES, "config_hash")}
    if kind == "table" and not (may_have_labels and options.paths(kind, "human")):
        # A table needs no labels, but a column that may hold some is not passed over in silence.
        likely = [path for doubt in layout.doubts if doubt.role == "human" for path in doubt.likely]
        layout.doubts = [doubt for doubt in layout.doubts if doubt.role != "human"]
        if not may_have_labels:
            layout.roles.pop("human", None)
        elif likely and fold(likely[0]) != SYSTEM:
            layout.notes.append(f"If {likely[0]!r} holds people's labels, say so with --column human={likely[0]}.")
    return layout


def _take_system(layout: Layout, given: Sequence[str] | None) -> None:
    if given and not layout.source.find(given[0]):
        raise BadInput(f"There is no column {given[0]!r} in {layout.source.name}.")
    if given is None or given:
        if column := layout.source.find(given[0] if given else SYSTEM):
            layout.roles[SYSTEM] = [column]
        elif (column := layout.named(LIKE_SYSTEM)) and len(set(layout.source.sample(column))) <= names.MOST_GRADES:
            cause = f"{layout.source.name} has no column 'system'. For a pairwise judge, give --column system=."
            raise Unclear(cause, ("column", f"system={column}"))


def _other_ids(layouts: Sequence[Layout]) -> list[str]:
    own = [column for column in layouts[0].source.top if column not in layouts[0].roles.get("id", ())]
    likely = [*filter(names.is_id, own), *(column for column in own if names.squashed(column) in LIKE_ID)]
    shared = [column for column in likely if all(column in layout.source.top for layout in layouts)]
    return [] if any(map(_is_scored, layouts)) else shared[:MOST_OTHER_IDS]


def _is_scored(layout: Layout) -> bool:
    return layout.roles.get("judge") == ["verdicts"] and Layout("verdicts", layout.source).is_our_output


def _scored(source: Input) -> Sheet:
    """What `blindcheck score` or `judge` wrote, as a row for each item and question. Only `score` marks the passes."""
    several = "questions" in source.top

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row in source.rows():
            try:
                for name, part in (row["questions"] if several else {"": row}).items():
                    marks = {"judge": part["value"], "positive": part.get("positive"), "question": name}
                    yield line, {"id": row["id"], "config_hash": row["config_hash"]} | marks
            except (KeyError, TypeError, AttributeError):
                raise BadInput(f"{source.where(line)} is not a line that `blindcheck score` writes.") from None

    columns = ["id", "judge", "positive", "config_hash", *(["question"] if several else [])]
    sheet = source.sheet({name: name for name in columns}, rows())
    return sheet.with_column("id", sheet.checked_ids())


def _require_one_judge(judged: Sequence[Sheet]) -> None:
    hashes = sorted({each[:12] for sheet in judged for each in sheet.distinct("config_hash", text) if each})
    if len(hashes) > 1:
        raise BadInput(
            f"The verdicts are by different judges, whose hashes start {hashes[0]!r} and {hashes[1]!r}. Their "
            "difference would be taken for the systems'. Score both systems with one judge."
        )


def _require_equal_chances(found: Sequence[Sheet]) -> None:
    for sheet in found:
        if len(sheet.distinct("inclusion_prob", share) - {None}) > 1:
            raise BadInput(
                f"{sheet.name} gives its items different chances of being labelled, under "
                f"{sheet.header('inclusion_prob')!r}. A comparison needs a simple random sample of the pairs."
            )


def refuse_wrong_ids(sides: Sequence[Sheet], other_ids: Sequence[str], pairs: int) -> None:
    """An id of each output, and not of each input, pairs none of them, or only those that happen to be the same."""
    for column in other_ids:
        keys = [set(side.columns[extra(column)]) for side in sides]
        is_key = all(len(own) >= len(set(side.columns["id"])) for own, side in zip(keys, sides, strict=True))
        if is_key and (better := len(keys[0] & keys[1] - {""})) > pairs:
            raise Unclear(
                f"{sides[0].header('id')!r} pairs {pairs:,} of the two systems' outputs, and {column!r} would pair "
                f"{better:,}. Say which column names the input that both systems were given.",
                ("column", f"id={column}"),
            )
