"""Linked lists of small integers, side by side in flat columns."""

from __future__ import annotations

from streameval.engine.containers import records
from streameval.engine.containers.columns import grown, ints32, padded


class Chains:
    """Numbered lists, of which each item is in at most one. Every operation costs O(1)."""

    def __init__(self) -> None:
        self.first = ints32()  # by chain
        self._next = ints32()  # each chain is a ring
        self._previous = ints32()

    def reserve_chains(self, capacity: int) -> None:
        """Make room for the chains below `capacity`."""
        self.first = padded(self.first, capacity, -1)

    def reserve_items(self, capacity: int) -> None:
        """Make room for the items below `capacity`."""
        self._next = grown(self._next, capacity)
        self._previous = grown(self._previous, capacity)

    def prefetch(self, item: int) -> None:
        """Start to fetch an item's links."""
        records.prefetch(self._next[item])
        records.prefetch(self._previous[item])

    def append(self, chain: int, item: int) -> None:
        """Put an item at the end of a chain."""
        first = self.first[chain]
        if first < 0:
            self.first[chain] = self._next[item] = self._previous[item] = item
        else:
            last = self._previous[first]
            self._previous[item] = last
            self._next[item] = first
            self._next[last] = self._previous[first] = item

    def remove(self, chain: int, item: int) -> None:
        """Take an item out of its chain."""
        following, preceding = self._next[item], self._previous[item]
        self._next[preceding] = following
        self._previous[following] = preceding
        if self.first[chain] == item:
            self.first[chain] = following if following != item else -1

    def after(self, chain: int, item: int) -> int:
        """Return the next item of a chain, or -1."""
        return self._next[item] if self._next[item] != self.first[chain] else -1

    def listed(self, chain: int) -> list[int]:
        """Return the items of a chain, at the cost of their number."""
        items = []
        item = self.first[chain]
        while item >= 0:
            items.append(item)
            item = self.after(chain, item)
        return items
