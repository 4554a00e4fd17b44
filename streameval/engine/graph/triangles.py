"""The number of common neighbours of each edge's ends, kept in the tags of both its slots."""

from __future__ import annotations

from streameval.engine.containers import records
from streameval.engine.containers.columns import bytes8, ints32
from streameval.engine.containers.worklist import Worklist
from streameval.engine.graph.edges import Graph

# Beyond this ratio of degrees, hash look-ups beat a scan of the larger block.
_LOPSIDED = 16
# Counting afresh costs about as much as changes whose ends have this share of all squared degrees.
_AFRESH = 0.125
_BLOCKS_AHEAD = 3


class Triangles:
    """Counts by delta, at a cost in proportion to the smaller degree of a changed edge.

    Once the changes since the last read have cost as much as counting afresh would, it leaves the
    rest to one such count. So a long batch costs one pass, and never much more than its changes.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._squared_degrees = 0
        self._spent = 0
        self._is_behind = False
        # for the edge at hand
        self._mark = bytes8()
        self._sides = ints32()
        self._common = ints32()

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        self._mark = bytes8(capacity)
        self._sides = ints32(2 * capacity)
        self._common = ints32(capacity)

    def prefetch(self, vertex: int) -> None:
        """Start to fetch what counting an edge at a vertex reads."""
        if not self._is_behind:
            self._graph.prefetch_block(vertex)

    def count(self, edge: int, step: int) -> None:
        """Count the triangles of a new edge in (step 1), or those of a leaving one out (-1)."""
        graph = self._graph
        small = graph.half[2 * edge].vertex
        large = graph.half[2 * edge + 1].vertex
        if graph.vertex[small].degree > graph.vertex[large].degree:
            small, large = large, small
        fewer, more = graph.vertex[small].degree, graph.vertex[large].degree
        self._squared_degrees += 2 * step * (fewer + more - 1)
        self._spent += fewer + more
        if self._is_behind or self._spent > _AFRESH * self._squared_degrees:
            self._is_behind = True
        elif more // _LOPSIDED > fewer:
            self._spent += fewer - more
            self._add(edge, self._sides_by_hash(small, large), step)
        else:
            self._add(edge, self._sides_by_scan(small, large), step)

    def settle(self, rewired: Worklist) -> None:
        """Bring the counts up to date, given every vertex at which an edge has come or gone."""
        if self._is_behind:
            for index in range(rewired.size):
                self._recount(rewired.items[index], rewired)
        # After a batch that was too long to count by delta, the next is taken to be so too.
        self._is_behind = self._spent > _AFRESH * self._squared_degrees
        self._spent = 0

    def in_clique(self, vertex: int) -> bool:
        """Say whether the neighbours of a vertex are all adjacent to each other."""
        graph = self._graph
        start = graph.vertex[vertex].start
        degree = graph.vertex[vertex].degree
        for slot in range(start, start + degree):
            if graph.slot[slot].tag >> records.COMMON_SHIFT != degree - 1:
                return False
        return True

    def _sides_by_hash(self, small: int, large: int) -> int:
        """List the halves from two vertices to their common neighbours, and return how many."""
        graph = self._graph
        found = 0
        start = graph.vertex[small].start
        for slot in range(start, start + graph.vertex[small].degree):
            half = graph.find(large, graph.slot[slot].neighbor)
            if half >= 0:
                self._sides[found] = half
                self._sides[found + 1] = graph.slot[slot].half
                found += 2
        return found

    def _sides_by_scan(self, small: int, large: int) -> int:
        """Do the same by marking neighbours, in loops that do not branch."""
        graph = self._graph
        found = 0
        first = graph.vertex[small].start
        last = first + graph.vertex[small].degree
        for slot in range(first, last):
            self._mark[graph.slot[slot].neighbor] = 1
        start = graph.vertex[large].start
        for slot in range(start, start + graph.vertex[large].degree):
            other = graph.slot[slot].neighbor
            self._sides[found] = graph.slot[slot].half
            self._common[found] = other
            found += self._mark[other]
            self._mark[other] = 0
        for index in range(found):
            records.prefetch(graph.half[self._sides[index]])
            records.prefetch(graph.vertex[self._common[index]])
        for slot in range(first, last):
            other = graph.slot[slot].neighbor
            self._sides[found] = graph.slot[slot].half
            found += 1 - self._mark[other]
            self._mark[other] = 0
        return found

    def _add(self, edge: int, sides: int, step: int) -> None:
        """Count the triangles on an edge, and one more or fewer on each of their other sides."""
        graph = self._graph
        for index in range(sides):
            records.prefetch(graph.half[self._sides[index]])
        for index in range(sides):
            far = self._sides[index] ^ 1
            records.prefetch(
                graph.slot[graph.vertex[graph.half[far].vertex].start + graph.half[far].position]
            )
        for index in range(sides):
            self._change(self._sides[index] >> 1, step)
        self._change(edge, step * (sides // 2))

    def _change(self, edge: int, step: int) -> None:
        graph = self._graph
        for half in range(2 * edge, 2 * edge + 2):
            vertex = graph.half[half].vertex
            slot = graph.vertex[vertex].start + graph.half[half].position
            graph.slot[slot].tag += step * (1 << records.COMMON_SHIFT)
            if graph.vertex[vertex].dormant:
                graph.wake(half)

    def _recount(self, vertex: int, rewired: Worklist) -> None:
        """Count on each edge of a vertex, but leave an edge to a larger end that is rewired too."""
        graph = self._graph
        graph.vertex[vertex].dormant = 0
        start = graph.vertex[vertex].start
        degree = graph.vertex[vertex].degree
        ours = 0
        for position in range(degree):
            other = graph.slot[start + position].neighbor
            self._mark[other] = 1
            self._sides[ours] = position
            rank = 2 * (graph.vertex[other].degree - degree) + (other > vertex)
            ours += (rank <= 0) | (rewired.holds[other] == 0)
        for index in range(ours + _BLOCKS_AHEAD):
            if index < ours:
                graph.prefetch_block(graph.slot[start + self._sides[index]].neighbor)
            if index >= _BLOCKS_AHEAD:
                self._count_marked(vertex, start + self._sides[index - _BLOCKS_AHEAD])
        for slot in range(start, start + degree):
            self._mark[graph.slot[slot].neighbor] = 0

    def _count_marked(self, vertex: int, near: int) -> None:
        graph = self._graph
        other = graph.slot[near].neighbor
        far = start = graph.vertex[other].start
        common = 0
        for slot in range(start, start + graph.vertex[other].degree):
            common += self._mark[graph.slot[slot].neighbor]
            far = slot if graph.slot[slot].neighbor == vertex else far
        step = common - (graph.slot[near].tag >> records.COMMON_SHIFT)
        graph.slot[near].tag += step * (1 << records.COMMON_SHIFT)
        graph.slot[far].tag += step * (1 << records.COMMON_SHIFT)
