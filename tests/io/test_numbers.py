import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.io.files import delimited, features_of, labels_of, notes_of


def column_file(write, cells):
    return write(delimited([["x", "y"], *zip(cells, "pqpq", strict=False)], delimiter=";"))


def binned(numbers):
    frame = pd.DataFrame({"x": numbers, "y": np.arange(len(numbers)) % 2})
    return nbx.load(frame, label="y", numbers="x")


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2"],
        ["1234,5", "-2"],
        ["1.234,5", "-2,0"],
        ["1,234.50", "(2)"],
        ["1 234,5", "2-"],
        ["$1,234.50", "-$2"],
        ["1234,50 €", "−2 €"],
        ["R$ 1.234,50", "-R$ 2"],
        ["1 234,50 kr", "-2 kr"],
        [" $  1,234.50 ", " $ (2.00)"],
        ["1.2345E3", "-２"],
    ],
)
def test_numbers_as_people_write_them(write, cells):
    data = nbx.load(column_file(write, cells), label="y")
    assert data.features.values[0] == ["-2", "1234.5"]


def test_an_ambiguous_number_is_refused_until_the_mark_is_given(write):
    path = column_file(write, ["1,234", "2"])
    with pytest.raises(nbx.NbxError, match=r"row 2 of data.csv could mean 1234 or 1\.234"):
        nbx.load(path, label="y")
    assert features_of(nbx.load(path, label="y", decimal=","), 0) == ["x = 1.234"]
    assert features_of(nbx.load(path, label="y", decimal="."), 0) == ["x = 1234"]


def test_whole_dollars_and_an_accounting_zero(write):
    data = nbx.load(column_file(write, ["$1,200", "$900", " $ -  "]), label="y")
    assert data.features.values[0] == ["0", "900", "1200"]


def test_a_column_with_both_decimal_marks_is_refused_until_the_usual_one_is_given(write):
    path = column_file(write, ["1.250,50", "4.200", "12.5"])
    with pytest.raises(nbx.NbxError, match=r"both decimal marks, as in '12\.5' and '1\.250,50'"):
        nbx.load(path, label="y")
    assert nbx.load(path, label="y", decimal=",").features.values[0] == ["12.5", "1250.5", "4200"]


def test_a_first_row_below_a_limit_of_detection_is_no_row_of_units(write):
    with pytest.raises(nbx.NbxError, match="'<5' in row 2"):
        nbx.load(write("n,y\n<5,\n6,p\n7,q\n8,p\n"), label="y", numbers="n")


def test_another_column_can_settle_the_decimal_mark(write):
    data = nbx.load(write("a;b;y\n1,234;0,5;p\n2;1;q\n"), label="y")
    assert features_of(data, 0) == ["a = 1.234", "b = 0.5"]
    assert "'1,234' are read as 1.234" in notes_of(data)


@pytest.mark.parametrize(("last", "first"), [("0,5", 1234), ("0.5", 1.234)])
def test_one_cell_far_down_settles_the_decimal_mark(write, last, first):
    data = nbx.load(write("a;y\n" + "1.234;p\n2;q\n" * 400 + f"{last};p\n"), label="y")
    assert data.to_frame()["a"].astype(float).iloc[[0, -1]].tolist() == [first, 0.5]


def test_a_label_or_category_that_looks_like_a_number_stays_as_written(write):
    data = nbx.load(write("a;y\n1,5;10%\n2,5;20%\n"), label="y", categories="a")
    assert (labels_of(data), features_of(data, 0)) == (["10%", "20%"], ["a = 1,5"])
    assert data.notes == ()


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "?", "#DIV/0!"])
def test_a_missing_number_is_a_value_of_its_own(write, gap):
    data = nbx.load(column_file(write, ["1", gap, "2"]), label="y")
    assert features_of(data, 1) == ["x = (missing)"]


@pytest.mark.parametrize("slip", ["about 3", "inf"])
def test_a_slip_in_a_number_column_is_named_with_its_row(write, slip):
    with pytest.raises(nbx.NbxError, match=f"'{slip}' in row 3 of data.csv"):
        nbx.load(column_file(write, ["1", slip]), label="y", numbers="x")


def test_five_bins_of_equal_size_are_named_by_their_range():
    data = binned(range(1, 101))
    names = ["up to 20", "over 20 to 40", "over 40 to 60", "over 60 to 80", "over 80"]
    assert data.features.values[0] == names
    assert data.count().sum(axis=1).tolist() == [20] * 5
    for number, name in [(-5, 0), (20, 0), (20.5, 1), ("80", 3), (1e9, 4)]:
        assert data.featurizer.encode({"x": number}).slots.tolist() == [name]


def test_a_mostly_constant_number_has_no_empty_bin():
    for numbers in ([0] * 94 + [1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5, 6] + [9] * 94):
        counts = binned(numbers).count().sum(axis=1)
        assert sorted(counts.tolist()) == [6, 94]


def test_close_edges_get_different_names():
    names = binned(1 + np.arange(20) * 1e-9).features.values[0]
    assert len(set(names)) == 5


def test_unlabelled_rows_do_not_move_the_bins():
    frame = pd.DataFrame({"x": [1, 2, 1000], "y": ["p", "q", None]})
    assert nbx.load(frame, label="y", numbers="x").features.values[0] == ["1", "2"]


def test_among_a_few_values_a_new_number_goes_with_the_nearest():
    data = binned(np.float32([0.1, 0.7, 5, 5]))
    assert data.features.values[0] == ["0.1", "0.7", "5"]
    assert [data.featurizer.encode({"x": x}).slots[0] for x in (0, 0.2, 0.7, 2, 4)] == [
        0,
        0,
        1,
        1,
        2,
    ]


def test_a_bin_that_holds_one_whole_number_is_named_by_it():
    children = [0] * 10 + [1] * 7 + [2, 3, 4, 5, 8]
    data = nbx.load(pd.DataFrame({"children": children, "y": [0, 1] * 11}), "y", numbers="children")
    assert list(data.features.values[0]) == ["0", "1", "over 1"]
