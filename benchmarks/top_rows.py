"""Do the top rows matter? Take ten out and retrain, beside the ten nearest rows of that label."""

from collections.abc import Iterator
from statistics import mean

import pandas as pd
from scipy.special import logit
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nbx_widgets as nbx
from benchmarks.corpora import customers
from benchmarks.figures import Figure

_ROWS, _QUERIES, _REMOVED = 2_000, 10, 10  # queries of each predicted label
_MODELS = {
    "forest": RandomForestClassifier(random_state=0),
    "booster": GradientBoostingClassifier(random_state=0),
    "logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
}


def run() -> Iterator[Figure]:
    (X, y), queries = customers(_ROWS), customers(1_000, seed=1)[0]
    for name, model in _MODELS.items():
        yield compared(name, model.fit(X, y), X, y, queries)


def compared(
    name: str, model: BaseEstimator, X: pd.DataFrame, y: pd.Series, queries: pd.DataFrame
) -> Figure:
    """Every refit is scikit-learn's own. A forest goes by probability, the others by log-odds."""
    explainer, is_forest = nbx.explainer(model, X, y), name == "forest"
    predicted = pd.Series(model.predict(queries), queries.index)
    top_falls, nearest_falls = [], []
    for at, label in predicted.groupby(predicted).head(_QUERIES).items():

        def support(fitted: BaseEstimator, at: int = at, label: str = label) -> float:
            chance = fitted.predict_proba(queries.loc[[at]])[0, list(fitted.classes_).index(label)]
            return chance if is_forest else logit(chance)

        top = explainer.influence(queries.loc[at]).nlargest(_REMOVED).index
        nearest = explainer.nearest_rows(queries.loc[at], len(X)).index
        nearest = nearest[y[nearest] == label][:_REMOVED]
        for rows, falls in ((top, top_falls), (nearest, nearest_falls)):
            falls.append(support(model) - support(clone(model).fit(X.drop(rows), y.drop(rows))))
    wins = sum(own > peer for own, peer in zip(top_falls, nearest_falls, strict=True))
    return Figure(
        f"Fall in {'probability' if is_forest else 'log-odds'} without the top ten rows, {name}",
        f"{mean(top_falls):.3f}",
        f"the ten nearest of that label: {mean(nearest_falls):.3f}",
        f"further in {wins} of {len(top_falls)}",
        "further",
        mean(top_falls) > mean(nearest_falls),
    )
