import re
from collections.abc import Callable, Mapping
from typing import Any

from django import forms
from django.utils.text import capfirst

from blindcheck.errors import BadInput
from blindcheck.judges.presets import PRESETS
from judging import credentials


class SecretLines(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


def show_error(form: forms.BaseForm, message: str, more_labels: Mapping[str, str] | None = None) -> None:
    """Shows what the rules said about settings in the form's own words: each problem at its field, and by label."""
    labels = {**(more_labels or {}), **{name: f"“{form[name].label}”" for name in form.fields}}
    general, *problems = re.split(r"(?:^|(?<=\. ))`(\w+)`: ", re.sub(r"^This \w+ cannot be used: ", "", message))
    for name, problem in [(None, general), *zip(problems[::2], problems[1::2], strict=True)]:
        if name is not None and name not in form.fields:
            problem = f"{labels.get(name, name)}: {problem}"
            name = None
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
