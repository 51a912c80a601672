"""The runner's own loop, with real code, and a server that is played by a function."""

import asyncio
import json

from blindcheck.judges import load_judge_file
from judging.code.pool import Launch
from judging.code.runner import Runner, ServerAway
from tests.judging.code.teams import calls, write_judge


def serve(folder, source, *, count, away=()):
    """Runs until every call is answered. The exchanges whose numbers are in `away` fail. Gives all that was sent."""
    config, said, sent, answered = load_judge_file(write_judge(folder, source)).config, [], [], {}
    due = {f"key{n}": json.dumps({"text": f"text {n}"}) for n in range(count)}

    async def post(route, body):
        if route == "connect":
            return {"project": "Project", "judge": "Ours", "warning": ""}
        sent.append(body)
        if len(sent) in away:
            raise ServerAway("Cannot reach it.")
        answered.update(body["answers"])
        if len(answered) == count:
            runner.stop()
        return {"calls": {key: due.pop(key) for key in list(due)[: body["wanted"]]}, "withdrawn": []}

    runner = Runner(Launch(config, folder, {}, None, 2, None, 60, said.append), post)
    asyncio.run(asyncio.wait_for(runner.run(), 60))
    return answered, sent, said


def test_answers_wait_while_the_server_is_away(quick, tmp_path):
    source = "def judge(item):\n    note(item)\n    return 'pass'\n"
    answered, sent, said = serve(tmp_path, source, count=10, away=range(2, 7))
    assert (list(answered.values()), len(calls(tmp_path))) == ([{"returned": '"pass"'}] * 10, 10)
    assert (sum("Cannot reach" in line for line in said), sent[-1]["leaving"]) == (1, True)


def test_what_the_code_said_of_an_item_is_neither_shown_nor_sent(tmp_path, capfd):
    source = """
        def judge(item):
            print("SEALED")
            if item["text"] == "text 0":
                raise ValueError("SEALED")
            return "SEALED" if item["text"] == "text 1" else "pass"
    """
    answered, sent, said = serve(tmp_path, source, count=2)
    assert [answered[key]["trouble"] for key in ("key0", "key1")] == ["broken", "rejected"]
    assert "SEALED" not in repr([sent, said, capfd.readouterr()])
