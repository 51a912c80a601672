"""Where a judge's calls go, and how fast."""

import re
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from blindcheck.judges.presets import PRESETS, preset_for
from blindcheck.judges.sections import Section

_AZURE_QUERY = r"(api-version=[\w.-]{1,40})?"


class EndpointConfig(Section):
    """A judge file's [endpoint] table. None of it is hashed."""

    provider: str = ""  # A preset's name. When empty, the address decides.
    base_url: str = ""
    api_key_env: str = ""
    headers_env: str = ""  # The variable that holds lines of `Name: value`.
    concurrency: int | None = Field(default=None, ge=1, le=1024)
    per_minute: int | None = Field(default=None, ge=1, le=10_000_000)
    timeout: float = Field(default=300, gt=0, le=3600)

    @property
    def preset_name(self) -> str:
        return self.provider or preset_for(self.base_url)

    @field_validator("provider")
    @classmethod
    def _check_provider(cls, provider: str) -> str:
        if provider and provider.lower() not in PRESETS:
            raise ValueError(f"{provider!r} is not one of: {', '.join(PRESETS)}.")
        return provider.lower()

    @field_validator("base_url")
    @classmethod
    def _check_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in url):
            raise ValueError("it must be an address that starts with http:// or https://.")
        if parts.username or parts.password or parts.fragment or not re.fullmatch(_AZURE_QUERY, parts.query):
            raise ValueError("it must hold no user name, password or query but api-version. Give the key separately.")
        address = url.partition("?")[0].rstrip("/").removesuffix("/chat/completions")
        return f"{address}?{parts.query}" if parts.query else address

    @field_validator("api_key_env", "headers_env")
    @classmethod
    def _check_variable(cls, name: str) -> str:
        # Capitals only, so that a key pasted here by mistake is refused before it is stored or shown.
        if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,99}", name):
            raise ValueError("it must be the name of a variable, in capitals, such as OPENAI_API_KEY; never the key.")
        if name.startswith("BLINDCHECK_") and name.endswith(("SECRET_KEY", "MASTER_KEY", "_URL", "_SECRET")):
            raise ValueError("that variable holds one of this installation's own secrets.")
        return name
