"""Puts a request's design through the same forms as the set-up pages, so that both have one set of bounds."""

from typing import Any

from accounts.models import User
from validation.api import bodies
from validation.models import Validation
from validation.pages.forms import ColumnsForm, PeopleForm, PlanForm
from validation.rounds import drafts


def apply(draft: Validation, design: bodies.Design, actor: User) -> None:
    """Changes all that is given or nothing, and leaves a draft that could be registered."""
    given = design.model_dump(exclude_none=True)
    with drafts.editing(draft):
        name = bodies.cleaned(ColumnsForm.base_fields, {"name": given.get("name", draft.name)})
        drafts.change(draft, **name, **_people(draft, given))
        drafts.change(draft, **_plan(draft, design, given))
        drafts.check(draft, actor)


def _people(draft: Validation, given: dict[str, Any]) -> dict[str, Any]:
    everyone = list(drafts.annotators(draft.project_id).values_list("pk", flat=True))
    saved = {name: getattr(draft, name) for name in PeopleForm.base_fields} if draft.annotator_ids else {}
    values = {"annotator_ids": everyone} | saved | given
    form = PeopleForm(values | {"annotator_ids": sorted(set(values["annotator_ids"]))}, project_id=draft.project_id)
    bodies.valid(form)
    return form.design()


def _plan(draft: Validation, design: bodies.Design, given: dict[str, Any]) -> dict[str, Any]:
    criteria = design.criteria.model_dump() if design.criteria else {}
    caps = design.caps.model_dump() if design.caps else {}
    saved = {**PlanForm(None, draft).initial, "stratified": draft.stratified}  # A script gets no planner's advice.
    values = {**saved, **given, **given.get("guess", {}), **criteria, **caps}
    form = PlanForm(bodies.typed(PlanForm.base_fields, values), draft)
    bodies.valid(form)
    # The form leaves out a criterion that the design cannot meet. One that was asked for is kept, to be refused.
    return form.design() | ({"criteria": criteria} if criteria else {})
