"""Leaves out the rows that fail the conditions of `where`."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from streameval._base.values import shown
from streameval.batch import Array
from streameval.errors import InputError, Option, SettingError
from streameval.inputs.cells import (
    Fault,
    Roles,
    Rows,
    Table,
    are_absent,
    as_text,
    distinct,
    each,
    folded,
    picked,
    texts,
)
from streameval.inputs.columns import is_typed, unit_of
from streameval.inputs.notations import (
    ColumnReader,
    is_blank,
    kind_of,
    number_notations,
    time_notations,
)
from streameval.inputs.reading import UNITS_PER_SECOND, Condition, Reading

_DAY = 86_400
_ORDERS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Selection:
    """One pass over a table's rows. A condition may name a column by one of the `roles`."""

    def __init__(
        self, table: Table, reading: Reading, conditions: Sequence[Condition], roles: Roles
    ) -> None:
        self._table = table
        self._tests = [_Test(table, reading, condition, roles) for condition in conditions]

    def kept(self, rows: Rows) -> Rows:
        """Return the rows that pass, and those of which that cannot be told, which are bad."""
        unreadable, rows = list(rows.faults), rows._replace(faults=dict(rows.faults))
        if not self._tests:
            return rows
        passes = np.all([test.passes(rows) for test in self._tests], axis=0)
        passes[unreadable] = True
        if self._table.is_graph:  # the conditions are on its edges, not on its lone vertices
            passes |= rows.column(self._table.declared["op"]) != "add"
        return rows.only(passes)


def check_spelling(table: Table, reading: Reading, roles: Roles) -> None:
    """Refuse a value in a condition that no row has, if rows have what it seems to mean."""
    for condition in reading.conditions:
        if condition.operator not in _ORDERS:
            _Test(table, reading, condition, roles).check_spelling()


def comparable(text: str) -> str:
    """Return text in which `2.50` is `2.5` and `True` is `true`. Like an id, `007` is not `7`."""
    if number := re.fullmatch(r"(-?\d+)[.,](\d*?)0*", text):
        return f"{number[1]}.{number[2]}".removesuffix(".")
    return text.lower() if text.lower() in ("true", "false") else text


class _Test:
    """One condition. Dates go by size, and so do numbers under `<` or `>`. All else is text."""

    def __init__(self, table: Table, reading: Reading, condition: Condition, roles: Roles) -> None:
        self._table, self._sign, self._values = table, condition.operator, condition.values
        self._at = at = table.position_of(condition.column, roles)
        self._is_negated = self._sign in ("!=", "not in")
        is_an_end = at in (roles.get("source"), roles.get("target"))
        self._plain = folded if reading.fold_case and is_an_end else comparable
        kinds = set(map(kind_of, condition.values))
        self._sizes: list[float] = []
        if kinds == {"date"} or (kinds == {"number"} and self._sign in _ORDERS):
            self._sizes = list(map(_size_of, condition.values))
        elif self._sign in _ORDERS and is_typed(texts(table.head.column(at))):
            raise _unusable(self._values[0], "is no number or date, though its column has those")
        notations, unit = time_notations(reading, table.delimiter), "s"
        if kinds == {"date"}:
            unit = reading.time_unit or unit_of(table.name_of(at)) or "s"
        else:
            notations = number_notations(reading, table.delimiter)
        self._is_the_weight = at == roles.get("weight")
        self._by_whole_days = kinds == {"date"} and ":" not in "".join(condition.values)
        self._per_second = UNITS_PER_SECOND[unit]
        self._reader = ColumnReader(
            notations,
            lambda: (rows.column(at) for rows in table.ahead()),
            reading.settled,
            (table.name, f"condition {at}"),
        )

    def passes(self, rows: Rows) -> Array:
        """Say which rows pass. One whose cell cannot be compared passes, and gets a fault."""
        column = rows.column(self._at)
        if self._is_the_weight and (is_absent := are_absent(column)).any():
            column = np.where(is_absent, "1", column)
        if not self._sizes:
            return each(column, self._text_passes, bool)
        sizes = self._reader.read(column, lambda row: self._table.place(int(rows.numbers[row])))
        if not self._reader.is_dated(column):
            sizes = sizes / self._per_second
        if self._by_whole_days:
            sizes = np.floor(sizes / _DAY) * _DAY
        passes: Array = np.isin(sizes, self._sizes, invert=self._is_negated)
        if self._sign in _ORDERS:
            passes = _ORDERS[self._sign](sizes, self._sizes[0])
        for row, text in picked(column, np.isnan(sizes)):
            if not is_blank(text):
                problem = (
                    f" cannot compare {shown(text)} with {shown(self._values[0])}; correct one"
                )
                fault = Fault("a cell that cannot be compared", Option("where"), problem)
                rows.faults.setdefault(row, fault)
                passes[row] = True
        return passes

    def check_spelling(self) -> None:
        """Read ahead until every value has turned up, and look for near misses of the others."""
        unseen = {self._plain(value) for value in self._values if kind_of(value) == "text"}
        near: dict[str, str] = {}
        for rows in self._table.ahead() if unseen else ():
            found = {self._plain(as_text(cell)) for cell in distinct(rows.column(self._at))[1]}
            if not (unseen := unseen - found):
                return
            parts = {folded(part.strip()): value for value in unseen for part in value.split(",")}
            near |= {parts[folded(cell)]: cell for cell in sorted(found) if folded(cell) in parts}
        if misspelt := sorted(unseen & near.keys()):
            value = misspelt[0]
            way_out = "list several after `in` or `not in`" if "," in value else "spell it so"
            problem = f" has {shown(value)}, which no row has, but some have {shown(near[value])}"
            raise InputError(f"{self._table.name}: ", Option("where"), f"{problem}; {way_out}")

    def _text_passes(self, text: str) -> bool:
        if self._sign in _ORDERS:
            return bool(text and _ORDERS[self._sign](text, self._values[0]))
        is_listed = self._plain(text) in map(self._plain, self._values)
        return is_listed != self._is_negated


def _size_of(value: str) -> float:
    """Return a number, or a date as Unix time."""
    sizes = (notation.read(value) for notation in time_notations(Reading(), None))
    size, *rivals = {size for size in sizes if not math.isnan(size)} or {math.nan}
    if rivals or math.isnan(size):
        raise _unusable(value, "is ambiguous")
    return size


def _unusable(value: str, problem: str) -> SettingError:
    way_out = "write it as in 1234.5 or 2030-01-31"
    return SettingError(Option("where"), f" has {shown(value)}, which {problem}; {way_out}")
