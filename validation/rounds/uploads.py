"""Judges that ran elsewhere, and the files of their verdicts. Whoever uploads such a file has had sight of it."""

from tempfile import NamedTemporaryFile

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from accounts import audit
from accounts.models import User
from blindcheck.errors import BadInput
from blindcheck.judges import JudgeConfig, parse_config
from blindcheck.tables.verdicts import read_verdicts
from judging import actions as judging
from judging.models import DATABASE, Judge, Run
from labelling import exposure
from labelling.exposure import Fingerprint
from labelling.models import Dataset
from validation.rounds import versions

MOST_UNJUDGED = 0.05  # The share of a dataset that a judge's verdicts may leave out.

Rows = list[tuple[str, int, int, str | None]]  # Item id, order, draw and value.


def import_judge(
    *, actor: User, dataset: Dataset, name: str, config: JudgeConfig, upload: UploadedFile, after: Judge | None = None
) -> Judge:
    """The file's only judge, or the one that `config` has as its model. With `after`, as that judge's next version."""
    (rows,) = _receive(actor, dataset, config, upload, config.model).values()
    return _create(dataset, name, config, rows, after)


def import_every_judge(*, actor: User, dataset: Dataset, config: JudgeConfig, upload: UploadedFile) -> list[Judge]:
    """Each has its name in the file as its name and its model."""
    found = _receive(actor, dataset, config, upload, None)
    with transaction.atomic(DATABASE):
        return [_create(dataset, name, config.model_copy(update={"model": name}), rows) for name, rows in found.items()]


def add_verdicts(*, actor: User, dataset: Dataset, judge: Judge, upload: UploadedFile) -> None:
    """The same judge's verdicts on another dataset."""
    (rows,) = _receive(actor, dataset, judge.settings, upload, judge.settings.model).values()
    for part, count in _shape(rows).items():
        if count != judge.config[part]:
            raise BadInput(f"{judge.name} has {part} = {judge.config[part]}, and {upload.name} has {count}.")
    judging.import_verdicts(run=run_on(judge, dataset), rows=rows)


def run_on(judge: Judge, dataset: Dataset) -> Run:
    """It holds the judge's verdicts on this dataset, or will once they are uploaded."""
    return judging.start_run(judge=judge, key=f"imported judge {judge.pk} dataset {dataset.pk}")


def _receive(
    actor: User, dataset: Dataset, config: JudgeConfig, upload: UploadedFile, model: str | None
) -> dict[str, Rows]:
    """The verdicts of that model or, with none, of every judge in the file, by name."""
    with NamedTemporaryFile(dir=settings.DATA_DIR) as file:
        file.writelines(upload.chunks())
        file.flush()
        candidates = config.fields.candidates if config.compares else ()
        runs = read_verdicts(file.name, config.classes, candidates=candidates, name=upload.name)
    if model is not None and len(runs) > 1:
        if model not in runs:
            raise BadInput(f"{upload.name} holds several judges. Give one of them as the model: {', '.join(runs)}.")
        runs = {model: runs[model]}
    keys = set(dataset.items.values_list("key", flat=True))
    for name, run in runs.items():
        if dataset.size - (found := len(keys.intersection(run.calls))) > MOST_UNJUDGED * dataset.size:
            raise BadInput(
                f"{name} has verdicts for only {found:,} of the {dataset.size:,} items in {dataset.name}, and the rest "
                "would count as failed. Check that the ids match, or upload only the judged items as the dataset."
            )
    judged = (item for item in dataset.items.iterator(2000) if any(item.key in run.calls for run in runs.values()))
    exposure.expose(actor, [Fingerprint.of_item(item, config.fields) for item in judged])
    audit.log(actor, dataset.project_id, "uploaded the verdicts of", ", ".join(runs))
    return {
        name: [(key, *call[:3]) for key, calls in run.calls.items() for call in calls] for name, run in runs.items()
    }


def _create(dataset: Dataset, name: str, config: JudgeConfig, rows: Rows, after: Judge | None = None) -> Judge:
    config = parse_config(config.model_dump(by_alias=True) | _shape(rows), imported=True)
    earlier = versions.family(after) if after else []
    if config.hash in {version.hash for version in earlier}:  # Its records would hold for the new verdicts.
        raise BadInput("An earlier version has these settings. Give this one's own rubric or model name.")
    with transaction.atomic(DATABASE):
        parent = earlier[-1] if earlier else None
        judge = judging.create_judge(
            project_id=dataset.project_id, name=name, config=config, endpoint=None, parent=parent
        )
        judging.import_verdicts(run=run_on(judge, dataset), rows=rows)
    return judge


def _shape(rows: Rows) -> dict[str, int]:
    return {"orders": len({row[1] for row in rows}), "draws": len({row[2] for row in rows})}
