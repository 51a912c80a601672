"""The corrected difference of two systems, from arrays."""

import json
import os
import subprocess
import sys

from benchmarks.peers.environments import ROOT, program


async def measure(tool: str, pairs: int) -> dict[str, float]:
    python = sys.executable if tool == "blindcheck" else program(tool, "python")
    command = [python, "-m", "benchmarks.peers.compare_timer", tool, str(pairs)]
    # Idle threads would count as processor time.
    one_thread = {"PATH": os.environ["PATH"], "OPENBLAS_NUM_THREADS": "1"}
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=one_thread))
