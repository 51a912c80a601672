import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchmarks import coverage_clusters, coverage_clusters_others, coverage_questions
from benchmarks.coverage_clusters import Clusters
from blindcheck.stats import binary, student
from blindcheck.stats.alternative import alternative_annotator, benjamini_yekutieli
from blindcheck.stats.clusters import clustered, numbered
from blindcheck.stats.correction import rogan_gladen
from blindcheck.stats.intervals import Draws, wilson, z_score
from blindcheck.stats.rates import counted_rate, rate
from blindcheck.stats.segment_correction import by_segment
from blindcheck.stats.segments import strict_rate


def test_an_item_with_no_key_stands_alone():
    assert numbered(["a", None, "b", None, "a"]).tolist() == [0, 1, 2, 3, 0]


def test_the_standard_errors_of_nq301_by_question(data):
    cluster, gold, judge = coverage_questions.read(data / "nq301", ["question_id"], "gpt-4", "pass")
    design = clustered(None, cluster)
    figures = binary.headline(gold, judge, design)
    errors = [each.halfwidth / z_score(0.95) for each in (figures.sensitivity, figures.specificity, figures.kappa)]
    assert errors == approx([0.0178, 0.0161, 0.0245], rel=0.06)
    assert binary.agreement(gold, judge, design).kappa_se.estimate == approx(0.0245, rel=0.02)


@pytest.mark.parametrize("weighted", [False, True])
def test_headline_intervals_cover_with_20_unequal_clusters(weighted):
    independent, allowed, _, _ = coverage_clusters.coverage(Clusters(20, 15, 0.85, unequal=True), weighted, 150)
    assert independent.max() < 0.8 and allowed.min() >= 0.92


def test_the_other_intervals_cover_with_clusters():
    parts = (coverage_clusters_others.between_raters, coverage_clusters_others.corrected_rates)
    independent, allowed = np.transpose(
        list(coverage_clusters_others.measured(Clusters(25, 12, 0.9), 40, parts).values())
    )
    assert independent.mean() < 0.85 and allowed.mean() >= 0.92


def test_a_judge_without_an_error_in_20_clusters_has_shown_about_20_items():
    figure = rate(np.ones(1000), None, clustered(None, np.arange(1000) // 50))
    assert figure.lower == approx(wilson(20, 20).lower, abs=0.03)


def test_one_large_cluster_among_single_items_costs_no_more_than_it_can():
    hits = np.arange(330) % 5 > 0
    figure = rate(hits, None, clustered(None, ["large"] * 30 + [None] * 300))
    assert figure.halfwidth < 1.3 * rate(hits).halfwidth


def test_counts_by_cluster_give_the_rate_of_the_items():
    cluster, gold, _ = Clusters(30, 6, 0.9, unequal=True).draw(np.random.default_rng(1))
    counted, direct = (
        counted_rate(np.bincount(cluster, gold), np.bincount(cluster)),
        rate(gold, None, clustered(None, cluster)),
    )
    assert (counted.x, counted.lower, counted.upper) == (direct.x, approx(direct.lower), approx(direct.upper))
    assert counted.halfwidth > rate(gold).halfwidth


def test_a_strict_rate_has_exact_limits():
    figure = strict_rate(np.arange(12) < 5, np.ones(12, bool), None, Draws(conf=0.999))
    assert (figure.lower, figure.upper) == approx(tuple(stats.binomtest(5, 12).proportion_ci(0.999)))


def labelled(*segments):
    """Each segment is a name and its table's four counts."""
    cells = [(True, True), (False, True), (True, False), (False, False)]
    rows = [(*cell, name) for name, counts in segments for cell, n in zip(cells, counts, strict=True) for _ in range(n)]
    return list(zip(*rows, strict=True))


def test_each_segment_is_corrected_with_its_own_error_rates():
    record = labelled(("easy", (95, 5, 5, 95)), ("hard", (50, 0, 50, 100)))
    found = by_segment(*record, {"easy": (500, 1000), "hard": (900, 3000)})
    assert [each.corrected.estimate for each in found.segments.values()] == approx([0.5, 0.6])
    assert found.corrected.lower < found.corrected.estimate == approx(0.575)


def test_a_segment_with_few_labels_or_none_takes_the_pooled_rates():
    gold, judge, segment = labelled(("large", (90, 10, 10, 90)), ("small", (2, 0, 3, 5)))
    found = by_segment(gold, judge, segment, {"small": (30, 100), "new": (70, 100), "empty": (0, 0)})
    assert not any(each.own_rates for each in found.segments.values())
    assert found.corrected == rogan_gladen(gold, judge, 100, 200).corrected


def test_a_segment_where_the_judge_guesses_may_have_any_rate():
    record = labelled(("easy", (950, 50, 50, 950)), ("coin", (20, 20, 20, 20)))
    found = by_segment(*record, {"easy": (4000, 8000), "coin": (1000, 2000)})
    assert found.segments["coin"].corrected.estimate is None
    assert found.corrected.lower < 0.4 and found.corrected.upper > 0.6
    assert by_segment(*record, {"easy": (50, 100), "coin": (100, 200)}).corrected.estimate is None


@pytest.mark.parametrize("degrees", [1, 19.5, 99, 100, 400, 20_000])
def test_students_distribution_is_scipys(degrees):
    for conf in (0.8, 0.95, 0.9999):
        t = stats.t.ppf((1 + conf) / 2, degrees)
        assert student.t_score(conf, degrees) == approx(t, rel=1e-4)
        assert [student.below(each, degrees) for each in (-t, t)] == approx([(1 - conf) / 2, (1 + conf) / 2], abs=1e-5)


def test_false_discoveries_are_controlled_as_in_scipy():
    for p_values in np.random.default_rng(1).random((200, 6)) ** 5:
        expected = stats.false_discovery_control(p_values, method="by") <= 0.05
        assert (benjamini_yekutieli(p_values, 0.05) == expected).all()


def test_clusters_make_the_alternative_annotator_test_harder_to_pass():
    item, rater = np.repeat(np.arange(400), 3), np.tile(np.arange(3), 400)
    wrong = (np.arange(400) < 60).astype(np.intp)
    arguments = item, rater, np.zeros(1200, np.intp), wrong, 2, False
    independent = alternative_annotator(*arguments)
    assert independent.people[0].p_value == approx(stats.ttest_1samp(wrong, 0.2, alternative="less").pvalue, abs=1e-6)
    assert independent.passed and not alternative_annotator(*arguments, clustered(None, np.arange(400) // 10)).passed
