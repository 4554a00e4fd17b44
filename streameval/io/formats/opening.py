"""Chooses the reader for a source."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from streameval.errors import EmptyInputError, InputError
from streameval.io.formats import typed
from streameval.io.formats.delimited import open_delimited
from streameval.io.formats.jsonlines import is_json, open_json_lines
from streameval.io.formats.preamble import HeaderTest
from streameval.io.formats.table import Table
from streameval.io.formats.text import Block, Text, decoded
from streameval.io.formats.unpacking import File
from streameval.io.reading import Reading

if TYPE_CHECKING:
    import pandas as pd

Tabular: TypeAlias = "str | os.PathLike[str] | File | pd.DataFrame"


def open_table(source: Tabular, reading: Reading, is_header: HeaderTest) -> Table:
    """Open a path, `-` or a DataFrame. One that has no rows, and can get none, is refused."""
    if isinstance(source, str | os.PathLike):
        source = File(os.fspath(source))
    table = (
        _open_file(source, reading, is_header)
        if isinstance(source, File)
        else typed.open_frame(source)
    )
    if not table.sample and not (table.live and table.header):
        raise no_rows(table)
    return table


def no_rows(table: Table) -> InputError:
    """Return the error for an empty source."""
    state = "has a header but no rows" if table.header else "is empty, or holds only comments"
    return EmptyInputError(f"{table.name} {state}; there is nothing to read")


def _open_file(file: File, reading: Reading, is_header: HeaderTest) -> Table:
    suffix = file.suffix
    if suffix in (".parquet", ".pq"):
        return typed.open_parquet(file)
    if suffix in (".xlsx", ".xlsm"):
        return typed.open_workbook(file, reading, is_header)
    if suffix in (".xls", ".ods"):
        raise InputError(f"{file.name} is in a format that cannot be read; save it as xlsx or CSV")
    if suffix in typed.GRAPH_FORMS:
        return typed.open_graph(file, typed.GRAPH_FORMS[suffix], reading)

    def blocks() -> Iterator[Block]:
        return decoded(file.name, file.arrivals(), reading.codec)

    text = Text(file.name, blocks, live=file.live)
    if reading.delimiter is None and is_json(text):
        return open_json_lines(text, reading)
    return open_delimited(text, reading, is_header)
