"""Parquet, whose columns keep their types."""

import pyarrow as pa
from pyarrow import parquet

from ...errors import NbxError
from .. import limits
from ..table import Table

_ROWS_AT_ONCE = 2_048


def read_parquet(raw: bytes, name: str) -> Table:
    try:
        file = parquet.ParquetFile(pa.BufferReader(raw))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns, name)
        declared = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.UNPACKED_MB.check(declared / limits.MEGABYTE, name)
        # The declared size counts a repeated value only once.
        batches, size = [], 0
        for batch in file.iter_batches(_ROWS_AT_ONCE):
            size += batch.nbytes
            limits.UNPACKED_MB.check(size / limits.MEGABYTE, name)
            batches.append(batch)
        columns = pa.Table.from_batches(batches, file.schema_arrow)
        while any(pa.types.is_struct(kind) for kind in columns.schema.types):
            columns = columns.flatten()
        frame = columns.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise NbxError(f"{name} is a damaged Parquet file ({error}). Get a new copy.") from None
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise NbxError(f"Two columns of {name} are named {twice!r}. Rename one.")
    return Table(frame, name)
