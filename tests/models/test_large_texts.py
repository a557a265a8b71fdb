"""Long documents, many labels and deep trees, each at a size that a test can afford."""

import numpy as np
import pandas as pd
import pytest
import shap
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier

import nbx_widgets as nbx
from nbx_widgets.cli import main
from nbx_widgets.data import featurizer
from nbx_widgets.models.built_in import choices, recipes
from nbx_widgets.models.trees import libraries, scikit
from tests.analysis.test_thorough import mail
from tests.ui.screen import Screen


def texts(rows, words, length, labels=2):
    random = np.random.default_rng(0)
    drawn = random.integers(words, size=(rows, length))
    return pd.DataFrame(
        {
            "text": [" ".join(f"w{word}" for word in row) for row in drawn],
            "kind": drawn[:, 0] % labels,
        }
    )


@pytest.mark.parametrize("characters", [1, 100, 10**9])
def test_words_are_counted_alike_in_blocks_of_any_size(monkeypatch, characters):
    monkeypatch.setattr(featurizer, "_CHARACTERS_AT_ONCE", characters)
    rows = texts(40, 12, 9)
    model = nbx.explainer(rows, label="kind", text="text", model="logistic")
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10))
    queries = [*rows.text[:5], "unknown", "w1 w1 w1 w2 " * 30, *rows.text[5:9]]
    expected = peer.fit(rows.text, rows.kind).predict_proba(queries).max(axis=1)
    assert model.predict(queries).probability.tolist() == pytest.approx(expected, abs=1e-6)


def test_many_words_and_labels_are_refused_before_any_fit(monkeypatch):
    monkeypatch.delattr(LogisticRegression, "fit")
    matrix = sparse.eye_array(1000, 92_000, format="csr")
    data = nbx.load(matrix, label=[f"topic {row % 500}" for row in range(1000)])
    with pytest.raises(nbx.NbxError, match=r"92,000 features and 500 labels.*Use naive Bayes"):
        nbx.explainer(data, model="logistic")


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(recipes, "_MOST_BYTES", 1)
    monkeypatch.setattr(choices, "_MOST_BYTES", 1)


@pytest.mark.usefixtures("little_memory")
@pytest.mark.parametrize(
    ("options", "advice"),
    [(["--model", "logistic"], "Use naive Bayes"), (["--thorough"], "Use the instant ranking")],
)
def test_the_command_line_refuses_in_one_line(tmp_path, capsys, options, advice):
    mail().to_csv(tmp_path / "mail.csv", index=False)
    assert main(["suspects", str(tmp_path / "mail.csv"), "--label", "kind", *options]) != 0
    output, errors = capsys.readouterr()
    (line,) = (line for line in errors.splitlines() if not line.startswith("Note:"))
    assert advice in line
    assert not output


@pytest.mark.usefixtures("little_memory")
def test_the_screen_offers_no_model_that_is_too_large_and_says_why():
    screen = Screen(nbx.dashboard(mail(), label="kind")).go("Model")
    assert screen.text("why-chosen").startswith("Naive Bayes was chosen")
    screen.press("Compare models")
    screen.wait()
    assert "Logistic regression would need" in screen.text("contest")
    assert not screen.has("Use Logistic regression")
    assert screen.has("Use Multinomial naive Bayes")
    screen.go("Review").press("Thorough ranking")
    assert "Use the instant ranking" in screen.failure


def test_a_path_of_hundreds_of_words_has_the_values_of_the_formula():
    """Row k holds word k alone, so the tree is one chain. Each integral is a polynomial's."""
    count = 200
    X, y = np.eye(count), np.random.default_rng(0).normal(size=count)
    fitted = DecisionTreeRegressor().fit(X, y)
    tree = fitted.tree_
    assert tree.max_depth == count - 1
    queries = np.array([np.zeros(count), X[7], np.arange(count) % 9 == 0, np.ones(count)])
    points, weights = np.polynomial.legendre.leggauss(count // 2)
    expected = np.zeros(queries.shape)
    for query, values in zip(queries, expected, strict=True):
        stack = [(0, [])]
        while stack:
            node, path = stack.pop()
            if tree.children_left[node] < 0:
                columns, z, o = (np.array(part) for part in zip(*path, strict=True))
                factors = z[:, None] + (points + 1) / 2 * (o - z)[:, None]
                integrals = (factors.prod(axis=0) / factors) @ weights / 2
                values[columns] += tree.value[node, 0, 0] * (o - z) * integrals
                continue
            column = tree.feature[node]
            for child, value in ((tree.children_left[node], 0), (tree.children_right[node], 1)):
                share = tree.n_node_samples[child] / tree.n_node_samples[node]
                stack.append((child, [*path, (column, share, float(query[column] == value))]))
    model = nbx.explainer(fitted, X, y)
    for query, values in zip(queries, expected, strict=True):
        assert model.explain(query).contributions.to_numpy() == pytest.approx(values, abs=1e-12)


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(3, max_depth=12, random_state=0),
        XGBClassifier(n_estimators=3),
        LGBMClassifier(n_estimators=3, min_child_samples=2, verbose=-1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_the_importance_of_words_among_three_labels_is_shaps(estimator):
    rows = texts(90, 60, 3, labels=3)
    vectoriser = CountVectorizer(dtype=float)
    X = vectoriser.fit_transform(rows.text)
    estimator.fit(X, rows.kind)
    is_forest = isinstance(estimator, RandomForestClassifier)
    table = X if isinstance(estimator, XGBClassifier) else X.toarray()
    values = shap.TreeExplainer(estimator).shap_values(table, check_additivity=False)
    first, second = np.argsort(-estimator.predict_proba(X), kind="stable").T[:2]
    gains = values[range(90), :, first] - values[range(90), :, second]
    expected = np.abs(gains).mean(axis=0) / (1 if is_forest else np.log(2))
    found = nbx.explainer(make_pipeline(vectoriser, estimator), rows.text, rows.kind).importance()
    assert not found.attrs
    assert found[vectoriser.get_feature_names_out()].tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("depth", "is_exact"), [(None, False), (10, True)])
def test_deep_trees_get_a_marked_estimate_sooner_than_shallow_ones(monkeypatch, depth, is_exact):
    rows = texts(400, 2000, 2)
    forest = RandomForestClassifier(2, max_depth=depth, random_state=0)
    fitted = make_pipeline(TfidfVectorizer(), forest).fit(rows.text, rows.kind)
    nodes = sum(member.tree_.node_count for member in forest.estimators_)
    monkeypatch.setattr(scikit, "_AFFORDABLE", 400 * nodes)
    model = nbx.explainer(fitted, rows.text, rows.kind)
    assert model.importance().attrs == ({} if is_exact else {"is_exact": False, "rows": 40})
    page = Screen(nbx.dashboard(model)).go("Model").text("page")
    assert ("an estimate, from 40 of the 400 rows" in page) != is_exact


@pytest.mark.parametrize(
    "estimator",
    [
        XGBClassifier(n_estimators=2),
        LGBMClassifier(n_estimators=2, min_child_samples=2, verbose=-1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_booster_on_a_large_vocabulary_gets_a_marked_estimate(monkeypatch, estimator):
    monkeypatch.setattr(libraries, "_AFFORDABLE_CELLS", 1000)
    rows = texts(90, 60, 3)
    fitted = make_pipeline(TfidfVectorizer(), estimator).fit(rows.text, rows.kind)
    assert nbx.explainer(fitted, rows.text, rows.kind).importance().attrs["is_exact"] is False
