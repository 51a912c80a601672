"""A command's question to a running server, with the token in BLINDCHECK_TOKEN."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, TypeVar

from blindcheck.errors import BadInput, UserError
from blindcheck.report.terminal import printable

TIMEOUT_SECONDS = 60
T = TypeVar("T")


def ask(server: str, route: str, body: Mapping[str, Any], *, read: Callable[[Any], T], named_by: str) -> T:
    """`read` takes the JSON answer apart. `named_by` is the option or variable that gave the address, for messages."""
    connections = import_module("blindcheck.client.connection")  # It is slow to load, and most commands need none.
    connection = connections.Connection(server, None, named_by=named_by, timeout=TIMEOUT_SECONDS)
    try:
        return read(connection.ask(route, body))
    except UserError as error:  # Even if the server refused the token's role: the exit code 1 is the gate's own "no".
        raise BadInput(printable(str(error))) from error
    except (ValueError, KeyError, TypeError) as error:
        raise connection.not_blindcheck() from error
