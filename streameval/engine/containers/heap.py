"""Worklists whose order does not depend on the order in which they were filled."""

from __future__ import annotations

import numpy as np

from streameval.engine.containers.columns import bytes8, grown, ints32, ints64

_FEW_ITEMS = 128  # are sorted by insertion in less time than a call of numpy takes


class Pile:
    """Integers, each with a rank, that are all pushed before any is popped.

    For a few items, one sort between the two takes half the time of a heap.
    """

    def __init__(self) -> None:
        self.size = 0
        self._items = ints32()
        self._ranks = ints64()

    def push(self, item: int, rank: int) -> None:
        """Add an item."""
        if self.size == len(self._items):
            self._grow()
        self._items[self.size], self._ranks[self.size] = item, rank
        self.size += 1

    def sort(self) -> None:
        """Arrange the items so that the one of the lowest rank is on top."""
        if self.size > _FEW_ITEMS:
            self._sort_many()
            return
        for place in range(1, self.size):
            item, rank, gap = self._items[place], self._ranks[place], place
            while gap and self._ranks[gap - 1] < rank:
                self._items[gap], self._ranks[gap] = self._items[gap - 1], self._ranks[gap - 1]
                gap -= 1
            self._items[gap], self._ranks[gap] = item, rank

    def pop(self) -> int:
        """Remove and return the item on top."""
        self.size -= 1
        return self._items[self.size]

    def _grow(self) -> None:
        self._items = grown(self._items, 2 * self.size + 8)
        self._ranks = grown(self._ranks, 2 * self.size + 8)

    def _sort_many(self) -> None:
        items, ranks = np.asarray(self._items)[: self.size], np.asarray(self._ranks)[: self.size]
        order = np.argsort(-ranks)
        items[:], ranks[:] = items[order], ranks[order]


class Heap:
    """Distinct integers, each with a rank. A push and a pop cost O(log n)."""

    def __init__(self) -> None:
        self.holds = bytes8()
        self.size = 0
        self._items = ints32()
        self._ranks = ints64()

    def reserve(self, capacity: int) -> None:
        """Make room for the integers below `capacity`."""
        self.holds = grown(self.holds, capacity)

    def push(self, item: int, rank: int) -> None:
        """Add an item, unless it is there already."""
        if not self.holds[item]:
            if self.size == len(self._items):
                self._items = grown(self._items, 2 * self.size + 8)
                self._ranks = grown(self._ranks, 2 * self.size + 8)
            self.holds[item] = True
            self.size += 1
            self._lift(self.size - 1, item, rank)

    def pop(self) -> int:
        """Remove and return the item of the lowest rank."""
        lowest = self._items[0]
        self.holds[lowest] = False
        self.size -= 1
        gap = 0
        while 2 * gap + 1 < self.size:
            child = 2 * gap + 1
            child += child + 1 < self.size and self._ranks[child + 1] < self._ranks[child]
            self._put(gap, self._items[child], self._ranks[child])
            gap = child
        self._lift(gap, self._items[self.size], self._ranks[self.size])
        return lowest

    def _lift(self, gap: int, item: int, rank: int) -> None:
        while gap and rank < self._ranks[(gap - 1) >> 1]:
            parent = (gap - 1) >> 1
            self._put(gap, self._items[parent], self._ranks[parent])
            gap = parent
        self._put(gap, item, rank)

    def _put(self, place: int, item: int, rank: int) -> None:
        self._items[place] = item
        self._ranks[place] = rank
