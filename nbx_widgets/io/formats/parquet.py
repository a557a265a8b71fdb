"""Parquet, whose columns keep their types."""

from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from nbx_widgets.data.schema.frames import flattened
from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.io.table import Origin, Table

_ROWS_AT_ONCE = 2_048


def read_parquet(raw: bytes, name: str) -> Table:
    try:
        _check_size(raw, name)
        columns = flattened(columns_of(raw))
        readable = pa.Table.from_arrays(list(map(_readable, columns.columns)), columns.column_names)
        frame = frame_of(readable)
    except (pa.ArrowException, LookupError, OSError, OverflowError, ValueError) as error:
        raise NbxError(f"{name} is a damaged Parquet file ({error}). Get a new copy.") from None
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise NbxError(f"Two columns of {name} are named {twice!r}. Rename one.")
    return Table(frame, name, origin=Origin("Parquet", raw))


def columns_of(raw: bytes, int96_unit: str = "us") -> Any:
    """Nanoseconds reach only to the year 2262, and later dates would wrap round."""
    return parquet.ParquetFile(pa.BufferReader(raw), coerce_int96_timestamp_unit=int96_unit).read()


def frame_of(columns: Any) -> pd.DataFrame:
    frame: pd.DataFrame = columns.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    return frame


def _readable(column: Any) -> Any:
    if column.type == pa.time64("ns"):  # Python's times end at microseconds
        return column.cast(pa.time64("us"), safe=False)
    if column.type in (pa.binary(), pa.large_binary()):  # as Hive and Impala store strings
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.large_string())
    return column


def _check_size(raw: bytes, name: str) -> None:
    about = parquet.ParquetFile(pa.BufferReader(raw)).metadata
    limits.check_shape(about.num_rows, about.num_columns, name)
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    chunks = [group.column(at) for group in groups for at in range(about.num_columns)]
    limits.CELLS.check(sum(chunk.num_values for chunk in chunks), name)
    limits.UNPACKED_MB.check(sum(g.total_byte_size for g in groups) / limits.MEGABYTE, name)
    # The declared size counts a repeated value once. So measure it, without repeating any.
    repeated = sorted({chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page})
    file, size = parquet.ParquetFile(pa.BufferReader(raw), read_dictionary=repeated), 0
    for group in range(about.num_row_groups):
        for batch in file.iter_batches(_ROWS_AT_ONCE, row_groups=[group]):
            size += sum(map(_unpacked_size, batch.columns))
            limits.UNPACKED_MB.check(size / limits.MEGABYTE, name)


def _unpacked_size(values: Any) -> int:
    if pa.types.is_struct(values.type):
        return sum(map(_unpacked_size, values.flatten()))
    if pa.types.is_nested(values.type):
        return _unpacked_size(values.values)
    if pa.types.is_dictionary(values.type):
        with suppress(pa.ArrowNotImplementedError):  # only text has lengths
            lengths = compute.binary_length(values.dictionary).take(values.indices)
            return int(compute.sum(lengths).as_py() or 0)
    return int(values.nbytes)
