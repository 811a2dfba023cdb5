import pytest

from normalizer.evaluation.errors import DataError
from normalizer.evaluation.labels import check_answered, check_declared, class_of, label_of, parse_renames


@pytest.mark.parametrize(
    "spellings", [["Not hate", "not_hate", "NOTHATE "], [1, 1.0, "1.0", True, "TRUE", "LABEL_1"]]
)
def test_spellings_of_one_class_match(spellings):
    assert len({class_of(label_of(one)) for one in spellings}) == 1


def test_a_sign_is_not_a_spelling():
    assert len({class_of(label) for label in ["1", "-1", "1-1", "11"]}) == 4


@pytest.mark.parametrize("value", [None, "", " ", float("nan"), [1]])
def test_these_are_no_labels(value):
    assert label_of(value) is None


def test_numbers_are_not_guessed_to_be_positions():
    with pytest.raises(DataError, match="--labels 0=hate,1=nothate"):
        check_declared({"0", "1"}, ["hate", "nothate"], {})
    check_declared({"0", "1"}, ["hate", "nothate"], parse_renames(["1=hate", "0=nothate"]))


def test_only_the_label_that_differs_is_asked_about():
    with pytest.raises(DataError, match=r"--labels ok=nothate$"):
        check_declared({"hate", "ok"}, ["hate", "nothate"], {})


def test_a_rename_to_a_label_that_the_model_lacks_is_refused():
    with pytest.raises(DataError, match="do not match"):
        check_declared({"bad"}, ["hate", "nothate"], parse_renames(["bad=haet"]))


def test_a_column_of_ids_points_to_the_column_flag():
    with pytest.raises(DataError, match="--label-column"):
        check_declared({str(row) for row in range(99)}, ["hate", "nothate"], {})


def test_a_function_may_miss_a_class_or_add_one_but_not_both():
    notices = []
    check_answered({"hate"}, {"hate", "ok"}, {}, pytest.fail)
    check_answered({"hate", "ok"}, {"ok"}, {}, notices.append)
    assert "never answers 'hate'" in notices[0]
    with pytest.raises(DataError, match="--labels hate=toxic"):
        check_answered({"hate", "ok"}, {"toxic", "ok"}, {}, pytest.fail)
    check_answered({"hate", "ok"}, {"spam", "ok"}, parse_renames(["hate=hate"]), notices.append)


def test_a_rename_needs_both_sides():
    with pytest.raises(DataError, match="DATA=MODEL"):
        parse_renames(["hate"])
