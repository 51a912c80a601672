import json
import logging
import traceback

import pytest
from django.db import IntegrityError
from django.test import Client

from accounts import links
from blindcheck_server.celery import app
from blindcheck_server.logs import JsonFormatter


@pytest.fixture
def logged(caplog):
    caplog.set_level(logging.WARNING)
    return lambda: "\n".join(map(JsonFormatter().format, caplog.records))


def fail(*args):
    raise IntegrityError(f"Failing row contains ({'SEALED'}-TEXT)")


def test_a_failed_request_logs_its_place_but_no_link_and_no_data(db, logged, monkeypatch):
    link = links.first_admin_link()
    monkeypatch.setattr(links, "find", fail)
    assert Client(raise_request_exception=False).get(link).status_code == 500
    line = json.loads(logged())
    assert (line["error"], line["message"]) == ("IntegrityError", "Internal Server Error: /link/.../")
    assert line["stack"][-1].endswith("in fail")
    assert "SEALED" not in logged()


def test_a_failed_task_logs_no_data(logged):
    app.task(fail).apply()
    assert json.loads(logged())["error"] == "IntegrityError"
    assert "SEALED" not in logged()


def test_a_traceback_in_a_message_keeps_only_its_places(logged):
    try:
        fail()
    except IntegrityError:
        logging.getLogger("_granian.utils").error("Application callable raised an exception\n" + traceback.format_exc())
    assert json.loads(logged())["stack"][-1].endswith("in fail")
    assert "SEALED" not in logged()
