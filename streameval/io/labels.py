"""Tables about vertices: true groups, partitions and attributes."""

from __future__ import annotations

import math
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

from streameval._base.values import counted, shown
from streameval.constraints import Constraint, Total
from streameval.errors import InputError, inform
from streameval.io.cells.headers import names_a_vertex
from streameval.io.cells.notation import Column, number_notations
from streameval.io.formats.opening import open_table
from streameval.io.formats.table import Table
from streameval.io.formats.typed import as_text
from streameval.io.output.lines import MEMBERS_HEADER
from streameval.io.reading import Reading


def read_labels(path: str | os.PathLike[str], reading: Reading) -> dict[Hashable, Hashable]:
    """Return the group in the second column for each vertex in the first; an empty one is none."""
    table = _open(path, reading)
    labels: dict[Hashable, Hashable]
    if table.header == [*MEMBERS_HEADER, "key"]:  # each key counts its cluster ids from 0
        labels = {v: f"{key}/{group}" for v, (group, _, key) in _entries(table, 3) if group}
    else:
        labels = {vertex: group for vertex, (group,) in _entries(table, 1) if group}
    example = "".join(f", such as {shown(v)} in {shown(labels[v])}" for v in list(labels)[:1])
    groups = counted(len(set(labels.values())), "group")
    ignored = "; ignoring columns after the second" if table.width > 2 else ""
    found = f"{groups} for {len(labels):,} of the vertices{example}"
    inform(f"{table.name}: {table.form}; {found}{ignored}")
    return labels


def read_attributes(path: str | os.PathLike[str], reading: Reading) -> dict[str, dict[str, str]]:
    """Return the cells of each vertex's row, by the names in the header."""
    table = _open(path, reading)
    if table.header is None:
        table = open_table(path, Reading(encoding=reading.encoding, header=True), names_a_vertex)
    names = (table.header or [])[1:]
    return {
        vertex: {name: cell for name, cell in zip(names, cells, strict=True) if cell}
        for vertex, cells in _entries(table, len(names))
    }


def with_numbers(
    attributes: Mapping[str, Mapping[str, Any]], constraints: Iterable[Constraint], reading: Reading
) -> dict[str, dict[str, Any]]:
    """Return attributes in which those that are summed are numbers, wherever their text is one."""
    converted = {vertex: dict(row) for vertex, row in attributes.items()}
    for name in {one.attribute for one in constraints if isinstance(one, Total)}:
        vertices = [vertex for vertex, row in attributes.items() if row.get(name)]
        column = Column(number_notations(reading, None), lambda: iter(()))
        places = [f"the attribute {shown(name)} of {shown(vertex)}" for vertex in vertices]
        numbers = column.read([attributes[vertex][name] for vertex in vertices], places.__getitem__)
        for vertex, number in zip(vertices, numbers.tolist(), strict=True):
            if not math.isnan(number):
                converted[vertex][name] = number
    return converted


def _open(path: str | os.PathLike[str], reading: Reading) -> Table:
    """Of the options for the source, only the encoding is likely to hold for other files too."""
    table = open_table(path, Reading(encoding=reading.encoding), names_a_vertex)
    if table.width > 2 and (table.header or table.sample[0])[0] == "":
        raise InputError(
            f"{table.name} starts with a column that has no name, such as a DataFrame's index; "
            "save it with the vertex first, as to_csv(index=False) does"
        )
    if table.width < 2:
        raise InputError(
            f"{table.name} has one column, starting with {shown(table.sample[0][0])}; it needs a "
            "vertex in the first and its group in the second, with a comma or a tab between"
        )
    return table


def _entries(table: Table, values: int) -> Iterator[tuple[str, list[str]]]:
    """Yield each vertex once, with its next cells."""
    seen: dict[str, tuple[list[str], int]] = {}
    guard = (
        "'" if (table.header or [])[:3] == MEMBERS_HEADER else ""
    )  # what we put before a formula
    for rows in table.read():
        columns = [map(as_text, rows.column(index)) for index in range(1 + values)]
        overfull = set(rows.overfull)
        for index, (number, *row) in enumerate(zip(rows.numbers.tolist(), *columns, strict=True)):
            vertex, *cells = (cell.strip().removeprefix(guard) for cell in row)
            earlier, earlier_number = seen.get(vertex, (cells, number))
            if index in rows.faults:
                raise InputError(f"{table.place(number)}: {rows.faults[index].message}")
            if index in overfull:
                raise InputError(
                    f"{table.place(number)}: the row has more cells than most; put quotes around "
                    "a name that holds the separator"
                )
            if not vertex:
                raise InputError(f"{table.place(number)}: the vertex is missing; name it")
            if earlier != cells:
                raise InputError(
                    f"{table.place(number)}: the vertex {shown(vertex)} has {shown(cells)} here "
                    f"but {shown(earlier)} on {table.spot(earlier_number)}; keep one of them"
                )
            if vertex not in seen:
                seen[vertex] = cells, number
                yield vertex, cells
