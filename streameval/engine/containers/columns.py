"""Flat, typed columns: the only form in which the engine keeps per-vertex and per-edge state.

An array of its own costs compiled code some 500 bytes and 5 µs, which is most of a small graph.
So short columns are slices of a shared one, the shelf, which is freed with the last of them.
"""

from __future__ import annotations

import ctypes
from typing import Any

from streameval.engine.containers import records
from streameval.engine.containers.buffers import Column, Item, zeroed

SHORT_COLUMN = 32
_SHELF_LENGTH = 128

_shelves: dict[Any, tuple[Any, int]] = {}  # by C type, each with the length that is taken

_no_bytes = zeroed(ctypes.c_ubyte, 0)
_no_ints32 = zeroed(ctypes.c_int, 0)
_no_ints64 = zeroed(ctypes.c_longlong, 0)
_no_floats = zeroed(ctypes.c_double, 0)
no_vertices: Column[records.Vertex] = zeroed(records.KINDS["Vertex"], 0)
no_slots: Column[records.Slot] = zeroed(records.KINDS["Slot"], 0)
no_halves: Column[records.Half] = zeroed(records.KINDS["Half"], 0)
no_contributions: Column[records.Contribution] = zeroed(records.KINDS["Contribution"], 0)
no_heaps: Column[records.HeapEnds] = zeroed(records.KINDS["HeapEnds"], 0)
no_members: Column[records.Member] = zeroed(records.KINDS["Member"], 0)
no_nodes: Column[records.Node] = zeroed(records.KINDS["Node"], 0)
no_arcs: Column[records.Arc] = zeroed(records.KINDS["Arc"], 0)


def blank(like: Column[Item], size: int) -> Column[Item]:
    """Return a zeroed column of the same type as another."""
    if not records.IS_COMPILED:  # where a slice would be a copy
        return zeroed(like._type_, size)  # type: ignore[attr-defined]
    kind = like.base._type_  # type: ignore[attr-defined]
    if size > SHORT_COLUMN:
        return zeroed(kind, size)
    shelf, taken = _shelves.pop(kind, (None, 0))  # so that no other thread has it
    if shelf is None or taken + size > _SHELF_LENGTH:
        like = zeroed(kind, _SHELF_LENGTH)
        shelf, taken = like, 0
    like = shelf
    _shelves[kind] = shelf, taken + size
    return like[taken : taken + size]  # type: ignore[no-any-return]


def grown(column: Column[Item], size: int) -> Column[Item]:
    """Return a longer copy of a column, with zeros in the new places."""
    longer = blank(column, size)
    for index in range(len(column)):
        longer[index] = column[index]
    return longer


def padded(column: Column[Item], size: int, filling: Item) -> Column[Item]:
    """Return a longer copy of a column, with a number in the new places."""
    longer = grown(column, size)
    for index in range(len(column), size):
        longer[index] = filling
    return longer


def bytes8(size: int = 0) -> Column[int]:
    """Return a zeroed column of unsigned bytes."""
    return blank(_no_bytes, size) if size else _no_bytes


def ints32(size: int = 0) -> Column[int]:
    """Return a zeroed column of 32-bit integers."""
    return blank(_no_ints32, size) if size else _no_ints32


def ints64(size: int = 0) -> Column[int]:
    """Return a zeroed column of 64-bit integers."""
    return blank(_no_ints64, size) if size else _no_ints64


def floats(size: int = 0) -> Column[float]:
    """Return a zeroed column of doubles."""
    return blank(_no_floats, size) if size else _no_floats
