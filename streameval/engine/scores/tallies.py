"""The sums behind the measures, changed by each edge and each vertex that moves.

An edge is of one of three kinds: inside a cluster, between two clusters, or loose, with an
unclustered end. The weight of each kind is summed for the graph and for every cluster. All
measures follow from those sums by addition, so none suffers from cancellation.
"""

from __future__ import annotations

from math import fsum

from streameval.engine.containers import records
from streameval.engine.containers.columns import floats, grown, ints32, ints64
from streameval.engine.containers.maxtree import MaxTree
from streameval.engine.containers.sums import ExactSums, SquareSum, is_exact
from streameval.engine.containers.worklist import Worklist
from streameval.engine.graph.edges import Graph
from streameval.engine.scores.roster import Roster

_INSIDE = 0
_BETWEEN = 1
_LOOSE = 2
_KINDS = 3
_EDGES_AHEAD = 8


def _kind(cluster: int, other: int) -> int:
    return _LOOSE if cluster < 0 or other < 0 else _INSIDE if cluster == other else _BETWEEN


class Tallies:
    """Coverage, modularity and performance, over the whole graph or its clustered part."""

    def __init__(self, graph: Graph, roster: Roster, weighted: bool, max_weight: float) -> None:
        self._graph = graph
        self._roster = roster
        self.weighted = weighted
        self._max_weight = max_weight
        self._heavier = MaxTree()  # only the edges that outweigh max_weight
        self._totals = ExactSums(_KINDS)
        self._squares = SquareSum()
        self._clustered_squares = SquareSum()
        self._lone_volume = ExactSums()
        self.uneven = 0  # edges that count for other than 1; without any, no weight need be read
        # The edges whose weights may have changed since they were booked, and what each had then.
        self._booked, self._behind = floats(), Worklist()
        # by cluster
        self.edges_inside = ints64()
        self._weights = ExactSums()
        self._volume = floats()
        self._clustered_volume = floats()
        self._stale = Worklist()
        self.changed = Worklist()  # those in which a member or an edge has come or gone
        self._altered = Worklist()  # those in which a member or any weight has
        self._by_volume = MaxTree()  # as of the last `take_altered`
        # the edges of the vertex that is moving, by the cluster at their far end, from -1
        self._bundle_weight = floats()
        self._bundle_edges = ints32()
        self._bundled = ints32()

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        self._lone_volume.reserve(capacity)

    def prefetch(self, vertex: int) -> None:
        """Start to fetch what an edge at a vertex changes."""
        records.prefetch(self._lone_volume.value[vertex])

    def counted(self, weight: float) -> float:
        """Return what an edge of some weight counts for in the measures."""
        return weight if self.weighted or not weight else 1.0

    def reweigh(self, edge: int, before: float, after: float) -> None:
        """Take account of an edge's new weight; a weight of zero means that there is no edge.

        If it was there and stays, that waits for `catch_up`, which books only the net change.
        """
        before, after = self.counted(before), self.counted(after)
        self.uneven += (after not in (0, 1)) - (before not in (0, 1))
        if before == after:
            return
        is_behind = edge < len(self._booked) and self._behind.holds[edge]
        if not (before and after):
            if is_behind:
                before, self._booked[edge] = self._booked[edge], after
            self._rebook_edge(edge, before, after)
        elif not is_behind:
            if edge >= len(self._booked):
                self._booked = grown(self._booked, len(self._graph.weights.value))
                self._behind.reserve(len(self._booked))
            self._booked[edge] = before
            self._behind.push(edge)

    def catch_up(self) -> None:
        """Book the weights that have waited, before any vertex with an edge moves."""
        while self._behind.size:
            edge = self._behind.pop()
            self._prefetch_behind(self._behind.items[max(self._behind.size - _EDGES_AHEAD, 0)])
            weight = self.counted(self._graph.weights.value[edge])
            if weight != self._booked[edge]:
                self._rebook_edge(edge, self._booked[edge], weight)

    def move(self, vertex: int, cluster: int) -> None:
        """Take account of a vertex that is about to move, at the cost of its degree."""
        graph = self._graph
        if cluster >= len(self._volume):
            self._reserve_clusters(2 * cluster + 4)
        self.prefetch(vertex)
        graph.prefetch_neighbors(vertex)
        before = graph.vertex[vertex].cluster
        if before >= 0:
            self.changed.push(before)
            self._stale.push(before)
        if cluster >= 0:
            self.changed.push(cluster)
            self._stale.push(cluster)
        first = graph.vertex[vertex].start
        last = first + graph.vertex[vertex].degree
        for slot in range(first, last if self.uneven else first):
            records.prefetch(graph.weights.value[graph.slot[slot].half >> 1])
        # The edges to one cluster are booked together, for as long as their sum is exact.
        bundles = 0
        for slot in range(first, last):
            other = graph.vertex[graph.slot[slot].neighbor].cluster
            held = self._bundle_weight[other + 1]
            weight = graph.weights.value[graph.slot[slot].half >> 1] if self.uneven else 1.0
            self._bundled[bundles] = other
            bundles += held == 0
            if not is_exact(held, weight):
                self._rebook(vertex, before, cluster, other)
            self._bundle_weight[other + 1] += weight
            self._bundle_edges[other + 1] += 1
        for index in range(bundles):
            self._rebook(vertex, before, cluster, self._bundled[index])

    def settle(self) -> None:
        """Square the volumes that have changed."""
        while self._stale.size:
            cluster = self._stale.pop()
            self._altered.push(cluster)
            cell = _KINDS * cluster
            volume = 2 * self._weights.value[cell + _INSIDE] + self._weights.value[cell + _BETWEEN]
            self._clustered_squares.replace(self._clustered_volume[cluster], volume)
            self._clustered_volume[cluster] = volume
            volume += self._weights.value[cell + _LOOSE]
            self._squares.replace(self._volume[cluster], volume)
            self._volume[cluster] = volume

    def take_altered(self) -> set[int]:
        """Return the clusters whose figures, as stored, may differ from those at the last call.

        Any edge changes the conductance of one that holds most of the volume.
        """
        clusters = {self._by_volume.top_index()} if self._by_volume.top() >= 0 else set()
        while self._altered.size:
            cluster = self._altered.pop()
            clusters.add(cluster)
            if self._roster.size[cluster]:
                self._by_volume.put(cluster, self._volume[cluster])
            else:
                self._by_volume.discard(cluster)
        if self._by_volume.top() >= 0:
            clusters.add(self._by_volume.top_index())
        return clusters

    def coverage(self, whole: bool) -> float:
        """Return the share of the weight that lies inside clusters."""
        total = self._total(whole)
        return self._totals.value[_INSIDE] / total if total else 1.0

    def modularity(self, whole: bool) -> float:
        """Return coverage less what random edges with the same degrees would give."""
        total = self._total(whole)
        if not total:
            return 1.0
        squares = self._squares if whole else self._clustered_squares
        return self._totals.value[_INSIDE] / total - squares.over_square_of(2 * total)

    def performance(self, whole: bool, vertices: int) -> float:
        """Return the share of pairs, among two or more vertices, that the clusters get right."""
        pairs = vertices * (vertices - 1) // 2
        balance = 2 * self._totals.value[_INSIDE] - self._total(whole)
        if self.weighted and balance:
            balance /= max(self._max_weight * self._graph.unit, self._heavier.top())
        return (balance + (pairs - self._roster.pairs_inside)) / pairs

    def unit(self) -> float:
        """Return what a weight of 1 is stored as."""
        return self._graph.unit if self.weighted else 1.0

    def volume(self, cluster: int) -> float:
        """Return the sum of the weighted degrees of a cluster's members, as stored."""
        return self._volume[cluster]

    def conductance(self, cluster: int) -> float:
        """Return the weight that leaves a cluster, over the lesser volume of the two sides."""
        cell = _KINDS * cluster
        cut = self._weights.value[cell + _BETWEEN] + self._weights.value[cell + _LOOSE]
        if not cut:
            return 0.0
        if 4 * self._volume[cluster] < 3 * self._total(True):
            return cut / self._volume[cluster]
        # The other side's volume is a difference, which only exact parts keep from cancelling.
        parts = [-part for part in self._weights.parts(cell + _INSIDE)]
        for kind in range(_KINDS):
            parts += 2 * self._totals.parts(kind)
            parts += [-part for part in self._weights.parts(cell + kind)]
        return cut / min(self._volume[cluster], fsum(parts))

    def _prefetch_behind(self, edge: int) -> None:
        records.prefetch(self._booked[edge])
        records.prefetch(self._graph.half[2 * edge])
        records.prefetch(self._graph.weights.value[edge])
        self._heavier.prefetch(edge)

    def _total(self, whole: bool) -> float:
        clustered = self._totals.value[_INSIDE] + self._totals.value[_BETWEEN]
        return clustered + self._totals.value[_LOOSE] if whole else clustered

    def _rebook_edge(self, edge: int, before: float, after: float) -> None:
        graph = self._graph
        if self.weighted and after > self._max_weight * graph.unit:
            self._heavier.put(edge, after)
        elif self._heavier.top() > 0:
            self._heavier.discard(edge)
        u = graph.half[2 * edge].vertex
        v = graph.half[2 * edge + 1].vertex
        cluster = graph.vertex[u].cluster
        if not (before and after) and cluster >= 0 and cluster == graph.vertex[v].cluster:
            self.changed.push(cluster)
        if is_exact(after, -before):
            self._book(u, v, after - before, (after > 0) - (before > 0))
        else:
            self._book(u, v, -before, 0)
            self._book(u, v, after, 0)

    def _book(self, u: int, v: int, amount: float, edges: int) -> None:
        """Add weight, of either sign, and edges between two vertices."""
        graph = self._graph
        cluster = graph.vertex[u].cluster
        other = graph.vertex[v].cluster
        kind = _kind(cluster, other)
        self._totals.add(kind, amount)
        self._book_end(u, cluster, kind, amount)
        if kind == _INSIDE:
            self.edges_inside[cluster] += edges
        else:
            self._book_end(v, other, kind, amount)

    def _rebook(self, vertex: int, before: int, after: int, other: int) -> None:
        """Move the near end of the bundle of edges to a cluster, or to none, with their vertex."""
        weight, edges = self._bundle_weight[other + 1], self._bundle_edges[other + 1]
        self._bundle_weight[other + 1] = self._bundle_edges[other + 1] = 0
        was, now = _kind(before, other), _kind(after, other)
        self._book_end(vertex, before, was, -weight)
        self._book_end(vertex, after, now, weight)
        if was != now:
            self._totals.add(was, -weight)
            self._totals.add(now, weight)
            if was == _INSIDE:
                self.edges_inside[other] -= edges
            else:
                self._book_end(-1, other, was, -weight)
            if now == _INSIDE:
                self.edges_inside[other] += edges
            else:
                self._book_end(-1, other, now, weight)

    def _book_end(self, vertex: int, cluster: int, kind: int, amount: float) -> None:
        if cluster >= 0:
            self._weights.add(_KINDS * cluster + kind, amount)
            self._stale.push(cluster)
        else:
            before = self._lone_volume.value[vertex]
            self._lone_volume.add(vertex, amount)
            self._squares.replace(before, self._lone_volume.value[vertex])

    def _reserve_clusters(self, capacity: int) -> None:
        self.edges_inside = grown(self.edges_inside, capacity)
        self._weights.reserve(_KINDS * capacity)
        self._volume = grown(self._volume, capacity)
        self._clustered_volume = grown(self._clustered_volume, capacity)
        self._stale.reserve(capacity)
        self.changed.reserve(capacity)
        self._altered.reserve(capacity)
        self._bundle_weight = floats(capacity + 1)
        self._bundle_edges = ints32(capacity + 1)
        self._bundled = ints32(capacity + 2)
