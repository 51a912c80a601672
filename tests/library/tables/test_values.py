import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindcheck import BadInput
from blindcheck.tables.spelling import spelling
from tests.library.tables.made import COUNTS, counts, frame, human, judge, record, suggestion


@pytest.mark.parametrize(
    ("people", "model", "options"),
    [
        ((1, 0), (True, False), {}),
        ((1, 0), (True, False), {"positive": 1}),
        ((True, False), (1, 0), {"grades": "1,0"}),
        ((["pass"], ["fail"]), ("pass", "fail"), {}),
        (("['pass']", "['fail']"), ("pass", "fail"), {}),
        (("1", "0.5"), ("1.00", "0,50"), {"positive": 1}),
    ],
)
def test_one_value_spelt_two_ways_is_one_class(people, model, options):
    assert counts(frame(human=human(*people), judge=judge(*model)), **options) == COUNTS


@given(st.integers(-9999, 9999), st.integers(-9999, 9999), st.integers(2, 5))
def test_numbers_are_spelt_alike_just_when_they_are_equal(one, other, digits):
    assert spelling(f"{one / 100:.{digits}f}") == spelling(one / 100)
    assert (spelling(one / 100) == spelling(other / 100)) == (one == other)


@pytest.mark.parametrize(
    ("pair", "odd", "options"),
    [
        (("pass", "fail"), "None", {}),
        (("pass", "fail"), "None", {"positive": "pass"}),
        (("pass", "fail"), "unsure", {}),
        ((1, 0), -1, {"positive": 1}),
        ((5, 1), 99, {"positive": 5}),
    ],
)
def test_a_class_that_was_never_declared_is_not_guessed(pair, odd, options):
    table = frame(human=human(*pair) + [odd] * 30, judge=judge(*pair) + [pair[0]] * 30)
    assert suggestion(table, **options).endswith(f"{odd}=".lower())
    assert counts(table, read_as={odd: None}, **options) == COUNTS
    assert record(table, grades=[*pair, odd])["n_neg"] == 95


def test_a_list_of_several_labels_is_no_class():
    with pytest.raises(BadInput, match="holds several values"):
        record(frame(human=[["pass", "fail"], *human()[1:]], judge=judge()))


def test_scores_need_a_threshold_and_the_threshold_itself_is_positive():
    table = frame(human=human(), judge=judge(0.7, 0.3))
    assert suggestion(table, match="gives numbers") == "--threshold 0.5"
    assert counts(table, threshold=0.7) == COUNTS


def test_a_threshold_cuts_the_peoples_scale_in_two():
    table = frame(human=human(4, 3), judge=judge(81, 12))
    assert counts(table, threshold=50, scale="1-5", positive="4,5") == COUNTS


def test_whole_replies_are_named():
    replies = [f"{verdict}, going by step {number}." for number, verdict in enumerate(judge())]
    with pytest.raises(BadInput, match="whole replies"):
        record(frame(human=human(), judge=replies))


def test_other_words_for_the_same_classes_must_be_declared():
    table = frame(human=human(), judge=judge("Yes", "No"))
    assert suggestion(table) == "--read-as yes=pass --read-as no=fail"
    assert counts(table, read_as={"yes": "pass", "no": "fail"}) == COUNTS


def test_a_column_that_only_has_a_roles_name_can_be_passed_over():
    table = frame(human=human(), judge=judge(), confidence="HIGH")
    assert suggestion(table) == "--column confidence="
    assert counts(table, column={"confidence": None}) == COUNTS


def test_a_half_point_that_only_the_judge_gives_is_no_class():
    with pytest.raises(BadInput, match="by the judge but by no person"):
        record(frame(human=human(1, 0), judge=["0.5", *judge(1, 0)[1:]]), positive=1)


def test_whole_grades_between_the_peoples_are_no_scores():
    assert record(frame(human=human(5, 1), judge=[2, 3, 4, *judge(5, 1)[3:]]), positive=5)["classes"] == list("12345")


def test_the_record_keeps_the_threshold():
    found = record(frame(human=human(), judge=judge("0.9", "0.1")), threshold=0.7)
    assert found["judges"][0]["threshold"] == 0.7


def test_a_word_that_only_people_give_among_numbers_is_not_taken_for_a_low_grade():
    rows = frame(human=["does not apply", *human("4", "1")[1:]], judge=judge("4", "1"))
    assert suggestion(rows, positive=4, match="would count as negative") == "--read-as does not apply="


def test_a_threshold_other_than_the_judge_files_own_is_refused():
    settings = {"model": "m", "mode": "classify", "rubric": "Good?", "fields": {"candidates": ["response"]}}
    settings |= {"template": "Score {{response}}", "threshold": 6}
    rows = frame(human=human(), judge=judge("9", "2"))
    assert counts(rows, judge=settings, threshold=6) == COUNTS
    with pytest.raises(BadInput, match="judge file's threshold is 6"):
        record(rows, judge=settings, threshold=5)
