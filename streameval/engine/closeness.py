"""Which edges are close: what all rules share, and the rule that goes by weight."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streameval.engine.cores import Cores
from streameval.engine.graph import Graph
from streameval.engine.maxtree import MaxTree
from streameval.engine.sums import ExactSums
from streameval.values import WEIGHT_TOLERANCE


class Closeness:
    """Hears of each change to an edge, and flips edges to match. By default none is close."""

    def __init__(self, graph: Graph, cores: Cores) -> None:
        self._graph = graph
        self._cores = cores

    def reserve_vertices(self, capacity: int) -> None:
        """Make room for `capacity` vertices."""

    def prefetch(self, vertex: int) -> None:
        """Start to fetch what an edge at a vertex changes."""

    def linked(self, edge: int) -> None:
        """Note an edge that has just been created."""

    def reweighed(self, edge: int, before: float) -> None:
        """Note an edge whose weight has changed, be it from zero or to zero."""

    def unlinking(self, edge: int) -> None:
        """Note an edge that is about to be deleted."""

    def conclude(self, rescaled: float) -> None:
        """Note the end of one moment's changes, which include a factor on all stored weights."""

    def settle(self) -> None:
        """Flip each edge that is not on the right side yet."""

    def state(self, places: NDArray[np.int32]) -> dict[str, Any] | None:  # noqa: ARG002
        """Return what does not follow from the graph, with vertices by their places."""
        return None

    def restore(self, state: Any) -> None:
        """Take up a state, once the graph is back."""


class ByWeight(Closeness):
    """DenGraph: an edge is close if it is heavy enough, in each direction if `arcs` is given."""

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
