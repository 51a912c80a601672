"""Each promise about pilots, practice, corrections and the workbench, broken on purpose. A short walk must notice."""

from types import SimpleNamespace

import pytest

from labelling.models import Assignment, Entry
from labelling.practice import desk as practice_desk
from tests.rules.test_histories import a_pilot_ends_in_a_record, a_pilot_never_opens
from tests.validation.walks.tasks import Task
from tests.validation.walks.walk import Walk
from validation.models import Round
from validation.pilots import answers
from validation.rounds import decisions
from validation.rules import piloting
from validation.workbench import cases, labels, matching, writer

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__", transaction=True)]

CLOSED_RECORD = ("start_plainly", "label_plainly")


def caught(scene, message, *steps):
    walk = Walk(scene, 1, Task(several=False))
    with pytest.raises(AssertionError, match=message):
        walk.take(*steps)


def any_closed_note():
    return Assignment.objects.filter(state="labelled").earliest("pk").note


def every_rounds_labels(project_id):
    found = []
    for round in Round.objects.filter(state="recorded"):
        golds = dict(round.queue.entries.filter(rank__lt=round.history.covered).values_list("rank", "golds"))
        sample = round.sample.filter(rank__in=list(golds))
        items = [
            labels.OpenItem(each.rank, each.item_id, (each.candidates, each.context), tuple(golds[each.rank]))
            for each in sample
        ]
        found.append(labels.OpenRound(round, items, {}, 0, 0))
    return found


def test_measuring_on_a_closed_round(scene, monkeypatch):
    monkeypatch.setattr(matching, "open_labels", every_rounds_labels)
    caught(scene, "closed round's item reached the endpoint", *CLOSED_RECORD, "measure_on_open_labels")


def test_showing_a_closed_rounds_items(scene, monkeypatch):
    monkeypatch.setattr(matching, "open_labels", every_rounds_labels)
    monkeypatch.setattr(Walk, "check", lambda walk: None)  # The endpoint's check would come first.
    steps = (*CLOSED_RECORD, "measure_on_open_labels", "use_workbench")
    caught(scene, "closed round's item reached the workbench", *steps)


def test_showing_a_closed_rounds_note(scene, monkeypatch):
    monkeypatch.setattr(cases, "Said", lambda *said, usual=cases.Said: usual(*said)._replace(note=any_closed_note()))
    steps = (*CLOSED_RECORD, "pilot_plainly", "measure_on_open_labels", "use_workbench")
    caught(scene, "closed round's note reached the workbench", *steps)


def test_sending_a_closed_rounds_note_to_the_writer(scene, monkeypatch):
    monkeypatch.setattr(writer, "_cut", lambda text, most: f"{text} {any_closed_note()}")
    caught(scene, "closed round's note reached the endpoint", *CLOSED_RECORD, "pilot_plainly", "suggest")


def test_practice_that_bars_nobody(scene, monkeypatch):
    monkeypatch.setattr(practice_desk, "exposure", SimpleNamespace(expose=lambda user, fingerprints: None))
    steps = ("start_plainly", "pilot_plainly", "practise_plainly", "label_plainly")
    caught(scene, "handed to someone who has seen it", *steps)


def test_practice_that_counts_as_a_label(scene, monkeypatch):
    def answer(desk, exercise, values, note, usual=practice_desk.PracticeDesk._answer):
        exercise.entry.assignments.update(values=values)
        return usual(desk, exercise, values, note)

    monkeypatch.setattr(practice_desk.PracticeDesk, "_answer", answer)
    caught(scene, "changed what a record rests on", "pilot_plainly", "practise_plainly")


def test_a_correction_that_changes_the_gold(scene, monkeypatch):
    def decide(*, round, rank, value, usual=decisions.decide, **rest):
        usual(round=round, rank=rank, value=value, **rest)
        Entry.objects.filter(queue=round.queue_id, rank=rank).update(golds=[value])

    monkeypatch.setattr(decisions, "decide", decide)
    caught(scene, "changed what a record rests on", *CLOSED_RECORD, "open_and_measure", "correct")


def test_a_correction_in_a_closed_round(scene, monkeypatch):
    monkeypatch.setattr(decisions, "_require_open", lambda round, rank: None)
    caught(scene, "closed round's label was corrected", *CLOSED_RECORD, "correct")


def test_a_pilots_pages_that_bar_no_reader(scene, monkeypatch):
    monkeypatch.setattr(answers, "show", lambda user, round, ranks: answers.of(round, ranks))
    walk, reader = Walk(scene, 1, Task(several=False)), scene.cast.reviewer
    scene.cast.annotator = reader
    walk.take("start_plainly", "pilot_plainly")
    walk.read_pilot(reader)
    with pytest.raises(AssertionError, match="handed to someone who has seen it"):
        walk.take("label_plainly")


def test_a_pilot_that_ends_in_a_record(scene, monkeypatch):
    monkeypatch.setattr(piloting, "Note", a_pilot_ends_in_a_record)
    caught(scene, "a pilot made a record", "pilot_plainly")


def test_a_pilot_that_does_not_open(scene, monkeypatch):
    monkeypatch.setattr(piloting, "orders", a_pilot_never_opens)
    caught(scene, "a pilot ended and did not open", "pilot_plainly")
