"""The verdicts of a judge that ran elsewhere. Whoever uploads them has had sight of them, and labels none of it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from accounts import audit
from accounts.models import User
from blindcheck.errors import BadInput, Refused
from judging import actions as judging
from judging import queries
from judging.models import Run
from labelling import exposure
from validation.comparing import outputs
from validation.models import Comparison
from validation.rounds import jobs, uploads

Row = tuple[Any, ...]  # As `judging.import_verdicts` takes it, with the item's id first.


def are_awaited(comparison: Comparison) -> bool:
    return comparison.state == Comparison.State.JUDGING and comparison.judge.imported and not comparison.run.uploads


def add(*, actor: User, comparison: Comparison, files: Sequence[UploadedFile]) -> None:
    """One file for a pairwise judge. For a grading one, the baseline's and then the other's."""
    judge = comparison.judge
    if not judge.imported:
        raise Refused(f"{judge.name} is asked by this server, so it takes no uploaded verdicts.")
    if not are_awaited(comparison):
        raise Refused("A comparison takes its verdicts once, after its items are matched.")
    if len(files) != (1 if comparison.pairwise else 2):
        wanted = "one file of verdicts" if comparison.pairwise else "two files of verdicts, one for each system"
        raise BadInput(f"{judge.name} takes {wanted}.")
    keys = set(comparison.pairs.values_list("key", flat=True).iterator(outputs.CHUNK))
    found = [uploads.read(file, judge.settings, judge.settings.model, keys, comparison.name) for file in files]
    runs = [next(iter(each.values())) for each in found]
    for run, file in zip(runs, files, strict=True):
        uploads.require_shape(judge, run, file)
    for pairs in outputs.chunks(comparison):
        seen = chain.from_iterable(outputs.read(comparison, pairs))
        exposure.expose(actor, (outputs.fingerprint(comparison, fields) for fields in seen))
    _store(comparison, [(row for row in run.rows() if row[0] in keys) for run in runs])
    audit.log(actor, comparison.project_id, "uploaded the verdicts for", comparison.name)
    jobs.wake(comparison)


def copy_earlier(comparison: Comparison) -> bool:
    """Takes the verdicts that were uploaded with the datasets themselves, if those are on these very outputs."""
    baseline, other = comparison.datasets
    if comparison.columns != outputs.candidates(comparison) or (comparison.pairwise and baseline != other):
        return False
    runs = [uploads.run_of(comparison.judge, dataset.pk) for dataset in [baseline, other][: 2 - comparison.pairwise]]
    if not all(runs):
        return False
    _store(comparison, [_rows_of(run) for run in runs if run])
    return True


def _rows_of(run: Run) -> Iterator[Row]:
    for key, by_question in queries.stream_by_question(run):
        for question, judgement in by_question.items():
            yield from ((key, each.order, each.draw, each.value, each.reason, question) for each in judgement.verdicts)


def _store(comparison: Comparison, by_system: Sequence[Iterable[Row]]) -> None:
    def named() -> Iterator[Any]:
        for system, rows in enumerate(by_system):
            for key, *rest in rows:
                yield key if comparison.pairwise else outputs.graded_name(key, system), *rest

    judging.import_verdicts(run=comparison.run, rows=named())
