"""Dates, times of day and durations, read as seconds so that they can be ordered and binned."""

import math
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from itertools import islice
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
_ZONE = r"(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)"
_WEEKDAY, _MONTH = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?", r"(?P<month>[a-z]{3,9})\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_DATES = [
    re.compile(rf"{_WEEKDAY}{day}(?:(?:t|,?\s+){_CLOCK}(?: ?{_ZONE})?)?")
    for day in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?=\d\d\.\d\d\.|\S+\.\d{4})(?P<day>\d\d?)\.(?P<month>\d\d?)\." + _YEAR,
        r"(?P<day>\d\d?)(?P<either>[-/])(?P<month>\d\d?)(?P=either)" + _YEAR,
        rf"{_DAY}\.?[-/ ]{_MONTH},?[-/ ]{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
    )
]
_LONGEST_DATE = 60
_SHORT_YEAR = re.compile(r"^(\d\d?[-/.]\w+[-/.])(\d\d)\b")
_HOURS = "hours"  # as a pattern: a spreadsheet's [h]:mm:ss


def moments_of(cell: object) -> dict[bool | None, Moment]:
    """List what a cell can mean, by whether its day comes first; under None if that is clear."""
    if isinstance(cell, str):
        return _written(cell.strip().lower()) if len(cell) <= _LONGEST_DATE else {}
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


def _written(text: str) -> dict[bool | None, Moment]:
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
        year += 1900 if year > 68 else 2000
    orders: dict[bool | None, tuple[Any, Any]] = {None: (month, day)}
    if "either" in parts.groupdict():
        orders = {True: (month, day), False: (day, month)}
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
    if text is None:
        return None
    if text.isalpha():
        return UTC
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[3:].lstrip(":") or 0))
    return timezone(-offset if text[0] == "-" else offset)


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
    kind: ClassVar[Literal["date"]] = "date"

    @classmethod
    def of(cls, cells: "pd.Series[Any]", day_first: bool | None) -> "DateNotation":
        """Find a column's notation. `day_first` is for one that does not show its order."""
        if (shown := day_first_shown(distinct_texts(cells))) is not None:
            day_first = shown
        example = next(filter(moments_of, islice(cells.dropna(), 10_000)), _EPOCH)
        moments = moments_of(example)
        moment = next(iter(moments.values()))
        text = example.strip() if isinstance(example, str) else ""
        if isinstance(moment, timedelta):
            clock = "%I:%M %p" if text.lower().endswith(("m", "m.")) else _HOURS
            return cls(is_duration=True, pattern=None if "day" in text else clock)
        is_day_first = not text[:4].isdecimal() if None in moments else bool(day_first)
        return cls(False, day_first, moment.tzinfo, text and _pattern_of(text, is_day_first))

    def read(self, cell: object) -> float:
        """Read a cell as seconds, for a date since 1970. A missing one is NaN."""
        moments = moments_of(cell)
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
