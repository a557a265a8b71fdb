"""Type aliases and tolerances that the whole package shares."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nbx_widgets.errors import NbxError, not_found

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; scipy ships no annotations
Label: TypeAlias = Hashable
RowId: TypeAlias = Hashable
Kind: TypeAlias = Literal["text", "tokens", "category", "number", "date"]

# Sums that are equal on paper differ in their last digits; closer than this, in bits, is a tie.
TIE = 1e-9


def plain_id(row_id: RowId) -> str | int | float:
    """Return an id that JSON can hold, which has no dates or tuples."""
    return row_id if isinstance(row_id, str | int | float) else str(row_id)


def code_of(labels: Sequence[Label], label: Label) -> int:
    """Return a label's position. 1 and "1" are the same label, as a terminal has only text."""
    if not isinstance(label, Hashable):
        raise NbxError(f"A label is one word or number, not {type(label).__name__}.")
    if label in labels:
        return labels.index(label)
    spellings = [str(known) for known in labels]
    if str(label) in spellings:
        return spellings.index(str(label))
    raise not_found("label", label, labels)
