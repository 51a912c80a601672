"""A stand-in for a model, on loopback. It looks up the true answers, and errs now and then on purpose."""

import json
import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from blindcheck_server.demo.items import PASS_RATES, truth

WRONG = {"right": 0.07, "polite": 0.02, "focused": 0.04}


def answer(prompt: str, rows: Sequence[dict[str, str]]) -> dict[str, dict[str, str]]:
    row = next((row for row in rows if row["question"] in prompt), None)
    if row is None:
        unknown = {"reason": "Simulated: this stand-in knows only the demo's own items.", "verdict": "pass"}
        return dict.fromkeys(PASS_RATES, unknown)
    answers = {}
    for name, true in truth(row, prompt).items():
        errs = random.Random(name + row["question"]).random() < WRONG[name]
        passes = (true == "pass") != errs
        reason = f"Simulated: the reply is {'' if passes else 'not '}{name}."
        answers[name] = {"reason": reason, "verdict": "pass" if passes else "fail"}
    return answers


@contextmanager
def serving(rows: Sequence[dict[str, str]]) -> Iterator[str]:
    """Yields the address of an OpenAI-style endpoint."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = json.dumps(answer(request["messages"][-1]["content"], rows))
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}}
            usage = {"prompt_tokens": len(str(request["messages"])) // 4, "completion_tokens": len(reply) // 4}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"model": request["model"], "choices": [choice], "usage": usage}).encode())

        def log_message(self, *args: Any) -> None:
            """Keeps the terminal for the demo's links."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
