"""What a page or the API shows before the columns are confirmed."""

from dataclasses import dataclass

from blindcheck.tables import joining, roles
from blindcheck.tables.layout import Doubt, Layout
from blindcheck.tables.options import ROLES, Files, Kind, Options

SAMPLES = 5
SAMPLE_CHARACTERS = 200


@dataclass(frozen=True)
class Column:
    path: str  # As `Options.column`, `group_by` and `cluster` take it.
    samples: list[str]  # Its first few different values.


@dataclass(frozen=True)
class FilePreview:
    kind: Kind
    name: str
    columns: list[Column]
    scores: list[str]  # In another tool's export, the names that `human` or `judge` can take as well as a column.
    possible_roles: tuple[str, ...]
    roles: dict[str, list[str]]  # Those that would be taken.
    unclear: list[Doubt]


@dataclass(frozen=True)
class Preview:
    files: list[FilePreview]  # An export that holds both labels and verdicts is listed as each.
    cluster: str | None  # The column that would say which items belong together.
    notes: list[str]

    @property
    def is_clear(self) -> bool:
        return not any(file.unclear for file in self.files)


def preview(files: Files, options: Options | None = None) -> Preview:
    """An unclear role is listed and not raised. A file that cannot be read at all raises BadInput.

    Faults in the values, such as a class that was never declared, are found only by `read_evidence`.
    """
    options = options or Options()
    found = roles.layouts(files, options)
    joining.settle_ids(found, options)
    notes = [note for layout in found for note in layout.notes]
    return Preview(list(map(_file, found)), roles.cluster_column(found, options), notes)


def _file(layout: Layout) -> FilePreview:
    source = layout.source
    columns = [
        Column(path, [value[:SAMPLE_CHARACTERS] for value in list(dict.fromkeys(source.sample(path)))[:SAMPLES]])
        for path in source.columns
    ]
    possible = ROLES[layout.kind]
    return FilePreview(layout.kind, source.name, columns, layout.scores, possible, layout.roles, layout.doubts)
