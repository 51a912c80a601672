"""A project's page suggests one next step, which follows the project's state."""

import re

from django.urls import reverse

from tests.cast import client_of
from tests.scene import BOTH_DATABASES
from tests.validation.pilots.piloting import finished_pilot
from validation.models import Record, Watch
from validation.rounds import actions

pytestmark = BOTH_DATABASES


def page_of(scene, who):
    return client_of(who).get(f"/projects/{scene.cast.project.pk}/", follow=True)


def suggested(scene, who=None):
    step = page_of(scene, who or scene.lead).context["next"]
    return step and step.title


def test_a_new_project_shows_the_loop_and_asks_for_a_file(scene):
    page = page_of(scene, scene.lead).text
    assert (page.count(">optional<"), page.count(">required<"), page.count("Upload the items to judge")) == (4, 1, 1)


def test_a_reviewer_can_follow_every_link_of_the_loop(scene):
    links = re.findall(r'<h2><a href="(/projects/[^"]+)"', page_of(scene, scene.cast.reviewer).text)
    assert [client_of(scene.cast.reviewer).get(link).status_code for link in links] == [200] * len(links) != []


def test_a_draft_is_to_be_finished_by_a_lead_alone(scene):
    scene.draft()
    assert (suggested(scene), suggested(scene, scene.cast.reviewer)) == ("Finish setting up", None)


def test_a_round_under_way_is_followed_until_it_is_held_up(scene):
    round = scene.start()
    assert suggested(scene) == "See what is held up"  # Its annotator has never signed in.
    client_of(scene.cast.annotator)
    assert suggested(scene) == "Follow the labelling"
    actions.pause(actor=scene.lead, round=round)
    assert suggested(scene) == "See what is held up"


def test_a_finished_pilot_is_counted_and_is_to_be_talked_over(scene):
    finished_pilot(scene)
    assert (suggested(scene), ">1 pilot<" in page_of(scene, scene.lead).text) == ("Talk the pilot over", True)


def test_a_watched_judge_is_counted_and_is_to_be_kept_watching(scene):
    record = scene.record()
    Watch.objects.create(project_id=scene.cast.project.pk, record=record, choices={"name": "Weekly"})
    Record.objects.update(headline=record.headline | {"result": "met"})
    assert (suggested(scene), ">1 watch<" in page_of(scene, scene.lead).text) == ("Keep watching", True)


def test_the_desk_leads_to_a_lone_judges_last_record(scene):
    record = scene.record()
    record.pk, record.look = None, 2
    record.save()
    outcome = reverse("queue-outcome", args=[scene.cast.project.pk, record.entrant.round.queue_id])
    assert client_of(scene.lead).get(outcome)["Location"] == record.get_absolute_url()


def test_what_follows_a_record_depends_on_its_result(scene):
    record, found = scene.record(), []
    for result, tuned in [("met", False), ("met", True), ("not_met", False), ("inconclusive", False)]:
        Record.objects.update(headline=record.headline | {"result": result}, tuned=tuned)
        found.append(suggested(scene))
    assert found == ["Put the judge to work", "Confirm on fresh items", "Improve the judge", "Read the report"]
