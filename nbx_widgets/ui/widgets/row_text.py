"""A row's cells in a list: short, with what is looked for marked and in sight."""

import re
from collections.abc import Collection, Sequence

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.elements import Child, el
from nbx_widgets.views.trace import stretches
from nbx_widgets.views.wording import (
    LINE_BREAK,
    row_summary,
    shortened,
    telling_columns,
    value_text,
)

_LENGTH, _LEAD_IN = 260, 30


def cell_with_slots(data: Dataset, column: str, cell: object, slots: Collection[int]) -> Child:
    """`data` is what the slots belong to."""
    parts = stretches(data, column, cell, slots.__contains__)
    return _around_marks([(part.text, part.slot is not None) for part in parts])


def cell_with_words(cell: object, words: Sequence[str]) -> Child:
    text = LINE_BREAK.sub(" ", value_text(cell) if cell_text(cell) else "")
    if not words:
        return shortened(text, _LENGTH)
    pieces = re.split(f"({'|'.join(map(re.escape, words))})", text, maxsplit=12, flags=re.I)
    return _around_marks([(piece, at % 2 == 1) for at, piece in enumerate(pieces)])


def matching_column(
    cells: dict[str, object], words: Sequence[str], shown: Collection[str]
) -> str | None:
    """A column that holds a word which none of those shown does."""
    texts = {name: cell_text(cell).casefold() for name, cell in cells.items()}
    for word in map(str.casefold, words):
        holding = [name for name, text in texts.items() if word in text]
        if holding and not set(holding) & set(shown):
            return holding[0]
    return None


def summary_with_words(
    state: State, row: int, words: Sequence[str], table: Dataset | None = None
) -> Child:
    data = state.data if table is None else table
    cells = data.cells_of(row, () if words else telling_columns(state.model))
    summary = row_summary(state.model, cells, _LENGTH)
    unseen = [word for word in words if word.casefold() not in summary[: 2 * _LEAD_IN].casefold()]
    column = matching_column(cells, unseen, [data.id_column or ""])
    if column is None:
        return cell_with_words(summary, words)
    own = el("span.muted", f"{column}: "), cell_with_words(cells[column], words)
    return own, None if column in data.encoder.columns else f" · {summary}"


def _around_marks(parts: list[tuple[str, bool]]) -> Child:
    shown: list[Child] = []
    room, is_long = _LENGTH, sum(len(text) for text, _ in parts) > 3 * _LEAD_IN
    for at, (text, is_marked) in enumerate(parts):
        if not at and not is_marked and is_long and len(parts) > 1 and len(text) > _LEAD_IN:
            text = "…" + text[-_LEAD_IN:].partition(" ")[2]
        if room > 0:
            shown.append(el("mark", text[:room]) if is_marked else text[:room])
        room -= len(text)
    return shown
