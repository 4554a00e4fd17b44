"""Sets of small integers: what a stage has still to look at, and which ids are free."""

from __future__ import annotations

from streameval.engine.containers.columns import bytes8, grown, ints32


class Worklist:
    """Distinct integers in order of arrival, with constant-time push, pop and lookup."""

    def __init__(self) -> None:
        self.items = ints32()
        self.holds = bytes8()
        self.size = 0

    def reserve(self, capacity: int) -> None:
        """Make room for the integers below `capacity`."""
        self.items = grown(self.items, capacity + 1)
        self.holds = grown(self.holds, capacity)

    def push(self, item: int) -> None:
        """Add an item, unless it is there already."""
        self.items[self.size] = item  # a branch here would often be mispredicted
        self.size += 1 - self.holds[item]
        self.holds[item] = True

    def pop(self) -> int:
        """Remove and return the newest item."""
        self.size -= 1
        item = self.items[self.size]
        self.holds[item] = False
        return item

    def clear(self) -> None:
        """Remove every item."""
        while self.size:
            self.pop()


class Stack:
    """Integers that are listed for a moment, in any number."""

    def __init__(self) -> None:
        self.items = ints32()
        self.size = 0

    def push(self, item: int) -> None:
        """Add an item."""
        if self.size == len(self.items):
            self.items = grown(self.items, max(2 * self.size, 8))
        self.items[self.size] = item
        self.size += 1

    def clear(self) -> None:
        """Remove every item, and give back the memory that a large batch took."""
        if self.size > 4096:
            self.items = ints32()
        self.size = 0


class IdPool:
    """Hands out dense ids and reuses returned ones, so columns stay as short as the peak."""

    def __init__(self) -> None:
        self.issued = 0
        self.count = 0
        self._returned = ints32()

    def take(self) -> int:
        """Return an id that is not in use."""
        self.count += 1
        if self.count <= self.issued:
            return self._returned[self.issued - self.count]
        self.issued += 1
        return self.issued - 1

    def give(self, number: int) -> None:
        """Take an id back."""
        spare = self.issued - self.count
        if spare == len(self._returned):
            self._returned = grown(self._returned, 2 * spare + 8)
        self._returned[spare] = number
        self.count -= 1
