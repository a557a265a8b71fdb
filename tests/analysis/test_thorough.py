"""The thorough ranking of suspects."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import cosine_similarity

import nbx_widgets as nbx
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
