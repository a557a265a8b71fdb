"""Any PyTorch module as a model. PyTorch is imported only once there is one."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from nbx_widgets.data.types import Floats, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Reference, Settings
from nbx_widgets.models.networks.integrated import IntegratedModel, scores_from
from nbx_widgets.models.networks.quadrature import Integral
from nbx_widgets.models.pipelines.dataset import pipeline_of

if TYPE_CHECKING:
    from nbx_widgets.models.networks.autograd import OutputKind, TensorPath

_WORK_OF_A_CELL = 200  # a convolution uses each weight many times
_CELLS_AT_ONCE, _MOST_ROWS = 2**17, 256  # its layers may take a thousand times the input's memory


@dataclass(frozen=True, eq=False)
class ModuleFunction:
    """A copy of a module, as a function from flat rows to scores."""

    module: Any
    shape: tuple[int, ...]  # of one row
    takes_integers: bool
    paddings: Floats  # by cell: the id that its path starts from, or NaN if it is no id
    kind: "OutputKind"

    @classmethod
    def of(cls, module: Any, rows: Floats) -> "ModuleFunction":
        """Try a module on some rows, to see how it reads them. One output counts as a number."""
        from nbx_widgets.models.networks import autograd

        copy, flat = autograd.frozen_copy(module), rows.reshape(len(rows), -1)
        function = cls(copy, rows.shape[1:], False, np.full(flat.shape[1], np.nan), "number")
        is_whole = (flat % 1 == 0).all(axis=0)
        if autograd.tables_of(copy) and is_whole.any():
            try:
                paddings = autograd.paddings_of(copy, function._tensor(flat[:1]), is_whole)
            except (RuntimeError, TypeError):
                if not is_whole.all():
                    raise
                function = replace(function, takes_integers=True)
                paddings = autograd.paddings_of(copy, function._tensor(flat[:1]), is_whole)
            function = replace(function, paddings=paddings)
        return replace(function, kind=function._kind_seen(flat))

    def _kind_seen(self, rows: Floats) -> "OutputKind":
        from nbx_widgets.models.networks import autograd

        outputs = self(rows)
        with autograd.differentiating():
            path = self.path(rows[0], self.start_of(None), np.ones(1))
            places = autograd.tensor_for(self.module, np.ones((1, path.cells))).requires_grad_()
            last = autograd.last_operation(path.forward(places))
        if not last:
            raise NbxError(
                "No gradient leads from its output back to its input. Wrap it in a function, and "
                "its parts are sampled."
            )
        if outputs.shape[1] == 1:
            return "probability" if last in ("Sigmoid", "Softmax") else "number"
        if last == "Sigmoid":
            raise several_sigmoids(outputs.shape[1])
        adds_up = np.allclose(outputs.sum(axis=1), 1, atol=1e-4) and outputs.min() >= 0
        return "probabilities" if adds_up else "logits"

    @property
    def _batch(self) -> int:
        return int(np.clip(_CELLS_AT_ONCE // len(self.paddings), 1, _MOST_ROWS))

    def _tensor(self, rows: Floats) -> Any:
        from nbx_widgets.models.networks.autograd import tensor_for

        return tensor_for(self.module, rows.reshape(-1, *self.shape), is_whole=self.takes_integers)

    def _checked(self, rows: Floats) -> Floats:
        ids = rows[..., ~np.isnan(self.paddings)]
        if len(stray := ids[ids % 1 != 0]):
            raise NbxError(f"An id is a whole number, not {stray[0]:g}.")
        return rows

    def __call__(self, rows: Floats) -> Floats:
        import torch

        from nbx_widgets.models.networks.autograd import as_floats, by_label, outputs_of

        with torch.no_grad():
            batches = self._tensor(self._checked(rows)).split(self._batch)
            outputs = torch.cat([outputs_of(self.module(each), len(each)) for each in batches])
        return scores_from(as_floats(by_label(outputs, self.kind)), self.kind)

    def start_of(self, reference: Reference | None) -> Floats:
        """Return where paths start. Ids have no mean, so theirs start from padding."""
        if reference is not None and not reference.is_mean:
            return self._checked(reference.inputs)
        numbers = 0.0 if reference is None else reference.inputs
        return np.where(np.isnan(self.paddings), numbers, self.paddings)

    def path(self, row: Floats, start: Floats, mix: Floats) -> "TensorPath":
        from nbx_widgets.models.networks.autograd import TensorPath, outputs_between

        ends = self._tensor(start), self._tensor(row)
        forward = partial(outputs_between, self.module, *ends, ~np.isnan(self.paddings))
        return TensorPath(self.module, forward, len(row), self._batch, self.kind, mix)


def several_sigmoids(count: int) -> NbxError:
    return NbxError(
        f"It gives {count} probabilities that need not add up, and one is explained at a time. "
        "Wrap it in a function or a module that keeps one of them."
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModuleModel(IntegratedModel):
    function: ModuleFunction

    @cached_property
    def typical_inputs(self) -> Floats:
        return self.mean_inputs

    @cached_property
    def _size(self) -> int:
        return super()._size + _WORK_OF_A_CELL * len(self.function.paddings)

    def _typical_row(self) -> Reference | None:
        if not np.isnan(self.function.paddings).any():
            return self._blank_row()
        return super()._typical_row()

    def _integral(self, row: Sparse, mix: Floats, settings: Settings) -> Integral:
        start = self.function.start_of(settings.reference)
        return self._along(self.function.path(row.toarray()[0], start, mix), settings)

    def own_answers(self, source: Any, raw: Any) -> Floats:
        """Ask for the rows together, which shows whether one row's answer depends on another."""
        scores = self.scores(pipeline_of(self.data).transformers.transform(raw))
        return self.scale.link(scores) if self.scale.link else scores
