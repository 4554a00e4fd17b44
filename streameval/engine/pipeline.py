"""The stages, wired in order: graph, closeness, cores, membership, tallies.

A change is recorded at once and marks what it may affect. The first read after it settles those
marks, so an event costs what it changed and a batch costs at most one pass.
"""

from __future__ import annotations

from collections.abc import Hashable

from streameval._base.values import exact_decimal
from streameval.engine.clusters.closeness import Closeness
from streameval.engine.clusters.cores import Cores, GivenCores
from streameval.engine.clusters.forest import Forest
from streameval.engine.clusters.membership import Membership
from streameval.engine.containers.sums import ExactSums
from streameval.engine.density.nearest import ByRank
from streameval.engine.density.similarity import ByThreshold
from streameval.engine.density.weight import ByWeight
from streameval.engine.forecast.stage import Forecast
from streameval.engine.graph.edges import Graph
from streameval.engine.graph.triangles import Triangles
from streameval.engine.graph.vertices import Vertices
from streameval.engine.journal import Journal
from streameval.engine.leiden.stage import ByModularity
from streameval.engine.scores.roster import Roster
from streameval.engine.scores.tallies import Tallies
from streameval.rules import DenGraph, Given, Leiden, Nearest, Rule, Scan

_FIRST_CAPACITY = 4


class Pipeline:
    """A graph with its clusters and measures under one rule.

    Attributes:
        unfinished: The changes that have begun and not ended. An exception leaves it above 0, and
            then only the weights and the vertices can be trusted.
    """

    def __init__(
        self,
        rule: Rule,
        weighted: bool,
        max_weight: float,
        ageing: bool,
        truth: dict[Hashable, Hashable] | None = None,
    ) -> None:
        self.vertices = Vertices()
        self.graph = Graph()
        # The weight in each direction, by half, for the one rule that needs it.
        self.arcs = ExactSums() if isinstance(rule, DenGraph) and rule.mutual else None
        self.roster = Roster(self.graph, self.vertices)
        self.tallies = Tallies(self.graph, self.roster, weighted, max_weight)
        self._choose_stages(rule, ageing)
        attach = getattr(rule, "attach", False)
        self.membership = Membership(self.graph, self.cores, self.roster, self.tallies, attach)
        self.journal: Journal | None = None
        self.forecast: Forecast | None = None  # from the first report on
        self.unfinished = self.version = 0
        self._settled_version = 0
        self._edge_capacity = 0
        if truth is not None:
            self.roster.score_against(truth)

    def enter(self, key: Hashable) -> int:
        """Return the number of a vertex, creating it if need be."""
        vertex = self.vertices.find(key)
        if vertex < 0:
            if len(self.vertices.numbers) == len(self.vertices.keys):
                self._reserve_vertices(max(2 * len(self.vertices.keys), _FIRST_CAPACITY))
            vertex = self.vertices.add(key)
            self.cores.stale.push(vertex)
            self.roster.arrive(vertex)
            if self.journal is not None:
                self.journal.touched.push(vertex)
            if self.forecast is not None:
                self.forecast.arrive(vertex)
            self.version += 1
        return vertex

    def started_forecast(self) -> Forecast:
        """Return the forecast, which is made at the first call."""
        if self.forecast is None:
            self.forecast = Forecast(self.graph, self.vertices)
            self.roster.since_report = self.forecast.moved
        return self.forecast

    def assign(self, key: Hashable, label: Hashable) -> None:
        """Change or, with None, remove the label of a vertex under the rule `Given`."""
        self.unfinished += 1
        self.cores.assign(key, label)
        self.version += 1
        self.unfinished -= 1

    def regroup(self, key: Hashable, group: Hashable) -> None:
        """Change or, with None, remove the true group of a vertex."""
        self.unfinished += 1
        self.roster.regroup(key, group)
        self.unfinished -= 1

    def release(self, vertex: int) -> None:
        """Delete a vertex if it has no edge and is not pinned."""
        if self.graph.vertex[vertex].degree or self.vertices.pinned[vertex]:
            return
        if self.forecast is not None:
            self.forecast.depart(vertex)
        self.cores.relabel(vertex, -1)
        self.membership.drop(vertex)
        self.roster.depart(vertex)
        self.vertices.drop(vertex)
        self.version += 1

    def prefetch(self, u: int, v: int) -> None:
        """Start to fetch what a single event between two vertices reads."""
        self.graph.prefetch(u, v, True)
        self.closeness.prefetch(u)
        self.closeness.prefetch(v)
        self.tallies.prefetch(u)
        self.tallies.prefetch(v)
        # These must wait for what the first line fetches.
        self.graph.prefetch_edge(u, v)
        self.graph.prefetch_ends_of_block(u)
        self.graph.prefetch_ends_of_block(v)

    def connect(self, u: int, v: int) -> int:
        """Return the half at `u` of an edge, created if need be. A new one needs a weight next."""
        half = self.graph.find(u, v)
        if half >= 0:
            return half
        if self.graph.edges.count == self._edge_capacity:
            self._reserve_edges(max(2 * self._edge_capacity, _FIRST_CAPACITY))
        edge = self.graph.link(u, v)
        self.closeness.linked(edge)
        self.membership.rewired(u, v, 1)
        return 2 * edge

    def reweighed(self, edge: int, before: float) -> None:
        """Take account of the weight that an edge now has in the graph; zero deletes it."""
        after = self.graph.weights.value[edge]
        if not after:
            self.graph.prefetch_slots(edge)
            if self.forecast is not None:
                self.forecast.unlinking(edge)
        self.tallies.reweigh(edge, before, after)
        if self.journal is not None:
            self.journal.note(edge)
        self.version += 1
        self.closeness.reweighed(edge, before)
        if not after:
            self._unlink(edge)

    def conclude(self, rescaled: float) -> None:
        """End the changes of one moment. `rescaled` is a factor that they put on all weights."""
        self.closeness.conclude(rescaled)

    def is_settled(self) -> bool:
        """Say whether a read would find all whole and up to date."""
        return self._settled_version == self.version and not self.unfinished

    def settle(self) -> None:
        """Bring clusters and measures up to date."""
        if self._settled_version != self.version:
            self.unfinished += 1
            self.tallies.catch_up()
            self.closeness.settle()
            self.cores.settle()
            self.membership.settle()
            self.tallies.settle()
            self._settled_version = self.version
            self.unfinished -= 1

    def _unlink(self, edge: int) -> None:
        u = self.graph.half[2 * edge].vertex
        v = self.graph.half[2 * edge + 1].vertex
        self.closeness.unlinking(edge)
        if self.graph.is_close(edge):
            self.cores.flip(edge, False)
        self.graph.unlink(edge)
        self.membership.rewired(u, v, -1)
        self.release(u)
        self.release(v)

    def _choose_stages(self, rule: Rule, ageing: bool) -> None:
        graph = self.graph
        self.cores: Cores
        self.closeness: Closeness
        if isinstance(rule, Given):
            self.cores = GivenCores(graph, self.vertices, rule.partition)
            self.closeness = Closeness(graph, self.cores)
        elif isinstance(rule, DenGraph):
            self.cores = Forest(graph, self.vertices, rule.min_neighbors, None)
            self.closeness = ByWeight(graph, self.cores, float(rule.min_weight), self.arcs, ageing)
        elif isinstance(rule, Leiden):
            self.cores = Forest(graph, self.vertices, 1, None)
            self.closeness = ByModularity(
                graph, self.cores, self.vertices, self.tallies, float(rule.resolution)
            )
        elif isinstance(rule, Nearest):
            triangles = Triangles(graph)
            self.cores = Forest(graph, self.vertices, rule.min_neighbors, triangles)
            self.closeness = ByRank(graph, self.cores, triangles, rule.k, rule.min_neighbors)
        elif isinstance(rule, Scan):
            epsilon = exact_decimal(rule.epsilon)
            cosine = rule.similarity == "cosine"
            self.cores = Forest(graph, self.vertices, rule.min_neighbors, None)
            self.closeness = ByThreshold(graph, self.cores, Triangles(graph), epsilon, cosine)
        else:
            raise TypeError(f"the engine has no stages for the rule {rule!r}")

    def _reserve_vertices(self, capacity: int) -> None:
        self.vertices.reserve(capacity)
        self.graph.reserve_vertices(capacity)
        self.closeness.reserve_vertices(capacity)
        self.cores.reserve_vertices(capacity)
        self.membership.reserve_vertices(capacity)
        self.roster.reserve_vertices(capacity)
        self.tallies.reserve_vertices(capacity)
        if self.journal is not None:
            self.journal.reserve_vertices(capacity)
        if self.forecast is not None:
            self.forecast.reserve_vertices(capacity)

    def _reserve_edges(self, capacity: int) -> None:
        self.graph.reserve_edges(capacity)
        if self.arcs is not None:
            self.arcs.reserve(2 * capacity)
        if self.journal is not None:
            self.journal.reserve_edges(capacity)
        self._edge_capacity = capacity
