import csv
import io
import re

import requests

from tests.endpoint import serve
from tests.journeys.installed import install
from tests.scene import items, mostly_right
from tests.server import until


def post(session, url, **fields):
    headers = {"Accept": "application/json", "X-CSRFToken": session.cookies["csrftoken"]}
    response = session.post(url, fields, headers=headers, timeout=60)
    response.raise_for_status()
    return response


def test_after_kill_9_a_restart_finishes_the_validation_with_every_acknowledged_label(server, environment):
    acknowledged, rows = {}, items()
    annotator, lead = requests.Session(), requests.Session()

    def label(count):
        state = post(annotator, server.url + site.desk).json()
        while state["hand"] and len(acknowledged) < count:
            card = state["hand"][0]
            choice = int(card["html"].index("wrong") < card["html"].index("right"))
            state = post(annotator, server.url + site.desk, token=card["token"], answer=choice).json()
            row = rows[int(re.search(r"Question (\d+)", card["html"])[1])]
            acknowledged[row["id"]] = row["truth"]

    with serve(mostly_right, delay=600) as endpoint:
        site = install(environment, endpoint.url, rows)
        server.start()
        annotator.get(server.url + site.annotators[0])
        label(60)
        until(lambda: endpoint.in_flight)
        server.kill()

        endpoint.delay = 0
        server.start()
        label(200)
        until(lambda: "Read the report" in lead.get(server.url + site.lead).text)

    export = post(lead, f"{server.url}{site.page}export/", what="labels.csv").content.decode("utf-8-sig")
    stored = [(row["item_id"], row["label"]) for row in csv.DictReader(io.StringIO(export))]
    assert sorted(stored) == sorted(acknowledged.items())
    assert "failed call" not in lead.get(server.url + site.page).text
