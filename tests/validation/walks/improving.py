"""A walk's steps at the workbench. All that its pages show, and all that it sends to a model, must be open."""

import re

from judging.models import Judge
from tests.validation.walks.books import items_in
from tests.validation.walks.means import CLASSES, Means
from tests.validation.walks.tasks import BENCH_MODEL


class Improving(Means):
    def measure_on_open_labels(self, risk=0):
        judge = self.bench_judge()
        if judge is None or self.rng.random() < 0.3:
            judge = self.new_judge(judge and f"Edited {self.rng.randrange(10**6)}", model=BENCH_MODEL, after=judge)
        with self.at_risk(risk):
            self.ask("post", f"judges/{judge.pk}/measure", {})
        self.work()
        return judge

    def use_workbench(self):
        """Measures a version, reads its mistakes, and corrects or pins one of them."""
        judge = self.measure_on_open_labels(risk=0.3)
        url, query = f"/projects/{judge.project_id}/workbench/{judge.pk}/", f"?question={self.any_question(judge)}"
        if shown := re.findall(r'name="item" value="(\d+)"', self.read_workbench(url + query)):
            form = {"item": self.rng.choice(shown), "value": self.rng.choice(CLASSES), "reason": "On reflection."}
            with self.books.changing_no_record():
                self.read_workbench(f"{url}act/{query}", form | {"do": self.rng.choice(["correct", "pin"])})

    def suggest(self):
        judge = self.measure_on_open_labels()
        if made := self.ask("post", f"judges/{judge.pk}/suggestions", {"question": self.any_question(judge)}):
            self.work()
            self.read_workbench(f"/projects/{judge.project_id}/workbench/suggestions/{made['id']}/")
            with self.at_risk():
                self.ask("post", f"suggestions/{made['id']}", {"step": self.rng.choice(["apply", "apply", "dismiss"])})

    def validate_from_workbench(self):
        """With a better model, and often on the data that it was improved on."""
        if (judge := self.bench_judge()) and (dataset := self.pick(self.datasets.filter(state="ready"))):
            config = judge.config | {"model": "model-0"}
            if made := self.ask("post", f"judges/{judge.pk}/versions", {"config": config}):
                self.start(dataset, [Judge.objects.get(pk=made["id"])])

    def read_workbench(self, url, form=None):
        text = self.page(self.lead, url, form)
        self.books.check_only_open(text, "the workbench")
        self.books.note_shown(self.lead, items_in(text))
        return text

    def bench_judge(self):
        return Judge.objects.filter(project_id=self.cast.project.pk, config__model=BENCH_MODEL).order_by("pk").last()

    def any_question(self, judge):
        return self.rng.choice(judge.settings.asked).name
