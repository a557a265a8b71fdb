"""Explanations as users hold them: pandas views of the numbers, with their exports."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from nbx_widgets.analysis.attribution import gain_parts
from nbx_widgets.analysis.explanation import Explanation, Pair
from nbx_widgets.caching import weak_cache
from nbx_widgets.data.types import Floats, Ints, Label, plain_id
from nbx_widgets.errors import not_found
from nbx_widgets.models.label_terms import LabelTerms
from nbx_widgets.models.model import Contributions, Model
from nbx_widgets.views.picture import Picture
from nbx_widgets.views.report import documents

VERSION = 1  # of the JSON, whose keys docs/reference.md lists
_CHARTS = "waterfall", "rows"


class LabelExplanation(Explanation):
    """Why a query got its label: each feature's term for each label."""

    def __repr__(self) -> str:
        lead = f"{self.lead:.2f}{' bits' if self.unit == 'bits' else ''}"
        return f"<Explanation: {self.favourite!r}, {lead} ahead of {self.contender!r}>"

    @property
    def _terms(self) -> LabelTerms:
        assert self.label_terms is not None
        return self.label_terms

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.model.labels

    @property
    def unit(self) -> str:
        """The unit of terms, gains and scores: "bits", "probability" or "score"."""
        return self.model.scale.unit

    @property
    def has_probabilities(self) -> bool:
        return self.model.scale.link is not None

    @property
    def gains_are_odds(self) -> bool:
        """Whether 2 ** total_gain(a, b) is the ratio of the two labels' probabilities."""
        return self.unit == "bits"

    @property
    def probabilities(self) -> "pd.Series[float]":
        """The probability of each label, largest first."""
        return _ranked(self, self.chances, "probability")

    @property
    def scores(self) -> "pd.Series[float]":
        """Each label's decision function or, in bits, its log probability; largest first.

        A decision function with one output is the second label's; the first then scores 0.
        """
        scores = self.true_scores
        if self.unit == "bits":
            scores = scores - scores.max()
            scores = scores - np.log2(np.exp2(scores).sum())
        return _ranked(self, scores, "score")

    @property
    def terms(self) -> pd.DataFrame:
        """The terms, as features x labels; minus infinity where a feature rules a label out."""
        terms = self._terms.terms(np.arange(len(self.features)))
        for code, blamed in self._terms.ruled_out.items():
            terms[blamed, code] = -np.inf
        return pd.DataFrame(terms, self.features.index, self.model.label_index.copy())

    def gains(self, a: Label, b: Label) -> "pd.Series[float]":
        """Return how far each feature speaks for label `a` over label `b`."""
        gains = self._terms.true_gains(self.code(a), self.code(b))
        return pd.Series(gains, index=self.features.index, name="gain")

    def to_svg(self, focus: Iterable[str] | None = None) -> str:
        """Draw a figure: the verdict, the explanation graph and the gains.

        `focus` names up to 10 features to draw in place of the default ones.
        """
        return documents.figure(Picture.as_in_papers(self, focus))

    def to_html(self, focus: Iterable[str] | None = None) -> str:
        """Write a page that needs no script and no network. It quotes some training rows."""
        return documents.report(Picture.as_in_papers(self, focus))

    _repr_svg_ = to_svg  # in a notebook, a picture that is still there when no kernel is

    def to_dict(
        self, focus: Sequence[str] | None = None, compared: Pair | None = None
    ) -> dict[str, Any]:
        """Return plain data, ready for JSON; by default, with the paper's focus and the top two."""
        terms, tally, row = self._terms, self._terms.tally, self.row
        features = self.positions(self.focus if focus is None else focus)
        pair = compared or (self.favourite, self.contender)
        gain = self.lead if pair == self.top_pair else self.total_gain(*pair)
        parts = gain_parts(terms, self.present, *map(self.code, pair))
        bars = terms.bars(features, np.arange(len(self.labels)))

        def by_label(values: Floats | Ints) -> dict[Label, Any]:
            return {self.labels[code]: values[code].item() for code in self.by_score}

        def entry(place: int, feature: int) -> dict[str, Any]:
            slot = self.slot_of(feature)
            return {
                "feature": self.features.names[feature],
                "description": self.describe(feature),
                "present": slot is not None,
                "value": None if slot is None else self.features.value_of(slot),
                "terms": by_label(bars.focus[place]),
                "counts": by_label(tally.counts(features)[place]) if tally else None,
            }

        scores = zip(by_label(self.score_array), self.scores.tolist(), strict=True)
        plain: dict[str, Any] = {
            "version": VERSION,
            "favourite": self.favourite,
            "contender": self.contender,
            "tie": self.is_tie,
            "model": self.model.name,
            "unit": self.unit,
            "probabilities": by_label(self.chances) if self.has_probabilities else None,
            "scores": {label: score if math.isfinite(score) else None for label, score in scores},
            "ruled_out": {self.labels[code]: names for code, names in self.ruled_out.items()},
            "training_rows": len(self.model.data),
            "row": row and {"id": plain_id(row.id), "label": row.label, "held_out": row.held_out},
            "total_gain": gain if math.isfinite(gain) else None,
            "gain_parts": parts._asdict() if math.isfinite(gain) else None,
            "focus": [entry(place, feature) for place, feature in enumerate(features.tolist())],
            "prior": by_label(bars.prior),
            "residual": by_label(bars.residual),
            "label_sizes": by_label(tally.sizes) if tally else None,
            "ignored": self.ignored,
        }
        if row and row.is_test:
            plain["row"]["test"] = True
        if pair != self.top_pair:
            plain["compared"] = list(pair)
        if self.model.threshold is not None:
            plain["threshold"] = self.model.threshold
        return plain | _estimates(self)


class OutputExplanation(Explanation):
    """Why a query got its output: baseline + contributions + error = output - threshold."""

    def __repr__(self) -> str:
        return f"<Explanation by {self.method!r}: output {self.output:.6g}>"

    @property
    def method(self) -> str:
        return self.settings.method

    @property
    def threshold(self) -> float | None:
        return self.settings.threshold

    @property
    def labels(self) -> Pair | None:
        """The label that a positive contribution speaks for, and the one it speaks against."""
        return self.output_labels

    @property
    def output(self) -> float:
        """The model's output; under a softmax, the first label's logit minus the second's."""
        return float(self.output_parts.outputs[0])

    @property
    def baseline(self) -> float:
        return float(self.output_parts.baselines[0])

    @property
    def contributions(self) -> "pd.Series[float]":
        """Each feature's part, in the order of the columns and the units of the output."""
        parts = self.output_parts.parts[0]
        return pd.Series(parts, index=self.features.index, name="contribution", copy=True)

    @property
    def group_contributions(self) -> "pd.Series[float]":
        """Each group's part; without `groups=`, each feature's."""
        parts = self.output_parts.parts[0]
        sums = {name: parts[features].sum() for name, features in self.settings.groups.items()}
        return pd.Series(sums, name="contribution") if sums else self.contributions

    @property
    def error(self) -> float:
        """The completeness error: what the parts leave unexplained."""
        return float(self.output_parts.errors[0])

    @property
    def cancellation(self) -> float:
        """The share of the parts that cancel out, from 0 to 1."""
        return float(self.output_parts.cancellations[0])

    @property
    def probabilities(self) -> "pd.Series[float]":
        """The probability of each label, largest first."""
        _ = self.ranking  # which says what to read instead, for a number
        return _ranked(self, self.chances, "probability")

    def to_svg(self, chart: Literal["waterfall", "rows"] = "waterfall") -> str:
        """Draw the verdict and the waterfall, or stacked bars for the rows around this one."""
        if chart not in _CHARTS:
            raise not_found("chart", chart, _CHARTS)
        draw = documents.rows_figure if chart == "rows" else documents.figure
        return draw(Picture.as_in_papers(self))

    def to_html(self) -> str:
        """Write a page that needs no script and no network. It quotes the nearest rows."""
        return documents.report(Picture.as_in_papers(self))

    _repr_svg_ = to_svg

    def to_dict(
        self, focus: Sequence[str] | None = None, compared: Pair | None = None
    ) -> dict[str, Any]:
        """Return plain data, ready for JSON. It has every part, whatever is in focus."""
        row, labels = self.row, self.labels
        reference = self.settings.reference
        if self.method not in ("reference", "integrated_gradients") or (
            reference and reference.is_blank
        ):
            reference = None
        chances = self.probabilities.items() if labels else ()
        return {
            "version": VERSION,
            "kind": self.model.family,
            "method": self.method,
            "threshold": self.threshold,
            "steps": self.settings.steps,
            "output": self.output,
            "baseline": self.baseline,
            "contributions": self.contributions.to_dict(),
            "groups": self.group_contributions.to_dict() if self.settings.groups else None,
            "error": self.error,
            "cancellation": self.cancellation,
            "labels": labels and list(map(_plain, labels)),
            "favourite": _plain(self.favourite) if labels else None,
            "probabilities": {_plain(label): chance for label, chance in chances} or None,
            "values": _plain_cells(self.model.data.featurizer.by_feature(self.query.cells)),
            "reference": reference and _plain_cells(reference.cells),
            "row": row and {"id": _plain(row.id), "actual": _plain(row.label), "test": row.is_test},
            "training_rows": len(self.model.data),
            **_estimates(self),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """Many rows at once. For each, baseline + contributions + error = output - threshold."""

    model: Model
    ids: "pd.Index[Any]"
    found: Contributions

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Explanations of {len(self):,} rows by {self.found.settings.method!r}>"

    @property
    def is_exact(self) -> bool:
        return self.model.capabilities.is_exact and self.found.settings.is_exact

    @property
    def output(self) -> "pd.Series[float]":
        return pd.Series(self.found.outputs, index=self.ids, name="output", copy=True)

    @property
    def baseline(self) -> "pd.Series[float]":
        return pd.Series(self.found.baselines, index=self.ids, name="baseline", copy=True)

    @property
    def contributions(self) -> pd.DataFrame:
        """The parts, as rows x features."""
        return pd.DataFrame(self.found.parts, self.ids, self.model.features.index, copy=True)

    @property
    def error(self) -> "pd.Series[float]":
        return pd.Series(self.found.errors, index=self.ids, name="error")

    @property
    def labels(self) -> pd.DataFrame | None:
        """The two labels that each row compares; None for a model that predicts a number."""
        if self.found.pairs is None:
            return None
        names = np.array(self.model.labels, dtype=object)
        return pd.DataFrame(names[self.found.pairs], self.ids, ["for", "against"])


PublicExplanation: TypeAlias = LabelExplanation | OutputExplanation


def explanation_type(model: Model) -> type[PublicExplanation]:
    return LabelExplanation if model.capabilities.has_label_terms else OutputExplanation


@weak_cache
def as_public(explanation: Explanation) -> PublicExplanation:
    """Return the same explanation as users hold it."""
    values = {each.name: getattr(explanation, each.name) for each in fields(explanation)}
    values["before"] = explanation.before and as_public(explanation.before)
    return explanation_type(explanation.model)(**values)


def _ranked(explanation: Explanation, values: Floats, name: str) -> "pd.Series[float]":
    order = explanation.by_score
    index = explanation.model.label_index.take(order)
    return pd.Series(values[order], index=index, name=name, copy=False)


def _estimates(explanation: Explanation) -> dict[str, Any]:
    """Return the keys that only an estimate has."""
    errors = explanation.standard_errors()
    if errors is None:
        return {} if explanation.model.capabilities.is_exact else {"is_exact": False}
    return {"is_exact": False, "standard_errors": errors[errors > 0].to_dict()}


def _plain(value: Any) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    return value if isinstance(value, str | int | float) else str(value)


def _plain_cells(cells: Mapping[str, object]) -> dict[str, object]:
    return {name: _plain(cell) for name, cell in cells.items()}
