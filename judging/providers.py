"""One request to a model: what is sent to each provider, and what is kept of the response."""

import asyncio
import hmac
import json
from typing import Any

from blindcheck import keys
from blindcheck.errors import BadInput
from blindcheck.judges import JudgeConfig
from blindcheck.judges.presets import PRESETS, request_url
from judging import answers, anthropic_schema, credentials, ollama, prices, reading, transport
from judging.models import CODE, Endpoint
from judging.prompts import Prompt
from judging.responses import Kind, Reply, Trouble, interpret, storable

ANTHROPIC_MAX_TOKENS = 4096  # It requires a cap. This one leaves room for thinking.
ANTHROPIC_VERSION = "2026-10-21"  # The version of its API that responses.py reads.


def reply_limit(config: JudgeConfig, provider: str) -> int | None:
    """The most tokens that a request allows its reply."""
    return config.max_tokens or (ANTHROPIC_MAX_TOKENS if provider == "anthropic" else None)


def request_body(config: JudgeConfig, provider: str, prompt: Prompt, draw: int) -> dict[str, Any]:
    """A setting that the judge leaves unset is not sent, since reasoning models reject most of them."""
    if provider == CODE:
        return {"item": prompt.user}
    preset = PRESETS[provider]
    structured = config.structured_output and bool(prompt.schema)
    body: dict[str, Any] = {"model": config.model, "temperature": config.temperature, "top_p": config.top_p}
    if provider == "anthropic":
        output: dict[str, Any] = {"effort": config.reasoning_effort} if config.reasoning_effort else {}
        if structured:
            schema = anthropic_schema.closed(prompt.schema) if config.reply_schema else prompt.schema
            output["format"] = {"type": "json_schema", "schema": schema}
        body |= {"system": prompt.system or None, "messages": prompt.messages[-1:], "output_config": output or None}
        body["max_tokens"] = reply_limit(config, provider)
    else:
        body |= {"messages": prompt.messages, "reasoning_effort": config.reasoning_effort}
        body[preset.token_limit] = config.max_tokens
        body["seed"] = None if config.seed is None else config.seed + draw  # One seed would make all draws alike.
        if structured:
            schema = {"name": "verdict", "schema": prompt.schema, "strict": _is_strict(prompt.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
    body = {name: value for name, value in body.items() if value is not None}
    return body | _with_defaults(config.extra, preset.body)


def request_headers(endpoint: Endpoint) -> dict[str, str]:
    """The endpoint's key and its own headers, in clear. Raises BadInput if they cannot be read."""
    key, own = endpoint.read_key(), endpoint.read_headers()
    headers = {"anthropic-version": ANTHROPIC_VERSION} if endpoint.provider == "anthropic" else {}
    if key:
        # Azure's dated APIs take a bearer token for an Entra ID token.
        dated_azure = endpoint.provider == "azure" and "?" in request_url(endpoint.provider, endpoint.base_url)
        name, value = ("api-key", key) if dated_azure else ("authorization", f"Bearer {key}")
        if name in own:
            raise BadInput(f"The key is sent as the header {name.title()}, so the headers cannot set that too.")
        headers[name] = value
    return headers | own


class Client:
    """Raises BadInput if nothing may be sent to the endpoint. Nothing that it returns holds the key or a header."""

    def __init__(self, endpoint: Endpoint, timeout: float | None = None) -> None:
        if endpoint.why_closed:
            raise BadInput(endpoint.why_closed)
        self.endpoint, self.timeout = endpoint, timeout or endpoint.timeout
        self._url = request_url(endpoint.provider, endpoint.base_url)
        self._headers = request_headers(endpoint)
        self._transport: transport.Transport | None = None

        own = endpoint.read_headers()
        tokens = [value.split()[-1] for value in own.values()]  # Without a "Bearer" before them.
        self._secrets = sorted({endpoint.read_key(), *own.values(), *tokens}, key=len, reverse=True)
        # All that decides which model answers, beside the request. A gateway may route by a header.
        self.destination = [endpoint.provider, endpoint.base_url]
        if own:
            listed = json.dumps(own, sort_keys=True).encode()
            self.destination.append(hmac.digest(keys.secret("master").encode(), listed, "sha256").hex())

    async def close(self) -> None:
        if self._transport:
            await self._transport.close()

    async def ask(self, config: JudgeConfig, prompt: Prompt, body: dict[str, Any]) -> Reply | Trouble:
        result = await self._send(prompt, body)
        if isinstance(result, Trouble):
            printable = (c if c.isprintable() else " " for c in self._clean(result.message)[:500])
            result.message = " ".join("".join(printable).split())
            if result.billed:
                result.billed.usd = self._price(config, result.billed)
            return result
        if not result.failure:
            read = reading.read(config, prompt, result.reply)
            answers.fill(result, {name: one._replace(reason=self._clean(one.reason)) for name, one in read.items()})
        result.usd = self._price(config, result)
        result.reply = self._clean(result.reply)
        result.served_model = self._clean(result.served_model)[:200]
        return result

    async def _send(self, prompt: Prompt, body: dict[str, Any]) -> Reply | Trouble:
        provider = self.endpoint.provider
        try:
            async with asyncio.timeout(self.timeout):
                response = await self._request(self._url, json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        except TimeoutError:
            return Trouble(Kind.TIMEOUT, f"No reply came within {self.timeout:g} seconds.", billed=Reply())
        except transport.ResponseTooLarge:
            return Trouble(Kind.BROKEN, f"The response passed {transport.MAX_RESPONSE_BYTES:,} bytes.", billed=Reply())
        except transport.Unreachable as error:
            return Trouble(Kind.UNREACHABLE, str(error))
        except transport.ConnectionFailed as error:
            return Trouble(Kind.BROKEN, f"The connection failed: {error}")
        result = interpret(provider, response.status, response.headers, response.text)
        if provider in ("ollama", "compatible") and isinstance(result, Reply) and result.failure in ("", "cut_off"):
            signed = ollama.FINGERPRINT in response.text
            window = await self._ollamas_window(body["model"]) if signed else None
            sent = prompt.system + prompt.user
            ollama.fail_if_cut(result, sent, surely_ollama=signed or provider == "ollama", window=window)
        return result

    async def _request(self, url: str, body: bytes | None = None) -> transport.Response:
        self._transport = self._transport or transport.Transport(self._url, self._headers)
        return await self._transport.send(url, body)

    async def _ollamas_window(self, model: str) -> int | None:
        """Asked after every reply, since it changes whenever the model is loaded anew."""
        url = f"{self.endpoint.base_url.removesuffix('/v1')}/api/ps"
        try:
            async with asyncio.timeout(10):
                return ollama.window((await self._request(url)).text, model)
        except Exception:  # A proxy in front may not pass this on.
            return None

    def _price(self, config: JudgeConfig, reply: Reply) -> float | None:
        if reply.usd is not None:
            return reply.usd
        if not reply.tokens_in:  # An error response that fails the call is free.
            return 0.0 if reply.failure in ("filtered", "refused", "too_long") and not reply.served_model else None
        usage = (reply.tokens_in, reply.tokens_out, reply.cache_read, reply.cache_written)
        for model in (reply.served_model[:200] or config.model, config.model):
            if (usd := prices.price(self.endpoint.provider, model, *usage)) is not None:
                return usd
        return None

    def _clean(self, text: str) -> str:
        return storable(credentials.hide(text, self._secrets))


def _with_defaults(extra: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """The judge's own request fields, with what they leave unsaid of a preset's tables and of its list of plugins."""
    merged = defaults | extra
    for name in defaults.keys() & extra.keys():
        default, own = defaults[name], extra[name]
        if isinstance(default, dict) and isinstance(own, dict):
            merged[name] = default | own
        elif isinstance(default, list) and isinstance(own, list):
            named = [plugin.get("id") for plugin in own if isinstance(plugin, dict)]
            merged[name] = own + [plugin for plugin in default if plugin["id"] not in named]
    return merged


def _is_strict(schema: Any) -> bool:
    """Whether OpenAI's strict mode takes the schema: every object is closed, and requires all its properties."""
    if isinstance(schema, list):
        return all(map(_is_strict, schema))
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(schema.get("properties", ()))
    ):
        return False
    return all(map(_is_strict, schema.values()))
