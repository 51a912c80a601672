"""What a walk's people and judges are asked of its made-up pairs: one question, or two with opposite answers."""

import json

from blindcheck.judges import parse_config
from tests.endpoint import error, says_each
from tests.scene import CANDIDATES, JUDGE, judge_who_errs
from tests.validation.workbench.bench import is_writers

# Only the workbench's judges have this model, so the endpoint can tell their calls. It errs often.
BENCH_MODEL = "bench-model"


class Task:
    def __init__(self, several):
        self.several = several

    def settings(self, words=""):
        """For `scene.judge`. With `words`, the same questions are worded otherwise."""
        if not self.several:
            return {"rubric": words or JUDGE["rubric"]}
        questions = [{"name": name, "rubric": f"Which is {name}? {words}".strip()} for name in ("right", "wrong")]
        return {"rubric": None, "questions": questions}

    @property
    def questions(self):
        settings = {name: value for name, value in (JUDGE | self.settings()).items() if value is not None}
        return parse_config(settings).asked

    def truths(self, row):
        right_then_wrong = sorted(CANDIDATES, key=row.get)
        return right_then_wrong if self.several else right_then_wrong[:1]

    def model(self, errs_every, is_down):
        def respond(request):
            if is_down:
                return error(401)
            if is_writers(request):
                wording = f"Suggested wording {len(json.dumps(request))}"
                return json.dumps({"reason": "It is too trusting.", "wording": wording, "verdict": "reword"})
            reply = judge_who_errs(3 if request["model"] == BENCH_MODEL else errs_every)(request)
            right = json.loads(reply)["verdict"]
            return says_each({"right": right, "wrong": "B" if right == "A" else "A"}) if self.several else reply

        return respond
