"""Numbers and names, spelled for people."""

import math
from collections.abc import Mapping, Sequence

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Label
from nbx_widgets.questions.explanations.labels import Explanation

_LARGE = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def percent(probability: float) -> str:
    """Never 100% or 0%: a model that only counts is never certain."""
    if probability > 0.999:
        return ">99.9%"
    if probability < 0.001:
        return "<0.1%"
    return f"{probability:.1%}"


def share(part: int, whole: int) -> str:
    """A counted share, which reads 100% or 0% only when it is exactly that."""
    rounded = round(100 * part / whole) if whole else 0
    if rounded == 100 and part < whole:
        return ">99%"
    return "<1%" if rounded == 0 and part else f"{rounded}%"


def rows_fact(count: int, size: int, label: Label, fact: str) -> str:
    return (
        f"{count:,} of the {counted(size, 'row')} labelled “{label}” {fact} ({share(count, size)})."
    )


def signed(bits: float, digits: int = 2) -> str:
    if math.isinf(bits):
        return "+∞" if bits > 0 else "−∞"
    rounded = round(bits, digits) + 0.0
    return f"{rounded:+,.{digits}f}".replace("-", "−") if rounded else f"{0:.{digits}f}"


def amount(bits: float, digits: int = 2) -> str:
    return signed(bits, digits).removeprefix("+")


def times(bits: float) -> str:
    """The factor that a gain stands for, such as "13 million times"."""
    bits = abs(bits)
    if bits > 49:
        return f"about 10{str(round(bits * math.log10(2))).translate(_SUPERSCRIPTS)} times"
    factor = 2**bits
    if factor < 1.1:
        return f"{max(factor, 1.01):.2f} times" if factor >= 1.005 else "barely"
    factor = float(f"{factor:.2g}")
    for size, word in _LARGE:
        if factor >= size:
            return f"{factor / size:g} {word} times"
    return f"{factor:,g} times"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def shortened(text: str, length: int) -> str:
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def label_name(explanation: Explanation, label: Label) -> str:
    """A label in a sentence. A bare number would be taken for a figure, so it gets its column."""
    is_number = not any(character.isalpha() for character in str(label))
    column = explanation.model.data.label_column
    if not is_number:
        return str(label)
    return f"label {label}" if column.isdecimal() else f"{column} = {label}"


def presence(explanation: Explanation, feature: int) -> str:
    return "(A)" if explanation.slot_of(feature) is None else "(P)"


def row_summary(data: Dataset, cells: Mapping[str, object], length: int = 140) -> str:
    """A row in one line: its feature columns, text first."""
    columns = sorted(data.encoder.columns.values(), key=lambda column: column.kind != "text")
    parts = [
        text if column.kind in ("text", "tokens") else f"{column.name} {text}"
        for column in columns[:12]
        if (text := cell_text(cells.get(column.name)).strip())
    ]
    return shortened(" · ".join(parts), length) or "(empty)"
