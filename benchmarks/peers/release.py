"""The released commit, measured by its own copy of these benchmarks, which alone knows its modules."""

import json
import os
import subprocess
from collections.abc import Iterable

from benchmarks.peers.environments import RELEASED_SOURCE, program
from benchmarks.peers.tool import NotDone
from tests.browser import CHROMIUM

SCRIPT = """
import asyncio, json, signal, sys
from benchmarks.peers.__main__ import Run

signal.signal(signal.SIGTERM, signal.default_int_handler)
rows, sizes = json.loads(sys.argv[1])
run = Run(rows, ["blindcheck"], sizes)
asyncio.run(run.all())
print(json.dumps([[[*key[:2], value] for key, value in run.figures.items()], run.failures]))
"""


def measure(rows: Iterable[str], sizes: Iterable[int] = ()) -> list[tuple[str, int, float]]:
    """Each figure's name, size and value."""
    command = [program("release", "python"), "-c", SCRIPT, json.dumps([list(rows), list(sizes)])]
    environment = os.environ | {"PYTHONPATH": str(RELEASED_SOURCE), "BLINDCHECK_TEST_CHROMIUM": CHROMIUM or ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=RELEASED_SOURCE, env=environment, text=True, **pipes) as process:
        try:
            output, log = process.communicate()
        finally:
            process.terminate()  # If this run is interrupted, that one must still stop its servers.
    figures, failures = json.loads(output.splitlines()[-1]) if process.returncode == 0 else ([], True)
    if failures:
        raise NotDone(f"The release's own benchmark failed:\n{log[-4000:]}")
    return figures
