"""What every format is read as: a table, which comes in stretches of rows, column by column."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from typing import Any, NamedTuple, TypeAlias, TypeVar
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from streameval._base.values import is_missing, shown, suggestion
from streameval.batch import Array
from streameval.errors import InputError, Offer, Option
from streameval.inputs.reading import DoubtError

# An Arrow array of text without nulls or, for values that have types, a numpy array.
Cells: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
# The position of each role. `day` has the days, where `time` has only the time of day.
Roles: TypeAlias = Mapping[str, int]
_Id = TypeVar("_Id")

ENDS = ("source", "target")
HEAD_ROWS = 200
LONGEST_LINE = 4 * 2**20  # in characters; also the limit for a cell
ABSENT = object()  # the cell of a key that a record leaves out
UNCALCULATED = "<a formula without a saved value>"

_COMPARABLE = {str, bytes, int, object, type(None)}  # 1, 1.0 and True would be one value


class Fault:
    """Why a row is bad.

    Args:
        cause: A few words to count it under.
        message: The parts of the whole story, with the way out unless there are `answers`.
        answers: The parts of a sentence that offers options, in place of just skipping the row.
        is_doubt: Whether the row may be meant as it is. A live source does not stop for it.
    """

    def __init__(
        self, cause: str, *message: object, answers: Sequence[object] = (), is_doubt: bool = False
    ) -> None:
        self.cause, self.message, self.answers, self.is_doubt = cause, message, answers, is_doubt

    def refusal(self, place: str, *, may_be_skipped: bool = True) -> InputError:
        """Return the error that stops a run at this row."""
        if self.answers:
            return DoubtError(f"{place}: ", *self.message, *self.answers)
        way_out: list[object] = [". To skip such rows, use ", Offer(bad_rows="skip")]
        if not may_be_skipped:
            way_out = [". If a column has the wrong role, give the roles with ", Option("columns")]
        return InputError(f"{place}: ", *self.message, *way_out)


class Rows(NamedTuple):
    """A stretch of a table, which is empty while a live source is silent.

    Attributes:
        numbers: Where each row stands in the source.
        column: Returns the cells of one column.
        faults: The bad rows, by index. Each step of the reading adds those that it finds.
    """

    numbers: Array
    column: Callable[[int], Cells]
    faults: dict[int, Fault]

    def only(self, is_kept: Array) -> Rows:
        """Return the rows for which a mask is true."""
        new_index = np.cumsum(is_kept) - 1
        faults = {int(new_index[row]): fault for row, fault in self.faults.items() if is_kept[row]}
        return Rows(self.numbers[is_kept], lambda at: _taken(self.column(at), is_kept), faults)


@dataclass(frozen=True, kw_only=True)
class Table:
    """An open source of rows.

    Attributes:
        name: The source, as messages call it.
        form: What it turned out to be, in words.
        header: The names of its columns, if it has any.
        width: The number of its columns.
        head: Its first rows, less those that cannot be read as cells. They show the layout.
        read: Yields all its rows; only once if it is `live`.
        spot: Turns a row's number into words.
        declared: The roles that its format gives to columns.
        delimiter: The character between cells, in delimited text.
        spare: The names of further columns, which no row of the head has, though others may.
        text_ids: Whether ids become text, as all do that come from files.
        is_graph: Whether it lists a graph. Then each id is a vertex, whatever it looks like.
        bipartite: Whether its format says that sources and targets are of two kinds.
        removal_weight: What a removal without a weight takes; NaN for the whole edge.
        matrix_size: The rows and the columns of a matrix. Each is a vertex, even if it is empty.
    """

    name: str
    form: str
    header: list[str] | None
    width: int
    head: Rows
    read: Callable[[], Iterator[Rows]]
    live: bool = False
    spot: Callable[[int], str] = "line {}".format
    declared: Roles = field(default_factory=dict)
    delimiter: str | None = None
    spare: Sequence[str] = ()
    text_ids: bool = True
    is_graph: bool = False
    bipartite: bool = False
    removal_weight: float = math.nan
    matrix_size: tuple[int, int] | None = None

    def place(self, number: int) -> str:
        """Say where a row is."""
        return f"{self.name}, {self.spot(number)}"

    def ahead(self) -> Iterator[Rows]:
        """Yield the rows that can be looked at beforehand: all, unless it is live."""
        return iter([self.head]) if self.live else self.read()

    def name_of(self, at: int | None) -> str:
        """Return the name of a column, or nothing if it has none or there is no such column."""
        names = [*(self.header or ()), *self.spare]
        return names[at] if at is not None and at < len(names) else ""

    def find(self, name: str, roles: Roles) -> int | None:
        """Return the column that the user means: by its name, its role or its number from 1."""
        header = self.header or []
        folded = [column.casefold() for column in header]
        if name in header:
            return header.index(name)
        if name.casefold() in folded:
            return folded.index(name.casefold())
        if name in roles:
            return roles[name]
        if name in self.spare:
            return self.width + self.spare.index(name)
        return int(name) - 1 if name.isdecimal() and 1 <= int(name) <= self.width else None

    def position_of(self, name: str, roles: Roles) -> int:
        """Return the column that the user means, or refuse the name."""
        if (at := self.find(name, roles)) is not None:
            return at
        if self.header is None:
            raise InputError(
                f"{self.name} has no header with a column {shown(name)}; give the column's number, "
                f"from 1 to {self.width}, or ",
                Offer(header=True),
                " if the first row has the names",
            )
        raise InputError(
            f"{self.name} has no column {shown(name)}{suggestion(name, self.header)}; "
            f"its columns are {', '.join(map(shown, self.header[:20]))}"
        )


def as_text(value: object) -> str:
    """Return a value as text, without spaces around it: `7.0` is `7`, and nothing is empty."""
    if isinstance(value, str):
        return value.strip()
    if value is ABSENT or is_missing(value):
        return ""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    return value.isoformat() if isinstance(value, date | time) else str(value)


def folded(vertex: _Id) -> _Id | str:
    """Return what ids have in common that differ only in letter case or Unicode form."""
    if not isinstance(vertex, str):
        return vertex
    return normalize("NFKC", normalize("NFKC", vertex).casefold())


def distinct(cells: Cells) -> tuple[Array, list[Any]]:
    """Return each cell's place in a list of values, so that each value is looked at once."""
    if not isinstance(cells, np.ndarray):
        encoded = cells.dictionary_encode()
        return viewed(encoded.indices, np.int32), encoded.dictionary.to_pylist()
    if cells.dtype.kind in "iuf":
        numbers, places = np.unique(cells, return_inverse=True)
        return places, numbers.tolist()
    values = list(cells) if cells.dtype.kind in "mM" else cells.tolist()
    if not set(map(type, values)) <= _COMPARABLE:
        return np.arange(len(values)), values
    place = {value: index for index, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(place.__getitem__, values), np.int32, len(values)), list(place)


def each(cells: Cells, meaning: Callable[[str], Any], kind: type[Any] = object) -> Array:
    """Return what each cell means as text."""
    places, values = distinct(cells)
    return np.fromiter(map(meaning, map(as_text, values)), kind, len(values))[places]


def texts(cells: Cells) -> list[str]:
    """Return every cell as text."""
    return list(each(cells, str))


def picked(cells: Cells, is_picked: Array) -> Iterator[tuple[int, str]]:
    """Yield the rows for which a mask is true, each with its cell as text."""
    if is_picked.any():
        rows = np.flatnonzero(is_picked).tolist()
        yield from zip(rows, texts(_taken(cells, is_picked)), strict=True)


def are_absent(cells: Cells) -> Array:
    """Say which cells their records leave out."""
    if isinstance(cells, np.ndarray) and cells.dtype == object:
        return np.fromiter((cell is ABSENT for cell in cells), bool, len(cells))
    return np.zeros(len(cells), bool)


def objects(values: Sequence[Any]) -> Array:
    """Return values as an array, in which a list stays one value."""
    return np.fromiter(values, object, len(values))


# Arrow's own conversions from and to Python would import pandas, which takes longer than a small
# run does. So the next three functions go through buffers.


def text_cells(values: Sequence[str]) -> Cells:
    """Return texts as an Arrow array."""
    import pyarrow as pa

    encoded = [value.encode(errors="replace") for value in values]
    ends = pa.py_buffer(np.cumsum([0, *map(len, encoded)], dtype=np.int32))
    return pa.StringArray.from_buffers(len(values), ends, pa.py_buffer(b"".join(encoded)))


def viewed(numbers: Any, kind: type[np.generic]) -> Array:
    """Return an Arrow array of numbers without nulls as numpy's."""
    return np.frombuffer(numbers.buffers()[1] or b"", kind)[numbers.offset :][: len(numbers)]


def _taken(cells: Cells, is_kept: Array) -> Cells:
    if isinstance(cells, np.ndarray):
        return cells[is_kept]
    import pyarrow as pa

    rows = np.flatnonzero(is_kept).astype(np.int64)
    return cells.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(rows)]))
