"""Moves a running validation on: items to the annotators, items to the judges, and at last the records.

Each step looks at the rows as they are and does what is lacking, so it does not matter where an earlier one stopped.
"""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from blindcheck.stats import sampling
from judging import queries as judging
from labelling import queries as labelling
from labelling import queues
from labelling.models import Queue
from validation.models import Entrant, Validation
from validation.rounds import jobs, judge_supply, planning, recording, sample
from validation.rounds.judge_supply import CHUNK
from validation.scoring import scorings

JUDGE_AHEAD = 25  # Items beyond the last one labelled.
QUEUE_AHEAD = 1000  # At least this many wait in the queue, so labelling goes on while the workers are down.
SPARE = 10  # Items handed out beyond the likely end, in case tie-breaks change some golds.
GRACE = timedelta(seconds=4)  # To change the last label.
State = Validation.State
LIVE = (State.RUNNING, State.EXHAUSTED)


def advance(validation: Validation) -> float | None:
    if validation.state == State.RECORDED:
        return _after_the_record(validation)
    if validation.state not in LIVE:
        return None
    queue = validation.queue
    queues.remove_departed(queue)
    run, floor = labelling.settled_run(queue), validation.least_items
    reached = max(labelling.reached(queue), run)
    golds = labelling.golds(queue) if reached >= floor else []  # Fewer cannot be enough.
    enough = _enough(validation, golds, run)

    length = _supply(validation, reached, run_out=not enough and run == labelling.length(queue))
    judged = _judge(validation, run if enough else min(max(reached + JUDGE_AHEAD, floor), length))
    if queue.state == Queue.State.CLOSED or (enough and judged and _grace_is_over(queue)):
        _conclude(validation)
        return jobs.SOON

    likely_end = _end(validation, golds)
    horizon = length if likely_end is None else min(likely_end + SPARE, length)
    state = Queue.State.FULL if enough else Queue.State.WAITING if _awaits_pool(validation, run) else Queue.State.OPEN
    if (queue.state, queue.horizon) != (state, horizon):
        unpaused = Queue.objects.filter(pk=queue.pk).exclude(state__in=[Queue.State.PAUSED, Queue.State.CLOSED])
        unpaused.update(state=state, horizon=horizon)
    exhausted = state == Queue.State.OPEN and run == length and sample.all_drawn(validation)
    if exhausted != (validation.state == State.EXHAUSTED):
        same_items = Validation.objects.filter(pk=validation.pk, state__in=LIVE, due_at=validation.due_at)
        same_items.update(state=State.EXHAUSTED if exhausted else State.RUNNING)
    at_work = queue.annotators.filter(lease_until__gt=timezone.now()).exists()
    return jobs.SOON if at_work or state != Queue.State.OPEN or (run == length and not exhausted) else jobs.LATER


def _end(validation: Validation, golds: list[tuple[int, str]]) -> int | None:
    """The number of entries within which these golds are enough, if they are."""
    positive = validation.question.positive_classes
    count = sampling.stop_at([gold in positive for _, gold in golds], *validation.target)
    return count and max(golds[count - 1][0] + 1, validation.least_run)


def _enough(validation: Validation, golds: list[tuple[int, str]], run: int) -> bool:
    settled = [gold for gold in golds if gold[0] < run]
    if (end := _end(validation, settled)) is not None:
        return end <= run
    # A spot check can take no more items, so it does without the few that could not be labelled.
    return bool(validation.scoring_id) and run == validation.dataset.size and 2 * len(settled) >= validation.least_items


def _supply(validation: Validation, reached: int, *, run_out: bool) -> int:
    """Draws what is needed and hands it to the queue. Returns the queue's length."""
    length = labelling.length(validation.queue)
    if length - reached >= QUEUE_AHEAD:
        return length
    if not validation.stratified:
        sample.draw(validation, reached + CHUNK)
    else:
        ranked = sample.ranked_count(validation)
        if run_out and ranked == length == sample.drawn_count(validation) and not sample.all_drawn(validation):
            # The first pool or, when all of one has been labelled, one more.
            validation.pool_size = ranked + planning.expected_sample(validation)[1]
            validation.save(update_fields=["pool_size"])
        sample.draw(validation, validation.pool_size)
        drawn, first = sample.drawn_count(validation), validation.entrants.all()[0]
        if ranked < drawn:
            complete = drawn >= validation.pool_size or sample.all_drawn(validation)
            if _feed(first, drawn, by="position") and complete:
                sample.stratify(validation, first.run)
    waiting = validation.sample.filter(rank__gte=length, rank__lt=reached + CHUNK)
    if entries := list(enumerate(waiting.order_by("rank").values_list("item_id", flat=True), length)):
        queues.add_entries(validation.queue_id, entries)
    return length + len(entries)


def _awaits_pool(validation: Validation, run: int) -> bool:
    """Nothing is left to label, but more is on its way."""
    if run < sample.ranked_count(validation):
        return False
    return not sample.all_drawn(validation) or run < sample.drawn_count(validation)


def _judge(validation: Validation, up_to: int) -> bool:
    """Gives each judge the items ranked below `up_to`, and says whether all have judged them."""
    judged = True
    for entrant in validation.entrants.select_related("run__judge"):
        judged &= _feed(entrant, up_to) or entrant.tuned  # A tuned judge gets its record when it is ready.
        if validation.whole_dataset and not entrant.tuned and not entrant.run.judge.imported:
            swept = judge_supply.give_dataset(entrant.run, validation.dataset, entrant.swept)
            Entrant.objects.filter(pk=entrant.pk, swept__lt=swept).update(swept=swept)
    return judged


def _feed(entrant: Entrant, up_to: int, by: str = "rank") -> bool:
    """Hands over up to a chunk. True once all is handed over and the run may have judged it."""
    if entrant.fed < up_to:
        end = min(up_to, entrant.fed + CHUNK)
        chunk = entrant.validation.sample.filter(**{f"{by}__gte": entrant.fed, f"{by}__lt": end}).order_by(by)
        judge_supply.give_sample(entrant.run, chunk)
        Entrant.objects.filter(pk=entrant.pk, run=entrant.run, fed__lt=end).update(fed=end)
        entrant.fed = end
    return entrant.fed >= up_to and judging.progress(entrant.run).items_done >= up_to


def _grace_is_over(queue: Queue) -> bool:
    last = labelling.last_label_at(queue)
    return last is None or timezone.now() - last >= GRACE


def _conclude(validation: Validation) -> None:
    """Closes the queue first and counts again, so that no label can change between the count and the record."""
    with queues.locked(validation.queue_id) as queue:
        if queue.state == Queue.State.PAUSED:
            return
        run = labelling.settled_run(queue)
        if not _enough(validation, labelling.golds(queue), run):
            if Validation.objects.filter(pk=validation.pk, state__in=LIVE).exists():
                Queue.objects.filter(pk=queue.pk).update(state=Queue.State.OPEN)
            return
        Queue.objects.filter(pk=queue.pk).update(state=Queue.State.CLOSED, frozen=run)
    if validation.scoring:
        scorings.finish_spot_check(validation, run)
    else:
        recording.issue(validation, run)


def _after_the_record(validation: Validation) -> float | None:
    """Judges that were added later are measured on the same labels, and a whole dataset is judged to its end."""
    _judge(validation, validation.covered)
    entrants = validation.entrants.exclude(run__state="cancelled")
    unrecorded = entrants.exclude(records__look=validation.look)
    if unrecorded.filter(run__items_done__gte=F("validation__covered")).exists():
        recording.issue(validation, validation.covered)
    sweeping = entrants.filter(tuned=False, swept__lt=validation.dataset.size).exclude(judge__endpoint=None)
    if validation.whole_dataset:
        unrecorded |= sweeping
    if not unrecorded.exists():
        return None
    return jobs.SOON if unrecorded.filter(run__state="running").exists() else jobs.LATER
