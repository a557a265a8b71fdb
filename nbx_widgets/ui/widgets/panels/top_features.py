"""Each label's strongest features, whatever the query."""

from nbx_widgets.charts.units import units_of
from nbx_widgets.charts.wording import signed
from nbx_widgets.ui.state import edits, lookup, review, view
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, hinted, meter, page
from nbx_widgets.ui.widgets.elements import Do, Node, el

_PAGE = 12
_HINT = "When present, how much it gives this label over the average other label."


def render(state: State) -> Node:
    model, label = state.model, state.view.top_label
    if model.features.values and not model.data.has_rows:
        return el("p.empty", state.obstacle)
    label = label if label in model.labels else state.explanation.favourite
    start, stop, pager = page(state, "labels", len(model.labels), _PAGE)
    labels = (
        button(
            (el("span.name", str(other)), el("span.number", f"{size:,} rows" if size else "")),
            Do(view.reorder, "top", "top_label", other),
            "group",
            aria_pressed=other == label,
            title=other,
        )
        for other, size in zip(model.labels[start:stop], model.data.sizes[start:stop], strict=True)
    )
    first, last, feature_pager = page(state, "top", len(model.features), _PAGE)
    top = review.strongest_features(state, label, last)
    size = model.data.sizes[model.labels.index(label)]

    def line(at: int) -> Node:
        slot, count = int(top.slots[at]), top.counts[at]
        name = model.features.names[model.features.of_slot[slot]]
        content = (
            el("span.name", model.features.describe(slot)),
            el(
                "span.muted",
                f"in {count:,} of {size:,} rows" if size else "",
            ),
            meter(max(top.gains[at], 0) / max(top.gains[0], 1e-9)),
            el("span.number", signed(top.gains[at])),
        )
        ignore = button(
            "Ignore", Do(edits.ignore_feature, name), "link", title="Ignore it everywhere"
        )
        return el(
            ".bar.nowrap",
            button(content, Do(lookup.open_slot, slot, label), "group", title="See its rows"),
            None if state.edit_obstacle else ignore,
            key=name,
        )

    title = el(
        "h3",
        f"What speaks most for {label}, ",
        hinted(f"in {units_of(state.explanation).name}", _HINT),
    )
    return el(
        ".columns",
        el(".groups", labels, pager),
        el(
            ".stack",
            el(".bar", title, el("span.spacer"), feature_pager),
            el(".top-features", map(line, range(first, last))),
        ),
    )
