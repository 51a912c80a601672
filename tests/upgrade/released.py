"""An installation made by the first release itself. `python -m tests.upgrade.released FOLDER` makes one to keep."""

import io
import json
import os
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

from filelock import FileLock

from tests.needs import ROOT, need

COMMIT = "75c3f17"
HERE = Path(__file__).parent


class Released:
    """In its folder: the release's `code`, the data folder `state`, `backup.zip`, and the record and judge files."""

    def __init__(self, folder):
        self.folder, self.code, self.data = folder, folder / "code", folder / "state"
        self.backup = folder / "backup.zip"
        folder.mkdir(exist_ok=True)
        with FileLock(folder / "lock"):  # The processes of a parallel run share one.
            if not (folder / "seen.json").exists():
                self._make()
        self.made = json.loads((folder / "made.json").read_text())
        self.seen = json.loads((folder / "seen.json").read_text())

    def python(self, *arguments, environment=None):
        """Runs the release's code, on its own installation or on the one in `environment`."""
        own = {name: value for name, value in os.environ.items() if not name.startswith("BLINDCHECK_")}
        own["BLINDCHECK_DATA_DIR"] = str(self.data)
        code = {"PYTHONPATH": str(self.code), "DJANGO_SETTINGS_MODULE": "blindcheck.settings"}
        command = [sys.executable, "-P", *map(str, arguments)]
        result = subprocess.run(command, env=(environment or own) | code, cwd=self.folder, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout.decode()

    def _make(self):
        with release_files() as files:
            files.extractall(self.code, filter="data")
        self.python(HERE / "filling.py", self.folder)
        seen = self.python(HERE / "observing.py", self.folder)
        (self.folder / "seen.json").write_text(seen)


def release_files():
    need(_archive(), f"this copy's history lacks the first release, {COMMIT}")
    return tarfile.open(fileobj=io.BytesIO(_archive()))


@cache
def _archive():
    return subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True).stdout


if __name__ == "__main__":
    Released(Path(sys.argv[1]).absolute())
