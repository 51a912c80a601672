"""A model reads a judge's mistakes on one part of the open items, and its new wording is measured on the other."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from blindcheck.errors import BadInput, Refused
from judging import actions as judging
from judging import queries
from judging.caps import Caps, Usage
from judging.models import DATABASE, Endpoint, Judge, Run
from labelling import exposure
from labelling.exposure import Fingerprint
from validation.models import Suggestion
from validation.rounds import jobs, movements
from validation.workbench import answers, cases, editing, matching, measures, scores, writer
from validation.workbench.answers import Answers
from validation.workbench.matching import JudgeLabels, Label

LEAST_HELD_OUT = 5
LEAST_CLUSTERS = 6  # Fewer are kinds of task, and each part should have some of each.
BRIEF = "brief"  # The name of the writer's one item.


class Parts(NamedTuple):
    read: list[Label]
    held_out: list[Label]


def split(labels: Sequence[Label], cluster_of: scores.Values) -> Parts:
    """About half each. A cluster's part follows from its content, so no later suggestion reads what one held out."""
    by_cluster = not 0 < len(set(cluster_of.values()) - {None}) < LEAST_CLUSTERS or None in cluster_of.values()
    parts = Parts([], [])
    for label in labels:
        key = (by_cluster and cluster_of[label.item_id]) or " ".join(label.item.fingerprint)
        parts[hashlib.sha256(key.encode()).digest()[0] % 2].append(label)
    return parts


def suggest(
    *,
    actor: User,
    judge: Judge,
    question: str | None = None,
    endpoint: Endpoint | None = None,
    model: str = "",
    caps: Caps | None = None,
) -> Suggestion:
    """By default the judge's own model writes it, under the usual caps. They cover writing and measuring together."""
    config, labels, measure = judge.settings, JudgeLabels(judge), measures.of(judge)
    if config.code:
        raise Refused("This judge's wording is in your own code, where the server can neither read nor change it.")
    if not (measure and (found := measures.answers_of(measure))):
        raise Refused("Measure this version on the open labels first, so that there are mistakes to read.")
    asked, values = config.asked[config.place_of(question)], found.on(config.place_of(question))
    parts = split([each for each in labels.on(asked) if each.item_id in values], found.cluster_of)
    if len(parts.held_out) < LEAST_HELD_OUT:
        raise Refused(
            f"A suggestion is measured on at least {LEAST_HELD_OUT} held-out items, and here would be "
            f"{len(parts.held_out)}. Label more items in a pilot."
        )
    if not (mistakes := scores.mistakes(asked, parts.read, values)):
        raise Refused(
            "The judge makes no mistake on the part that a model may read, so there is nothing to learn from."
        )
    chosen = random.Random(judge.suggestions.count()).sample(mistakes, min(len(mistakes), writer.MOST_MISTAKES))
    brief = writer.brief(config, asked, cases.read(actor, labels, asked, chosen, [measure.run]))

    caps = caps or measures.usual_caps(labels)
    with transaction.atomic(DATABASE):
        Judge.objects.select_for_update(no_key=True).only("pk").get(pk=judge.pk)
        if any(each.is_under_way for each in judge.suggestions.filter(dismissed=False, question=asked.name)):
            raise Refused("A suggestion for this version is under way. Wait for it, or dismiss it.")
        judging.require_caps_can_hold(judge, caps)
        settings = writer.config_for(model or config.model, config)
        author = judging.create_judge(
            project_id=None, name="Writing the suggestion", config=settings, endpoint=endpoint or judge.endpoint
        )
        suggestion = Suggestion.objects.create(
            judge=judge,
            question=asked.name,
            writer=author,
            caps=asdict(caps),
            read=brief.item_ids,
            held_out=[each.item_id for each in parts.held_out],
        )
        suggestion.rounds.add(*matching.rounds_of([*parts.read, *parts.held_out]))
        run = judging.start_run(judge=author, key=f"suggestion {suggestion.pk} writing", caps=caps, fresh=True)
        judging.add_items(run=run, items=[(BRIEF, brief.texts)])
        jobs.wake(suggestion)
    audit.log(actor, judge.project_id, "asked for new wording for", judge.name)
    suggestion.refresh_from_db()
    return suggestion


def apply(*, actor: User, suggestion: Suggestion) -> Judge:
    """Makes it the judge's next version, and measures that on all the open labels. It can be repeated."""
    with transaction.atomic(DATABASE):
        current = _locked(suggestion)
        if current.applied:
            return current.applied
        if current.dismissed or not (current.proposed and current.answers):
            raise Refused("Only a suggestion that has been measured, and not dismissed, can be applied.")
        new = editing.next_version(actor=actor, judge=current.judge, config=current.proposed.settings)
        Suggestion.objects.filter(pk=current.pk).update(applied=new)
        measures.measure_if_needed(actor=actor, judge=new)
    audit.log(actor, new.project_id, "applied suggested wording to", new.name)
    return new


def dismiss(*, actor: User, suggestion: Suggestion) -> None:
    """Any calls that it has yet to make are not made."""
    with transaction.atomic(DATABASE):
        current = _locked(suggestion)
        if current.applied:
            raise Refused("This suggestion has been applied. Go back to the version before it, if that was better.")
        Suggestion.objects.filter(pk=current.pk).update(dismissed=True)
        for run in runs(current):
            judging.cancel_run(run)
        jobs.wake(current)
    audit.log(actor, current.judge.project_id, "dismissed suggested wording for", current.judge.name)


def resume(*, actor: User, suggestion: Suggestion, caps: Caps | None = None) -> None:
    """After a pause. `caps` replaces all three caps."""
    with transaction.atomic(DATABASE):
        current = _locked(suggestion)
        if caps:
            judging.require_caps_can_hold(current.judge, caps)
            current.caps = asdict(caps)
            current.save(update_fields=["caps"])
        *earlier, last = runs(current)
        judging.resume_run(last, _left_of(Caps(**current.caps), earlier))
        jobs.wake(current)
    audit.log(actor, current.judge.project_id, "resumed the suggestion for", current.judge.name)


def of_project(project_id: int) -> QuerySet[Suggestion]:
    return Suggestion.objects.filter(judge__project_id=project_id).select_related("judge", "writer", "proposed")


def runs(suggestion: Suggestion) -> list[Run]:
    """The writer's, and then the one on the held-out items."""
    judges = [suggestion.writer_id, suggestion.proposed_id or 0]
    return list(Run.objects.filter(judge__in=judges).select_related("judge").order_by("pk"))


def changes(suggestion: Suggestion, labels: JudgeLabels) -> dict[str, scores.Change]:
    """On the held-out items, by question. One call answers them all, so new wording for one can move the others."""
    old = measures.answers_of(measures.of(suggestion.judge))
    if not (old and suggestion.answers):
        return {}
    new = Answers(**suggestion.answers)
    found = {
        question.name: scores.change(question, labels.on(question), old.on(place), new.on(place), new.cluster_of)
        for place, question in enumerate(labels.config.asked)
    }
    return {name: change for name, change in found.items() if change.n}


def note_shown(user: User, suggestion: Suggestion, labels: JudgeLabels) -> None:
    """Call it before the writer's words are shown, since they can tell the verdicts on the items that it read."""
    candidates = labels.config.fields.candidates
    read = (Fingerprint.of_fields(fields, candidates) for _, fields in answers.texts(suggestion.read, labels.config))
    exposure.expose(user, read, labels.known_as())


def advance(suggestion: Suggestion) -> jobs.Next:
    if suggestion.dismissed or suggestion.failure or suggestion.answers:
        return jobs.Rest.FINISHED
    run = runs(suggestion)[-1]
    judging.accept_failures(run)  # Wording that leads to unreadable replies is worse wording.
    if not queries.progress(run).finished:
        return jobs.Rest.WATCHING
    if not suggestion.proposed:
        _propose(suggestion, run)
        return jobs.NOW
    held_out = set(suggestion.held_out)
    labels = {pk: label for pk, label in JudgeLabels(suggestion.judge).by_item().items() if pk in held_out}
    if (found := answers.gather(run, labels)) is None:
        return jobs.Rest.WATCHING
    Suggestion.objects.filter(pk=suggestion.pk).update(answers=asdict(found))
    return jobs.Rest.FINISHED


def _propose(suggestion: Suggestion, writing: Run) -> None:
    """Makes the writer's reply a judge with a run, or notes why it cannot be one."""
    (verdict,) = queries.judgements(writing)[BRIEF].verdicts
    judge, config = suggestion.judge, suggestion.judge.settings
    with transaction.atomic(DATABASE):
        current = _locked(suggestion)
        if current.dismissed or current.proposed:
            return
        current.explanation = verdict.reason
        try:
            words = writer.wording_in(verdict, writing.items.get().texts)
            proposed = editing.reworded(config, current.question, words)
            if proposed.hash == judge.hash:
                raise BadInput("The model gave the wording back as it was.")
            current.proposed = judging.create_judge(
                project_id=None,
                name="Measuring it on the held-out items",
                config=proposed,
                endpoint=judge.endpoint,
                parent=judge,
            )
        except BadInput as error:
            current.failure = str(error)
        else:
            caps, fresh = _left_of(Caps(**current.caps), [writing]), movements.of_judge(current.proposed).exists()
            judging.start_run(judge=current.proposed, key=f"suggestion {current.pk} measuring", caps=caps, fresh=fresh)
        current.save(update_fields=["explanation", "proposed", "failure"])


def _left_of(caps: Caps, earlier: Sequence[Run]) -> Caps:
    used = sum((run.committed for run in earlier), Usage())
    return Caps(
        calls=None if caps.calls is None else max(caps.calls - used.calls, 0),
        tokens=None if caps.tokens is None else max(caps.tokens - used.tokens, 0),
        usd=None if caps.usd is None else max(caps.usd - used.usd, 0),
    )


def _locked(suggestion: Suggestion) -> Suggestion:
    if not (current := Suggestion.objects.select_for_update(no_key=True).filter(pk=suggestion.pk).first()):
        raise Refused("This suggestion has been deleted, with a round that it drew on.")
    return current
