"""Numbers and dates from text, where one column keeps to one notation.

`1,234` and `01/02/2030` each have two readings. A column starts out with every notation and
drops those that its cells rule out. Only if the rest still disagree does it look further ahead.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from streameval._base.values import shown
from streameval.errors import InputError
from streameval.io.cells import dates
from streameval.io.reading import Reading

Floats: TypeAlias = NDArray[np.float64]
Kind: TypeAlias = Literal["number", "date", "text"]

_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{marks}'\u2019 \u00a0\u202f]\d{{3}})+(?:[{decimal}]\d*)?"
_POINT_GROUPS = re.compile(_GROUPED.format(marks=",", decimal="."))
_COMMA_GROUPS = re.compile(_GROUPED.format(marks=".", decimal=","))


class Notation(NamedTuple):
    """One way to write numbers or dates. `read` gives NaN for text that does not fit."""

    name: str
    read: Callable[[str], float]
    dated: bool = False


def number_notations(reading: Reading, delimiter: str | None) -> list[Notation]:
    """Return the ways in which a column of numbers may be written."""
    # A point alone groups thousands only where semicolons show that a comma may be the decimal.
    lone_point_groups = delimiter == ";" or reading.decimal == ","
    notations = {
        ".": Notation("with a decimal point", _with_point),
        ",": Notation("with a decimal comma", partial(_with_comma, lone_point_groups)),
    }
    return [notations[reading.decimal]] if reading.decimal else list(notations.values())


def time_notations(reading: Reading, delimiter: str | None) -> list[Notation]:
    """Return the ways in which a column of times may be written."""
    if reading.time_format is not None:
        read = partial(dates.formatted, time_format=reading.time_format)
        return [Notation(f"in the format {shown(reading.time_format)}", read, dated=True)]
    return [*number_notations(reading, delimiter), *_DATE_NOTATIONS]


def kind_of(text: str) -> Kind:
    """Say what a cell could be."""
    if not any(map(str.isdigit, text[:40])):
        return "text"
    if not math.isnan(_with_point(text)) or not math.isnan(_with_comma(True, text)):
        return "number"
    return "text" if all(math.isnan(way.read(text)) for way in _DATE_NOTATIONS) else "date"


class Column:
    """Reads one column's cells, stretch by stretch.

    Args:
        notations: The candidates, the most usual first.
        whole: Yields every stretch of the column from its start, or nothing if it is live.
    """

    def __init__(self, notations: list[Notation], whole: Callable[[], Iterator[list[str]]]) -> None:
        self._notations = notations
        self._whole = whole

    @property
    def notation(self) -> Notation:
        """The notation in use."""
        return self._notations[0]

    def read(self, cells: list[str], where: Callable[[int], str]) -> Floats:
        """Return the cells' values, with NaN for those that do not fit the column's notation."""
        plain = self._plain(cells)
        if plain is not None:
            return plain
        readings = self._narrow(cells)
        if _disputed(readings) is not None:
            for stretch in self._whole():
                if len(self._narrow(stretch)) == 1:
                    break
            readings = [_values(way, cells) for way in self._notations]
        row = _disputed(readings)
        if row is not None:
            raise self._ambiguity(cells[row], where(row))
        return readings[0]

    def _plain(self, cells: list[str]) -> Floats | None:
        """Read numbers at C speed, if no other notation could apply."""
        if self.notation.dated:
            return None
        text = "".join(cells)
        settled = [way.read for way in self._notations] == [_with_point]
        if "_" in text or ("." in text and not settled):
            return None
        try:
            values = np.array(cells, np.float64)
        except ValueError:
            return None
        if not np.isfinite(values).all():
            return None
        if cells:
            self._notations = [way for way in self._notations if not way.dated]
        return values

    def _narrow(self, cells: list[str]) -> list[Floats]:
        """Keep the notations that fit the most cells, and return their readings."""
        readings = [_values(way, cells) for way in self._notations]
        misfits = [np.isnan(values).sum() for values in readings]
        kept = [index for index, count in enumerate(misfits) if count == min(misfits)]
        self._notations = [self._notations[index] for index in kept]
        return [readings[index] for index in kept]

    def _ambiguity(self, cell: str, where: str) -> InputError:
        one, other = self._notations[0], self._notations[-1]
        if one.dated != other.dated:
            return InputError(
                f"{where}: dates and plain numbers are mixed; use one kind throughout"
            )
        way_out = (
            "--time-format, as in '%d/%m/%Y %H:%M'" if one.dated else "--decimal . or --decimal ,"
        )
        return InputError(
            f"{where}: {shown(cell.strip())} is ambiguous, as the column can be read {one.name} "
            f"or {other.name}; say which with {way_out}"
        )


def _values(notation: Notation, cells: Iterable[str]) -> Floats:
    known = {cell: notation.read(cell) for cell in set(cells)}
    return np.fromiter(map(known.__getitem__, cells), np.float64)


def _disputed(readings: list[Floats]) -> int | None:
    """Return the first row on which some readings differ."""
    agreed = np.isclose(readings, readings[0], rtol=0, atol=0, equal_nan=True).all(axis=0)
    return None if agreed.all() else int(agreed.argmin())


def _finite(text: str) -> float:
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) and "_" not in text else math.nan


def _with_point(text: str) -> float:
    return _finite(re.sub(r"[^-\d.]", "", text) if _POINT_GROUPS.fullmatch(text.strip()) else text)


def _with_comma(lone_point_groups: bool, text: str) -> float:
    if _COMMA_GROUPS.fullmatch(text.strip()) and (
        lone_point_groups or "," in text or text.count(".") != 1
    ):
        text = re.sub(r"[^-\d,]", "", text)
    return math.nan if "." in text else _finite(text.replace(",", "."))


_DATE_NOTATIONS = [
    Notation("day first", partial(dates.written, orders=dates.DAY_FIRST), dated=True),
    Notation("month first", partial(dates.written, orders=dates.MONTH_FIRST), dated=True),
    Notation("year first", partial(dates.written, orders=dates.YEAR_FIRST), dated=True),
]
