"""Models that share one output out among the features, measured from a reference row."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.columns import holds_tokens
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import NO_FEATURE, Query
from nbx_widgets.data.types import Floats, Ints, Label, Sparse, code_of
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.model import Capabilities, Contributions, Model, Reference, Settings
from nbx_widgets.models.pipelines.dataset import RowsOfX, pipeline_of
from nbx_widgets.models.pipelines.lineage import InputSpec

UNGROUPED = "other features"


def contribution_data(fitted: Fitted, reads: InputSpec, labels: tuple[Label, ...]) -> Dataset:
    data = fitted.dataset(reads, labels)
    if not data.featurizer.is_fixed:  # a built-in model's own table
        return data
    return RowsOfX.of(data)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContributionModel(Model):
    options: Mapping[str, Any] = field(default_factory=dict)  # the user's, for every explanation

    option_names: ClassVar[tuple[str, ...]] = ("reference",)

    @abstractmethod
    def contributions(
        self, inputs: Sparse, settings: Settings, pairs: Ints | None
    ) -> Contributions:
        """Share out each row's output. `pairs` overrules the labels of the settings."""

    @cached_property
    def capabilities(self) -> Capabilities:
        return replace(super().capabilities, options=self.option_names)

    def checked(self) -> Self:
        """Report a bad option now, and not at the first explanation."""
        self.settings()
        return self

    def settings(self, options: Mapping[str, Any] | None = None) -> Settings:
        return self._applied(options or {}, self._default_settings)

    @cached_property
    def _default_settings(self) -> Settings:
        options = dict(self.options)
        options.pop("name", None)
        groups = self._groups(options.pop("groups", None))
        return self._applied(options, Settings(reference=self._typical_row(), groups=groups))

    def _applied(self, options: Mapping[str, Any], settings: Settings) -> Settings:
        for name, value in options.items():
            if name not in self.option_names:
                raise not_found(f"option for a {self.family} model", name, self.option_names)
            if name != "reference" or value is not None:
                settings = replace(settings, **{name: self._setting(name, value)})
        return settings

    def _setting(self, name: str, value: Any) -> Any:
        if name == "reference":
            query = self.data.featurizer.encode(value)
            cells = self.data.featurizer.by_feature(query.cells)
            return Reference(self.inputs_of(query).toarray()[0], cells)
        if value is None:
            return None
        if not self.labels:
            raise NbxError("This model predicts a number, so it has no labels to compare.")
        if not isinstance(value, tuple | list) or len(value) != 2:
            raise NbxError(
                f"labels must be two labels, such as {self.labels[:2]!r}; not {value!r}."
            )
        first, second = (self.labels[code_of(self.labels, label)] for label in value)
        if first == second:
            raise NbxError(f"labels names {first!r} twice. Choose two different labels.")
        return first, second

    @cached_property
    def mean_inputs(self) -> Floats:
        rows = self.data.typical_positions
        means: Floats = self.inputs[rows].sum(axis=0) / max(len(rows), 1)
        return means

    def _typical_row(self) -> Reference | None:
        data, features, rows = self.data, self.features, self.data.typical_positions
        if not len(rows):
            return None
        inputs, cells = self.typical_inputs, dict[str, object]()
        by_feature = self.by_feature(inputs[None])[0].tolist()
        for feature, name in enumerate(features.names):
            kind = data.featurizer.columns[features.columns[feature]].kind
            if kind == "number":
                cells[name] = float(pd.Series(data.values[feature][rows]).mean())
            else:
                cells[name] = by_feature[feature] if holds_tokens(kind) else None
        return Reference(inputs, cells, is_mean=True)

    def by_feature(self, by_input: Floats) -> Floats:
        """Add rows x inputs up to rows x features."""
        owners = self.data.featurizer.owners
        owned = np.flatnonzero(owners != NO_FEATURE)
        entries = np.ones(len(owned)), (owners[owned], owned)
        summed: Floats = (
            sparse.csr_array(entries, (len(self.features), len(owners))) @ by_input.T
        ).T
        return summed

    def _groups(self, groups: object) -> dict[str, list[int]]:
        """Find the features of each of the user's groups."""
        features = self.features
        if not isinstance(groups, Mapping | None):
            raise NbxError(
                'groups names each group\'s features, as in {"size": ["area", "rooms"]}.'
            )
        columns = pipeline_of(self.data).transformers.input_format.names if groups else ()
        gathered: dict[str, list[int]] = {}
        free = set(range(len(features)))
        for group, members in (groups or {}).items():
            for given in members if pd.api.types.is_list_like(members) else [members]:
                is_place = isinstance(given, int | np.integer) and 0 <= given < len(columns)
                name = columns[given] if is_place and str(given) not in columns else str(given)
                if name in columns and name not in features.positions:  # text, or a dropped column
                    found = [at for at, column in enumerate(features.columns) if column == name]
                else:
                    found = [features.position(name)]
                if not free.issuperset(found):
                    raise NbxError(f"groups names {name!r} twice. A feature belongs to one group.")
                free -= set(found)
                if found:
                    gathered.setdefault(str(group), []).extend(found)
        if groups and free:
            gathered.setdefault(UNGROUPED, []).extend(sorted(free))
        return gathered

    def parts(self, inputs: Sparse, pairs: Ints) -> Sparse:
        reference = self.settings().reference
        settings = Settings("reference" if reference else "floor", reference)
        parts = [
            sparse.csr_array(self.contributions(inputs[block], settings, pairs[block]).parts)
            for block in blocks(*inputs.shape)
        ]
        return sparse.vstack(parts, format="csr")

    def unexplained(self, query: Query, scores: Floats) -> float:
        row = self.inputs_of(query)
        from_zero = Settings(reference=Reference(np.zeros(row.shape[1]), {}))
        found = self.contributions(row, from_zero, None)
        size = max(np.abs(found.parts).sum() + abs(found.baselines[0]), 1.0)
        return float(abs(found.errors[0]) / size)
