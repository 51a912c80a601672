"""Searching a dataset's text."""

import json
import random

import pytest
from django.conf import settings

from blindcheck.errors import BadInput, Refused
from labelling import importing, search


def found(cast, texts, query):
    dataset = cast.dataset([{"id": f"item-{number}", "text": text} for number, text in enumerate(texts)])
    return search.Index(dataset, ["text"]).find(search.terms_of(query))


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("A Refund is due", "REFUND"),
        ("Где мой ЗАКАЗ?", "заказ"),
        ("Hauptstraße 5", "STRASSE"),
        ("ΟΔΥΣΣΕΥΣ", "οδυσσευς"),
        ("\u0130STANBUL ve ISPARTA", "istanbul \u0131sparta"),
        ("cafe\u0301", "CAFÉ"),
        ("请问如何退款呢", "退款"),
        ("\uff21\uff22\uff23", "abc"),
        ("two\n  lines", '"TWO lines"'),
    ],
)
def test_letter_case_and_the_way_a_letter_is_encoded_do_not_matter(text, query):
    terms = search.terms_of(query)
    assert terms and all(term in search.fold(text) for term in terms)


def test_an_item_must_hold_every_word_and_a_phrase_whole(cast):
    texts = ["late refund", "refund is late", "refund", "late"]
    assert found(cast, texts, "late refund") == [0, 1]
    assert found(cast, texts, "“late refund”") == [0]


def test_signs_stand_for_themselves(cast):
    assert found(cast, ["100% a_b \\d.*", "1000 axb 7"], "100% a_b \\d.*") == [0]


def test_a_chat_is_searched_by_its_words_and_not_by_its_json(cast):
    chat = [{"role": "user", "content": 'Größe\n"L"'}]
    assert found(cast, [chat, json.dumps(chat), "other"], "GRÖSSE") == [0, 1]
    assert found(cast, [chat, json.dumps(chat), "other"], "content") == []


def test_an_id_finds_its_item(cast):
    assert found(cast, ["a", "b"], "ITEM-1") == [1]


def test_a_search_finds_what_reading_every_item_would(cast, monkeypatch):
    monkeypatch.setattr(search, "PART_ITEMS", 7)
    rng = random.Random(1)
    rows = [{column: "".join(rng.choices("aBяЖ ", k=rng.randrange(9))) for column in "xy"} for _ in range(60)]
    index = search.Index(cast.dataset(rows), ["x", "y"])
    for _ in range(100):
        words = ["".join(rng.choices("AbЯж", k=rng.randint(1, 3))) for _ in range(rng.randint(1, 2))]
        lines = ["\n".join(row.values()).lower() for row in rows]
        expected = [place for place, line in enumerate(lines) if all(word.lower() in line for word in words)]
        assert index.find(search.terms_of(" ".join(words))) == expected


@pytest.mark.parametrize("query", ["x" * 501, "a b c d e f g h i j k"])
def test_too_long_a_search_is_refused(query):
    with pytest.raises(BadInput, match=r"can hold 500|at most 10"):
        search.terms_of(query)


def test_files_for_other_columns_are_removed(cast):
    dataset = cast.dataset([{"x": "one", "y": "two"}])
    assert search.Index(dataset, ["x"]).find(["one"]) == [0]
    assert search.Index(dataset, ["y"]).find(["one"]) == []
    assert len(list((settings.DATA_DIR / "search" / str(dataset.pk)).iterdir())) == 1


def test_a_search_that_races_a_deletion_leaves_no_text_behind(cast):
    dataset = cast.dataset([{"x": "deleted meanwhile"}])
    index = search.Index(dataset, ["x"])
    importing.withdraw(dataset)
    with pytest.raises(Refused, match="changed or deleted"):
        index.find(["deleted"])
    assert not (settings.DATA_DIR / "search" / str(dataset.pk)).exists()
