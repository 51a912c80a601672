import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindcheck.errors import BadInput
from blindcheck.judges import (
    JudgeConfig,
    changed_parts,
    from_canonical,
    hash_of,
    load_judge_file,
    parse_config,
    read_judge_file,
    to_toml,
)
from tests.judging.runs import CLASSIFY, GRADE, PAIRWISE, config

VERDICT = {"type": "string", "enum": ["good", "bad"]}
SCHEMA = {"type": "object", "properties": {"verdict": VERDICT, "notes": {"type": "string", "default": None}}}
BASE = CLASSIFY | {"temperature": 1, "grades": ["good", "bad"]}
CHANGES = {
    "examples": {
        "examples": [{"verdict": "good", "texts": dict.fromkeys(config(**BASE).fields.columns, "Some text.")}]
    },
    "model": {"model": "another"},
    "mode": GRADE,
    "rubric": {"rubric": "Which is kinder?"},
    "prompt": {"prompt": "Be harsh."},
    "reply_schema": {"schema": SCHEMA},
    "grades": {"grades": ["good", "bad", "ugly"]},
    "ordinal": {"ordinal": True},
    "positive": {"positive": "bad"},
    "orders": {"orders": 1},
    "draws": {"draws": 3},
    "temperature": {"temperature": 0.5},
    "top_p": {"top_p": 0.9},
    "seed": {"seed": 0},
    "max_tokens": {"max_tokens": 100},
    "reasoning_effort": {"reasoning_effort": "low"},
    "structured_output": {"structured_output": False},
    "extra": {"extra": {"provider": {"order": ["azure"]}}},
    "fields": {"fields": {"candidates": ["new"]}},
    "template": (TEMPLATE := {"template": " Is this good?\r\n{{new}}\n\n"}),
    "system": TEMPLATE | {"system": "Be harsh.\n"},
    "reply_pattern": TEMPLATE | {"reply_pattern": r"\[\[(\w+)\]\] "},
    "reply_path": TEMPLATE | {"reply_path": "scores.overall"},
    "reply_values": TEMPLATE | {"reply_values": {"Y": "good"}},
    "threshold": TEMPLATE | {"threshold": 0},
    "call_per_question": {"call_per_question": True},
    "questions": {"rubric": "", "grades": [], "questions": [{"name": "kind", "rubric": "Is it kind?"}]},
    "code": {"temperature": None, "code": {"function": "a:b", "digests": {"a.py": "0" * 64}}},
}


@pytest.mark.parametrize("setting", JudgeConfig.model_fields)
def test_every_setting_is_hashed_named_when_changed_and_kept_by_file_and_record(setting):
    before, after = config(**BASE), config(**BASE | CHANGES[setting])
    assert before.hash != after.hash
    name = {"prompt": "instructions", "reply_schema": "schema"}.get(setting, setting)
    assert name in changed_parts(before.canonical(), after.canonical())
    assert read_judge_file(to_toml(after).encode()).config.hash == after.hash
    stored = json.loads(json.dumps(after.canonical(), sort_keys=True))  # As PostgreSQL may reorder it.
    assert from_canonical(stored).hash == hash_of(stored) == after.hash
    assert json.dumps(from_canonical(stored).effective_schema) == json.dumps(after.effective_schema)


def test_the_same_judge_written_another_way_has_the_same_hash():
    spelled_out = {"grades": ["pass", "fail"], "positive": ["PASS"], "orders": 2, "draws": 1, "temperature": 1.0}
    assert config(**GRADE, **spelled_out, rubric="a\r\nb\n").hash == config(**GRADE, temperature=1, rubric="a\nb").hash


def test_the_order_of_a_schemas_properties_is_hashed():
    turned = SCHEMA | {"properties": dict(reversed(SCHEMA["properties"].items()))}
    one, other = (config(**CLASSIFY, schema=schema).canonical() for schema in (SCHEMA, turned))
    assert changed_parts(one, other) == ["reply_order"]


@given(st.text(min_size=1).filter(lambda text: text.strip().isprintable() and text.strip()), st.text("\r\n\\\"'a"))
def test_any_rubric_survives_the_judge_file(start, rest):
    judge = config(rubric=f"{start}{rest}.")
    assert read_judge_file(to_toml(judge).encode()).config.hash == judge.hash


def test_classes_and_positives():
    assert (config().classes, config().positive_classes) == (("old", "new", "tie"), ("old",))
    scale = config(**CLASSIFY, grades=[1, 2, 3, 4, 5], ordinal=True, positive=[5, 3, 4])
    assert (scale.classes, scale.positive_classes) == (tuple("12345"), tuple("345"))
    assert config(**CLASSIFY, schema=json.dumps(SCHEMA)).classes == ("good", "bad")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"temprature": 1}, "Did you mean `temperature`"),
        ({"mode": "rank"}, "`mode`"),
        ({"rubric": " "}, "`rubric`"),
        ({"orders": 1}, "at least 2 `orders`"),
        ({"orders": 3}, "at most 2"),
        ({"draws": 3}, "`temperature` above 0"),
        ({"draws": 3, "temperature": 0}, "`temperature` above 0"),
        ({"temperature": float("nan")}, "`temperature`"),
        ({"fields": {"candidates": ["a"]}}, "exactly 2"),
        ({"fields": {"candidates": ["a", "a"]}}, "named twice"),
        ({"fields": {"candidates": ["a", "Tie"]}}, "differ by more than case"),
        ({"fields": {"candidates": ["a", "b"], "draws": 2}}, "top of the file"),
        ({"positive": "c"}, "not one of: old, new, tie"),
        ({"grades": ["x", "y"]}, "neither `grades`"),
        ({"schema": SCHEMA}, "exactly: A, B, tie"),
        ({"schema": {"type": "object"}}, "property `verdict`"),
        ({"schema": "{"}, "not valid JSON"),
        ({"extra": {"n": 3}}, "`n` cannot be set"),
        (CLASSIFY | {"mode": "grade"}, "use classify mode"),
        (CLASSIFY | {"positive": ["pass", "fail"]}, "at least one negative"),
    ],
)
def test_a_bad_judge_is_refused_by_name(settings, message):
    with pytest.raises(BadInput, match=message):
        config(**settings)


def test_an_imported_judge_may_have_one_order():
    assert parse_config(PAIRWISE | {"orders": 1}, imported=True).orders == 1


@pytest.mark.parametrize(
    "line", ['api_key = "sk-secret"', 'api_key_env = "sk-secret"', 'base_url = "http://me:sk-secret@127.0.0.1/v1"']
)
def test_a_key_in_a_judge_file_is_refused_and_not_repeated(line):
    with pytest.raises(BadInput) as refusal:
        read_judge_file(f"{to_toml(config())}\n[endpoint]\n{line}".encode())
    assert "sk-secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "Cannot read"), (b"model = ", "must be TOML"), (b"\xff\xfe", "UTF-8"), (b"#" * 1_000_001, "at most")],
    ids=["absent", "broken", "encoding", "large"],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "j.toml").write_bytes(content)
    with pytest.raises(BadInput, match=message) as refusal:
        load_judge_file(tmp_path / "j.toml")
    assert "j.toml" in str(refusal.value)
