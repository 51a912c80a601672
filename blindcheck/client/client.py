"""A server as a whole: who you are, your projects, and the gate."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from blindcheck.client import gate, uploads
from blindcheck.client.connection import Connection
from blindcheck.client.judges import Judge
from blindcheck.client.projects import Project
from blindcheck.client.resources import Listing, listing
from blindcheck.errors import BadInput

if TYPE_CHECKING:
    from blindcheck.records.gate import Decision


class Client:
    """Does all that a Blindcheck server's API does. Most of it starts at `project()`.

    Parameters
    ----------
    url
        The server's address. By default, BLINDCHECK_SERVER.
    token
        An API token from your account page. By default, BLINDCHECK_TOKEN.
    timeout
        Seconds for which the server may be silent during one request.

    Raises
    ------
    BadInput, Refused
        From any method, with the server's own words: a value cannot be used, or the answer is no.
    blindcheck.client.Unreachable
        From any method, if the server still does not answer after three retries.

    Examples
    --------
    >>> project = Client().project()  # doctest: +SKIP
    >>> project.validate("items.csv", "judge.toml").wait().save("record.json")  # doctest: +SKIP
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 600) -> None:
        named_by = "BLINDCHECK_SERVER" if url is None else "`url`"
        if url is None and not (url := os.environ.get("BLINDCHECK_SERVER")):
            raise BadInput("Give the server's address as `url`, or set BLINDCHECK_SERVER.")
        self._connection = Connection(url, token, named_by=named_by, timeout=timeout)

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._connection.close()

    def me(self) -> dict[str, Any]:
        """Whose token this is: `id`, `username` and `is_admin`."""
        return self._connection.get("me")

    def projects(self) -> Listing[Project]:
        """Those in which you have a role."""
        return listing(Project, self._connection, "")

    def project(self, which: str | int | None = None) -> Project:
        """By its name or id. With neither, your only one."""
        yours = self.projects()
        found = [each for each in yours if which in (None, each.name, each.id)]
        if len(found) == 1:
            return found[0]
        if isinstance(which, int) and self.me()["is_admin"]:  # An admin may staff a project without being in it.
            return Project(self._connection, "", {"id": which, "name": "", "roles": []})
        if not yours:
            raise BadInput("This token's owner is in no project. Ask a lead or an admin to add them.")
        names = ", ".join(f"“{each.name}” (id {each.id})" for each in yours)
        raise BadInput(f"Give project() the name or id of one of yours: {names}.")

    def gate(self, judge: Judge | uploads.JudgeSettings, *, question: str | Sequence[str] = ()) -> "Decision":
        """May a pipeline rely on this judge? A refusal is an answer too, so read `exit_code`: 0 is a pass."""
        return gate.ask(self._connection, judge, question, None)

    def status(self, record: Mapping[str, Any]) -> dict[str, str]:
        """Whether a signed record's judge has `moved` since, and this server's public key as `signer`."""
        body = {"record_hash": record["hash"], "config_hash": record["config_hash"]}
        return self._connection.ask("status", body | {"validated_at": record["validated_at"]})
