"""Numbers as people write them: 1.234,5 or $1,200 or (3.50) or 5%."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import filterfalse
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbx_widgets.data.schema.cells import (
    Unreadable,
    cell_text,
    distinct_texts,
    holds_text,
    is_missing_mark,
)
from nbx_widgets.errors import Notice

_SAMPLE_CELLS = 500
_LONGEST_NUMBER = 500
_PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|SEK|NOK|DKK|PLN|INR"
_CURRENCY = rf"(?i:[A-Z]{{0,2}}\$|[€£¥₹₩₽₺]|{_CODES}|kr\.?|zł|Kč)"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?)(?P<before>(?:{_CURRENCY})? ?)(?P<inner>-?)"
    r"(?P<digits>[0-9.,](?:[0-9.,' ’]*[0-9])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<after> ?(?:{_CURRENCY}|%)?)(?P<trailing>-?)"
)
# Accounting formats pad with spaces, put a loss in brackets, and write zero as a dash.
_LOSS = re.compile(rf"((?:{_CURRENCY}) ?)?\((.*)\)")
_ZERO = re.compile(rf"((?:{_CURRENCY}) ?)-|-( ?(?:{_CURRENCY}))")
_DIGITS = {
    mark: re.compile(
        rf"(?=.*[0-9])(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ’][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:,[0-9]{{2}})+{re.escape(group)}[0-9]{{3}}(?<=,...))"  # India's 12,34,567
        rf"(?:[{mark}](?P<fraction>[0-9]+))?"
    )
    for mark, group in (".,", ",.")
}
# Bare digits; with a comma, not three decimals, which `for_programs` may have to pad.
_USUAL = {".": r"(?:-?[0-9]+(?:\.[0-9]+)?)?", ",": r"(?:-?[0-9]+(?:,(?:[0-9]{1,2}|[0-9]{4,}))?)?"}
SHOWS_POINT = r"-?(?:[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})|(?:0|[0-9]{4,})\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
TRUTHS = {"true": True, "false": False}


class Percentage(float):
    """A workbook's number that is shown as a percentage: 0.05 for 5%."""


class Amount(NamedTuple):
    readings: dict[str, str]  # by decimal mark: the number in plain notation
    before: str
    digits: str
    after: str

    @property
    def unit(self) -> str:
        return (self.before + self.after).strip()

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1


def amount_of(text: str) -> Amount | None:
    if len(text) > _LONGEST_NUMBER:
        return None
    text = " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").split())
    if loss := _LOSS.fullmatch(text):
        text = f"-{loss[1] or ''}{loss[2]}"
    elif zero := _ZERO.fullmatch(text):
        text = f"{zero[1] or ''}0{zero[2] or ''}"
    parts = _AMOUNT.fullmatch(text)
    if not parts or len(sign := parts["sign"] + parts["inner"] + parts["trailing"]) > 1:
        return None
    readings = {}
    for mark, pattern in _DIGITS.items():
        if digits := pattern.fullmatch(parts["digits"]):
            fraction = f".{digits['fraction']}" if digits["fraction"] else ""
            whole = re.sub(r"\D", "", digits["whole"])
            readings[mark] = sign + whole + fraction + (parts["exponent"] or "")
    return Amount(readings, parts["before"], parts["digits"], parts["after"]) if readings else None


def looks_numeric(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text) or amount_of(text))


def mostly_numeric(texts: Iterable[str]) -> bool:
    """Tell whether nine texts in ten are numbers.

    A typing slip then gets a message, and does not change its column's kind.
    """
    found = [looks_numeric(text) for text in texts if not is_missing_mark(text)]
    return bool(found) and sum(found) >= 0.9 * len(found)


def unusual_texts(texts: Iterable[str]) -> list[str]:
    """Keep the texts that are neither missing nor in the notation of programs."""
    return [text for text in filterfalse(_PLAIN.fullmatch, texts) if not is_missing_mark(text)]


def telling_texts(cells: "pd.Series[Any]") -> list[str]:
    """Pick different cells that show a column's whole notation, with few of the plain ones."""
    if len(cells) > _SAMPLE_CELLS and holds_text(cells):
        is_telling = ~cells.str.fullmatch(_USUAL["."], na=True).to_numpy(dtype=bool)
        is_telling[:_SAMPLE_CELLS] = True
        is_telling[cells.str.fullmatch(SHOWS_POINT, na=False).to_numpy(dtype=bool).argmax()] = True
        cells = cells[is_telling]
    return distinct_texts(cells)


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks of those numbers that can be read in one way only."""
    marks: set[str] = set()
    for text in texts:
        # One more of a mark that is known adds nothing.
        is_news = text.count(",") > int("," in marks) or text.count(".") > int("." in marks)
        if is_news and (amount := amount_of(text)) and len(amount.readings) == 1:
            marks.update(amount.readings)
    return marks


def marks_shown_in(columns: Iterable["pd.Series[Any]"]) -> set[str]:
    numerals = (texts for texts in map(telling_texts, columns) if texts)
    shown = (marks_shown(texts) for texts in numerals if mostly_numeric(texts[:_SAMPLE_CELLS]))
    return set[str]().union(*shown)


def shifted(number: float, places: int) -> float:
    """Multiply by a power of ten, in decimal: 0.07 * 100 would be 7.000000000000001."""
    return float(Decimal(repr(number)).scaleb(places))


class Magnitudes(NamedTuple):
    """How large a column's numbers are, leaving out zeros and signs."""

    low: float
    middle: float
    high: float

    @classmethod
    def of(cls, numbers: NDArray[np.float64]) -> "Magnitudes | None":
        sizes = np.sort(np.abs(numbers[np.isfinite(numbers) & (numbers != 0)]))
        if not len(sizes):
            return None
        return cls(*(float(sizes[round((len(sizes) - 1) * share)]) for share in (0.02, 0.5, 0.98)))

    def is_unlike(self, numbers: NDArray[np.float64]) -> bool:
        """Tell whether numbers are plainly on another scale. One or two may just be outliers."""
        theirs = Magnitudes.of(numbers)
        if theirs is None or np.count_nonzero(np.nan_to_num(numbers)) < 3:
            return False
        return (
            not min(self.low, self.middle / 9) <= theirs.middle <= max(self.high, self.middle * 9)
        )


@dataclass(frozen=True)
class NumberNotation:
    """How one column writes its numbers. The default is how the screen writes them."""

    mark: str | None = "."  # the decimal mark; None while a file leaves it open
    before: str = ""  # a currency sign
    after: str = ""  # a currency or percent sign
    group: str = ""  # between thousands
    decimals: int = 0  # the fewest that are written
    is_fraction: bool = False  # 5% is 0.05 here, and not 5
    is_single: bool = False  # in 32-bit floats, 0.7 is a little less than 0.7
    magnitudes: Magnitudes | None = None
    gaps: frozenset[str] = frozenset()  # stray words in the column, which count as missing
    kind: ClassVar[Literal["number"]] = "number"

    @classmethod
    def of(cls, cells: "pd.Series[Any]", mark: str | None) -> "NumberNotation":
        """Find a column's notation. `fitted_to` adds what only its numbers can tell."""
        is_shown = cells.dtype == object and any(isinstance(cell, Percentage) for cell in cells)
        is_single = str(cells.dtype).lower() == "float32"
        notation = cls(mark, is_fraction=is_shown, is_single=is_single)
        texts = telling_texts(cells)
        examples = texts if mark == "," else unusual_texts(texts)
        amounts = list(filter(None, map(amount_of, examples[:_SAMPLE_CELLS])))
        if not amounts:
            return notation
        example = max(amounts, key=lambda amount: (bool(amount.unit), len(amount.digits)))
        group = re.search(r"\D", example.digits.partition(mark or ".")[0])
        if example.unit == "%" and not is_shown and _has_fractions(notation, cells, amounts):
            return replace(notation, is_fraction=True)
        return replace(
            notation,
            before=example.before if example.before.strip() else "",
            after=example.after if example.after.strip() else "",
            group=group[0] if group else "",
            decimals=min(len(amount.digits.partition(mark or ".")[2]) for amount in amounts),
        )

    def fitted_to(self, numbers: NDArray[np.float64]) -> "NumberNotation":
        magnitudes = Magnitudes.of(numbers)
        are_shares = magnitudes is not None and magnitudes.high <= 1 and not self.unit
        is_fraction = self.is_fraction or are_shares
        return replace(self, mark=self.mark or ".", magnitudes=magnitudes, is_fraction=is_fraction)

    @property
    def unit(self) -> str:
        return (self.before + self.after).strip()

    def read(self, cell: object) -> float:
        """Read a cell as a number. A missing one is NaN."""
        if isinstance(cell, Percentage) and self.unit == "%" and not self.is_fraction:
            return shifted(float(cell), 2)
        try:
            is_number = isinstance(cell, (float, Real, np.bool_))  # Real alone is slow to check
            number = float(cell) if is_number else self._read_text(cell_text(cell))  # type: ignore[arg-type]
        except (ValueError, OverflowError):
            number = math.inf
        if math.isinf(number):
            raise Unreadable(f"is not one. Write it like {self.write(12.5)}, or leave it empty.")
        return float(np.float32(number)) if self.is_single and abs(number) < 1e38 else number

    def _read_text(self, text: str) -> float:
        if is_missing_mark(text) or text in self.gaps:
            return math.nan
        amount = None if self.mark != "," and _PLAIN.fullmatch(text) else amount_of(text)
        if amount is None:
            return float(TRUTHS.get(text.strip().lower(), text))
        if amount.unit and self.unit and amount.unit != self.unit:
            raise Unreadable(f"is not in {self.unit}, as the other numbers are. Convert it.")
        number = float(self._reading(amount))
        return shifted(number, -2) if amount.unit == "%" and self.is_fraction else number

    def _reading(self, amount: Amount) -> str:
        if not amount.is_ambiguous:
            return next(iter(amount.readings.values()))
        if self.mark is None and "," in amount.digits:
            raise Unreadable(
                Notice(
                    "{problem} Say which is the decimal mark, with decimal.",
                    "ambiguous_number",
                    problem=f"could mean {amount.readings['.']} or {amount.readings[',']}.",
                )
            )
        return amount.readings[self.mark or "."]

    def plain(self, text: str) -> str:
        """Write a number's digits in the notation of programs; leave other text as it is."""
        amount = amount_of(text)
        if amount is None or self._reading(amount) == text.strip():
            return text
        return self._reading(amount)

    def respelled(self, cells: "pd.Series[Any]", respell: Callable[[str], str]) -> "pd.Series[Any]":
        """Put a column's texts through `plain` or `for_programs`, the usual ones in one go."""
        if holds_text(cells):
            is_usual = cells.str.fullmatch(_USUAL[self.mark or "."], na=True).to_numpy(dtype=bool)
            others = cells[~is_usual]
            cells = cells.str.replace(",", ".", regex=False) if self.mark == "," else cells
        else:
            is_usual = np.array([not isinstance(cell, str) for cell in cells], dtype=bool)
            others = cells[~is_usual]
        if others.empty:
            return cells
        cells = cells.astype(object) if cells.dtype == "category" else cells.copy()
        cells[~is_usual] = others.map({t: respell(t) for t in distinct_texts(others)}).to_numpy()
        return cells

    def for_programs(self, text: str) -> str:
        """Write a cell so that `float` and `read` both take it for the same number."""
        is_other = (self.is_fraction and "%" in text) or text in self.gaps
        plain = cell_text(self.read(text)) if is_other else self.plain(text)
        amount = amount_of(plain) if self.mark == "," else None
        return f"{plain}0" if amount and amount.is_ambiguous and "e" not in plain.lower() else plain

    def write(self, number: float) -> str:
        if math.isnan(number):
            return ""
        size = abs(shifted(number, 2) if self.unit == "%" and self.is_fraction else number)
        whole, _, fraction = np.format_float_positional(size, trim="-").partition(".")
        whole = f"{int(whole):,}".replace(",", self.group)
        digits = f"{whole}{self.mark or '.'}{fraction.ljust(self.decimals, '0')}".rstrip(".,")
        return f"{'-' if number < 0 else ''}{self.before}{digits}{self.after}"

    def value(self, number: float) -> object:
        """Convert a number to the int or float that a typed table holds."""
        return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _has_fractions(
    notation: NumberNotation, cells: "pd.Series[Any]", amounts: list[Amount]
) -> bool:
    """Tell whether the bare numbers among percentages are fractions: 0.02 beside 5%, and not 2."""

    def typical(texts: Iterable[object]) -> Magnitudes | None:
        numbers = []
        for text in texts:
            with suppress(Unreadable):
                numbers.append(notation.read(text))
        return Magnitudes.of(np.array(numbers))

    distinct = dict.fromkeys(cells.iloc[:: len(cells) // _SAMPLE_CELLS + 1].map(cell_text))
    bare = typical(text for text in distinct if "%" not in text)
    signed = typical(amount.digits for amount in amounts if amount.unit == "%")
    if bare is None or signed is None:
        return False
    # Ten times as large is halfway between the two meanings.
    return bare.middle <= 1 and signed.middle > 10 * bare.middle
