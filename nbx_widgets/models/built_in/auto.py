"""Choosing between naive Bayes and one rival, on a sample. docs/built-in.md has the rule."""

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.information import mutual_information
from nbx_widgets.data.ranking import winner
from nbx_widgets.data.types import Bools, Ints
from nbx_widgets.models.built_in.recipes import MOST_COLUMNS, RECIPES, output_count, stage_count
from nbx_widgets.models.folds import NO_FOLD, assign_folds
from nbx_widgets.models.model import Choice
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.smoothing import Proportional

PAPERS = "naive-bayes"
_SAMPLE, _SEED = 5000, 0
_WORTH_IT = 0.2  # of naive Bayes's mistakes
_FEWEST_MISTAKES = 5  # no rival can remove fewer by over two standard errors
_FEWEST_ROWS = 50
_TELLING = 10  # features of each sort that are compared
# Work is counted in units of which a core does one to three billion a second.
_TRIAL_WORK, _MOST_WORK = 1.2e10, 6e10
_MOST_NUMBERS = 150_000_000  # that a fit holds at once


def chosen(data: Dataset) -> tuple[str, Choice]:
    """Name the model for labelled rows in memory, and say why."""
    sample = _sample_of(data.with_presence())
    rival = _rival_for(sample)
    title = RECIPES[rival].title.lower()
    if _work(data, rival) > _MOST_WORK or _numbers_held(data, rival) > _MOST_NUMBERS:
        reason = f"{title} may do better, but would take minutes or gigabytes on this much data"
        return PAPERS, Choice(f"Naive Bayes was chosen: {reason}.", rival)
    folds = assign_folds(sample)
    affordable = max(int(_TRIAL_WORK // _work(sample, rival)), 1)
    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds[folds != NO_FOLD])]
    parts = parts[:affordable]
    mistakes = np.concatenate([np.zeros(0, bool), *(_mistakes_by_counts(sample, p) for p in parts)])
    if mistakes.sum() < _FEWEST_MISTAKES or len(mistakes) < _FEWEST_ROWS:
        few = (
            "it makes too few mistakes"
            if len(mistakes) >= _FEWEST_ROWS
            else "there are too few rows"
        )
        reason = f"{few} for another model to prove better"
        return PAPERS, Choice(f"Naive Bayes was chosen: {reason}.")
    sample = sample.with_counts()
    theirs = np.concatenate([_mistakes_by_recipe(sample, rows, rival) for rows in parts])
    gains = mistakes.astype(float) - theirs
    is_better = gains.mean() >= _WORTH_IT * mistakes.mean()
    is_better &= gains.mean() > 2 * gains.std() / np.sqrt(len(gains))
    counts = f"in a trial on {len(mistakes):,} held-out rows"
    if is_better:
        reason = f"{counts} it made {theirs.sum():,} mistakes, and naive Bayes {mistakes.sum():,}"
        return rival, Choice(f"{RECIPES[rival].title} was chosen: {reason}.", PAPERS)
    reason = f"{counts} it made {mistakes.sum():,} mistakes, and {title} {theirs.sum():,}"
    reason += ", which is not clearly better" if theirs.sum() < mistakes.sum() else ""
    return PAPERS, Choice(f"Naive Bayes was chosen: {reason}.")


def _sample_of(data: Dataset) -> Dataset:
    rows = data.training_positions
    if len(rows) <= _SAMPLE:
        return data
    rows = np.sort(np.random.default_rng(_SEED).choice(rows, _SAMPLE, replace=False))
    present, codes = np.unique(data.codes[rows], return_inverse=True)
    labels = tuple(data.labels[code] for code in present.tolist())
    parts = data.frame.iloc[rows], data.label_column, labels, codes, data.matrix[rows], data.encoder
    return Dataset(*parts, id_column=data.id_column)


def _rival_for(data: Dataset) -> str:
    """Choose boosting if the columns say more about the label than words and tokens do."""
    is_token = data.features.is_token
    if is_token.all() or not is_token.any():
        return "logistic" if is_token.all() else "boosting"
    bits = mutual_information(data.features, data.count(), data.sizes)
    tokens, columns = (np.sort(bits[kind])[-_TELLING:].sum() for kind in (is_token, ~is_token))
    return "logistic" if tokens > columns else "boosting"


def _work(data: Dataset, rival: str) -> float:
    """Estimate the work of one fit."""
    outputs = output_count(data)
    if rival == "logistic":
        used = min(data.matrix.shape[1], data.matrix.nnz)
        return 200.0 * outputs * int(data.matrix.nnz + 10 * len(data) + 20 * used)
    columns = min(len(data.features), MOST_COLUMNS)
    return stage_count(data) * outputs * (3.0 * len(data) * (columns + 10) + 5e4 * (columns + 40))


def _numbers_held(data: Dataset, rival: str) -> float:
    if rival == "logistic":  # the solver keeps some thirty copies of the weights
        return (30 * int(data.matrix.shape[1]) + 5 * len(data)) * len(data.labels)
    return len(data) * (2 * min(len(data.features), MOST_COLUMNS) + 3 * len(data.labels))


def _mistakes_by_counts(data: Dataset, rows: Ints) -> Bools:
    rest = data.without(rows)
    counts = NaiveBayes(rest.features, rest.count(), rest.sizes, Proportional())
    mistakes: Bools = winner(counts.scores(data.matrix[rows])) != data.codes[rows]
    return mistakes


def _mistakes_by_recipe(data: Dataset, rows: Ints, name: str) -> Bools:
    recipe, rest = RECIPES[name], data.without(rows)
    inputs, known = rest.inputs_from(recipe.preprocessor(rest)), rest.training_positions
    inputs = inputs[:, np.union1d(inputs.indices, [0])]  # a sample lacks most of the vocabulary
    estimator = recipe.fit_to(rest, inputs[known], data.codes[known])
    mistakes: Bools = estimator.predict(recipe.table(inputs[rows])) != data.codes[rows]
    return mistakes
