"""Promises 1 and 2, over every route: nothing that a labeller receives depends on a verdict or on another's label."""

import re
from datetime import UTC, datetime

import pytest
import time_machine
from django.db import OperationalError, connections
from django.db.models import Case, F, Value, When
from django.http import HttpResponse
from django.urls import get_resolver, path

from accounts import actions
from judging.models import Call
from labelling.models import Assignment, Entry, Queue
from tests.cast import Tab
from tests.routes import Visitor, World, routes, undone
from tests.scene import BOTH_DATABASES, CANDIDATES
from tests.validation import several
from validation.models import Check
from validation.rounds import registration

pytestmark = BOTH_DATABASES

SEALED = ["RUNNING-REASON", "OTHERS-NOTE", "SECRET-KEY"]
HIDDEN = [*SEALED, "SEALED-REASON", *CANDIDATES, "hidden-id", "hidden-topic", "some-model", "annotator2"]
RANDOM = r'name="csrfmiddlewaretoken" value="\w+"|bcr?_[\w-]{43}|/link/[\w-]+|csrftoken=\w+'
# Of what a POST has just made.
NEW_IDS = r'"(id|seed|judge_id|run_id)": \d+|[\da-f-]{36}|Location: \S+/validations/\d+|Content-Length: \d+'


def prepare(scene, user):
    """`user` has answered two items and holds two, all of which the other annotator has labelled."""
    other = scene.cast.annotators[1]
    world = World.build(scene, people=[user, other], labels_per_item=2)
    scene.label(world.running, other, count=30)
    Assignment.objects.filter(annotator__user=other).update(note="OTHERS-NOTE")
    Call.objects.filter(run=world.values["run_id"]).update(reason="RUNNING-REASON", reply="RUNNING-REASON")
    tab = Tab(user, world.running.queue_id)
    answered = [tab.answer(0)["token"] for _ in range(2)]
    return world, Visitor(world, user), answered[-1], tab.hand[0]["token"]


@time_machine.travel(datetime.now(UTC), tick=False)
def received(visitor, answered, held):
    """Status, headers and body of every route, asked in every way that a page asks."""
    asks = [("GET", "", ""), ("POST", "", f"token={held}&answer=1"), ("POST", "", "what=verdicts.csv&form=json")]
    at_desk = [("GET", f"{key}={answered}", "") for key in ("item", "before", "raw")]
    at_desk += [
        ("POST", "", f"token={token}&answer={answer}") for token in (answered, held) for answer in (0, 9, "skip")
    ]
    found = {}
    for name, pattern in routes():
        for method, query, body in asks + at_desk * ("queue_id" in pattern):
            for accept in ("text/html", "application/json")[: 1 + ("queue_id" in pattern)]:
                response = visitor.ask(method, pattern, query, body, {"Accept": accept})
                whole = f"{response.status_code}\n{response.serialize_headers()}\n{response.cookies}\n{response.body}"
                whole = re.sub(NEW_IDS, "", whole) if method == "POST" else whole
                found[name, method, query, body, accept] = re.sub(RANDOM, "", whole)
    return found


def flip(world, user):
    def opposite(field):
        pairs = zip(CANDIDATES, CANDIDATES[::-1], strict=True)
        cases = [When(**{field: one}, then=Value(other)) for one, other in pairs]
        return Case(*cases, default=F(field), output_field=Call._meta.get_field("value"))

    assert Call.objects.filter(run=world.values["run_id"]).exclude(value="").update(value=opposite("value")) >= 200
    others = Assignment.objects.filter(entry__queue=world.running.queue_id).exclude(annotator__user=user)
    other = dict(zip(CANDIDATES, CANDIDATES[::-1], strict=True))
    for rows, field in [(others, "values"), (Entry.objects.filter(queue=world.running.queue_id), "golds")]:
        for pk, values in list(rows.values_list("pk", field)):
            rows.filter(pk=pk).update(**{field: [other.get(value, value) for value in values]})


def differences(before, after, secrets):
    """The routes that show a secret, or that do not answer alike."""
    return {ask[0] for ask, whole in before.items() if whole != after[ask] or any(each in whole for each in secrets)}


def leaks(scene, user, secrets):
    world, *asking = prepare(scene, user)
    before = received(*asking)
    flip(world, user)
    return differences(before, received(*asking), secrets)


def test_an_annotator_receives_the_same_bytes_when_all_is_flipped_and_with_the_judge_database_gone(scene):
    def gone(run, sql, *args):
        if "SAVEPOINT" not in sql:  # Those are the test's own.
            raise OperationalError("The judge database is gone.")
        return run(sql, *args)

    world, *asking = prepare(scene, scene.cast.annotator)
    before = received(*asking)
    assert any("Question 5" in whole for whole in before.values())
    flip(world, scene.cast.annotator)
    assert differences(before, received(*asking), HIDDEN) == set()
    with connections["judge"].execute_wrapper(gone):
        assert differences(before, received(*asking), HIDDEN) == {"health"}


@pytest.mark.slow
def test_so_does_a_lead_and_admin_who_labels(scene):
    admin = scene.cast.admin
    actions.set_roles(actor=admin, project=scene.cast.project, user=admin, roles=["lead", "annotator", "reviewer"])
    assert leaks(scene, admin, SEALED) == set()


@pytest.mark.slow
def test_planted_leaks_are_caught(scene, monkeypatch):
    def last_call():
        return Call.objects.filter(reason="RUNNING-REASON").latest("pk")

    def in_header(request):
        return HttpResponse(headers={"ETag": str(CANDIDATES.index(last_call().value))})

    def by_count(request):
        return HttpResponse(str(Entry.objects.filter(rank__range=(3, 29), golds=[CANDIDATES[0]]).count()))

    planted = [
        path("reason", lambda request: HttpResponse(last_call().reason), name="reason"),
        path("header", in_header, name="header"),
        path("count", by_count, name="count"),
    ]
    monkeypatch.setitem(vars(get_resolver()), "url_patterns", get_resolver().url_patterns + planted)
    assert leaks(scene, scene.cast.annotator, HIDDEN) == {"reason", "header", "count"}


def test_no_lead_or_reviewer_sees_a_running_validations_verdicts_either(scene):
    world, _, *tokens = prepare(scene, scene.cast.annotator)
    visitor = Visitor(world, scene.cast.person("both", "lead", "reviewer"))
    before = received(visitor, *tokens)
    Call.objects.filter(run=world.values["run_id"]).update(value="tie")
    assert differences(before, received(visitor, *tokens), SEALED) == set()


# Labelling that goes on by itself. The same round is played out under judges that answer differently.

FAILS = {"faithful": 0.5, "polite": 0.5}
ON_THE_LINE, POOR = 0.2, 0.5


def register_two_questions(scene):
    judge = scene.judge(**several.JUDGE | {"questions": several.JUDGE["questions"][:2]})
    design = {"criteria": several.RATES, "stop": "when clear", "budget": 160}
    round = scene.draft(several.items(200, fails=FAILS), judges=[judge], **design)
    registration.register(actor=scene.lead, draft=round)
    return round


def played_out(scene, round, **wrong):
    """All that the desk sends or could read, every ten items until it closes, and the first checks' results."""
    scene.server.respond, received = several.judge_who_errs(FAILS, **{"some-model": wrong}), []
    with undone():
        scene.work()
        tab = Tab(scene.cast.annotator, round.queue_id)
        while tab.hand:
            queue = Queue.objects.values().get(pk=round.queue_id)
            # PostgreSQL does not give an id out again after a rollback, so the events are counted.
            queue["applied"] = round.events.filter(pk__lte=queue["applied"]).count()
            received.append((tab.state, queue))
            scene.label(round, count=10, choose=several.truth)
            scene.work()
            tab.send()
        assert tab.idle == "closed"
        return received, list(Check.objects.filter(number=1).order_by("question").values_list("result", flat=True))


def test_the_desk_does_not_tell_which_question_is_clear_nor_which_way(scene):
    round = register_two_questions(scene)
    one, results = played_out(scene, round, polite=ON_THE_LINE)
    assert results == ["met", "inconclusive"]
    other, results = played_out(scene, round, faithful=ON_THE_LINE, polite=ON_THE_LINE)
    assert results == ["inconclusive", "inconclusive"]
    ended_early, results = played_out(scene, round, faithful=POOR)
    assert results[0] == "not_met"
    assert one == other
    assert 10 <= len(ended_early) < len(one) and ended_early == one[: len(ended_early)]


@pytest.mark.slow
def test_a_planted_leak_of_a_clear_question_is_caught(scene, monkeypatch):
    def work_and_lock_what_is_clear(job=None):
        work(job)
        Queue.objects.update(frozen=F("frozen") + Check.objects.filter(result="met").count())

    round, work = register_two_questions(scene), scene.work
    monkeypatch.setattr(scene, "work", work_and_lock_what_is_clear)
    one, _ = played_out(scene, round, polite=ON_THE_LINE)
    other, _ = played_out(scene, round, faithful=ON_THE_LINE, polite=ON_THE_LINE)
    assert one[:10] == other[:10] and one != other
