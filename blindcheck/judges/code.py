"""A judge file's [code] table: the team's own function or command, known by the content of its files."""

import hashlib
import posixpath
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from blindcheck.errors import BadInput
from blindcheck.judges.sections import Name, Section, Verbatim

FilePath = Annotated[str, Field(min_length=1, max_length=1000)]
Digest = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]


class Code(Section):
    function: Name | None = None
    command: tuple[Verbatim, ...] = Field(default=(), max_length=100)
    files: tuple[FilePath, ...] = Field(default=(), max_length=1000)
    # SHA-256 by path from the judge file's folder. With these, a server knows the judge without having its code.
    digests: dict[FilePath, Digest] = Field(default={}, max_length=1100)

    @property
    def name(self) -> str:
        return self.function or " ".join(self.command)[:200].strip()

    def with_digests(self, folder: Path) -> Self:
        """With the digests of its files as they are now, whatever it had before."""
        paths = sorted({*self._own_files(folder), *self.files})
        if not paths:
            raise BadInput("`code.command` names no file, so an edit would go unseen. List its code in `code.files`.")
        return self.model_copy(update={"digests": {path: _digest(folder, path) for path in paths}})

    def _own_files(self, folder: Path) -> list[str]:
        if self.function:
            module = self.function.partition(":")[0].replace(".", "/")
            for path in (f"{module}/__init__.py", f"{module}.py"):  # In the order in which Python looks.
                if _is_file(folder / path):
                    return [path]
            raise BadInput(f"`code.function` is {self.function!r}, but there is no {module}.py in {folder}.")
        program, *arguments = self.command
        # An interpreter differs from machine to machine, so the program counts only if it is a script of the team's.
        words = [program, *arguments] if "/" in program and _is_script(folder, program) else arguments
        return [posixpath.normpath(word) for word in words if _is_file(folder / word)]

    @field_validator("function")
    @classmethod
    def _check_function(cls, function: str | None) -> str | None:
        module, _, name = (function or "").partition(":")
        if function and not all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
            raise ValueError(f'{function!r} must name a module and a function, as in "evals.helpful:judge".')
        return function

    @field_validator("files")
    @classmethod
    def _tidy_files(cls, files: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({posixpath.normpath(path) for path in files}))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.function) == bool(self.command):
            raise ValueError("give either `function` or `command`.")
        return self


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # A command's argument may be too long to be a path.
        return False


def _is_script(folder: Path, program: str) -> bool:
    try:
        with (folder / program).open("rb") as file:
            return file.read(2) == b"#!"
    except (OSError, ValueError):
        return False


def _digest(folder: Path, path: str) -> str:
    if not _is_file(folder / path):
        raise BadInput(f"`code.files` names {path!r}, which is not a file in {folder}.")
    try:
        with (folder / path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise BadInput(f"Cannot read the judge's file {path}: {error.strerror}.") from error
