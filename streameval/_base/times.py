"""Times and durations. Inside streameval both are floats; a date is its Unix time in seconds."""

from __future__ import annotations

import math
import re
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from numbers import Real
from typing import TypeAlias

import numpy as np

from streameval._base.values import as_float, is_missing, shown
from streameval.errors import EventError, Option, SettingError, WrongTypeError

Time: TypeAlias = float | date | np.datetime64 | str
Duration: TypeAlias = float | timedelta | np.timedelta64 | str

MIXED_TIMES = "dates and plain numbers cannot be mixed as times; use one kind throughout"
RECENT_UNIX_TIMES = 1e8, 4.1e9  # from 1973 to 2100

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_DATE, _LAST_DATE = -62_135_596_800, 253_402_300_799  # that Python can show
_MICROSECOND = timedelta(microseconds=1)
_MILLISECONDS_IN = {
    "ms": 1,
    "s": 1000,
    "m": 60_000,
    "h": 3_600_000,
    "d": 86_400_000,
    "w": 604_800_000,
}
_PART_OF_AN_HOUR_OR_MINUTE = re.compile(r"\d[T ]\d\d(:?\d\d)?[.,]\d")
_AMOUNT = r"(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})"
_PLAIN = re.compile(rf"{_AMOUNT}(?:[eE][-+]?\d{{1,2}})?")
_PART = re.compile(rf"({_AMOUNT}) *({'|'.join(_MILLISECONDS_IN)}) *")


def read_time(time: object) -> tuple[float, bool]:
    """Return a time as a float and whether it was a date, or refuse it."""
    moment = None if is_missing(time) else _as_datetime(time)
    if moment is not None:
        return unix_time(moment), True
    number = as_float(time)
    if number is None or not math.isfinite(number):
        raise EventError(
            f"the time {shown(time)} is not usable; give a finite number, a date or ISO 8601 text"
        )
    return number, False


def iso_moment(text: str) -> datetime:
    """Read ISO 8601, or raise `ValueError`.

    Python alone would take `09:30.5` for half a second past 09:30. The standard means half a
    minute, and a spreadsheet nine and a half minutes, so it is refused.
    """
    if _PART_OF_AN_HOUR_OR_MINUTE.search(text):
        raise ValueError(text)
    return datetime.fromisoformat(text)


def unix_time(moment: datetime) -> float:
    """Return the seconds since 1970, taking a date without a zone to be in UTC."""
    zoned = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (zoned - _EPOCH) // _MICROSECOND / 1e6


def is_unix_time(time: object) -> bool:
    """Say whether a time is a number that is best taken for a date, as the page does too."""
    return isinstance(time, Real) and RECENT_UNIX_TIMES[0] < float(time) < RECENT_UNIX_TIMES[1]


def shown_time(seconds: float, *, dated: bool) -> float | datetime:
    """Return a time in the kind that the user gave: a date in UTC, or an int or a float."""
    if dated:
        return _EPOCH + timedelta(seconds=min(max(seconds, _FIRST_DATE), _LAST_DATE))
    return int(seconds) if seconds.is_integer() else seconds


def printed_time(seconds: float, *, dated: bool) -> str:
    """Return a time for a message."""
    return str(shown_time(seconds, dated=dated)) if dated else f"{seconds:.16g}"


def read_duration(name: str, duration: object, *, zero: bool = False) -> float:
    """Return a duration as a float, or refuse it."""
    if isinstance(duration, timedelta):
        length: float | None = duration.total_seconds()
    elif isinstance(duration, np.timedelta64):
        if np.datetime_data(duration.dtype)[0] in ("M", "Y"):
            raise WrongTypeError(f"{name} cannot be in months or years, which vary; give days")
        length = float(duration / np.timedelta64(1, "s"))
    elif isinstance(duration, str):
        length = _parse_duration(duration.strip())
    elif isinstance(duration, bool):
        length = None
    else:
        length = as_float(duration)
    if length is None or not 0 <= length < math.inf or not (length or zero):
        raise SettingError(
            Option(name),
            f" must be a duration{'' if zero else ' above zero'}, such as 300, 90s, 5m, 1h, "
            f"7d or 2w, not {shown(duration)}",
        )
    return length


def has_unit(duration: object) -> bool:
    """Say whether a duration is given like `7d`, and not as a plain number."""
    if isinstance(duration, str):
        return bool(_PART.search(duration))
    return isinstance(duration, timedelta | np.timedelta64)


def _as_datetime(time: object) -> datetime | None:
    if isinstance(time, np.datetime64):
        time = time.astype("datetime64[us]").item()
    if isinstance(time, datetime):
        return time
    if isinstance(time, date):
        return datetime(time.year, time.month, time.day, tzinfo=UTC)
    if isinstance(time, str) and "-" in time:  # "20240131" could be a number as well
        try:
            return iso_moment(time)
        except ValueError:
            return None
    return None


def _parse_duration(text: str) -> float | None:
    if _PLAIN.fullmatch(text):
        return float(text)
    if not text or _PART.sub("", text):
        return None
    parts = (Fraction(amount) * _MILLISECONDS_IN[unit] for amount, unit in _PART.findall(text))
    return float(sum(parts) / 1000)
