"""A run's failed calls, counted for each question, so that the others cannot hide one that keeps failing."""

from collections import Counter
from collections.abc import Sequence

from judging import answers, failures, slots
from judging.models import Call, Run


def add(run_id: int, call_ids: Sequence[int]) -> None:
    """Counts calls that have just failed. Call it with the run locked."""
    if not call_ids:
        return
    row = Run.objects.filter(pk=run_id)
    counts, per_question = row.values_list("failed_by_question", "judge__config__call_per_question").get()
    if counts is None:
        return
    for start in range(0, len(call_ids), 500):
        for slot, value in Call.objects.filter(pk__in=call_ids[start : start + 500]).values_list("draw", "value"):
            if per_question:
                counts[slots.place_and_draw(slot)[0]] += 1
            else:
                counts = [n + (not one) for n, one in zip(counts, answers.split_value(value, len(counts)), strict=True)]
    row.update(failed_by_question=counts)


def count_again(run: Run) -> None:
    if run.failed_by_question:
        Run.objects.filter(pk=run.pk).update(failed_by_question=[0] * len(run.failed_by_question))
        add(run.pk, list(run.calls.filter(state=Call.State.DONE).exclude(failure="").values_list("pk", flat=True)))


def accept(run_id: int) -> None:
    """Makes the present shares of failed calls the usual ones."""
    run = Run.objects.get(pk=run_id)
    shares = [failed / done for failed, done in _failed_and_done(run)]
    if run.failed_by_question:
        run.accepted_by_question = shares
    else:
        run.accepted_failures = shares[0]
    run.save(update_fields=["accepted_by_question", "accepted_failures"])


def why_too_many(run: Run, calls_per_item: int) -> str:
    """What to tell a person if far too many calls have failed on any question. Otherwise it is empty."""
    usual = failures.USUAL if run.usual_failures is None else run.usual_failures
    counts, names = _failed_and_done(run), []
    for place, (failed, done) in enumerate(counts):
        if failures.are_too_many(
            failed=failed,
            done=done,
            calls_per_item=calls_per_item // _calls_per_draw(run),
            usual=max(usual, run.accepted_by_question[place] if run.accepted_by_question else run.accepted_failures),
            at_the_end=run.calls_done == run.calls_total,
        ):
            names.append(run.judge.settings.asked[place].name)
    if not names:
        return ""
    failed_calls = run.calls.filter(state=Call.State.DONE).exclude(failure="").order_by("failure")
    commonest = Counter(failed_calls.values_list("failure", flat=True).iterator()).most_common(1)[0][0]
    return failures.reason(commonest, names if len(names) < len(counts) else [])


def _calls_per_draw(run: Run) -> int:
    return len(run.failed_by_question) if run.failed_by_question and run.judge.config.get("call_per_question") else 1


def _failed_and_done(run: Run) -> list[tuple[int, int]]:
    """For each question. Calls are made item by item, so each question has about as many done as any other."""
    done = run.calls_done // _calls_per_draw(run)
    return [(failed, max(done, failed, 1)) for failed in run.failed_by_question or [run.calls_failed]]
