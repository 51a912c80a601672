"""Script, HTML, formulas and header breaks in all that users and models write stay text in every page and export."""

import csv
import io
import re

from accounts import actions as accounts
from accounts import links
from accounts.models import Project
from judging.models import Endpoint
from labelling import desk
from tests.endpoint import says
from tests.routes import Visitor, World, routes
from tests.scene import BOTH_DATABASES, items
from validation.models import Record
from validation.rounds import actions
from validation.scoring import scorings

pytestmark = BOTH_DATABASES

EVIL = "=1+1 \"'><x-evil onload=alert(1)></textarea></script></title>\r\nX-Evil: 1 {{ 7|add:7 }}"
COLUMN, GRADES = '=c"><x-evil>', ["=yes<x-evil>", "@no'<x-evil>"]


def test_hostile_text_stays_text(scene):
    cast, user = scene.cast, scene.cast.admin
    accounts.set_roles(actor=user, project=cast.project, user=user, roles=["lead", "annotator", "reviewer"])
    Project.objects.update(name=EVIL)
    Endpoint.objects.update(name=EVIL)
    links.create_token(actor=user, name=EVIL)
    world = World.build(scene, people=[cast.annotator])

    def grade(body):
        found = re.search(r"Question (\d+)", body["messages"][-1]["content"])
        number = int(found[1]) if found else 0
        return EVIL if number == 9 else says(GRADES[number % 2], EVIL)

    def rows(start):
        return [
            {
                "id": f"{EVIL}{n}",
                COLUMN: f"{row['question']} {EVIL}",
                "text": EVIL,
                "truth": GRADES[n % 2],
                "topic": EVIL,
            }
            for n, row in enumerate(items(120, start=start))
        ]

    scene.server.respond = grade
    settings = {
        "mode": "classify",
        "grades": GRADES,
        "rubric": EVIL,
        "fields": {"context": [COLUMN], "candidates": ["text"]},
    }
    judge = scene.judge(EVIL, model=EVIL, **settings)
    design = {"name": EVIL, "guidelines": EVIL, "group_by": "topic", "people": [user]}
    validation = scene.start(dataset=cast.dataset(rows(0), '="><x-evil>.jsonl'), judges=[judge], **design)
    with desk.visit(user, validation.queue_id) as visit:
        broken, noted = visit.hand()
        visit.cannot_label(broken.token, EVIL)
        visit.label(noted.token, [0], EVIL)
    scene.finish(validation, [user])
    improved = scene.judge(EVIL, after=judge, model=EVIL, **settings | {"rubric": f"<x-evil> {EVIL}"})
    actions.measure(actor=user, round=validation, judge=improved)
    scene.work()
    first, record = Record.objects.filter(entrant__round=validation).order_by("pk")
    scored = scene.work(scorings.start(actor=user, record=record, dataset=validation.dataset))
    running = scene.start(rows(500), judges=[improved], **design)
    draft = scene.draft(rows(900), judges=[improved], mode="classify", guess={"seconds": 1}, **design)
    ids = {"record_id": record.pk, "other_id": first.pk, "judge_id": improved.pk, "scoring_id": scored.pk}
    world.values |= ids | {"validation_id": validation.pk, "queue_id": running.queue_id}

    visitor, table = Visitor(world, user), dict(routes())
    responses = [visitor.ask("GET", pattern) for pattern in table.values()]
    responses += [visitor.ask("GET", table["own-labels"], queue_id=validation.queue_id)]
    responses += [visitor.ask("GET", table["validation"], validation_id=running.pk)]
    for step in ("items", "judge", "people", "plan", "start"):
        responses += [visitor.ask("GET", table["setup"], validation_id=draft.pk, step=step)]
    exports = [("export", "what=labels.csv"), ("export", "what=verdicts.csv"), ("scoring-act", "form=csv")]
    exports += [("download-record", "form=csv"), ("download-record", "form=html")]
    responses += [visitor.ask("POST", table[name], body=body) for name, body in exports]

    pages = [response for response in responses if response["Content-Type"].startswith("text/html")]
    sheets = [response for response in responses if response["Content-Type"].startswith("text/csv")]
    assert (sum("x-evil" in page.body for page in pages) > 25, len(sheets)) == (True, 4)
    assert [page.request["PATH_INFO"] for page in pages if "<x-evil" in page.body] == []
    assert not [page for page in pages if re.search(r"<script(?![^>]*(src=|application/json))", page.body)]
    assert not [response for response in responses if b"X-Evil:" in response.serialize_headers()]
    for sheet in sheets:
        cells = [cell for row in csv.reader(io.StringIO(sheet.body, newline="")) for cell in row]
        assert any("x-evil" in cell for cell in cells)
        assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]
