"""Text with tabs, spaces, commas or the like between its cells, as the `csv` module splits it."""

from __future__ import annotations

import csv
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from operator import itemgetter

import numpy as np

from streameval._base.values import shown
from streameval.io.formats.plain import number_columns, plain_columns
from streameval.io.formats.preamble import (
    DELIMITERS,
    MARKED,
    HeaderTest,
    Preamble,
    read_preamble,
    split,
    trimmed,
)
from streameval.io.formats.table import Cells, Fault, Rows, Table
from streameval.io.formats.text import COMMENT, LONGEST_LINE, Block, Text
from streameval.io.reading import Reading

_SECONDS_FOR_A_QUOTE = 5  # after which one stray quote holds up a live source no longer
_OPEN_QUOTE = Fault(
    "a quote that is not closed",
    'a quote (") opens here and is not closed; close it, or double it inside a quoted cell',
)


def open_delimited(text: Text, reading: Reading, is_header: HeaderTest, form: str = "") -> Table:
    """Return delimited text as a table."""
    # The csv module has one limit for all its readers, and that is lower than ours.
    csv.field_size_limit(max(csv.field_size_limit(), 4 * LONGEST_LINE))
    preamble = read_preamble(text, reading, is_header)
    delimiter = DELIMITERS.get(preamble.delimiter) or shown(preamble.delimiter)
    form = form or f"{delimiter}-separated text"
    return Table(
        name=text.name,
        form=f"{form} with {' and '.join(preamble.remarks) or 'no header'}",
        header=preamble.header,
        sample=preamble.sample,
        read=lambda: _Splitter(preamble).stretches(text.blocks(), live=text.live),
        live=text.live,
        banner=preamble.banner,
        delimiter=preamble.delimiter,
    )


class _Splitter:
    """One pass over a text. A quoted cell may span lines, and so blocks."""

    def __init__(self, preamble: Preamble) -> None:
        self._preamble = preamble
        self._delimiter = preamble.delimiter
        self._reader = partial(csv.reader, delimiter=preamble.delimiter, skipinitialspace=True)
        header = preamble.header or []
        self._width = len(header) or max(map(len, preamble.sample), default=0)
        # Joined exports repeat their header. Single letters could just as well be vertices.
        self._header = header if max(map(len, header), default=0) > 1 else None
        self._numbers = number_columns(preamble.sample, self._width)
        self._held = Block(preamble.start, [])

    def stretches(self, blocks: Iterator[Block], *, live: bool) -> Iterator[Rows]:
        waited_since = time.monotonic()
        for first, lines in blocks:
            if not self._held.lines:
                waited_since = time.monotonic()
            gives_up = live and time.monotonic() - waited_since > _SECONDS_FOR_A_QUOTE
            lines = self._held.lines + lines[max(0, self._preamble.start - first) :]  # noqa: PLW2901
            yield self._split(Block(self._held.first, lines), final=gives_up)
        yield self._split(self._held, final=True)

    def _split(self, block: Block, *, final: bool) -> Rows:
        first, lines = block
        text = "\n".join(lines)
        if "\ufeff" in text:  # the byte-order marks of files that were joined
            lines = [line.removeprefix("\ufeff") for line in lines]
        if self._delimiter == " " and "\t" in text:
            lines = [line.replace("\t", " ") for line in lines]
        self._held = Block(first + len(lines), [])
        columns = plain_columns(lines, self._delimiter, self._numbers)
        if columns and self._are_all_data(columns[0]):
            return Rows(
                np.arange(first, first + len(lines)),
                lambda index: columns[index] if index < len(columns) else [""] * len(lines),
            )
        rows = list(self._reader([*lines, ""]))[:-1]  # an open quote swallows the extra line
        if len(rows) == len(lines) and all(rows) and self._are_all_data([row[0] for row in rows]):
            return self._as_stretch(range(first, first + len(rows)), rows, {})
        return self._split_with_care(Block(first, lines), final=final)

    def _are_all_data(self, cells: Cells) -> bool:
        """Rule out empty rows, comments and headers by the first cells alone, for speed."""
        if isinstance(cells, np.ndarray):
            return not (self._header and self._header[0].isdigit())
        firsts = list(map(str.strip, cells))
        if not all(firsts) or (self._header and self._header[0] in firsts):
            return False
        return {"#", "%"}.isdisjoint(map(itemgetter(0), firsts))

    def _split_with_care(self, block: Block, *, final: bool) -> Rows:
        numbers: list[int] = []
        rows: list[list[str]] = []
        faults = {}
        first, lines = block
        at = 0
        while at < len(lines):
            if not lines[at] or self._is_comment(lines[at]):
                at += 1
                continue
            cells, length = self._row_at(lines, at)
            if not length and not final and sum(map(len, lines[at:])) <= LONGEST_LINE:
                self._held = Block(first + at, lines[at:])
                break
            if length != 1 and not (cells := self._spanning_row(lines[at : at + length])):
                faults[len(rows)], length = _OPEN_QUOTE, 1
            content = trimmed(cells)
            if len(rows) in faults or (content and content != self._header):
                numbers.append(first + at)
                rows.append(cells)
            at += length
        return self._as_stretch(numbers, rows, faults)

    def _is_comment(self, line: str) -> bool:
        return bool(MARKED.match(line)) and (
            bool(COMMENT.match(line)) or not self._preamble.shape.fits(split(line, self._delimiter))
        )

    def _row_at(self, lines: list[str], at: int) -> tuple[list[str], int]:
        """Return a row's cells and its number of lines, which is 0 if they end inside quotes."""
        reader = self._reader(chain(map(lines.__getitem__, range(at, len(lines))), [""]))
        cells = next(reader)
        return cells, reader.line_num if at + reader.line_num <= len(lines) else 0

    def _spanning_row(self, lines: list[str]) -> list[str]:
        """Return the cells of a row of several lines, or none if a stray quote joined those."""
        try:
            return next(self._reader((f"{line}\n" for line in lines), strict=True), [])
        except csv.Error:
            return []

    def _as_stretch(
        self, numbers: Sequence[int], rows: list[list[str]], faults: dict[int, Fault]
    ) -> Rows:
        widths = set(map(len, rows)) or {0}
        overfull = []
        if max(widths) > self._width:
            overfull = [at for at, row in enumerate(rows) if "".join(row[self._width :]).strip()]

        def column(index: int) -> list[str]:
            if index < min(widths):
                return list(map(itemgetter(index), rows))
            return [row[index] if index < len(row) else "" for row in rows]

        return Rows(np.array(numbers, np.int64), column, faults, overfull)
