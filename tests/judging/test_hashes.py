"""A record holds for one hash, so no judge's hash may ever change."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from blindcheck.judges import Fields, JudgeConfig, from_canonical, read_judge_file
from tests.judging.judge_files import judge_file
from tests.judging.runs import PAIRWISE, config
from tests.upgrade.released import release_files

# Pairs of a judge file and its hash, as the first release computed it. Add to them, and never change one.
PINNED = json.loads((Path(__file__).parent / "released_hashes.json").read_text(encoding="utf-8"))
HASH_IN_THE_RELEASE = """
import json, sys
from accounts.errors import BadInput
from judging.config import read_judge_file
for text in json.load(sys.stdin):
    try:
        print(read_judge_file(text.encode(), imported=True).config.hash)
    except BadInput:
        print("refused")
"""


def hash_of_file(text):
    judge = read_judge_file(text.encode(), imported=True).config
    assert from_canonical(json.loads(json.dumps(judge.canonical(), sort_keys=True))).hash == judge.hash
    return judge.hash


def test_the_pinned_hashes_stand():
    assert [hash_of_file(each["file"]) for each in PINNED] == [each["hash"] for each in PINNED]


def test_every_generated_file_that_the_release_accepts_keeps_its_hash(tmp_path):
    with release_files() as files:
        files.extractall(tmp_path, filter="data")
    texts = [judge_file(seed) for seed in range(1000)]
    command, environment = [sys.executable, "-c", HASH_IN_THE_RELEASE], os.environ | {"PYTHONPATH": str(tmp_path)}
    released = subprocess.check_output(command, input=json.dumps(texts), cwd=tmp_path, env=environment, text=True)
    accepted = {text: old for text, old in zip(texts, released.split(), strict=True) if old != "refused"}
    assert len(set(accepted.values())) > 900
    assert {text: hash_of_file(text) for text in accepted} == accepted


class LaterFields(Fields):
    images: tuple[str, ...] = ()


class LaterJudge(JudgeConfig):
    patience: float | None = None
    fields: LaterFields


def test_a_new_setting_changes_no_hash_while_it_has_its_default():
    assert LaterJudge(**PAIRWISE).hash == LaterJudge(**PAIRWISE, patience=None).hash == config().hash


@pytest.mark.parametrize("used", [{"patience": 0}, {"fields": PAIRWISE["fields"] | {"images": ["photo"]}}])
def test_a_new_setting_is_hashed_where_it_is_used(used):
    assert LaterJudge(**PAIRWISE | used).hash != config().hash
