"""Scalers and one-hot encoders, read as wires from the user's columns to the network's inputs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError

from .inputs import Categories, Wire


class Wiring:
    def __init__(self) -> None:
        self.categories: dict[int, Categories] = {}

    def columns(self, count: int) -> list[Wire]:
        return [Wire(column) for column in range(count)]

    def through(self, steps: Iterable[Any], wires: list[Wire]) -> list[Wire]:
        for step in steps:
            wires = self._step(step, wires)
        if mixed := [w for w in wires if w.codes is None and w.column in self.categories]:
            raise NbxError(
                f"Column number {mixed[0].column} is used both as a number and as a category. "
                "Give the pipeline a copy of it for one of the two."
            )
        return wires

    def _step(self, step: Any, wires: list[Wire]) -> list[Wire]:
        if step is None or step == "passthrough":
            return wires
        if step == "drop":
            return []
        if isinstance(step, Pipeline):
            return self.through((part for _, part in step.steps), wires)
        if isinstance(step, ColumnTransformer):
            return self._branches(step, wires)
        if isinstance(step, preprocessing.OneHotEncoder):
            return self._indicators(step, wires)
        scales, offsets = (np.broadcast_to(part, len(wires)) for part in scaling_of(step))
        return [
            wire._replace(scale=wire.scale * scale, offset=wire.offset * scale + offset)
            for wire, scale, offset in zip(wires, scales.tolist(), offsets.tolist(), strict=True)
        ]

    def _branches(self, step: Any, wires: list[Wire]) -> list[Wire]:
        require_fitted(step)
        places = pd.Series(range(len(wires)), index=getattr(step, "feature_names_in_", None))
        joined = []
        for name, branch, columns in step.transformers_:
            chosen = [wires[place] for place in _chosen(places, columns)]
            weight = (step.transformer_weights or {}).get(name, 1.0)
            joined += [
                wire._replace(scale=wire.scale * weight, offset=wire.offset * weight)
                for wire in (self._step(branch, chosen) if chosen else [])
            ]
        return joined

    def _indicators(self, step: Any, wires: list[Wire]) -> list[Wire]:
        require_fitted(step)
        rare_lists = getattr(step, "infrequent_categories_", [None] * len(wires))
        indicators = []
        for at, wire in enumerate(wires):
            if wire != Wire(wire.column) or wire.column in self.categories:
                raise NbxError("A OneHotEncoder must be the first step that a column goes through.")
            values = step.categories_[at].tolist()
            is_rare = pd.Index(values).isin([] if rare_lists[at] is None else rare_lists[at])
            sets = [{code} for code in np.flatnonzero(~is_rare).tolist()]
            if is_rare.any():
                unknown = [len(values)] if step.handle_unknown != "ignore" else []
                sets.append({*np.flatnonzero(is_rare).tolist(), *unknown})
            dropped = None if step.drop_idx_ is None else step.drop_idx_[at]
            indicators += [Wire(wire.column, frozenset(on)) for on in sets if dropped not in on]
            self.categories[wire.column] = Categories(tuple(values), step.handle_unknown != "error")
        return indicators


def scaling_of(step: Any) -> tuple[Floats, Floats]:
    """What a scaler multiplies by, and what it then adds."""
    kind = type(step)
    if kind is preprocessing.FunctionTransformer and step.func is None:
        return np.ones(1), np.zeros(1)
    if kind not in _SCALERS or getattr(step, "clip", False):
        clips = "(clip=True)" if getattr(step, "clip", False) else ""
        raise NbxError(
            f"{kind.__name__}{clips} cannot be explained as part of a network. Steps can be "
            f"{', '.join(scaler.__name__ for scaler in _SCALERS)}, OneHotEncoder and "
            "ColumnTransformer. Or pass the last step alone, with rows already transformed."
        )
    require_fitted(step)
    if kind is preprocessing.MinMaxScaler:
        return np.asarray(step.scale_, dtype=float), np.asarray(step.min_, dtype=float)
    scales = 1 / np.asarray(1.0 if step.scale_ is None else step.scale_, dtype=float)
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    return scales, -scales * (0.0 if centre is None else centre)


_SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)


def require_fitted(step: Any) -> None:
    try:
        check_is_fitted(step)
    except (NotFittedError, TypeError):
        raise NbxError(f"{type(step).__name__} is not fitted. Call fit first.") from None


def _chosen(places: "pd.Series[int]", columns: Any) -> list[int]:
    """The positions that a ColumnTransformer's names, numbers, mask or slice stand for."""
    if isinstance(columns, slice):
        is_named = isinstance(columns.start, str) or isinstance(columns.stop, str)
    else:
        columns = np.atleast_1d(columns).tolist()
        is_named = any(isinstance(column, str) for column in columns)
    return list((places.loc if is_named else places.iloc)[columns])
