"""Flat, typed buffers: the only form in which the engine keeps per-vertex and per-edge state.

A column is a ctypes array. Compiled code indexes it as a C array; uncompiled code gets plain
Python numbers from it.
"""

from __future__ import annotations

import ctypes
import functools
import mmap
from contextlib import suppress
from typing import Any, Protocol, TypeVar, cast

import numpy as np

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


def bytes8(size: int = 0) -> Column[int]:
    """Return a zeroed column of unsigned bytes."""
    return zeroed(ctypes.c_ubyte, size)


def ints32(size: int = 0) -> Column[int]:
    """Return a zeroed column of 32-bit integers."""
    return zeroed(ctypes.c_int, size)


def ints64(size: int = 0) -> Column[int]:
    """Return a zeroed column of 64-bit integers."""
    return zeroed(ctypes.c_longlong, size)


def floats(size: int = 0) -> Column[float]:
    """Return a zeroed column of doubles."""
    return zeroed(ctypes.c_double, size)


def zeroed(kind: Any, size: int) -> Column[Any]:
    """Return a zeroed column of any C type."""
    if size * ctypes.sizeof(kind) < _LARGE_BYTES:
        return cast("Column[Any]", (kind * size)() if size else _empty(kind))
    return cast("Column[Any]", (kind * size).from_buffer(_pages(size * ctypes.sizeof(kind))))


def grown(column: Column[Item], size: int, fill: Item | None = None) -> Column[Item]:
    """Return a longer copy of a column, with `fill` or else zeros in the new places."""
    old: Any = getattr(column, "base", column)  # compiled code hands over a view of the array
    new: Any = zeroed(old._type_, size)
    ctypes.memmove(new, old, ctypes.sizeof(old))
    if fill is not None:
        new[len(old)] = fill
        items = np.frombuffer(new, f"V{ctypes.sizeof(old._type_)}")
        items[len(old) + 1 :] = items[len(old)]
    return cast("Column[Item]", new)


@functools.cache
def _empty(kind: Any) -> Any:
    return (kind * 0)()


def _pages(size: int) -> mmap.mmap:
    """Unlike the heap, pages take no memory until written, and go back to the system when freed."""
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):  # a hint that only Linux takes
        pages.madvise(mmap.MADV_HUGEPAGE)
    return pages
