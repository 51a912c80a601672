"""Each peer is installed in a virtual environment of its own, and is only ever run as another process.

So is the released commit, with the packages that it pinned.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = Path(os.environ.get("BLINDCHECK_TEST_PEERS") or ROOT / ".peers").resolve()
RELEASED_COMMIT = "75c3f17"
RELEASED_SOURCE = FOLDER / "release" / RELEASED_COMMIT
PINS = {
    "release": ["-r", f"{RELEASED_COMMIT}/requirements-dev.txt", "-e", f"./{RELEASED_COMMIT}"],
    "potato": ["potato-annotation==2.12.1", "openai"],
    "label-studio": ["label-studio==1.23.2"],
    "judgegate": ["judgegate==0.1.0"],
    "truescore": ["truescore==0.7.4"],
}


def program(peer: str, name: str) -> str:
    return str(FOLDER / peer / "bin" / name)


def install(peer: str) -> None:
    """Does nothing if these pins are installed already."""
    folder, pins = FOLDER / peer, " ".join(PINS[peer])
    installed = folder / "installed"
    if installed.exists() and installed.read_text() == pins:
        return
    print(f"Installing {pins} into {folder}. This can take a few minutes.", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    if peer == "release":
        RELEASED_SOURCE.mkdir(exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASED_COMMIT], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=RELEASED_SOURCE, check=True)
    subprocess.run([program(peer, "pip"), "install", "--quiet", *PINS[peer]], cwd=folder, check=True, stdout=sys.stderr)
    installed.write_text(pins)


def environment(home: Path, **settings: str) -> dict[str, str]:
    """Nothing is inherited but the search path, so a peer finds none of the user's keys or settings."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", **settings}
