"""The corrected data as ARFF."""

import re

import arff

from nbx_widgets.io.corrected.corrections import Cells, as_text, corrections
from nbx_widgets.io.formats.weka import attributes_of
from nbx_widgets.io.loaded import LoadedData

_VALUE = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|%.*|[^\s,]++(?: ++[^\s,%]++)*+""")


def write(data: LoadedData) -> bytes:
    origin, edits = data.source.origin, corrections(data)
    assert origin is not None
    assert origin.text is not None
    if not edits:
        return origin.content
    text, names = origin.text, list(data.frame.columns)
    lines = [line.rstrip("\r\n") for line in text.lines()]
    words = [line.strip().lower() for line in lines]
    start = next(at for at, line in enumerate(words) if line.startswith("@data")) + 1
    rows = [at for at in range(start, len(lines)) if words[at][:1] not in ("", "%")]

    def value(name: str, cell: object) -> str:
        written = as_text(data, name, cell)
        return "'?'" if written == "?" else str(arff.encode_string(written)) if written else "?"

    def whole(cells: Cells) -> str:
        return ",".join(value(name, cells[name]) for name in names)

    for row, cells in edits.changed.items():
        line = lines[rows[row]]
        if words[rows[row]].startswith("{"):  # a sparse row is written out
            line = whole(data.cells_of(row))
        else:
            for name, found in reversed(list(zip(names, _VALUE.finditer(line), strict=False))):
                if name in cells:
                    line = line[: found.start()] + value(name, cells[name]) + line[found.end() :]
        lines[rows[row]] = line

    declared = [at for at in range(start) if words[at].startswith("@attribute")]
    for at, (name, kind) in zip(declared, attributes_of(text), strict=True):
        if isinstance(kind, list):
            used = (cells.get(name) for cells in [*edits.changed.values(), *edits.added])
            fresh = {value(name, cell) for cell in used if as_text(data, name, cell) not in kind}
            before, _, after = lines[at].rpartition("}")
            lines[at] = ",".join([before, *sorted(fresh - {"?"})]) + "}" + after

    removed = {rows[row] for row in edits.removed}
    kept = [line for at, line in enumerate(lines) if at not in removed]
    return text.encoded(text.line_end.join([*kept, *map(whole, edits.added), ""]))
