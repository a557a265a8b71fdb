"""Dates, times of day and durations, read as seconds so that they can be ordered and binned."""

import math
import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from itertools import islice, pairwise
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from nbx_widgets.data.schema.cells import Unreadable, cell_text, distinct_texts, is_missing_mark
from nbx_widgets.errors import Notice

Moment: TypeAlias = datetime | timedelta  # a time of day is the time since midnight

_EPOCH = datetime(1970, 1, 1)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, len(name))
}
_CLOCK = (
    r"(?P<hour>\d{1,6}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?"
)
_TIME = re.compile(rf"(?:(?P<days>-?\d{{1,5}}) days?,? \+?)?{_CLOCK}")
_DURATION = re.compile(r"-?\d{1,5} days|-?p\d{1,5}dt\d+h\d+m[\d.]+s")
_OFFSET = re.compile(r"(?:utc|gmt)?([-+])(\d\d?):?(\d\d)?")
_ZONE = r"(?P<zone>z|utc|[a-z]{2,3}t|(?:utc|gmt)[-+]\d\d?(?::?\d\d)?|[-+]\d\d(?::?\d\d)?)"
_WEEKDAY, _MONTH = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?", r"(?P<month>[a-z]{3,9})\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_DATES = [
    re.compile(rf"{_WEEKDAY}{day}(?:(?:t|,?\s+){_CLOCK}(?: ?{_ZONE})?)?")
    for day in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?=\d\d\.\d\d\.|\S+\.\d{4})(?P<day>\d\d?)(?P<dot>\.)(?P<month>\d\d?)\." + _YEAR,
        r"(?P<day>\d\d?)(?P<either>[-/])(?P<month>\d\d?)(?P=either)" + _YEAR,
        rf"{_DAY}\.?[-/ ]{_MONTH},?[-/ ]{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
    )
]
_LONGEST_DATE = 60
_SHORT_YEAR = re.compile(r"^(\d\d?[-/.]\w+[-/.])(\d\d)\b")
_DOTTED = re.compile(r"(?<![\d.])(\d\d?)\.(\d\d?)\.\d")
_SAMPLE_CELLS = 1_000
_HOURS = "hours"  # as a pattern: a spreadsheet's [h]:mm:ss


def moments_of(
    cell: object, first_year: int = 1950, dots_month_first: bool = False
) -> dict[bool | None, Moment]:
    """List what a cell can mean, by whether its day comes first; under None if that is clear.

    The other arguments are those of `DateNotation`.
    """
    if isinstance(cell, str):
        is_short = len(cell) <= _LONGEST_DATE
        return _written(cell.strip().lower(), first_year, dots_month_first) if is_short else {}
    if isinstance(cell, pd.Period):
        cell = cell.start_time
    if isinstance(cell, np.datetime64 | np.timedelta64):
        cell = pd.Series([cell]).iloc[0]
    if isinstance(cell, pd.Timestamp):
        cell = cell.to_pydatetime(warn=False)
    if isinstance(cell, pd.Timedelta):
        cell = cell.to_pytimedelta()
    if cell is pd.NaT:
        return {}
    if isinstance(cell, time):
        return {None: datetime.combine(_EPOCH, cell, None) - _EPOCH}
    if isinstance(cell, datetime | timedelta):
        return {None: cell}
    return {None: datetime.combine(cell, time.min)} if isinstance(cell, date) else {}


def _written(text: str, first_year: int, dots_month_first: bool) -> dict[bool | None, Moment]:
    if clock := _TIME.fullmatch(text):
        return {None: timedelta(int(clock["days"] or 0)) + _since_midnight(clock)}
    moments: dict[bool | None, Moment] = {}
    if _DURATION.fullmatch(text):
        with suppress(ValueError, OverflowError):
            moments[None] = pd.Timedelta(text if " " in text else text.upper()).to_pytimedelta()
    parts = next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)
    if parts is None:
        return moments
    day, month = int(parts["day"]), _MONTHS.get(parts["month"], parts["month"])
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year = first_year + (year - first_year) % 100
    orders: dict[bool | None, tuple[Any, Any]] = {None: (month, day)}
    if "either" in parts.groupdict():
        orders = {True: (month, day), False: (day, month)}
    elif "dot" in parts.groupdict() and day <= 12 and (dots_month_first or int(month) > 12):
        orders = {None: (day, month)}
    for day_first, (as_month, as_day) in orders.items():
        with suppress(ValueError, OverflowError):
            midnight = datetime(year, int(as_month), int(as_day), tzinfo=_zone(parts["zone"]))
            moments[day_first] = midnight + _since_midnight(parts)
    return moments


def _since_midnight(parts: re.Match[str]) -> timedelta:
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    microseconds = int((parts["fraction"] or "").ljust(6, "0")[:6])
    return timedelta(hours=hour, minutes=minute, seconds=second, microseconds=microseconds)


def _zone(text: str | None) -> tzinfo | None:
    """Read a zone. A name such as CST stands for several, so its clock is taken as it is."""
    if not (parts := _OFFSET.fullmatch(text or "")):
        return UTC if text in ("z", "utc", "gmt") else None
    offset = timedelta(hours=int(parts[2]), minutes=int(parts[3] or 0))
    return timezone(-offset if parts[1] == "-" else offset)


def are_dates(cells: Iterable[object]) -> bool:
    """Tell whether all but the missing cells are dates, or else all are times and durations."""
    forms = set()
    for cell in cells:
        if moments := moments_of(cell):
            forms.add(isinstance(next(iter(moments.values())), datetime))
        elif not is_missing_mark(cell_text(cell)):
            return False
    return len(forms) == 1


def day_first_shown(texts: Iterable[str]) -> bool | None:
    """Tell whether the day comes first, if dates such as 25/12/2024 show it and agree."""
    could_show = (
        text for text in texts if "/" in text[:3] or "-" in text[:3] or text[:1].isalpha()
    )
    readings = (moments for moments in map(moments_of, could_show) if len(moments) == 1)
    shown = {order for moments in readings for order in moments} - {None}
    return shown.pop() if len(shown) == 1 else None


def _dots_month_first(texts: Iterable[str], otherwise: bool) -> bool:
    """Tell whether 12.01.2024 is in December, going by dates such as 03.25.2024 if they agree."""
    places = {found.groups() for text in texts if (found := _DOTTED.search(text))}
    shown = {int(second) > 12 for first, second in places if max(int(first), int(second)) > 12}
    return shown.pop() if len(shown) == 1 else otherwise


def _first_year(texts: Sequence[str]) -> int:
    """Choose the hundred years that two digits stand for.

    As in spreadsheets, up to 29 is in this century and from 50 in the last. Those between go with
    their nearest neighbours, so that births from 35 to 99 stay together.
    """
    sample = texts[:: len(texts) // _SAMPLE_CELLS + 1]
    # Only a year of two digits moves with the century.
    readings = ((moments_of(text, 1900), moments_of(text, 2000)) for text in sample)
    moments = (next(iter(early.values())) for early, late in readings if early != late)
    years = sorted({moment.year for moment in moments if isinstance(moment, datetime)})
    if not (late := [year for year in years if year >= 1950]):
        return 1950
    steps = pairwise([1929, *(year for year in years if 1930 <= year < 1950), late[0]])
    return max(steps, key=lambda step: step[1] - step[0])[0] + 1


def _pattern_of(example: str, day_first: bool) -> str | None:
    """Guess a date's strftime pattern. pandas does so only from a year of four digits."""
    longer = _SHORT_YEAR.sub(r"\g<1>20\2", example)
    with warnings.catch_warnings(action="ignore"):
        pattern = guess_datetime_format(longer, dayfirst=day_first)
    if pattern and longer != example:
        pattern = pattern.replace("%Y", "%y")
    return pattern.replace("%z", "Z") if pattern and example.endswith("Z") else pattern


@dataclass(frozen=True)
class DateNotation:
    """How one column writes its dates, or its times and durations."""

    is_duration: bool = False
    day_first: bool | None = None
    zone: tzinfo | None = None  # all values are taken as this zone's clock shows them
    pattern: str | None = None  # for strftime
    # Models that were saved without these two keep reading dates as they did.
    first_year: int = 1969  # of the hundred that two digits stand for
    dots_month_first: bool = False  # with dots, the day comes first unless something says otherwise
    kind: ClassVar[Literal["date"]] = "date"

    @classmethod
    def of(cls, cells: "pd.Series[Any]", day_first: bool | None) -> "DateNotation":
        """Find a column's notation. `day_first` is for one that does not show its order."""
        texts = distinct_texts(cells)
        told = cls(day_first=day_first, dots_month_first=day_first is False).as_shown_by(texts)
        example = next(filter(moments_of, islice(cells.dropna(), 10_000)), _EPOCH)
        moments = moments_of(example)
        moment = next(iter(moments.values()))
        text = example.strip() if isinstance(example, str) else ""
        if isinstance(moment, timedelta):
            clock = "%I:%M %p" if text.lower().endswith(("m", "m.")) else _HOURS
            return cls(is_duration=True, pattern=None if "day" in text else clock)
        is_day_first = not text[:4].isdecimal() if None in moments else bool(told.day_first)
        if _DOTTED.search(text):
            is_day_first = not told.dots_month_first
        pattern = text and _pattern_of(text, is_day_first)
        return replace(told, zone=moment.tzinfo, pattern=pattern, first_year=_first_year(texts))

    def as_shown_by(self, texts: Sequence[str]) -> "DateNotation":
        """Take the order of day and month from these texts, as far as they show it."""
        shown = day_first_shown(texts)
        return replace(
            self,
            day_first=self.day_first if shown is None else shown,
            dots_month_first=_dots_month_first(texts, self.dots_month_first),
        )

    def read(self, cell: object) -> float:
        """Read a cell as seconds, for a date since 1970. A missing one is NaN."""
        moments = moments_of(cell, self.first_year, self.dots_month_first)
        if not moments and is_missing_mark(cell_text(cell)):
            return math.nan
        if len(set(moments.values())) > 1 and self.day_first is None:
            either = " or ".join(f"{moment:%d %B}" for moment in moments.values())
            raise Unreadable(
                Notice(
                    "{problem} Write it like 2024-12-31, or say which comes first, with day_first.",
                    "ambiguous_date",
                    problem=f"could mean {either}.",
                )
            )
        moment = moments.get(self.day_first, next(iter(moments.values()), None))
        if moment is None or isinstance(moment, timedelta) != self.is_duration:
            noun, example = ("time", 5400) if self.is_duration else ("date", 1_735_603_200)
            raise Unreadable(
                f"is not a {noun}. Write it like {self.write(example)}, or leave it empty."
            )
        if isinstance(moment, datetime):
            if moment.tzinfo and self.zone:
                with suppress(OverflowError):  # the year 9999 stands for "never" in any zone
                    moment = moment.astimezone(self.zone)
            moment = moment.replace(tzinfo=None) - _EPOCH
        return moment // timedelta(microseconds=1) / 1e6

    def write(self, seconds: float) -> str:
        if math.isnan(seconds):
            return ""
        moment = self.value(seconds)
        if self.pattern == _HOURS:
            text = f"{int(seconds // 3600)}:{int(seconds // 60 % 60):02}:{int(seconds % 60):02}"
        elif isinstance(moment, timedelta):
            text = (_EPOCH + moment).strftime(self.pattern or "").removeprefix("0")
        else:
            text = moment.strftime(self.pattern or "")
        with suppress(Unreadable):  # the pattern may lack the time, or its seconds
            if self.read(text) == seconds:
                return text
        return self.name(seconds)

    def name(self, seconds: float) -> str:
        """Write a value in ISO's order, which cannot be misread."""
        moment = self.value(seconds)
        if isinstance(moment, timedelta):
            return str(moment) if moment.days else str(moment).zfill(8)
        return str(moment.replace(tzinfo=None)).removesuffix(" 00:00:00")

    def value(self, seconds: float) -> Moment:
        """Convert seconds to the datetime or timedelta that a typed table holds."""
        span = timedelta(seconds=seconds)
        if self.is_duration:
            return span
        return (_EPOCH + min(span, datetime.max - _EPOCH)).replace(tzinfo=self.zone)
