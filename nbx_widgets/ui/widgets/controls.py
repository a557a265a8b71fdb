"""Controls that several pages use."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.phrasing import for_screen
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views import palette
from nbx_widgets.views.wording import shortened


def button(text: Child, do: Do, look: str = "button", **properties: object) -> Node:
    return el(f"button.{look}", text, type="button", click=do, **{"key": do.key, **properties})


def link(text: Child, do: Do, **properties: object) -> Node:
    return button(text, do, "link", **properties)


def more_link(state: State, name: str, text: str) -> Node:
    """It lengthens a list, and shortens it again."""
    return el(".control", link("Fewer" if state.is_on(name) else text, Do(view.flip, name)))


def file_button(content: Child, do: Do, look: str = "button") -> Node:
    """A button that asks for a file, or takes one dropped on it. The action gets a File."""
    return el(f"label.file.{look}", content, el("input", type="file", change=do), key=do.key)


def described(title: str, purpose: str) -> Child:
    return el("b", title), el("span.muted", purpose)


def switch(text: str, do: Do, is_on: bool, hint: str | None = None) -> Node:
    content = el("span.tick", "✓" if is_on else "", aria_hidden=True), text
    return button(content, do, "switch", role="switch", aria_checked=is_on, title=hint, key=text)


def tabs(
    look: str, titles: Mapping[Any, Child], current: object, do: Do, **properties: object
) -> Node:
    """One of a few views. The action gets the name of the one that is chosen."""
    own = (
        button(
            title,
            Do(do.action, *do.arguments, name),
            "tab",
            role="tab",
            aria_selected=bool(name == current),
            data_working=properties.get("data_working"),
        )
        for name, title in titles.items()
    )
    return el(f".tab-list.{look}", own, role="tablist", **properties)


def select(name: str, options: Iterable[tuple[object, str]], current: object, do: Do) -> Node:
    values, texts = zip(*options, strict=True)
    return el(
        "select.select",
        (el("option", shortened(text, 70), value=at) for at, text in enumerate(texts)),
        value=values.index(current),
        change=Do(do.action, *do.arguments, options=values),
        aria_label=name,
        title=texts[values.index(current)],
        key=name,
    )


def label_select(state: State, name: str, current: object, do: Do) -> Node:
    """Every label, the most probable first."""
    labels = [state.explanation.model.labels[code] for code in state.explanation.ranking]
    return select(name, ((label, str(label)) for label in labels), current, do)


def search_box(state: State, name: str, label: str, do: Do | None = None, **own: object) -> Node:
    usual = {"placeholder": label, "aria_label": label, "autocomplete": "off", "key": name}
    do = do or Do(view.search, name)
    return el("input.input", type="search", value=state.search(name), input=do, **usual | own)


def result(content: Child, do: Do, **properties: object) -> Node:
    return button(content, do, "result", **properties)


def popup(
    state: State,
    name: Hashable,
    text: Child,
    content: Callable[[], Child],
    look: str = "button",
    **properties: object,
) -> Node:
    """A button that drops something down. Escape, or a click elsewhere, closes it."""
    is_open = state.view.popup == name
    do = Do(view.open_popup, None if is_open else name)
    opener = button(text, do, look, aria_expanded=is_open, key="opener", **properties)
    return el(".anchor", opener, el(".popup", content()) if is_open else None, key=repr(name))


def finder(state: State, placeholder: str, results: Child, enter: Do) -> Node:
    """A search within a popup."""
    box = search_box(state, "popup", placeholder, autofocus=True)
    return el("form.finder", box, el(".results", results), submit=enter)


class Page(NamedTuple):
    start: int
    stop: int
    pager: Node | None


def page(state: State, name: str, total: int, size: int) -> Page:
    number = min(state.pick(f"{name} page", 0), max(total - 1, 0) // size)
    start, stop = number * size, min((number + 1) * size, total)
    turns = (Do(view.turn_to, name, number + by) for by in (-1, 1))
    return Page(start, stop, pager(start, stop, total, *turns))


def pager(start: int, stop: int, total: int, back: Do, on: Do) -> Node | None:
    def turn(sign: str, title: str, do: Do) -> Node:
        return button(sign, do, "button.icon", aria_label=title, key=sign, data_repeats=True)

    if not start and stop == total:
        return None
    return el(
        ".pager",
        el("span.muted", f"{start + 1:,}–{stop:,} of {total:,}"),
        turn("‹", "Previous page", back) if start else None,
        turn("›", "Next page", on) if stop < total else None,
    )


def card(name: str, title: str, tools: Child, *content: Child) -> Node:
    top = el(".bar.card-top", el("h2", title), spacer(), tools)
    return el(f"section.card.{name}", top, content, aria_label=title)


def spacer() -> Node:
    return el("span.spacer")


def empty(text: str) -> Node:
    return el("p.empty", for_screen(text))


def notes(texts: Iterable[str]) -> Child:
    items = [el("li", for_screen(text)) for text in texts]
    return el("ul.notes", items) if items else None


def cautions(texts: Iterable[str | None]) -> Child:
    return [el("p.caution", for_screen(text), role="status") for text in texts if text]


def swatch(colour: str, text: str = "") -> Node:
    return el("span.swatch", text, style=f"background:{colour};color:{palette.ink(colour)}")


def meter(share: float) -> Node:
    return el("span.meter", el("span", style=f"width:{100 * share:.1f}%"), aria_hidden=True)


def breakable(label: str) -> Child:
    """A label such as card_payment_fee may wrap between its words."""
    first, *others = re.split(r"(?<=[_/.;,])(?=\w)", label)
    return first, [(el("wbr"), word) for word in others]
