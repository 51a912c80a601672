"""Who you are, your projects and their people, and datasets."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from ninja import File, Form, UploadedFile

from accounts import actions
from accounts.access import ADMIN, LEADS, Request, roles_of
from accounts.models import Project, User
from blindcheck.errors import BadInput
from labelling import importing
from labelling.models import Dataset
from validation import dataset_uses, deleting
from validation.api import answers, bodies
from validation.api.routes import ANYONE, PROJECT, Routes

people, datasets = Routes(tags=["Projects"]), Routes(tags=["Datasets"])
DATASET = f"{PROJECT}/datasets/{{int:dataset_id}}"


@people.route("GET", "/me", ANYONE, answers.Me)
def get_me(request: Request) -> User:
    """Whose token this is"""
    return request.user


@people.route("GET", "/projects", ANYONE, list[answers.Project])
def list_projects(request: Request) -> list[dict[str, Any]]:
    """The projects in which you have a role"""
    found: dict[Project, list[str]] = {}
    for membership in request.user.memberships.select_related("project").order_by("project", "role"):
        found.setdefault(membership.project, []).append(membership.role)
    return [{"id": project.pk, "name": project.name, "roles": roles} for project, roles in found.items()]


@people.route("GET", f"{PROJECT}/members", (*LEADS, ADMIN), list[answers.Member])
def list_members(request: Request, project_id: int) -> list[dict[str, Any]]:
    """The project's people, with their ids and roles"""
    here = Prefetch("memberships", request.project.memberships.order_by("role"))
    users = User.objects.filter(memberships__project=project_id).distinct().order_by("username").prefetch_related(here)
    return [_member(user, [each.role for each in user.memberships.all()]) for user in users]


@people.route("POST", f"{PROJECT}/invitations", (*LEADS, ADMIN), answers.Invited, 201)
def invite(request: Request, project_id: int, body: bodies.Invitation) -> dict[str, Any]:
    """Add someone to the project

    A new name gets a link, which you send them yourself. If another project has invited them too, an admin makes it.
    """
    name = _username(body.name)
    if not body.roles:
        raise BadInput("`roles`: Name at least one role.")
    path = actions.invite(actor=request.user, project=request.project, name=name, roles=body.roles)
    user = User.objects.get(username__iexact=name)
    roles = sorted(roles_of(user, project_id) - {ADMIN})
    return _member(user, roles) | {"link": path and request.build_absolute_uri(path)}


@datasets.route("POST", f"{PROJECT}/datasets", LEADS, answers.Dataset, 201)
def upload_dataset(
    request: Request,
    project_id: int,
    file: File[UploadedFile],
    id_column: Form[str | None] = None,
    for_watch: Form[bool] = False,
) -> Dataset:
    """Upload a file of items

    CSV, TSV, xlsx, JSON, JSON Lines or Parquet. A small file is `ready` at once. For a large one, ask again until its
    state is `ready` or `failed`. A file that the project already has gives that dataset again.

    Set `for_watch` for a file that you will push as a period. If it becomes none, it is deleted within a day.
    """
    return importing.start_import(
        actor=request.user, project=request.project, upload=file, id_column=id_column, for_watch=for_watch
    )


@datasets.route("GET", f"{PROJECT}/datasets", LEADS, list[answers.Dataset])
def list_datasets(request: Request, project_id: int) -> QuerySet[Dataset]:
    """The datasets, newest first"""
    return request.project.datasets.order_by("-pk")


@datasets.route("GET", DATASET, LEADS, answers.Dataset)
def get_dataset(request: Request, project_id: int, dataset_id: int) -> Dataset:
    """One dataset, and how far its import has come"""
    return find_dataset(request, dataset_id)


@datasets.route("PATCH", DATASET, LEADS, answers.Dataset)
def set_id_column(request: Request, project_id: int, dataset_id: int, body: bodies.IdColumn) -> Dataset:
    """Choose the column that holds the items' ids, before the dataset is used"""
    dataset_uses.set_id_column(
        actor=request.user, dataset=(dataset := find_dataset(request, dataset_id)), column=body.id_column
    )
    return dataset


@datasets.route("DELETE", DATASET, LEADS)
def delete_dataset(request: Request, project_id: int, dataset_id: int) -> None:
    """Delete a dataset for good

    Every validation, label, record and scoring that rests on it goes with it. It is refused while one of those has
    labels on other data.
    """
    deleting.delete_dataset(actor=request.user, dataset=find_dataset(request, dataset_id))


def find_dataset(request: Request, dataset_id: int) -> Dataset:
    return get_object_or_404(request.project.datasets, pk=dataset_id)


def _username(typed: str) -> str:
    name = User.normalize_username(typed.strip())
    try:
        return User._meta.get_field("username").clean(name, None)
    except ValidationError as error:
        raise BadInput(f"`name`: {error.messages[0]}") from None


def _member(user: User, roles: list[str]) -> dict[str, Any]:
    return {"id": user.pk, "username": user.username, "is_active": user.is_active, "roles": roles}
