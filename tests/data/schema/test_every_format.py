"""One table gives one model and one set of predictions, whichever way it is saved."""

import datetime
import io
import json
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import polars
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import nbx_widgets as nbx
from tests.io.files import delimited
from tests.refit import quick

COLUMNS = ["note", "zone", "paid", "price", "share", "day", "y"]
KINDS = {"text": "note", "categories": ["zone", "paid"], "numbers": ["price", "share"]}


def maybe(values):
    return st.none() | values


ROW = st.tuples(
    st.sampled_from(["win cash", "team, lunch", 'say "café"', "win; team", None]),
    maybe(st.integers(1, 3)),
    st.booleans(),
    maybe(st.integers(-3_000_000, 3_000_000).map(lambda n: n / 1000)),
    maybe(st.integers(1, 99).map(lambda n: n / 100)),
    maybe(st.dates(datetime.date(1999, 1, 1), datetime.date(2031, 1, 1))),
    st.integers(0, 2),
)
# Each shows its file's decimal mark and the order of its dates, as any real table does somewhere.
ANCHORS = [
    ("win cash", 1, True, 1234.5, 0.5, datetime.date(2024, 12, 25), 0),
    ("team lunch", 2, False, 0.25, 0.07, datetime.date(2020, 1, 31), 1),
]


def as_text(rows, number, share, day, truth, zone):
    writers = [str, zone, truth, number, share, day, str]
    body = (
        ["" if cell is None else write(cell) for write, cell in zip(writers, row, strict=True)]
        for row in rows
    )
    return [COLUMNS, *body]


def american_csv(rows):
    written = as_text(
        rows, "{:,}".format, "{:.0%}".format, "{:%m/%d/%Y}".format, str, "{:.1f}".format
    )
    return delimited(written).encode()


def german_csv(rows):
    def number(value):
        return f"{value:,} €".translate(str.maketrans(".,", ",."))

    def truth(value):
        return str(value).upper()

    written = as_text(rows, number, "{:.0%}".format, "{:%d.%m.%Y}".format, truth, str)
    return delimited(written, delimiter=";").encode("cp1252")


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [COLUMNS, *rows]:
        book.active.append(row)
    for cell in book.active["E"]:
        cell.number_format = "0%"
    book.save(file)
    return file.getvalue()


def dataframe(rows):
    return pd.DataFrame(rows, columns=COLUMNS).astype(
        {"zone": float, "price": float, "share": float, "day": "datetime64[ns]"}
    )


def parquet(rows):
    return dataframe(rows).to_parquet()


def json_lines(rows):
    records = (dict(zip(COLUMNS, row, strict=True)) for row in rows)
    return "\n".join(json.dumps(record, default=str) for record in records).encode()


def polars_frame(rows):
    return polars.DataFrame(rows, COLUMNS, orient="row")


FORMS = [american_csv, german_csv, workbook, parquet, json_lines, dataframe, polars_frame]


def saved(form, rows, path):
    content = form(rows)
    if not isinstance(content, bytes):
        return content
    path.write_bytes(content)
    return path


@settings(quick, max_examples=6, phases=[Phase.generate])
@given(st.lists(ROW, min_size=8, max_size=25), st.lists(ROW, min_size=3, max_size=10))
def test_all_pairs_of_training_and_test_formats_agree(training, test):
    training, test = [*ANCHORS, *training], [*ANCHORS, *test]
    expected = nbx.explainer(dataframe(training), label="y", dates="day", **KINDS)
    rows = dataframe(test)
    predicted = [expected.explain(row).favourite for _, row in rows.iterrows()]
    chances = [expected.explain(row).probabilities[0] for _, row in rows.iterrows()]
    with tempfile.TemporaryDirectory() as folder:
        tests = {form: saved(form, test, Path(folder, form.__name__)) for form in FORMS}
        for form in FORMS:
            source = saved(form, training, Path(folder, "training"))
            model = nbx.explainer(source, label="y", dates="day", **KINDS)
            for test_form, later in tests.items():
                # A CSV's 5% is the number 5. A bare 0.05 cannot say that it means the same.
                if form in FORMS[:2] and test_form in FORMS[3:]:
                    continue
                assert model.evaluate(later).predicted.tolist() == predicted, (form, test_form)
            queried = nbx.explainer(
                source, label="y", dates="day", queries=tests[workbook], **KINDS
            )
            own = [queried.explain_row(f"query {n + 1}").probabilities[0] for n in range(len(test))]
            assert own == pytest.approx(chances), form
