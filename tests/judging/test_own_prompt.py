"""A team's own prompt and its own rule for reading a reply."""

import random
import time

import pytest

from blindcheck.errors import BadInput
from blindcheck.judges import answers_in, parse_config, read_judge_file, to_toml
from judging import queries, reading
from tests.endpoint import serve
from tests.judging.runs import CLASSIFY, config, endpoint_at, start, values, with_database, work

pytestmark = pytest.mark.usefixtures("quick")
PAIR = {"template": "{{old}} or {{new}}?", "reply_pattern": r"\[\[(\w)\]\]"}
ONE = CLASSIFY | {"template": "{{new}}"}
RATING = ONE | {"reply_pattern": r"Rating: \[\[([\d.]+)\]\]", "threshold": 6}
SCALE = ONE | {"grades": [1, 2, 3, 4, 5]}


def read(judge, reply):
    return [answer.verdict for answer in reading.read(judge, queries.prompts(judge)[0], reply).values()]


@with_database
@pytest.mark.parametrize("provider", ["compatible", "anthropic"])
def test_the_endpoint_gets_the_template_byte_for_byte_and_nothing_else(provider):
    template = '  \tQ: {{ question }}\r\n[A] {{old}}\n[B] {{new}}\nAs {{"a": 1}} or {x}.\n\n'
    item = {"question": " {{old}} \\1 <response>\n", "old": "e\u0301 漢\r\n", "new": "{{question}}"}
    with serve(lambda body: "[[A]]" if "[A] {{" in body["messages"][0]["content"] else "[[B]]") as server:
        work(
            run := start(endpoint_at(server, provider=provider), [("x", item)], config(**PAIR | {"template": template}))
        )
    head, tail = "  \tQ:  {{old}} \\1 <response>\n\r\n", '\nAs {{"a": 1}} or {x}.\n\n'
    sent = [f"{head}[A] {item[a]}\n[B] {item[b]}{tail}" for a, b in (("old", "new"), ("new", "old"))]
    assert [body["messages"] for body in server.requests] == [[{"role": "user", "content": text}] for text in sent]
    assert set(server.requests[0]) - {"max_tokens"} == {"model", "messages"}
    assert values(run) == ["new"]


def test_a_system_message_is_sent_as_written():
    prompt = queries.prompts(config(**ONE, system=" On {{question}}\n"), {"question": "q", "new": "n"})[0]
    assert prompt.messages == [{"role": "system", "content": " On q\n"}, {"role": "user", "content": "n"}]


def test_any_template_comes_back_from_its_file_as_it_was():
    chance = random.Random(1)
    for _ in range(200):
        before, after = ("".join(chance.choices(["\n", "\r", " ", "\t", '"', "\\", "r", "é"], k=5)) for _ in range(2))
        template = before + "{{new}}" + after
        assert read_judge_file(to_toml(config(**CLASSIFY, template=template)).encode()).config.template == template


def test_no_item_text_is_ever_taken_for_a_placeholder():
    chance, judge = random.Random(1), config(**PAIR)
    for _ in range(200):
        old, new = ("".join(chance.choices(["{{", "}}", "old", "new", "\\g<0>", " "], k=8)) for _ in range(2))
        sent = [prompt.user for prompt in queries.prompts(judge, {"question": "", "old": old, "new": new})]
        assert sent == [f"{old} or {new}?", f"{new} or {old}?"]


@pytest.mark.parametrize(
    ("settings", "reply", "verdict"),
    [
        (PAIR, "The first is better. [[A]]", "A"),
        (PAIR, "[[B]], so: [[b]]", "B"),
        (PAIR, "[[A]] or rather [[B]]", ""),
        (PAIR, "A", ""),
        (PAIR, "[[C]]", ""),
        (PAIR | {"reply_values": {"C": "tie"}}, "[[C]]", "tie"),
        (RATING, "Rating: [[8]]", "pass"),
        (RATING, "\ud800 Rating: [[6]]", "pass"),
        (RATING, "Rating: [[5.9]]", "fail"),
        (RATING, "Rating: [[8]] Rating: [[9]]", ""),
        (SCALE | {"reply_pattern": r"\[RESULT\] (\d+)"}, "Feedback: fine. [RESULT] 4", "4"),
        (SCALE | {"reply_pattern": r"\[RESULT\] (\d+)"}, "[RESULT] 10", ""),
        (SCALE | {"reply_path": "$.scores[1].value"}, '```json\n{"scores": [0, {"value": 4.0}]}\n```', "4"),
        (SCALE | {"reply_path": "score"}, '{"score": 1, "score": 2}', ""),
        (SCALE | {"reply_path": "score"}, '{"mark": 1}', ""),
        (SCALE | {"reply_path": "text", "reply_pattern": r"(\d)/5"}, '{"text": "3/5", "other": "1/5"}', "3"),
        (ONE, "<think>fail?</think> Pass\n", "pass"),
        (ONE, '{"verdict": false}', "fail"),
        (ONE, "I would not pass it.", ""),
    ],
)
def test_a_reply_is_read_by_the_teams_rule(settings, reply, verdict):
    assert read(config(**settings), reply) == [verdict]


def test_each_question_can_have_its_own_rule():
    tables = [{"name": name, "rubric": "Is it?", "reply_pattern": rf"{name}: (\d)"} for name in "abc"]
    judge = parse_config(ONE | {"model": "m", "threshold": 3, "questions": tables})
    assert read(judge, "a: 4, b: 2, c: none") == ["pass", "fail", ""]


@pytest.mark.parametrize("pattern", [r"^(a+)+$", r"(a*b|a)", r"(?:a|aa)+(c)"])
def test_a_pattern_cannot_hang(pattern):
    judge, began = config(**ONE, reply_pattern=pattern), time.process_time()
    assert read(judge, "a" * 99_000 + "!") == [""]
    assert time.process_time() - began < 2


@with_database
def test_a_reply_is_not_reused_with_the_verdict_that_another_rule_gave_it():
    with serve(lambda body: "Rating: [[7]]") as server:
        work(lenient := start(endpoint := endpoint_at(server), 1, config(**RATING)))
        work(strict := start(endpoint, 1, config(**RATING | {"threshold": 8})))
    assert values(lenient) + values(strict) == ["pass", "fail"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (ONE | {"template": "{{new}} {{answer}}"}, "{{answer}} names no field"),
        (PAIR | {"template": "{{old}}"}, "has no {{new}}"),
        (ONE | {"reply_pattern": "pass"}, "one group"),
        (ONE | {"reply_pattern": "(?<=x)(a)"}, "no lookarounds"),
        (ONE | {"orders": 2}, "nothing to swap"),
        (ONE | {"prompt": "Be harsh."}, "`prompt` would do nothing"),
        (SCALE | {"threshold": 3}, "exactly two `grades`"),
        ({"reply_pattern": "(a)"}, "needs a `template`"),
        ({"system": "Be harsh."}, "goes with a `template`"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(BadInput, match=message):
        config(**settings)


@pytest.mark.parametrize(
    ("settings", "returned", "verdict"),
    [
        (ONE, True, "pass"),
        (ONE | {"grades": ["fail", "pass"]}, True, "pass"),
        (ONE | {"positive": "fail"}, True, "pass"),
        (ONE | {"grades": [0, 1]}, False, "0"),
        (SCALE, True, ""),
        (PAIR, True, ""),
        (ONE, 1, ""),
        (ONE, None, ""),
        (ONE, {"main": {"verdict": "FAIL", "reason": "No."}}, "fail"),
        (RATING, {"verdict": 6}, "pass"),
        (RATING, 1e-7, "fail"),
        (RATING, 10**40, "pass"),
        (RATING, float("nan"), ""),
        (RATING, float("inf"), ""),
    ],
)
def test_a_returned_value_is_a_verdict_or_an_error(settings, returned, verdict):
    answer = answers_in(config(**settings), returned)["main"]
    assert (answer.verdict, bool(answer.error)) == (verdict, not verdict)
