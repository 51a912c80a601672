import krippendorff
import numpy as np
import pytest

from blindcheck.questions import Question
from blindcheck.stats.intervals import Figure
from validation.pilots import agreement

YES_NO = Question(rubric="Good?", classes=("pass", "fail"), positive=("pass",))
SCALE = Question(rubric="How good?", classes=tuple("12345"), positive=("5",), ordinal=True, not_applicable=True)
NOT_APPLICABLE, MISSING = 5, -1


def simulated(rng, items, slips, people=3, answers=2):
    truth = rng.integers(answers, size=(items, 1))
    return np.where(rng.random((items, people)) < slips, rng.integers(answers, size=(items, people)), truth)


@pytest.mark.parametrize(("question", "level"), [(YES_NO, "nominal"), (SCALE, "ordinal")])
def test_the_figure_is_krippendorffs_alpha_also_with_labels_missing(question, level):
    rng = np.random.default_rng(1)
    labels = simulated(rng, 40, 0.3, answers=len(question.classes))
    labels[rng.random(labels.shape) < 0.2] = MISSING
    theirs = krippendorff.alpha(np.where(labels < 0, np.nan, labels).T, level_of_measurement=level)
    assert agreement.measure(question, labels).alpha.estimate == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("alpha", "reading"),
    [
        (Figure(0.8, 0.6, 0.9), "agree"),
        (Figure(0.7, 0.4, 0.9), "probably agree"),
        (Figure(0.5, 0.3, 0.7), "probably differ"),
        (Figure(0.3, 0.1, 0.59), "differ"),
    ],
)
def test_the_words_are_sure_only_when_the_interval_is(alpha, reading):
    assert agreement.Agreement(alpha, 30, 5).reading == reading


@pytest.mark.parametrize(("labels", "reading"), [([[0, 0]] * 9, "one answer"), ([[0], [1]], "unmeasured")])
def test_labels_that_cannot_show_agreement_are_not_called_agreement(labels, reading):
    assert agreement.measure(YES_NO, np.array(labels)).reading == reading


def test_a_wide_split_is_worse_than_a_near_miss_and_not_applicable_is_far_from_any_grade():
    labels = np.array([[2, 2], [2, MISSING], [2, 3], [0, 3], [4, NOT_APPLICABLE]])
    assert agreement.spreads(SCALE, labels).tolist() == [0, 0, 0.25, 0.75, 1]


def test_not_applicable_is_no_sixth_grade():
    labels = np.array([[0, 0], [4, 4], [2, 2], [0, NOT_APPLICABLE]])
    found = agreement.measure(SCALE, labels)
    assert (found.alpha.estimate, found.alpha.n, found.splits) == (1, 3, 1)


def test_a_change_is_called_only_when_its_interval_leaves_out_zero():
    poor, fair, good = Figure(0.2, 0.0, 0.4), Figure(0.4, 0.2, 0.6), Figure(0.9, 0.7, 1.0)
    pairs = [(poor, good), (good, poor), (poor, fair), (Figure(None), good)]
    assert [agreement.change(*pair).reading for pair in pairs] == ["rose", "fell", "unclear", "unclear"]


@pytest.mark.slow
@pytest.mark.parametrize("people", [2, 3])
def test_pilots_of_thirty_items_cover_the_truth_and_seldom_show_a_rise_that_is_not_there(people):
    rng, slips, runs = np.random.default_rng(people), 0.25, 1000
    found = [agreement.measure(YES_NO, simulated(rng, 30, slips, people)).alpha for _ in range(2 * runs)]
    covered = np.mean([each.lower <= (1 - slips) ** 2 <= each.upper for each in found])
    rose = np.mean([agreement.change(*found[2 * run : 2 * run + 2]).reading == "rose" for run in range(runs)])
    print(f"{people} people: covered {covered:.1%}, wrongly rose {rose:.1%}")
    assert covered >= 0.93 and rose <= 0.04
