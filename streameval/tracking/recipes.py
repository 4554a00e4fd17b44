"""A monitor's settings as plain data, and back."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import fields
from datetime import timedelta
from fractions import Fraction
from typing import Any

from streameval._base.settings import Setting
from streameval._base.values import exact_decimal
from streameval.constraints import KINDS, Constraint, kind_of
from streameval.rules import SETTINGS, Rule, rule_named, traits_of
from streameval.tracking.observer import Observer

GRAPH_SETTINGS = {
    "window": Setting(timedelta, "Keep only what is this recent: 300, 90s, 5m, 1h, 7d.", "D"),
    "half_life": Setting(timedelta, "Let weights halve in this time.", "D"),
    "forget_below": Setting(float, "With a half-life, drop lighter edges (0.01).", "W"),
    "max_weight": Setting(float, "The weight of a perfect edge in performance (1).", "W"),
}


def recipe(settings: Mapping[str, Any], rule: Rule, observer: Observer) -> dict[str, Any]:
    """Return all of a monitor's settings as plain data, given those that are plain already."""
    truth, watcher = observer.inspector.truth(), observer.watcher
    constraints, attributes = (watcher.constraints, watcher.attributes) if watcher else ((), {})
    return {
        **settings,
        "rule": _rule_state(rule),
        "truth": None if truth is None else _mapping_state(truth),
        "constraints": list(map(_constraint_state, constraints)),
        "attributes": [(name, _mapping_state(values)) for name, values in attributes.items()],
        "alerts": [rule.text for rule in observer.alerts],
    }


def arguments(state: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keyword arguments of `Monitor`."""
    return {
        **state,
        "rule": _restored_rule(state["rule"]),
        "truth": state["truth"] and _restored_mapping(state["truth"]),
        "constraints": list(map(_restored_constraint, state["constraints"])),
        "attributes": _restored_attributes(state["attributes"]),
    }


def _rule_state(rule: Rule) -> dict[str, Any]:
    traits = traits_of(rule)
    state = {name: getattr(rule, name) for name in traits.settings}
    return {"kind": traits.name, **_converted(state, _STORED)}


def _restored_rule(state: Mapping[str, Any]) -> Rule:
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


def _constraint_state(constraint: Constraint) -> dict[str, Any]:
    settings = {field.name: getattr(constraint, field.name) for field in fields(constraint)}
    return {"kind": kind_of(constraint), **settings}


def _restored_constraint(state: Mapping[str, Any]) -> Constraint:
    settings = dict(state)
    return KINDS[settings.pop("kind")](**settings)


def _mapping_state(mapping: Mapping[Hashable, Any]) -> tuple[list[Hashable], list[Any]]:
    """Return a mapping's keys and values, since JSON's own keys can only be strings."""
    return list(mapping), list(mapping.values())


def _restored_mapping(state: tuple[Iterable[Hashable], Iterable[Any]]) -> dict[Hashable, Any]:
    return dict(zip(*state, strict=True))


def _restored_attributes(state: Iterable[tuple[str, Any]]) -> dict[Hashable, dict[str, Any]]:
    """Return attributes by vertex, from each name with its `_mapping_state`."""
    attributes: dict[Hashable, dict[str, Any]] = {}
    for name, values in state:
        for vertex, value in _restored_mapping(values).items():
            attributes.setdefault(vertex, {})[name] = value
    return attributes


_STORED: dict[Any, Callable[[Any], Any]] = {
    float: float,
    Fraction: lambda number: exact_decimal(number).as_integer_ratio(),
    Mapping: _mapping_state,
}
_RESTORED: dict[Any, Callable[[Any], Any]] = {
    Fraction: _restored_fraction,
    Mapping: _restored_mapping,
}
