import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from django import forms
from django.utils.text import capfirst

from blindcheck.errors import BadInput
from blindcheck.judges import Fields, JudgeConfig, parse_config
from blindcheck.judges.presets import PRESETS
from judging import credentials
from judging.models import Endpoint


class SecretLines(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


def show_error(form: forms.BaseForm, message: str) -> None:
    """Shows what the rules said about settings in the form's own words: each problem at its field, and by label."""
    labels = {name: f"“{form[name].label}”" for name in form.fields}
    general, *problems = re.split(r"`(\w+)`: ", re.sub(r"^This \w+ cannot be used: ", "", message))
    for name, problem in [(None, general), *zip(problems[::2], problems[1::2], strict=True)]:
        if name is not None and name not in labels:
            name, problem = None, f"{name}: {problem}"
        if text := re.sub(r"`(\w+)`", lambda found: labels.get(found[1], found[0]), problem).strip():
            form.add_error(name, capfirst(text))


class EndpointForm(forms.Form):
    SECRETS = ("key", "headers")

    provider = forms.ChoiceField(choices=[(name, preset.label) for name, preset in PRESETS.items()])
    base_url = forms.CharField(
        label="Address",
        required=False,
        help_text="Leave it empty for the provider's usual one. Otherwise, something like http://127.0.0.1:11434/v1",
    )
    key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text="Stored encrypted, and never shown again. A local server may need none.",
    )
    api_key_env = forms.CharField(
        label="Or the environment variable that holds the key", required=False, help_text="Such as OPENAI_API_KEY."
    )
    name = forms.CharField(max_length=100, required=False, help_text="What leads pick it by. By default, the provider.")
    headers = forms.CharField(
        required=False,
        widget=SecretLines(attrs={"rows": 2, "autocomplete": "off", "spellcheck": "false"}),
        help_text="One on each line, such as OpenAI-Project: proj_123. Stored encrypted, and never shown again.",
    )
    concurrency = forms.IntegerField(label="Calls in flight", required=False, help_text="Across all workers.")
    per_minute = forms.IntegerField(label="Calls a minute", required=False, help_text="Empty for no limit.")
    timeout = forms.FloatField(label="Seconds to wait for a reply", initial=300)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The key and headers that were typed, now or before an error. They go back to the page only encrypted.
        self.typed: dict[str, str] = {}

    def clean_key(self) -> str:
        return self._secret("key", credentials.checked_key)

    def clean_headers(self) -> str:
        return self._secret("headers", credentials.parse_headers)

    def kept(self) -> dict[str, str]:
        """For the hidden fields that carry the typed secrets over an error."""
        return {name: credentials.encrypt(secret) for name, secret in self.typed.items()}

    def settings(self) -> dict[str, Any]:
        """An empty box for the key or the headers keeps what is stored."""
        given = self.cleaned_data
        usual = given["base_url"].partition("//")[2].partition("/")[0] if given["provider"] == "compatible" else ""
        secrets = {name: given[name] or None for name in self.SECRETS}
        return given | secrets | {"name": given["name"] or usual or PRESETS[given["provider"]].label}

    def _secret(self, name: str, check: Callable[[str], object]) -> str:
        try:
            secret = self.cleaned_data[name] or credentials.read(self.data.get(f"kept_{name}", ""), "", name)
            check(secret)
        except BadInput as error:
            raise forms.ValidationError(str(error)) from None
        if secret:
            self.typed[name] = secret
        return secret


class ListField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[str]:
        return [part.strip() for part in super().clean(value).split(",") if part.strip()]


class ObjectField(forms.JSONField):
    def prepare_value(self, value: Any) -> Any:
        return super().prepare_value(value) if value else ""


def _text(rows: int) -> forms.Textarea:
    return forms.Textarea(attrs={"rows": rows, "dir": "auto"})


class JudgeForm(forms.Form):
    """Makes the same thing as a judge file. The mode and the fields are given, and `parse_config` holds the rules."""

    MAIN: tuple[str, ...] = ("rubric", "grades", "ordinal", "positive", "endpoint", "model", "name")

    rubric = forms.CharField(widget=_text(4), help_text="The question. The judge and the annotators get these words.")
    grades = ListField(required=False, help_text="Separated by commas, such as: pass, fail or 1, 2, 3, 4, 5")
    ordinal = forms.BooleanField(label="The grades are a scale, in order", required=False)
    positive = ListField(
        label="What counts as positive",
        required=False,
        help_text="The headline figures set this against the rest. By default, the first. On a scale: 3, 4, 5",
    )
    endpoint = forms.ModelChoiceField(Endpoint.objects.none(), empty_label=None)
    model = forms.CharField(max_length=200, help_text="As the endpoint names it, such as gpt-4o-mini.")
    name = forms.CharField(label="Judge's name", max_length=180, required=False, help_text="By default, the model.")

    orders = forms.IntegerField(initial=2, required=False, help_text="Two or more reveal position bias.")
    draws = forms.IntegerField(initial=1, required=False, help_text="Several give each item a confidence.")
    temperature = forms.FloatField(required=False, help_text="Sent only if set.")
    max_tokens = forms.IntegerField(required=False, help_text="For a reply, with its reasoning.")
    top_p = forms.FloatField(label="Top p", required=False)
    seed = forms.IntegerField(required=False)
    reasoning_effort = forms.CharField(required=False)
    no_structured_output = forms.BooleanField(label="The endpoint has no structured output", required=False)
    prompt = forms.CharField(widget=_text(3), required=False, help_text="Replaces the built-in instructions.")
    schema = forms.CharField(widget=_text(3), required=False, help_text="JSON Schema of a reply, with a `verdict`.")
    extra = ObjectField(widget=_text(2), required=False, help_text="More request fields, as a JSON object.")

    def __init__(
        self, *args: Any, mode: str, columns: Mapping[str, Any], imported: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.fixed, self.imported = {"mode": mode, "fields": columns}, imported
        self.columns = Fields(**columns).columns
        self.fields["endpoint"].queryset = Endpoint.objects.offered()  # type: ignore[attr-defined]
        self.fields["grades"].widget.attrs["placeholder"] = "pass, fail"
        if mode in ("pairwise", "select"):
            del self.fields["grades"], self.fields["ordinal"]
            choices = [(column, f"{column} is chosen") for column in columns["candidates"]]
            self.fields["positive"].widget = forms.Select(choices=choices)
            self.fields["positive"].help_text = "The headline figures set this against every other answer."
        if imported:
            del self.fields["endpoint"], self.fields["orders"], self.fields["draws"]

    @staticmethod
    def initial_for(config: JudgeConfig, **more: Any) -> dict[str, Any]:
        settings = config.model_dump(exclude={"reply_schema"})
        schema = config.reply_schema and json.dumps(config.reply_schema, indent=2, ensure_ascii=False)
        own = {"schema": schema, "no_structured_output": not config.structured_output}
        return settings | own | more

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in self.MAIN]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in self.declared_fields and field.name not in self.MAIN]

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                self.config = self._parsed()
                self.config.check_size()
            except BadInput as error:
                show_error(self, str(error))
                return self.cleaned_data
            self.cleaned_data["name"] = self.cleaned_data["name"] or self.config.model[:180]
        return self.cleaned_data

    def _parsed(self) -> JudgeConfig:
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "", [])}
        settings = {name: given[name] for name in (*JudgeConfig.model_fields, "schema") if name in given}
        settings["structured_output"] = not given["no_structured_output"]
        return parse_config(settings | self.fixed, imported=self.imported)
