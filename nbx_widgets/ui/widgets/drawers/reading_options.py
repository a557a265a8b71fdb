"""What the user can say, in the preview, about how an upload is read."""

from nbx_widgets.ui.state import uploads
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.widgets.controls import select, switch
from nbx_widgets.ui.widgets.elements import Do, Node, el

_CHOICES: dict[str, tuple[str, dict[object, str]]] = {
    "delimiter": (
        "Between cells",
        {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar |", " ": "space"},
    ),
    "decimal": ("Decimal mark", {".": "point: 1.5", ",": "comma: 1,5"}),
    "day_first": ("01/02/2024 is", {True: "1 February", False: "January 2"}),
    "encoding": (
        "Encoding",
        {
            "utf-8": "UTF-8",
            "utf-16-le": "UTF-16",
            "cp1252": "Western European",
            "mac-roman": "Western European (Mac)",
            "cp1250": "Central European",
            "cp1257": "Baltic",
            "cp1251": "Cyrillic",
            "cp1253": "Greek",
            "cp1254": "Turkish",
            "cp1255": "Hebrew",
            "cp1256": "Arabic",
            "cp874": "Thai",
            "cp932": "Japanese",
            "gb18030": "Chinese, simplified",
            "cp950": "Chinese, traditional",
            "cp949": "Korean",
        },
    ),
}


def reading_options(draft: Draft) -> Node:
    """Those that apply to the file's format, as far as that is known."""
    table, options = draft.table, draft.options
    form = table.origin.format if table and table.origin else "CSV"
    header = "" if table is None else "none"
    if table and table.header_place is not None:
        header = str(table.header_place + 1)
    keeps = bool(options.get("keep_every_row"))
    marks = ", ".join(options.get("missing_labels", ()))

    controls = []
    if form in ("CSV", "Excel"):
        controls.append(_field("Header in row", header, "1, or none", Do(uploads.set_header)))
    if form == "CSV":
        controls.append(_choice(draft, "delimiter"))
    if form not in ("Excel", "Parquet"):
        controls.append(_choice(draft, "encoding"))
    if table and draft.purpose == "data":
        controls += [_choice(draft, "decimal"), _choice(draft, "day_first")]
        do = Do(uploads.set_missing_labels)
        controls.append(_field("Marks for no label", marks, "such as N/A, ?", do))
    if table and form in ("CSV", "Excel"):
        hint = "Also what looks like totals, footnotes or units."
        do = Do(uploads.reread, "keep_every_row", not keeps)
        controls.append(switch("Keep every row", do, keeps, hint))
    return el(".reading", controls)


def _choice(draft: Draft, option: str) -> Node:
    title, values = _CHOICES[option]
    options, current = {None: "automatic", **values}, draft.options.get(option)
    options.setdefault(current, str(current))  # from work that a program's options went into
    control = select(title, options.items(), current, Do(uploads.reread, option))
    return el("label", el("span.muted", title), control, key=title)


def _field(title: str, text: str, hint: str, do: Do) -> Node:
    box = el("input.input", value=text, change=do, aria_label=title, placeholder=hint, size=14)
    return el("label", el("span.muted", title), box, key=title)
