"""Flat, typed columns: the only form in which the engine keeps per-vertex and per-edge state."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from streameval.engine.containers.buffers import Column, Item, zeroed

_FEW_ITEMS = 32

# Many columns of a small graph stay empty, so all share these.
_no_bytes = zeroed(ctypes.c_ubyte, 0)
_no_ints32 = zeroed(ctypes.c_int, 0)
_no_ints64 = zeroed(ctypes.c_longlong, 0)
_no_floats = zeroed(ctypes.c_double, 0)


def bytes8(size: int = 0) -> Column[int]:
    """Return a zeroed column of unsigned bytes."""
    if size:
        return zeroed(ctypes.c_ubyte, size)
    return _no_bytes


def ints32(size: int = 0) -> Column[int]:
    """Return a zeroed column of 32-bit integers."""
    if size:
        return zeroed(ctypes.c_int, size)
    return _no_ints32


def ints64(size: int = 0) -> Column[int]:
    """Return a zeroed column of 64-bit integers."""
    if size:
        return zeroed(ctypes.c_longlong, size)
    return _no_ints64


def floats(size: int = 0) -> Column[float]:
    """Return a zeroed column of doubles."""
    if size:
        return zeroed(ctypes.c_double, size)
    return _no_floats


def grown(column: Column[Item], size: int, fill: Item | None = None) -> Column[Item]:
    """Return a longer copy of a column, with `fill` or else zeros in the new places."""
    old: Any = getattr(column, "base", column)  # compiled code hands over a view of the array
    new: Any = zeroed(old._type_, size)
    kept = len(old)
    if kept:
        ctypes.memmove(new, old, ctypes.sizeof(old))
    if fill is not None:
        for index in range(kept, min(size, kept + _FEW_ITEMS)):
            new[index] = fill
        if size > kept + _FEW_ITEMS:
            items = np.frombuffer(new, f"V{ctypes.sizeof(old._type_)}")
            items[kept + 1 :] = items[kept]
    longer: Column[Item] = new
    return longer
