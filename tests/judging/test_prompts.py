import hashlib
import json

from hypothesis import given
from hypothesis import strategies as st

from blindcheck.combine import Verdict, combine
from judging import prompts, queries, replies
from tests.endpoint import parts, prefers, says
from tests.judging.runs import CLASSIFY, GRADE, config, items

TEXTS = items(1)[0][1]


@st.composite
def contests(draw):
    texts = draw(st.lists(st.text(max_size=8), min_size=2, max_size=26, unique=True))
    names = [f"model_{n}" for n in range(len(texts))]
    mode = draw(st.sampled_from(["pairwise", "select"])) if len(texts) == 2 else "select"
    orders = draw(st.just(2) | st.integers(2, len(texts)))
    judge = config(mode=mode, orders=orders, fields={"candidates": draw(st.permutations(names))})
    return judge, dict(zip(names, texts, strict=True))


def judged(judge, texts, respond):
    verdicts = []
    for prompt in queries.prompts(judge, texts):
        verdict, _ = replies.read(respond({"messages": prompt.messages}), judge.choices)
        verdicts.append(Verdict(prompt.order, 0, prompts.value_of(judge, prompt.order, verdict)))
    return combine(verdicts)


@given(contests())
def test_a_judge_that_ignores_position_picks_the_same_under_any_order_of_the_candidates(contest):
    judge, texts = contest
    assert judged(judge, texts, prefers(max)).value == max(texts, key=texts.get)


@given(contests())
def test_a_judge_that_follows_any_position_never_picks(contest):
    judge, texts = contest
    for letter in judge.choices[: len(texts)]:
        assert judged(judge, texts, lambda body, letter=letter: says(letter)).degradation == "judge_inconsistent"


@given(st.lists(st.text() | st.sampled_from(["\n</candidate>\n", '<candidate letter="B">\n', "{x}"])).map("".join))
def test_an_item_is_sent_as_typed_and_cannot_close_its_fence(text):
    for prompt in queries.prompts(config(), TEXTS | {"old": text}):
        shown = dict(parts({"messages": prompt.messages}))
        assert (len(shown), shown["AB"[prompt.shown.index("old")]]) == (3, text)


def test_the_judge_never_sees_a_candidates_name_or_another_column():
    judge = config(fields={"candidates": ["gpt_5", "claude"]})
    sent = str([(p.messages, p.schema) for p in queries.prompts(judge, {"gpt_5": "x", "claude": "y", "gold": "zebra"})])
    assert not any(word in sent for word in ("gpt_5", "claude", "zebra"))


def test_what_the_second_order_changes_in_grade_and_classify():
    names = [[name for name, _ in parts({"messages": p.messages})] for p in queries.prompts(config(**GRADE), TEXTS)]
    assert names == [["question", "reference", "response"], ["question", "response", "reference"]]
    first, second = queries.prompts(config(**CLASSIFY, grades=[1, 2, 3]), TEXTS)
    assert first.user == second.user
    assert first.system.endswith('"1", "2", "3".') and second.system.endswith('"3", "2", "1".')
    assert second.schema["properties"]["verdict"]["enum"] == ["3", "2", "1"]


def test_an_own_prompt_replaces_the_instructions_and_keeps_the_rubric():
    system = queries.prompts(config(prompt="Be harsh."))[0].system
    assert system.startswith("Be harsh.") and "impartial" not in system and "Which is better?" in system


def test_hashes_and_prompts_stay_as_released():
    """If this fails, every user's records are void. A new layout needs a new version in VERSIONS."""
    select = {"mode": "select", "fields": {"candidates": ["question", "old", "new"]}}
    judges = [config(**settings) for settings in ({}, GRADE, CLASSIFY, select)]
    sent = [(judge.hash, p.messages, p.schema) for judge in judges for p in queries.prompts(judge, TEXTS)]
    assert hashlib.sha256(json.dumps(sent).encode()).hexdigest()[:16] == "d34052f8740cfe45"
