"""A plot of lines and dots, as an element tree, so that a report can hold it too."""

from nbx_widgets.ui.widgets.elements import Node, el
from nbx_widgets.views.plots import Plot, Series


def plot(own: Plot) -> Node:
    def path(series: Series) -> Node:
        points = zip(100 * own.x.share(series.x), 100 * (1 - own.y.share(series.y)), strict=True)
        places = [f"{x:.2f} {y:.2f}" for x, y in points]
        # A dot is a line of no length with a round end, which stays round however it is stretched.
        steps = (
            "h0M".join(places) + "h0" if series.style in ("dots", "chosen") else "L".join(places)
        )
        return el(f"path.series-{series.style}", d=f"M{steps}" if places else "")

    named = (series for series in own.series if series.name)
    keys = (el("span.key", el(f"span.sample.series-{each.style}"), each.name) for each in named)
    return el(
        "figure.plot",
        el(".keys", el("span.y-title", own.y.title), keys),
        el(
            ".plot-area",
            (
                el(".y-tick", el("span", name), style=f"bottom:{at:.2%}")
                for at, name in own.y.ticks(5)
            ),
            (el("span.x-tick", name, style=f"left:{at:.2%}") for at, name in own.x.ticks(6)),
            el("svg", map(path, own.series), viewBox="0 0 100 100", preserveAspectRatio="none"),
        ),
        el("figcaption", own.x.title),
    )
