"""What the scoring pages say, and where a wrong file leaves the lead."""

from django.core.files.uploadedfile import SimpleUploadedFile

from labelling import importing
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, items
from validation.models import Record
from validation.rounds import actions

pytestmark = BOTH_DATABASES


def test_a_file_without_the_judges_columns_leads_back_to_the_form(scene):
    record, wrong = scene.record(), scene.cast.dataset([{"id": "1", "remark": "Not an item."}])
    url = f"/projects/{scene.cast.project.pk}/scoring/new/"
    page = client_of(scene.lead).post(url, {"record": record.pk, "dataset": wrong.pk}, follow=True)
    assert "has no column" in page.text
    assert f'<option value="{record.pk}" selected>' in page.text


def test_a_large_file_without_the_judges_columns_is_not_stored(scene, monkeypatch):
    sent = {"record": scene.record().pk, "file": SimpleUploadedFile("prices.csv", b"sku,price\n1,3\n")}
    monkeypatch.setattr(importing, "SMALL_BYTES", 0)
    page = client_of(scene.lead).post(f"/projects/{scene.cast.project.pk}/scoring/new/", sent, follow=True)
    assert "prices.csv has no column" in page.text
    assert not scene.cast.project.datasets.filter(name="prices").exists()


def test_every_scoring_page_names_the_judges_version(scene):
    first = scene.record().entrant
    improved = scene.judge(after=first.judge, rubric="Which one is right?")
    actions.measure(actor=scene.lead, round=first.round, judge=improved)
    scene.work()
    form = {
        "record": Record.objects.get(entrant__judge=improved).pk,
        "dataset": scene.cast.dataset(items(20, start=3000)).pk,
    }
    lead, url = client_of(scene.lead), f"/projects/{scene.cast.project.pk}/scoring/new/"
    assert f"with {improved.name}, version 2" in lead.post(url, form, follow=True).text
    assert f"Scored by {improved.name}, version 2" in lead.post(url, form | {"do": "start"}, follow=True).text
