"""Trees against shap, against Shapley's definition, and against their own training rows."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
import shap
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_sampler
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder
from xgboost import XGBClassifier, XGBRegressor

import nbx_widgets as nbx

pytestmark = pytest.mark.filterwarnings("ignore:LightGBM binary classifier")

FEW = {"n_estimators": 8, "random_state": 0}
HISTOGRAM = {"max_iter": 8, "min_samples_leaf": 3}
LIGHT = {"n_estimators": 8, "min_child_samples": 3, "verbose": -1}
CLASSIFIERS = [
    tree.DecisionTreeClassifier(random_state=0),
    ensemble.RandomForestClassifier(**FEW),
    ensemble.ExtraTreesClassifier(**FEW),
    ensemble.GradientBoostingClassifier(**FEW),
    ensemble.HistGradientBoostingClassifier(**HISTOGRAM),
    XGBClassifier(**FEW),
    LGBMClassifier(**LIGHT),
]
REGRESSORS = [
    tree.DecisionTreeRegressor(random_state=0),
    ensemble.RandomForestRegressor(**FEW),
    ensemble.GradientBoostingRegressor(**FEW),
    ensemble.HistGradientBoostingRegressor(**HISTOGRAM),
    XGBRegressor(**FEW),
    LGBMRegressor(**LIGHT),
]
EVERY = [
    *((own, count) for own in CLASSIFIERS for count in (2, 3)),
    *((own, 0) for own in REGRESSORS),
]


def name_of(value):
    return type(value).__name__ if hasattr(value, "fit") else None


def passengers(labels=2, rows=300, seed=0, gaps=True):
    """With no labels, y is a number."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age in years": random.uniform(1, 80, rows).round(1),
            "port": random.choice(["S", "C", "Q", "B"], rows),
            "fare": random.gamma(2, 9, rows),
            "deck": random.integers(1, 4, rows),
        }
    )
    y = X["age in years"] / 30 + X.port.isin(["C", "B"]) * X.deck + random.normal(0, 0.5, rows)
    X.loc[random.random(rows) < 0.15 * gaps, "age in years"] = np.nan
    return X, pd.qcut(y, labels, labels=False) if labels else y


def one_hot(estimator, labels):
    X, y = passengers(labels, gaps=not name_of(estimator).startswith("Gradient"))
    encoder = make_column_transformer((OneHotEncoder(), ["port"]), remainder="passthrough")
    return make_pipeline(encoder, clone(estimator)).fit(X, y), X, y


def parts_of(e):
    """In the estimator's own units; of labels, for the second over the first."""
    if hasattr(e, "contributions"):
        return e.contributions
    return e.gains(1, 0) * (np.log(2) if e.unit == "bits" else 1)


@pytest.mark.parametrize(("estimator", "labels"), EVERY, ids=name_of)
def test_the_values_are_shaps(estimator, labels):
    if labels == 3 and isinstance(estimator, ensemble.GradientBoostingClassifier):
        labels = 2  # shap refuses more; brute force checks those below
    fitted, X, y = one_hot(estimator, labels)
    values = shap.TreeExplainer(fitted[-1]).shap_values(fitted[0].transform(X))
    values = values[..., 1] - values[..., 0] if values.ndim == 3 else values
    owners = ["port"] * 4 + ["age in years", "fare", "deck"]
    expected = pd.DataFrame(values.T, owners).groupby(level=0).sum().T[X.columns]
    slack = 1e-4 if name_of(estimator).startswith("XGB") else 1e-9
    model = nbx.explainer(fitted, X, y)
    for row in range(4):
        e = model.explain_row(row)
        assert e.is_exact
        assert parts_of(e).to_dict() == pytest.approx(expected.loc[row].to_dict(), abs=slack)
    if labels < 3:  # so many rows go a leaf at a time
        unit = np.log(2) if labels and e.unit == "bits" else 1
        assert (model.explain_many().contributions * unit - expected).abs().max().max() < slack


def expectation(walk, node, known):
    """A tree's output when only some columns are known; other splits go by the training rows."""
    is_leaf, value, column, taken, children, covers = walk(node)
    if is_leaf:
        return value
    if column in known:
        return expectation(walk, taken, known)
    return np.average([expectation(walk, child, known) for child in children], weights=covers)


def by_definition(walks, width):
    def worth(known):
        return sum(expectation(walk, 0, known) for walk in walks)

    return [
        sum(
            (worth({*others, column}) - set_worth) / (width * comb(width - 1, size))
            for size in range(width)
            for others in combinations(set(range(width)) - {column}, size)
            for set_worth in [worth(set(others))]
        )
        for column in range(width)
    ]


def histogram_walk(predictor, row):
    nodes = predictor.nodes

    def walk(at):
        node = nodes[at]
        value, children = row[node["feature_idx"]], (node["left"], node["right"])
        is_left = node["missing_go_to_left"] if np.isnan(value) else value <= node["num_threshold"]
        if node["is_categorical"] and not node["is_leaf"] and not np.isnan(value):
            is_left = predictor.raw_left_cat_bitsets[node["bitset_idx"]][0] >> int(value) & 1
        covers = [nodes[child]["count"] for child in children]
        taken = children[not is_left]
        return node["is_leaf"], node["value"], node["feature_idx"], taken, children, covers

    return walk


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 12))
def test_category_splits_and_gaps_by_brute_force(seed, leaves):
    X, y = passengers(0, rows=260, seed=seed)
    X = X[["port", "deck", "age in years", "fare"]].astype({"port": "category", "deck": "category"})
    X.loc[::11, "port"] = np.nan
    settings = {"max_leaf_nodes": leaves, "max_iter": 3, "categorical_features": "from_dtype"}
    fitted = ensemble.HistGradientBoostingRegressor(**settings, min_samples_leaf=3).fit(X, y)
    assert any(own.nodes["is_categorical"].any() for (own,) in fitted._predictors)
    model = nbx.explainer(fitted, X, y)
    many = model.explain_many().contributions
    for at in (0, 1, 2):
        codes = [X[name].cat.codes.replace(-1, np.nan)[at] for name in ("port", "deck")]
        row = [*codes, *X.iloc[at, 2:]]
        expected = by_definition([histogram_walk(own, row) for (own,) in fitted._predictors], 4)
        assert model.explain_row(at).contributions.tolist() == pytest.approx(expected, abs=1e-12)
        assert many.loc[at].tolist() == pytest.approx(expected, abs=1e-12)


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 7))
def test_a_booster_of_three_labels_by_brute_force(seed, depth):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, 6, (40, 3)) + 0.5, np.arange(40) % 3
    fitted = ensemble.GradientBoostingClassifier(n_estimators=2, max_depth=depth).fit(X, y)

    def walk_of(own):
        def walk(at):
            children = own.children_left[at], own.children_right[at]
            taken = children[int(X[0, own.feature[at]] > own.threshold[at])]
            covers = own.weighted_n_node_samples[list(children)]
            return (
                children[0] < 0,
                0.1 * own.value[at, 0, 0],
                own.feature[at],
                taken,
                children,
                covers,
            )

        return walk

    first, last = (
        np.array(by_definition([walk_of(own.tree_) for own in fitted.estimators_[:, label]], 3))
        for label in (0, 2)
    )
    gains = nbx.explainer(fitted).explain(X[0]).gains(2, 0)
    assert gains.tolist() == pytest.approx((last - first) / np.log(2), abs=1e-12)


def test_a_stump_by_hand():
    """Three of four rows go left, where one in three is sold. The one on the right is sold."""
    X, y = pd.DataFrame({"size": [1, 1, 1, 9]}), ["kept", "kept", "sold", "sold"]
    model = nbx.explainer(tree.DecisionTreeClassifier().fit(X, y), X, y)
    e = model.explain({"size": 2})
    assert (e.unit, e.favourite) == ("probability", "kept")
    assert e.gains("kept", "sold")["size"] == pytest.approx(1 / 3)  # from 1/2 − 1/2 to 2/3 − 1/3
    assert model.influence(e).tolist() == pytest.approx([1 / 3, 1 / 3, -1 / 3, 0])


@pytest.mark.parametrize(("estimator", "labels"), EVERY, ids=name_of)
def test_the_rows_shares_add_up(estimator, labels):
    fitted, X, y = one_hot(estimator, labels)
    model, row = nbx.explainer(fitted, X, y), passengers(seed=1, gaps=False)[0].iloc[[3]]
    shares = model.influence(row, *((1, 0) if labels else ()))
    if shares.attrs["method"] == "shares":
        own = fitted.predict_proba(row)[0] if labels else [0, fitted.predict(row)[0]]
        untraced = 0 if shares.attrs["is_exact"] else shares.attrs["remainder"]
        assert shares.sum() + untraced == pytest.approx(own[1] - own[0], abs=1e-9)
    else:
        chances, sizes = fitted.predict_proba(row)[0] if labels else None, y.value_counts()
        total = np.log2(chances[1] / chances[0]) if labels else fitted.predict(row)[0]
        start = np.log2(sizes[1] / sizes[0]) if labels else y.mean()
        assert (shares.attrs["start"], shares.sum()) == pytest.approx(
            (start, total - start), abs=2e-4
        )
    # Before 1.8, a tree that is fitted on gaps can have a leaf that is not the mean of its rows.
    is_old = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8)
    assert shares.attrs["is_exact"] or (is_old and shares.attrs["method"] == "shares")


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.RandomForestClassifier(**FEW, min_samples_leaf=5, class_weight=weights)
        for weights in ("balanced", "balanced_subsample", {0: 1, 1: 5})
    ]
    + [
        tree.DecisionTreeClassifier(max_depth=3, class_weight={0: 3, 1: 1}),
        ensemble.HistGradientBoostingClassifier(**HISTOGRAM, class_weight={0: 3, 1: 1}),
        XGBClassifier(**FEW, scale_pos_weight=3),
    ],
    ids=name_of,
)
def test_class_weights_leave_no_remainder(estimator):
    shares = nbx.explainer(*one_hot(estimator, 2)).influence(passengers(seed=1)[0].iloc[0])
    assert shares.attrs["is_exact"]
    assert abs(shares.attrs["remainder"]) < 1e-4


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.GradientBoostingRegressor(**FEW, subsample=0.5),
        ensemble.RandomForestRegressor(**FEW, criterion="absolute_error", max_depth=2),
    ],
    ids=name_of,
)
def test_what_no_row_accounts_for_is_the_remainder(estimator):
    X, y = passengers(0, gaps=False)
    X = X.drop(columns="port")
    shares = nbx.explainer(estimator.fit(X, y), X, y).influence(X.iloc[0])
    assert not shares.attrs["is_exact"]
    assert abs(shares.attrs["remainder"]) > 1e-3
    total = shares.attrs["start"] + shares.sum() + shares.attrs["remainder"]
    assert total == pytest.approx(estimator.predict(X.iloc[:1])[0])


NATIVE = [
    ensemble.HistGradientBoostingClassifier(**HISTOGRAM, categorical_features="from_dtype"),
    XGBClassifier(**FEW, enable_categorical=True),
    LGBMClassifier(**LIGHT, min_data_per_group=3),
]


@pytest.mark.parametrize("estimator", NATIVE, ids=name_of)
def test_categories_that_the_estimator_reads_itself(estimator):
    X, y = passengers()
    X["port"] = pd.Categorical(X.port, ["S", "Q", "C", "B"])
    X["deck"] = X.deck.astype("category")
    fitted = clone(estimator).fit(X, y)
    model = nbx.explainer(fitted, X, y)
    e = model.what_if(model.explain_row(0), {"port": "B", "age in years": None})
    row = X.iloc[[0]].copy()
    row.loc[0, ["port", "age in years"]] = "B", np.nan
    assert e.is_exact
    assert list(e.gains(1, 0).index) == list(X.columns)
    assert e.probabilities[1] == pytest.approx(fitted.predict_proba(row)[0, 1], abs=1e-6)

    edited = model.edit(remove=[0, 1], drop_features=["fare"])
    fresh = clone(estimator).fit(X.iloc[2:].drop(columns="fare"), y.iloc[2:])
    assert "fare" not in edited.importance()
    expected = fresh.predict_proba(X.drop(columns="fare")).max(axis=1)
    assert edited.predict(X).probability.tolist() == pytest.approx(expected, abs=1e-6)
    added = model.edit(add=[({"port": "Z", "deck": 1, "fare": 3}, 1)])
    assert len(added.rows_with("port", "Z")) == 1


@pytest.mark.parametrize("encoder", [OrdinalEncoder(), TargetEncoder()], ids=name_of)
def test_a_column_keeps_its_name_through_an_encoder_and_a_scaled_target(encoder):
    X, y = passengers(0)
    steps = make_column_transformer((encoder, ["port"]), remainder="passthrough")
    trees = TransformedTargetRegressor(REGRESSORS[3], transformer=StandardScaler())
    fitted = make_pipeline(steps, trees).fit(X, 1000 * y)
    e = nbx.explainer(fitted, X, 1000 * y).explain_row(0)
    assert e.is_exact
    assert list(e.contributions.index) == list(X.columns)
    assert e.baseline + e.contributions.sum() == pytest.approx(fitted.predict(X)[0])


@pytest.mark.parametrize("estimator", [CLASSIFIERS[1], *CLASSIFIERS[-2:]], ids=name_of)
@pytest.mark.parametrize("with_rows", [True, False])
def test_texts(estimator, with_rows):
    """XGBoost takes a word that a sparse row lacks as missing, and not as 0."""
    random = np.random.default_rng(0)
    X = [" ".join(random.choice(["win", "cash", "team", "lunch", "now"], 3)) for _ in range(80)]
    y = [int("cash" in text) for text in X]
    fitted = make_pipeline(TfidfVectorizer(), clone(estimator)).fit(X, y)
    model = nbx.explainer(fitted, *((X, y) if with_rows else ()))
    e = model.explain("team now")
    assert e.is_exact
    assert e.probabilities[1] == pytest.approx(fitted.predict_proba(["team now"])[0, 1], abs=1e-6)
    assert e.reasons[0] == "cash"
    assert model.why_not(e, 1).add == ["cash"]
    matrix = fitted[0].transform(X)
    bare = nbx.explainer(fitted[-1], matrix, y).explain(sparse.csr_array(matrix)[[0]])
    assert bare.probabilities[1] == pytest.approx(fitted.predict_proba(X)[0, 1], abs=1e-6)


def test_boosters_that_stopped_early_are_explained_and_retrained_as_far_as_they_went():
    (X, y), (X_check, y_check) = passengers(rows=100), passengers(rows=60, seed=1)
    X, checks = X.drop(columns="port"), [(X_check.drop(columns="port"), y_check)]
    xgboost = XGBClassifier(early_stopping_rounds=3).fit(X, y, eval_set=checks, verbose=False)
    light = LGBMClassifier(**LIGHT | {"n_estimators": 100})
    light.fit(X, y, eval_set=checks, callbacks=[early_stopping(3, verbose=False)])
    for fitted in (xgboost, light):
        model = nbx.explainer(fitted, X, y)
        for own in (model, model.edit()):
            e = own.explain_row(0)
            assert e.probabilities[1] == pytest.approx(fitted.predict_proba(X)[0, 1], abs=1e-6)
        assert model.influence(e).attrs["is_exact"]


@pytest.mark.parametrize("estimator", [CLASSIFIERS[1], LogisticRegression()], ids=name_of)
def test_a_sampler_is_no_obstacle(estimator):
    X, y = passengers(4, gaps=False)
    X, y = X.drop(columns="port"), y == 0
    fitted = with_sampler(SMOTE(random_state=0), StandardScaler(), clone(estimator)).fit(X, y)
    model = nbx.explainer(fitted, X, y)
    assert model.explain_row(0).is_exact
    assert not model.influence(X.iloc[0]).attrs["is_exact"]  # it learnt from other rows too
    fresh = clone(fitted).fit(X.iloc[1:], y.iloc[1:])
    edited = model.edit(remove=[0]).explain_row(5)
    assert edited.probabilities[True] == pytest.approx(fresh.predict_proba(X)[5, 1])


def test_why_not_takes_after_a_row_where_no_few_changes_get_closer():
    X = pd.DataFrame(np.random.default_rng(0).choice([1.5, 2.5], (400, 7)), columns=list("abcdefg"))
    y = (X[list("cdefg")] > 2).all(axis=1)
    model = nbx.explainer(tree.DecisionTreeClassifier(random_state=0).fit(X, y), X, y)
    answer = model.why_not(dict.fromkeys(X, 1.5), True, locked=[])
    assert (answer.changes, answer.minimal) == (dict.fromkeys("cdefg", 2.5), False)


def test_a_loss_with_a_link_is_sampled():
    X, y = passengers(0)
    X = X.drop(columns="port")
    fitted = ensemble.HistGradientBoostingRegressor(loss="poisson", **HISTOGRAM).fit(X, y.abs())
    e = nbx.explainer(fitted, X, y.abs()).explain_row(0)
    assert not e.is_exact
    assert e.baseline + e.contributions.sum() == pytest.approx(fitted.predict(X)[0])


def test_xgboosts_linear_booster():
    X, y = passengers(0)
    X = X[["fare", "deck"]].fillna(0)
    fitted = XGBRegressor(booster="gblinear", n_estimators=3).fit(X, y)
    e = nbx.explainer(fitted, X, y).explain_row(0)
    assert e.contributions.tolist() == pytest.approx(fitted.coef_ * X.iloc[0], abs=1e-4)


def test_a_tree_that_never_splits():
    X, y = passengers(0, rows=12)
    fitted = ensemble.HistGradientBoostingRegressor(max_iter=3).fit(X[["fare"]], y)
    assert not fitted._predictors[0][0].nodes["left"].any()
    e = nbx.explainer(fitted, X[["fare"]], y).explain_row(0)
    assert (e.baseline, e.contributions.tolist()) == (pytest.approx(y.mean()), [0])


@pytest.mark.parametrize("estimator", [REGRESSORS[1], REGRESSORS[-2]], ids=name_of)
def test_several_targets_are_named_as_the_obstacle(estimator):
    X = passengers(0)[0][["fare", "deck"]]
    with pytest.raises(nbx.NbxError, match="several targets"):
        nbx.explainer(clone(estimator).fit(X, X), X)


def test_an_edit_may_empty_a_column_of_integers_that_is_passed_through():
    rows = pd.DataFrame({"side": ["l", "r"] * 10, "rooms": np.arange(20) % 7})
    columns = make_column_transformer((OneHotEncoder(), ["side"]), remainder="passthrough")
    fitted = make_pipeline(columns, ensemble.RandomForestRegressor(3, random_state=0)).fit(
        rows, rows.index
    )
    edited = nbx.explainer(fitted, rows, rows.index).edit(replace={3: {"rooms": None}})
    rows["rooms"] = rows.rooms.mask(rows.index == 3)
    expected = fitted.fit(rows, rows.index).predict(rows)
    assert edited.predict(rows).predicted.tolist() == pytest.approx(expected)
