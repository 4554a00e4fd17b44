"""The records that the stages share. The engine's cost is cache misses, so they are packed.

This module is not compiled: `records.pxd` declares the same to C. Reach a field through its
column, as in `vertex[v].degree`. A record in a local variable is a copy in compiled code.
"""

from __future__ import annotations

import ctypes
import threading
from typing import Annotated, Any, TypeVar, get_type_hints

Int32 = Annotated[int, ctypes.c_int]
Int64 = Annotated[int, ctypes.c_longlong]
Double = Annotated[float, ctypes.c_double]
_Record = TypeVar("_Record", bound=type[ctypes.Structure])

# A slot's tag is its edge's number of common neighbours, shifted past the standings at the far end
# and at the near end, which take two bits each.
COMMON_SHIFT = 4
FAR_SHIFT = 2
NEAR_STANDING = 0b0011
FAR_STANDING = 0b1100

IS_COMPILED = False
KINDS: dict[str, Any] = {}  # to compiled code, the names of these classes mean the C types


def _record(cls: _Record) -> _Record:
    hints = get_type_hints(cls, include_extras=True)
    cls._fields_ = [(name, hint.__metadata__[0]) for name, hint in hints.items()]
    KINDS[cls.__name__] = cls
    return cls


@_record
class Vertex(ctypes.Structure):
    """One cache line. Each stage writes only its own fields."""

    # graph
    start: Int64  # its first slot
    degree: Int32
    close_degree: Int32
    dormant: Int32  # how many slots at the back a change of degree can pass over
    room: Int32  # the length of its block
    # closeness
    cut: Double  # the key that parts its k nearest from the rest
    floor: Int32  # the degree down to which its dormant edges stay as they are
    # cores
    component: Int32  # negative unless it is a core
    level: Int64  # greater than that of its parent in the spanning forest
    parent: Int32
    # membership
    anchor: Int32  # its cluster if it is a core or a border
    lead: Int32  # if it is attached, the least by which its cluster leads the vote
    cluster: Int32


@_record
class Slot(ctypes.Structure):
    """An edge as one of its ends lists it."""

    neighbor: Int32
    half: Int32
    tag: Int32


@_record
class Half(ctypes.Structure):
    """Where one end of an edge is listed."""

    vertex: Int32
    position: Int32


@_record
class Contribution(ctypes.Structure):
    """Weight in a window, as a node of its account's heap and of the queue of all."""

    time: Double
    weight: Double
    account: Int32
    left: Int32
    right: Int32
    earlier: Int32
    later: Int32
    padding: Int32  # spelt out, or numpy cannot view the column


@_record
class HeapEnds(ctypes.Structure):
    """The contributions to one account."""

    oldest: Int32
    newest: Int32
    latest: Double  # the time of the newest


@_record
class Member(ctypes.Structure):
    """What the rule `Leiden` keeps on a vertex, and changes with each of its edges."""

    strength: Double  # its weighted degree, as the volumes count it
    lead: Double  # by how much weight it prefers its part to the runner-up
    entered: Int64  # a copy from `Vertices`, which saves a cache miss
    is_touched: Int32  # whether an edge of it has changed in the moment at hand
    is_opposed: Int32  # whether such a change works against its part


@_record
class Node(ctypes.Structure):
    """A vertex, or a group of them, in the review of a part."""

    first: Int64  # its arcs
    last: Int64
    size: Double
    group_size: Double  # that of the group which it founds
    founder: Int32  # on the level below
    next_in_group: Int32
    waits: Int32  # whether it has yet to look for a better part


@_record
class Arc(ctypes.Structure):
    """Weight from one node to another."""

    weight: Double
    target: Int32


def prefetch(item: Any) -> None:
    """In compiled code, start to fetch an item of a column from memory, and do not wait for it."""


def thread_id() -> int:
    """Return a number above 0 for the current thread, which takes compiled code no Python call."""
    return threading.get_ident()
