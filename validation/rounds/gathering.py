"""Where labels meet judgements: the evidence on each question of a round."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache, cached_property
from typing import NamedTuple

from django.db.models import Sum

from blindcheck.design import NO_CLUSTERS
from blindcheck.records import evidence
from blindcheck.records.judgements import summarise
from judging import queries as judging
from labelling import exposure, importing
from labelling import queries as labelling
from labelling.exposure import Fingerprint
from labelling.models import Assignment, Queue
from validation.models import Entrant, Reading, Record, Round
from validation.rounds import openings, sample, snapshots, versions
from validation.rules import checking, snapshot
from validation.rules.checking import Part
from validation.rules.history import Act

MAX_TEXT = 200  # Of a reason or of a segment's name.


class Answered(NamedTuple):
    """What people made of an item on one question."""

    labels: tuple[tuple[int, str], ...]  # The user's id and the answer, for each label that counts.
    gold: str
    drawn: bool


class Entry(NamedTuple):
    """A sampled item with its labels, and what a record needs of its text. All the text would not fit in memory."""

    key: str
    fingerprint: Fingerprint
    answered: tuple[Answered, ...]  # By question.
    groups: tuple[str | None, ...]
    cluster: str | None
    lengths: tuple[int, ...]


class Gathered:
    """The entries below `covered`, read once for all questions, judges and checks."""

    def __init__(self, round: Round, covered: int) -> None:
        self.round, self.entries = round, _entries(round, covered)
        self.entrants = list(round.entrants.select_related("judge", "run"))
        self.titles, self.names = versions.titles(round.project_id), pseudonyms(round.queue)
        self.judge, self.items = cache(self._judge), cache(self._items)
        self.weighting, self.is_tuned = cache(lambda covered: sample.weighting(round, covered)), cache(self._is_tuned)

    def evidence_on(
        self, entrant: Entrant, question: int, part: Part, *, alone: bool = False
    ) -> evidence.Evidence | None:
        """None until the entrant has judged the part. Unless it is `alone`, others that have are there to compare."""
        if not self.judge(entrant, question, part.covered):
            return None
        round, asked = self.round, self.round.design.questions[question]
        judges = [self.judge(each, question, part.covered) for each in ([entrant] if alone else self.entrants)]
        items, criteria = self.items(question, part.covered), round.design.criteria_for(asked.name)
        assert criteria
        return evidence.Evidence(
            title=round.name,
            question=evidence.Question(asked.name, asked.rubric),
            classes=asked.classes,
            positive=asked.positive,
            ordinal=asked.ordinal,
            items=items,
            judges=list(filter(None, judges)),
            group_by=round.design.group_by,
            cluster_by=_cluster_by(round),
            criteria=evidence.Criteria(**criteria.model_dump(), registered=True),
            sample=self._sample(question, items),
            history=self._history(entrant, part),
            issuer="server",
            names_items=False,
        )

    def has_golds(self, check: snapshot.Check) -> bool:
        """Whether these are the golds that the check was ordered on."""
        golds = [entry.answered[check.question].gold for entry in self.entries[: check.covered]]
        return checking.digest(snapshots.letters(self.round.design.questions[check.question], golds)) == check.digest

    def _judge(self, entrant: Entrant, question: int, covered: int) -> evidence.Judge | None:
        keys = [entry.key for entry in self.entries[:covered]]
        found = judging.outcomes(entrant.started_run, keys, self.round.judge_questions[question])
        if found is None:
            return None
        distinct = {id(judgement): judgement for judgement in found.judgements.values()}
        summaries = {key: summarise(judgement) for key, judgement in distinct.items()}
        cost = evidence.Cost(found.usd, found.tokens_in, found.tokens_out, found.calls)
        return evidence.Judge(
            name=self.titles[entrant.judge_id],
            judgements={key: summaries[id(judgement)] for key, judgement in found.judgements.items()},
            config=entrant.judge.config,
            config_hash=entrant.judge.hash,
            served_models=sorted(found.served_models),
            cost=None if entrant.judge.imported else cost,
            imported=entrant.judge.imported,
            tuned=self.is_tuned(entrant),
        )

    def _is_tuned(self, entrant: Entrant) -> bool:
        fingerprints = (entry.fingerprint for entry in self.entries)
        return openings.is_tuned(self.round, entrant.judge, entrant.attempt, fingerprints)

    def _items(self, question: int, covered: int) -> list[evidence.Item]:
        per_item = self.round.queue.labels_per_item

        @cache
        def named(labels: tuple[tuple[int, str], ...]) -> list[evidence.Label]:
            return [
                evidence.Label(self.names[user_id], value, number >= per_item)
                for number, (user_id, value) in enumerate(labels)
            ]

        items = []
        for entry, stratum in zip(self.entries[:covered], self.weighting(covered).strata, strict=True):
            labels, gold, drawn = entry.answered[question]
            item = evidence.Item(
                id=entry.key,
                labels=named(labels),
                gold=gold or None,
                drawn=drawn,
                dropped=None if gold else "could not be labelled",
                stratum=stratum,
                groups=entry.groups,
                cluster=entry.cluster,
                lengths=entry.lengths,
            )
            items.append(item)
        return items

    def _sample(self, question: int, items: Sequence[evidence.Item]) -> evidence.Sample:
        round, weighting = self.round, self.weighting(len(items))
        assignments = Assignment.objects.filter(entry__queue=round.queue, entry__rank__lt=len(items))
        files = []
        for file in weighting.files:
            labelled = sum(bool(item.gold) for item in items[file.positions.start : file.positions.stop])
            files.append(evidence.DataFile(file.dataset.name, file.dataset.content_hash, file.dataset.size, labelled))
        # An extension that ends before one question has its larger count leaves that question its floor.
        asked, golds = round.design.questions[question], Counter(item.gold for item in items)
        rarer = min(sum(golds[answer] for answer in side) for side in (asked.positive, asked.negative))
        return evidence.Sample(
            dataset=", ".join(file.name for file in files),
            dataset_size=sum(file.dataset.size for file in weighting.files),
            files=files,
            seed=round.design.seed,
            registered_at=_moment(round.registered_at or round.created_at),
            min_per_class=round.goal.per_class if rarer >= round.goal.per_class else round.design.min_per_class,
            stratified_by=self.titles[self.entrants[0].judge_id] if round.design.stratified else None,
            pool=weighting.sizes,
            judged=weighting.judged,
            skips=assignments.aggregate(skips=Sum("skips", default=0))["skips"],
            passed_over=weighting.passed_over,
        )

    def _history(self, entrant: Entrant, part: Part) -> evidence.History:
        round = self.round
        earlier = Record.objects.filter(entrant__round=round, look__lt=round.history.look).order_by("pk")
        readers = set(Reading.objects.filter(record__in=earlier).values_list("user_id", flat=True))
        unsealed = round.events.filter(act=Act.UNSEALED)
        authors = openings.savings(entrant.judge, round).values_list("actor_id", flat=True)[:1]
        return evidence.History(
            look=round.history.look,
            check=part.check or (1 if round.goal.until_clear else None),
            attempt=entrant.attempt,
            author_labelled=round.queue.annotators.filter(user__in=list(authors), answered__gt=0).exists(),
            earlier_records=list(earlier.values_list("hash", flat=True)),
            read_by=[name for user_id, name in self.names.items() if user_id in readers],
            unsealed=[evidence.Unsealing(event.actor_name, _moment(event.at)) for event in unsealed],
            printed=self._printed,
            judges_measured=len(self.entrants),
            simulated=round.simulated,
        )

    @cached_property
    def _printed(self) -> bool:
        return exposure.has_seen_any(None, (entry.fingerprint for entry in self.entries))


def pseudonyms(queue: Queue) -> dict[int, str]:
    """By user id."""
    users = queue.annotators.order_by("pk").values_list("user", flat=True)
    return {user_id: f"Annotator {number}" for number, user_id in enumerate(users, 1)}


def _entries(round: Round, covered: int) -> list[Entry]:
    queue, groups, together = round.queue, round.design.group_by, round.design.cluster_columns
    drawn = round.sample.filter(rank__lt=covered).order_by("rank").values_list("key", "candidates", "context")
    columns, entries = [*queue.candidates, *groups, *together], []
    known: dict[tuple[object, ...], tuple[Answered, ...]] = {}  # Few entries differ in their labels.
    for (key, candidates, context), labelled in zip(drawn, labelling.labelled(queue, range(covered)), strict=True):
        given = (labelled.state, labelled.wanted, labelled.golds, *labelled.answers)
        if (answered := known.get(given)) is None:
            answered = known[given] = _answered(labelled)
        fields = importing.fields(labelled, columns)
        segments = tuple([fields[column][:MAX_TEXT] or None for column in groups])
        lengths = tuple([len(fields[column]) for column in queue.candidates])
        cluster = _cluster_of(fields, together) if together else None
        entries.append(Entry(key, Fingerprint(candidates, context), answered, segments, cluster, lengths))
    return entries


def _answered(labelled: labelling.Labelled) -> tuple[Answered, ...]:
    return tuple(
        Answered(tuple((given.user_id, given.values[question]) for given in labelled.counted(question)), gold, drawn)
        for question, (gold, drawn) in enumerate(zip(labelled.golds, labelled.drawn, strict=True))
    )


def _cluster_by(round: Round) -> str | None:
    if round.design.cluster == NO_CLUSTERS:
        return None
    return round.design.cluster or (evidence.CONTEXT if round.fields.context else None)


def _cluster_of(fields: Mapping[str, str], columns: Sequence[str]) -> str | None:
    texts = [fields[column].strip() for column in columns]
    if len(texts) == 1 and len(texts[0]) <= MAX_TEXT:
        return texts[0] or None
    return hashlib.sha256("\0".join(texts).encode()).hexdigest() if any(texts) else None


def _moment(at: datetime) -> str:
    return at.strftime("%Y-%m-%dT%H:%M:%SZ")
