"""Judges, their versions, and the endpoints that they can run on."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import File, Form, UploadedFile

from accounts.access import LEADS, READERS, Request
from blindcheck.errors import BadInput
from blindcheck.judges import MAX_FILE_BYTES, JudgeConfig, parse_config, read_judge_file
from judging.code import offers
from judging.models import Endpoint, Judge
from validation.api import answers, bodies
from validation.api.projects import DATASET, find_dataset
from validation.api.routes import PROJECT, Routes
from validation.rounds import drafts, uploads, versions

routes = Routes(tags=["Judges"])
JUDGE = f"{PROJECT}/judges/{{int:judge_id}}"


@routes.route("GET", f"{PROJECT}/endpoints", LEADS, list[answers.Endpoint])
def list_endpoints(request: Request, project_id: int) -> QuerySet[Endpoint]:
    """The model endpoints that an admin has set up"""
    return Endpoint.objects.offered()


@routes.route("POST", f"{PROJECT}/judges", LEADS, answers.Judge, 201)
def create_judge(request: Request, project_id: int, body: bodies.NewJudge) -> Judge:
    """Create a judge

    One that is your own code takes no `endpoint_id`. Its `config` is what `blindcheck run --describe` prints.
    """
    config = settings(body.config)
    endpoint = _endpoint(project_id, config, body.endpoint_id)
    name = _name(body.name, config)
    return versions.create(actor=request.user, project_id=project_id, name=name, config=config, endpoint=endpoint)


@routes.route("GET", f"{PROJECT}/judges", READERS, list[answers.Judge])
def list_judges(request: Request, project_id: int) -> QuerySet[Judge]:
    """Every version of every judge, newest first"""
    return Judge.objects.filter(project_id=project_id).order_by("-pk")


@routes.route("GET", JUDGE, READERS, answers.Judge)
def get_judge(request: Request, project_id: int, judge_id: int) -> Judge:
    """One version of a judge"""
    return find_judge(request, judge_id)


@routes.route("POST", f"{JUDGE}/versions", LEADS, answers.Judge, 201)
def create_version(request: Request, project_id: int, judge_id: int, body: bodies.NextVersion) -> Judge:
    """Make the judge's next version

    A record is about its own version, so the new one needs a record of its own.
    If nothing differs from the latest version, that one is returned.
    """
    old, config = find_judge(request, judge_id), settings(body.config)
    stays = body.endpoint_id is None and not (config.code or old.runs_code)
    endpoint = old.endpoint if stays else _endpoint(project_id, config, body.endpoint_id)
    if endpoint is None:
        raise BadInput("This judge's verdicts were imported. Give an `endpoint_id` to run its next version on.")
    name = _name(body.name, config) if body.name.strip() else old.name
    return versions.create(
        actor=request.user, project_id=project_id, name=name, config=config, endpoint=endpoint, after=old
    )


@routes.route("POST", f"{DATASET}/verdicts", LEADS, answers.Judge, 201)
def import_judge(
    request: Request,
    project_id: int,
    dataset_id: int,
    judge: File[UploadedFile],
    verdicts: File[UploadedFile],
    name: Form[str] = "",
) -> Judge:
    """Add a judge that ran elsewhere, with its verdicts on this dataset

    `judge` is its judge file. `verdicts` has a row per call, with the columns item_id, order, draw and verdict. You
    will not be asked to label these items.
    """
    dataset = find_dataset(request, dataset_id)
    config = read_judge_file(judge.read(MAX_FILE_BYTES + 1), imported=True).config
    drafts.require_columns(dataset, config.fields.columns)
    name = _name(name, config)
    return uploads.import_judge(actor=request.user, dataset=dataset, name=name, config=config, upload=verdicts)


@routes.route("POST", f"{DATASET}/verdicts/{{int:judge_id}}", LEADS, answers.Judge)
def add_verdicts(
    request: Request, project_id: int, dataset_id: int, judge_id: int, verdicts: File[UploadedFile]
) -> Judge:
    """Add an uploaded judge's verdicts on another dataset

    Its validations can then take that dataset's items too.
    """
    dataset, judge = find_dataset(request, dataset_id), find_judge(request, judge_id)
    drafts.require_columns(dataset, judge.settings.fields.columns)
    uploads.add_verdicts(actor=request.user, dataset=dataset, judge=judge, upload=verdicts)
    return judge


def find_judge(request: Request, judge_id: int) -> Judge:
    return get_object_or_404(Judge, project_id=request.project.pk, pk=judge_id)


def settings(given: Mapping[str, Any], *, imported: bool = False) -> JudgeConfig:
    """Only an admin says where calls go, so a judge file's own [endpoint] counts for nothing here."""
    return parse_config({name: value for name, value in given.items() if name != "endpoint"}, imported=imported)


def _endpoint(project_id: int, config: JudgeConfig, endpoint_id: int | None) -> Endpoint:
    if config.code:
        if endpoint_id is not None:
            raise BadInput("A [code] judge is answered by `blindcheck run`. Leave `endpoint_id` out.")
        return offers.endpoint_for(project_id, config)
    if endpoint_id is None:
        raise BadInput("`endpoint_id`: give the endpoint that this judge runs on.")
    return get_object_or_404(Endpoint.objects.offered(), pk=endpoint_id)


def _name(name: str, config: JudgeConfig) -> str:
    return name.strip() or config.model
