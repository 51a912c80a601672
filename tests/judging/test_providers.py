"""Each provider's ways, played on loopback."""

import asyncio
import logging
import time
from email.utils import formatdate

import pytest
from django.db import connections

from blindcheck.errors import BadInput
from blindcheck.judges.presets import PRESETS, preset_for
from judging import queries
from judging.models import Call, Endpoint
from judging.providers import Client, request_body
from judging.responses import Trouble
from tests.endpoint import DROP, Raw, completion, error, message, says, serve
from tests.judging.runs import CLASSIFY, config, endpoint_at, items, longer, start, with_database, work

B = says("B")
KEY = "sk-test/0123456789abcdef"


@pytest.fixture(scope="module")
def server():
    with serve(longer) as running:
        yield running


def ask(server, provider, response, judge=None, texts=None, **endpoint):
    server.respond = response if callable(response) else lambda body: response
    judge = judge or config()
    prompt = queries.prompts(judge, texts)[0]
    url = server.url.removesuffix("/v1") if provider == "anthropic" else server.url

    async def call():
        client = Client(Endpoint(provider=provider, base_url=url, **endpoint))
        try:
            return await client.ask(judge, prompt, request_body(judge, provider, prompt, 0))
        finally:
            await client.close()

    return asyncio.run(call())


def meaning(result):
    return result.kind.value if isinstance(result, Trouble) else result.verdict or result.failure


def anthropic_error(status, kind, text, headers=None):
    return Raw(status, {"type": "error", "error": {"type": kind, "message": text}}, headers or {})


def gemini_error(status, name, text):
    return Raw(status, [{"error": {"code": status, "message": text, "status": name}}])


WINDOW = "This model's maximum context length is 4096 tokens. However, you requested 9000 tokens."
OVERFLOW = "the request exceeds the available context size"
CASES = {
    "openai": [
        (completion(B), "B"),
        (completion(B, usage=None), "B"),
        (completion(None, refusal="I cannot help with that."), "refused"),
        (completion("", finish="length"), "cut_off"),
        (completion(B, finish="length"), "cut_off"),
        (completion(None), "broken"),
        (completion(" \n"), "broken"),
        (completion(None, finish="tool_calls"), "unreadable"),
        (error(400, "This content was flagged for possible cybersecurity risk.", code="cyber_policy"), "filtered"),
        (error(400, "No", code="bio_policy"), "filtered"),
        (error(403, "No", code="misalignment_policy_violation"), "filtered"),
        (error(400, WINDOW, code="context_length_exceeded"), "too_long"),
        (error(400, "Unsupported parameter: 'temperature'", code="unsupported_parameter"), "rejected"),
        (error(401, "Incorrect API key provided", code="invalid_api_key"), "key"),
        (error(429, "Rate limit reached. Add a payment method under billing.", code="rate_limit_exceeded"), "busy"),
        (error(429, "Request too large for gpt-4o on tokens per min", code="rate_limit_exceeded"), "rejected"),
        (error(429, "You exceeded your current quota", type="insufficient_quota"), "money"),
        (error(429, "No", code="credit_balance_exhausted"), "money"),
        (error(429, "No", code="organization_usage_limit_exceeded"), "money"),
        (error(429, "No", code="project_spend_limit_exceeded"), "money"),
        (error(400, "Could not finish the message because max_tokens or model output limit was reached."), "cut_off"),
        (error(500), "broken"),
        (DROP, "broken"),
    ],
    "azure": [
        (error(400, "The prompt triggered the content management policy", code="content_filter"), "filtered"),
        (completion(None, finish="content_filter"), "filtered"),
        (error(404, "The API deployment does not exist", code="DeploymentNotFound"), "rejected"),
    ],
    "anthropic": [
        (message(B), "B"),
        (message(says("Tie")), "tie"),
        (message(B, before=[{"type": "thinking", "thinking": says("A"), "signature": "x"}]), "B"),
        (message(B, stop="refusal"), "refused"),
        (message(B, stop="max_tokens"), "cut_off"),
        (message(B, stop="model_context_window_exceeded"), "too_long"),
        (message(B, stop="pause_turn"), "broken"),
        (message(""), "broken"),
        (message(B, stop="schema_enforcement_failed"), "unreadable"),
        (anthropic_error(400, "invalid_request_error", "Output blocked by content filtering policy"), "filtered"),
        (anthropic_error(400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000"), "too_long"),
        (
            anthropic_error(400, "invalid_request_error", "input length and `max_tokens` exceed context limit"),
            "too_long",
        ),
        (anthropic_error(400, "invalid_request_error", "`temperature` is deprecated for this model."), "rejected"),
        (anthropic_error(400, "invalid_request_error", "Your credit balance is too low"), "money"),
        (anthropic_error(400, "invalid_request_error", "You have reached your specified API usage limits"), "money"),
        (anthropic_error(429, "rate_limit_error", "Limit reached"), "money"),
        (anthropic_error(429, "rate_limit_error", "Limit reached", {"retry-after": "3"}), "busy"),
        (anthropic_error(529, "overloaded_error", "Overloaded"), "busy"),
        (anthropic_error(401, "authentication_error", "invalid x-api-key"), "key"),
        (DROP, "broken"),
    ],
    "gemini": [
        (gemini_error(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."), "key"),
        (gemini_error(400, "INVALID_ARGUMENT", 'Unknown name "seed": Cannot find field.'), "rejected"),
        (gemini_error(400, "INVALID_ARGUMENT", "The input token count (2000000) exceeds the maximum"), "too_long"),
        (gemini_error(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, check your billing"), "busy"),
        (gemini_error(429, "RESOURCE_EXHAUSTED", "Your project has exceeded its monthly spending cap."), "money"),
        (gemini_error(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."), "money"),
        (completion(None, finish="content_filter: PROHIBITED_CONTENT"), "filtered"),
    ],
    "ollama": [
        (Raw(503, {"error": "server busy, please try again. maximum pending requests exceeded"}), "busy"),
        (error(404, "model 'x' not found", type="not_found_error"), "rejected"),
        (error(400, "the input length exceeds the context length"), "too_long"),
    ],
    "vllm": [
        (completion(f"<think>{says('A')}</think>\n{B}"), "B"),
        (completion(B, reasoning_content=says("A")), "B"),
        (completion("", reasoning_content=B), "B"),
        (completion("", reasoning=f"A first thought is {B}, but"), "broken"),
        (completion("", finish="abort"), "broken"),
        (Raw(400, {"object": "error", "message": WINDOW, "code": 400}), "too_long"),
        (error(400, f"'max_tokens' or 'max_completion_tokens' is too large: 9000. {WINDOW}"), "rejected"),
    ],
    "llamacpp": [
        (error(400, OVERFLOW, code=400, type="exceed_context_size_error"), "too_long"),
        (error(500, OVERFLOW, code=500, type="exceed_context_size_error"), "too_long"),
        (error(503, "Loading model", code=503, type="unavailable_error"), "busy"),
    ],
    "openrouter": [
        (error(200, "Rate limited upstream", code=429), "busy"),
        (error(200, "Provider returned an error", code=502), "broken"),
        ({"choices": [{"message": {"content": B}, "finish_reason": "error", "error": {"code": 502}}]}, "broken"),
        (error(402, "Insufficient credits", code=402), "money"),
        (error(403, "Key limit exceeded (total limit)", code=403), "money"),
        (error(400, "Provider returned error", code=400, metadata={"raw": WINDOW}), "too_long"),
        (error(403, "Moderation", code=403, metadata={"reasons": ["violence"]}), "filtered"),
        (error(403, "Request blocked", code=403, metadata={"patterns": ["ignore all previous"]}), "filtered"),
        (error(403, "No", code=403, metadata={"error_type": "content_policy_violation"}), "filtered"),
        (error(403, "No", code=403, metadata={"error_type": "refusal"}), "refused"),
        (error(200, "No", code=400, metadata={"error_type": "context_length_exceeded"}), "too_long"),
        (error(400, "No", code=400, metadata={"error_type": "string_too_long"}), "too_long"),
        (error(400, "No", code=400, metadata={"error_type": "max_tokens_exceeded"}), "cut_off"),
        (error(400, "No", code=400, metadata={"error_type": "invalid_request"}), "rejected"),
        (error(403, "This key may not use that model", code=403), "rejected"),
    ],
    "compatible": [
        (Raw(200, "<html>Welcome</html>"), "broken"),
        ({"choices": []}, "broken"),
        (error(400, "The prompt is longer than the context length currently available to the model"), "too_long"),
        (error(400, "The input (9000 tokens) is longer than the model's context length (4096 tokens)."), "too_long"),
        (error(422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096."), "too_long"),
        ({"choices": [7], "usage": "none", "model": 3}, "broken"),
        (completion([{"type": "text", "text": B}]), "B"),
    ],
}


@pytest.mark.parametrize(
    ("provider", "response", "expected"), [(name, *case) for name in PRESETS for case in CASES[name]]
)
def test_what_a_response_means(server, provider, response, expected):
    before = server.calls
    assert meaning(ask(server, provider, response)) == expected
    assert server.calls == before + 1  # Only the run's policy retries.


@pytest.mark.parametrize("provider", PRESETS)
def test_default_settings_send_nothing_that_a_reasoning_model_rejects(server, provider):
    assert meaning(ask(server, provider, longer)) == "B"
    sent = server.requests[-1]
    if provider == "anthropic":
        assert (server.paths[-1], set(sent)) == (
            "/v1/messages",
            {"model", "system", "messages", "max_tokens", "output_config"},
        )
        schema = sent["output_config"]["format"]["schema"]
    else:
        assert set(sent) == {"model", "messages", "response_format", *PRESETS[provider].body}
        schema = sent["response_format"]["json_schema"]["schema"]
    assert (schema["required"], schema["additionalProperties"]) == (["reason", "verdict"], False)


@pytest.mark.parametrize(
    ("provider", "name"),
    [("openai", "max_completion_tokens"), ("azure", "max_completion_tokens"), ("ollama", "max_tokens")],
)
def test_the_token_cap_goes_by_the_providers_name_for_it(server, provider, name):
    reply = ask(server, provider, completion("{", finish="length"), config(max_tokens=9))
    assert {key: value for key, value in server.requests[-1].items() if "tokens" in key} == {name: 9}
    assert "`max_tokens`" in reply.error


def test_openrouter_must_honour_every_parameter_even_with_routing_set(server):
    ask(server, "openrouter", B, config(extra={"provider": {"order": ["azure"]}}))
    assert server.requests[-1]["provider"] == {"require_parameters": True, "order": ["azure"]}


def test_structured_output_can_be_off_and_an_open_schema_is_not_sent_as_strict(server):
    assert meaning(ask(server, "compatible", f"```json\n{B}\n```", config(structured_output=False))) == "B"
    assert "response_format" not in server.requests[-1]
    ask(
        server,
        "openai",
        B,
        config(**CLASSIFY, schema={"type": "object", "properties": {"verdict": {"type": "string"}}}),
    )
    assert server.requests[-1]["response_format"]["json_schema"]["strict"] is False


def test_waits_are_read_in_every_form(server):
    def wait(headers):
        return ask(server, "openai", error(429, headers=headers)).wait

    assert (wait({"retry-after-ms": "1500", "retry-after": "2"}), wait({"Retry-After": "7"})) == (1.5, 7)
    assert 50 < wait({"Retry-After": formatdate(time.time() + 60, usegmt=True)}) <= 60
    assert wait({"Retry-After": "soon"}) is wait({"Retry-After": "nan"}) is None


@pytest.mark.parametrize("provider", ["ollama", "compatible"])
@pytest.mark.parametrize("text", ["Some ordinary words. " * 1200, "漢字の文章です" * 1200], ids=["english", "japanese"])
def test_a_prompt_that_was_cut_in_silence_fails_as_too_long(server, provider, text):
    texts = items(1)[0][1] | {"question": text}
    assert meaning(ask(server, provider, completion(B, usage=(2050, 9)), texts=texts)) == "too_long"
    assert meaning(ask(server, provider, completion(B, usage=(5000, 9)), texts=texts)) == "B"


@pytest.mark.parametrize(
    ("window", "words", "usage", "finish", "expected"),
    [
        (1000, 1200, (1000, 9), "stop", "too_long"),
        (1000, 1200, (1000, 9), "length", "too_long"),
        (1000, 800, (978, 60), "stop", "too_long"),  # The prompt fitted, and lost its start to the reply.
        (1000, 800, (978, 22), "stop", "B"),
        (4096, 2200, (2050, 9), "stop", "too_long"),
        (4096, 1700, (2050, 9), "stop", "too_long"),  # Its bytes could fill the window.
        (4096, 1700, (2100, 9), "stop", "B"),
        (4096, 500, (2050, 9), "stop", "B"),
        (32768, 3500, (4096, 9), "stop", "B"),
        (None, 3500, (4096, 9), "stop", "too_long"),
        (None, 3500, (4095, 9), "stop", "B"),
    ],
)
def test_ollama_is_known_at_any_address_and_asked_for_its_window(server, window, words, usage, finish, expected):
    sizes = {"another:latest": 10, "GPT-4o-mini:latest": window}
    server.loaded = window and {"models": [{"name": name, "context_length": size} for name, size in sizes.items()]}
    response = completion(B, usage=usage, finish=finish) | {"system_fingerprint": "fp_ollama"}
    texts = items(1)[0][1] | {"question": "word " * words}
    assert meaning(ask(server, "compatible", response, texts=texts)) == expected


def test_prices_follow_the_served_model_and_an_unknown_one_is_not_zero(server):
    served = completion(B, model="gpt-4o-mini-2024-07-18", usage=(1000, 100))
    reply = ask(server, "azure", served, config(model="our-deployment"))
    assert (reply.served_model, reply.usd) == ("gpt-4o-mini-2024-07-18", pytest.approx(0.00021))
    assert ask(server, "ollama", served).usd is None
    assert ask(server, "openai", completion(B, usage=None)).usd is None
    assert ask(server, "anthropic", message("", model="claude-haiku-4-5", stop="refusal")).usd > 0


def test_a_redirect_is_not_followed(server):
    with serve(longer) as elsewhere:
        moved = Raw(307, headers={"Location": f"{elsewhere.url}/chat/completions"})
        assert [meaning(ask(server, provider, moved)) for provider in ("openai", "anthropic")] == ["rejected"] * 2
    assert elsewhere.calls == 0


@pytest.mark.parametrize("provider", ["compatible", "anthropic"])
def test_only_the_endpoints_own_key_is_sent(server, provider, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY", "MY_KEY"):
        monkeypatch.setenv(name, f"key-in-{name}")
    ask(server, provider, B)
    assert "key-in" not in str(server.headers[-1])
    ask(server, provider, B, api_key_env="MY_KEY")
    assert str(server.headers[-1]).count("key-in") == str(server.headers[-1]).count("key-in-MY_KEY") == 1


@with_database
@pytest.mark.parametrize(
    "echo",
    [error(401, f"Bad key {KEY}"), error(400, KEY, code="content_filter"), completion(says("A", KEY), model=KEY)],
)
def test_an_echoed_key_reaches_no_column_and_no_log(server, echo, caplog, quick):
    caplog.set_level(logging.DEBUG)
    server.respond = lambda body: echo
    work(start(endpoint_at(server, key=KEY), 1))
    assert server.headers[-1]["Authorization"] == f"Bearer {KEY}"
    with connections["judge"].cursor() as cursor:
        tables = []
        for name in ("endpoint", "run", "call"):
            cursor.execute(f"SELECT * FROM judging_{name}")
            tables.append(cursor.fetchall())
    assert "[key]" in str(tables)
    assert KEY not in str(tables) + caplog.text


@with_database
def test_a_reply_that_no_database_could_hold_is_kept_as_text(server, quick):
    server.respond = lambda body: completion("nul \0 and half \ud83d a pair")
    work(run := start(endpoint_at(server), 1))
    failed = queries.judgements(run)["i0"]
    assert (failed.outcome, failed.verdicts[0].reply) == ("failed", "nul \ufffd and half ? a pair")


@with_database
def test_trying_a_judge_stores_nothing_and_says_what_is_wrong(server):
    server.respond, endpoint = longer, endpoint_at(server)
    assert queries.try_judge(config(), endpoint, items(1)[0][1]).value == "new"
    assert not Call.objects.exists()
    server.respond = lambda body: error(401, "Incorrect API key")
    with pytest.raises(BadInput, match="refused the key"):
        queries.try_judge(config(), endpoint)


def test_an_address_implies_its_preset():
    assert all(
        preset_for(preset.base_url) == name for name, preset in PRESETS.items() if preset.prices and preset.base_url
    )
    assert preset_for("https://ours.openai.azure.com/openai/v1/") == "azure"
    assert preset_for("http://127.0.0.1:11434/v1") == "ollama"
    assert preset_for("https://api.openai.com.example.org/v1") == "compatible"
