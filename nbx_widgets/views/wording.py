"""Numbers and names, spelled for people."""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.analysis.performance import share
from nbx_widgets.data.columns import holds_tokens
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.filters import parse
from nbx_widgets.data.information import information
from nbx_widgets.data.schema.cells import MISSING, cell_text
from nbx_widgets.data.types import Label
from nbx_widgets.errors import counted
from nbx_widgets.models.model import Model

REST = "everything else"
CHANGED, CHANGED_REMARK = "*", "* changed in the what-if."
# Texts that were taken from web pages have these for their line breaks.
LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)

_TELLING = 12
_LARGE = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def percent(probability: float) -> str:
    """Spell a probability, never as 100% or 0%: a model that only counts is never certain."""
    if probability > 0.999:
        return ">99.9%"
    if probability < 0.001:
        return "<0.1%"
    return f"{probability:.1%}"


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


def joined(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def shortened(text: str, length: int) -> str:
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def number_text(number: float, figures: int = 7) -> str:
    """Spell a number with no thousands marks: a year has none, and a field must take it back."""
    if number and not 1e-5 <= abs(number) < 1e15:
        return f"{number:.{figures}g}"
    decimals = max(figures - 1 - math.floor(math.log10(abs(number) or 1)), 0)
    return np.format_float_positional(number + 0.0, decimals, trim="-")


def value_text(cell: object) -> str:
    if isinstance(cell, Real) and not isinstance(cell, int) and math.isfinite(cell):
        return number_text(float(cell))
    return cell_text(cell) or MISSING


def label_name(explanation: Explanation, label: Label) -> str:
    """A label in a sentence. A bare number would be taken for a figure, so it gets its column."""
    column = explanation.model.data.label_column
    if any(map(str.isalpha, str(label))):
        return str(label)
    return f"label {label}" if column.isdecimal() or column == "label" else f"{column} = {label}"


def feature_name(explanation: Explanation, feature: int) -> str:
    """A feature as the query has it: "cash", "no pay", "Sex = male" or "age = 31.5"."""
    name = explanation.features.names[feature]
    if explanation.features.is_token[feature]:
        is_absent = explanation.slot_of(feature) is None
        return f"no {name}" if is_absent else explanation.describe(feature)
    if not explanation.model.data.featurizer.reads_numbers:
        return explanation.describe(feature)
    cell = explanation.query.cells.get(name)
    # A number too long to spell in full was computed, not typed, and its tail is noise.
    if isinstance(cell, float) and math.isfinite(cell) and float(number_text(cell)) != cell:
        return f"{name} = {number_text(cell, 4)}"
    return f"{name} = {value_text(cell)}"


def marked_name(attribution: Attribution, feature: int) -> str:
    """As `feature_name`, with a mark if a what-if has changed it."""
    name = feature_name(attribution.explanation, feature)
    return name + CHANGED if feature in attribution.changed else name


def slice_text(data: Dataset, text: str) -> str:
    """A filter as the end of a sentence."""
    conditions, words = parse(data, text)
    where = " and ".join(" ".join(condition) for condition in conditions)
    return (f", where {where}" if where else "") + (f", with “{words}” in them" if words else "")


def token_noun(data: Dataset) -> str:
    return (
        "word"
        if any(column.kind == "text" for column in data.featurizer.columns.values())
        else "token"
    )


def telling_columns(model: Model) -> list[str]:
    """Its texts and token lists, and then the other columns, the most informative first."""
    features, known = model.features, model.data.featurizer.columns
    texts = sorted(known, key=lambda name: known[name].kind != "text")
    valued = features.valued[np.argsort(-information(model.data)[features.valued], kind="stable")]
    others = (features.columns[feature] for feature in valued[:_TELLING])
    return [*(name for name in texts if holds_tokens(known[name].kind)), *others]


def row_summary(model: Model, cells: Mapping[str, object], length: int) -> str:
    """A row in one line."""
    columns = [model.data.featurizer.columns[name] for name in telling_columns(model)]
    parts = [
        text if holds_tokens(column.kind) else f"{column.name} {value_text(cells[column.name])}"
        for column in columns
        if (text := cell_text(cells.get(column.name)).strip())
    ]
    return shortened(LINE_BREAK.sub(" ", " · ".join(parts)), length) or "(empty)"
