"""Tables from any library as pandas, under the names that their columns go by."""

import sys
from typing import Any


def as_pandas(given: Any) -> Any:
    """A polars frame or series as pandas; anything else as it is."""
    polars = sys.modules.get("polars")
    if polars and isinstance(given, polars.LazyFrame):
        given = given.collect()
    if polars and isinstance(given, polars.DataFrame):
        return flattened(given.to_arrow()).to_pandas()
    return given.to_pandas() if polars and isinstance(given, polars.Series) else given


def flattened(columns: Any) -> Any:
    """An Arrow table with each field of a struct as a column, named "parent.field"."""
    while (flatter := columns.flatten()).schema != columns.schema:
        columns = flatter
    return columns


def column_name(heading: object) -> str:
    """The levels of a MultiIndex heading are joined: ("mail", "body") is "mail body"."""
    levels = heading if isinstance(heading, tuple) else (heading,)
    return " ".join(filter(None, map(str, levels)))


def as_array(rows: Any) -> Any:
    """A PyTorch tensor as an array; anything else as it is."""
    return rows.detach().cpu().double().numpy() if hasattr(rows, "detach") else rows
