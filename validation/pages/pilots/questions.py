"""Editing a finished pilot's questions and guidelines, as a new version."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from accounts.access import LEADS, Request, project_view
from blindcheck.design import Choices
from blindcheck.errors import UserError
from blindcheck.judges import Fields
from blindcheck.questions import Question
from judging.question_forms import QuestionForms, text_box
from validation.models import Round
from validation.pages.forms import box
from validation.pages.inputs import go_back, posted_id
from validation.pages.kept import forget_typed
from validation.pages.pilots.shared import find
from validation.pilots import notes, starting, versions
from validation.rules.history import State


class GuidelinesForm(forms.Form):
    guidelines = box(
        forms.CharField,
        Choices,
        "guidelines",
        "Guidelines",
        widget=text_box(5),
        help_text="Optional Markdown, shown beside each item.",
    )


def question_forms(data: QueryDict | None, saved: Sequence[Question], fields: Fields) -> QuestionForms:
    mode = starting.mode_of(fields.candidates, fields.reference)
    questions = QuestionForms(data, saved, mode=mode, columns=fields.model_dump())
    for form in (*questions.forms, questions.blank):
        form["rubric"].label, form["rubric"].help_text = "Question", ""  # There is no judge yet.
    return questions


def editor(request: Request, round: Round, data: QueryDict | None = None, tag: str = "") -> dict[str, Any]:
    """What the template of the editor needs. With a `tag`, it offers one more question, about that."""
    version = versions.current(round)
    offered = list(version.questions)
    if round.note_tags.filter(tag=tag).exists() and tag not in [question.name for question in offered]:
        offered.append(versions.question_about(tag, round))
    stays_notes = data is not None and not offered and not any(data[name] for name in data if name.endswith("rubric"))
    return {
        "questions": question_forms(None if stays_notes else data, offered, round.fields),
        "guidelines_form": GuidelinesForm(data, initial={"guidelines": version.guidelines}),
        "latest": version,
        "tag": tag,
        "kept_as": f"{request.user.pk}.{round.queue_id}.questions.{version.number}.{len(offered)}",
        "stays_notes": stays_notes,
    }


@project_view(*LEADS)
@never_cache
def page(request: Request, pilot_id: int) -> HttpResponse:
    round = find(request, pilot_id)
    if round.state != State.FINISHED:
        return redirect(round)
    context = editor(request, round, request.POST or None, notes.tidy(request.GET.get("tag", "")))
    form, questions = context["guidelines_form"], context["questions"].cleaned
    if form.is_valid() and (questions or context["stays_notes"]):
        try:
            saved = versions.revise(
                actor=request.user,
                round=round,
                questions=list(questions.values()) if questions else None,
                guidelines=form.cleaned_data["guidelines"],
                after=posted_id(request, "after") or None,
            )
        except UserError as error:
            form.add_error(None, str(error))
        else:
            is_new = saved.number > context["latest"].number
            told = (
                f"Version {saved.number} is saved. The next pilot or validation gets it."
                if is_new
                else "Nothing was changed."
            )
            messages.success(request, told)
            return forget_typed(go_back(request) if request.POST.get("next") else redirect(round), context["kept_as"])
    context |= {"round": round, "here": "questions", "versions": versions.history(round)[::-1]}
    return render(request, "validation/pilots/questions.html", context | {"next": request.POST.get("next", "")})
