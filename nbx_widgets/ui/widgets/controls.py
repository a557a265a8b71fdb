"""Controls that several panels use."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from nbx_widgets.charts import palette
from nbx_widgets.charts.graph import Key
from nbx_widgets.charts.wording import shortened
from nbx_widgets.data.types import Label
from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.base import AnyState
from nbx_widgets.ui.state.state import State

from .elements import Child, Do, Node, el

PRESENCE_HINT = "(P): present in the query. (A): absent from it, which is evidence too."


def button(text: Child, do: Do, look: str = "button", **properties: object) -> Node:
    return el(f"button.{look}", text, type="button", click=do, **{"key": do.key, **properties})


def file_button(content: Child, do: Do, style: str = "button") -> Node:
    """A button that asks for a file, or takes one dropped on it. The action gets a File."""
    return el(f"label.file.{style}", content, el("input", type="file", change=do), key=do.key)


def switch(text: str, do: Do, is_on: bool, hint: str) -> Node:
    content = el("span.tick", "✓" if is_on else "", aria_hidden=True), text
    return button(content, do, "switch", role="switch", aria_checked=is_on, title=hint, key=text)


def select(name: str, options: Iterable[tuple[object, str]], current: object, do: Do) -> Node:
    values, texts = zip(*options, strict=True)
    return el(
        "select.select",
        (el("option", shortened(text, 70), value=at) for at, text in enumerate(texts)),
        value=values.index(current),
        change=Do(do.action, *do.arguments, options=values),
        aria_label=name,
        key=name,
    )


def label_select(state: State, name: str, current: Label, do: Do) -> Node:
    """Every label, the most probable first."""
    labels = [state.model.labels[code] for code in state.explanation.ranking]
    return select(name, ((label, str(label)) for label in labels), current, do)


def search_box(state: AnyState, name: str, placeholder: str) -> Node:
    return el(
        "input.input",
        type="search",
        value=state.search(name),
        input=Do(view.search, name),
        placeholder=placeholder,
        aria_label=placeholder,
        autocomplete="off",
        key=name,
    )


def combo(state: AnyState, name: str, placeholder: str, results: Child, enter: Do | None) -> Node:
    """A search box whose results drop down while it has the focus."""
    box = search_box(state, name, placeholder)
    return el(
        f"form.combo.combo-{name}",
        box,
        el(".popover", results),
        submit=enter,
        key=name,
    )


def result(content: Child, do: Do, **properties: object) -> Node:
    return button(content, do, "result", data_closes=True, **properties)


def stepper(step: Callable[..., AnyState], place: int | None, total: int) -> Node:
    """Previous and Next, which stay on one line. `step` takes -1 or 1."""
    return el(
        ".bar.nowrap",
        button("‹ Previous", Do(step, -1), data_repeats=True),
        el("span.place", f"{'–' if place is None else f'{place + 1:,}'} of {total:,}"),
        button("Next ›", Do(step, 1), data_repeats=True),
    )


class Page(NamedTuple):
    start: int
    stop: int
    pager: Node | None


def page(state: AnyState, name: str, total: int, size: int) -> Page:
    last = max(total - 1, 0) // size
    number = min(state.view.pages.get(name, 0), last)
    start, stop = number * size, min((number + 1) * size, total)
    if not last:
        return Page(start, stop, None)

    def turn(sign: str, title: str, to: int) -> Node:
        do = Do(view.turn_to, name, to)
        return button(
            sign,
            do,
            aria_label=title,
            title=title,
            disabled=not 0 <= to <= last,
            key=sign,
            data_repeats=True,
        )

    pager = el(
        ".pager",
        turn("‹", "Previous page", number - 1),
        el("span", f"{start + 1:,}–{stop:,} of {total:,}"),
        turn("›", "Next page", number + 1),
        key="pager",
    )
    return Page(start, stop, pager)


def drawer(title: str, *content: Child) -> Node:
    """What a button of the header opens."""
    close = button("Close", Do(view.open_menu, None), data_escape=True)
    top = el(".bar", el("h2", title), el("span.spacer"), close)
    return el("section.sheet", top, content, aria_label=title)


def swatch(colour: str, text: str = "") -> Node:
    return el("span.swatch", text, style=f"background:{colour};color:{palette.ink(colour)}")


def focus_tick(keys: Sequence[Key], feature: int) -> Node:
    """A box that is ticked, in the feature's colour, while it is in focus."""
    key = next((key for key in keys if key.feature == feature), None)
    style = key and f"background:{key.colour};color:{palette.ink(key.colour)}"
    return el("span.tick", "✓" if key else "", style=style, aria_hidden=True)


def meter(share: float) -> Node:
    return el("span.meter", el("span", style=f"width:{100 * share:.1f}%"), aria_hidden=True)


def hinted(text: str, hint: str) -> Node:
    """A term that explains itself on hover."""
    return el("span.hinted", text, title=hint)
