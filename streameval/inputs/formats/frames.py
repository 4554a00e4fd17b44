"""Tables whose values have types: DataFrames, Arrow, Parquet, and rows from Python."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain, count
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from streameval._base.values import shown
from streameval.batch import as_column
from streameval.errors import InputError
from streameval.inputs.cells import (
    HEAD_ROWS,
    LONGEST_LINE,
    Cells,
    Fault,
    Rows,
    Table,
    distinct,
    objects,
)
from streameval.inputs.formats.files import (
    EXPANSION_ALLOWANCE,
    File,
    check_expansion,
    expansion_limit,
    read_by_library,
)
from streameval.inputs.formats.records import Records, record_table
from streameval.inputs.reading import Reading

_ROWS_AT_ONCE = 2**15
# These keep deleted rows in their folders, and only their logs say which files still count.
_LOGGED_TABLES = {
    "_delta_log": "a Delta table",
    "metadata/*.metadata.json": "an Iceberg table",
    ".hoodie": "a Hudi table",
}


def is_frame(value: object) -> bool:
    """Say whether a value is a DataFrame, or anything else that gives an Arrow stream."""
    return hasattr(value, "iloc") or hasattr(value, "__arrow_c_stream__")


def open_data(data: Any, reading: Reading) -> Table:
    """Return Python's data as a table. An iterator is live, unless it is a cursor or Arrow's."""
    if is_frame(data):
        name, whole = "the DataFrame" if hasattr(data, "iloc") else "the table", _frame(data)
        return _of_frames(name, "a table", whole, lambda: [whole], 0, text_ids=False)
    if hasattr(data, "fetchall"):
        if data.description is None:
            raise InputError("the cursor has no rows; execute a query on it first")
        names, rows = [column[0] for column in data.description], data.fetchall()
        data = [r if isinstance(r, Mapping) else dict(zip(names, r, strict=True)) for r in rows]
    live = isinstance(data, Iterator)
    items: Any = data if live or isinstance(data, Sequence) else list(data)
    head = [next(items, ())] if live else items[:HEAD_ROWS]
    items = chain(head, items) if live else items
    traits: dict[str, Any] = {"live": live, "text_ids": False}
    if len(head) and is_frame(head[0]):
        frames = partial(map, _frame, items)
        return _of_frames("the DataFrames", "tables", _frame(head[0]), frames, 0, **traits)

    def stretches() -> Iterator[Records]:
        numbers = count()
        # A live row must not wait for the next, which may be long in coming.
        for part in ([row] for row in items) if live else _slices(items):
            yield [(next(numbers), _record(row)) for row in part]

    first, traits["spot"] = list(enumerate(map(_record, head))), "row {}".format
    return record_table("the rows", "tuples or dicts", first, stretches, reading, **traits)


def open_parquet(file: File, reading: Reading) -> Table:
    """Return a Parquet file, or a folder of them, as a table."""
    root = file.path.absolute()
    while root.is_dir() and "=" in root.name:  # one partition of a table
        root = root.parent
    for pattern, kind in _LOGGED_TABLES.items():
        if any(root.glob(pattern)) and not reading.is_legacy:
            raise InputError(
                f"{file.name} is {kind}, whose folder keeps deleted rows too; export its present "
                "rows as plain Parquet, or read it in Python and pass the table to run"
            )

    listed_in = cache(_checked_dictionaries)  # a file is read several times, but checked once

    def frames() -> Iterator[Any]:
        with read_by_library(file, "Parquet"):
            for path in file.parts():
                partitions = _partitions(path.relative_to(file.path), reading)
                yield from _parquet_frames(path, listed_in(path), partitions)

    head = next(filter(len, frames()), None)
    return _of_frames(file.name, "Parquet", next(frames()) if head is None else head, frames, 1)


def _partitions(path: Path, reading: Reading) -> dict[str, str]:
    """Return the columns that folders such as `shop=007` stand for. Like ids, they are as typed."""
    partitions = {}
    for folder in (folder for folder in path.parent.parts if "=" in folder):
        name, _, value = map(unquote, folder.partition("="))
        if reading.is_legacy and value.isdecimal():
            value = str(int(value))
        partitions[name] = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
    return partitions


def _parquet_frames(path: Path, listed: list[str], partitions: dict[str, str]) -> Iterator[Any]:
    """Yield one file as Arrow tables, of which the first is empty."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, read_dictionary=listed) as parquet:
        empty = pa.Table.from_batches([], parquet.schema_arrow)
        for frame in map(_frame, chain([empty], parquet.iter_batches(_ROWS_AT_ONCE))):
            constants = (name for name in partitions if name not in frame.column_names)
            added = {name: pa.repeat(partitions[name], len(frame)) for name in constants}
            yield pa.table([*frame.columns, *added.values()], [*frame.column_names, *added])


def _checked_dictionaries(path: Path) -> list[str]:
    """Refuse a file that expands too far, and return the columns to read as dictionaries."""
    import pyarrow.parquet as pq

    about = pq.read_metadata(path)
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(about.num_columns)]
    unpacked = sum(chunk.total_uncompressed_size + chunk.num_values for chunk in chunks)
    check_expansion(str(path), path.stat().st_size, unpacked)
    # A text that the file holds once for many rows must stay one in memory too. Arrow cannot do
    # that for the delta encodings or for texts of fixed length, so those are measured first.
    spelt_out = [
        chunk
        for chunk in chunks
        if chunk.physical_type == "FIXED_LEN_BYTE_ARRAY"
        or (chunk.physical_type == "BYTE_ARRAY" and "DELTA" in " ".join(chunk.encodings))
    ]
    if spelt_out:
        _check_spelt_out(path, spelt_out)
    listed = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    return list(listed - {chunk.path_in_schema for chunk in spelt_out})


def _check_spelt_out(path: Path, chunks: list[Any]) -> None:
    """Refuse a file in which these chunks of columns expand too far, before they fill memory."""
    import pyarrow.parquet as pq

    packed, unpacked = path.stat().st_size, 0
    # No text is longer than its chunk, so this many rows stay within the limit.
    largest = max(chunk.total_uncompressed_size for chunk in chunks)
    rows_at_once = 1 + expansion_limit(packed) // (1 + largest)
    columns = list({chunk.path_in_schema for chunk in chunks})
    with pq.ParquetFile(path) as parquet:
        for batch in parquet.iter_batches(min(rows_at_once, _ROWS_AT_ONCE), columns=columns):
            unpacked += batch.nbytes
            check_expansion(str(path), packed, unpacked)


def _record(row: Any) -> Any:
    if hasattr(row, "_fields"):
        return dict(zip(row._fields, row, strict=True))
    if hasattr(row, "keys"):
        return dict(row)
    if isinstance(row, str | bytes) or not isinstance(row, Sequence | np.ndarray):
        return Fault("no cells", f"{shown(row)} is no row; give a tuple, a dict or an Event")
    if len(row) == 3 and isinstance(row[2], Mapping):  # as networkx lists edges
        ends = {"source": row[0], "target": row[1]}
        return {**ends, **row[2], **ends}
    return list(row)


def _frame(data: Any) -> Any:
    """Return a DataFrame with its times among its columns, or an Arrow table without structs."""
    if getattr(data, "ndim", 2) != 2 or not is_frame(data):
        way_out = "call its reset_index()" if hasattr(data, "iloc") else "give DataFrames only"
        raise InputError(f"a {type(data).__name__} is no table with two ends in a row; {way_out}")
    if hasattr(data, "iloc"):
        levels = list(data.index.names)
        if len(levels) > 1 and None not in levels and set(levels).isdisjoint(data.columns):
            return data.reset_index()  # as after a `groupby` on both ends
        has_dates = getattr(data.index.dtype, "kind", None) == "M" and "time" not in data.columns
        return data.reset_index(names="time") if has_dates else data
    import pyarrow as pa

    try:
        frame = pa.RecordBatchReader.from_stream(data).read_all()
    except pa.ArrowException as error:
        raise InputError(f"{shown(data)} cannot be read as a table: {error}") from None
    while any(map(pa.types.is_struct, frame.schema.types)):
        frame = frame.flatten()
    return frame


def _names(frame: Any) -> list[str]:
    if hasattr(frame, "iloc"):
        return list(map(str, frame.columns))
    return [re.sub(r"^__index_level_\d+__$", "", name) for name in frame.column_names]


def _from_arrow(place: str, column: Any) -> Cells:
    """Return an Arrow column as cells, in which a text that many rows share is held once."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_struct(column.type) or pa.types.is_map(column.type) or not len(column):
        return objects([{"...": "..."}] * len(column))  # which could have no role
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        places, values = distinct(_from_arrow(place, column.flatten()))
        ends = np.cumsum(column.value_lengths().fill_null(0).to_numpy())
        return objects([list(part) for part in np.split(objects(values)[places], ends[:-1])])
    # Arrow cannot take values out of the views that polars uses.
    if not pa.types.is_dictionary(column.type) or pa.types.is_string_view(column.type.value_type):
        return as_column("a column", column)
    is_text = column.type.value_type in (pa.string(), pa.binary(), pa.large_string())
    longest = is_text and (pc.max(pc.binary_length(column.dictionary)).as_py() or 0)
    if longest > LONGEST_LINE:
        raise InputError(
            f"{place}: a cell is longer than the limit of {LONGEST_LINE:,} characters; "
            "save the table without it"
        )
    if column.type.value_type == pa.string() and longest * len(column) < EXPANSION_ALLOWANCE:
        return column.dictionary_decode().fill_null("")
    used = column.indices.dictionary_encode(null_encoding="encode")
    return objects(column.dictionary.take(used.dictionary).to_pylist())[used.indices.to_numpy()]


def _slices(whole: Any) -> Iterator[Any]:
    rows = getattr(whole, "iloc", whole)
    return (rows[at : at + _ROWS_AT_ONCE] for at in range(0, len(whole), _ROWS_AT_ONCE))


def _of_frames(
    name: str, form: str, head: Any, frames: Callable[[], Iterable[Any]], first: int, **traits: Any
) -> Table:
    """Return frames as one table with the columns of the head. Those that one lacks are empty."""
    header = _names(head)

    def column(frame: Any, at: int) -> Cells:
        own = _names(frame)
        if at >= len(header) or header[at] not in own:
            return np.full(len(frame), "", object)
        at = at if own == header else own.index(header[at])
        if hasattr(frame, "iloc"):
            cells = as_column("a column", frame.iloc[:, at])
            return cells / np.timedelta64(1, "s") if cells.dtype.kind == "m" else cells
        return _from_arrow(f"{name}, column {shown(own[at])}", frame[at])

    def read() -> Iterator[Rows]:
        number = first
        for frame in chain.from_iterable(map(_slices, frames())):
            if extra := sorted(set(_names(frame)) - set(header)):
                raise InputError(
                    f"{name}, row {number}: the columns change, and gain {shown(extra)}; keep "
                    "them the same"
                )
            yield Rows(np.arange(number, number + len(frame)), partial(column, frame), {})
            number += len(frame)

    start = getattr(head, "iloc", head)[:HEAD_ROWS]
    is_named = not hasattr(head, "iloc") or any(isinstance(one, str) for one in head.columns)
    return Table(
        name=name,
        form=form,
        header=header if is_named else None,
        width=len(header),
        head=Rows(np.arange(first, first + len(start)), partial(column, start), {}),
        read=read,
        spot="row {}".format,
        **traits,
    )
