"""Judges that ran elsewhere, and the files of their verdicts. Whoever uploads such a file has had sight of it."""

from tempfile import NamedTemporaryFile

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from accounts import audit
from accounts.errors import BadInput
from accounts.models import User
from judging import actions as judging
from judging.config import JudgeConfig, parse_config
from judging.models import DATABASE, Judge
from labelling import exposure
from labelling.exposure import Fingerprint
from labelling.models import Dataset
from validation import versions
from validation.records.tables.verdicts import Run, read_verdicts

MOST_UNJUDGED = 0.05  # The share of a dataset that a judge's verdicts may leave out.


def import_judge(
    *, actor: User, dataset: Dataset, name: str, config: JudgeConfig, upload: UploadedFile, after: Judge | None = None
) -> Judge:
    """The file's only judge, or the one that `config` has as its model. With `after`, as that judge's next version."""
    runs = _read(upload, config)
    if len(runs) > 1 and config.model not in runs:
        raise BadInput(f"{upload.name} holds several judges. Give one of them as the model: {', '.join(runs)}.")
    run = runs.get(config.model) or next(iter(runs.values()))
    return _store(actor, dataset, config, [(name, config.model, run)], after)[0]


def import_every_judge(*, actor: User, dataset: Dataset, config: JudgeConfig, upload: UploadedFile) -> list[Judge]:
    """Each has its name in the file as its name and its model."""
    return _store(actor, dataset, config, [(name, name, run) for name, run in _read(upload, config).items()], None)


def run_key(judge: Judge, dataset: Dataset) -> str:
    return f"imported judge {judge.pk} dataset {dataset.pk}"


def _read(upload: UploadedFile, config: JudgeConfig) -> dict[str, Run]:
    with NamedTemporaryFile(dir=settings.DATA_DIR) as file:
        file.writelines(upload.chunks())
        file.flush()
        candidates = config.fields.candidates if config.compares else ()
        return read_verdicts(file.name, config.classes, candidates=candidates, name=upload.name)


def _store(
    actor: User, dataset: Dataset, config: JudgeConfig, wanted: list[tuple[str, str, Run]], after: Judge | None
) -> list[Judge]:
    """`wanted` holds each judge's name, model and verdicts."""
    keys, fields = set(dataset.items.values_list("key", flat=True)), config.fields
    for name, _, run in wanted:
        if dataset.size - (found := len(keys.intersection(run.calls))) > MOST_UNJUDGED * dataset.size:
            raise BadInput(
                f"{name} has verdicts for only {found:,} of the {dataset.size:,} items in {dataset.name}, and the rest "
                "would count as failed. Check that the ids match, or upload only the judged items as the dataset."
            )
    judged = (item for item in dataset.items.iterator(2000) if any(item.key in run.calls for *_, run in wanted))
    seen = [Fingerprint.of_item(item, fields) for item in judged]
    judges = []
    with transaction.atomic(DATABASE):
        for name, model, run in wanted:
            rows = [(item_id, *call[:3]) for item_id, calls in run.calls.items() for call in calls]
            own = {"model": model, "orders": len({row[1] for row in rows}), "draws": len({row[2] for row in rows})}
            judge = judging.create_judge(
                project_id=dataset.project_id,
                name=name,
                config=parse_config(config.model_dump(by_alias=True) | own, imported=True),
                endpoint=None,
                parent=after and versions.family(after)[-1],
            )
            judging.import_verdicts(run=judging.start_run(judge=judge, key=run_key(judge, dataset)), rows=rows)
            judges.append(judge)
        exposure.expose(actor, seen)
        audit.log(actor, dataset.project_id, "uploaded the verdicts of", ", ".join(name for name, *_ in wanted))
    return judges
