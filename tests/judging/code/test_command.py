"""`blindcheck judge` with a judge that is the team's own code."""

import pytest

from tests.judging.code.teams import FUNCTION, PAIRWISE, calls, write_judge, write_lines
from tests.judging.test_judge_command import JUDGE, command, output  # noqa: F401

pytestmark = pytest.mark.django_db(databases="__all__")
PASSES = "def judge(item):\n    note(item)\n    return 'pass'\n"


@pytest.fixture
def judge(command, tmp_path):  # noqa: F811
    write_lines(
        tmp_path / "items.jsonl", [{"id": f"i{n}", "text": f"text {n}", "a": "long", "b": n} for n in range(12)]
    )
    return lambda *options: command(*JUDGE, *options)


def test_both_orders_and_draws(judge, tmp_path):
    source = "def judge(item):\n    note(item)\n    return 'A' if len(item['a']) > len(item['b']) else 'B'\n"
    write_judge(tmp_path, source, form=PAIRWISE, top="draws = 2")
    assert judge().returncode == 0
    assert {(line["value"], line["swap_checked"]) for line in output(tmp_path)} == {("a", True)}
    assert (len(calls(tmp_path)), calls(tmp_path).count("3 long")) == (48, 2)


def test_several_questions_take_one_call(judge, tmp_path):
    questions = '[[questions]]\nname = "true"\nrubric = "True?"\n[[questions]]\nname = "kind"\nrubric = "Kind?"\n'
    form = f'mode = "classify"\n[fields]\ncandidates = ["text"]\n{questions}'
    source = "def judge(item):\n    note(item)\n    return {'true': True, 'kind': {'verdict': 'fail', 'reason': 'r'}}\n"
    write_judge(tmp_path, source, form=form)
    assert judge().returncode == 0
    answers = output(tmp_path)[0]["questions"]
    assert (answers["true"]["value"], answers["kind"]["value"], len(calls(tmp_path))) == ("pass", "fail", 12)


def test_a_cap_pauses_and_the_next_run_makes_only_the_rest(judge, tmp_path):
    write_judge(tmp_path, PASSES)
    assert (judge("--max-calls", 5).returncode, len(calls(tmp_path))) == (4, 5)
    assert (judge().returncode, len(calls(tmp_path))) == (0, 12)


def test_replies_are_reused_until_the_code_changes(judge, tmp_path):
    write_judge(tmp_path, PASSES)
    judge()
    write_lines(tmp_path / "items.jsonl", [{"id": "other", "text": "text 1"}])
    assert (judge().returncode, len(calls(tmp_path))) == (0, 12)
    write_judge(tmp_path, PASSES.replace("pass", "fail"))
    assert (judge().returncode, output(tmp_path)[0]["value"]) == (0, "fail")


def test_a_missing_module_is_refused(judge, tmp_path):
    write_judge(tmp_path, "import absent_library")
    result = judge()
    assert (result.returncode, "No module named 'absent_library'" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("body", "cause"),
    [("raise KeyError('no key')", "KeyError: 'no key'"), ("return 'maybe'", '"maybe"'), ("os._exit(9)", "status 9")],
)
def test_code_that_always_fails_pauses_with_the_cause(judge, tmp_path, body, cause):
    write_judge(tmp_path, f"import os\ndef judge(item): {body}")
    result = judge()
    assert (result.returncode, cause in result.stderr, (tmp_path / "out.jsonl").exists()) == (4, True, False)


def test_an_outage_is_waited_out(judge, tmp_path):
    source = """
        import itertools
        count = itertools.count()
        def judge(item):
            if 3 <= next(count) < 9:
                raise ConnectionError
            return "pass"
    """
    write_judge(tmp_path, source)
    assert (judge().returncode, {line["value"] for line in output(tmp_path)}) == (0, {"pass"})


def test_one_bad_item_is_stuck_even_if_the_code_cannot_take_a_made_up_one(judge, tmp_path):
    write_judge(tmp_path, "def judge(item): return 1 / (int(item['text'].split()[1]) - 7) > 0")
    assert "Item i7: " in judge().stderr
    assert judge("--fail-stuck").returncode == 0
    assert [line["id"] for line in output(tmp_path) if line["outcome"] == "failed"] == ["i7"]


def test_an_edit_in_mid_run_stops_it_and_leaves_no_answer_under_the_old_hash(judge, tmp_path):
    source = """
        from pathlib import Path
        def judge(item):
            if item["text"] == "text 6" and not Path("edited").exists():
                Path("edited").touch()
                Path("prompt.txt").write_text("fail ")
            return Path("prompt.txt").read_text()
    """
    (tmp_path / "prompt.txt").write_text("pass")
    write_judge(tmp_path, source, code=f'{FUNCTION}\nfiles = ["prompt.txt"]')
    result = judge()
    assert (result.returncode, "prompt.txt changed" in result.stderr) == (4, True)
    (tmp_path / "prompt.txt").write_text("pass")
    assert (judge().returncode, {line["value"] for line in output(tmp_path)}) == (0, {"pass"})


def test_score_runs_the_code_that_the_record_is_about_and_no_other(judge, command, tmp_path):  # noqa: F811
    write_judge(tmp_path, "def judge(item): return int(item['text']) % 2 == 0")
    write_lines(tmp_path / "items.jsonl", [{"id": n, "text": n} for n in range(110)])
    labels = "".join(f"{n},simulated,{'fail' if n % 2 else 'pass'}\n" for n in range(110))
    (tmp_path / "labels.csv").write_text(f"item_id,rater,label\n{labels}")
    judge()
    sources = ("--labels", "labels.csv", "--verdicts", "out.jsonl", "--judge", "judge.toml")
    assert command("validate", *sources, "--min-kappa", 0.6, "-o", "record.json").returncode == 0
    write_lines(tmp_path / "new.jsonl", [{"id": n, "text": n} for n in (1001, 1002)])
    score = ("score", "judge.toml", "new.jsonl", "--record", "record.json", "-o", "out.jsonl")
    assert (command(*score).returncode, [line["value"] for line in output(tmp_path)]) == (0, ["fail", "pass"])
    write_judge(tmp_path, PASSES)
    refused = command(*score)
    assert (refused.returncode, "own.py" in refused.stdout + refused.stderr, calls(tmp_path)) == (1, True, [])
