"""What a replaced or added row holds, as cells that would give its features if loaded again."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import Column, holds_tokens, notation_of
from nbx_widgets.data.query import Changes, Query
from nbx_widgets.data.schema.cells import Unreadable
from nbx_widgets.data.schema.notation import Notation


def read_row(data: Dataset, given: object, row: int | None = None) -> Query:
    """Read a query, or the what-if changes to the row at `row`. Unknown tokens are kept."""
    encoder = data.encoder
    if encoder.is_fixed:  # a fitted pipeline reads the cells, so they are right as they are
        if isinstance(given, Changes) and row is not None:
            return encoder.change(data.query_of(row), given)
        return encoder.encode(given.cells if isinstance(given, Query) else given)
    unknown: Sequence[str] = ()
    if isinstance(given, Changes) and row is not None:
        known = encoder.features.positions
        unknown = [token for token in given.add if token not in known]
        changes = replace(given, add=tuple(token for token in given.add if token in known))
        query = encoder.change(data.query_of(row), changes)
    elif isinstance(given, Query):
        query = given
    else:
        query = encoder.encode(given)
        if _is_token_list(given):
            unknown = [token for token in query.ignored if not _is_in_cells(data, query, token)]

    cells = {**dict.fromkeys(encoder.columns), **query.cells}
    for name, column in encoder.columns.items():
        if holds_tokens(column.kind):
            cells[name] = encoder.value_in(query, column)
    for token in unknown:
        _place(data, cells, token)
    for name, column in encoder.columns.items():
        if holds_tokens(column.kind) and _is_token_list(cells[name]) and _holds_text(data, name):
            cells[name] = _joined(column, column.pieces(cells[name]))
        elif notation := notation_of(column):
            cells[name] = _as_number(data, column, notation, cells[name])
    return replace(query, cells=cells, ignored=(*query.ignored, *unknown))


def _is_token_list(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "keys")


def _is_in_cells(data: Dataset, query: Query, ignored: str) -> bool:
    """Tell whether something that the encoder ignored is still in the query's cells."""
    return any(
        ignored in (piece, f"{name} = {piece}")
        for name, column in data.encoder.columns.items()
        for piece in column.pieces(query.cells.get(name))
    )


def _holds_text(data: Dataset, name: str) -> bool:
    return name in data.frame.columns and not _is_token_list(data.frame[name].iloc[0])


def _place(data: Dataset, cells: dict[str, object], token: str) -> None:
    """Put a token that came without a column into the column that suits it best."""
    columns = data.encoder.columns
    name, _, value = token.partition(" = ")
    if value and name in columns and not holds_tokens(columns[name].kind):
        cells[name] = value
        return
    suited = sorted(
        (column for column in columns.values() if holds_tokens(column.kind)),
        key=lambda c: (
            (c.name, c.key(token)) not in data.dropped,
            not c.reads_as(token, [token]),
        ),
    )
    for column in suited[:1]:
        cells[column.name] = column.toggled(cells[column.name], (), [token])


def _as_number(data: Dataset, column: Column, notation: Notation, cell: object) -> object:
    """Replace a bin's name with a number from a row in that bin, as a table needs one."""
    if not isinstance(cell, str) or column.pieces(cell) != [cell]:
        return cell
    if column.pieces(cell) == column.pieces(None):
        return None
    with suppress(Unreadable):
        if column.pieces(notation.value(notation.read(cell))) == [cell]:  # a bin of one value
            return cell
    slot = data.encoder.slot(column.name, cell)
    entries = np.flatnonzero(data.matrix.indices == (-1 if slot is None else slot))
    if not len(entries):
        return cell
    return data.frame[column.name].iloc[
        int(np.searchsorted(data.matrix.indptr, entries[0], "right")) - 1
    ]


def _joined(column: Column, pieces: Sequence[str]) -> object:
    """Return the pieces as text; as a list where no text would be read back as just these."""
    text = joint_of(column).join(pieces)
    return text if column.reads_as(text, pieces) else list(pieces)


def joint_of(column: Column) -> str:
    """Return what to write between two of a column's tokens."""
    return str(getattr(column, "separator", " "))
