"""The default model on five outer folds: is it as often right as it says, label by label?

Beside it stands the model's own probability, which is what most tools show.

Run: uv run python -m benchmarks.confidence FILE:LABEL[:TEXT] ...
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

import nbx_widgets as nbx

_OFTEN = 100  # predictions of a label
_POINTS = 0.05


def pooled(path: str, label: str, text: str | None) -> tuple[pd.DataFrame, Counter[str], float]:
    """Each row's prediction, the models that were chosen, and the seconds that one took."""
    table = nbx.load(path, label, text=text).to_frame()
    parts, names, seconds = [], Counter[str](), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(table, table[label]):
        start = time.perf_counter()
        model = nbx.explainer(table.iloc[train], label=label, text=text)
        seconds.append(time.perf_counter() - start)
        names[model.name] += 1
        parts.append(model.predict(table.iloc[test]))
    answers = pd.concat(parts).join(table[label].rename("label"))
    right = answers.predicted.astype(str) == answers.label.astype(str)
    return answers.assign(right=right), names, float(np.median(seconds))


def measured(path: str, label: str, text: str | None = None) -> Iterator[str]:
    answers, names, seconds = pooled(path, label, text)
    trivial = answers.label.value_counts(normalize=True).iloc[0]
    yield f"chosen: {dict(names)}, in {seconds:.1f} s with training"
    yield f"right: {answers.right.mean():.1%}; the trivial answer: {trivial:.1%}"
    yield f"confidence unknown: {answers.confidence.isna().mean():.1%}"
    by_label = answers.dropna(subset="confidence").groupby("predicted")
    rows, right = by_label.size(), by_label.right.mean()
    allowed = np.maximum(_POINTS, 2 * np.sqrt(right * (1 - right) / rows))
    for column in ("confidence", "probability"):
        gaps = (by_label[column].mean() - right).abs()[rows >= _OFTEN]
        within = (gaps <= allowed[gaps.index]).sum()
        yield f"{column}: {within} of {len(gaps)} labels hold; the largest gap is {gaps.max():.1%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE:LABEL[:TEXT]")
    for given in parser.parse_args().files:
        print(given)
        for line in measured(*given.split(":")):
            print(f"  {line}", flush=True)
