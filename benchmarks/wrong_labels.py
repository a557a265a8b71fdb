"""How well the two suspect rankings find wrong labels, beside cleanlab on the same rows.

Run: uv run --group benchmarks python -m benchmarks.wrong_labels [--banking FILE] [--uniprot FILE]
With --model, that model's two rankings stand beside cleanlab on its own held-out probabilities.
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
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nbx_widgets as nbx
from benchmarks.corpora import typed_frame
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.models.validation import FOLDS, validation_of

WRONG_SHARE = 0.05
BANKING_WRONG_ROWS = 50  # the file ends with them
CLEANLAB_SCORES = ("self_confidence", "normalized_margin")
TOKEN_PEERS: dict[str, BaseEstimator] = {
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
TABLE_PEERS: dict[str, BaseEstimator] = {
    "logistic regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "histogram boosting": HistGradientBoostingClassifier(random_state=0),
    "random forest": RandomForestClassifier(min_samples_leaf=3, random_state=0),
}


def most_similar_labels(data: Dataset) -> Ints:
    """For each label, the one whose mean TF-IDF row is nearest by cosine."""
    rows = TfidfTransformer().fit_transform(data.matrix.astype(float))
    means = np.array([rows[data.codes == code].mean(axis=0) for code in range(len(data.labels))])
    cosines = cosine_similarity(means.reshape(len(data.labels), -1))
    return (cosines - 2 * np.eye(len(cosines))).argmax(axis=1)


def with_wrong_labels(data: Dataset, seed: int, *, is_similar: bool) -> Dataset:
    """Move a random 5% of the training rows to any other label, or to the most similar one."""
    random = np.random.default_rng(seed)
    codes, label_count = data.codes.copy(), len(data.labels)
    training = np.flatnonzero(codes >= 0)
    rows = random.choice(training, round(WRONG_SHARE * len(training)), replace=False)
    if is_similar:
        codes[rows] = most_similar_labels(data)[codes[rows]]
    else:
        codes[rows] = (codes[rows] + random.integers(1, label_count, len(rows))) % label_count
    return replace(data, codes=codes)


def suspect_scores(data: Dataset, model: str, *, thorough: bool) -> dict[str, Floats]:
    scores = nbx.explainer(data, model=model).suspects(thorough=thorough)["score"]
    # Rows that are not ranked go last.
    by_row = scores.reindex(data.ids_of(data.training_positions), fill_value=scores.min() - 1)
    return {"score": by_row.to_numpy()}


def cleanlab_scores(data: Dataset, model: BaseEstimator, seed: int) -> dict[str, Floats]:
    """The peers get a table's numbers and not their bins, and how often a word occurs."""
    training = np.flatnonzero(data.codes >= 0)
    if data.features.values:
        rows = pd.get_dummies(typed_frame(data)[list(data.featurizer.columns)]).to_numpy(
            dtype=float
        )
    else:
        rows = data.with_counts().weights
    rows, labels = rows[training], data.codes[training]
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    chances = cross_val_predict(model, rows, labels, cv=folds, method="predict_proba")
    return quality_scores(labels, chances)


def cleanlab_on_ours(data: Dataset, choice: str) -> dict[str, Floats]:
    """The peer gets the very probabilities that the instant ranking has."""
    model = nbx.explainer(data, model=choice).model
    validation, training = validation_of(model), data.training_positions
    chances = np.eye(len(data.labels))[data.codes]  # rows that cannot be held out go last
    for fold in range(FOLDS):
        rows = np.flatnonzero(validation.folds == fold)
        copy = validation.model_without(rows[0])
        chances[rows] = copy.scale.link(copy.scores(copy.inputs[rows]))
    return quality_scores(data.codes[training], chances[training])


def quality_scores(labels: Ints, chances: Floats) -> dict[str, Floats]:
    return {way: -get_label_quality_scores(labels, chances, method=way) for way in CLEANLAB_SCORES}


def measure(
    data: Dataset, is_wrong: Bools, seed: int, choice: str | None
) -> list[tuple[str, float, float]]:
    """Each ranking's name, average precision and seconds."""
    ours = partial(suspect_scores, model=choice or "naive-bayes")
    rankers = {
        "suspects()": partial(ours, thorough=False),
        "suspects(thorough=True)": partial(ours, thorough=True),
    }
    if choice:
        rankers[f"cleanlab, {choice}"] = partial(cleanlab_on_ours, choice=choice)
    else:
        for name, model in (TABLE_PEERS if data.features.values else TOKEN_PEERS).items():
            rankers[f"cleanlab, {name}"] = partial(cleanlab_scores, model=model, seed=seed)
    training, runs = data.codes >= 0, []
    for name, ranker in rankers.items():
        start = time.perf_counter()
        by_way = ranker(data)
        seconds = time.perf_counter() - start
        for way, scores in by_way.items():
            precision = average_precision_score(is_wrong[training], scores)
            runs.append((f"{name}, {way}", precision, seconds))
    return runs


def report(title: str, cases: list[tuple[Dataset, Bools]], choice: str | None) -> list[float]:
    """Print every ranking's figures. Return the precision of our two, and the peer's best."""
    runs = pd.DataFrame(
        [run for seed, case in enumerate(cases) for run in measure(*case, seed, choice)],
        columns=["ranking", "precision", "seconds"],
    )
    summary = runs.groupby("ranking", sort=False).agg(
        average_precision=("precision", "mean"),
        deviation=("precision", "std"),
        seconds=("seconds", "median"),
    )
    print(title, cases[0][0], summary.round(3).to_string(), sep="\n", end="\n\n", flush=True)
    instant, thorough, *peers = summary.average_precision
    return [instant, thorough, max(peers)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--banking", type=Path, help="cleanlab's banking-intent-classification.csv")
    parser.add_argument("--uniprot", type=Path, help="a table of Keywords, InterPro and COG class")
    parser.add_argument("--table", action="append", default=[], metavar="FILE:LABEL")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--model", choices=["logistic", "boosting", "embedding"])
    parser.add_argument("--no-demos", action="store_true")
    options = parser.parse_args()
    demos = () if options.no_demos else ("proteins", "reviews")
    clean, results = {name: nbx.explainer(demo=name).data for name in demos}, {}
    if options.uniprot:
        clean["UniProt"] = nbx.load(options.uniprot, "COG class", tokens=["Keywords", "InterPro"])
    clean |= {case: nbx.load(*case.split(":")) for case in options.table}
    for name, data in clean.items():
        for is_similar in (False, True) if len(data.labels) > 2 else (False,):
            spoilt = [
                with_wrong_labels(data, seed, is_similar=is_similar)
                for seed in range(options.seeds)
            ]
            title = f"{name}, moved to {'the most similar' if is_similar else 'any'} label"
            cases = [(noisy, noisy.codes != data.codes) for noisy in spoilt]
            results[title] = report(title, cases, options.model)
    if options.banking:
        # Nothing is planted here. The seeds shuffle the rows, so that both sides get other folds.
        rows = nbx.load(options.banking, label="label", text="text").to_frame()
        orders = (rows.sample(frac=1, random_state=seed) for seed in range(options.seeds))
        cases = [
            (nbx.load(order, "label", text="text"), order.index > len(rows) - BANKING_WRONG_ROWS)
            for order in orders
        ]
        title = "banking, with its own errors"
        results[title] = report(title, cases, options.model)
    table = pd.DataFrame(results, ["suspects()", "thorough", "cleanlab at its best"]).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
