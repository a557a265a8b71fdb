"""How well the suspect score finds planted wrong labels, beside cleanlab on the same rows.

Run: uv run --group benchmarks python benchmarks/wrong_labels.py [--banking FILE]
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import nbx_widgets as nbx
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Bools, Floats

WRONG_SHARE = 0.05
BANKING_WRONG_ROWS = 50  # the file ends with them
CLEANLAB_SCORES = ("self_confidence", "normalized_margin")
PEER_MODELS: dict[str, BaseEstimator] = {
    "BernoulliNB": BernoulliNB(),
    "BernoulliNB alpha=0.1": BernoulliNB(alpha=0.1),
    "MultinomialNB": MultinomialNB(),
    "MultinomialNB alpha=0.1": MultinomialNB(alpha=0.1),
    "logistic regression": LogisticRegression(max_iter=1000),
    "TF-IDF logistic regression": make_pipeline(
        TfidfTransformer(), LogisticRegression(max_iter=1000)
    ),
    "TF-IDF logistic regression C=10": make_pipeline(
        TfidfTransformer(), LogisticRegression(C=10, max_iter=1000)
    ),
}


def with_wrong_labels(data: Dataset, seed: int) -> Dataset:
    """Move a random 5% of the training rows to another label, each as likely as the next."""
    random = np.random.default_rng(seed)
    codes, label_count = data.codes.copy(), len(data.labels)
    training = np.flatnonzero(codes >= 0)
    rows = random.choice(training, round(WRONG_SHARE * len(training)), replace=False)
    codes[rows] = (codes[rows] + random.integers(1, label_count, len(rows))) % label_count
    return replace(data, codes=codes)


def suspect_scores(data: Dataset) -> dict[str, Floats]:
    scores = nbx.explainer(data).suspects()["score"]
    # Rows that are not ranked go last.
    by_row = scores.reindex(data.ids_of(data.training_positions), fill_value=scores.min() - 1)
    return {"score": by_row.to_numpy()}


def cleanlab_scores(data: Dataset, model: BaseEstimator, seed: int) -> dict[str, Floats]:
    training = np.flatnonzero(data.codes >= 0)
    rows, labels = data.matrix[training].astype(float), data.codes[training]
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    chances = cross_val_predict(model, rows, labels, cv=folds, method="predict_proba")
    return {way: -get_label_quality_scores(labels, chances, method=way) for way in CLEANLAB_SCORES}


def measure(data: Dataset, is_wrong: Bools, seed: int) -> list[tuple[str, float, float]]:
    """Each ranking's name, average precision and seconds."""
    rankers = {"suspects()": suspect_scores}
    rankers |= {
        f"cleanlab, {name}": partial(cleanlab_scores, model=model, seed=seed)
        for name, model in PEER_MODELS.items()
    }
    training, runs = data.codes >= 0, []
    for name, ranker in rankers.items():
        start = time.perf_counter()
        by_way = ranker(data)
        seconds = time.perf_counter() - start
        for way, scores in by_way.items():
            precision = average_precision_score(is_wrong[training], scores)
            runs.append((f"{name}, {way}", precision, seconds))
    return runs


def report(cases: list[tuple[Dataset, Bools]]) -> None:
    runs = pd.DataFrame(
        [run for seed, case in enumerate(cases) for run in measure(*case, seed)],
        columns=["ranking", "precision", "seconds"],
    )
    summary = runs.groupby("ranking", sort=False).agg(
        average_precision=("precision", "mean"),
        deviation=("precision", "std"),
        seconds=("seconds", "median"),
    )
    print(cases[0][0], summary.round(3).to_string(), sep="\n", end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--banking", type=Path, help="cleanlab's banking-intent-classification.csv")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    for name in ("proteins", "reviews"):
        clean = nbx.explainer(demo=name).data
        spoilt = [with_wrong_labels(clean, seed) for seed in range(options.seeds)]
        report([(data, data.codes != clean.codes) for data in spoilt])
    if options.banking:
        # Nothing is planted here, so the seeds change only the peer's folds.
        data = nbx.load(options.banking, label="label", text="text")
        is_wrong = np.arange(len(data.codes)) >= len(data.codes) - BANKING_WRONG_ROWS
        report([(data, is_wrong)] * options.seeds)


if __name__ == "__main__":
    main()
