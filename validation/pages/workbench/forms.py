from dataclasses import asdict
from typing import Any

from django import forms

from blindcheck.errors import BadInput
from blindcheck.judges import JudgeConfig
from blindcheck.questions import Question
from judging.caps import Caps
from judging.judge_form import VerbatimField
from judging.models import Endpoint
from judging.question_forms import text_box
from validation.pages.forms import CapsForm
from validation.workbench import editing


class ModelForm(forms.Form):
    endpoint = forms.ModelChoiceField(Endpoint.objects.offered(), empty_label=None)
    model = forms.CharField(max_length=200, help_text="As the endpoint names it, such as gpt-4o-mini.")


class WordingForm(forms.Form):
    """What people change most. The form of all settings has the rest."""

    wording = VerbatimField(label="The judge's wording", widget=text_box(6))
    system = VerbatimField(label="System message", widget=text_box(3))
    model = forms.CharField(max_length=200)

    def __init__(self, data: Any, config: JudgeConfig, question: Question) -> None:
        super().__init__(data)
        self.config, self.question = config, question
        self.fields["wording"].initial = editing.wording(config, question.name)
        self.fields["system"].initial, self.fields["model"].initial = config.system, config.model
        if not config.template:
            del self.fields["system"]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if "wording" in given and not given["wording"]:
            self.add_error("wording", "The judge needs some wording.")
        if not self.errors:
            try:
                config = editing.changed(self.config, model=given["model"], system=given.get("system") or None)
                self.edited = editing.reworded(config, self.question.name, given["wording"])
            except BadInput as error:
                self.add_error(None, str(error))
        return given


def caps_form(caps: Caps, prefix: str) -> CapsForm:
    """Several forms on a page have these boxes, so each needs ids of its own."""
    return CapsForm(initial=asdict(caps), auto_id=f"{prefix}_%s")
