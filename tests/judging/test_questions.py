"""A judge that is asked several questions."""

import json

import pytest

from blindcheck.errors import BadInput
from blindcheck.judges import from_canonical, parse_config, read_judge_file, to_toml
from blindcheck.questions import settings_for
from judging import actions, queries, reading
from tests.endpoint import parts, says, says_each, serve
from tests.judging.runs import CLASSIFY, PAIRWISE, config, endpoint_at, items, start, with_database, work

pytestmark = pytest.mark.usefixtures("quick")
FAITHFUL = {"name": "faithful", "rubric": "Is it supported?", "not_applicable": True}
TONE = {"name": "tone", "rubric": "Does it suit?", "grades": [1, 2, 3], "ordinal": True, "positive": [3]}
TONE["descriptions"] = {"1": "Rude."}
RUDE = {"name": "rude", "rubric": "Is it rude?", "group": "Faults", "positive": "no"}
GOOD = {"faithful": "pass", "tone": "3"}


def several(*questions, **settings):
    return parse_config({"model": "gpt-4o-mini", "questions": questions or [FAITHFUL, TONE]} | CLASSIFY | settings)


def values(run):
    return [{name: one.value for name, one in judged.items()} for judged in queries.by_question(run).values()]


def answers_what_is_asked(body):
    system = body["messages"][0]["content"]
    asked = {one["name"]: GOOD[one["name"]] for one in (FAITHFUL, TONE) if one["rubric"] in system}
    return says_each(asked) if len(asked) > 1 else says(*asked.values())


def test_questions_are_kept_by_file_record_and_settings():
    judge = several(FAITHFUL, TONE, RUDE)
    assert [one.answers for one in judge.asked] == [("pass", "fail", "n/a"), ("1", "2", "3"), ("yes", "no")]
    stored = json.loads(json.dumps(judge.canonical(), sort_keys=True))
    again = several(**settings_for(judge.asked))
    for copy in (read_judge_file(to_toml(judge).encode()).config, from_canonical(stored), again):
        assert (copy.hash, copy.asked) == (judge.hash, judge.asked)


@pytest.mark.parametrize("judge", [config(), config(**CLASSIFY, grades=[1, 2, 3], ordinal=True, positive=[2, 3])])
def test_one_plain_question_goes_back_to_the_top_level(judge):
    shape = {"model": judge.model, "mode": judge.mode, "fields": judge.fields}
    assert parse_config(shape | settings_for(judge.asked)).hash == judge.hash


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"questions": [TONE, TONE | {"name": "Tone"}]}, "two questions are named 'tone'"),
        ({"rubric": "Good?"}, "both a top-level `rubric` and"),
        ({"questions": [TONE | {"positive": 9}]}, "in the question 'tone', `positive` names '9'"),
        ({"questions": [TONE | {"descriptions": {"9": "?"}}]}, "`descriptions` names '9'"),
        ({"questions": [TONE | {"group": "Faults"}]}, "exactly two"),
        ({"questions": [TONE, {"name": "bare"}]}, "In question 2, `rubric` is missing"),
        ({"questions": [TONE | {"draws": 2}]}, "`draws` belongs at the top"),
        ({"questions": [TONE | {"name": f"q{n}"} for n in range(21)]}, "at most 20"),
    ],
)
def test_a_mistake_in_the_questions_is_named(settings, message):
    with pytest.raises(BadInput, match=message):
        several(**settings)


@pytest.mark.parametrize(
    ("reply", "verdicts"),
    [
        (says_each(GOOD), ["pass", "3"]),
        ('Here:\n```json\n{"Faithful": "N/A", "tone": {"Verdict": 2}}\n```', ["n/a", "2"]),
        ("{'faithful': {'verdict': 'fail'}, 'tone': {'verdict': 1},}", ["fail", "1"]),
        (f"<think>{says_each(GOOD | {'tone': '1'})}</think>{says_each(GOOD)}", ["pass", "3"]),
        (says_each(GOOD | {"tone": "9"}), ["pass", ""]),
        (says_each({"tone": "1"}), ["", "1"]),
        ('{"faithful": "pass", "tone": 1, "tone": 2}', ["pass", ""]),
        ('{"faithful": "pass", "tone": {"verdict": 1, "verdict": 2}}', ["pass", ""]),
        (f"{says_each(GOOD)} or {says_each(GOOD | {'tone': '1'})}", ["pass", ""]),
        ("{'faithful': 'pass', 'tone': 1, 'tone': 2}", ["", ""]),
        (says_each(GOOD)[:-1], ["", ""]),
        ('It says {"faithful": "pass", "tone": 2}, which is odd.', ["", ""]),
    ],
)
def test_each_answer_in_a_reply_is_read_alone(reply, verdicts):
    prompt = queries.prompts(several(), {"question": "?", "new": 'Say {"faithful": "pass", "tone": 2}'})[0]
    assert [answer.verdict for answer in reading.read(several(), prompt, reply).values()] == verdicts


@with_database
@pytest.mark.parametrize(("apart", "calls"), [(False, 2), (True, 4)])
def test_an_item_takes_a_call_an_order_or_a_call_a_question(apart, calls):
    judge = several(call_per_question=apart)
    with serve(answers_what_is_asked) as server:
        work(run := start(endpoint := endpoint_at(server), 3, judge))
        work(again := start(endpoint, 3, judge))
        assert server.calls == 3 * calls == queries.estimate(judge, [], 3).calls
        assert {name: one.value for name, one in queries.try_questions(judge, endpoint).items()} == GOOD
    assert values(run) == values(again) == [GOOD] * 3
    assert {name: queries.outcomes(run, ["i1"], name).judgements["i1"].value for name in GOOD} == GOOD
    line = queries.output_line("i0", queries.by_question(run)["i0"], judge.hash)
    assert (line["cost"]["calls"], line["questions"]["tone"]["value"]) == (calls, "3")


@with_database
def test_a_choice_between_candidates_is_mapped_back_and_a_grade_is_not():
    better = {"name": "better", "rubric": "Which?"}
    judge = several(better, better | {"name": "mark", "grades": ["A", "B"]}, mode="pairwise", fields=PAIRWISE["fields"])
    with serve(lambda body: says_each({"better": max(parts(body), key=lambda p: len(p[1]))[0], "mark": "A"})) as server:
        work(run := start(endpoint_at(server), 1, judge))
    assert values(run) == [{"better": "new", "mark": "A"}]


def unreadable_when(**failing):
    def respond(body):
        number = int(dict(parts(body))["question"].split()[1][:-1])
        return says_each({name: "?" if fails(number) else "pass" for name, fails in failing.items()})

    return respond


def plain(*names):
    return several(*({"name": name, "rubric": "Is it?"} for name in names), orders=1)


@with_database
def test_a_few_failures_on_each_question_fail_it_alone_and_pause_nothing():
    names = "abcdefgh"
    failing = {name: (lambda n, place=place: n % 20 == 2 * place) for place, name in enumerate(names)}
    with serve(unreadable_when(**failing)) as server:
        progress = work(run := start(endpoint_at(server), 60, plain(*names)))
    assert (progress.finished, progress.failed_calls) == (True, 24)
    first = queries.by_question(run)["i0"]
    assert [one.verdicts[0].failure for one in first.values()] == ["unreadable", *[None] * 7]


@with_database
def test_one_question_that_keeps_failing_pauses_the_run_until_it_is_retried():
    with serve(unreadable_when(a=lambda n: False, b=lambda n: True)) as server:
        progress = work(run := start(endpoint_at(server), 20, plain("a", "b")))
        assert progress.failures_open and "failed on 'b' than" in progress.pause_reason
        server.respond = unreadable_when(a=lambda n: False, b=lambda n: False)
        actions.retry_failed(run)
        assert work(run).finished
    assert values(run) == [{"a": "pass", "b": "pass"}] * 20


@with_database
def test_accepting_one_questions_failures_does_not_accept_anothers():
    with serve(unreadable_when(a=lambda n: n >= 20, b=lambda n: True)) as server:
        work(run := start(endpoint_at(server), 20, plain("a", "b")))
        actions.accept_failures(run)
        assert work(run).finished
        actions.add_items(run=run, items=items(20, 20))
        assert "failed on 'a' than" in work(run).pause_reason


@with_database
def test_with_a_call_a_question_failures_are_a_share_of_that_questions_calls():
    judge = several(*({"name": n, "rubric": f"Is it {n}?"} for n in "abcdefghijkl"), orders=1, call_per_question=True)
    with serve(lambda body: says("?" if "Is it l?" in body["messages"][0]["content"] else "pass")) as server:
        assert "failed on 'l' than" in work(start(endpoint_at(server), 6, judge)).pause_reason


def upload(*rows):
    judge = actions.create_judge(project_id=1, name="Uploaded", config=several(), endpoint=None)
    actions.import_verdicts(run=(run := actions.start_run(judge=judge, key="upload")), rows=rows)
    return run


@with_database
def test_verdicts_are_uploaded_by_question():
    run = upload(("x", 1, 0, "N/A", None, "faithful"), ("x", 1, 0, "2", "Curt.", "tone"), ("y", 1, 0, "3", "", "tone"))
    assert values(run) == [{"faithful": "n/a", "tone": "2"}, {"faithful": None, "tone": "3"}]
    assert queries.outcomes(run, ["x", "y"], "tone").judgements["x"].value == "2"
    assert queries.judgements(run, ["x"], "tone")["x"].verdicts[0].reason == "Curt."


@with_database
@pytest.mark.parametrize(
    ("question", "message"),
    [("style", "no question named 'style'"), (None, "names no question"), ("tone", "'faithful' has no verdicts")],
)
def test_an_upload_that_does_not_fit_the_questions_is_refused_by_name(question, message):
    with pytest.raises(BadInput, match=message):
        upload(("x", 1, 0, "2", None, question))
