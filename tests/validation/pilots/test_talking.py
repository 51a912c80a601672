"""Talking a pilot over, through its pages and the API."""

import pytest
from django.urls import reverse

from accounts.models import AuditEvent
from blindcheck.errors import BadInput, Refused
from labelling import desk
from labelling.models import Assignment
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, CANDIDATES, items, truth
from tests.validation.api.conftest import Caller
from tests.validation.pilots.piloting import WHICH, advanced, finish, finished_pilot, start_pilot
from validation import deleting, models
from validation.pilots import answers, following, notes, results, starting, versions
from validation.rounds import decisions

pytestmark = BOTH_DATABASES

HOSTILE = "<script>alert(1)</script>"
VIEWS = ("pilot", "pilot-splits", "pilot-notes", "pilot-questions")


def url(pilot, name):
    return reverse(name, args=[pilot.project_id, pilot.pk])


def other(value):
    return CANDIDATES[1 - CANDIDATES.index(value)]


def write(pilot, rank, note):
    Assignment.objects.filter(entry__queue=pilot.queue_id, entry__rank=rank).update(note=note)


def test_no_label_or_note_comes_out_before_the_end(scene):
    pilot, lead, api = (
        start_pilot(scene, scene.cast.annotators[:2]),
        client_of(scene.lead),
        Caller(scene.lead, scene.cast.project),
    )
    scene.label(pilot)
    write(pilot, 0, "SEALED-NOTE")
    for name in VIEWS:
        page = lead.get(url(pilot, name), follow=True).text
        assert "4 of 4" in page and "SEALED-NOTE" not in page
    for route in ("agreement", "items?show=all", "notes", "tags"):
        assert "hidden until the pilot has ended" in api("get", f"pilots/{pilot.pk}/{route}", status=409)
    with pytest.raises(Refused):
        following.validation_draft(pilot)


def test_an_answer_that_arrives_after_the_end_does_not_count(scene):
    prompt, late = scene.cast.annotators[:2]
    pilot = start_pilot(scene, scene.cast.annotators)
    scene.label(pilot, prompt, count=1)
    with desk.visit(late, pilot.queue_id) as visit:
        held = [each.token for each in visit.hand()]
    starting.end(actor=scene.lead, round=pilot)
    with desk.visit(late, pilot.queue_id) as visit:
        for token in held:
            visit.label(token, [0], "Late.")
    assert [[said.name for said in item.said] for item in answers.of(pilot)] == [[prompt.username]]
    assert following.people(pilot) == [prompt.pk, late.pk]  # The third never turned up, and is not asked again.


def test_removing_the_one_who_never_turned_up_ends_it_and_someone_added_labels_everything(scene):
    first, absent, added = scene.cast.annotators
    pilot = start_pilot(scene, [first, absent])
    scene.label(pilot, first)
    starting.set_annotators(actor=scene.lead, round=pilot, user_ids=[first.pk, absent.pk, added.pk])
    assert scene.label(pilot, added) == 4 and advanced(pilot).state == "running"
    starting.set_annotators(actor=scene.lead, round=pilot, user_ids=[first.pk, added.pk])
    assert advanced(pilot).state == "finished"


@pytest.mark.parametrize("count", [0, 4])
def test_a_lone_lead_gets_every_page_and_no_figure(scene, alone, count):
    pilot = start_pilot(scene, alone)
    scene.label(pilot, scene.lead, count)
    starting.end(actor=scene.lead, round=pilot)
    lead = client_of(scene.lead)
    pages = [lead.get(url(pilot, name)) for name in VIEWS]
    assert {page.status_code for page in pages} == {200} and "Krippendorff" not in pages[0].text
    assert pages[1].text.count('class="point"') == count


def test_a_split_shows_names_and_notes_as_text_and_is_settled_with_who_and_why(scene):
    people, lead = scene.cast.annotators[:2], client_of(scene.lead)
    pilot = start_pilot(scene, people)
    odd = pilot.sample.get(rank=2).key
    scene.label(pilot, people[0])
    finish(scene, pilot, people[1:], lambda user, row: other(row["truth"]) if row["id"] == odd else row["truth"])
    write(pilot, 2, HOSTILE)
    page = lead.get(url(pilot, "pilot-splits")).text
    assert (
        page.count('class="point"') == 1
        and people[1].username in page
        and "&lt;script&gt;" in page
        and HOSTILE not in page
    )

    sent = {"rank": 2, "question": "main", "value": CANDIDATES[1]}
    assert "Say why" in lead.post(url(pilot, "pilot-settle"), sent, headers={"HX-Request": "true"}).text
    pilot.reload()
    (before,) = results.of(pilot)
    lead.post(url(pilot, "pilot-settle"), sent | {"reason": "It is shorter."})
    (item,) = Caller(scene.lead, scene.cast.project)("get", f"pilots/{pilot.pk}/items")["items"]
    assert [item["questions"][0][part] for part in ("gold", "reason", "settled_by")] == [
        CANDIDATES[1],
        "It is shorter.",
        "lead",
    ]
    (after,) = results.of(pilot)
    assert (before.unsettled, after.unsettled, after.agreement) == (1, 0, before.agreement)


def test_an_older_page_replaces_a_decision_only_once_it_has_shown_it(scene):
    pilot, lead = finished_pilot(scene, scene.cast.annotators[:2], truth), client_of(scene.lead)
    first = decisions.decide(actor=scene.lead, round=pilot, rank=0, question="main", value="tie", reason="Both do.")
    sent = {"rank": 0, "question": "main", "value": CANDIDATES[0], "reason": "It is shorter.", "replaces": ""}

    form = lead.post(url(pilot, "pilot-settle"), sent, headers={"HX-Request": "true"}).text
    assert all(part in form for part in ("settled meanwhile", "Both do.", "It is shorter."))
    assert f'name="replaces" value="{first.pk}"' in form and decisions.latest(pilot)[0, "main"] == first

    lead.post(url(pilot, "pilot-settle"), sent | {"replaces": first.pk})
    assert decisions.latest(pilot)[0, "main"].reason == "It is shorter."


def test_an_older_page_takes_away_only_the_tags_that_it_showed(scene):
    author = scene.cast.annotator
    pilot = finished_pilot(scene, [author], lambda user, row: "noted", questions=[])
    write(pilot, 0, "Curt, and late.")
    notes.set_tags(actor=scene.lead, round=pilot, key=(0, author.pk), tags=["curt", "late"])
    sent = {"rank": 0, "author": author.pk, "tags": "Rude", "replaces": "Curt"}
    answer = client_of(scene.lead).post(url(pilot, "pilot-tag"), sent, headers={"HX-Request": "true"}).text
    assert [each.tag for each in notes.counts(pilot)] == ["late", "rude"]
    assert "Tagged meanwhile: <bdi>late</bdi>" in answer and 'name="replaces" value="Rude"' in answer


def test_another_pilot_shows_that_agreement_rose(scene):
    people, dataset = scene.cast.annotators[:2], scene.cast.dataset(items(20))
    first = finished_pilot(
        scene,
        people,
        lambda user, row: row["truth"] if user == people[0] else other(row["truth"]),
        dataset=dataset,
        size=10,
    )
    second = finish(scene, advanced(following.another_pilot(actor=scene.lead, round=first)), people, truth)
    assert "Agreement rose" in client_of(scene.lead).get(url(second, "pilot")).text


def test_notes_are_searched_tagged_and_counted_and_a_tag_becomes_a_question(scene):
    people = scene.cast.annotators[:2]
    pilot = finished_pilot(scene, people, lambda user, row: "noted", questions=[])
    for rank, note in enumerate(["Far too LONG, and rude.", "Long and ÜBERTRIEBEN.", "Fine."]):
        write(pilot, rank, note)
    assert [len(notes.search(pilot, words)) for words in ("", "long", "rude long", "übertrieben", "%")] == [
        6,
        4,
        2,
        2,
        0,
    ]
    notes.tag_all(actor=scene.lead, round=pilot, notes=notes.search(pilot, "long"), tags=["Too  Long"])
    notes.set_tags(actor=scene.lead, round=pilot, key=(0, people[0].pk), tags=["rude"])
    assert notes.counts(pilot) == [("too long", 3, 2), ("rude", 1, 1)]
    assert len(notes.search(pilot, untagged=True)) == 2

    with pytest.raises(BadInput, match="needs a question"):
        following.validation_draft(pilot)
    versions.ask_about(actor=scene.lead, round=pilot, tag="too long")
    question = following.validation_draft(pilot).question
    assert (question.name, question.answers) == ("too long", ("pass", "fail"))


def test_what_people_write_stays_text_on_every_page(scene):
    people, evil = scene.cast.annotators[:2], '"><x-evil>'
    question = WHICH.model_copy(update={"name": evil, "rubric": evil})
    pilot = finished_pilot(scene, people, questions=[question], name=evil, guidelines=evil, size=1)
    write(pilot, 0, evil)
    notes.set_tags(actor=scene.lead, round=pilot, key=(0, people[0].pk), tags=[f"tag{evil}"])
    decisions.decide(actor=scene.lead, round=pilot, rank=0, question=evil, value="tie", reason=evil)
    lead, asked = client_of(scene.lead), {"show": "all", "pairs": "", "q": evil, "tag": f"tag{evil}"}
    for name in VIEWS:
        page = lead.get(url(pilot, name), asked).text
        assert "&lt;x-evil&gt;" in page and "<x-evil" not in page


def test_deleting_its_dataset_leaves_nothing_of_a_pilot_but_its_opening(scene):
    pilot = finished_pilot(scene, size=1)
    write(pilot, 0, "Curt.")
    notes.set_tags(actor=scene.lead, round=pilot, key=(0, scene.cast.annotator.pk), tags=["curt"])
    decisions.decide(actor=scene.lead, round=pilot, rank=0, question="main", value="tie", reason="Both will do.")
    versions.revise(actor=scene.lead, round=pilot, guidelines="Read both.")
    deleting.delete_dataset(actor=scene.lead, dataset=pilot.dataset)
    kinds = (models.Pilot, models.NoteTag, models.GoldDecision, models.Revision, Assignment, models.OpenedItem)
    assert [kind.objects.count() for kind in kinds] == [0, 0, 0, 0, 0, 1]
    logged = set(AuditEvent.objects.values_list("action", flat=True))
    assert {"tagged a note in", "settled a gold label in", "wrote a new version of the questions of"} <= logged


def test_ids_of_any_size_and_nul_characters_get_an_answer_and_no_crash(scene):
    pilot, huge = finished_pilot(scene, size=1), 10**30
    api, lead = Caller(scene.lead, scene.cast.project), client_of(scene.lead)
    assert "no pilot with that id" in api("get", f"pilots/{huge}", status=404)
    note = {"item_id": pilot.sample.get().key, "author_id": huge, "tags": ["a"]}
    assert "wrote no note" in api("put", f"pilots/{pilot.pk}/tags", note, status=400)
    api("post", f"pilots/{pilot.pk}/versions", {"questions": [{"rubric": "a\0b"}]}, status=400)
    assert lead.get(url(pilot, "pilot-questions"), {"tag": "\0"}).status_code == 200
    for name in ("pilot-settle", "pilot-tag"):
        assert lead.post(url(pilot, name), {"rank": 10**17, "author": 10**17}).status_code < 500
