"""Which of a project's open labels answer a judge's question, though the judge may word it otherwise."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from blindcheck.judges import JudgeConfig
from blindcheck.questions import NOT_APPLICABLE, UNNAMED, Question
from judging.judge_form import counterparts
from judging.models import Judge
from validation.models import GoldDecision, Round
from validation.rounds import versions
from validation.workbench.labels import OpenItem, OpenRound, open_labels


class Source(NamedTuple):
    """One question of one opened round."""

    opened: OpenRound
    place: int

    @property
    def round(self) -> Round:
        return self.opened.round

    @property
    def question(self) -> Question:
        return self.round.design.questions[self.place]


class Label(NamedTuple):
    item_id: int
    gold: str
    item: OpenItem
    source: Source

    @property
    def decision(self) -> GoldDecision | None:
        return self.source.opened.decisions.get((self.item.rank, self.source.question.name))


class JudgeLabels:
    """The open labels that one version of a judge can be measured on."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.config = judge, judge.settings
        self.opened = open_labels(judge.project_id or 0)
        self._labels: dict[str, list[Label]] = {}

    @cached_property
    def family(self) -> list[Judge]:
        return versions.family(self.judge)

    def sources(self, question: Question) -> list[Source]:
        """Newest first. People must have seen the judge's columns, and had its answers to choose from."""
        names, rubrics = self._known_by(question)
        return [
            Source(opened, place)
            for opened in self.opened
            if opened.round.design.fields == self.config.fields
            for place, asked in enumerate(opened.round.design.questions)
            if asked.classes == question.classes and (_plain(asked.name) in names or _plain(asked.rubric) in rubrics)
        ]

    def on(self, question: Question) -> list[Label]:
        """One for each item. Pinned items are left out and so, as in a record, are those that it does not apply to."""
        if question.name not in self._labels:
            labels = _one_for_each_item(self.sources(question))
            self._labels[question.name] = unpinned(
                [label for label in labels if label.gold != NOT_APPLICABLE], self.config
            )
        return self._labels[question.name]

    def settled(self, question: Question) -> list[Label]:
        """Those that someone settled or corrected, even as not applicable."""
        decided = [source for source in self.sources(question) if source.opened.decisions]
        return [label for label in _one_for_each_item(decided) if label.decision]

    def by_item(self) -> dict[int, Label]:
        """For each item that has a label on any of the judge's questions, one of those labels."""
        return {label.item_id: label for question in self.config.asked for label in self.on(question)}

    def known_as(self) -> list[str]:
        """The project's names for all that the judge is asked. One reply can hold its verdict on each."""
        asked = (source.question for question in self.config.asked for source in self.sources(question))
        return sorted({name for question in asked for name in question.known_as})

    def _known_by(self, question: Question) -> tuple[set[str], set[str]]:
        """The names and wordings that it has had in any version, and in the rounds that those were measured in."""
        forms = [own for version in self.family if (own := counterpart(version.settings, self.config, question))]
        for round in self.entered:
            if len(round.design.questions) == len(self.config.asked) == 1:
                forms.append(round.question)
            else:
                forms += [asked for asked in round.design.questions if asked.name == question.name]
        rubrics = {_plain(form.rubric) for form in forms}
        open_questions = (asked for opened in self.opened for asked in opened.round.design.questions)
        same_words = [asked for asked in open_questions if _plain(asked.rubric) in rubrics]
        names = {_plain(form.name) for form in [*forms, *same_words]}
        # Any lone question may go unnamed, so that tells nothing about one that has had a name.
        return names - {UNNAMED} or names, rubrics

    @cached_property
    def entered(self) -> list[Round]:
        """The validations of any of its versions."""
        rounds = Round.objects.of_project(self.judge.project_id or 0).exclude(registered_at=None)
        return list(rounds.filter(entrants__judge__in=self.family).distinct())


def counterpart(other: JudgeConfig, config: JudgeConfig, question: Question) -> Question | None:
    """Another version's form of one of this version's questions."""
    return counterparts(other, config.asked).get(question.name)


def unpinned(labels: list[Label], config: JudgeConfig) -> list[Label]:
    """A judge that is shown an item with its answer cannot be tested on it."""
    pinned = set(versions.examples(config))
    return [label for label in labels if label.item.fingerprint not in pinned] if pinned else labels


def rounds_of(labels: Iterable[Label]) -> set[Round]:
    return {label.source.round for label in labels}


def _one_for_each_item(sources: Sequence[Source]) -> list[Label]:
    """Of an item that is in several rounds, the latest decision counts or, with none, the newest round's label."""
    found: dict[tuple[str, str], Label] = {}
    decided: list[tuple[int, Label]] = []
    for source in sources:
        decisions = {
            rank: each for (rank, name), each in source.opened.decisions.items() if name == source.question.name
        }
        for item in source.opened.items:
            if gold := item.golds[source.place]:
                label = Label(item.item_id, gold, item, source)
                found.setdefault(item.fingerprint, label)
                if item.rank in decisions:
                    decided.append((decisions[item.rank].event_id, label))
    for _, label in sorted(decided, key=lambda each: each[0]):
        found[label.item.fingerprint] = label
    return list(found.values())


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
