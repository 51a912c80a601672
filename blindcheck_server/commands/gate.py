"""For CI: pass only if a record holds for the judge and its criteria were met."""

import argparse
import json
import os
from collections.abc import Mapping
from dataclasses import fields, replace
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from blindcheck.errors import BadInput
from blindcheck.judges import load_judge_file
from blindcheck.records.gate import Decision, gate, markdown
from blindcheck.records.verify import load, verify
from blindcheck.records.words import Standing
from blindcheck.report.terminal import printable

TIMEOUT_SECONDS = 60
MAX_ANSWER_BYTES = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit code: 0 passed, 1 refused, 2 bad input or no answer from the server, 3 inconclusive."
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("record", nargs="?", metavar="RECORD.json")
    source.add_argument("--server", metavar="URL", help="ask a running server, with the token in BLINDCHECK_TOKEN")
    parser.add_argument("--judge", metavar="JUDGE.toml", required=True, help="the judge that you are about to rely on")
    parser.add_argument("--project", type=int, metavar="ID", help="with --server (default: all of the token's)")
    parser.add_argument("--signer", metavar="KEY", help="accept only a record file signed with this public key")
    parser.add_argument("--summary", type=Path, metavar="FILE", help="add a Markdown summary to the end of this file")
    parser.add_argument("--json", action="store_true", help="print the decision as JSON")


def run(args: argparse.Namespace) -> int:
    config = load_judge_file(args.judge, imported=True).config.canonical()
    if args.server and args.signer is not None:
        raise BadInput("--signer is for a record file. A server answers for its own records.")
    if args.record is None:
        decision = ask(args.server, config, args.project)
    elif args.project is None:
        decision = from_file(args.record, config, args.signer)
    else:
        raise BadInput("--project is for --server. A record file belongs to no project.")
    if args.summary:
        with args.summary.open("a", encoding="utf-8") as file:
            file.write(markdown(decision))
    if args.json:
        print(json.dumps(decision.to_dict(), indent=2))
    else:
        checks = ["  {name}: {measured}, must be {bound}: {result}".format_map(check) for check in decision.checks]
        print("\n".join(map(printable, [f"{decision.headline}. {decision.reason}", *checks, *decision.notes])))
    return decision.exit_code


def from_file(path: str, config: Mapping[str, Any], signer: str | None) -> Decision:
    record = load(path)
    checked = verify(record, config, signer)
    decision = gate(record, Standing(intact=checked.intact, changed=checked.changed))
    return replace(decision, reason=" ".join([decision.reason, *checked.problems]))


class NoRedirects(HTTPRedirectHandler):
    """A redirect would carry the token to an address that the user did not name."""

    def redirect_request(self, *args: Any) -> None:
        return None


def ask(server: str, config: Mapping[str, Any], project_id: int | None) -> Decision:
    token = os.environ.get("BLINDCHECK_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise BadInput("Set BLINDCHECK_TOKEN to an API token from the server.")
    if not server.startswith(("http://", "https://")):
        raise BadInput("--server must be an address that starts with http:// or https://.")
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    try:
        body = json.dumps({"config": config, "project_id": project_id}).encode()
        request = Request(f"{server.rstrip('/')}/api/gate", body, headers)
        with build_opener(NoRedirects).open(request, timeout=TIMEOUT_SECONDS) as response:
            answer = json.loads(response.read(MAX_ANSWER_BYTES))
        return Decision(**{field.name: answer[field.name] for field in fields(Decision)})
    except HTTPError as error:
        cure = "Check BLINDCHECK_TOKEN." if error.code in (401, 403) else "Check --server, and the server's log."
        if error.code in (403, 404) and project_id is not None:
            cure = f"Check --server, and that the token's owner is a lead or reviewer in project {project_id}."
        raise BadInput(f"{server} answered with the status {error.code}. {cure}") from error
    except (OSError, HTTPException) as error:
        raise BadInput(f"Cannot reach {server}: {getattr(error, 'reason', error)}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise BadInput(f"{server} did not answer as a Blindcheck server does. Check --server.") from error
