"""Which fold each training row is held out with."""

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.twins import first_twins
from nbx_widgets.data.types import Ints

FOLDS = 5
NO_FOLD = -1
_SEED = 0


def assign_folds(data: Dataset, before_edits: Ints | None = None) -> Ints:
    """By row. Stratified and seeded, with twins in one fold.

    Rows keep the folds that they had before edits, so that a change of score is the edits' own.
    """
    rows, twins = data.training_positions, first_twins(data)
    _, places, groups = np.unique(twins[rows], return_index=True, return_inverse=True)
    firsts = rows[places]
    order = np.random.default_rng(_SEED).permutation(len(firsts))
    order = order[np.argsort(data.codes[firsts[order]], kind="stable")]
    by_group = np.argsort(order) % FOLDS
    if before_edits is not None:
        earlier = np.pad(before_edits, (0, len(twins) - len(before_edits)), constant_values=NO_FOLD)
        by_group = np.where(earlier[firsts] == NO_FOLD, firsts % FOLDS, earlier[firsts])
    folds = np.full(len(twins), NO_FOLD)
    folds[rows] = by_group[groups]
    # A fold that took all of a label's rows would leave a model that has never seen the label.
    counts = np.zeros((len(data.sizes), FOLDS), dtype=np.intp)
    np.add.at(counts, (data.codes[rows], folds[rows]), 1)
    is_confined = (counts > 0).sum(axis=1) == 1
    folds[np.isin(twins, twins[rows[is_confined[data.codes[rows]]]])] = NO_FOLD
    return folds
