"""The keys that events refer to by place, so that a row need not touch a Python object."""

from __future__ import annotations

from collections.abc import Hashable

from streameval.engine.containers.columns import ints64
from streameval.engine.graph.vertices import Vertices

_LOW_BITS = 0x7FFF_FFFF


class Names:
    """A list of keys, which can remember their numbers in one graph for as long as they hold."""

    def __init__(self, keys: list[Hashable]) -> None:
        self.keys = keys
        self._home: Vertices | None = None
        self._known = ints64()  # by place: when the vertex entered, shifted past its number

    def settle_in(self, vertices: Vertices) -> None:
        """Remember numbers from now on, unless that is done for another graph."""
        if self._home is None:
            self._known = ints64(len(self.keys))
            self._home = vertices

    def find(self, vertices: Vertices, place: int) -> int:
        """Return the number of the key at a place, or -1."""
        if vertices is not self._home:
            return vertices.find(self.keys[place])
        entered, vertex = self._known[place] >> 32, self._known[place] & _LOW_BITS
        if not entered or vertices.entered[vertex] & _LOW_BITS != entered:
            vertex = vertices.find(self.keys[place])
            if vertex >= 0:
                self._known[place] = (vertices.entered[vertex] & _LOW_BITS) << 32 | vertex
        return vertex
