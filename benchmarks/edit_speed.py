"""How long an edit takes, beside refitting BernoulliNB: 100,000 rows, 50,000 tokens, 20 labels.

Run: python benchmarks/edit_speed.py
"""

import timeit
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB

import nbx_widgets as nbx
from nbx_widgets.core.dataset import Dataset
from nbx_widgets.core.editing import edit
from nbx_widgets.core.influence import influence
from nbx_widgets.core.why_not import why_not
from nbx_widgets.readers.columns import TokenColumn
from nbx_widgets.readers.vocabulary import Encoded, combine

ROWS, TOKENS, LABELS, DRAWS, TELLING_DRAWS = 100_000, 50_000, 20, 40, 8


def synthetic_data() -> Dataset:
    """Tokens that follow Zipf's law; a few in each row depend on its label."""
    random = np.random.default_rng(0)
    codes = random.integers(0, LABELS, ROWS, dtype=np.int32)
    drawn = (TOKENS ** random.random((ROWS, DRAWS))).astype(np.int32) - 1
    drawn[:, :TELLING_DRAWS] = (drawn[:, :TELLING_DRAWS] + 997 * codes[:, None]) % TOKENS
    starts = np.arange(0, drawn.size + 1, DRAWS, dtype=np.int32)
    matrix = sparse.csr_array((np.ones(drawn.size, bool), drawn.ravel(), starts), (ROWS, TOKENS))
    matrix.sum_duplicates()
    names = [f"t{token}" for token in range(TOKENS)]
    encoder, _ = combine([Encoded(TokenColumn("tokens"), names, matrix)])
    return Dataset(pd.DataFrame({"y": codes}), "y", tuple(range(LABELS)), codes, matrix, encoder)


def milliseconds(work: Callable[[], object]) -> float:
    return 1000 * median(timeit.repeat(work, number=1, repeat=9))


def main() -> None:
    data = synthetic_data()
    model, query = nbx.explainer(data), [f"t{slot}" for slot in data.slots_of(0)]
    refit = milliseconds(partial(BernoulliNB().fit, data.matrix.astype(float), data.codes))
    print(f"refit BernoulliNB: {refit:.0f} ms")
    edits: dict[str, dict[str, Any]] = {
        "remove": {"remove": [7]},
        "relabel": {"relabel": {7: 3}},
        "replace": {"replace": {7: query}},
        "add": {"add": [(query, 1)]},
        "add, with a new token": {"add": [([*query, "new"], 1)]},
        "drop a feature": {"drop_features": ["t5"]},
    }
    for name, arguments in edits.items():
        edited = partial(edit, model, **arguments)
        alone = milliseconds(edited)
        explained = milliseconds(lambda edited=edited: edited().explain(query).focus)
        print(f"{name}: {alone:.0f} ms; with the next explanation {explained:.0f} ms")
    held_out = model.explain_row(0)
    pair = held_out.favourite, held_out.contender
    print(f"influence: {milliseconds(partial(influence, model, held_out, *pair)):.0f} ms")
    print(f"why not: {milliseconds(partial(why_not, model, held_out, pair[1])):.0f} ms")


if __name__ == "__main__":
    main()
