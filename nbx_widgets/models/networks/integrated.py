"""A model whose parts are integrated gradients by autograd: a PyTorch module, or a pipeline."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np
from scipy import sparse

from nbx_widgets.data.arrays import top_two
from nbx_widgets.data.features import Query
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.models.model import Capabilities, Contributions, Reference, Settings
from nbx_widgets.models.networks.model import checked_steps
from nbx_widgets.models.networks.quadrature import Integral, Path, Precision, on_grid, refined
from nbx_widgets.models.pipelines.black_box import BlackBox, EstimatorScorer, TableCodec, calling
from nbx_widgets.progress import progress

METHOD = "integrated_gradients"
_ROWS_KEPT = 200
_FINE = Precision(tolerance=1e-4, most_steps=2048)
_COARSE = Precision(tolerance=5e-3, most_steps=256)
_LARGE = 1_000_000  # weights, from which a step takes so long that the coarse one is used


class Differentiable(Protocol):
    """A function from rows to scores, which also has gradients."""

    @property
    def kind(self) -> str:
        """What its outputs are: see `OutputKind`."""

    @property
    def module(self) -> Any: ...

    def __call__(self, rows: Any, /) -> Floats: ...


def scores_from(columns: Floats, kind: str) -> Floats:
    """Turn each label's column into bits. A number stays as it is."""
    if kind == "probability":
        return np.log2(np.maximum(columns, np.finfo(np.float32).tiny))
    return columns if kind == "number" else columns / np.log(2)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IntegratedModel(ContributionModel):
    """Several outputs are explained as one label's lead. A single one is explained as it is."""

    function: Differentiable
    codec: TableCodec
    # Edits change only the data, so the edited model shares what is worked out.
    _latest: dict[tuple[object, ...], tuple[float, Sparse]] = field(default_factory=dict)

    family: ClassVar[str] = "network"
    option_names: ClassVar[tuple[str, ...]] = ("reference", "steps", "labels")

    @abstractmethod
    def _integral(self, row: Sparse, mix: Floats, settings: Settings) -> Integral:
        """Integrate a mix of the labels' columns. The parts are by input."""

    @cached_property
    def _size(self) -> int:
        """A guess at the work of one step, in weights."""
        return sum(each.numel() for each in self.function.module.parameters())

    def _along(self, path: Path, settings: Settings) -> Integral:
        precision = _FINE if self._size < _LARGE else _COARSE
        return on_grid(path, settings.steps) if settings.steps else refined(path, precision)

    @cached_property
    def capabilities(self) -> Capabilities:
        units: dict[str, Any] = {"number": "number", "probability": "chance"}
        return replace(
            super().capabilities,
            unit=units.get(self.function.kind, "log-odds"),
            is_exact=False,
            affordable_rows=20 if self._size < _LARGE else 10,
            row_width=len(self.features),
        )

    def scorer(self) -> EstimatorScorer:
        answers = BlackBox(self.function, self.name, None, self.labels, self.scale)
        return EstimatorScorer(answers, self.codec)

    def _applied(self, options: Mapping[str, Any], settings: Settings) -> Settings:
        options = dict(options)
        if options.pop("method", METHOD) != METHOD:
            raise NbxError(
                f"This {self.name} is no plain feed-forward network, so its method is {METHOD!r}."
            )
        return replace(super()._applied(options, settings), method=METHOD)

    def _setting(self, name: str, value: Any) -> Any:
        return checked_steps(value) if name == "steps" else super()._setting(name, value)

    def _blank_row(self) -> Reference:
        cells = dict.fromkeys(self.features.names)
        return Reference(
            np.zeros(len(self.data.featurizer.owners)), cells, is_mean=True, is_blank=True
        )

    def contributions(
        self, inputs: Sparse, settings: Settings, pairs: Ints | None
    ) -> Contributions:
        scores, count = self.scores(inputs), inputs.shape[0]
        if not self.labels:
            pairs, mixes, columns = None, np.ones((count, 1)), scores
        else:
            pairs = self._pairs(scores, settings) if pairs is None else pairs
            first, second = np.eye(len(self.labels))[pairs.T]
            is_chance = self.function.kind == "probability"
            mixes = first if is_chance else first - second
            columns = np.exp2(scores) if is_chance else scores * np.log(2)
        baselines, parts = np.empty(count), np.empty((count, len(self.data.featurizer.owners)))
        with progress("Explaining rows") as report:
            for at, mix in enumerate(mixes):
                report(at / count)
                baselines[at], parts[at] = self._remembered(inputs[[at]], mix, settings)
        if not np.isfinite(parts.sum() + baselines.sum()):
            raise NbxError(f"This {self.name} has no finite gradient on the way to this row.")
        outputs = (columns * mixes).sum(axis=1)
        return Contributions(outputs, baselines, self.by_feature(parts), pairs, settings)

    def _pairs(self, scores: Floats, settings: Settings) -> Ints:
        if not settings.labels and self.function.kind in ("logits", "probabilities"):
            return top_two(scores)
        chosen = list(map(self.labels.index, settings.labels or self.labels[::-1]))
        return np.broadcast_to(chosen, (len(scores), 2))

    def _remembered(self, row: Sparse, mix: Floats, settings: Settings) -> Integral:
        """A screen asks several times, and for two labels in either order."""
        sign, reference = mix[np.flatnonzero(mix)[0]], settings.reference
        arrays = row.indices.astype(np.intp), row.data, sign * mix + 0.0
        key = *(each.tobytes() for each in arrays), settings.steps, reference
        if key not in self._latest:
            if len(self._latest) >= _ROWS_KEPT:
                del self._latest[next(iter(self._latest))]
            with calling(self.name):
                baseline, parts = self._integral(row, sign * mix, settings)
            self._latest[key] = baseline, sparse.csr_array(parts[None])
        baseline, kept = self._latest[key]
        return Integral(sign * baseline, sign * kept.toarray()[0] + 0.0)

    def parts(self, inputs: Sparse, pairs: Ints) -> Sparse:
        return sparse.csr_array(self.contributions(inputs, self.settings(), pairs).parts)

    def unexplained(self, query: Query, scores: Floats) -> float:
        return 0.0  # each explanation shows its own remainder
