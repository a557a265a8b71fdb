"""`load`: from a table and the roles of its columns to a Dataset."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ..core.dataset import Dataset, Trace
from ..core.types import Bools, Kind
from ..errors import NbxError, not_found
from .cells import cell_text, fold
from .columns import CategoryColumn, TextColumn, TokenColumn, Tokenizer
from .files import read_table
from .labels import read_labels
from .vocabulary import Encoded, combine, encode_numbers, encode_pieces

ColumnNames: TypeAlias = str | int | Sequence[str | int] | None


def load(
    source: str | PathLike[str] | pd.DataFrame,
    label: str | int | None = None,
    *,
    text: ColumnNames = None,
    tokens: ColumnNames = None,
    categories: ColumnNames = None,
    numbers: ColumnNames = None,
    id: str | int | None = None,
    links: Mapping[str, str] | None = None,
    trace: Trace | None = None,
    tokenizer: Tokenizer | None = None,
    separator: str = ";",
    name: str | None = None,
) -> Dataset:
    """Read a table of labelled rows. A row with an empty label is kept as a query.

    Args:
        source: A CSV file or a DataFrame. It is never changed.
        label: The column to predict.
        text: Columns of free text; each word is a feature.
        tokens: Columns of token lists, split at `separator`.
        categories: Columns with a few possible values.
        numbers: Columns of numbers, cut into up to five bins.
        id: A column that names each row. Without it, a DataFrame's index names them, and a
            file's rows are counted from 1.
        links: By column, a web address in which `{}` stands for the cell.
        trace: Given a row, the `Source`s that its features came from.
        tokenizer: Given a text, its tokens; replaces the default.
        separator: What stands between the tokens of a list.
        name: The title on screen.
    """
    is_file = isinstance(source, str | PathLike)
    frame = _table(source)
    if label is None:
        raise NbxError(f"Name the column to predict with label. Choose from: {_listed(frame)}.")
    if not separator:
        raise NbxError("separator cannot be empty. Give the text between two tokens, such as ';'.")
    label_column = _column(frame, label)
    id_column = None if id is None else _column(frame, id)
    named: dict[Kind, ColumnNames] = {
        "text": text,
        "tokens": tokens,
        "category": categories,
        "number": numbers,
    }
    kinds = _kinds(frame, named, label_column)

    if id_column is not None:
        frame.index = pd.Index(_typed(frame[id_column]) if is_file else frame[id_column]).rename(
            None
        )
    _check_ids(frame, id_column)
    labels = read_labels(_typed(frame[label_column]) if is_file else frame[label_column])
    parts = [
        _encode(frame[column], kind, labels.codes >= 0, tokenizer, separator)
        for column, kind in kinds.items()
    ]
    encoder, matrix = combine(parts)
    return Dataset(
        frame,
        label_column,
        labels.labels,
        labels.codes,
        matrix,
        encoder,
        name=name or (Path(source).name if isinstance(source, str | PathLike) else "Your data"),
        id_column=id_column,
        links={_column(frame, column): _link(url) for column, url in (links or {}).items()},
        trace=trace,
        notes=(*labels.notes, *(note for part in parts for note in part.notes)),
    )


def _table(source: object) -> pd.DataFrame:
    if isinstance(source, str | PathLike):
        frame = read_table(Path(source).expanduser())
    elif isinstance(source, pd.DataFrame):
        frame = source.rename(columns=str)
    else:
        raise NbxError(f"load takes a file's path or a DataFrame, not {type(source).__name__}.")
    if frame.empty:
        raise NbxError("The data has no rows. It needs at least two, with different labels.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise NbxError(f"Two columns are named {twice!r}. Rename one.")
    return frame


def _listed(frame: pd.DataFrame) -> str:
    return ", ".join(frame.columns[:20]) + (", …" if frame.shape[1] > 20 else "")


def _column(frame: pd.DataFrame, wanted: object) -> str:
    if str(wanted) in frame.columns:
        return str(wanted)
    alike = [name for name in frame.columns if fold(name) == fold(str(wanted))]
    if len(alike) != 1:
        raise not_found("column", wanted, frame.columns)
    return alike[0]


def _kinds(frame: pd.DataFrame, named: Mapping[Kind, ColumnNames], label: str) -> dict[str, Kind]:
    """The feature columns, in the table's order."""
    kinds: dict[str, Kind] = {}
    for kind, names in named.items():
        if names is None:
            continue
        for wanted in (
            names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        ):
            column = _column(frame, wanted)
            if column == label:
                raise NbxError(f"{column!r} is the label, so it cannot be a feature too.")
            if kinds.setdefault(column, kind) != kind:
                raise NbxError(f"{column!r} is named as {kinds[column]} and as {kind}. Choose one.")
    if not kinds:
        raise NbxError(
            "Name at least one feature column, as text, tokens, categories or numbers. "
            f"Choose from: {_listed(frame)}."
        )
    return {column: kinds[column] for column in frame.columns if column in kinds}


def _typed(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """A file's column as integers, if that loses nothing: "007" stays text."""
    texts = cells.str.strip()
    filled = texts != ""
    if texts[filled].str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        return texts.where(filled).astype("int64" if filled.all() else "Int64")
    return cells


def _check_ids(frame: pd.DataFrame, column: str | None) -> None:
    ids = frame.index
    if column is not None:
        for place, row_id in enumerate(ids.tolist(), 1):
            if not cell_text(row_id).strip():
                raise NbxError(f"Row {place} has no id in {column!r}. Fill it in, or leave id out.")
    if ids.has_duplicates:
        twice = ids[ids.duplicated()].tolist()[0]
        advice = "Choose another id column" if column else "Call reset_index(), or pass id"
        raise NbxError(f"Two rows have the id {twice!r}, but ids must be unique. {advice}.")


def _link(url: str) -> str:
    if not url.lower().startswith(("http://", "https://")) or "{}" not in url:
        raise NbxError(
            f"A link starts with http:// or https:// and has {{}} where the cell goes, not {url!r}."
        )
    return url


def _encode(
    cells: "pd.Series[Any]",
    kind: Kind,
    training: Bools,
    tokenizer: Tokenizer | None,
    separator: str,
) -> Encoded:
    name = str(cells.name)
    if kind == "number":
        return encode_numbers(cells, training)
    if kind == "text":
        return encode_pieces(TextColumn(name, tokenizer), cells, training)
    column = TokenColumn(name, separator) if kind == "tokens" else CategoryColumn(name)
    return encode_pieces(column, cells, training)
