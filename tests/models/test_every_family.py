"""One suite of checks, which every family must pass. scikit-learn gives the expected values."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn import metrics
from sklearn.base import is_regressor
from sklearn.pipeline import Pipeline

import nbx_widgets as nbx
from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.models.validation import validation_of
from tests.models.families import CASES, MODULES, OTHER_LINEAR, PIPELINES, build, shared, table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

NEW, NEW_TARGETS = table(12, seed=1)
BUILT_IN = {
    **{name: {"label": "y", "model": name} for name in ("naive-bayes", "multinomial", "logistic")},
    "boosting": {"label": "y", "model": "boosting"},
    "embedding": {"label": "y", "model": "embedding"},
    "embedding for a number": {"target": "y", "model": "embedding"},
    "ridge for a number": {"target": "y", "model": "ridge"},
    "boosting for a number": {"target": "y"},
}
# For the checks that need no column but the text.
WITH_PIPELINES = pytest.mark.parametrize(
    "explainer", [*BUILT_IN, *CASES, *MODULES, *PIPELINES], indirect=True
)
ESTIMATES = "estimate", "nearest rows"


@pytest.fixture(params=CASES)
def case(request):
    return shared(request.param)


@pytest.fixture(params=[*BUILT_IN, *CASES, *MODULES])
def explainer(request):
    return built_in(request.param) if request.param in BUILT_IN else shared(request.param).explainer


@cache
def built_in(name):
    (X, targets), options = table(), BUILT_IN[name]
    y = targets["price" if "target" in options else "three"]
    return nbx.explainer(X.assign(y=y), text="note", categories="town", numbers=NUMBERS, **options)


NUMBERS = ["age", "dose"]


def own_output(fitted, row, e):
    """What the model itself gives for the quantity that the explanation splits."""
    if is_regressor(fitted):
        return fitted.predict(row)[0]
    is_network = hasattr(e, "contributions")
    a, b = map(list(fitted.classes_).index, e.labels if is_network else (e.favourite, e.contender))
    if not is_network and e.unit == "score":
        scores = np.atleast_1d(fitted.decision_function(row)[0])
        scores = np.append(0, scores) if len(scores) == 1 else scores
        return scores[a] - scores[b]
    chances = fitted.predict_proba(row)[0]
    if is_network:
        return chances[a] if len(chances) == 2 else np.log(chances[a] / chances[b])
    return chances[a] - chances[b] if e.unit == "probability" else np.log2(chances[a] / chances[b])


@pytest.mark.parametrize("name", CASES | OTHER_LINEAR)
def test_the_parts_add_up_to_the_models_output(name):
    case = shared(name)
    for at in range(4):
        e = case.explainer.explain(NEW.iloc[at])
        if hasattr(e, "contributions"):
            total = e.baseline + e.contributions.sum()
        else:
            total = e.gains(e.favourite, e.contender).sum() + e.to_dict()["gain_parts"]["prior"]
        slack = 1e-5 if name == "XGBoost" else 1e-7  # it computes in float32
        assert total == pytest.approx(own_output(case.fitted, NEW.iloc[[at]], e), abs=slack)
        assert e.is_exact == (not name.startswith("sampled")) == (e.standard_errors() is None)


@pytest.mark.parametrize("name", [name for name, (_, target) in CASES.items() if target != "three"])
def test_explain_many_has_each_rows_own_parts(name):
    explainer = shared(name).explainer
    many = explainer.explain_many(NEW)
    assert many.error.abs().max() < 1e-5
    assert many.baseline.std() < 1e-5
    for row_id, row in NEW.iloc[:3].iterrows():
        e = explainer.explain(row)
        assert many.is_exact == e.is_exact
        if hasattr(e, "contributions"):
            output, parts = e.output, e.contributions
        else:
            output, parts = (
                e.total_gain("yes", "no"),
                pd.Series(Attribution.of(e, ("yes", "no")).parts, e.features.index),
            )
        assert many.output[row_id] == pytest.approx(output)
        assert many.contributions.loc[row_id].tolist() == pytest.approx(parts.tolist(), abs=1e-9)


@pytest.mark.parametrize("name", [*MODULES, *PIPELINES])
def test_integrated_gradients_add_up_to_the_models_output(name):
    import torch

    fitted, _, _, explainer = shared(name)
    if name in PIPELINES:
        answers = fitted(NEW.note.tolist(), top_k=None, function_to_apply="none")
        outputs = pd.DataFrame([{each["label"]: each["score"] for each in row} for row in answers])
    else:
        outputs = fitted[-1](torch.tensor(fitted[0].transform(NEW))).detach().numpy()
        outputs = pd.DataFrame(outputs, columns=explainer.labels or None)
    for at in range(4):
        e, row = explainer.explain(NEW.iloc[at]), outputs.iloc[at]
        expected = row[e.labels[0]] - row[e.labels[1]] if e.labels else row[0]
        assert e.baseline + e.contributions.sum() == pytest.approx(expected, abs=1e-3)
        assert not e.is_exact


@WITH_PIPELINES
def test_one_row_equals_many(explainer):
    many = explainer.predict(NEW)
    assert many.index.equals(NEW.index)
    for (_, row), answer in zip(NEW.iterrows(), many.itertuples(), strict=True):
        e = explainer.explain(row)
        assert e.reasons == answer.reasons
        if not explainer.labels:
            assert (e.output, e.confidence) == (pytest.approx(answer.predicted), None)
            continue
        assert (e.favourite, e.contender) == (answer.predicted, answer.contender)
        assert 0 < e.confidence == pytest.approx(answer.confidence)
        assert e.confidence < 1
        if getattr(e, "has_probabilities", True):
            assert e.probabilities.iloc[0] == pytest.approx(answer.probability)
        else:
            assert np.isnan(answer.probability)


def test_pickling_after_every_kind_of_use(explainer):
    e = explainer.what_if(explainer.explain_row(101), {"age": 30})
    nbx.dashboard(explainer)
    explainer.rows_with("cash")
    explainer.data.search.find("cash")
    explainer.influence(e)
    edited = explainer.edit(remove=[100])
    for original in (explainer, edited):
        predictions = original.predict(NEW)
        assert_frame_equal(pickle.loads(pickle.dumps(original)).predict(NEW), predictions)
    assert pickle.loads(pickle.dumps(e)).to_dict() == e.to_dict()


@pytest.mark.parametrize("name", CASES)
def test_the_input_is_unchanged_and_later_changes_to_it_have_no_effect(name):
    fitted, X, y, explainer = build(name)
    before, rows = pickle.dumps(fitted), NEW.copy()
    explainer.edit(relabel={101: y.iloc[0]}, replace={102: {"age": 1}}).predict(rows)
    assert pickle.dumps(fitted) == before
    assert_frame_equal(X, table()[0])
    assert_frame_equal(rows, NEW)

    X.iloc[:, 2] = 0.0
    y.iloc[:] = y.to_numpy()[::-1]
    fitted.fit(X, y)
    assert_frame_equal(explainer.predict(NEW), shared(name).explainer.predict(NEW))
    assert_frame_equal(explainer.suspects(), shared(name).explainer.suspects())


@pytest.mark.parametrize("name", CASES)
def test_building_and_drawing_retrain_nothing(name, monkeypatch):
    fitted, X, y, _ = shared(name)
    for kind in (Pipeline, type(fitted[-1])):
        monkeypatch.setattr(kind, "fit", lambda *_: pytest.fail("A model was fitted."))
    explainer = nbx.explainer(fitted, X, y)
    assert explainer.explain_row(101).reasons
    assert nbx.dashboard(explainer).explanation.to_html()


@pytest.mark.parametrize(
    "slip",
    [
        lambda model: model.explain({**NEW.iloc[0], "age": "many"}),
        lambda model: model.explain({"aeg": 3}),
        lambda model: model.explain(NEW),
        lambda model: model.explain_row(7),
        lambda model: model.what_if(NEW.iloc[0], {"colour": "red"}),
        lambda model: model.what_if(NEW.iloc[0], add="zebra"),
        lambda model: model.why_not(NEW.iloc[0], "zebra"),
        lambda model: model.why_not(NEW.iloc[0], (*model.labels, 1)[0], locked=["colour"]),
        lambda model: model.influence(NEW.iloc[0], "zebra", "a"),
        lambda model: model.predict(pd.DataFrame({"colour": ["red"]})),
        lambda model: model.predict(NEW.assign(age="many")),
        lambda model: model.predict("no such file.csv"),
        lambda model: model.predict(7),
        lambda model: model.predict(None),
        lambda model: model.performance(NEW),
        lambda model: model.performance((NEW, [1])),
        lambda model: model.evaluate(7),
        lambda model: model.edit(remove=[7]),
        lambda model: model.edit(replace={100: {"age": "many"}}),
        lambda model: model.edit(drop_features=["zebra"]),
    ],
)
def test_bad_input_raises_one_line(explainer, slip):
    with pytest.raises(nbx.NbxError) as raised:
        slip(explainer)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("explainer", [*BUILT_IN, *CASES], indirect=True)
def test_a_model_that_learns_cannot_lose_all_its_rows(explainer):
    with pytest.raises(nbx.NbxError) as raised:
        explainer.edit(remove=explainer.data.to_frame().index)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("name", [name for name in CASES if name != "MultinomialNB"])
def test_an_edit_equals_a_fresh_fit(name):
    """A model that counts keeps its vocabulary and scalers: see test_training_questions."""
    case = shared(name)
    X, y = case.X.drop([100, 103]), case.y.drop([100, 103])
    other = next(own for own in y if own != y[101])
    added = {"note": "jackpot cash", "town": "Derby", "age": 70.0, "dose": 1.0}
    edited = case.explainer.edit(
        remove=[100, 103], relabel={101: other}, replace={102: {"age": 33}}, add=[(added, other)]
    )
    y[101], X.loc[102, "age"] = other, 33
    fresh = case.refitted(pd.concat([X, pd.DataFrame([added])]), [*y, other])
    queries = pd.concat([NEW.iloc[:3], pd.DataFrame([added])])
    for at in range(len(queries)):
        e = edited.explain(queries.iloc[at])
        ours = e.output if hasattr(e, "contributions") else e.lead
        assert ours == pytest.approx(own_output(fresh, queries.iloc[[at]], e), abs=1e-6)


@pytest.mark.parametrize("name", [name for name in CASES if name != "MultinomialNB"])
def test_held_out_answers_are_those_of_a_fit_without_the_rows_fold(name):
    case = shared(name)
    folds = validation_of(case.explainer.model).folds
    assert np.bincount(folds).tolist() == [12] * 5
    predicted = case.y.copy()
    for fold in range(5):
        fresh = case.refitted(case.X[folds != fold], case.y[folds != fold])
        predicted[folds == fold] = fresh.predict(case.X[folds == fold])
    e = case.explainer.explain_row(case.X.index[folds == 4][0], held_out=True)
    ours = e.output if hasattr(e, "contributions") else e.lead
    assert e.row.held_out
    assert ours == pytest.approx(own_output(fresh, case.X.loc[[e.row.id]], e), abs=1e-6)

    suspects = case.explainer.suspects()
    assert suspects.score.is_monotonic_decreasing
    if case.explainer.labels:
        assert case.explainer.accuracy == metrics.accuracy_score(case.y, predicted)
        assert set(suspects.index[suspects.score > 0]) == set(case.y.index[case.y != predicted])
    else:
        errors = (predicted - case.y).abs()
        assert suspects.score.to_dict() == pytest.approx(errors.to_dict(), abs=1e-6)
        assert case.explainer.performance().error == pytest.approx(errors.mean())


def test_performance_equals_scikit_learns_metrics(case):
    X, targets = table(40, seed=2)
    y = next(own for name, own in targets.items() if table()[1][name].equals(case.y))
    ours, predicted = case.explainer.performance((X, y)), case.fitted.predict(X)
    if is_regressor(case.fitted):
        assert ours.error == pytest.approx(metrics.mean_absolute_error(y, predicted))
        assert ours.r2 == pytest.approx(metrics.r2_score(y, predicted))
        assert ours.baseline == pytest.approx((y - case.y.mean()).abs().mean())
        return
    assert ours.accuracy == metrics.accuracy_score(y, predicted)
    assert ours.baseline == (y == case.y.mode()[0]).mean()
    precision, recall, _, rows = metrics.precision_recall_fscore_support(
        y, predicted, labels=case.fitted.classes_, zero_division=0
    )
    expected = np.column_stack([rows, precision, recall])
    assert ours.by_label[["rows", "precision", "recall"]].to_numpy() == pytest.approx(expected)
    wrong = pd.DataFrame({"label": y, "predicted": predicted})[y != predicted].value_counts()
    assert ours.confusions.set_index(["label", "predicted"]).rows.to_dict() == wrong.to_dict()
    assert ours.confusions.rows.is_monotonic_decreasing


def test_the_estimator_predicts_as_the_edited_model_does_and_holds_no_row(explainer):
    secret = {**NEW.iloc[0], "note": "Call... NOW; cash!", "age": 41.23456}
    edited = explainer.edit(remove=[100], add=[(secret, explainer.data.label_of(1))])
    stored = pickle.dumps(edited.to_estimator())
    estimator, expected = pickle.loads(stored), edited.predict(NEW)
    assert b"Call... NOW" not in stored
    assert estimator.predict(NEW).tolist() == pytest.approx(expected.predicted.tolist())
    if "probability" in expected and expected.probability.notna().all():
        assert estimator.predict_proba(NEW).max(axis=1) == pytest.approx(expected.probability)
        assert estimator.classes_.tolist() == list(edited.labels)


def test_importance_ranks_every_feature(explainer):
    importance = explainer.importance()
    assert importance.is_monotonic_decreasing
    assert set(importance.index) == set(explainer.information.index)
    assert {"town", "cash", "age"} & set(importance.index[:3])


@WITH_PIPELINES
def test_influence_says_what_it_is(explainer):
    influence = explainer.influence(NEW.iloc[0])
    assert set(influence.index) <= set(table()[0].index)
    assert np.isfinite(influence).all()
    is_nearest = influence.attrs["method"] == "nearest rows"
    assert influence.name == ("similarity" if is_nearest else "influence")
    assert not (influence.attrs["is_exact"] and influence.attrs["method"] in ESTIMATES)
    assert_series_equal(influence, explainer.influence(explainer.explain(NEW.iloc[0])))


@pytest.mark.parametrize("name", [name for name, (_, target) in CASES.items() if target != "price"])
def test_why_not_is_confirmed_by_the_model_and_leaves_locked_columns_alone(name):
    fitted, _, _, explainer = shared(name)
    for at in range(1, 4):
        e = explainer.explain(NEW.iloc[at])
        answer = explainer.why_not(e, e.contender, locked=["town"])
        assert answer.found
        assert "town" not in answer.changes
        words = [word for word in NEW.note.iloc[at].split() if word not in answer.remove]
        row = NEW.iloc[[at]].assign(note=" ".join(words + answer.add), **answer.changes)
        assert fitted.predict(row)[0] == e.contender
