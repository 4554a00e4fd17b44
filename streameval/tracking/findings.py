"""What a constraint finds in one cluster, or in the sizes of all."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from streameval import constraints
from streameval._base.values import WEIGHT_TOLERANCE
from streameval.constraints import Bounded, Constraint


class Finding(NamedTuple):
    """The vertices at fault, and the number that is out of bounds."""

    vertices: Sequence[Hashable]
    found: float | None


class ClusterFacts(NamedTuple):
    """What a constraint may know of one cluster. The members are in order of entry."""

    members: list[Hashable]
    density: float | None
    links_inside: Callable[[Hashable], int]
    attributes: Mapping[str, Mapping[Hashable, Any]]

    def values(self, attribute: str) -> dict[Hashable, Any]:
        """Return the value of an attribute for each member that has one."""
        known = self.attributes[attribute]
        return {member: known[member] for member in self.members if member in known}


def in_cluster(constraint: Constraint, cluster: ClusterFacts) -> Iterator[Finding]:
    """Yield what is wrong with one cluster."""
    members = cluster.members
    match constraint:
        case constraints.Size():
            yield from _beyond(constraint, len(members), members)
        case constraints.Total(attribute):
            yield from _beyond(constraint, math.fsum(cluster.values(attribute).values()), members)
        case constraints.Density() if cluster.density is not None:
            yield from _beyond(constraint, cluster.density, members)
        case constraints.Linked() if mates := len(members) - 1:
            for member in members:
                yield from _beyond(constraint, cluster.links_inside(member) / mates, [member])
        case constraints.Uniform(attribute):
            values = cluster.values(attribute)
            if len(counts := Counter(values.values())) > 1:
                usual = counts.most_common(1)[0][0]
                yield Finding([v for v, value in values.items() if value != usual], len(counts))
        case constraints.NotAlone(attribute):
            values = cluster.values(attribute)
            counts = Counter(values.values())
            if alone := [member for member, value in values.items() if counts[value] == 1]:
                yield Finding(alone, None)


def over_sizes(constraint: Constraint, sizes: Mapping[int, int]) -> Iterator[Finding]:
    """Yield what is wrong with the numbers of clusters of each size."""
    match constraint:
        case constraints.Clusters():
            yield from _beyond(constraint, sum(sizes.values()), ())
        case constraints.Imbalance() if sizes:
            yield from _beyond(constraint, max(sizes) / min(sizes), ())


def _beyond(bounds: Bounded, found: float, vertices: Sequence[Hashable]) -> Iterator[Finding]:
    slack = WEIGHT_TOLERANCE * abs(found)
    if (bounds.at_least is not None and found + slack < bounds.at_least) or (
        bounds.at_most is not None and found - slack > bounds.at_most
    ):
        yield Finding(vertices, found)
