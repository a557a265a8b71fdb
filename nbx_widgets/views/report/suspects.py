"""The ranking of suspect labels, for a terminal, a spreadsheet or a program."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

import pandas as pd
from rich import box
from rich.console import RenderableType
from rich.table import Table

from nbx_widgets.analysis.suspects import Suspects, suspects, weighs_mix_ups
from nbx_widgets.data.formula_escape import escape_formula
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.models.model import Model
from nbx_widgets.views.report.terminal import plain
from nbx_widgets.views.wording import value_text

VERSION = 1
_COLUMNS = ("id", "label", "suggested", "score")
_EXCERPT_LENGTH = 50


def report(
    model: Model, ranking: Suspects, top: int, is_thorough: bool
) -> Iterator[RenderableType]:
    shown, doubted = suspects(model, ranking).iloc[:top], int(ranking.is_doubted.sum())
    found = f"held out, {doubted:,} of {len(ranking.rows):,} rows get another label than their own"
    found = found if model.labels else f"{len(ranking.rows):,} rows were held out"
    yield plain(f"{model.data.name}: {found}. These {len(shown):,} are the most suspect.")
    table = Table("Row", "Label", "Suggested", box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("Score", justify="right", no_wrap=True)
    table.add_column("Content")
    for column in table.columns:
        column.overflow = "fold"
    for row_id, label, suggested, score in _rows(shown):
        truths = (label, suggested) if model.labels else map(value_text, (label, suggested))
        cells = (row_id, *truths, f"{score:.2f}", _excerpt(model, row_id))
        table.add_row(*map(plain, cells))
    yield table
    yield plain(_meaning(model, is_thorough), "dim")


def _meaning(model: Model, is_thorough: bool) -> str:
    if not model.labels:
        return "The score is how far the held-out prediction is from the row's number."
    if is_thorough:
        return "The score is how surprising the row's label is to several models, in bits."
    if weighs_mix_ups(model):
        return (
            "The score is how surprising the row's label is, in bits. "
            "Below 0, the model agrees with the row's label."
        )
    unit = "points" if model.scale.unit == "score" else model.scale.unit
    scaled = ", scaled for the row's length" if model.capabilities.has_counts else ""
    return (
        f"The score is the suggested label's lead in {unit}{scaled}. "
        "Below 0, the model agrees with the row's label."
    )


def to_csv(ranking: pd.DataFrame) -> str:
    """A cell that a spreadsheet would run gets a leading quote."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows([escape_formula(cell_text(cell)) for cell in row] for row in _rows(ranking))
    return file.getvalue()


def to_json(ranking: pd.DataFrame) -> str:
    rows = [dict(zip(_COLUMNS, row, strict=True)) for row in _rows(ranking)]
    return json.dumps({"version": VERSION, "suspects": rows}, indent=2, default=str) + "\n"


def _rows(ranking: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    columns = (ranking[name].tolist() for name in _COLUMNS[1:])
    return zip(ranking.index.tolist(), *columns, strict=True)


def _excerpt(model: Model, row_id: Any) -> str:
    cells = model.data.cells_of(model.data.position(row_id))
    texts = (cell_text(cells.get(name)) for name in model.data.featurizer.columns)
    text = " · ".join(filter(None, texts))
    return text if len(text) <= _EXCERPT_LENGTH else text[: _EXCERPT_LENGTH - 1] + "…"
