"""A prediction as the papers draw it, with the choices that the screen offers."""

from dataclasses import replace

from nbx_widgets.views.picture import Picture


def picture(explanation, focus=None, pair=None, edits=(), **look):
    usual = Picture.as_in_papers(explanation)
    return replace(
        usual,
        focus=usual.focus if focus is None else tuple(focus),
        pair=pair or usual.pair,
        look=replace(usual.look, **look),
        edits=edits,
    )


def names(chart):
    return [line.name for line in chart.lines]
