"""`load`: from a table and the roles of its columns to a Dataset."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..core.dataset import UNLABELLED, Dataset, Trace
from ..core.types import Bools, Kind
from ..errors import NbxError
from . import limits
from .columns import Tokenizer, column_of
from .ids import check_ids
from .labels import check_labels, integers_if_lossless, read_labels
from .matrix import load_matrix
from .partitioned import is_partitioned, outline
from .phrases import listed
from .queries import append_queries, read_queries
from .roles import ColumnNames, find_column, inferred_kinds, named_kinds
from .sources import TableSource, table_of
from .vocabulary import Encoded, combine, encode_numbers, encode_pieces

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from .partitioned.cluster import DaskFrame


def load(
    source: "TableSource | DaskFrame | sparse.sparray | sparse.spmatrix",
    label: "str | int | ArrayLike | None" = None,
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
    queries: "TableSource | sparse.sparray | sparse.spmatrix | None" = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    feature_names: Iterable[object] | None = None,
) -> Dataset:
    """Read a table of labelled rows. A row with an empty label is kept as a query.

    If no feature column is named, every column's kind is inferred. The result's `notes` say
    what was decided.

    Args:
        source: A file (CSV, TSV, Excel, Parquet, JSON Lines or ARFF), a pandas or Dask
            DataFrame, or a sparse rows x tokens matrix. It is never changed.
        label: The column to predict; for a matrix, each row's label.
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
        queries: More rows to explain, with the ids "query 1", "query 2" and so on.
        sheet: A workbook's sheet, by name or counted from 1.
        header: Whether a file's first row names the columns. Without one they are 1, 2, …
        decimal: A file's decimal mark, "." or ",", where its numbers leave that open.
        feature_names: The token of each column of a matrix.
    """
    file_options: dict[str, Any] = {"sheet": sheet, "header": header, "decimal": decimal}
    if sparse.issparse(source):
        for_tables = file_options | {"text": text, "tokens": tokens, "categories": categories}
        for_tables |= {"numbers": numbers, "id": id, "links": links, "tokenizer": tokenizer}
        if given := [option for option, value in for_tables.items() if value is not None]:
            raise NbxError(f"{listed(given)} cannot be applied to a matrix. Leave it out.")
        data = load_matrix(source, label, feature_names, queries)
        return replace(data, name=name or data.name, trace=trace)
    heading = label if isinstance(label, str) and not label.strip().isdecimal() else None
    is_dask = is_partitioned(source)
    table = table_of(outline(source) if is_dask else source, heading=heading, **file_options)
    if feature_names is not None:
        raise NbxError("feature_names is for a sparse matrix; a table names its own columns.")
    if label is None or pd.api.types.is_list_like(label):
        columns = listed(table.frame.columns)
        raise NbxError(f"Name the column to predict with label. Choose from: {columns}.")
    if not separator:
        raise NbxError("separator cannot be empty. Give the text between two tokens, such as ';'.")

    label_column = find_column(table, label)
    id_column = None if id is None else find_column(table, id)
    taken = [label_column] if id_column is None else [label_column, id_column]
    named: dict[Kind, ColumnNames] = {
        "text": text,
        "tokens": tokens,
        "category": categories,
        "number": numbers,
    }
    links = {find_column(table, column): _link(url) for column, url in (links or {}).items()}
    if is_dask:
        from .partitioned.load import columns_of, load_partitioned  # Dask is optional

        features = columns_of(table, named, label_column, tokenizer, separator, queries)
        data = load_partitioned(source, list(table.frame), label_column, id_column, features)
        return replace(data, name=name or data.name, links=links, trace=trace)
    if all(names is None for names in named.values()):
        kinds, note = inferred_kinds(table, taken, separator)
        table = table.noting(note)
    else:
        kinds = named_kinds(table, named, label_column)
    not_numbers = {column for column in table.frame.columns if kinds.get(column) != "number"}
    table = table.as_written(not_numbers)
    frame, notes = table.frame, list(table.notes)

    typed = (lambda cells: cells) if isinstance(source, pd.DataFrame) else integers_if_lossless
    if id_column is not None:
        frame = frame.set_axis(pd.Index(typed(frame[id_column])).rename(None))
    check_ids(frame.index, id_column)
    labels = read_labels(typed(frame[label_column]))
    notes += [*labels.notes, *check_labels(labels, label_column)]
    if queries is not None:
        extra = read_queries(queries, table, label_column, labels.labels, kinds, decimal)
        extra = extra.as_written(not_numbers)
        frame = append_queries(frame, extra.frame)
        notes += [f"Queries: {note}" for note in extra.notes]
    codes = np.pad(labels.codes, (0, len(frame) - len(table.frame)), constant_values=UNLABELLED)

    parts: list[Encoded] = []
    slots = 0
    for column, kind in kinds.items():
        parts.append(_encode(frame[column], kind, codes >= 0, tokenizer, separator))
        slots += len(parts[-1].spellings)
        limits.check_model(slots, len(labels.labels))
    encoder, matrix = combine(parts)
    return Dataset(
        frame,
        label_column,
        labels.labels,
        codes,
        matrix,
        encoder,
        name=name or table.name,
        id_column=id_column,
        links=links,
        trace=trace,
        notes=(*notes, *(note for part in parts for note in part.notes)),
    )


def _link(url: str) -> str:
    if not str(url).lower().startswith(("http://", "https://")) or "{}" not in url:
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
    if kind == "number":
        return encode_numbers(cells, training)
    return encode_pieces(column_of(str(cells.name), kind, tokenizer, separator), cells, training)
