"""Numbers and dates as people write them.

`1,234` and `01/02/2030` each have two readings. So a column starts out with every notation, and
drops those that its cells rule out. The general date parsers would not do: they swap day and month
from one row to the next, and fill in missing parts from today's date.
"""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Literal, NamedTuple

import numpy as np

from streameval._base.times import iso_moment, unix_time
from streameval._base.values import shown
from streameval.batch import Array
from streameval.errors import Offer
from streameval.inputs.cells import (
    HEAD_ROWS,
    Cells,
    Floats,
    as_text,
    distinct,
    picked,
    text_cells,
    viewed,
)
from streameval.inputs.reading import DoubtError, Reading, either
from streameval.inputs.settled import Settled

DAY_FIRST = ("%d %m %Y", "%d %m %y")
MONTH_FIRST = ("%m %d %Y", "%m %d %y")
YEAR_FIRST = ("%y %m %d",)

_IN_ANY_ORDER = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y")
_LONGEST_DATE = 80
_CLOCK = re.compile(
    r"""(?<!\d)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)
    (?::(?P<second>[0-5]\d)(?:[.,](?P<part>\d{1,9}))?)?(?![\d:]|[.,]\d)
    \s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?:z|utc|gmt)?
    \s*(?:(?P<sign>[-+])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?(?!\d)(?:\ ?\([\w ]*\)$)?)?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_NO_PART_OF_THE_DAY = re.compile(
    r"\b(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\b|(?<=\d)(st|nd|rd|th|t)\b"
    r"|(?<=sep)t\b|\b(at|of)\b|[-/.,:\s]",
    re.IGNORECASE,
)
_THOUSANDS = {
    decimal: re.compile(rf"[-+]?[1-9]\d?\d?([{mark}'\u2019 \u00a0\u202f]\d\d\d)+([{decimal}]\d*)?")
    for decimal, mark in (".,", ",.")
}


class Notation(NamedTuple):
    """One way to write numbers or dates.

    Attributes:
        read: Gives a number or a Unix time, or NaN for text that does not fit.
        decimal: The decimal mark, if it is for numbers.
        order: The formats for a day that is all numbers.
    """

    name: str
    read: Callable[[str], float]
    decimal: str | None = None
    order: tuple[str, ...] = ()


class AmbiguityError(DoubtError):
    """A cell has several readings, and nothing else in its column tells which is meant."""


class ColumnReader:
    """Reads one column's cells, stretch by stretch.

    Args:
        notations: The candidates, the most usual first.
        ahead: Yields the stretches of the column that can be looked at beforehand.
        settled: What a run's other files have shown, which decides where this one leaves a doubt.
        place: The name of this file, and that of the column.
    """

    def __init__(
        self,
        notations: list[Notation],
        ahead: Callable[[], Iterable[Cells]],
        settled: Settled | None = None,
        place: tuple[str, str] = ("", ""),
    ) -> None:
        self.notations = notations
        self._ahead, self._settled = ahead, settled or Settled()
        self._file, self._column = os.path.abspath(place[0]), place[1]  # noqa: PTH100
        self._is_relying = False

    def read(self, cells: Cells, where: Callable[[int], str]) -> Floats:
        """Return the cells' values, with NaN for those that do not fit. Refuse an ambiguous one."""
        values, is_ambiguous = self.read_leniently(cells)
        for row, text in picked(cells, is_ambiguous):
            raise self.doubt(text, where(row))
        return values

    def read_leniently(self, cells: Cells) -> tuple[Floats, Array]:
        """Return the cells' values, and which of the cells have more than one."""
        if (values := self._at_once(cells)) is not None:
            return values, np.zeros(len(cells), bool)
        readings = self._narrow(cells)
        if _differ(readings).any():
            for stretch in self._ahead():
                if len(self._narrow(stretch)) == 1:
                    break
            self._rely_on_other_files()
            readings = self._narrow(cells)
        return readings[0], _differ(readings)

    def is_dated(self, cells: Cells) -> bool:
        """Say whether the cells that have just been read were dates."""
        are_moments = isinstance(cells, np.ndarray) and cells.dtype.kind == "M"
        return are_moments or not self.notations[0].decimal

    def doubt(self, text: str, where: str) -> DoubtError:
        """Return the error for a cell that has several readings."""
        if len({way.decimal is None for way in self.notations}) > 1:
            return DoubtError(f"{where}: dates and plain numbers are mixed; use one kind only")
        answers = [(_offer(way, text), f"to read it {way.name}") for way in self.notations]
        return AmbiguityError(f"{where}: {shown(text)} is ambiguous", *either(answers))

    def _rely_on_other_files(self) -> None:
        of_others = self._settled.notations()
        known = [way for way in self.notations if (self._column, way.name) in of_others]
        if known and len(known) < len(self.notations):
            self.notations, self._is_relying = known, True
            self._settled.relying.add(self._file)

    def _at_once(self, cells: Cells) -> Floats | None:
        """Return values that have types already, or let Arrow read plain numbers and ISO 8601."""
        numeric = [way for way in self.notations if way.decimal]
        if isinstance(cells, np.ndarray):
            if cells.dtype.kind == "M":
                microseconds = cells.astype("datetime64[us]").view(np.int64)
                return np.where(np.isnat(cells), math.nan, microseconds / 1e6)
            if numeric and cells.dtype.kind in "iuf":
                return cells.astype(np.float64)
            if len(cells) <= HEAD_ROWS or set(map(type, cells)) != {str}:
                return None
            cells = text_cells(cells.tolist())
        import pyarrow as pa
        import pyarrow.compute as pc

        if not len(cells):
            return None
        if cells[0].as_py() != cells[0].as_py().strip():  # as after `, `
            cells = pc.ascii_trim_whitespace(cells)
        # Arrow is slow to fail, so the first cell says what to try.
        if numeric and kind_of(cells[0].as_py()) == "number":
            with suppress(pa.ArrowInvalid):
                values = viewed(cells.cast(pa.float64()), np.float64)
                if np.isfinite(values).all() and self._are_points_decimal(numeric, cells):
                    return values
            return None
        written = [way for way in self.notations if way.order]
        if not written or cells[0].as_py()[4:5] != "-":
            return None
        for zone in (None, "UTC"):  # Arrow wants an offset in all cells, or in none
            with suppress(pa.ArrowInvalid):
                microseconds = viewed(cells.cast(pa.timestamp("us", zone)), np.int64)
                self.notations = written
                return microseconds / 1e6
        return None

    def _are_points_decimal(self, numeric: list[Notation], cells: Cells) -> bool:
        """Say whether plain numbers have no point, or else the comma has been ruled out."""
        self.notations = numeric
        if numeric != [_WITH_POINT] and b"." in cells.buffers()[2].to_pybytes():
            self._narrow(cells[:HEAD_ROWS])
            return self.notations == [_WITH_POINT]
        return True

    def _narrow(self, cells: Cells) -> Floats:
        """Keep the notations that fit the most cells, and return a row of values for each."""
        places, values = distinct(cells)
        written = list(map(as_text, values))
        readings = np.array([list(map(way.read, written)) for way in self.notations])[:, places]
        misfits = np.isnan(readings).sum(axis=1)
        best = np.flatnonzero(misfits == misfits.min())
        self.notations = [self.notations[index] for index in best]
        if len(best) == 1 and not self._is_relying:
            self._settled.shown.add((self._file, self._column, self.notations[0].name))
        return readings[best]


def number_notations(reading: Reading, delimiter: str | None) -> list[Notation]:
    """Return the ways in which a column of numbers may be written."""
    # A point alone groups thousands only where semicolons show that a comma may be the decimal.
    read = partial(_number, decimal=",", is_usual=delimiter == ";" or reading.decimal == ",")
    notations = [_WITH_POINT, Notation("with a decimal comma", read, decimal=",")]
    return [way for way in notations if reading.decimal in (None, way.decimal)]


def time_notations(reading: Reading, delimiter: str | None) -> list[Notation]:
    """Return the ways in which a column of times may be written."""
    if reading.time_format is not None:
        read = partial(formatted_date, time_format=reading.time_format)
        return [Notation(f"in the format {shown(reading.time_format)}", read)]
    # Older releases took `09:30.5` as Python does, for half a second past 09:30.
    iso = datetime.fromisoformat if reading.is_legacy else iso_moment
    orders = {"day first": DAY_FIRST, "month first": MONTH_FIRST, "year first": YEAR_FIRST}
    return number_notations(reading, delimiter) + [
        Notation(name, partial(written_date, order=order, iso=iso), order=order)
        for name, order in orders.items()
    ]


@lru_cache(maxsize=4096)
def kind_of(text: str) -> Literal["number", "date", "text"]:
    """Say what a cell could be."""
    if any(map(str.isdigit, text[:40])):
        for way in _ALL_NOTATIONS:
            if not math.isnan(way.read(text)):
                return "number" if way.decimal else "date"
    return "text"


def is_blank(text: str) -> bool:
    """Say whether text stands for no number or date."""
    return text.lower() in ("", "-", "nan", "nat", "na", "<na>", "n/a", "null", "none", "\\n")


def is_open_end(text: str) -> bool:
    """Say whether text stands for an end that has not come."""
    return is_blank(text) or text.lower() in ("inf", "+inf", "infinity", "present", "ongoing")


def written_date(
    text: str, order: tuple[str, ...] = (), iso: Callable[[str], datetime] = iso_moment
) -> float:
    """Read ISO 8601, or a day with an optional time and offset."""
    text = " ".join(text.split())
    if text[4:5] == "-" or text[8:9] == "T":  # eight digits alone are a number
        with suppress(ValueError):  # as for 2030-1-31 or 2030-01-31 9:00 UTC
            return unix_time(iso(text))
    if len(text) <= _LONGEST_DATE:
        clock = _CLOCK.search(text)
        day = _day(text.replace(clock[0], " ") if clock else text, order)
        if day and not (clock and clock["half"] and int(clock["hour"]) > 12):
            with suppress(OverflowError):
                return unix_time(day + _since_midnight(clock) if clock else day)
    return math.nan


def formatted_date(text: str, time_format: str) -> float:
    """Read a date in the user's own `strptime` format."""
    try:
        return unix_time(datetime.strptime(text, time_format))  # noqa: DTZ007
    except ValueError:
        return math.nan


def with_colons(text: str, *, may_be_hour: bool = False) -> str:
    """Return a time of day such as `930` or `093000` with colons, and other text as it is."""
    if may_be_hour and text.isdecimal() and len(text) <= 2:
        text += "00"
    digits = text.zfill(4 if len(text) <= 4 else 6)
    parts = re.fullmatch(r"([01]\d|2[0-3])([0-5]\d)([0-5]\d)?", digits, re.ASCII)
    return ":".join(filter(None, parts.groups())) if text and parts else text


def _number(text: str, decimal: str, *, is_usual: bool = True) -> float:
    if _THOUSANDS[decimal].fullmatch(text) and (is_usual or "," in text or text.count(".") != 1):
        text = re.sub(rf"[^-\d{decimal}]", "", text)
    if "_" in text or (decimal == "," and "." in text):  # which `float` would take
        return math.nan
    try:
        number = float(text.replace(decimal, ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


@lru_cache(maxsize=2**15)
def _day(text: str, order: tuple[str, ...]) -> datetime | None:
    words = _NO_PART_OF_THE_DAY.sub(" ", text).split()
    if order == YEAR_FIRST and "-" not in text:  # only with dashes does a short year come first
        order = ()
    if len(words) != 3:
        return None
    for day_format in _IN_ANY_ORDER + order:
        with suppress(ValueError):
            return datetime.strptime(" ".join(words), day_format)  # noqa: DTZ007
    return None


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour, minute, second = int(clock["hour"]), int(clock["minute"]), int(clock["second"] or 0)
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].lower() == "p")
    microseconds = int((clock["part"] or "").ljust(6, "0")[:6])
    local = timedelta(hours=hour, minutes=minute, seconds=second, microseconds=microseconds)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    return local + offset if clock["sign"] == "-" else local - offset


def _offer(notation: Notation, text: str) -> Offer:
    """Return the option that chooses a notation, such as `%m/%d/%y %I:%M %p` for a date."""
    if notation.decimal:
        return Offer(decimal=notation.decimal)
    if clock := _CLOCK.search(text):
        pattern = re.sub(r"[-+][\d:]+$", "%z", re.sub("(?i)[ap]m", "%p", clock[0]))
        for code in ("%I" if clock["half"] else "%H", "%M", "%S", "%f"):
            pattern = re.sub(r"\d+", code, pattern, count=1)
        text = text.replace(clock[0], pattern)
    has_century = re.search(r"\d{4}", text)
    for code in notation.order[0 if has_century else -1].split():
        text = re.sub(r"\d+", code, text, count=1)
    return Offer(time_format=text)


def _differ(readings: Floats) -> Array:
    """Say for which cells some readings differ."""
    differ: Array = ~np.isclose(readings, readings[0], rtol=0, atol=0, equal_nan=True).all(axis=0)
    return differ


_WITH_POINT = Notation("with a decimal point", partial(_number, decimal="."), decimal=".")
_ALL_NOTATIONS = time_notations(Reading(), ";")
