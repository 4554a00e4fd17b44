"""What the first lines of delimited text say: the delimiter, the header, where the data starts."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from typing import NamedTuple, TypeAlias

from streameval._base.values import shown
from streameval.errors import InputError
from streameval.io.cells.notation import kind_of
from streameval.io.formats.text import COMMENT, Text
from streameval.io.reading import Reading

HeaderTest: TypeAlias = Callable[[list[str]], bool]

DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
MARKED = re.compile(r"[ \t]*(%|#(?!N/A|[A-Z/0]+[!?]))")  # but not a spreadsheet's #REF!
MATRIX_MARKET = re.compile(r"%+ ?MatrixMarket\b", re.IGNORECASE)
KONECT = re.compile(r"% *(sym|asym|bip)\b")

_SAMPLE_ROWS = 200
_LAST_HEADER_ROW = 20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")


class _Line(NamedTuple):
    number: int
    text: str


class _Row(NamedTuple):
    number: int
    cells: list[str]
    marked: bool  # by a `#` or `%` that is joined to text


class Shape:
    """What rows of data look like: how many cells, and which of them hold numbers or dates."""

    def __init__(self, rows: list[list[str]]) -> None:
        self._widths = {len(row) for row in rows if len(row) > 1}
        self.usual_width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        self.typed = [
            index
            for index, column in enumerate(zip_longest(*rows, fillvalue=""))
            if _is_mostly_typed([cell for cell in column if cell])
        ]

    def fits(self, cells: list[str]) -> bool:
        """Say whether a line's cells could be a row of data."""
        if not self._widths:
            return len(cells) > 1
        typed = (cells[index] for index in self.typed if index < len(cells) and cells[index])
        return len(cells) in self._widths and all(kind_of(cell) != "text" for cell in typed)


@dataclass(frozen=True)
class Preamble:
    """How to read the rest.

    Attributes:
        start: The number of the first line that may be data.
        remarks: What was passed over on the way there, in words.
    """

    delimiter: str
    header: list[str] | None
    start: int
    sample: list[list[str]]
    shape: Shape
    banner: str
    remarks: list[str]


def split(line: str, delimiter: str) -> list[str]:
    """Return one line's cells, without surrounding spaces or empty cells at the end."""
    spaced = line.replace("\t", " ") if delimiter == " " else line
    cells = next(csv.reader([spaced], delimiter=delimiter, skipinitialspace=True))
    return trimmed(cells)


def trimmed(cells: list[str]) -> list[str]:
    """Return cells without surrounding spaces, and without empty cells at the end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def read_preamble(text: Text, reading: Reading, is_header: HeaderTest) -> Preamble:
    """Look at the head of a text. `is_header` knows the names that its columns may have."""
    lines = [_Line(number, line) for number, line in enumerate(text.head, 1) if line.strip()]
    hint = _EXCEL_HINT.fullmatch(lines[0].text.rstrip(" ")) if lines else None
    lines = lines[bool(hint) :]
    first = lines[0].text if lines else ""
    banner = first if MATRIX_MARKET.match(first) or KONECT.match(first) else ""
    body = [line for line in lines[bool(banner) :] if not COMMENT.match(line.text)][:_SAMPLE_ROWS]
    delimiter = reading.delimiter or (hint and hint[1]) or _delimiter(body, reading, is_header)
    rows = _rows(body, delimiter)
    remarks = []
    start = lines[bool(banner)].number if lines[bool(banner) :] else len(text.head) + 1
    header = None
    if MATRIX_MARKET.match(banner):
        start = _after_size_line(text.name, banner, rows)
    elif reading.header is not False:
        header = _header(text.name, rows, bool(reading.header), is_header)
        if header is not None:
            titled = any(row.number < header.number and not row.marked for row in rows)
            remarks += ["a title"] if titled else []
        header = header or _comment_header(lines, rows, delimiter, is_header)
    if header is not None:
        remarks += [f"a header on line {header.number}"]
        start = header.number + 1
    elif titles := _titles(rows):
        remarks += ["a title", "no header"]
        start = titles[-1].number + 1
    rows = [row for row in rows if row.number >= start]
    shape = _shape(rows)
    sample = [row.cells for row in rows if not row.marked or shape.fits(row.cells)]
    return Preamble(delimiter, header and header.cells, start, sample, shape, banner, remarks)


def _rows(lines: list[_Line], delimiter: str) -> list[_Row]:
    rows = (_Row(n, split(text, delimiter), bool(MARKED.match(text))) for n, text in lines)
    return [row for row in rows if row.cells]


def _shape(rows: list[_Row]) -> Shape:
    plain = [row.cells for row in rows if not row.marked]
    return Shape(plain or [row.cells for row in rows if len(row.cells) > 1])


def _is_mostly_typed(cells: list[str]) -> bool:
    return 10 * sum(kind_of(cell) == "text" for cell in cells) < len(cells)


def _delimiter(lines: list[_Line], reading: Reading, is_header: HeaderTest) -> str:
    """Choose the delimiter that shows a header, or else the first that splits most rows."""
    lines = [line for line in lines if not MARKED.match(line.text)] or lines
    candidates = sorted(DELIMITERS, key=lambda delimiter: delimiter == reading.split_targets)
    splits = {
        delimiter: [split(line.text, delimiter) for line in lines] for delimiter in candidates
    }
    shares = {
        delimiter: sum(len(cells) > 1 for cells in rows) / max(1, sum(map(bool, rows)))
        for delimiter, rows in splits.items()
    }
    usable = [delimiter for delimiter in candidates if shares[delimiter] > 0.5]
    for delimiter in candidates:
        if any(map(is_header, splits[delimiter][:_LAST_HEADER_ROW])) and (
            delimiter != " " or usable[:1] == [" "]
        ):
            return delimiter
    if " " in usable and _only_spaces_fit(usable[0], splits[" "], splits[usable[0]]):
        return " "
    return usable[0] if usable else max(candidates, key=shares.__getitem__)


def _only_spaces_fit(rival: str, spaced: list[list[str]], by_rival: list[list[str]]) -> bool:
    """Spot `ann bo 1,5`, and numbers with tabs between some and spaces between others."""
    if rival == ",":
        return all(
            len(row) > 2 and all(_DECIMAL_COMMA.fullmatch(cell) for cell in row if "," in cell)
            for row in spaced
        )
    numeric = rival == "\t" and all(kind_of(cell) == "number" for row in spaced for cell in row)
    return numeric and any(len(row) < 2 or " " in "".join(row[:2]) for row in by_rival)


def _header(name: str, rows: list[_Row], demanded: bool, is_header: HeaderTest) -> _Row | None:
    """Find a row that names the columns or, failing that, one of text over numbers or dates."""
    plain = [row for row in rows if not row.marked]
    for index, row in enumerate(plain[:_LAST_HEADER_ROW]):
        if not is_header(row.cells):
            continue
        shape = _shape([below for below in rows if below.number > row.number])
        has_rival = any(is_header(below.cells) for below in plain[index + 1 : index + 3])
        if has_rival and len(row.cells) != shape.usual_width:
            continue  # a title such as "Messages from staff to parents"
        above = plain[index - 1] if index else None
        if demanded or not above or above.number < row.number - 1 or not shape.fits(above.cells):
            return row
        if max(map(len, row.cells)) > 1:
            raise InputError(
                f"{name}, line {row.number}: {shown(row.cells)} looks like a header, but the line "
                "above it looks like data; say which with --header or --no-header"
            )
    width = _shape(plain).usual_width
    first = next((row for row in plain if len(row.cells) >= width), None)
    below = [row.cells for row in plain if first and row.number > first.number]
    return first if first and (demanded or _labels(first.cells, below)) else None


def _titles(rows: list[_Row]) -> list[_Row]:
    """Return the lone words above rows that start with a number or a date."""
    plain = [row for row in rows if not row.marked]
    titles = list(takewhile(lambda row: len(row.cells) == 1, plain))
    worded = all(kind_of(row.cells[0]) == "text" for row in titles)
    return titles if worded and 0 in _shape(plain[len(titles) :]).typed else []


def _labels(cells: list[str], below: list[list[str]]) -> bool:
    """Say whether a row's cells are all words, over some column that holds none."""
    values = {cell for row in below for cell in row}
    return (
        (len(below) > 1 or len(cells) > 2)
        and all(kind_of(cell) == "text" and not (cell and cell in values) for cell in cells)
        and any(index < len(cells) and cells[index] for index in Shape(below).typed)
    )


def _comment_header(
    lines: list[_Line], rows: list[_Row], delimiter: str, is_header: HeaderTest
) -> _Row | None:
    """Return the last comment above the data, if it names the columns."""
    shape = _shape(rows)
    data = {row.number for row in rows if not row.marked or shape.fits(row.cells)}
    header = None
    for number, text in lines:
        uncommented = text.lstrip(" \t").lstrip("#%").lstrip(" \t") if MARKED.match(text) else ""
        options = (split(uncommented, between) for between in (delimiter, " ", ","))
        fitting = (cells for cells in options if shape.usual_width in (0, len(cells)))
        names = next(filter(is_header, fitting), None)
        if names and not (header and number in data):
            header = _Row(number, names, marked=True)
            data.discard(number)  # `#source,target` has the shape of a row
        elif number in data:
            break
        elif any(map(str.isalnum, text)):
            header = None
    return header


def _after_size_line(name: str, banner: str, rows: list[_Row]) -> int:
    size = next((row for row in rows if not row.marked), None)
    if size is None:
        raise InputError(f"{name} has a Matrix Market header but no matrix")
    if "coordinate" not in banner.lower() or len(size.cells) != 3 or size.cells[0] != size.cells[1]:
        raise InputError(
            f"{name}, line {size.number}: only a square matrix in coordinate format is a graph, "
            "and its size line must be `rows columns entries`; save it as a list of edges"
        )
    return size.number + 1
