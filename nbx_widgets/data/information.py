"""How much each feature says about the label, over the whole training set."""

from dataclasses import replace

import numpy as np

from nbx_widgets.caching import weak_cache
from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import Features
from nbx_widgets.data.types import Floats, Ints


def smoothed_idf(rows: int, holders: Ints) -> Floats:
    """Return the inverse document frequency of terms that `holders` of these rows hold."""
    return 1 + np.log((1 + rows) / (1 + holders))


@weak_cache
def information(data: Dataset) -> Floats:
    """Return each feature's mutual information with the label, in bits. Zeros without rows."""
    if not data.sizes.any():
        return np.zeros(len(data.features))
    labelled = data if data.labels else in_fifths(data)
    return mutual_information(data.features, labelled.holders, labelled.sizes)


@weak_cache
def information_tiers(data: Dataset) -> Ints:
    return tiers(information(data))


PERCENTILES = (95, 85, 70, 50)


def mutual_information(features: Features, table: Ints, sizes: Ints) -> Floats:
    """Return each feature's mutual information with the label, in bits."""
    left = np.add.reduceat(_weighted_entropy(table), features.first_slots)
    # The rows with no slot on: those that lack a token, or whose value the model does not know.
    held = np.add.reduceat(table, features.first_slots) if features.values else table
    left += _weighted_entropy(sizes - held)
    bits: Floats = (_weighted_entropy(sizes[None]) - left) / (sizes.sum() * np.log(2))
    return np.maximum(bits, 0)


def in_fifths(data: Dataset) -> Dataset:
    """Label each row by which fifth of the numbers to predict it is in."""
    truths = data.truths
    edges = np.quantile(truths[data.training_positions], [0.2, 0.4, 0.6, 0.8], method="lower")
    codes = np.where(data.codes < 0, data.codes, np.searchsorted(edges, truths))
    return replace(data, labels=tuple(range(5)), codes=codes, targets=None)


def _weighted_entropy(counts: Ints) -> Floats:
    def by_row(block: Ints) -> Floats:
        sums: Floats = np.einsum("ij,ij->i", block, np.log(np.maximum(block, 1)))
        return sums

    parts = [by_row(counts[rows]) for rows in blocks(*counts.shape)]
    entropy: Floats = by_row(counts.sum(axis=1, keepdims=True)) - np.concatenate(parts)
    return entropy


def tiers(information: Floats) -> Ints:
    """Return, by feature, the highest of PERCENTILES that it reaches, or 0.

    Equal values share a tier.
    """
    rounded = information.round(12)
    reached = [(rounded >= edge) & (rounded > 0) for edge in np.percentile(rounded, PERCENTILES)]
    return np.select(reached, PERCENTILES, default=0)
