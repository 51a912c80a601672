"""Do records cover a known truth after all that a lead can do to a round? `python -m benchmarks.histories [RUNS]`.

Each history goes through the product's own importer, sampler, reconciler, weighting and records, on SQLite. Labels and
verdicts are simulated. The verdicts are uploaded and the labels are written in bulk, which keeps a history quick.

The only criterion is set exactly at the judge's true figure, so every "met" is a wrong one. An undecided round is
extended until it can go no further, by hand or by itself. A second judge with the same true figures is added when the
round first ends. Ctrl-C prints the table for the histories so far.
"""

import json
import math
import os
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from benchmarks.coverage_world import World, print_table
from blindcheck.stats.binary import kappa_of
from blindcheck.stats.sampling import stop_at

RUNS = 30
STOPS = ("at each record", "when clear")
BUDGET = 600
FIGURES = ("kappa", "sensitivity", "specificity")
GRADES = ("fail", "pass")
JUDGE = {
    "mode": "classify",
    "rubric": "Good?",
    "fields": {"candidates": ["text"]},
    "grades": GRADES,
    "positive": "pass",
}


class File(NamedTuple):
    size: int
    world: World


@dataclass(frozen=True)
class Plot:
    """Every file but the last has too few passes for a record, so the lead adds the next."""

    name: str
    files: tuple[File, ...]
    opened_before: bool = False  # An earlier round on the last file was opened, so its items are passed over.


LARGE = File(900, World(0.4, 0.8, 0.85))
PLOTS = (
    Plot("One file", (LARGE,)),
    Plot("An easy file, then a large hard one", (File(110, World(0.2, 0.95, 0.95)), File(900, World(0.4, 0.7, 0.7)))),
    Plot(
        "Three files, some items passed over",
        (File(400, World(0.04, 0.6, 0.97)), File(30, World(0.3, 0.9, 0.6)), LARGE),
        opened_before=True,
    ),
)


def truth(files: list[File]) -> dict[str, float]:
    """Of the mixture in which each file weighs as much as its fresh items."""
    weights = np.array([file.size for file in files]) / sum(file.size for file in files)
    passes = weights * [file.world.prevalence for file in files]
    fails = weights - passes
    return {
        "kappa": float(kappa_of(sum(w * file.world.guess.table() for w, file in zip(weights, files, strict=True)))),
        "sensitivity": float(np.average([file.world.sensitivity for file in files], weights=passes)),
        "specificity": float(np.average([file.world.specificity for file in files], weights=fails)),
    }


class History:
    """One project's life. Django must have been set up."""

    def __init__(self, plot: Plot, stratified: bool, stop: str, seed: int) -> None:
        from accounts.models import Membership, Project, User

        self.plot, self.stratified, self.stop, self.seed = plot, stratified, stop, seed
        self.rng = np.random.default_rng([seed, stratified, STOPS.index(stop), len(plot.files)])
        self.project = Project.objects.create(name="Simulated")
        self.lead, self.annotator = (User.objects.create(username=name) for name in ("lead", "annotator"))
        Membership.objects.create(project=self.project, user=self.annotator, role="annotator")
        self.items = [file.world.draw(self.rng, file.size) for file in plot.files]
        self.gold: dict[int, str] = {}  # By the item's row id.
        self.datasets = [self.upload_items(number) for number in range(len(plot.files))]

    def run(self) -> dict[Any, list[bool]]:
        from validation.rounds import actions, openings

        files = list(self.plot.files)
        if self.plot.opened_before:
            earlier = self.register(self.upload_judge("earlier", only_last=True), self.datasets[-1], criteria={})
            self.finish(earlier)
            actions.open_round(actor=self.lead, round=earlier)
            files[-1] = files[-1]._replace(size=files[-1].size - openings.size(earlier))
        true, bounded = truth(files), FIGURES[self.seed % len(FIGURES)]
        design = {"criteria": {f"min_{bounded}": true[bounded]}, "stratified": self.stratified}
        design |= {"stop": self.stop, "budget": BUDGET} if self.stop == "when clear" else {}
        round = self.register(self.upload_judge("first"), self.datasets[0], **design)
        self.finish(round)
        actions.measure(actor=self.lead, round=round, judge=self.upload_judge("later"))
        self.finish(round)
        while actions.can_extend(round):
            actions.extend(actor=self.lead, round=round)
            self.finish(round)

        outcome = {}
        for name, entrant in zip(("first", "later"), round.entrants.all(), strict=True):
            records = list(entrant.records.defer("body", "page").order_by("pk"))
            assert not any(record.tuned for record in records)
            outcome[name, "met"] = [any(record.headline["result"] == "met" for record in records)]
            for when, record in (("at first", records[0]), ("at last", records[-1])):
                found = record.headline
                outcome[name, when] = [found[each]["lower"] <= true[each] <= found[each]["upper"] for each in FIGURES]
        return outcome

    def upload_items(self, number: int) -> Any:
        from labelling import importing

        lines = [
            json.dumps({"id": row, "text": f"File {number}, item {row}"}) for row in range(len(self.items[number].gold))
        ]
        dataset = importing.start_import(actor=self.lead, project=self.project, upload=_file(f"{number}.jsonl", lines))
        for position, pk in dataset.items.values_list("position", "pk"):
            self.gold[pk] = GRADES[int(self.items[number].gold[position])]
        return dataset

    def upload_judge(self, name: str, only_last: bool = False) -> Any:
        from blindcheck.judges import parse_config
        from validation.rounds import uploads

        judge, config = None, parse_config(JUDGE | {"model": name})
        sources = list(zip(self.plot.files, self.items, self.datasets, strict=True))
        for file, items, dataset in sources[-1:] if only_last else sources:
            calls = file.world.judge_again(self.rng, items).tolist()
            upload = _file(
                "verdicts.csv", ["item_id,verdict", *(f"{row},{GRADES[call]}" for row, call in enumerate(calls))]
            )
            if judge:
                uploads.add_verdicts(actor=self.lead, dataset=dataset, judge=judge, upload=upload)
            else:
                judge = uploads.import_judge(actor=self.lead, dataset=dataset, name=name, config=config, upload=upload)
        return judge

    def register(self, judge: Any, dataset: Any, **design: Any) -> Any:
        from validation.rounds import drafts, registration

        seed, people = int(self.rng.integers(2**31)), [self.annotator.pk]
        draft = drafts.create(
            dataset=dataset, simulated=True, seed=seed, annotator_ids=people, **{"stop": STOPS[0]} | design
        )
        drafts.add_judge(draft, judge)
        registration.register(actor=self.lead, draft=draft)
        return draft

    def finish(self, round: Any) -> None:
        from validation.rounds import actions, jobs, reconciler

        while True:
            while not isinstance(reconciler.advance(round), jobs.Rest):
                pass
            if round.state == "recorded":
                return
            if round.state == "exhausted":
                actions.add_items(actor=self.lead, round=round, dataset=self.datasets[len(round.dataset_ids)])
            else:
                self.label(round)

    def label(self, round: Any) -> None:
        """Up to the item that completes the rarer class or, if the round wants more, all that it hands out."""
        from django.utils import timezone

        from labelling.models import Assignment, Entry

        queue = round.queue
        entries = list(queue.entries.filter(rank__lt=queue.horizon).order_by("rank").values_list("pk", "item", "state"))
        enough = stop_at([self.gold[item] == "pass" for _, item, _ in entries], round.goal.per_class)
        waiting = [(rank, pk, self.gold[item]) for rank, (pk, item, state) in enumerate(entries) if state == "open"]
        stop = enough if enough and waiting and waiting[0][0] < enough else len(entries)
        new = [(pk, gold) for rank, pk, gold in waiting if rank < stop]
        assert new, "the round waits for labels, and hands out no item"
        given = {"annotator": queue.annotators.get(), "state": "labelled", "shown": [0], "at": timezone.now()}
        Assignment.objects.bulk_create(Assignment(entry_id=pk, token=pk, values=[gold], **given) for pk, gold in new)
        for grade in GRADES:
            Entry.objects.filter(pk__in=[pk for pk, gold in new if gold == grade]).update(state="agreed", golds=[grade])


def _file(name: str, lines: list[str]) -> Any:
    from django.core.files.uploadedfile import SimpleUploadedFile

    return SimpleUploadedFile(name, "\n".join(lines).encode())


def outcome_of(plot: Plot, stratified: bool, stop: str, seed: int) -> dict[Any, list[bool]]:
    """By judge and measure. The history is rolled back, so that it does not slow the next."""
    from django.db import transaction

    with transaction.atomic(), transaction.atomic("judge"):
        outcome = History(plot, stratified, stop, seed).run()
        for alias in ("default", "judge"):
            transaction.set_rollback(True, alias)
    return outcome


def with_error(shares: list[float]) -> str:
    """One standard error. It is taken over histories, since a history's three figures share their labels."""
    return f"{100 * np.mean(shares):.1f} ± {100 * np.std(shares, ddof=1) / math.sqrt(len(shares)):.1f}"


def main(runs: int) -> None:
    import django

    django.setup()
    from blindcheck_server import store

    store.migrate()
    found: dict[tuple[str, str, str], list[Any]] = defaultdict(list)
    with suppress(KeyboardInterrupt):
        for seed, plot, stratified, stop in product(range(runs), PLOTS, (False, True), STOPS):
            outcome = outcome_of(plot, stratified, stop, seed)
            found[plot.name, "stratified" if stratified else "random", stop].append(outcome)
    for (_, _, stop), outcomes in list(found.items()):
        found["All", "both", stop] += outcomes

    columns = list(product(("first", "later"), ("at first", "at last", "met")))
    measures = ["first record covers", "last record covers", "wrongly met"]
    header = ["History", "Sample", "Stops", "Runs", *map(": ".join, product(("Registered", "Later"), measures))]
    rows = [
        (*name, len(outcomes), *(with_error([np.mean(each[column]) for each in outcomes]) for column in columns))
        for name, outcomes in found.items()
    ]
    print_table(header, rows)
    print(f"Percent, with one standard error. It took {time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("BLINDCHECK_")]:
            del os.environ[name]
        os.environ.update(BLINDCHECK_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="blindcheck_server.settings")
        main(int(sys.argv[1]) if sys.argv[1:] else RUNS)
