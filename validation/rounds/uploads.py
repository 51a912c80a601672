"""Judges that ran elsewhere, and the files of their verdicts. Whoever uploads such a file has had sight of it."""

import uuid
from itertools import chain, product
from tempfile import NamedTemporaryFile

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from accounts import audit
from accounts.models import User
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import JudgeConfig, parse_config
from blindcheck.tables import verdicts
from blindcheck.tables.options import Unclear
from judging import actions as judging
from judging.models import Judge, Run
from labelling import exposure, items
from labelling.exposure import Fingerprint
from labelling.models import Dataset
from validation.rounds import events, versions
from validation.rules.history import Act

MOST_UNJUDGED = 0.05  # The share of a dataset that a judge's verdicts may leave out.
WANTED = "Upload a file with a row for each call, and the columns item_id and verdict."


def import_judge(
    *, actor: User, dataset: Dataset, name: str, config: JudgeConfig, upload: UploadedFile, after: Judge | None = None
) -> Judge:
    """The file's only judge, or the one that `config` has as its model. With `after`, as that judge's next version."""
    (found,) = _receive(actor, dataset, config, upload, config.model).values()
    return _create(actor, dataset, name, config, found, after)


def import_every_judge(*, actor: User, dataset: Dataset, config: JudgeConfig, upload: UploadedFile) -> list[Judge]:
    """Each has its name in the file as its name and its model."""
    found = _receive(actor, dataset, config, upload, None)
    return [_create(actor, dataset, name, config.model_copy(update={"model": name}), found[name]) for name in found]


def add_verdicts(*, actor: User, dataset: Dataset, judge: Judge, upload: UploadedFile) -> None:
    """The same judge's verdicts on another dataset."""
    if not judge.imported:
        raise Refused(f"{judge.name} runs on an endpoint, so it takes no uploaded verdicts.")
    if run_of(judge, dataset.pk):
        raise Refused(f"{judge.name} already has verdicts on {dataset.name}. Upload other ones as its next version.")
    (found,) = _receive(actor, dataset, judge.settings, upload, judge.settings.model).values()
    require_shape(judge, found, upload)
    _store(actor, dataset, judge, found)


def require_shape(judge: Judge, found: verdicts.Run, upload: UploadedFile) -> None:
    for part, count in _shape(found).items():
        if count != judge.config[part]:
            raise BadInput(f"{judge.name} has {part} = {judge.config[part]}, and {upload.name} has {count}.")


def run_of(judge: Judge, dataset_id: int) -> Run | None:
    """The judge's uploaded verdicts on this dataset."""
    return judge.runs.filter(dataset_id=dataset_id, calls_total__gt=0).order_by("pk").first()


def discard_if_unused(judge: Judge) -> None:
    """Uploaded verdicts go with the last round or comparison that has their judge, which is nothing without them."""
    if Judge.objects.filter(pk=judge.pk, endpoint=None, entrants=None, comparisons=None).exists():
        judging.delete_runs(Run.objects.filter(judge=judge.pk))
        Judge.objects.filter(pk=judge.pk, entrants=None, parent=None, children=None).delete()


def _receive(
    actor: User, dataset: Dataset, config: JudgeConfig, upload: UploadedFile, model: str | None
) -> dict[str, verdicts.Run]:
    if dataset.id_note:
        raise Refused(f"{dataset.id_note} Choose the id column first, so that verdicts find the right items.")
    keys = set(dataset.items.values_list("key", flat=True).iterator(10_000))
    runs = read(upload, config, model, keys, dataset.name)
    every_item = chain.from_iterable(items.walk(dataset))
    judged = (item for item in every_item if any(item.key in run.calls for run in runs.values()))
    exposure.expose(actor, (Fingerprint.of_item(item, config.fields) for item in judged))
    audit.log(actor, dataset.project_id, "uploaded the verdicts of", ", ".join(runs))
    return runs


def read(
    upload: UploadedFile, config: JudgeConfig, model: str | None, keys: set[str], items_name: str
) -> dict[str, verdicts.Run]:
    """The verdicts of that model or, with none, of every judge in the file, by name. They must cover the `keys`."""
    with NamedTemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
        file.writelines(upload.chunks())
        file.flush()
        try:
            runs = verdicts.read_verdicts(file.name, config, name=upload.name, known_ids=keys)
        except Unclear as error:  # Its advice is the command's options, which an upload cannot take.
            raise BadInput(f"{error.cause} {WANTED}") from None
    if model is not None and len(runs) > 1:
        if model not in runs:
            raise BadInput(f"{upload.name} holds several judges. Give one of them as the model: {', '.join(runs)}.")
        runs = {model: runs[model]}
    for (name, run), question in product(runs.items(), config.asked):
        own = run.questions.get(question.name) if config.several else run
        found = len(keys & own.calls.keys()) if own else 0
        if len(keys) - found > MOST_UNJUDGED * len(keys):
            which = f" on “{question.name}”" if config.several else ""
            raise BadInput(
                f"{name} has verdicts{which} for only {found:,} of the {len(keys):,} items in {items_name}, and "
                "the rest would count as failed. Check that the ids match, or upload only the judged items as the "
                "dataset."
            )
    return runs


def _create(
    actor: User, dataset: Dataset, name: str, config: JudgeConfig, found: verdicts.Run, after: Judge | None = None
) -> Judge:
    config = parse_config(config.model_dump(by_alias=True) | _shape(found), imported=True)
    earlier = versions.family(after) if after else []
    if config.hash in {version.hash for version in earlier}:  # Its records would hold for the new verdicts.
        raise BadInput("An earlier version has these settings. Give this one's own rubric or model name.")
    parent = earlier[-1] if earlier else None
    judge = judging.create_judge(project_id=dataset.project_id, name=name, config=config, endpoint=None, parent=parent)
    try:
        _store(actor, dataset, judge, found)
    except Exception:
        judge.delete()
        raise
    return judge


def _store(actor: User, dataset: Dataset, judge: Judge, found: verdicts.Run) -> None:
    """Call it outside a transaction, which would hold the database for as long as a large file takes."""
    events.add_for_judge(judge, Act.VERDICTS_UPLOADED, actor, dataset_id=dataset.pk)
    run = judging.start_run(judge=judge, key=f"upload {uuid.uuid4()}", dataset_id=dataset.pk)
    try:
        judging.import_verdicts(run=run, rows=found.rows())
    except Exception:
        judging.delete_runs([run])
        raise


def _shape(found: verdicts.Run) -> dict[str, int]:
    slots = {call[:2] for calls in found.calls.values() for call in calls}
    return {"orders": len({order for order, _ in slots}), "draws": len({draw for _, draw in slots})}
