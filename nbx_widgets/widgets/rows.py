"""A training row in a list: its cells, and where it leads."""

from collections.abc import Iterator

from ..charts.trace import excerpt
from ..state import lookup, queries
from ..state.state import State
from .controls import button
from .elements import Do, Node, el


def row_card(state: State, row: int, slot: int | None = None) -> Node:
    """`slot` is the token or value to highlight."""
    data = state.model.data

    def cells() -> Iterator[Node]:
        for column, stretches in excerpt(data, row, slot):
            text = (el("mark", s.text) if s.slot is not None else s.text for s in stretches)
            yield el("span.cell", el("span.muted", f"{column}: "), text)

    return el(
        ".row-card",
        el("b.row-id", str(data.id_of(row))),
        el(".excerpt", cells()),
        button("Explain", Do(queries.explain_row, row), title="Make this row the query"),
        button("Trace", Do(lookup.trace_row, row), title="See where its features come from"),
        key=row,
    )
