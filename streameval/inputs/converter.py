"""From the cells of some rows to their events: ops, ids, weights and times."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from streameval._base.values import is_missing, shown, vertex_id
from streameval.batch import Array, Batch, bad_weights
from streameval.errors import EventError, InputError, Offer, Option
from streameval.events import ONLY_ADDS, OP_WORDS, Op, read_op, read_weight
from streameval.inputs import cells, notations
from streameval.inputs.cells import ABSENT, UNCALCULATED, Cells, Fault, Floats, Roles, Rows, Table
from streameval.inputs.columns import names_the_hour, unit_of
from streameval.inputs.notations import ColumnReader
from streameval.inputs.reading import UNITS_PER_SECOND, Reading, either
from streameval.inputs.selection import Selection, comparable

USUAL_MARKS = frozenset(
    "NA N/A n/a <NA> NULL Null null None none NaN nan undefined \\N - -1 -1.0 "  # noqa: SIM905
    "[deleted] [removed] [] [''] {} () set() character(0) (blank) "
    "#N/A #REF! #NAME? #VALUE! #NULL! #NUM! #DIV/0!".split()
)
_SKIP_OR_KEEP = either(
    [(Offer(bad_rows="skip"), "to skip such rows"), (Offer(missing=""), "to take all ids as typed")]
)
_YEAR_9999 = 253_370_764_800  # which is how databases say that something has not ended
_BACKWARDS = Fault("an end before its start", "the end is before the start; correct one of them")
_EMPTY_LIST = Fault("a mark for nothing", "the list of targets is empty", is_doubt=True)
# As Python and R print a list, a set, or a tuple of texts. `(0, 1)` is more likely one vertex.
PRINTED_LIST = r"""(?:[\[{]|c?\((?=['"]))([^\0]*)(?:[\]}]|(?<=['",])\))"""


class Stretch(NamedTuple):
    """Some rows with their faults, their events, and the distinct ids at each end of those."""

    rows: Rows
    batch: Batch
    sources: list[Any]
    targets: list[Any]


class Converter:
    """Converts the rows of a table that pass `where`, in one pass. Bad ones become `Op.BAD_ROW`.

    Attributes:
        unit: That of times that are numbers, if an option or their column's name states it.
        prefixes: Keep the sources and the targets apart, if they are two kinds of vertex.
    """

    def __init__(self, table: Table, roles: Roles, reading: Reading) -> None:
        self._table, self._roles, self._reading = table, roles, reading
        self._selection = Selection(table, reading, reading.conditions, roles)
        self.unit = reading.time_unit or unit_of(table.name_of(roles.get("time")))
        is_bipartite = table.bipartite if reading.bipartite is None else reading.bipartite
        are_apart = is_bipartite and not reading.has_items
        self.prefixes = ("source:", "target:") if are_apart else ("", "")
        numbers = notations.number_notations(reading, table.delimiter)
        self._weight_reader = self._reader(numbers, "weight")
        times = notations.time_notations(reading, table.delimiter)
        self._time_reader = self._reader(times, "time", "end")
        self._marks = reading.marks or frozenset()
        if reading.marks is None and table.text_ids and not table.is_graph:
            self._marks = USUAL_MARKS
        # The user's own marks are ids, so they are folded like those.
        self._folds_marks = bool(reading.fold_case and reading.marks)
        self._refuses_lines = bool(table.delimiter and self._marks)
        self._end_of_floats = _end_of_floats(table, roles) if self._marks else None
        self._is_minus_one_a_mark = cache(self._are_other_ids_counts)

    def convert(self, rows: Rows) -> Stretch:
        """Return the events of the next rows."""
        rows = self._selection.kept(rows)
        ops, every_row = self._ops(rows), np.arange(len(rows.numbers))
        sources, source_ids = self._ids("source", rows, self._cells("source", rows), every_row)
        # A row may have several targets, and one about a lone vertex needs none.
        is_edge = ops <= Op.SET
        owners, target_cells = self._spread(self._cells("target", rows), is_edge)
        needed_by = np.where(is_edge[owners], owners, -1)
        targets, target_ids = self._ids("target", rows, target_cells, needed_by)

        batch = self._without_targets(rows, ops, sources)
        if len(owners) > len(ops):  # a row with several targets counts with the last of them
            batch = replace(batch[owners], counted=np.append(owners[1:] != owners[:-1], True))
        names = source_ids + target_ids
        if any(self.prefixes):
            sides = zip(self.prefixes, (source_ids, target_ids), strict=True)
            names = [f"{prefix}{one}" for prefix, ids in sides for one in ids]
        batch = replace(batch, targets=targets + len(source_ids), names=names)

        if batch.ends is not None:  # only what has been added can be taken away at its end
            batch.ends[self.is_void(batch) | ~np.isin(batch.ops, (Op.ADD, Op.ADD_NODE))] = math.nan
        if rows.faults:  # a bad row is one event, and none if it belongs to no key's graph
            is_kept = batch.counted | (batch.ops != Op.BAD_ROW)
            if batch.keys is not None:
                is_kept &= np.array([key is not None for key in batch.keys], bool)
            batch = batch[is_kept]
        return Stretch(rows, batch, source_ids, target_ids)

    def _without_targets(self, rows: Rows, ops: Array, sources: Array) -> Batch:
        """Return one event for each row, in which the source stands in for the target."""
        keys = ends = None
        if "key" in self._roles:
            places, key_ids = self._ids("key", rows, self._cells("key", rows), np.arange(len(ops)))
            keys = cells.objects(key_ids)[places]
        weights = self._weights(rows, ops)
        times, dated = self._times("time", rows)
        if "end" in self._roles:
            ends = self._ends(rows, ops, times, dated)
        ops[list(rows.faults)] = Op.BAD_ROW  # now that every column has had its say
        counted, place = np.ones(len(ops), bool), self._table.place
        return Batch(
            ops, sources, sources, weights, times, rows.numbers, counted, dated, place, keys, ends
        )

    def is_void(self, batch: Batch) -> Array:
        """Say which events a monitor will skip, whatever its graph is."""
        is_void = batch.ops >= Op.BAD_ROW
        if not self._reading.has_items:
            spelt = batch.spelt_out()
            is_loop = spelt.sources == spelt.targets
            is_void |= (batch.ops == Op.ADD) & (is_loop | (batch.weights == 0))
        return is_void

    def doubt_order_of_dates(self, rows: Rows) -> None:
        """Refuse 01/01/2030 in a live source, since tomorrow's date will have two readings."""
        if "time" in self._roles and len(self._time_reader.notations) > 1:
            for row, text in enumerate(cells.texts(self._cells("time", rows))):
                if notations.kind_of(text) == "date" and math.isnan(notations.written_date(text)):
                    raise self._time_reader.doubt(text, self._where(rows, row))

    def _reader(self, ways: list[notations.Notation], role: str, *others: str) -> ColumnReader:
        ahead, column = partial(self._ahead, role, *others), f"{role} {self._roles.get(role)}"
        return ColumnReader(ways, ahead, self._reading.settled, (self._table.name, column))

    def _ops(self, rows: Rows) -> Array:
        ops = np.full(len(rows.numbers), Op.ADD, np.uint8)
        if "op" not in self._roles:
            return ops
        column = self._cells("op", rows)
        ops = cells.each(column, lambda word: OP_WORDS.get(word.lower(), Op.BAD_ROW), np.uint8)
        ops[cells.are_absent(column)] = Op.ADD
        is_bad = ops != Op.ADD if self._reading.has_items else ops == Op.BAD_ROW
        for row, word in cells.picked(column, is_bad):
            try:
                read_op(word)
                fault = Fault("an op other than add", ONLY_ADDS)
            except EventError as error:
                problem = f"{error}; or leave this column out with "
                fault = Fault("an unknown op", problem, Option("columns"))
            rows.faults.setdefault(row, fault)
        return ops

    def _spread(self, column: Cells, is_edge: Array) -> tuple[Array, Cells]:
        """Return the row of each target, and the targets. A row may have several."""
        is_typed = isinstance(column, np.ndarray)
        kinds = set(map(type, column)) if is_typed and column.dtype == object else set()
        has_lists = list in kinds or np.ndarray in kinds
        if not self._reading.split_targets and not has_lists:
            return np.arange(len(column)), column
        rows = zip(column if is_typed else cells.texts(column), is_edge, strict=True)
        groups = [self._several(cell) if has_target else [None] for cell, has_target in rows]
        owners = np.repeat(np.arange(len(groups)), np.fromiter(map(len, groups), np.intp))
        return owners, cells.objects([one for group in groups for one in group])

    def _several(self, cell: Any) -> list[Any]:
        """Return the targets in one cell. If it has none, that is one missing target."""
        if isinstance(cell, list | np.ndarray):
            return list(cell) or [_EMPTY_LIST if "[]" in self._marks else ""]
        separator = self._reading.split_targets
        if not (separator and isinstance(cell, str)) or cell.strip() in self._marks:
            return [cell]
        return parts_of(cell.strip(), separator, heeds_quotes=not self._reading.is_legacy) or [""]

    def _ids(self, role: str, rows: Rows, column: Cells, owners: Array) -> tuple[Array, list[Any]]:
        """Return each cell's place in a list of ids, and that list.

        `owners` has the row that each cell belongs to, or -1 if the cell is not needed.
        """
        places, values = cells.distinct(column)
        ids = self._plain_ids(values)
        if ids is None:
            ids = [self._id(role, value) for value in values]
            is_bad = np.array([isinstance(one, Fault) for one in ids], bool)
            for at in np.flatnonzero(is_bad[places] & (owners >= 0)):
                rows.faults.setdefault(int(owners[at]), ids[places[at]])
            ids = [None if isinstance(one, Fault) else one for one in ids]
        if role == self._end_of_floats:
            ids = [one.removesuffix(".0") if isinstance(one, str) else one for one in ids]
        if self._reading.fold_case and role != "key":
            ids = list(map(cells.folded, ids))
        return places, ids

    def _plain_ids(self, values: list[Any]) -> list[Any] | None:
        """Return the ids at once if none needs a closer look, as is usual."""
        kinds = set(map(type, values))
        if kinds == {int} and not (self._marks or self._table.text_ids):
            return values
        if kinds not in ({int}, {str}) or self._folds_marks:
            return None
        names = list(map(str.strip if kinds == {str} else str, values))
        if not {"", UNCALCULATED, *self._marks}.isdisjoint(names):
            return None
        if self._refuses_lines and "\n" in "".join(names):
            return None
        return names if self._table.text_ids else values

    def _id(self, role: str, cell: Any) -> Hashable:
        """Return the vertex that a cell names, or the `Fault` that it has."""
        if isinstance(cell, Fault):
            return cell
        if cell is ABSENT or is_missing(cell) or (isinstance(cell, str) and not cell.strip()):
            return Fault(f"no {role}", f"the {role} is missing; fill it in")
        if not isinstance(cell, Hashable):
            problem = f"the {role} {shown(cell)} is not one name; give a path to one in "
            return Fault(f"a {role} that is no name", problem, Option("columns"))
        text = cells.as_text(cell)
        if text == UNCALCULATED:
            return Fault(f"no {role}", f"the {role} is {text}; save the file from a spreadsheet")
        is_mark = role != "key" and self._is_mark(text)
        if is_mark and self._marks is USUAL_MARKS and text.startswith("-1"):
            is_mark = self._is_minus_one_a_mark(role)
        if is_mark:
            problem = f"the {role} {shown(text)} is a mark for a missing value"
            return Fault("a mark for nothing", problem, answers=_SKIP_OR_KEEP, is_doubt=True)
        if self._refuses_lines and "\n" in text:
            problem = f"the {role} {shown(text)} spans lines, as it does after a stray quote"
            split = [", or ", Offer(split_targets="newline"), " if each line is a target"]
            answers = _SKIP_OR_KEEP + (split if role == "target" else [])
            return Fault("an id that spans lines", problem, answers=answers, is_doubt=True)
        return text if self._table.text_ids else vertex_id(cell)

    def _is_mark(self, text: str) -> bool:
        if self._folds_marks:
            return cells.folded(text) in map(cells.folded, self._marks)
        return text in self._marks

    def _are_other_ids_counts(self, role: str) -> bool:
        """Say whether a role's ids are numbers, and no id at either end is negative but -1."""
        for end in cells.ENDS:
            for column in self._ahead(end):
                others = set(map(cells.as_text, cells.distinct(column)[1])) - self._marks - {""}
                numbers = {one for one in others if re.fullmatch(r"-?\d+(\.\d*)?", one)}
                if any(one[0] == "-" for one in numbers) or (end == role and others != numbers):
                    return False
        return True

    def _weights(self, rows: Rows, ops: Array) -> Floats:
        if self._reading.weight_by_value:
            return self._weights_by_value(rows, ops, *self._reading.weight_by_value)
        if "weight" not in self._roles or self._reading.has_items:
            weights = np.where(ops == Op.REMOVE, self._table.removal_weight, math.nan)
            return np.where(ops == Op.ADD, 1.0, weights)
        column = self._cells("weight", rows)
        weights, is_ambiguous = self._weight_reader.read_leniently(column)
        for row, text in cells.picked(column, is_ambiguous):
            doubt = self._weight_reader.doubt(text, self._where(rows, row))
            if not self._table.live:
                raise doubt
            problem = f"the weight {shown(text)} is ambiguous"
            answers = doubt.args[1:]
            rows.faults[row] = Fault("an ambiguous weight", problem, answers=answers, is_doubt=True)
        weights = np.where(cells.are_absent(column) & (ops == Op.ADD), 1.0, weights)
        for row, text in cells.picked(column, bad_weights(ops, weights) | np.isnan(weights)):
            if fault := self._weight_fault(ops[row], weights[row], text):
                rows.faults.setdefault(row, fault)
        return weights

    def _weight_fault(self, op: int, weight: float, text: str) -> Fault | None:
        if weight < 0:
            name = self._table.name_of(self._roles["weight"])
            column = name if name.isidentifier() and not self._table.is_graph else "weight"
            problem = (
                f"the weight {shown(weight)} is negative, and no tie can be. If the column is "
                "no weight, leave it out with "
            )
            answer = Offer(where=f"{column} > 0"), "to keep only the rows with a positive one"
            return Fault("a negative weight", problem, Option("columns"), answers=either([answer]))
        try:
            read_weight(op, text if math.isnan(weight) and not notations.is_blank(text) else weight)
        except EventError as error:
            return Fault("no usable weight", str(error))
        return None

    def _weights_by_value(
        self, rows: Rows, ops: Array, name: str, listed: dict[str, float]
    ) -> Floats:
        column = rows.column(self._table.position_of(name, self._roles))
        weight_of = {comparable(value): weight for value, weight in listed.items()}
        weights = cells.each(column, lambda text: weight_of.get(comparable(text), math.nan), float)
        for row, text in cells.picked(column, np.isnan(weights) & (ops <= Op.SET)):
            fault = Fault(
                "a value that has no weight",
                Option("weights"),
                f" has no weight for {shown(text)} in {shown(name)}; add one, or leave such rows "
                "out with ",
                Option("where"),
            )
            rows.faults.setdefault(row, fault)
        return weights

    def _times(self, role: str, rows: Rows) -> tuple[Floats, bool | None]:
        """Return times in seconds, and whether they were dates; None if there are none."""
        if role not in self._roles:
            return np.full(len(rows.numbers), math.nan), None
        column = self._cells(role, rows)
        times = self._time_reader.read(column, partial(self._where, rows))
        times = np.where(np.isinf(times), math.nan, times)  # which Python's own numbers can be
        for row, text in cells.picked(column, np.isnan(times)):
            if role == "time" or not notations.is_open_end(text):
                rows.faults.setdefault(row, self._time_fault(role, text))
        if np.isnan(times).all():
            return times, None
        if self._time_reader.is_dated(column):
            return times, True
        return times / UNITS_PER_SECOND[self.unit or "s"], False

    def _time_fault(self, role: str, text: str) -> Fault:
        cause, notation = f"no readable {role}", self._time_reader.notations[0]
        if not text:
            return Fault(cause, "the time is missing; fill it in")
        if self._reading.time_format is not None:
            problem = f"{notation.name}; check "
        elif notation.decimal:
            problem = "a number or a known form of date; correct it, or give "
        else:
            problem = "a date like the others; correct it, or give "
        return Fault(cause, f"the {role} {shown(text)} is not {problem}", Option("time_format"))

    def _ends(self, rows: Rows, ops: Array, times: Floats, dated: bool | None) -> Floats:
        ends, ends_dated = self._times("end", rows)
        if None not in (dated, ends_dated) and dated != ends_dated:
            raise InputError(f"{self._table.name}: starts and ends must both be dates, or numbers")
        for row in np.flatnonzero(ends < times).tolist():
            rows.faults.setdefault(row, _BACKWARDS)
        ops[(ends == times) & np.isin(ops, (Op.ADD, Op.ADD_NODE))] = Op.EMPTY_INTERVAL
        return np.where(bool(dated) & (ends >= _YEAR_9999), math.nan, ends)

    def _cells(self, role: str, rows: Rows) -> Cells:
        """Return a role's cells. Times of day are joined to their days."""
        column = rows.column(self._roles[role])
        if role != "time" or "day" not in self._roles:
            return column
        days = cells.each(rows.column(self._roles["day"]), self._day_before_a_clock)
        time_format = self._reading.time_format or ":"
        if ":" not in time_format:
            return days + cells.each(column, str)
        name = self._table.name_of(self._roles[role])
        has_hours = names_the_hour(name) and not self._reading.is_legacy  # which took 9 for 00:09
        return days + cells.each(column, partial(notations.with_colons, may_be_hour=has_hours))

    def _day_before_a_clock(self, text: str) -> str:
        day = text.removesuffix("T00:00:00")  # as a spreadsheet's cell has it
        return f"{day}T" if day.isdecimal() and not self._reading.time_format else f"{day} "

    def _ahead(self, *roles: str) -> Iterator[Cells]:
        for rows in map(self._selection.kept, self._table.ahead()):
            yield from (self._cells(role, rows) for role in roles if role in self._roles)

    def _where(self, rows: Rows, row: int) -> str:
        return self._table.place(int(rows.numbers[row]))


def parts_of(cell: str, separator: str, *, heeds_quotes: bool = True) -> list[str]:
    """Split a list of names, but not within quotes.

    >>> parts_of('"Lee, Bo" <bo@example.org>, cy', ","), parts_of("['a, b', 'c']", ",")
    (['"Lee, Bo" <bo@example.org>', 'cy'], ['a, b', 'c'])
    """
    quoted = '"[^"]*"'
    if bracketed := cell.endswith(("]", "}", ")")) and re.fullmatch(PRINTED_LIST, cell):
        cell, quoted = bracketed[1], f"{quoted}|'[^']*'"
    elif '"' not in cell or not heeds_quotes:
        return [name for part in cell.split(separator) if (name := part.strip())]
    parts = map(str.strip, re.findall(f"(?:{quoted}|[^{re.escape(separator)}])+", cell))
    return [name for part in parts if (name := part[1:-1] if re.fullmatch(quoted, part) else part)]


def _end_of_floats(table: Table, roles: Roles) -> str | None:
    """Return the end that has `7.0` where the other has `7`, as pandas writes ids with gaps."""

    def all_are(form: str, end: str) -> bool:
        ids = set(cells.texts(table.head.column(roles[end]))) - USUAL_MARKS - {""}
        return bool(ids) and all(re.fullmatch(form, one) for one in ids)

    for end, other in permutations(cells.ENDS):
        if all_are(r"\d+\.0", end) and all_are(r"\d+", other):
            return end
    return None
