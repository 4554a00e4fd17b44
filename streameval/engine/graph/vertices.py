"""The users' vertex ids (keys), and the dense numbers that stand for them in the engine."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from streameval._base.values import checked_key
from streameval.engine.containers import records
from streameval.engine.containers.columns import bytes8, grown, ints32, ints64, padded
from streameval.engine.containers.worklist import IdPool


def _small_integer(key: Hashable) -> int:
    """Return an integer key that fits in 31 bits, and -1 for any other."""
    return key if type(key) is int and 0 <= key < 2_147_483_648 else -1


class Vertices:
    """The vertices that are in the graph now.

    Numbers are reused, so they show in no result. `entered` gives the order that does: it counts
    arrivals from 1, and is 0 for a number that is not in use.
    """

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}
        self.keys: list[Hashable] = []
        self.entered = ints64()
        self.pinned = bytes8()
        self._pool = IdPool()
        # A dict look-up takes four cache misses in a row. For integer keys, a table of recent
        # keys with their numbers takes one.
        self._recent = padded(ints64(), 1, -1)
        self._place = ints32()
        self.arrivals = self.departures = 0

    def reserve(self, capacity: int) -> None:
        """Make room for `capacity` vertices, a power of two."""
        self.entered = grown(self.entered, capacity)
        self.pinned = grown(self.pinned, capacity)
        recent, self._recent = self._recent, padded(ints64(), 2 * capacity, -1)
        self._place = ints32(capacity)
        for place in range(len(recent)):
            self._remember(recent[place] >> 32, recent[place] & 0x7FFF_FFFF)
        self.keys.extend([None] * (capacity - len(self.keys)))

    def in_entry_order(self) -> tuple[Any, Any]:
        """Return the numbers in use by their time of entry, and each number's place among them."""
        entered = np.asarray(self.entered)
        numbers = np.argsort(entered)[np.count_nonzero(entered == 0) :]
        places = np.zeros(len(self.keys), np.int32)
        places[numbers] = np.arange(len(numbers))
        return numbers, places

    def prefetch(self, key: Hashable) -> None:
        """Start to fetch the number of a key."""
        records.prefetch(self._recent[_small_integer(key) & (len(self._recent) - 1)])

    def find(self, key: Hashable) -> int:
        """Return the number of a key, or -1."""
        small = _small_integer(key)
        if small < 0:
            try:
                return self.numbers.get(key, -1)
            except TypeError:
                checked_key(key)
                raise
        place = small & (len(self._recent) - 1)
        if self._recent[place] >> 32 != small:
            vertex = self.numbers.get(key, -1)
            if vertex < 0:
                return -1
            self._remember(small, vertex)
        return self._recent[place] & 0x7FFF_FFFF

    def add(self, key: Hashable) -> int:
        """Give a new key a number."""
        vertex = self._pool.take()
        self.numbers[key] = vertex
        self.keys[vertex] = key
        self.arrivals += 1
        self.entered[vertex] = self.arrivals
        self._remember(_small_integer(key), vertex)
        return vertex

    def drop(self, vertex: int) -> None:
        """Free a number and forget its key."""
        del self.numbers[self.keys[vertex]]
        self.keys[vertex] = None
        self.entered[vertex] = 0
        self.departures += 1
        self._forget(vertex)
        self._pool.give(vertex)

    def _remember(self, small: int, vertex: int) -> None:
        if small >= 0:
            self._place[vertex] = small & (len(self._recent) - 1)
            self._recent[self._place[vertex]] = small << 32 | vertex

    def _forget(self, vertex: int) -> None:
        if self._recent[self._place[vertex]] & 0x7FFF_FFFF == vertex:
            self._recent[self._place[vertex]] = -1
