import io
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.ui.fitted import LINE, X
from tests.ui.screen import Screen, on_messages, text_of
from tests.ui.tables import (
    TWO,
    as_csv,
    at_threshold,
    confidences,
    held_out,
    houses,
    number,
    on_houses,
    on_tickets,
    percent,
    predicted,
    tickets,
)

NEW = tickets(count=20, seed=3).drop(columns="team").assign(code="007", remark="café")


def with_file(screen, frame=NEW):
    screen.go("Predict").upload("Upload a file", "new.csv", as_csv(frame))
    screen.press("Predict these rows")
    return screen


def column(screen, title):
    titles = [text.rstrip(" ↑↓") for text in headings(screen)]
    return [line[titles.index(title)] for line in screen.table("rows")]


def headings(screen):
    return [text_of(node) for _, node in screen.nodes("rows") if node[0] == "th"]


def downloaded(screen, form="CSV"):
    screen.press("Download predictions")
    file = io.BytesIO(screen.press(f"Predictions ({form})")[1])
    read = pd.read_csv if form == "CSV" else partial(pd.read_excel, engine="openpyxl")
    return read(file, dtype={"code": str})


def test_a_file_has_a_preview_and_then_a_table():
    screen, expected = on_tickets().go("Predict"), predicted(tickets(), NEW)[:12]
    screen.upload("Upload a file", "new.csv", as_csv(NEW))
    assert "20 rows, 6 columns" in screen.text("drawer")
    assert screen.texts("kind") == ["Not used", "Text", *["Not used"] * 4]
    screen.press("Predict these rows")
    assert column(screen, "text") == expected.text.tolist()
    assert column(screen, "Prediction") == expected.predicted.tolist()
    assert column(screen, "Chance it is right") == list(map(percent, confidences(expected)))


@pytest.mark.parametrize("form", ["CSV", "Excel"])
def test_a_download_has_every_original_column(form):
    table, expected = downloaded(with_file(on_tickets()), form), predicted(tickets(), NEW)
    assert table.iloc[:, :6].astype(str).equals(NEW.reset_index().astype(str))
    assert table.predicted.tolist() == expected.predicted.tolist()
    assert table.probability.tolist() == pytest.approx(expected.probability.tolist())
    assert table.confidence.tolist() == pytest.approx(confidences(expected), abs=1e-4)


def test_the_table_can_be_filtered_by_its_predictions():
    screen, said = with_file(on_tickets()), predicted(tickets(), NEW).predicted
    screen.set("Search or filter", "prediction = sales")
    assert column(screen, "text") == NEW.text[said == "sales"].tolist()


def test_the_cut_off_and_the_threshold_apply_to_the_table_and_its_download():
    screen, answers = on_tickets(tickets(TWO)), predicted(tickets(TWO), NEW)
    screen.option("Threshold", "10")
    screen.go("Model").set("Cut-off", "75")
    screen.press("Use this cut-off")
    said = np.where(answers.second >= 0.1, "it", "billing")
    sure = confidences(at_threshold(answers, 0.1), at_threshold(held_out(TWO), 0.1))
    assert (said != answers.predicted).any()
    assert column(with_file(screen), "Prediction") == said[:12].tolist()
    table = downloaded(screen)
    assert table.predicted.tolist() == said.tolist()
    assert (table.contender != table.predicted).all()
    assert table.confidence.tolist() == pytest.approx(sure, abs=1e-4)
    assert table["needs a person"].eq("yes").tolist() == (sure < 0.75).tolist()
    assert f"{(sure < 0.75).sum()} for a person" in screen.text("summary")
    screen.press("Need a person")
    assert screen.listed() == [str(row + 1) for row in np.flatnonzero(sure < 0.75)]


def test_under_a_threshold_the_downloaded_reasons_are_for_the_label_that_it_chose():
    screen = on_messages()
    screen.option("Threshold", "5")  # spam has 9.5%
    screen.go("Predict").enter("paste", "win lunch")
    (row,) = downloaded(screen).itertuples()
    assert row.predicted == "spam"
    assert "lunch" not in row.reasons  # which speaks for ham


def test_pasted_lines_have_their_reasons_and_open_their_explanation():
    screen = on_messages().go("Predict")
    screen.enter("paste", " \n")
    assert "at least one line" in screen.message
    screen.enter("paste", "win, lunch\n\nprize cash\r\n")
    assert column(screen, "Prediction") == ["ham", "spam"]
    assert column(screen, "Because of")[0] == "lunch, no prize"
    screen.press("Explain row 1")
    assert (screen.answer, screen.lines()["This row"]) == ("ham", "3.26")
    screen.press("Next row")
    assert screen.answer == "spam"
    screen.press("‹ Back to Predict")
    assert screen.listed() == ["1", "2"]


def test_rows_pasted_from_a_spreadsheet_get_a_number():
    screen = Screen(nbx.dashboard(LINE, X)).go("Predict")
    screen.enter("paste", "dose\tage\n1\t2\n0\t10\n")
    assert list(map(number, column(screen, "Prediction"))) == [400, 2100]


def test_a_regressors_download():
    (screen, model), rows = on_houses(), houses(5, seed=1)[0].rename_axis("key")
    table = downloaded(with_file(screen, rows))
    assert table.predicted.tolist() == pytest.approx(model.predict(rows))


def test_the_rows_without_a_label():
    screen, expected = on_tickets(pd.concat([tickets(), NEW[:5]])), predicted(tickets(), NEW[:5])
    assert not on_tickets().go("Predict").has("Take the")
    screen.go("Predict").press("Take the 5 rows without a label")
    table = downloaded(screen)
    assert table.predicted.tolist() == expected.predicted.tolist()
    assert table.iloc[:, 0].tolist() == expected.index.tolist()
    assert table[["text", "site", "remark"]].equals(
        NEW[:5][["text", "site", "remark"]].reset_index(drop=True)
    )
    screen.press("Explain row")
    assert screen.text("subject") == f"Row {NEW.index[0]}"


def test_the_predictions_follow_an_edit():
    screen, frame = with_file(on_tickets()), tickets()
    screen.visit("t1-0")
    screen.press("Change row t1-0")
    screen.press("Remove the row")
    expected = predicted(frame.drop("t1-0"), NEW).probability.tolist()
    assert downloaded(screen.go("Predict")).probability.tolist() == pytest.approx(expected)


def test_a_file_without_the_features_is_refused_in_its_preview():
    screen = on_houses()[0].go("Predict")
    screen.upload("Upload a file", "new.csv", b"colour,size,shape\nred,1,round\n")
    assert "area" in screen.text("caution")
    screen.press("Predict these rows")
    assert "area" in screen.message


def test_a_text_like_a_formula_stays_text():
    screen = on_messages().go("Predict")
    screen.enter("paste", "=1+1 win")
    assert downloaded(screen).text[0] == "'=1+1 win"
    sheet = openpyxl.load_workbook(io.BytesIO(screen.export("Predictions (Excel)")[1])).active
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=1+1 win", "s")
