"""Labels that exist, uploaded in the pages and the API."""

import json
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from accounts import links
from blindcheck.judges import parse_config, to_toml
from judging.models import Judge
from labelling import exposure
from labelling.exposure import Fingerprint
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, items
from validation import deleting
from validation.models import LabelImport, Record, Round
from validation.rounds import movements

pytestmark = BOTH_DATABASES

CONFIG = parse_config(JUDGE)
CRITERIA = {"criteria": {"min_kappa": 0.6}}


def file(name, text):
    return SimpleUploadedFile(name, text.encode())


def table(count=200, **columns):
    rows = [row | {"human": row["truth"], "judge": row["truth"]} | columns for row in items(count)]
    return file("table.jsonl", "\n".join(map(json.dumps, rows)))


def waiting_files(job):
    return list((settings.DATA_DIR / "label-imports" / job.folder.hex).glob("*"))


class Lead:
    def __init__(self, scene):
        self.scene, self.project = scene, scene.cast.project.pk
        self.api = Client(headers={"Authorization": f"Bearer {links.create_token(actor=scene.lead, name='test')}"})
        self.pages, self.url = client_of(scene.lead), f"/api/projects/{self.project}"

    def upload(self, labels, judge=True, **files):
        files |= {"judge": file("judge.toml", to_toml(CONFIG))} if judge else {}
        response = self.api.post(f"{self.url}/label-imports", {"labels": labels, **files})
        assert response.status_code == 201, response.text
        return self.scene.work(LabelImport.objects.get(pk=response.json()["id"]))

    def confirm(self, job, choices=CRITERIA):
        response = self.api.post(f"{self.url}/label-imports/{job.pk}/confirm", choices, "application/json")
        assert response.status_code == 200, response.text
        self.scene.work()
        return self.api.get(f"{self.url}/label-imports/{job.pk}").json()

    def record(self):
        return Record.objects.get(pk=self.confirm(self.upload(table()))["record_id"])

    def gate(self):
        return self.api.post("/api/gate", {"config": JUDGE}, "application/json").json()


@pytest.fixture
def lead(scene):
    return Lead(scene)


def test_the_gate_finds_an_imported_record_and_says_that_it_is_imported(lead):
    record, decision = lead.record(), lead.gate()
    assert (decision["passed"], decision["record_hash"]) == (True, record.hash)
    assert any(note.startswith("Imported") for note in decision["notes"])


def test_an_imported_record_never_outranks_a_blind_one(lead, scene):
    blind = scene.record(criteria={"min_sensitivity": 0.999})
    imported = lead.record()
    assert imported.entrant.judge.hash == blind.entrant.judge.hash
    assert (lead.gate()["passed"], lead.gate()["record_hash"]) == (False, blind.hash)


def test_a_judge_that_moves_ends_its_imported_record(lead, scene):
    record = lead.record()
    movements.note(scene.judge(), "It has moved.")
    asked = {"record_hash": record.hash, "config_hash": CONFIG.hash, "validated_at": "2999-01-01T00:00:00Z"}
    assert lead.api.post("/api/status", asked, "application/json").json()["moved"] == "It has moved."
    assert lead.gate()["result"] == "stale"


def test_it_is_listed_read_and_downloaded_with_its_status(lead, scene):
    record, reviewer = lead.record(), client_of(scene.cast.reviewer)
    assert lead.api.get(f"{lead.url}/records").json()["items"][0]["imported"]
    assert record.get_absolute_url() in reviewer.get(f"/projects/{lead.project}/validations/").text
    assert "Imported" in reviewer.get(record.get_absolute_url(), follow=True).text
    body = json.loads(lead.api.post(f"{lead.url}/records/{record.pk}/download").getvalue())
    assert (body["hash"], body["issuer"], "status" in body["signature"]) == (record.hash, "server", True)


def test_what_needs_a_round_of_our_own_is_refused(lead):
    record = lead.record()
    for step in ("confirm", "recheck"):
        assert 400 <= lead.api.post(f"{lead.url}/records/{record.pk}/{step}").status_code < 500
    assert "its items were not kept" in lead.pages.get(f"{record.get_absolute_url()}items/", follow=True).text
    assert lead.api.get(f"{lead.url}/validations/{record.entrant.round_id}").status_code == 404


def test_deleting_the_record_leaves_nothing(lead):
    assert lead.api.delete(f"{lead.url}/imported-records/{lead.record().pk}").status_code == 204
    assert [model.objects.count() for model in (Record, Round, LabelImport, Judge)] == [0, 0, 0, 0]


def test_a_blind_record_cannot_be_deleted_as_an_imported_one(lead, scene):
    assert "not imported" in lead.api.delete(f"{lead.url}/imported-records/{scene.record().pk}").text
    assert Record.objects.exists()


def test_deleting_the_project_takes_records_and_waiting_files(lead, scene):
    lead.record()
    job = lead.upload(table())
    deleting.delete_project(actor=scene.cast.admin, project=scene.cast.project)
    assert (Round.objects.count(), LabelImport.objects.count(), waiting_files(job)) == (0, 0, [])


def test_the_files_go_once_they_are_measured(lead):
    job = lead.upload(table())
    assert waiting_files(job)
    assert (lead.confirm(job)["preview"], waiting_files(job)) == (None, [])


def test_the_files_go_if_nobody_confirms_them(lead, scene):
    job = lead.upload(table())
    LabelImport.objects.update(created_at=timezone.now() - timedelta(hours=2))
    assert (scene.work(job).state, waiting_files(job)) == ("failed", [])


def test_a_file_that_cannot_be_read_fails_with_its_cause_and_goes(lead):
    job = lead.upload(file("table.jsonl", '{"human": 1}\n{"human":'))
    assert (job.state, waiting_files(job)) == ("failed", [])
    assert "table.jsonl" in lead.pages.get(job.get_absolute_url()).text


def test_below_the_floor_there_are_figures_and_no_record(lead):
    job = lead.upload(table(40))
    assert lead.confirm(job)["figures"]["n"] == 40
    assert "This is no record" in lead.pages.get(job.get_absolute_url()).text
    assert (Record.objects.count(), waiting_files(job)) == (0, [])


@pytest.mark.parametrize("judge", [True, False])
def test_the_uploader_has_seen_the_verdicts_before_confirming(lead, scene, judge):
    rows = [{"question": f"Why {n}?", CANDIDATES[0]: f"As {n}.", CANDIDATES[1]: f"So {n}."} for n in range(5)]
    lead.upload(file("t.jsonl", "\n".join(json.dumps(row | {"human": 1, "judge": 1}) for row in rows)), judge)
    item = Fingerprint.of_fields(rows[3], CANDIDATES)
    assert exposure.has_seen_any(scene.lead.pk, [item])
    assert not exposure.has_seen_any(scene.cast.reviewer.pk, [item])


def test_whoever_downloads_the_rows_has_seen_the_verdicts(lead, scene):
    record, reviewer = lead.record(), scene.cast.reviewer
    item = Fingerprint.of_fields({name: items()[3][name] for name in CONFIG.fields.columns}, CANDIDATES)
    assert not exposure.has_seen_any(reviewer.pk, [item])
    client_of(reviewer).post(f"{record.get_absolute_url()}download/", {"form": "csv"})
    assert exposure.has_seen_any(reviewer.pk, [item])


def test_an_error_speaks_in_the_words_of_the_page_or_the_api_and_suggests_a_cure(lead):
    job = lead.upload(file("t.csv", "human,judge\n" + "red,red\nblue,blue\n" * 60), judge=False)
    answer, page = lead.confirm(job), lead.pages.get(job.get_absolute_url()).text
    assert (answer["state"], "`positive`" in answer["error"]) == ("confirming", True)
    assert "Say so with “Answers that pass”" in page
    assert "--positive" not in page
    assert lead.confirm(job, answer["suggested"])["record_id"]


def test_a_second_confirmation_makes_no_second_record(lead):
    job = lead.upload(table())
    lead.confirm(job)
    assert 400 <= lead.api.post(f"{lead.url}/label-imports/{job.pk}/confirm", {}, "application/json").status_code < 500
    assert lead.pages.post(job.get_absolute_url(), {}, follow=True).status_code == 200
    assert Record.objects.count() == 1


def test_another_lead_cannot_see_an_imports_values(lead, scene):
    job = lead.upload(table())
    assert client_of(scene.cast.person("second", "lead")).get(job.get_absolute_url()).status_code == 404


def test_several_questions_make_one_record_that_the_gate_finds(lead):
    settings = {"model": "m", "mode": "classify", "fields": {"candidates": ["response"]}}
    settings["questions"] = [{"name": name, "rubric": f"Is it {name}?"} for name in ("faithful", "polite")]
    rows = [
        f"{n},{name},{said},{said}\n" for n, said in enumerate(["pass", "fail"] * 60) for name in ("faithful", "polite")
    ]
    files = {"labels": file("t.csv", "id,question,human,judge\n" + "".join(rows))}
    lead.pages.post(f"/projects/{lead.project}/imports/", files | {"judge": file("j", to_toml(parse_config(settings)))})
    record = Record.objects.get(pk=lead.confirm(lead.scene.work(LabelImport.objects.get()))["record_id"])
    assert list(json.loads(record.body)["questions"]) == ["faithful", "polite"]
    assert "polite" in lead.pages.get(record.get_absolute_url(), follow=True).text
    assert lead.api.post("/api/gate", {"config": settings}, "application/json").json()["passed"]
