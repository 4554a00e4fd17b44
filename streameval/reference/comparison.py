"""Compares what a monitor holds with what the reference computes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from streameval._base.values import shown
from streameval.errors import VerificationError

if TYPE_CHECKING:
    from streameval.reference.outcome import Outcome

TOLERANCE = 1e-9


def compare(found: Outcome, expected: Outcome) -> None:
    """Raise `VerificationError` at the first difference. Clusters' ids are not compared."""
    _compare_values("the role of ", found.roles, expected.roles)
    by_members = {cluster.members: cluster for cluster in expected.clusters}
    for cluster in found.clusters:
        name = f"the cluster {shown(set(cluster.members))}"
        if cluster.members not in by_members:
            raise VerificationError(f"{name} is not a cluster when computed from scratch")
        _compare_records(f"in {name}, ", cluster, by_members[cluster.members])
    _compare_records("", found.quality, expected.quality)
    _compare_records("", found.agreement, expected.agreement)
    for violation in (found.violations - expected.violations) + (
        expected.violations - found.violations
    ):
        raise VerificationError(
            f"the violation {shown(violation)} differs when computed from scratch"
        )


def _compare_records(context: str, found: Any, expected: Any) -> None:
    names = [field.name for field in fields(expected) if field.name != "id"]
    _compare_values(
        context,
        {name: getattr(found, name) for name in names},
        {name: getattr(expected, name) for name in names},
    )


def _compare_values(context: str, found: Mapping[Any, Any], expected: Mapping[Any, Any]) -> None:
    for name, value in expected.items():
        if isinstance(value, float) and isinstance(found[name], float):
            agree = math.isclose(found[name], value, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
        else:
            agree = found[name] == value
        if not agree:
            raise VerificationError(
                f"{context}{shown(name)} is {shown(found[name])}, "
                f"but {shown(value)} when computed from scratch"
            )
