"""What an unknown model answers, and how that becomes a score for each label."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.types import TIE, Floats, Label, Sparse
from nbx_widgets.errors import NbxError, in_brief
from nbx_widgets.models.pipelines.recoding import Recoding
from nbx_widgets.models.pipelines.steps import flattened, is_a, several_targets
from nbx_widgets.models.scale import NUMBER, PROBABILITY, Chances, Scale

_SCORE = Scale("score", None)
_SLACK = 1e-4  # of probabilities in float32


@dataclass(frozen=True, eq=False)
class Answers:
    model: Any
    name: str
    method: str | None  # None calls the model itself
    labels: tuple[Label, ...] = ()
    scale: Scale = NUMBER
    names_labels: bool = False  # it gives a label, and no figure for each
    shift: Floats | float = 0.0  # so that the label which a threshold chooses scores highest

    @classmethod
    def of(cls, model: Any, name: str, table: Any, named: Any, seen: list[Label]) -> "Answers":
        """Try a model on a table. `named` is the labels option; `seen` are the values of y."""
        final = (flattened(model) or [model])[-1]
        is_thresholded = is_a(final, "BaseThresholdClassifier")
        methods = ["predict_proba", "decision_function", "predict"]
        if is_thresholded and final.response_method != "auto":
            methods.insert(0, final.response_method)
        if is_a(final, "BaseSVC"):  # its probabilities can favour another label than it predicts
            methods.insert(0, methods.pop(1))
        if is_a(final, "OutlierMixin") or getattr(final, "decision_function_shape", "") == "ovo":
            methods.remove("decision_function")  # which has no column for each label
        if any(map(pd.api.types.is_list_like, getattr(model, "classes_", ()))):
            raise several_targets(name)
        answers = cls(
            model, name, next((method for method in methods if hasattr(model, method)), None)
        )
        given = answers._ask(table)
        labels = _labels(model, named, seen, given, name)
        if not labels:
            return answers
        is_figures = given.dtype.kind in "fiub" and answers.method != "decision_function"
        gives_classes = answers.method == "predict" and hasattr(model, "classes_")
        is_share = is_figures and bool(((given >= -_SLACK) & (given <= 1 + _SLACK)).all())
        is_one_of = given.dtype.kind != "f" and bool(
            np.isin(given, np.array(labels, dtype=object)).all()
        )
        if given.shape[1] == 1 and (gives_classes or is_one_of or given.dtype.kind not in "fiub"):
            return replace(answers, labels=labels, scale=_SCORE, names_labels=True)
        if given.shape[1] != len(labels) and (given.shape[1], len(labels)) != (1, 2):
            raise NbxError(
                f"{name} gives {given.shape[1]:,} values a row, but there are {len(labels):,} "
                f"labels: {listed(labels)}. Name one for each value, in order, with labels=."
            )
        is_share &= given.shape[1] == 1 or np.allclose(given.sum(axis=1), 1, atol=_SLACK)
        answers = replace(answers, labels=labels, scale=PROBABILITY if is_share else _SCORE)
        return answers._with_threshold(final) if is_thresholded else answers

    def _with_threshold(self, final: Any) -> "Answers":
        threshold: Any = getattr(final, "best_threshold_", getattr(final, "threshold", "auto"))
        if threshold == "auto":
            return self
        positive = getattr(final, "pos_label", None)
        if hasattr(final, "_curve_scorer"):  # a tuned one has it from its scoring
            positive = final._curve_scorer._get_pos_label()
        towards_second = np.array([1.0, -1]) * (-1 if positive == self.labels[0] else 1)
        threshold -= 2 * TIE  # the positive label wins where it equals the threshold
        if self.scale.link is None:
            return replace(self, shift=towards_second * threshold / 2)
        shift = towards_second * (threshold - 0.5)
        return replace(self, shift=shift, scale=replace(self.scale, link=Chances(shift)))

    def _ask(self, table: Any) -> Any:
        count = table.shape[0] if hasattr(table, "shape") else len(table)
        try:
            # Its warnings would be about rows that we made up, or names that LightGBM did.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                given = np.asarray((getattr(self.model, self.method or "__call__"))(table))
        except Exception as error:  # the user's own code may raise anything
            reason = in_brief(error)
            raise NbxError(
                f"{self.name} failed on these rows, with {type(error).__name__}: {reason}"
            ) from error
        if given.dtype == object and any(map(pd.api.types.is_list_like, given.flat[:1])):
            raise NbxError(
                f"{self.name} answers each row with a {type(given.flat[0]).__name__}. Wrap it in a "
                "function that gives a label or a number for each row, or a probability for each "
                "row and label."
            )
        if given.ndim not in (1, 2) or len(given) != count:
            raise NbxError(
                f"Given {count:,} rows, {self.name} answered with the shape {given.shape}. It must "
                "give a number for each row, or a probability for each row and label."
            )
        return given.reshape(count, -1)

    def scores(self, table: Any) -> Floats:
        given = self._ask(table)
        if self.names_labels:
            codes = pd.Index(self.labels).get_indexer(pd.Index(given[:, 0]))
            if (codes < 0).any():
                stray = given[codes.argmin()].tolist()[0]
                raise NbxError(f"{self.name} answered {stray!r}. Name every label with labels=.")
            return np.eye(len(self.labels))[codes]
        scores = given.astype(float)
        if not np.isfinite(scores).all():
            raise NbxError(
                f"{self.name} gave no finite answer for some values. It must take any mix of the "
                "values in X and in the query."
            )
        if scores.shape[1] < len(self.labels):  # the one value speaks for the second label
            scores = np.hstack([1 - scores if self.scale.link else 0 * scores, scores])
        shifted: Floats = scores + self.shift
        return shifted


@dataclass(frozen=True, eq=False)
class EstimatorScorer:
    """Scores from the estimator's own method."""

    answers: Answers
    recoding: Recoding
    factor: float = 1.0  # these two undo the scaling of a target
    offset: float = 0.0

    @property
    def scale(self) -> Scale:
        return self.answers.scale

    def scores(self, inputs: Sparse) -> Floats:
        width = self.recoding.dense_width
        tables = (self.recoding.table(inputs[rows]) for rows in blocks(inputs.shape[0], width))
        scores: Floats = np.concatenate(list(map(self.answers.scores, tables)))
        return scores * self.factor + self.offset


def _labels(model: Any, named: Any, seen: list[Label], given: Any, name: str) -> tuple[Label, ...]:
    """Work out the model's labels; none for a number."""
    if named is not None:
        labels = tuple(np.asarray(named, dtype=object).tolist()) if np.ndim(named) == 1 else ()
        if len(labels) < 2 or len(set(labels)) < len(labels):
            raise NbxError(f"labels lists two or more different labels, in order; not {named!r}.")
        return labels
    classes = getattr(model, "classes_", None)
    is_estimator = hasattr(model, "get_params")
    if classes is not None:
        return tuple(np.asarray(classes).tolist())
    if is_estimator and given.shape[1] > 1 and not hasattr(model, "predict_proba"):
        raise several_targets(name)
    if is_a((flattened(model) or [model])[-1], "OutlierMixin"):
        return -1, 1
    has_words = (
        any(isinstance(label, str | bool) for label in seen) or given.dtype.kind not in "fiu"
    )
    if given.shape[1] == 1 and not has_words:
        return ()
    found = {*seen, *(given[:, 0].tolist() if given.dtype.kind not in "fiu" else ())}
    if given.shape[1] > 1 and found <= set(range(given.shape[1])):
        return tuple(range(given.shape[1]))
    return tuple(sorted(found, key=lambda label: (isinstance(label, str), label)))
