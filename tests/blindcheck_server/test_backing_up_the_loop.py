"""A backup of an installation that has been round the whole loop."""

import pytest

from blindcheck_server.backups import writing
from tests.blindcheck_server.test_backups import SAVED, members
from tests.routes import World
from tests.validation.comparing import made
from validation.models import NoteTag, Round
from validation.pilots import versions
from validation.rounds import decisions, movements, webhook

pytestmark = pytest.mark.slow


@pytest.mark.django_db(databases="__all__", transaction=True)
def test_every_table_comes_back_the_same_on_both_databases(scene, install, postgres, tmp_path):
    world, lead = World.build(scene, [scene.cast.annotator]), scene.lead
    pilot = Round.objects.get(pk=world.values["pilot_id"])
    decisions.decide(actor=lead, round=pilot, rank=0, question=pilot.question.name, value="tie", reason="Both are.")
    versions.revise(actor=lead, round=pilot, guidelines="Read both.")
    NoteTag.objects.create(round=pilot, rank=0, author_id=lead.pk, tag="tone")
    made.compare(scene, made.outputs("old", 21, 0.5), made.outputs("new", 20, 0.5))
    webhook.save(actor=lead, address=scene.server.url)
    movements.note(world.record.entrant.judge, "It has moved.", is_alarm=True)
    writing.write(source := tmp_path / "first.zip")

    first = members(source)
    empty = {name.removeprefix("judge/validation_") for name in first if "validation_" in name and not first[name]}
    assert empty <= {"check", "recheck", "recheck_runs", "round_passes_over", "stratum", "reading"}
    assert first["main/labelling_exercise"]
    for site in (install("team", postgres), install("alone")):
        site.run("restore", source)
        site.run("backup", source := site.folder / "again.zip")
        again = members(source)
        assert [name for name in first if first[name] != again[name]] == []


def test_a_restore_leaves_no_search_text_of_the_datasets_that_it_replaces(site):
    (text := site.data / "search" / "7" / "part").parent.mkdir(parents=True)
    text.write_text("a replaced item")
    site.run("restore", SAVED, "--replace")
    assert not text.exists()
