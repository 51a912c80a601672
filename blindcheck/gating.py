"""The gate as one line in a test."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.records.gate import Decision


def require_gate(
    record: str | os.PathLike[str] | None = None,
    *,
    judge: str | os.PathLike[str],
    question: str | Sequence[str] = (),
    signer: str | None = None,
    max_age: float | None = None,
    server: str | None = None,
    project: int | None = None,
) -> Decision:
    """Fails a test unless `blindcheck gate` passes. Every argument is the command's option of that name.

    Parameters
    ----------
    record
        The path of a signed record. Give this or `server`.
    judge
        The path of the judge file that you are about to rely on.
    question
        One or more questions that alone decide. By default, all do.
    signer, max_age
        The only public key to accept, and how many days old a download's status may be.
    server, project
        A server to ask, with the token in BLINDCHECK_TOKEN, and the id of the one project to look in.

    Returns
    -------
    Decision
        If it passed. Its `checks` and `notes` are those of `blindcheck gate --json`.

    Raises
    ------
    AssertionError
        If the gate refuses or is undecided, with all that the command would print.
    BadInput
        If a file cannot be read, a question is unknown, or a server does not answer.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    named = {"judge": os.fspath(judge), "signer": signer, "max-age": max_age, "server": server, "project": project}
    arguments = [f"--{name}={value}" for name, value in named.items() if value is not None]
    arguments += [f"--question={name}" for name in ([question] if isinstance(question, str) else question)]
    if record is not None:
        arguments += ["--", os.fspath(record)]
    decision = Decision.from_dict(_run_gate(arguments))
    if decision.exit_code:
        raise AssertionError("\n".join(decision.lines))
    return decision


def _run_gate(arguments: list[str]) -> Any:
    """In a process of its own, since asking a local installation sets up Django, and the caller may have its own."""
    command = [sys.executable, "-P", "-m", "blindcheck", "gate", "--json", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout:
        raise BadInput(done.stderr.strip().removeprefix("blindcheck: "))
    return json.loads(done.stdout)
