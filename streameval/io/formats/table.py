"""What every input format is read as: a table, in stretches of rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from streameval._base.batches import Array

# Text is a list of strings. Values that have a type of their own are an array.
Cells: TypeAlias = list[Any] | Array
# The cell of a JSON key that a row leaves out. It is empty text, told apart by its identity.
ABSENT: str = type("Absent", (str,), {})()


class Fault(NamedTuple):
    """Why a row is bad: a few words to count it under, and the whole story with the way out."""

    cause: str
    message: str


@dataclass(frozen=True)
class Rows:
    """A stretch of a table, which is empty while a live source is silent.

    Attributes:
        numbers: Where each row stands in the source.
        column: Returns the cells of one column.
        faults: The rows, by index, that could not be split into cells.
        overfull: The rows, by index, that have more cells than the table has columns.
    """

    numbers: Array
    column: Callable[[int], Cells]
    faults: dict[int, Fault] = field(default_factory=dict)
    overfull: Sequence[int] = ()


@dataclass(frozen=True, kw_only=True)
class Table:
    """An open source of rows.

    Attributes:
        name: The source, as messages call it.
        form: What it turned out to be, in words.
        header: The names of its columns, if it has any.
        sample: Its first rows of data, as text.
        read: Yields all its rows; only once if it is `live`.
        spot: Turns a row's number into words.
        banner: The `%` line by which KONECT and Matrix Market files declare themselves.
        delimiter: The character between cells, in delimited text.
        optional: Names at the end of `header` that no row of the sample has, though others may.
        text_ids: Whether ids become text, as all do that come from files.
    """

    name: str
    form: str
    header: list[str] | None
    sample: list[list[str]]
    read: Callable[[], Iterator[Rows]]
    live: bool = False
    spot: Callable[[int], str] = "line {}".format
    banner: str = ""
    delimiter: str | None = None
    optional: tuple[str, ...] = ()
    text_ids: bool = True

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.header) if self.header else max(map(len, self.sample), default=0)

    def place(self, number: int) -> str:
        """Say where a row is."""
        return f"{self.name}, {self.spot(number)}"
