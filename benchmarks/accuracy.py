"""The built-in models on a quarter of a file's rows, beside two plain scikit-learn pipelines.

Run: uv run python -m benchmarks.accuracy FILE:LABEL[:TEXT] ...
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from functools import partial

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import nbx_widgets as nbx
from benchmarks.corpora import typed_frame

MODELS = "naive-bayes", "multinomial", "logistic", "boosting"
_DENSE_WORDS = 500  # histogram boosting takes no sparse rows


def built_in(name: str, train: pd.DataFrame, test: pd.DataFrame, label: str, text: str | None):
    """On every test row, as the peer is: `performance` would leave out those that repeat."""
    with warnings.catch_warnings(action="ignore"):
        return nbx.explainer(train, label=label, text=text, model=name).evaluate(test).right.mean()


def peer(name: str, train: pd.DataFrame, test: pd.DataFrame, label: str, text: str | None):
    is_linear = name == "logistic"
    if text:
        parts = [(TfidfVectorizer(max_features=None if is_linear else _DENSE_WORDS), text)]
    else:
        categories = OneHotEncoder(handle_unknown="ignore")
        parts = [
            (StandardScaler(), make_column_selector(dtype_include="number")),
            (categories, make_column_selector(dtype_exclude="number")),
        ]
    pipeline = make_pipeline(
        make_column_transformer(*parts, sparse_threshold=float(is_linear)),
        LogisticRegression(C=10, max_iter=1000)
        if is_linear
        else HistGradientBoostingClassifier(random_state=0),
    )
    pipeline.fit(train.drop(columns=label), train[label])
    return pipeline.score(test.drop(columns=label), test[label])


def measured(path: str, label: str, text: str | None = None) -> Iterator[str]:
    table = typed_frame(nbx.load(path, label, text=text))
    train, test = train_test_split(table, test_size=0.25, random_state=0, stratify=table[label])
    sides = {name: partial(built_in, name) for name in MODELS}
    sides |= {f"scikit-learn, {name}": partial(peer, name) for name in ("logistic", "boosting")}
    for name, side in sides.items():
        start = time.perf_counter()
        accuracy = side(train, test, label, text)
        yield f"{name:24} {accuracy:6.1%} {time.perf_counter() - start:7.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE:LABEL[:TEXT]")
    for case in parser.parse_args().files:
        print(case)
        for line in measured(*case.split(":")):
            print(" ", line, flush=True)


if __name__ == "__main__":
    main()
