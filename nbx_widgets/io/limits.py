"""How much data is accepted. Past these sizes, memory would run out before a message came."""

from dataclasses import dataclass

from nbx_widgets.errors import NbxError

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    advice: str

    def check(self, amount: float, subject: str) -> None:
        if amount > self.most:
            raise NbxError(f"{subject} is over the limit of {self}. {self.advice}")

    def __str__(self) -> str:
        return f"{self.most:,} {self.unit}"


_SAMPLE = "Use a sample of the rows."
FILE_MB = Limit(500, "MB", _SAMPLE)
UNPACKED_MB = Limit(1_000, "MB when unpacked", _SAMPLE)
ROW_MB = Limit(20, "MB in one row", "Check that its rows end in line breaks.")
ROWS = Limit(5_000_000, "rows", _SAMPLE)
COLUMNS = Limit(20_000, "columns", "Leave some out, or list each row's tokens in one column.")
CELLS = Limit(100_000_000, "cells", "Use fewer rows or columns.")
SHEET_CELLS = Limit(30_000_000, "cells in a workbook", "Save it as CSV, or use fewer rows.")
LABELS = Limit(2_000, "labels", "Merge rare labels, or choose another column.")
FEATURES = Limit(5_000_000, "features", "Leave out columns that hold identifiers.")
COUNTS = Limit(100_000_000, "features × labels", "Use fewer feature columns or fewer labels.")


def check_shape(rows: int, columns: int, subject: str) -> None:
    ROWS.check(rows, subject)
    COLUMNS.check(columns, subject)
    CELLS.check(rows * columns, subject)


def check_model(features: int, labels: int) -> None:
    subject = f"A model of {features:,} features and {labels:,} labels"
    LABELS.check(labels, subject)
    FEATURES.check(features, subject)
    COUNTS.check(features * labels, subject)
