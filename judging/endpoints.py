"""Adding, changing, switching off and removing endpoints."""

from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F

from blindcheck.errors import BadInput, Refused
from blindcheck.judges import parse_endpoint
from blindcheck.judges.presets import PRESETS
from judging import credentials, ledger
from judging.models import DATABASE, Endpoint, Run
from judging.providers import request_headers

# The pauses that a change to the endpoint may cure. If it does not, the run pauses again after a call or two.
CURABLE = [Run.Pause.ENDPOINT, Run.Pause.KEY, Run.Pause.MONEY, Run.Pause.REJECTED, Run.Pause.OUTAGE]


def save_endpoint(
    *,
    name: str,
    provider: str = "",
    base_url: str = "",
    key: str | None = None,
    api_key_env: str = "",
    headers: str | None = None,
    headers_env: str = "",
    concurrency: int | None = None,
    per_minute: int | None = None,
    timeout: float = 300,
    simulated: bool = False,
    command_line: bool = False,
    endpoint: Endpoint | None = None,
) -> Endpoint:
    """Adds an endpoint, or changes the one given and resumes the runs that wait for it.

    `headers` is lines of `Name: value`. For it and for `key`, None keeps what is stored, and "" removes it.
    """
    settings = {"provider": provider, "base_url": base_url, "api_key_env": api_key_env, "headers_env": headers_env}
    values = _checked(name, settings | {"concurrency": concurrency, "per_minute": per_minute, "timeout": timeout})
    if key and api_key_env:
        raise BadInput("`api_key_env`: give the key or the name of its environment variable, not both.")
    if key is not None or api_key_env:
        values["encrypted_key"] = credentials.encrypt(credentials.checked_key((key or "").strip()))
    if headers is not None:
        values["encrypted_headers"] = credentials.encrypt(headers.strip())
    try:
        with transaction.atomic(DATABASE):
            if endpoint is None:
                saved = Endpoint.objects.create(**values, simulated=simulated, command_line=command_line)
            else:
                saved = _lock(endpoint)
                _change(saved, **values, state=_state_after(saved, values))
            # Headers that cannot be sent undo the save. A key's variable may be set for the workers alone.
            saved.read_headers()
            if not saved.api_key_env:
                request_headers(saved)
    except IntegrityError:
        raise BadInput(f"`name`: there is already an endpoint named {name.strip()!r}. Choose another.") from None
    if endpoint:
        endpoint.refresh_from_db()
    return saved


def switch_endpoint(endpoint: Endpoint, *, on: bool) -> None:
    """While it is off it is not offered, and gets no calls. Its runs pause, and resume when it is switched on."""
    with transaction.atomic(DATABASE):
        _lock(endpoint)
        _change(endpoint, state=Endpoint.State.ON if on else Endpoint.State.OFF)


def delete_endpoint(endpoint: Endpoint) -> None:
    """If judges have used it, its name and address stay with them. Its key and headers go, and it gets no calls."""
    with transaction.atomic(DATABASE):
        if _lock(endpoint).judges.exists():
            _change(endpoint, state=Endpoint.State.DELETED, encrypted_key="", api_key_env="", encrypted_headers="")
        else:
            Endpoint.objects.filter(pk=endpoint.pk).delete()


def _checked(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    given = parse_endpoint(settings)
    provider = given.preset_name
    base_url = given.base_url or PRESETS[provider].base_url
    if provider == "anthropic":
        base_url = base_url.removesuffix("/messages").removesuffix("/v1")  # Each request adds both.
    if not 1 <= len(name.strip()) <= 100:
        raise BadInput("`name`: give the endpoint a name of at most 100 characters.")
    if not 1 <= len(base_url) <= 2000:
        raise BadInput("`base_url`: give the endpoint's address, such as http://127.0.0.1:11434/v1.")
    concurrency = given.concurrency or PRESETS[provider].concurrency
    filled_in = {"name": name.strip(), "provider": provider, "base_url": base_url, "concurrency": concurrency}
    return given.model_dump() | filled_in


def _state_after(before: Endpoint, values: dict[str, Any]) -> str:
    """Refuses a change that would send a stored secret to another address."""
    if before.base_url != values["base_url"]:
        if before.encrypted_key and "encrypted_key" not in values:
            raise BadInput("`key`: Enter the key again. A stored key is never sent to a new address.")
        if before.encrypted_headers and "encrypted_headers" not in values:
            raise BadInput("`headers`: Enter the headers again. Stored ones are never sent to a new address.")
    had_key = bool(before.encrypted_key or before.api_key_env)
    has_key = bool(values.get("encrypted_key", before.encrypted_key) or values["api_key_env"])
    if before.state == Endpoint.State.ON and had_key and not has_key:
        return Endpoint.State.KEY_REMOVED
    if before.state == Endpoint.State.KEY_REMOVED and has_key:
        return Endpoint.State.ON
    return before.state


def _lock(endpoint: Endpoint) -> Endpoint:
    current = Endpoint.objects.exclude(state=Endpoint.State.DELETED).select_for_update().filter(pk=endpoint.pk).first()
    if current is None:
        raise Refused(f"The endpoint {endpoint.name} has been deleted.")
    return current


def _change(endpoint: Endpoint, **values: Any) -> None:
    """The new revision ends the batch that is calling with the old settings."""
    Endpoint.objects.filter(pk=endpoint.pk).update(**values, revision=F("revision") + 1)
    endpoint.refresh_from_db()
    runs = Run.objects.filter(judge__endpoint=endpoint)
    ledger.resume(runs.filter(pause_kind__in=CURABLE))
    if endpoint.why_closed:
        ledger.pause(runs.filter(calls_done__lt=F("calls_total")), Run.Pause.ENDPOINT, endpoint.why_closed)
