import datetime

import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.io.files import delimited, features_of, notes_of

DAYS = pd.date_range("2024-01-01", periods=20)
LABELS = ["early"] * 12 + ["late"] * 8
RANGES = [
    "up to 2024-01-04",
    "after 2024-01-04 to 2024-01-08",
    "after 2024-01-08 to 2024-01-12",
    "after 2024-01-12 to 2024-01-16",
    "after 2024-01-16",
]
AMBIGUOUS = [["day", "x", "y"], *([f"0{n % 3 + 1}/02/2024", n % 2, "ab"[n % 2]] for n in range(12))]


def dated(write, cells):
    return write(delimited([["day", "y"], *zip(cells, LABELS, strict=True)]))


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%d",
        "%Y/%m/%d 00:00:00",
        "%Y-%m-%dT00:00:00.000Z",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%m/%d/%Y 12:00 AM",
        "%d.%m.%Y",
        "%d-%b-%y",
        "%d %B %Y",
        "%a, %b %d, %Y",
    ],
)
def test_dates_in_any_spelling_are_ordered_and_binned(write, pattern):
    model = nbx.explainer(dated(write, DAYS.strftime(pattern)), label="y")
    assert list(model.data.features.values[0]) == RANGES
    assert model.data.count().sum(axis=1).tolist() == [4] * 5
    for late in ("2030-06-01", "13 Jan 2024", datetime.date(2024, 1, 13), pd.Timestamp("2025")):
        assert model.explain({"day": late}).favourite == "late"
    assert model.rows_with("day", "2024-01-02").index.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "cells", [DAYS, DAYS.date, DAYS.tz_localize("Asia/Tokyo"), DAYS.to_period()]
)
def test_dates_of_any_type(cells):
    data = nbx.load(pd.DataFrame({"day": cells, "y": LABELS}), label="y")
    assert list(data.features.values[0]) == RANGES


@pytest.mark.parametrize("write_as", [pd.Timedelta, str, lambda span: str(span.to_pytimedelta())])
def test_durations_are_ordered_too(write_as):
    spans = pd.to_timedelta(range(2, 42, 2), unit="h")
    frame = pd.DataFrame({"took": list(map(write_as, spans)), "y": LABELS})
    model = nbx.explainer(frame, label="y")
    assert model.data.features.values[0][:2] == ["up to 08:00:00", "over 08:00:00 to 16:00:00"]
    assert [model.explain({"took": took}).favourite for took in ("0:30", "100:00")] == LABELS[11:13]


def test_one_instant_in_two_zones_is_one_value():
    hours = pd.date_range("2024-01-01", periods=2, freq="12h", tz="Asia/Tokyo")
    model = nbx.explainer(pd.DataFrame({"at": hours, "y": ["a", "b"]}), label="y")
    assert model.explain({"at": "2024-01-01T03:00:00Z"}).favourite == "b"


def test_dates_that_leave_their_order_open_are_not_guessed(write):
    path = write(delimited(AMBIGUOUS))
    data = nbx.load(path, label="y")
    assert data.featurizer.columns["day"].kind == "category"
    assert "could mean 01 February or 02 January" in notes_of(data)
    with pytest.raises(nbx.NbxError, match=r"in row 2 of data\.csv could mean .* day_first"):
        nbx.load(path, label="y", dates="day")
    for day_first, day in ((True, "2024-02-01"), (False, "2024-01-02")):
        assert f"day = {day}" in features_of(nbx.load(path, label="y", day_first=day_first), 0)


def test_a_later_date_takes_the_order_of_its_own_file_or_else_of_the_training_rows(write):
    model = nbx.explainer(dated(write, DAYS.strftime("%d/%m/%Y")), label="y")
    assert model.explain({"day": "02/01/2024"}).favourite == "early"
    american = pd.DataFrame({"day": ["01/02/2024", "01/19/2024"], "y": ["early", "late"]})
    assert model.evaluate(american)["right"].all()
    with pytest.raises(nbx.NbxError, match="could mean"):
        nbx.explainer(dated(write, DAYS.date), label="y").explain({"day": "02/01/2024"})


def test_one_date_in_the_other_order_does_not_turn_the_column_round(write):
    path = write("day,y\n03/25/2024,a\n26/03/2024,a\n27/03/2024,b\n01/12/2024,b\n")
    with pytest.raises(nbx.NbxError, match=r"'01/12/2024' .*could mean"):
        nbx.load(path, label="y", dates="day")
    assert features_of(nbx.load(path, label="y", day_first=True), 3) == ["day = 2024-12-01"]


def test_arff_declares_the_order(write):
    header = '@relation r\n@attribute y {a,b}\n@attribute day date "dd/MM/yyyy"\n@data\n'
    data = nbx.load(write(header + "a,01/03/2024\nb,02/03/2024\n"), label="y")
    assert features_of(data, 0) == ["day = 2024-03-01"]


@pytest.mark.parametrize(
    ("cells", "typed", "written"),
    [
        (["0:15:00", "57:15:00"], "1 day, 12:00:00", "36:00:00"),
        (["1:30 PM", "9:00 AM"], "14:45", "2:45 PM"),
        (["26/03/24", "27/03/24"], "2024-03-04", "04/03/24"),
        (["5 March 2024", "6 March 2024"], "2024-12-25", "25 December 2024"),
        (["2024-03-01T10:00:00Z", "2024-03-02T10:00:00Z"], "2024-05-01", "2024-05-01T00:00:00Z"),
        (["26.03.2024", "27.03.2024"], "2024-03-04 10:30", "2024-03-04 10:30:00"),
    ],
)
def test_an_edit_is_written_as_its_column_is_unless_that_would_lose_the_time(cells, typed, written):
    model = nbx.explainer(pd.DataFrame({"at": cells, "y": [0, 1]}), label="y")
    assert model.edit(replace={0: typed}).data.to_frame()["at"][0] == written


def test_a_word_among_dates_leaves_the_column_out_with_the_reason(write):
    rows = [[day, "aa bb", y] for day, y in zip([*DAYS.date[1:], "soon"], LABELS, strict=True)]
    rows[0][1] = "cc dd"
    data = nbx.load(write(delimited([["day", "text", "y"], *rows])), label="y")
    assert list(data.featurizer.columns) == ["text"]
    assert "'soon' in row 21 of data.csv is not a date" in notes_of(data)


@pytest.mark.parametrize("cells", [["1.2.10", "2.0.11"], ["2:1", "0:3"], ["10-20", "20-30"]])
def test_what_only_resembles_a_date_is_none(cells):
    data = nbx.load(pd.DataFrame({"x": cells * 10, "y": LABELS}), label="y")
    assert data.featurizer.columns["x"].kind == "category"
