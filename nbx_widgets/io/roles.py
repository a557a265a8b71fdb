"""Which column of a table the user means, and which ones are features."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

from nbx_widgets.data.schema.cells import fold
from nbx_widgets.data.schema.frames import column_name
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.types import Kind
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.io.inference import infer_kinds, kinds_note
from nbx_widgets.io.table import Table

ColumnNames: TypeAlias = str | int | Sequence[str | int] | None
OPTION_OF: dict[Kind, str] = {
    "text": "text",
    "tokens": "tokens",
    "category": "categories",
    "number": "numbers",
    "date": "dates",
}


def match_column(columns: Collection[str], wanted: object) -> str | None:
    """The column of that name, or the only one that differs just in case or surrounding space."""
    wanted = column_name(wanted)
    if wanted in columns:
        return wanted
    alike = [name for name in columns if fold(name) == fold(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_column(table: Table, wanted: object) -> str:
    if (column := match_column(table.frame.columns, wanted)) is not None:
        return column
    by_place = {str(place + 1): name for name, place in table.column_places.items()}
    if str(wanted) in by_place:
        return by_place[str(wanted)]
    message = str(not_found("column", wanted, table.frame.columns))
    if not table.has_header:
        message += " The first row was read as data; if it is a header, say so with header."
    elif table.header_place is not None:
        message += (
            f" Row {table.header_place + 1} was read as the header; header_row names another."
        )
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
        if isinstance(names, tuple) and len(names) > 1 and column_name(names) in table.frame:
            is_several = False  # the levels of one heading
        for wanted in names if is_several else [names]:  # type: ignore[union-attr]
            column = find_column(table, wanted)
            if column == label:
                raise NbxError(f"{column!r} is the label, so it cannot be a feature too.")
            if kinds.setdefault(column, kind) != kind:
                raise NbxError(f"{column!r} is named as {kinds[column]} and as {kind}. Choose one.")
    if not kinds:
        raise _no_features("Name at least one feature column", table)
    return {column: kinds[column] for column in table.frame.columns if column in kinds}


def inferred_kinds(
    table: Table, taken: list[str], separator: str, day_first: bool | None
) -> tuple[dict[str, Kind], list[str]]:
    """The feature columns among those not taken as label or id, and notes that show them."""
    free = [name for name in table.frame.columns if name not in taken]
    inferred, notes = infer_kinds(table, free, separator, day_first)
    kinds: dict[str, Kind] = {name: kind for name, kind in inferred.items() if kind != "identifier"}
    if not kinds:
        opening = " ".join([*notes[:1], "No column looks like a feature. Name at least one"])
        raise _no_features(opening, table)
    return kinds, [kinds_note(inferred), *notes]


def _no_features(opening: str, table: Table) -> NbxError:
    return NbxError(
        f"{opening}, as text, tokens, categories, numbers or dates. "
        f"Choose from: {listed(table.frame.columns)}."
    )
