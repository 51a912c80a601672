import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, connections
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts import actions
from labelling import exposure, queries, queues
from labelling.exposure import Fingerprint
from labelling.models import Annotator, Assignment, Entry, Label, Queue
from tests.cast import Tab, client_of, queue_fields

PASS, FAIL = 0, 1


def make_queue(cast, *, size=6, people=None, per_item=1, **settings):
    rows = [{"id": f"key{n}", "q": f"item {n}", "x": f"ex {n}", "y": f"why {n}"} for n in range(size)]
    question = queue_fields(**{"context": ["q"], "state": "open"} | settings)
    queue = Queue.objects.create(
        project=cast.project, name="Queue", labels_per_item=per_item, seed=1, horizon=size, **question
    )
    queues.add_entries(queue.pk, cast.dataset(rows).items.values_list("position", "pk"))
    staff(cast, queue, people or cast.annotators)
    return queue


def staff(cast, queue, people):
    queues.set_annotators(queue, [user.pk for user in people])


def numbers(tab):
    return [int(re.search(r"item (\d+)", card["html"])[1]) for card in tab.hand]


def outcome(queue, rank=0):
    entry = queue.entries.get(rank=rank)
    return entry.state, ",".join(entry.golds)


def expire(user):
    Annotator.objects.filter(user=user).update(lease_until=timezone.now() - timedelta(seconds=1))


def test_with_two_labels_per_item_the_second_person_gets_it_and_the_first_never_again(cast):
    queue = make_queue(cast, per_item=2)
    first = Tab(cast.annotators[0], queue.pk)
    first.answer(PASS)
    assert numbers(first) == [1, 2]
    assert numbers(Tab(cast.annotators[1], queue.pk)) == [0, 1]
    assert numbers(Tab(cast.annotators[2], queue.pk)) == [2, 3]


def test_a_split_item_goes_first_to_a_third_person_and_looks_like_any_other(cast):
    queue = make_queue(cast, per_item=2)
    tabs = [Tab(user, queue.pk) for user in cast.annotators[:2]]
    ordinary = tabs[0].answer(PASS, note="a note")
    tabs[1].answer(FAIL)
    third = Tab(cast.annotators[2], queue.pk)
    assert third.hand[0] | {"token": ""} == ordinary | {"token": ""}
    third.answer(FAIL)
    assert outcome(queue) == ("agreed", "fail")


def test_a_split_with_nobody_left_is_drawn_until_someone_joins(cast):
    queue = make_queue(cast, per_item=2, people=cast.annotators[:2])
    for user, choice in zip(cast.annotators, (PASS, FAIL), strict=False):
        Tab(user, queue.pk).answer(choice)
    assert outcome(queue)[0] == "drawn"
    staff(cast, queue, cast.annotators)
    assert numbers(Tab(cast.annotators[2], queue.pk))[0] == 0


def test_someone_who_leaves_the_project_holds_items_up_only_until_the_lead_carries_on(cast):
    queue = make_queue(cast, per_item=2, people=cast.annotators[:2])
    Tab(cast.annotator, queue.pk).answer(PASS)
    actions.set_roles(actor=cast.lead, project=cast.project, user=cast.annotators[1], roles=[])
    queues.remove_departed(queue.pk)
    assert outcome(queue)[0] == "open"  # Two labels were registered, so one will do only if the lead says so.
    queues.carry_on(queue, drop_at_most=0)
    assert outcome(queue) == ("agreed", "pass")
    assert queries.settled_run(queue) == 1


def test_an_abandoned_claim_returns_and_a_late_label_is_kept_but_not_counted(cast):
    queue = make_queue(cast)
    slow = Tab(cast.annotators[0], queue.pk)
    expire(cast.annotators[0])
    quick = Tab(cast.annotators[1], queue.pk)
    assert numbers(quick) == [0, 1]
    quick.answer(FAIL)
    slow.answer(PASS)
    [labelled] = queries.labelled(queue, range(1))
    assert [given.values[0] for given in labelled.answers] == ["fail", "pass"]
    assert [given.values[0] for given in labelled.counted(0)] == ["fail"]
    assert outcome(queue) == ("agreed", "fail")
    assert numbers(slow) == [3, 4]


def test_a_repeated_post_writes_one_label_and_a_change_keeps_the_history(cast):
    queue = make_queue(cast, classes=list("12345"), ordinal=True)
    tab = Tab(cast.annotator, queue.pk)
    card = tab.answer(4)
    tab.answer(4, card=card)
    tab.answer(3, card=card)
    assert list(Label.objects.order_by("pk").values_list("values", flat=True)) == [["5"], ["4"]]
    assert outcome(queue) == ("agreed", "4")
    assert tab.state["answered"] == 1


def test_back_walks_through_ones_own_answers(cast):
    queue = make_queue(cast)
    tab = Tab(cast.annotator, queue.pk)
    cards = [tab.answer(PASS, note="first"), tab.answer(FAIL)]
    Tab(cast.annotators[1], queue.pk).answer(PASS)
    last = tab.client.get(f"{tab.url}item/").json()
    earlier = tab.client.get(f"{tab.url}item/", {"before": last["token"]}).json()
    assert [earlier["token"], last["token"]] == [card["token"] for card in cards]
    assert (earlier["answer"], earlier["note"], last["answer"]) == (str(PASS), "first", str(FAIL))
    assert tab.client.get(f"{tab.url}item/", {"before": earlier["token"]}).status_code == 404


def test_another_persons_token_opens_nothing(cast):
    queue = make_queue(cast)
    token = Tab(cast.annotators[0], queue.pk).answer(PASS)["token"]
    other = Tab(cast.annotators[1], queue.pk)
    assert other.post(token=token, answer=FAIL).status_code == 404
    assert other.client.get(other.url, {"item": token}).status_code == 404
    for asking in ("raw", "token"):
        assert other.client.get(f"{other.url}item/", {asking: token}).status_code == 404


def test_a_skip_is_no_label_and_goes_to_someone_else_or_comes_back(cast):
    queue = make_queue(cast, size=3)
    tab = Tab(cast.annotator, queue.pk)
    tab.answer("skip")
    assert (numbers(tab), Label.objects.count()) == ([1, 2], 0)
    assert numbers(Tab(cast.annotators[1], queue.pk)) == [0]
    expire(cast.annotators[1])
    tab.answer(PASS)
    tab.answer(PASS)
    assert (numbers(tab), tab.hand[0]["skipped"]) == ([0], True)


def test_an_item_is_dropped_only_when_nobody_can_label_it(cast):
    queue = make_queue(cast, size=1, people=cast.annotators[:2])
    tab = Tab(cast.annotator, queue.pk)
    assert "Say in the note why" in tab.post(token=tab.hand[0]["token"], answer="cannot").json()["detail"]
    tab.answer("cannot", note="cut off")
    assert outcome(queue)[0] == "open"
    Tab(cast.annotators[1], queue.pk).answer("cannot", note="garbled")
    assert outcome(queue)[0] == "dropped"


def test_candidates_come_in_a_drawn_order_and_labels_are_mapped_back(cast):
    queue = make_queue(cast, size=20, candidates=["x", "y"], classes=["x", "y", "tie"])
    tab, positions = Tab(cast.annotator, queue.pk), set()
    while tab.hand:
        html = tab.hand[0]["html"]
        position = int(html.index("why ") > html.index("ex "))
        positions.add(position)
        tab.answer(position)
    assert positions == {0, 1}
    assert {gold for _, [gold] in queries.golds(queue)} == {"y"}


def test_each_reason_for_having_nothing_to_do_has_its_own_message(cast):
    queue = make_queue(cast, size=1, people=cast.annotators[:2])
    holder, other = (Tab(user, queue.pk) for user in cast.annotators[:2])
    messages = {other.idle: other.state["idle"]["html"]}
    holder.answer(PASS)
    for state in Queue.State:
        Queue.objects.update(state=state)
        holder.send()
        messages[holder.idle] = holder.state["idle"]["html"]
    assert set(messages) == {"held", "done", "waiting", "paused", "full", "closed", "cancelled"}
    assert len(set(messages.values())) == 7
    assert b"not an annotator on this queue" in client_of(cast.annotators[2]).get(holder.url).content


def test_once_closed_a_label_cannot_change_and_a_late_one_is_kept(cast):
    queue = make_queue(cast)
    tab = Tab(cast.annotator, queue.pk)
    card = tab.answer(PASS)
    Queue.objects.update(state=Queue.State.CLOSED, frozen=2)
    assert tab.post(token=card["token"], answer=FAIL).status_code == 409
    for held in list(tab.hand):
        tab.answer(FAIL, card=held)
    # The one beyond the record counts, should the validation be extended.
    assert [outcome(queue, rank) for rank in range(3)] == [("agreed", "pass"), ("open", ""), ("agreed", "fail")]
    assert Assignment.objects.get(state="late").values == ["fail"]


@pytest.mark.parametrize("context", [["item  0\n"], [], ["item 0", "more context"]])
def test_whoever_has_seen_a_verdict_on_the_content_is_never_asked(cast, context):
    queue = make_queue(cast)
    exposure.expose(cast.annotator, [Fingerprint.of(context, ["ex 0"]), Fingerprint.of(["another"], ["ex 1"])])
    assert numbers(Tab(cast.annotator, queue.pk)) == [1, 2]
    assert numbers(Tab(cast.annotators[1], queue.pk))[0] == 0


def test_a_verdict_seen_after_the_claim_keeps_the_label_from_counting(cast):
    queue = make_queue(cast)
    tab = Tab(cast.annotator, queue.pk)
    exposure.expose(cast.annotator, [Fingerprint.of([f"item {n}"], [f"ex {n}"]) for n in (0, 1)])
    tab.answer(PASS)
    assert (outcome(queue), numbers(tab)) == (("open", ""), [2, 3])


def test_the_desk_works_without_scripts(cast):
    queue = make_queue(cast)
    client, url = client_of(cast.annotator), f"/label/{queue.pk}/"
    page = client.get(url).text
    token = re.search(r'name="token" value="(\w+)"', page)[1]
    page = client.post(url, {"token": token, "answer": FAIL}, follow=True).text
    assert page.count("<article") == 1
    assert "item 1" in re.search(r"<article.*</article>", page, re.S)[0]
    assert outcome(queue) == ("agreed", "fail")


@pytest.mark.parametrize(
    "fields", [{"answer": "2"}, {"answer": "-1"}, {"answer": ""}, {"answer": 0, "note": "x" * 5001}]
)
def test_a_bad_answer_is_refused(cast, fields):
    tab = Tab(cast.annotator, make_queue(cast).pk)
    assert tab.post(token=tab.hand[0]["token"], **fields).status_code == 400
    assert not Label.objects.exists()


def test_queries_per_label_do_not_depend_on_the_size(cast):
    counts = []
    for size in (6, 3000):
        tab = Tab(cast.annotator, make_queue(cast, size=size).pk)
        with CaptureQueriesContext(connection) as captured:
            tab.answer(PASS)
        counts.append(len(captured))
    assert counts[0] == counts[1]


@pytest.mark.django_db(transaction=True)
def test_twenty_annotators_with_double_submits_leave_exactly_the_acknowledged_labels(cast):
    people = [cast.person(f"crowd{number}", "annotator") for number in range(20)]
    queue = make_queue(cast, size=60, people=people, per_item=2)

    def work(user):
        rng, tab, acknowledged = random.Random(user.username), Tab(user, queue.pk), {}
        while tab.hand:
            choice = int(rng.random() < 0.2)
            card = tab.answer(choice)
            if rng.random() < 0.3:
                tab.answer(choice, card=card)
            acknowledged[card["token"]] = [queue.asked[0].classes[choice]]
        connections.close_all()
        return acknowledged

    with ThreadPoolExecutor(20) as pool:
        acknowledged = [pair for answers in pool.map(work, people) for pair in answers.items()]
        # A last split may wait for a third person after all others have gone home.
        acknowledged += [pair for answers in pool.map(work, people[:3]) for pair in answers.items()]
    assert sorted(Label.objects.values_list("assignment__token", "values")) == sorted(acknowledged)
    assert not queue.entries.filter(state=Entry.State.OPEN).exists()
    assert all(len(item.answers) == item.wanted for item in queries.labelled(queue, range(60)))
