"""What the requests and the responses about pilots hold. Labels and notes are among them, once a pilot is open."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from blindcheck.judges import Fields
from blindcheck.questions import MOST_QUESTIONS
from validation.api.answers import Answer
from validation.api.bodies import Body, Design
from validation.pilots import agreement, results, starting

TABLES = "Each as a [[questions]] table of a judge file. One question needs no name."


class AnotherPilot(Body):
    """What is left out is as in the pilot that it follows."""

    dataset_id: int | None = None
    annotator_ids: list[int] | None = None
    size: int | None = Field(None, description="Items, all of which everyone labels.")
    name: str | None = Field(None, description="Annotators see it.")
    seed: int | None = Field(None, description="Of the sample. By default, random.")


class NewPilot(Body):
    dataset_id: int
    fields: Fields
    questions: list[dict[str, Any]] = Field(
        [], max_length=MOST_QUESTIONS, description=f"{TABLES} With none, people write notes."
    )
    guidelines: str | None = Field(None, description="Markdown, shown beside each item.")
    annotator_ids: list[int] | None = Field(None, description="By default, everyone with the annotator role.")
    size: int = Field(starting.DEFAULT_SIZE, description="Items, all of which everyone labels.")
    name: str | None = Field(None, description="Annotators see it.")
    seed: int | None = Field(None, description="Of the sample. By default, random.")
    show_anyway: list[str] | None = Field(None, description="Columns that look like verdicts, and are to be shown.")


class Settlement(Body):
    item_id: str
    question: str = Field("", description="Its name. A pilot of one question needs none.")
    value: str = Field(description="One of the question's answers.")
    reason: str


class Tagging(Body):
    item_id: str
    author_id: int
    tags: list[str] = Field(description="All of the note's tags. They are stored in lower case.")


class NextQuestions(Body):
    """What is left out stays as it is."""

    questions: list[dict[str, Any]] | None = Field(None, max_length=MOST_QUESTIONS, description=TABLES)
    guidelines: str | None = None
    after: int | None = Field(None, description="It is refused unless this is still the latest version.")


class TagQuestion(Body):
    tag: str
    rubric: str = Field(
        "", description="Answered with pass or fail. By default, whether an item is free of that fault."
    )


class ValidationAfter(Design):
    """What is left out, or null, is the pilot's, or else the default of the pages."""

    dataset_id: int | None = None
    judge_ids: list[int] = Field([], description="With none, a judge is added in the draft's pages.")
    draft: bool = Field(True, description="Keep it as a draft. Otherwise it is registered, and starts at once.")


class ListedPilot(Answer):
    id: int
    name: str
    state: Literal["running", "finished"]
    simulated: bool
    dataset_id: int
    follows_id: int | None = Field(description="The pilot with which it is compared.")
    asked_version: int = Field(description="Of the questions and guidelines that its people were given.")
    created_at: datetime


class PilotAnnotator(Answer):
    id: int
    name: str
    done: int


class Pilot(ListedPilot):
    fields: Fields
    size: int
    annotators: list[PilotAnnotator]
    version: int = Field(description="The latest, which `questions` and `guidelines` show.")
    questions: list[dict[str, Any]] = Field(description=TABLES)
    guidelines: str
    problem: str


class PilotFigure(Answer):
    """With its 95% interval. If it is undefined, `reason` says why."""

    estimate: float | None
    lower: float | None
    upper: float | None
    n: int
    reason: str | None


class PairOfPeople(Answer):
    first: str
    second: str
    kappa: PilotFigure = Field(description="Cohen's. On a scale it has quadratic weights.")


class AgreementChange(Answer):
    before: PilotFigure
    difference: PilotFigure
    reading: Literal["rose", "fell", "unclear"]


class Agreement(Answer):
    question: str
    alpha: PilotFigure = Field(description="Krippendorff's. On a scale it is the ordinal one.")
    reading: agreement.Reading
    advice: str
    shared: int = Field(description="Items that two or more people labelled.")
    splits: int
    unsettled: int
    pairs: list[PairOfPeople] = Field(description=f"Empty with more than {results.MOST_PAIRED} people.")
    change: AgreementChange | None = Field(description="Since the pilot that this one follows.")


class Agreements(Answer):
    questions: list[Agreement]


class PilotLabels(Answer):
    question: str
    labels: dict[str, str] = Field(description="By each person's name.")
    split: bool
    gold: str | None = Field(description="What was settled, or else what everyone said.")
    reason: str
    settled_by: str | None


class PilotItem(Answer):
    id: str
    questions: list[PilotLabels]
    notes: dict[str, str] = Field(description="By each person's name.")


class Note(Answer):
    id: str
    item_id: str
    author_id: int
    author: str
    text: str
    tags: list[str]


class TagCount(Answer):
    tag: str
    notes: int
    items: int


class Tags(Answer):
    tags: list[TagCount]
