"""What can happen to a round, and what its events add up to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Protocol

from blindcheck.errors import Refused


class State(StrEnum):
    DRAFT = "draft"
    RUNNING = "running"
    PAUSED = "paused"
    EXHAUSTED = "exhausted"
    RECORDED = "recorded"
    FINISHED = "finished"  # Only a pilot, which makes no record.
    CANCELLED = "cancelled"
    DELETING = "deleting"

    @property
    def label(self) -> str:
        return {State.EXHAUSTED: "out of items", State.DELETING: "being deleted"}.get(self, self.value)


class Act(StrEnum):
    # By a person, to a round.
    REGISTERED = "registered"
    PAUSED = "paused"
    RESUMED = "resumed"
    CANCELLED = "cancelled"
    EXTENDED = "extended"
    EXTENSION_CANCELLED = "extension cancelled"
    FILE_ADDED = "file added"
    ROSTER_SET = "roster set"
    CARRIED_ON = "carried on"
    UNSEALED = "unsealed"
    OPENED = "opened"
    JUDGE_ADDED = "judge added"
    JUDGE_REPLACED = "judge replaced"
    JUDGE_LEFT_OUT = "judge left out"
    GOLD_DECIDED = "gold decided"
    REVISED = "revised"  # A pilot's questions or guidelines, for the rounds that follow it.
    FINISHED = "finished"  # A pilot. The reconciler does it once everyone has labelled everything.
    IMPORTED = "imported"
    DELETED = "deleted"
    # By the reconciler.
    RAN_OUT = "ran out"
    WENT_ON = "went on"
    RECORDED = "recorded"
    # To a judge. These share the sequence, so that they can be put before or after what happened to a round.
    JUDGE_SAVED = "judge saved"
    VERDICTS_UPLOADED = "verdicts uploaded"
    MODEL_MOVED = "model moved"
    FAILURE_DELETED = "failure deleted"  # The record that the gate went by, which was not met.


UNDER_WAY = (State.RUNNING, State.PAUSED, State.EXHAUSTED)
ENDED = (State.RECORDED, State.FINISHED, State.CANCELLED)
UNCHANGED = None

# For each act: the states that allow it, and the state that follows.
TRANSITIONS: dict[Act, tuple[tuple[State, ...], State | None]] = {
    Act.REGISTERED: ((State.DRAFT,), State.RUNNING),
    Act.PAUSED: ((State.RUNNING, State.EXHAUSTED), State.PAUSED),
    Act.RESUMED: ((State.PAUSED,), State.RUNNING),
    Act.CANCELLED: (UNDER_WAY, State.CANCELLED),
    Act.EXTENDED: ((State.RECORDED,), State.RUNNING),
    Act.EXTENSION_CANCELLED: (UNDER_WAY, State.RECORDED),
    Act.FILE_ADDED: ((*UNDER_WAY, State.RECORDED), UNCHANGED),
    Act.ROSTER_SET: (UNDER_WAY, UNCHANGED),
    Act.CARRIED_ON: (UNDER_WAY, UNCHANGED),
    Act.UNSEALED: (UNDER_WAY, UNCHANGED),
    Act.OPENED: ((*UNDER_WAY, *ENDED), UNCHANGED),
    Act.JUDGE_ADDED: ((State.RECORDED,), UNCHANGED),
    Act.JUDGE_REPLACED: (UNDER_WAY, UNCHANGED),
    Act.JUDGE_LEFT_OUT: ((*UNDER_WAY, State.RECORDED), UNCHANGED),
    Act.GOLD_DECIDED: ((*UNDER_WAY, *ENDED), UNCHANGED),
    Act.REVISED: ((State.FINISHED,), UNCHANGED),
    Act.FINISHED: (UNDER_WAY, State.FINISHED),
    Act.IMPORTED: ((State.DRAFT,), State.RECORDED),
    Act.DELETED: ((State.DRAFT, *UNDER_WAY, *ENDED), State.DELETING),
    Act.RAN_OUT: ((State.RUNNING,), State.EXHAUSTED),
    Act.WENT_ON: ((State.EXHAUSTED,), State.RUNNING),
    Act.RECORDED: ((State.RUNNING, State.EXHAUSTED), State.RECORDED),
}


class Happening(Protocol):
    """What the rules need of a stored event."""

    @property
    def id(self) -> int: ...

    @property
    def act(self) -> str: ...

    @property
    def actor_id(self) -> int | None: ...

    @property
    def dataset_id(self) -> int | None: ...

    @property
    def covered(self) -> int | None: ...


@dataclass(frozen=True)
class History:
    state: State = State.DRAFT
    last_event: int = 0
    dataset_ids: tuple[int, ...] = ()  # In the order in which they are drawn from.
    look: int = 1  # One more each time that labelling goes on after a record.
    covered: int = 0  # The ranks below this are in the latest records.
    attempts: int = 1  # The registered judges are the first, and each one that is added later is another.
    opened: bool = False
    # A lead has stopped the labelling that went on by itself. Only a lead starts it again for attempts up to this one.
    halted_at: int = 0


def state_after(state: State, act: Act) -> State:
    allowed, following = TRANSITIONS[act]
    if state not in allowed:
        what = "pilot" if State.FINISHED in (state, following) or act == Act.REVISED else "validation"
        raise Refused(f"This {what} is {'a draft' if state == State.DRAFT else state.label}, so that cannot be done.")
    return following or state


def after(history: History, event: Happening) -> History:
    act = Act(event.act)
    history = replace(history, state=state_after(history.state, act), last_event=event.id)
    match act:
        case Act.REGISTERED | Act.FILE_ADDED if event.dataset_id:
            return replace(history, dataset_ids=(*history.dataset_ids, event.dataset_id))
        case Act.EXTENDED:
            return replace(history, look=history.look + 1, halted_at=0 if event.actor_id else history.halted_at)
        case Act.EXTENSION_CANCELLED:
            return replace(history, look=history.look - 1, halted_at=history.attempts)
        case Act.RECORDED:
            return replace(history, covered=event.covered or 0)
        case Act.JUDGE_ADDED:
            return replace(history, attempts=history.attempts + 1)
        case Act.OPENED:
            return replace(history, opened=True)
    return history


def replay(events: Iterable[Happening]) -> History:
    history = History()
    for event in events:
        history = after(history, event)
    return history
