"""What a tab shows, by its address: `page=bare`, `page=demo`, `page=unlabelled`, or a size.

The imports are in the functions, so that the bare page pays only for its own.
"""

import os


def page() -> object:
    name = os.environ["QUERY_STRING"].rpartition("page=")[2]
    if name == "unlabelled":
        from benchmarks.keys import dashboard

        return dashboard()
    return _bare() if name == "bare" else _demo() if name == "demo" else _sized(name)


def _bare() -> object:
    """A button, and one bqplot figure as large as the explanation graph, that it updates."""
    import bqplot
    import ipywidgets
    import numpy as np

    random = np.random.default_rng(0)
    scales = {"x": bqplot.OrdinalScale(), "y": bqplot.LinearScale(min=0, max=7)}
    bars = bqplot.Bars(
        x=np.arange(8), y=random.random((7, 8)), scales=scales, orientation="horizontal"
    )
    button = ipywidgets.Button(description="Update")
    button.on_click(lambda _: setattr(bars, "y", random.random((7, 8))))
    axis = bqplot.Axis(scale=scales["y"])
    return ipywidgets.VBox([button, bqplot.Figure(marks=[bars], axes=[axis])])


def _demo() -> object:
    from nbx_widgets.app.page import page

    return page()


def _sized(size: str) -> object:
    import nbx_widgets as nbx
    from benchmarks.corpora import corpus

    return nbx.dashboard(corpus(size).table(), label="label", text="text", model="naive-bayes")
