"""The demo's watch: eight weeks of made-up traffic, with simulated labels on all but one of them."""

import datetime
import random
import time

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from accounts.models import User
from blindcheck import files
from blindcheck_server.demo import example
from validation.models import Period, Record, Round
from validation.rounds import actions as rounds
from validation.scoring import spot_checks
from validation.watches import actions

RIGHT_BY_WEEK = (0.5, 0.55, 0.5, 0.6, 0.7, 0.75, 0.8, 0.8)  # The assistant gets better, and the judge stays as it is.
UNLABELLED_WEEK = 4
ITEMS, LABELLED = 80, 50


def play(validated: Round, rows: example.Rows) -> None:
    """Call it while a worker runs, once the validation has its record."""
    lead, record = User.objects.get(username="demo-lead"), Record.objects.filter(entrant__round=validated).latest("pk")
    watch = actions.create(actor=lead, record=record, name="Weekly replies", size=LABELLED)
    people = list(User.objects.filter(pk__in=watch.settings.annotator_ids).order_by("pk"))
    periods = []
    for week, share in enumerate(RIGHT_BY_WEEK, 1):
        upload = SimpleUploadedFile(f"week {week}.jsonl", "".join(files.jsonl_lines(_week(week, share, rows))).encode())
        date = timezone.localdate() - datetime.timedelta(weeks=len(RIGHT_BY_WEEK) - week)
        periods.append(actions.push(actor=lead, watch=watch, items=upload, name=f"Week {week}", date=date))
    for week, period in enumerate(periods, 1):
        check = _on_the_desks(period)
        if week == UNLABELLED_WEEK:
            rounds.cancel(actor=lead, round=check)
        else:
            example.label(check, people, LABELLED, example.SLIPS)


def _week(week: int, share_right: float, rows: example.Rows) -> list[dict[str, str]]:
    """The stand-in judge knows only the demo's questions, so these are the same ones from new customers."""
    rng, right = random.Random(week), round(ITEMS * share_right)
    chosen = rng.sample([row for row in rows if row["right"] == "pass"], right)
    chosen += rng.sample([row for row in rows if row["right"] == "fail"], ITEMS - right)
    return [row | {"question": f"Order {1000 * week + n}. {row['question']}"} for n, row in enumerate(chosen)]


def _on_the_desks(period: Period) -> Round:
    while True:
        period.refresh_from_db()
        if period.state == Period.State.LABELLING and period.scoring:
            check = spot_checks.current(period.scoring)
            if check and check.queue.horizon:
                return check
        time.sleep(0.2)
