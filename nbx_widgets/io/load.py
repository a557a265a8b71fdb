"""`load`: from a table and the roles of its columns to a Dataset."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import MatrixColumn, Tokenizer, column_of
from nbx_widgets.data.dataset import UNLABELLED, UNNAMED_LABEL, Dataset, Trace
from nbx_widgets.data.features import Features
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.schema.cells import as_pandas, fold, is_partitioned
from nbx_widgets.data.types import Kind, Sparse
from nbx_widgets.data.vocabulary import Encoded, combine, encode_in_bins, encode_pieces
from nbx_widgets.errors import NbxError, listed
from nbx_widgets.io import limits
from nbx_widgets.io.formats import TableSource, table_of
from nbx_widgets.io.labels import (
    check_ids,
    check_labels,
    ids_from,
    integers_if_lossless,
    missing_marks,
    read_labels,
    read_targets,
    without_marks,
)
from nbx_widgets.io.layout import examples
from nbx_widgets.io.new_rows import append_queries, with_queries
from nbx_widgets.io.roles import (
    OPTION_OF,
    ColumnNames,
    find_column,
    has_only_texts,
    hidden_note,
    in_column_notation,
    inferred_kinds,
    match_column,
    named_kinds,
    numbers_of,
    settle_notations,
)
from nbx_widgets.io.table import LoadedData, Reading, Table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from nbx_widgets.io.partitioned import DaskFrame


def load(
    source: "TableSource | DaskFrame | sparse.sparray | sparse.spmatrix",
    label: "str | int | ArrayLike | None" = None,
    *,
    target: str | int | None = None,
    new_label: str | None = None,
    text: ColumnNames = None,
    tokens: ColumnNames = None,
    categories: ColumnNames = None,
    numbers: ColumnNames = None,
    dates: ColumnNames = None,
    id: str | int | None = None,
    links: Mapping[str, str] | None = None,
    trace: Trace | None = None,
    tokenizer: Tokenizer | None = None,
    separator: str = ";",
    name: str | None = None,
    queries: "TableSource | sparse.sparray | sparse.spmatrix | None" = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    header_row: int | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    keep_every_row: bool = False,
    missing_labels: object = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    feature_names: Iterable[object] | None = None,
) -> Dataset:
    """Read a table of rows. One with an empty label is kept, to be predicted or labelled.

    If no feature column is named, every column's kind is inferred. The result's `notes` say
    what was decided.

    Args:
        source: A file (CSV, TSV, Excel, Parquet, JSON Lines or ARFF), a pandas, polars or
            Dask DataFrame, or a sparse rows x tokens matrix. It is never changed.
        label: The column to predict; for a matrix, each row's label.
        target: In place of `label`, a column of numbers to predict.
        new_label: In place of `label`, a column to add for labels, if the table lacks it.
        text: Columns of free text; each word is a feature.
        tokens: Columns of token lists, split at `separator`.
        categories: Columns with a few possible values.
        numbers: Columns of numbers, cut into up to five bins.
        dates: Columns of dates, times or durations, cut likewise.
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
        header_row: The row that names the columns, as a spreadsheet numbers it.
        delimiter: The character between a text file's cells.
        encoding: A text file's encoding, such as "cp1251".
        keep_every_row: Whether to keep what looks like totals, footnotes or units too.
        missing_labels: What stands for no label besides an empty cell, such as ["N/A", "?"].
        decimal: The decimal mark, "." or ",", where the numbers leave that open.
        day_first: Whether 01/02/2024 is in February, where the dates leave that open.
        feature_names: The token of each column of a matrix.
    """
    options = {option: value for option, value in locals().items() if option != "source"}
    reading = Reading.among(options)
    if sparse.issparse(source):
        _check_matrix_options(options)
        data = _load_matrix(source, as_pandas(label), feature_names, queries)
        return replace(data, name=name or data.name, trace=trace)
    if target is not None and label is not None:
        raise NbxError("Give either label, for one of a few values, or target, for a number.")
    if new_label is not None and (label is not None or target is not None):
        raise NbxError("new_label takes the place of label or target. Give only one of them.")
    if (target is not None or new_label is not None) and is_partitioned(source):
        need = "A number to predict" if new_label is None else "Labelling"
        raise NbxError(f"{need} needs the table in memory. Call its compute() first.")
    label = label if target is None else target
    heading = label if isinstance(label, str) and not label.strip().isdecimal() else None
    is_dask = is_partitioned(source)
    if is_dask:  # its columns over one blank row are enough to find those that the user names
        table = table_of(
            pd.DataFrame(index=[0], columns=cast("DaskFrame", source).columns), reading
        )
    else:
        table = table_of(source, reading, heading)
    label_column = _label_column(table, label, options)
    _check_options(options)

    id_column = None if id is None else find_column(table, id)
    named: dict[Kind, ColumnNames] = {kind: options[option] for kind, option in OPTION_OF.items()}
    links = {find_column(table, column): _link(url) for column, url in (links or {}).items()}
    if is_dask:
        from nbx_widgets.io.partitioned import columns_of, load_partitioned

        features = columns_of(table, named, label_column, options)
        data = load_partitioned(source, list(table.frame), label_column, id_column, features)
        return replace(data, name=name or data.name, links=links, trace=trace)
    settled = {option: value for option, value in options.items() if option not in reading.given}
    # A Table comes from the preview or from saved work, which name the kinds that were inferred.
    loaded = _load_table(table, label_column, id_column, named, settled, isinstance(source, Table))
    loaded = replace(loaded, name=name or table.name, links=links, trace=trace)
    return loaded if queries is None else with_queries(loaded, queries)


def _label_column(table: Table, label: object, options: Mapping[str, Any]) -> str:
    """Find the column to predict, or name a new one."""
    if (new := options["new_label"]) is not None:
        if not isinstance(new, str) or not new.strip():
            raise NbxError(f"new_label is the name of a column, not {new!r}.")
        return match_column(table.frame.columns, new) or new.strip()
    is_name = label is None or (isinstance(label, str) and label.strip() and not label.isdecimal())
    if is_name and options["target"] is None:
        name = str(label or UNNAMED_LABEL).strip()
        is_like_a_column = get_close_matches(fold(name), map(fold, table.frame.columns))
        if not is_like_a_column and has_only_texts(table):
            return name
    if label is None or (pd.api.types.is_list_like(label) and not isinstance(label, tuple)):
        columns = listed(table.frame.columns)
        raise NbxError(
            f"Name the column to predict with label= or --label; for a number, with target. "
            f"Choose from: {columns}. To start without labels, name a column to add as new_label."
        )
    return find_column(table, label)


def _check_options(options: Mapping[str, Any]) -> None:
    separator = options["separator"]
    if options["feature_names"] is not None:
        raise NbxError("feature_names is for a sparse matrix; a table names its own columns.")
    if not separator or not isinstance(separator, str):
        raise NbxError(f"separator is the text between two tokens, such as ';', not {separator!r}.")
    if not isinstance(options["links"], Mapping | None):
        raise NbxError('links maps a column to an address: {"id": "https://example.org/{}"}.')
    for option in ("tokenizer", "trace"):
        if options[option] is not None and not callable(options[option]):
            raise NbxError(f"{option} is a function, not {options[option]!r}.")
    if options["decimal"] not in (None, ".", ","):
        raise NbxError(f"decimal is '.' or ',', not {options['decimal']!r}.")
    if not isinstance(options["day_first"], bool | None):
        raise NbxError(f"day_first is True, False or left out, not {options['day_first']!r}.")


def _load_table(
    source: Table,
    label: str,
    id_column: str | None,
    named: Mapping[Kind, ColumnNames],
    options: Mapping[str, Any],
    is_previewed: bool,
) -> LoadedData:
    is_new = label not in source.frame.columns
    table, separator = examples(source, label), options["separator"]
    notes = list(table.notes)
    if is_new:
        notes.append(f"There is no column {label!r}, so it is added, for the labels that you give.")
    is_inferred = all(names is None for names in named.values())
    if is_inferred:
        taken = [label] if id_column is None else [label, id_column]
        kinds, kind_notes = inferred_kinds(table, taken, separator, options["day_first"])
        notes += kind_notes
    else:
        kinds = named_kinds(table, named, label)
    target: dict[str, Kind] = {} if options["target"] is None else {label: "number"}
    linked = [find_column(table, column) for column in options["links"] or ()]
    used = [label, *kinds, *([] if id_column is None else [id_column]), *linked]
    if not is_previewed:  # the preview checks for itself, as work saved on such a file must open
        table.check_computed(used)
    lenient = kinds if is_inferred or is_previewed else ()
    notations, notation_notes = settle_notations(
        table, kinds | target, options["decimal"], options["day_first"], lenient
    )
    frame = in_column_notation(table, notations)
    if hidden := sorted(table.hidden_columns.difference(used)):
        frame = frame.drop(columns=hidden)
        notes.append(hidden_note(hidden))
    if is_new:
        frame[label] = pd.Series(None, frame.index, dtype=object)

    def typed(cells: "pd.Series[Any]") -> "pd.Series[Any]":
        """A file's labels and ids are text, and may be integers. A DataFrame's have their type."""
        return cells if table.origin is None else integers_if_lossless(cells)

    marks = missing_marks(options["missing_labels"])
    numbers: dict[str, Any] = {}
    if target:
        labels, targets, notation = read_targets(table, label, notations[label], marks)
        numbers = {"targets": targets, "target_notation": notation}
    else:
        labels = read_labels(typed(without_marks(frame[label], marks)), needs_two=False)
    training = labels.codes >= 0
    if id_column is None:
        check_ids(frame.index, None)
    else:
        frame = frame.set_axis(ids_from(typed(frame[id_column]), training, table.row_name))
    notes += [*notation_notes, *labels.notes]
    if not target:
        notes += check_labels(labels, label)

    if not target and len(labels.labels) < 2:  # the features then serve to choose rows to label
        training = np.ones_like(training)
    parts: list[Encoded] = []
    slots = 0
    for name, kind in kinds.items():
        if name in notations:
            part = encode_in_bins(
                name, notations[name], numbers_of(table, name, notations[name]), training
            )
        else:
            column = column_of(name, kind, options["tokenizer"], separator)
            part = encode_pieces(column, frame[name], training)
        parts.append(part)
        slots += len(part.spellings)
        limits.check_model(slots, len(labels.labels))
    featurizer, matrix = combine(parts)
    return LoadedData(
        frame,
        label,
        labels.labels,
        labels.codes,
        matrix,
        featurizer,
        id_column=id_column,
        notes=(*notes, *(note for part in parts for note in part.notes)),
        missing_labels=marks,
        source=source,
        options=options,
        examples=table,
        unedited=frame,
        **numbers,
    )


def _link(url: str) -> str:
    if not str(url).lower().startswith(("http://", "https://")) or "{}" not in url:
        raise NbxError(
            f"A link starts with http:// or https:// and has {{}} where the cell goes, not {url!r}."
        )
    return url


# A sparse rows x tokens matrix

_MATRIX_COLUMN = "tokens"


def _check_matrix_options(options: Mapping[str, Any]) -> None:
    for_matrix = ("label", "name", "trace", "queries", "feature_names", "separator")
    stated = {**options, "keep_every_row": options["keep_every_row"] or None}
    given = [name for name, value in stated.items() if value is not None]
    if unusable := [name for name in given if name not in for_matrix]:
        raise NbxError(f"{listed(unusable)} cannot be applied to a matrix. Leave it out.")


def _load_matrix(
    source: Sparse, label: Any, feature_names: Iterable[object] | None, queries: Sparse | None
) -> Dataset:
    """Load a matrix, in which a token is present where its entry is above 0."""
    if source.ndim != 2 or not all(source.shape):
        raise NbxError(f"The matrix needs rows and columns, but its shape is {source.shape}.")
    rows, width = source.shape
    limits.ROWS.check(rows, "The matrix")
    frame = _label_frame(label, rows)
    label_column = str(frame.columns[0])
    labels = read_labels(frame[label_column], needs_two=False)
    notes = (*labels.notes, *check_labels(labels, label_column))
    limits.check_model(width, len(labels.labels))

    matrix, codes = _presence(source), labels.codes
    if queries is not None:
        if not sparse.issparse(queries) or queries.shape[1:] != (width,):
            raise NbxError(f"For a matrix, queries is a sparse matrix with {width:,} columns too.")
        matrix = sparse.vstack([matrix, _presence(queries)], format="csr")
        frame = append_queries(frame, pd.DataFrame(index=range(queries.shape[0])))
        codes = np.pad(codes, (0, queries.shape[0]), constant_values=UNLABELLED)
    names = _token_names(feature_names, width)
    column = MatrixColumn(_MATRIX_COLUMN, tokens=names)
    features = Features(names, names, [_MATRIX_COLUMN] * width)
    if len(features.positions) < width:
        twice = Counter(names).most_common(1)[0][0]
        raise NbxError(f"feature_names has {twice!r} twice. Give each column its own name.")
    slots = features.positions
    if not column.tokens_are_keys:
        slots = {column.key(name): slot for slot, name in enumerate(names)}
    featurizer = Featurizer({_MATRIX_COLUMN: column}, features, {_MATRIX_COLUMN: slots})
    return Dataset(frame, label_column, labels.labels, codes, matrix, featurizer, notes=notes)


def _label_frame(label: Any, rows: int) -> pd.DataFrame:
    """A Series brings its index along, as the row ids."""
    if not pd.api.types.is_list_like(label) or getattr(label, "ndim", 1) != 1:
        raise NbxError("For a matrix, label is a list or a flat array with each row's label.")
    cells = label if isinstance(label, pd.Series) else pd.Series(label)
    if len(cells) != rows:
        raise NbxError(f"The matrix has {rows:,} rows, but label has {len(cells):,} values.")
    frame = cells.to_frame("label" if cells.name in (None, _MATRIX_COLUMN) else str(cells.name))
    check_ids(frame.index, None)
    return frame


def _token_names(feature_names: Iterable[object] | None, width: int) -> list[str]:
    if feature_names is None:
        return [f"x{place}" for place in range(width)]
    if isinstance(feature_names, Set | str):
        raise NbxError("feature_names is a list in the order of the matrix's columns.")
    if isinstance(feature_names, Mapping):  # a vectoriser's vocabulary_
        if set(feature_names.values()) != set(range(len(feature_names))):
            raise NbxError("As a mapping, feature_names gives each token's column, from 0.")
        feature_names = sorted(feature_names, key=feature_names.__getitem__)
    names = list(map(str, feature_names))
    if len(names) != width:
        raise NbxError(f"The matrix has {width:,} columns, but feature_names has {len(names):,}.")
    return names


def _presence(source: Sparse) -> Sparse:
    """Mark the entries above 0.

    The result shares the indices of a tidy CSR matrix, which are most of its size, and never alters
    them.
    """
    matrix = source.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    lowest = matrix.data.min(initial=1)
    if not lowest >= 0:
        raise NbxError(
            f"The matrix holds {lowest}, but its entries are counts or weights of tokens, 0 or "
            "more. For measurements, pass a DataFrame and name its columns with numbers."
        )
    entries = matrix.data > 0, matrix.indices, matrix.indptr
    present = sparse.csr_array(entries, shape=matrix.shape, copy=lowest == 0)
    if lowest == 0:
        present.eliminate_zeros()
    return present
