"""Fills an installation with one of everything. This runs on the first release's code, so it uses that one's names.

`python -P filling.py FOLDER` also writes there a backup, the record and judge files, and `made.json`.
The items are made up, and their labels are simulated.
"""

# ruff: noqa: E402
import json
import sys
from datetime import timedelta
from pathlib import Path

import django
from django.conf import settings

settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
for database in settings.DATABASES.values():
    database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
django.setup()

from blindcheck.backups import writing
from django.core.files.uploadedfile import SimpleUploadedFile
from judging.config import parse_config

from accounts import links
from blindcheck import store
from judging import batch
from tests.cast import Cast, client_of
from tests.endpoint import serve
from tests.scene import CANDIDATES, JUDGE, Scene, items, judge_who_errs, mostly_right
from validation import actions, deleting, drafts, lifecycle, rechecks, scoring, uploads
from validation.models import Record, Validation

lifecycle.GRACE, batch.LOOK_SECONDS, batch.IDLE_SECONDS = timedelta(0), 0.01, 0


class Team(Scene):
    made = 0

    def rows(self, count, prevalence=0.5):
        self.made += count
        return items(count, prevalence, start=self.made - count)

    def design(self, name, count=130, **design):
        design.setdefault("criteria", {"min_kappa": 0.6})
        design["judges"] = design.get("judges") or [self.judge(name, model=name)]
        design["dataset"] = design.get("dataset") or self.cast.dataset(self.rows(count), f"{name}.jsonl")
        return self.draft(name=name, simulated=True, **design)

    def begin(self, name, count=130, labels=20, **design):
        validation = self.design(name, count, **design)
        drafts.register(actor=self.lead, draft=validation)
        validation = self.work(validation)
        self.label(validation, count=labels)
        return validation

    def complete(self, name, count=130, **design):
        validation = self.finish(self.begin(name, count, labels=0, **design), design.get("people"))
        assert validation.state == "recorded", name
        return validation


def first_record(validation):
    return Record.objects.filter(entrant__validation=validation).earliest("pk")


def with_records(team):
    lead = team.lead

    def second_annotator_errs(user, row):
        errs = user == team.cast.annotators[1] and row["id"].endswith("3")
        return CANDIDATES[CANDIDATES.index(row["truth"]) - errs]

    people = team.cast.annotators
    recorded = team.begin("recorded", labels=0, people=people, labels_per_item=2, group_by="topic")
    recorded = team.finish(recorded, people, second_annotator_errs)
    actions.measure(actor=lead, validation=recorded, judge=team.judge("tuned", model="tuned"))
    team.complete("stratified", 160, stratified=True)

    scored = scoring.start(actor=lead, record=first_record(recorded), dataset=team.cast.dataset(team.rows(60)))
    spot_check = scoring.start_spot_check(actor=lead, scoring=team.work(scored), size=30, annotator_ids=[people[0].pk])
    team.finish(team.work(spot_check))

    rows = team.rows(130)
    dataset = team.cast.dataset(rows, "uploaded.jsonl")
    lines = "".join(f"{row['id']},{order},1,{row['truth']}\n" for row in rows for order in (1, 2))
    file = SimpleUploadedFile("verdicts.csv", f"item_id,order,draw,verdict\n{lines}".encode())
    config = parse_config(JUDGE | {"model": "uploaded"}, imported=True)
    judge = uploads.import_judge(actor=lead, dataset=dataset, name="uploaded", config=config, upload=file)
    team.complete("uploaded", dataset=dataset, judges=[judge])

    moved = team.complete("moved")
    team.server.respond = judge_who_errs(every=2)
    assert team.work(rechecks.start(actor=lead, record=first_record(moved))).moved

    team.server.respond = judge_who_errs(every=8)
    extended = team.complete("extended", 300, criteria={"min_kappa": 0.72})
    actions.extend(actor=lead, validation=extended)
    assert team.finish(team.work(extended)).state == "recorded"
    team.server.respond = mostly_right


def without_records(team):
    lead = team.lead
    assert (
        team.finish(team.begin("out of items", dataset=team.cast.dataset(team.rows(100, 0.7), "few.jsonl"))).state
        == "exhausted"
    )
    added = team.finish(team.begin("added file", dataset=team.cast.dataset(team.rows(100, 0.7), "first.jsonl")))
    actions.add_items(actor=lead, validation=added, dataset=team.cast.dataset(team.rows(100), "more.jsonl"))
    team.label(team.work(added), count=10)
    team.begin("running")
    team.begin("running stratified", stratified=True)
    actions.pause(actor=lead, validation=team.begin("paused"))
    actions.cancel(actor=lead, validation=team.begin("cancelled"))
    actions.unseal(actor=lead, validation=team.begin("unsealed"))
    team.design("draft")
    deleted = team.design("deleted")
    deleting.delete_dataset(actor=lead, dataset=deleted.dataset)
    team.work()
    return deleted


def main(folder):
    store.migrate()
    with serve(mostly_right, keep=False) as endpoint:
        team = Team(Cast(), endpoint)
        with_records(team)
        deleted = without_records(team)
    cast, lead = team.cast, client_of(team.lead, headers={"Host": "localhost"})
    for record in Record.objects.all():
        (folder / f"record-{record.pk}.json").write_text(record.body)
        judge_file = lead.get(f"/projects/1/judges/{record.entrant.judge_id}/judge.toml")
        (folder / f"judge-{record.pk}.toml").write_bytes(judge_file.getvalue())
    made = {
        "tokens": {
            user.username: links.create_token(actor=user, name="CI")
            for user in (cast.lead, cast.reviewer, cast.annotator)
        },
        "validations": {each.name: each.pk for each in Validation.objects.filter(scoring=None)},
        "queues": {each.name: str(each.queue_id) for each in Validation.objects.filter(scoring=None)},
        "last_ids": {"validation": deleted.pk, "dataset": deleted.dataset_id},
    }
    (folder / "made.json").write_text(json.dumps(made))
    writing.write(folder / "backup.zip")


main(Path(sys.argv[1]))
