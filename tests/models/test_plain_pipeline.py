"""`estimator.pipeline`: the same predictions from scikit-learn alone."""

import pickle
import subprocess
import sys
import zipfile
from datetime import UTC, time, timedelta
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

import nbx_widgets as nbx
from nbx_widgets.public.estimator import pipeline_file, pipeline_obstacle
from tests.models import families
from tests.released import models

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BUILT_IN = [
    ("naive-bayes", "two"),
    ("naive-bayes", "three"),
    ("multinomial", "three"),
    ("logistic", "two"),
    ("logistic", "three"),
    ("boosting", "three"),
    ("boosting", "price"),
    ("ridge", "price"),
]
FOREIGN = [
    "ÉTÉ Straße",
    "東京都に行く カタカナー 猫",
    "हिन्दी भाषा",
    "ＣＡＳＨ ﬁn_de",
    "ΟΔΟΣ İyi é",
    None,
]
KINDS = {
    "text": ["note", "title"],
    "tokens": "tags",
    "categories": ["town", "floor", "member"],
    "numbers": ["age", "dose"],
    "dates": ["seen", "sent", "waited", "opens"],
}
WITHOUT_PIPELINE = {
    "Laplace, own tokeniser": "your own tokeniser",
    "hashed text less a word": "an edit dropped words",
    **dict.fromkeys(
        ["function", "sigmoid", "probit", "softmax", "tanh", "diabetes", "housing"],
        "no scikit-learn estimator",
    ),
}
WITHOUT_US = """
import sys
sys.modules["nbx_widgets"] = sys.modules["regex"] = None
import joblib
rows, pipelines = joblib.load("given.joblib")
joblib.dump([pipeline.predict(rows) for pipeline in pipelines], "answers.joblib")
"""


def typed(count, seed):
    """Columns of every kind, with gaps, and what to predict from them."""
    X, targets = families.table(count, seed)
    random = np.random.default_rng(seed)
    days = pd.to_timedelta(random.integers(0, 9, count), "D")
    X = X.assign(
        title=random.choice(np.array(FOREIGN), count),
        tags=X.note.str.replace(" ", "; ").str.title(),
        floor=random.choice([1, 2, np.nan], count),
        member=random.choice([True, False], count),
        seen=pd.Timestamp("2024-02-27") + days,
        sent=pd.Timestamp("2024-03-30 23:30", tz="Europe/Paris") + days,
        waited=days + timedelta(minutes=5),
        opens=[time(hour, 30) for hour in random.integers(6, 12, count)],
    )
    gaps = {name: X[name].mask(random.random(count) < 0.1) for name in X if name != "member"}
    return X.assign(**gaps), targets


def later_rows():
    """Other rows, with unseen values and other spellings."""
    rows = typed(40, seed=1)[0].astype({"town": object, "tags": object})
    rows.iloc[:6, rows.columns.get_loc("town")] = [" AYR ", "Ｂath.", "Deal", "NA", "", None]
    rows.loc[100:103, "note"] = ["WIN, win; Win!", "", "unseen words", "京都に cash"]
    rows.at[104, "tags"] = ["CASH", "win", "win;team"]
    rows.loc[106, "tags"] = str(["Cash", "it's", "Team"])
    rows.loc[105, ["age", "floor"]] = [1e6, 7]
    return rows.assign(sent=rows.sent.dt.tz_convert(UTC), other=1).iloc[:, ::-1]


def built_in(name, target, **options):
    X, targets = typed(120, seed=0)
    role = {"target" if target == "price" else "label": "y"}
    return nbx.explainer(X.assign(y=targets[target]), model=name, **role, **KINDS, **options)


def assert_same(estimator, rows, given=None):
    given = rows if given is None else given
    pipeline, expected = estimator.pipeline, estimator.predict(rows)
    if not hasattr(estimator, "classes_"):
        np.testing.assert_allclose(pipeline.predict(given), expected, rtol=1e-6)
        return
    assert pipeline.predict(given).tolist() == expected.tolist()
    assert pipeline.classes_.tolist() == estimator.classes_.tolist()
    if (chances := models.answers_of(estimator, rows)["probabilities"]) is not None:
        np.testing.assert_allclose(pipeline.predict_proba(given), chances, atol=1e-7)


@pytest.mark.parametrize(("name", "target"), BUILT_IN)
def test_a_built_in_model_on_every_kind_of_column(name, target):
    model, rows = built_in(name, target), later_rows()
    assert_same(model.to_estimator(), rows)
    assert_same(model.to_estimator(), rows.loc[[rows.sent.isna().idxmax()]])

    added = {"note": "unseen cash", "town": "Deal", "tags": "fresh"}, model.data.label_of(0)
    edited = model.edit(add=[added] * 6, remove=[101], drop_features=["dose", "floor", "été"])
    loaded = pickle.loads(pickle.dumps(edited.to_estimator()))
    assert_same(loaded, rows, rows.drop(columns=["dose", "floor"]))


def test_it_loads_and_predicts_without_this_package(tmp_path):
    explainers = [built_in(name, target) for name, target in BUILT_IN]
    explainers += [built_in("logistic", "two", threshold=0.1)]
    pipelines = [model.to_estimator().pipeline for model in explainers]
    joblib.dump((later_rows(), pipelines), tmp_path / "given.joblib")
    subprocess.run([sys.executable, "-W", "error", "-c", WITHOUT_US], cwd=tmp_path, check=True)
    for model, answers in zip(explainers, joblib.load(tmp_path / "answers.joblib"), strict=True):
        expected = model.predict(later_rows())["predicted"].tolist()
        assert answers.tolist() == (expected if model.labels else pytest.approx(expected))


@pytest.mark.parametrize("name", ["naive-bayes", "multinomial", "logistic", "boosting"])
def test_the_threshold_is_included(name):
    estimator, rows = built_in(name, "two", threshold=0.1).to_estimator(), later_rows()
    expected = np.where(estimator.predict_proba(rows)[:, 1] >= 0.1, "yes", "no")
    assert estimator.pipeline.predict(rows).tolist() == expected.tolist()
    estimator.threshold = None
    assert estimator.pipeline.predict(rows).tolist() != expected.tolist()


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"model": "naive-bayes"}, BernoulliNB),
        ({"model": "naive-bayes", "smoothing": 1e-50}, BernoulliNB),
        ({"model": "multinomial"}, MultinomialNB),
    ],
)
def test_naive_bayes_takes_a_list_of_texts_and_breaks_ties_alike(options, kind):
    table = pd.DataFrame({"text": ["win cash", "team lunch", "call me"], "y": ["c", "b", "a"]})
    estimator = nbx.explainer(table, label="y", text="text", **options).to_estimator()
    texts = ["", "win team", "lunch call", "cash", "win team me"]
    assert type(estimator.pipeline[-1]) is kind
    assert estimator.pipeline.predict(texts).tolist() == ["a", "b", "a", "c", "a"]
    assert_same(estimator, texts)


def test_categories_that_a_file_spells_otherwise_than_pandas(tmp_path):
    (tmp_path / "rooms.csv").write_text("room,y\n" + "01,a\n2.50,b\nNone,c\n7,a\n" * 5)
    model = nbx.explainer(tmp_path / "rooms.csv", label="y", categories="room", model="logistic")
    rows = pd.read_csv(tmp_path / "rooms.csv")
    assert model.to_estimator().pipeline.predict(rows).tolist() == rows.y.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        [{"aa", "b;c"}, {"dd"}, set()],
        [np.array([11, 22]), np.array([22]), None],
        [11, 22, np.nan],
        ["[11, 22]", "[22.0]", "[]"],
        ["v1.0; (2); 'x'", "(2)", "[x]"],
    ],
)
def test_tokens_in_every_form(cells):
    table = pd.DataFrame({"tags": cells * 4, "y": ["a", "b", "c"] * 4})
    assert_same(nbx.explainer(table, label="y", tokens="tags").to_estimator(), table)


def test_rows_that_could_be_misread_are_refused():
    pipeline, rows = built_in("ridge", "price").to_estimator().pipeline, later_rows()
    with pytest.raises(ValueError, match="ISO8601"):
        pipeline.predict(rows.assign(seen="01/02/2024"))
    with pytest.raises(TypeError, match="list"):
        pipeline.predict(rows.assign(note=rows.note.str.split()))
    with pytest.raises(ValueError, match="age"):
        pipeline.predict(rows.drop(columns="age"))


def as_typed(name, rows):
    if name == "matrix":
        return pd.DataFrame({"tokens": rows})
    if "seen" not in getattr(rows, "columns", ()):
        return rows
    ages = rows.age.str.removesuffix(" €").str.replace(",", ".").astype(float)
    return rows.assign(age=ages, seen=pd.to_datetime(rows.seen, dayfirst=True))


@pytest.mark.parametrize("name", [name for name in models.CASES if name not in WITHOUT_PIPELINE])
def test_a_model_of_any_other_kind(name):
    model, rows = models.CASES[name]()
    assert pipeline_obstacle(model.model) is None
    estimator = pickle.loads(pickle.dumps(model.to_estimator()))
    assert b"nbx_widgets" not in pipeline_file(model.model)
    if name == "BernoulliNB by parameters":  # with alpha 0, scikit-learn may have no answer
        rows = rows[np.isfinite(estimator.pipeline.predict_proba(rows)).all(axis=1)]
    assert_same(estimator, rows, as_typed(name, rows))


@pytest.mark.parametrize(("name", "reason"), WITHOUT_PIPELINE.items())
def test_a_model_that_has_none_says_why(name, reason):
    model = models.CASES[name]()[0]
    assert reason in pipeline_obstacle(model.model)
    with pytest.raises(nbx.NbxError, match=reason):
        _ = model.to_estimator().pipeline


@pytest.mark.parametrize("name", ["naive-bayes", "logistic", "boosting", "BernoulliNB", "forest"])
def test_a_model_that_an_earlier_release_saved(name, tmp_path):
    with zipfile.ZipFile(Path(models.__file__).with_name("models_version_1.zip")) as archive:
        estimator = nbx.load_model(archive.extract(f"{name}.pkl", tmp_path))
    rows = models.CASES[name]()[1]
    assert_same(estimator, rows, as_typed(name, rows))


def test_words_for_a_model_that_knows_only_codes():
    X, y = models.X[["age"]], models.TWO
    model = nbx.explainer(XGBClassifier(n_estimators=3).fit(X, y == "yes"), X, y, threshold=0.4)
    assert_same(model.to_estimator(), X)


def test_a_pipeline_that_would_differ_is_refused(monkeypatch):
    estimator = built_in("multinomial", "two").to_estimator()
    monkeypatch.setattr("nbx_widgets.data.columns.words", str.split)
    with pytest.raises(nbx.NbxError, match="other predictions"):
        _ = estimator.pipeline


def test_a_users_lambda_stays_in_their_pipeline_but_cannot_be_saved():
    texts, y = models.X.note, models.TWO
    fitted = make_pipeline(CountVectorizer(analyzer=lambda text: text.split()), MultinomialNB())
    model = nbx.explainer(fitted.fit(texts, y), texts, y)
    assert model.to_estimator().pipeline.predict(texts).tolist() == fitted.predict(texts).tolist()
    with pytest.raises(nbx.NbxError, match="cannot be saved"):
        pipeline_file(model.model)
