"""A value means the same in the training data, a test set, a query, a what-if and an edit."""

import datetime
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.io.new_rows import read_test_rows
from tests.io.files import delimited, features_of, notes_of
from tests.refit import messages, quick
from tests.ui.screen import Screen

ZONES = "zone,label\n" + "1.0,a\n" * 3 + "2.0,b\n" * 4 + ",b\n"
THOUSANDS = "sales;y\n" + "".join(f"{n}.250;{'ab'[n > 4]}\n" for n in range(1, 10))
MONEY = [["spend", "off", "y"], *([f"$1,{n}00.50", f"{5 * n}%", "ab"[n > 4]] for n in range(10))]


def value(model, column, cell):
    """The value or range that a cell of a query counts as."""
    explanation = model.explain({column: cell})
    return explanation.describe(model.data.features.position(column)).partition(" = ")[2]


def score(model, source):
    right = model.evaluate(source).right
    return right.sum(), len(right)


@pytest.mark.parametrize("query", [1, 1.0, "1", "1.0", "1.00", np.int8(1)])
def test_a_category_is_found_in_any_spelling(write, query):
    model = nbx.explainer(write(ZONES), label="label", categories="zone")
    # P(1 | a) = (3 + 3/8) / (3 + 9/8), P(1 | b) = (5/8) / (5 + 15/8), priors 3 : 5.
    assert model.explain(query).probabilities["a"] == pytest.approx(27 / 32)


@pytest.mark.parametrize(
    "cells",
    [("1.0", "2.0", ""), ("01", "02", "03"), ("TRUE", "FALSE", ""), ("NA", "EU", "US")],
)
def test_a_file_and_what_pandas_makes_of_it_are_the_same_rows(write, cells):
    path = write(delimited([["zone", "y"], *([cells[n % 3], "abc"[n % 3]] for n in range(9))]))
    for source in (path, pd.read_csv(path)):
        model = nbx.explainer(source, label="y", categories="zone")
        assert score(model, path) == score(model, pd.read_csv(path)) == (9, 9)
        assert model.evaluate(pd.read_csv(path).convert_dtypes())["right"].all()


def test_categories_that_the_training_rows_tell_apart_stay_apart(write):
    path = write("code,y\n1.1,a\n1.10,b\n01,a\n1,b\nNA,a\n,b\n")
    model = nbx.explainer(path, label="y", categories="code")
    cells = ["1.1", "1.10", "01", "1", "NA", "", 1.0]
    assert [value(model, "code", cell) for cell in cells] == [*cells[:5], "(missing)", "1"]


def test_a_full_stop_or_wide_letters_make_no_new_category_and_no_unknown_label(write):
    model = nbx.explainer(write("x,y\nNorth,a\nNorth,a\nNorth.,a\nSouth,b\nSouth,b\n"), label="y")
    assert list(model.data.features.values[0]) == ["North", "South"]
    assert "'North.' as 'North'" in notes_of(model.data)
    assert score(model, write("x,y\nＳouth,b.\nnorth.,ａ\n", "test")) == (2, 2)


def test_labels_are_found_in_any_spelling_too(write):
    model = nbx.explainer(write("x,y\np,01\np,01\nq,02\nq,02\n"), label="y")
    assert model.evaluate(pd.DataFrame({"x": ["p", "q"], "y": [1, 2]}))["right"].all()


def test_the_decimal_mark_carries_over_to_later_files_and_typed_values(write):
    model = nbx.explainer(write(THOUSANDS), label="y", decimal=",")
    later = "sales;y\n1.000;a\n2.000;a\n9.000;b\n"
    assert score(model, write(later, "test")) == (3, 3)
    screen = Screen(nbx.dashboard(model))
    screen.add_test_set("test.csv", later.encode())
    assert "3 of 3." in screen.texts("score")[1]
    assert {value(model, "sales", cell) for cell in ("9.000", "9000,5", 9000, "9000.5")} == {
        "over 7250"
    }
    assert model.evaluate(model.data.to_frame())["right"].all()


def test_numbers_for_programs_cannot_be_misread_beside_decimal_commas(write):
    model = nbx.explainer(write("x;y\n1,234;a\n1.234;b\n0,5;a\n"), label="y")
    frame = model.data.to_frame()
    assert frame["x"].astype(float).tolist() == [1.234, 1234, 0.5]
    assert [value(model, "x", cell) for cell in frame["x"]] == ["1.234", "1234", "0.5"]


def test_points_between_semicolons_get_a_note(write):
    assert "If that number is 1250" in notes_of(nbx.load(write(THOUSANDS), label="y"))


def test_a_later_file_may_have_the_other_mark_without_showing_it(write):
    model = nbx.explainer(write("x;y\n" + "1,25;a\n1,5;a\n8,5;b\n9,5;b\n"), label="y")
    path = write("x,y\n1.125,a\n1.375,a\n9.125,b\n", "test")
    test = read_test_rows(path, model.data)
    assert score(model, path) == (3, 3)
    assert "'.' is taken as the decimal mark" in " ".join((*test.notes, *test.warnings))


def test_another_scale_and_unknown_values_are_said(write):
    model = nbx.explainer(write(THOUSANDS), label="y", decimal=",")
    misread = pd.read_csv(io.StringIO(THOUSANDS), sep=";")
    with pytest.warns(UserWarning, match="'sales' is on another scale .* 5.25 here, and 5250"):
        model.evaluate(misread)
    assert "on another scale" in Screen(nbx.dashboard(model, test=misread)).go("Model").text("page")
    queried = nbx.load(write(THOUSANDS), label="y", decimal=",", queries=misread)
    assert "Queries: 'sales' is on another scale" in notes_of(queried)

    zones = nbx.explainer(write(ZONES), label="label", categories="zone")
    with pytest.warns(UserWarning, match="Most values of 'zone' are not in .*'north'"):
        zones.evaluate(pd.DataFrame({"zone": ["north", "south", 1], "label": "a"}))
    with pytest.warns(UserWarning, match="empty in every row: zone"):
        zones.evaluate(pd.DataFrame({"zone": [None] * 10, "label": "a"}))
    slip = pd.DataFrame({"zone": [1, 1, 2], "label": ["a", "a", "bb"]})
    assert "in 1 row: 'bb'" in notes_of(read_test_rows(slip, zones.data))
    with pytest.warns(UserWarning, match="Most of its labels are unknown"):
        zones.evaluate(pd.DataFrame({"zone": [1, 2], "label": ["yes", "no"]}))


def test_rows_like_the_training_rows_get_no_warning(write, recwarn):
    model = nbx.explainer(write(delimited(MONEY)), label="y")
    model.evaluate(pd.DataFrame({"spend": [900, 1500, 2500], "off": [0, 5, 60], "y": "a"}))
    assert not recwarn.list


def test_typed_values_are_taken_as_the_file_writes_them(write):
    model = nbx.explainer(write(delimited(MONEY)), label="y")
    assert {value(model, "spend", cell) for cell in ("$1,100.50", "1,100", 1100)} == {
        "up to 1100.5"
    }
    assert {value(model, "off", cell) for cell in ("10%", "10 %", 10)} == {"over 5 to 15"}
    before = model.explain_row(1)
    assert model.what_if(before, {"spend": "$1,900.50", "off": "45%"}).favourite == "b"
    with pytest.raises(nbx.NbxError, match=r"'€5' is not in \$"):
        model.explain({"spend": "€5"})


def test_a_percentage_is_a_share_where_the_column_holds_shares():
    shares = nbx.explainer(pd.DataFrame({"x": [0.07, 0.5], "y": [0, 1]}), label="y", numbers="x")
    points = nbx.explainer(pd.DataFrame({"x": [7, 50], "y": [0, 1]}), label="y", numbers="x")
    assert (value(shares, "x", "50%"), value(points, "x", "50%")) == ("0.5", "50")


def test_a_32_bit_number_meets_its_typed_twin_at_the_edge_of_a_bin():
    frame = pd.DataFrame({"x": np.arange(1, 11) / 10, "y": [0, 1] * 5})
    single = frame.astype({"x": np.float32})
    for training, test in ((frame, single), (single, frame)):
        data = nbx.load(training, label="y", numbers="x", queries=test)
        assert [features_of(data, 10 + n) for n in range(10)] == [
            features_of(data, n) for n in range(10)
        ]


@quick
@given(
    st.floats(-1e15, 1e15, allow_subnormal=False),
    st.sampled_from(["1,234.50", "$1,234.50", "1.234,5 €", "1 234,5", "5%", "0,125 %", "12"]),
)
def test_a_number_is_read_back_as_it_was_written(number, example):
    notation = NumberNotation.of(pd.Series([example]), "." if ".5" in example else ",")
    assert notation.read(notation.write(number)) == number
    assert float(notation.for_programs(notation.write(number))) == number


TYPED = pd.DataFrame(
    {
        "age": [20.5, np.nan, 40],
        "count": [1, 2, 3],
        "single": np.float32([0.1, 0.2, 0.3]),
        "exact": [Decimal("1.5"), Decimal("2.5"), None],
        "zone": [1, 2, 1],
        "paid": [True, False, True],
        "colour": pd.Categorical(["red", "blue", "red"]),
        "sparse": pd.arrays.SparseArray([True, False, False]),
        "day": pd.to_datetime(["2024-01-01", "2024-02-01", None]),
        "zoned": pd.date_range("2024-01-01", periods=3, tz="Europe/Paris"),
        "took": pd.to_timedelta([1, 2, 3], unit="h"),
        "tags": [[1, 2], [2], []],
        "y": [0, 1, 0],
    }
)
TYPED_KINDS = {
    "numbers": ["age", "count", "single", "exact"],
    "categories": ["zone", "paid", "colour", "sparse"],
    "dates": ["day", "zoned", "took"],
    "tokens": "tags",
}
TYPED_IN = {
    "age": ("5", 5.0),
    "count": ("1,200", 1200),
    "single": ("0.7", np.float32(0.7)),
    "exact": ("3.25", Decimal("3.25")),
    "zone": ("7", 7),
    "paid": ("FALSE", False),
    "colour": ("BLUE", "blue"),
    "sparse": ("False", False),
    "day": ("5 March 2024", pd.Timestamp("2024-03-05")),
    "zoned": ("2024-03-05 10:00", pd.Timestamp("2024-03-05 10:00", tz="Europe/Paris")),
    "took": ("1:30", pd.Timedelta(minutes=90)),
    "tags": ("2; 3", [2, 3]),
}


def test_an_edit_keeps_its_columns_type():
    typed = {name: text for name, (text, _) in TYPED_IN.items()}
    model = nbx.explainer(TYPED, label="y", **TYPED_KINDS)
    frame = model.edit(replace={0: typed}, add=[(typed, "1")]).data.to_frame()
    pd.testing.assert_series_equal(frame.dtypes, TYPED.dtypes)
    for name, (_, expected) in TYPED_IN.items():
        assert frame[name][0] == frame[name][3] == expected, name
    pd.testing.assert_frame_equal(frame.loc[1:2], TYPED.loc[1:2], check_index_type=False)


def test_a_column_widens_only_as_far_as_a_gap_or_a_fraction_needs():
    model = nbx.explainer(TYPED, label="y", **TYPED_KINDS)
    assert model.edit(replace={0: {"count": "1.5"}}).data.to_frame()["count"].dtype == float
    kinds = model.edit(add=[({}, 1)]).data.to_frame().dtypes
    assert [str(kinds[name]) for name in ("age", "count", "paid")] == [
        "float64",
        "Int64",
        "boolean",
    ]


def test_a_long_code_keeps_its_last_digits():
    model = nbx.explainer(pd.DataFrame({"x": [1, 2], "y": [0, 1]}), label="y", categories="x")
    assert model.edit(replace={0: str(2**60 + 1)}).data.to_frame()["x"][0] == 2**60 + 1


def test_an_edit_on_screen_keeps_the_type_too():
    screen = Screen(
        nbx.dashboard(TYPED[["age", "count", "y"]], label="y", numbers=["age", "count"])
    )
    screen.press("Change row")
    screen.press("Edit the row")
    screen.submit(cell_age="5")
    frame = screen.dashboard.data.to_frame()
    assert (frame["age"][0], frame["age"].dtype, frame["count"].dtype) == (5, float, int)


def test_headings_of_several_levels_work_everywhere():
    frame = messages().set_axis(pd.MultiIndex.from_tuples([("a", "text"), ("b", "label")]), axis=1)
    model = nbx.explainer(frame, label=("b", "label"), text=("a", "text"))
    plain = nbx.explainer(messages(), label="label", text="text")
    assert model.evaluate(frame).equals(plain.evaluate(messages()))
    assert model.explain(frame.iloc[0]).scores.equals(plain.explain("win cash").scores)
    assert model.what_if("win", {("a", "text"): "team"}).favourite == "ham"
    assert model.edit(replace={1: {("a", "text"): "new"}}).data.to_frame()["a text"][1] == "new"


@pytest.mark.parametrize(("word", "name"), [("น้ำ", "น้ำ"), ("café", "CAFE\u0301"), ("fine", "ﬁne")])
def test_a_features_name_is_normalised_as_texts_are(word, name):
    frame = pd.DataFrame({"text": [f"{word} aa", "bb aa"], "y": [0, 1]})
    model = nbx.explainer(frame, label="y", text="text")
    assert model.what_if(f"{word} aa", remove=name).scores.equals(model.explain("aa").scores)
    assert model.what_if("aa", add=name).favourite == 0
    assert model.rows_with(name).index.tolist() == [0]
    assert sorted(model.edit(drop_features=[name]).information.index) == ["aa", "bb"]
    assert "<svg" in model.explain(word).to_svg(focus=[name])


def test_thai_without_spaces_gets_a_note_that_names_the_tokenizer():
    phrases = ["อาหารอร่อยมากบริการดีเยี่ยม", "อาหารแย่มากบริการช้าเกินไป"]
    frame = pd.DataFrame({"words": [phrases[n % 2] + "ก" * n for n in range(12)], "y": [0, 1] * 6})
    assert "Thai without spaces" in notes_of(nbx.load(frame, label="y"))
    assert "tokenizer=" in notes_of(nbx.load(frame, label="y"))
    assert "Thai" not in notes_of(nbx.load(frame, label="y", text="words", tokenizer=list))


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_several_texts_are_not_taken_for_one_query(form):
    model = nbx.explainer(messages(), label="label", text="text")
    with pytest.raises(nbx.NbxError, match=r"holds 3.*predict"):
        model.explain(form(["win cash now", "team lunch", "prize"]))
    assert model.explain(["win", "cash", "no such"]).ignored == ["no such"]


def test_polars_frames_go_wherever_pandas_frames_do():
    frame = messages().reset_index(drop=True).assign(day=datetime.date(2024, 1, 1))
    theirs = polars.from_pandas(frame)
    model, plain = (nbx.explainer(own, label="label") for own in (theirs.lazy(), frame))
    assert model.evaluate(theirs).equals(plain.evaluate(frame))
    assert model.explain(theirs[0]).scores.equals(plain.explain(frame.iloc[0]).scores)
    assert len(nbx.load(theirs, label="label", queries=theirs).to_frame()) == 14


def test_a_polars_struct_is_read_as_in_parquet():
    frame = polars.DataFrame({"by": [{"plan": "free"}, {"plan": "pro"}], "y": [0, 1]})
    assert features_of(nbx.load(frame, label="y"), 1) == ["by.plan = pro"]


def test_bytes_are_text():
    frame = messages().map(str.encode)
    model = nbx.explainer(frame, label="label", text="text")
    assert (model.labels, model.evaluate(messages())["right"].sum()) == (("ham", "spam"), 6)
