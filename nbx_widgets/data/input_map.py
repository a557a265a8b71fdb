"""From a model's inputs to features: a one-hot encoded column is many inputs, but one feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbx_widgets.data.features import Features
from nbx_widgets.data.types import Bools, Ints

NO_FEATURE = -1  # the owner of an input that many features make together, as in an embedding


@dataclass(frozen=True, eq=False)
class InputMap:
    features: Features
    owners: Ints  # the feature of each input, or NO_FEATURE

    @cached_property
    def inputs(self) -> Features:
        """The inputs, each as a token that is named after its feature."""
        names = [
            f"input {at}" if owner == NO_FEATURE else self.features.names[owner]
            for at, owner in enumerate(self.owners.tolist())
        ]
        return Features(names, names, [""] * len(names))

    @cached_property
    def _owned(self) -> Ints:
        return np.flatnonzero(self.owners != NO_FEATURE)

    @cached_property
    def is_single_token(self) -> Bools:
        """Whether each feature is a token with exactly one input."""
        is_single: Bools = np.bincount(self.owners[self._owned], minlength=len(self.features)) == 1
        return self.features.is_token & is_single

    @cached_property
    def input_of(self) -> Ints:
        """One input of each feature."""
        inputs = np.zeros(len(self.features), dtype=np.intp)
        inputs[self.owners[self._owned]] = self._owned
        return inputs

    @cached_property
    def summed(self) -> Ints:
        """The inputs of all other features, whose terms have to be added up."""
        return self._owned[~self.is_single_token[self.owners[self._owned]]]
