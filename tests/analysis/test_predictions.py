"""Predictions for many rows, with their confidence and their reasons."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.cli import main
from tests.refit import items, mail, messages, quick, worlds


@quick
@given(worlds(), st.data())
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_many_rows_equal_a_refit_and_the_reasons_are_the_largest_gains(world, data):
    model, rows = world.explainer(), data.draw(st.lists(items(bool(world.colours)), min_size=1))
    answers = model.predict(pd.DataFrame([row.cells for row in rows]))
    for row, answer in zip(rows, answers.itertuples(), strict=True):
        odds = np.exp2(list(world.scores(row).values()))
        assert answer.predicted == world.favourite(row)
        assert answer.probability == pytest.approx(odds.max() / odds.sum())
        sizes = model.explain(row.cells).gains(answer.predicted, answer.contender).abs()
        largest = sizes[sizes > 1e-8].nlargest(4).tolist()
        assert sizes[answer.reasons[:4]].tolist() == pytest.approx(largest, abs=1e-8)


def echoing(rows, seed):
    """Each hint is said by six words at once, so naive Bayes counts it six times."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    hints = random.random((rows, 6)) < np.where(y[:, None], 0.62, 0.38)
    words = [[f"w{at}x{echo}" for at in np.flatnonzero(own) for echo in range(6)] for own in hints]
    return pd.DataFrame({"text": [" ".join(["hello", *own]) for own in words], "y": y})


def calibration_error(claimed, is_right):
    gaps = (claimed - is_right).groupby(np.minimum(claimed * 10 // 1, 9))
    return gaps.sum().abs().sum() / len(claimed)


def test_confidence_is_calibrated_where_the_probability_is_not():
    model, test = nbx.explainer(echoing(3000, 0), label="y", text="text"), echoing(3000, 1)
    answers = model.predict(test)
    is_right = answers.predicted == test.y
    assert calibration_error(answers.probability, is_right) > 0.1
    assert calibration_error(answers.confidence, is_right) < 0.04


def test_confidence_never_says_1_and_is_unknown_without_grounds():
    frame = pd.DataFrame({"text": ["win", "team"] * 30, "age": range(60), "y": [1, 0] * 30})
    words = nbx.explainer(frame, label="y", text="text")
    assert 0.9 < words.explain("win").confidence < 1
    assert words.explain("zebra").confidence is None
    assert words.predict(["zebra", "win"]).confidence.isna().tolist() == [True, False]
    both = nbx.explainer(frame, label="y", text="text", numbers="age")
    assert both.explain({"text": "win", "age": 10}).confidence
    assert both.explain({"text": "win", "age": 9999}).confidence is None
    assert mail().explain("win").confidence is None  # too few rows


def test_a_list_a_table_and_a_file_give_the_same_answers(tmp_path):
    texts, model = ["cash prize", "team lunch"], mail()
    (tmp_path / "new.csv").write_text("Week 3\n\nwho;TEXT\nAnn;cash prize\n;\nBob;team lunch\n")
    sources = texts, pd.Series(texts), pd.DataFrame({"text": texts}), tmp_path / "new.csv"
    first, *others = (model.predict(source).to_dict("list") for source in sources)
    assert first["predicted"] == ["spam", "ham"]
    assert all(repr(other) == repr(first) for other in others)
    assert model.predict([]).columns.tolist() == list(first)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    messages().to_csv("mail.csv", index=False)
    (tmp_path / "new.csv").write_text("who,text,predicted\n=1+1,cash prize,007\nBob,team lunch,\n")

    def run(options):
        status = main(f"predict mail.csv --label label --text text {options}".split())
        return status, *capsys.readouterr()

    return run


def test_the_command_keeps_every_column_and_lets_no_formula_run(command):
    status, out, _ = command("--queries new.csv")
    table = pd.read_csv(io.StringIO(out), dtype=str)
    assert status == 0
    assert table.iloc[0, :4].tolist() == ["'=1+1", "cash prize", "007", "spam"]
    assert table.columns[3] == "predicted (nbx)"
    assert table.reasons[0].startswith("prize; ")
    assert "no team" in table.reasons[0]

    assert command("--queries new.csv --output out.xlsx")[0] == 0
    cell = openpyxl.load_workbook("out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_the_commands_json(command):
    document = json.loads(command("--queries new.csv --format json")[1])
    first = document["predictions"][0]
    assert (document["version"], first["id"], first["predicted"]) == (1, 1, "spam")
    assert first["probability"] == pytest.approx(mail().explain("cash prize").probabilities["spam"])
    assert first["confidence"] is None


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--queries gone.csv",
        "--queries new.csv --output new.csv",
        "--queries new.csv --format xlsx",
    ],
)
def test_a_slip_on_the_command_line_gets_one_line(command, options):
    status, out, err = command(options)
    assert (status, out, err.count("\n")) == (2, "", 1)
