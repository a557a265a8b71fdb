"""Held-out opinions on each training row's label, from methods that err in different ways."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.arrays import blocks, sample_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.models.built_in.recipes import (
    EMBEDDING,
    RECIPES,
    as_one_text,
    text_columns,
    why_too_large,
)
from nbx_widgets.models.built_in.vectors import cosines_of, row_vectors
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.counts import Proportional
from nbx_widgets.models.validation import NO_FOLD

_NEIGHBOURS = 20
_PAIRS = 1_000_000_000  # of rows compared; with more, neighbours are sought in a sample
_FEWEST_CANDIDATES = 2000


class Part(NamedTuple):
    """Some of the work for one opinion. It gives rows x labels of log scores, or numbers."""

    opinion: str
    rows: Ints
    work_out: Callable[[], Floats]


def parts_of(data: Dataset, folds: Ints) -> list[Part]:
    """Split up the work that gives each opinion on every row that has a fold."""
    data = data if data.featurizer.is_fixed else data.with_counts()
    rows, has_tokens = np.flatnonzero(folds != NO_FOLD), data.features.is_token.any()
    if data.labels:
        choices = ["logistic"] if has_tokens else []
        if data.features.values:
            choices.append("boosting")
        parts = [Part("naive Bayes", rows, partial(_by_counts, data, rows))]
    else:
        choices, parts = ["ridge", "boosting"], []
    if _is_embedded(data):
        choices.append(EMBEDDING)
    for name in choices:
        if problem := why_too_large(data, name):
            raise NbxError(
                f"This is too much data for the thorough ranking. {problem} "
                "Use the instant ranking, or fewer labels or rows."
            )
    for held_out in (np.flatnonzero(folds == fold) for fold in np.unique(folds[rows])):
        parts += [
            Part(name, held_out, partial(_by_recipe, data, held_out, name)) for name in choices
        ]
        if data.labels:
            parts.append(Part("neighbours", held_out, partial(_by_neighbours, data, held_out)))
    return parts


def _is_embedded(data: Dataset) -> bool:
    return data.featurizer.embedder is not None and bool(text_columns(data))


def _by_counts(data: Dataset, rows: Ints) -> Floats:
    # A fitted model may know a label that has no row here.
    counts = NaiveBayes(data.features, data.count(), np.maximum(data.sizes, 1), Proportional())
    scores = np.empty((len(rows), len(data.labels)))
    for code in np.unique(data.codes[rows]).tolist():
        has_label = data.codes[rows] == code
        scores[has_label] = counts.held_out_scores(data.matrix[rows[has_label]], code)
    scores /= np.sqrt(1 + data.lengths[rows, None])
    return scores


def _by_recipe(data: Dataset, rows: Ints, choice: str) -> Floats:
    recipe, rest = RECIPES[choice], data.without(rows)
    preprocessor, estimator = recipe.fit(rest)
    table = recipe.table(rest.inputs_from(preprocessor)[rows], preprocessor)
    if not data.labels:
        numbers: Floats = estimator.predict(table)[:, None]
        return numbers
    chances = np.zeros((len(rows), len(data.labels)))
    chances[:, estimator.classes_] = estimator.predict_proba(table)
    logs: Floats = np.log(np.maximum(chances, 1e-12))
    return logs


def _by_neighbours(data: Dataset, rows: Ints) -> Floats:
    """Let neighbours vote by the square of the cosine, with a little for every label."""
    candidates = sample_of(data.training_positions, max(_PAIRS // len(data), _FEWEST_CANDIDATES))
    if _is_embedded(data):
        vectors, others = (row_vectors(data, data.frame.iloc[some]) for some in (rows, candidates))
    else:
        every = data.inputs_from(as_one_text(data))
        vectors, others = every[rows], every[candidates].tocsc()
    votes, count = np.zeros((len(rows), len(data.labels))), min(_NEIGHBOURS, len(candidates))
    for block in blocks(len(rows), len(candidates)):
        cosines = cosines_of(vectors[block], others)
        cosines[rows[block, None] == candidates] = 0
        nearest = np.argpartition(-cosines, count - 1, axis=1)[:, :count]
        cells = np.arange(len(cosines))[:, None], data.codes[candidates[nearest]]
        np.add.at(votes[block], cells, np.take_along_axis(cosines, nearest, axis=1) ** 2)
    logs: Floats = np.log(votes + 0.05 * votes.mean(axis=1, keepdims=True) + 0.001)
    return logs
