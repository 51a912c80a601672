"""The annotator's side of a queue: claiming items and answering them. Nothing here knows of verdicts."""

import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime, timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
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
IDLE_RENEWAL = timedelta(seconds=30)  # A desk with nothing to label asks often, but writes only this often.
SKIP_RETURNS = timedelta(minutes=5)
COLLEAGUES_FIRST = timedelta(seconds=15)  # With nothing else left, a skipped item is theirs to take for this long.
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
        desk.renew_lease()


class Desk:
    """Each write takes the `version` of the assignment that its sender last saw, or None to write regardless."""

    def __init__(self, place: Annotator) -> None:
        self.place, self.queue, self.now = place, place.queue, timezone.now()
        self.at_work = False  # Whether this visit has taken an answer or handed out an item.
        self.since_renewal = self.now - (place.lease_until - LEASE) if place.lease_until else LEASE
        if self.since_renewal >= LEASE:
            self.mine.filter(state=State.CLAIMED).update(state=State.LAPSED)
        self.held = claims.held(place)
        self.was_reading = bool(self.held) and self.queue.state == Queue.State.OPEN

    def renew_lease(self) -> None:
        if self.was_reading:
            self.place.seconds += self.since_renewal.total_seconds()
        if self.at_work or self.was_reading or self.since_renewal >= IDLE_RENEWAL:
            claims.renew(self.place, self.now + LEASE)

    @property
    def mine(self) -> QuerySet[Assignment]:
        return Assignment.objects.filter(annotator=self.place).select_related("entry__item")

    def find(self, token: str) -> Assignment:
        held = [assignment for assignment in self.held if assignment.token == token]
        return held[0] if held else get_object_or_404(self.mine, token=token)

    def label(self, token: str, choices: Sequence[int], note: str = "", version: str | None = None) -> Assignment:
        """`choices` has one for each question, and counts its answers as this annotator was shown them."""
        assignment, values = self.find(token), []
        if len(choices) != len(self.queue.asked):
            raise BadInput("Give one answer to each question.")
        for question, choice in zip(self.queue.asked, choices, strict=True):
            answers = question.answers(assignment.shown)
            if not 0 <= choice < len(answers):
                raise BadInput("That is not one of this item's answers.")
            values.append(answers[choice])
        self._answer(assignment, values, note, version)
        return assignment

    def cannot_label(self, token: str, reason: str, version: str | None = None) -> Assignment:
        if not tidy(reason):
            raise BadInput("Say in the note why this item cannot be labelled.")
        assignment = self.find(token)
        self._answer(assignment, [], reason, version)
        return assignment

    def skip(self, token: str, note: str = "", version: str | None = None) -> Assignment:
        assignment, note = self.find(token), tidy(note)
        if assignment.is_answered:
            raise Refused("You have answered this item already, so it cannot be skipped.")
        repeated = note == assignment.note and (assignment.state == State.SKIPPED or _is_stale(version, assignment))
        if not repeated and assignment.state != State.BARRED:
            assignment.state, assignment.note, assignment.at = State.SKIPPED, note, self.now
            assignment.skips += 1
            assignment.save(update_fields=["state", "note", "at", "skips"])
            self.at_work = True
        return assignment

    def hand(self) -> list[Assignment]:
        """The annotator's claims, topped up with the earliest free entries, so tie-breaks and returns come first."""
        if self.queue.state != Queue.State.OPEN:
            return []
        held = self.held = self._unseen([held for held in self.held if held.state == State.CLAIMED])
        while len(held) < HAND:
            claimed = self._claim(HAND - len(held), skipped_before=self.now - SKIP_RETURNS)
            if not claimed and not held:
                claimed = self._take_back_skipped()
            if not claimed:
                break
            held += self._unseen(claimed)
        self.at_work |= bool(held)
        return list(held)

    def why_idle(self) -> str:
        if self.queue.state != Queue.State.OPEN:
            return self.queue.state
        answered = self.mine.filter(entry=OuterRef("pk"), state__in=FINAL)
        still_open = self.queue.entries.filter(state=Entry.State.OPEN, rank__lt=self.queue.horizon)
        if not still_open.exclude(Exists(answered)).exists():
            return "done"
        return "skipped" if self._skipped().filter(at__gt=self.now - COLLEAGUES_FIRST).exists() else "held"

    def _skipped(self) -> QuerySet[Assignment]:
        return self.mine.filter(state=State.SKIPPED, entry__state=Entry.State.OPEN)

    def _take_back_skipped(self) -> list[Assignment]:
        """With nothing else left, a skipped item returns early, once colleagues at their desks have had a chance."""
        if not self._skipped().exists():
            return []
        colleagues = self.queue.annotators.filter(lease_until__gt=self.now).exclude(pk=self.place.pk)
        may_take_it = not self.queue.is_for_everyone and colleagues.exists()
        return self._claim(1, skipped_before=self.now - COLLEAGUES_FIRST if may_take_it else self.now)

    def _answer(self, assignment: Assignment, values: list[str], note: str, version: str | None) -> None:
        note = tidy(note)
        first = assignment.state not in FINAL
        if not first and (assignment.values, assignment.note) == (values, note):
            return  # A repeated request.
        in_record = assignment.entry.rank < self.queue.frozen
        if not first and is_locked(self.queue, assignment):
            raise Refused("Labelling has ended, so this label can no longer be changed.")
        exposed = assignment.state == State.BARRED or bool(self._seen([assignment]))
        if exposed and not first:
            raise Refused("You have seen a verdict on this item, so you can no longer label it.")
        if not first and _is_stale(version, assignment):
            raise Refused("Another answer of yours to this item was saved first.")

        self.at_work = True
        if exposed or in_record:
            assignment.state = State.BARRED if exposed else State.LATE
        else:
            assignment.state = State.LABELLED if values else State.CANNOT
        if first or (values and not assignment.values):
            assignment.at = self.now
        assignment.values, assignment.note = values, note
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
        shown = list(range(len(self.queue.candidates)))
        if len(shown) > 1:
            random.Random(digest[24:]).shuffle(shown)
        assignment = Assignment(entry=entry, annotator=self.place, token=digest[:24], shown=shown, at=self.now)
        claims.claim(assignment)
        return assignment

    def _seen(self, assignments: list[Assignment]) -> list[Assignment]:
        if not vars(self.place)["has_seen_verdicts"]:
            return []
        fingerprints = [exposure.Fingerprint.of_item(assignment.entry.item, self.queue) for assignment in assignments]
        seen = exposure.seen_by(self.place.user_id, fingerprints, self.queue.question_ids or None)
        return [held for held, fingerprint in zip(assignments, fingerprints, strict=True) if fingerprint in seen]

    def _unseen(self, assignments: list[Assignment]) -> list[Assignment]:
        """Bars the annotator from those items on which they have seen a verdict, and returns the rest."""
        for assignment in self._seen(assignments):
            assignment.state = State.BARRED
            claims.save(assignment)
            self._settle(assignment.entry)
        return [assignment for assignment in assignments if assignment.state != State.BARRED]


def is_locked(queue: Queue, assignment: Assignment) -> bool:
    """Whether an answer, once given, can no longer be changed."""
    return queue.has_ended or assignment.entry.rank < queue.frozen


def _is_stale(version: str | None, assignment: Assignment) -> bool:
    return version is not None and version != assignment.version


def tidy(note: str) -> str:
    if len(note) > MAX_NOTE:
        raise BadInput(f"A note can hold {MAX_NOTE:,} characters, and this one has {len(note):,}.")
    return note.replace("\r\n", "\n").replace("\0", "").strip()
