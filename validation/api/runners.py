"""The routes that `blindcheck run` uses, and its token, which opens no others."""

from typing import Annotated, Any, Literal

from django.core.exceptions import PermissionDenied
from ninja import Field, Schema

from accounts import links
from accounts.access import LEADS, Request, enter
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import from_canonical
from judging.code import offers
from validation.api.bodies import Body
from validation.api.routes import PROJECT, Routes, Token

RUNNER = ("runner",)
Key = Annotated[str, Field(pattern=r"^[A-Za-z0-9_:]{1,64}$")]


class RunnerToken(Token):
    """It works for as long as the person who made it leads its project."""

    def authenticate(self, request: Any, token: str) -> bool:
        found = links.runner_token(token.strip())
        if found is None and links.token_owner(token.strip()):
            raise PermissionDenied("This needs a runner token. A lead can make one on the project's Runners page.")
        if found is None or found.project_id is None:
            return False
        request.user = found.user
        enter(request, found.project_id, LEADS)
        return True


tokens = Routes(tags=["Runners"])
routes = Routes(tags=["Runners"])
routes.token = RunnerToken


class NewToken(Schema):
    token: str = Field(description="Shown once. Revoke it on your account page.")


class Hello(Body):
    config: dict[str, Any] = Field(description="All that is hashed, as a judge's `config` has it.")


class Admitted(Schema):
    project: str
    judge: str
    warning: str


class CallAnswer(Body):
    returned: str | None = Field(None, description="What the code returned, as JSON text.")
    trouble: Literal["broken", "timeout", "rejected"] = Field("broken", description="If it returned nothing.")
    message: str = Field("", max_length=2000, description="Pages show it, so it must hold nothing that the code said.")


class Exchange(Body):
    runner: str = Field(pattern=r"^[0-9a-f]{32}$", description="Random, and new at each start.")
    hash: str = Field(pattern=r"^[0-9a-f]{64}$")
    concurrency: int = Field(ge=1, le=1024)
    answers: dict[Key, CallAnswer] = Field(max_length=4096, description="By the call's key.")
    holding: list[Key] = Field(max_length=4096, description="Any other call that it had taken is offered again.")
    wanted: int = Field(ge=0, le=2048)
    leaving: bool = False


class Exchanged(Schema):
    calls: dict[str, str] = Field(description="By key, the item to give the code, as JSON text.")
    withdrawn: list[str] = Field(description="Calls that it holds and should not begin.")


@tokens.route("POST", f"{PROJECT}/runner-tokens", LEADS, NewToken, 201)
def create_runner_token(request: Request, project_id: int) -> dict[str, str]:
    """Make a token for `blindcheck run`

    It can take and answer the calls of this project's code judges, and nothing else.
    """
    return {"token": links.create_runner_token(actor=request.user, project=request.project)}


@routes.route("POST", "/runner/connect", RUNNER, Admitted)
def connect_runner(request: Request, body: Hello) -> dict[str, str]:
    """Check that a runner has the code of one of the project's judges"""
    try:
        config = from_canonical(body.config)
    except (KeyError, TypeError) as error:
        raise BadInput("`config` is not a judge's whole form. Use the server's version of Blindcheck.") from error
    judge, warning = offers.admit(request.project.pk, config)
    return {"project": request.project.name, "judge": judge.name, "warning": warning}


@routes.route("POST", "/runner/exchange", RUNNER, Exchanged)
def exchange_calls(request: Request, body: Exchange) -> offers.Exchanged:
    """Hand in answers, and take more calls

    A runner that is silent for ten seconds is taken to be gone, and its calls go to others.
    """
    endpoint = offers.served_by(request.project.pk, body.hash)
    if endpoint is None:
        raise Refused("This project has no code judge with that hash.")
    return offers.exchange(
        endpoint,
        runner=body.runner,
        concurrency=body.concurrency,
        answers={key: answer.model_dump() for key, answer in body.answers.items()},
        holding=body.holding,
        wanted=body.wanted,
        leaving=body.leaving,
    )
