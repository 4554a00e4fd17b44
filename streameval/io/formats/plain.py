"""The fast way through delimited text: numpy splits a block, and whole numbers stay numbers.

It applies only where it can show that its cells are exactly those that the `csv` module finds.
"""

from __future__ import annotations

import re

import numpy as np

from streameval._base.batches import Array
from streameval.io.formats.table import Cells

_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_REMEMBERED = 2**16
_REFUSES_FRACTIONS = np.lib.NumpyVersion(np.__version__) >= "2.3.0"  # older ones read 1.5 as 1


def number_columns(sample: list[list[str]], width: int) -> list[bool]:
    """Say of each column whether a sample has only whole numbers there."""
    return [
        all(index < len(row) and _WHOLE_NUMBER.fullmatch(row[index]) for row in sample)
        for index in range(width)
    ]


def plain_columns(lines: list[str], delimiter: str, numbers: list[bool]) -> list[Cells] | None:
    """Return the columns of lines that each hold one full row, or else None."""
    text = "\n".join(lines)
    if not text or text.isspace():
        return None
    # numpy takes some letters beyond ASCII for digits, and crashes on others.
    whole = np.uint64 if text.isascii() and _REFUSES_FRACTIONS else object
    kinds = [(str(index), whole if number else object) for index, number in enumerate(numbers)]
    try:
        table = np.loadtxt(lines, kinds, comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
    except (ValueError, TypeError):
        return None
    columns = [
        table[name].tolist() if kind is object else table[name].copy() for name, kind in kinds
    ]
    quotes = text.count('"') if '"' in text else 0
    # With every character accounted for, no number was written as 007 or +7.
    length = len(lines) * len(columns) - 1 + quotes
    for column in columns:
        if isinstance(column, np.ndarray):
            length += _digits(column)
            continue
        cells = "\n" + "\n".join(column)
        if '"' in cells or "\n " in cells or (delimiter == " " and not all(column)):
            return None
        length += len(cells) - len(lines)
    is_exact = len(table) == len(lines) and length == len(text) and not quotes % 2
    return columns if is_exact else None


def _digits(numbers: Array) -> int:
    powers = range(1, len(str(numbers.max())))
    return len(numbers) + sum(int(np.count_nonzero(numbers >= np.uint64(10**p))) for p in powers)


class Numerals:
    """Turns whole numbers into text, and remembers recent ones, since vertices recur."""

    def __init__(self) -> None:
        self._numbers = np.zeros(_REMEMBERED, np.int64)
        self._texts = np.full(_REMEMBERED, "0", object)

    def of(self, numbers: Array) -> Array:
        """Return the text of each number."""
        if numbers.max(initial=0) >= np.uint64(2**63):
            return np.array(list(map(str, numbers.tolist())), object)
        numbers = numbers.astype(np.int64)
        places = numbers & (_REMEMBERED - 1)
        texts = self._texts.take(places)
        new = np.flatnonzero(self._numbers.take(places) != numbers)
        texts[new] = list(map(str, numbers[new].tolist()))
        new = new[np.unique(places[new], return_index=True)[1]]
        self._numbers[places[new]], self._texts[places[new]] = numbers[new], texts[new]
        return texts
