"""Two made-up systems, a judge for them, and simulated labels. A reply says by its first word whether it is right."""

import random

from django.db import transaction

from labelling import desk, importing
from tests.endpoint import says
from tests.scene import items
from validation.comparing import results, spot_checks, starting
from validation.rules.comparing import Choices

GRADING = {"mode": "classify", "orders": 1, "fields": {"context": ["question"], "candidates": ["reply"]}}


def outputs(system, count, right, start=0):
    """One system's replies, of which about the share `right` is right. The last word is the system's own."""
    rows = []
    for number in range(start, start + count):
        word = "right" if random.Random(f"{system}{number}").random() < right else "wrong"
        row = {"id": f"hidden-id-{number}", "question": f"Question {number}?", "reply": f"{word} {number} {system}"}
        rows.append(row | {"topic": f"hidden-topic-{number % 2}"})
    return rows


def share_right(rows):
    return sum(row["reply"].startswith("right") for row in rows) / len(rows)


def grades(passes_all_of="nobody"):
    def respond(request):
        reply = request["messages"][-1]["content"].rpartition("?")[2]
        return says("pass" if "right " in reply or passes_all_of in reply else "fail", "SEALED-REASON")

    return respond


def compare(scene, baseline, other=None, *, judge=None, **choices):
    """By default with a grading judge that makes no mistake."""
    if judge is None:
        scene.server.respond, judge = choices.pop("respond", grades()), scene.judge(**GRADING)
    files = {"baseline": scene.cast.dataset(baseline, "before.jsonl")}
    files["other"] = other and scene.cast.dataset(other, "after.jsonl")
    choices = Choices(**{"annotator_ids": [scene.cast.annotator.pk]} | choices)
    return scene.work(starting.start(actor=scene.lead, judge=judge, choices=choices, **files))


def judged_comparison(scene, judge, start, **choices):
    """The smallest there is, with a pairwise judge. By default it has no spot check."""
    return compare(scene, items(20, start=start), judge=judge, **{"annotator_ids": []} | choices)


def by_first_word(fields):
    if "reply" in fields:
        return ["pass" if fields["reply"].startswith("right") else "fail"]
    right = [name for name, text in fields.items() if text.startswith("right")]
    return right if len(right) == 1 else ["tie"]


@transaction.atomic
def label(comparison, user, count=10**6, choose=by_first_word):
    """Returns what was read. If `choose` gives None, the item cannot be labelled."""
    round, read = spot_checks.under_way(comparison), []
    with desk.visit(user, round.queue_id) as visit:
        while len(read) < count and (hand := visit.hand()):
            read.append(importing.fields(hand[0].entry.item, visit.queue.columns))
            if values := choose(read[-1]):
                visit.label(hand[0].token, visit.queue.choices_for(hand[0].shown, values))
            else:
                visit.cannot_label(hand[0].token, "It is garbled.")
    return read


def finish(scene, comparison, user=None, choose=by_first_word):
    """Labels until the spot check ends, and returns the comparison's figures."""
    while comparison.state == "labelling":
        assert label(comparison, user or scene.cast.annotator, 64, choose)
        scene.work()
        comparison.refresh_from_db()
    return results.stored(comparison)
