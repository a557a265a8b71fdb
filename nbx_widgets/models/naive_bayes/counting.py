"""A model that is a table of counts. Held-out rows, influence and edits have closed forms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias, cast

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.batch import Batch, Edited, edit
from nbx_widgets.data.query import Query
from nbx_widgets.data.twins import first_twins
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import AdditiveModel
from nbx_widgets.models.evidence import Evidence
from nbx_widgets.models.model import Influence
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.influence import influence
from nbx_widgets.models.naive_bayes.left_out import LeftOut
from nbx_widgets.models.naive_bayes.multinomial import Multinomial
from nbx_widgets.models.naive_bayes.row_tally import RowTally
from nbx_widgets.models.naive_bayes.smoothing import Smoothing
from nbx_widgets.models.parametric import TermScorer
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.scale import BITS, Scale
from nbx_widgets.models.terms import Weighted

Counts: TypeAlias = NaiveBayes | Multinomial


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CountingModel(AdditiveModel):
    counts: Counts  # by input
    name: str = "Naive Bayes"
    scale: Scale = BITS
    held_out_row: int | None = None

    @classmethod
    def trained_on(cls, data: Dataset, smoothing: Smoothing) -> Self:
        """The built-in model."""
        return cls(data=data, counts=NaiveBayes(data.features, data.count(), data.sizes, smoothing))

    @property
    def holds_out_by_default(self) -> bool:
        return True

    @cached_property
    def left_out(self) -> Ints:
        return np.arange(0) if self.held_out_row is None else self._twins_of(self.held_out_row)

    def _twins_of(self, row: int) -> Ints:
        firsts = first_twins(self.data)
        return np.flatnonzero(firsts == firsts[row])

    def _sizes_of(self, rows: Ints) -> Ints:
        return np.bincount(self.data.codes[rows], minlength=len(self.labels))

    @cached_property
    def _left_out(self) -> LeftOut | None:
        if (row := self.held_out_row) is None:
            return None
        slots, amounts = self.data.as_read.slots_of(row), self.data.as_read.amounts_of(row)
        amounts = np.ones(len(slots)) if amounts is None else amounts
        return LeftOut(slots, amounts, self._sizes_of(self.left_out))

    @property
    def has_absent_terms(self) -> bool:
        return isinstance(self.counts, NaiveBayes)

    def terms(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        return self.counts.terms(inputs, values, labels, self._left_out)

    def input_evidence(self, slots: Ints, amounts: Floats | None) -> Evidence:
        return self.counts.evidence(slots, amounts, self._left_out)

    def evidence(self, query: Query) -> Evidence:
        evidence = super().evidence(query)
        if isinstance(self.counts, Multinomial) and evidence.tally:
            tally = RowTally(self.data, evidence.tally, query.slots, self.left_out)
            return replace(evidence, tally=tally, source=evidence)
        return evidence

    def scores(self, inputs: Sparse) -> Floats:
        if self.held_out_row is None:
            return self.counts.scores(inputs)
        ends = inputs.indptr[1:-1]
        rows = zip(np.split(inputs.indices, ends), np.split(inputs.data, ends), strict=True)
        return np.array([self.input_evidence(slots, amounts).scores for slots, amounts in rows])

    def scorer(self) -> TermScorer:
        weights, prior = self.counts.as_linear
        return TermScorer(prior, Weighted(weights), self.scale)

    def influence(self, query: Query, a: int, b: int) -> Influence:
        query = query.as_read
        tally = self.input_evidence(query.slots, query.amounts).tally
        assert tally is not None
        return influence(self.counts, self.data.as_read, query, tally, self.left_out, a, b)

    @cached_property
    def typical_inputs(self) -> Floats:
        is_token = self.features.is_token[self.data.encoder.owners]
        return np.where(is_token, 0.0, self.counts.table.sum(axis=1) / self.counts.sizes.sum())

    @property
    def holders(self) -> Ints:
        if isinstance(self.counts, NaiveBayes) and self.data.inputs is None:
            return self.counts.table
        return self.data.holders

    @property
    def nbytes(self) -> int:
        return 3 * self.counts.table.nbytes

    @property
    def counting_obstacle(self) -> str | None:
        return self.held_out_obstacle

    @property
    def held_out_obstacle(self) -> str | None:
        return None if self.data.has_rows else self.data.why_no_rows

    def can_hold_out(self, row: int) -> bool:
        if self.data.codes[row] < 0:
            return False
        return bool((self._sizes_of(self._twins_of(row)) < self.data.sizes).all())

    def without(self, row: int) -> Self:
        return replace(self, held_out_row=row, held_out_from=self)

    def counted_out(self) -> Iterable[Predictions]:
        if self.held_out_obstacle:
            return []
        # A copy of the counts, so that the tables which this takes are not kept.
        parts = self.data.as_read.by_part(_held_out, replace(self.counts), _Twins.of(self.data))
        return [predictions for part in parts for predictions in part]

    def data_after(self, batch: Batch) -> Dataset:
        return edit(self.data, batch).data

    def edited(self, batch: Batch) -> Self:
        """The counts move by the difference. Bins and a fitted vocabulary stay as they are."""
        self.data.need_rows_in_memory()
        result = edit(self.data, batch)
        data, rows, input_origins, label_origins = result
        table: Any = self.counts.table.copy()
        self._count(table, self.data.as_read, rows[rows < len(self.data.codes)], -1)
        if input_origins is not None:
            table = _moved(table, input_origins)
        if data.labels != self.labels:
            table = np.ascontiguousarray(_moved(table.T, label_origins).T)
        self._count(table, data.as_read, rows, 1)
        counts = replace(
            self.counts,
            features=data.as_read.features,
            table=table,
            sizes=data.sizes,
            fixed_prior=self._prior_after(result),
        )
        if isinstance(counts, Multinomial) and np.ndim(counts.alpha) and input_origins is not None:
            counts = replace(counts, alpha=np.asarray(counts.alpha)[input_origins])
        edited = replace(self, data=data, counts=counts, is_edited=True)
        return replace(edited, unedited=self.unedited or self).used_like(self)

    def _count(self, table: Any, data: Dataset, rows: Ints, sign: int) -> None:
        rows = rows[data.codes[rows] >= 0]
        held = _counted(self.counts, data)[rows]
        cells = held.indices, np.repeat(data.codes[rows], np.diff(held.indptr))
        np.add.at(table, cells, sign * held.data.astype(table.dtype))
        table[cells] = np.maximum(table[cells], 0)  # fractions can come out a hair below zero

    def _prior_after(self, result: Edited) -> Floats | None:
        prior, origins = self.counts.fixed_prior, result.label_origins
        if prior is not None and (origins < 0).any() and (prior != prior[0]).any():
            raise NbxError(
                f"The model's priors were set by hand, and it has none for "
                f"{result.data.labels[origins.argmin()]!r}. "
                "Choose one of its labels, or fit it again."
            )
        return None if prior is None else prior[origins]


def _counted(counts: Counts, data: Dataset) -> Sparse:
    return data.weights if isinstance(counts, Multinomial) else data.matrix


def _moved(table: Any, origins: Ints) -> Any:
    """The table's rows in their new places, with zeros for those that are new."""
    moved = table.take(origins, axis=0)
    moved[origins < 0] = 0
    return moved


class _Twins(NamedTuple):
    """The training rows that have a twin, in sets whose twins have the same labels."""

    rows: Sequence[Ints]
    sizes: Ints  # sets x labels: how many rows of each label one group of twins has

    @classmethod
    def of(cls, data: Dataset) -> "_Twins":
        firsts = first_twins(data)
        rows = np.flatnonzero(np.bincount(firsts)[firsts] > 1)
        groups = np.unique(firsts[rows], return_inverse=True)[1]
        sizes = np.zeros((groups.max(initial=-1) + 1, len(data.labels)), dtype=np.int32)
        np.add.at(sizes, (groups, data.codes[rows]), 1)
        distinct, sets = np.unique(sizes, axis=0, return_inverse=True)
        sets = sets.ravel()[groups]
        ends = np.cumsum(np.bincount(sets))
        return cls(np.split(rows[np.argsort(sets, kind="stable")], ends)[:-1], distinct)


def _held_out(part: Dataset, first_row: int, counts: Counts, twins: _Twins) -> list[Predictions]:
    inputs, is_alone, found = _counted(counts, part), np.ones(len(part.codes), dtype=bool), []
    for positions, taken in zip(twins.rows, twins.sizes, strict=True):
        rows = positions[(positions >= first_row) & (positions < first_row + len(part.codes))]
        rows -= first_row
        is_alone[rows] = False
        if len(rows) and (taken < counts.sizes).all():
            found.append(Predictions.of(part, rows, counts.twin_scores(inputs[rows], taken), BITS))
    for code in np.flatnonzero(counts.sizes > 1).tolist():
        rows = np.flatnonzero((part.codes == code) & is_alone)
        found.append(Predictions.of(part, rows, counts.held_out_scores(inputs[rows], code), BITS))
    # Without the part, which stays where it is.
    return [replace(own, rows=own.rows + first_row, table=cast(Dataset, None)) for own in found]
