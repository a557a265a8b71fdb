"""The thorough ranking of suspects."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import nbx_widgets as nbx
from nbx_widgets.analysis.suspects import odds_of_wrong
from nbx_widgets.models.built_in.committee import parts_of
from nbx_widgets.models.validation import validation_of
from tests.models.families import shared

TOPICS = {"spam": "win cash prize now free", "team": "team lunch agenda notes room"}


def mail():
    random = np.random.default_rng(0)
    kinds = np.array(list(TOPICS) * 30)
    texts = [" ".join(random.choice(TOPICS[kind].split(), 3, replace=False)) for kind in kinds]
    kinds[[4, 9]] = kinds[[9, 4]]
    return pd.DataFrame({"text": texts, "kind": kinds})


@pytest.mark.parametrize("choice", ["naive-bayes", "logistic"])
def test_it_puts_planted_errors_first_whatever_the_model(choice):
    model = nbx.explainer(mail(), label="kind", model=choice)
    found = model.suspects(thorough=True)
    assert list(found) == list(model.suspects())
    assert found.suggested[:2].to_dict() == {4: "spam", 9: "team"}
    assert found.score.is_monotonic_decreasing
    assert 4 not in model.edit(remove=[4]).suspects(thorough=True).index


def test_boosting_sees_the_wrong_label_in_a_table_that_counts_cannot():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"a": random.normal(size=300), "b": random.normal(size=300)})
    rows.loc[7] = 1.5, 1.5
    rows["y"] = ((rows.a > 0) == (rows.b > 0)) ^ (rows.index == 7)
    model = nbx.explainer(rows, label="y", model="naive-bayes")
    assert model.suspects(thorough=True).index[0] == 7 != model.suspects().index[0]


def test_the_neighbours_vote_by_the_square_of_the_cosine():
    from sklearn.feature_extraction.text import TfidfVectorizer

    rows = mail()[:16]
    model = nbx.explainer(rows, label="kind").model
    weights = cosine_similarity(TfidfVectorizer().fit_transform(rows.text)) ** 2 - np.eye(16)
    votes = weights @ pd.get_dummies(rows.kind).to_numpy(float)
    expected = np.log(votes + 0.05 * votes.sum(axis=1, keepdims=True) / 2 + 0.001)
    parts = [
        own
        for own in parts_of(model.data, validation_of(model).folds)
        if own.opinion == "neighbours"
    ]
    assert sum(len(own.rows) for own in parts) == 16
    for part in parts:
        assert part.work_out() == pytest.approx(expected[part.rows])


def test_a_number_that_is_far_off():
    rows = pd.DataFrame({"size": np.arange(50) % 25 + 0.5, "floor": np.arange(50) % 4})
    rows["price"] = 10 * rows["size"] + 300 * (rows.index == 12)
    found = nbx.explainer(rows, target="price").suspects(thorough=True)
    assert (found.index[0], found.suggested.iloc[0]) == (12, pytest.approx(125, abs=30))


@pytest.mark.parametrize("name", ["forest", "sampled SVM", "Ridge"])
def test_a_users_own_model_has_it_too(name):
    case = shared(name)
    found = case.explainer.suspects(thorough=True)
    assert found.label.to_dict() == case.y.to_dict()


def test_the_odds_of_a_wrong_label_by_hand():
    """Of two labels, there is only one way to be wrong."""
    odds = odds_of_wrong(np.array([0, 1]), np.array([1, 0]), *np.array([[0.2, 0.9], [0.8, 0.1]]), 2)
    assert odds == pytest.approx([0.8 * 0.02 / (0.2 * 0.98), 0.1 * 0.02 / (0.9 * 0.98)])


def test_a_usual_mix_up_is_likelier_a_mistake_than_an_unusual_one():
    """Twenty rows of label 0 are clearly written as 1. The last two rows are equally doubtful."""
    given, rivals = np.array([*[1] * 20, 1, 2]), np.zeros(22, int)
    of_given = np.array([*[1e-9] * 20, 0.3, 0.3])
    odds = odds_of_wrong(given, rivals, of_given, 1 - of_given, 3)
    assert odds[20] / odds[21] == pytest.approx((20 + 2) / 2, rel=0.01)


def overlapping_groups(wrong, seed=0):
    """Twelve labels in six close pairs; 5% are moved to their partner, or to any other."""
    random = np.random.default_rng(seed)
    truths = np.arange(1200) % 12
    centres = 1.2 * random.normal(size=(6, 8)).repeat(2, axis=0) + 0.6 * random.normal(size=(12, 8))
    X = centres[truths] + random.normal(size=(1200, 8))
    is_wrong = random.random(1200) < 0.05
    others = truths ^ 1 if wrong == "similar" else (truths + random.integers(1, 12, 1200)) % 12
    return X, np.where(is_wrong, others, truths), is_wrong


@pytest.mark.parametrize("wrong", ["similar", "any"])
@pytest.mark.parametrize("estimator", [LogisticRegression(), KNeighborsClassifier(30)], ids=str)
def test_the_instant_ranking_keeps_up_with_the_better_of_two_plain_scores(wrong, estimator):
    X, y, is_wrong = overlapping_groups(wrong)
    explainer = nbx.explainer(clone(estimator).fit(X, y), X, y)
    folds = PredefinedSplit(validation_of(explainer.model).folds)
    chances = cross_val_predict(estimator, X, y, cv=folds, method="predict_proba")
    of_given = chances[np.arange(len(y)), y]
    margins = np.where(np.arange(12) == y[:, None], 0, chances).max(axis=1) - of_given
    scores = explainer.suspects().score.sort_index()
    ours, *plain = (average_precision_score(is_wrong, way) for way in (scores, margins, -of_given))
    assert ours > max(plain) - 0.03
    assert ((scores > 0) == (margins > 1e-9)).all()


def test_with_the_embedding_model_it_goes_by_meaning():
    """No two texts share a word, so only their vectors tell that row 4 is wrong."""

    def embedder(texts):
        return np.array([[1.0, 0.1] if text.startswith("cash") else [0.1, 1.0] for text in texts])

    texts = [f"{'cash' if row % 2 else 'team'}{row}" for row in range(60)]
    rows = pd.DataFrame({"text": texts, "kind": [text[:4] for text in texts]})
    rows.loc[4, "kind"] = "cash"
    model = nbx.explainer(rows, label="kind", text="text", model="embedding", embedder=embedder)
    found = model.suspects(thorough=True)
    assert (found.index[0], found.suggested[4]) == (4, "team")
    assert found.score[4] > 10 * found.score.iloc[1]
