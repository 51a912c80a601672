"""Several questions on an item: their golds, their tie-breaks, and what the desk takes and shows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindcheck import gold
from labelling import keys, queries
from labelling.models import Annotator, Label, Queue
from labelling.settling import Answer, settle
from tests.cast import Tab, client_of
from tests.labelling.test_desk import make_queue, numbers, outcome

SCALE = list("12345")
QUESTIONS = [
    {"name": "right", "rubric": "Right?", "classes": ["pass", "fail"], "not_applicable": True},
    {"name": "tone", "rubric": "Tone?", "classes": SCALE, "ordinal": True, "not_applicable": True},
]
values = st.tuples(st.sampled_from(["pass", "fail", "n/a"]), st.sampled_from([*SCALE, "n/a"]))


def test_a_split_on_one_question_asks_the_whole_item_again_and_counts_for_that_question_alone(cast):
    queue = make_queue(cast, per_item=2, questions=QUESTIONS)
    first, second = (Tab(user, queue.pk) for user in cast.annotators[:2])
    ordinary = first.answer("0,0")
    second.answer("0,4")
    third = Tab(cast.annotators[2], queue.pk)
    assert third.hand[0] | {"token": ""} == ordinary | {"token": ""}
    third.answer("1,2")
    [entry] = queries.labelled(queue, [0])
    assert (entry.golds, entry.drawn) == (("pass", "3"), (False, False))
    assert [len(entry.counted(index)) for index in (0, 1)] == [2, 3]


def test_only_the_question_that_stays_split_is_drawn(cast):
    queue = make_queue(cast, per_item=2, people=cast.annotators[:2], questions=QUESTIONS)
    for user, answer in zip(cast.annotators, ("2,0", "2,4"), strict=False):
        Tab(user, queue.pk).answer(answer)
    [entry] = queries.labelled(queue, [0])
    assert (entry.golds[0], entry.drawn) == ("n/a", (False, True))


@given(st.lists(values, min_size=1, max_size=5), st.integers(1, 4))
def test_a_questions_gold_is_what_it_would_be_with_no_other_question(given_values, per_item):
    def settled(questions, rows):
        queue = Queue(questions=questions, labels_per_item=per_item, seed=1, short_handed=True)
        answers = [Answer(person, "labelled", row) for person, row in enumerate(rows)]
        return settle(queue, 0, answers, lambda: range(len(rows)))

    together = settled(QUESTIONS, given_values)
    alone = [settled([QUESTIONS[index]], [[row[index]] for row in given_values]) for index in (0, 1)]
    assert together.wanted == max(each.wanted for each in alone)
    assert (together.state == "drawn") == any(each.state == "drawn" for each in alone)
    for index, each in enumerate(alone):
        possible = each.golds if each.state == "agreed" else [row[index] for row in given_values[: each.wanted]]
        assert together.golds[index] in possible


@pytest.mark.parametrize(
    ("labels", "agreed"),
    [("n/a n/a 3", "n/a"), ("n/a 3", None), ("n/a 3 3", "3"), ("n/a 2 4", None), ("n/a 1 2 5", "2")],
)
def test_on_a_scale_not_applicable_needs_a_majority_and_is_never_the_middle(labels, agreed):
    assert gold.agreed(labels.split(), SCALE) == agreed


@pytest.mark.parametrize("answer", ["0", "0,", "0,0,0", "3,0", "0,6", "each"])
def test_a_part_of_an_item_or_an_unknown_answer_stores_nothing(cast, answer):
    tab = Tab(cast.annotator, make_queue(cast, questions=QUESTIONS).pk)
    assert tab.post(token=tab.hand[0]["token"], answer=answer).status_code == 400
    assert not Label.objects.exists()


def test_a_choice_between_candidates_is_mapped_back_and_its_descriptions_name_no_candidate(cast):
    descriptions = {"x": "The old model.", "tie": "Neither is better."}
    better = {"name": "better", "rubric": "?", "classes": ["x", "y", "tie"], "compares": True}
    queue = make_queue(
        cast, size=12, candidates=["x", "y"], questions=[better | {"descriptions": descriptions}, QUESTIONS[0]]
    )
    tab = Tab(cast.annotator, queue.pk)
    page = tab.client.get(tab.url).text
    assert ("Neither is better." in page, "The old model." in page) == (True, False)
    while tab.hand:
        html = tab.hand[0]["html"]
        tab.answer(f"{int(html.index('why ') > html.index('ex '))},1")
    assert {golds for _, golds in queries.golds(queue)} == {("y", "fail")}


def test_several_questions_can_be_answered_without_scripts(cast):
    queue = make_queue(cast, questions=QUESTIONS)
    tab = Tab(cast.annotator, queue.pk)
    assert tab.client.get(tab.url).text.count('<select name="choice">') == 2
    tab.client.post(tab.url, {"token": tab.hand[0]["token"], "answer": "each", "choice": ["1", "5"]})
    assert outcome(queue) == ("agreed", "fail,n/a")


def test_your_labels_gives_each_answer_and_the_pace_of_a_whole_item(cast):
    queue = make_queue(cast, questions=QUESTIONS)
    tab = Tab(cast.annotator, queue.pk)
    tab.answer("2,3")
    assert (tab.state["answered"], numbers(tab)) == (1, [1, 2])
    Annotator.objects.update(seconds=42)
    page = tab.client.get(f"{tab.url}mine/").text
    assert "<bdi>right</bdi>: <bdi>Not applicable</bdi>" in page
    assert "<bdi>tone</bdi>: <bdi>4</bdi>" in page
    assert "about 42 s an item, for its 2 questions" in page


def test_an_unnamed_queue_shows_its_rubric_once(cast):
    queue = make_queue(cast, rubric="Is it right?")
    Queue.objects.update(name="")
    assert client_of(cast.annotator).get(f"/label/{queue.pk}/").text.partition("<body")[2].count("Is it right?") == 1


@pytest.mark.parametrize(("texts", "typed"), [("pass fail", "120"), ("1 2 3", "1230"), ("0 1", "01J")])
def test_not_applicable_is_on_nought_unless_that_is_a_grade(texts, typed):
    assert keys.for_answers([*texts.split(), "Not applicable"], last_is_none=True) == list(typed)
