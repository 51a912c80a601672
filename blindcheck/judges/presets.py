"""What differs between the providers that we know. Plain data, so that pages can list them with no SDK loaded."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Preset:
    label: str
    base_url: str = ""  # Empty when every installation has its own.
    key_env: str = ""  # The usual variable. Empty when the provider needs no key.
    concurrency: int = 16
    prices: str = ""  # The provider's id in genai-prices. Empty when its prices cannot be known.
    token_limit: str = "max_tokens"  # The request field that caps a reply.
    takes_seed: bool = True
    body: dict[str, Any] = field(default_factory=dict)


PRESETS = {
    "openai": Preset("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", 16, "openai", "max_completion_tokens"),
    "azure": Preset("Azure OpenAI", "", "AZURE_OPENAI_API_KEY", 16, "azure", "max_completion_tokens"),
    "anthropic": Preset(
        "Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", 8, "anthropic", takes_seed=False
    ),
    "gemini": Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        16,
        "google",
        takes_seed=False,
    ),
    # Unless told not to, OpenRouter routes to providers that drop parameters, and cuts the middle out of long prompts.
    "openrouter": Preset(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        prices="openrouter",
        body={"provider": {"require_parameters": True}, "plugins": [{"id": "context-compression", "enabled": False}]},
    ),
    "ollama": Preset("Ollama", "http://127.0.0.1:11434/v1", concurrency=2),
    "vllm": Preset("vLLM", "http://127.0.0.1:8000/v1", concurrency=32),
    "llamacpp": Preset("llama.cpp", "http://127.0.0.1:8080/v1", concurrency=4),
    "compatible": Preset("Another OpenAI-style endpoint"),
}


def preset_for(base_url: str) -> str:
    """The preset that an address implies."""
    parts = urlsplit(base_url)
    if (parts.hostname or "").endswith((".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")):
        return "azure"
    if parts.query.startswith("api-version="):  # Azure behind a gateway.
        return "azure"
    if parts.port == 11434:
        return "ollama"
    hosted = {urlsplit(preset.base_url).hostname: name for name, preset in PRESETS.items() if preset.key_env}
    return hosted.get(parts.hostname or "", "compatible")


def request_url(provider: str, base_url: str) -> str:
    """Where the calls to an endpoint are posted."""
    parts = urlsplit(base_url)
    if provider == "anthropic":
        return parts._replace(path=f"{parts.path}/v1/messages").geturl()
    if provider == "azure" and parts.path in ("", "/openai", "/openai/responses", "/openai/v1/responses"):
        # Azure's portal shows these addresses for a resource. Its v1 API takes no dated version.
        parts = parts._replace(path="/openai/v1", query="")
    return parts._replace(path=f"{parts.path}/chat/completions").geturl()
