"""Single vertices move to the part that suits them best.

A vertex remembers its lead: by how much weight it preferred its part to the runner-up. Whatever
works against that is taken off, and only when the lead is gone does the vertex look again.
"""

from __future__ import annotations

from streameval.engine.containers import records
from streameval.engine.containers.heap import Heap
from streameval.engine.containers.worklist import Worklist
from streameval.engine.graph.edges import Graph
from streameval.engine.leiden.links import Links
from streameval.engine.leiden.parts import Parts
from streameval.engine.scores.tallies import Tallies

# A lead is at least this share of the strength, so that many events pay for a hub's look.
_LEAST_LEAD = 0.07943


class Moves:
    """Moves vertices until none has lost its lead.

    Attributes:
        moved: The vertices that have moved since the last read.
    """

    def __init__(self, graph: Graph, tallies: Tallies, parts: Parts, links: Links) -> None:
        self.moved = Worklist()
        self._graph = graph
        self._tallies = tallies
        self._parts = parts
        self._links = links
        self._doubtful = Heap()

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        self.moved.reserve(capacity)
        self._doubtful.reserve(capacity)

    def prefetch_around(self, vertex: int) -> None:
        """Start to fetch the parts of a vertex's neighbours, and any weights of its edges."""
        graph = self._graph
        first = graph.vertex[vertex].start
        last = first + graph.vertex[vertex].degree
        for slot in range(first, last):
            records.prefetch(self._parts.of[graph.slot[slot].neighbor])
        for slot in range(first, last if self._tallies.uneven else first):
            records.prefetch(graph.weights.value[graph.slot[slot].half >> 1])

    def weaken(self, vertex: int, weight: float) -> None:
        """Take some weight off a vertex's lead."""
        self._parts.member[vertex].lead -= weight
        if self._parts.member[vertex].lead <= 0:
            self._doubtful.push(vertex, self._parts.member[vertex].entered)

    def move(self, vertex: int, part: int) -> None:
        """Put a vertex in another part, which works against its neighbours outside that."""
        graph, parts = self._graph, self._parts
        start = graph.vertex[vertex].start
        records.prefetch(self.moved.holds[vertex])
        records.prefetch(parts.member[vertex])
        for slot in range(start, start + graph.vertex[vertex].degree):
            records.prefetch(parts.member[graph.slot[slot].neighbor])
        before = parts.of[vertex]
        parts.note_change(vertex, 2 * parts.member[vertex].strength)
        parts.put(vertex, part)
        parts.note_change(vertex, 2 * parts.member[vertex].strength)
        parts.member[vertex].lead = 0
        self.moved.push(vertex)
        for slot in range(start, start + graph.vertex[vertex].degree):
            other = graph.slot[slot].neighbor
            if parts.of[other] != part:
                weight = self._weight(slot)
                self.weaken(other, 2 * weight if parts.of[other] == before else weight)

    def settle(self) -> None:
        """Let every vertex that has lost its lead look again."""
        while self._doubtful.size:
            self._look(self._doubtful.pop())

    def _look(self, vertex: int) -> None:
        graph, parts, links = self._graph, self._parts, self._links
        links.reserve(len(parts.birth))
        strength = parts.member[vertex].strength
        first = graph.vertex[vertex].start
        last = first + graph.vertex[vertex].degree
        self.prefetch_around(vertex)
        rounder = 2 * strength
        count = 0
        for slot in range(first, last):
            weight = self._weight(slot) + rounder - rounder
            if weight:
                part = parts.of[graph.slot[slot].neighbor]
                links.keys[count] = part
                count += links.weight[part] == 0
                links.weight[part] += weight
        links.count = count
        part = links.best_part(parts.of[vertex], strength, 0.0)
        if part != parts.of[vertex]:
            self.move(vertex, part if part >= 0 else parts.open())
        parts.member[vertex].lead = strength * max(links.margin, _LEAST_LEAD)

    def _weight(self, slot: int) -> float:
        graph = self._graph
        return graph.weights.value[graph.slot[slot].half >> 1] if self._tallies.uneven else 1.0
