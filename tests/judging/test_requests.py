"""What is sent to an endpoint, where to, and what it is taken to cost."""

import asyncio

import pytest
from aiohttp import web

from blindcheck.errors import BadInput
from judging import actions, queries
from judging.caps import Caps
from judging.models import Call, Endpoint
from tests.endpoint import Raw, completion, error, message, says, serve
from tests.judging.runs import CLASSIFY, config, endpoint_at, items, longer, start, with_database, work

pytestmark = [with_database, pytest.mark.usefixtures("quick")]
B = says("B")


@pytest.fixture
def server():
    with serve(longer) as running:
        yield running


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_no_variable_of_an_sdk_changes_a_request(server, provider, monkeypatch, tmp_path):
    endpoint = endpoint_at(server, provider=provider, key="sk-our-own-key")
    queries.try_judge(config(), endpoint)
    with serve(longer) as elsewhere:
        for sdk in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{sdk}_CUSTOM_HEADERS", "Authorization: Bearer theirs\nX-Team: theirs")
            monkeypatch.setenv(f"{sdk}_BASE_URL", elsewhere.url)
            for name in ("ORG_ID", "PROJECT_ID", "AUTH_TOKEN", "API_KEY"):
                monkeypatch.setenv(f"{sdk}_{name}", "theirs")
        (tmp_path / "netrc").write_text("machine 127.0.0.1 login them password theirs")
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
        queries.try_judge(config(), endpoint)
    assert (server.headers[1], elsewhere.calls) == (server.headers[0], 0)


@pytest.mark.slow
def test_a_request_is_addressed_and_signed_as_the_makers_sdk_does_it(server):
    import anthropic
    import openai

    for provider in ("openai", "anthropic"):
        endpoint = endpoint_at(server, provider=provider, key="sk-our-own-key")
        queries.try_judge(config(), endpoint)
        ours, options = server.requests[-1], {"api_key": "sk-our-own-key", "base_url": endpoint.base_url}
        with openai.OpenAI(**options) if provider == "openai" else anthropic.Anthropic(**options) as sdk:
            (sdk.chat.completions if provider == "openai" else sdk.messages).create(**ours)
        assert (server.paths[-2], ours) == (server.paths[-1], server.requests[-1])
        for name in ("authorization", "x-api-key", "anthropic-version", "content-type"):
            assert server.headers[-2].get(name) == server.headers[-1].get(name)


def test_the_proxy_variables_are_followed(server, monkeypatch):
    with serve(longer) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1").replace("//", "//me:word@"))
        monkeypatch.setenv("no_proxy", "example.org")
        queries.try_judge(config(), endpoint := endpoint_at(server))
        assert (proxy.calls, server.calls, "Proxy-Authorization" in proxy.headers[0]) == (1, 0, True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        queries.try_judge(config(), endpoint)
        assert (proxy.calls, server.calls) == (1, 1)


def test_a_certificate_is_trusted_only_if_the_variable_names_it(monkeypatch, tmp_path):
    with serve(longer, certificate=tmp_path / "certificate.pem") as server:
        with pytest.raises(BadInput, match=r"cannot be reached.*certificate"):
            queries.try_judge(config(), endpoint := endpoint_at(server))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
        assert queries.try_judge(config(), endpoint).ok


def test_an_endpoints_own_headers_are_sent_and_stored_nowhere_in_clear(server):
    server.respond = lambda body: completion(says("A", f"You sent {dict(server.headers[-1])} and gateway-secret"))
    work(start(endpoint_at(server, headers="X-Gateway: Bearer gateway-secret\r\n\nOpenAI-Project: proj_12345"), 1))
    sent = server.headers[-1]
    assert (sent["X-Gateway"], sent["OpenAI-Project"]) == ("Bearer gateway-secret", "proj_12345")
    stored = str([*Endpoint.objects.values(), *Call.objects.values()])
    assert ("gateway-secret" in stored, "proj_12345" in stored, "[key]" in stored) == (False, False, True)


def test_a_reply_is_not_reused_under_other_headers(server):
    for route in ("one", "other", "other"):
        work(start(endpoint_at(server, headers=f"X-Route: {route}"), 1))
    assert server.calls == 4


@pytest.mark.parametrize("status", [200, 500])
def test_an_endless_response_is_dropped_and_is_no_verdict(server, status):
    async def endless(response: web.StreamResponse):
        for _ in range(1000):
            await response.write(b" " * 100_000)
            await asyncio.sleep(0)
            sent.append(1)

    sent = []
    server.respond = lambda body: Raw(status, endless)
    with pytest.raises(BadInput, match="passed 5,000,000 bytes"):
        queries.try_judge(config(), endpoint_at(server))
    assert len(sent) < 500


@pytest.mark.parametrize(
    ("given", "called", "header"),
    [
        ("/", "/openai/v1/chat/completions", "Authorization"),
        ("/openai/v1/", "/openai/v1/chat/completions", "Authorization"),
        ("/openai/responses?api-version=2025-04-01-preview", "/openai/v1/chat/completions", "Authorization"),
        ("/openai/v1?api-version=preview", "/openai/v1/chat/completions?api-version=preview", "api-key"),
        (
            "/openai/deployments/ours/chat/completions?api-version=2024-10-21",
            "/openai/deployments/ours/chat/completions?api-version=2024-10-21",
            "api-key",
        ),
    ],
)
def test_azures_addresses_work_as_its_portal_shows_them(server, given, called, header):
    url = server.url.removesuffix("/v1") + given
    queries.try_judge(config(), actions.save_endpoint(name="Azure", provider="azure", base_url=url, key="our-own-key"))
    assert (server.paths[0], server.headers[0][header].endswith("our-own-key")) == (called, True)


def test_openrouter_is_told_not_to_compress_beside_the_judges_own_plugins(server):
    off, endpoint = {"id": "context-compression", "enabled": False}, endpoint_at(server, provider="openrouter")
    for plugins in ([{"id": "web"}], [{"id": "context-compression"}]):
        queries.try_judge(config(extra={"plugins": plugins}), endpoint)
    queries.try_judge(config(), endpoint)
    sent = [body["plugins"] for body in server.requests]
    assert sent == [[{"id": "web"}, off], [{"id": "context-compression"}], [off]]
    assert "transforms" not in server.requests[-1]


def test_anthropic_gets_a_users_schema_closed_and_in_its_order(server):
    properties = {"score": {"type": "integer", "minimum": 1}, "verdict": {"type": "string"}}
    server.respond = lambda body: says("pass")
    judge = config(**CLASSIFY, schema={"type": "object", "properties": properties})
    queries.try_judge(judge, endpoint_at(server, provider="anthropic"))
    schema = server.requests[0]["output_config"]["format"]["schema"]
    assert (schema["additionalProperties"], list(schema["properties"])) == (False, ["score", "verdict"])
    assert ("minimum" in schema["properties"]["score"], schema["properties"]["verdict"]["enum"]) == (
        False,
        ["pass", "fail"],
    )


@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
def test_a_seed_is_refused_before_any_call_where_the_provider_takes_none(server, provider):
    with pytest.raises(BadInput, match="takes no seed"):
        start(endpoint_at(server, provider=provider), 1, config(seed=1))


@pytest.mark.parametrize("text", ["9876543210123 " * 340, "проверка " * 910], ids=["numbers", "russian"])
@pytest.mark.parametrize("window", [4096, None])
def test_a_prompt_that_ollama_cut_to_half_its_window_fails(server, text, window):
    server.loaded = window and {"models": [{"name": "gpt-4o-mini:latest", "context_length": window}]}
    server.respond = lambda body: completion(B, usage=(2050, 9)) | {"system_fingerprint": "fp_ollama"}
    assert queries.try_judge(config(), endpoint_at(server), items(1)[0][1] | {"question": text}).failure == "too_long"


def using(model, **usage):
    body = completion(B, model=model, usage=(10_000, 0))
    return body | {"usage": body["usage"] | usage}


@pytest.mark.parametrize(
    ("provider", "response", "usd"),
    [
        ("openai", using("gpt-5.6"), 0.05),
        ("openai", using("gpt-5.6", prompt_tokens_details={"cache_write_tokens": 10_000}), 0.0625),
        ("openai", using("gpt-5.6", prompt_tokens_details={"cached_tokens": 10_000}), 0.005),
        ("openai", using("gpt-5.6", prompt_tokens_details={"cached_tokens": 99_000}), 0.005),
        ("openai", using("gpt-5.6", cost=7), 0.05),
        ("openrouter", using("unlisted", cost=0.5), 0.5),
        ("openrouter", using("unlisted", cost=0.5, is_byok=True, cost_details={"upstream_inference_cost": 9}), 9.5),
        ("openrouter", using("unlisted", cost="free"), None),
        ("openrouter", error(403, "No", metadata={"error_type": "refusal"}), 0),
        (
            "anthropic",
            message(B, model="claude-haiku-4-5") | {"usage": {"cache_creation_input_tokens": 10_000}},
            0.0125,
        ),
    ],
)
def test_what_a_call_cost(server, provider, response, usd):
    server.respond = lambda body: response
    verdict = queries.try_judge(config(model="ours"), endpoint_at(server, provider=provider))
    assert verdict.usd == pytest.approx(usd)


@pytest.mark.parametrize(
    ("provider", "model", "usage", "each"),
    [
        ("openai", "gpt-5.6", {"prompt_tokens_details": {"cache_write_tokens": 10_000}}, 0.0625),
        ("openrouter", "openai/gpt-4o-mini", {"cost": 0.07}, 0.07),
    ],
)
def test_a_money_cap_holds_when_calls_cost_more_than_their_list_price(server, provider, model, usage, each):
    server.respond = lambda body: using(model, **usage)
    run = start(endpoint_at(server, provider=provider), 40, config(model=model, max_tokens=10), caps=Caps(usd=1))
    assert (work(run).pause_kind, 0.8 < server.calls * each <= 1) == ("cap", True)
