"""How well a cluster is cut off from the rest, and how hard it is to cut itself."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import comb, fsum

from streameval.measures.inputs import (
    Adjacency,
    Cover,
    Graph,
    Partition,
    adjacency_of,
    induced,
    known_vertices,
)
from streameval.results import Cluster

MOST_VERTICES_EXACTLY = 20


@dataclass(frozen=True, slots=True)
class Bounds:
    """A value that lies between `lower` and `upper`. If it is `exact`, the two are the same.

    >>> graph_conductance(nx.cycle_graph(4))
    Bounds(lower=0.5, upper=0.5, exact=True)
    """

    lower: float
    upper: float
    exact: bool


def volume(
    graph: Graph, vertices: Iterable[Hashable] | Cluster, *, weight: str | None = "weight"
) -> float:
    """Return the sum of some vertices' weighted degrees, in one pass over the graph.

    >>> volume(nx.path_graph(4), {0, 1})
    3.0
    """
    adjacency = adjacency_of(graph, weight)
    return volume_of(adjacency, known_vertices(adjacency, vertices))


def density(graph: Graph, vertices: Iterable[Hashable] | Cluster) -> float | None:
    """Return the share of pairs among some vertices that have an edge, in one pass.

    >>> density(nx.path_graph(9), {0, 1, 2, 3})
    0.5
    """
    adjacency = adjacency_of(graph, None)
    return density_of(adjacency, known_vertices(adjacency, vertices))


def conductance(
    graph: Graph, vertices: Iterable[Hashable] | Cluster, *, weight: str | None = "weight"
) -> float:
    """Return the weight that leaves some vertices, over the lesser volume of the two sides.

    It is 1 for the whole graph, and otherwise 0 if nothing leaves. It costs one pass.

    >>> conductance(nx.path_graph(9), {0, 1, 2})
    0.2
    """
    adjacency = adjacency_of(graph, weight)
    return conductances(adjacency, [known_vertices(adjacency, vertices)])[0]


def graph_conductance(graph: Graph, *, weight: str | None = "weight") -> Bounds:
    """Return the least conductance of any cut: 0 if disconnected, and 1 for a single vertex.

    Up to 20 vertices every cut is tried. Beyond that the lower bound is Cheeger's and the upper
    one is the best cut along the Fiedler vector, at the cost of a sparse eigenvalue problem.

    >>> graph_conductance(nx.cycle_graph(8))
    Bounds(lower=0.25, upper=0.25, exact=True)
    """
    return bottleneck_of(adjacency_of(graph, weight))


def intra_cluster_conductance(
    graph: Graph, partition: Partition, *, weight: str | None = "weight"
) -> Bounds | None:
    """Return the least graph conductance of a cluster's subgraph, at the cost of them all.

    >>> intra_cluster_conductance(nx.path_graph(8), [{0, 1, 2, 3, 4, 5}, {6, 7}])
    Bounds(lower=0.2, upper=0.2, exact=True)
    """
    adjacency = adjacency_of(graph, weight)
    clusters = Cover(partition, adjacency).clusters
    return least_of([bottleneck_of(induced(adjacency, cluster)) for cluster in clusters])


def inter_cluster_conductance(
    graph: Graph, partition: Partition, *, weight: str | None = "weight"
) -> float | None:
    """Return 1 less the greatest conductance of a cluster, in one pass over the graph.

    >>> inter_cluster_conductance(nx.path_graph(6), [{0, 1, 2}, {3, 4, 5}])
    0.8
    """
    adjacency = adjacency_of(graph, weight)
    values = conductances(adjacency, map(set, Cover(partition, adjacency).clusters))
    return 1 - max(values) if values else None


def volume_of(adjacency: Adjacency, members: Iterable[Hashable]) -> float:
    """Return the sum of some vertices' weighted degrees."""
    return fsum(weight for member in members for weight in adjacency[member].values())


def density_of(adjacency: Adjacency, members: set[Hashable]) -> float | None:
    """Return the share of pairs among some vertices that have an edge."""
    ends = sum(other in members for member in members for other in adjacency[member])
    return ends / 2 / comb(len(members), 2) if len(members) > 1 else None


def conductances(adjacency: Adjacency, clusters: Iterable[set[Hashable]]) -> list[float]:
    """Return the conductance of each of some disjoint clusters."""
    total = volume_of(adjacency, adjacency)
    values = []
    for members in clusters:
        cut = fsum(w for u in members for v, w in adjacency[u].items() if v not in members)
        lesser = volume_of(adjacency, members)
        if 2 * lesser > total:  # for one cluster at most; subtracting could cancel
            lesser = volume_of(adjacency, adjacency.keys() - members)
        values.append(1.0 if len(members) == len(adjacency) else cut / lesser if cut else 0.0)
    return values


def bottleneck_of(adjacency: Adjacency) -> Bounds:
    """Return the graph conductance."""
    from streameval.measures import matrices

    if len(adjacency) < 2:
        return Bounds(1.0, 1.0, exact=True)
    matrix = matrices.matrix_of(adjacency)
    if not matrices.is_connected(matrix):
        return Bounds(0.0, 0.0, exact=True)
    if len(adjacency) <= MOST_VERTICES_EXACTLY:
        least = matrices.least_of_all_cuts(matrix.toarray())
        return Bounds(least, least, exact=True)
    lower, side = matrices.spectral_cut(matrix)
    vertices = list(adjacency)
    upper = conductances(adjacency, [{vertices[index] for index in side}])[0]
    return Bounds(min(lower, upper), upper, exact=False)


def least_of(bounds: list[Bounds]) -> Bounds | None:
    """Return bounds on the least of several values."""
    if not bounds:
        return None
    lower, upper = min(one.lower for one in bounds), min(one.upper for one in bounds)
    return Bounds(lower, upper, exact=lower == upper)
