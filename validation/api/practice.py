"""Practice on a pilot's settled items."""

from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field

from accounts.access import LEADS, Request
from validation.api.answers import Answer
from validation.api.bodies import Body
from validation.api.routes import PROJECT, Routes
from validation.models import Round
from validation.pilots import practice

routes = Routes(tags=["Pilots"])
PRACTICE = f"{PROJECT}/pilots/{{int:pilot_id}}/practice"


class Offer(Body):
    annotator_ids: list[int]
    size: int = Field(practice.DEFAULT_SIZE, description=f"Items for each person, up to {practice.MAX_SIZE}.")


class Practice(Answer):
    id: int = Field(description="The annotator's.")
    username: str
    size: int
    answered: int
    matched: dict[str, int] = Field(description="By question, how many answered items got the agreed answer.")


@routes.route("POST", PRACTICE, LEADS)
def offer_practice(request: Request, project_id: int, pilot_id: int, body: Offer) -> None:
    """Give people practice on a finished pilot's settled items

    They see the agreed answer and its reason after each, and may then no longer label that item. Someone who already
    has practice from this pilot is topped up to `size`.
    """
    practice.offer(actor=request.user, pilot=_find(request, pilot_id), **body.model_dump())


@routes.route("GET", PRACTICE, LEADS, list[Practice])
def list_practice(request: Request, project_id: int, pilot_id: int) -> list[dict[str, Any]]:
    """How each person's practice has gone"""
    return [
        {
            "id": result.practice.user_id,
            "username": result.practice.user.username,
            "size": result.size,
            "answered": len(result.answered),
            "matched": dict(result.matched),
        }
        for result in practice.results_of(_find(request, pilot_id))
    ]


@routes.route("DELETE", f"{PRACTICE}/{{int:annotator_id}}", LEADS)
def withdraw_practice(request: Request, project_id: int, pilot_id: int, annotator_id: int) -> None:
    """Take someone's practice back, with its answers"""
    practice.withdraw(actor=request.user, pilot=_find(request, pilot_id), annotator_id=annotator_id)


def _find(request: Request, pilot_id: int) -> Round:
    return get_object_or_404(Round.objects.pilots(request.project.pk), pk=pilot_id)
