"""Shapley values of scikit-learn's trees, beside shap's compiled `TreeExplainer`."""

from collections.abc import Iterator

import shap
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)

import nbx_widgets as nbx
from benchmarks import memory
from benchmarks.corpora import customers
from benchmarks.figures import Figure, faster, megabytes, within
from benchmarks.timing import race

_TRAINING_ROWS, _QUERIES = 4_000, 10_000
_PEER = "shap's `TreeExplainer`"
_BOOSTERS = {
    "gradient boosting": GradientBoostingClassifier(max_depth=6, random_state=0),
    "histogram boosting": HistGradientBoostingClassifier(max_depth=6, random_state=0),
}


def run() -> Iterator[Figure]:
    X, y = customers(_TRAINING_ROWS)
    queries = customers(_QUERIES, seed=1)[0]
    for name, booster in _BOOSTERS.items():
        own, peer = nbx.explainer(booster.fit(X, y), X, y), shap.TreeExplainer(booster)
        times = race(
            lambda _, own=own: own.explain_many(queries),
            lambda _, peer=peer: peer.shap_values(queries, check_additivity=False),
            rounds=3,
        )
        yield faster(f"{_QUERIES:,} rows, {name} of depth 6", _PEER, times, 5)
    forest = RandomForestClassifier(random_state=0).fit(X, y)
    own, peer = nbx.explainer(forest, X, y), shap.TreeExplainer(forest)
    times = race(
        lambda n: own.explain(queries.iloc[n]).gains("yes", "no"),
        lambda n: peer.shap_values(queries.iloc[[n]], check_additivity=False),
        rounds=30,
    )
    yield within("One row, a full-depth forest of 100 trees", _PEER, times, 1.5)
    small, large = (memory.in_new_process(_peak, rows) for rows in (100_000, 400_000))
    yield Figure(
        "Peak memory for 400,000 rows, histogram boosting",
        megabytes(large),
        f"for 100,000: {megabytes(small)}",
        f"{large / small:.1f}× as much",
        "≤ 4×",
        large <= 4 * small,
    )


def _peak(rows: int) -> int:
    X, y = customers(_TRAINING_ROWS)
    model = nbx.explainer(_BOOSTERS["histogram boosting"].fit(X, y), X, y)
    queries = customers(rows, seed=1)[0]
    before = memory.resident()
    memory.forget_peak()
    model.explain_many(queries)
    return memory.peak() - before
