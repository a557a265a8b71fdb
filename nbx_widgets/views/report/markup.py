"""HTML from templates or from the screen's tree, in which users' text stays text."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

# Control characters, halves of surrogate pairs and non-characters, which no escape makes legal.
_ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def legal(value: object) -> str:
    return value if isinstance(value, Markup) else _ILLEGAL.sub("\ufffd", str(value))


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=legal,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, /, **values: object) -> Markup:
    """Markup, which another template takes as it is."""
    return Markup(_TEMPLATES.get_template(template).render(values))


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
    written = Markup().join(Markup(' {}="{}"').format(name, legal(value)) for name, value in kept)
    return Markup("<{0}{1}>{2}</{0}>").format(tag, written, Markup().join(map(_markup, children)))
