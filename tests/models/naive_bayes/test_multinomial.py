from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB

import nbx_widgets as nbx
from nbx_widgets.models.naive_bayes.counts import LeftOut
from nbx_widgets.models.naive_bayes.multinomial import Multinomial

RANDOM = np.random.default_rng(0)
X = RANDOM.gamma(2, size=(18, 6)) * (RANDOM.random((18, 6)) < 0.5)
X[0] = 0
Y = np.array([0] * 8 + [1] * 6 + [2] * 4)
ROWS = sparse.csr_array(X)


@pytest.fixture(params=[0.5, np.linspace(0.1, 2, 6)], ids=["one alpha", "an alpha a token"])
def model(request):
    frame = pd.DataFrame({"tags": [np.flatnonzero(row).tolist() for row in X], "y": Y})
    binary = nbx.explainer(frame, label="y", tokens="tags")
    data = replace(binary.data, amounts=ROWS)
    counts = Multinomial(data.features, data.sums(), data.sizes, request.param)
    return replace(binary, model=replace(binary.model, data=data, counts=counts))


def refit(alpha, queries, *, without=(), rows=X, labels=Y):
    """scikit-learn's gains of each label over the first, in bits."""
    kept = np.setdiff1d(np.arange(len(rows)), without)
    fitted = MultinomialNB(alpha=alpha).fit(rows[kept], labels[kept])
    return gains(fitted.predict_joint_log_proba(queries) / np.log(2))


def gains(scores):
    return np.atleast_2d(scores) - np.atleast_2d(scores)[:, :1]


def test_scores_equal_scikit_learns(model):
    counts, data = model.model.counts, model.data
    one_by_one = [
        counts.label_terms(data.slots_of(r), data.amounts_of(r), None).scores for r in range(18)
    ]
    assert gains(one_by_one) == pytest.approx(refit(counts.alpha, X), abs=1e-9)
    assert gains(counts.scores(ROWS)) == pytest.approx(refit(counts.alpha, X), abs=1e-9)


def test_held_out_scores_equal_a_refit(model):
    counts, data = model.model.counts, model.data
    for row, label in enumerate(Y):
        at_once = counts.held_out_scores(ROWS[[row]], label)
        assert gains(at_once) == pytest.approx(
            refit(counts.alpha, X[[row]], without=[row]), abs=1e-9
        )
        left_out = LeftOut(
            data.slots_of(row),
            data.amounts_of(row),
            np.bincount([label], minlength=len(counts.sizes)),
        )
        other = counts.label_terms(data.slots_of(3), data.amounts_of(3), left_out)
        assert gains(other.scores) == pytest.approx(
            refit(counts.alpha, X[[3]], without=[row]), abs=1e-9
        )


def test_a_term_is_its_count_part_plus_its_prior_part(model):
    amounts, every = np.array([2.0, 0, 0, 0.5, 0, 0]), np.arange(6)
    label_terms = model.model.counts.label_terms(np.array([0, 3]), amounts[[0, 3]], None)
    sums = np.array([X[label == Y].sum(axis=0) for label in range(3)]).T
    count_parts = amounts[:, None] * np.log2(1 + sums / model.model.counts.alphas[:, None])
    prior_parts = label_terms.tally.prior_parts(every)
    assert label_terms.tally.counts(every) == pytest.approx(sums)
    assert label_terms.terms(every) == pytest.approx(count_parts + prior_parts)
    assert prior_parts.min(axis=1) == pytest.approx(0)


def test_influence_weighs_rows_by_their_amounts(model):
    query, alpha = np.array([[0, 1, 0, 1, 1, 0]]), model.model.counts.alpha
    whole = refit(alpha, query)[0, 2]
    expected = [whole - refit(alpha, query, without=[row])[0, 2] for row in range(18)]
    assert model.influence("1;3;4", 2, 0).tolist() == pytest.approx(expected, abs=1e-9)


def test_edits_move_the_amounts(model):
    edited = model.edit(remove=[2], relabel={3: 2}, replace={4: "0;5"}, drop_features=["1"])
    rows, labels = X.copy(), Y.copy()
    rows[4], labels[3] = [1, 0, 0, 0, 0, 1], 2
    rows, alpha = np.delete(rows, 1, axis=1), np.delete(model.model.counts.alphas, 1)
    expected = refit(alpha, rows, without=[2], rows=rows, labels=labels)
    assert gains(edited.model.counts.scores(edited.data.weights)) == pytest.approx(
        expected, abs=1e-9
    )
