"""Kappa's interval, from two lists of labels as text."""

import json
import subprocess
import sys

from sklearn.metrics import cohen_kappa_score

from benchmarks.installation import GRADES
from benchmarks.peers.environments import ROOT, program
from benchmarks.peers.tool import NotDone
from benchmarks.record import simulate


async def measure(tool: str, count: int) -> dict[str, float]:
    labels, verdicts = simulate(count)
    human, judge = labels.label[::2].tolist(), verdicts.verdict[::2].tolist()
    python = sys.executable if tool == "blindcheck" else program(tool, "python")
    given = json.dumps([human, judge, GRADES]).encode()
    output = subprocess.check_output([python, "-m", "benchmarks.peers.kappa_timer", tool], input=given, cwd=ROOT)
    seconds, lower, upper = json.loads(output)
    if not lower < (kappa := cohen_kappa_score(human, judge)) < upper:
        raise NotDone(f"Kappa is {kappa:.3f}, outside the interval from {lower:.3f} to {upper:.3f}.")
    return {"kappa": 1000 * seconds}
