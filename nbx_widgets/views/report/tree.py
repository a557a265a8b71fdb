"""A page of the screen as a file that needs no script and no network."""

from typing import Any

from markupsafe import Markup, escape

from nbx_widgets.views.report.markup import legal, render

_CONTROLS = {"nbx-tab-list", "nbx-setting", "nbx-control"}
_KEPT = ("class", "style", "title", "d", "viewBox", "preserveAspectRatio", "scope")


def static_page(title: str, tree: list[Any], style_sheet: str) -> str:
    """`tree` is as the browser gets it: a tag, its attributes, its events and its children."""
    return str(render("tree.html.j2", title=title, body=_markup(tree), style=Markup(style_sheet)))


def _markup(node: Any) -> Markup:
    if isinstance(node, str):
        return escape(legal(node))
    tag, attributes, _, children = node
    if tag in ("input", "select") or _CONTROLS & set(attributes.get("class", "").split()):
        return Markup()
    tag = "span" if tag == "button" else tag
    kept = ((name, attributes[name]) for name in _KEPT if name in attributes)
    own = Markup().join(Markup(' {}="{}"').format(name, legal(value)) for name, value in kept)
    return Markup("<{0}{1}>{2}</{0}>").format(tag, own, Markup().join(map(_markup, children)))
