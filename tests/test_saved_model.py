"""`--model PATH`: a model from a file, on a table from another."""

import json
import pickle

import joblib
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import nbx_widgets as nbx
from nbx_widgets.cli import main
from tests.models.families import columns, table

X, TARGETS = table()
X = X.reset_index(drop=True).replace({"town": {"Cork": "None"}})
Y = TARGETS["two"].reset_index(drop=True).rename("y")
CATEGORIES = X.drop(columns="note").astype({"town": "category"})
TOWNS = make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["age"]))
MODELS = {
    "pipeline": (make_pipeline(columns(), LogisticRegression()), X),
    "texts": (make_pipeline(TfidfVectorizer(), LogisticRegression()), X.note),
    "sampled": (make_pipeline(TOWNS, SVC()), X),
    "categories": (HistGradientBoostingClassifier(categorical_features="from_dtype"), CATEGORIES),
    "LightGBM": (LGBMClassifier(n_estimators=5, min_child_samples=3, verbose=-1), CATEGORIES),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = X.assign(y=Y, remark=[f"r{at}" for at in X.index]).iloc[:, ::-1]
    rows.to_csv("data.csv", index=False, sep=";", decimal=",")
    X[:5].to_csv("new.csv", index=False)


def run(capsys, command, *more):
    status = main([command, "data.csv", "--label", "y", "--model", "model.joblib", *more])
    return status, *capsys.readouterr()


@pytest.mark.parametrize("name", MODELS)
def test_every_command_gives_the_models_own_answers(name, capsys):
    estimator, rows = MODELS[name]
    joblib.dump(estimator.fit(rows, Y), "model.joblib")
    status, out, notes = run(capsys, "predict", "--queries", "new.csv", "--format", "json")
    assert status == 0, notes
    found = json.loads(out)
    assert [own["predicted"] for own in found["predictions"]] == list(estimator.predict(rows[:5]))
    assert "ran the code in it" in notes
    assert ("is_exact" in found) == ("are estimates" in notes) == (name == "sampled")

    e = json.loads(run(capsys, "explain", "--row", "3", "--format", "json")[1])
    assert e["favourite"] == estimator.predict(rows[2:3])[0]
    if name != "sampled":
        assert e["probabilities"]["yes"] == pytest.approx(estimator.predict_proba(rows)[2, 1])
    assert run(capsys, "explain", "--queries", "new.csv")[1].count("query ") == 5
    assert len(run(capsys, "suspects", "--format", "csv")[1].splitlines()) == 61


def test_a_regressor_that_has_no_names_for_its_columns(capsys):
    fitted = RandomForestRegressor(3, random_state=0).fit(X[["dose"]].to_numpy(), X.age)
    joblib.dump(fitted, "model.joblib")
    arguments = ["explain", "data.csv", "--label", "age", "--model", "model.joblib", "--row", "2"]
    assert main(arguments) == 2
    assert "reads 1 of the columns" in capsys.readouterr().err
    assert main([*arguments, "--numbers", "dose", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["output"] == fitted.predict([[X.dose[1]]])[0]


def test_the_corrected_data_keeps_the_columns_that_the_model_does_not_read():
    model = nbx.explainer("data.csv", label="y", model=MODELS["texts"][0].fit(X.note, Y))
    frame = model.edit(relabel={1: "yes"}, remove=[2]).data.to_frame()
    assert list(frame) == ["remark", "y", "dose", "age", "town", "note"]
    assert frame.loc[1, ["remark", "y", "age"]].tolist() == ["r0", "yes", X.age[0]]


def saved(old=b"", new=b"", rows=X[["age"]], y=Y):
    return pickle.dumps(LogisticRegression().fit(rows, y), protocol=0).replace(old, new)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: saved(b"sklearn.linear_model._logistic", b"catfarm.core"), "needs catfarm"),
        (lambda: saved(b"sklearn.linear_model._logistic", b"__main__"), "script that saved it"),
        (lambda: saved(b"_sklearn_version", b"x"), "version pre-0.18, and this is"),
        (lambda: saved(rows=pd.DataFrame({"height": X.age})), "lacks: height"),
        (lambda: saved(y=(Y == "yes") * 1), "labels no, yes, but the model's are 0, 1"),
        (lambda: pickle.dumps({"model": 1}), "holds a dict"),
        (lambda: pickle.dumps(LogisticRegression()), "not fitted"),
        (lambda: b"age,town\n1,2\n", "no model that joblib or pickle saved"),
        (None, "neither a file nor one of: naive-bayes"),
    ],
)
def test_what_is_wrong_takes_one_line(content, message, capsys, tmp_path):
    if content:
        (tmp_path / "model.joblib").write_bytes(content())
    status, out, error = run(capsys, "suspects")
    assert (status, out, len(error.splitlines())) == (2, "", 1)
    assert message in error


def test_the_model_file_is_never_overwritten(capsys, tmp_path):
    (tmp_path / "model.joblib").write_bytes(content := saved())
    assert run(capsys, "suspects", "--output", "model.joblib")[0] == 2
    assert (tmp_path / "model.joblib").read_bytes() == content


def test_a_built_in_model_and_a_number_by_name(capsys):
    arguments = ["suspects", "data.csv", "--target", "age", "--model", "Ridge", "--thorough"]
    assert main(arguments) == 0
    assert "60 rows were held out" in capsys.readouterr().out


def test_a_file_with_other_spellings_than_the_model_knows(tmp_path):
    fitted = make_pipeline(TOWNS, HistGradientBoostingClassifier(min_samples_leaf=3)).fit(X, Y)
    typed = X.assign(y=Y).astype({"age": object})
    typed.loc[::2, "town"] = " " + typed.town[::2].str.upper()
    typed.loc[1, "age"] = "#DIV/0!"
    typed.to_csv("typed.csv", index=False)
    model = nbx.explainer("typed.csv", label="y", model=fitted)
    expected = fitted.predict_proba(X.assign(age=X.age.mask(X.index == 1)))[:4, 1]
    found = [model.explain_row(row).probabilities["yes"] for row in range(1, 5)]
    assert found == pytest.approx(expected)
