"""The items whose verdicts an uploader has had sight of, as far as the files hold their text."""

from collections.abc import Iterator
from itertools import combinations

from blindcheck.files import pick
from blindcheck.tables import roles
from blindcheck.tables.layout import Layout
from blindcheck.tables.options import Files, Options
from labelling.exposure import Fingerprint

MOST_TEXTS = 4


def fingerprints(files: Files, options: Options) -> list[Fingerprint]:
    found: dict[Fingerprint, None] = {}
    for layout in {layout.source: layout for layout in roles.layouts(files, options)}.values():
        found |= dict.fromkeys(_of_file(layout, options))
    return list(found)


def _of_file(layout: Layout, options: Options) -> Iterator[Fingerprint]:
    source, fields = layout.source, options.config and options.config.fields
    if fields and all(map(source.find, fields.candidates)):
        paths = {column: path for column in fields.columns if (path := source.find(column))}
        for _, row in source.rows():
            texts = {column: pick(row, path) or "" for column, path in paths.items()}
            yield Fingerprint.of_fields(texts, fields.candidates)
    elif columns := _text_columns(layout):
        # Nothing says which texts were judged, so any one of them, or any two, counts as an item.
        for _, row in source.rows():
            cells = [cell for column in columns if (cell := pick(row, column))]
            for candidates in (*combinations(cells, 1), *combinations(cells, 2)):
                yield Fingerprint.of((), candidates)


def _text_columns(layout: Layout) -> list[str]:
    """The longest of the columns that have no role and hold words."""
    samples = {column: layout.source.sample(column) for column in layout.free()}
    leaves = [column for column in samples if not any(other.startswith(f"{column}.") for other in samples)]
    wordy = [column for column in leaves if any(" " in value or not value.isascii() for value in samples[column])]
    return sorted(wordy, key=lambda column: -sum(map(len, samples[column])))[:MOST_TEXTS]
