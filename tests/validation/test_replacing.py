"""A judge that breaks part-way gives way to its next version, unless anyone could know how it was doing."""

import pytest
from django.urls import reverse

from blindcheck.errors import Refused
from judging.models import Run
from tests.cast import client_of
from tests.scene import BOTH_DATABASES
from validation.models import Check, Record, Round
from validation.rounds import actions, recording

pytestmark = BOTH_DATABASES


def part_way(scene, **design):
    old = scene.judge()
    round = scene.start(judges=[old], **design)
    scene.label(round, count=20)
    round = scene.work(round)
    assert round.entrants.get().run.calls_done
    return round, old, scene.judge(after=old, model="mended")


def test_the_labels_so_far_certify_the_next_version(scene):
    round, old, new = part_way(scene)
    actions.replace_judge(actor=scene.lead, round=round, old=old, new=new)
    scene.finish(scene.work(round))
    record = Record.objects.get()
    assert (record.entrant.judge, record.tuned) == (new, False)


def test_a_second_tab_is_told_that_it_has_been_replaced(scene):
    round, old, new = part_way(scene)
    actions.replace_judge(actor=scene.lead, round=round, old=old, new=new)
    with pytest.raises(Refused, match="replaced already"):
        actions.replace_judge(actor=scene.lead, round=round, old=old, new=new)


def test_a_paused_judge_that_has_answered_can_be_changed_from_the_page(scene):
    round, old, _ = part_way(scene)
    Run.objects.filter(judge=old).update(state=Run.State.PAUSED)
    edit = f"{reverse('edit-judge', args=[round.project_id, old.pk])}?validation={round.pk}"
    assert edit in client_of(scene.lead).get(round.get_absolute_url()).text
    assert client_of(scene.lead).get(edit).context["mending"] == round


def test_it_is_refused_once_the_verdicts_are_revealed(scene):
    round, old, new = part_way(scene)
    actions.unseal(actor=scene.lead, round=round)
    with pytest.raises(Refused, match="revealed"):
        actions.replace_judge(actor=scene.lead, round=round, old=old, new=new)


def test_it_is_refused_once_the_verdicts_have_shaped_the_sample(scene):
    round, old, new = part_way(scene, stratified=True)
    with pytest.raises(Refused, match="stratified"):
        actions.replace_judge(actor=scene.lead, round=round, old=old, new=new)


def test_the_old_versions_checks_go_with_it(scene):
    round, old, new = part_way(scene)
    Check.objects.create(entrant=round.entrants.get(), question=0, number=1, covered=20, digest=0, result="met")
    actions.replace_judge(actor=scene.lead, round=round, old=old, new=new)
    assert not Check.objects.exists()


def test_a_check_that_was_being_made_meanwhile_is_not_stored(scene, monkeypatch):
    round, old, new = part_way(scene, stop="when clear", criteria={"min_kappa": 0.6})
    check, make_checks, stored = recording.build.check, recording.make_checks, []

    def replaced_meanwhile(evidence):
        if round.entrants.filter(judge=old).exists():
            actions.replace_judge(actor=scene.lead, round=Round.objects.get(), old=old, new=new)
        return check(evidence)

    def counted(*arguments):
        changed = make_checks(*arguments)
        stored.append(Check.objects.count())
        return changed

    monkeypatch.setattr(recording.build, "check", replaced_meanwhile)
    monkeypatch.setattr(recording, "make_checks", counted)
    scene.finish(round)
    assert stored[0] == 0
    assert Record.objects.earliest("pk").entrant.judge == new


def test_it_is_refused_while_labelling_goes_on_after_a_record(scene):
    round, old, new = part_way(scene, criteria={"min_kappa": 0.95})
    actions.extend(actor=scene.lead, round=scene.finish(round))
    with pytest.raises(Refused, match="in a record"):
        actions.replace_judge(actor=scene.lead, round=round, old=old, new=new)
