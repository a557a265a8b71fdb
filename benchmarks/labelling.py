"""Play a user who labels the rows that are asked for, beside two other ways to pick them.

Run: uv run python -m benchmarks.labelling FILE:LABEL:MODEL[:TEXT[:TEST FILE]] ...
Without a test file, a quarter of the rows are set aside.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import nbx_widgets as nbx
from benchmarks.corpora import typed_frame
from nbx_widgets.analysis.expected import expected, learning_curve
from nbx_widgets.analysis.labelling import rows_to_label
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.io.new_rows import read_new_rows
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import edited

BATCH = 20  # labels between two fits
CHECKS = (100, 300, 600, 1000)


class Case(NamedTuple):
    path: str
    label: str
    model: str
    text: str | None = None
    test: str | None = None

    def tables(self, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the rows to label, in an order of the seed's, and the test rows."""
        table = self._read(self.path)
        if self.test:
            test = self._read(self.test)
        else:
            strata = table[self.label]
            table, test = train_test_split(table, random_state=seed, stratify=strata)
        return table.sample(frac=1, random_state=seed).reset_index(drop=True), test

    def _read(self, path: str) -> pd.DataFrame:
        data = nbx.load(path, self.label, text=self.text)
        return typed_frame(data)[[*data.featurizer.columns, self.label]]


def chances(model: Model, inputs) -> Floats:
    return model.scale.link(model.scores(inputs))


def chosen(model: Model) -> Ints:
    return rows_to_label(model.data, model, BATCH)


def in_random_order(model: Model) -> Ints:
    """The table is shuffled. This needs no model, so it goes straight to the next check."""
    labelled = len(model.data)
    return np.arange(labelled, next(check for check in CHECKS if check > labelled))


def by_smallest_margin(model: Model) -> Ints:
    if model.data.awaits_labels:
        return model.data.unlabelled_positions[:BATCH]
    rows = model.data.unlabelled_positions
    best = np.sort(chances(model, model.inputs[rows]), axis=1)
    return rows[np.argsort(best[:, -1] - best[:, -2], kind="stable")[:BATCH]]


STRATEGIES: dict[str, Callable[[Model], Ints]] = {
    "rows_to_label": chosen,
    "random order": in_random_order,
    "uncertainty": by_smallest_margin,
}


def play(case: Case, strategy: str, seed: int) -> Iterator[dict[str, float]]:
    """Start with no label, and yield the figures at each check."""
    table, test = case.tables(seed)
    truths, empty = table[case.label], table.assign(**{case.label: None})
    model = nbx.explainer(empty, label=case.label, text=case.text, model=case.model).model
    edits, seconds = list[Edit](), 0.0
    while len(edits) < CHECKS[-1]:
        start = time.process_time()
        rows = STRATEGIES[strategy](model).tolist()
        seconds = time.process_time() - start
        edits += [Edit("change", (row,), truths[row]) for row in rows]
        model = edited(model, edits[-len(rows) :])
        if len(edits) in CHECKS:
            figures = {"labels": len(edits)} | on_test_rows(model, test, case.label)
            if strategy == "rows_to_label":
                figures |= on_the_rest(model, truths, edits) | {"seconds to choose": seconds}
            yield figures


def on_test_rows(model: Model, test: pd.DataFrame, label: str) -> dict[str, float]:
    found = chances(model, read_new_rows(test.drop(columns=label), model.data).inputs(model.data))
    truths = test[label].astype(str).to_numpy()
    labels = model.label_index.astype(str)
    figures = {"test accuracy": np.mean(labels[found.argmax(axis=1)] == truths)}
    if test[label].nunique() == 2:
        figures["test AUC"] = roc_auc_score(truths == labels[1], found[:, 1])
    return figures


def on_the_rest(model: Model, truths: pd.Series, edits: list[Edit]) -> dict[str, float]:
    """Compare the expected accuracy with the true one, on the rows that have no label yet."""
    rows, estimate = model.data.unlabelled_positions, expected(model)
    truth = true_accuracy(model, truths, rows)
    figures = {
        "true": truth,
        "expected": estimate.accuracy,
        "off by": abs(estimate.accuracy - truth),
        "range": estimate.high - estimate.low,
        "covered": float(estimate.low <= truth <= estimate.high),
    }
    if len(edits) == CHECKS[-1]:
        curve = learning_curve(model, edits)
        halfway = edited(model, [Edit("remove", edit.rows) for edit in edits[len(edits) // 2 :]])
        figures["gain since halfway"] = truth - true_accuracy(halfway, truths, rows)
        figures["by the curve"] = estimate.accuracy - curve.accuracies[-3]
    return figures


def true_accuracy(model: Model, truths: pd.Series, rows: Ints) -> float:
    predicted = model.label_index[model.scores(model.inputs[rows]).argmax(axis=1)]
    return np.mean(predicted.astype(str) == truths[rows].astype(str))


def report(case: Case, seeds: range, strategies: list[str]) -> None:
    runs = pd.DataFrame(
        {"strategy": strategy, "seed": seed, **figures}
        for strategy in strategies
        for seed in seeds
        for figures in play(case, strategy, seed)
    )
    groups = runs.drop(columns="seed").groupby(["labels", "strategy"])
    summary = groups.mean()
    score = "test AUC" if "test AUC" in runs else "test accuracy"
    summary.insert(summary.columns.get_loc(score) + 1, "standard error", groups[score].sem())
    print(":".join(filter(None, case)), summary.round(3).to_string(), "", sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", metavar="FILE:LABEL:MODEL[:TEXT[:TEST]]")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--strategy", action="append", choices=STRATEGIES)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for case in options.cases:
        report(Case(*case.split(":")), range(options.seeds), options.strategy or list(STRATEGIES))


if __name__ == "__main__":
    main()
