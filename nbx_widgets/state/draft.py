"""An uploaded table, while the user says what its columns are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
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

    @property
    def choices(self) -> tuple[object, ...]:
        """What decides the rows' ids and features."""
        used = {
            name: kind
            for name, kind in self.kinds.items()
            if kind != "identifier" and name != self.label
        }
        return self.label, used, self.separator if "tokens" in used.values() else None

    def chosen_as(self, saved: Mapping[str, Any]) -> "Draft | None":
        """With the choices in a work file's `data`; None if this table lacks their columns."""
        kinds = {**saved["columns"], **({saved["id_column"]: "id"} if saved["id_column"] else {})}
        if not {*kinds, saved["label_column"]} <= self.kinds.keys():
            return None
        kinds = dict.fromkeys(self.kinds, "identifier") | kinds
        separator = saved["separator"] or self.separator
        return replace(self, label=saved["label_column"], kinds=kinds, separator=separator)
