"""An uploaded table, while the user says how to read it and what its columns are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import UNNAMED_LABEL
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.schema.numbers import mostly_numeric
from nbx_widgets.data.search import OUTPUT_MARK
from nbx_widgets.data.types import Floats, Kind
from nbx_widgets.errors import NbxError, ReadingError
from nbx_widgets.io.formats import read_table
from nbx_widgets.io.labels import (
    check_labels,
    is_continuous,
    missing_marks,
    read_labels,
    read_targets,
    without_marks,
)
from nbx_widgets.io.layout import examples
from nbx_widgets.io.load import load
from nbx_widgets.io.roles import (
    OPTION_OF,
    guess_label,
    has_only_texts,
    infer_kinds,
    match_column,
    settle_notations,
)
from nbx_widgets.io.table import SCHEMA_OPTIONS, LoadedData, Reading, Table
from nbx_widgets.models.built_in.recipes import EMBEDDING
from nbx_widgets.work.storage import key_of

_LONGEST_ID = 24

Purpose = Literal["data", "test", "new"]


def are_mostly_text(kinds: Sequence[str]) -> bool:
    """Tell whether the texts among some features are more than the names or remarks of a table."""
    return "text" in kinds and len(kinds) <= 2 * kinds.count("text")


def has_predictions(frame: pd.DataFrame) -> bool:
    """Tell whether a table was downloaded with a model's answers in it."""
    return any(str(name).endswith(OUTPUT_MARK) for name in frame.columns)


def new_column_name(table: Table) -> str:
    """Name a column to add for labels."""
    name = UNNAMED_LABEL
    while match_column(table.frame.columns, name):
        name = f"new {name}"
    return name


def _names_rows(cells: "pd.Series[Any]") -> bool:
    texts = cells.map(cell_text).astype(str).str.strip()
    return texts.is_unique and bool(texts.str.len().between(1, _LONGEST_ID).all())


@dataclass(frozen=True, eq=False)
class Draft:
    name: str
    content: bytes
    purpose: Purpose = "data"
    options: Mapping[str, Any] = field(default_factory=dict)  # for `load`
    table: Table | None = None  # None while these options cannot read it
    problem: str | None = None  # why not
    label: str | None = None
    is_number: bool | None = None  # whether that is a number to predict; None goes by its cells
    inferred: Mapping[str, str] = field(default_factory=dict)
    # By column: a feature's kind, "id", or "identifier" to leave it out.
    chosen: Mapping[str, str] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()  # notes on how its numbers and dates are read
    separator: str = ";"
    by_meaning: bool = False  # whether the user has asked for sentence embeddings

    @classmethod
    def of(cls, data: LoadedData) -> "Draft":
        """Make the draft that an open upload was read with."""
        table = data.source
        assert table.origin is not None
        chosen = dict.fromkeys(table.frame.columns, "identifier")
        chosen |= {name: column.kind for name, column in data.featurizer.columns.items()}
        chosen |= {data.id_column: "id"} if data.id_column else {}
        chosen.pop(data.label_column, None)
        draft = cls(table.name, table.origin.content, "data", data.told, label=data.label_column)
        draft = replace(draft, table=table, is_number=data.predicts_number)
        return replace(draft, chosen=chosen, separator=data.options["separator"])._on(table)

    def read_with(self, **changes: Any) -> "Draft":
        """Read the file with other options. The label and kinds stay, where their columns do."""
        options = {
            name: value for name, value in {**self.options, **changes}.items() if value is not None
        }
        try:
            table = read_table(self.content, Reading.among(options), name=self.name)
            draft = replace(self, options=options, problem=None, table=table)
            if self.purpose != "data":
                return draft
            names = draft.renamed_from(self.table) if self.table else {}
            chosen = {names[old]: kind for old, kind in self.chosen.items() if old in names}
            label = self.label if self.is_label_new else names.get(str(self.label))
            return replace(draft, label=label, chosen=chosen)._on(table)
        except ReadingError as error:
            if self.table is not None:
                raise
            return replace(self, options=options, problem=str(error))  # another option may mend it

    def renamed_from(self, other: Table) -> dict[str, str]:
        """Map another reading's columns to these: by name, or else by their place in the file."""
        assert self.table is not None
        names, places = self.table.frame.columns, self.table.column_places
        at = {place: name for name, place in places.items() if name not in other.frame.columns}
        if other.sheet != self.table.sheet or len(names) != other.frame.shape[1]:
            at = {}
        moved = {name: at[place] for name, place in other.column_places.items() if place in at}
        return moved | {name: name for name in other.frame.columns if name in names}

    def _on(self, table: Table) -> "Draft":
        label = self.label if self.label in table.frame.columns or self.is_label_new else None
        label = guess_label(table.visible) if label is None else label
        if label is None and has_only_texts(table):
            label = new_column_name(table)
        day_first, columns = self.options.get("day_first"), list(table.visible.columns)
        rows = examples(table, label)
        inferred, doubts = infer_kinds(rows, columns, self.separator, day_first)
        numbers: dict[str, Kind] = {
            name: "number" for name in columns if inferred[name] == "number" and name != label
        }
        try:
            rows.check_computed(columns)
            decimal = self.options.get("decimal")
            doubts += settle_notations(rows, numbers, decimal, day_first, numbers)[1]
        except NbxError as error:
            doubts.append(str(error))
        naming = (name for name in columns if inferred[name] == "identifier" and name != label)
        naming = (name for name in naming if not name.endswith(OUTPUT_MARK))
        first = next((name for name in naming if _names_rows(rows.frame[name])), None)
        kinds: dict[str, str] = {
            name: inferred.get(name, "identifier") for name in table.frame.columns
        }
        if first is not None and "id" not in self.chosen.values():
            kinds[first] = "id"
        return replace(self, table=table, label=label, inferred=kinds, doubts=tuple(doubts))

    @property
    def is_label_new(self) -> bool:
        """Whether the column to predict is one to add, for labels that the user will give."""
        return bool(self.label and self.table and self.label not in self.table.frame.columns)

    @property
    def awaits_labels(self) -> bool:
        """Whether there will be no model until the user has labelled some rows."""
        if self.label is None or self.predicts_number:
            return False
        counts, doubts = self.label_counts
        return len(counts) < 2 and not doubts

    @cached_property
    def key(self) -> str:
        """The name of its copy in the autosave folder."""
        return key_of(self.content)

    @property
    def kinds(self) -> dict[str, str]:
        return {name: self.chosen.get(name, kind) for name, kind in self.inferred.items()}

    @property
    def is_mostly_text(self) -> bool:
        kinds = [k for name, k in self.kinds.items() if name != self.label and k in OPTION_OF]
        return are_mostly_text(kinds)

    @property
    def model(self) -> str | None:
        return EMBEDDING if self.by_meaning and self.is_mostly_text else None

    @property
    def hidden(self) -> list[str]:
        """The workbook's hidden columns that are left out."""
        hidden = self.table.hidden_columns - {self.label} if self.table else ()
        return [name for name in sorted(hidden) if self.kinds.get(name) == "identifier"]

    @cached_property
    def examples(self) -> Table:
        """The rows that would be opened. Which can be examples depends on the label."""
        if self.table is None:
            raise NbxError(self.problem)
        return examples(self.table, self.label)

    @cached_property
    def label_cells(self) -> list[str]:
        """The distinct cells of the column to predict."""
        if self.is_label_new:
            return []
        return list(filter(None, dict.fromkeys(map(cell_text, self.examples.frame[self.label]))))

    @cached_property
    def may_be_number(self) -> bool:
        return (
            self.label is not None
            and len(self.label_cells) > 2
            and mostly_numeric(self.label_cells)
        )

    @cached_property
    def predicts_number(self) -> bool:
        if self.table is None or self.label is None:
            return False
        return is_continuous(self.label_cells) if self.is_number is None else self.is_number

    @cached_property
    def targets(self) -> tuple[Floats, list[str]]:
        """The numbers to predict; or why there are none."""
        table, label, options = self.examples, str(self.label), self.options
        try:
            notations = settle_notations(table, {label: "number"}, options.get("decimal"), None)[0]
            marks = missing_marks(options.get("missing_labels"))
            numbers = read_targets(table, label, notations[label], marks)[1]
        except NbxError as error:
            return np.empty(0), [str(error)]
        return numbers[~np.isnan(numbers)], []

    @cached_property
    def label_counts(self) -> tuple[dict[str, int], list[str]]:
        """The rows by label, the most first; and why this may be no column to predict."""
        if self.is_label_new:
            return {}, []
        marks = missing_marks(self.options.get("missing_labels"))
        try:
            cells = without_marks(self.examples.frame[self.label], marks)
            read = read_labels(cells, needs_two=False)
        except NbxError as error:
            return {}, [str(error)]
        sizes = np.bincount(read.codes[read.codes >= 0], minlength=len(read.labels))
        counts = {str(read.labels[at]): int(sizes[at]) for at in np.argsort(-sizes, kind="stable")}
        try:
            return counts, check_labels(read, str(self.label))
        except NbxError as error:
            return counts, [str(error)]


def loaded(draft: Draft) -> LoadedData:
    """Load the data as the draft says."""
    if draft.table is None or draft.label is None:
        raise NbxError("Choose the column to predict.")
    kinds = {name: kind for name, kind in draft.kinds.items() if name != draft.label}
    named: dict[str, Any] = {
        option: [name for name in kinds if kinds[name] == kind]
        for kind, option in OPTION_OF.items()
    }
    if not any(named.values()):
        raise NbxError("Every column is left out. Give at least one a kind, to learn from.")
    id_column = next((name for name in kinds if kinds[name] == "id"), None)
    named |= {option: draft.options.get(option) for option in SCHEMA_OPTIONS}
    role = "new_label" if draft.is_label_new else "label"
    named["target" if draft.predicts_number else role] = draft.label
    data = load(draft.table, id=id_column, separator=draft.separator, **named)
    assert isinstance(data, LoadedData)
    return data
