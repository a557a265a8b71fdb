"""Which column of a table the user means, and which ones are features."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

from ..core.types import Kind
from ..errors import NbxError, not_found
from .cells import fold
from .inference import infer_kinds, kinds_note
from .phrases import listed
from .table import Table

ColumnNames: TypeAlias = str | int | Sequence[str | int] | None


def match_column(columns: Collection[str], wanted: object) -> str | None:
    """The column of that name, or the only one that differs just in case or surrounding space."""
    if str(wanted) in columns:
        return str(wanted)
    alike = [name for name in columns if fold(name) == fold(str(wanted))]
    return alike[0] if len(alike) == 1 else None


def find_column(table: Table, wanted: object) -> str:
    if (column := match_column(table.frame.columns, wanted)) is not None:
        return column
    message = str(not_found("column", wanted, table.frame.columns))
    if not table.has_header:
        message += " The first row was read as data; if it is a header, say so with header."
    elif str(wanted).isdecimal():
        message += " Columns go by number only in a file without a header: header=False."
    if len(table.sheets) > 1:
        message += f" This is the sheet {table.sheet!r}; sheet can be: {listed(table.sheets)}."
    raise NbxError(message)


def named_kinds(table: Table, named: Mapping[Kind, ColumnNames], label: str) -> dict[str, Kind]:
    """The feature columns that the user named, in the table's order."""
    kinds: dict[str, Kind] = {}
    for kind, names in named.items():
        if names is None:
            continue
        is_several = isinstance(names, Iterable) and not isinstance(names, str)
        for wanted in names if is_several else [names]:  # type: ignore[union-attr]
            column = find_column(table, wanted)
            if column == label:
                raise NbxError(f"{column!r} is the label, so it cannot be a feature too.")
            if kinds.setdefault(column, kind) != kind:
                raise NbxError(f"{column!r} is named as {kinds[column]} and as {kind}. Choose one.")
    if not kinds:
        raise _no_features("Name at least one feature column", table)
    return {column: kinds[column] for column in table.frame.columns if column in kinds}


def inferred_kinds(table: Table, taken: list[str], separator: str) -> tuple[dict[str, Kind], str]:
    """The feature columns among those not taken as label or id, and a note that shows them."""
    inferred = infer_kinds(table.frame.drop(columns=taken), separator=separator)
    kinds: dict[str, Kind] = {name: kind for name, kind in inferred.items() if kind != "identifier"}
    if not kinds:
        raise _no_features("No column looks like a feature. Name at least one", table)
    return kinds, kinds_note(inferred)


def _no_features(opening: str, table: Table) -> NbxError:
    return NbxError(
        f"{opening}, as text, tokens, categories or numbers. "
        f"Choose from: {listed(table.frame.columns)}."
    )
