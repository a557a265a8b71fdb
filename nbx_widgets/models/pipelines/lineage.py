"""Which raw column, and which token of it, each of a model's inputs comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.errors import NbxError
from nbx_widgets.models.pipelines.steps import NoExactMethodError, flattened, is_a

_SCALERS = (
    "StandardScaler",
    "MinMaxScaler",
    "MaxAbsScaler",
    "RobustScaler",
    "PowerTransformer",
    "QuantileTransformer",
    "Binarizer",
)


class Origin(NamedTuple):
    column: int
    token: str | None = None
    is_raw: bool = True  # still the cell's own value


class Categories(NamedTuple):
    values: Any  # an array, in the type that the pipeline was fitted on
    is_closed: bool  # the pipeline refuses any other value


@dataclass
class Lineage:
    """What `through` has learnt about the raw columns, by their position."""

    vectorisers: dict[int, list[Any]] = field(default_factory=dict)
    categories: dict[int, Categories] = field(default_factory=dict)
    imputed: dict[int, object] = field(default_factory=dict)  # what stands for a missing value
    coupled: set[int] = field(default_factory=set)  # normalised together, so each moves the rest
    thresholds: dict[int, float] = field(default_factory=dict)  # what a count must exceed
    by_column: bool = False  # some step treats the input as a table, and not as a bag of tokens
    moves_zero: bool = False  # so an absent token need not reach the model as 0
    weighs_tokens: bool = False

    @classmethod
    def of(cls, steps: Sequence[Any], width: int) -> tuple["Lineage", list[Origin]]:
        """Trace the steps from so many raw columns, and return where each output comes from."""
        lineage = cls()
        try:
            return lineage, lineage.through(steps, [Origin(place) for place in range(width)])
        except (AttributeError, ValueError) as error:  # fitted attributes are missing
            raise NbxError("A step of the pipeline is not fitted. Call fit first.") from error

    def through(self, steps: Sequence[Any], origins: list[Origin]) -> list[Origin]:
        for step in steps:
            origins = self._step(step, origins)
        return origins

    def _step(self, step: Any, origins: list[Origin]) -> list[Origin]:
        if hasattr(step, "trace"):  # one of this package's own steps
            return list(step.trace(self, origins))
        if is_a(step, "CountVectorizer"):
            return self._vectorised(step, origins)
        if is_a(step, "SelectorMixin"):
            return [origins[place] for place in step.get_support(indices=True)]
        if is_a(step, "FeatureUnion"):
            parts = [part for _, part in step.transformer_list if part != "drop"]
            return [origin for part in parts for origin in self.through(flattened(part), origins)]
        if is_a(step, "TfidfTransformer", "Normalizer"):
            self.weighs_tokens |= is_a(step, "TfidfTransformer")
            self.coupled.update(origin.column for origin in origins if step.norm)
            return _changed(origins)
        if is_a(step, "Binarizer"):
            self.thresholds |= {origin.column: step.threshold for origin in origins}
        if is_a(step, *_SCALERS):
            self.moves_zero |= not _keeps_zero(step)
            return _changed(origins)
        self.by_column = True
        if is_a(step, "ColumnTransformer"):
            return [
                origin
                for _, part, chosen in step.transformers_
                if part != "drop" and (given := [origins[at] for at in places_of(step, chosen)])
                for origin in self.through(flattened(part), given)
            ]
        if is_a(step, "SimpleImputer"):
            return self._imputed(step, origins)
        if is_a(step, "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"):
            return self._encoded(step, origins)
        if is_a(step, "KBinsDiscretizer"):
            self.moves_zero = True
            is_one_hot = step.encode != "ordinal"
            return _repeated(origins, step.n_bins_) if is_one_hot else _changed(origins)
        raise NoExactMethodError(
            f"No feature can be followed through the pipeline's {type(step).__name__} step."
        )

    def _vectorised(self, step: Any, origins: list[Origin]) -> list[Origin]:
        if step.input != "content":
            raise NbxError(
                f"The vectoriser reads files (input={step.input!r}). Fit it on the texts instead."
            )
        column = origins[0].column
        self.vectorisers.setdefault(column, []).append(step)
        if getattr(step, "norm", None):
            self.coupled.add(column)
        return [Origin(column, str(token), False) for token in step.get_feature_names_out()]

    def _imputed(self, step: Any, origins: list[Origin]) -> list[Origin]:
        for origin in origins:
            self.imputed.setdefault(origin.column, step.missing_values if origin.is_raw else np.nan)
        is_kept = ~pd.isna(step.statistics_) | step.keep_empty_features
        flagged = step.indicator_.features_ if step.add_indicator else []
        kept = [origins[place] for place in np.flatnonzero(is_kept)]
        return kept + _changed([origins[place] for place in flagged])

    def _encoded(self, step: Any, origins: list[Origin]) -> list[Origin]:
        self.moves_zero |= any(origin.token is not None for origin in origins)
        for origin, values in zip(origins, step.categories_, strict=True):
            if origin.is_raw:
                is_closed = getattr(step, "handle_unknown", None) == "error"
                self.categories[origin.column] = Categories(values, is_closed)
        if is_a(step, "OrdinalEncoder"):
            return _changed(origins)
        if is_a(step, "TargetEncoder"):
            return _repeated(origins, [len(step.encodings_) // len(origins)] * len(origins))
        widths = np.array([len(values) for values in step.categories_])
        for place, rare in enumerate(getattr(step, "infrequent_categories_", ())):
            widths[place] -= 0 if rare is None else len(rare) - 1
        if step.drop_idx_ is not None:
            widths -= [dropped is not None for dropped in step.drop_idx_]
        return _repeated(origins, widths)


def wrong_width(given: int, name: str, fitted: int) -> NbxError:
    return NbxError(
        f"The pipeline gives {given:,} values a row, but its {name} was fitted on {fitted:,}. "
        "Fit the pipeline as a whole."
    )


def _changed(origins: list[Origin]) -> list[Origin]:
    return [Origin(o.column, o.token, False) if o.is_raw else o for o in origins]


def _repeated(origins: list[Origin], widths: Any) -> list[Origin]:
    return [
        origin
        for origin, width in zip(_changed(origins), widths, strict=True)
        for _ in range(width)
    ]


def _keeps_zero(scaler: Any) -> bool:
    """Tell whether a scaler can take a sparse matrix, and so leaves an absent token at 0."""
    if is_a(scaler, "Binarizer"):
        return bool(scaler.threshold >= 0)
    if is_a(scaler, "StandardScaler"):
        return not scaler.with_mean
    if is_a(scaler, "RobustScaler"):
        return not scaler.with_centering
    return is_a(scaler, "MaxAbsScaler")


def places_of(transformer: Any, chosen: Any) -> list[int]:
    """Return the positions that a ColumnTransformer's choice of columns stands for."""
    places = pd.Series(range(transformer.n_features_in_))
    keys = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.atleast_1d(chosen)
    if any(isinstance(key, str) for key in keys):
        found = places.set_axis(transformer.feature_names_in_).loc[chosen]
    else:
        found = places.iloc[list(chosen) if isinstance(chosen, pd.Series | tuple) else chosen]
    return [int(place) for place in np.atleast_1d(found)]
