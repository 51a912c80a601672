import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from blindcheck.errors import BadInput
from blindcheck.judges import parse_config
from blindcheck.records import signing
from blindcheck.records.build import build
from blindcheck.records.export import as_json
from blindcheck.records.gate import gate
from blindcheck.records.model import FORMAT
from blindcheck.records.status import Status
from blindcheck.records.verify import load, verify
from blindcheck.report.page import standalone
from blindcheck.stats.intervals import Draws
from tests.library.records import simulated

SAVED = Path(__file__).parent / "saved"

scalars = st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.text()
scalars |= st.floats(allow_nan=False, allow_infinity=False)


@pytest.fixture
def record():
    return build(simulated.evidence(130))


@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12))
def test_the_hashed_bytes_are_rfc_8785(value):
    assert signing.canonical(value) == rfc8785.dumps(value)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_saved_record_of_each_format_stays_intact_and_readable(version):
    """These files are never made again. If this fails, a change has voided users' records."""
    saved = load(SAVED / f"format-{version}.json")
    assert verify(saved).problems == []
    assert gate(saved, Status(changed=[])).result == saved["criteria"]["result"]
    assert "Simulated" in standalone(saved, plots={})


def test_a_record_survives_tools_that_reorder_keys_and_respell_numbers(record):
    assert verify(json.loads(rfc8785.dumps(json.loads(as_json(record)))), simulated.CONFIG.canonical()).holds


def test_any_edited_digit_is_caught(record):
    text, rng = as_json(record), random.Random(1)
    for place in rng.sample([found.start() for found in re.finditer(r"[1-8]", text)], 40):
        edited = text[:place] + str(int(text[place]) + 1) + text[place + 1 :]
        assert not verify(json.loads(edited)).intact, text[place - 40 : place + 1]


def test_a_new_hash_needs_a_new_signature_and_that_shows_the_signer(record, monkeypatch):
    ours = record["signature"]["signer"]
    record["title"] = "Another task"
    record["hash"] = signing.hash_of(record)
    assert verify(record).problems == ["Its signature does not match its hash and signer."]
    monkeypatch.setenv("BLINDCHECK_MASTER_KEY", "x" * 50)
    assert verify(signing.sealed(record)).intact
    assert "another key" in verify(signing.sealed(record), signer=ours).problems[0]
    assert not verify(signing.sealed(record), signer="").intact


@pytest.mark.parametrize(("section", "key", "value"), [("kappa", "estimate", 0.99), ("criteria", "result", "not_met")])
def test_signed_figures_that_the_rows_do_not_give_are_named(record, section, key, value):
    assert record[section][key] != value
    record[section][key] = value
    (problem,) = verify(signing.sealed(record)).problems
    assert section in problem


def test_another_random_stream_voids_nothing(monkeypatch):
    evidence = simulated.stratified(simulated.evidence(600, (0.9, 0.8), draws=3), 200)
    record = build(evidence)
    monkeypatch.setattr(Draws, "generator", lambda draws: np.random.Generator(np.random.Philox(draws.seed)))
    assert build(evidence)["kappa"]["lower"] != record["kappa"]["lower"]
    assert verify(record).intact


def test_a_changed_judge_is_named_part_by_part(record):
    other = parse_config(simulated.SETTINGS | {"rubric": "Is it polite?", "temperature": 0.5})
    result = verify(record, other.canonical())
    assert (result.intact, result.holds, sorted(result.changed)) == (True, False, ["rubric", "temperature"])


def test_a_record_with_a_part_missing_is_not_intact(record):
    for key in record:
        for broken in ({name: value for name, value in record.items() if name != key}, record | {key: [[None]]}):
            assert not verify(broken, simulated.CONFIG.canonical()).intact


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"format": 1, "kappa": 1, "kappa": 2}', "[" * 100_000], ids=len)
def test_a_file_that_is_no_record_is_bad_input(tmp_path, content):
    (tmp_path / "record.json").write_text(content)
    with pytest.raises(BadInput, match="is not a record"):
        load(tmp_path / "record.json")
