"""What has changed in the graph since it was last asked: the net change, however many events."""

from __future__ import annotations

from typing import Any

import numpy as np

from streameval.engine.clusters.membership import Membership
from streameval.engine.containers.columns import bytes8, grown, ints64
from streameval.engine.containers.worklist import Stack, Worklist
from streameval.engine.graph.edges import Graph
from streameval.engine.graph.vertices import Vertices

# A vertex's code is 0 if it is not there, and else 8 * (its cluster + 1) + one of these.
_CORE = 1
_BORDER = 2
_ATTACHED = 3
_SHARED = 4
_NOISE = 5


class Journal:
    """Starts with all that there is, so what it first gives is the whole graph."""

    def __init__(self, graph: Graph, vertices: Vertices, membership: Membership) -> None:
        self._graph, self._vertices, self._membership = graph, vertices, membership
        self.touched, self._reweighed = Worklist(), Worklist()
        self._deleted = Stack()  # both ends of each edge that was told of, and has gone
        self._is_told = bytes8()  # by edge
        self._codes = ints64()  # by vertex, as told
        self._arrivals = 0
        self.reserve_vertices(len(self._vertices.keys))
        self.reserve_edges(len(self._graph.half) // 2)
        self.start_over()

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        self.touched.reserve(capacity)
        self._codes = grown(self._codes, capacity)

    def reserve_edges(self, capacity: int) -> None:
        """Make room for `capacity` edges."""
        self._reweighed.reserve(capacity)
        self._is_told = grown(self._is_told, capacity)

    def start_over(self) -> None:
        """Give the whole graph next time."""
        self._deleted.clear()
        self._arrivals = 0
        for edge in range(self._graph.edges.issued):
            self._reweighed.push(edge)
        for vertex in range(len(self._codes)):
            self._codes[vertex] = 0
            self.touched.push(vertex)

    def note(self, edge: int) -> None:
        """Hear of an edge's new weight, while it still has its ends."""
        self._reweighed.push(edge)
        if self._is_told[edge] and not self._graph.weights.value[edge]:
            self._is_told[edge] = False
            self._deleted.push(self._graph.half[2 * edge].vertex)
            self._deleted.push(self._graph.half[2 * edge + 1].vertex)

    def take_edges(self) -> tuple[Any, Any]:
        """Return pairs, as `low << 32 | high` in order, with their weights as stored, or 0."""
        graph = self._graph
        count = self._deleted.size // 2
        pairs: Any = np.empty(count + self._reweighed.size, np.int64)
        weights: Any = np.zeros(len(pairs))
        pair_view, weight_view = pairs.data, weights.data
        for at in range(count):
            pair_view[at] = _pair(self._deleted.items[2 * at], self._deleted.items[2 * at + 1])
        self._deleted.clear()
        while self._reweighed.size:
            edge = self._reweighed.pop()
            if graph.weights.value[edge]:
                self._is_told[edge] = True
                pair_view[count] = _pair(
                    graph.half[2 * edge].vertex, graph.half[2 * edge + 1].vertex
                )
                weight_view[count] = graph.weights.value[edge]
                count += 1
        order = pairs[:count].argsort(kind="stable")
        return pairs[order], weights[order]

    def take_vertices(self) -> tuple[list[int], list[int], list[int], list[Any]]:
        """Return vertices with their new codes, and those that have entered with their keys."""
        vertices, entries = [], []
        while self.touched.size:
            vertex = self.touched.pop()
            code = self._code(vertex)
            if code != self._codes[vertex]:
                self._codes[vertex] = code
                vertices.append(vertex)
            if self._vertices.entered[vertex] > self._arrivals:
                entries.append((self._vertices.entered[vertex], vertex))
        self._arrivals = self._vertices.arrivals
        vertices.sort()  # which packs better
        codes = [self._codes[number] for number in vertices]
        newcomers = [entry[1] for entry in sorted(entries)]
        return vertices, codes, newcomers, [self._vertices.keys[number] for number in newcomers]

    def _code(self, vertex: int) -> int:
        graph = self._graph
        if not self._vertices.entered[vertex]:
            return 0
        if graph.vertex[vertex].cluster < 0:
            return _SHARED if self._membership.is_shared[vertex] else _NOISE
        role = _BORDER if graph.vertex[vertex].anchor >= 0 else _ATTACHED
        role = _CORE if graph.vertex[vertex].component >= 0 else role
        return 8 * (graph.vertex[vertex].cluster + 1) + role


def _pair(u: int, v: int) -> int:
    return min(u, v) << 32 | max(u, v)
