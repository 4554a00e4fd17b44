"""Where the memory of a column comes from.

A column is a ctypes array. Compiled code indexes it as a C array; uncompiled code gets plain
Python numbers from it.
"""

from __future__ import annotations

import ctypes
import mmap
from contextlib import suppress
from typing import Any, Protocol, TypeVar

Item = TypeVar("Item")

_LARGE_BYTES = 2**19


class Column(Protocol[Item]):
    """An array of fixed length."""

    def __len__(self) -> int:
        """Return the number of items."""

    def __getitem__(self, index: int, /) -> Item:
        """Return an item."""

    def __setitem__(self, index: int, item: Item, /) -> None:
        """Replace an item."""


def zeroed(kind: Any, size: int) -> Column[Any]:
    """Return a zeroed column of any C type."""
    length = size * ctypes.sizeof(kind)
    column: Column[Any] = (
        (kind * size)() if length < _LARGE_BYTES else (kind * size).from_buffer(_pages(length))
    )
    return column


def _pages(size: int) -> mmap.mmap:
    """Unlike the heap, pages take no memory until written, and go back to the system when freed."""
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):  # a hint that only Linux takes
        pages.madvise(mmap.MADV_HUGEPAGE)
    return pages
