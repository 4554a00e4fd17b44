"""Closeness by rank: an edge is close if it is among the k most similar at both of its ends.

Seen from one end, cosine similarity orders edges as overlap² / size does, where overlap is the
number of common neighbours plus 2 and size is the other end's degree plus 1. Each vertex keeps a
cut midway between its k-th best such key and the next, and each slot its edge's standing at both
ends: 0 below the cut, 1 at it, 2 above. While no standing at a vertex changes, its cut is still
right, so it need not be ranked again. Nor need one where many edges tie, as in a clique, while
fewer than k are above its cut and at least k are not below it.
"""

from __future__ import annotations

from fractions import Fraction
from math import sqrt

from streameval.engine.clusters.cores import Cores
from streameval.engine.containers import records
from streameval.engine.containers.columns import floats, grown, ints32
from streameval.engine.containers.worklist import Stack, Worklist
from streameval.engine.density.similarity import BySimilarity
from streameval.engine.graph.edges import Graph
from streameval.engine.graph.triangles import Triangles

# Two keys that differ are different floats too, if overlap² times any size is below this.
EXACT_PRODUCTS = 2.0**52
_NO_CUT = 0.0
_NO_KEY = -1.0
_HALVES_AT_ONCE = 64
_HUB_OVER_LONG = 32


def _key(common: int, other_degree: int) -> float:
    """An edge in no triangle has a negative key, which is below every cut."""
    return (2 * (common > 0) - 1) * (common + 2.0) * (common + 2.0) / (other_degree + 1.0)


def _standing(key: float, cut: float) -> int:
    return (key >= cut) + (key > cut)


class ByRank(BySimilarity):
    """Mutual k nearest neighbours among the edges that lie in a triangle."""

    def __init__(
        self, graph: Graph, cores: Cores, triangles: Triangles, k: int, min_neighbors: int
    ) -> None:
        super().__init__(graph, cores, triangles)
        self._k = k
        self._min_neighbors = min_neighbors
        self._unranked = Worklist()
        self._restood = Stack()  # halves whose new standing the far end has yet to learn
        self._most_common_in_floats = 0
        self._long_block = self._graph.hub_degree // _HUB_OVER_LONG  # shorter ones are just ranked
        # by vertex: its edges above the cut, and those not below it
        self._above, self._within = ints32(), ints32()
        # for the vertex at hand
        self._keys = floats()
        self._best = floats()

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        BySimilarity.reserve_vertices(self, capacity)
        self._unranked.reserve(capacity)
        self._most_common_in_floats = int(sqrt(EXACT_PRODUCTS / (capacity + 1))) - 2
        self._above, self._within = grown(self._above, capacity), grown(self._within, capacity)
        self._keys = floats(capacity)
        self._best = floats(min(self._k, capacity) + 1)

    def unlinking(self, edge: int) -> None:
        """Note an edge that is about to be deleted."""
        graph = self._graph
        BySimilarity.unlinking(self, edge)
        for half in range(2 * edge, 2 * edge + 2):
            if graph.slot[graph.slot_of(half)].tag & records.NEAR_STANDING:
                self._unranked.push(graph.half[half].vertex)

    def _find_flips(self) -> None:
        for index in range(max(self._rewired.size - 2, 0), self._rewired.size):
            self._prefetch_rivals(self._rewired.items[index])
        BySimilarity._find_flips(self)
        for index in range(self._unranked.size):
            if index + 2 < self._unranked.size:
                self._graph.prefetch_block(self._unranked.items[index + 2])
            if index + 1 < self._unranked.size:
                self._prefetch_rivals(self._unranked.items[index + 1])
            self._rank(self._unranked.items[index])
        self._unranked.clear()
        told = 0
        while told < self._restood.size:
            told = self._tell_far_ends(told)
        self._restood.clear()

    def _prefetch_rivals(self, vertex: int) -> None:
        """Start to fetch the first neighbours that share a triangle with a vertex."""
        graph = self._graph
        start = graph.vertex[vertex].start
        for slot in range(start, start + min(graph.vertex[vertex].degree, 200)):
            records.prefetch(graph.vertex[graph.slot[slot].neighbor * (graph.slot[slot].tag != 0)])

    def _check(self, vertex: int) -> None:
        """Find the vertices at which an edge of a rewired vertex has crossed the cut."""
        graph = self._graph
        start = graph.vertex[vertex].start
        degree = graph.vertex[vertex].degree
        cut = graph.vertex[vertex].cut
        self._cores.stale.push(vertex)
        crossed = 0
        for slot in range(start, start + degree - graph.vertex[vertex].dormant):
            other = graph.slot[slot].neighbor
            tag = graph.slot[slot].tag
            if not tag:  # it is in no triangle and was in none, so no degree bears on it
                continue
            common = tag >> records.COMMON_SHIFT
            unsure = common > self._most_common_in_floats
            near = _standing(_key(common, graph.vertex[other].degree), cut)
            far = _standing(_key(common, degree), graph.vertex[other].cut)
            crossed |= unsure | (near != tag & records.NEAR_STANDING)
            crossed_there = unsure | (far << records.FAR_SHIFT != tag & records.FAR_STANDING)
            if crossed_there and not (self._unranked.holds[other] or self._restand(slot, far)):
                self._unranked.push(other)
                graph.prefetch_block(other)
            if graph.vertex[other].degree < self._min_neighbors:
                self._cores.stale.push(other)  # its neighbours may now be, or not be, a clique
            if graph.vertex[other].dormant:
                self._alert_hub(vertex, slot)
        if crossed:
            self._unranked.push(vertex)

    def _restand(self, slot: int, standing: int) -> bool:
        """Try to change one standing at a slot's far end. Say whether the cut there still holds."""
        graph = self._graph
        vertex = graph.slot[slot].neighbor
        if not self._long_block <= graph.vertex[vertex].degree <= self._most_common_in_floats:
            return False
        own = graph.slot_of(graph.slot[slot].half ^ 1)
        before = graph.slot[own].tag & records.NEAR_STANDING
        graph.slot[own].tag += standing - before
        self._restood.push(graph.slot[own].half)
        self._above[vertex] += (standing > 1) - (before > 1)
        self._within[vertex] += (standing > 0) - (before > 0)
        return self._above[vertex] < self._k <= self._within[vertex]

    def _is_calm(self, hub: int, other: int, common: int) -> bool:
        cut = self._graph.vertex[other].cut
        return cut == _NO_CUT or _key(common, self._graph.vertex[hub].floor) < cut

    def _rank(self, vertex: int) -> None:
        """Find a vertex's cut and standings."""
        graph = self._graph
        start = graph.vertex[vertex].start
        degree = graph.vertex[vertex].degree
        most_common = hubs = 0
        for index in range(degree):
            common = graph.slot[start + index].tag >> records.COMMON_SHIFT
            other = graph.slot[start + index].neighbor if common else vertex  # spares a cache miss
            most_common = max(most_common, common)
            hubs |= graph.vertex[other].dormant
            self._keys[index] = _key(common, graph.vertex[other].degree)
        cut = graph.vertex[vertex].cut = self._cut_for(degree)
        if most_common > self._most_common_in_floats:
            self._break_false_ties(vertex)
        above = within = 0
        for index in range(degree):
            tag = graph.slot[start + index].tag
            standing = _standing(self._keys[index], cut)
            above += standing > 1
            within += standing > 0
            change = standing - (tag & records.NEAR_STANDING)
            if change:
                graph.slot[start + index].tag = tag + change
                self._restood.push(graph.slot[start + index].half)
                records.prefetch(graph.half[graph.slot[start + index].half])
        self._above[vertex], self._within[vertex] = above, within
        for slot in range(start, start + (degree if hubs else 0)):
            if graph.vertex[graph.slot[slot].neighbor].dormant:
                self._alert_hub(vertex, slot)

    def _cut_for(self, count: int) -> float:
        """Let each key sink through the k + 1 best so far. With no more than k, any will do."""
        k = self._k
        if count <= k:
            return _NO_CUT
        for place in range(k + 1):
            self._best[place] = _NO_CUT
        for index in range(count):
            key = self._keys[index]
            if key > self._best[k]:
                for place in range(k + 1):
                    held = self._best[place]
                    self._best[place] = max(held, key)
                    key = min(held, key)
        if self._best[k] == _NO_CUT:
            return _NO_CUT
        midway = (self._best[k - 1] + self._best[k]) / 2
        return midway if midway > self._best[k] else self._best[k - 1]

    def _tell_far_ends(self, first: int) -> int:
        """Copy some new standings to the opposite slots, list their flips, and return the end."""
        graph = self._graph
        last = min(first + _HALVES_AT_ONCE, self._restood.size)
        for index in range(first, last):
            records.prefetch(graph.half[self._restood.items[index]])
        for index in range(first, last):
            records.prefetch(graph.slot[graph.slot_of(self._restood.items[index] ^ 1)])
        for index in range(first, last):
            half = self._restood.items[index]
            standing = graph.slot[graph.slot_of(half)].tag & records.NEAR_STANDING
            opposite = graph.slot_of(half ^ 1)
            tag = graph.slot[opposite].tag & ~records.FAR_STANDING
            graph.slot[opposite].tag = tag | standing << records.FAR_SHIFT
            close = standing > 0 and tag & records.NEAR_STANDING > 0
            if close != graph.is_close(half >> 1):
                self._flips.push(half & ~1 | close)
        return last

    def _break_false_ties(self, vertex: int) -> None:
        """Put below the cut the keys that only rounding has made level with it."""
        graph = self._graph
        tied = {}
        places = self._k
        for index in range(graph.vertex[vertex].degree):
            places -= self._keys[index] > graph.vertex[vertex].cut
            if self._keys[index] == graph.vertex[vertex].cut:
                slot = graph.vertex[vertex].start + index
                overlap = (graph.slot[slot].tag >> records.COMMON_SHIFT) + 2
                size = graph.vertex[graph.slot[slot].neighbor].degree + 1
                tied[index] = Fraction(overlap) ** 2 / size
        least = sorted(tied.values(), reverse=True)[places - 1] if tied else 0
        for index in tied:
            if tied[index] < least:
                self._keys[index] = _NO_KEY
