"""The one table for every list of rows: the text first, the label editable, search and sort."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.predictions import needs_person
from nbx_widgets.data.columns import holds_tokens
from nbx_widgets.data.dataset import REMOVED, Dataset
from nbx_widgets.data.filters import Filter, example_filter, filtered, parse, sort_keys
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Floats, Ints, Label
from nbx_widgets.errors import counted
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import is_copy
from nbx_widgets.ui.kit.controls import (
    breakable,
    button,
    card,
    cautions,
    empty,
    finder,
    link,
    meter,
    page_of,
    popup,
    result,
    search_box,
    spacer,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.state import edits, explaining, lists, navigation
from nbx_widgets.ui.state.state import RowList, Rows, State
from nbx_widgets.views.attribution import digits_for
from nbx_widgets.views.trace import stretches
from nbx_widgets.views.verdict import chance_text
from nbx_widgets.views.wording import (
    LINE_BREAK,
    amount,
    row_summary,
    shortened,
    signed,
    slice_text,
    telling_columns,
    value_text,
)

PAGE = 12
_PLACES = 7  # for the row's own cells, where a text takes three
_LETTERS_A_PLACE = 9
_LENGTH, _LEAD_IN = 260, 30
_OFFERED, _IN_SIGHT = 100, 4
_LISTED = "listed"
FIND_LABEL = "Find a label, or type a new one"


class TableColumn(NamedTuple):
    title: str
    cell: Callable[[int], Child]  # by position in the table
    keys: Callable[[Ints], Floats] | None = None  # to sort by
    look: str = ""


class Marks(NamedTuple):
    """The tokens or the value to highlight in each row."""

    data: Dataset  # that the slots belong to
    slots: Callable[[int], Collection[int]]
    column: str | None = None  # has to be shown


def row_table(
    state: State,
    name: str,
    rows: Rows,
    extra: Sequence[TableColumn] = (),
    *,
    tools: Child = None,
    lead: Child = None,
    marks: Marks | None = None,
    is_brief: bool = False,
) -> Node:
    """Draw a list of rows. With `is_brief` its order is its point, so headings do not sort."""
    source = rows.asked.source if rows.asked else None
    is_for_labelling = name == _LISTED and source in ("all", "unlabelled")
    table, text = state.table_of(rows), state.search(name)
    table = lists.searched_table(state, rows) if text.strip() else table
    problem = lists.problem_with(table, text) if text.strip() else None
    wanted = parse(table, "" if problem else text)
    found = rows.rows
    if any(wanted):
        found = filtered(table, found, text, whole_words=is_for_labelling)
    columns = [*_cells(state, table, wanted, marks, len(extra)), *_label(state, name, rows), *extra]
    title, is_falling = state.list_state(name).sorted_by, state.list_state(name).is_descending
    if keys := next((column.keys for column in columns if column.title == title), None):
        found = found[np.argsort(keys(found) * (-1 if is_falling else 1), kind="stable")]
    start, stop, pager = page_of(state, name, len(found), PAGE)
    table.prefetch(found[start:stop])
    walk = replace(rows, rows=found)

    def heading(column: TableColumn) -> Node:
        if is_brief or column.keys is None:
            return el(f"th.{column.look}", column.title, title=column.title)
        is_sorted = column.title == title
        do = Do(navigation.sort_by, name, column.title, is_sorted and not is_falling)
        content = f"{column.title} {'↓' if is_falling else '↑'}" if is_sorted else column.title
        order = ("descending" if is_falling else "ascending") if is_sorted else None
        sorter = button(content, do, "sorter", key="sort", title=f"Sort by {column.title}")
        return el(f"th.{column.look}", sorter, aria_sort=order)

    def line(row: int) -> Node:
        do, row_id = Do(explaining.open_row, walk, row), str(table.id_of(row))
        opener = link(row_id, do, aria_label=f"Explain row {row_id}", title=f"Explain row {row_id}")
        cells = (
            el("td.label", column.cell(row))
            if column.look == "label"
            else el(f"td.{column.look}", el(".wrapped", column.cell(row)), click=do)
            for column in columns
        )
        return el("tr.row", el("td.id", opener), cells, key=row)

    longest = max((len(str(label)) for label in table.labels), default=10)
    has_labels = table.label_column in table.column_names and source != "unlabelled"
    example = example_filter(state.model.data, has_labels=has_labels)
    hint = "Whole words to look for" if is_for_labelling else "Words to look for"
    hint += f", or a filter such as {example}" if example else ""
    placeholder = "Search or filter" if is_brief else hint
    search = search_box(
        state,
        name,
        "Search or filter",
        placeholder=placeholder,
        title=hint,
        autofocus=is_for_labelling,
    )
    label_all = _label_all(state, name, walk, table, text) if any(wanted) else None
    head = el("thead", el("tr", el("th.id", "Row"), map(heading, columns)))
    body = el("tbody", map(line, found[start:stop].tolist()))
    return el(
        ".stack",
        el(".bar.tools", tools, spacer() if is_brief else None, search, label_all),
        lead,
        cautions([problem]),
        el("table.rows", head, body, style=f"--label-length:{longest}")
        if len(found)
        else empty("No row is in this list."),
        pager,
    )


def _label_all(state: State, name: str, found: Rows, table: Dataset, search: str) -> Child:
    """Offer to give one label to every row that a search has found."""
    data, count = state.data, len(found.rows)
    if found.table is not None or count < 2 or data.why_not_editable or data.predicts_number:
        return None
    if len(filtered(table, found.rows, search, whole_words=True)) < count:
        return None  # "pin" must not label "topping"

    def menu() -> Child:
        text = state.search("popup").strip()
        offered = edits.labels_offered(state, None, text)
        choices = label_results(
            offered, text, lambda label: Do(edits.relabel_all, found, search, str(label))
        )
        labelled = int((data.codes[found.rows] >= 0).sum())
        return (
            el("p.empty", f"This replaces the label of {labelled:,} of them.")
            if labelled
            else None,
            finder(state, FIND_LABEL, choices, Do(edits.relabel_all_typed, found, search)),
        )

    content = f"Label all {count:,}", el("span.caret", aria_hidden=True)
    return popup(state, (name, "label all"), content, menu)


def label_results(
    offered: Sequence[Label],
    text: str,
    do: Callable[[Label], Do],
    known: str = "{}",
    new: str = "New label “{}”",
) -> Child:
    """Draw the labels that a search has found, and its text as a new one."""
    results = [
        result(el("span.grows", known.format(label)), do(label)) for label in offered[:_OFFERED]
    ]
    if text and text.casefold() not in (str(label).casefold() for label in offered):
        results.insert(_IN_SIGHT, result(new.format(text), do(text)))
    return _first_on_enter(results, text)


def _first_on_enter(results: list[Node], text: str) -> list[Node]:
    """Show that Enter takes the first result, once something is typed."""
    if not (text and results):
        return results
    first, *others = results
    return [
        replace(first, children=[*first.children, el("kbd", "Enter", aria_hidden=True)]),
        *others,
    ]


def _cells(
    state: State, table: Dataset, wanted: Filter, marks: Marks | None, others: int
) -> Iterator[TableColumn]:
    """Choose the columns: texts, then those that are asked about, then the most informative."""
    known, words = state.model.data.featurizer.columns, wanted.words.split()
    telling = telling_columns(state.model)
    texts = [name for name in telling if holds_tokens(known[name].kind)]
    shown_apart = table.label_column, table.id_column, lists.PREDICTION  # each has its own column
    asked = [marks.column] if marks and marks.column else []
    asked += [test.column for test in wanted.conditions if test.column not in shown_apart]
    room, shown = _PLACES - 1.3 * others, list[str]()
    for name in dict.fromkeys([*texts[:1], *asked, *telling[len(texts) :], *texts]):
        size = 3 if name in texts else max(len(name) / _LETTERS_A_PLACE, 1)
        if size <= room or name in asked or not shown:
            room, shown = room - size, [*shown, name]
    shown.sort(key=lambda name: name not in texts)

    def column(name: str) -> TableColumn:
        def cell(row: int) -> Child:
            cells = table.cells_of(row, () if words else [name])
            content = cell_with_words(cells.get(name), words)
            if marks and not words and name in texts:
                content = cell_with_slots(marks.data, name, cells.get(name), marks.slots(row))
            elif marks and not words and name == marks.column:
                content = el("mark", content)
            other = matching_column(cells, words, shown) if name == shown[0] else None
            if other is None or other in shown_apart:
                return content
            return (
                el("span.muted", f"{other}: "),
                cell_with_words(cells[other], words),
                " · ",
                content,
            )

        keys = (lambda rows: sort_keys(table, name)[rows]) if name in table.frame else None
        is_spare = name not in asked and shown.index(name) > 2
        look = "value-cell.spare" if is_spare else "value-cell"
        return TableColumn(name, cell, keys, "text" if name in texts else look)

    return map(column, shown)


def _label(state: State, name: str, rows: Rows) -> list[TableColumn]:
    table = state.table_of(rows)
    if rows.asked and rows.asked.source == "new":
        return []

    def cell(row: int) -> Child:
        if rows.table is None:
            return label_chip(state, name, row)
        return el("span.chip", value_text(table.label_of(row)))

    title = "Actual" if table.predicts_number else "Label in your file"
    return [TableColumn(title, cell, lambda positions: table.truths[positions], "label")]


def answer_columns(state: State, record: Predictions) -> list[TableColumn]:
    """Make the columns that show the model's answer for each row."""

    def of(values: Floats) -> Callable[[Ints], Floats]:
        return lambda rows: values[record.rows.searchsorted(rows)]

    def at(values: Floats, row: int) -> float:
        return float(values[record.rows.searchsorted(row)])

    def confidence(row: int) -> Child:
        chance = at(record.confidence, row)
        if needs_person(chance, state.cut_off):
            return chance_text(chance), " ", el("span.badge.person", "for a person")
        return None if np.isnan(chance) else meter(chance), chance_text(chance)

    by_copy = is_copy(state.model) or (state.model.is_prefit and record.by == "holding out")
    title = "A copy predicts" if by_copy else "Prediction"
    if not record.labels:
        digits, errors = digits_for(float(record.predicted.std())), record.errors
        number = TableColumn(
            title,
            lambda row: el("b", amount(at(record.predicted, row), digits)),
            of(record.predicted),
        )
        error = TableColumn("Off by", lambda row: signed(at(errors, row), digits), of(errors))
        return [number] if np.isnan(errors).all() else [number, error]

    def label(row: int) -> Child:
        text = str(record.labels[int(at(record.predicted, row))])
        return el("b", breakable(text), title=text)

    columns = [TableColumn(title, label, of(record.predicted), "predicted")]
    if not np.isnan(record.confidence).all():
        columns.append(
            TableColumn("Chance it is right", confidence, of(record.confidence), "chance")
        )
    return columns


def cell_with_slots(data: Dataset, column: str, cell: object, slots: Collection[int]) -> Child:
    """Shorten a cell around the tokens in `slots`, which belong to `data`."""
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
    """Find a column that holds one of the words, if none of those shown does."""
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
    excerpt = el("span.muted", f"{column}: "), cell_with_words(cells[column], words)
    return excerpt, None if column in data.featurizer.columns else f" · {summary}"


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


def label_text(state: State, row: int) -> str:
    label = state.data.label_of(row)
    if label is None:
        return "removed" if state.data.codes[row] == REMOVED else "no label"
    return value_text(label)


def is_editable(state: State, row: int) -> bool:
    return not state.model.data.why_not_editable and state.data.codes[row] != REMOVED


def label_chip(state: State, where: Hashable, row: int) -> Node:
    """Draw a row's editable label. `where` tells one place on the page from another."""
    text = label_text(state, row)
    if not is_editable(state, row):
        return el("span.chip", text, title=text)
    name = f"Change row {state.data.id_of(row)}: {text}"
    content = el("span.name", text), el("span.caret", aria_hidden=True)
    return popup(
        state,
        (where, row),
        content,
        lambda: label_menu(state, row),
        "chip",
        aria_label=name,
        title=text,
    )


def label_menu(state: State, row: int, decide: Callable[[Do], Do] = lambda do: do) -> Child:
    """Draw the labels to choose from. `decide` may wrap each action that changes the row."""
    data, text = state.data, state.search("popup").strip()
    row_id, offered = data.id_of(row), edits.labels_offered(state, row, text)
    results = [
        result(
            (el("span.grows", str(label)), "✓" if label == data.label_of(row) else None),
            decide(Do(edits.relabel, row_id, label)),
        )
        for label in offered[:_OFFERED]
    ]
    is_new = text.casefold() not in (str(label).casefold() for label in offered)
    if text and is_new and not data.predicts_number:
        results.append(
            result(f"New label “{text}”", decide(Do(edits.relabel_as_typed, row_id, text)))
        )
    placeholder = "Type the right number" if data.predicts_number else FIND_LABEL
    return (
        finder(
            state,
            placeholder,
            _first_on_enter(results, text),
            decide(Do(edits.relabel_typed, row_id)),
        ),
        el(
            ".bar.popup-foot",
            link("Edit the row", Do(edits.open_form, row)),
            link("Remove the row", decide(Do(edits.remove_rows, row_id))),
        ),
    )


def listed_rows(state: State, asked: RowList) -> Node:
    """Draw the rows behind a count, in place of the page that has the count."""
    data = state.model.data
    rows, marks = lists.found(state, asked), None
    if asked.lookup and (slot := lists.slot_of(data, asked.lookup)) is not None:
        marks = Marks(data, lambda _row: [slot], data.features.columns[data.features.of_slot[slot]])
    extra = answer_columns(state, rows.record) if rows.record is not None and len(rows.rows) else []
    size = counted(len(rows.rows), "test row" if asked.source == "test" else "row")
    size += slice_text(state.table_of(rows), asked.where)
    table = row_table(state, _LISTED, rows, extra, marks=marks)
    return card("listed", asked.title, el("span.muted", size), table)
