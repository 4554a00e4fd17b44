"""From cores to clusters: borders, shared vertices and attached ones."""

from __future__ import annotations

from streameval.engine.clusters.cores import Cores
from streameval.engine.clusters.poll import Poll
from streameval.engine.containers.columns import bytes8, grown, ints32
from streameval.engine.containers.worklist import Worklist
from streameval.engine.graph.edges import Graph
from streameval.engine.scores.roster import Roster
from streameval.engine.scores.tallies import Tallies

_NONE = -1
_SEVERAL = -2
_POLLED = -1


class Membership:
    """Places vertices in two steps.

    A core or a border has its cluster as its `anchor`. Any other vertex may then be attached by
    the votes of its anchored neighbours. Its cluster has at least `lead` more votes than any other,
    so they are counted again only once that may be gone. A hub keeps a `Poll` instead.
    """

    def __init__(
        self, graph: Graph, cores: Cores, roster: Roster, tallies: Tallies, attach: bool
    ) -> None:
        self.is_shared = bytes8()
        self.shared = 0
        self.touched: Worklist | None = None  # for whoever follows the roles
        self._graph = graph
        self._cores = cores
        self._roster = roster
        self._tallies = tallies
        self._attach = attach
        self._unplaced = Worklist()
        self._votes = ints32()
        self._polls: dict[int, Poll] = {}

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""
        self.is_shared = grown(self.is_shared, capacity)
        self._unplaced.reserve(capacity)
        self._votes = ints32(capacity + 1 - _SEVERAL)  # by anchor, from the lowest

    def rewired(self, u: int, v: int, step: int) -> None:
        """Note an edge that has come (step 1) or gone (-1), and with it a vote at each end."""
        if self._attach:
            self._vote(u, self._graph.vertex[v].anchor, step)
            self._vote(v, self._graph.vertex[u].anchor, step)

    def drop(self, vertex: int) -> None:
        """Take a vertex without edges out of its cluster at once."""
        self._close_poll(vertex)
        self._graph.vertex[vertex].anchor = _NONE
        self._place(vertex)

    def settle(self) -> None:
        """Place every vertex that the changes to the cores may have moved."""
        changed, unplaced = self._cores.changed, self._unplaced
        while changed.size:
            self._graph.prefetch_for(changed)
            self._reanchor(changed.pop())
        while unplaced.size:
            self._graph.prefetch_for(unplaced)
            self._roster.prefetch(unplaced.items[unplaced.size - 1])
            self._place(unplaced.pop())

    def _reanchor(self, vertex: int) -> None:
        graph = self._graph
        if self.touched is not None:
            self.touched.push(vertex)
        anchor = graph.vertex[vertex].component
        if anchor < 0:
            anchor = self._bordered(vertex)
        before = graph.vertex[vertex].anchor
        if anchor == before:
            return
        self._close_poll(vertex)
        graph.vertex[vertex].anchor = anchor
        self._unplaced.push(vertex)
        if self._attach:
            start = graph.vertex[vertex].start
            graph.prefetch_neighbors(vertex)
            for slot in range(start, start + graph.vertex[vertex].degree):
                self._vote(graph.slot[slot].neighbor, anchor, 1)
                self._vote(graph.slot[slot].neighbor, before, -1)

    def _vote(self, vertex: int, cluster: int, step: int) -> None:
        """Give or take one vote, unless the vertex is anchored."""
        graph = self._graph
        if cluster < 0 or graph.vertex[vertex].anchor >= 0:
            return
        lead = graph.vertex[vertex].lead
        if lead == _POLLED:
            self._poll(vertex).vote(cluster, step)
        else:
            lead += step if cluster == graph.vertex[vertex].cluster else min(-step, 0)
            graph.vertex[vertex].lead = max(lead, 0)
        if lead <= 0:
            self._unplaced.push(vertex)

    def _bordered(self, vertex: int) -> int:
        """Return the one component that a vertex has close edges to, or none, or several."""
        graph = self._graph
        found = _NONE
        start = graph.vertex[vertex].start
        for slot in range(start, start + graph.vertex[vertex].close_degree):
            component = graph.vertex[graph.slot[slot].neighbor].component
            if component >= 0 and component != found:
                if found >= 0:
                    return _SEVERAL
                found = component
        return found

    def _place(self, vertex: int) -> None:
        graph = self._graph
        if self.touched is not None:
            self.touched.push(vertex)
        cluster = anchor = graph.vertex[vertex].anchor
        if anchor < 0:
            cluster = self._elect(vertex) if self._attach else _NONE
        shared = cluster < 0 and anchor == _SEVERAL
        self.shared += shared - self.is_shared[vertex]
        self.is_shared[vertex] = shared
        if cluster != graph.vertex[vertex].cluster:
            self._tallies.move(vertex, cluster)
            self._roster.move(vertex, cluster)

    def _elect(self, vertex: int) -> int:
        """Return the cluster in which strictly the most neighbours are anchored, or none."""
        graph = self._graph
        if graph.vertex[vertex].lead == _POLLED or graph.vertex[vertex].degree >= graph.hub_degree:
            return self._poll(vertex).winner()
        winner = _NONE
        most = second = 0
        first = graph.vertex[vertex].start
        last = first + graph.vertex[vertex].degree
        graph.prefetch_neighbors(vertex)
        for slot in range(first, last):
            self._votes[graph.vertex[graph.slot[slot].neighbor].anchor - _SEVERAL] += 1
        self._votes[_NONE - _SEVERAL] = self._votes[0] = 0
        for slot in range(first, last):
            cluster = graph.vertex[graph.slot[slot].neighbor].anchor
            votes = self._votes[cluster - _SEVERAL]
            self._votes[cluster - _SEVERAL] = 0
            second = max(second, min(most, votes))
            winner = cluster if votes > most else winner
            most = max(most, votes)
        graph.vertex[vertex].lead = most - second
        return winner if most > second else _NONE

    def _poll(self, hub: int) -> Poll:
        graph = self._graph
        if graph.vertex[hub].lead != _POLLED:
            graph.vertex[hub].lead = _POLLED
            poll = self._polls[hub] = Poll()
            start = graph.vertex[hub].start
            for slot in range(start, start + graph.vertex[hub].degree):
                if graph.vertex[graph.slot[slot].neighbor].anchor >= 0:
                    poll.vote(graph.vertex[graph.slot[slot].neighbor].anchor, 1)
        return self._polls[hub]

    def _close_poll(self, vertex: int) -> None:
        if self._graph.vertex[vertex].lead == _POLLED:
            self._graph.vertex[vertex].lead = 0
            del self._polls[vertex]
