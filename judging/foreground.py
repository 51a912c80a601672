"""A command's run: its own process makes the calls, with the workers' loop and store, for as long as it lives."""

import hmac
import json
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import transaction
from filelock import FileLock, Timeout

from blindcheck import keys
from blindcheck.errors import BadInput
from blindcheck.judges import EndpointConfig, JudgeConfig
from blindcheck.judges.presets import PRESETS, preset_for
from judging import actions, batch, ledger, queries
from judging.caps import Caps
from judging.code.pool import DEFAULT_CONCURRENCY, Launch
from judging.models import CODE, DATABASE, Endpoint, Judge, Run

FOREGROUND_SECONDS = 10  # A killed command's run is left alone after this long.


def open_run(
    *,
    config: JudgeConfig,
    settings: EndpointConfig,
    items_hash: str,
    caps: Caps,
    fresh: bool = False,
    served_models: tuple[str, ...] = (),
    usual_failures: float | None = None,
) -> Run:
    """The same run as last time if judge, endpoint and items are the same, resumed under these caps."""
    with FileLock(keys.data_dir() / "commands.lock"):
        endpoint = _endpoint_for_code(config, settings) if config.code else _endpoint(settings)
        judge = Judge.objects.filter(project_id=None, endpoint=endpoint, hash=config.hash).first()
        judge = judge or actions.create_judge(project_id=None, name=config.model, config=config, endpoint=endpoint)
        key = f"command:{_digest(judge.pk, items_hash, fresh, sorted(served_models))}"
        if fresh:  # An unfinished fresh run is resumed; a finished one is not what was asked for.
            actions.delete_runs(run for run in Run.objects.filter(key=key) if queries.progress(run).finished)
        run = actions.start_run(judge=judge, key=key, caps=caps, fresh=fresh, served_models=served_models)
    with transaction.atomic(DATABASE):
        # The same calls may have been made before with no record to compare their failures with.
        Run.objects.filter(pk=run.pk).update(usual_failures=usual_failures)
        ledger.pause_if_too_many_failed(run.pk, config.calls_per_item)
    actions.resume_run(run, caps)
    return run


def make_calls(
    run: Run, *, stopping: Callable[[], bool], show: Callable[[queries.Progress], None], launch: Launch | None = None
) -> queries.Progress:
    """Returns when the run is finished or paused, or soon after `stopping`. A code judge needs its `launch`."""
    endpoint_id = run.judge.endpoint_id
    assert endpoint_id is not None
    renewed_at = 0.0

    def wanted() -> bool:
        nonlocal renewed_at
        if (now := time.time()) - renewed_at > 1:
            renewed_at = now
            Run.objects.filter(pk=run.pk).update(foreground_until=now + FOREGROUND_SECONDS)
        progress = queries.progress(run)
        show(progress)
        return progress.state == Run.State.RUNNING and not progress.finished

    try:
        while wanted() and not stopping():
            # If another command has the lock, its batch makes this run's calls too.
            with suppress(Timeout), FileLock(keys.data_dir() / f"endpoint-{endpoint_id}.lock", timeout=0.25):
                Endpoint.objects.filter(pk=endpoint_id).update(held_until=0)  # Any lease is a killed command's.
                batch.work(endpoint_id, stopping, wanted, launch)
    finally:
        Run.objects.filter(pk=run.pk).update(foreground_until=0)
    return queries.progress(run)


def _endpoint(settings: EndpointConfig) -> Endpoint:
    provider = settings.preset_name
    preset = PRESETS[provider]
    if not (settings.base_url or preset.base_url):
        raise BadInput("The judge file's [endpoint] needs a `base_url`, such as http://127.0.0.1:11434/v1.")
    # A provider's usual key goes to its own address only, unless the file names the variable.
    at_home = not settings.base_url or preset_for(settings.base_url) == provider
    variable = settings.api_key_env or (preset.key_env if at_home else "")
    secrets = Endpoint(api_key_env=variable, headers_env=settings.headers_env)
    secrets.read_key()
    headers = secrets.read_headers()

    # Commands share an endpoint, and so each other's calls, only if they have the same secrets and file locks.
    place = [socket.gethostname(), str(keys.data_dir())]
    identity = [provider, settings.base_url, variable, os.environ.get(variable), place]
    name = f"command:{_digest(*identity, *([settings.headers_env, headers] if headers else []))}"
    existing = Endpoint.objects.filter(name=name).first()
    values = settings.model_copy(update={"provider": provider, "api_key_env": variable}).model_dump()
    return actions.save_endpoint(name=name, **values, command_line=True, endpoint=existing)


def _endpoint_for_code(config: JudgeConfig, settings: EndpointConfig) -> Endpoint:
    name = f"command:{_digest(config.hash, socket.gethostname(), str(keys.data_dir()))}"
    limits = {"concurrency": settings.concurrency or DEFAULT_CONCURRENCY, "per_minute": settings.per_minute}
    return Endpoint.objects.update_or_create(name=name, provider=CODE, command_line=True, defaults=limits)[0]


def _digest(*parts: object) -> str:
    return hmac.digest(keys.secret("master").encode(), json.dumps(parts).encode(), "sha256").hex()
