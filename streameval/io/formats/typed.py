"""Sources that a library reads for us: DataFrames, Parquet, workbooks and graph files."""

from __future__ import annotations

import csv
import importlib
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, time
from itertools import islice
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from streameval._base.batches import as_column
from streameval._base.values import is_missing, shown
from streameval.errors import InputError, StreamEvalError, warn
from streameval.io.formats.delimited import open_delimited
from streameval.io.formats.preamble import HeaderTest
from streameval.io.formats.table import Cells, Rows, Table
from streameval.io.formats.text import Block, Text
from streameval.io.formats.unpacking import File, check_expansion, explained
from streameval.io.reading import Reading

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

GRAPH_FORMS = {".graphml": "GraphML", ".gml": "GML", ".gexf": "GEXF"}

_ROWS_AT_ONCE = 2**15
_SAMPLE_ROWS = 200


def as_text(value: object) -> str:
    """Return a typed value as it would stand in a text file: `7.0` is `7`, and nothing is ``."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.isoformat() if isinstance(value, date | time) else str(value)


def open_frame(frame: pd.DataFrame) -> Table:
    """Return a DataFrame as a table. Its ids stay the values that they are."""
    import pandas as pd

    if isinstance(frame.index, pd.DatetimeIndex) and "time" not in frame.columns:
        frame = frame.reset_index(names="time")
    starts = range(0, len(frame), _ROWS_AT_ONCE)
    table = _of_frames(
        "the DataFrame",
        "a table",
        frame,
        lambda: (frame[at : at + _ROWS_AT_ONCE] for at in starts),
        0,
    )
    named = any(isinstance(name, str) for name in frame.columns)
    return replace(table, header=table.header if named else None, text_ids=False)


def open_parquet(file: File) -> Table:
    """Return a Parquet file as a table, which is read one stretch at a time."""
    parquet = _extra("pyarrow.parquet", "parquet", file)

    def frames(size: int = _ROWS_AT_ONCE) -> Iterator[pd.DataFrame]:
        with _read_by_library(file, "Parquet"), parquet.ParquetFile(file.path) as reader:
            for batch in reader.iter_batches(size):
                yield batch.to_pandas(integer_object_nulls=True, ignore_metadata=True)

    head = next(frames(_SAMPLE_ROWS), None)
    if head is None:
        raise InputError(f"{file.name} has no rows")
    return _of_frames(file.name, "Parquet", head, frames, 1)


def open_workbook(file: File, reading: Reading, is_header: HeaderTest) -> Table:
    """Return a workbook's first sheet as a table. As CSV it gets titles and comments for free."""
    openpyxl = _extra("openpyxl", "xlsx", file)
    with _read_by_library(file, "an xlsx workbook"), zipfile.ZipFile(file.path) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        check_expansion(file.name, file.path.stat().st_size, unpacked)
    sheets: list[str] = []

    def blocks() -> Iterator[Block]:
        with _read_by_library(file, "an xlsx workbook"), file.path.open("rb") as stored:
            with warnings.catch_warnings(action="ignore"):  # of styles and the like
                book = openpyxl.load_workbook(stored, read_only=True, data_only=True)
            sheets[:] = [sheet.title for sheet in book.worksheets]
            book.worksheets[0].reset_dimensions()  # some programs state them wrongly
            lines = map(_as_csv, book.worksheets[0].iter_rows(values_only=True))
            first = 1
            while block := list(islice(lines, _ROWS_AT_ONCE // 8)):
                yield Block(first, block)
                first += len(block)

    text = Text(file.name, blocks, live=False)
    if len(sheets) > 1:
        warn(f"{file.name} has the sheets {shown(sheets)}, and only the first is read")
    table = open_delimited(text, replace(reading, delimiter=","), is_header, "a worksheet")
    return replace(table, spot="row {}".format)


def open_graph(file: File, form: str, reading: Reading) -> Table:
    """Return a graph file as a table of its edges with their attributes, then its lone vertices."""
    import networkx as nx
    import pandas as pd

    with _read_by_library(file, form):
        content = b"".join(file.pieces())
        if form == "GML":
            graph = _parse_gml(content.decode(reading.codec))
        else:
            graph = (nx.read_gexf if form == "GEXF" else nx.read_graphml)(io.BytesIO(content))
    rows = [
        {"op": "add", "weight": 1, **data, "source": u, "target": v}
        for u, v, data in graph.edges(data=True)
    ]
    frame = pd.DataFrame(rows, columns=None if rows else ["op", "source", "target"], dtype=object)
    # A vertex has no time of its own, so it takes the first edge's attributes.
    lone = [
        {**(rows[0] if rows else {}), "op": "add_node", "source": v} for v in nx.isolates(graph)
    ]
    frame = pd.concat([frame, pd.DataFrame(lone, dtype=object)]) if lone else frame
    return replace(_of_frames(file.name, form, frame, lambda: [frame], 1), spot="edge {}".format)


def _parse_gml(text: str) -> nx.Graph[Any]:
    """Vertices go by their labels if each has one of its own, and else by their ids."""
    import networkx as nx

    # Files repeat edges without saying so, which networkx would refuse.
    if not re.search(r"^\s*multigraph\s", text, re.MULTILINE):
        text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    graph: nx.Graph[Any] = nx.parse_gml(text, label="id")
    labels = nx.get_node_attributes(graph, "label")
    return nx.relabel_nodes(graph, labels) if len(set(labels.values())) == len(graph) else graph


def _of_frames(
    name: str,
    form: str,
    head: pd.DataFrame,
    frames: Callable[[], Iterable[pd.DataFrame]],
    first: int,
) -> Table:
    def read() -> Iterator[Rows]:
        number = first
        for frame in frames():
            yield _stretch(frame, number)
            number += len(frame)

    sample = head[:_SAMPLE_ROWS].itertuples(index=False, name=None)
    return Table(
        name=name,
        form=form,
        header=[str(column) for column in head.columns],
        sample=[[as_text(value) for value in row] for row in sample],
        read=read,
        spot="row {}".format,
    )


def _stretch(frame: pd.DataFrame, first: int) -> Rows:
    def column(index: int) -> Cells:
        return as_column("a column", frame.iloc[:, index])

    return Rows(np.arange(first, first + len(frame)), column)


def _as_csv(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(" ".join(as_text(c).splitlines()) for c in cells)
    return line.getvalue()


def _extra(module: str, extra: str, file: File) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"reading {file.name} needs streameval's extra '{extra}'; in streameval's folder, "
            f"run: pip install '.[{extra}]'"
        ) from None


@contextmanager
def _read_by_library(file: File, form: str) -> Iterator[None]:
    """Each library has many exceptions of its own for a damaged file."""
    try:
        with explained(file.name):
            yield
    except StreamEvalError:
        raise
    except Exception as error:
        raise InputError(f"{file.name} cannot be read as {form}: {error}") from None
