"""Prints, as JSON, all that an installation's API gives, and changes nothing. It runs on any release's code.

`python -P observing.py FOLDER` takes the tokens from the folder that filling.py wrote.
"""

import json
import sys
from pathlib import Path

import django
from django.db import transaction
from django.test import Client

UNDER_WAY = ("running", "paused", "exhausted")


def observe(tokens):
    def call(method, path, body=None, who="lead"):
        client = Client(headers={"Authorization": f"Bearer {tokens[who]}", "Host": "localhost"})
        address = path if path.startswith("/") else f"/api/projects/1/{path}"
        response = client.generic(method, address, json.dumps(body or {}), "application/json")
        text = response.getvalue().decode()
        assert response.status_code == 200, (path, response.status_code, text)
        return [*map(json.loads, text.splitlines())] if "/export" in path else json.loads(text)

    def listed(path):
        return {str(each["id"]): each for each in call("GET", path)["items"]}

    seen = {path: listed(path) for path in ("members", "datasets", "judges", "validations", "records", "scorings")}
    seen["tokens"] = {who: call("GET", "/api/me", who=who) for who in tokens}
    seen["gates"] = {}
    for pk, judge in seen["judges"].items():
        seen["gates"][pk] = call("POST", "/api/gate", {"config": judge["config"]}, "reviewer")
    for pk, record in seen["records"].items():
        record |= call("GET", f"records/{pk}") | {"file": call("POST", f"records/{pk}/download")}
    for pk, scoring in seen["scorings"].items():
        scoring |= call("GET", f"scorings/{pk}") | {"scores": call("POST", f"scorings/{pk}/export")}
        seen["validations"][str(scoring["spot_check_id"])] = {}
    for pk, validation in seen["validations"].items():
        validation |= call("GET", f"validations/{pk}")
        if validation["state"] in UNDER_WAY:
            call("POST", f"validations/{pk}/unseal")
        if validation["state"] != "draft":
            validation["labels"] = call("POST", f"validations/{pk}/export?what=labels")
        if validation["state"] != "draft" and validation["judge_ids"]:
            validation["verdicts"] = call("POST", f"validations/{pk}/export?what=verdicts")
    return seen


if __name__ == "__main__":
    django.setup()
    with transaction.atomic("judge"), transaction.atomic("default"):
        print(json.dumps(observe(json.loads(Path(sys.argv[1], "made.json").read_text())["tokens"])))
        for alias in ("default", "judge"):
            transaction.set_rollback(True, alias)
