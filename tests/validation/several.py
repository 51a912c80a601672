"""Made-up items with three questions, a judge that answers them in one call, and simulated labels."""

import random
import re

from tests.endpoint import says_each

FAILS = {"faithful": 0.5, "polite": 0.4, "brief": 0.3}
JUDGE = {
    "mode": "classify",
    "rubric": None,
    "fields": {"context": ["question"], "candidates": ["reply"]},
    "questions": [{"name": name, "rubric": f"Is it {name}?"} for name in FAILS],
}
RATES = {"min_sensitivity": 0.8, "min_specificity": 0.8}


def truths(number, fails=FAILS):
    return {
        name: "fail" if random.Random(f"{name}{number}").random() < share else "pass" for name, share in fails.items()
    }


def items(count, start=0, fails=FAILS):
    rows = []
    for number in range(start, start + count):
        truth = " ".join(truths(number, fails).values())
        rows.append(
            {"id": f"hidden-id-{number}", "question": f"Question {number}?", "reply": f"Reply {number}", "truth": truth}
        )
    return rows


def judge_who_errs(fails=FAILS, **wrong):
    """For each model, `wrong` gives the share of items on which it errs, by question."""

    def respond(request):
        found = re.search(r"Reply (\d+)", request["messages"][-1]["content"])
        said = truths(found[1] if found else 0, fails)
        for name, share in wrong.get(request["model"], {}).items():
            if found and random.Random(f"errs{name}{found[1]}").random() < share:
                said[name] = "pass" if said[name] == "fail" else "fail"
        return says_each(said)

    return respond


def truth(user, row):
    return row["truth"].split()
