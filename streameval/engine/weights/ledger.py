"""What each event does to the weights, where time changes nothing.

Weight is paid into accounts. An account is an edge or, where direction counts, one of its halves.
Subclasses make the payments expire or fade.
"""

from __future__ import annotations

from array import array
from math import inf
from typing import Any

import numpy as np

from streameval.batch import Array
from streameval.engine.pipeline import Pipeline


class Ledger:
    """Applies checked events to a pipeline. Those that remove say whether they found anything.

    Whatever exception comes, `entries` stays true, and the event can be finished on a copy.

    Attributes:
        has_paid: Whether the event at hand has changed an account yet.
        owed: What it has still to add or to take, as stored.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self.clock = self.era_start = -inf
        self.has_paid, self.owed = False, 0.0
        self._pipeline = pipeline
        self._graph = self._pipeline.graph
        arcs = self._pipeline.arcs
        self._directed = arcs is not None
        self._accounts = self._graph.weights if arcs is None else arcs
        # A removal that leaves no more than this share of what it took has left only rounding.
        self._dust = 1e-12

    def advance(self, time: float) -> None:
        """Move the clock forward."""
        self.clock = time

    def has_expired(self, time: float) -> bool:  # noqa: ARG002
        """Say whether an event at this time no longer counts."""
        return False

    def prefetch(self, edge: int) -> None:
        """Start to fetch what a contribution to an edge changes."""

    def stored(self, weight: float, time: float) -> float:  # noqa: ARG002
        """Return a weight in the unit of the accounts."""
        return weight

    def credit(self, u: int, v: int, amount: float, time: float) -> None:
        """Add a contribution to an edge."""
        half = self._pipeline.connect(u, v)
        before = self._graph.weights.value[half >> 1]
        try:
            self._deposit(self._account(half), amount, time)
        finally:
            self._note_payment(u, v, before)
        self._commit(half >> 1, before)

    def debit(self, u: int, v: int, amount: float, time: float) -> bool:
        """Take an amount from an edge."""
        half = self._graph.find(u, v)
        if half < 0:
            return False
        before = self._graph.weights.value[half >> 1]
        found = self._withdraw(self._account(half), amount, time)
        self._commit(half >> 1, before)
        return found

    def retract(self, u: int, v: int, time: float) -> None:
        """Take back a contribution of 1 that was made at a time, if its edge is there."""
        half = self._graph.find(u, v) if u >= 0 and v >= 0 else -1
        if half >= 0:
            before = self._graph.weights.value[half >> 1]
            self._take_back(self._account(half), time)
            self._commit(half >> 1, before)

    def still_held(self, u: int, v: int, made: list[Any]) -> list[Any]:
        """Of some contributions of 1, each a tuple that starts with its time, return the newest.

        Those are as many as the edge's weight accounts for, since it may once have been forgotten.
        """
        half = self._graph.find(u, v) if u >= 0 and v >= 0 else -1
        room = self._graph.weights.value[half >> 1] * (1 + self._dust) if half >= 0 else 0.0
        held = []
        for contribution in reversed(made):
            room -= self.stored(1.0, contribution[0])
            if half < 0 or room < 0:
                break
            held.append(contribution)
        return held

    def has_faded(self, time: float) -> bool:  # noqa: ARG002
        """Say whether a contribution of 1 from some time is too light to keep an edge."""
        return False

    def replace(self, u: int, v: int, weight: float, time: float) -> bool:
        """Replace the contributions to an edge by one, or by none if the weight is zero."""
        half = self._pipeline.connect(u, v) if weight else self._graph.find(u, v)
        if half < 0:
            return False
        before = self._graph.weights.value[half >> 1]
        try:
            found = self._void(self._account(half), time)
            if weight:
                self._deposit(self._account(half), self.stored(weight, time), time)
        finally:
            if weight:
                self._note_payment(u, v, before)
        self._commit(half >> 1, before)
        return found or weight > 0

    def remove(self, u: int, v: int, time: float) -> bool:
        """Remove an edge, in both directions."""
        half = self._graph.find(u, v)
        return half >= 0 and self._remove_edge(half >> 1, time)

    def remove_vertex(self, vertex: int, time: float) -> None:
        """Remove a vertex and its edges."""
        graph = self._graph
        vertices = self._pipeline.vertices
        self.has_paid = True
        vertices.pinned[vertex] = True  # so that its number outlasts the loop
        start = graph.vertex[vertex].start
        # Listed first, since each removal reorders the block.
        halves = [graph.slot[start + at].half for at in range(graph.vertex[vertex].degree)]
        for half in halves:
            self._remove_edge(half >> 1, time)
        vertices.pinned[vertex] = False
        self._pipeline.release(vertex)

    def entries(self) -> tuple[Array, Array, Array]:
        """Return all that the accounts hold: halves, amounts as stored, and any times."""
        halves, amounts = array("i"), array("d")
        for half in range(0, 2 * self._graph.edges.issued, 1 if self._directed else 2):
            for part in self._accounts.parts(self._account(half)):
                if part:
                    halves.append(half)
                    amounts.append(part)
        return np.asarray(halves), np.asarray(amounts), np.zeros(0)

    def _remove_edge(self, edge: int, time: float) -> bool:
        before = self._graph.weights.value[edge]
        found = self._void(self._account(2 * edge), time)
        if self._directed and self._void(2 * edge + 1, time):
            found = True
        self._commit(edge, before)
        return found

    def _note_payment(self, u: int, v: int, before: float) -> None:
        """An event that has begun to pay will be finished, even after an exception."""
        if self.has_paid and self._pipeline.forecast is not None:
            self._pipeline.forecast.added_to(u, v, before > 0)

    def _account(self, half: int) -> int:
        return half if self._directed else half >> 1

    def _deposit(self, account: int, weight: float, time: float) -> None:  # noqa: ARG002
        self._accounts.add(account, weight)
        self.has_paid, self.owed = True, 0.0

    def _withdraw(self, account: int, weight: float, time: float) -> bool:
        if self._accounts.value[account] - weight <= self._dust * weight:
            return self._void(account, time)
        self._accounts.add(account, -weight)
        self.has_paid, self.owed = True, 0.0
        return True

    def _take_back(self, account: int, time: float) -> None:
        self._withdraw(account, self.stored(1.0, time), time)

    def _void(self, account: int, time: float) -> bool:  # noqa: ARG002
        """Take out all that was paid into an account up to a time."""
        found = self._accounts.value[account] > 0
        self.has_paid |= found
        self._accounts.reset(account, 0.0)
        return found

    def _commit(self, edge: int, before: float) -> None:
        """Pass on the weight that an edge's accounts now hold."""
        if self._directed:
            weight = self._accounts.value[2 * edge] + self._accounts.value[2 * edge + 1]
            self._graph.weights.reset(edge, weight)
        self._pipeline.reweighed(edge, before)
