"""Chooses the reader for a source."""

from __future__ import annotations

import os
import re
from typing import Any

from streameval._base.graphs import as_networkx, is_graph
from streameval.errors import EmptyInputError, InputError, Option, SettingError
from streameval.inputs.cells import Table
from streameval.inputs.columns import HeaderTest, header_test
from streameval.inputs.formats import frames, graphs, records
from streameval.inputs.formats.delimited import open_delimited
from streameval.inputs.formats.files import File, Text, decoded
from streameval.inputs.formats.workbook import open_workbook
from streameval.inputs.reading import Reading

_WORKBOOKS = (".xlsx", ".xlsm")
_PAJEK = re.compile(r"\*(vertices\s+\d|network\b)", re.IGNORECASE)
_MATRIX_MARKET = re.compile(r"%+ ?MatrixMarket\b", re.IGNORECASE)
_KONECT = re.compile(r"% *(sym|asym|bip)\b")
# By their first rows, since their lines would otherwise pass for edges or for a muddle.
_UNREAD = {
    r'(strict )?(di)?graph( ("[^"]*"|\w+))?\s*\{': "Graphviz's DOT",
    r"dl(\s*$|[ ,]+n[rm]? ?=)": "UCINET's DL",
    r"nodedef>": "GUESS's GDF",
    r"\*node data": "NetDraw's VNA",
    r"\(tlp ": "Tulip's TLP",
    r"<(\?xml|graphml|gexf)\b": "XML, which is read only as a .graphml or .gexf file",
    r"graph\s*\[": "GML, which is read only as a .gml file",
}


def open_table(source: Any, reading: Reading, is_header: HeaderTest | None = None) -> Table:
    """Open a path, `-` or Python's data. One that has no rows, and can get none, is refused."""
    if isinstance(source, str | os.PathLike):
        source = File(os.fspath(source))
    suffix = source.suffix if isinstance(source, File) else None
    if reading.sheet is not None and suffix not in _WORKBOOKS:
        raise SettingError(Option("sheet"), " applies only to a workbook")
    if suffix is not None:
        table = _open_file(source, suffix, reading, is_header or header_test(reading))
    elif is_graph(source):
        table = graphs.graph_table("the graph", "a graph", as_networkx(source), text_ids=False)
    else:
        table = frames.open_data(source, reading)
    can_get_rows = (table.live and table.header) or table.matrix_size
    if not len(table.head.numbers) and not can_get_rows:
        for rows in () if table.live else table.read():
            for row, fault in rows.faults.items():  # it has rows, but none of them can be read
                raise InputError(f"{table.place(int(rows.numbers[row]))}: ", *fault.message)
        state = "has a header but no rows" if table.header else "is empty, or holds only comments"
        state = "has no vertices" if table.is_graph else state
        raise EmptyInputError(f"{table.name} {state}; there is nothing to read")
    return table


def _open_file(file: File, suffix: str, reading: Reading, is_header: HeaderTest) -> Table:
    if suffix in (".parquet", ".pq"):
        return frames.open_parquet(file, reading)
    if suffix in _WORKBOOKS:
        return open_workbook(file, reading, is_header)
    if suffix in (".xls", ".ods"):
        raise InputError(f"{file.name} is in a format that cannot be read; save it as xlsx or CSV")
    if suffix in (".graphml", ".gexf"):
        return graphs.open_graph(file, "GEXF" if suffix == ".gexf" else "GraphML", reading)

    text = Text(file.name, lambda: decoded(file, reading.encoding), live=file.live)
    rows = text.rows()
    number, first = rows[0] if rows else (0, "")
    # Without its first row, a text may have lost its header.
    if number in text.faults and (
        reading.bad_rows == "fail" or all(number in text.faults for number, _ in rows)
    ):
        raise InputError(f"{file.name}, line {number}: ", *text.faults[number].message)
    if suffix == ".gml" or _PAJEK.match(first):
        return graphs.open_graph(file, "GML" if suffix == ".gml" else "Pajek", reading, text)
    if first.startswith("/*") and len(rows) > 1:  # a comment, as igraph puts above DOT
        first = rows[1][1]
    for start, form in _UNREAD.items():
        if not reading.wanted and re.match(start, first, re.IGNORECASE):
            raise InputError(f"{file.name} is {form}; save it as a list of edges, or as GraphML")

    banner = next((line for line in text.head if line.strip()), "")
    if _MATRIX_MARKET.match(banner):
        return graphs.open_matrix(text, banner, reading)
    if _KONECT.match(banner):
        return graphs.declared_by_konect(open_delimited(text, reading, is_header), banner)
    has_brackets = any("{" in line or "[" in line for _, line in rows[:3])
    if has_brackets and reading.delimiter is None and (table := records.open_lines(text, reading)):
        return table
    return open_delimited(text, reading, is_header)
