"""A walk's steps that put a judge to use, in comparisons and watches, and browsing a dataset."""

import json
import re

from judging.models import Judge
from tests.scene import CANDIDATES
from tests.validation.walks.books import items_in, rounds_in
from tests.validation.walks.means import Means
from tests.validation.walks.tasks import BENCH_MODEL
from validation.comparing import comparisons, spot_checks
from validation.models import Comparison, Period, Record, Watch

ENDED = ("done", "cancelled", "failed")


class Using(Means):
    @property
    def comparisons(self):
        return comparisons.of_project(self.cast.project.pk)

    def compare(self):
        """The two candidates' columns are the two systems."""
        judges = Judge.objects.filter(project_id=self.cast.project.pk).exclude(config__model=BENCH_MODEL)
        dataset = self.pick(self.datasets.filter(state="ready")) if self.rng.random() < 0.5 else None
        body = {
            "judge_id": (self.pick(judges.exclude(endpoint=None)) or self.new_judge()).pk,
            "baseline_dataset_id": (dataset or self.dataset(60)).pk,
            "annotator_ids": [user.pk for user in self.rng.sample(self.people, 2)],
            "readings": 30,
        }
        with self.at_risk():
            self.ask("post", "comparisons", body)

    def label_comparison(self):
        """Between two sittings, someone reads its regressions."""
        if not self.comparisons.exclude(state__in=ENDED).exists():
            self.compare()
        self.work()
        if not (comparison := self.pick(self.comparisons.exclude(state__in=ENDED)) or self.pick(self.comparisons)):
            return
        self._sit_at(comparison, 8)
        reader = self.rng.choice([*self.pages])
        self.page(reader, comparison.get_absolute_url())
        read = self.ask("post", f"comparisons/{comparison.pk}/changes", user=reader)
        self.books.seen[reader.pk] |= items_in(json.dumps(read))
        self._sit_at(comparison, self.rng.choice([4, 30]))
        if self.rng.random() < 0.3:
            with self.at_risk():
                self.ask("post", f"comparisons/{comparison.pk}/stop")

    def _sit_at(self, comparison, count):
        if round := spot_checks.under_way(comparison):
            for user in self.roster(round):
                self.sit(round, user, count, slips=0.1)
                self.books.reached["comparisons"] += 1

    def finish_comparisons(self, people):
        for comparison in self.comparisons.exclude(state__in=ENDED):
            self.ask("put", f"comparisons/{comparison.pk}/annotators", {"annotator_ids": [user.pk for user in people]})
            for _ in range(3):
                self._sit_at(comparison, 30)
                self.work()
        assert not Comparison.objects.exclude(state__in=ENDED).exists(), "a comparison does not end"

    def push_period(self):
        """Twice, as a pipeline that lost the first answer would."""
        watch = self.pick(Watch.objects.filter(deleting=False))
        if not watch and (record := self.pick(Record.objects.filter(tuned=False))):
            people = [self.rng.choice(self.people).pk]
            self.ask("post", "watches", {"record_id": record.pk, "size": 20, "annotator_ids": people})
            watch = self.pick(Watch.objects.filter(deleting=False))
        if not watch:
            return
        dataset, path = self.dataset(40), f"watches/{watch.pk}/periods"
        form = {"dataset_id": dataset.pk, "name": f"Week {self.rng.randrange(10**6)}"}
        with self.at_risk():
            self.ask("post", path, **form)
        if self.ask("post", path, **form):
            assert Period.objects.filter(watch=watch, dataset_id=dataset.pk).count() == 1, "a period counts twice"
            self.books.reached["periods"] += 1
        self.work()
        self.page(self.rng.choice([*self.pages]), watch.get_absolute_url())

    def drop_one(self):
        kind, rows = self.rng.choice([("comparisons", self.comparisons), ("watches", Watch.objects.all())])
        if (found := self.pick(rows)) and self.rng.random() < 0.7:
            with self.at_risk():
                self.ask("delete", f"{kind}/{found.pk}")
            self.work()
            self.books.forget_deleted()

    def browse(self):
        if dataset := self.pick(self.datasets):
            url = f"/projects/{dataset.project_id}/datasets/{dataset.pk}/"
            text = self.page(self.lead, f"{url}?q=RIGHT") + self.page(self.lead, f"{url}items/1/")
            text = re.sub("Neither shown nor searched:[^<]*", "", text)  # It names those columns, without their values.
            assert not rounds_in(text) and not any(each in text for each in CANDIDATES), "browsing showed a label"
