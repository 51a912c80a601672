"""A model endpoint on loopback, for tests and benchmarks.

    with serve(replay(data / "llmbar", "GPT-4/Vanilla")) as endpoint:
        ...  # use endpoint.url as base_url, then look at endpoint.calls

`serve` takes a function from a request's JSON body to what the endpoint does, which is one of:
a string (the model's reply, see `says`), a dict (a whole 200 body), a `Raw` response, or `DROP`.
It speaks Anthropic's Messages API on /v1/messages and OpenAI's chat completions on any other path.
"""

import asyncio
import csv
import json
import re
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from typing import Any

from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

DROP = object()  # Closes the connection with no response.


@dataclass
class Raw:
    status: int
    body: Any = ""  # Text, JSON, or an async function that writes to the response.
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Endpoint:
    respond: Any  # May be replaced while the endpoint runs, as may the delay.
    delay: float = 0
    url: str = ""
    loaded: Any = None  # What Ollama's /api/ps says. Without it, there is no such page.
    calls: int = 0
    in_flight: int = 0
    most_in_flight: int = 0
    requests: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    paths: list = field(default_factory=list)


def says(verdict, reason="It fits the rubric."):
    return json.dumps({"reason": reason, "verdict": verdict})


def says_each(verdicts):
    """A reply to several questions at once, from their verdicts by name."""
    return json.dumps({name: json.loads(says(verdict)) for name, verdict in verdicts.items()})


def error(status, message="It went wrong.", headers=None, **details):
    return Raw(status, {"error": {"message": message, **details}}, headers or {})


def completion(content, *, model="served-model", finish="stop", usage=(100, 20), **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": model, "choices": [choice]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return body


def message(text, *, model="served-model", stop="end_turn", usage=(100, 20), before=()):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [*before, {"type": "text", "text": text}],
        "stop_reason": stop,
        "usage": {"input_tokens": usage[0], "output_tokens": usage[1]},
    }


def parts(body):
    """What a request shows, in order: pairs of a name (a context column, a letter, response or reference) and text."""
    found = re.findall(r'<((\w+)[-\w]*)(?: \w+="(.*?)")?>\n(.*?)\n</\1>', body["messages"][-1]["content"], re.DOTALL)
    return [(label or tag, text) for _, tag, label, text in found]


def prefers(choose):
    """A judge of candidates that ignores position: `choose` picks one of their texts, as `max` does."""

    def respond(body):
        letters = {text: name for name, text in parts(body) if len(name) == 1 and name.isupper()}
        return says(letters[choose(letters)])

    return respond


def answering(choose):
    """A judge of several questions in one call: `choose(name, verdicts, texts)` picks one of a question's verdicts."""

    def respond(body):
        asked = body["response_format"]["json_schema"]["schema"]["properties"]
        verdicts = {name: answer["properties"]["verdict"]["enum"] for name, answer in asked.items()}
        return says_each({name: choose(name, verdicts[name], dict(parts(body))) for name in asked})

    return respond


def replay(folder, judge):
    """Replies as `judge` did in a public data set: llmbar and pandalm (pairwise) or nq301 (grade).

    An empty recorded verdict is an unreadable reply, and so is any item that the data set does not hold.
    """
    with (folder / "verdicts.csv").open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["judge"] == judge]
    assert rows, f"{folder.name} has no judge {judge}"
    recorded = {(row["item_id"], int(row["order"])): row["verdict"] for row in rows}
    known = {}
    with (folder / "items.jsonl").open(encoding="utf-8") as file:
        for item in map(json.loads, file):
            if "response" in item:
                entry = (item["question"].strip(), recorded.get((item["id"], 1)))
                known.setdefault((item["response"].strip(),), []).append(entry)
                continue
            for order, names in ((1, "ab"), (2, "ba")):
                verdict = recorded.get((item["id"], order), recorded.get((item["id"], 1)))
                letter = {names[0]: "A", names[1]: "B", "tie": "tie"}.get(verdict)
                texts = tuple(str(item[name]).strip() for name in names)
                known.setdefault(texts, []).append((item.get("prompt", "").strip(), letter))

    def respond(body):
        shown = [(name, text.strip()) for name, text in parts(body)]
        entries = known.get(tuple(text for name, text in shown if name in ("A", "B", "response")), [])
        in_context = [entry for entry in entries if entry[0] in dict(shown).values()]
        verdict = (in_context or entries or [(None, None)])[0][1]
        return says(verdict, "As recorded.") if verdict else "I cannot tell."

    return respond


def self_signed(path):
    """Writes a certificate for 127.0.0.1 with its key, and returns a server's context for it."""
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=test"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@contextmanager
def serve(respond, *, delay=0.0, port=0, keep=True, certificate=None):
    """Runs the endpoint in a thread. Without `keep`, it counts requests and does not keep them.

    Given a path for a `certificate`, it makes one there and speaks HTTPS.
    """
    endpoint = Endpoint(respond, delay)

    async def handle(request):
        raw = await request.read()
        body = json.loads(raw)
        endpoint.calls += 1
        if keep:
            endpoint.requests.append(body)
            endpoint.headers.append(request.headers.copy())
            endpoint.paths.append(request.path_qs)
        endpoint.in_flight += 1
        endpoint.most_in_flight = max(endpoint.most_in_flight, endpoint.in_flight)
        try:
            result = endpoint.respond(body)
            await asyncio.sleep(getattr(result, "delay", 0) or endpoint.delay)
        finally:
            endpoint.in_flight -= 1
        if result is DROP:
            request.transport.abort()
            return web.Response()
        if isinstance(result, str):
            wrap = message if request.path == "/v1/messages" else completion
            result = wrap(result, model=body["model"], usage=(len(raw) // 4, len(result) // 4))
        result = result if isinstance(result, Raw) else Raw(200, result)
        if callable(result.body):
            await (stream := web.StreamResponse(status=result.status)).prepare(request)
            with suppress(ConnectionError):
                await result.body(stream)
            return stream
        if isinstance(result.body, str):
            return web.Response(status=result.status, text=result.body, headers=result.headers)
        return web.json_response(result.body, status=result.status, headers=result.headers)

    async def list_loaded(request):
        return web.json_response(endpoint.loaded, status=200 if endpoint.loaded else 404)

    app = web.Application(client_max_size=2**26)
    app.router.add_get("/api/ps", list_loaded)
    app.router.add_post("/{path:.*}", handle)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def call(coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    try:
        call(runner.setup())
        call(
            web.TCPSite(
                runner, "127.0.0.1", port, backlog=1024, ssl_context=certificate and self_signed(certificate)
            ).start()
        )
        endpoint.url = f"{'https' if certificate else 'http'}://127.0.0.1:{runner.addresses[0][1]}/v1"
        yield endpoint
    finally:
        call(runner.cleanup())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
