"""An Explainer that leaves the work on every row to the partitions."""

from dataclasses import replace
from functools import cached_property

from nbx_widgets.data.readers.partitioned.data import PartitionedData
from nbx_widgets.data.search import RowSearch
from nbx_widgets.data.types import Ints
from nbx_widgets.models.held_out import HeldOut
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes

from .explainer import Explainer


class PartitionedExplainer(Explainer):
    data: PartitionedData
    model: NaiveBayes

    @cached_property
    def held_out(self) -> HeldOut:
        return self.data.parts.held_out(replace(self.model))  # a copy, without its caches

    @cached_property
    def search(self) -> RowSearch:
        return _Search(self.data)


class _Search(RowSearch):
    def __init__(self, data: PartitionedData) -> None:
        super().__init__(data.frame)
        self._parts = data.parts

    def matches(self, text: str) -> tuple[Ints, Ints]:
        return self._parts.matches(text)
