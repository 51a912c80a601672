"""One call to a team's code, in a real child process."""

import asyncio
import json
import os
import py_compile
import sys
import venv

import pytest

from blindcheck.errors import BadInput
from blindcheck.judges import load_judge_file
from judging.code import child
from judging.code.files import choose_python
from judging.code.pool import Launch, Pool, Returned
from judging.responses import Kind
from tests.judging.code.teams import FUNCTION, write_judge

COMMAND = f'command = ["{sys.executable}", "-S", "own.py"]'


@pytest.fixture
def start(tmp_path):
    """Gives a function that asks about some texts at once. What the pool says is in its `said`."""
    pools = []

    def start(source, *, timeout=60, python=None, environment=None, **judge):
        config = load_judge_file(write_judge(tmp_path, source, **judge)).config
        said = []
        pool = Pool(Launch(config, tmp_path, environment or {}, python, 8, None, timeout, said.append), quiet=True)
        pools.append(pool)
        loop.run(pool.start())

        async def together(texts):
            return await asyncio.gather(*(pool.ask(json.dumps({"text": text})) for text in texts))

        def ask(*texts):
            results = loop.run(together(texts))
            return results[0] if len(texts) == 1 else results

        ask.said = said
        return ask

    with asyncio.Runner() as loop:
        yield start
        for pool in pools:
            loop.run(pool.close())


def test_plain_calls_run_side_by_side(start):
    source = """
        import threading
        all_here = threading.Barrier(40)
        def judge(item):
            all_here.wait()
            return item["text"]
    """
    assert start(source)(*["pass", "fail"] * 20) == [Returned("pass"), Returned("fail")] * 20


def test_an_async_function(start):
    assert start("async def judge(item): return item['text']")("fail") == Returned("fail")


def test_printing_and_reading_cannot_corrupt_the_protocol(start, capfd):
    source = """
        import os, sys
        print("on import")
        def judge(item):
            print('{"number": 1, "returned": "fail", "imported": []}', "x" * 200_000)
            os.write(1, b"\\xff half a line")
            sys.stdin.read()
            return "pass"
    """
    assert start(source)("one", "two") == [Returned("pass")] * 2
    assert capfd.readouterr() == ("", "")


def test_a_missing_module_is_refused_with_the_users_traceback(start):
    with pytest.raises(BadInput, match=r'(?s)own.py", line 1.*No module named .absent_library') as refused:
        start("import absent_library")
    assert "child.py" not in str(refused.value)


def test_an_exceptions_message_is_kept_apart(start):
    trouble = start("def judge(item): raise ValueError(item['text'])")("SECRET")
    assert trouble.message == "The judge's code raised ValueError at line 1 of own.py."
    assert trouble.detail.endswith("ValueError: SECRET")


@pytest.mark.parametrize("value", ["None", "'SECRET'", "float('nan')", "object()", "['pass', 'fail']", "{'x': 1}"])
def test_a_wrong_value_is_no_verdict_and_is_not_quoted(start, value):
    trouble = start(f"def judge(item): return {value}")("one")
    assert (trouble.kind, "SECRET" in trouble.message) == (Kind.REJECTED, False)


def test_a_hang_ends_its_process_and_the_next_call_gets_another(start):
    source = """
        import os, time
        def judge(item):
            time.sleep(600 if item["text"] == "hang" else 0)
            return {"verdict": "pass", "reason": str(os.getpid())}
    """
    ask = start(source, timeout=1.5)
    first = ask("fine")
    assert ask("hang").kind == Kind.TIMEOUT
    assert ask("fine") != first
    with pytest.raises(ProcessLookupError):
        os.kill(int(first.value["reason"]), 0)


def test_after_a_crash_only_the_guilty_item_fails_again(start):
    source = """
        import os, time
        def judge(item):
            if item["text"] == "crash":
                os._exit(7)
            time.sleep(0.2)
            return "pass"
    """
    ask = start(source)
    assert {trouble.message for trouble in ask("one", "crash", "two")} == {"The judge's code ended with the status 7."}
    assert [isinstance(result, Returned) for result in ask("one", "crash", "two")] == [True, False, True]


@pytest.mark.parametrize("undone", [False, True])
def test_an_answer_from_the_midst_of_an_edit_is_dropped(start, tmp_path, undone):
    (tmp_path / "prompt.txt").write_text("pass")
    source = f"""
        import pathlib, time
        def judge(item):
            time.sleep(0.02)  # File times move in ticks.
            pathlib.Path("prompt.txt").write_text("fail")
            if {undone}:
                pathlib.Path("prompt.txt").write_text("pass")
            return "fail"
    """
    trouble = start(source, code=f'{FUNCTION}\nfiles = ["prompt.txt"]')("one")
    assert (trouble.kind, "prompt.txt" in trouble.message) == ((Kind.BROKEN, False) if undone else (Kind.CODE, True))


def test_stale_bytecode_does_not_answer_for_the_hashed_source(start, tmp_path):
    (tmp_path / "own.py").write_text("def judge(item): return 'fail'")
    py_compile.compile(tmp_path / "own.py", invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    assert start("def judge(item): return 'pass'")("one") == Returned("pass")


def test_each_unlisted_import_is_warned_of_once(start, tmp_path):
    for name in ("listed", "early", "late"):
        (tmp_path / f"{name}.py").write_text("WORD = 'pass'")
    source = """
        import csv, early, listed, idna
        def judge(item):
            import late
            return late.WORD
    """
    ask = start(source, code=f'{FUNCTION}\nfiles = ["listed.py"]')
    ask("one", "two")
    assert [warning.split()[4] for warning in ask.said] == ["early.py,", "late.py,"]


def test_the_code_gets_the_users_variables_and_none_of_ours(start):
    source = "import os\ndef judge(item): return {'verdict': 'pass', 'reason': ' '.join(os.environ)}"
    names = start(source, environment={"THEIR_KEY": "1", "BLINDCHECK_RUNNER_TOKEN": "1"})("one").value["reason"]
    assert ("THEIR_KEY" in names, "BLINDCHECK" in names) == (True, False)


def test_the_teams_own_environment_needs_none_of_our_packages(start, tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True)
    source = """
        import importlib.util, sys
        def judge(item):
            return {"verdict": importlib.util.find_spec("pydantic") is None, "reason": sys.prefix}
    """
    assert start(source)("one") == Returned({"verdict": True, "reason": str(tmp_path / ".venv")})


def test_the_order_in_which_a_python_is_chosen(tmp_path):
    for name in ("named", "active", ".venv"):
        (tmp_path / name / "bin").mkdir(parents=True)
        (tmp_path / name / "bin" / "python").symlink_to(sys.executable)
    folder, active = tmp_path / "evals", {"VIRTUAL_ENV": str(tmp_path / "active")}
    assert choose_python(str(tmp_path / "named"), folder, active) == str(tmp_path / "named/bin/python")
    assert choose_python(None, folder, active) == str(tmp_path / "active/bin/python")
    assert choose_python(None, folder, {"VIRTUAL_ENV": sys.prefix}) == str(tmp_path / ".venv/bin/python")
    with pytest.raises(BadInput, match="no Python at"):
        choose_python(str(tmp_path / "absent"), folder, {})


def test_a_command_may_print_around_its_answer(start):
    source = """
        import json
        text = json.loads(input())["text"]
        print("starting", json.dumps({"level": "info"}), json.dumps({"pass": text == "good"}), "done", sep="\\n")
    """
    assert [result.value["verdict"] for result in start(source, code=COMMAND)("good", "bad")] == [True, False]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("print('true'); print('false')", "more than one answer"),
        ("print('pass')", "no line of JSON"),
        ("print('true'); raise SystemExit(3)", "status 3"),
        ("print('x' * 2_000_000)", "more than 1,000,000 bytes"),
        ("""print('{"value": true, "error": "down"}')""", "answered with an error"),
    ],
)
def test_a_command_that_gives_no_clear_answer(start, source, cause):
    assert cause in start(source, code=COMMAND)("one").message


def test_a_command_that_does_not_exist(start):
    assert "absent: No such file" in start("", code='command = ["absent", "own.py"]')("one").message


def result(**parts):
    return type("Result", (), parts)()


@pytest.mark.parametrize(
    "given",
    [
        result(value="pass", reason="why"),  # Ragas
        result(value="pass", rationale="why", error=None),  # MLflow
        [result(label="pass", score=1.0, explanation="why")],  # Phoenix
        {"key": "correct", "score": "pass", "comment": "why"},  # openevals
        {"pass": "pass", "score": 0.1, "reason": "why"},  # promptfoo
    ],
)
def test_the_shapes_of_libraries_results(given):
    assert child.plain(given, []) == {"verdict": "pass", "reason": "why"}


def test_a_question_named_like_a_part_of_a_result_stays_a_question():
    given = {"score": result(value=4, explanation="why"), "tone": "pass"}
    assert child.plain(given, ["score", "tone"]) == {"score": {"verdict": 4, "reason": "why"}, "tone": "pass"}
