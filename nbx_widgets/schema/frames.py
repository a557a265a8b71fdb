"""Tables from any library as pandas, under the names that their columns go by."""

import sys
from typing import Any

import pandas as pd


def as_pandas(given: Any) -> Any:
    """A polars frame or series as pandas; anything else as it is."""
    polars = sys.modules.get("polars")
    if polars and isinstance(given, polars.LazyFrame):
        given = given.collect()
    is_polars = polars and isinstance(given, polars.DataFrame | polars.Series)
    return given.to_pandas() if is_polars else given


def column_name(heading: object) -> str:
    """The levels of a MultiIndex heading are joined: ("mail", "body") is "mail body"."""
    levels = heading if isinstance(heading, tuple) else (heading,)
    return " ".join(filter(None, map(str, levels)))


def with_column_names(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(list(map(column_name, frame.columns)), axis=1)
