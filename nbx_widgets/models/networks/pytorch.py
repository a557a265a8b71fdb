"""A `torch.nn.Sequential` as a Network, as it computes in evaluation mode."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn

from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError
from nbx_widgets.models.networks.autograd import as_floats
from nbx_widgets.models.networks.network import Network

_LINKS = {
    nn.ReLU: "relu",
    nn.LeakyReLU: "leaky_relu",
    nn.Sigmoid: "sigmoid",
    nn.Tanh: "tanh",
    nn.Softmax: "softmax",
    nn.LogSoftmax: "softmax",
}
_IDLE = (nn.Dropout, nn.Identity, nn.Flatten)
_KINDS: tuple[Any, ...] = (nn.Sequential, nn.Linear, nn.BatchNorm1d, *_LINKS, *_IDLE)


def is_feed_forward(module: Any, dimensions: int) -> bool:
    """Tell whether a Network can stand for a module, on an X of so many dimensions."""
    parts = list(_parts(module))
    kinds = [kind for kind, _ in parts]
    if None in kinds or nn.Linear not in kinds:
        return False
    first = parts[0][1]
    return dimensions <= 2 or (
        kinds[0] is nn.Flatten and (first.start_dim, first.end_dim) == (1, -1)
    )


def notes_on_mode(module: Any) -> list[str]:
    differs = nn.modules.dropout._DropoutNd | nn.modules.batchnorm._BatchNorm | nn.RNNBase
    if any(part.training and isinstance(part, differs) for part in module.modules()):
        return ["The module is in training mode. It is explained as it works after eval()."]
    return []


def network_of(module: Any) -> tuple[Network, tuple[str, ...]]:
    """The network, and notes on how it was read."""
    parts = [(kind, part) for kind, part in _parts(module) if kind not in _IDLE]
    linears = [part for kind, part in parts if kind is nn.Linear]
    stack = _Stack(linears[0].in_features)
    for kind, part in parts:
        if kind is nn.Linear:
            biases = np.zeros(part.out_features) if part.bias is None else as_floats(part.bias)
            stack.add_linear(as_floats(part.weight).T, biases)
        elif kind is nn.BatchNorm1d:
            stack.add_scaling(*_batch_norm(part))
        else:
            stack.add_link(_link(kind, part))
    layers, notes = stack.finished(), []
    weights, biases, link = layers[-1]
    if link == "linear" and len(biases) > 1:
        layers[-1] = weights, biases, "softmax"
        notes.append(f"The {len(biases)} outputs are read as the logits of as many labels.")
    return Network(layers), tuple(notes)


def outputs_of(module: Any, rows: Any) -> Floats:
    """The module's own outputs, from a copy. Several are turned into probabilities."""
    copy = deepcopy(module).cpu().double().eval()
    grid = rows.toarray() if sparse.issparse(rows) else rows
    with torch.no_grad():
        outputs = copy(torch.tensor(np.asarray(grid, dtype=float))).reshape(len(grid), -1)
    last = [kind for kind, _ in _parts(module) if kind not in _IDLE][-1]
    is_logits = outputs.shape[1] > 1 and last is not nn.Softmax
    return as_floats(outputs.softmax(dim=1) if is_logits else outputs)


class _Stack:
    """Layers so far. A scaling joins the Linear before it, or else waits for the next one."""

    def __init__(self, width: int) -> None:
        self._layers: list[tuple[Floats, Floats, object]] = []
        self._width = width
        self._waiting: tuple[Floats, Floats] | None = None

    @property
    def _is_open(self) -> bool:
        return bool(self._layers) and self._layers[-1][2] == "linear"

    def add_linear(self, weights: Floats, biases: Floats) -> None:
        self._check("Linear", len(weights))
        if self._waiting:
            scales, offsets = self._waiting
            weights, biases = scales[:, None] * weights, offsets @ weights + biases
        self._layers.append((weights, biases, "linear"))
        self._width, self._waiting = len(biases), None

    def add_scaling(self, scales: Floats, offsets: Floats) -> None:
        self._check("BatchNorm1d", len(scales))
        if self._is_open:
            weights, biases, link = self._layers.pop()
            self._layers.append((weights * scales, biases * scales + offsets, link))
        elif self._waiting:
            self._waiting = self._waiting[0] * scales, self._waiting[1] * scales + offsets
        else:
            self._waiting = scales, offsets

    def add_link(self, link: object) -> None:
        if not self._is_open:
            self.add_linear(np.eye(self._width), np.zeros(self._width))
        self._layers[-1] = *self._layers[-1][:2], link

    def finished(self) -> list[tuple[Floats, Floats, object]]:
        if self._waiting:
            self.add_link("linear")
        return self._layers

    def _check(self, name: str, takes: int) -> None:
        if takes != self._width:
            raise NbxError(f"A {name} layer takes {takes} values, but it is given {self._width}.")


def _parts(module: Any) -> Iterator[tuple[type | None, Any]]:
    # A subclass that has its own `forward` may compute anything.
    given: Any = type(module)
    kind = next((k for k in _KINDS if isinstance(module, k) and given.forward is k.forward), None)
    if kind is nn.Sequential:
        for part in module:
            yield from _parts(part)
    elif any(map(nn.parameter.is_lazy, module.parameters())):
        raise NbxError(f"{type(module).__name__} has no weights yet. Train the module first.")
    else:
        yield kind, module


def _link(kind: Any, part: Any) -> object:
    if getattr(part, "dim", None) not in (None, 1, -1):
        raise NbxError(f"{kind.__name__}(dim={part.dim}) mixes the rows. Use dim=1.")
    return ("leaky_relu", part.negative_slope) if kind is nn.LeakyReLU else _LINKS[kind]


def _batch_norm(part: Any) -> tuple[Floats, Floats]:
    if part.running_mean is None:
        raise NbxError(
            "BatchNorm1d(track_running_stats=False) makes a row's output depend on the other rows "
            "of its batch, so one row cannot be explained."
        )
    scales = 1 / np.sqrt(as_floats(part.running_var) + part.eps)
    if part.weight is not None:
        scales *= as_floats(part.weight)
    shifts = 0.0 if part.bias is None else as_floats(part.bias)
    return scales, shifts - as_floats(part.running_mean) * scales
