"""A team's folder, with a judge file and its code."""

import json
import textwrap

CLASSIFY = 'mode = "classify"\nrubric = "Is it good?"\n{top}\n[fields]\ncandidates = ["text"]\n'
PAIRWISE = 'mode = "pairwise"\nrubric = "Which is better?"\n{top}\n[fields]\ncandidates = ["a", "b"]\n'
FUNCTION = 'function = "own:judge"'

# Notes each call in calls.log, so that a test can count them.
NOTING = """
def note(item):
    with open("calls.log", "a") as log:
        log.write(" ".join(item.values()) + "\\n")
"""


def write_judge(folder, source, *, form=CLASSIFY, top="", code=FUNCTION, limits=""):
    (folder / "own.py").write_text(textwrap.dedent(source) + NOTING)
    (folder / "judge.toml").write_text(f"{form.format(top=top)}\n[code]\n{code}\n\n[endpoint]\n{limits}\n")
    return folder / "judge.toml"


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def calls(folder):
    log = folder / "calls.log"
    return log.read_text().splitlines() if log.exists() else []
