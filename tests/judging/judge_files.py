"""Made-up judge files that use every setting of the first release, in many spellings. Some are invalid."""

import json
import random

import tomli_w

TEXTS = ["Which is better?", " Spaces around. ", "Two\r\nlines\rand\nmore", "Is it «exact»? 漢字 🙂", 'e\u0301 \\ "q"']
GRADES = [["good", "bad"], [1, 2, 3, 4, 5], [0.5, 1.0], [True, False], ["Да", "Нет", "?"], ["pass", "fail"]]
EXTRAS = [{}, {"top_k": 40}, {"provider": {"order": ["b", "a"]}, "é": [1.0, 1e-7, 1e21]}, {"transforms": []}]


def judge_file(seed):
    chance = random.Random(seed)
    mode = chance.choice(["grade", "classify", "pairwise", "select"])
    count = {"pairwise": 2, "select": chance.randint(2, 5)}.get(mode, 1)
    fields = {"candidates": chance.sample(["a", "b", "new one", "ответ", "z"], count)}
    if chance.random() < 0.6:
        fields["context"] = chance.choice([[], "prompt", ["question", "passages"]])
    if mode == "grade" or (count > 1 and chance.random() < 0.3):
        fields["reference"] = "gold"

    grades = chance.choice(GRADES)
    verdict = {"type": "string", "description": "One of them"}
    properties = [("verdict", verdict), ("notes", {"type": "string"}), ("score", {"type": "number", "maximum": 1.0})]
    schema = {"type": "object", "properties": dict(chance.sample(properties, 3))}
    optional = {
        "prompt": chance.choice(TEXTS),
        "schema": chance.choice([schema, json.dumps(schema)]),
        "orders": chance.choice([1, 2, 2, count]),
        "draws": chance.choice([1, 3]),
        "temperature": chance.choice([0, 0.0, 0.7, 1, 2]),
        "top_p": chance.choice([1, 0.95]),
        "seed": chance.choice([0, 2**31 - 1]),
        "max_tokens": chance.choice([1, 4096]),
        "reasoning_effort": "low",
        "structured_output": chance.random() < 0.5,
        "extra": chance.choice(EXTRAS),
        "positive": chance.choice([grades[-1], grades[:1]]) if count == 1 else fields["candidates"][-1],
        "endpoint": {"provider": "openrouter", "concurrency": 4},
    }
    settings = {"model": chance.choice(["gpt-4o-mini", "qwen3:8b"]), "mode": mode, "rubric": chance.choice(TEXTS)}
    settings |= {name: value for name, value in optional.items() if chance.random() < 0.35}
    if count == 1 and ("positive" in settings or chance.random() < 0.5):
        settings |= {"grades": grades, "ordinal": chance.random() < 0.5}
    return tomli_w.dumps(settings | {"fields": fields})
