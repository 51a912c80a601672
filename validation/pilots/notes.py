"""Searching, tagging and counting the notes of a finished pilot."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import Count

from accounts import audit
from accounts.models import User
from blindcheck.errors import BadInput
from blindcheck.judges import folded
from blindcheck.records.words import counted
from labelling.exposure import batches
from validation.models import NoteTag, Round
from validation.pilots import answers
from validation.rounds import events

MAX_TAG, MOST_TAGS = 60, 20

Key = tuple[int, int]  # A note is known by its item's rank and its author's user id.


class Note(NamedTuple):
    rank: int
    author_id: int
    author: str
    text: str
    tags: Sequence[str]

    @property
    def key(self) -> Key:
        return self.rank, self.author_id


class TagCount(NamedTuple):
    tag: str
    notes: int
    items: int


def search(round: Round, words: str = "", tag: str = "", *, untagged: bool = False) -> list[Note]:
    """The notes that hold every one of the words, in any case, in the order of their items."""
    names, wanted, tag = answers.names(round), words.casefold().split(), tidy(tag)
    tags: dict[Key, list[str]] = defaultdict(list)
    for rank, author_id, each in round.note_tags.order_by("tag").values_list("rank", "author_id", "tag"):
        tags[rank, author_id].append(each)
    written = answers.stored(round).exclude(note="").values_list("entry__rank", "annotator__user", "note")
    # Matched here, since SQLite ignores case in ASCII alone.
    found = [row for row in written if all(word in row[2].casefold() for word in wanted)] if wanted else list(written)
    notes = [
        Note(rank, author, names[author], text, tags.get((rank, author), ())) for rank, author, text in sorted(found)
    ]
    return [note for note in notes if (not tag or tag in note.tags) and not (untagged and note.tags)]


def counts(round: Round) -> list[TagCount]:
    """The tag that is on most items comes first."""
    answers.require_open(round)
    rows = round.note_tags.values_list("tag").annotate(notes=Count("pk"), items=Count("rank", distinct=True))
    return [TagCount(*row) for row in rows.order_by("-items", "-notes", "tag")]


def set_tags(
    *, actor: User, round: Round, key: Key, tags: Iterable[str], replaces: Iterable[str] | None = None
) -> list[str]:
    """Replaces the tags of one note, and returns all that it then has.

    `replaces` are the tags that the actor's page showed. Any others were added meanwhile, and stay.
    """
    (rank, author_id), wanted = key, _checked(tags)
    noted = answers.stored(round).exclude(note="").filter(entry__rank=rank)
    if author_id not in noted.values_list("annotator__user", flat=True):
        raise BadInput("That person wrote no note on that item.")
    own = round.note_tags.filter(rank=rank, author_id=author_id)
    replaced = own if replaces is None else own.filter(tag__in=[tidy(tag) for tag in replaces])
    with events.locked(round):
        replaced.exclude(tag__in=wanted).delete()
        _add(round, [key], wanted)
    audit.log(actor, round.project_id, "tagged a note in", round.name)
    return sorted(own.values_list("tag", flat=True))


def tag_all(*, actor: User, round: Round, notes: Sequence[Note], tags: Iterable[str]) -> None:
    """Adds to the tags that these notes have."""
    if not (wanted := _checked(tags)):
        raise BadInput("Type a tag first.")
    with events.locked(round):
        _add(round, [note.key for note in notes], wanted)
    audit.log(actor, round.project_id, f"tagged {counted(len(notes), 'note')} in", round.name)


def remove_tag(*, actor: User, round: Round, tag: str) -> None:
    if round.note_tags.filter(tag=tidy(tag)).delete()[0]:
        audit.log(actor, round.project_id, "removed a tag from the notes of", round.name)


def tidy(tag: str) -> str:
    """So that "Too long" and "too  long" are counted together."""
    return " ".join(folded(word) for word in tag.split()).strip()


def _checked(tags: Iterable[str]) -> list[str]:
    wanted = sorted(set(map(tidy, tags)) - {""})
    if len(wanted) > MOST_TAGS:
        raise BadInput(f"A note takes at most {MOST_TAGS} tags at once.")
    for tag in wanted:
        if len(tag) > MAX_TAG or "," in tag:
            raise BadInput(f"A tag has at most {MAX_TAG} characters, and no comma.")
    return wanted


def _add(round: Round, keys: Iterable[Key], tags: Sequence[str]) -> None:
    rows = (NoteTag(round=round, rank=rank, author_id=author_id, tag=tag) for rank, author_id in keys for tag in tags)
    for batch in batches(rows):
        NoteTag.objects.bulk_create(batch, ignore_conflicts=True)
