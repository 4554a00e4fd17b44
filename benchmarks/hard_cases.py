"""Graphs and changes chosen to hurt, each at two sizes, to show how the cost grows."""

import time
from itertools import combinations
from math import isqrt

import numpy as np
from timing import RULES, loaded, name_of, print_table

import streameval as se

_SIZES = (10_000, 80_000)
_ROUNDS = 20


def _ring(size: int, first: int = 0) -> list[tuple[int, int]]:
    """Return a ring in which each vertex is linked to the next three: one long, thin cluster."""
    return [(first + v, first + (v + step) % size) for v in range(size) for step in (1, 2, 3)]


def toggled(monitor: se.Monitor, edges: list, weight: float = 1) -> float:
    """Return the seconds of an event and a read, while some edges come and go."""
    stamps = []
    for _ in range(1 + _ROUNDS):  # the first may make room, which is amortised
        for u, v in edges:
            monitor.add_edge(u, v, weight=weight)
            _ = monitor.modularity, monitor.performance
        for u, v in edges:
            monitor.remove_edge(u, v)
            _ = monitor.modularity, monitor.performance
        stamps.append(time.perf_counter())
    return (stamps[-1] - stamps[0]) / (2 * _ROUNDS * len(edges))


def bridge(rule: object, size: int) -> float:
    """A bridge between two huge clusters comes and goes."""
    return toggled(loaded(_ring(size // 2) + _ring(size // 2, size), rule), [(0, size)])


def chord(rule: object, size: int) -> float:
    """A chord across a huge ring comes and goes."""
    return toggled(loaded(_ring(size), rule), [(0, size // 2), (size // 4, size // 3)])


def clique(rule: object, size: int) -> float:
    """An edge of a giant clique comes and goes."""
    return toggled(loaded(list(combinations(range(isqrt(6 * size)), 2))[1:], rule), [(0, 1)])


def star(rule: object, size: int) -> float:
    """A spoke of a star comes and goes."""
    return toggled(loaded([(0, v) for v in range(1, 3 * size)], rule), [(0, -1)])


def twin_hubs(rule: object, size: int) -> float:
    """Two hubs share all neighbours, and the edge between them comes and goes."""
    spokes = [(hub, v) for hub in (-1, -2) for v in range(3 * size // 2)]
    return toggled(loaded(spokes, rule), [(-1, -2)])


def heaviest(rule: object, size: int) -> float:
    """The heaviest edge comes and goes."""
    return toggled(loaded(_ring(size), rule, weighted=True), [(0, 5)], weight=1e9)


def expiry(rule: object, size: int) -> float:
    """Everything expires at once (cost per edge)."""
    edges = _ring(size)
    monitor = loaded(edges, rule, at=0, window=1)
    start = time.perf_counter()
    monitor.advance(1)
    monitor.quality()
    return (time.perf_counter() - start) / len(edges)


def erosion(rule: object, size: int) -> float:
    """One batch removes a huge ring's edges in random order (cost per edge)."""
    edges = np.random.default_rng(1).permutation(_ring(size))
    monitor = loaded(_ring(size), rule)
    start = time.perf_counter()
    monitor.apply_batch(edges[:, 0], edges[:, 1], op="remove")
    monitor.quality()
    return (time.perf_counter() - start) / len(edges)


def hard_cases() -> None:
    """Microseconds for each case, at about 30,000 edges and at eight times as many."""
    print_table(
        ["case", *map(name_of, RULES)],
        (
            [
                case.__doc__.rstrip("."),
                *(" → ".join(f"{case(rule, n) * 1e6:,.1f}" for n in _SIZES) for rule in RULES),
            ]
            for case in (bridge, chord, clique, star, twin_hubs, heaviest, expiry, erosion)
        ),
    )
