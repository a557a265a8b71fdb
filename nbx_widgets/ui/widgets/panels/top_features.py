"""Each label's strongest features, whatever the query."""

from nbx_widgets.charts.wording import signed
from nbx_widgets.ui.state import edits, lookup, review, view
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, hinted, meter, page
from nbx_widgets.ui.widgets.elements import Do, Node, el

_PAGE = 12
_HINT = "When present, how many bits it gives this label over the average other label."


def render(state: State) -> Node:
    model, label = state.model, state.view.top_label
    if not model.has_counts:
        return el("p.empty", state.obstacle)
    label = label if label in model.labels else state.explanation.favourite
    start, stop, pager = page(state, "labels", len(model.labels), _PAGE)
    labels = (
        button(
            (el("span.name", str(other)), el("span.number", f"{size:,} rows")),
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
        is_rows = model.data.amounts is None
        content = (
            el("span.name", model.features.describe(slot)),
            el(
                "span.muted",
                f"in {count:,.0f} of {size:,} rows" if is_rows else f"{count:,.4g} in all",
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

    title = el("h3", f"What speaks most for {label}, ", hinted("in bits", _HINT))
    return el(
        ".columns",
        el(".groups", labels, pager),
        el(
            ".stack",
            el(".bar", title, el("span.spacer"), feature_pager),
            el(".top-features", map(line, range(first, last))),
        ),
    )
