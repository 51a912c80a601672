"""What a reader must not miss is said on the page's first screen, in a notebook, in the terminal and at the gate."""

import html
import json
import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from blindcheck.records.build import among_people, build, provisional
from blindcheck.records.evidence import DataFile, History, Judgement, Label
from blindcheck.records.gate import gate, markdown
from blindcheck.records.status import Status
from blindcheck.report import terminal
from blindcheck.report.page import context, notebook, standalone
from tests.library.records import simulated

HOLDS = Status(changed=[])
GOOD = simulated.evidence(900, (0.99,), history=History(), group_by=["topic"])
SCALE = {"classes": tuple("12345"), "positive": tuple("345"), "ordinal": True}


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<style>.*</style>|<[^>]+>", " ", markup, flags=re.DOTALL)).split())


def first_screens(record):
    page = standalone(record)
    return [
        text_of(page[: page.index("<details")]),
        text_of(notebook(record, [])),
        " ".join(terminal.summary(record).split()),
    ]


def judged(evidence, changes):
    (judge,) = evidence.judges
    return replace(evidence, judges=[replace(judge, judgements={**judge.judgements, **changes})])


def with_a_failing_segment(**criteria):
    """The judge misses every other pass among the refunds, which are a tenth of the items."""
    items = [item._replace(groups=("refunds" if n < 90 else "other",)) for n, item in enumerate(GOOD.items)]
    missed = {item.id: Judgement("answered", "fail", consistent=True) for item in items[:90:2]}
    return build(judged(replace(GOOD, items=items, criteria=replace(GOOD.criteria, **criteria)), missed))


def in_clusters(count):
    items = [item._replace(cluster=str(n % count)) for n, item in enumerate(GOOD.items)]
    return build(replace(GOOD, items=items, cluster_by="question_id"))


def test_a_failing_segment_is_named_in_the_headline_even_where_the_criteria_are_met():
    record = with_a_failing_segment()
    for screen in first_screens(record):
        assert "Not everywhere. It fails where topic is “refunds”." in screen and "Yes. It meets" not in screen
    decision = gate(record, HOLDS)
    assert decision.result == "passed" and "a segment clearly fails" in decision.reason
    assert "Where topic is “refunds”, it passes only" in markdown(decision)


def test_the_criterion_on_segments_stops_the_gate():
    record = with_a_failing_segment(no_failing_segment=True)
    assert all("No. It fails where topic is “refunds”." in screen for screen in first_screens(record))
    decision = gate(record, HOLDS)
    assert decision.result == "not_met"
    assert decision.checks[-1] == {
        "name": "Failing segments",
        "measured": "1 of 2",
        "bound": "none",
        "result": "not met",
    }


def test_only_the_segments_are_unfolded_and_only_if_one_fails():
    unfolded = re.compile(r'<details class="card fold" id="(\w+)" open')
    assert unfolded.findall(standalone(build(GOOD))) == []
    page = standalone(with_a_failing_segment())
    assert unfolded.findall(page) == ["groups"] and page.count('<td class="bad"') == 1


def test_no_unanswered_item_is_called_right():
    fails = [item.id for item in GOOD.items if item.gold == "fail"]
    evidence = judged(GOOD, dict.fromkeys(fails[:100], Judgement("failed")))
    right = sum(evidence.judges[0].judgements[item_id].value == "fail" for item_id in fails) / len(fails)
    for screen in first_screens(build(evidence)):
        assert f"It catches {right:.0%} of fails" in screen and "It gave no answer on 1" in screen
        assert "Fails caught or unanswered" in screen


def test_a_few_unanswered_items_stay_out_of_the_answer():
    record = build(GOOD)
    assert 0 < record["n_unresolved"] < 27 and "no answer on" not in first_screens(record)[0]


def test_a_scale_shows_the_kappas_that_papers_report():
    record = build(simulated.evidence(300, (0.8,), **SCALE))
    for screen in map(str.casefold, first_screens(record)):
        assert f"all-class kappa {record['kappa_all_classes']['estimate']:.3f}" in screen
        assert f"weighted kappa {record['scale']['kappa_quadratic']['estimate']:.3f}" in screen
        assert "“3” to “5”" in screen


def test_the_clusters_are_named():
    for screen in first_screens(in_clusters(300)):
        assert "share question_id belong together, in 300 clusters, and every interval allows for that" in screen


def test_too_few_clusters_are_a_caveat_everywhere():
    record = in_clusters(8)
    for screen in [*first_screens(record), markdown(gate(record, HOLDS))]:
        assert "the figures speak for those contexts only" in screen


def test_the_files_that_a_record_speaks_for_are_named():
    files = [DataFile("a.csv", "0" * 64, 9000, 900), DataFile("b.csv", "1" * 64, 50, 0)]
    for screen in first_screens(build(replace(GOOD, sample=replace(GOOD.sample, files=files)))):
        assert "speaks for a.csv (9,000 items). It says nothing of b.csv" in screen and "Uneven" not in screen


def test_files_that_were_not_sampled_by_their_size_are_marked():
    files = [DataFile("a.csv", "0" * 64, 800, 800), DataFile("b.csv", "1" * 64, 9000, 100)]
    record = build(replace(GOOD, sample=replace(GOOD.sample, files=files)))
    assert all("Uneven files" in screen for screen in first_screens(record))


def test_pairs_of_raters_on_a_few_items_are_left_out():
    visitors = [
        item._replace(labels=[*item.labels, Label(f"Visitor {n // 2}", "pass")])
        for n, item in enumerate(GOOD.items[:20])
    ]
    page = standalone(build(replace(GOOD, items=[*visitors, *GOOD.items[20:]])))
    assert "Annotator 1 and Annotator 2" in page and "Visitor" not in page


def test_the_alternative_annotator_test_is_told():
    items = [item._replace(labels=[*item.labels[:2], Label("Annotator 4", item.gold)]) for item in GOOD.items]
    record = build(replace(GOOD, items=items))
    for shown in (text_of(standalone(record)), first_screens(record)[2]):
        assert "The judge passes the alternative-annotator test: it could stand in for 3 of the 3 people" in shown


def test_below_the_floor_the_figures_are_provisional_and_decide_nothing():
    figures = provisional(replace(GOOD, items=GOOD.items[:60]))
    shown = terminal.provisional(figures)
    assert "Provisional" in shown and f"{figures['kappa']['estimate']:.3f}" in shown
    assert f"{50 - figures['n_pos']} more “pass” and {50 - figures['n_neg']} more “fail”" in shown
    assert not re.search(r"\b(met|clears|trusted)\b", shown)


def test_provisional_figures_need_no_item_of_the_second_class():
    passes = [item for item in GOOD.items if item.gold == "pass"][:5]
    assert "50 more “fail”" in terminal.provisional(provisional(replace(GOOD, items=passes)))


def test_labels_alone_give_the_agreement_between_the_people():
    figures = among_people(replace(GOOD, judges=[]))
    shown = terminal.provisional(figures)
    assert (
        f"{figures['raters']['people']['fleiss']['estimate']:.3f}" in shown and "Annotator 1 and Annotator 2" in shown
    )


def test_a_released_record_still_shows():
    saved = json.loads((Path(__file__).parent / "saved" / "format-1.json").read_text())
    assert all(f"{saved['kappa']['estimate']:.3f}" in screen for screen in first_screens(saved))
    assert standalone(saved).count('<td class="plain"') == 2 * len(saved["groups"] or [])


@pytest.mark.parametrize("status", [HOLDS, Status(changed=["rubric"]), Status(changed=[], moved="A re-check failed.")])
def test_a_reader_needs_no_jargon(status):
    record = build(simulated.evidence(130, (0.9,), history=History(look=2)))
    decision = gate(record, status)
    shown = [text_of(standalone(record, status)), terminal.summary(record), markdown(decision)]
    assert not re.findall(
        r"\b(void|stale|inconclusive|positives?|negatives?|at look)\b", " ".join(shown), re.IGNORECASE
    )


@pytest.mark.parametrize(("moved", "is_told"), [("", True), ("A re-check failed.", False)])
def test_the_date_of_a_clean_period_is_told_only_while_the_record_holds(moved, is_told):
    record, status = build(GOOD), Status(changed=[], moved=moved, confirmed_on=date(2026, 3, 2))
    for told in (context(record, status, {})["report"]["holding"].detail, " ".join(gate(record, status).lines)):
        assert ("A watch last confirmed it on 2026-03-02." in told) is is_told


def failing_as_a_whole(also_among_refunds=()):
    """The judge misses every other pass, whatever its topic."""
    items = [item._replace(groups=("refunds" if n < 300 else "other",)) for n, item in enumerate(GOOD.items)]
    missed = {item.id: Judgement("answered", "fail", consistent=True) for item in [*items[::2], *also_among_refunds]}
    return build(judged(replace(GOOD, items=items, criteria=replace(GOOD.criteria, no_failing_segment=True)), missed))


def test_a_judge_that_fails_everywhere_alike_is_blamed_on_no_segment():
    record = failing_as_a_whole()
    assert len(record["segments"]["failing"]) == 2
    for screen in [*first_screens(record), markdown(gate(record, HOLDS))]:
        assert not re.search("topic is|fails on a segment", screen, re.IGNORECASE)


def test_a_segment_that_is_worse_than_a_failing_whole_is_called_worse():
    for screen in first_screens(failing_as_a_whole(also_among_refunds=GOOD.items[:280])):
        assert "It is worse still where topic is “refunds”" in screen


def test_each_figure_has_one_name_on_the_first_screen():
    for screen in first_screens(build(GOOD))[:2]:
        assert re.search(r"It catches \d+% of fails, and passes \d+% of passes", screen)
        assert not re.findall("sensitivity|specificity|swap|ceiling|position bias|tuned|seal", screen, re.IGNORECASE)
