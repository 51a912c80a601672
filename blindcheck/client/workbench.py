"""Improving a judge on the project's open labels."""

from collections.abc import Mapping
from typing import Any, Self

from blindcheck import design
from blindcheck.client import waiting
from blindcheck.client.connection import Connection
from blindcheck.client.resources import Addressed
from blindcheck.errors import Refused

Caps = design.Caps | Mapping[str, float | None] | None


class Suggestion(Addressed):
    """New wording that a model wrote. The judge stays as it is until you apply it."""

    collection = "suggestions"
    judge_id: int
    question: str
    is_under_way: bool
    runs: list[dict[str, Any]]
    problem: str
    failure: str
    explanation: str
    wording: str | None
    held_out: dict[str, dict[str, Any]]
    dismissed: bool
    applied_id: int | None

    def wait(self, timeout: float | None = None) -> dict[str, Any]:
        """How its wording did on the held-out items: `direction`, `is_clear`, `difference`, `fixed` and `broken`."""

        def look() -> waiting.Pending | None:
            if not self.refresh().is_under_way:
                return None
            return waiting.for_runs(self.runs, "The suggestion is being written and measured.", problem=self.problem)

        waiting.until_done(look, timeout)
        if self.question not in self.held_out:
            raise Refused(self.failure or "This suggestion was dismissed, or its held-out items are no longer open.")
        return self.held_out[self.question]

    def apply(self) -> Self:
        """Makes it the judge's next version, whose id is then `applied_id`."""
        return self._change("POST", "", {"step": "apply"})

    def dismiss(self) -> Self:
        return self._change("POST", "", {"step": "dismiss"})

    def resume(self, caps: Caps = None) -> Self:
        """After a pause. `caps` replaces all three caps."""
        return self._change("POST", "", {"step": "resume", "caps": caps})


def measure(connection: Connection, path: str, caps: Caps, timeout: float | None, **query: int) -> dict[str, Any]:
    """Starts to measure the judge at `path`, and waits for the result."""
    found = connection.write("POST", f"{path}/measure", {"caps": caps})

    def look() -> waiting.Pending | None:
        found.update(connection.get(f"{path}/measure", **query))
        if not found["is_under_way"]:
            return None
        return waiting.for_runs([found["run"]], "The open items are being judged.", problem=found["problem"])

    waiting.until_done(look, timeout)
    return found
