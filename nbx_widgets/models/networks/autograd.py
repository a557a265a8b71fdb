"""Running any PyTorch module, and its gradients on the way from a baseline to a row.

A number moves in a straight line. An id cannot, so the vector that it looks up moves instead.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from nbx_widgets.data.types import Bools, Floats
from nbx_widgets.errors import NbxError

OutputKind: TypeAlias = Literal["number", "probability", "logit", "probabilities", "logits"]

NO_PADDING = -1  # in place of an id, the zero vector
_MARK = 2**21  # above any id, and twice this is still exact in float32
_VIEWS = ("View", "Reshape", "Squeeze", "Unsqueeze", "Select", "Slice", "Clone", "ToCopy")


def frozen_copy(module: Any) -> Any:
    """Copy a module, as it works after `eval()`. Half precision is too coarse to integrate."""
    if any(map(nn.parameter.is_lazy, module.parameters())):
        raise NbxError(f"{type(module).__name__} has no weights yet. Train the module first.")
    # A module may keep results of its last run, which cannot be copied with their graph.
    kept = (value for part in module.modules() for value in vars(part).values())
    memo = {id(each): each.detach() for each in kept if torch.is_tensor(each) and not each.is_leaf}
    with torch.inference_mode(False), torch.no_grad():
        copy = deepcopy(module, memo).eval()
        for weights in copy.parameters():
            weights.requires_grad_(False)
        return copy if _like(copy).dtype == torch.float64 else copy.float()


def _like(module: Any) -> Tensor:
    """Return a tensor of the module's type and device."""
    return next((each for each in module.parameters() if each.is_floating_point()), torch.zeros(0))


def tensor_for(module: Any, values: Any, *, is_whole: bool = False) -> Tensor:
    like = _like(module)
    dtype = torch.long if is_whole else like.dtype
    return torch.tensor(np.asarray(values), dtype=dtype, device=like.device)


def as_floats(tensor: Tensor) -> Floats:
    return np.array(tensor.detach().cpu().double().numpy())


def outputs_of(answer: Any, count: int) -> Tensor:
    """Find rows x outputs in what a module returns."""
    if isinstance(answer, Mapping):
        answer = answer.get("logits")
    elif isinstance(answer, tuple | list):
        answer = answer[0]
    if not isinstance(answer, Tensor):
        raise NbxError('It must return a tensor, by itself, first in a tuple, or as "logits".')
    if answer.numel() % count or sum(size > 1 for size in answer.shape) > 1 + (count > 1):
        raise NbxError(
            f"It returns the shape {tuple(answer.shape)} for {count} rows, but must give a number "
            "for each row, or for each row and label."
        )
    return answer.reshape(count, -1)


def by_label(outputs: Tensor, kind: OutputKind) -> Tensor:
    """Give each label a column: its probability if there is one output, and else its logit."""
    if kind == "probabilities":
        return outputs.clamp(min=torch.finfo(outputs.dtype).tiny).log()
    if kind == "probability":
        return torch.hstack([1 - outputs, outputs])
    return torch.hstack([0 * outputs, outputs]) if kind == "logit" else outputs


def last_operation(outputs: Tensor) -> str:
    """Name what made the outputs, such as "Sigmoid". Their values cannot tell."""
    node = outputs.grad_fn
    while node is not None and node.name().removeprefix("Unsafe").startswith(_VIEWS):
        node = node.next_functions[0][0]
    return "" if node is None else node.name().partition("Backward")[0]


@contextmanager
def differentiating() -> Iterator[None]:
    # cuDNN gives a recurrent layer no gradients after eval().
    with torch.inference_mode(False), torch.enable_grad(), torch.backends.cudnn.flags():
        yield


@dataclass(frozen=True)
class TensorPath:
    """A `Path` through a module. `forward` takes steps x cells of places, and gives the outputs."""

    module: Any
    forward: Callable[[Tensor], Tensor]
    cells: int
    batch: int  # steps at a time
    kind: OutputKind
    mix: Floats  # the weight of each label's column in the output that is explained

    def _output(self, places: Tensor) -> Tensor:
        return by_label(self.forward(places), self.kind) @ tensor_for(self.module, self.mix)

    def _for_each_cell(self, places: Floats) -> Tensor:
        return tensor_for(self.module, places)[:, None].repeat(1, self.cells)

    @torch.no_grad()
    def values(self, places: Floats) -> Floats:
        batches = torch.split(self._for_each_cell(places), self.batch)
        return as_floats(torch.cat(list(map(self._output, batches))))

    def gradients(self, places: Floats, weights: Floats) -> Floats:
        totals = np.zeros((len(places), self.cells))
        pieces = np.arange(places.size) // places.shape[1]
        with differentiating():
            for first in range(0, places.size, self.batch):
                steps = slice(first, first + self.batch)
                leaf = self._for_each_cell(places.ravel()[steps]).requires_grad_()
                (gradient,) = torch.autograd.grad(self._output(leaf).sum(), leaf)
                np.add.at(totals, pieces[steps], as_floats(gradient) * weights.ravel()[steps, None])
        return totals


@contextmanager
def hooked(
    tables: Iterable[Any], hook: Callable[..., Any], *, before: bool = False
) -> Iterator[None]:
    with ExitStack() as stack:
        for table in tables:
            register = table.register_forward_pre_hook if before else table.register_forward_hook
            stack.enter_context(register(hook))
        yield


def moved_vectors(table: Any, vectors: Tensor, start_ids: Tensor, places: Tensor) -> Tensor:
    """Put each vector that was looked up at its place on the way from that of another id."""
    starts: Tensor = table.forward(start_ids.clamp(min=0)) * (start_ids != NO_PADDING)[..., None]
    return starts + places[..., None] * (vectors - starts)


def _moved_bags(bag: Any, ids: Tensor, start_ids: Tensor, places: Tensor) -> Tensor:
    """Do as `moved_vectors` for an EmbeddingBag, which pools a row's vectors itself."""
    if ids.ndim != 2 or bag.mode == "max":
        raise NbxError("An EmbeddingBag is explained only as a sum or a mean of padded rows.")
    table = nn.Embedding.from_pretrained(bag.weight)  # type: ignore[no-untyped-call]
    counts = (ids != (NO_PADDING if bag.padding_idx is None else bag.padding_idx))[..., None]
    total = (moved_vectors(table, table(ids), start_ids, places) * counts).sum(dim=1)
    return total if bag.mode == "sum" else total / counts.sum(dim=1).clamp(min=1)


def tables_of(module: Any) -> list[Any]:
    return [part for part in module.modules() if isinstance(part, nn.Embedding | nn.EmbeddingBag)]


@torch.no_grad()
def _lookups(module: Any, rows: Tensor) -> list[tuple[Any, Tensor]]:
    """List each table that is read and its ids, which need not be in range."""
    seen = []

    def record(table: Any, arguments: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        seen.append((table, arguments[0]))
        return torch.zeros_like(arguments[0]), *arguments[1:]

    with hooked(tables_of(module), record, before=True):
        module(rows)
    return seen


def _marked(rows: Tensor, is_marked: Bools) -> Tensor:
    """Add its own mark to some cells of each row, by which it is known when it reaches a table.

    That holds however the module slices, transposes or offsets its input.
    """
    marks = _MARK + np.arange(rows.numel()).reshape(len(rows), -1)
    return rows + torch.tensor(marks * is_marked).to(rows).reshape(rows.shape)


def _origins(marked_ids: Tensor, ids: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Return the cell that each id comes from, and whether it comes from any."""
    cells = (marked_ids - ids).long() - _MARK
    return cells.clamp(0, size - 1), (cells >= 0) & (cells < size)


def paddings_of(module: Any, row: Tensor, is_whole: Bools) -> Floats:
    """Return, by cell, the id that its path starts from; NaN for a cell that is no id."""
    paddings = np.full(row.numel(), np.nan)
    row = _marked(row, is_whole)  # so that no cell is taken for padding, and cut off
    pairs = zip(_lookups(module, row), _lookups(module, _marked(row, is_whole)), strict=True)
    for (table, ids), (_, marked_ids) in pairs:
        cells, is_cell = _origins(marked_ids, ids, row.numel())
        padding = NO_PADDING if table.padding_idx is None else table.padding_idx
        paddings[cells[is_cell].tolist()] = padding
    return paddings


def outputs_between(
    module: Any, start: Tensor, row: Tensor, is_id: Bools, places: Tensor
) -> Tensor:
    """Return the outputs with each cell of one row at its places between `start` and itself."""
    count, size = len(places), places.numel()
    rows = row.expand(count, *row.shape[1:]).clone()
    if row.is_floating_point():
        gaps = (row - start) * torch.tensor(~is_id).to(row).reshape(row.shape)
        rows = rows - (1 - places.reshape(rows.shape)) * gaps
    if not is_id.any():
        return outputs_of(module(rows), count)
    moves = is_id & (as_floats(row) != as_floats(start)).ravel()
    marked = iter(_lookups(module, _marked(rows, moves)))
    starts, ends = (each.flatten().repeat(count).long() for each in (start, row))

    def move(table: Any, arguments: tuple[Tensor, ...], vectors: Tensor) -> Tensor:
        ids, marked_ids = arguments[0], next(marked)[1]
        if marked_ids.shape != ids.shape:
            raise NbxError("The module cuts padding off, so give its Embedding that padding_idx.")
        cells, is_cell = _origins(marked_ids, ids, size)
        offsets = ids - ends[cells]
        start_ids = torch.where(starts[cells] == NO_PADDING, NO_PADDING, starts[cells] + offsets)
        at = torch.where(is_cell, places.flatten()[cells], 1)
        start_ids = torch.where(is_cell, start_ids, ids)
        if isinstance(table, nn.EmbeddingBag):
            return _moved_bags(table, ids, start_ids, at)
        return moved_vectors(table, vectors, start_ids, at)

    with hooked(tables_of(module), move):
        return outputs_of(module(rows), count)
