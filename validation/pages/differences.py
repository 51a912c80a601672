"""What changed between two versions of a judge, word by word."""

import difflib
import json
from typing import Any

from django.utils.text import Truncator, capfirst

from blindcheck.judges import changed_parts
from judging.models import Judge

Pieces = list[tuple[str, str]]  # Each is "+", "-" or " ", with its words.


def between(old: Judge, new: Judge) -> list[tuple[str, Pieces]]:
    """By the name of each part that changed."""
    found = []
    settings = [_flat(old), _flat(new)]
    for part in changed_parts(*settings):
        before, after = (_words(each, part) for each in settings)
        pieces = []
        for kind, a, b, c, d in difflib.SequenceMatcher(None, before, after).get_opcodes():
            spans = [(" ", after[c:d])] if kind == "equal" else [("-", before[a:b]), ("+", after[c:d])]
            pieces += [(sign, " ".join(words)) for sign, words in spans if words]
        is_setting = part in old.config or part in new.config
        found.append((capfirst(part.replace("_", " ")) if is_setting else part, pieces))
    return found


def _flat(judge: Judge) -> dict[str, Any]:
    """Its settings, with each question's among them."""
    settings = dict(judge.config)
    for question in settings.pop("questions", ()):
        settings |= {f"{question['name']}: {name}": value for name, value in question.items() if name != "name"}
    return settings


def _words(settings: dict[str, Any], part: str) -> list[str]:
    """Of a setting or, for a file of the judge's code, of its digest. An example counts as one word."""
    if part == "examples":
        shown = settings["fields"]["candidates"][0]
        return [f"“{Truncator(each['texts'][shown]).chars(60)}” ({each['verdict']})" for each in settings.get(part, ())]
    digests = settings.get("code", {}).get("digests", {})
    value = settings.get(part, digests.get(part, "")[:12])
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).split()
