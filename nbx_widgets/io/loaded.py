"""A data set that remembers the table it was made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import Column
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Floats
from nbx_widgets.io.table import Table

# The options of `load` that say what cells mean, where `Reading` says where they are.
SCHEMA_OPTIONS = ("missing_labels", "decimal", "day_first")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoadedData(Dataset):
    """What `load` returns for a table in memory. Its `frame` holds the cells as written."""

    source: Table  # as it was read
    options: Mapping[str, Any]  # with which `load` makes this data of the source again
    examples: Table  # the source's rows that `frame` starts with
    unedited: pd.DataFrame  # `frame` before any edit; the queries follow the examples

    @property
    def told(self) -> dict[str, Any]:
        """What the user has said about how to read the source, as plain data."""
        options = self.source.reading.given | {name: self.options[name] for name in SCHEMA_OPTIONS}
        options["missing_labels"] = sorted(self.missing_labels) or None
        return {name: value for name, value in options.items() if value is not None}

    def plain_numbers(self, name: str) -> Floats | None:
        """A column's numbers, if it is still as programs write them."""
        is_as_read = self.frame is self.unedited and len(self.frame) == len(self.examples.frame)
        return self.examples.plain_numbers(name, self.notation_of(name)) if is_as_read else None

    def _numbers_of(self, column: Column) -> Floats:
        plain = self.plain_numbers(column.name)
        return super()._numbers_of(column) if plain is None else plain

    def for_programs(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.source.origin is None:
            return rows
        for name in (*self.encoder.columns, self.label_column):
            notation = self.notation_of(name)
            if (
                isinstance(notation, NumberNotation)
                and name in rows
                and rows[name].dtype.kind == "O"
            ):
                rows[name] = notation.respelled(rows[name], notation.for_programs)
        return rows
