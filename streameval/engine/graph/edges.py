"""The graph itself: edges found by their ends, and each vertex's neighbours side by side.

Edge `e` has two halves, `2e` and `2e + 1`, one at each end, so `half ^ 1` is the opposite half
and `half >> 1` is the edge. Each vertex owns a block of slots, one for each of its halves. Those
of close edges lie at the front. At a hub, those that a change of its degree cannot affect lie
dormant at the back. Throughout the engine, a negative number means "none".
"""

from __future__ import annotations

from streameval.engine.containers import records
from streameval.engine.containers.buffers import Column
from streameval.engine.containers.columns import (
    blank,
    grown,
    ints32,
    no_halves,
    no_slots,
    no_vertices,
    padded,
)
from streameval.engine.containers.sums import ExactSums
from streameval.engine.containers.worklist import IdPool, Worklist

# From this degree on, it pays to keep books on a vertex's neighbours, and not to go through them.
HUB_DEGREE = 1024


class Graph:
    """An undirected graph over dense vertex numbers. Every change takes amortised O(1)."""

    def __init__(self) -> None:
        self.vertex = no_vertices
        self.slot = no_slots
        self.half = no_halves
        self._slots_used = 0
        self.rewirings = 0  # how many edges have come or gone
        # by edge
        self.edges = IdPool()
        self.weights = ExactSums()
        self._next_in_bucket = ints32()
        self._bucket = padded(ints32(), 1, -1)
        # What a weight of 1 is stored as. Ageing raises it in place of lowering every weight.
        self.unit = 1.0
        self.hub_degree = HUB_DEGREE

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        known = len(self.vertex)
        self.vertex = grown(self.vertex, capacity)
        for vertex in range(known, capacity):
            self.vertex[vertex].component = self.vertex[vertex].parent = -1
            self.vertex[vertex].anchor = self.vertex[vertex].cluster = -1

    def reserve_edges(self, capacity: int) -> None:
        """Make room for `capacity` edges, a power of two, when every edge id is in use."""
        self.half = grown(self.half, 2 * capacity)
        self.weights.reserve(capacity)
        self._next_in_bucket = ints32(capacity)
        self._bucket = padded(ints32(), 2 * capacity, -1)
        for edge in range(self.edges.issued):
            self._file(edge)

    def prefetch(self, u: int, v: int, may_rewire: bool) -> None:
        """Start to fetch what a change between two vertices reads first."""
        if may_rewire:
            records.prefetch(self.vertex[u])
            records.prefetch(self.vertex[v])
        records.prefetch(self._bucket[self._hash(u, v)])

    def prefetch_edge(self, u: int, v: int) -> int:
        """Start to fetch the first edge that `find` will look at, and return it or -1."""
        edge = self._bucket[self._hash(u, v)]
        if edge >= 0:
            records.prefetch(self.half[2 * edge])
            records.prefetch(self.weights.value[edge])
            records.prefetch(self._next_in_bucket[edge])
        return edge

    def prefetch_slots(self, edge: int) -> None:
        """Start to fetch the two slots of an edge."""
        records.prefetch(self.slot[self.slot_of(2 * edge)])
        records.prefetch(self.slot[self.slot_of(2 * edge + 1)])

    def prefetch_ends_of_block(self, vertex: int) -> None:
        """Start to fetch the last slot and the last close one, which an edge takes or leaves."""
        if self.vertex[vertex].degree:
            start = self.vertex[vertex].start
            records.prefetch(self.slot[start + self.vertex[vertex].degree - 1])
            records.prefetch(self.slot[start + max(self.vertex[vertex].close_degree - 1, 0)])

    def prefetch_block(self, vertex: int) -> None:
        """Start to fetch the first slots of a vertex."""
        start = self.vertex[vertex].start
        for slot in range(start, start + min(self.vertex[vertex].degree, 60), 5):
            records.prefetch(self.slot[slot])

    def prefetch_neighbors(self, vertex: int) -> None:
        """Start to fetch the first neighbours of a vertex."""
        start = self.vertex[vertex].start
        for slot in range(start, start + min(self.vertex[vertex].degree, 200)):
            records.prefetch(self.vertex[self.slot[slot].neighbor])

    def prefetch_far_ends(self, first: int, last: int) -> None:
        """Start to fetch what `set_close` changes at the far ends of some slots."""
        for slot in range(first, last):
            records.prefetch(self.half[self.slot[slot].half])
            records.prefetch(self.vertex[self.slot[slot].neighbor])
        for slot in range(first, last):
            other = self.slot[slot].neighbor
            records.prefetch(self.slot[self.slot_of(self.slot[slot].half ^ 1)])
            records.prefetch(self.slot[self.vertex[other].start + self.vertex[other].close_degree])
        for slot in range(first, last):
            other = self.slot[slot].neighbor
            boundary = self.vertex[other].start + self.vertex[other].close_degree
            records.prefetch(self.half[self.slot[boundary].half])

    def prefetch_for(self, stack: Worklist) -> None:
        """Start to fetch the slots of the vertex that is next but one."""
        if stack.size > 1:
            self.prefetch_block(stack.items[stack.size - 2])

    def find(self, u: int, v: int) -> int:
        """Return the half at `u` of the edge between two vertices, or -1."""
        edge = self._bucket[self._hash(u, v)]
        while edge >= 0:
            records.prefetch(self.weights.value[edge])
            records.prefetch(self._next_in_bucket[edge])
            first, second = self.half[2 * edge].vertex, self.half[2 * edge + 1].vertex
            if min(first, second) == min(u, v) and max(first, second) == max(u, v):
                return 2 * edge + (first != u)
            edge = self._next_in_bucket[edge]
        return -1

    def slot_of(self, half: int) -> int:
        """Return the slot that lists a half."""
        return self.vertex[self.half[half].vertex].start + self.half[half].position

    def link(self, u: int, v: int) -> int:
        """Create and return an edge that is not close and has no weight yet."""
        edge = self.edges.take()
        self.rewirings += 1
        self._append(u, v, 2 * edge)
        self._append(v, u, 2 * edge + 1)
        self._file(edge)
        return edge

    def unlink(self, edge: int) -> None:
        """Delete an edge that is not close."""
        self._unfile(edge)
        self.rewirings += 1
        for half in range(2 * edge, 2 * edge + 2):
            vertex = self.half[half].vertex
            if self.vertex[vertex].dormant:
                self.wake(half)
                self.lull(half)
                self.vertex[vertex].dormant -= 1
            self.vertex[vertex].degree -= 1
            self._shift(half, self.vertex[vertex].degree)
            self.half[half].vertex = -1
        self.edges.give(edge)

    def is_close(self, edge: int) -> bool:
        """Say whether an edge lies at the front of its blocks."""
        return self.half[2 * edge].position < self.vertex[self.half[2 * edge].vertex].close_degree

    def set_close(self, edge: int, close: bool) -> None:
        """Move an edge across the boundary between close edges and others."""
        for half in range(2 * edge, 2 * edge + 2):
            self.wake(half)
            vertex = self.half[half].vertex
            boundary = self.vertex[vertex].close_degree
            self._shift(half, boundary if close else boundary - 1)
            self.vertex[vertex].close_degree = boundary + 1 if close else boundary - 1

    def lull(self, half: int) -> None:
        """Move a half that is neither close nor dormant among the dormant ones."""
        vertex = self.half[half].vertex
        self.vertex[vertex].dormant += 1
        self._shift(half, self.vertex[vertex].degree - self.vertex[vertex].dormant)

    def wake(self, half: int) -> None:
        """Move a half out from among the dormant ones, if it is there."""
        vertex = self.half[half].vertex
        boundary = self.vertex[vertex].degree - self.vertex[vertex].dormant
        if self.half[half].position >= boundary:
            self._shift(half, boundary)
            self.vertex[vertex].dormant -= 1

    def _hash(self, u: int, v: int) -> int:
        # Every product stays below 2**63, so C and Python agree.
        mixed = min(u, v) * 1_540_483_477 + max(u, v) * 1_013_904_223
        mixed = ((mixed ^ (mixed >> 31)) & 0x7FFF_FFFF) * 2_146_121_005
        return (mixed >> 24) & (len(self._bucket) - 1)

    def _file(self, edge: int) -> None:
        bucket = self._hash(self.half[2 * edge].vertex, self.half[2 * edge + 1].vertex)
        self._next_in_bucket[edge] = self._bucket[bucket]
        self._bucket[bucket] = edge

    def _unfile(self, edge: int) -> None:
        bucket = self._hash(self.half[2 * edge].vertex, self.half[2 * edge + 1].vertex)
        earlier = self._bucket[bucket]
        if earlier == edge:
            self._bucket[bucket] = self._next_in_bucket[edge]
            return
        while self._next_in_bucket[earlier] != edge:
            earlier = self._next_in_bucket[earlier]
        self._next_in_bucket[earlier] = self._next_in_bucket[edge]

    def _append(self, vertex: int, other: int, half: int) -> None:
        position = self.vertex[vertex].degree
        if position == self.vertex[vertex].room:
            self._enlarge(vertex)
        self._fill(self.vertex[vertex].start + position, other, half, 0)
        self.half[half].vertex = vertex
        self.half[half].position = position
        self.vertex[vertex].degree = position + 1
        self._shift(half, position - self.vertex[vertex].dormant)

    def _shift(self, half: int, position: int) -> None:
        """Put a half at another position in its block, in exchange for the one there."""
        vacated = self.half[half].position
        if vacated == position:
            return
        start = self.vertex[self.half[half].vertex].start
        old, new = start + vacated, start + position
        neighbor, tag = self.slot[old].neighbor, self.slot[old].tag
        self.half[self.slot[new].half].position = vacated
        self._fill(old, self.slot[new].neighbor, self.slot[new].half, self.slot[new].tag)
        self._fill(new, neighbor, half, tag)
        self.half[half].position = position

    def _fill(self, slot: int, neighbor: int, half: int, tag: int) -> None:
        self.slot[slot].neighbor = neighbor
        self.slot[slot].half = half
        self.slot[slot].tag = tag

    def _enlarge(self, vertex: int) -> None:
        room = 2 * self.vertex[vertex].room + 2
        if self._slots_used + room > len(self.slot):
            self._repack(room)
        self._move_block(vertex, self.slot, room)

    def _repack(self, extra: int) -> None:
        """Copy every block to a fresh column, leaving abandoned blocks and idle room behind."""
        old = self.slot
        self.slot = blank(no_slots, extra + 9 * self.edges.count // 2 + 2 * len(self.vertex))
        self._slots_used = 0
        for vertex in range(len(self.vertex)):
            self._move_block(vertex, old, (3 * self.vertex[vertex].degree + 1) // 2)

    def _move_block(self, vertex: int, old: Column[records.Slot], room: int) -> None:
        start = self.vertex[vertex].start
        for slot in range(start, start + self.vertex[vertex].degree):
            new = self._slots_used + slot - start
            self._fill(new, old[slot].neighbor, old[slot].half, old[slot].tag)
        self.vertex[vertex].start = self._slots_used
        self.vertex[vertex].room = room
        self._slots_used += room
