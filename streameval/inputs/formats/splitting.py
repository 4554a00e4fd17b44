"""Splits lines into cells.

Arrow's reader is fast, but wants nothing but rows of one width, each on one line. So a block with
anything else in it, such as a short row or a stray quote, goes to the `csv` module.
"""

from __future__ import annotations

import csv
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from streameval.errors import Option
from streameval.inputs.cells import LONGEST_LINE, Cells, Fault, Rows, text_cells
from streameval.inputs.formats.files import Block, Text

_SECONDS_FOR_A_QUOTE = 5  # after which one stray quote holds up a live source no longer
_OPEN_QUOTE = Fault(
    "a quote that is not closed",
    'a quote (") opens here and is not closed; close it, or double it inside a quoted cell',
)
_OVERFULL = Fault(
    "too many cells",
    "the row has more cells than the table has columns; put quotes around a cell that holds the "
    "separator. In a list of edges, ",
    Option("columns"),
    " by position ignores later cells",
)


@dataclass
class Splitter:
    """One pass over a text. A quoted cell may span lines, and so blocks.

    Attributes:
        is_comment: Judges a line that starts with `#` or `%`.
        header: A row with these cells is passed over, since joined exports repeat their header.
        widest: A row with anything beyond so many cells is bad.
    """

    delimiter: str
    is_comment: Callable[[str], bool] = lambda _: False
    header: list[str] | None = None
    widest: int = LONGEST_LINE
    _held: Block | None = None  # from a quote that is still open

    def stretches(self, text: Text, start: int) -> Iterator[Rows]:
        """Yield the rows of a text, from some line on."""
        for first, lines, faults in text.blocks():
            block = Block(max(first, start), lines.split("\n", max(start - first, 0))[-1], faults)
            if held := self._held:
                block = Block(held.first, held.text + block.text, held.faults | faults)
            else:
                deadline = time.monotonic() + _SECONDS_FOR_A_QUOTE
            self._held, gives_up = None, text.live and time.monotonic() > deadline
            yield self._by_arrow(block) or as_rows(self.split(block, final=gives_up), self.widest)
        if self._held:
            yield as_rows(self.split(self._held), self.widest)

    def split(self, block: Block, *, final: bool = True) -> dict[int, list[str] | Fault]:
        """Return the rows by their lines. Unless it is final, one with an open quote is held."""
        text = block.text.replace("\t", " ") if self.delimiter == " " else block.text
        lines = text.split("\n")[:-1]
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        rows: dict[int, list[str] | Fault] = {}
        end = 0
        for at, line in enumerate(lines):
            if at < end or (line.lstrip(" \t").startswith(("#", "%")) and self.is_comment(line)):
                continue
            number = block.first + at
            cells, end = self._row(lines, at)
            if cells is None:
                rest = "".join(f"{line}\n" for line in lines[at:]) if end > len(lines) else ""
                if not final and 0 < len(rest) <= LONGEST_LINE:  # the next block may close it
                    self._held = Block(number, rest, block.faults)
                    break
                rows[number], end = block.faults.get(number, _OPEN_QUOTE), at + 1
                continue
            while cells and not cells[-1].strip():
                cells.pop()
            if block.faults and (bad := block.faults.keys() & range(number, block.first + end)):
                rows[number] = block.faults[min(bad)]
            elif cells and not self._is_header(cells):
                rows[number] = cells
        return rows

    def _is_header(self, cells: list[str]) -> bool:
        return bool(self.header and self.header[0] in cells[0]) and stripped(cells) == self.header

    def _row(self, lines: list[str], at: int) -> tuple[list[str] | None, int]:
        """Return the row that starts on a line, and where it ends. A stray quote gives None."""
        if '"' not in lines[at]:
            cells = lines[at].split(self.delimiter)
            return list(filter(None, cells)) if self.delimiter == " " else cells, at + 1
        cells = next(
            csv.reader([f"{lines[at]}\n"], delimiter=self.delimiter, skipinitialspace=True)
        )
        if not cells[-1].endswith("\n"):
            return cells, at + 1
        # Only a row whose quotes are all in order may span lines.
        following = (f"{lines[later]}\n" for later in range(at, len(lines)))
        reader = csv.reader(following, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            return next(reader), at + reader.line_num
        except csv.Error as error:
            has_run_out = "end of data" in str(error)
            return None, len(lines) + 1 if has_run_out else at + 1

    def _by_arrow(self, block: Block) -> Rows | None:
        """Return a block's rows if each line is a plain one, a comment or empty. Else None."""
        import pyarrow.compute as pc

        text = f"\n{block.text}"  # so that every line follows the end of one
        if "#" in text or "%" in text:
            text = re.sub(r"\n([#%].*)", lambda at: "\n" if self.is_comment(at[1]) else at[0], text)
        if self.delimiter == " " and "\t" in text:
            text = text.replace("\t", " ")
        if self.delimiter == " " and '"' not in text and ("  " in text or "\n " in text):
            text = re.sub(r"(?<=[\n ]) +", "", text)
        # To Arrow, a space after a delimiter is a cell, and a quote after a space is no quote.
        is_spaced = self.delimiter == " " and '"' in text and "  " in text
        if '"' in text and ' "' in text:
            is_spaced |= bool(re.search(rf'[\n{re.escape(self.delimiter)}] +"', text))
        if block.faults or is_spaced or not self.delimiter.isascii():
            return None
        data = text.encode(errors="replace")
        line_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        numbers = block.first + np.flatnonzero(np.diff(line_ends) > 1)
        columns = _parsed(data, self.delimiter)
        # Each line must be one row, and the last must leave no quote open.
        if not columns or len(columns[0]) != len(numbers) or columns[-1][-1].as_py()[-1:] == "\n":
            return None
        firsts = columns[0]
        if firsts[0].as_py().startswith(" "):
            firsts = pc.ascii_ltrim_whitespace(firsts)
        if pc.min(firsts).as_py() < "&":  # as an empty row and an indented comment are
            return None
        if self.header and pc.any(pc.starts_with(firsts, self.header[0])).as_py():
            return None
        if any(pc.max(column).as_py() for column in columns[self.widest :]):
            return None

        def column(at: int) -> Cells:
            return columns[at] if at < len(columns) else text_cells([""] * len(numbers))

        return Rows(numbers, column, {})


def as_rows(lines: Mapping[int, list[str] | Fault], widest: int = LONGEST_LINE) -> Rows:
    """Return lists of cells as a stretch of a table. Short rows end in empty cells."""
    rows = [[] if isinstance(row, Fault) else row for row in lines.values()]
    faults = {index: row for index, row in enumerate(lines.values()) if isinstance(row, Fault)}
    faults |= {index: _OVERFULL for index, row in enumerate(rows) if len(row) > widest}

    def column(at: int) -> Cells:
        return text_cells([row[at] if at < len(row) else "" for row in rows])

    return Rows(np.array(list(lines), np.int64), column, faults)


def stripped(cells: list[str]) -> list[str]:
    """Return a row without the spaces around its cells."""
    return list(map(str.strip, cells))


def _parsed(data: bytes, delimiter: str) -> list[Cells]:
    """Return the columns of some lines, or none if they differ in width."""
    import pyarrow as pa
    import pyarrow.csv

    copy = pa.BufferOutputStream()  # Arrow's threads then never hold a Python object
    copy.write(data)
    first_line = re.search(rb".+", data)
    most_columns = first_line[0].count(delimiter.encode()) + 1 if first_line else 0
    as_text = {f"f{at}": pa.string() for at in range(most_columns)}
    one_block = {"use_threads": False, "block_size": len(data) + 1}
    try:
        # Not `read_csv`, which takes over SIGINT and SIGTERM, and drops one if it then fails.
        table = pa.csv.open_csv(
            pa.BufferReader(copy.getvalue()),
            pa.csv.ReadOptions(autogenerate_column_names=True, **one_block),
            pa.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pa.csv.ConvertOptions(check_utf8=False, column_types=as_text),
        ).read_all()
    except pa.ArrowInvalid:
        return []
    return [column.chunk(0) for column in table.combine_chunks().columns]
