"""A judge's own settings, as a form. With its questions and columns, it makes the same thing as a judge file."""

import copy
import json
from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from blindcheck.errors import BadInput
from blindcheck.judges import Fields, JudgeConfig, parse_config
from blindcheck.questions import Question, settings_for
from judging.forms import show_error
from judging.models import Endpoint, Judge
from judging.question_forms import QuestionForm, text_box

QUESTION_LABELS = {name: f"“{field.label}”" for name, field in QuestionForm.base_fields.items()}
RULES = ("reply_pattern", "reply_path", "threshold")  # How a reply is read. Each question may have its own.


def settings_asking(config: JudgeConfig | None, questions: Sequence[Question]) -> dict[str, Any]:
    """The judge's settings, with these questions in place of its own."""
    stated = settings_for(questions)
    if config is None:
        return stated
    if examples := _examples_on(config, questions):
        stated["examples"] = examples
    replaced = {"rubric", "grades", "ordinal", "positive", "questions", "examples"}
    rules = {table.name: table.rule_settings for table in config.questions}
    for table in stated.get("questions", ()):
        table |= rules.get(table["name"], {})
    return config.model_dump(by_alias=True, exclude=replaced, exclude_defaults=True) | stated


def _examples_on(config: JudgeConfig, questions: Sequence[Question]) -> list[dict[str, Any]]:
    """Those of the judge's examples whose question, and whose answer to it, are still there."""
    by_name, kept = {question.name: question for question in questions}, []
    for example in config.examples:
        question = by_name.get(example.question) if config.several else questions[0]
        if question and example.verdict in question.answers:
            kept.append(example.model_dump() | {"question": question.name if len(questions) > 1 else ""})
    return kept


def counterparts(config: JudgeConfig, questions: Sequence[Question]) -> dict[str, Question]:
    """By each question's name, the judge's own form of it. A lone question is the same one under any name."""
    if len(questions) == len(config.asked) == 1:
        return {questions[0].name: config.asked[0]}
    return {each.name: each for each in config.asked}


class VerbatimField(forms.CharField):
    """A browser ends every line with CRLF. Text that it sends back unchanged keeps the line ends that it had."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(strip=False, required=False, **kwargs)

    def clean(self, value: Any) -> str:
        text = super().clean(value).replace("\r\n", "\n")
        if self.initial and text == self.initial.replace("\r\n", "\n").replace("\r", "\n"):
            return self.initial
        return text if text.strip() else ""


class ObjectField(forms.JSONField):
    def prepare_value(self, value: Any) -> Any:
        return super().prepare_value(value) if value else ""


class JudgeForm(forms.Form):
    """`parse_config` holds the rules."""

    use_required_attribute = False  # A page may send it empty, to save something else.
    imported = False
    MAIN: tuple[str, ...] = ("endpoint", "model")

    endpoint = forms.ModelChoiceField(Endpoint.objects.none(), empty_label=None)
    model = forms.CharField(help_text="As the endpoint names it, such as gpt-4o-mini.")
    name = forms.CharField(label="Judge's name", max_length=180, required=False, help_text="By default, the model.")

    orders = forms.IntegerField(required=False, help_text="Two show whether its verdict flips with the order.")
    draws = forms.IntegerField(required=False, help_text="Several give each item a confidence.")
    temperature = forms.FloatField(required=False, help_text="Sent only if set.")
    max_tokens = forms.IntegerField(required=False, help_text="For a reply, with its reasoning.")
    top_p = forms.FloatField(label="Top p", required=False)
    seed = forms.IntegerField(required=False)
    reasoning_effort = forms.CharField(required=False)
    no_structured_output = forms.BooleanField(label="The endpoint has no structured output", required=False)
    prompt = forms.CharField(
        label="Instructions", widget=text_box(3), required=False, help_text="They replace the built-in ones."
    )
    schema = forms.CharField(widget=text_box(3), required=False, help_text="JSON Schema of a reply, with a verdict.")
    extra = ObjectField(widget=text_box(2), required=False, help_text="More request fields, as a JSON object.")
    call_per_question = forms.BooleanField(
        label="Make a call for each question", required=False, help_text="Otherwise one call answers them all."
    )

    template = VerbatimField(widget=text_box(6))
    system = VerbatimField(label="System message", widget=text_box(2), help_text="Optional.")
    reply_pattern = forms.CharField(
        required=False, strip=False, help_text=r"A regular expression whose group is the verdict: \[\[(\w+)\]\]"
    )
    reply_path = forms.CharField(required=False, help_text="Where the verdict is in a JSON reply: result.score")
    threshold = forms.FloatField(required=False, help_text="A number from here up is the first of two answers.")

    def __init__(
        self,
        data: Any,
        files: Any = None,
        *,
        mode: str,
        columns: Mapping[str, Any],
        questions: Mapping[int, Question] | None,
        judge: Judge | None = None,
        saved: Sequence[Question] = (),
        own_wording: bool = False,
    ) -> None:
        """`questions` are by their numbers on the page, and None while they have errors.

        `saved` are those that the page started with. Each gets boxes for what the judge has of its own: how its
        verdict is read and, with `own_wording`, other words than the people's.
        """
        super().__init__(data, files, initial=_initial(judge))
        self.fixed, self.questions, self.judge = {"mode": mode, "fields": columns}, questions, judge
        self.columns = Fields(**columns).columns
        endpoints = Endpoint.objects.offered()
        if judge:  # Its own stays on offer while that is switched off.
            endpoints |= Endpoint.objects.defined().filter(pk=judge.endpoint_id or 0)
        self.fields["endpoint"].queryset = endpoints  # type: ignore[attr-defined]
        placeholders = ", ".join(f"{{{{{column}}}}}" for column in self.columns)
        self.fields["template"].help_text = f"Sent as it is, with nothing added. It can use {placeholders}."
        for name in ("template", "system"):
            self.fields[name].initial = self.initial.get(name)
        its = counterparts(judge.settings, saved) if judge else {}
        for number, question in enumerate(saved):
            own = its.get(question.name, question)
            if own_wording:
                self.fields[f"wording_{number}"] = forms.CharField(
                    label=f"Its own wording of {f'“{question.name}”' if len(saved) > 1 else 'the question'}",
                    initial="" if own.rubric == question.rubric else own.rubric,
                    widget=text_box(2),
                    required=False,
                    help_text="Only if it is to get other words than the annotators.",
                )
            if len(saved) > 1 or (judge and judge.settings.questions):
                self._add_rules(number, own)

    def _add_rules(self, number: int, question: Question) -> None:
        tables = {table.name: table.rule_settings for table in self.judge.settings.questions} if self.judge else {}
        for rule in RULES:
            field = self.fields[f"{rule}_{number}"] = copy.deepcopy(self.fields[rule])
            field.label, field.help_text = f"{self[rule].label} for “{question.name}”", ""
            field.initial = tables.get(question.name, {}).get(rule)

    @property
    def is_blank(self) -> bool:
        """Whether it is for a new judge, and nothing has been typed."""
        return not self.judge and not set(self.changed_data) - {"endpoint"}

    def sections(self) -> dict[str, list[forms.BoundField]]:
        found: dict[str, list[forms.BoundField]] = {"main": [], "own": [], "rules": [], "short": [], "long": []}
        for field in self:
            if field.name in self.MAIN or (field.name.startswith("wording_") and field.value()):
                found["main"].append(field)
            elif field.name in ("template", "system"):
                found["own"].append(field)
            elif field.name.startswith(RULES):
                found["rules"].append(field)
            else:
                found["short" if field.widget_type in ("number", "text") else "long"].append(field)
        return found

    def has_folded_errors(self) -> bool:
        return bool(set(self.errors) - set(self.MAIN))

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        if self.questions is None:
            raise forms.ValidationError("It cannot be saved until the question is complete.")
        try:
            self.config = parse_config(self._settings(self.questions), imported=self.imported)
            self.config.check_size()
        except BadInput as error:
            show_error(self, str(error), QUESTION_LABELS)
            return self.cleaned_data
        self.cleaned_data["name"] = self.cleaned_data["name"] or self.config.model[:180]
        return self.cleaned_data

    def _settings(self, questions: Mapping[int, Question]) -> dict[str, Any]:
        """A setting that has no box stays as the judge has it."""
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        known = [field.alias or name for name, field in JudgeConfig.model_fields.items()]
        asked = [
            question.model_copy(update={"rubric": given.get(f"wording_{number}", question.rubric)})
            for number, question in questions.items()
        ]
        before = settings_asking(self.judge.settings if self.judge else None, asked)
        settings = {name: value for name, value in before.items() if name not in self.fields}
        settings |= {name: given[name] for name in known if name in given}
        settings["structured_output"] = not given["no_structured_output"]
        for number, table in zip(questions, settings.get("questions", ()), strict=False):
            table |= {rule: given.get(f"{rule}_{number}") for rule in RULES if f"{rule}_{number}" in self.fields}
        return settings | self.fixed


class UploadedJudgeForm(JudgeForm):
    """For a judge that ran elsewhere."""

    imported = True
    MAIN = ("verdicts", "model")
    field_order = ["verdicts"]

    verdicts = forms.FileField(
        help_text="A row per call, with the columns item_id, order, draw and verdict, and judge if there are several. "
        "You will not be asked to label the items whose verdicts you upload."
    )

    def __init__(self, *args: Any, needs_verdicts: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.fields["endpoint"], self.fields["orders"], self.fields["draws"], self.fields["call_per_question"]
        self.fields["verdicts"].required = needs_verdicts
        self.fields["model"].required = bool(self.judge)
        self.fields["model"].help_text = "If the file holds several judges, the one to take."
        if not self.judge:
            self.fields["model"].help_text += " Leave it empty to take them all, under the names that they have there."

    def clean_model(self) -> str:
        self.takes_all = not self.cleaned_data["model"]
        return self.cleaned_data["model"] or "any"


def _initial(judge: Judge | None) -> dict[str, Any]:
    if judge is None:
        return {}
    config = judge.settings
    settings = config.model_dump(by_alias=True, exclude_defaults=True)
    settings.pop("orders", None)
    usual_orders = parse_config(settings, imported=True).orders  # It depends on the other settings.
    return settings | {
        "orders": None if config.orders == usual_orders else config.orders,
        "schema": config.reply_schema and json.dumps(config.reply_schema, indent=2, ensure_ascii=False),
        "no_structured_output": not config.structured_output,
        "name": "" if judge.name == config.model[:180] else judge.name,
        "endpoint": judge.endpoint_id,
    }
