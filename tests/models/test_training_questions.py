"""Held-out rows, influence and edits of a fitted model, against scikit-learn fitted again."""

import io
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB

import nbx_widgets as nbx
from nbx_widgets.analysis.rows import twin_groups
from nbx_widgets.data.features import Changes
from nbx_widgets.data.twins import first_twins
from tests.models.samples import KINDS, MAIL, ROWS, fitted, labels, mail, row_of
from tests.views.report.corrected import to_csv, to_excel

Y = labels(3)
CLASSIFIERS = {
    "bernoulli": BernoulliNB(alpha=0.5),
    "multinomial": MultinomialNB(alpha=0.3),
    "set priors": MultinomialNB(class_prior=[0.5, 0.2, 0.3]),
}


class Case:
    """A fitted model, and its classifier fitted again behind the same transformers."""

    def __init__(self, input_name, classifier):
        self.classifier = CLASSIFIERS[classifier]
        self.model, self.X = fitted(input_name, clone(self.classifier), Y)
        self.explainer = nbx.explainer(self.model, self.X, Y)
        self.ids = self.explainer.data.frame.index
        Z = self.model[:-1].transform(self.X) if hasattr(self.model, "steps") else self.X
        self.Z = sparse.csr_array(Z).toarray()

    def refit(self, without=(), Z=None, y=Y):
        Z = self.Z if Z is None else Z
        return clone(self.classifier).fit(np.delete(Z, without, 0), np.delete(y, without))

    def twins(self, row, data=None):
        """Which rows go together is tested in test_held_out.py."""
        firsts = first_twins(self.explainer.data if data is None else data)
        return np.flatnonzero(firsts == firsts[row]).tolist()


made = cache(Case)


@pytest.fixture(
    params=[
        *((own, c) for own in ("sparse", "bigrams", "mixed") for c in ("bernoulli", "multinomial")),
        ("words", "set priors"),
        ("one-hot array", "multinomial"),
    ],
    ids=" ".join,
)
def case(request):
    return made(*request.param)


def gain(model, row):
    ham, _, work = model.predict_joint_log_proba([row])[0]
    return (ham - work) / np.log(2)


def test_held_out_rows_and_suspects(case):
    explainer = case.explainer
    expected = np.array(
        [case.refit(case.twins(row)).predict_proba(case.Z)[row] for row in range(ROWS)]
    )
    got = np.array([explainer.explain_row(row_id).chances for row_id in case.ids])
    assert got == pytest.approx(expected, abs=1e-9)
    codes = np.arange(ROWS) % 3
    assert explainer.accuracy == np.mean(expected.round(12).argmax(axis=1) == codes)
    others = np.where(np.arange(3) == codes[:, None], 0, expected)
    against = np.log2(others.max(axis=1) / expected[np.arange(ROWS), codes])
    lengths = [len(explainer.explain_row(row_id).present) for row_id in case.ids]
    scores = explainer.suspects().score[case.ids].to_numpy()
    assert scores == pytest.approx(against / np.sqrt(np.add(lengths, 1)), abs=1e-9)


def test_influence_on_a_held_out_row(case):
    influence = case.explainer.influence(case.explainer.explain_row(case.ids[0]), "ham", "work")
    whole = gain(case.refit([0]), case.Z[0])
    expected = [whole - gain(case.refit([0, row]), case.Z[0]) for row in range(1, ROWS)]
    assert influence.index.tolist() == case.ids[1:].tolist()
    assert influence.tolist() == pytest.approx(expected, abs=1e-9)


def test_rows_that_flip(case):
    e = case.explainer.explain(row_of(case.X, 4))
    rows = case.ids.get_indexer(case.explainer.rows_that_flip(e))
    assert 0 < len(rows) < 8
    assert case.refit(rows).predict(case.Z)[4] != e.favourite


def test_every_kind_of_edit(case):
    explainer, ids = case.explainer, case.ids
    dropped = explainer.data.features.names[-1]
    edited = explainer.edit(
        remove=[ids[1]],
        relabel={ids[2]: "ham"},
        replace={ids[3]: row_of(case.X, 9)},
        add=[(row_of(case.X, 10), "work")],
        drop_features=[dropped],
    )
    Z, y = np.vstack([case.Z, case.Z[10]]), np.append(Y, "work")
    Z[3], y[2] = Z[9], "ham"
    is_kept = np.array(explainer.data.featurizer.output_names) != dropped
    Z, asked = Z[:, is_kept], case.Z[:, is_kept]
    expected = case.refit([1], Z, y).predict_proba(asked)
    for row in range(0, ROWS, 5):
        assert edited.explain(row_of(case.X, row)).chances == pytest.approx(expected[row], abs=1e-9)
    for row in (2, 3, ROWS):
        held_out = case.refit([1, *case.twins(row, edited.data)], Z, y).predict_proba(Z)[row]
        assert edited.explain_row(edited.data.id_of(row)).chances == pytest.approx(
            held_out, abs=1e-9
        )
    assert {3, 9} <= next(set(g.rows) for g in twin_groups(edited.data) if 3 in g.rows)
    assert dropped not in edited.top_features("ham").index
    assert len(edited.information) == len(explainer.data.features) - 1

    predicted = edited.evaluate(explainer.data.to_frame()).predicted
    assert predicted.tolist() == case.refit([1], Z, y).predict(asked).tolist()
    assert len(pd.read_csv(io.BytesIO(to_csv(edited.data).content))) == ROWS


def test_an_edit_rewrites_the_text_and_keeps_the_vocabulary():
    X = pd.Series(["Win cash, now!", *MAIL[1:], "cash"], index=list("abcd"), name="body")
    y = pd.Series([*KINDS, "spam"], name="kind")
    model = mail().fit(X, y)
    edited = nbx.explainer(model, X, y).edit(
        replace={"a": Changes(("lunch",), ("win",))}, add=[("=1+1 zzz team", "news")]
    )
    assert list(edited.data.features.names) == model[0].get_feature_names_out().tolist()
    assert edited.labels == ("ham", "news", "spam")
    for download, read in (
        (to_csv, pd.read_csv),
        (to_excel, partial(pd.read_excel, engine="calamine")),
    ):
        frame = read(io.BytesIO(download(edited.data).content))
        assert frame.body.str.removeprefix("'").tolist() == [
            "cash, now! lunch",
            *X[1:],
            "=1+1 zzz team",
        ]
    Z = model[0].transform(edited.data.to_frame().body)
    expected = MultinomialNB().fit(Z, frame.kind).predict_proba(Z)[0]
    assert edited.explain("cash now lunch").chances == pytest.approx(expected)


def test_a_matrix_is_downloaded_with_its_counts():
    X = np.array([[3, 0], [0, 1], [1, 0.5]])
    explainer = nbx.explainer(MultinomialNB().fit(X, KINDS), X, KINDS, feature_names=["a", "b"])
    edited = explainer.edit(replace={0: Changes(add=("b",))})
    lines = to_csv(edited.data).content.decode("utf-8-sig").splitlines()
    assert lines == ["tokens,label", "a ×3; b,spam", "b,ham", "a; b ×0.5,ham"]


def test_a_dropped_column_need_not_be_given():
    case = made("mixed", "multinomial")
    edited, row = case.explainer.edit(drop_features=["sex", "fare"]), case.X.iloc[0]
    without = edited.explain(row.drop(["sex", "fare"]))
    assert (without.chances.tolist(), without.ignored) == (edited.explain(row).chances.tolist(), [])


def test_a_test_set_may_have_a_column_for_each_token():
    model, X = fitted("frame", MultinomialNB(), Y)
    explainer = nbx.explainer(model, X, Y)
    results = explainer.evaluate(X[::-1].assign(label=Y))
    assert results.predicted.tolist() == model.predict(X[::-1]).tolist()


def test_a_multinomial_models_tally_counts_rows_and_not_words():
    X, y = ["win win win", "win cash", "cash", "team", "team win"], ["spam"] * 3 + ["ham"] * 2
    e = nbx.explainer(mail().fit(X, y), X, y).explain_row(1)
    assert e.label_terms.tally.counts(e.positions(["win", "team"])).tolist() == [[1, 1], [0, 2]]
    assert e.label_terms.tally.sizes.tolist() == [2, 2]


def test_top_features_follow_the_fitted_probabilities():
    case = made("mixed", "multinomial")
    weights = case.model[-1].feature_log_prob_ / np.log(2)
    gains = pd.Series(weights[0] - weights[1:].mean(axis=0), case.model[0].get_feature_names_out())
    top = case.explainer.top_features("ham")
    assert top["cash"] == pytest.approx(gains["countvectorizer__cash"])
    assert top["deck"] == pytest.approx(max(gains[f"onehotencoder__deck_{n}"] for n in (1, 2, 3)))


@pytest.mark.parametrize("kind", [MultinomialNB, BernoulliNB, ComplementNB])
def test_information_is_the_mutual_information(kind):
    model, X = fitted("mixed", kind(), Y)
    information = nbx.explainer(model, X, Y).information * np.log(2)
    assert information["deck"] == pytest.approx(mutual_info_score(X.deck, Y))
    assert information["win"] == pytest.approx(mutual_info_score(X.note.str.contains("Win"), Y))


@pytest.mark.parametrize(
    ("model", "X", "reason"),
    [
        (mail(), ["win", "team", "cash"], "other counts than X and y give"),
        (mail().set_params(multinomialnb__alpha=2), MAIL, "changed after fitting"),
        (mail(LogisticRegression()), MAIL, "LogisticRegression is no table of counts"),
    ],
)
def test_without_the_models_own_counts_rows_are_held_out_only_on_request(model, X, reason):
    explainer = nbx.explainer(model, X, KINDS)
    e = explainer.explain_row(1)
    assert not e.row.held_out
    assert e.chances == pytest.approx(model.predict_proba(X)[1], abs=1e-9)
    assert reason in explainer.counting_obstacle
    if "no table of counts" in reason:
        assert explainer.explain_row(1, held_out=True).row.held_out
    else:
        with pytest.raises(nbx.NbxError, match="a copy cannot stand in"):
            explainer.explain_row(1, held_out=True)
