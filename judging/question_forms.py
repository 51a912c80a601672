"""The questions of a draft or of a judge, as forms. `parse_config` holds the rules."""

import csv
import re
from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from blindcheck.errors import BadInput
from blindcheck.judges import folded, parse_config
from blindcheck.questions import MOST_QUESTIONS, UNNAMED, Question
from judging.forms import show_error

BLANK = "__number__"  # Stands for a question's number in the block that the page copies for a new one.


def question_of(mode: str, columns: Mapping[str, Any], **table: Any) -> Question:
    """The question that a judge file's table states. With no settings, it has the mode's usual answers."""
    table = {"name": UNNAMED, "rubric": "any"} | table
    return parse_config({"model": "any", "mode": mode, "fields": columns, "questions": [table]}).asked[0]


def text_box(rows: int) -> forms.Textarea:
    return forms.Textarea(attrs={"rows": rows, "dir": "auto"})


class ListField(forms.CharField):
    """Separated by commas. A value that holds one stands in double quotes."""

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return value
        return ", ".join('"' + each.replace('"', '""') + '"' if re.search('^"|,', each) else each for each in value)

    def clean(self, value: Any) -> list[str]:
        parts = next(csv.reader([" ".join(super().clean(value).splitlines())], skipinitialspace=True), [])
        return [part.strip() for part in parts if part.strip()]


class QuestionForm(forms.Form):
    use_required_attribute = False  # The block of a question that is being removed may be empty.

    name = forms.CharField(label="Short name", required=False, help_text="Such as faithful or tone.")
    rubric = forms.CharField(
        label="Question (the rubric)", widget=text_box(3), help_text="The annotators and the judge get these words."
    )
    grades = ListField(
        label="Answers", required=False, max_length=25_000, help_text="Such as: pass, fail or 1, 2, 3, 4, 5"
    )
    positive = ListField(
        label="Which count as a pass", required=False, max_length=25_000, help_text="By default, the first."
    )
    ordinal = forms.BooleanField(label="They are a scale, in order", required=False)
    not_applicable = forms.BooleanField(
        label="Offer “not applicable”", required=False, help_text="Such an item is left out of this question alone."
    )
    descriptions = forms.CharField(
        label="What each one means",
        widget=text_box(2),
        required=False,
        help_text="A line for each, such as: fail: it makes a claim that the passages do not support",
    )
    group = forms.CharField(
        label="Tick all that apply, under the heading",
        required=False,
        help_text="Questions with the same heading are answered yes or no, and shown together as boxes to tick.",
    )
    remove = forms.BooleanField(label="Remove this question", required=False)

    def __init__(
        self, data: Any, number: int | str, saved: Question | None, *, mode: str, columns: Mapping[str, Any]
    ) -> None:
        self.number, self.saved, self.mode, self.columns = number, saved, mode, columns
        self.usual = question_of(mode, columns)
        initial = {}
        if saved:
            initial = saved.model_dump() | {"name": "" if saved.name == UNNAMED else saved.name}
            initial["descriptions"] = "\n".join(f"{answer}: {text}" for answer, text in saved.descriptions.items())
            initial["grades"] = () if saved.classes == self.usual.classes and not saved.group else saved.classes
            initial["positive"] = () if saved.positive == saved.classes[:1] else saved.positive
        super().__init__(data, prefix=f"q{number}" if number else None, initial=initial)
        self.fields["grades"].widget.attrs["placeholder"] = ", ".join(self.usual.classes)
        self.fields["name"].widget.attrs["placeholder"] = " "  # So that the style sheet can tell when it is empty.
        if self.usual.compares:
            self.fields["grades"].help_text = "Leave it empty for a choice between the candidates."

    def add_prefix(self, field_name: str) -> str:
        """The first question shares a page with a judge's `name`."""
        return super().add_prefix("question_name" if field_name == "name" else field_name)

    @property
    def is_plain(self) -> bool:
        """Whether it has the usual answers, so that the page can fold them away."""
        own = [field for field in self if field.name not in ("name", "rubric", "remove")]
        return not any(field.value() or field.errors for field in own)

    @property
    def is_left_out(self) -> bool:
        is_unused = self.number != 0 and not self.saved and not self.has_changed()
        return self.is_bound and (bool(self["remove"].data) or is_unused)

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors:
            return given
        try:
            table = {name: value for name, value in given.items() if value and name not in ("descriptions", "remove")}
            answers = question_of(self.mode, self.columns, **table).answers
            self.question = question_of(self.mode, self.columns, **table, descriptions=self._descriptions(answers))
        except BadInput as error:
            show_error(self, re.sub(r"In question 1, |in the question .*?['\"], ", "", str(error)))
        return given

    def _descriptions(self, answers: Sequence[str]) -> dict[str, str]:
        """A line that starts with no answer continues the one before it."""
        found: dict[str, str] = {}
        current = None
        for line in self.cleaned_data["descriptions"].splitlines():
            if named := [answer for answer in answers if line.casefold().startswith(f"{answer.casefold()}:")]:
                current = max(named, key=len)
                found[current] = line[len(current) + 1 :].strip()
            elif current:
                found[current] += f"\n{line}"
            else:
                raise BadInput(f"`descriptions`: start with one of the answers ({', '.join(answers)}) and a colon.")
        return found


class QuestionForms:
    """A form for each saved question, and for each that the page has added. They are known by their numbers."""

    def __init__(
        self, data: QueryDict | None, saved: Sequence[Question], *, mode: str, columns: Mapping[str, Any]
    ) -> None:
        added = (re.fullmatch(r"q([1-9]\d{0,2})-rubric", name) for name in data or ())
        numbers = sorted({0, *range(len(saved)), *(int(found[1]) for found in added if found)})
        shared: dict[str, Any] = {"mode": mode, "columns": columns}
        self.forms = [QuestionForm(data, n, saved[n] if n < len(saved) else None, **shared) for n in numbers]
        self.blank = QuestionForm(None, BLANK, None, **shared)
        self.most, self.error = MOST_QUESTIONS, ""
        self.cleaned = self._cleaned() if data is not None else None

    def _cleaned(self) -> dict[int, Question] | None:
        """By number. None if any has an error."""
        kept = [form for form in self.forms if not form.is_left_out]
        if not 1 <= len(kept) <= MOST_QUESTIONS:
            self.error = f"There can be 1 to {MOST_QUESTIONS} questions, and here are {len(kept)}."
        names: set[str] = set()
        for form in kept:
            if form.is_valid() and len(kept) > 1:
                name = form.cleaned_data["name"]
                if not name:
                    form.add_error("name", "With several questions, each needs a short name.")
                elif folded(name) in names:
                    form.add_error("name", f"Two questions are named “{name}”. Give each a name of its own.")
                names.add(folded(name))
        if self.error or any(form.errors for form in kept):
            return None
        return {int(form.number): form.question for form in kept}
