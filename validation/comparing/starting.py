"""Starting a comparison: writing out what the lead left open, and refusing what cannot work before a call is spent."""

import uuid
from itertools import chain

from django.db import transaction
from django.db.models import Q

from accounts import audit
from accounts.models import User
from blindcheck import files
from blindcheck.design import NO_CLUSTERS, Design
from blindcheck.errors import BadInput
from judging import actions as judging
from judging import queries
from judging.caps import Caps
from judging.models import DATABASE, Judge
from labelling import columns, importing
from labelling.models import Dataset
from validation.comparing import outputs, spot_checks
from validation.models import Comparison, Round
from validation.pilots import versions as pilot_versions
from validation.rounds import drafts, fitting, jobs, movements, planning, record_status, versions
from validation.rules.comparing import Choices

State = Comparison.State


def start(*, actor: User, judge: Judge, baseline: Dataset, other: Dataset | None, choices: Choices) -> Comparison:
    """With no `other`, the systems are two columns of one dataset.

    Asking for the same again gives the same comparison, so a pipeline that is run again finds its labels.
    """
    comparison = planned(judge, baseline, other, choices)
    if choices.annotator_ids != ():
        drafts.require_annotators(baseline.project_id, choices.annotator_ids or ())
        spot_checks.require_blind(comparison)
    with transaction.atomic(DATABASE):
        Judge.objects.select_for_update(no_key=True).only("pk").get(pk=judge.pk)  # A second request waits here.
        if same := _same_as(comparison):
            return same
        caps, fresh = Caps.of(choices.caps), movements.of_judge(judge).exists()
        key, models = f"comparison {uuid.uuid4()}", _validated_models(judge)
        comparison.run = judging.start_run(judge=judge, key=key, caps=caps, fresh=fresh, served_models=models)
        comparison.user_id = actor.pk
        comparison.save()
        jobs.wake(comparison)
    audit.log(actor, baseline.project_id, "started the comparison", comparison.name)
    return comparison


def planned(judge: Judge, baseline: Dataset, other: Dataset | None, choices: Choices) -> Comparison:
    """Unsaved, and with no run. Raises BadInput if the judge cannot compare these."""
    config = judge.settings
    if len(config.fields.candidates) > 2:
        raise BadInput(f"{judge.name} picks among {len(config.fields.candidates)} outputs, and a pair has two.")
    if config.compares and not any(question.compares for question in config.asked):
        raise BadInput(f"{judge.name} grades two outputs together, and has no question on which is better.")
    choices = _written_out(judge, baseline, other, choices)
    design = _peoples_design(judge)
    comparison = Comparison(
        project_id=baseline.project_id,
        judge=judge,
        baseline_dataset_id=baseline.pk,
        other_dataset_id=(other or baseline).pk,
        settings=choices.model_dump(mode="json"),
        asked=design.model_dump(mode="json", include={"mode", "fields", "questions", "guidelines", "show_anyway"}),
        simulated=bool(judge.endpoint and judge.endpoint.simulated),
    )
    usable = [question.name for question in design.questions if question.compares == config.compares]
    if unknown := [name for name in choices.questions if name not in usable]:
        raise BadInput(f"{judge.name} cannot compare on “{unknown[0]}”. It can on: {', '.join(usable)}.")
    _require_columns(comparison)
    return comparison


def likely_columns(judge: Judge, baseline: Dataset, other: Dataset | None) -> tuple[str, str]:
    """Those that hold the two systems' outputs. One that cannot be told is empty."""
    own = judge.settings.fields.candidates

    def likely(dataset: Dataset, wanted: int) -> list[str]:
        rows = importing.first_rows(dataset)
        present = [column for column in own if any(files.pick(row, column) is not None for row in rows)]
        found = present if len(present) == wanted else columns.guess(dataset.columns, rows).candidates
        return found if len(found) == wanted else [""] * wanted

    first, second = likely(baseline, 2) if other is None else [*likely(baseline, 1), *likely(other, 1)]
    return first, second


def estimate(judge: Judge, baseline: Dataset, other: Dataset | None) -> queries.Estimate:
    """If every item finds its partner. The outputs are taken to be as long as the baseline's first ones."""
    config, pairs = judge.settings, min(baseline.size, (other or baseline).size)
    if not judge.endpoint:
        return queries.Estimate(0, 0, 0, 0.0)
    output = likely_columns(judge, baseline, other)[0]
    source = {column: output if column in config.fields.candidates else column for column in config.fields.columns}
    rows = importing.first_rows(baseline, planning.SAMPLE_ITEMS)
    sample = [{name: files.pick(row, column) or "" for name, column in source.items()} for row in rows]
    return queries.estimate(config, sample, pairs * (1 if config.compares else 2), judge.endpoint.provider)


def _written_out(judge: Judge, baseline: Dataset, other: Dataset | None, choices: Choices) -> Choices:
    for dataset in (baseline, other or baseline):
        drafts.require_columns(dataset, ())
    likely = likely_columns(judge, baseline, other)
    first, second = choices.baseline_column or likely[0], choices.other_column or likely[1]
    if other is None and bool(choices.baseline_column) != bool(choices.other_column) and first == second:
        # One of the two likely columns was named for the other system.
        first, second = choices.baseline_column or likely[1], choices.other_column or likely[0]
    if not first or not second:
        listed = ", ".join((other if first and other else baseline).columns[:30])
        raise BadInput(f"Say which column holds each system's outputs. There is: {listed}.")
    if other is None and first == second:
        raise BadInput(f"“{first}” cannot hold both systems' outputs. Choose two columns, or give two files.")
    usual = [(baseline.name, (other or baseline).name), (first, second), ("baseline", "other")]
    names = next(pair for pair in usual if pair[0] != pair[1])
    baseline_name, other_name = choices.baseline_name or names[0][:200], choices.other_name or names[1][:200]
    if baseline_name == other_name:
        raise BadInput(f"Both systems are named “{other_name}”. Give each a name of its own.")
    return choices.changed(
        name=choices.name or f"{other_name} against {baseline_name}"[:200],
        baseline_name=baseline_name,
        other_name=other_name,
        baseline_column=first,
        other_column=second,
    )


def _require_columns(comparison: Comparison) -> None:
    context, choices = outputs.context_columns(comparison), comparison.choices
    for dataset, column in zip(comparison.datasets, comparison.columns, strict=True):
        drafts.require_columns(dataset, [*context, column])
        if column in context:
            raise BadInput(f"The judge reads “{column}” as context, so it cannot be a system's outputs too.")
    cluster = [choices.cluster] if choices.cluster not in ("", NO_CLUSTERS) else []
    drafts.require_columns(comparison.datasets[0], [*choices.group_by, *cluster])
    baseline, other = comparison.datasets
    if baseline != other and not context and not (baseline.id_column and other.id_column):
        numbered = other if baseline.id_column else baseline
        raise BadInput(f"{numbered.name} has no ids to match its items by. Choose its id column under Datasets.")


def _peoples_design(judge: Judge) -> Design:
    """People are asked their own question, however the judge now words it. Its own words serve only if there is none.

    That is the question of its validation or else of the newest round in which any of its versions was measured.
    """
    family, config = versions.family(judge), judge.settings
    rounds = Round.objects.of_every_kind(judge.project_id or 0).exclude(registered_at=None).order_by("-pk")
    measured = Q(entrants__judge__in=family) | Q(measures__judge__in=family)
    for round in chain(rounds.filter(entrants__judge=judge), rounds.filter(measured).distinct()):
        design = pilot_versions.current_design(round) if round.is_pilot else round.design
        if not fitting.problem(design, config):
            return design
    return Design(mode=config.mode, fields=config.fields, questions=config.asked)


def _validated_models(judge: Judge) -> list[str]:
    """A comparison needs no record. If its judge has one that holds, meeting another model must still end that."""
    record = record_status.records([judge.project_id or 0]).filter(entrant__judge=judge).first()
    checked = record_status.check(record) if record else None
    return checked.record["served_models"] if checked and checked.status.holds else []


def _same_as(new: Comparison) -> Comparison | None:
    alike = new.judge.comparisons.filter(
        baseline_dataset_id=new.baseline_dataset_id, other_dataset_id=new.other_dataset_id
    ).exclude(state__in=[State.CANCELLED, State.FAILED, State.DELETING])
    return next((each for each in alike.order_by("pk") if new.choices.is_answered_by(each.choices)), None)
