"""The annotator's side of a queue: claiming items and answering them. Nothing here knows of verdicts."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime, timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import User
from blindcheck.errors import BadInput, Refused
from labelling import claims, exposure, queries
from labelling.models import Annotator, Assignment, Entry, Queue
from labelling.settling import FINAL, settle

HAND = 2  # The item on the screen, and the next one, which is already in the page.
LEASE = timedelta(minutes=2)  # An open page renews it.
SKIP_RETURNS = timedelta(minutes=5)
MAX_NOTE = 5000
State = Assignment.State

# SQLite's writers wait by sleeping and trying again, which leaves the database idle. Threads queue here instead.
_turn = threading.Lock()


@contextmanager
def visit(user: User, queue_id: UUID) -> Iterator["Desk"]:
    """One request at the desk, as one transaction. The queue's lock decides every race for a slot."""
    with _turn if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        desk = Desk(claims.place_of(user, claims.lock(queue_id)))
        yield desk
        claims.renew(desk.place)


class Desk:
    def __init__(self, place: Annotator) -> None:
        self.place, self.queue, self.now = place, place.queue, timezone.now()
        if place.lease_until and place.lease_until > self.now:
            place.seconds += (self.now - (place.lease_until - LEASE)).total_seconds()
        else:
            self.mine.filter(state=State.CLAIMED).update(state=State.LAPSED)
        place.lease_until = self.now + LEASE
        self.held = claims.held(place)

    @property
    def mine(self) -> QuerySet[Assignment]:
        return Assignment.objects.filter(annotator=self.place).select_related("entry__item")

    def find(self, token: str) -> Assignment:
        held = [assignment for assignment in self.held if assignment.token == token]
        return held[0] if held else get_object_or_404(self.mine, token=token)

    def label(self, token: str, choice: int, note: str = "") -> None:
        """`choice` counts the answers as this annotator was shown them."""
        assignment = self.find(token)
        if not 0 <= choice < len(assignment.shown):
            raise BadInput("That is not one of this item's answers.")
        self._answer(assignment, self.queue.classes[assignment.shown[choice]], note)

    def cannot_label(self, token: str, reason: str) -> None:
        if not reason.strip():
            raise BadInput("Say in the note why this item cannot be labelled.")
        self._answer(self.find(token), "", reason)

    def skip(self, token: str, note: str = "") -> None:
        held = self.mine.filter(token=token, state__in=[State.CLAIMED, State.LAPSED])
        held.update(state=State.SKIPPED, skips=F("skips") + 1, note=_tidy(note), at=self.now)
        self.held = [held for held in self.held if held.token != token]

    def hand(self) -> list[Assignment]:
        """The annotator's claims, topped up with the earliest free entries, so tie-breaks and returns come first."""
        if self.queue.state != Queue.State.OPEN:
            return []
        held = self.held = self._unseen([held for held in self.held if held.state == State.CLAIMED])
        while len(held) < HAND:
            claimed = self._claim(HAND - len(held), skipped_before=self.now - SKIP_RETURNS)
            if not claimed and not held:
                claimed = self._claim(1, skipped_before=self.now)
            if not claimed:
                break
            held += self._unseen(claimed)
        return list(held)

    def why_idle(self) -> str:
        if self.queue.state != Queue.State.OPEN:
            return self.queue.state
        answered = self.mine.filter(entry=OuterRef("pk"), state__in=FINAL)
        still_open = self.queue.entries.filter(state=Entry.State.OPEN, rank__lt=self.queue.horizon)
        return "held" if still_open.exclude(Exists(answered)).exists() else "done"

    def _answer(self, assignment: Assignment, value: str, note: str) -> None:
        note = _tidy(note)
        first = assignment.state not in FINAL
        if not first and (assignment.value, assignment.note) == (value, note):
            return  # A repeated request.
        in_record = assignment.entry.rank < self.queue.frozen
        if not first and (in_record or self.queue.has_ended):
            raise Refused("Labelling has closed, so this label can no longer be changed.")
        exposed = assignment.state == State.BARRED or bool(self._seen([assignment]))
        if exposed and not first:
            raise Refused("You have seen a verdict on this item, so you can no longer label it.")

        if exposed or in_record:
            assignment.state = State.BARRED if exposed else State.LATE
        else:
            assignment.state = State.LABELLED if value else State.CANNOT
        if first or (value and not assignment.value):
            assignment.at = self.now
        assignment.value, assignment.note = value, note
        claims.save(assignment)
        claims.keep_label(assignment, self.now)
        self.place.answered += first
        if not in_record:
            self._settle(assignment.entry)

    def _settle(self, entry: Entry) -> None:
        settlement = settle(self.queue, entry.rank, claims.answers(entry), lambda: queries.roster(self.queue))
        claims.store(entry.pk, settlement)

    def _claim(self, count: int, skipped_before: datetime) -> list[Assignment]:
        claimed = []
        for entry, earlier_claim in claims.free(self.place, count, self.now, skipped_before):
            if earlier_claim:
                self.mine.filter(pk=earlier_claim).update(state=State.CLAIMED, at=self.now)
            claimed.append(self.mine.get(pk=earlier_claim) if earlier_claim else self._assign(entry))
        return claimed

    def _assign(self, entry: Entry) -> Assignment:
        secret = salted_hmac("assignment", f"{self.queue.pk}:{entry.rank}:{self.place.user_id}", algorithm="sha256")
        digest = secret.hexdigest()
        order = list(range(len(self.queue.candidates)))
        random.Random(digest[24:]).shuffle(order)
        # The candidates come in a drawn order, and "tie" after them. Grades keep their own order.
        shown = [*order, *range(len(order), len(self.queue.classes))]
        assignment = Assignment(entry=entry, annotator=self.place, token=digest[:24], shown=shown, at=self.now)
        claims.claim(assignment)
        return assignment

    def _seen(self, assignments: list[Assignment]) -> list[Assignment]:
        if not vars(self.place)["has_seen_verdicts"]:
            return []
        fingerprints = [exposure.Fingerprint.of_item(assignment.entry.item, self.queue) for assignment in assignments]
        seen = exposure.seen_by(self.place.user_id, fingerprints)
        return [held for held, fingerprint in zip(assignments, fingerprints, strict=True) if fingerprint in seen]

    def _unseen(self, assignments: list[Assignment]) -> list[Assignment]:
        """Bars the annotator from those items on which they have seen a verdict, and returns the rest."""
        for assignment in self._seen(assignments):
            assignment.state = State.BARRED
            claims.save(assignment)
            self._settle(assignment.entry)
        return [assignment for assignment in assignments if assignment.state != State.BARRED]


def _tidy(note: str) -> str:
    if len(note) > MAX_NOTE:
        raise BadInput(f"A note can hold {MAX_NOTE:,} characters, and this one has {len(note):,}.")
    return note.replace("\r\n", "\n").replace("\0", "").strip()
