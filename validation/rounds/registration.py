"""Registering a draft: checking that it can work, writing its defaults out, and locking it."""

import hashlib
import json
import uuid
from collections.abc import Sequence

from django.db.models import Exists, OuterRef
from django.utils import timezone

from accounts.models import User
from blindcheck.design import Design, Guess
from blindcheck.errors import BadInput, Refused
from judging import actions as judging
from judging.caps import Caps
from judging.models import Judge, Run
from labelling import items
from labelling.exposure import Fingerprint
from labelling.models import Exposure
from validation.models import Event, Round
from validation.rounds import (
    drafts,
    events,
    movements,
    openings,
    planning,
    questions,
    queue_sync,
    sample_kind,
    secrecy,
    uploads,
)
from validation.rules.history import Act

LOOKED_AT = 100  # Items by which to tell whether someone has seen the verdicts on a whole file.


def written_out(draft: Round) -> Design:
    """The design as it would be registered."""
    design = questions.identified(draft)
    if not design.criteria:
        design = design.with_offered_criteria(can_check_swaps=can_check_swaps(draft))
    return design.model_copy(update={"labels_per_item": design.labels, "guess": design.guess or Guess()})


def planned(draft: Round) -> Design:
    """Written out, with what the lead left to the plan. The plan is simulated, so that is worked out only here."""
    design = written_out(draft)
    if "stratified" in design.follows_plan:
        plan = planning.plan(draft, design, fresh_count(draft))
        design = design.model_copy(update={"stratified": sample_kind.stratifies(plan, design)})
    needs_budget = design.stop == "when clear" or len(design.questions) > 1
    if design.budget or not needs_budget:
        return design
    return design.model_copy(update={"budget": planning.default_budget(draft, design, fresh_count(draft))})


def digest(draft: Round) -> str:
    """Of all that would be registered. A page sends it back, so that Start registers exactly what it showed."""
    judges = list(draft.entrants.values_list("judge", "judge__endpoint__base_url"))
    whole = [draft.dataset_id, judges, written_out(draft).model_dump(mode="json")]
    return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()


def to_pass_over(round: Round) -> list[int]:
    """The openings whose items it leaves out or, as a draft, would if it were registered now."""
    if round.registered_at:
        return list(round.passes_over.values_list("pk", flat=True))
    design, judges = written_out(round), [entrant.judge for entrant in round.entrants.select_related("judge")]
    return openings.to_pass_over(round, design.known_as, judges)


def fresh_count(round: Round) -> int:
    return openings.fresh_count(round, to_pass_over(round))


def still_blind(draft: Round, user_ids: Sequence[int]) -> list[int]:
    """Those who have not seen the verdicts on nearly all of the dataset, going by its first items."""
    has_read = Exists(Exposure.objects.filter(user=OuterRef("pk")))
    readers = list(User.objects.filter(has_read, pk__in=user_ids).values_list("pk", flat=True))
    if not readers:
        return list(user_ids)
    first = next(items.walk(draft.dataset, stop=LOOKED_AT))
    fingerprints, known_as = [Fingerprint.of_item(item, draft.fields) for item in first], written_out(draft).known_as
    spoilt = {pk for pk in readers if sum(secrecy.seen_by_all([pk], fingerprints, known_as)) >= 0.9 * len(fingerprints)}
    return [pk for pk in user_ids if pk not in spoilt]


def can_check_swaps(draft: Round) -> bool:
    return all(config["orders"] > 1 for config in draft.entrants.values_list("judge__config", flat=True))


def check(draft: Round) -> None:
    """Raises BadInput with the first thing that stands in the way of registering."""
    if not draft.entrants.exists():
        raise BadInput("Add a judge first.")
    if waiting := drafts.awaiting_verdicts(draft):
        name = waiting[0].judge.name
        raise BadInput(f"{name} has no verdicts on {draft.dataset.file_name}. Upload them in the Judge step.")
    design = written_out(draft)
    drafts.require_columns(draft.dataset, [*draft.fields.columns, *design.columns])
    drafts.require_ready(draft)
    _check_people(draft, design)
    _check_items(draft)
    _check_criteria(draft, design)
    if len(blind := still_blind(draft, design.annotator_ids)) < design.labels:
        raise BadInput(
            f"Only {len(blind)} of the annotators can label these items. Whoever has uploaded or downloaded their "
            "verdicts cannot. Add someone else in the People step."
        )


def register(*, actor: User, draft: Round, shown: str | None = None) -> None:
    lock_in(actor=actor, draft=draft, shown=shown)
    queue_sync.apply_events(draft)


def lock_in(*, actor: User, draft: Round, shown: str | None = None) -> None:
    """Fixes the judges, the sample, the seed and the criteria. `shown` is the digest of what the lead saw."""
    with drafts.editing(draft):
        if shown is not None and shown != digest(draft):
            raise Refused("The draft was changed in another tab, so nothing was started. Check it, and start again.")
        check(draft)
        draft.passes_over.set(to_pass_over(draft))
        drafts.store(draft, planned(draft))
        questions.remember(draft, draft.design.questions)
        entrants = list(draft.entrants.select_related("judge__endpoint"))
        draft.simulated |= any(each.judge.endpoint.simulated for each in entrants if each.judge.endpoint)
        event = start(actor=actor, round=draft)
        for entrant in entrants:
            entrant.joined, entrant.run = event, run_for(draft, entrant.judge)
            entrant.save()


def start(*, actor: User, round: Round) -> Event:
    """Call it with the round locked, and apply its events afterwards."""
    round.registered_at = timezone.now()
    round.save(update_fields=["registered_at", "simulated"])
    people = list(round.design.annotator_ids)
    return events.add(round, Act.REGISTERED, actor, dataset_id=round.dataset_id, user_ids=people)


def run_for(round: Round, judge: Judge) -> Run:
    """An uploaded judge's run makes no calls. It is handed the sample's verdicts with the sample."""
    if judge.imported and not all(uploads.run_of(judge, dataset_id) for dataset_id in round.dataset_ids):
        raise BadInput(f"{judge.name} has no endpoint, and no verdicts were uploaded for this validation's items.")
    caps, fresh = Caps.of(round.design.caps), movements.of_judge(judge).exists()
    return judging.start_run(judge=judge, key=f"round {uuid.uuid4()}", caps=caps, fresh=fresh)


def _check_people(draft: Round, design: Design) -> None:
    if not design.annotator_ids:
        raise BadInput("Choose at least one annotator.")
    drafts.require_annotators(draft.project_id, design.annotator_ids)
    if design.labels > len(design.annotator_ids):
        raise BadInput(f"{design.labels} labels per item need as many annotators. Add people, or ask for fewer.")


def _check_items(draft: Round) -> None:
    dataset = draft.dataset
    if draft.design.budget and draft.design.budget < draft.goal.least_items:
        raise BadInput(f"The budget must be at least the {draft.goal.least_items:,} items of the first record.")
    if dataset.size < (least := draft.goal.least_items):
        raise BadInput(f"This design needs at least {least:,} items, and the dataset has {dataset.size:,}.")
    if (fresh := openings.count_fresh(draft, to_pass_over(draft), up_to=least)) < least:
        raise BadInput(
            f"Only {fresh:,} of these items are fresh, and this design needs {least:,}. The rest were opened in an "
            "earlier validation, or were in a pilot or in a cluster of one, so they may have shaped this judge. Choose "
            "another file in the first step or, if this is another question, give it a name of its own."
        )


def _check_criteria(draft: Round, design: Design) -> None:
    assert design.criteria
    every = [design.criteria_for(question.name) or design.criteria for question in design.questions]
    if any(each.ceiling_margin is not None for each in every) and design.labels < 2:
        raise BadInput("Kappa beside people's needs two labels per item. Ask for two, or clear that criterion.")
    if any(each.max_swap is not None for each in every) and not can_check_swaps(draft):
        raise BadInput(
            "A judge that is asked in one order only cannot meet a criterion on flips. Clear that criterion."
        )
    if any(each.no_failing_segment for each in every) and not design.group_by:
        raise BadInput("A criterion on segments needs a column to report figures by. Choose one, or clear it.")
