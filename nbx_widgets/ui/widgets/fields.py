"""Form fields for a row's cells."""

from collections.abc import Iterator, Mapping

from nbx_widgets.data.encoder import holds_tokens
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.ui.state.state import State

from .elements import Node, el


def cell_fields(state: State, cells: Mapping[str, object], prefix: str = "") -> Iterator[Node]:
    """One field for each feature column, named with `prefix`."""
    features = state.model.features
    for at, (name, column) in enumerate(state.model.data.encoder.columns.items()):
        value = cell_text(cells.get(name))
        if not holds_tokens(column.kind) and name not in features.positions:
            continue  # an edit has dropped it
        if column.kind == "category":
            values = dict.fromkeys([value, "", *features.values[features.position(name)]])
            options = (el("option", text, value=text) for text in values)
            field = el("select.select", options, name=prefix + name, value=value)
        else:
            hints = {
                "text": "any text",
                "tokens": f"tokens, with {getattr(column, 'separator', ';')} between",
                "number": "a number",
                "date": "a date or time",
            }
            is_long = len(value) > 80 or "\n" in value
            field = el(
                "textarea.input" if is_long else "input.input",
                name=prefix + name,
                value=value,
                placeholder=hints[column.kind],
                autocomplete="off",
                autofocus=at == 0 and not prefix,
            )
        is_wide = holds_tokens(column.kind)
        yield el("label.field.wide" if is_wide else "label.field", name, field)
