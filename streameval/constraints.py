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
from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar

from streameval._base.values import as_float, shown, vertex_id
from streameval.errors import SettingError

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


@dataclass(frozen=True, kw_only=True)
class Constraint:
    """The base of the constraints in this module. A monitor refuses any other subclass.

    >>> isinstance(Size(at_most=30), Constraint)
    True
    """

    name: str | None = None
    _kind: ClassVar[str]

    def __str__(self) -> str:
        """Give the name, or else the constraint in words."""
        return self.name or " ".join(map(str, (self._kind, *self._words())))

    def _words(self) -> tuple[object, ...]:
        return ()


@dataclass(frozen=True, kw_only=True)
class Bounded(Constraint):
    """The base of the constraints that bound a number."""

    at_least: float | None = None
    at_most: float | None = None
    _range: ClassVar[tuple[float, float]] = (0, math.inf)

    def __post_init__(self) -> None:
        """Check the bounds."""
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
class Size(Bounded):
    """Bounds the number of members of each cluster. A check costs O(1).

    >>> print(Size(at_least=3, at_most=30))
    size at least 3 and at most 30
    """

    _kind = "size"


@dataclass(frozen=True)
class Total(_OnAttribute, Bounded):
    """Bounds the sum of an attribute in each cluster. A check costs the cluster's size.

    >>> print(Total("budget", at_most=1000))
    total budget at most 1000
    """

    _kind = "total"
    _range = (-math.inf, math.inf)


@dataclass(frozen=True)
class Clusters(Bounded):
    """Bounds the number of clusters. A check costs the number of different sizes.

    >>> print(Clusters(at_most=12))
    clusters at most 12
    """

    _kind = "clusters"


@dataclass(frozen=True)
class Imbalance(Bounded):
    """Bounds the largest cluster's size over the smallest's. A check costs as for `Clusters`.

    >>> print(Imbalance(at_most=2))
    imbalance at most 2
    """

    _kind = "imbalance"
    _range = (1, math.inf)


@dataclass(frozen=True)
class Density(Bounded):
    """Bounds the share of pairs in each cluster that have an edge. A check costs O(1).

    >>> print(Density(at_least=0.5))
    density at least 0.5
    """

    _kind = "density"
    _range = (0, 1)


@dataclass(frozen=True)
class Linked(Bounded):
    """Bounds the share of its cluster mates that each member is linked to. Costs their degrees.

    >>> print(Linked(at_least=0.25))
    linked at least 0.25
    """

    _kind = "linked"
    _range = (0, 1)


@dataclass(frozen=True)
class Uniform(_OnAttribute):
    """Each cluster has one value of an attribute. A check costs the cluster's size.

    The members at fault are those that differ from the commonest value.

    >>> print(Uniform("department"))
    uniform department
    """

    _kind = "uniform"


@dataclass(frozen=True)
class NotAlone(_OnAttribute):
    """No member is the only one in its cluster with its value. Costs the cluster's size.

    >>> print(NotAlone("language"))
    not_alone language
    """

    _kind = "not_alone"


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
    for kinds in (
        (Size, Total, Clusters, Imbalance),
        (Density, Linked, Uniform),
        (Together, Apart, NotAlone),
    )
    for kind in kinds
}


def kind_of(constraint: Constraint) -> str:
    """Return a constraint's word in files, in alerts and in saved state."""
    return constraint._kind
