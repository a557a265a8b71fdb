"""A feed-forward network as a model."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import special

from nbx_widgets.data.arrays import blocks, top_two
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.errors import NbxError, Notice, not_found
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.models.model import Capabilities, Contributions, Settings
from nbx_widgets.models.networks.methods import (
    ForwardPass,
    Neuron,
    Parts,
    floor,
    input_magnitudes,
    integrated_gradients,
    rescale,
)
from nbx_widgets.models.networks.network import SOFTMAX, Link, Network, Saturating, forward
from nbx_widgets.models.pipelines.steps import is_a
from nbx_widgets.models.scale import Scale

METHODS = ("reference", "floor", "integrated_gradients")
MOST_STEPS = 1_000_000
_OVERFLOW = "A value is so large that the network overflows. Check its units."


@dataclass(frozen=True, eq=False)
class NetworkScorer:
    network: Network
    scale: Scale

    def scores(self, inputs: Sparse) -> Floats:
        """Return the output or, for labels, log probabilities in bits, less a constant."""
        layers = self.network.layers
        widest, link = max(len(layer.biases) for layer in layers), layers[-1].link
        with np.errstate(all="ignore"):
            ends = [forward(layers, inputs[rows])[-1] for rows in blocks(inputs.shape[0], widest)]
        z, values = (np.concatenate(part) for part in zip(*ends, strict=True))
        if not np.isfinite(z).all():
            raise NbxError(_OVERFLOW)
        if self.scale.unit == "bits" and link != SOFTMAX:
            log_link = special.log_ndtr if link.name == "probit" else special.log_expit
            values = log_link(z * [-1, 1])
        scores: Floats = values / np.log(2) if self.scale.unit == "bits" else values
        return scores


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NetworkModel(ContributionModel):
    network: Network

    family: ClassVar[str] = "network"
    option_names: ClassVar[tuple[str, ...]] = (
        "method",
        "reference",
        "threshold",
        "steps",
        "labels",
    )

    @property
    def _link(self) -> Link:
        return self.network.layers[-1].link

    @property
    def _explains_lead(self) -> bool:
        """Whether its output is one label's lead over another, and not a probability or number."""
        return self._link == SOFTMAX

    @cached_property
    def capabilities(self) -> Capabilities:
        if not self.labels:
            return super().capabilities
        return replace(super().capabilities, unit="log-odds" if self._explains_lead else "chance")

    @property
    def nbytes(self) -> int:
        return 16 * sum(layer.weights.nbytes for layer in self.network.layers)

    @cached_property
    def typical_inputs(self) -> Floats:
        return self.mean_inputs

    def scorer(self) -> NetworkScorer:
        return NetworkScorer(self.network, self.scale)

    def contributions(
        self, inputs: Sparse, settings: Settings, pairs: Ints | None
    ) -> Contributions:
        with np.errstate(all="ignore"):  # an overflow is reported below
            run, pairs = self._run(inputs.toarray(), settings, pairs)
            baselines, contributions = self._parts(run, settings)
            is_finite = np.isfinite(contributions.sum() + baselines.sum() + run.output.z.sum())
        if not is_finite:
            raise NbxError(_OVERFLOW)
        baselines = np.broadcast_to(baselines, len(contributions))
        # From its floor, a saturating neuron's parts are all positive.
        saturates = any(isinstance(layer.link, Saturating) for layer in self.network.layers[1:])
        loses_signs = saturates and settings.method == "floor"
        parts = self.by_feature(contributions)
        return Contributions(run.output.value, baselines, parts, pairs, settings, loses_signs)

    def _run(
        self, inputs: Floats, settings: Settings, pairs: Ints | None
    ) -> tuple[ForwardPass, Ints | None]:
        hidden, last = self.network.layers[:-1], self.network.layers[-1]
        activities = forward(hidden, inputs)
        top = activities[-1].value if hidden else inputs
        if not self.labels:
            pairs = None
        elif pairs is None and self._explains_lead and not settings.labels:
            pairs = top_two(top @ last.weights + last.biases)
        elif pairs is None:
            chosen = list(map(self.labels.index, settings.labels or self.labels[::-1]))
            pairs = np.broadcast_to(chosen, (len(inputs), 2))
        if pairs is not None and self._explains_lead:
            neuron = Neuron.difference(last, pairs[:, 0], pairs[:, 1])
        else:
            # Both links of a probability are symmetric, so the other label's is G(-z).
            signs = np.ones(len(inputs)) if pairs is None else np.where(pairs[:, 0], 1.0, -1.0)
            neuron = Neuron.only(last, signs)
        return ForwardPass(hidden, neuron, inputs, activities, neuron.at(top)), pairs

    def _parts(self, run: ForwardPass, settings: Settings) -> Parts:
        if settings.method == "floor":
            return floor(run, self._magnitudes, settings.threshold, settings.steps)
        if settings.reference is None:
            raise NbxError(
                Notice(
                    "{problem} Pass X, whose mean is used, or a row as reference=; or use "
                    'method="floor".',
                    "no_reference_row",
                    problem=f"The method {settings.method!r} compares with a typical row.",
                )
            )
        method = rescale if settings.method == "reference" else integrated_gradients
        return method(run, settings.reference.inputs, settings.threshold, settings.steps)

    @cached_property
    def _magnitudes(self) -> list[float]:
        rows, hidden = self.inputs[self.data.typical_positions], self.network.layers[:-1]
        each = [input_magnitudes(hidden, rows[at].toarray()) for at in blocks(*rows.shape)]
        magnitudes: list[float] = np.max(each, axis=0).tolist()
        return magnitudes

    def _setting(self, name: str, value: Any) -> Any:
        if name == "method":
            if not isinstance(value, str) or value not in METHODS:
                raise not_found("method", value, METHODS)
            return value
        if name == "threshold" and value is not None:
            return _threshold(value, self._link)
        if name == "steps":
            return checked_steps(value)
        return super()._setting(name, value)

    def checked(self) -> Self:
        threshold = self._deciding_threshold(self.settings())
        return self if threshold == self.threshold else replace(self, threshold=threshold)

    def with_threshold(self, threshold: object) -> Self:
        """Take any value that the output can reach. Between two labels it decides, too."""
        return replace(self, options={**self.options, "threshold": threshold}).checked()

    def with_settings(self, settings: Settings) -> Self:
        return self.using(threshold=self._deciding_threshold(settings))

    def _deciding_threshold(self, settings: Settings) -> float | None:
        """Find the threshold on the second of two labels that these settings stand for."""
        threshold = settings.threshold
        if threshold is None or not self.capabilities.takes_threshold or not 0 < threshold < 1:
            return None
        is_of_first = settings.labels == self.labels and not self._explains_lead
        return 1 - threshold if is_of_first else threshold

    def using(self, **changes: Any) -> Self:
        """The root of an output that is a probability moves with the threshold."""
        other = super().using(**changes)
        if other.threshold != self.threshold and not self._explains_lead:
            vars(other).pop("_default_settings", None)
            vars(other)["options"] = {**self.options, "threshold": other.threshold, "labels": None}
        return other

    def own_answers(self, source: Any, raw: Any) -> Floats:
        if is_a(source, "Module", library="torch"):
            from nbx_widgets.models.networks.pytorch import outputs_of

            outputs = outputs_of(source, raw)
        elif isinstance(source, Network):
            outputs = source.predict(raw)
        else:
            return super().own_answers(source, raw)
        is_one_chance = outputs.shape[1] < len(self.labels)
        return np.hstack([1 - outputs, outputs]) if is_one_chance else outputs


def checked_steps(value: object) -> int | None:
    if value is None:
        return None
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not 0 < int(value) <= MOST_STEPS
    ):
        raise NbxError(f"steps must be a whole number from 1 to {MOST_STEPS:,}, not {value!r}.")
    return int(value)


def _threshold(value: object, link: Link) -> float:
    if not isinstance(value, Real) or not link.lower < float(value) < link.upper:
        wanted = "a finite number"
        if link.lower > -link.upper or link.upper == 1:
            below = " and below 1" if link.upper == 1 else ""
            wanted = f"a number above {link.lower:g}{below}, which a {link.name} output can reach"
        raise NbxError(f"The threshold must be {wanted}; not {value!r}.")
    return float(value)
