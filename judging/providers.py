"""One request to a model, through its maker's SDK. The SDKs are imported late, since each takes about a second."""

import asyncio
import logging
import re
from typing import Any

from blindcheck.judges import JudgeConfig
from blindcheck.judges.presets import PRESETS
from judging import ollama, prices, replies
from judging.models import Endpoint
from judging.prompts import Prompt
from judging.responses import Kind, Reply, Trouble, interpret

ANTHROPIC_MAX_TOKENS = 4096  # It requires a cap. This one leaves room for thinking.
MAX_KEPT_CHARACTERS = 100_000

# At debug level these would log item text, and at info level a line for every call.
for _library in ("openai", "anthropic", "httpx", "httpx2"):
    logging.getLogger(_library).setLevel(logging.WARNING)


def reply_limit(config: JudgeConfig, provider: str) -> int | None:
    """The most tokens that a request allows its reply."""
    return config.max_tokens or (ANTHROPIC_MAX_TOKENS if provider == "anthropic" else None)


def request_body(config: JudgeConfig, provider: str, prompt: Prompt, draw: int) -> dict[str, Any]:
    """A setting that the judge leaves unset is not sent, since reasoning models reject most of them."""
    preset = PRESETS[provider]
    body: dict[str, Any] = {"model": config.model, "temperature": config.temperature, "top_p": config.top_p}
    if provider == "anthropic":
        output: dict[str, Any] = {"effort": config.reasoning_effort} if config.reasoning_effort else {}
        if config.structured_output:
            output["format"] = {"type": "json_schema", "schema": prompt.schema}
        body |= {"system": prompt.system, "messages": prompt.messages[1:], "output_config": output or None}
        body["max_tokens"] = reply_limit(config, provider)
    else:
        body |= {"messages": prompt.messages, "reasoning_effort": config.reasoning_effort}
        body[preset.token_limit] = config.max_tokens
        body["seed"] = None if config.seed is None else config.seed + draw  # One seed would make all draws alike.
        if config.structured_output:
            schema = {"name": "verdict", "schema": prompt.schema, "strict": _is_strict(prompt.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
    extra = preset.body | config.extra
    for name, default in preset.body.items():
        if isinstance(default, dict) and isinstance(extra[name], dict):
            extra[name] = default | extra[name]
    return {name: value for name, value in body.items() if value is not None} | extra


class Client:
    """Raises BadInput if the endpoint's key cannot be read. Nothing that it returns holds the key."""

    def __init__(self, endpoint: Endpoint, timeout: float | None = None) -> None:
        self.endpoint, self.timeout = endpoint, timeout or endpoint.timeout
        self._key = endpoint.read_key()
        self._sdk: Any
        if endpoint.provider == "anthropic":
            import anthropic

            self._sdk, make, self._path = anthropic, anthropic.AsyncAnthropic, "/v1/messages"
        else:
            import openai

            self._sdk, make, self._path = openai, openai.AsyncOpenAI, "/chat/completions"  # type: ignore[assignment]
        limits = type(self._sdk.DEFAULT_CONNECTION_LIMITS)(max_connections=1024, keepalive_expiry=4)
        self._client = make(
            api_key=self._key or "none",  # Given no key, an SDK would send the one in its usual variable.
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=self._sdk.Timeout(None, connect=20),
            http_client=self._sdk.DefaultAioHttpClient(limits=limits, follow_redirects=False),
        )

    async def close(self) -> None:
        await self._client.close()

    async def ask(self, config: JudgeConfig, prompt: Prompt, body: dict[str, Any]) -> Reply | Trouble:
        result = await self._send(prompt, body)
        if isinstance(result, Trouble):
            printable = (c if c.isprintable() else " " for c in self._clean(result.message)[:500])
            result.message = " ".join("".join(printable).split())
            return result
        if not result.failure:
            try:
                result.verdict, result.reason = replies.read(result.reply, config.choices)
            except replies.Unreadable as why:
                result.failed("unreadable", str(why))
        result.reply, result.reason = self._clean(result.reply), self._clean(result.reason)
        result.served_model = self._clean(result.served_model)[:200]
        result.usd = self._price(config, result)
        return result

    async def _send(self, prompt: Prompt, body: dict[str, Any]) -> Reply | Trouble:
        provider = self.endpoint.provider
        try:
            # The typed methods would cost more time than all the rest of a call, and hide errors that come in a 200.
            async with asyncio.timeout(self.timeout):
                text = await self._client.post(self._path, body=body, cast_to=str)
        except self._sdk.APIStatusError as error:
            return interpret(provider, error.status_code, error.response.headers, error.response.text)
        except TimeoutError:
            return Trouble(Kind.TIMEOUT, f"No reply came within {self.timeout:g} seconds.")
        except Exception as error:  # The SDKs wrap some of aiohttp's errors and let others through.
            cause = error.__cause__ or error
            if "cannot connect" in str(cause).lower():
                return Trouble(Kind.UNREACHABLE, str(cause))
            return Trouble(Kind.BROKEN, f"The connection failed: {str(cause) or type(cause).__name__}")
        result = interpret(provider, 200, {}, text)
        if provider in ("ollama", "compatible") and isinstance(result, Reply) and result.failure in ("", "cut_off"):
            signed = ollama.FINGERPRINT in text
            window = await self._ollamas_window(body["model"]) if signed else None
            sent = prompt.system + prompt.user
            ollama.fail_if_cut(result, sent, surely_ollama=signed or provider == "ollama", window=window)
        return result

    async def _ollamas_window(self, model: str) -> int | None:
        """Asked after every reply, since it changes whenever the model is loaded anew."""
        url = f"{self.endpoint.base_url.removesuffix('/v1')}/api/ps"
        try:
            async with asyncio.timeout(10):
                return ollama.window(await self._client.get(url, cast_to=str), model)
        except Exception:  # A proxy in front may not pass this on.
            return None

    def _price(self, config: JudgeConfig, reply: Reply) -> float | None:
        if not reply.tokens_in:
            return 0.0 if reply.failure in ("filtered", "too_long") and not reply.served_model else None
        for model in (reply.served_model or config.model, config.model):
            if (usd := prices.price(self.endpoint.provider, model, reply.tokens_in, reply.tokens_out)) is not None:
                return usd
        return None

    def _clean(self, text: str) -> str:
        """Text that both databases can store, without the key, which some endpoints echo."""
        if len(self._key) >= 8:
            text = text.replace(self._key, "[key]").replace(self._key.replace("/", "\\/"), "[key]")
        elif len(self._key) >= 4:  # Anything shorter is a placeholder, and would match ordinary words.
            text = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", "[key]", text)
        return text[:MAX_KEPT_CHARACTERS].replace("\0", "\ufffd").encode(errors="replace").decode()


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
