"""The second step: the questions, and the judges that answer them. One judge at a time is open for editing."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.access import Request
from blindcheck.errors import BadInput, UserError
from blindcheck.judges import MAX_FILE_BYTES, JudgeConfig, read_judge_file
from blindcheck.questions import UNNAMED, Question
from judging import actions as judging
from judging.judge_form import JudgeForm, UploadedJudgeForm
from judging.models import Endpoint, Judge
from judging.question_forms import QuestionForms
from labelling import importing
from validation.models import Entrant, Round
from validation.pages.inputs import posted_id, uploaded
from validation.pages.judges import new_judges, trial
from validation.pages.setup import endpoint as first_endpoint
from validation.pages.setup.steps import Context, Step, go
from validation.rounds import drafts, fitting, uploads, versions

NEW, UPLOADED = "new", "uploaded"  # What `?judge=` says in place of an entrant's id.


def page(request: Request, draft: Round) -> Context | HttpResponse:
    entrants = list(draft.entrants.select_related("judge__endpoint"))
    default = next(iter(drafts.awaiting_verdicts(draft) or entrants), None)
    which = request.GET.get("judge") or (str(default.pk) if default else NEW)
    if which not in (NEW, UPLOADED, *(str(entrant.pk) for entrant in entrants)):
        if request.method != "POST":
            return go(draft, "judge")
        which = NEW  # Another tab has removed it. What was typed here can still be saved.
    editor = Editor(request, draft, which, next((each for each in entrants if str(each.pk) == which), None))
    problems = []
    if request.POST.get("do") == "try":
        return editor.try_it()
    if request.method == "POST":
        try:
            if response := editor.act():
                return response
        except UserError as refusal:
            problems.append(str(refusal))
    entrants = list(draft.entrants.select_related("judge__endpoint"))
    return editor.step.unsaved(
        problems=problems,
        form=editor.form,
        questions=editor.questions,
        which=which,
        editing=editor.entrant,
        entered=[(entrant, fitting.problem(draft.design, entrant.judge.settings)) for entrant in entrants],
        awaiting=drafts.awaiting_verdicts(draft),
        reusable=_reusable(draft, [entrant.judge for entrant in entrants]),
        titles=versions.titles(draft.project_id),
        endpoint_form=editor.endpoint_form,
        has_endpoints=editor.endpoint_form is not None or Endpoint.objects.offered().exists(),
        shown_columns=_shown_columns(draft),
    )


class Editor:
    """The step's one form. Whichever of its buttons is pressed, what was typed is saved first."""

    def __init__(self, request: Request, draft: Round, which: str, entrant: Entrant | None) -> None:
        self.request, self.draft, self.entrant = request, draft, entrant
        self.step = Step(request, draft, "judge", self._edited, which)
        design, data = draft.design, request.POST.copy() or None
        shared = {"mode": design.mode or "", "columns": draft.fields.model_dump(mode="json")}
        shown = list(design.questions)
        if len(shown) == 1 and design.question_name:
            shown[0] = shown[0].model_copy(update={"name": design.question_name})
        self.questions = QuestionForms(data, shown, **shared)  # type: ignore[arg-type]
        self.typed, self.question_name = self._typed_questions()

        judge, asked = entrant.judge if entrant else None, self.typed
        if judge and asked:
            its = fitting.as_asked_of(judge.settings, design.questions, list(asked.values()))
            pairs = zip(asked.items(), its, strict=True)
            asked = {number: own.model_copy(update={"rubric": typed.rubric}) for (number, typed), own in pairs}
        options = shared | {"questions": asked, "judge": judge, "saved": design.questions, "own_wording": True}
        if judge.imported if judge else which == UPLOADED:
            self.form: JudgeForm = UploadedJudgeForm(data, request.FILES or None, needs_verdicts=not judge, **options)
        else:
            self.form = JudgeForm(data, **options)  # type: ignore[arg-type]
        self.endpoint_form = None if judge or self.form.imported else first_endpoint.form_for(request)
        if self.endpoint_form is not None:
            self.endpoint_box = self.form.fields.pop("endpoint")

    def try_it(self) -> HttpResponse:
        if self.endpoint_form is not None:
            if not self.endpoint_form.is_valid():
                return render(self.request, "validation/trial.html", {"forms": [self.endpoint_form]})
            self.form.full_clean()
            self.form.cleaned_data["endpoint"] = self.endpoint_form.endpoint
        return trial(self.request, self.form, self.questions)

    def act(self) -> HttpResponse | None:
        """None if the form has errors."""
        post = self.request.POST
        self.step.require_unchanged()
        removed = self.draft.entrants.filter(pk=posted_id(self.request, "remove")).first()
        loads, reuses = "file" in self.request.FILES, post.get("do") == "reuse"
        goes_on = not (removed or loads or reuses or "open" in post or "go" in post)
        if not self._save_first_endpoint(is_needed=goes_on or loads) or not self._save_what_was_typed(goes_on, removed):
            if loads:
                raise BadInput("The file was not loaded. Finish or clear what is typed here, so that none is lost.")
            return None

        if removed:
            removed.refresh_from_db()  # New words for the question may have given it another judge.
            drafts.remove_judge(self.draft, removed)
            return self.step.saved("judge")
        if loads or reuses:
            try:
                return self.step.saved("judge", f"?judge={(self._load() if loads else self._reuse()).pk}")
            except UserError as error:
                messages.error(self.request, str(error))
                return self.step.saved("judge")
        if post.get("open", "").isalnum():
            return self.step.saved("judge", f"?judge={post['open']}")
        return self.step.saved()

    def _save_first_endpoint(self, *, is_needed: bool) -> bool:
        """False if it has errors. It is kept even if the judge has errors, so that nobody types a key twice."""
        form = self.endpoint_form
        if form is None:
            return True
        if self.form.is_blank and not form.has_changed() and (not is_needed or self.draft.entrants.exists()):
            form.errors.clear()
            return True
        if not form.is_valid():
            return False
        self.form.fields = {"endpoint": self.endpoint_box} | self.form.fields
        self.form.data["endpoint"] = form.save(self.request).pk  # type: ignore[index]
        self.endpoint_form = None
        return True

    def _save_what_was_typed(self, goes_on: bool, removed: Entrant | None) -> bool:
        """False if it has errors. Only going on to the next step needs a question and a judge."""
        is_uneditable = self.entrant and (self.entrant == removed or self.entrant.judge.runs_code)
        needs_judge = goes_on and not self.draft.entrants.exists()
        with_judge = needs_judge or not (self.form.is_blank or is_uneditable)
        if not with_judge:
            self.form.errors.clear()
            if not self.draft.design.questions and not any(form.has_changed() for form in self.questions.forms):
                return True
        if self.typed is None or (with_judge and not self.form.is_valid()):
            return False
        self._save(with_judge)
        return True

    def _edited(self, draft: Round) -> object:
        entrant = draft.entrants.filter(pk=self.entrant.pk).first() if self.entrant else None
        return draft.design.questions, draft.design.question_name, entrant and entrant.judge_id

    def _typed_questions(self) -> tuple[dict[int, Question] | None, str]:
        """The name of a lone question is the draft's alone. Giving it one leaves its judges' hashes as they are."""
        typed, saved = self.questions.cleaned, self.draft.design.questions
        if not typed or len(typed) > 1 or (saved and saved[0].name != UNNAMED):
            return typed, ""
        ((number, question),) = typed.items()
        return {
            number: question.model_copy(update={"name": UNNAMED})
        }, "" if question.name == UNNAMED else question.name

    def _save(self, with_judge: bool) -> None:
        assert self.typed
        actor, draft, form = self.request.user, self.draft, self.form
        # An upload can take long, so it comes before the draft is locked.
        is_upload = with_judge and bool(form.cleaned_data.get("verdicts"))
        made: list[Judge] = []
        if is_upload and self.entrant and self._only_lacks_verdicts(self.entrant):
            upload = form.cleaned_data["verdicts"]
            uploads.add_verdicts(actor=actor, dataset=draft.dataset, judge=self.entrant.judge, upload=upload)
        elif is_upload:
            made = new_judges(self.request, form, draft.dataset, drafts.past_of(self.entrant) if self.entrant else None)
        try:
            with self.step.saving():
                entrant = draft.entrants.get(pk=self.entrant.pk) if self.entrant else None
                changes = {"questions": list(self.typed.values()), "question_name": self.question_name}
                drafts.revise(actor=actor, draft=draft, but=entrant if with_judge else None, **changes)
                if entrant and made:
                    drafts.replace_judge(entrant, made[0])
                elif entrant and with_judge:
                    name, endpoint = form.cleaned_data["name"], form.cleaned_data.get("endpoint")
                    drafts.edit_judge(actor=actor, entrant=entrant, name=name, config=form.config, endpoint=endpoint)
                elif with_judge:
                    for judge in made or new_judges(self.request, form, draft.dataset):
                        drafts.add_judge(draft, judge)
        except UserError:
            for judge in made:
                uploads.discard_if_unused(judge)
            raise

    def _only_lacks_verdicts(self, entrant: Entrant) -> bool:
        """As when a judge that has a record is to be confirmed on another file."""
        is_same = self.form.config.hash == entrant.judge.hash
        return is_same and bool(drafts.past_of(entrant)) and not uploads.run_of(entrant.judge, self.draft.dataset_id)

    def _load(self) -> Entrant:
        """Adds the file's judge exactly, so that the file has the record's hash. The draft takes its columns."""
        request, draft, is_uploaded = self.request, self.draft, self.form.imported and not self.entrant
        config, called = read_judge_file(uploaded(request).read(MAX_FILE_BYTES + 1), imported=is_uploaded)
        if config.code:
            raise BadInput("This judge is your own code. Follow “Add your own code”, and then choose it here.")
        name, before = config.model[:180], (draft.design.mode, draft.design.fields)
        with drafts.editing(draft):
            self._take_from(config)
            if draft.design.questions:
                drafts.require_answers(draft, "the judge in this file", config)
            if is_uploaded:
                judge = judging.create_judge(project_id=draft.project_id, name=name, config=config, endpoint=None)
            else:
                endpoint = self._endpoint(called.base_url if called else None)
                judge = versions.create(
                    actor=request.user, project_id=draft.project_id, name=name, config=config, endpoint=endpoint
                )
            entrant = drafts.add_judge(draft, judge)
        moved = " The validation and its judges now use the file's columns." * (before != (config.mode, config.fields))
        messages.success(request, f"{name} is added. Check its {'verdicts' if is_uploaded else 'endpoint'}.{moved}")
        return entrant

    def _endpoint(self, base_url: str | None) -> Endpoint:
        offered = Endpoint.objects.offered()
        chosen = offered.filter(pk=posted_id(self.request, "endpoint")).first() or offered.first()
        if chosen is None:
            raise BadInput("This judge needs a model endpoint, and there is none yet.")
        return offered.filter(base_url=base_url or "").first() or chosen

    def _reuse(self) -> Entrant:
        judge = get_object_or_404(Judge, project_id=self.draft.project_id, pk=posted_id(self.request, "reused"))
        with drafts.editing(self.draft):
            self._take_from(judge.settings)
            return drafts.add_judge(self.draft, judge)

    def _take_from(self, config: JudgeConfig) -> None:
        """Its columns and, if the lead says so, its questions."""
        actor, draft = self.request.user, self.draft
        drafts.require_columns(draft.dataset, config.fields.columns)
        drafts.set_fields(actor=actor, draft=draft, mode=config.mode, fields=config.fields)
        if self.request.POST.get("take_questions"):
            drafts.revise(actor=actor, draft=draft, questions=config.asked)


def _shown_columns(draft: Round) -> list[tuple[str, str, str]]:
    """Each with its use, and the start of its text in the first item."""
    fields = draft.fields
    texts = importing.fields(draft.dataset.items.get(position=0), fields.columns)
    uses = dict.fromkeys(fields.columns, "context") | dict.fromkeys(fields.candidates, "to be judged")
    if fields.reference:
        uses[fields.reference] = "reference"
    return [(column, use, texts[column][:120]) for column, use in uses.items()]


def _reusable(draft: Round, entered: list[Judge]) -> list[Judge]:
    current = [family[-1] for family in versions.families(draft.project_id)]
    return [each for each in current if not each.imported and each not in entered and _could_join(each, draft)]


def _could_join(judge: Judge, draft: Round) -> bool:
    """Code cannot follow a draft's columns, so the draft takes the code's."""
    return judge.runs_code or judge.settings.fields == draft.fields
