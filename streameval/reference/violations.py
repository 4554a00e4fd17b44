"""The constraints, read straight from their definitions."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

import networkx as nx

from streameval import constraints
from streameval.constraints import Bounded, Constraint

Graph: TypeAlias = "nx.Graph[Hashable]"
Vertices: TypeAlias = tuple[Hashable, ...]


def violations_of(
    graph: Graph,
    clusters: Iterable[Collection[Hashable]],
    watched: Iterable[Constraint],
    attributes: Mapping[str, Mapping[Hashable, Any]],
) -> Iterator[tuple[str, Vertices, float | None]]:
    """Yield each violation's constraint, its vertices in the graph's order, and its number."""
    entry = {v: index for index, v in enumerate(graph)}
    parts = [tuple(sorted(members, key=entry.__getitem__)) for members in clusters]
    for constraint in watched:
        name, values = str(constraint), attributes.get(getattr(constraint, "attribute", ""), {})
        for vertices, found in _candidates(constraint, graph, parts, values):
            if not (isinstance(constraint, Bounded) and _admits(constraint, found or 0)):
                yield name, vertices, found


def _admits(bounds: Bounded, found: float) -> bool:
    low = -math.inf if bounds.at_least is None else bounds.at_least
    high = math.inf if bounds.at_most is None else bounds.at_most
    nearest = sorted([low, found, high])[1]
    return abs(float(nearest) - found) <= 1e-9 * abs(found)


def _candidates(
    constraint: Constraint, graph: Graph, parts: list[Vertices], values: Mapping[Hashable, Any]
) -> Iterator[tuple[Vertices, float | None]]:
    """Yield every number that a constraint bounds, or else what breaks it."""
    sizes = sorted(map(len, parts))
    if isinstance(constraint, constraints.Clusters):
        yield (), len(parts)
    elif isinstance(constraint, constraints.Imbalance) and parts:
        yield (), sizes[-1] / sizes[0]
    elif isinstance(constraint, constraints.Together | constraints.Apart):
        u, v = constraint.u, constraint.v
        are_mates = any(u in part and v in part for part in parts)
        if u in graph and v in graph and are_mates == isinstance(constraint, constraints.Apart):
            yield (u, v), None
    else:
        for part in parts:
            yield from _candidates_in(constraint, graph, part, values)


def _candidates_in(
    constraint: Constraint, graph: Graph, part: Vertices, values: Mapping[Hashable, Any]
) -> Iterator[tuple[Vertices, float | None]]:
    valued = [v for v in part if v in values]
    holders: dict[Any, list[Hashable]] = {}
    for v in valued:
        holders.setdefault(values[v], []).append(v)
    if isinstance(constraint, constraints.Size):
        yield part, len(part)
    elif isinstance(constraint, constraints.Total):
        yield part, float(sum(Fraction(float(values[v])) for v in valued))
    elif isinstance(constraint, constraints.Density) and part[1:]:
        yield part, sum(_degrees_inside(graph, part).values()) / 2 / math.comb(len(part), 2)
    elif isinstance(constraint, constraints.Linked) and part[1:]:
        for v, degree in _degrees_inside(graph, part).items():
            yield (v,), degree / (len(part) - 1)
    elif isinstance(constraint, constraints.Uniform) and len(holders) > 1:
        majority = {*max(holders.values(), key=len)}
        yield tuple(v for v in valued if v not in majority), len(holders)
    elif isinstance(constraint, constraints.NotAlone) and 1 in map(len, holders.values()):
        yield tuple(v for v in valued if len(holders[values[v]]) == 1), None


def _degrees_inside(graph: Graph, part: Vertices) -> dict[Hashable, int]:
    members = set(part)
    return {v: len(members.intersection(graph[v])) for v in part}
