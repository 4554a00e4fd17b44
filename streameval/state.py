"""A monitor's settings as plain data, and back."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import fields
from fractions import Fraction
from typing import Any

from streameval.constraints import KINDS, Constraint
from streameval.rules import SETTINGS, Rule, rule_named, traits_of
from streameval.values import exact_decimal


def restored_settings(state: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keyword arguments of `Monitor`."""
    return {
        **state,
        "rule": _restored_rule(state["rule"]),
        "truth": state["truth"] and _restored_mapping(state["truth"]),
        "constraints": list(map(_restored_constraint, state["constraints"])),
        "attributes": _restored_attributes(state["attributes"]),
    }


def rule_state(rule: Rule) -> dict[str, Any]:
    """Return a rule as plain data."""
    traits = traits_of(rule)
    state = {name: getattr(rule, name) for name in traits.settings}
    return {"kind": traits.name, **_converted(state, _STORED)}


def _restored_rule(state: Mapping[str, Any]) -> Rule:
    """Return the rule that `rule_state` was given."""
    settings = dict(state)
    return rule_named(settings.pop("kind"), _converted(settings, _RESTORED))


def _converted(
    settings: Mapping[str, Any], by_kind: Mapping[Any, Callable[[Any], Any]]
) -> dict[str, Any]:
    return {
        name: by_kind[kind](value) if (kind := SETTINGS[name].kind) in by_kind else value
        for name, value in settings.items()
    }


def _restored_fraction(ratio: tuple[int, int]) -> float | Fraction:
    exact = Fraction(*ratio)
    return float(exact) if exact_decimal(float(exact)) == exact else exact


def constraint_state(constraint: Constraint) -> dict[str, Any]:
    """Return a constraint as plain data."""
    settings = {field.name: getattr(constraint, field.name) for field in fields(constraint)}
    return {"kind": constraint._kind, **settings}


def _restored_constraint(state: Mapping[str, Any]) -> Constraint:
    """Return the constraint that `constraint_state` was given."""
    settings = dict(state)
    return KINDS[settings.pop("kind")](**settings)


def mapping_state(mapping: Mapping[Hashable, Any]) -> tuple[list[Hashable], list[Any]]:
    """Return a mapping's keys and values, since JSON's own keys can only be strings."""
    return list(mapping), list(mapping.values())


def _restored_mapping(state: tuple[Iterable[Hashable], Iterable[Any]]) -> dict[Hashable, Any]:
    """Return the mapping that `mapping_state` was given."""
    return dict(zip(*state, strict=True))


def _restored_attributes(state: Iterable[tuple[str, Any]]) -> dict[Hashable, dict[str, Any]]:
    """Return attributes by vertex, from each name with its `mapping_state`."""
    attributes: dict[Hashable, dict[str, Any]] = {}
    for name, values in state:
        for vertex, value in _restored_mapping(values).items():
            attributes.setdefault(vertex, {})[name] = value
    return attributes


_STORED: dict[Any, Callable[[Any], Any]] = {
    float: float,
    Fraction: lambda number: exact_decimal(number).as_integer_ratio(),
    Mapping: mapping_state,
}
_RESTORED: dict[Any, Callable[[Any], Any]] = {
    Fraction: _restored_fraction,
    Mapping: _restored_mapping,
}
