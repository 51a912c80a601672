"""Asking a server's gate."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from blindcheck.client import uploads
from blindcheck.client.connection import Connection
from blindcheck.client.judges import Judge

if TYPE_CHECKING:
    from blindcheck.records.gate import Decision


def ask(
    connection: Connection, judge: Judge | uploads.JudgeSettings, question: str | Sequence[str], project_id: int | None
) -> "Decision":
    config = judge.config if isinstance(judge, Judge) else uploads.config_of(judge, imported=True).canonical()
    body: dict[str, Any] = {"config": config, "project_id": project_id}
    if question:
        body["questions"] = [question] if isinstance(question, str) else list(question)
    return import_module("blindcheck.records.gate").Decision.from_dict(connection.ask("gate", body))
