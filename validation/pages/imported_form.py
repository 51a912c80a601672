"""The form on which a lead confirms what the columns of uploaded labels hold."""

from collections.abc import Sequence
from typing import Any

from django import forms

from blindcheck.design import Criteria
from blindcheck.stats.criteria import OFFERED
from blindcheck.tables.options import NO_CLUSTERS, SEVERAL, values_by_value
from validation.imported.choices import Choices, reworded
from validation.models import LabelImport

MAIN_ROLES = {
    "id": "Item's id",
    "human": "People's labels",
    "judge": "Judge's verdicts",
    "rater": "Who gave the label",
    "judge_name": "Which judge",
    "question": "Which question",
}
OTHER_ROLES = {
    "order": "Order shown",
    "draw": "Draw",
    "consistent": "Whether the orders agreed",
    "outcome": "Outcome",
    "confidence": "Confidence",
    "stratum": "Stratum",
    "inclusion_prob": "Chance of being sampled",
    "stratum_judged": "Items judged in its stratum",
}
BOUNDS = ("min_kappa", "min_sensitivity", "min_specificity", "max_swap", "ceiling_margin")
MOST_CHECKBOXES = 12


def _bound(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=1)


class ConfirmForm(forms.Form):
    title = forms.CharField(label="Title", required=False, max_length=200)
    judge_name = forms.CharField(
        label="Judge to measure", required=False, max_length=200, help_text="If the verdicts are by several."
    )
    positive = forms.CharField(label="Answers that pass", required=False, help_text="Such as good, or 4,5, or 3-5.")
    scale = forms.CharField(label="Scale", required=False, help_text="From lowest to highest: 1-5, or poor,fair,good.")
    grades = forms.CharField(label="All answers", required=False, help_text="If they have no order: pass,fail.")
    threshold = forms.FloatField(label="Threshold", required=False, help_text="A judge's number from here up passes.")
    question = forms.CharField(
        label="Questions to measure", required=False, help_text="With commas between them. By default, all."
    )
    verdicts_by = forms.ChoiceField(
        label="What a verdict names",
        required=False,
        choices=[("", "Work it out"), ("candidate", "The candidate"), ("position", "The position shown")],
    )
    read_as = forms.CharField(
        label="Values to read as others",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="One to a line: C=pass, or -1= for no answer.",
    )
    group_by = forms.MultipleChoiceField(label="Segments", required=False, help_text="Figures for each of its values.")
    cluster = forms.ChoiceField(label="Items that belong together", required=False)
    min_kappa = _bound("Kappa, at least")
    min_sensitivity = _bound("Passes passed, at least")
    min_specificity = _bound("Fails caught, at least")
    max_swap = _bound("Flips, at most")
    ceiling_margin = _bound("Kappa beside people's, within")
    no_failing_segment = forms.BooleanField(label="No segment may clearly fail", required=False)

    def __init__(self, data: Any, job: LabelImport) -> None:
        chosen = Choices.model_validate(job.choices).with_likely(job.likely)
        initial = chosen.model_dump() | chosen.criteria.model_dump()
        if not job.choices:
            initial |= {name: getattr(OFFERED, name) for name in BOUNDS[:3]}
        initial["no_failing_segment"] = chosen.criteria.no_failing_segment or not chosen.group_by
        initial["question"] = ", ".join(chosen.question)
        initial["read_as"] = "\n".join(f"{old}={new}" for old, new in chosen.read_as.items())
        super().__init__(data, initial=initial)

        assert job.preview
        self.files_read: list[dict[str, Any]] = job.preview["files"]
        self.taken: dict[str, list[str]] = {}  # The columns that each role has if the lead says nothing.
        for file in self.files_read:
            for role in MAIN_ROLES | OTHER_ROLES:
                if role in file["possible_roles"] and f"{file['kind']}.{role}" not in self.taken:
                    self._add_role(file, role, chosen)

        every = [column["path"] for file in self.files_read for column in file["columns"]]
        used = {path for key, paths in self.taken.items() for path in paths if not key.endswith(".question")}
        spare = [path for path in dict.fromkeys(every) if path not in used]
        self.fields["group_by"] = _several("Segments", spare, "Each value in these columns gets figures of its own.")
        usual = f"Those with the same {job.preview['cluster']}" if job.preview["cluster"] else "Work it out"
        clusters = [("", usual), (NO_CLUSTERS, "None do"), *((path, path) for path in spare)]
        self.fields["cluster"] = forms.ChoiceField(label=self.fields["cluster"].label, required=False, choices=clusters)

    def _add_role(self, file: dict[str, Any], role: str, chosen: Choices) -> None:
        key, label = f"{file['kind']}.{role}", (MAIN_ROLES | OTHER_ROLES)[role]
        paths = [column["path"] for column in file["columns"]]
        self.taken[key] = file["roles"].get(role, [])
        likely: list[str] = next((doubt["likely"] for doubt in file["unclear"] if doubt["role"] in (role, key)), [])
        current = chosen.column.get(key, chosen.column.get(role, self.taken[key] or likely))
        offered = list(dict.fromkeys([*(file["scores"] if role in SEVERAL else ()), *paths, *self.taken[key]]))
        if role in SEVERAL:
            each = "person" if role == "human" else "judge"
            self.fields[key] = _several(label, offered, f"Choose several if each {each} has a column.")
            self.initial[key] = current
        else:
            choices = [("", "No column"), *((path, path) for path in offered)]
            self.fields[key] = forms.ChoiceField(label=label, required=False, choices=choices)
            self.initial[key] = current[0] if current else ""

    def sections(self) -> list[dict[str, Any]]:
        """For each file: what was read of it, and the fields of its roles. Files of one kind share their fields."""
        found, kinds = [], set()
        for file in self.files_read:
            main, other = (
                [self[key] for role in roles if (key := f"{file['kind']}.{role}") in self.fields]
                for roles in (MAIN_ROLES, OTHER_ROLES)
            )
            doubts = [in_page_words(doubt["cause"]) for doubt in file["unclear"]]
            fields = {} if file["kind"] in kinds else {"main": main, "other": other}
            found.append({"file": file, "doubts": doubts, **fields})
            kinds.add(file["kind"])
        return found

    def choices(self) -> Choices:
        """A role that was left as it was found is not sent on, so that the readers still check their own guess."""
        data = self.cleaned_data
        picked = {
            key: data[key] if isinstance(data[key], list) else [data[key]] * bool(data[key]) for key in self.taken
        }
        plain = (
            "title",
            "judge_name",
            "positive",
            "scale",
            "grades",
            "threshold",
            "verdicts_by",
            "group_by",
            "cluster",
        )
        return Choices(
            **{name: data[name] for name in plain},
            column={key: paths for key, paths in picked.items() if set(paths) != set(self.taken[key])},
            question=[name.strip() for name in data["question"].split(",") if name.strip()],
            read_as=values_by_value(data["read_as"]),
            criteria=Criteria(
                **{name: data[name] for name in BOUNDS},
                no_failing_segment=data["no_failing_segment"] and bool(data["group_by"]),
            ),
        )

    def clean_read_as(self) -> list[str]:
        lines = [line.strip() for line in self.cleaned_data["read_as"].splitlines() if line.strip()]
        if not all("=" in line for line in lines):
            raise forms.ValidationError("Each line needs an equals sign, as in C=pass.")
        return lines


def in_page_words(message: str) -> str:
    names = {name: f"“{field.label}”" for name, field in ConfirmForm.base_fields.items()}
    names |= {"column": "the choice of columns", "judge": "a judge file", "items": "“Items”"}
    names |= {"labels": "“Labels”", "verdicts": "“Verdicts”"}
    return reworded(message.replace("--cluster none", "“None do”, under --cluster,"), names)


def _several(label: str, paths: Sequence[str], help_text: str) -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple if len(paths) <= MOST_CHECKBOXES else forms.SelectMultiple
    choices = [(path, path) for path in paths]
    return forms.MultipleChoiceField(label=label, required=False, choices=choices, widget=widget, help_text=help_text)
