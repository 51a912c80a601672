"""Labelled items that a judge's prompt shows as examples."""

from typing import TYPE_CHECKING

from pydantic import Field

from blindcheck.judges.sections import Name, Section

if TYPE_CHECKING:
    from blindcheck.judges.judge import JudgeConfig

MOST_EXAMPLES = 20
MOST_CHARACTERS = 100_000  # Of all of a judge's examples together, since every call carries them.


class Example(Section):
    """One [[examples]] table."""

    question: str = Field(default="", max_length=200)  # Its name. Only a judge with several questions needs it.
    verdict: Name  # A grade, a candidate's column, "tie" or "n/a".
    reason: str = Field(default="", max_length=2000)
    texts: dict[str, str]  # By column.


def check_examples(config: "JudgeConfig") -> None:
    """Raises ValueError."""
    columns, questions = config.fields.columns, {question.name: question for question in config.asked}
    for number, example in enumerate(config.examples, 1):
        if set(example.texts) != set(columns):
            raise ValueError(f"the `texts` of example {number} must have exactly the columns {', '.join(columns)}.")
        if (example.question or config.several) and example.question not in questions:
            raise ValueError(f"the `question` of example {number} must be one of: {', '.join(questions)}.")
        answers = questions.get(example.question, config.asked[0]).answers
        if example.verdict not in answers:
            raise ValueError(f"the `verdict` of example {number} must be one of: {', '.join(answers)}.")
    size = sum(len(text) for example in config.examples for text in example.texts.values())
    if size > MOST_CHARACTERS:
        raise ValueError(f"its examples may hold {MOST_CHARACTERS:,} characters in all, and these have {size:,}.")
