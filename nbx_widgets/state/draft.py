"""An uploaded table, while the user says what its columns are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..readers.table import Table


@dataclass(frozen=True, eq=False)
class Draft:
    content: bytes  # kept, so that another sheet or header can be tried
    options: Mapping[str, Any]  # for `read_table`
    table: Table
    label: str | None
    kinds: Mapping[str, str]  # by column: a feature's kind, "id", or "identifier" to leave it out
    separator: str = ";"
