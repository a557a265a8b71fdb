"""The one neuron whose value is explained, and what comes of explaining it."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.networks.links import Activity, Link
from nbx_widgets.models.networks.network import Layer


class Parts(NamedTuple):
    """For each row, baseline + contributions = output, less any threshold."""

    baselines: Floats
    contributions: Floats  # rows x inputs


class Neuron(NamedTuple):
    """Weights by row, because under a softmax each row may compare its own two labels."""

    weights: Floats  # rows x inputs
    biases: Floats
    link: Link

    @classmethod
    def only(cls, layer: Layer, signs: Floats) -> "Neuron":
        return cls(signs[:, None] * layer.weights.T, signs * layer.biases[0], layer.link)

    @classmethod
    def difference(cls, layer: Layer, first: Ints, second: Ints) -> "Neuron":
        """One logit minus another."""
        weights, biases, link = layer
        return cls(weights.T[first] - weights.T[second], biases[first] - biases[second], link)

    def at(self, inputs: Floats) -> Activity:
        return self.link.at(np.einsum("...k,...k->...", inputs, self.weights) + self.biases)

    def of_rows(self, rows: Ints | slice) -> "Neuron":
        return Neuron(self.weights[rows], self.biases[rows], self.link)


class Run(NamedTuple):
    """Rows on their way through a network."""

    hidden: tuple[Layer, ...]
    neuron: Neuron
    inputs: Floats
    activities: list[Activity]  # of the hidden layers
    output: Activity
