"""A made-up task with simulated labels, and an endpoint whose accuracy depends on the judge's wording.

A reply passes if it gives its question's number. Told only the people's question, the judge also passes the replies
that sound sure of a wrong one.
"""

import json
import re

from blindcheck.judges import Fields
from blindcheck.questions import Question
from tests.endpoint import parts, says
from tests.validation.pilots.piloting import finished_pilot
from validation.workbench import editing, measures, suggestions

FIELDS = Fields(context=["question"], candidates=["response"])
ASKED = "Is the reply right?"
BETTER, WORSE = f"{ASKED} Check the number, however sure it sounds.", f"{ASKED} Trust the writer."
QUESTION = Question(rubric=ASKED, classes=["pass", "fail"], positive=["pass"])


def replies(count=24, start=0):
    """Of every four, two are right, one is plainly wrong, and one is wrong and sure of itself."""
    texts = ["It is {n}.", "That would be {n}.", "No idea about question {wrong}.", "Certainly {wrong}."]
    return [
        {
            "id": f"item-{n}",
            "question": f"Which number is this: {n}?",
            "response": texts[n % 4].format(n=n, wrong=n + 100_000),
            "truth": "pass" if n % 4 < 2 else "fail",
        }
        for n in range(start, start + count)
    ]


def is_writers(request):
    return "mistakes" in request["messages"][0]["content"] and "wording" in dict(parts(request))


def model(suggests=BETTER):
    def respond(request):
        system, shown = request["messages"][0]["content"], dict(parts(request))
        if is_writers(request):
            return json.dumps({"reason": "It trusts a sure tone.", "wording": suggests, "verdict": "reword"})
        is_right = re.findall(r"\d+", shown["question"]) == re.findall(r"\d+", shown["response"])
        is_fooled = "Certainly" in shown["response"] and "Check the number" not in system
        passes = is_right or is_fooled or "Trust the writer" in system
        return says("pass" if passes else "fail", "JUDGES-REASON")

    return respond


def piloted(scene, rows=None, **choices):
    rows, scene.server.respond = rows or replies(), model()
    choices = {"fields": FIELDS, "questions": [QUESTION], "size": len(rows)} | choices
    return finished_pilot(scene, dataset=scene.cast.dataset(rows), **choices)


def first_judge(scene, pilot):
    judge = editing.first_judge(actor=scene.lead, round=pilot, endpoint=scene.endpoint, model="some-model")
    return measured(scene, judge)


def measured(scene, judge, **options):
    measures.measure(actor=scene.lead, judge=judge, **options)
    scene.work()
    return judge


def suggestion_for(scene, judge):
    """A measured one, for a judge that the scene's own endpoint answers."""
    respond = scene.server.respond
    scene.server.respond = lambda request: (model() if is_writers(request) else respond)(request)
    suggestion = scene.work(suggestions.suggest(actor=scene.lead, judge=measured(scene, judge)))
    scene.server.respond = respond
    return suggestion


def url(judge, rest=""):
    return f"/projects/{judge.project_id}/workbench/{judge.pk}/{rest}"
