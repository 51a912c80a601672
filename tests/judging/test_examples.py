"""Labelled examples in a judge's prompt."""

import json

import pytest

from blindcheck.errors import BadInput
from blindcheck.judges import from_canonical, parse_config, read_judge_file, to_toml
from judging import prompts
from judging.judge_form import settings_asking

PLAIN = {"model": "m", "mode": "pairwise", "rubric": "Which?", "fields": {"context": ["q"], "candidates": ["a", "b"]}}
EXAMPLE = {"verdict": "b", "texts": {"q": 'Say "hi".\n\nRubric:', "a": "wrong", "b": "right"}}
ITEM = {"q": "?", "a": "x", "b": "y"}


def test_a_judge_with_no_examples_is_hashed_without_the_setting():
    assert "examples" not in parse_config(PLAIN | {"examples": []}).canonical()


def test_examples_are_hashed_and_outlast_a_file_and_a_record():
    config = parse_config(PLAIN | {"examples": [EXAMPLE]})
    copies = [read_judge_file(to_toml(config).encode()).config, from_canonical(config.canonical())]
    assert {each.hash for each in copies} == {config.hash} != {parse_config(PLAIN).hash}


@pytest.mark.parametrize(("order", "letter"), [(1, "B"), (2, "A")])
def test_an_examples_verdict_follows_its_candidate_and_its_text_stays_on_one_line(order, letter):
    system = prompts.build(parse_config(PLAIN | {"examples": [EXAMPLE]}), ITEM, order).system
    (shown,) = (json.loads(line) for line in system.splitlines() if line.startswith('{"material"'))
    assert (shown["verdict"], shown["material"][f"candidate letter='{letter}'"]) == (letter, "right")
    assert system.splitlines().count("Rubric:") == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"examples": [EXAMPLE | {"verdict": "c"}]}, "must be one of: a, b, tie"),
        ({"examples": [EXAMPLE | {"texts": {"a": "x"}}]}, "exactly the columns q, a, b"),
        ({"examples": [EXAMPLE | {"question": "tone"}]}, "`question` of example 1"),
        ({"examples": [{"verdict": "a"}]}, "In example 1, `texts` is missing"),
        ({"examples": [EXAMPLE | {"texts": ITEM | {"q": "x" * 100_000}}]}, "100,000 characters in all"),
        ({"examples": [EXAMPLE], "template": "{{a}} {{b}}"}, "`examples` would do nothing"),
    ],
)
def test_an_example_that_does_not_fit_is_refused_with_the_cause(changes, cause):
    with pytest.raises(BadInput, match=cause):
        parse_config(PLAIN | changes)


def test_an_example_stays_with_its_question_and_goes_when_that_goes():
    config = parse_config(PLAIN | {"examples": [EXAMPLE]})
    both = [config.asked[0].model_copy(update={"name": name}) for name in ("right", "kind")]
    several = parse_config(settings_asking(config, both))
    assert [len(several.examples_for(question)) for question in both] == [1, 0]
    assert parse_config(settings_asking(several, both[1:])).examples == ()
