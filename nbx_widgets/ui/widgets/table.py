"""The one table for every list of rows: the text first, the label editable, search and sort."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.predictions import needs_person
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import holds_tokens
from nbx_widgets.data.filters import Filter, example_filter, filtered, parse, sort_keys
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.ui.state import explaining, lists, view
from nbx_widgets.ui.state.rows import Rows
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import (
    breakable,
    button,
    cautions,
    empty,
    link,
    meter,
    page,
    search_box,
    spacer,
)
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.label_chip import label_chip
from nbx_widgets.ui.widgets.row_text import cell_with_slots, cell_with_words, matching_column
from nbx_widgets.views.axis import digits_for
from nbx_widgets.views.verdict import chance_text
from nbx_widgets.views.wording import amount, signed, telling_columns, value_text

PAGE = 12
_PLACES = 7  # for the row's own cells, where a text takes three
_LETTERS_A_PLACE = 9


class Column(NamedTuple):
    title: str
    cell: Callable[[int], Child]  # by position in the table
    keys: Callable[[Ints], Floats] | None = None  # to sort by
    look: str = ""


class Marks(NamedTuple):
    """What to highlight."""

    data: Dataset  # that the slots belong to
    slots: Callable[[int], Collection[int]]
    column: str | None = None  # has to be shown


def row_table(
    state: State,
    name: str,
    rows: Rows,
    extra: Sequence[Column] = (),
    *,
    tools: Child = None,
    lead: Child = None,
    marks: Marks | None = None,
    is_brief: bool = False,
) -> Node:
    """`is_brief` is for a list whose order is its point, so that its headings do not sort."""
    table, text = state.table_of(rows), state.search(name)
    table = lists.searched_table(state, rows) if text.strip() else table
    problem = lists.problem_with(table, text) if text.strip() else None
    wanted = parse(table, "" if problem else text)
    found = filtered(table, rows.rows, text) if any(wanted) else rows.rows
    columns = [*_cells(state, table, wanted, marks, len(extra)), *_label(state, name, rows), *extra]
    title, is_falling = state.pick(f"{name} sort", (None, False))
    if keys := next((own.keys for own in columns if own.title == title), None):
        found = found[np.argsort(keys(found) * (-1 if is_falling else 1), kind="stable")]
    start, stop, pager = page(state, name, len(found), PAGE)
    table.prefetch(found[start:stop])
    walk = replace(rows, rows=found)

    def heading(column: Column) -> Node:
        if is_brief or column.keys is None:
            return el(f"th.{column.look}", column.title, title=column.title)
        is_sorted = column.title == title
        do = Do(view.reorder, name, f"{name} sort", (column.title, is_sorted and not is_falling))
        content = column.title + (" ↓" if is_falling else " ↑") * is_sorted
        order = ("descending" if is_falling else "ascending") if is_sorted else None
        sorter = button(content, do, "sorter", key="sort", title=f"Sort by {column.title}")
        return el(f"th.{column.look}", sorter, aria_sort=order)

    def line(row: int) -> Node:
        do, row_id = Do(explaining.open_row, walk, row), str(table.id_of(row))
        opener = link(row_id, do, aria_label=f"Explain row {row_id}", title=f"Explain row {row_id}")
        cells = (
            el("td.label", own.cell(row))
            if own.look == "label"
            else el(f"td.{own.look}", el(".wrapped", own.cell(row)), click=do)
            for own in columns
        )
        return el("tr.row", el("td.id", opener), cells, key=row)

    longest = max((len(str(label)) for label in table.labels), default=10)
    example = example_filter(state.model.data, has_labels=table.label_column in table.column_names)
    hint = "Words to look for" + (f", or a filter such as {example}" if example else "")
    placeholder = "Search or filter" if is_brief else hint
    search = search_box(state, name, "Search or filter", placeholder=placeholder, title=hint)
    head = el("thead", el("tr", el("th.id", "Row"), map(heading, columns)))
    body = el("tbody", map(line, found[start:stop].tolist()))
    return el(
        ".stack",
        el(".bar.tools", tools, spacer() if is_brief else None, search),
        lead,
        cautions([problem]),
        el("table.rows", head, body, style=f"--label-length:{longest}")
        if len(found)
        else empty("No row is in this list."),
        pager,
    )


def _cells(
    state: State, table: Dataset, wanted: Filter, marks: Marks | None, others: int
) -> Iterator[Column]:
    """Texts, then the columns that are asked about, then the most informative."""
    known, words = state.model.data.encoder.columns, wanted.words.split()
    telling = telling_columns(state.model)
    texts = [name for name in telling if holds_tokens(known[name].kind)]
    elsewhere = table.label_column, table.id_column, lists.PREDICTION  # each has its own column
    asked = [marks.column] if marks and marks.column else []
    asked += [own.column for own in wanted.conditions if own.column not in elsewhere]
    room, shown = _PLACES - 1.3 * others, list[str]()
    for name in dict.fromkeys([*texts[:1], *asked, *telling[len(texts) :], *texts]):
        size = 3 if name in texts else max(len(name) / _LETTERS_A_PLACE, 1)
        if size <= room or name in asked or not shown:
            room, shown = room - size, [*shown, name]
    shown.sort(key=lambda name: name not in texts)

    def column(name: str) -> Column:
        def cell(row: int) -> Child:
            cells = table.cells_of(row, () if words else [name])
            content = cell_with_words(cells.get(name), words)
            if marks and not words and name in texts:
                content = cell_with_slots(marks.data, name, cells.get(name), marks.slots(row))
            elif marks and not words and name == marks.column:
                content = el("mark", content)
            other = matching_column(cells, words, shown) if name == shown[0] else None
            if other is None or other in elsewhere:
                return content
            return (
                el("span.muted", f"{other}: "),
                cell_with_words(cells[other], words),
                " · ",
                content,
            )

        keys = (lambda rows: sort_keys(table, name)[rows]) if name in table.frame else None
        is_spare = name not in asked and shown.index(name) > 2
        return Column(
            name, cell, keys, "text" if name in texts else "value-cell" + ".spare" * is_spare
        )

    return map(column, shown)


def _label(state: State, name: str, rows: Rows) -> list[Column]:
    table = state.table_of(rows)
    if rows.asked and rows.asked.source == "new":
        return []

    def cell(row: int) -> Child:
        if rows.table is None:
            return label_chip(state, name, row)
        return el("span.chip", value_text(table.label_of(row)))

    title = "Label in your file" if table.labels else "Actual"
    return [Column(title, cell, lambda own: table.truths[own], "label")]


def answer_columns(state: State, record: Predictions) -> list[Column]:
    """What the model makes of each row."""

    def of(values: Floats) -> Callable[[Ints], Floats]:
        return lambda rows: values[record.rows.searchsorted(rows)]

    def at(values: Floats, row: int) -> float:
        return float(values[record.rows.searchsorted(row)])

    def confidence(row: int) -> Child:
        chance = at(record.confidence, row)
        if needs_person(chance, state.cut_off):
            return chance_text(chance), " ", el("span.badge.person", "for a person")
        return None if np.isnan(chance) else meter(chance), chance_text(chance)

    is_copy = state.model.is_copy or (state.model.is_users and record.by == "holding out")
    title = "A copy predicts" if is_copy else "Prediction"
    if not record.labels:
        digits, errors = digits_for(float(record.predicted.std())), record.errors
        number = Column(
            title,
            lambda row: el("b", amount(at(record.predicted, row), digits)),
            of(record.predicted),
        )
        error = Column("Off by", lambda row: signed(at(errors, row), digits), of(errors))
        return [number] if np.isnan(errors).all() else [number, error]

    def label(row: int) -> Child:
        text = str(record.labels[int(at(record.predicted, row))])
        return el("b", breakable(text), title=text)

    columns = [Column(title, label, of(record.predicted), "predicted")]
    if not np.isnan(record.confidence).all():
        columns.append(Column("Chance it is right", confidence, of(record.confidence), "chance"))
    return columns
