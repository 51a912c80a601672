"""What the steps share: which of them need a visit, and saving one without losing or overwriting anybody's work.

The browser keeps what is typed into a step until it hears that the step was saved. See static/js/setup.js.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from pydantic_core import to_jsonable_python

from accounts.access import Request
from blindcheck.errors import Refused, UserError
from validation.models import Round
from validation.pages.kept import forget_typed
from validation.rounds import drafts, fitting, registration

Context = dict[str, Any]
STEPS = ("items", "judge", "people", "plan", "start")
LEADS_TO = {"judge": "the judge", "people": "people", "plan": "the plan", "start": "review"}
CHANGED_ELSEWHERE = (
    "This step was changed in another tab, or by someone else, so what you see here has not been saved. "
    "Send it again to replace their changes."
)


def next_step(draft: Round, after: str = "") -> str:
    """The first step that needs a visit. The others stand as they are, and the last step shows what they hold."""
    later = STEPS[STEPS.index(after) + 1 :] if after else STEPS
    return next(step for step in later if _needs_a_visit(draft, step))


def _needs_a_visit(draft: Round, step: str) -> bool:
    design = draft.design
    match step:
        case "items":
            return not design.mode
        case "judge":
            judges = [entrant.judge for entrant in draft.entrants.select_related("judge")]
            misfits = [judge for judge in judges if fitting.problem(design, judge.settings)]
            return not judges or bool(misfits or drafts.awaiting_verdicts(draft))
        case "people":
            return not registration.still_blind(draft, design.annotator_ids) if design.fields else True
        case "plan":  # The last step asks for the one guess that matters, which will do for one question.
            return len(design.questions) > 1 and not (design.guess or design.by_question)
    return True


def address(draft: Round, step: str) -> str:
    return reverse("setup", args=[draft.project_id, draft.pk, step])


def go(draft: Round, step: str, query: str = "") -> HttpResponse:
    return redirect(address(draft, step) + query)


@dataclass
class Step:
    """One request to one step's form."""

    request: Request
    draft: Round
    name: str
    edits: Callable[[Round], object]  # All that sending the form would replace.
    part: str = ""  # Which of the step's forms, if it has several.

    @property
    def key(self) -> str:
        """Under which the browser keeps what is typed."""
        return f"{self.request.user.pk}.{self.draft.queue_id}.{self.name}.{self.part}"

    @property
    def version(self) -> str:
        return hashlib.sha256(json.dumps(to_jsonable_python(self.edits(self.draft))).encode()).hexdigest()

    def require_unchanged(self) -> None:
        if self.request.POST.get("version", self.version) != self.version:
            raise Refused(CHANGED_ELSEWHERE)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """All of it or nothing, and only over what the page showed."""
        try:
            with drafts.editing(self.draft):
                self.require_unchanged()
                yield
        except UserError:
            if Round.objects.filter(pk=self.draft.pk).exists():
                self.draft.reload()  # It holds changes that were rolled back.
            raise

    def saved(self, step: str = "", query: str = "") -> HttpResponse:
        """Goes to the step whose link was followed, or else to the one given or the next that needs a visit."""
        wanted = self.request.POST.get("go")
        step = wanted if wanted in STEPS else step or next_step(self.draft, after=self.name)
        return forget_typed(go(self.draft, step, query), self.key)

    def unsaved(self, **context: Any) -> Context | HttpResponse:
        """The form, with any errors. Those do not bar the way back: the browser keeps what was typed."""
        wanted = self.request.POST.get("go")
        if wanted in STEPS[: STEPS.index(self.name)]:
            return go(self.draft, wanted)
        onward = LEADS_TO[next_step(self.draft, after=self.name)]
        return context | {"kept_as": self.key, "version": self.version, "onward": onward}
