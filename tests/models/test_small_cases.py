"""Cases that are easy to get wrong, with answers worked out by hand."""

import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from rich.console import Console
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.svm import LinearSVC

import nbx_widgets as nbx
from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.data.information import information, information_tiers
from nbx_widgets.views.report import terminal
from nbx_widgets.views.trace import data_trace, stretches
from tests.models.samples import KINDS, MAIL, categories, fitted, labels, mail, table
from tests.views.pictures import picture


@pytest.fixture(params=[(), (MAIL, KINDS)], ids=["without rows", "with rows"])
def rows(request):
    return request.param


def unsmoothed(kind=MultinomialNB):
    with np.errstate(divide="ignore"):
        return mail(kind(alpha=0))


def printed(e):
    console = Console(width=160, record=True)
    for part in terminal.report(e):
        console.print(part)
    return console.export_text()


@pytest.mark.parametrize(
    ("kind", "chance"), [(MultinomialNB, 1 / 3), (BernoulliNB, 128 / 371), (ComplementNB, 1 / 2)]
)
def test_an_empty_query(kind, chance, rows):
    explainer = nbx.explainer(mail(kind()), *rows)
    blank = nbx.dashboard(mail(kind())).explanation
    for e in (blank, explainer.explain(""), explainer.explain([])):
        assert e.probabilities["spam"] == pytest.approx(chance, abs=1e-12)
    has_prior = Attribution.of(e).base_kind != "none"
    assert has_prior == (kind is not ComplementNB) == ("head start" in printed(e))
    assert e.label_terms.bars(e.positions([]), e.ranking).prior.any() == has_prior


def test_an_unknown_word_is_shown_as_unknown(rows):
    e = nbx.explainer(mail(), *rows).explain("cash zzz")
    assert e.probabilities["spam"] == pytest.approx(4 / 7)
    assert e.ignored == ["zzz"]


def test_one_word_2000_times(rows):
    e = nbx.explainer(mail(), *rows).explain("cash " * 2000)
    assert e.total_gain("spam", "ham") == pytest.approx(2829.075, abs=5e-4)
    assert np.isfinite(picture(e).why.lengths).all()
    assert e.describe(e.features.position("cash")) == "cash ×2000"


def test_alpha_0_rules_a_label_out(rows):
    explainer = nbx.explainer(unsmoothed(), *rows)
    e = explainer.explain("cash")
    assert e.probabilities.to_dict() == {"spam": 1, "ham": 0}
    assert e.ruled_out == {0: ["cash"]}
    assert e.lead == e.gains("spam", "ham")["cash"] == -e.terms.loc["cash", "ham"] == math.inf
    spam, ham = picture(e, zoom=False).why.lengths.sum(axis=0)
    assert math.inf > spam > ham
    assert np.isfinite(picture(e).gains.lengths).all()
    drawn = Attribution.of(e, ("spam", "ham"))
    assert np.isfinite([*drawn.parts, drawn.base, drawn.total]).all()
    assert json.loads(json.dumps(e.to_dict(), allow_nan=False))["ruled_out"] == {"ham": ["cash"]}
    assert "ham is ruled out by “cash”" in printed(e)


def test_alpha_0_can_rule_out_every_label():
    with pytest.raises(nbx.NbxError, match=r"Every label is ruled out \(by 'cash', 'team'\)"):
        nbx.explainer(unsmoothed()).explain("cash team")


def test_an_absent_token_can_rule_a_label_out_and_a_blank_query_still_opens():
    explainer = nbx.explainer(unsmoothed(BernoulliNB))
    assert explainer.explain("team").ruled_out == {1: ["cash", "team", "win"]}
    assert nbx.dashboard(explainer).explanation.probabilities["ham"] == 1


def test_a_zero_prior_rules_a_label_out_for_good():
    with np.errstate(divide="ignore"):
        explainer = nbx.explainer(mail(MultinomialNB(class_prior=[1, 0])))
    assert explainer.explain("cash cash cash").ruled_out == {1: []}
    assert explainer.why_not("cash", "spam").outcome == "impossible"


def test_labels_that_are_numbers_stay_numbers():
    e = nbx.explainer(mail(y=[10, 2, 2]), MAIL, [10, 2, 2]).explain("cash")
    assert (e.favourite, type(e.favourite)) == (10, int)
    assert e.probabilities[10] == pytest.approx(4 / 7)


@pytest.mark.parametrize("value", [7, -1])
def test_a_category_never_seen_is_named(value):
    X = pd.DataFrame({"size": [0, 1, 1], "colour": [0, 2, 1]})
    with pytest.raises(nbx.NbxError, match=f"never seen colour = {value}"):
        nbx.explainer(CategoricalNB().fit(X, KINDS)).explain({"size": 0, "colour": value})


def test_among_many_rows_the_one_with_an_unknown_category_is_named():
    X = pd.DataFrame({"colour": ["red", "blue", "red"]}, index=[9, 3, 7])
    model = nbx.explainer(make_pipeline(OneHotEncoder(), BernoulliNB()).fit(X, KINDS))
    with pytest.raises(nbx.NbxError, match=r"colour = pink \(in row 3\)"):
        model.predict(X.replace("blue", "pink"))


def test_ids_in_another_order_are_paired_by_position_with_a_warning(recwarn):
    X = pd.DataFrame({"age": [20.0, 30, 60, 70]}, index=[9, 3, 7, 1])
    y = pd.Series([0, 0, 1, 1], X.index)
    model = nbx.explainer(LogisticRegression().fit(X, y), X, y)
    assert model.performance((X, y.reset_index(drop=True))).accuracy == 1
    assert not [own for own in recwarn if "another order" in str(own.message)]
    with pytest.warns(UserWarning, match="same ids in another order"):
        assert model.performance((X, y.sort_index())).accuracy == 0.5
    with pytest.warns(UserWarning, match="same ids in another order"):
        nbx.explainer(LogisticRegression().fit(X, y), X, y.sort_index())


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda model: model.predict("win cash " * 100), "put it in a list"),
        (lambda model: model.evaluate([MAIL, KINDS]), r"a pair \(X, y\)"),
        (lambda model: model.evaluate(pd.DataFrame({"label": KINDS})), "lacks the column 'text'"),
    ],
)
def test_rows_in_the_wrong_form_get_advice(slip, advice):
    with pytest.raises(nbx.NbxError, match=advice):
        slip(nbx.explainer(mail(), MAIL, KINDS))


def test_a_category_never_seen_behind_an_encoder():
    X, y, query = categories(), labels(2), {"sex": "Male", "deck": "2"}
    ordinal = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    for steps in ((ordinal, CategoricalNB()), (OneHotEncoder(), BernoulliNB())):
        with pytest.raises(nbx.NbxError, match="never seen sex = Male"):
            nbx.explainer(make_pipeline(*steps).fit(X, y)).explain(query)
    lenient = make_pipeline(OneHotEncoder(handle_unknown="ignore"), BernoulliNB()).fit(X, y)
    e = nbx.explainer(lenient, X, y).explain(query)
    assert e.ignored == ["sex = Male"]
    assert e.chances == pytest.approx(lenient.predict_proba(X[:1].assign(sex="Male", deck=2))[0])


def test_constant_features_give_a_message():
    with pytest.raises(nbx.NbxError, match="every feature is constant"):
        nbx.explainer(GaussianNB().fit(np.ones((3, 2)), KINDS))


def test_rows_are_found_by_their_index():
    X = pd.DataFrame({"a": [1.0, 0.0], "b": [0.0, 2.0]}, index=[7, 3])
    explainer = nbx.explainer(LogisticRegression().fit(X, ["x", "y"]), X, ["x", "y"])
    assert [explainer.explain_row(row).favourite for row in (7, 3)] == ["x", "y"]
    with pytest.raises(nbx.NbxError, match="no row with the id 0"):
        explainer.explain_row(0)


def test_rows_with_a_repeating_index_are_numbered():
    explainer = nbx.explainer(mail(), pd.Series(MAIL, [1, 1, 2]), KINDS)
    assert explainer.explain_row("row 1").query.cells["text"] == MAIL[1]
    assert "index of X repeats" in explainer.data.notes[0]


def test_one_logit_gives_both_labels_with_the_right_signs():
    model = LogisticRegression().fit([[0, 0], [1, 1]], ["no", "yes"])
    model.coef_, model.intercept_ = np.array([[2.0, -1.0]]), np.array([0.5])
    e = nbx.explainer(model, feature_names=["a", "b"]).explain([1, 0.5])
    assert e.probabilities.to_dict() == pytest.approx({"yes": 0.880797, "no": 0.119203}, abs=1e-6)
    assert (e.gains("yes", "no") * math.log(2)).tolist() == pytest.approx([2, -0.5])
    assert (e.terms * math.log(2)).to_numpy() == pytest.approx(np.array([[0, 2], [0.5, 0]]))


@pytest.mark.parametrize("options", [{}, {"strip_accents": "unicode"}, {"tokenizer": str.split}])
@pytest.mark.parametrize("text", ["İ cash", "ﬁ e\u0301 İİ CASH zz"])
@pytest.mark.filterwarnings("ignore:The parameter 'token_pattern'")
def test_the_highlight_covers_exactly_the_word(options, text):
    parts = stretches(nbx.explainer(mail(**options)).data, "text", text)
    assert [part.text.lower() for part in parts if part.slot is not None] == ["cash"]
    assert "".join(part.text for part in parts) == text


def test_odd_tokens_stay_as_typed():
    names = ["a<b&c", "$5 and $6", "=1+1"]
    X = sparse.csr_array(np.array([[1, 2, 1], [0, 1, 0], [1, 0, 0]]))
    explainer = nbx.explainer(MultinomialNB().fit(X, KINDS), X, KINDS, feature_names=names)
    e = explainer.explain(names)
    assert sorted(e.focus) == sorted(names)
    assert all(name in printed(e) for name in names)
    assert explainer.explain("a<b&c; $5 and $6 ×2; =1+1").query.amounts.tolist() == [1, 2, 1]


def test_a_model_without_probabilities_shows_scores_and_says_so(rows):
    explainer = nbx.explainer(mail(LinearSVC()), *rows)
    e = explainer.explain("cash")
    assert (e.unit, e.has_probabilities, e.gains_are_odds) == ("score", False, False)
    assert e.to_dict()["probabilities"] is None
    assert "spam, score +" in printed(e)
    assert "probability" not in printed(e).lower()
    with pytest.raises(nbx.NbxError, match="LinearSVC gives no probabilities"):
        _ = e.probabilities


def test_one_against_the_rest_has_probabilities_but_no_odds():
    model, X = fitted("words", SGDClassifier("log_loss", alpha=1, random_state=0), labels(3))
    e = nbx.explainer(model).explain(X[0])
    assert (e.has_probabilities, e.gains_are_odds) == (True, False)
    assert e.scores[model.classes_].tolist() == pytest.approx(model.decision_function(X)[0])


def test_without_rows_each_question_says_what_to_pass():
    explainer = nbx.explainer(mail())
    assert (explainer.data.has_rows, len(explainer.data.frame)) == (False, 0)
    assert not information(explainer.data).any()
    assert not information_tiers(explainer.data).any()
    assert not len(explainer.data.search.find("cash"))
    questions = [
        lambda: explainer.information,
        lambda: explainer.accuracy,
        lambda: explainer.rows_with("cash"),
        lambda: explainer.explain_row(0),
        lambda: explainer.influence("cash", "ham", "spam"),
        lambda: explainer.rows_that_flip("cash"),
        explainer.performance,
        lambda: explainer.edit(remove=[0]),
        explainer.suspects,
    ]
    for question in questions:
        with pytest.raises(nbx.NbxError, match=r"X(,| and) y"):
            question()


def test_rows_without_labels_are_queries():
    explainer = nbx.explainer(mail(), ["cash", "team"])
    assert not explainer.data.has_rows
    assert explainer.explain_row(explainer.data.id_of(0)).probabilities["spam"] == pytest.approx(
        4 / 7
    )


def test_a_table_is_described_and_traced_by_its_own_columns():
    model, X = fitted("mixed", LogisticRegression(), labels(2))
    explainer = nbx.explainer(model, X, labels(2))
    e = explainer.explain({**table().iloc[0], "note": "win win", "sex": "male", "age": "31.5"})
    described = [e.describe(at) for at in e.positions(["win", "cash", "sex", "age", "port"])]
    assert described == ["win ×2", "cash", "sex = male", "age = 31.5", "port = (missing)"]
    kinds = [column.kind for column in explainer.data.featurizer.columns.values()]
    assert kinds == ["text", "category", "category", "number", "category", "number"]
    assert explainer.rows_with("sex", "male").index.equals(X.index[X.sex == "male"])
    assert explainer.rows_with("age").index.equals(X.index[X.age.notna()])
    unread = [s.title for s in data_trace(picture(e).attribution).sources if not s.taken]
    assert unread == ["name"]


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (MultinomialNB, "not fitted"),
        (lambda: MultinomialNB, "is a class"),
        (lambda: make_pipeline(CountVectorizer(), MultinomialNB()), "not fitted"),
        (lambda: make_pipeline(CountVectorizer(), mail()[-1]), "not fitted"),
        (lambda: GridSearchCV(MultinomialNB(), {}), "no fitted model"),
        (lambda: mail(make_pipeline(TruncatedSVD(2), LinearSVC())), "TruncatedSVD step. Pass X"),
    ],
)
def test_a_model_that_cannot_be_explained_says_what_to_do(make, problem):
    with pytest.raises(nbx.NbxError, match=problem):
        nbx.explainer(make())


@pytest.mark.parametrize(
    ("arguments", "options", "problem"),
    [
        ((mail(), MAIL, KINDS[:2]), {}, "3 rows, but y has 2"),
        ((mail(), MAIL, [0, 1, 1]), {}, "y holds the label 0"),
        ((mail(), None, KINDS), {}, "y was given without X"),
        ((mail(), np.eye(3), KINDS), {}, "one text a row"),
        ((mail(), ["win", np.nan, "team"], KINDS), {}, "cannot read X"),
        ((mail(),), {"feature_names": ["a"]}, "Leave feature_names out"),
        ((mail(),), {"label": "y"}, "label cannot be applied"),
        ((mail()[-1], MAIL, KINDS), {}, "pass the whole Pipeline"),
        ((mail()[-1],), {"feature_names": ["a"]}, "reads 4 columns"),
        ((mail()[-1],), {"feature_names": mail()[0].vocabulary_}, "in the order"),
    ],
)
def test_bad_arguments_get_one_line(arguments, options, problem):
    with pytest.raises(nbx.NbxError, match=problem) as raised:
        nbx.explainer(*arguments, **options)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ([1], "needs 2 values"),
        (np.ones((2, 2)), "A query is one row"),
        ({"deck": 1}, "needs a number for 'fare'"),
        ({"deck": 1, "fair": 2}, "Did you mean 'fare'"),
        ([1, "many"], "'many' is not one"),
        ([1, np.inf], "'inf' is not one"),
        ([1, 1e200], "too large"),
    ],
)
def test_bad_numbers_get_a_message(query, problem):
    with pytest.raises(nbx.NbxError, match=problem):
        nbx.explainer(GaussianNB().fit(table()[["deck", "fare"]], labels(2))).explain(query)


def test_importing_the_package_leaves_scikit_learn_alone():
    code = "import sys, nbx_widgets; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
