"""Remembers each vertex's cluster at the last report, and collects the fresh pairs since."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from streameval.engine.containers.columns import grown, ints32, padded
from streameval.engine.containers.worklist import Worklist
from streameval.engine.forecast.fresh import FreshGraph, modularity_from
from streameval.engine.forecast.pairs import PairSet
from streameval.engine.graph.edges import Graph
from streameval.engine.graph.vertices import Vertices

# The flags of a pair. One with neither had an edge at the last report, which has gone since.
_FRESH = 1
_NEW = 2


class Forecast:
    """An event costs O(1), and a report the pairs and the moves since the last.

    A vertex may leave and come back under another number. So pairs go by *seats*: the numbers
    that the members had at the last report.

    Attributes:
        moved: The vertices that have entered or changed their cluster since the last report.
    """

    def __init__(self, graph: Graph, vertices: Vertices) -> None:
        self.moved = Worklist()
        self._graph = graph
        self._vertices = vertices
        self._pairs = PairSet()
        self._seat = ints32()  # by vertex, or -1
        self._absent: dict[Hashable, int] = {}  # the seats of those who have left
        self._cluster = ints32()  # by seat
        self._keys: list[Hashable] = []  # by seat
        # Zero, except while a measure is being taken.
        self._by_seat = ints32()
        self._by_cluster = ints32()
        self.reserve_vertices(len(self._vertices.keys))
        for vertex in range(len(self._seat)):
            self.moved.push(vertex)

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices, and as many seats."""
        if capacity > len(self._keys):
            self.moved.reserve(capacity)
            self._seat = padded(self._seat, capacity, -1)
            self._cluster = grown(self._cluster, capacity)
            self._by_seat = ints32(capacity)
            self._by_cluster = ints32(capacity + 1)
            self._keys.extend([None] * (capacity - len(self._keys)))

    def arrive(self, vertex: int) -> None:
        """Note a vertex that has entered the graph."""
        if self._absent:
            self._seat[vertex] = self._absent.pop(self._vertices.keys[vertex], -1)

    def depart(self, vertex: int) -> None:
        """Note a vertex that is about to leave the graph."""
        if self._seat[vertex] >= 0:
            self._absent[self._vertices.keys[vertex]] = self._seat[vertex]
            self._seat[vertex] = -1

    def prefetch(self, u: int, v: int) -> None:
        """Start to fetch what an event on a pair changes."""
        if self._seat[u] >= 0 and self._seat[v] >= 0:
            self._pairs.prefetch(self._seat[u], self._seat[v])

    def added_to(self, u: int, v: int, had_edge: bool) -> None:
        """Note a pair that has been added to or set."""
        if self._seat[u] >= 0 and self._seat[v] >= 0:
            self._pairs.mark(self._seat[u], self._seat[v], 0 if had_edge else _NEW, _FRESH)

    def unlinking(self, edge: int) -> None:
        """Note an edge that goes. If it comes back before the next report, it is not new."""
        one = self._seat[self._graph.half[2 * edge].vertex]
        other = self._seat[self._graph.half[2 * edge + 1].vertex]
        if one >= 0 and other >= 0:
            self._pairs.mark(one, other, 0, 0)

    def predictive(self) -> tuple[int, float | None]:
        """Return the number of new pairs, and the modularity of the old clusters on them."""
        pairs = self._pairs
        count = inside = squares = 0
        for index in range(pairs.size):
            if pairs.flags(index) & _NEW:
                one, other = self._cluster[pairs.low(index)], self._cluster[pairs.high(index)]
                count += 1
                inside += one == other
                # When a volume grows from n to n + 1, its square grows by 2n + 1.
                squares += 2 * self._by_cluster[one] + 1
                self._by_cluster[one] += 1
                squares += 2 * self._by_cluster[other] + 1
                self._by_cluster[other] += 1
        self._clear_scratch()
        return count, modularity_from(count, inside, squares) if count else None

    def fresh_graph(self, fewest_pairs: int) -> FreshGraph | None:
        """Return the graph of the fresh pairs, unless there are too few."""
        pairs = self._pairs
        if pairs.size < fewest_pairs:
            return None
        fresh = FreshGraph(pairs.size, min(2 * pairs.size, len(self._keys)))
        for index in range(pairs.size):
            if pairs.flags(index) & _FRESH:
                u = self._place_in(fresh, pairs.low(index))
                v = self._place_in(fresh, pairs.high(index))
                fresh.add_pair(u, v, pairs.flags(index) & _NEW != 0)
        self._clear_scratch()
        return fresh if fresh.pairs >= fewest_pairs else None

    def start_afresh(self) -> None:
        """Take the settled clusters as those of the last report. Nothing in here can fail."""
        while self.moved.size:
            vertex = self.moved.pop()
            cluster = self._graph.vertex[vertex].cluster if vertex < len(self._graph.vertex) else -1
            self._seat[vertex] = vertex if cluster >= 0 else -1
            self._cluster[vertex] = cluster
            self._keys[vertex] = self._vertices.keys[vertex] if cluster >= 0 else None
        self._absent.clear()
        self._pairs.clear()

    def state(self, numbers: Any) -> dict[str, Any]:
        """Return it as flat data. Seats become places: in `numbers`, and then among the absent."""
        seats = np.asarray(self._seat)[numbers]
        seats = np.append(seats, np.fromiter(self._absent.values(), np.int32))
        seated = np.flatnonzero(seats >= 0)
        place_of = np.zeros(len(self._keys), np.int32)
        place_of[seats[seated]] = seated
        clusters = np.full(len(seats), -1, np.int32)
        clusters[seated] = np.unique(np.asarray(self._cluster)[seats[seated]], return_inverse=True)[
            1
        ]
        lows, highs, flags = self._pairs.arrays()
        return {
            "absent": list(self._absent),
            "clusters": clusters,
            "sources": place_of[lows],
            "targets": place_of[highs],
            "flags": flags,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up a state, once the vertices are back and numbered by their places."""
        present = len(self._vertices.numbers)
        keys = [*self._vertices.keys[:present], *state["absent"]]
        _check_forecast(state, len(keys))
        self.reserve_vertices(len(keys))
        for seat, cluster in enumerate(state["clusters"].tolist()):
            if cluster < 0:
                continue
            self._cluster[seat], self._keys[seat] = cluster, keys[seat]
            # An absent one may have been half way back in when an exception came.
            vertex = seat if seat < present else self._vertices.find(keys[seat])
            if vertex >= 0:
                self._seat[vertex] = seat
            else:
                self._absent[keys[seat]] = seat
        sources, targets = state["sources"].tolist(), state["targets"].tolist()
        for u, v, flags in zip(sources, targets, state["flags"].tolist(), strict=True):
            self._pairs.mark(u, v, 0, flags)

    def _place_in(self, fresh: FreshGraph, seat: int) -> int:
        """Return a seat's vertex in a fresh graph, which is added if need be."""
        if not self._by_seat[seat]:
            cluster = self._cluster[seat]
            if not self._by_cluster[cluster]:
                self._by_cluster[cluster] = fresh.clusters + 1
            fresh.add_vertex(self._keys[seat], self._by_cluster[cluster] - 1)
            self._by_seat[seat] = len(fresh.keys)
        return self._by_seat[seat] - 1

    def _clear_scratch(self) -> None:
        if len(self._by_seat) < self._pairs.size:
            for seat in range(len(self._by_seat)):
                self._by_seat[seat] = self._by_cluster[seat + 1] = 0
            self._by_cluster[0] = 0
            return
        for index in range(self._pairs.size):
            low, high = self._pairs.low(index), self._pairs.high(index)
            self._by_seat[low] = self._by_seat[high] = 0
            self._by_cluster[self._cluster[low]] = self._by_cluster[self._cluster[high]] = 0


def _check_forecast(state: Mapping[str, Any], seats: int) -> None:
    clusters, flags = state["clusters"], state["flags"]
    ends = np.concatenate([state["sources"], state["targets"]])
    if not (
        len(clusters) == seats
        and (clusters < seats).all()
        and ((ends >= 0) & (ends < seats)).all()
        and (clusters[ends] >= 0).all()
        and (state["sources"] != state["targets"]).all()
        and np.isin(flags, (0, _FRESH, _FRESH | _NEW)).all()
    ):
        raise ValueError("its fresh pairs are inconsistent")
