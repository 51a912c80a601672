"""The record's typed model, and each format's checker."""

import json
from dataclasses import replace
from pathlib import Path
from typing import get_args, get_origin, get_type_hints, is_typeddict

import pytest

from blindcheck.records import model, signing
from blindcheck.records.build import among_people, build, provisional
from blindcheck.records.evidence import DataFile, Question, Sample
from blindcheck.records.export import as_json, csv_rows
from blindcheck.records.formats import current
from blindcheck.records.verify import load, verify
from tests.library.records import simulated

SAVED = Path(__file__).parent / "saved"


def strays(value, kind, path=""):
    """The parts of a value that the model does not name."""
    if is_typeddict(kind):
        hints = get_type_hints(kind)
        yield from (path + key for key in value if key not in hints)
        for key in hints.keys() & value.keys():
            yield from strays(value[key], hints[key], f"{path}{key}.")
    elif get_origin(kind) is list:
        for each in value:
            yield from strays(each, get_args(kind)[0], path)
    elif type(None) in get_args(kind) and value is not None:
        yield from strays(value, get_args(kind)[0], path)


@pytest.fixture
def record():
    return json.loads(as_json(build(simulated.with_every_part())))


def test_a_record_has_exactly_the_parts_of_the_model(record):
    assert list(model.missing_parts(record)) == list(strays(record, model.Record)) == []
    empty = [name for name, part in record.items() if part is None]
    assert empty == []


@pytest.mark.parametrize("name", ["format-1.json", "format-1-on-a-scale.json"])
def test_a_format_1_record_is_shown_in_the_same_shape(name):
    saved = load(SAVED / name)
    shown = current(saved)
    assert list(model.missing_parts(shown)) == list(strays(shown, model.Record)) == []
    assert shown["segments"]["columns"] == [{"column": "topic", "groups": saved["groups"]}]
    assert current(shown) == shown
    assert verify(saved).intact


def test_format_1_keeps_its_ceiling_over_all_classes():
    saved = load(SAVED / "format-1-on-a-scale.json")
    assert current(saved)["ceiling"]["cut"] == "all_classes"
    saved["ceiling"]["people"]["estimate"] += 0.01
    assert verify(signing.sealed(saved)).problems == ["Its rows do not give the figures under ceiling."]


def test_a_format_1_record_cannot_pass_off_unchecked_parts_of_format_2(record):
    assert not verify(signing.sealed(record | {"format": 1})).intact


def test_parts_that_a_later_version_adds_leave_a_record_intact(record):
    record["questions"] = {"tone": {"n": 3}}
    record["kappa"]["another_interval"] = [0.1, 0.2]
    assert verify(signing.sealed(record)).intact


def test_a_signed_record_that_lacks_a_required_part_is_not_intact(record):
    del record["sensitivity"]["estimate"]
    assert not verify(signing.sealed(record)).intact


def test_rows_need_not_name_their_items(record):
    del record["rows"]["items"]["id"]
    assert verify(signing.sealed(record)).intact
    assert len(list(csv_rows(record))) > 1


def test_an_unknown_format_asks_for_an_upgrade(record):
    assert "Upgrade Blindcheck" in verify(signing.sealed(record | {"format": 3})).problems[0]


@pytest.mark.parametrize(
    ("section", "key", "value"),
    [("clusters", "n", 5), ("alternative_annotator", "advantage_probability", 0.1), ("right", "all", None)],
)
def test_the_new_parts_are_checked_against_the_rows(record, section, key, value):
    record[section][key] = value
    assert verify(signing.sealed(record)).problems == [f"Its rows do not give the figures under {section}."]


def test_a_record_names_its_question_and_files():
    sample = Sample(files=[DataFile("a.csv", "ab12", 900, 130)])
    record = build(simulated.evidence(130, question=Question("tone", "Is it polite?"), sample=sample))
    assert record["question"] == {"name": "tone", "wording": "Is it polite?"}
    assert record["sample"]["files"] == [{"name": "a.csv", "content_hash": "ab12", "size": 900, "n": 130}]


@pytest.mark.parametrize("n", [1, 2, 40])
def test_provisional_figures_are_unsigned_undecided_and_say_what_is_missing(n):
    figures = provisional(simulated.evidence(n))
    assert figures["criteria"] is None and not {"hash", "signature"} & figures.keys()
    missing = figures["provisional"]
    assert (missing["missing_pos"], missing["missing_neg"]) == (50 - figures["n_pos"], 50 - figures["n_neg"])
    assert not verify(figures).intact


def test_labels_alone_give_the_agreement_between_the_people():
    evidence = simulated.evidence(130)
    alone, full = among_people(replace(evidence, judges=[]))["raters"], build(evidence)["raters"]
    assert alone["people"]["alpha"]["estimate"] == full["people"]["alpha"]["estimate"]
    assert [pair["kind"] for pair in alone["pairs"]] == ["human-human"]
