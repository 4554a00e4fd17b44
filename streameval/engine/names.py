"""The keys that events refer to by place, so that a row need not touch a Python object."""

from __future__ import annotations

from collections.abc import Hashable

from streameval.engine.containers import records
from streameval.engine.containers.columns import ints64
from streameval.engine.graph.vertices import Vertices

_LOW_BITS = 0x7FFF_FFFF


class Names:
    """A list of keys, which can remember their numbers in one graph for as long as they hold."""

    def __init__(self, keys: list[Hashable]) -> None:
        self.keys = keys
        self._home: Vertices | None = None
        self._known = ints64()  # by place: when the vertex entered, shifted past its number
        self._departures = 0  # from its home, when it settled there

    def settle_in(self, vertices: Vertices) -> None:
        """Remember numbers from now on, unless that is done for another graph."""
        if self._home is None:
            self._known = ints64(len(self.keys))
            self._departures = vertices.departures
            self._home = vertices

    def prefetch(self, vertices: Vertices, place: int) -> None:
        """Start to fetch the number of the key at a place."""
        if vertices is self._home:
            records.prefetch(self._known[place])
        else:
            vertices.prefetch(self.keys[place])

    def find(self, vertices: Vertices, place: int) -> int:
        """Return the number of the key at a place, or -1."""
        if vertices is not self._home:
            return vertices.find(self.keys[place])
        entered, vertex = self._known[place] >> 32, self._known[place] & _LOW_BITS
        # A number can have passed to another vertex only if some vertex has left.
        none_has_left = vertices.departures == self._departures
        if entered and (none_has_left or vertices.entered[vertex] & _LOW_BITS == entered):
            return vertex
        vertex = vertices.find(self.keys[place])
        if vertex >= 0:
            self._known[place] = (vertices.entered[vertex] & _LOW_BITS) << 32 | vertex
        return vertex
