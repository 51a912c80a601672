"""The files of a code judge on the team's machine: which Python runs them, and whether they are still as hashed."""

import hashlib
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from blindcheck.errors import BadInput


def choose_python(named: str | None, folder: Path, environment: Mapping[str, str]) -> str:
    """The one named; the active environment's, unless that is our own; the nearest .venv's; or else our own."""
    if named := named or environment.get("BLINDCHECK_PYTHON"):
        found = shutil.which(Path(named) / "bin" / "python" if Path(named).is_dir() else named)
        if found is None:
            raise BadInput(f"There is no Python at {named}. Name the program, or its virtual environment's folder.")
        return str(Path(found).absolute())  # Not resolved: a virtual environment's Python is a link out of it.
    active = [environment.get("VIRTUAL_ENV")]
    if environment.get("CONDA_DEFAULT_ENV") != "base":  # Conda activates that one in every shell.
        active.append(environment.get("CONDA_PREFIX"))
    homes = [Path(home) for home in active if home and Path(home).resolve() != Path(sys.prefix).resolve()]
    for parent in (folder, *folder.parents):
        # Anyone can make a folder in /tmp, so another person's is never run.
        if (home := parent / ".venv").is_dir() and home.stat().st_uid == os.getuid():
            homes.append(home)
    pythons = (home / "bin" / "python" for home in homes)
    return str(next((python for python in pythons if python.exists()), sys.executable))


class HashedFiles:
    def __init__(self, folder: Path, digests: Mapping[str, str]) -> None:
        self._digests = digests
        self._paths = {name: (folder / name).resolve() for name in digests}
        self._folder = folder
        self._checked: object = None
        self._changed: list[str] = []

    @property
    def paths(self) -> list[str]:
        return [str(path) for path in self._paths.values()]

    def state(self) -> object:
        """It differs after any write to one of the files, even one that was undone."""
        try:
            stats = [(self._folder / name).stat() for name in self._digests]
        except OSError:
            return object()
        return [(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]

    def changed(self) -> list[str]:
        """The names of those that no longer have their digest. They are read only if their state has moved."""
        if (state := self.state()) != self._checked:
            self._changed = [name for name, digest in self._digests.items() if self._digest(name) != digest]
            self._checked = state
        return self._changed

    def _digest(self, name: str) -> str | None:
        try:
            return hashlib.sha256((self._folder / name).read_bytes()).hexdigest()
        except OSError:
            return None
