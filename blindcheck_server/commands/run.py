"""Answers a code judge's calls for a server. It opens no database."""

import argparse
import asyncio
import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp

from blindcheck.errors import BadInput
from blindcheck.judges import EndpointConfig, load_judge_file, parse_endpoint, to_toml
from blindcheck_server import own_code
from judging.code.pool import Launch
from judging.code.runner import Runner, ServerAway

TOKEN = "BLINDCHECK_RUNNER_TOKEN"
TIMEOUT_SECONDS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("judge", metavar="JUDGE.toml", type=Path)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--server", metavar="URL", help=f"its runner token goes in {TOKEN}")
    job.add_argument("--describe", action="store_true", help="print the judge with its files' digests, to upload")
    parser.add_argument("--concurrency", metavar="N", type=int, help="calls in flight, in place of the judge file's")
    own_code.add_python_argument(parser)


def run(args: argparse.Namespace) -> int:
    config, limits = load_judge_file(args.judge)
    if not config.code:
        raise BadInput(f"{args.judge} has no [code] table. The server makes this judge's calls itself.")
    if args.describe:
        sys.stdout.buffer.write(to_toml(config).encode())
        return 0
    limits = limits or EndpointConfig()
    if args.concurrency is not None:
        limits = parse_endpoint(limits.model_dump() | {"concurrency": args.concurrency})
    if not args.server.startswith(("http://", "https://")):
        raise BadInput("--server must be an address that starts with http:// or https://.")
    token = (os.environ.get(TOKEN) or os.environ.get("BLINDCHECK_TOKEN", "")).strip()
    if not (token and token.isascii() and token.isprintable()):
        raise BadInput(f"Set {TOKEN} to a runner token. A lead can make one on the project's Runners page.")
    asyncio.run(serve(own_code.launch(args, config, limits), args.server.rstrip("/"), token))
    return 0


async def serve(launch: Launch, server: str, token: str) -> None:
    headers, timeout = {"Authorization": f"Bearer {token}"}, aiohttp.ClientTimeout(total=TIMEOUT_SECONDS)
    async with aiohttp.ClientSession(headers=headers, timeout=timeout, trust_env=True) as session:
        runner = Runner(launch, partial(post, session, server))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, runner.stop)
        await runner.run()
    launch.say(f"Stopped. Calls answered: {runner.answered:,}.")


async def post(session: aiohttp.ClientSession, server: str, route: str, body: dict[str, Any]) -> dict[str, Any]:
    """It follows no redirect, which would carry the token to an address that the user did not name."""
    try:
        async with session.post(f"{server}/api/runner/{route}", json=body, allow_redirects=False) as response:
            if response.status >= 500 or response.status in (408, 429):
                raise ServerAway(f"{server} answered with the status {response.status}.")
            answer = await response.json() if response.content_type == "application/json" else None
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise ServerAway(f"Cannot reach {server}: {str(error).rstrip('.') or 'it took too long'}.") from error
    if not isinstance(answer, dict) or (response.status != 200 and "detail" not in answer):
        raise BadInput(
            f"{server} did not answer as a Blindcheck server does (status {response.status}). Check --server."
        )
    if response.status != 200:
        raise BadInput(f"{server} refused this runner. {answer['detail']}")
    return answer
