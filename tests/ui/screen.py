"""A dashboard without a browser: its trees read as text, and events sent as a browser would."""

import os

import bqplot

import nbx_widgets as nbx
from nbx_widgets.ui.kit.surface import Surface
from nbx_widgets.ui.shell.dashboard import Dashboard
from nbx_widgets.ui.state.pace import Pace
from tests.refit import messages

os.environ.setdefault("NBX_AUTOSAVE", "off")  # outside pytest too

MESSAGES = list(messages().itertuples(index=False, name=None))


def on_messages(**options):
    return Screen(nbx.dashboard(messages(), label="label", text="text", **options))


def paced(explainer, first_row=None, **pace):
    return Screen(Dashboard(explainer, first_row, pace=Pace(**pace)))


def never_retraining(explainer):
    """A screen whose model stays behind the edits until Retrain is pressed."""
    return paced(explainer, retrains_at_once=lambda model: False)


def text_of(node):
    return node if isinstance(node, str) else "".join(map(text_of, node[3]))


def within(node):
    if not isinstance(node, str):
        yield node
        for child in node[3]:
            yield from within(child)


def has_class(node, name):
    return f"nbx-{name}" in node[1].get("class", "").split()


def is_selected(node):
    return node[1].get("aria-selected") == "true"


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
        """Pairs of a surface and an element on it, leaving out hidden pages."""
        for surface in visible(self.dashboard, Surface):
            roots = [surface.tree]
            if scope is not None and f"nbx-{scope}" not in surface._dom_classes:
                roots = [n for n in within(surface.tree) if has_class(n, scope)]
            yield from ((surface, node) for root in roots for node in within(root))

    def texts(self, name, scope=None):
        return [text_of(node) for _, node in self.nodes(scope) if has_class(node, name)]

    def text(self, scope):
        for _, node in self.nodes(scope):
            return text_of(node)
        raise AssertionError(f"Nothing on screen is called {scope!r}. {self.message}")

    def table(self, scope):
        """The cells of each line, without the headings."""
        lines = (node[3] for _, node in self.nodes(scope) if node[0] == "tr")
        return [list(map(text_of, line)) for line in lines if any(n[0] == "td" for n in line)]

    def lines(self, chart=0):
        """The number beside each name of the graph, or of the chart below it."""
        names = [s for s in visible(self.dashboard, Surface) if "nbx-names" in s._dom_classes]
        lines = (node[3] for node in within(names[chart].tree) if has_class(node, "line"))
        return {text_of(line[0]): text_of(line[-1]) for line in lines}

    def listed(self, scope=None):
        """The ids in a table of rows, over all of its pages."""
        ids = []
        while True:
            cells = (n for _, n in self.nodes(scope) if n[0] == "td" and has_class(n, "id"))
            ids += map(text_of, cells)
            if not self.has("Next page", scope):
                return ids
            self.press("Next page", scope)

    @property
    def message(self):
        return "".join(self.texts("message")).removesuffix("Dismiss")

    @property
    def failure(self):
        """The message, unless it is only a notice."""
        return "" if self.texts("notice", "messages") else self.message

    @property
    def answer(self):
        return self.texts("answer", "verdict")[0]

    @property
    def page(self):
        return next(text_of(n) for _, n in self.nodes("pages") if is_selected(n))

    def controls(self, name, scope=None):
        for surface, node in self.nodes(scope):
            if (node[2] or has_class(node, "file")) and node[0] != "form":
                names = [text_of(node).lstrip("✓"), node[1].get("aria-label", "")]
                if any(own.startswith(name) for own in names):
                    yield surface, node

    def has(self, name, scope=None):
        return any(self.controls(name, scope))

    def find(self, name, scope=None):
        for found in self.controls(name, scope):
            return found
        raise AssertionError(f"No control is named {name!r}. {self.message}")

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

    def chosen(self, name):
        node = next(n for _, n in self.controls(name) if n[0] == "select")
        return text_of(node[3][int(node[1]["value"])])

    def set(self, name, value):
        surface, node = next((s, n) for s, n in self.controls(name) if n[0] == "input")
        self.send(surface, next(iter(node[2].values())), value=value)

    def submit(self, **changes):
        surface, form = next((s, n) for s, n in self.nodes() if has_class(n, "typing"))
        fields = {n[1]["name"]: shown_value(n) for n in within(form) if "name" in n[1]}
        changes = {name.replace("_", " "): value for name, value in changes.items()}
        self.send(surface, form[2]["submit"], value=fields | changes)

    def enter(self, form, text):
        """Type in a form that has one field, and send it."""
        surface, node = next(self.nodes(form))
        self.send(surface, node[2]["submit"], value=text)

    def upload(self, control, name, content, size=None):
        surface, label = self.find(control)
        chunk = {"name": name, "size": len(content) if size is None else size, "start": 0}
        self.send(surface, label[3][-1][2]["change"], [content], upload=chunk)

    def wait(self):
        """Fit the folds, which a browser asks for once it has drawn the page."""
        while asks := [(s, n[2]["painted"]) for s, n in self.nodes("folds") if n[2]]:
            self.send(*asks[0])
        return self

    def go(self, page):
        self.press(page, "pages")
        return self

    def ask(self, **cells):
        if not self.texts("typing"):
            self.go("Explain").press("Type your own")
        self.submit(**cells)

    def visit(self, row_id):
        self.go("Explain").enter("combo", str(row_id))
        assert self.texts("name", "subject")[0].endswith(f" {row_id}"), self.message

    def relabel(self, row_id, label):
        """On a page that shows the row."""
        self.press(f"Change row {row_id}:")
        self.enter("finder", label)

    def option(self, name, value=None):
        """Use a switch, a choice or a field among the graph's options."""
        if not self.texts("options"):
            self.press("Options", "toolbar")
        if value is None:
            self.press(name, "options")
        elif self.find(name, "options")[1][0] == "select":
            self.choose(name, value)
        else:
            self.set(name, value)

    def export(self, name):
        """The file's name and its content."""
        if not self.texts("popup", "commands"):
            self.press("Export", "header")
        return self.press(name, "header")

    def open_work(self, name, content):
        self.press("Data", "header")
        self.upload("Open saved work", name, content)
        return self

    def open_file(self, name, content, label=None):
        """As far as its preview."""
        self.press("Data", "header")
        self.upload("Open your own file", name, content)
        if label is not None:
            self.choose("Column to predict", label)

    def add_test_set(self, name, content):
        self.press("Data", "header")
        self.upload("Add a test set", name, content)
        self.press("Use as the test set")

    def edits(self):
        """As the Review page lists them, the latest first."""
        return [text.removesuffix("Revert") for text in self.go("Review").texts("edit")]
