"""To label: one row at a time, with the likeliest labels on the number keys."""

from nbx_widgets.data.columns import holds_tokens
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Label
from nbx_widgets.errors import counted
from nbx_widgets.models.built_in.choices import embedding_offer
from nbx_widgets.models.model import Model
from nbx_widgets.ui.kit.controls import (
    breakable,
    button,
    empty,
    finder,
    keyed,
    link,
    page_of,
    popup,
    search_box,
    spacer,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.kit.table import FIND_LABEL, label_results, label_text
from nbx_widgets.ui.state import edits, labelling, lists, navigation
from nbx_widgets.ui.state.state import RowList, State
from nbx_widgets.views.wording import LINE_BREAK, row_summary, shortened, value_text

_KEYS, _LABELS_A_PAGE = 9, 10
_MOST_CELLS, _LONGEST_TEXT = 60, 5000


def progress(state: State) -> Node:
    left = len(state.data.unlabelled_positions)
    return el("span.muted.progress", f"{len(state.data):,} labelled, {left:,} not", role="status")


def render(state: State) -> Child:
    skipped = len(state.choices.skipped)
    again = link(f"Go back to the {skipped:,} skipped", Do(labelling.unskip)) if skipped else None
    if not (rows := labelling.upcoming(state)):
        return empty("No row is left to label."), again
    row, model = rows[0], labelling.suggesting_model(state)
    likeliest = edits.labels_offered(state, row, "", model)[:_KEYS]
    choices = (
        button(
            (el("kbd", str(key), aria_hidden=True), el("span", breakable(str(label)))),
            Do(labelling.give, row, label),
            "button.label-key",
            data_key=key,
        )
        for key, label in enumerate(likeliest, 1)
    )
    undo = button(keyed("Undo", "U"), Do(navigation.undo), data_key="u", disabled=not state.past)
    skip = button(keyed("Skip", "S"), Do(labelling.skip, row), data_key="s")
    asking = el(
        ".stack.asking",
        el(
            ".row-to-label",
            _cells(state, row),
            el(
                ".bar.muted.small",
                el("span.row-id", f"row {state.data.id_of(row)}"),
                _name(state, row),
            ),
        ),
        el(".bar.nowrap", _search(state, row, model), skip, undo),
        el(".label-keys", choices),
        el(".bar.small", el("span.muted.last", _last_label(state)), spacer(), again),
    )
    return _embedding_offer(state), el(".labelling", asking, _evidence(state, row, model), key=row)


def _embedding_offer(state: State) -> Child:
    if not labelling.would_gain_from_embedding(state):
        return None
    text = "A model that reads the texts for their meaning needs fewer labels. ", embedding_offer()
    use = button("Use it", Do(labelling.use_embedding), "button.primary", data_working="Embedding")
    return el(
        ".bar.nowrap.suggestion",
        el("span.grows", text),
        use,
        link("No thanks", Do(labelling.keep_model)),
    )


def _name(state: State, row: int) -> Child:
    """Show what else the file calls the row, such as its ticket's number."""
    if (column := lists.naming_column(state)) is None:
        return None
    name = cell_text(state.data.cells_of(row, [column]).get(column))
    return el("span.alias", f"{column} {shortened(name, 60)}") if name else None


def _cells(state: State, row: int) -> Child:
    """Show all that the model reads of a row."""
    columns = list(state.data.featurizer.columns.values())[:_MOST_CELLS]
    cells = state.data.cells_of(row, [column.name for column in columns])
    texts, values = [], []
    for column in columns:
        name, cell = el("span.muted", f"{column.name} "), cells.get(column.name)
        if holds_tokens(column.kind):
            text = shortened(LINE_BREAK.sub(" ", cell_text(cell)), _LONGEST_TEXT) or "(empty)"
            texts.append(el("p.text-to-label", name if columns[1:] else None, text))
        else:
            values.append(el("span.chip", name, shortened(value_text(cell), 80)))
    return texts, el(".chips", values) if values else None


def _search(state: State, row: int, model: Model) -> Node:
    text = state.search(labelling.NAME).strip()
    found = edits.labels_offered(state, row, text, model) if text else []
    results = label_results(found, text, lambda label: Do(labelling.give_new, row, str(label)))
    hint = (
        FIND_LABEL if state.data.labels else "Press L, type a label for this row, and press Enter"
    )
    return el(
        "form.combo.label-search",
        search_box(state, labelling.NAME, FIND_LABEL, placeholder=hint, data_key="l"),
        el("kbd", "L", aria_hidden=True),
        el(".popup.results", results) if text else None,
        submit=Do(labelling.give_typed, row),
    )


def _last_label(state: State) -> str | None:
    """Say what the last key did, as its row has gone."""
    if not (state.work and state.work[-1].is_first_label and len(state.work[-1].rows) == 1):
        return None
    return f"Row {state.work[-1].rows[0]} is now {state.work[-1].label}."


def _evidence(state: State, row: int, model: Model) -> Node:
    if model.data.awaits_labels or state.data.awaits_labels or row >= len(model.data.codes):
        return el(".evidence", el("p", "Suggestions follow once a model has learnt two labels."))
    favourite, words, similar = labelling.evidence(model, row)
    why = (
        el("p", "Speaks for ", el("b", breakable(str(favourite)))),
        el(".chips.words", (el("span.chip", word) for word in words)),
    )
    columns = model.data.featurizer.columns
    lines = [
        el(
            ".similar-row",
            el("span.wrapped", row_summary(model, model.data.cells_of(other, columns), 240)),
            el("span.chip", label_text(state, other)),
        )
        for other in similar
        if other < len(state.data.codes) and state.data.codes[other] >= 0  # Undo may have taken it
    ]
    return el(
        ".evidence",
        why if words and favourite in state.data.labels else None,
        el("p", "Labelled rows most like it") if lines else None,
        lines,
    )


def label_lines(state: State) -> Child:
    """List the labels by name, each with its rows and a way to rename it."""
    labels, sizes = state.data.labels, state.data.sizes
    start, stop, pager = page_of(state, "labels", len(labels), _LABELS_A_PAGE)

    def line(label: Label, size: int) -> Node:
        rows = RowList(f"Rows labelled {label}", "all", given=label)
        return el(
            ".bar.nowrap.edit.label-line",
            el("span.grows", breakable(str(label))),
            link(
                f"{size:,}",
                Do(navigation.open_list, rows),
                aria_label=f"{counted(size, 'row')} labelled {label}",
            ),
            popup(
                state,
                ("rename", label),
                "Rename",
                lambda: _rename_menu(state, label),
                "link",
                aria_label=f"Rename or merge {label}",
            ),
        )

    return el("", map(line, labels[start:stop], sizes[start:stop].tolist())), pager


def _rename_menu(state: State, old: Label) -> Node:
    text = state.search("popup").strip()
    results = label_results(
        edits.merge_targets(state, old, text),
        text,
        lambda label: Do(edits.rename, old, str(label)),
        known="Merge into {}",
        new="Rename to “{}”",
    )
    return finder(
        state, "A new name, or a label to merge into", results, Do(edits.rename_typed, old)
    )
