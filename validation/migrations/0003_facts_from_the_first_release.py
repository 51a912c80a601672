"""Works out, once, the facts that the first release inferred each time: each round's design, events, sample and openings.

That release did not store whether anyone had seen a sample's items. So every sample that had a record, or had been
exported, counts as opened from that moment. Its clocks are all that can put its judges and openings in order.
"""

import hashlib
import re
from collections import defaultdict
from datetime import timedelta
from itertools import count

from django.db import migrations
from django.db.models import F
from django.utils import timezone

QUESTION = "main"
GUESS = {"prevalence": 0.5, "sensitivity": 0.9, "specificity": 0.9, "seconds": 30}
KEPT = ["guidelines", "annotator_ids", "size", "stratified", "growth", "seed", "whole_dataset", "criteria", "caps"]
QUEUE_STATES = {"paused": "paused", "recorded": "closed", "cancelled": "cancelled"}


class Upgrade:
    def __init__(self, apps):
        self.apps, self.timeline, self.turn = apps, [], count()

    def rows(self, name):
        app, _, model = name.rpartition(".")
        return self.apps.get_model(app or "validation", model).objects

    def run(self):
        for judge in self.rows("judging.Judge").exclude(project_id=None):
            self.plan_judge(judge)
        rounds = list(self.rows("Round").order_by("pk"))
        for round in rounds:
            self.store_design(round)
            if round.registered_at:
                self.store_sample(round)
                self.plan_history(round)
        for spent in self.rows("SpentSample").order_by("pk"):
            self.plan_opening(spent, rounds)
        for drift in self.rows("Drift").order_by("pk"):
            self.plan_movement(drift)
        self.write_events()
        for round in rounds:
            self.give_runs(round)
            if round.registered_at:
                self.align_queue(round)
        self.rows("Record").filter(entrant__tuned=True).update(tuned=True)
        self.rows("Round").exclude(state="draft").update(due_at=timezone.now())

    # The design and the sample.

    def store_design(self, round):
        design = {name: getattr(round, name) for name in KEPT}
        dataset = self.rows("labelling.Dataset").filter(pk=round.dataset_id).first()
        untyped = dataset and re.fullmatch(
            re.escape(dataset.name[:180]) + r"( \((copy|confirmation|spot check)\))*", round.name
        )
        design["name"] = "" if untyped or (dataset and round.name == dataset.name[:200]) else round.name
        design["labels_per_item"] = round.labels_per_item if round.annotator_ids or round.registered_at else None
        design["min_per_class"] = max(round.min_per_class, 50)
        design["group_by"] = [round.group_by] if round.group_by else []
        design["guess"] = GUESS | round.guess if round.guess or round.registered_at else None
        design |= {"mode": round.mode or None, "fields": round.fields or None}
        first = round.scoring.record.entrant if round.scoring_id else round.entrants.order_by("pk").first()
        if first:
            config = first.judge.config
            ties = ["tie"] if config["mode"] == "pairwise" else []
            question = {name: config[name] for name in ("rubric", "ordinal", "positive")}
            question["classes"] = config["grades"] or [*config["fields"]["candidates"], *ties]
            question["compares"] = config["mode"] in ("pairwise", "select")
            design |= {"mode": config["mode"], "fields": config["fields"], "questions": [question]}
            if round.registered_at:
                question["known_as"] = [QUESTION]
                rubric_hash = hashlib.sha256(" ".join(config["rubric"].casefold().split()).encode()).hexdigest()
                wording = {
                    "name": QUESTION,
                    "question": QUESTION,
                    "rubric_hash": rubric_hash,
                    "judge_hash": first.judge.hash,
                }
                self.rows("Wording").get_or_create(project_id=round.project_id, **wording)
        round.settings, round.kind = design, "spot check" if round.scoring_id else "validation"
        round.save(update_fields=["settings", "kind"])

    def store_sample(self, round):
        """`drawn` counted turns through all of its files, one after the other."""
        sample, start = round.sample.alias(turn=F("position") + F("passed_over")), 0
        for dataset_id in [round.dataset_id, *round.more_dataset_ids]:
            size = self.rows("labelling.Dataset").get(pk=dataset_id).size
            own = sample.filter(turn__gte=start, turn__lt=start + size)
            if round.drawn > start:
                end = min(round.drawn - start, size)
                self.rows("Segment").create(round=round, dataset_id=dataset_id, start=0, end=end, taken=own.count())
            for name in dict.fromkeys(round.stratum_names) if own.exclude(rank=None).exists() else ():
                kinds = [kind for kind, each in enumerate(round.stratum_names) if each == name]
                stratum = self.rows("Stratum").create(round=round, dataset_id=dataset_id, name=name, kinds=kinds)
                own.filter(stratum_name=name).update(stratum=stratum)
                own.filter(stratum_name__startswith=f"{name}, from item ").update(stratum=stratum)
            start += size

    # The events. Each is planned with its time, and what to store once it has its place in the sequence.

    def plan(self, at, project_id, act, then=None, *, shown_at=None, **about):
        event = {"project_id": project_id, "act": act, **about}
        self.timeline.append((at, next(self.turn), shown_at or at, event, then))

    def plan_judge(self, judge):
        about = {"judge_hash": judge.hash, "judge_name": judge.name}
        if judge.endpoint_id:
            self.plan(judge.created_at, judge.project_id, "judge saved", **about)
        for run in judge.runs.exclude(dataset_id=None):
            self.plan(run.created_at, judge.project_id, "verdicts uploaded", dataset_id=run.dataset_id, **about)

    def plan_history(self, round):
        """The shortest history that leads to the round's state. With no actor, none of it is logged again."""
        latest = round.registered_at

        def add(act, then=None, at=None, **about):
            nonlocal latest
            latest = max(latest, at or latest)
            self.plan(latest, round.project_id, act, then, round=round, **about)

        def join(entrants, attempt):
            return lambda event: entrants.update(joined=event, attempt=attempt)

        add("registered", join(round.entrants.filter(tuned=False), 1), dataset_id=round.dataset_id)
        for dataset_id in round.more_dataset_ids:
            add("file added", dataset_id=dataset_id)
        for each in round.unsealings.order_by("pk"):
            add("unsealed", actor_id=each.user_id, actor_name=each.name, shown_at=each.at)
        records = self.rows("Record").filter(entrant__round=round)
        for look in range(1, round.look + (round.state == "recorded")):
            add(
                "recorded", covered=records.filter(look=look).values_list("covered", flat=True).first() or round.covered
            )
            for attempt, late in enumerate(round.entrants.filter(tuned=True).order_by("pk") if look == 1 else (), 2):
                about = {"judge_hash": late.judge.hash, "judge_name": late.judge.name}
                add("judge added", join(round.entrants.filter(pk=late.pk), attempt), late.run.created_at, **about)
            if look < round.look:
                add("extended")
        if last := {"paused": "paused", "cancelled": "cancelled", "exhausted": "ran out"}.get(round.state):
            add(last)

    def plan_opening(self, spent, rounds):
        round = next((each for each in rounds if each.pk == spent.pk), None)
        hashes = self.rows("labelling.Dataset").filter(pk=spent.dataset_id).values_list("content_hash", flat=True)

        def store(event):
            opening = self.rows("Opening").create(event=event, question=QUESTION, data_hash=hashes.first() or "")
            item = self.rows("OpenedItem").model
            items = spent.items.values("position", "candidates", "context")
            item.objects.bulk_create((item(event=event, **each) for each in items.iterator()), batch_size=500)
            for later in rounds:
                if later.registered_at and spent.pk in later.avoids:
                    later.passes_over.add(opening)

        at = max(spent.since, round.registered_at) if round else spent.since
        self.plan(at, spent.project_id, "opened", store, round=round)

    def plan_movement(self, drift):
        """`at` is when its re-check began. Every run that used stored replies began before that re-check ended."""
        judges = self.rows("judging.Judge").filter(hash=drift.judge_hash)
        cached = self.rows("Round").filter(
            entrants__judge__in=judges.exclude(endpoint=None), entrants__run__fresh=False
        )
        began = [
            *cached.values_list("registered_at", flat=True),
            *cached.values_list("entrants__run__created_at", flat=True),
        ]
        at = max(filter(None, [drift.at, *began])) + timedelta(microseconds=1)
        endpoints = judges.filter(project_id=drift.project_id).exclude(endpoint=None)
        found = {"judge_hash": drift.judge_hash, "reason": "A re-check found that the judge has moved."}
        for pk, address in set(endpoints.values_list("endpoint", "endpoint__base_url")) or {(None, "")}:

            def store(event, pk=pk, address=address):
                self.rows("Movement").create(event=event, endpoint_id=pk, address=address.rstrip("/"), **found)

            self.plan(at, drift.project_id, "model moved", store, shown_at=drift.at, judge_hash=drift.judge_hash)

    def write_events(self):
        for _, _, shown_at, about, then in sorted(self.timeline, key=lambda planned: planned[:2]):
            event = self.rows("Event").create(**about)
            self.rows("Event").filter(pk=event.pk).update(at=shown_at)
            if then:
                then(event)

    # Runs and queues.

    def give_runs(self, round):
        """A draft's judges have no run, and an uploaded judge has one of its own in each round, with the sample's verdicts."""
        for entrant in round.entrants.select_related("run"):
            source = entrant.run
            if round.registered_at and not source.dataset_id:
                continue
            own = self.copy_of(source, round, entrant) if round.registered_at else None
            round.entrants.filter(pk=entrant.pk).update(run=own)
            if not (source.items_total or self.rows("Entrant").filter(run=source).exists()):
                source.delete()

    def copy_of(self, source, round, entrant):
        item, call = self.rows("judging.RunItem").model, self.rows("judging.Call").model
        run = self.rows("judging.Run").create(
            key=f"round entrant {entrant.pk}", judge=source.judge, orders=source.orders
        )
        sampled = source.items.filter(name__in=round.sample.values("key"))
        item.objects.bulk_create([item(run=run, name=each.name, texts="{}") for each in sampled.order_by("pk")], 500)
        new_ids, calls = dict(run.items.values_list("name", "pk")), defaultdict(list)
        columns = ("order", "draw", "state", "value", "failure", "error")
        for name, *values in source.calls.filter(item__in=sampled).values_list("item__name", *columns):
            calls[name].append(call(run=run, item_id=new_ids[name], **dict(zip(columns, values, strict=True))))
        made = call.objects.bulk_create([each for of_item in calls.values() for each in of_item], 500)
        run.items_total = run.items_done = len(new_ids)
        run.calls_total = run.calls_done = len(made)
        run.calls_failed = sum(not each.value for each in made)
        run.save()
        return run

    def align_queue(self, round):
        """This is the one write to the main database. If the migration is cut short, its next run writes it again."""
        queue = self.rows("labelling.Queue").filter(pk=round.queue_id)
        queue.update(applied=round.events.order_by("pk").last().pk, question_ids=[QUESTION])
        if round.state in QUEUE_STATES:
            queue.update(state=QUEUE_STATES[round.state])
        else:
            queue.filter(state="paused").update(state="open")


def upgrade(apps, schema_editor):
    Upgrade(apps).run()


class Migration(migrations.Migration):
    dependencies = [
        ("validation", "0002_rounds_and_events"),
        ("judging", "0002_endpoints_uploads_and_failures"),
        ("labelling", "0003_content_hashes_and_ids"),
    ]

    operations = [migrations.RunPython(upgrade)]
