"""The user's model answers for itself, and a copy speaks only while it stands in for it."""

import pickle

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import FixedThresholdClassifier, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import nbx_widgets as nbx
from nbx_widgets.models.validation import validation_of
from tests.ui.screen import Screen

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


def table(rows=240, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abd")).round(3)
    X.insert(2, "c", random.integers(12, size=rows))
    noise = random.normal(0, 0.6, rows)
    return X, (X.a + 2 * X.c.isin([1, 4, 7, 10]) + noise > 1) * 1, (X.a + noise > 1.5) * 1


X, Y, RARE = table()
LATER, LATER_Y, _ = table(80, seed=1)
WEIGHTS = np.where(RARE, 15, 1)
WORDS = X.assign(c="k" + X.c.astype(str))
CATEGORIES = WORDS.astype({"c": "category"})
FEW = {"n_estimators": 15, "verbose": -1}


def assert_own_labels(model, rows, expected):
    assert model.predict(rows).predicted.tolist() == list(expected)
    assert pickle.loads(pickle.dumps(model.to_estimator())).predict(rows).tolist() == list(expected)
    first = rows.iloc[:8].to_dict("records")
    assert [model.explain(row).favourite for row in first] == list(expected[:8])


def early_lightgbm():
    stop = {
        "eval_set": [(LATER, LATER_Y)],
        "callbacks": [lightgbm.early_stopping(3, verbose=False)],
    }
    return lightgbm.LGBMClassifier(num_iterations=200, verbose=-1).fit(X, Y, **stop), X


def early_xgboost():
    model = xgboost.XGBClassifier(callbacks=[xgboost.callback.EarlyStopping(3)])
    return model.fit(X, Y, eval_set=[(LATER, LATER_Y)], verbose=False), X


def with_catboost():
    model = catboost.CatBoostClassifier(iterations=10, verbose=0, allow_writing_files=False)
    return model.fit(WORDS, Y, cat_features=["c"]), WORDS


def early_catboost():
    model = catboost.CatBoostClassifier(iterations=200, verbose=0, allow_writing_files=False)
    return model.fit(X, Y, eval_set=(LATER, LATER_Y), early_stopping_rounds=3), X


FIT_SETTINGS = {
    "categorical_feature": lambda: (
        lightgbm.LGBMClassifier(**FEW).fit(X, Y, categorical_feature=["c"]),
        X,
    ),
    "no seed": lambda: (lightgbm.LGBMClassifier(**FEW, colsample_bytree=0.5).fit(X, Y), X),
    "num_iterations": early_lightgbm,
    "callbacks": early_xgboost,
    "cat_features": with_catboost,
    "eval_set": early_catboost,
}


@pytest.mark.parametrize("name", FIT_SETTINGS)
def test_an_unedited_copy_of_a_booster_equals_it(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted, rows = FIT_SETTINGS[name]()
    model = nbx.explainer(fitted, rows, Y)
    again = model.edit().to_estimator().predict_proba(rows)
    assert again == pytest.approx(fitted.predict_proba(rows), abs=1e-6)
    assert model.predict(rows[:5]).confidence.notna().all()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rows", [X, CATEGORIES], ids=["numbers", "categories"])
def test_native_boosters_are_classifiers(rows):
    light = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(rows, Y), 10)
    matrix = xgboost.DMatrix(rows, Y, enable_categorical=True)
    extreme = xgboost.train({"objective": "binary:logistic", "max_depth": 2}, matrix, 10)
    for booster, chances in ((light, light.predict(rows)), (extreme, extreme.predict(matrix))):
        model = nbx.explainer(booster, rows, Y)
        assert_own_labels(model, rows, (chances > 0.5) * 1)
        assert model.accuracy > 0.65


class Cautious(LogisticRegression):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > 0.2) * 1


@pytest.mark.parametrize(
    "estimator",
    [
        Cautious(),
        FixedThresholdClassifier(KNeighborsClassifier(), threshold=0.4),
        FixedThresholdClassifier(KNeighborsClassifier(), threshold=0.4, pos_label=0),
    ],
)
def test_a_rule_of_the_models_own_chooses_the_label(estimator):
    model = nbx.explainer(estimator.fit(X, Y), X, Y)
    assert_own_labels(model, LATER, estimator.predict(LATER))
    folds = PredefinedSplit(validation_of(model.model).folds)
    assert model.accuracy == (cross_val_predict(estimator, X, Y, cv=folds) == Y).mean()
    row = LATER[estimator.predict(LATER) == 1].iloc[[0]]
    advice = model.why_not(row, 0)
    assert estimator.predict(row.assign(**advice.changes)) == 0


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), RandomForestClassifier(30, min_samples_leaf=5)]
)
def test_without_its_weights_no_copy_speaks_for_a_model(estimator):
    fitted = estimator.fit(X, RARE, sample_weight=WEIGHTS)
    model = nbx.explainer(fitted, X, RARE)
    for question in (model.performance, model.suspects, lambda: model.edit(relabel={0: 1})):
        with pytest.raises(nbx.NbxError, match="sample_weight"):
            question()
    assert model.predict(LATER).confidence.isna().all()

    screen = Screen(nbx.dashboard(model)).wait().go("Review")
    assert not screen.has("Suspect labels")
    screen.visit(0)
    screen.relabel(0, str(1 - RARE[0]))
    assert_own_labels(screen.dashboard.explainer, LATER, fitted.predict(LATER))


def test_with_its_weights_the_copies_get_them():
    fitted = LogisticRegression().fit(X, RARE, sample_weight=WEIGHTS)
    model = nbx.explainer(fitted, X, RARE, sample_weight=WEIGHTS)
    folds, weights = PredefinedSplit(validation_of(model.model).folds), {"sample_weight": WEIGHTS}
    expected = recall_score(RARE, cross_val_predict(fitted, X, RARE, cv=folds, params=weights))
    assert model.performance().by_label.recall[1] == expected > 0.7

    y = RARE.mask(RARE.index == 0, 1 - RARE)
    again = LogisticRegression().fit(X, y, sample_weight=np.where(y, 15, 1))
    edited = model.edit(relabel={0: y[0]}).to_estimator()
    assert edited.predict_proba(LATER) == pytest.approx(again.predict_proba(LATER))
    with pytest.raises(nbx.NbxError, match="a number for each of the 240 rows"):
        nbx.explainer(fitted, X, RARE, sample_weight=WEIGHTS[1:])


@pytest.mark.parametrize("seed", range(3))
def test_a_seed_alone_does_not_rule_a_copy_out(seed):
    fitted = RandomForestClassifier(20, random_state=seed).fit(X, Y).set_params(random_state=None)
    assert nbx.explainer(fitted, X, Y).accuracy > 0.7


@pytest.mark.parametrize("mistake", ["other rows", "other order of columns"])
def test_rows_that_it_was_not_fitted_on_get_its_own_score(mistake):
    fitted = LogisticRegression().fit(X.to_numpy(), Y)
    rows, y = (LATER, LATER_Y) if mistake == "other rows" else (X[list("dcba")], Y)
    own = fitted.score(rows.to_numpy(), y)
    model = nbx.explainer(rows.assign(y=y), label="y", model=fitted)
    with pytest.raises(nbx.NbxError, match=f"the model itself gets {own:.1%} right"):
        model.performance()
    screen = Screen(nbx.dashboard(model)).wait()
    assert "may have seen" in screen.text("standing")
    assert f"{own:.0%} right on these rows: the model's own score" in screen.go("Model").text(
        "score"
    )


def test_a_function_with_only_its_training_rows_has_no_headline():
    def is_high(rows):
        return np.where(rows["a"] > 0.3, "high", "low")

    screen = Screen(nbx.dashboard(is_high, X, is_high(X))).go("Model")
    assert not screen.texts("figure-big")
    screen.upload(
        "Add a test set", "later.csv", LATER.assign(label="low").to_csv(index=False).encode()
    )
    screen.press("Use as the test set")
    assert f"{(LATER.a <= 0.3).sum()} of 80." in screen.text("score")


def test_a_row_from_a_list_of_mistakes_is_answered_by_the_model_and_its_copy_is_a_click_away():
    fitted = xgboost.XGBClassifier(n_estimators=30).fit(X, Y)
    screen = Screen(nbx.dashboard(fitted, X, Y)).wait().go("Model")
    screen.press("See the")
    assert "A copy predicts" in screen.text("listed")
    screen.press("Explain row")
    e = screen.dashboard.explanation
    assert e.chances == pytest.approx(fitted.predict_proba(X.loc[[e.row.id]])[0], abs=1e-6)
    assert e.favourite == Y[e.row.id]
    assert f"A copy that has not says {1 - e.favourite}" in screen.text("standing")
    screen.press("See a copy")
    assert "A copy of your model" in screen.text("headline")
    assert screen.dashboard.explanation.favourite != e.favourite
    screen.press("Back to your model")
    assert "copy" not in screen.text("headline")


def saved(tmp_path, fitted, rows):
    rows.to_csv(tmp_path / "rows.csv", index=False)
    return nbx.explainer(tmp_path / "rows.csv", label="y", model=fitted)


def test_words_stand_for_a_boosters_numbers_in_sorted_order_if_its_predictions_agree(tmp_path):
    fitted = xgboost.XGBClassifier(n_estimators=5).fit(X, Y)
    model = saved(tmp_path, fitted, X.assign(y=Y.map({0: "no", 1: "yes"})))
    assert "no = 0, yes = 1" in " ".join(model.data.notes)
    assert_own_labels(model, LATER, np.array(["no", "yes"])[fitted.predict(LATER)])
    assert model.accuracy > 0.7
    with pytest.raises(nbx.NbxError, match="do not fit the words in sorted order"):
        saved(tmp_path, fitted, X.assign(y=Y.map({0: "stay", 1: "leave"})))


def test_saved_boosters_get_their_own_types_and_order_of_columns(tmp_path):
    rows = X.astype({"c": "int32"}).astype({"c": "category"})
    fitted = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True).fit(rows, Y)
    assert_own_labels(saved(tmp_path, fitted, X.assign(y=Y)), X, fitted.predict(rows))
    fitted, rows = with_catboost()
    model = saved(tmp_path, fitted, rows.assign(y=Y, more=1)[["d", "more", "y", "c", "b", "a"]])
    assert model.predict(rows[:20]).predicted.tolist() == fitted.predict(rows[:20]).tolist()


def test_an_edit_may_take_away_xgboosts_label_0():
    y = X.c % 3
    model = nbx.explainer(xgboost.XGBClassifier(n_estimators=5).fit(X, y), X, y)
    again = xgboost.XGBClassifier(n_estimators=5).fit(X[y > 0], y[y > 0] - 1)
    assert_own_labels(model.edit(remove=y.index[y == 0]), LATER, again.predict(LATER) + 1)


@pytest.mark.parametrize(
    "estimator", [lightgbm.LGBMClassifier(**FEW), HistGradientBoostingClassifier(max_iter=10)]
)
def test_a_booster_takes_infinity(estimator):
    rows = X.assign(a=X.a.mask(X.index < 4, np.inf))
    model = nbx.explainer(estimator.fit(rows, Y), rows, Y)
    assert_own_labels(model, rows, estimator.predict(rows))
    assert Screen(nbx.dashboard(model)).wait().go("Model").texts("figure-big")


def test_a_function_that_answers_with_dictionaries_gets_a_line():
    with pytest.raises(nbx.NbxError, match="answers each row with a dict"):
        nbx.explainer(lambda texts: [{"label": "a", "score": 1} for _ in texts], ["x y", "z w"])
