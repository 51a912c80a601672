import html
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from django.template.loader import render_to_string

import blindcheck
from blindcheck.records import words
from blindcheck.records.build import build
from blindcheck.records.evidence import Criteria, History, Item, Label, Sample, Unsealing
from blindcheck.records.export import csv_rows
from blindcheck.records.gate import gate, markdown
from blindcheck.records.status import Status
from blindcheck.report.page import context, notebook, standalone
from blindcheck.report.plots import plots
from blindcheck.report.terminal import summary
from tests.library.records import simulated

HOLDS = Status(changed=[])
HOSTILE = '=1+1"><script>alert(1)</script>[red]{{ x }}\x1b[2J|@team [a](http://x)'


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def page(record, status=HOLDS, drawn=None):
    """As the site renders it, from a record without its rows."""
    stored = {key: value for key, value in record.items() if key != "rows"}
    return render_to_string("report/body.html", context(stored, status, drawn or {}, "/cells"))


def headlines(markup):
    return [html.unescape(text) for text in re.findall(r'class="headline">(.*?)</p>', markup)]


@pytest.mark.parametrize(
    ("n", "skill", "with_criteria", "without", "sure"),
    [
        (400, 0.98, "Yes. It meets", "Probably. It clears", "Sure enough"),
        (300, 0.7, "No. It falls short", "Probably not.", "Sure enough"),
        (130, 0.9, "Too early to tell", "Too early to tell", "Not sure enough"),
    ],
)
def test_the_first_screen_answers_three_questions(n, skill, with_criteria, without, sure):
    evidence = simulated.evidence(n, (skill,))
    for criteria, expected in ((simulated.USUAL, with_criteria), (Criteria(), without)):
        markup = page(build(replace(evidence, criteria=criteria)))
        trust, certainty, holding = headlines(markup)
        assert trust.startswith(expected) and certainty.startswith(sure) and holding == "Yes."
        assert ("only a guide" in markup) == (criteria == Criteria())


@pytest.mark.parametrize(("drawn", "is_said"), [(12, False), (13, True)])
def test_the_first_screen_says_when_a_draw_decided_more_than_a_few_gold_labels(drawn, is_said):
    evidence = simulated.evidence(400, (0.9,))
    split = [Label("Annotator 1", "pass"), Label("Annotator 2", "fail")]
    items = [item._replace(labels=split, drawn=True) for item in evidence.items[:drawn]] + evidence.items[drawn:]
    assert (f"People stayed split on {drawn} items" in page(build(replace(evidence, items=items)))) == is_said


def test_a_record_that_no_longer_holds_never_says_yes():
    record = build(simulated.evidence(400, (0.98,)))
    for status, why in (
        (Status(changed=["rubric"]), "Changed since: rubric"),
        (replace(HOLDS, moved="A re-check failed."), "A re-check failed."),
    ):
        for markup in (page(record, status), standalone(record, status)):
            assert why in markup
            assert not any(line.startswith("Yes") for line in headlines(markup))
    altered = page({"title": "Edited", "kappa": "anything"}, Status(intact=False))
    assert headlines(altered) == ["No. This record has been altered."]
    assert headlines(standalone(record, HOLDS))[2] == "As long as the judge is unchanged."


def test_what_weakens_a_record_is_marked():
    clean = simulated.evidence(400, (0.98,), history=History())
    assert words.marks(build(clean)) == []
    history = History(simulated=True, printed=True, unsealed=[Unsealing("Kim", "2026-03-03T10:00:00Z")])
    record = build(replace(clean, history=history, judges=[replace(clean.judges[0], tuned=True, imported=True)]))
    for shown in (page(record), summary(record), notebook(record, [])):
        for expected in (
            "Simulated",
            "Not confirmed",
            "Imported",
            "Revealed early",
            "Printed",
            "Promising, but not confirmed",
        ):
            assert expected in shown
    imported = blindcheck.validate(simulated.table(56, 5, 4, 55), min_kappa=0.6)
    assert "importer's claim, and the criteria were not registered" in html.unescape(imported._repr_html_())


def test_a_full_report_shows_every_section_and_no_item():
    scale = {"classes": tuple("12345"), "positive": tuple("45"), "ordinal": True}
    record = build(simulated.evidence(200, (0.8, 0.7), draws=3, **scale))
    markup = page(record, drawn=plots(record))
    elements = Elements(markup).found
    assert [attrs["id"] for tag, attrs in elements if "fold" in attrs.get("class", "")] == [
        *["groups", "matrix", "scale", "unanswered", "position", "confidence", "length"],
        *["raters", "judges", "sample", "signature"],
    ]
    links = [attrs["href"] for tag, attrs in elements if tag == "a"]
    assert len(links) == sum(n > 0 for row in record["agreement"]["confusion"]["counts"] for n in row)
    assert {"/cells?gold=4&judge=4", "/cells?gold=4&judge="} <= set(links)
    assert "var(--accent)" in markup and "#00000" not in markup
    assert "item-" not in markup and not re.search(r"\b(None|nan)\b", markup)


def test_hostile_text_stays_text():
    base = simulated.evidence(150, (0.9, 0.8), classes=(HOSTILE, "fail"), positive=(HOSTILE,), group_by=[HOSTILE])
    items = [item._replace(groups=(HOSTILE,), stratum=HOSTILE) for item in base.items]
    record = build(
        replace(
            base,
            title=HOSTILE,
            items=[*items, Item(HOSTILE, [Label(HOSTILE, "fail")], dropped=HOSTILE)],
            judges=[
                replace(
                    judge, name=HOSTILE + judge.name, served_models=[HOSTILE], config=judge.config | {"rubric": HOSTILE}
                )
                for judge in base.judges
            ],
            sample=Sample(dataset=HOSTILE, stratified_by=HOSTILE, pool={HOSTILE: 900}),
            history=History(unsealed=[Unsealing(HOSTILE, "2026-03-03T10:00:00Z")]),
        )
    )
    for markup in (page(record), standalone(record), notebook(record, [HOSTILE])):
        assert HOSTILE in html.unescape(markup)
        for tag, attrs in Elements(markup).found:
            assert tag not in ("script", "link", "img") and not any(name.startswith("on") for name in attrs)
    assert "\x1b" not in summary(record) and "[red]" in summary(record)
    assert not re.search(r"(?<!\\)<script|(?<!\\)\[a|@team|http://", markdown(gate(record, HOLDS)))
    assert not re.search(r'(^|,)"?=1', "".join(csv_rows(record)), re.MULTILINE)


@pytest.mark.parametrize(
    ("share", "text"), [(0.9996, "99.96%"), (0.003, "0.3%"), (1, "100%"), (0, "0%"), (0.874, "87%")]
)
def test_rounding_never_makes_a_judge_look_perfect(share, text):
    assert words.percent(share) == text


def test_the_last_look_does_not_ask_for_more_labels():
    markup = page(build(simulated.evidence(130, (0.9,), history=History(look=3))))
    assert headlines(markup)[0] == "Too close to call."
    assert "more labelled items" not in markup


def test_length_bias_names_the_grade_when_the_positive_one_is_the_bad_one():
    evidence = simulated.evidence(400, (0.98,), positive=("fail",))
    (judge,), long = evidence.judges, {item.id for item in evidence.items if item.lengths[0] > 600}
    lenient = {id: each._replace(value="pass") if id in long else each for id, each in judge.judgements.items()}
    markup = page(build(replace(evidence, judges=[replace(judge, judgements=lenient)])))
    assert "the judge is less ready to call a long text “fail”" in markup
