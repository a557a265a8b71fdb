"""Models that share one output out among the features, measured from a reference row."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import holds_tokens
from nbx_widgets.data.matrices import blocks, stacked
from nbx_widgets.data.query import Query
from nbx_widgets.data.types import Floats, Ints, Label, Sparse, code_of
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.input_format import Reads
from nbx_widgets.models.pipelines.rows import UNNAMED_LABEL, RowsOfX, pipeline_of
from nbx_widgets.models.pipelines.transformers import Cells, TokenColumn

UNGROUPED = "other features"


@dataclass(frozen=True, eq=False)
class Reference:
    """The row that others are compared with."""

    inputs: Floats
    cells: Mapping[str, object]  # by feature, in the user's units; the mean of a category is None
    is_mean: bool = False


@dataclass(frozen=True)
class Settings:
    method: str = "reference"
    reference: Reference | None = None
    threshold: float | None = None
    steps: int | None = None
    labels: tuple[Label, Label] | None = None  # None compares the favourite with the contender


class Split(NamedTuple):
    """For each row, baseline + contributions = output, less any threshold."""

    outputs: Floats
    baselines: Floats
    contributions: Floats  # rows x features
    pairs: Ints | None  # rows x the two labels compared


def contribution_data(fitted: Fitted, reads: Reads, labels: tuple[Label, ...]) -> Dataset:
    data = fitted.dataset(reads, labels)
    if not data.encoder.is_fixed:  # a built-in model's own table
        return data
    return RowsOfX.of(data)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContributionModel(Model):
    options: Mapping[str, Any] = field(default_factory=dict)  # the user's, for every explanation

    kind: ClassVar[str]  # names the family in an explanation's JSON
    setting_names: ClassVar[tuple[str, ...]] = ("reference",)

    @abstractmethod
    def split(self, inputs: Sparse, settings: Settings, pairs: Ints | None = None) -> Split:
        """`pairs` overrules the labels of the settings, row by row."""

    @property
    def target(self) -> str:
        return "output" if self.data.label_column == UNNAMED_LABEL else self.data.label_column

    @property
    def description(self) -> str:
        return self.name

    @property
    def explains_lead(self) -> bool:
        """Whether its output is one label's lead over another, and not a probability or number."""
        return False

    def checked(self) -> Self:
        """Report a bad option now, and not at the first explanation."""
        _ = self.settings, self.groups
        return self

    @cached_property
    def settings(self) -> Settings:
        options = {
            name: own for name, own in self.options.items() if name not in ("groups", "name")
        }
        return self.configured(options, Settings(reference=self._typical_row()))

    def configured(self, options: Mapping[str, Any], settings: Settings | None = None) -> Settings:
        """Settings with a user's options, checked against the model."""
        settings = settings or self.settings
        for name, value in options.items():
            if name not in self.setting_names:
                raise not_found(f"option for a {self.kind} model", name, self.setting_names)
            if name == "reference" and value is None:
                continue
            settings = replace(settings, **{name: self._setting(name, value)})
        return settings

    def threshold_in(self, settings: Settings) -> float | None:
        """The threshold on the second of two labels that these settings stand for."""
        return self.threshold

    def _setting(self, name: str, value: Any) -> Any:
        if name == "reference":
            query = self.data.encoder.encode(value)
            return Reference(self.row_of(query).toarray()[0], self.cells_by_feature(query.cells))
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

    def _typical_row(self) -> Reference | None:
        data, features, rows = self.data, self.features, self.data.typical_positions
        if not len(rows):
            return None
        inputs, cells = self.typical_inputs, dict[str, object]()
        by_feature = np.bincount(data.encoder.owners, inputs, len(features)).tolist()
        for feature, name in enumerate(features.names):
            kind = data.encoder.columns[features.columns[feature]].kind
            if kind == "number":
                cells[name] = float(pd.Series(data.values[feature][rows]).mean())
            else:
                cells[name] = by_feature[feature] if holds_tokens(kind) else None
        return Reference(inputs, cells, is_mean=True)

    def row_of(self, query: Query) -> Sparse:
        return stacked([query.as_read], len(self.data.encoder.owners))

    def cells_by_feature(
        self, cells: Cells, names: Iterable[str] | None = None
    ) -> dict[str, object]:
        """A column's cell, and a token's amount."""
        features, columns = self.features, self.data.encoder.columns
        amounts = {
            name: column.amounts(cells[name])
            if isinstance(column, TokenColumn)
            else Counter(map(column.key, column.pieces(cells.get(name))))
            for name, column in columns.items()
            if holds_tokens(column.kind)
        }

        def cell(feature: int) -> object:
            column = features.columns[feature]
            return (
                amounts[column].get(columns[column].key(features.tokens[feature]), 0)
                if column in amounts
                else cells.get(column)
            )

        return {
            name: cell(features.positions[name])
            for name in (features.names if names is None else names)
        }

    def by_feature(self, by_input: Floats) -> Floats:
        """From rows x inputs to rows x features."""
        owners = self.data.encoder.owners
        entries = np.ones(len(owners)), (owners, np.arange(len(owners)))
        summed: Floats = (
            sparse.csr_array(entries, (len(self.features), len(owners))) @ by_input.T
        ).T
        return summed

    @cached_property
    def groups(self) -> dict[str, list[int]]:
        """The features of each of the user's groups."""
        groups, features = self.options.get("groups"), self.features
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
                    own = [at for at, column in enumerate(features.columns) if column == name]
                else:
                    own = [features.position(name)]
                if not free.issuperset(own):
                    raise NbxError(f"groups names {name!r} twice. A feature belongs to one group.")
                free -= set(own)
                if own:
                    gathered.setdefault(str(group), []).extend(own)
        if groups and free:
            gathered.setdefault(UNGROUPED, []).extend(sorted(free))
        return gathered

    @cached_property
    def row_scores(self) -> Floats:
        """Those of the data's rows."""
        return self.scores(self.inputs)

    def parts(self, inputs: Sparse, pairs: Ints) -> Sparse:
        settings = self.plain_settings
        splits = (self.split(inputs[own], settings, pairs[own]) for own in blocks(*inputs.shape))
        return sparse.vstack([sparse.csr_array(own.contributions) for own in splits], format="csr")

    @property
    def plain_settings(self) -> Settings:
        """For the parts of many rows."""
        return Settings(reference=self.settings.reference)

    def offsets(self, a: int, b: int, *, from_typical: bool) -> Floats | None:
        return None

    def unexplained(self, query: Query, scores: Floats) -> float:
        row = self.row_of(query)
        output, baseline, parts, _ = self.split(
            row, Settings(reference=Reference(np.zeros(row.shape[1]), {}))
        )
        size = max(np.abs(parts).sum() + abs(baseline[0]), 1.0)
        return float(abs(output[0] - baseline[0] - parts.sum()) / size)
