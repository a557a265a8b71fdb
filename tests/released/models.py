"""Models of every kind, and rows for each to predict.

models_version_1.zip holds what release 636d2b7 saved of them, with its answers. To record another
release, put it first on the path and run this module.
"""

import json
import pickle
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as with_sampler
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn import linear_model as lm
from sklearn import naive_bayes as nb
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

import nbx_widgets as nbx
from nbx_widgets.demos import DEMOS
from tests.models import families

X, TARGETS = families.table()
NEW = families.table(8, seed=1)[0]
TWO, PRICE = TARGETS["two"], TARGETS["price"]
NUMBERS, COUNTS = ["age"], np.random.default_rng(0).integers(0, 3, (families.ROWS, 4))


def written(rows):
    """As a European spreadsheet has them."""
    return rows.assign(
        age=[f"{own:.1f} €".replace(".", ",") for own in rows.age],
        tags=rows.note.str.replace(" ", ";"),
        seen=[f"{13 + at % 15}/0{1 + at % 9}/2024" for at in range(len(rows))],
    )


def built_in(model, target="three", **options):
    role = {"target" if target == "price" else "label": "y"}
    kinds = {"text": "note", "tokens": "tags", "categories": "town", "dates": "seen"}
    table = written(X).assign(y=TARGETS[target])
    own = nbx.explainer(table, model=model, numbers=["age", "dose"], **role, **kinds, **options)
    return own, written(NEW)


def fitted(estimator, columns, y=TWO, shape=lambda rows: rows):
    rows = shape(X[columns])
    return nbx.explainer(estimator.fit(rows, y), rows, y), shape(NEW[columns])


def edited(case, **edits):
    model, rows = case()
    return model.edit(**edits), rows


def in_categories(rows):
    return rows.astype({"town": "category"})


def of_family(name):
    return families.build(name).explainer, NEW


def is_old(rows):
    return np.where(rows["age"] > 40, "yes", "no")


def network(link, outputs, y):
    random = np.random.default_rng(0)
    hidden = random.normal(size=(1, 3)) / 40, random.normal(size=3), ("leaky_relu", 0.2)
    last = random.normal(size=(3, outputs)), np.zeros(outputs), link
    return nbx.explainer(nbx.Network([hidden, last]), X[NUMBERS], y), NEW[NUMBERS]


def demo(name):
    return nbx.explainer(demo=name), DEMOS[name].read()[0].loc[[1, 2, 3, 4, 5, 6]]


def matrix():
    data = nbx.load(sparse.csr_array(COUNTS), label=TWO.tolist(), feature_names=list("abcA"))
    return nbx.explainer(data, model="naive-bayes"), [["a", "A"], ["b"], ["c", "a"]]


def counts():
    model = nbx.from_counts([("win", "spam", 2), ("team", "ham", 1)], {"spam": 2, "ham": 3})
    return model, ["win", "team win", "team"]


def on_counts(estimator, shape=np.asarray):
    return nbx.explainer(estimator.fit(shape(COUNTS), TWO), shape(COUNTS), TWO), shape(COUNTS[:8])


def _words(*steps):
    return partial(fitted, make_pipeline(*steps), "note")


_ORDINAL = make_column_transformer((OrdinalEncoder(), ["town"]))
_TYPED = ["town", "age", "dose"]
_SCALED = TransformedTargetRegressor(
    GradientBoostingRegressor(n_estimators=5), transformer=StandardScaler()
)
_TREES = {"n_estimators": 8}
_LIGHTGBM = LGBMClassifier(**_TREES, min_child_samples=4, verbose=-1)
_IN_CATEGORIES = partial(fitted, columns=_TYPED, shape=in_categories)

# By name: a function that gives the explainer and the rows.
CASES = {
    **{name: partial(built_in, name) for name in ("naive-bayes", "multinomial", "logistic")},
    "boosting": partial(built_in, "boosting", "two"),
    "boosting, a number": partial(built_in, "boosting", "price"),
    "built-in ridge": partial(built_in, "ridge", "price"),
    "Laplace, own tokeniser": partial(built_in, "naive-bayes", smoothing=1, tokenizer=str.split),
    "edited naive Bayes": partial(
        edited,
        partial(built_in, "naive-bayes"),
        add=[({"note": "fresh cash", "town": "Deal"}, "d")],
        drop_features=["win (note)", "dose"],
    ),
    "matrix": matrix,
    "counts": counts,
    **{name: partial(of_family, name) for name in families.CASES},
    "BernoulliNB": _words(CountVectorizer(), nb.BernoulliNB(class_prior=[0.4, 0.6])),
    "BernoulliNB by parameters": partial(on_counts, nb.BernoulliNB(alpha=0)),
    "MultinomialNB on a matrix": partial(on_counts, nb.MultinomialNB(), sparse.csr_matrix),
    "edited MultinomialNB": partial(
        edited, _words(CountVectorizer(), nb.MultinomialNB()), remove=[100], drop_features=["now"]
    ),
    "CategoricalNB": partial(fitted, make_pipeline(_ORDINAL, nb.CategoricalNB()), _TYPED),
    "modified Huber": _words(
        CountVectorizer(), lm.SGDClassifier("modified_huber", alpha=1, random_state=0)
    ),
    "sampler": partial(
        fitted, with_sampler(RandomOverSampler(random_state=0), lm.LogisticRegression()), NUMBERS
    ),
    "scaled target": partial(fitted, _SCALED, NUMBERS, PRICE),
    "LightGBM categories": partial(_IN_CATEGORIES, _LIGHTGBM),
    "XGBoost categories": partial(
        _IN_CATEGORIES, XGBClassifier(**_TREES, enable_categorical=True), y=(TWO == "yes") * 1
    ),
    "histogram categories": partial(
        _IN_CATEGORIES, HistGradientBoostingClassifier(max_iter=8, min_samples_leaf=4)
    ),
    **{
        f"{name} less a column": partial(edited, partial(of_family, name), drop_features=["age"])
        for name in ("logistic, two labels", "forest", "sampled SVM")
    },
    "hashed text": _words(HashingVectorizer(n_features=32), lm.LogisticRegression()),
    "hashed text less a word": partial(
        edited, _words(HashingVectorizer(n_features=32), SVC()), drop_features=["cash"]
    ),
    "own threshold": partial(
        fitted, FixedThresholdClassifier(lm.LogisticRegression(), threshold=0.3), NUMBERS
    ),
    "function": lambda: (nbx.explainer(is_old, X[_TYPED], TWO), NEW[_TYPED]),
    "sigmoid": partial(network, "sigmoid", 1, TWO),
    "probit": partial(network, "probit", 1, TWO),
    "softmax": partial(network, "softmax", 3, TARGETS["three"]),
    "tanh": partial(network, "tanh", 1, PRICE),
    "diabetes": partial(demo, "diabetes"),
    "housing": partial(demo, "housing"),
}


def answers_of(estimator, rows):
    try:
        probabilities = estimator.predict_proba(rows).tolist()
    except nbx.NbxError:
        probabilities = None
    return {"predicted": estimator.predict(rows).tolist(), "probabilities": probabilities}


if __name__ == "__main__":
    from tests.released import models  # so that a pickle does not name __main__

    answers = {}
    path = Path(__file__).with_name("models_version_1.zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, case in models.CASES.items():
            model, rows = case()
            estimator = model.to_estimator()
            estimator.threshold = 0.3 if name == "boosting" else None  # as Export sets it
            archive.writestr(f"{name}.pkl", pickle.dumps(estimator))
            answers[name] = answers_of(estimator, rows)
        archive.writestr("answers.json", json.dumps(answers))
