"""Form fields for a row's cells."""

from collections.abc import Iterator, Mapping

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import holds_tokens
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.ui.widgets.elements import Node, el


def cell_fields(data: Dataset, cells: Mapping[str, object], prefix: str = "") -> Iterator[Node]:
    """One field for each feature column, named with `prefix`."""
    features = data.features
    for at, (name, column) in enumerate(data.encoder.columns.items()):
        value, is_text = cell_text(cells.get(name)), holds_tokens(column.kind)
        if not is_text and name not in features.positions:
            continue  # an edit has dropped it
        own = {"name": prefix + name, "value": value, "autofocus": at == 0}
        if column.kind == "category":
            values = dict.fromkeys([value, "", *features.values[features.position(name)]])
            field = el("select.select", (el("option", text, value=text) for text in values), **own)
        else:
            hint = {
                "text": "any text",
                "tokens": f"tokens, with {getattr(column, 'separator', ';')} between",
                "number": "a number",
                "date": "a date or time",
            }[column.kind]
            tag = "textarea.input" if is_text else "input.input"
            field = el(tag, placeholder=hint, autocomplete="off", data_submits=is_text, **own)
        yield el("label.field.wide" if is_text else "label.field", el("span.muted", name), field)
