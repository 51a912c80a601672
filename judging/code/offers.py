"""The server's side of a runner's request: it stores the runner's answers, and hands it calls that a batch offers."""

import json
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from blindcheck.errors import Refused
from blindcheck.judges import JudgeConfig, changed_parts
from judging import ledger, sizes
from judging.models import CODE, DATABASE, Endpoint, Judge, Offer, Run, Runner

SECONDS = 10  # A runner that is silent for this long is gone, and its calls go to others.
NO_RUNNER = "No runner is connected for this version. Where its code is, run `blindcheck run JUDGE.toml --server URL`."


@dataclass(frozen=True)
class Exchanged:
    calls: dict[str, str]  # Items by their keys.
    withdrawn: list[str]  # Those that the runner holds, and should not begin.


def endpoint_for(project_id: int, config: JudgeConfig) -> Endpoint:
    """The row on which a code judge's calls are made. Judges of one project with one hash share their runners."""
    config.check_size()
    return Endpoint.objects.get_or_create(name=_name(project_id, config.hash), provider=CODE)[0]


def code_judges(project_id: int) -> QuerySet[Judge]:
    """Newest first."""
    return Judge.objects.filter(project_id=project_id, endpoint__provider=CODE).order_by("-pk")


def served_by(project_id: int, config_hash: str) -> Endpoint | None:
    return Endpoint.objects.filter(name=_name(project_id, config_hash), provider=CODE).first()


def connected() -> QuerySet[Runner]:
    return Runner.objects.filter(seen_until__gt=time.time())


def lacks_runner(run: Run) -> bool:
    """Whether the run has calls to make, and nothing to make them."""
    due = ledger.due_runs().filter(pk=run.pk, judge__endpoint__provider=CODE)
    return due.exclude(judge__endpoint__in=connected().values("endpoint")).exists()


def admit(project_id: int, config: JudgeConfig) -> tuple[Judge, str]:
    """The judge that a runner with this code serves, and a warning if another version is the one that waits."""
    judges = list(code_judges(project_id))
    waiting = set(ledger.due_runs().filter(judge__in=judges).values_list("judge", flat=True))
    own = next((judge for judge in judges if judge.hash == config.hash), None)
    alike = [judge for judge in judges if judge.settings.model == config.model]
    alike.sort(key=lambda judge: judge.pk not in waiting)
    if own is None and not alike:
        raise Refused(f"This project has no judge that runs {config.model}. A lead can add it on the Runners page.")
    if own and (alike[0].pk not in waiting or any(each.hash == own.hash and each.pk in waiting for each in alike)):
        return own, ""
    changed = ", ".join(changed_parts(alike[0].config, config.canonical()))
    if own:
        return own, f"The calls that are due are for another version of {alike[0].name}. It differs in: {changed}."
    raise Refused(
        f"This is not the code of the judge {alike[0].name}. It differs in: {changed}. "
        "Go back to the code that the project has, or add this as a new version."
    )


def exchange(
    endpoint: Endpoint,
    *,
    runner: str,
    concurrency: int,
    answers: Mapping[str, Mapping[str, Any]],
    holding: Collection[str],
    wanted: int,
    leaving: bool,
) -> Exchanged:
    """It can be repeated: an answer is stored once, and a call that the runner does not hold is offered again."""
    offers, now = Offer.objects.filter(run__judge__endpoint=endpoint), time.time()
    unanswered = offers.filter(answer="")
    free = unanswered.filter(open=True, runner="", run__state=Run.State.RUNNING)
    seen = endpoint.runners.filter(name=runner, seen_until__gt=now + SECONDS / 2).exists()
    taken = dict(unanswered.filter(runner=runner).values_list("key", "run__state"))
    dropped = taken.keys() - holding - answers.keys()
    withdrawn = [key for key in holding if taken.get(key) != Run.State.RUNNING]
    if seen and not (answers or dropped or leaving or (wanted and free.exists())):
        return Exchanged({}, withdrawn)  # An idle runner's request writes nothing.

    with transaction.atomic(DATABASE):
        _lock(endpoint)
        if leaving:
            endpoint.runners.filter(name=runner).delete()
        elif not seen:
            endpoint.runners.filter(seen_until__lt=now).delete()
            values = {"concurrency": concurrency, "seen_until": now + SECONDS}
            endpoint.runners.update_or_create(name=runner, defaults=values)
        # An answer is taken even from a runner that was given up for gone, since it has been paid for.
        known = unanswered.filter(key__in=answers).values_list("pk", "key")
        rows = [(json.dumps(answers[key]), pk) for pk, key in known]
        ledger.execute_many("UPDATE judging_offer SET answer = %s WHERE id = %s", rows)
        if dropped:
            unanswered.filter(key__in=dropped, runner=runner).update(runner="")
        oldest = free.order_by("pk").values_list("pk", "size")[:wanted]
        chosen = [pk for pk, _ in next(sizes.chunks(oldest, lambda row: row[1], wanted), [])]
        Offer.objects.filter(pk__in=chosen).update(runner=runner)
        calls = dict(Offer.objects.filter(pk__in=chosen).order_by("pk").values_list("key", "item"))
    return Exchanged(calls, withdrawn)


def _lock(endpoint: Endpoint) -> None:
    """A batch holds the same lock whenever it writes, so each sees the other's offers whole."""
    list(Endpoint.objects.filter(pk=endpoint.pk).select_for_update(no_key=True).values_list("pk"))


def _name(project_id: int, config_hash: str) -> str:
    return f"code:{project_id}:{config_hash}"
