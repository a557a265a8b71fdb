"""Controls and small pictures that several pages use."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from nbx_widgets.data.columns import holds_tokens
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.messages import for_screen
from nbx_widgets.ui.state import downloads, navigation
from nbx_widgets.ui.state.state import State
from nbx_widgets.views import palette
from nbx_widgets.views.plots import Plot, Series
from nbx_widgets.views.wording import shortened


def button(text: Child, do: Do, look: str = "button", **properties: object) -> Node:
    return el(f"button.{look}", text, type="button", click=do, **{"key": do.key, **properties})


def link(text: Child, do: Do, **properties: object) -> Node:
    return button(text, do, "link", **properties)


def keyed(text: Child, key: str) -> Child:
    """Show a button's key beside its text."""
    return text, el("kbd", key, aria_hidden=True)


def more_link(state: State, name: str, text: str, less: str = "Fewer") -> Node:
    """Draw a link that lengthens a list, and shortens it again."""
    return el(
        ".control",
        link(less if state.is_expanded(name) else text, Do(navigation.toggle_expanded, name)),
    )


def file_button(content: Child, do: Do, look: str = "button") -> Node:
    """Draw a button that asks for a file, or takes a dropped one. The action gets a File."""
    return el(f"label.file.{look}", content, el("input", type="file", change=do), key=do.key)


def described(title: str, purpose: str) -> Child:
    return el("b", title), el("span.muted", purpose)


def switch(text: str, do: Do, is_on: bool, hint: str | None = None) -> Node:
    content = el("span.tick", "✓" if is_on else "", aria_hidden=True), text
    return button(content, do, "switch", role="switch", aria_checked=is_on, title=hint, key=text)


def tabs(
    look: str, titles: Mapping[Any, Child], current: object, do: Do, **properties: object
) -> Node:
    """Draw a row of tabs. The action gets the name of the one that is chosen."""
    buttons = (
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
    return el(f".tab-list.{look}", buttons, role="tablist", **properties)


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
    """Draw a drop-down of every label, the most probable first."""
    labels = [state.explanation.model.labels[code] for code in state.explanation.ranking]
    return select(name, ((label, str(label)) for label in labels), current, do)


def search_box(state: State, name: str, label: str, do: Do | None = None, **extra: object) -> Node:
    usual = {"placeholder": label, "aria_label": label, "autocomplete": "off", "key": name}
    do = do or Do(navigation.search, name)
    return el("input.input", type="search", value=state.search(name), input=do, **usual | extra)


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
    """Draw a button that drops something down. Escape, or a click elsewhere, closes it."""
    is_open = state.view.popup == name
    do = Do(navigation.open_popup, None if is_open else name)
    opener = button(text, do, look, aria_expanded=is_open, key="opener", **properties)
    return el(".anchor", opener, el(".popup", content()) if is_open else None, key=repr(name))


def finder(state: State, placeholder: str, results: Child, enter: Do) -> Node:
    """Draw a search box and its results, for a popup."""
    box = search_box(state, "popup", placeholder, autofocus=True)
    return el("form.finder", box, el(".results", results), submit=enter)


class Paging(NamedTuple):
    start: int
    stop: int
    pager: Node | None


def page_of(state: State, name: str, total: int, size: int) -> Paging:
    number = min(state.list_state(name).page, max(total - 1, 0) // size)
    start, stop = number * size, min((number + 1) * size, total)
    turns = (Do(navigation.turn_to, name, number + by) for by in (-1, 1))
    return Paging(start, stop, pager(start, stop, total, *turns))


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
    """Let a label such as card_payment_fee wrap between its words."""
    first, *others = re.split(r"(?<=[_/.;,])(?=\w)", label)
    return first, [(el("wbr"), word) for word in others]


def cell_fields(data: Dataset, cells: Mapping[str, object], prefix: str = "") -> Iterator[Node]:
    """Draw a form field for each feature column, named with `prefix`."""
    features = data.features
    for at, (name, column) in enumerate(data.featurizer.columns.items()):
        value, is_text = cell_text(cells.get(name)), holds_tokens(column.kind)
        if not is_text and name not in features.positions:
            continue  # an edit has dropped it
        properties = {"name": prefix + name, "value": value, "autofocus": at == 0}
        if column.kind == "category":
            values = dict.fromkeys([value, "", *features.values[features.position(name)]])
            field = el(
                "select.select", (el("option", text, value=text) for text in values), **properties
            )
        else:
            hint = {
                "text": "any text",
                "tokens": f"tokens, with {getattr(column, 'separator', ';')} between",
                "number": "a number",
                "date": "a date or time",
            }[column.kind]
            tag = "textarea.input" if is_text else "input.input"
            field = el(
                tag, placeholder=hint, autocomplete="off", data_submits=is_text, **properties
            )
        yield el("label.field.wide" if is_text else "label.field", el("span.muted", name), field)


def plot(drawn: Plot) -> Node:
    def path(series: Series) -> Node:
        points = zip(
            100 * drawn.x.share(series.x), 100 * (1 - drawn.y.share(series.y)), strict=True
        )
        places = [f"{x:.2f} {y:.2f}" for x, y in points]
        # A dot is a line of no length with a round end, which stays round however it is stretched.
        steps = (
            "h0M".join(places) + "h0" if series.style in ("dots", "chosen") else "L".join(places)
        )
        return el(f"path.series-{series.style}", d=f"M{steps}" if places else "")

    named = (series for series in drawn.series if series.name)
    keys = (el("span.key", el(f"span.sample.series-{each.style}"), each.name) for each in named)
    return el(
        "figure.plot",
        el(".keys", el("span.y-title", drawn.y.title), keys),
        el(
            ".plot-area",
            (
                el(".y-tick", el("span", name), style=f"bottom:{at:.2%}")
                for at, name in drawn.y.ticks(5)
            ),
            (el("span.x-tick", name, style=f"left:{at:.2%}") for at, name in drawn.x.ticks(6)),
            el("svg", map(path, drawn.series), viewBox="0 0 100 100", preserveAspectRatio="none"),
        ),
        el("figcaption", drawn.x.title),
    )


def offer(title: str, purpose: str, do: Do) -> Node:
    return result(el(".described", described(title, purpose)), do, data_working="Writing the file")


def corrected_offers(state: State) -> Iterator[Node]:
    for form, title, purpose in downloads.corrected_choices(state):
        yield offer(title, purpose, Do(downloads.save_corrected, form))
