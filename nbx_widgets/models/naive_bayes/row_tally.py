"""Counts of rows for a multinomial model, whose own table holds summed amounts."""

from dataclasses import dataclass

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.evidence import Tally, find


@dataclass(frozen=True, eq=False)
class RowTally:
    """Every feature is a token, so slots and features are the same."""

    data: Dataset
    amounts: Tally
    slots: Ints  # the query's
    without: Ints  # a held-out row and its twins

    @property
    def sizes(self) -> Ints:
        return self.amounts.sizes

    def counts(self, features: Ints) -> Ints:
        holders = self.data.holders[features]
        if len(self.without):
            is_own = find(self.data.slots_of(int(self.without[0])), features)[0]
            holders[is_own] -= self.data.sizes - self.sizes
        return np.where(find(self.slots, features)[0][:, None], holders, self.sizes - holders)

    def prior_parts(self, features: Ints) -> Floats:
        return self.amounts.prior_parts(features)
