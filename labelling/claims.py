"""The statements behind every label. They are SQL, because the ORM takes longer to build them than to run them."""

import json
from datetime import datetime
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import connection
from django.http import Http404

from accounts import rows
from accounts.models import User
from labelling.models import Annotator, Assignment, Entry, Item, Queue
from labelling.settling import Answer, Settlement

QUEUE = "SELECT * FROM labelling_queue WHERE id = %s"
PLACE = """
    SELECT place.*, EXISTS (SELECT 1 FROM labelling_exposure WHERE user_id = place.user_id) AS has_seen_verdicts
    FROM labelling_annotator place
    JOIN accounts_membership member ON member.user_id = place.user_id AND member.role = 'annotator'
    WHERE place.queue_id = %s AND place.user_id = %s AND member.project_id = %s AND place.state = 'active'
"""
HELD = """
    SELECT held.*, entry.rank, entry.item_id, item."row" AS item_row
    FROM labelling_assignment held
    JOIN labelling_entry entry ON entry.id = held.entry_id
    JOIN labelling_item item ON item.id = entry.item_id
    WHERE held.annotator_id = %s AND held.state = 'claimed'
    ORDER BY held.at, held.id
"""
FREE = """
    SELECT entry.*, item."row" AS item_row, mine.id AS earlier_claim
    FROM labelling_entry entry
    JOIN labelling_item item ON item.id = entry.item_id
    LEFT JOIN labelling_assignment mine ON mine.entry_id = entry.id AND mine.annotator_id = %s
    WHERE entry.queue_id = %s AND entry.state = 'open' AND entry.rank < %s
    AND (mine.id IS NULL OR mine.state = 'lapsed' OR (mine.state = 'skipped' AND mine.at <= %s))
    AND entry.wanted > (
        SELECT COUNT(*) FROM labelling_assignment taken
        JOIN labelling_annotator holder ON holder.id = taken.annotator_id
        WHERE taken.entry_id = entry.id
        AND (taken.state = 'labelled' OR (taken.state = 'claimed' AND holder.lease_until > %s))
    )
    ORDER BY entry.rank LIMIT %s
"""
ANSWERS = 'SELECT annotator_id, state, "values" FROM labelling_assignment WHERE entry_id = %s ORDER BY at, id'
SETTLE = "UPDATE labelling_entry SET state = %s, wanted = %s, golds = %s WHERE id = %s"
RENEW = "UPDATE labelling_annotator SET lease_until = %s, answered = %s, seconds = %s WHERE id = %s"
CLAIM = """
    INSERT INTO labelling_assignment (entry_id, annotator_id, token, shown, at, state, "values", note, skips)
    VALUES (%s, %s, %s, %s, %s, 'claimed', '[]', '', 0)
"""
SAVE = 'UPDATE labelling_assignment SET state = %s, "values" = %s, note = %s, at = %s WHERE token = %s'
KEEP = """
    INSERT INTO labelling_label (assignment_id, "values", note, at)
    SELECT id, "values", note, %s FROM labelling_assignment WHERE token = %s
"""


def lock(queue_id: UUID) -> Queue:
    """On SQLite, the transaction has locked the whole database already."""
    locking = " FOR NO KEY UPDATE" if connection.features.has_select_for_update else ""
    for queue in rows.select(Queue, QUEUE + locking, queue_id.hex):
        return queue
    raise Http404


def place_of(user: User, queue: Queue) -> Annotator:
    """Raises if this person may not label here. The result also has `has_seen_verdicts`, on any item at all."""
    for place in rows.select(Annotator, PLACE, queue.pk.hex, user.pk, queue.project_id):
        place.queue = queue
        return place
    if not user.memberships.filter(project=queue.project_id).exists():
        raise Http404
    if queue.annotators.filter(user=user, state=Annotator.State.UNSEALED).exists():
        raise PermissionDenied("You have revealed this validation's verdicts, so you label no more here.")
    raise PermissionDenied("You are not an annotator on this queue. Its lead can add you.")


def held(place: Annotator) -> list[Assignment]:
    """In the order in which they were claimed."""
    claims = rows.select(Assignment, HELD, place.pk)
    for claim in claims:
        claim.entry = Entry(pk=claim.entry_id, rank=vars(claim)["rank"], item=_item(claim))
    return claims


def free(place: Annotator, count: int, now: datetime, skipped_before: datetime) -> list[tuple[Entry, int | None]]:
    """The earliest entries with a slot for this person, each with the id of their earlier claim on it, if any."""
    entries = rows.select(Entry, FREE, place.pk, place.queue.pk.hex, place.queue.horizon, skipped_before, now, count)
    for entry in entries:
        entry.item = _item(entry)
    return [(entry, vars(entry)["earlier_claim"]) for entry in entries]


def answers(entry: Entry) -> list[Answer]:
    """In order of arrival."""
    with connection.cursor() as cursor:
        cursor.execute(ANSWERS, [entry.pk])
        return [Answer(annotator_id, state, json.loads(values)) for annotator_id, state, values in cursor.fetchall()]


def store(entry_id: int, settlement: Settlement) -> None:
    _write(SETTLE, str(settlement.state), settlement.wanted, json.dumps(settlement.golds), entry_id)


def renew(place: Annotator, until: datetime) -> None:
    _write(RENEW, until, place.answered, place.seconds, place.pk)


def claim(new: Assignment) -> None:
    _write(CLAIM, new.entry_id, new.annotator_id, new.token, json.dumps(new.shown), new.at)


def save(assignment: Assignment) -> None:
    _write(SAVE, str(assignment.state), json.dumps(assignment.values), assignment.note, assignment.at, assignment.token)


def keep_label(assignment: Assignment, at: datetime) -> None:
    """Adds the answer that was just saved to the assignment's history."""
    _write(KEEP, at, assignment.token)


def _write(statement: str, *values: object) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, list(map(connection.ops.adapt_unknown_value, values)))


def _item(found: Assignment | Entry) -> Item:
    return Item(pk=vars(found)["item_id"], row=vars(found)["item_row"])
