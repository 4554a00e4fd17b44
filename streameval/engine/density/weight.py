"""The close edges of `DenGraph`: those that are heavy enough."""

from __future__ import annotations

from streameval._base.values import WEIGHT_TOLERANCE
from streameval.engine.clusters.closeness import Closeness
from streameval.engine.clusters.cores import Cores
from streameval.engine.containers.maxtree import MaxTree
from streameval.engine.containers.sums import ExactSums
from streameval.engine.graph.edges import Graph


class ByWeight(Closeness):
    """An edge is close if it is heavy enough, in each direction if `arcs` is given."""

    def __init__(
        self, graph: Graph, cores: Cores, min_weight: float, arcs: ExactSums | None, ageing: bool
    ) -> None:
        super().__init__(graph, cores)
        self._min_weight = min_weight * (1 - WEIGHT_TOLERANCE)
        self._arcs = arcs
        # Close edges by negated strength: the next to fade is on top.
        self._fading = MaxTree() if ageing else None

    def reweighed(self, edge: int, before: float) -> None:  # noqa: ARG002
        """Flip an edge at once, while it is in the cache, if its new weight asks for that."""
        if self._arcs is None:
            strength = self._graph.weights.value[edge]
        else:
            strength = min(self._arcs.value[2 * edge], self._arcs.value[2 * edge + 1])
        close = strength > 0 and strength >= self._min_weight * self._graph.unit
        if close and self._fading is not None:
            self._fading.put(edge, -strength)
        if close != self._graph.is_close(edge):
            self._cores.flip(edge, close)

    def unlinking(self, edge: int) -> None:
        """Note an edge that is about to be deleted."""
        if self._fading is not None:
            self._fading.discard(edge)

    def settle(self) -> None:
        """Flip the edges that have faded."""
        if self._fading is not None:
            while -self._fading.top() < self._min_weight * self._graph.unit:
                edge = self._fading.top_index()
                self._fading.discard(edge)
                self.reweighed(edge, self._graph.weights.value[edge])
