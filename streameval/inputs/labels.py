"""Tables about vertices: true groups, partitions and attributes."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from streameval._base.graphs import checked_partition
from streameval._base.text import MEMBERS_HEADER, unguarded
from streameval._base.values import counted, is_path, shown
from streameval.constraints import Apart, Constraint, Together, Total
from streameval.errors import InputError, Offer, Option, SettingError, inform, warn
from streameval.inputs.cells import Table, folded, objects, texts
from streameval.inputs.columns import GROUPS, Column, columns_of, has_word, names_a_vertex
from streameval.inputs.documents import read_constraints
from streameval.inputs.doubts import plain_form
from streameval.inputs.formats.opening import open_table
from streameval.inputs.notations import ColumnReader, is_blank, kind_of, number_notations
from streameval.inputs.reading import DoubtError, Reading, either
from streameval.tracking.violations import attributes_by_vertex, checked_constraints

_NEARLY_ALL = 0.8


def labels_in(name: str, labels: Any, reading: Reading) -> Any:
    """Return a truth or a partition, from a path or from Python, with ids as a source has them."""
    if is_path(labels):
        return read_labels(labels, reading)
    if labels is None or not reading.fold_case:
        return labels
    return _with_folded_ids(name, checked_partition(name, labels))


def settings_as_read(settings: Mapping[str, Any], reading: Reading) -> dict[str, Any]:
    """Return the arguments of a monitor, with files read, and ids as a source has them."""
    constraints, attributes = settings.get("constraints", ()), settings.get("attributes")
    if is_path(constraints):
        constraints = read_constraints(constraints)
    if is_path(attributes):
        attributes = with_numbers(read_attributes(attributes, reading), constraints, reading)
    if reading.fold_case:
        attributes = _with_folded_ids("attributes", attributes_by_vertex(attributes)) or None
        constraints = [
            replace(one, u=folded(one.u), v=folded(one.v))
            if isinstance(one, Together | Apart)
            else one
            for one in checked_constraints(constraints)
        ]
    truth = labels_in("truth", settings.get("truth"), reading)
    return {**settings, "truth": truth, "constraints": constraints, "attributes": attributes}


def _with_folded_ids(name: str, by_vertex: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
    by_folded: dict[Hashable, Any] = {}
    for vertex, value in by_vertex.items():
        if by_folded.setdefault(folded(vertex), value) != value:
            problem = f" has {shown(vertex)} in two spellings that differ, but are one under "
            raise SettingError(Option(name), problem, Option("fold_case"), "; keep one")
    return by_folded


def read_labels(path: str | os.PathLike[str], reading: Reading) -> dict[Hashable, Hashable]:
    """Return the group of each vertex; an empty one is none."""
    table = _open(path, reading)
    columns = _vertex_and_group(table, reading)
    labels: dict[Hashable, Hashable]
    if table.header == [*MEMBERS_HEADER, "key"]:  # each key counts its cluster ids from 0
        entries = _entries(table, (0, 1, 3), reading)
        labels = {vertex: f"{key}/{group}" for vertex, (group, key) in entries if group}
    else:
        labels = {vertex: group for vertex, (group,) in _entries(table, columns, reading) if group}
    if not reading.is_legacy:
        labels = _without_marks(table.name, labels, reading)
    groups = list(map(str, dict.fromkeys(labels.values())))
    example = "".join(f", such as {shown(v)} in {shown(labels[v])}" for v in list(labels)[:1])
    found = f"{counted(len(groups), 'group')} for {len(labels):,} of the vertices{example}"
    ignored = f"; the groups are from column {columns[1] + 1}" if table.width > 2 else ""
    inform(f"{table.name}: {table.form}; {found}{ignored}")
    spellings = {plain_form(group): group for group in groups}
    for group in [group for group in groups if spellings[plain_form(group)] != group][:1]:
        warn(
            f"{table.name}: the groups {shown(group)} and {shown(spellings[plain_form(group)])} "
            "look alike but count as two; if they are one, spell them the same"
        )
    return labels


def _without_marks(
    name: str, labels: dict[Hashable, Hashable], reading: Reading
) -> dict[Hashable, Hashable]:
    """Among numbers, `NA` is no group. Among words it could be one, such as North America."""
    groups = set(map(str, labels.values()))
    marks = set(filter(is_blank, groups))
    if marks and any(kind_of(group) != "number" for group in groups - marks):
        if reading.marks is None:
            answers = [
                (Offer(missing=",".join(sorted(marks))), "if its vertices are in no group"),
                (Offer(missing=""), "if it is one"),
            ]
            problem = f"{name}: the group {shown(min(marks))} may be a mark for a missing value"
            raise DoubtError(problem, *either(answers))
        marks &= reading.marks
    return {vertex: group for vertex, group in labels.items() if group not in marks}


def _vertex_and_group(table: Table, reading: Reading) -> tuple[int, int]:
    """Take the first two columns, unless both their names and their cells say otherwise."""
    columns = columns_of(table)
    first, second = columns[:2]
    named = [at for at, column in enumerate(columns) if has_word(column.name, GROUPS)]
    if 1 in named:
        return 0, 1
    if 0 in named and _is_distinct(second) and not _is_distinct(first):
        return 1, 0
    later = [at for at in named if at > 1]
    later = later or [
        at for at, one in enumerate(columns) if at > 1 and one.name.lower() == "label"
    ]
    has_names = _is_distinct(second) or "name" in second.name.lower()
    rivals = later if has_names and later else [1, *later]
    if reading.is_legacy:
        return 0, rivals[0]
    if not later and _has_a_group_to_a_row(columns):
        raise InputError(
            f"{table.name} seems to have one group to a line, or else no groups in its second "
            "column; write one vertex and its group on each line, under the header node,group"
        )
    if len(rivals) > 1:
        raise InputError(
            f"{table.name}: the groups could be in {shown([columns[at].name for at in rivals])}; "
            "save the vertices with just one of those columns"
        )
    return 0, rivals[0]


def _is_distinct(column: Column) -> bool:
    return len(column.values) > _NEARLY_ALL * len(column.cells)


def _has_a_group_to_a_row(columns: list[Column]) -> bool:
    """Groups repeat from row to row. Members do not, whether they fill the row or just one cell."""
    second = columns[1]
    if not _is_distinct(second):
        return False
    if len(columns) > 2:
        return not second.name or len(second.cells) > 3
    lists = [cell for cell in second.cells if re.search(r"[,;|]|\d \d", cell)]
    return has_word(second.name, "members nodes vertices") or 2 * len(lists) > len(second.cells)


def read_attributes(path: str | os.PathLike[str], reading: Reading) -> dict[str, dict[str, str]]:
    """Return the cells of each vertex's row, by the names in the header or as `column 2` on."""
    table = _open(path, reading)
    if table.header is None and (reading.is_legacy or not _starts_with_data(table)):
        table = _open(path, reading, header=True)
    names = (table.header or [f"column {place + 1}" for place in range(table.width)])[1:]
    return {
        vertex: {name: cell for name, cell in zip(names, cells, strict=True) if cell}
        for vertex, cells in _entries(table, range(len(names) + 1), reading)
    }


def _starts_with_data(table: Table) -> bool:
    """A column's name is not among its values, and the name of a column of ids is no number."""
    ids, *others = (texts(table.head.column(place)) for place in range(table.width))
    if len(ids) and ids[0].isdecimal():
        return True
    return any(len(cells) and cells[0] and cells[0] in list(cells[1:]) for cells in others)


def with_numbers(
    attributes: Mapping[str, Mapping[str, Any]], constraints: Iterable[Constraint], reading: Reading
) -> dict[str, dict[str, Any]]:
    """Return attributes in which those that are summed are numbers, wherever their text is one."""
    converted = {vertex: dict(row) for vertex, row in attributes.items()}
    for name in {one.attribute for one in constraints if isinstance(one, Total)}:
        vertices = [vertex for vertex, row in attributes.items() if row.get(name)]
        column = ColumnReader(number_notations(reading, None), lambda: iter(()))
        places = [f"the attribute {shown(name)} of {shown(vertex)}" for vertex in vertices]
        numbers = column.read(objects([attributes[v][name] for v in vertices]), places.__getitem__)
        for vertex, number in zip(vertices, numbers.tolist(), strict=True):
            if not math.isnan(number):
                converted[vertex][name] = number
    return converted


def _open(path: str | os.PathLike[str], reading: Reading, *, header: bool | None = None) -> Table:
    """Of the options for the source's format, only the encoding is likely to hold here too."""
    own = Reading(encoding=reading.encoding, header=header, is_legacy=reading.is_legacy)
    try:
        table = open_table(path, own, names_a_vertex)
    except DoubtError as doubt:  # whose options would apply to the source
        raise InputError(f"{doubt.args[0]}; save the table of vertices alone") from None
    start = texts(table.head.column(0))[0] if len(table.head.numbers) else ""
    if table.width > 2 and (table.header[0] if table.header else start) == "":
        raise InputError(
            f"{table.name} starts with a column that has no name, such as a DataFrame's index; "
            "save it with the vertex first, as to_csv(index=False) does"
        )
    if table.width < 2:
        raise InputError(
            f"{table.name} has one column, starting with {shown(start)}; it needs a "
            "vertex in the first and its group in the second, with a comma or a tab between"
        )
    return table


def _entries(
    table: Table, places: Sequence[int], reading: Reading
) -> Iterator[tuple[str, list[str]]]:
    """Yield each vertex once, with its other cells. The first of the places has the vertex."""
    seen: dict[str, tuple[list[str], int]] = {}
    is_ours = (table.header or [])[:3] == MEMBERS_HEADER
    for rows in table.read():
        columns = [texts(rows.column(place)) for place in places]
        for index, (number, *row) in enumerate(zip(rows.numbers.tolist(), *columns, strict=True)):
            vertex, *cells = map(unguarded, row) if is_ours else row
            if reading.fold_case:
                vertex = folded(vertex)
            if index in rows.faults:
                raise InputError(f"{table.place(number)}: ", *rows.faults[index].message)
            if not vertex:
                raise InputError(f"{table.place(number)}: the vertex is missing; name it")
            if vertex not in seen:
                seen[vertex] = cells, number
                yield vertex, cells
            earlier, earlier_number = seen[vertex]
            if earlier != cells:
                raise InputError(
                    f"{table.place(number)}: the vertex {shown(vertex)} has {shown(cells)} here "
                    f"but {shown(earlier)} on {table.spot(earlier_number)}; keep one of them"
                )
