"""The greatest of a changing set of numbers: the heaviest edge, or the next thing to expire."""

from __future__ import annotations

from math import inf

from streameval.engine.containers import records
from streameval.engine.containers.columns import floats, padded

_FAN_OUT = 8  # one cache line of doubles
_ABSENT = -inf


class MaxTree:
    """A tournament tree over indexed values. A change costs O(log n), and often O(1)."""

    def __init__(self) -> None:
        self._inner = 0
        self._node = padded(floats(), 1, _ABSENT)

    def top(self) -> float:
        """Return the greatest value, or minus infinity if there is none."""
        return self._node[0]

    def top_index(self) -> int:
        """Return an index that holds the greatest value."""
        at = 0
        while at < self._inner:
            at = _FAN_OUT * at + 1
            while self._node[at] != self._node[0]:
                at += 1
        return at - self._inner

    def prefetch(self, index: int) -> None:
        """Start to fetch the value at an index."""
        records.prefetch(self._node[min(self._inner + index, len(self._node) - 1)])

    def put(self, index: int, value: float) -> None:
        """Set the value at an index."""
        if self._inner + index >= len(self._node):
            self._grow(index)
        at = self._inner + index
        before = self._node[at]
        self._node[at] = value
        while at > 0 and value != before:
            at = (at - 1) // _FAN_OUT
            above = self._node[at]
            if value < above:
                if before < above:
                    return
                value = self._greatest_child(at)
            before = above
            self._node[at] = value

    def discard(self, index: int) -> None:
        """Remove the value at an index, if there is one."""
        if self._inner + index < len(self._node):
            self.put(index, _ABSENT)

    def _greatest_child(self, at: int) -> float:
        greatest = _ABSENT
        for child in range(_FAN_OUT * at + 1, _FAN_OUT * (at + 1) + 1):
            greatest = max(greatest, self._node[child])
        return greatest

    def _grow(self, index: int) -> None:
        old, first_leaf = self._node, self._inner
        self._inner = 2 * index // (_FAN_OUT - 1) + 1
        self._node = padded(floats(), _FAN_OUT * self._inner + 1, _ABSENT)
        for leaf in range(len(old) - first_leaf):
            self._node[self._inner + leaf] = old[first_leaf + leaf]
        for at in range(self._inner - 1, -1, -1):
            self._node[at] = self._greatest_child(at)
