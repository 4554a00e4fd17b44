"""Text with a delimiter between its cells, as its first lines show it to be laid out.

They settle the delimiter, the header and where the data starts.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import takewhile, zip_longest
from typing import TypeAlias

from streameval._base.values import shown
from streameval.errors import Offer
from streameval.inputs.cells import LONGEST_LINE, Rows, Table
from streameval.inputs.columns import Column, HeaderTest, is_typed, may_name_an_edge
from streameval.inputs.formats.files import COMMENT, Block, Text
from streameval.inputs.formats.splitting import Splitter, as_rows, stripped
from streameval.inputs.notations import kind_of
from streameval.inputs.reading import DoubtError, Reading, either

Lines: TypeAlias = dict[int, list[str]]  # the cells of rows, by the numbers of their lines

_DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
# A line with such a start may be a comment or a row. A spreadsheet's #REF! is a cell.
_MARKED = re.compile(r"[ \t]*(%|#(?!N/A|[A-Z/0]+[!?]))")
_FIELDS = re.compile(r"#fields:?\s+(\S.*)", re.IGNORECASE)  # in the logs of Zeek and of IIS
_EXCEL_HINT = re.compile(r'"?sep=(.)"? *', re.IGNORECASE)
# What is in quotes, and the commas of `Lee, Ann` and of `1,5;`.
_NO_DELIMITERS = re.compile(r'"[^"]*"|, |(?<=\d),(?=\d+ *([;|]|$))')
_LAST_HEADER_ROW = 20
_ROWS_BEYOND_CHANCE = 8


class _Sample:
    """The first rows from some line on, under one delimiter.

    Attributes:
        lines: All that can be read, less the plain comments.
        plain: Those that start with no mark, and so are no comments. They show the shape of a row.
    """

    def __init__(self, text: Text, delimiter: str, start: int) -> None:
        def is_remark(line: str) -> bool:
            return bool(COMMENT.match(line) or (_MARKED.match(line) and line.count('"') % 2))

        block = Block(start, "".join(f"{line}\n" for line in text.head[start - 1 :]), text.faults)
        split = Splitter(delimiter, is_remark).split(block)
        self.lines = {at: stripped(row) for at, row in split.items() if isinstance(row, list)}
        marked = {at for at in self.lines if _MARKED.match(text.head[at - 1])}
        self.plain = {at: row for at, row in self.lines.items() if at not in marked}
        self.rows = list(self.plain.values()) or [row for row in self.lines.values() if row[1:]]
        self.widths = Counter(map(len, self.rows))
        self.usual_width = max(self.widths, key=self.widths.__getitem__, default=0)

    @cached_property
    def typed(self) -> list[int]:
        """The columns that hold numbers or dates."""
        columns = zip_longest(*self.rows, fillvalue="")
        return [at for at, cells in enumerate(columns) if is_typed(cells)]

    def fits(self, cells: list[str]) -> bool:
        """Say whether a line's cells could be a row of data."""
        has_the_width = len(cells) in self.widths or max(self.widths, default=0) < 2
        typed = (cells[at] for at in self.typed if at < len(cells) and cells[at])
        return len(cells) > 1 and has_the_width and "text" not in map(kind_of, typed)


def open_delimited(text: Text, reading: Reading, is_header: HeaderTest, start: int = 1) -> Table:
    """Return a text as a table, from some line on. `is_header` knows the names to expect."""
    delimiter = reading.delimiter
    for number, _ in text.rows()[:1]:
        if hint := _EXCEL_HINT.fullmatch(text.head[number - 1]):
            delimiter, start = delimiter or hint[1], number + 1
    delimiter = delimiter or _delimiter(text, start, is_header)

    whole = _Sample(text, delimiter, start)
    header = fields = None
    if reading.header is not False:
        fields = _fields_line(text, delimiter)
        header = fields or _header(text, delimiter, whole, reading, is_header)
    last_above, names = header or (_last_title(text, delimiter, whole), [])
    start = max(start, last_above + 1)
    data = _Sample(text, delimiter, start)

    def is_comment(line: str) -> bool:
        if not _MARKED.match(line):
            return False
        # Beside `#fields`, lines such as `#types` are no rows, though they have the shape of one.
        return bool(fields or COMMENT.match(line)) or not data.fits(_cells_of(line, delimiter))

    def read() -> Iterator[Rows]:
        stretches = Splitter(delimiter, is_comment, repeated, widest).stretches(text, start)
        return stretches if text.live else _one_ahead(stretches)

    head = {at: row for at, row in data.lines.items() if not is_comment(text.head[at - 1])}
    # Single letters could just as well be vertices, so such a header is not looked for again.
    repeated = names if any(len(name) > 1 for name in names) else None
    if names and _has_row_names(text, names, head):
        names = ["", *names]
    widest = width = len(names) or max(map(len, head.values()), default=0)
    if reading.is_by_position:
        # Later cells are ignored, but in a log without any they show that a line is torn.
        placed = max(map(int, reading.wanted.values())) + 1
        may_be_torn = text.live and reading.bad_rows == "skip" and data.usual_width <= placed
        widest = placed if may_be_torn else LONGEST_LINE
    top = f"a header on line {last_above}" if header else "no header"
    if any(number < start and (not header or number < last_above) for number in whole.plain):
        top = f"a title and {top}"
    return Table(
        name=text.name,
        form=f"{_DELIMITERS.get(delimiter) or shown(delimiter)}-separated text with {top}",
        header=names or None,
        width=width,
        head=as_rows(head, widest),
        read=read,
        live=text.live,
        delimiter=delimiter,
    )


def _cells_of(line: str, delimiter: str) -> list[str]:
    cells = Splitter(delimiter).split(Block(1, f"{line}\n", {})).get(1)
    return stripped(cells) if isinstance(cells, list) else []


def _delimiter(text: Text, start: int, is_header: HeaderTest) -> str:
    """Choose the delimiter that shows a header, or else the one that splits most rows."""
    samples = {delimiter: _Sample(text, delimiter, start) for delimiter in _DELIMITERS}
    last_row = "".join(_NO_DELIMITERS.sub("", line) for _, line in text.rows()[-1:])

    def merit(delimiter: str) -> tuple[bool, float, bool, int]:
        rows = samples[delimiter].rows
        has_header = any(map(is_header, rows[:_LAST_HEADER_ROW]))
        share_split = sum(len(cells) > 1 for cells in rows) / max(1, len(rows))
        # Where rows have several, the first is the delimiter, since a list or a remark comes later.
        position = f"{last_row}{delimiter}".index(delimiter)
        return has_header, share_split, delimiter == "\t", -position

    # Spaces are in names, dates and titles too, so they need stronger evidence.
    best = max("\t;,|", key=merit)
    has_header, share_split, *_ = merit(best)
    if has_header:
        return best
    if share_split <= 0.5:
        return " " if merit(" ")[1] > share_split else best
    return " " if _only_spaces_fit(samples[" "], best, samples[best]) else best


def _only_spaces_fit(spaced: _Sample, rival: str, by_rival: _Sample) -> bool:
    """Spot `ann bo 1,5`, `ann bo,cy,di`, and numbers that have both tabs and spaces between."""
    cells, narrowest = [cell for row in spaced.rows for cell in row], min(spaced.widths, default=0)
    if narrowest < 2:
        return False
    if rival == "\t":
        are_numbers = all(kind_of(cell) == "number" for cell in cells)
        return are_numbers and any(len(row) < 2 or " " in "".join(row[:2]) for row in by_rival.rows)
    if narrowest > 2 and all(re.fullmatch(r"[-+]?\d+,\d+", one) for one in cells if rival in one):
        return True
    are_lists = len(spaced.widths) == 1 and all(rival not in row[0] for row in spaced.rows)
    return are_lists and len(by_rival.widths) > 1 and kind_of(by_rival.rows[-1][0]) != "date"


def _header(
    text: Text, delimiter: str, whole: _Sample, reading: Reading, is_header: HeaderTest
) -> tuple[int, list[str]] | None:
    """Find a row that names the columns, else one that stands out, else a comment with names."""
    lines, rows = list(whole.plain.items()), list(whole.plain.values())
    for index, (number, cells) in enumerate(lines[:_LAST_HEADER_ROW]):
        if not is_header(cells):
            continue
        below = _Sample(text, delimiter, number + 1)
        if any(map(is_header, rows[index + 1 : index + 3])) and len(cells) != below.usual_width:
            continue  # a title such as "Messages from staff to parents"
        if reading.header or not below.fits(whole.plain.get(number - 1, [])):
            return number, cells
        if max(map(len, cells)) > 1:  # single letters, as in `u v`, are vertices
            raise DoubtError(
                f"{text.name}, line {number}: {shown(cells)} looks like a header, but the line "
                "above it looks like data",
                *either([(Offer(header=True), "if it is one"), (Offer(header=False), "if not")]),
            )
    if lines and _has_row_names(text, rows[0], dict(lines[1:])):
        return lines[0]
    for index, cells in enumerate(rows):
        if len(cells) >= whole.usual_width:  # narrower ones above it are titles
            if reading.header or _stands_out(cells, rows[index + 1 :]):
                return lines[index]
            break
    return _comment_header(text, delimiter, whole, is_header)


def _stands_out(cells: list[str], below: list[list[str]]) -> bool:
    """Say whether a row is a header by its looks: its cells are unlike those below them."""
    counting = [str(index) for index in range(len(cells))]
    if cells == ["", *counting[:-1]]:  # a DataFrame's own numbers, above its index
        return len(cells) > 2
    if cells == counting:  # a DataFrame's own numbers, above names
        return len(below) > 1 and all(kind_of(cell) == "text" for row in below for cell in row[:2])
    values = {cell for row in below for cell in row if cell}
    if any(kind_of(cell) != "text" or cell in values for cell in cells):
        return False
    columns = list(zip_longest(*below, fillvalue=""))
    if any(cell and is_typed(column) for cell, column in zip(cells, columns, strict=False)):
        return len(below) > 1 or len(cells) > 2 or may_name_an_edge(cells)
    if may_name_an_edge(cells):
        stems = {value.rstrip("0123456789") for value in values}  # `v1,v2` above `v3,v4` is an edge
        return bool(below) and not stems & {cell.rstrip("0123456789") for cell in cells if cell}
    are_words = all(Column([cell]).form == "word" for cell in cells)
    return len(below) > 2 and are_words and all(Column(one).form == "code" for one in columns[:2])


def _fields_line(text: Text, delimiter: str) -> tuple[int, list[str]] | None:
    """Return the comment that lists the columns after the word `fields`."""
    for number, line in enumerate(takewhile(_MARKED.match, text.head), 1):
        if fields := _FIELDS.match(line):
            return number, _cells_of(fields[1], delimiter)
    return None


def _comment_header(
    text: Text, delimiter: str, whole: _Sample, is_header: HeaderTest
) -> tuple[int, list[str]] | None:
    """Return the last comment above the data, if it names the columns."""
    header = None
    for number, line in enumerate(text.head[: min(whole.plain, default=len(text.head) + 1) - 1], 1):
        splits = (_cells_of(line.lstrip(" \t#%"), between) for between in (delimiter, " ", ","))
        fitting = (cells for cells in splits if whole.usual_width in (0, len(cells)))
        names = next(filter(is_header, fitting), None)
        # `#source,target` has the shape of a row, so that alone does not make the data start.
        if whole.fits(whole.lines.get(number, [])) and (header or not names):
            break
        if any(map(str.isalnum, line)):  # a rule of dashes may come after the names
            header = (number, names) if names else None
    return header


def _last_title(text: Text, delimiter: str, whole: _Sample) -> int:
    """Return the last line of the lone words above rows that start with a number or a date."""
    titles = takewhile(lambda at: len(whole.plain[at]) == 1, whole.plain)
    last = max((at for at in titles if kind_of(whole.plain[at][0]) == "text"), default=0)
    return last if last and 0 in _Sample(text, delimiter, last + 1).typed else 0


def _has_row_names(text: Text, header: list[str], lines: Lines) -> bool:
    """R and pandas print a number before each row, and no name above those."""
    rows = list(lines.values())
    if {len(row) - 1 for row in rows} != {len(header)} or len(header) < 2:
        return False
    if any(kind_of(name) != "text" for name in header):
        return False
    firsts = [row[0] for row in rows]
    if all(re.match(r'"\d+"', text.head[number - 1]) for number in lines):
        return len(set(firsts)) == len(rows)
    counting = list(map(str, range(len(rows) + 1)))
    are_counted = len(rows) > 1 and firsts in (counting[:-1], counting[1:])
    return are_counted and (len(rows) >= _ROWS_BEYOND_CHANCE or kind_of(rows[0][1]) == "text")


def _one_ahead(stretches: Iterator[Rows]) -> Iterator[Rows]:
    """Split the next block on another thread, while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, stretches, None)
        while (rows := coming.result()) is not None:
            coming = pool.submit(next, stretches, None)
            yield rows
