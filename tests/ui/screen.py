"""A dashboard without a browser: its trees read as text, and events sent as a browser would."""

import bqplot

import nbx_widgets as nbx
from nbx_widgets.ui.widgets.surface import Surface
from tests.refit import messages

MESSAGES = list(messages().itertuples(index=False, name=None))


def on_messages(**options):
    return Screen(nbx.dashboard(messages(), label="label", text="text", **options))


def text_of(node):
    return node if isinstance(node, str) else "".join(map(text_of, node[3]))


def within(node):
    if not isinstance(node, str):
        yield node
        for child in node[3]:
            yield from within(child)


def has_class(node, name):
    return f"nbx-{name}" in node[1].get("class", "").split()


def shown_value(field):
    options = [node[1]["value"] for node in within(field) if node[0] == "option"]
    value = field[1].get("value", "")
    return options[0] if options and value not in options else value


def visible(widget, kind):
    if widget.layout.display == "none":
        return
    if isinstance(widget, kind):
        yield widget
    for child in getattr(widget, "children", ()):
        yield from visible(child, kind)


class Screen:
    def __init__(self, dashboard):
        self.dashboard = dashboard

    def bars(self):
        marks = (mark for figure in visible(self.dashboard, bqplot.Figure) for mark in figure.marks)
        return [mark for mark in marks if isinstance(mark, bqplot.Bars)]

    def nodes(self, scope=None):
        """Pairs of a surface and an element on it, leaving out hidden tabs."""
        for surface in visible(self.dashboard, Surface):
            roots = [n for n in within(surface.tree) if has_class(n, scope)]
            if scope is None or f"nbx-{scope}" in surface._dom_classes:
                roots = [surface.tree]
            yield from ((surface, node) for root in roots for node in within(root))

    def texts(self, name):
        return [text_of(node) for _, node in self.nodes() if has_class(node, name)]

    def text(self, scope):
        return text_of(next(self.nodes(scope))[1])

    @property
    def message(self):
        return "".join(self.texts("message")).removesuffix("Dismiss")

    def find(self, name, scope=None):
        for surface, node in self.nodes(scope):
            names = [text_of(node).lstrip("✓"), node[1].get("aria-label", "")]
            is_control = node[2] or has_class(node, "file")
            if is_control and node[0] != "form" and any(n.startswith(name) for n in names):
                return surface, node
        raise AssertionError(f"No control is named {name!r}")

    def send(self, surface, action, buffers=(), **event):
        """Returns the download, if the event made one."""
        replies = []
        surface.send = lambda reply, buffers=None: replies.append((reply, buffers))
        surface._handle_custom_msg({"action": action, "id": "test", **event}, list(buffers))
        return next(((r["save"], b[0]) for r, b in replies if "save" in r), None)

    def press(self, name, scope=None):
        surface, node = self.find(name, scope)
        return self.send(surface, node[2]["click"])

    def choose(self, name, option):
        surface, node = self.find(name)
        place = [text_of(child).startswith(option) for child in node[3]].index(True)
        self.send(surface, node[2]["change"], value=str(place))

    def set(self, name, value):
        surface, node = self.find(name)
        self.send(surface, next(iter(node[2].values())), value=value)

    def submit(self, **changes):
        surface, form = next((s, n) for s, n in self.nodes() if has_class(n, "typing"))
        fields = {n[1]["name"]: shown_value(n) for n in within(form) if "name" in n[1]}
        changes = {name.replace("_", " "): value for name, value in changes.items()}
        self.send(surface, form[2]["submit"], value=fields | changes)

    def ask(self, **cells):
        self.press("Type a query")
        self.submit(**cells)
        self.press("Type a query")

    def upload(self, control, name, content, size=None):
        surface, label = self.find(control)
        chunk = {"name": name, "size": len(content) if size is None else size, "start": 0}
        self.send(surface, label[3][-1][2]["change"], [content], upload=chunk)
