"""XGBoost and LightGBM, which work out their trees' Shapley values themselves."""

import json
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.fitted import label_weights
from nbx_widgets.models.pipelines.steps import NoExactMethodError, several_targets
from nbx_widgets.models.trees.ensemble import Boosting, Ensemble

_AFFORDABLE = 500_000  # trees x rows
_AFFORDABLE_CELLS = 1_000_000_000  # rows x outputs x columns


@dataclass(frozen=True, eq=False, kw_only=True)
class LibraryBooster(Ensemble):
    @abstractmethod
    def own_contributions(self, table: Any) -> Any:
        """Ask the library for each row's outputs x columns, with the base as a last column."""

    @property
    @abstractmethod
    def stage_count(self) -> int:
        """The number of stages that it predicts with, which is smaller after stopping early."""

    @property
    def affordable_rows(self) -> int:
        by_trees = _AFFORDABLE // (self.stage_count * len(self.to_scores))
        return max(min(by_trees, _AFFORDABLE_CELLS // self.weighted_width), 10)

    @property
    def weighted_width(self) -> int:
        return len(self.to_scores) * (self.codec.width + 1)

    def contributions(self, table: Any) -> tuple[Floats, Floats]:
        found = self.own_contributions(table).reshape(-1, self.codec.width + 1)
        if sparse.issparse(found):
            found = found.tocsr()
        # Of a vocabulary, the trees use few words.
        kept = found[:, np.append(self.used, self.codec.width)]
        values = np.asarray(kept.toarray() if sparse.issparse(kept) else kept, dtype=float)
        values = values.reshape(table.shape[0], len(self.to_scores), -1).transpose(1, 2, 0)
        return values[:, -1, 0], values[:, :-1]

    def unexplained(self, row: Sparse) -> float:
        table = self.codec.table(row)
        try:
            bases, values = self.contributions(table)
        except Exception as error:  # each library has a type of its own
            name = type(self.estimator).__name__
            raise NoExactMethodError(f"This {name} gives no contributions of its own.") from error
        gaps = self.outputs(table)[0] - bases - values.sum(axis=(1, 2))
        return float(np.abs(gaps @ self.to_scores).max())

    def _boosting(self, leaves: Any, values: list[Floats], **settings: Any) -> Boosting:
        starts = np.cumsum([0, *map(len, values[:-1])])
        return Boosting(
            lambda table: leaves(table).astype(np.intp).reshape(-1, len(values)) + starts,
            np.concatenate(values),
            len(values),
            is_log_loss=len(self.offset) > 1,
            **settings,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class XGBoost(LibraryBooster):
    @property
    def stage_count(self) -> int:
        booster = self.estimator.get_booster()
        return int(getattr(booster, "best_iteration", booster.num_boosted_rounds() - 1)) + 1

    def _predict(self, table: Any, **options: Any) -> Any:
        from xgboost import DMatrix  # imported by now, as this is one of its models

        model = self.estimator
        matrix = DMatrix(
            table, missing=model.missing, enable_categorical=True, feature_types=model.feature_types
        )
        stages = (0, 0 if model.booster == "gblinear" else self.stage_count)
        return model.get_booster().predict(matrix, iteration_range=stages, **options)

    def outputs(self, table: Any) -> Floats:
        outputs: Floats = self._predict(table, output_margin=True, strict_shape=True)
        if outputs.shape[1] != len(self.to_scores):
            raise several_targets(type(self.estimator).__name__)
        return outputs

    @cached_property
    def used(self) -> Ints:
        booster = self.estimator.get_booster()
        names = booster.feature_names or [f"f{at}" for at in range(self.codec.width)]
        splits = booster.get_score()
        return np.flatnonzero([name in splits for name in names])

    def own_contributions(self, table: Any) -> Any:
        return self._predict(table, pred_contribs=True)

    @cached_property
    def _learner(self) -> Any:
        return json.loads(self.estimator.get_booster().save_raw("json"))["learner"]

    def boosting(self, data: Dataset) -> Boosting | None:
        model, trees = self.estimator, self._learner["gradient_booster"]
        losses = "binary:logistic", "multi:softprob", "multi:softmax", "reg:squarederror"
        if self._learner["objective"]["name"] not in losses or trees["name"] != "gbtree":
            return None
        if trees["model"]["gbtree_model_param"]["num_parallel_tree"] != "1":
            return None
        count = len(self.to_scores)
        used = trees["model"]["trees"][: self.stage_count * count]
        return self._boosting(
            lambda table: self._predict(table, pred_leaf=True),
            [np.array(tree["split_conditions"]) for tree in used],  # at a leaf, its value
            rate=model.learning_rate or 0.3,
            penalty=1.0 if model.reg_lambda is None else model.reg_lambda,
            curvature=1.0 if count == 1 else 2.0,
            label_weights=np.array([1, model.scale_pos_weight or 1]) if count == 1 else None,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class LightGBM(LibraryBooster):
    @property
    def stage_count(self) -> int:
        return int(self.estimator.n_estimators_)

    @property
    def affordable_rows(self) -> int:
        """LightGBM goes over every column for every tree."""
        by_columns = _AFFORDABLE_CELLS // (self.stage_count * self.weighted_width)
        return min(super().affordable_rows, max(by_columns, 10))

    def outputs(self, table: Any) -> Floats:
        outputs: Floats = self.estimator.booster_.predict(table, raw_score=True)
        return outputs.reshape(table.shape[0], -1)

    @cached_property
    def used(self) -> Ints:
        return np.flatnonzero(self.estimator.booster_.feature_importance())

    def own_contributions(self, table: Any) -> Any:
        found = self.estimator.booster_.predict(table, pred_contrib=True)
        return sparse.hstack(found) if isinstance(found, list) else found

    @cached_property
    def _leaf_values(self) -> list[Floats]:
        """Its first trees also hold the score that boosting starts from, which no row supplied."""
        text = self.estimator.booster_.model_to_string().splitlines()
        leaves, inner = (
            [np.array(line[len(key) :].split(), float) for line in text if line.startswith(key)]
            for key in ("leaf_value=", "internal_value=")
        )
        for at in range(len(self.to_scores)):
            leaves[at] = leaves[at] - (inner[at] if len(inner[at]) else leaves[at])[0]
        return leaves

    def boosting(self, data: Dataset) -> Boosting | None:
        model, count = self.estimator, len(self.to_scores)
        if (
            model.objective_ not in ("binary", "multiclass", "regression")
            or model.boosting_type == "rf"
        ):
            return None
        return self._boosting(
            lambda table: model.booster_.predict(table, pred_leaf=True),
            self._leaf_values,
            rate=model.learning_rate,
            penalty=model.reg_lambda,
            curvature=count / max(count - 1, 1),
            label_weights=label_weights(model.class_weight, data) if data.labels else None,
        )


def declared_categories(estimator: Any) -> dict[int, list[Any] | None]:
    if hasattr(estimator, "get_booster"):
        booster, known = estimator.get_booster(), None
        places = [place for place, kind in enumerate(booster.feature_types or ()) if kind == "c"]
        if places and hasattr(booster, "get_categories"):  # from 3.1 it insists on their type
            stored = booster.get_categories(export_to_arrow=True)
            known = None if stored.empty() else [values for _, values in stored.to_arrow()]
        return {
            place: known and list(known[place].to_numpy(zero_copy_only=False)) for place in places
        }
    values = estimator.booster_.pandas_categorical or ()
    places = estimator.booster_.params.get("categorical_column", ())
    return dict(zip(places, values, strict=True)) if len(places) == len(values) else {}
