"""From rows of cells to checked batches of events."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streameval._base.batches import Array, Batch, bad_weights
from streameval._base.values import counted, is_missing, shown, vertex_id
from streameval.errors import EventError, InputError, warn
from streameval.events import Op, read_op, read_weight
from streameval.io.cells.notation import Column, Floats, Notation, number_notations, time_notations
from streameval.io.decoding.layout import Layout
from streameval.io.decoding.lookalikes import Lookalikes
from streameval.io.formats.opening import no_rows
from streameval.io.formats.plain import Numerals
from streameval.io.formats.table import ABSENT, Cells, Fault, Rows, Table
from streameval.io.formats.typed import as_text
from streameval.io.reading import UNITS_PER_SECOND, Reading

_YEAR_3000 = 32_503_680_000
_NUMBERS_FOR_DATES = {  # from 1970 to 2100
    (25_569, 73_051): "if they are a spreadsheet's days, format them as dates there",
    (19_700_000, 21_000_000): "to read them as dates, give --time-format %Y%m%d",
}
_NO_WEIGHT = {"", "nan", "na", "n/a", "null", "none", "\\n"}
_OVERFULL = Fault(
    "too many cells",
    "the row has more cells than the table has columns; put quotes around a cell that holds the "
    "separator, or give --columns by position to ignore later cells",
)


class Decoder:
    """Reads a table's rows as events. It may be asked to do so twice, but warns only once."""

    def __init__(self, table: Table, layout: Layout, reading: Reading) -> None:
        self._table = table
        self._layout = layout
        self._reading = reading
        self._weights = self._column("weight", number_notations(reading, table.delimiter))
        self._times = self._column("time", time_notations(reading, table.delimiter))
        self._lookalikes = Lookalikes()
        self._numerals = Numerals()
        self._passes = 0
        self._skipped: Counter[str] = Counter()
        self._first_skipped: dict[str, str] = {}
        self._doubts_unit = reading.time_unit is None
        # of the stretch at hand
        self._rows = Rows(np.arange(0), lambda _: [])
        self._faults: dict[int, Fault] = {}

    def batches(self) -> Iterator[Batch]:
        """Yield every row as an event. A bad one ends this, or else becomes `Op.BAD_ROW`."""
        self._passes += 1
        empty = True
        try:
            for rows in self._table.read():
                empty = empty and not len(rows.numbers)
                yield from self._decode(rows)
        finally:
            if self._passes == 1:
                self._sum_up()
        if empty:
            raise no_rows(self._table)

    def _decode(self, rows: Rows) -> Iterator[Batch]:
        self._rows = rows
        self._faults = dict(rows.faults)
        if not self._layout.open_ended:
            self._faults = dict.fromkeys(rows.overfull, _OVERFULL) | self._faults
        ops = self._ops()
        everywhere = np.ones(len(ops), bool)
        sources = self._ids("source", self._cells("source", rows), everywhere)
        targets, repeats = self._targets(ops <= Op.SET)
        keys = (
            self._ids("key", self._cells("key", rows), everywhere)
            if "key" in self._layout.roles
            else None
        )
        weights = self._weight_column(ops)
        times, dated = self._time_column()
        ops[list(self._faults)] = Op.BAD_ROW
        batch = Batch(
            ops,
            sources,
            sources,
            weights,
            times,
            rows.numbers,
            everywhere,
            dated,
            self._table.place,
            keys,
        )
        if repeats:
            batch = batch[np.repeat(np.arange(len(ops)), repeats)]
            batch.counted[:] = False
            batch.counted[np.cumsum(repeats) - 1] = True
        batch = replace(batch, targets=targets)
        if self._faults and batch.keys is not None:  # a row without a key belongs to no graph
            batch = batch[np.array([key is not None for key in batch.keys], bool)]
        if self._faults and self._reading.bad_rows == "fail":
            first = min(self._faults)
            yield batch[np.isin(batch.origins, rows.numbers[:first])]
            raise InputError(
                f"{self._where(first)}: {self._faults[first].message}. "
                "To skip such rows, use --bad-rows skip"
            )
        self._count_faults()
        if self._passes == 1:
            self._lookalikes.examine(batch)
        yield batch

    def _ops(self) -> NDArray[np.uint8]:
        if "op" not in self._layout.roles:
            return np.full(len(self._rows.numbers), Op.ADD, np.uint8)
        cells = _texts(self._cells("op", self._rows))
        words = ["add" if cell is ABSENT else cell for cell in cells]
        codes: dict[str, int] = {}
        faults = {}
        for word in set(words):
            try:
                codes[word] = read_op(word)
            except EventError as error:
                message = f"{error}; or leave this column out with --columns"
                codes[word], faults[word] = Op.BAD_ROW, Fault("an unknown op", message)
        ops = np.fromiter(map(codes.__getitem__, words), np.uint8)
        for row in np.flatnonzero(ops == Op.BAD_ROW).tolist():
            self._faults.setdefault(row, faults[words[row]])
        return ops

    def _ids(self, role: str, cells: Cells, needed: NDArray[np.bool_]) -> Array:
        if isinstance(cells, list):
            ids: list[Any] = list(map(str.strip, cells))
            if all(ids):
                return np.fromiter(ids, object, len(ids))
        elif cells.dtype.kind in "iu":
            return self._numerals.of(cells) if self._table.text_ids else cells
        return np.fromiter(
            (self._id(role, cell, row) if needed[row] else None for row, cell in enumerate(cells)),
            object,
        )

    def _id(self, role: str, cell: Any, row: int) -> Hashable:
        """Return the vertex that a cell names, or note why it names none."""
        if is_missing(cell) or (isinstance(cell, str) and not cell.strip()):
            fault = Fault(f"no {role}", f"the {role} is missing; fill it in")
        elif not isinstance(cell, Hashable):
            problem = f"the {role} {shown(cell)} is not one name"
            fault = Fault(
                f"a {role} that is no name", f"{problem}; give a path to one in --columns"
            )
        else:
            return as_text(cell).strip() if self._table.text_ids else vertex_id(cell)
        self._faults.setdefault(row, fault)
        return None

    def _targets(self, needed: NDArray[np.bool_]) -> tuple[Array, list[int] | None]:
        """Return all targets and, if a row may have several, how many each row has."""
        cells = self._cells("target", self._rows)
        separator = self._reading.split_targets
        has_lists = _holds_objects(cells) and {list, np.ndarray} & set(map(type, cells))
        if not separator and not has_lists:
            return self._ids("target", cells, needed), None
        groups = [
            [self._id("target", one, row) for one in _several(cell, separator)] if used else [None]
            for row, (cell, used) in enumerate(zip(cells, needed, strict=True))
        ]
        groups = [[None] if row in self._faults else group for row, group in enumerate(groups)]
        return np.fromiter((one for group in groups for one in group), object), [*map(len, groups)]

    def _weight_column(self, ops: NDArray[np.uint8]) -> Floats:
        if "weight" not in self._layout.roles:
            return np.where(ops == Op.ADD, 1.0, math.nan)
        cells = self._cells("weight", self._rows)
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
            weights = cells.astype(np.float64)
        else:
            cells = _texts(cells)
            weights = self._weights.read(cells, self._where)
        for row in np.flatnonzero(bad_weights(ops, weights) | np.isnan(weights)).tolist():
            text = as_text(cells[row]).strip()
            if cells[row] is ABSENT and ops[row] == Op.ADD:
                weights[row] = 1.0
                continue
            unread = None if text.lower() in _NO_WEIGHT else text
            try:
                read_weight(ops[row], unread if math.isnan(weights[row]) else weights[row])
            except EventError as error:
                cause = "a negative weight" if weights[row] < 0 else "no usable weight"
                self._faults.setdefault(row, Fault(cause, str(error)))
        return weights

    def _time_column(self) -> tuple[Floats, bool | None]:
        if "time" not in self._layout.roles:
            return np.full(len(self._rows.numbers), math.nan), None
        cells = self._cells("time", self._rows)
        kind = cells.dtype.kind if isinstance(cells, np.ndarray) else "O"
        if kind == "M":
            moments = np.asarray(cells, "datetime64[us]")
            times, dated = np.where(np.isnat(moments), math.nan, moments.view(np.int64) / 1e6), True
        elif kind in "iuf" and not self._times.notation.dated:
            times, dated = np.where(np.isfinite(cells), cells, math.nan), False
        else:
            times, dated = self._times.read(_texts(cells), self._where), self._times.notation.dated
        unread = np.flatnonzero(np.isnan(times)).tolist()
        for row in unread:
            self._faults.setdefault(row, self._time_fault(as_text(cells[row]).strip()))
        if len(unread) == len(times):
            return times, None
        return (times if dated else self._in_seconds(times)), dated

    def _time_fault(self, text: str) -> Fault:
        notation = self._times.notation
        if not text:
            problem = "the time is missing; fill it in"
        elif self._reading.time_format is not None:
            problem = f"the time {shown(text)} is not {notation.name}; check --time-format"
        else:
            kind = (
                "a date like the others" if notation.dated else "a number or a known form of date"
            )
            problem = f"the time {shown(text)} is not {kind}; correct it, or give --time-format"
        return Fault("no readable time", problem)

    def _in_seconds(self, times: Floats) -> Floats:
        if self._doubts_unit and np.nanmax(times) > _YEAR_3000:
            self._doubts_unit = False
            row = int(np.nanargmax(times))
            warn(
                f"{self._where(row)}: as seconds, the time {times[row]:.0f} is past the year 3000, "
                "and durations such as 1h count seconds; to name the unit, use --time-unit"
            )
        if self._doubts_unit and (advice := self._advice_on_dates(times)):
            self._doubts_unit = False
            warn(
                f"{self._table.name}: the dates are numbers such as {np.nanmax(times):.10g}, "
                f"which count as seconds; {advice}"
            )
        return times / UNITS_PER_SECOND[self._reading.time_unit or "s"]

    def _advice_on_dates(self, times: Floats) -> str | None:
        name = "".join((self._table.header or [])[self._layout.roles["time"] :][:1]).lower()
        for (low, high), advice in _NUMBERS_FOR_DATES.items() if "date" in name else ():
            if low < np.nanmin(times) <= np.nanmax(times) < high:
                return advice
        return None

    def _cells(self, role: str, rows: Rows) -> Cells:
        cells = rows.column(self._layout.roles[role])
        if role == "time" and self._layout.day is not None:
            days = (day.removesuffix("T00:00:00") for day in _texts(rows.column(self._layout.day)))
            return [f"{day} {time}" for day, time in zip(days, _texts(cells), strict=True)]
        is_id = self._table.text_ids and role in ("source", "target", "key")
        if is_id and _holds_objects(cells) and set(map(type, cells)) == {str}:
            return list(cells)
        return cells

    def _column(self, role: str, notations: list[Notation]) -> Column:
        def whole() -> Iterator[list[str]]:
            for rows in () if self._table.live else self._table.read():
                yield _texts(self._cells(role, rows))

        return Column(notations, whole)

    def _where(self, row: int) -> str:
        return self._table.place(int(self._rows.numbers[row]))

    def _count_faults(self) -> None:
        for row, (cause, message) in sorted(self._faults.items()):
            self._skipped[cause] += 1
            if cause not in self._first_skipped:
                self._first_skipped[cause] = self._table.spot(int(self._rows.numbers[row]))
                if self._table.live:  # whose end, and so the summary, may never come
                    warn(f"skipping {self._where(row)}, and others like it: {message}")

    def _sum_up(self) -> None:
        if self._skipped:
            causes = "; ".join(
                f"{count:,} with {cause} (the first is {self._first_skipped[cause]})"
                for cause, count in self._skipped.most_common()
            )
            warn(
                f"{self._table.name}: skipped {counted(self._skipped.total(), 'bad row')}: {causes}"
            )


def _holds_objects(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind not in "iuf"


def _texts(cells: Cells) -> list[str]:
    return cells if isinstance(cells, list) else list(map(as_text, cells))


def _several(cell: Any, separator: str | None) -> list[Any]:
    """Return the targets in one cell. If it has none, that is one missing target."""
    if isinstance(cell, str) and separator:
        return [part.strip() for part in cell.split(separator) if part.strip()] or [""]
    return (list(cell) or [""]) if isinstance(cell, list | np.ndarray) else [cell]
