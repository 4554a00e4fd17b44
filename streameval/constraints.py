"""Rules that clusters ought to obey, in Francq's three classes. They are watched, not enforced.

| class | constraints |
|---|---|
| capacity | `Size`, `Total`, `Clusters`, `Imbalance` |
| homogeneity | `Density`, `Linked`, `Uniform` |
| profile | `Together`, `Apart`, `NotAlone` |

Each takes a `name`, which then stands for it in violations and alerts. A vertex that lacks an
attribute is left out of the constraints on that attribute.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from streameval.errors import SettingError
from streameval.values import WEIGHT_TOLERANCE, as_float, shown, vertex_id

__all__ = [
    "Apart",
    "Clusters",
    "Constraint",
    "Density",
    "Imbalance",
    "Linked",
    "NotAlone",
    "Size",
    "Together",
    "Total",
    "Uniform",
]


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


@dataclass(frozen=True, kw_only=True)
class Constraint:
    """The base of all constraints."""

    name: str | None = None
    _kind: ClassVar[str]

    def __str__(self) -> str:
        """Give the name, or else the constraint in words."""
        return self.name or " ".join(map(str, (self._kind, *self._words())))

    def _words(self) -> tuple[object, ...]:
        return ()

    def _in_cluster(self, cluster: ClusterFacts) -> Iterator[Finding]:  # noqa: ARG002
        return iter(())

    def _over_sizes(self, sizes: Mapping[int, int]) -> Iterator[Finding]:  # noqa: ARG002
        """Check how many clusters there are of each size."""
        return iter(())


@dataclass(frozen=True, kw_only=True)
class _Bounded(Constraint):
    at_least: float | None = None
    at_most: float | None = None
    _range: ClassVar[tuple[float, float]] = (0, math.inf)

    def __post_init__(self) -> None:
        given = [bound for bound in (self.at_least, self.at_most) if bound is not None]
        low, high = self._range
        if not given:
            raise SettingError(f"the constraint {self._kind} needs at_least, at_most or both")
        for bound in given:
            number = as_float(bound)
            if number is None or not (low <= number <= high and math.isfinite(number)):
                raise SettingError(
                    f"the constraint {self._kind} takes a number from {low:g} to {high:g}, "
                    f"not {shown(bound)}"
                )
        if given != sorted(given):
            raise SettingError(f"the constraint {self._kind} has at_least above at_most; swap them")

    def _words(self) -> tuple[object, ...]:
        bounds = {"at least": self.at_least, "at most": self.at_most}
        given = (f"{word} {bound:.15g}" for word, bound in bounds.items() if bound is not None)
        return (" and ".join(given),)

    def _check(self, found: float, vertices: Sequence[Hashable] = ()) -> Iterator[Finding]:
        slack = WEIGHT_TOLERANCE * abs(found)
        if (self.at_least is not None and found + slack < self.at_least) or (
            self.at_most is not None and found - slack > self.at_most
        ):
            yield Finding(vertices, found)


@dataclass(frozen=True)
class _OnAttribute(Constraint):
    attribute: str

    def _words(self) -> tuple[object, ...]:
        return (self.attribute, *super()._words())


@dataclass(frozen=True)
class _OnPair(Constraint):
    u: Hashable
    v: Hashable

    def __post_init__(self) -> None:
        if vertex_id(self.u) == vertex_id(self.v):
            raise SettingError(f"the constraint {self._kind} names {shown(self.u)} twice")

    def _words(self) -> tuple[object, ...]:
        return self.u, self.v


@dataclass(frozen=True)
class Size(_Bounded):
    """Bounds the number of members of each cluster. A check costs O(1).

    >>> print(Size(at_least=3, at_most=30))
    size at least 3 and at most 30
    """

    _kind = "size"

    def _in_cluster(self, cluster: ClusterFacts) -> Iterator[Finding]:
        return self._check(len(cluster.members), cluster.members)


@dataclass(frozen=True)
class Total(_OnAttribute, _Bounded):
    """Bounds the sum of an attribute in each cluster. A check costs the cluster's size.

    >>> print(Total("budget", at_most=1000))
    total budget at most 1000
    """

    _kind = "total"
    _range = (-math.inf, math.inf)

    def _in_cluster(self, cluster: ClusterFacts) -> Iterator[Finding]:
        return self._check(math.fsum(cluster.values(self.attribute).values()), cluster.members)


@dataclass(frozen=True)
class Clusters(_Bounded):
    """Bounds the number of clusters. A check costs the number of different sizes.

    >>> print(Clusters(at_most=12))
    clusters at most 12
    """

    _kind = "clusters"

    def _over_sizes(self, sizes: Mapping[int, int]) -> Iterator[Finding]:
        return self._check(sum(sizes.values()))


@dataclass(frozen=True)
class Imbalance(_Bounded):
    """Bounds the largest cluster's size over the smallest's. A check costs as for `Clusters`.

    >>> print(Imbalance(at_most=2))
    imbalance at most 2
    """

    _kind = "imbalance"
    _range = (1, math.inf)

    def _over_sizes(self, sizes: Mapping[int, int]) -> Iterator[Finding]:
        if sizes:
            yield from self._check(max(sizes) / min(sizes))


@dataclass(frozen=True)
class Density(_Bounded):
    """Bounds the share of pairs in each cluster that have an edge. A check costs O(1).

    >>> print(Density(at_least=0.5))
    density at least 0.5
    """

    _kind = "density"
    _range = (0, 1)

    def _in_cluster(self, cluster: ClusterFacts) -> Iterator[Finding]:
        if cluster.density is not None:
            yield from self._check(cluster.density, cluster.members)


@dataclass(frozen=True)
class Linked(_Bounded):
    """Bounds the share of its cluster mates that each member is linked to. Costs their degrees.

    >>> print(Linked(at_least=0.25))
    linked at least 0.25
    """

    _kind = "linked"
    _range = (0, 1)

    def _in_cluster(self, cluster: ClusterFacts) -> Iterator[Finding]:
        mates = len(cluster.members) - 1
        for member in cluster.members if mates else ():
            yield from self._check(cluster.links_inside(member) / mates, [member])


@dataclass(frozen=True)
class Uniform(_OnAttribute):
    """Each cluster has one value of an attribute. A check costs the cluster's size.

    The members at fault are those that differ from the commonest value.

    >>> print(Uniform("department"))
    uniform department
    """

    _kind = "uniform"

    def _in_cluster(self, cluster: ClusterFacts) -> Iterator[Finding]:
        values = cluster.values(self.attribute)
        counts = Counter(values.values())
        if len(counts) > 1:
            usual = counts.most_common(1)[0][0]
            yield Finding([v for v, value in values.items() if value != usual], len(counts))


@dataclass(frozen=True)
class NotAlone(_OnAttribute):
    """No member is the only one in its cluster with its value. Costs the cluster's size.

    >>> print(NotAlone("language"))
    not_alone language
    """

    _kind = "not_alone"

    def _in_cluster(self, cluster: ClusterFacts) -> Iterator[Finding]:
        values = cluster.values(self.attribute)
        counts = Counter(values.values())
        if alone := [member for member, value in values.items() if counts[value] == 1]:
            yield Finding(alone, None)


@dataclass(frozen=True)
class Together(_OnPair):
    """Two vertices share a cluster whenever both are in the graph. Costs O(1) when one moves.

    >>> print(Together("ann", "bo"))
    together ann bo
    """

    _kind = "together"


@dataclass(frozen=True)
class Apart(_OnPair):
    """Two vertices never share a cluster. It costs O(1) when one of them moves.

    >>> print(Apart("ann", "bo", name="conflict of interest"))
    conflict of interest
    """

    _kind = "apart"


KINDS: dict[str, type[Constraint]] = {
    kind._kind: kind
    for kind in (
        Size,
        Total,
        Clusters,
        Imbalance,
        Density,
        Linked,
        Uniform,
        Together,
        Apart,
        NotAlone,
    )
}
