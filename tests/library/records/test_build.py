import json
from dataclasses import replace

import pytest
from sklearn.metrics import cohen_kappa_score, recall_score

import blindcheck
from blindcheck.combine import Verdict, combine
from blindcheck.records.build import build
from blindcheck.records.evidence import Criteria, History, Item, ItemColumns, Label, Method, Sample
from blindcheck.records.judgements import summarise
from blindcheck.stats.intervals import Draws
from tests.library.records import simulated


def rounded(figure):
    return [round(figure[part], 3) for part in ("estimate", "lower", "upper")]


def test_known_answers_with_two_unresolved():
    rows = simulated.table(56, 5, 4, 55)
    rows[61]["judge"] = rows[-1]["judge"] = None
    record = blindcheck.validate(rows)
    assert [record[key] for key in ("n", "n_pos", "n_neg", "n_unresolved", "n_dropped")] == [120, 60, 60, 2, 0]
    assert record["kappa"]["estimate"] == pytest.approx(0.85)
    assert rounded(record["kappa"]["bootstrap"])[1:] == pytest.approx([0.75, 0.94], abs=0.015)
    assert rounded(record["sensitivity"]) == [0.933, 0.841, 0.974]
    assert rounded(record["specificity"]) == [0.917, 0.819, 0.964]
    assert round(record["sens_halfwidth"], 3) == 0.067
    swap = record["swap_inconsistency"]
    assert (swap["x"], swap["n"], rounded(swap)) == (2, 120, [0.017, 0.005, 0.059])
    unresolved = record["unresolved"]
    assert (unresolved["n_pos"], unresolved["n_neg"], unresolved["answered_only"]["n"]) == (1, 1, 118)
    assert unresolved["specificity_if_wrong"]["estimate"] == pytest.approx(54 / 60)
    assert unresolved["answered_only"]["sensitivity"]["estimate"] == pytest.approx(56 / 59)


def test_known_answers_for_the_context_of_kappa():
    # Twice 40, 6, 9 and 45, which have too few positives. Only the standard error depends on that.
    agreement = blindcheck.validate(simulated.table(80, 12, 18, 90))["agreement"]
    expected = {"observed": 0.85, "pabak": 0.7, "ac1": 0.701, "prevalence_index": -0.05, "bias_index": -0.03}
    expected |= {"positive_agreement": 0.842, "negative_agreement": 0.857, "ppv": 0.87, "npv": 0.833}
    assert {name: round(agreement[name]["estimate"], 3) for name in expected} == expected
    assert round(agreement["kappa_se"]["estimate"] * 2**0.5, 3) == 0.071
    assert agreement["confusion"]["counts"] == [[80, 18, 0], [12, 90, 0]]


@pytest.mark.parametrize(
    ("counts", "message"),
    [((45, 5, 4, 80), r"has 49 and 85\..* 1 more positive \(pass\)"), ((80, 0, 0, 0), r"50 more negatives \(fail\)")],
)
def test_a_short_class_is_refused_by_name(counts, message):
    with pytest.raises(blindcheck.Refused, match=message):
        blindcheck.validate(simulated.table(*counts))


def test_a_lead_can_raise_the_minimum_but_not_lower_it():
    with pytest.raises(blindcheck.Refused, match="needs 150 gold"):
        build(simulated.evidence(200, sample=Sample(min_per_class=150)))
    with pytest.raises(blindcheck.Refused, match="needs 50 gold"):
        build(simulated.evidence(60, sample=Sample(min_per_class=10)))


def test_a_stratified_sample_is_weighted():
    evidence = simulated.stratified(simulated.evidence(2000, (0.85, 0.8), prevalence=0.1), 400)
    labelled = {name: sum(item.stratum == name for item in evidence.items) for name in evidence.sample.pool}
    weights = [evidence.sample.pool[item.stratum] / labelled[item.stratum] for item in evidence.items]
    gold = [item.gold == "pass" for item in evidence.items]
    for judge in evidence.judges:
        record = build(evidence, judge.name)
        said = [judge.judgements[item.id].value == "pass" for item in evidence.items]
        assert record["kappa"]["estimate"] == pytest.approx(cohen_kappa_score(gold, said, sample_weight=weights))
        assert record["sensitivity"]["estimate"] == pytest.approx(recall_score(gold, said, sample_weight=weights))
        assert record["sensitivity"]["estimate"] != pytest.approx(recall_score(gold, said), abs=1e-3)
        assert record["rows"]["items"]["weight"] == pytest.approx(weights)


def test_tie_breaks_stay_out_of_agreement_and_dropped_items_are_counted():
    evidence = simulated.evidence(200)
    dropped = Item("odd", [Label("Annotator 1", "pass")], dropped="nobody could label it")
    record = build(replace(evidence, items=[dropped, *evidence.items]))
    first, second = ([item.labels[place].value for item in evidence.items] for place in (0, 1))
    (pair,) = [pair for pair in record["raters"]["pairs"] if pair["kind"] == "human-human"]
    assert (pair["n"], pair["kappa"]["estimate"]) == (200, pytest.approx(cohen_kappa_score(first, second)))
    assert record["ceiling"]["people"]["estimate"] == pair["kappa"]["estimate"]
    assert record["sample"]["n_tie_breaks"] == sum(a != b for a, b in zip(first, second, strict=True)) > 0
    assert (record["n"], record["n_dropped"]) == (200, 1)
    assert record["sample"]["dropped"] == [{"reason": "nobody could label it", "n": 1}]
    assert record["kappa"] == build(evidence)["kappa"]


def test_items_given_as_columns_make_the_same_record():
    evidence = simulated.in_clusters(simulated.evidence(130), 13)
    names = ("id", "labels", "gold", "drawn", "groups", "lengths", "cluster")
    items = ItemColumns(**{name: [getattr(item, name) for item in evidence.items] for name in names})
    assert list(items) == evidence.items and items[2:5] == evidence.items[2:5]
    first, second = build(evidence), build(replace(evidence, items=items))
    assert [first[key] for key in ("rows", "sample", "segments")] == [
        second[key] for key in ("rows", "sample", "segments")
    ]


def test_later_looks_decide_on_wider_intervals():
    first, third = (build(simulated.evidence(200, history=History(look=look))) for look in (1, 3))
    assert (first["conf"], third["conf"]) == (0.95, 0.98)
    assert third["criteria"]["checks"][0]["figure"]["lower"] == third["kappa"]["lower"] < first["kappa"]["lower"]
    with pytest.raises(blindcheck.BadInput, match="at least 95%"):
        build(simulated.evidence(200), method=Method(conf=0.8))


def test_records_do_not_share_the_error_of_one_random_stream(monkeypatch):
    seeds, generator = [], Draws.generator
    monkeypatch.setattr(Draws, "generator", lambda draws: seeds.append(draws.seed) or generator(draws))

    def stream(rows, **options):
        seeds.clear()
        blindcheck.validate(rows, **options)
        return seeds[0]

    rows = simulated.table(56, 5, 4, 55)
    assert stream(rows) == stream(rows[::-1])
    assert len({stream(rows), stream(rows, seed=2), stream(simulated.table(55, 5, 5, 55))}) == 3


def test_a_judge_has_the_same_intervals_in_its_own_record_and_beside_another():
    evidence = simulated.evidence(150, (0.9, 0.8))
    first, second = (build(evidence, judge.name) for judge in evidence.judges)
    assert first["comparison"][1]["kappa"].items() <= second["kappa"].items()


def test_groups_past_the_limit_are_pooled_and_undefined_figures_say_why():
    evidence = simulated.evidence(600, criteria=Criteria())
    alike = sorted(evidence.items, key=lambda item: item.gold)
    record = build(replace(evidence, items=[item._replace(groups=[str(n // 10)]) for n, item in enumerate(alike)]))
    assert [group["n"] for group in record["groups"]] == [10] * 50 + [100]
    assert any(group["kappa"]["estimate"] is None and group["kappa"]["reason"] for group in record["groups"])
    assert json.loads(json.dumps(record, allow_nan=False)) == record


@pytest.mark.parametrize(
    ("first", "second", "favours"),
    [("a", "b", "first"), ("b", "a", "last"), ("a", "tie", "first"), ("tie", "a", "last"), ("a", "a", None)],
)
def test_a_flip_favours_the_position_that_it_followed(first, second, favours):
    assert summarise(combine([Verdict(1, 0, first, ("a", "b")), Verdict(2, 0, second, ("b", "a"))])).favours == favours


def test_draws_are_compared_within_an_order_only():
    calls = [Verdict(1, draw, value) for draw, value in enumerate("aab")] + [Verdict(2, draw, "b") for draw in range(3)]
    judgement = summarise(combine(calls))
    assert (judgement.draw_pairs, judgement.draw_splits) == (6, 2)
