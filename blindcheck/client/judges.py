"""Judges, and the endpoints that they run on."""

from typing import Any

from blindcheck.client import uploads, workbench
from blindcheck.client.connection import Connection
from blindcheck.client.resources import Addressed, Resource, id_of, listing
from blindcheck.errors import BadInput


class Endpoint(Resource):
    collection = "endpoints"
    name: str


class Judge(Addressed):
    """One version of a judge."""

    collection = "judges"
    name: str
    hash: str
    parent_id: int | None
    endpoint_id: int | None
    config: dict[str, Any]
    created_at: str

    def new_version(
        self, judge: uploads.JudgeSettings, *, endpoint: Endpoint | int | str | None = None, name: str = ""
    ) -> "Judge":
        """`judge` holds all of its settings. The endpoint and the name stay as they are unless you give them."""
        body = {"config": uploads.settings_of(uploads.config_of(judge)), "name": name}
        if endpoint is not None:
            body["endpoint_id"] = endpoint_id(self._connection, self._parent, endpoint)
        return Judge(self._connection, self._parent, self._connection.write("POST", f"{self._path}/versions", body))

    def measure(
        self, *, against: "Judge | None" = None, caps: workbench.Caps = None, timeout: float | None = None
    ) -> dict[str, Any]:
        """Its figures on the project's open labels. With `against`, also what it fixed and broke against that one."""
        if against is None:
            return workbench.measure(self._connection, self._path, caps, timeout)
        against.measure(caps=caps, timeout=timeout)
        return workbench.measure(self._connection, self._path, caps, timeout, against=against.id)

    def suggest(
        self,
        question: str | None = None,
        *,
        model: str = "",
        endpoint: Endpoint | int | str | None = None,
        caps: workbench.Caps = None,
    ) -> workbench.Suggestion:
        """Has a model, by default the judge's own, suggest wording. This version must have been measured."""
        body: dict[str, Any] = {"question": question, "model": model, "caps": caps}
        if endpoint is not None:
            body["endpoint_id"] = endpoint_id(self._connection, self._parent, endpoint)
        started = self._connection.write("POST", f"{self._path}/suggestions", body)
        return workbench.Suggestion(self._connection, self._parent, started)


def endpoint_id(connection: Connection, parent: str, endpoint: Endpoint | int | str | None) -> Any:
    """Text is a name, and None means the only one that there is."""
    if endpoint is not None and not isinstance(endpoint, str):
        return id_of(endpoint, Endpoint)
    offered = listing(Endpoint, connection, parent)
    if not offered:
        raise BadInput("This server has no endpoint to run a judge on. An admin can add one.")
    found = [each for each in offered if endpoint in (None, each.name)]
    if len(found) != 1:
        names = ", ".join(f"“{each.name}” (id {each.id})" for each in offered)
        raise BadInput(f"Give `endpoint` the name or id of one of these: {names}.")
    return found[0].id
