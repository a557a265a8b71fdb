"""Learn each column's tokens or values from the training rows, and encode every row."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import BinnedColumn, CategoryColumn, Column, holds_tokens
from nbx_widgets.data.features import Features
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.schema.cells import MISSING, commonest_spellings, merge_notes
from nbx_widgets.data.schema.notation import Notation
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.data.words import unsplit_script
from nbx_widgets.errors import NbxError, Notice


@dataclass(frozen=True)
class Encoded:
    """One column, with a slot for each of its tokens or values."""

    column: Column
    spellings: Sequence[str]
    held: Sparse | Ints  # rows x slots; or where a row has at most one, its slot or -1
    notes: list[str] = field(default_factory=list)


def encode_in_bins(name: str, notation: Notation, numbers: Floats, training: Bools) -> Encoded:
    column = BinnedColumn.of(name, notation, numbers[training])
    missing = np.isnan(numbers)
    bins = np.where(missing, len(column.bins), np.searchsorted(column.edges, numbers))
    spellings = [*column.bins, *([MISSING] if missing[training].any() else [])]
    return Encoded(column, spellings, np.where(bins < len(spellings), bins, -1).astype(np.int8))


def encode_pieces(column: Column, cells: "pd.Series[Any]", training: Bools) -> Encoded:
    seen: defaultdict[str, int] = defaultdict()
    seen.default_factory = seen.__len__
    # Typed arrays, as a list of every token of a large corpus would not fit in memory.
    found, ends = array("i"), array("q", [0])
    for cell in cells.tolist():
        found.extend(map(seen.__getitem__, column.pieces(cell)))
        ends.append(len(found))
    pieces, offsets = np.asarray(found), np.asarray(ends)

    learnt = pieces if training.all() else pieces[np.repeat(training, np.diff(offsets))]
    counts = np.bincount(learnt, minlength=len(seen)).tolist()
    uses = {piece: count for piece, count in zip(seen, counts, strict=True) if count}
    spelling_of, notes = learn_spellings(column, uses)
    slot_of = {key: slot for slot, key in enumerate(spelling_of)}
    slots = np.array([slot_of.get(column.key(piece), -1) for piece in seen], dtype=np.int32)
    matrix = _matrix(slots[pieces], offsets, len(slot_of))
    return Encoded(column, list(spelling_of.values()), matrix, notes)


def learn_spellings(column: Column, uses: Mapping[str, int]) -> tuple[dict[str, str], list[str]]:
    """Return each key's spelling, in slot order, and notes. Of equal `uses`, the first wins."""
    if column.kind == "text":
        spelling_of, notes = {column.key(piece): piece for piece in uses}, list[str]()
        if not getattr(column, "tokenizer", None) and (script := unsplit_script(uses)):
            notes.append(
                Notice(
                    "{problem} Give tokenizer= a function that splits it, or put "
                    "spaces between its words.",
                    "unsplit_script",
                    problem=f"{column.name!r} holds {script} without spaces, so whole "
                    "phrases count as single words.",
                )
            )
    else:
        spelling_of, merges = commonest_spellings(uses, column.key)
        notes = merge_notes(column.name, merges)
    keys = sorted(spelling_of, key=lambda key: (key == MISSING, key))
    return {key: spelling_of[key] for key in keys}, notes


def _matrix(slots: Ints, offsets: Ints, width: int) -> Sparse:
    """Return rows x slots, without the entries of -1, which only unlabelled rows hold."""
    known = slots >= 0
    index_type = np.int32 if len(slots) < 2**31 else np.int64
    entries = known, np.maximum(slots, 0).astype(index_type), offsets.astype(index_type)
    matrix = sparse.csr_array(entries, shape=(len(offsets) - 1, max(width, 1)))
    matrix.eliminate_zeros()
    matrix.sum_duplicates()
    return matrix if width else matrix[:, :0]


def combine(parts: Sequence[Encoded]) -> tuple[Featurizer, Sparse]:
    """Return one featurizer and one matrix for all columns."""
    tokens: list[str] = []
    sources: list[str] = []
    values: dict[int, Sequence[str]] = {}
    slots: dict[str, dict[str, int]] = {}
    first = 0
    for part in parts:
        column = part.column
        slots[column.name] = {column.key(s): at for at, s in enumerate(part.spellings, first)}
        first += len(part.spellings)
        if not holds_tokens(column.kind):
            values[len(tokens)] = part.spellings
        tokens += part.spellings if holds_tokens(column.kind) else [column.name]
        sources += [column.name] * (len(tokens) - len(sources))
    if not tokens:
        raise NbxError(
            f"The training rows have no words or tokens in {', '.join(map(repr, slots))}. "
            "A word has two or more letters or digits. Choose another column."
        )
    columns = {part.column.name: _knowing(part.column, part.spellings) for part in parts}
    matrices = list(_matrices(parts))
    matrix = matrices[0] if len(matrices) == 1 else sparse.hstack(matrices, format="csr")
    return Featurizer(columns, Features.named(tokens, sources, values), slots), matrix


def _matrices(parts: Sequence[Encoded]) -> Iterator[Sparse]:
    """Yield the columns' matrices. Neighbouring bins share one, as a matrix is slow to make."""
    for is_binned, run in groupby(parts, lambda part: isinstance(part.held, np.ndarray)):
        if not is_binned:
            yield from (part.held for part in run)
            continue
        held, counts = zip(*((part.held, len(part.spellings)) for part in run), strict=True)
        bins, firsts = np.array(held).T, np.cumsum([0, *counts[:-1]], dtype=np.int32)
        slots = np.where(bins < 0, np.int32(-1), bins + firsts).ravel()
        yield _matrix(slots, np.arange(len(bins) + 1) * len(counts), sum(counts))


def _knowing(column: Column, values: Sequence[str]) -> Column:
    return replace(column, known=values) if isinstance(column, CategoryColumn) else column
