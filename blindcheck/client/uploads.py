"""DataFrames, files and judges, as the server takes them."""

import json
import os
import tempfile
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from blindcheck.client import waiting
from blindcheck.client.connection import Connection
from blindcheck.errors import BadInput
from blindcheck.judges import JudgeConfig, load_judge_file, parse_config, to_toml

if TYPE_CHECKING:
    from pandas import DataFrame

Rows: TypeAlias = "str | os.PathLike[str] | DataFrame | Sequence[Mapping[str, Any]]"
JudgeSettings: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | JudgeConfig


def config_of(judge: JudgeSettings, *, imported: bool = False) -> JudgeConfig:
    """Reading a code judge's file hashes its code, and runs none of it."""
    if isinstance(judge, JudgeConfig):
        return judge
    if isinstance(judge, str | os.PathLike):
        return load_judge_file(Path(judge), imported=imported).config
    if not isinstance(judge, Mapping):
        raise BadInput(f"Give the path of a judge file, or its settings as a dict, not {judge!r}.")
    return parse_config({name: value for name, value in judge.items() if name != "endpoint"}, imported=imported)


def settings_of(config: JudgeConfig) -> dict[str, Any]:
    return tomllib.loads(to_toml(config))


def upload(
    connection: Connection,
    path: str,
    tables: Sequence[tuple[str, Rows]],
    *,
    judge: JudgeSettings | None = None,
    name: str = "",
    form: Mapping[str, str | None] | None = None,
) -> Any:
    """Each table goes in the form field that is named beside it. `name` is for those that are not files."""
    files: list[tuple[str, tuple[str, Any]]] = []
    if judge is not None:
        files.append(("judge", ("judge.toml", to_toml(config_of(judge, imported=True)).encode())))
    with ExitStack() as stack:
        for field, rows in tables:
            file_name = Path(rows).name if isinstance(rows, str | os.PathLike) else f"{name or field}.jsonl"
            file = _opened(rows, stack)
            files.append((field, (file_name, stack.enter_context(waiting.sending(file, file_name)))))
        data = {field: value for field, value in (form or {}).items() if value is not None}
        return connection.write("POST", path, files=files, data=data)


def _opened(rows: Any, stack: ExitStack) -> IO[bytes]:
    if isinstance(rows, str | os.PathLike):
        try:
            return stack.enter_context(Path(rows).open("rb"))
        except OSError as error:
            raise BadInput(f"Cannot read {rows}: {error.strerror}.") from None
    if hasattr(rows, "itertuples"):
        each_row: Iterable[Any] = _rows_of_frame(rows)
    elif isinstance(rows, Sequence) and all(isinstance(row, Mapping) for row in rows):
        each_row = rows
    else:
        raise BadInput("Give the path of a file, a pandas DataFrame, or a list with a dict for each row.")
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.writelines(json.dumps(dict(row), default=_cell).encode() + b"\n" for row in each_row)
    file.seek(0)
    return file


def _rows_of_frame(frame: Any) -> Iterable[dict[str, Any]]:
    named_levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    if named_levels:
        frame = frame.reset_index(level=named_levels)
    columns = [str(column) for column in frame.columns]
    if twice := [column for column in columns if columns.count(column) > 1]:
        raise BadInput(f"The DataFrame has two columns named “{twice[0]}”. Rename or drop one.")
    # One missing value makes pandas hold whole numbers as floats. This turns 4.0 back into 4.
    cells = frame.convert_dtypes().astype(object)
    for row in cells.where(cells.notna(), None).itertuples(index=False, name=None):
        yield dict(zip(columns, row, strict=True))


def _cell(value: Any) -> Any:
    """NumPy's numbers and arrays keep their values. Dates and the like become text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
