"""A Dask DataFrame as training data. Dask is not imported before one of its tables is given."""

import sys
from typing import Any

import pandas as pd


def is_partitioned(source: object) -> bool:
    dask = sys.modules.get("dask.dataframe")
    return dask is not None and isinstance(source, dask.DataFrame)


def outline(source: Any) -> pd.DataFrame:
    """The table's columns over one blank row: enough to find the columns that the user names."""
    return pd.DataFrame(index=[0], columns=source.columns)
