"""The definitions, computed from scratch on networkx. It shares no logic with the engine."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import networkx as nx

from streameval.constraints import Constraint
from streameval.measures.comparison import agreement_of
from streameval.measures.cuts import conductances, density_of, volume_of
from streameval.measures.scores import quality_of
from streameval.reference.violations import violations_of
from streameval.results import Agreement, Cluster, Quality, Role
from streameval.rules import Given, Rule, traits_of
from streameval.rules.traits import Scene

if TYPE_CHECKING:
    Graph = nx.Graph[Hashable]
    Attributes = Mapping[str, Mapping[Hashable, Any]]


@dataclass(frozen=True)
class Outcome:
    """All that the definitions say of one graph. Its clusters have no ids."""

    clusters: list[Cluster]
    roles: dict[Hashable, Role]
    quality: Quality
    agreement: Agreement
    violations: Counter[tuple[str, tuple[Hashable, ...], float | None]]


def compute(
    arcs: Graph,
    rule: Rule,
    held: Iterable[Cluster],
    *,
    weighted: bool,
    max_weight: float,
    truth: Mapping[Hashable, Hashable],
    constraints: Iterable[Constraint],
    attributes: Attributes,
) -> Outcome:
    """Cluster and score a graph, which is directed if and only if the rule is mutual.

    Where the graph does not fix the clusters, the rule checks those that are `held`.
    """
    graph = _undirected(arcs) if arcs.is_directed() else arcs
    clusters_held = {v: index for index, cluster in enumerate(held) for v in cluster.members}
    close, cores = traits_of(rule).skeleton(rule, Scene(graph, arcs, clusters_held))
    reach = {v: {cores[w] for w in close[v] if w in cores} for v in graph if v not in cores}
    borders = {v: next(iter(labels)) for v, labels in reach.items() if len(labels) == 1}
    attached = _attached(graph, cores | borders) if getattr(rule, "attach", False) else {}
    label_of = cores | borders | attached
    shared = {v for v, labels in reach.items() if len(labels) > 1 and v not in attached}

    def role(v: Hashable) -> Role:
        if v in label_of:
            return "core" if v in cores else "border" if v in borders else "attached"
        if v in shared:
            return "shared"
        return "hub" if len({label_of[w] for w in graph[v] if w in label_of}) > 1 else "outlier"

    weights = {
        u: {v: data["weight"] if weighted else 1.0 for v, data in around.items()}
        for u, around in graph.adjacency()
    }
    groups = _groups(label_of)
    clusters = [
        Cluster(
            id=None,
            members=frozenset(members),
            cores=frozenset(v for v in members if v in cores),
            shared=frozenset(w for v in members if v in cores for w in close[v] if w in shared),
            size=len(members),
            volume=volume_of(weights, members),
            density=density_of(weights, members),
            conductance=conductance,
            label=label if isinstance(rule, Given) else None,
        )
        for (label, members), conductance in zip(
            groups.items(), conductances(weights, groups.values()), strict=True
        )
    ]
    return Outcome(
        clusters,
        {v: role(v) for v in graph},
        quality_of(weights, list(groups.values()), len(shared), max_weight if weighted else 1),
        agreement_of(graph, groups.values(), truth),
        Counter(violations_of(graph, groups.values(), constraints, attributes)),
    )


def _undirected(arcs: Graph) -> Graph:
    graph: Graph = nx.Graph()
    graph.add_nodes_from(arcs)
    for u, v, data in arcs.edges(data=True):
        opposite = graph[u][v]["weight"] if graph.has_edge(u, v) else 0
        graph.add_edge(u, v, weight=data["weight"] + opposite)
    return graph


def _attached(graph: Graph, anchored: dict[Hashable, Hashable]) -> dict[Hashable, Hashable]:
    attached = {}
    for v in graph.nodes - anchored.keys():
        votes = Counter(anchored[w] for w in graph[v] if w in anchored).most_common(2)
        if len(votes) == 1 or (votes and votes[0][1] > votes[1][1]):
            attached[v] = votes[0][0]
    return attached


def _groups(label_of: dict[Hashable, Hashable]) -> dict[Hashable, set[Hashable]]:
    groups: dict[Hashable, set[Hashable]] = {}
    for v, label in label_of.items():
        groups.setdefault(label, set()).add(v)
    return groups
