"""Two stray quotes, which make one valid cell of all the rows between them."""

from dataclasses import replace

import numpy as np

from nbx_widgets.data.schema.numbers import looks_numeric, mostly_numeric
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.types import Ints
from nbx_widgets.io.dialect import Dialect
from nbx_widgets.io.grid import Grid
from nbx_widgets.io.text import Text

_SAMPLE_ROWS = 2_000


def without_stray_quotes(
    text: Text, dialect: Dialect, grid: Grid, starts: Ints
) -> tuple[Text, str] | None:
    """The text with such quotes made ordinary characters, and a note. None if it has none."""
    spans = np.diff(starts)
    whole = grid.cells.iloc[np.flatnonzero((spans == 1) & (grid.widths > 1))[:_SAMPLE_ROWS]]
    if len(whole) < 4:
        return None
    width = int(np.median(grid.widths[whole.index]))
    # Only labels, categories and numbers can show that a line is a row of this table.
    values = {at: set(whole[at].str.strip()) for at in range(width)}
    recurring = {at: own for at, own in values.items() if len(own) <= len(whole) / 2}
    numeric = [at for at, own in values.items() if at not in recurring and mostly_numeric(own)]

    def is_row(line: str) -> bool:
        cells = [cell.strip() for cell in line.split(dialect.delimiter)]
        if len(cells) != width:
            return False
        signs = [cells[at] in own for at, own in recurring.items() if cells[at]]
        signs += [looks_numeric(cells[at]) for at in numeric if cells[at]]
        return sum(signs) > len(signs) / 2 or (any(signs) and '"' in line)

    if not recurring and not numeric:
        return None
    ends = dict(zip(starts[:-1][spans > 1].tolist(), starts[1:][spans > 1].tolist(), strict=True))
    joined = [
        range(at, ends[at]) for at, line in enumerate(text.lines()) if at in ends and is_row(line)
    ]
    lines = list(text.lines()) if joined else []
    strays = []
    for own in joined:
        filled = [lines[at] for at in own if lines[at].strip()]
        # Among many lines, a few may have a label that no row outside them has.
        if len(filled) > 1 and np.mean(list(map(is_row, filled))) > 0.8:
            strays.append(own)
    if not strays:
        return None
    for at in (at for own in strays for at in own if '"' in lines[at]):
        row = lines[at].rstrip("\r\n")
        fields = map(dialect.field, row.split(dialect.delimiter))
        lines[at] = dialect.delimiter.join(fields) + lines[at][len(row) :]
    places = listed((f"{own[0] + 1:,} and {own[-1] + 1:,}" for own in strays), 3)
    note = f"The stray quotes on lines {places} are read as text, as whole rows lie between them."
    return replace(text, raw=text.encoded("".join(lines))), note
