"""Which raw column, and which token of it, each input of the classifier comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import preprocessing as prep
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion

from nbx_widgets.errors import NbxError

from .steps import flattened, unsupported

_SCALERS = (
    prep.StandardScaler,
    prep.MinMaxScaler,
    prep.MaxAbsScaler,
    prep.RobustScaler,
    prep.PowerTransformer,
    prep.QuantileTransformer,
    prep.Binarizer,
)


class Origin(NamedTuple):
    column: int
    token: str | None = None
    is_raw: bool = True  # still the cell's own value


class Categories(NamedTuple):
    values: list[Any]
    is_closed: bool  # the pipeline refuses any other value


@dataclass
class Lineage:
    """What `through` has learnt about the raw columns, by their position."""

    vectorisers: dict[int, list[Any]] = field(default_factory=dict)
    categories: dict[int, Categories] = field(default_factory=dict)
    imputed: dict[int, object] = field(default_factory=dict)  # what stands for a missing value
    coupled: set[int] = field(default_factory=set)  # normalised together, so each moves the rest
    by_column: bool = False  # some step treats the input as a table, and not as a bag of tokens
    moves_zero: bool = False  # so an absent token need not reach the classifier as 0
    weighs_tokens: bool = False

    def through(self, steps: Sequence[Any], origins: list[Origin]) -> list[Origin]:
        for step in steps:
            origins = self._step(step, origins)
        return origins

    def _step(self, step: Any, origins: list[Origin]) -> list[Origin]:
        if isinstance(step, CountVectorizer):
            return self._vectorised(step, origins)
        if isinstance(step, SelectorMixin):
            return [origins[place] for place in step.get_support(indices=True)]
        if isinstance(step, FeatureUnion):
            parts = [part for _, part in step.transformer_list if part != "drop"]
            return [own for part in parts for own in self.through(flattened(part), origins)]
        if isinstance(step, TfidfTransformer | prep.Normalizer):
            self.weighs_tokens |= isinstance(step, TfidfTransformer)
            self.coupled.update(origin.column for origin in origins if step.norm)
            return _changed(origins)
        if isinstance(step, _SCALERS):
            self.moves_zero |= not _keeps_zero(step)
            return _changed(origins)
        self.by_column = True
        if isinstance(step, ColumnTransformer):
            return [
                own
                for _, part, chosen in step.transformers_
                if part != "drop" and (given := [origins[at] for at in _places(step, chosen)])
                for own in self.through(flattened(part), given)
            ]
        if isinstance(step, SimpleImputer):
            return self._imputed(step, origins)
        if isinstance(step, prep.OneHotEncoder | prep.OrdinalEncoder):
            return self._encoded(step, origins)
        if isinstance(step, prep.KBinsDiscretizer):
            self.moves_zero = True
            return _repeated(origins, step.n_bins_ ** (step.encode != "ordinal"))
        raise unsupported(f"The pipeline's {type(step).__name__} step is not supported.")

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
                is_closed = step.handle_unknown == "error"
                self.categories[origin.column] = Categories(values.tolist(), is_closed)
        if isinstance(step, prep.OrdinalEncoder):
            return _changed(origins)
        widths = np.array([len(values) for values in step.categories_])
        for place, rare in enumerate(getattr(step, "infrequent_categories_", ())):
            widths[place] -= 0 if rare is None else len(rare) - 1
        if step.drop_idx_ is not None:
            widths -= [dropped is not None for dropped in step.drop_idx_]
        return _repeated(origins, widths)


def _changed(origins: list[Origin]) -> list[Origin]:
    return [Origin(o.column, o.token, False) if o.is_raw else o for o in origins]


def _repeated(origins: list[Origin], widths: Any) -> list[Origin]:
    return [own for own, width in zip(_changed(origins), widths, strict=True) for _ in range(width)]


def _keeps_zero(scaler: Any) -> bool:
    """Whether it can take a sparse matrix, and so leaves an absent token at 0."""
    if isinstance(scaler, prep.Binarizer):
        return bool(scaler.threshold >= 0)
    if isinstance(scaler, prep.StandardScaler):
        return not scaler.with_mean
    if isinstance(scaler, prep.RobustScaler):
        return not scaler.with_centering
    return isinstance(scaler, prep.MaxAbsScaler)


def _places(transformer: Any, chosen: Any) -> list[int]:
    """The positions that a ColumnTransformer's choice of columns stands for."""
    places = pd.Series(range(transformer.n_features_in_))
    keys = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.atleast_1d(chosen)
    if any(isinstance(key, str) for key in keys):
        found = places.set_axis(transformer.feature_names_in_).loc[chosen]
    else:
        found = places.iloc[list(chosen) if isinstance(chosen, pd.Series | tuple) else chosen]
    return [int(place) for place in np.atleast_1d(found)]
