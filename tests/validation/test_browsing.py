"""A dataset's pages and its API route show what a desk would, and nothing that tells of a verdict or a label."""

import re

import pytest
from django.conf import settings

from accounts import links
from labelling import importing, search
from labelling.models import Exposure
from tests.cast import client_of
from tests.scene import BOTH_DATABASES
from tests.validation.comparing.made import compare, outputs
from validation import deleting
from validation.api import browsing as api
from validation.comparing import comparisons
from validation.pages import browsing as pages
from validation.rounds import drafts

pytestmark = BOTH_DATABASES


def rows(count=30, **columns):
    """A column's value is a function of the row's number."""
    plain = [{"id": f"t{n}", "prompt": f"Question {n}?", "response": f"**Reply** {n} here"} for n in range(count)]
    return [row | {name: value(n) for name, value in columns.items()} for n, row in enumerate(plain)]


class Reader:
    def __init__(self, cast, dataset):
        self.client = client_of(cast.lead)
        self.path = f"/projects/{cast.project.pk}/datasets/{dataset.pk}/"
        self.headers = {"Authorization": f"Bearer {links.create_token(actor=cast.lead, name='test')}"}

    def page(self, path="", **query):
        return self.client.get(self.path + path, query).text

    def api(self, **query):
        return self.client.get(f"/api{self.path}items", query, headers=self.headers).json()

    def everything(self):
        return self.page() + self.page("items/1/") + self.page("items/2/", raw=1) + str(self.api())


def choose(dataset, context=("prompt",), **design):
    return drafts.create(
        dataset=dataset, mode="classify", fields={"context": context, "candidates": ["response"]}, **design
    )


def test_an_item_is_rendered_as_at_the_desk(cast):
    reader = Reader(cast, cast.dataset(rows()))
    assert "<strong>Reply</strong> 2 here" in reader.page("items/3/")
    assert "**Reply** 2 here" in reader.page("items/3/", raw=1)


def test_the_list_comes_in_pages(cast):
    reader = Reader(cast, cast.dataset(rows()))
    assert re.findall(r"Question (\d+)", reader.page(page=2)) == ["25", "26", "27", "28", "29"]


def test_a_search_marks_its_match_and_leads_from_one_match_to_the_next(cast):
    reader = Reader(cast, cast.dataset(rows(prompt=lambda n: "Мой ЗАКАЗ <b>" if n % 10 == 4 else "Other")))
    listed = reader.page(q="заказ")
    assert "3 items match" in listed and "<mark>ЗАКАЗ</mark> &lt;b&gt;" in listed
    assert re.findall(r'rel="\w+" href="\S+/(\d+)/', reader.page("items/15/", q="заказ")) == ["5", "25"]


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("judge_verdict", "unsupported"),
        ("anna", "splendid"),  # Nothing about it says that it is a label.
        ("expected", "incorrect"),  # Its name says that it is a reference.
        ("context", '{"verdict": "unsupported"}'),
        ("model", "gpt-4o-mini"),
    ],
)
def test_a_column_of_verdicts_is_neither_shown_nor_searched(cast, column, value):
    reader = Reader(cast, cast.dataset(rows(**{column: lambda n: value})))
    word = max(re.findall(r"[\w-]+", value), key=len)
    assert word not in reader.everything()
    assert reader.api(search=word) == {"items": [], "count": 0, "hidden_columns": [column]}


def test_a_drafts_column_of_verdicts_shows_only_once_the_lead_has_said_that_it_is_none(cast):
    dataset = cast.dataset(rows(label=lambda n: "SHIPPING-LABEL"))
    draft, reader = choose(dataset, ["prompt", "label"]), Reader(cast, dataset)
    assert "SHIPPING-LABEL" not in reader.everything()
    drafts.change(draft, show_anyway=["label"])
    assert reader.api(search="shipping")["items"][0]["context"]["label"] == "SHIPPING-LABEL"


def test_a_rounds_segments_are_shown_unless_they_look_like_verdicts(cast):
    dataset = cast.dataset(rows(topic=lambda n: "billing", grade=lambda n: "poor"))
    choose(dataset, group_by=["topic", "grade"])
    assert Reader(cast, dataset).api(search="BILLING")["items"][0]["segments"] == {"topic": "billing"}


def test_rivals_have_no_names_and_no_fixed_places(cast):
    pairs = [{"prompt": f"Question {n}?", "chosen": f"good {n}", "rejected": f"poor {n}"} for n in range(60)]
    reader = Reader(cast, cast.dataset(pairs))
    assert not re.search("chosen|rejected", reader.everything())
    assert {item["candidates"][0][:4] for item in reader.api()["items"]} == {"good", "poor"}


def test_whoever_labels_a_comparison_cannot_look_up_which_system_wrote_an_output(scene, alone):
    systems = (outputs(name, 20, right=0.5) for name in ("old", "new"))
    comparison = compare(scene, *systems, annotator_ids=[scene.lead.pk], readings=20)
    reader = Reader(scene.cast, comparison.datasets[1])
    assert "which system wrote what" in reader.api()["detail"]
    comparisons.stop(actor=scene.lead, comparison=comparison)
    scene.work()
    assert reader.api()["count"] == 20


def test_browsing_bars_nobody_from_labelling(cast):
    assert "Question 1" in Reader(cast, cast.dataset(rows())).everything()
    assert not Exposure.objects.exists()


def test_the_first_search_of_a_large_dataset_shows_its_progress(cast, monkeypatch):
    reader = Reader(cast, cast.dataset(rows(prompt=lambda n: f"Never searched {n}")))
    monkeypatch.setattr(search, "PART_ITEMS", 10)
    with monkeypatch.context() as hurried:
        hurried.setattr(pages, "PREPARING_SECONDS", 0)
        assert 'hx-get="?q=never"' in reader.page(q="never")
    assert "30 items match" in reader.page(q="never")


def test_a_page_of_the_api_is_bounded_by_its_text(cast, monkeypatch):
    monkeypatch.setattr(api, "PAGE_CHARACTERS", 40)
    page = Reader(cast, cast.dataset(rows())).api(offset=5)
    assert ([item["id"] for item in page["items"]], page["count"]) == (["t5", "t6"], 30)


def test_a_row_that_is_not_there_is_not_found(cast):
    reader = Reader(cast, cast.dataset(rows()))
    assert {reader.client.get(f"{reader.path}items/{number}/").status_code for number in (0, 31, 10**30)} == {404}


def test_a_dataset_that_is_not_ready_says_why(cast):
    dataset = cast.dataset(rows())
    importing.withdraw(dataset)
    assert "cut short" in Reader(cast, dataset).api()["detail"]


def test_deleting_a_dataset_deletes_the_text_that_was_kept_for_searching(cast):
    dataset = cast.dataset(rows())
    Reader(cast, dataset).page(q="question")
    folder = settings.DATA_DIR / "search" / str(dataset.pk)
    assert list(folder.iterdir())
    deleting.delete_dataset(actor=cast.lead, dataset=dataset)
    assert not folder.exists()
